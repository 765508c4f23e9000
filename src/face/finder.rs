//! The search for faces: the detector proposes, and the landmarker confirms.

use std::iter::successors;

use super::{
    Face, alignment,
    detector::{Candidate, Detector, MAX_CELLS, SAME_FACE_OVERLAP},
    landmarker::Landmarker,
    pyramid::{Level, View},
};
use crate::{
    Frame,
    frame::{Point, Rect},
    runner::Runner,
};

/// The most faces reported for one picture.
const MAX_FACES: usize = 1000;
/// Finer levels see many times more background, so they must be surer.
const MIN_FINE_SCORE: f32 = 0.6;
/// No face this tall, in a level's pixels, is missed there and found in a finer one.
const SURE_HEIGHT: f32 = 24.0;

/// How small a face to look for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Search {
    /// Down to 1% of the longer side, or 12 pixels. Small faces in a large photo take up to 100 times longer.
    #[default]
    Photo,
    /// Down to 8% of the longer side, as of someone who uses the device. One pass of the detector.
    Camera,
}

/// Which of several faces is meant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pick {
    /// The one with the largest box.
    #[default]
    Largest,
    /// The one nearest the middle of the picture.
    Central,
}

impl Pick {
    /// Lowest is best.
    fn rank(self, bounds: Rect, frame: &Frame) -> f32 {
        match self {
            Self::Largest => -bounds.area(),
            Self::Central => bounds.center().distance(frame.bounds().center()),
        }
    }

    /// Whether no finer level can have a better face.
    fn is_settled(self, bounds: Rect, level: Level, frame: &Frame) -> bool {
        match self {
            Self::Largest => bounds.height >= SURE_HEIGHT * level.scale,
            Self::Central => bounds.contains(frame.bounds().center()),
        }
    }
}

pub(crate) struct FinderScratch {
    cells: Vec<Candidate>,
    candidates: Vec<Candidate>,
    pub faces: Vec<Face>,
}

impl FinderScratch {
    pub fn new() -> Self {
        let cells = || Vec::with_capacity(MAX_CELLS);
        Self { cells: cells(), candidates: cells(), faces: Vec::with_capacity(MAX_FACES) }
    }
}

pub(crate) struct Finder<'a> {
    pub detector: &'a Detector,
    pub landmarker: &'a Landmarker,
    pub runner: &'a mut Runner,
    pub scratch: &'a mut FinderScratch,
}

impl Finder<'_> {
    /// Leaves every face in the scratch memory, largest first; or, with a `pick`, some of which the first is meant.
    pub fn search(mut self, frame: &Frame, search: Search, pick: Option<Pick>) {
        self.scratch.faces.clear();
        let finer = |level: &Level| level.finer().filter(|_| search == Search::Photo);
        for level in successors(Some(Level::first(frame.size())), finer) {
            for view in level.views() {
                self.propose(frame, &view);
                self.confirm(frame, level, search, pick);
            }
            if pick
                .zip(self.scratch.faces.first())
                .is_some_and(|(pick, best)| pick.is_settled(best.bounds, level, frame))
            {
                break;
            }
        }
    }

    fn propose(&mut self, frame: &Frame, view: &View) {
        self.detector.detect(
            self.runner,
            frame,
            view,
            (&mut self.scratch.cells, &mut self.scratch.candidates),
        );
    }

    /// The detector alone, on the whole frame: the number of candidates.
    pub fn count_candidates(mut self, frame: &Frame) -> usize {
        Level::first(frame.size()).views().for_each(|view| self.propose(frame, &view));
        self.scratch.candidates.len()
    }

    /// Adds the candidates that are new faces; with a `pick`, only the best of them.
    fn confirm(&mut self, frame: &Frame, level: Level, search: Search, pick: Option<Pick>) {
        let FinderScratch { candidates, faces, .. } = self.scratch;
        let rank = |bounds: Rect| pick.unwrap_or_default().rank(bounds, frame);
        // With a pick, the likeliest to be meant comes first; otherwise the likeliest to be a face.
        let order =
            |candidate: &Candidate| if pick.is_some() { rank(candidate.bounds) } else { -candidate.score };
        while let Some(next) =
            (0..candidates.len()).min_by(|&a, &b| order(&candidates[a]).total_cmp(&order(&candidates[b])))
        {
            let Candidate { score, bounds, points } = candidates.swap_remove(next);
            let is_known = faces.iter().any(|face| face.bounds.overlap(bounds) > SAME_FACE_OVERLAP);
            if is_known || faces.len() == MAX_FACES || (!level.is_first && score < MIN_FINE_SCORE) {
                continue;
            }
            let mut found = self.landmarker.refine(self.runner, frame, &points, bounds);
            if search == Search::Photo {
                // A second look, from better points, costs little beside decoding a photo.
                found =
                    found.and_then(|face| self.landmarker.refine(self.runner, frame, &face.points, bounds));
            }
            // A tile that shows only a part of a known face can lead the landmarker back to it.
            let is_new = |new: &Face| !faces.iter().any(|face| is_same_place(face, new));
            if let Some(face) = found.filter(is_new) {
                faces.insert(faces.partition_point(|known| rank(known.bounds) <= rank(bounds)), face);
                if pick.is_some() {
                    return;
                }
            }
        }
    }

    /// Where `face` of an earlier frame is now.
    pub fn track(&mut self, frame: &Frame, face: &Face) -> Option<Face> {
        let mut moved = self.landmarker.refine(self.runner, frame, &face.points, face.bounds)?;
        // Through the aligned crop, so that the box does not drift over many frames.
        let motion = alignment(&face.points).inverse().then(&alignment(&moved.points));
        let (Rect { width, height, .. }, growth) = (face.bounds, motion.scale());
        moved.bounds = Rect::around(motion.apply(face.bounds.center()), width * growth, height * growth);
        Some(moved)
    }
}

fn is_same_place(a: &Face, b: &Face) -> bool {
    Point::mean(&a.points).distance(Point::mean(&b.points)) < 0.25 * a.bounds.height.max(b.bounds.height)
}
