//! Evens out the false-accept rate across groups of people.
//!
//! People of one sex, origin and age share a part of their identity vectors, so strangers among them score higher,
//! and children most of all. Taking away the mean of the similar people leaves what is particular to the person.

use crate::{
    Result,
    error::ensure_pack,
    nn::{dot, normalize},
    pack::Calibration,
};

/// A centroid counts `e` times less for each step of this size in its cosine to the face.
const TEMPERATURE: f32 = 0.05;
/// A centroid this many steps behind the nearest has under a thousandth of its weight, and is left out.
const REACH: f32 = 7.0;

/// Mean identities, one after the other.
struct Centroids {
    values: Vec<f32>,
    inverse_lengths: Vec<f32>,
}

impl Centroids {
    fn new(bytes: &[u8], step: f32, dimensions: usize) -> Result<Self> {
        let fits = dimensions > 0
            && bytes.len().is_multiple_of(dimensions)
            && bytes.len() / dimensions <= Cohort::MAX_SIZE;
        ensure_pack!(fits && (1e-9..1.0).contains(&step), "its calibration does not fit its embedder");
        let values: Vec<f32> = bytes.iter().map(|&byte| f32::from(byte as i8) * step).collect();
        let inverse_length = |centroid: &[f32]| 1.0 / dot(centroid, centroid).sqrt().max(step);
        Ok(Self { inverse_lengths: values.chunks(dimensions).map(inverse_length).collect(), values })
    }

    #[inline(always)]
    fn cosines<'a>(&self, unit: &[f32], cosines: &'a mut [f32; Cohort::MAX_SIZE]) -> &'a mut [f32] {
        let cosines = &mut cosines[..self.inverse_lengths.len()];
        for (index, centroid) in self.values.chunks_exact(unit.len()).enumerate() {
            cosines[index] = dot(unit, centroid) * self.inverse_lengths[index];
        }
        cosines
    }
}

/// What groups of similar people look like to an embedder, and what spoilt pictures of anyone do.
pub struct Cohort {
    people: Centroids,
    spoilt: Centroids,
}

impl Cohort {
    /// The most centroids of each kind.
    pub const MAX_SIZE: usize = 256;

    /// The cohort of `calibration`, for identities of `dimensions`.
    pub fn new(
        Calibration { people, spoilt, centroid_step, .. }: &Calibration,
        dimensions: usize,
    ) -> Result<Self> {
        Ok(Self {
            people: Centroids::new(people, *centroid_step, dimensions)?,
            spoilt: Centroids::new(spoilt, *centroid_step, dimensions)?,
        })
    }

    /// Takes the weighted mean of the nearest centroids from the unit vector `identity`, and makes it one again.
    #[inline(always)]
    pub fn center(&self, identity: &mut [f32]) {
        // Without a direction of its own, it would become the opposite of the mean, and match others like it.
        if dot(identity, identity) < 0.5 {
            return identity.fill(0.0);
        }
        let mut weights = [0.0; Self::MAX_SIZE];
        let weights = self.people.cosines(identity, &mut weights);
        let nearest = weights.iter().copied().fold(f32::MIN, f32::max);
        for weight in &mut *weights {
            let behind = (nearest - *weight) / TEMPERATURE;
            *weight = if behind < REACH { libm::expf(-behind) } else { 0.0 };
        }
        let total: f32 = weights.iter().sum();
        for (weight, centroid) in weights.iter().zip(self.people.values.chunks_exact(identity.len())) {
            if *weight > 0.0 {
                let share = weight / total;
                identity.iter_mut().zip(centroid).for_each(|(value, mean)| *value -= share * mean);
            }
        }
        normalize(identity);
    }

    /// The cosine of a centred identity to the nearest kind of spoilt picture. Two strangers' score holds about the
    /// product of theirs. It sees blur under noise, which looks sharp to any measure of pixels.
    #[inline(always)]
    pub fn spoilage(&self, centered: &[f32]) -> f32 {
        self.spoilt.cosines(centered, &mut [0.0; Self::MAX_SIZE]).iter().copied().fold(0.0, f32::max)
    }
}
