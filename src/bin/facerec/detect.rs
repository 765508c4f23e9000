//! `facerec detect`.

use std::{
    collections::{HashMap, HashSet},
    fmt::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use facerec::{Face, Point, Rect, Search};
use serde_json::{Value, json};

use crate::{
    batch, draw,
    options::{Options, with_photo},
    output::{Exit, flaws, number},
};

/// Find the faces in photos, largest first
#[derive(clap::Args)]
pub struct Args {
    /// Photos, or folders of them
    #[arg(value_name = "IMAGE", required = true)]
    images: Vec<PathBuf>,
    /// Save a marked copy of each photo in this folder, as NAME-faces.jpg. Nothing is overwritten
    #[arg(long, value_name = "DIR")]
    draw: Option<PathBuf>,
}

pub fn run(args: &Args, options: &Options) -> Result<Exit> {
    let (engine, paths) = (options.engine()?, batch::expand(&args.images)?);
    let pictures =
        args.draw.as_deref().map(|folder| picture_paths(folder, &paths)).transpose()?.unwrap_or_default();
    batch::print_each(options, &engine, &paths, |session, path| {
        with_photo(path, |frame| {
            let faces = session.detect(frame, Search::Photo)?;
            let faces = &faces.to_vec();
            let described = faces.iter().map(|face| fields(face, session.passive_liveness(frame, face).ok()));
            let mut object = json!({ "faces": described.collect::<Value>() });
            let mut text = format!("{} face{}", faces.len(), if faces.len() == 1 { "" } else { "s" });
            for Face { bounds: Rect { x, y, width, height }, quality, .. } in faces {
                write!(text, "\n  {width:.0}x{height:.0} at ({x:.0}, {y:.0})")?;
                quality.flaws().try_for_each(|flaw| write!(text, ", {flaw}"))?;
            }
            if let Some(picture) = pictures.get(path) {
                draw::save(frame, faces, picture)?;
                object["picture"] = picture.to_string_lossy().into();
            }
            Ok((object, text))
        })
    })
}

pub fn box_field(Rect { x, y, width, height }: Rect) -> Value {
    [x, y, width, height].map(number).into_iter().collect()
}

fn fields(face: &Face, liveness: Option<f32>) -> Value {
    let points = |points: &[Point]| -> Value {
        points.iter().map(|point| json!([number(point.x), number(point.y)])).collect()
    };
    json!({
        "box": box_field(face.bounds),
        "points": points(&face.points),
        "mesh": points(&face.mesh),
        "confidence": number(face.confidence),
        "eye_openness": number(face.eye_openness),
        "yaw": number(face.yaw),
        "pitch": number(face.pitch),
        "flaws": flaws(face.quality),
        "liveness": liveness.map(number),
    })
}

/// A new file's name for each photo. Names that are taken, in any letter case, get a number.
fn picture_paths<'a>(folder: &Path, photos: &'a [PathBuf]) -> Result<HashMap<&'a PathBuf, PathBuf>> {
    let entries = std::fs::create_dir_all(folder)
        .and_then(|()| folder.read_dir())
        .with_context(|| folder.display().to_string())?;
    let mut taken: HashSet<_> =
        entries.flatten().map(|entry| entry.file_name().to_string_lossy().to_lowercase()).collect();
    let mut counts = HashMap::new();
    let picture = |photo: &'a PathBuf| {
        // Short enough, in any script, for a file system's limit of 255 bytes.
        let stem: String = photo.file_stem().unwrap_or_default().to_string_lossy().chars().take(58).collect();
        let count = counts.entry(stem.clone()).or_insert(0);
        loop {
            *count += 1;
            let name =
                if *count == 1 { format!("{stem}-faces.jpg") } else { format!("{stem}-faces-{count}.jpg") };
            if taken.insert(name.to_lowercase()) {
                return (photo, folder.join(name));
            }
        }
    };
    Ok(photos.iter().map(picture).collect())
}
