//! `facerec-lab grf`: the GRF paper's training, from channel selection to ADMM.

mod admm;
mod cluster;
mod descriptors;
mod folds;
mod lda;
mod member;
mod refine;
mod sample;
mod search;
mod selection;
mod svm;
mod train;
mod warp;
mod work;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;
use facerec::{
    Engine, Pick,
    internals::{FACE_SIDE, GreyFace, PairForm},
};

use self::work::Work;
use crate::faces::map_faces;

/// Train the GRF descriptor
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Train(train::Args),
    Folds(folds::Args),
}

pub fn run(args: &Args) -> Result<()> {
    match &args.command {
        Command::Train(args) => train::run(args),
        Command::Folds(args) => folds::run(args),
    }
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Form {
    /// The root of |a - b|
    Difference,
    /// The root of |a * b|
    Product,
}

#[derive(clap::Args)]
struct Common {
    /// Where finished stages are kept, so that the same command resumes. It holds faces: delete it afterwards
    #[arg(long, value_name = "DIR")]
    work: PathBuf,
    /// What the classifier reads of two descriptors
    #[arg(long, default_value = "difference")]
    form: Form,
    /// The SVM's C, for inputs of unit variance in all
    #[arg(long, value_name = "C", default_value_t = 0.1)]
    cost: f32,
    /// The same seed gives the same model
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Common {
    fn form(&self) -> PairForm {
        if let Form::Product = self.form { PairForm::Product } else { PairForm::Difference }
    }

    fn work(&self, photos: &[PathBuf], finder: &Engine) -> Result<Work> {
        anyhow::ensure!(self.cost > 0.0 && self.cost.is_finite(), "--cost must be above zero");
        let stamp = |photo: &PathBuf| photo.metadata().ok().map(|file| (file.len(), file.modified().ok()));
        let files: Vec<_> = photos.iter().map(|photo| (photo.to_string_lossy(), stamp(photo))).collect();
        // The finder's networks, and not what else its pack holds.
        let networks: Vec<_> = finder.parts().iter().take(2).map(|part| &part.name).collect();
        Ok(Work::new(Path::new(&self.work))?.after(&(files, networks, warp::to_mean_face())))
    }
}

/// The warped grey face of each photo; all black where there is none.
fn grey_faces(work: &Work, finder: &Engine, photos: &[PathBuf], pick: Pick) -> Result<Vec<GreyFace>> {
    let warp = warp::to_mean_face();
    let bytes = work.bytes("faces", || {
        let faces = map_faces((finder, || finder.session()), photos, pick, |session, _, frame, face| {
            Ok(session.grey_face(frame, face, &warp)?)
        })?;
        Ok(bytemuck::cast_vec(faces.into_iter().map(|face| face.map_or(NO_FACE, |face| *face)).collect()))
    })?;
    Ok(bytemuck::cast_slice(&bytes).to_vec())
}

const NO_FACE: GreyFace = [[0; FACE_SIDE]; FACE_SIDE];
