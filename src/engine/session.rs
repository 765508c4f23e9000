//! The calls that read frames.

use super::{Engine, Models};
use crate::{
    Error, Face, Feature, Frame, Pick, Point, Result, Search,
    error::ensure,
    face::{self, Finder, FinderScratch, detector::Detector},
    frame::Sampler,
    nn::Workspace,
    runner::{Regressor, Runner},
};

/// The scratch memory to run an [`Engine`], for one thread at a time. It allocates nothing for a frame.
pub struct Session {
    pub(crate) engine: Engine,
    pub(crate) runner: Runner,
    finder: FinderScratch,
    feature: Feature,
}

impl Session {
    pub(super) fn new(engine: Engine) -> Self {
        let models = &*engine.0;
        let mut regressors: Vec<&Regressor> =
            models.ensemble.members.iter().map(|member| &member.regressor).collect();
        regressors.extend(models.landmarker.iter().map(|landmarker| &landmarker.0));
        let spans = regressors.iter().map(|model| model.size.width + model.size.height);
        let networks = regressors.iter().map(|model| &model.network);
        let runner = Runner {
            sampler: Sampler::new(models.isa, spans.fold(2 * Detector::MAX_SIDE, usize::max))
                .expect("the engine runs"),
            workspace: Workspace::new(
                networks.chain(models.detector.iter().map(|detector| &detector.network)),
            ),
        };
        let feature = Feature::blank(models.ensemble.dimensions(), models.hashes.features);
        Self { engine, runner, finder: FinderScratch::new(), feature }
    }

    /// The engine that this session runs.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    pub(crate) fn finder(&mut self) -> Result<Finder<'_>> {
        Ok(Finder {
            detector: self.engine.0.detector.as_ref().ok_or(Error::MissingPart("detector"))?,
            landmarker: self.engine.0.landmarker.as_ref().ok_or(Error::MissingPart("landmarker"))?,
            runner: &mut self.runner,
            scratch: &mut self.finder,
        })
    }

    /// Every face in `frame`, largest first, up to 1,000.
    pub fn detect(&mut self, frame: &Frame, search: Search) -> Result<&[Face]> {
        Ok(self.finder()?.search(frame, search, None))
    }

    /// The one face that `pick` means, or [`Error::NoFace`]. Faster than [`Session::detect`].
    pub fn find(&mut self, frame: &Frame, search: Search, pick: Pick) -> Result<Face> {
        self.finder()?.search(frame, search, Some(pick)).first().copied().ok_or(Error::NoFace)
    }

    /// Follows `face` of the previous frame into this one, without the detector. [`Error::NoFace`] if it is lost.
    pub fn track(&mut self, frame: &Frame, face: &Face) -> Result<Face> {
        check_points(&face.points, frame).map_err(|_| Error::NoFace)?;
        self.finder()?.track(frame, face).ok_or(Error::NoFace)
    }

    /// The feature of the face whose five `points` are given: a [`Face`]'s, or [`ARCFACE_POINTS`](crate::ARCFACE_POINTS)
    /// for a frame that is already aligned. Clone it to keep it.
    pub fn embed(&mut self, frame: &Frame, points: &[Point; 5]) -> Result<&Feature> {
        check_points(points, frame)?;
        let Models { ensemble, cohort, kernels, .. } = &*self.engine.0;
        if ensemble.members.is_empty() {
            return Err(Error::MissingPart("embedder"));
        }
        ensemble.embed(&mut self.runner, frame, &face::alignment(points), &mut self.feature);
        let Feature { identity, centered, .. } = &mut self.feature;
        centered.copy_from_slice(identity);
        if let Some(cohort) = cohort {
            kernels.vectorize(
                #[inline(always)]
                || cohort.center(centered),
            );
        }
        Ok(&self.feature)
    }
}

fn check_points(points: &[Point; 5], frame: &Frame) -> Result<()> {
    ensure!(
        face::is_plausible(points, frame),
        InvalidArgument,
        "the landmarks are not those of a face in the frame"
    );
    Ok(())
}
