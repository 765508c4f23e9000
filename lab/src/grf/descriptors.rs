//! Patch descriptors: GRF's, by the engine's own code, and the paper's two baselines.

use facerec::internals::{
    CHANNELS, Channel, DIMENSIONS, FACE_SIDE, GreyFace, Maps, Patch, Pooling, Pools, Table,
    normalize_like_sift, quantize_descriptor, vectorized,
};
use rayon::prelude::*;
use serde::Serialize;

/// The 58 patterns with at most two changes around the circle, and one bin for all others.
const LBP_BINS: usize = 59;

#[derive(Clone, Copy, PartialEq, Serialize)]
pub enum Descriptor {
    Grf([Channel; CHANNELS], Pooling),
    /// A histogram of uniform local binary patterns over the patch.
    Lbp,
    /// Eight orientations of the gradient in each of 4x4 cells.
    Hog,
}

/// A face, ready for any patch.
pub enum Prepared {
    Cells(Pools),
    Histogram(Table<LBP_BINS>),
}

/// Descriptors as bytes: by face, patch and value.
pub struct Described {
    pub bytes: Vec<i8>,
    pub patches: usize,
    pub dimensions: usize,
}

impl Described {
    pub fn of(&self, face: usize, patch: usize) -> &[i8] {
        &self.bytes[(face * self.patches + patch) * self.dimensions..][..self.dimensions]
    }

    pub fn faces(&self) -> usize {
        self.bytes.len() / (self.patches * self.dimensions)
    }
}

fn neighbour(face: &GreyFace, (x, y): (usize, usize), (dx, dy): (isize, isize)) -> i32 {
    let inside = |at: usize, by: isize| at.saturating_add_signed(by).min(FACE_SIDE - 1);
    face[inside(y, dy)][inside(x, dx)].into()
}

/// The integral image of what `add` puts in its bin for each pixel.
fn integral<const N: usize>(add: impl Fn((usize, usize), &mut [i32; N])) -> Table<N> {
    let mut table = Table::default();
    (0..FACE_SIDE).for_each(|y| (0..FACE_SIDE).for_each(|x| add((x, y), &mut table.0[y / 4 + 1][x / 4 + 1])));
    table.integrate();
    table
}

fn lbp(face: &GreyFace) -> Table<LBP_BINS> {
    const CIRCLE: [(isize, isize); 8] =
        [(2, 0), (1, 1), (0, 2), (-1, 1), (-2, 0), (-1, -1), (0, -2), (1, -1)];
    let mut bins = [LBP_BINS - 1; 256];
    let uniform = (0..=u8::MAX).filter(|pattern| (pattern ^ pattern.rotate_left(1)).count_ones() <= 2);
    uniform.enumerate().for_each(|(bin, pattern)| bins[usize::from(pattern)] = bin);
    integral(|at, bin| {
        let bits =
            CIRCLE.iter().map(|&step| usize::from(neighbour(face, at, step) >= face[at.1][at.0].into()));
        bin[bins[bits.fold(0, |pattern, bit| 2 * pattern + bit)]] += 1;
    })
}

/// Each gradient is split between the two orientations beside it: an axis, and a diagonal.
fn hog(face: &GreyFace) -> Table {
    integral(|at, bin| {
        let [x, y] =
            [(1, 0), (0, 1)].map(|(dx, dy)| neighbour(face, at, (dx, dy)) - neighbour(face, at, (-dx, -dy)));
        let axis = if x.abs() >= y.abs() { usize::from(x < 0) } else { 2 + usize::from(y < 0) };
        bin[axis] += 12 * (x.abs() - y.abs()).abs();
        // 17 / 12 is the root of two.
        bin[4 + 2 * usize::from(x < 0) + usize::from(y < 0)] += 17 * x.abs().min(y.abs());
    })
}

impl Descriptor {
    pub fn dimensions(self) -> usize {
        if self == Self::Lbp { LBP_BINS } else { DIMENSIONS }
    }

    pub fn prepare(self, maps: &mut Maps, face: &GreyFace) -> Prepared {
        match self {
            Self::Grf(channels, pooling) => {
                let mut pools = Pools::new(pooling);
                vectorized(
                    #[inline(always)]
                    || pools.fill(maps, face, &channels),
                );
                Prepared::Cells(pools)
            }
            Self::Lbp => Prepared::Histogram(lbp(face)),
            Self::Hog => Prepared::Cells(Pools::of_sums(hog(face))),
        }
    }

    pub fn describe(self, faces: &[GreyFace], patches: &[Patch]) -> Described {
        let mut bytes = vec![0; faces.len() * patches.len() * self.dimensions()];
        let rows = bytes.par_chunks_mut(patches.len() * self.dimensions()).zip(faces);
        rows.for_each_init(Maps::default, |maps, (bytes, face)| {
            self.prepare(maps, face).write(patches, bytes)
        });
        Described { bytes, patches: patches.len(), dimensions: self.dimensions() }
    }
}

impl Prepared {
    /// Calls `take` with the normalised descriptor of `patch`.
    #[inline(always)]
    pub fn with<T>(&self, patch: Patch, take: impl FnOnce(&[f32]) -> T) -> T {
        match self {
            Self::Cells(pools) => take(&pools.describe(patch)),
            Self::Histogram(table) => {
                let mut counts = table
                    .sum([0, 4].map(|cell| patch.edge(0, cell)), [0, 4].map(|cell| patch.edge(1, cell)))
                    .map(|count| count as f32);
                normalize_like_sift(&mut counts);
                take(&counts)
            }
        }
    }

    pub fn write(&self, patches: &[Patch], bytes: &mut [i8]) {
        vectorized(
            #[inline(always)]
            || {
                for (bytes, &patch) in bytes.chunks_exact_mut(bytes.len() / patches.len()).zip(patches) {
                    self.with(
                        patch,
                        #[inline(always)]
                        |values| {
                            for (byte, &value) in bytes.iter_mut().zip(values) {
                                *byte = quantize_descriptor(value);
                            }
                        },
                    );
                }
            },
        );
    }
}
