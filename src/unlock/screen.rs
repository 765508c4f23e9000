//! Low power: GRF looks at each good frame first, and the CNN wakes only for a likely owner.

use std::collections::BTreeMap;

use crate::{Engine, Face, Far, Features, Frame, Result, Session, store::seal::Secret};

/// The share of look-alike strangers who get past each view.
const PASSING_STRANGERS: Far = Far::of(0.01);

/// The GRF descriptors of everyone enrolled.
pub struct Screen {
    threshold: f32,
    people: BTreeMap<String, Vec<Secret>>,
}

impl Screen {
    /// Fails if the pack has no GRF.
    pub fn new(engine: &Engine) -> Result<Self> {
        Ok(Self { threshold: engine.grf_threshold(PASSING_STRANGERS)?, people: BTreeMap::new() })
    }

    /// Adds a person, in place of any of the same name.
    pub fn add(&mut self, person: &Features) {
        self.people.insert(person.name().into(), person.descriptors.clone());
    }

    pub(super) fn remove(&mut self, name: &str) {
        self.people.remove(name);
    }

    /// Whether `face` is enough like any view to be worth the CNN.
    pub fn passes(&self, session: &mut Session, frame: &Frame, face: &Face) -> Result<bool> {
        let engine = session.engine().clone();
        let probe = session.embed_grf(frame, face)?.descriptor();
        let score =
            |view: &Secret| engine.0.grf.as_ref().map(|grf| grf.score(probe, bytemuck::cast_slice(&view.0)));
        Ok(self.people.values().flatten().filter_map(score).any(|score| score >= self.threshold))
    }
}
