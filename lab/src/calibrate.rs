//! `facerec-lab calibrate`: the cohort that evens out scores, and the thresholds by false-accept rate.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use facerec::{
    Engine, Feature,
    internals::{Calibration, Cohort, Pack, Provenance},
    tools::dataset::{Groups, Half, photos_in},
};
use fastrand::Rng;
use ndarray::{Array2, Axis};

use crate::{
    faces::features,
    packs::{self, Target},
    spoil,
    thresholds::{Caution, thresholds},
};

const FACES_PER_CENTROID: usize = 30;
/// A centroid of fewer would be too much like one person.
const MIN_FACES_PER_CENTROID: usize = 8;
/// Scores are measured on one random half of the faces, centred on the other, this many times.
const SPLITS: u64 = 8;
const SPOILT_CENTROIDS: usize = 32;
const MIN_FACES: usize = 100;
const MAX_FACES: usize = 8000;

/// Fit a pack's thresholds and cohort on groups of look-alike strangers
#[derive(clap::Args)]
pub struct Args {
    /// A folder for each group (by sex and origin; children), with one photo of each person. Every second photo
    /// is left for `facerec eval strangers`
    groups: PathBuf,
    /// A pack with another embedder, to drop pairs that are one person twice. They make thresholds too strict
    #[arg(long, value_name = "PACK")]
    judge: Option<PathBuf>,
    /// The terms of the photos, which `facerec info` prints
    #[arg(long, default_value = NO_TERMS)]
    terms: String,
    #[command(flatten)]
    target: Target,
}

const NO_TERMS: &str = "Those of the photos that it was fitted on.";

pub fn run(args: &Args) -> Result<()> {
    let base = args.target.base()?;
    let (mut pack, finder) = (Pack::parse(&base)?.0, packs::finder(&base)?);
    let Groups { photos, groups, names } = Groups::read(&args.groups, Half::Fit)?;
    let judge = args.judge.as_deref().map(|path| packs::engine(Some(path))).transpose()?;
    let faces = Faces::read(&pack, &finder, judge.as_ref(), &photos)?;
    let provenance = Provenance {
        name: format!("{} faces in {} groups", faces.photos.len(), names.len()),
        terms: args.terms.clone(),
    };
    let calibration = faces.fit(provenance, Caution::GROUPS, |a, b| groups[a] == groups[b]);
    pack.calibration =
        Some(calibration.with_context(|| format!("{}: too few different faces", args.groups.display()))?);
    args.target.save(&pack)
}

/// A cautious calibration from faces that are not sorted into groups. Those in one subfolder may be one person.
pub fn on_any_faces(pack: &Pack, finder: &Engine, folder: &Path) -> Result<Option<Calibration<'static>>> {
    let mut photos = photos_in(folder)?;
    Rng::with_seed(0).shuffle(&mut photos);
    photos.truncate(MAX_FACES / 4);
    let is_one_folder = photos.iter().all(|photo| photo.parent() == photos[0].parent());
    let built_in = Engine::new()?;
    let has_embedder = built_in.parts().iter().any(|part| part.role == "embedder");
    let faces = Faces::read(pack, finder, has_embedder.then_some(&built_in), &photos)?;
    let provenance =
        Provenance { name: format!("{} faces, not in groups", faces.photos.len()), terms: NO_TERMS.into() };
    // Photos that are sorted by person may be those that trained the network, which keeps such people further apart.
    let caution = if is_one_folder { Caution::MIXED_AND_CENTERED } else { Caution::MIXED };
    let calibration =
        faces.fit(provenance, caution, |a, b| is_one_folder || photos[a].parent() != photos[b].parent());
    if calibration.is_none() {
        eprintln!(
            "under {MIN_FACES} different faces: the pack has no thresholds, and cannot compare or unlock until `calibrate` gives it some"
        );
    }
    Ok(calibration)
}

struct Faces {
    /// The index of each face's photo.
    photos: Vec<usize>,
    /// A row for each face.
    identities: Array2<f32>,
    /// The same for some of them, spoilt.
    spoilt: Array2<f32>,
    /// The same by another network.
    judged: Option<Array2<f32>>,
}

impl Faces {
    fn read(pack: &Pack, finder: &Engine, judge: Option<&Engine>, paths: &[PathBuf]) -> Result<Self> {
        let matrix = |features: &[Option<Feature>]| {
            let rows: Vec<_> = features.iter().flatten().map(Feature::identity).collect();
            Array2::from_shape_vec((rows.len(), rows.first().map_or(0, |row| row.len())), rows.concat())
        };
        let engine = Engine::from_pack(&pack.to_bytes())?;
        let found = features(finder, &engine, paths)?;
        Ok(Self {
            photos: (0..paths.len()).filter(|&index| found[index].is_some()).collect(),
            identities: matrix(&found)?,
            spoilt: matrix(&spoil::features(finder, &engine, paths)?)?,
            judged: judge.map(|judge| anyhow::Ok(matrix(&features(finder, judge, paths)?)?)).transpose()?,
        })
    }

