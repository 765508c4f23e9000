//! Many enrolled people, searched at once.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, HashMap},
    sync::Arc,
};

use super::{
    Features, Template,
    index::{Index, Row},
};
use crate::{Engine, Error, Far, Feature, Result, error::ensure};

/// A person whom a search found.
#[derive(Clone, Debug, PartialEq)]
pub struct Match {
    /// The name given at enrolment.
    pub name: Arc<str>,
    /// The score of the person's nearest look.
    pub score: f32,
}

struct Person {
    rows: Vec<usize>,
    tries: usize,
    width_ratio: f32,
}

/// People's features in memory, for 1:N search. Time and memory grow in step with the number of looks, at one
/// byte a value. It is wiped on drop.
pub struct Gallery {
    engine: Engine,
    index: Index,
    /// For each row.
    owners: Vec<Arc<str>>,
    people: HashMap<Arc<str>, Person>,
    /// Of all the people.
    tries: usize,
}

impl Gallery {
    /// The most looks in a gallery.
    pub const MAX_LOOKS: usize = 10_000_000;

    /// An empty gallery for `engine`'s features.
    pub fn new(engine: &Engine) -> Self {
        let index = Index::new(engine.0.kernels, engine.0.ensemble.dimensions());
        Self { engine: engine.clone(), index, owners: Vec::new(), people: HashMap::new(), tries: 0 }
    }

    /// Adds a person, in place of any of the same name.
    pub fn add(&mut self, features: &Features) -> Result<()> {
        if !features.fit(&self.engine) {
            return Err(Error::ModelMismatch);
        }
        self.add_rows(features.name(), &features.rows, features.tries(), features.width_ratio)
    }

    pub(crate) fn add_rows(
        &mut self,
        name: &str,
        rows: &[Row],
        tries: usize,
        width_ratio: f32,
    ) -> Result<()> {
        ensure!(
            self.owners.len() + rows.len() <= Self::MAX_LOOKS,
            InvalidArgument,
            "a gallery holds at most {} looks",
            Self::MAX_LOOKS
        );
        self.remove(name);
        let (name, first) = (Arc::<str>::from(name), self.owners.len());
        for row in rows {
            self.index.push(row);
            self.owners.push(name.clone());
        }
        self.people.insert(name, Person { rows: (first..self.owners.len()).collect(), tries, width_ratio });
        self.tries += tries;
        Ok(())
    }

    /// Removes a person, and tells whether there was one.
    pub fn remove(&mut self, name: &str) -> bool {
        let Some(mut person) = self.people.remove(name) else { return false };
        self.tries -= person.tries;
        // From the end, so that no row of this person is the one that moves.
        while let Some(row) = person.rows.iter().copied().max() {
            person.rows.retain(|&other| other != row);
            self.index.swap_remove(row);
            self.owners.swap_remove(row);
            if let Some(moved) = self.owners.get(row).and_then(|owner| self.people.get_mut(owner)) {
                moved.rows.iter_mut().filter(|old| **old == self.owners.len()).for_each(|old| *old = row);
            }
        }
        true
    }

    /// The names, in no order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.people.keys().map(|name| &**name)
    }

    /// Who `probe` is, if anyone. A stranger is taken for someone at the rate `far`, however large the gallery.
    ///
    /// [`Error::PoorFace`] if the face is so poor that strangers would match.
    pub fn identify(&self, probe: &Feature, far: Far) -> Result<Option<Match>> {
        let threshold = self.threshold(far)?;
        Ok(self.nearest(probe)?.filter(|nearest| nearest.score >= threshold))
    }

    /// The score that [`Gallery::identify`] asks for. It rises with the number of looks.
    pub fn threshold(&self, far: Far) -> Result<f32> {
        self.engine.threshold(far.shared_by(self.tries))
    }

    /// The `count` people nearest to `probe`, nearest first. They need not be the person: see [`Gallery::identify`].
    pub fn search(&self, probe: &Feature, count: usize) -> Result<Vec<Match>> {
        // Enough rows for `count` people, however many looks each has. Scores are above -2, so their bits with 2
        // added are in their order.
        let (rows, mut worst_first) = (count.saturating_mul(Template::MAX_LOOKS), BinaryHeap::new());
        self.scan(probe, &mut |row, score| {
            worst_first.push(Reverse(((score + 2.0).to_bits(), row, score.to_bits())));
            let dropped = if worst_first.len() > rows { worst_first.pop() } else { None };
            dropped.map_or(-2.0, |Reverse((.., score))| f32::from_bits(score))
        })?;
        let mut is_listed = vec![false; self.owners.len()];
        let best_first = worst_first.into_sorted_vec().into_iter();
        let matches = best_first.map(|Reverse((_, row, score))| Match {
            name: self.owners[row].clone(),
            score: f32::from_bits(score),
        });
        let is_new =
            |found: &Match| !std::mem::replace(&mut is_listed[self.people[&found.name].rows[0]], true);
        Ok(matches.filter(is_new).take(count).collect())
    }

    /// The nearest person, without allocating.
    pub(crate) fn nearest(&self, probe: &Feature) -> Result<Option<Match>> {
        let mut best = None;
        self.scan(probe, &mut |row, score| best.insert((row, score)).1)?;
        Ok(best.map(|(row, score)| Match { name: self.owners[row].clone(), score }))
    }

    fn scan(&self, probe: &Feature, found: &mut dyn FnMut(usize, f32) -> f32) -> Result<()> {
        self.engine.check_comparable(probe)?;
        ensure!(probe.descriptor.is_empty(), InvalidArgument, "a gallery takes no GRF descriptor");
        self.index.scan(&probe.centered, found);
        Ok(())
    }

    /// The score of `probe` against one person, and the tries that it counts as.
    pub(crate) fn score(&self, probe: &Feature, name: &str) -> Option<(f32, usize)> {
        let Person { rows, tries, .. } = self.people.get(name)?;
        Some((
            rows.iter().map(|&row| self.index.score(row, &probe.centered)).fold(f32::MIN, f32::max),
            *tries,
        ))
    }

    pub(crate) fn width_ratio(&self, name: &str) -> Option<f32> {
        Some(self.people.get(name)?.width_ratio)
    }
}
