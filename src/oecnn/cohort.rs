//! Evens out the false-accept rate across groups of people.
//!
//! People of one sex, origin and age share a part of their identity vectors, so strangers among them score higher,
//! and children most of all. Taking away the mean of the similar people leaves what is particular to the person.

use super::{dot, normalize};
use crate::{Result, error::ensure_pack, pack::Calibration};

/// A centroid counts `e` times less for each step of this size in its cosine to the face.
const TEMPERATURE: f32 = 0.05;
/// A centroid this many steps behind the nearest has under a thousandth of its weight, and is left out.
const REACH: f32 = 7.0;

/// The mean identities of groups of similar people.
pub struct Cohort {
    centroids: Vec<f32>,
    inverse_lengths: Vec<f32>,
}

impl Cohort {
    /// The most centroids.
    pub const MAX_SIZE: usize = 256;

    /// The cohort of `calibration`, for identities of `dimensions`.
    pub fn new(calibration: &Calibration, dimensions: usize) -> Result<Self> {
        let Calibration { centroids, centroid_step, .. } = calibration;
        ensure_pack!(
            dimensions > 0
                && centroids.len().is_multiple_of(dimensions)
                && centroids.len() / dimensions <= Self::MAX_SIZE
                && (1e-9..1.0).contains(centroid_step),
            "its calibration does not fit its embedder"
        );
        let centroids: Vec<f32> =
            centroids.iter().map(|&byte| f32::from(byte as i8) * centroid_step).collect();
        let inverse_length = |centroid: &[f32]| 1.0 / dot(centroid, centroid).sqrt().max(*centroid_step);
        Ok(Self { inverse_lengths: centroids.chunks(dimensions).map(inverse_length).collect(), centroids })
    }

    /// Takes the weighted mean of the nearest centroids from the unit vector `identity`, and makes it one again.
    #[inline(always)]
    pub fn center(&self, identity: &mut [f32]) {
        let centroids = self.centroids.chunks_exact(identity.len());
        let weights = &mut [0.0; Self::MAX_SIZE][..self.inverse_lengths.len()];
        for ((weight, centroid), inverse_length) in
            weights.iter_mut().zip(centroids.clone()).zip(&self.inverse_lengths)
        {
            *weight = dot(identity, centroid) * inverse_length / TEMPERATURE;
        }
        // Without a direction of its own, it would become the opposite of the mean, and match others like it.
        if dot(identity, identity) < 0.5 {
            return identity.fill(0.0);
        }
        let nearest = weights.iter().copied().fold(f32::MIN, f32::max);
        weights.iter_mut().for_each(|weight| {
            *weight = if *weight > nearest - REACH { libm::expf(*weight - nearest) } else { 0.0 }
        });
        let total: f32 = weights.iter().sum();
        for (weight, centroid) in weights.iter().zip(centroids) {
            if *weight > 0.0 {
                let share = weight / total;
                identity.iter_mut().zip(centroid).for_each(|(value, mean)| *value -= share * mean);
            }
        }
        normalize(identity);
    }
}