    /// `counts` says which pairs of photos are strangers to measure on.
    fn fit(
        &self,
        provenance: Provenance,
        caution: Caution,
        counts: impl Fn(usize, usize) -> bool,
    ) -> Option<Calibration<'static>> {
        let mut order: Vec<usize> = (0..self.photos.len()).collect();
        if order.len() < MIN_FACES {
            return None;
        }
        let mut scores = Vec::new();
        for split in 0..SPLITS {
            Rng::with_seed(split).shuffle(&mut order);
            // A face scores too low against a centroid that it is a part of.
            let (known, fresh) = order[..order.len().min(MAX_FACES)].split_at(order.len().min(MAX_FACES) / 2);
            let cohort = calibration(&self.identities.select(Axis(0), known), Provenance::default());
            let centered = centered(self.identities.select(Axis(0), fresh), &cohort)?;
            let judged = self.judged.as_ref().map(|judged| cosines(&judged.select(Axis(0), fresh)));
            for ((a, b), &score) in cosines(&centered).indexed_iter().filter(|((a, b), _)| a < b) {
                let is_duplicate =
                    judged.as_ref().is_some_and(|judged| judged[[a, b]] >= Groups::DUPLICATE_COSINE);
                if !is_duplicate && counts(self.photos[fresh[a]], self.photos[fresh[b]]) {
                    scores.push(score);
                }
            }
        }
        let people = calibration(&self.identities, provenance);
        let spoilt = bytes(&centroids(&centered(self.spoilt.clone(), &people)?, SPOILT_CENTROIDS)).into();
        // A pair is in a quarter of the splits.
        let mut thresholds = thresholds(scores, SPLITS as f32 / 4.0, caution)?;
        thresholds.retain(|knot| knot.1 > 0.0);
        (thresholds.len() >= 2).then_some(Calibration { thresholds, spoilt, ..people })
    }
}

/// A calibration that has only the centroids of `people` yet.
fn calibration(people: &Array2<f32>, provenance: Provenance) -> Calibration<'static> {
    let centroid_step = centroid_step(people.ncols());
    let people = bytes(&centroids(people, Cohort::MAX_SIZE / 2)).into();
    Calibration { provenance, people, spoilt: <_>::default(), centroid_step, thresholds: Vec::new() }
}

fn centered(mut identities: Array2<f32>, calibration: &Calibration) -> Option<Array2<f32>> {
    let cohort = Cohort::new(calibration, identities.ncols()).ok()?;
    identities
        .outer_iter_mut()
        .for_each(|mut row| cohort.center(row.as_slice_mut().expect("rows are contiguous")));
    Some(identities)
}

/// No value of a mean of unit vectors is likely to be over four times their usual size.
fn centroid_step(dimensions: usize) -> f32 {
    4.0 / 127.0 / (dimensions as f32).sqrt()
}

fn bytes(centroids: &Array2<f32>) -> Vec<u8> {
    centroids.iter().map(|value| (value / centroid_step(centroids.ncols())).round() as i8 as u8).collect()
}

fn cosines(rows: &Array2<f32>) -> Array2<f32> {
    rows.dot(&rows.t())
}

/// Up to `most` centroids, by spherical k-means.
fn centroids(identities: &Array2<f32>, most: usize) -> Array2<f32> {
    let count = (identities.nrows() / FACES_PER_CENTROID).clamp(1, most);
    let mut centroids =
        identities.select(Axis(0), &Rng::with_seed(0).choose_multiple(0..identities.nrows(), count));
    for round in 0..20 {
        let lengths = centroids.map_axis(Axis(1), |centroid| centroid.dot(&centroid).sqrt());
        let mut members = vec![Vec::new(); centroids.nrows()];
        for (face, cosines) in (identities.dot(&centroids.t()) / &lengths).outer_iter().enumerate() {
            members[(0..cosines.len()).max_by(|&a, &b| cosines[a].total_cmp(&cosines[b])).unwrap_or(0)]
                .push(face);
        }
        // Small clusters get some rounds to grow.
        members.retain(|faces| faces.len() >= if round < 15 { 1 } else { MIN_FACES_PER_CENTROID });
        let mean = |(cluster, column): (usize, usize)| {
            members[cluster].iter().map(|&face| identities[[face, column]]).sum::<f32>()
                / members[cluster].len() as f32
        };
        centroids = Array2::from_shape_fn((members.len(), identities.ncols()), mean);
    }
    centroids
}
