//! Unit vectors as bytes, and a scan of all of them on the depthwise kernel.
//!
//! A scan is bound by memory, so a value takes one byte. A line holds four values each of 16 rows, which is what the
//! kernel multiplies by a line of the probe's four values, repeated.

use bytemuck::Zeroable;
use serde::{Deserialize, Serialize};
use zeroize::Zeroize;

use super::seal::Secret;
use crate::{
    oecnn::MAX_DIMENSIONS,
    simd::{GROUP_LIMIT, Job, Kernel, Kernels, LANES, Line, TILE},
};

const BLOCK_ROWS: usize = TILE * LANES;

/// One vector: signed bytes, and the value of one unit.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Row {
    bytes: Secret,
    step: f32,
}

/// The step at which `vector` reaches `limit`.
fn step(vector: &[f32], limit: i32) -> f32 {
    vector.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs())) / limit as f32
}

fn round(value: f32) -> i8 {
    (value + 0.5f32.copysign(value)) as i8
}

impl Row {
    pub fn new(vector: &[f32]) -> Self {
        let step = step(vector, 127);
        Self {
            bytes: Secret(vector.iter().map(|value| round(value / step) as u8).collect::<Vec<_>>().into()),
            step,
        }
    }

    /// Whether it could be a unit vector of `dimensions`: a longer one would score high against anyone.
    pub fn is_valid(&self, dimensions: usize) -> bool {
        self.bytes.0.len() == dimensions && self.step >= 0.0 && self.score(self) < 1.1
    }

    #[inline(never)]
    pub fn score(&self, other: &Self) -> f32 {
        let products =
            self.bytes.0.iter().zip(&*other.bytes.0).map(|(&a, &b)| i32::from(a as i8) * i32::from(b as i8));
        products.sum::<i32>() as f32 * self.step * other.step
    }
}

/// 64 rows: for each four values, a line for each 16 rows. Blocks never move, so growing leaves no copies behind.
struct Block {
    lines: Vec<[Line; TILE]>,
    steps: [f32; BLOCK_ROWS],
}

impl Block {
    fn value(&self, row: usize, index: usize) -> u8 {
        self.lines[index / 4][row / LANES].0[row % LANES * 4 + index % 4]
    }

    fn four(&mut self, row: usize, four: usize) -> &mut [u8; 4] {
        &mut self.lines[four][row / LANES].0.as_chunks_mut().0[row % LANES]
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        bytemuck::cast_slice_mut::<_, u64>(&mut self.lines).zeroize();
    }
}

pub(crate) struct Index {
    kernels: Kernels,
    fours: usize,
    blocks: Vec<Block>,
    rows: usize,
}

impl Index {
    pub fn new(kernels: Kernels, dimensions: usize) -> Self {
        Self { kernels, fours: dimensions.div_ceil(4), blocks: Vec::new(), rows: 0 }
    }

    pub fn push(&mut self, row: &Row) {
        if self.rows.is_multiple_of(BLOCK_ROWS) {
            self.blocks.push(Block { lines: vec![Zeroable::zeroed(); self.fours], steps: [0.0; BLOCK_ROWS] });
        }
        let (block, place) = (&mut self.blocks[self.rows / BLOCK_ROWS], self.rows % BLOCK_ROWS);
        // Activations are bytes of 128 more than their value, less the kernel's flip.
        let flip = 0x80 ^ self.kernels.sign_flip();
        for (four, bytes) in row.bytes.0.chunks(4).enumerate() {
            block.four(place, four).iter_mut().zip(bytes).for_each(|(stored, byte)| *stored = byte ^ flip);
        }
        block.steps[place] = row.step;
        self.rows += 1;
    }

    /// Removes `row`, and puts the last one in its place.
    pub fn swap_remove(&mut self, row: usize) {
        self.rows -= 1;
        let (from, to) =
            ((self.rows / BLOCK_ROWS, self.rows % BLOCK_ROWS), (row / BLOCK_ROWS, row % BLOCK_ROWS));
        for four in 0..self.fours {
            *self.blocks[to.0].four(to.1, four) = *self.blocks[from.0].four(from.1, four);
            *self.blocks[from.0].four(from.1, four) = [0; 4];
        }
        self.blocks[to.0].steps[to.1] = self.blocks[from.0].steps[from.1];
        self.blocks.truncate(self.rows.div_ceil(BLOCK_ROWS));
    }

    /// The score of one row against the unit vector `probe`.
    pub fn score(&self, row: usize, probe: &[f32]) -> f32 {
        let (block, place, flip) =
            (&self.blocks[row / BLOCK_ROWS], row % BLOCK_ROWS, self.kernels.sign_flip());
        let products = probe
            .iter()
            .enumerate()
            .map(|(index, value)| (f32::from(block.value(place, index) ^ flip) - 128.0) * value);
        products.sum::<f32>() * block.steps[place]
    }

    /// Calls `found` with each row whose score against the unit vector `probe` is above the floor. The floor starts
    /// at -2, and is then what `found` last returned.
    pub fn scan(&self, probe: &[f32], found: &mut dyn FnMut(usize, f32) -> f32) {
        // Half the limit, so that any two weights keep within it.
        let (step, mut weights) = (step(probe, GROUP_LIMIT / 2), [0; MAX_DIMENSIONS]);
        weights.iter_mut().zip(probe).for_each(|(weight, value)| *weight = round(value / step) as u8);
        self.kernels.run(Scan { index: self, weights: &weights.as_chunks().0[..self.fours], step, found });
        weights[..probe.len()].zeroize();
    }
}

struct Scan<'a> {
    index: &'a Index,
    weights: &'a [[u8; 4]],
    step: f32,
    found: &'a mut dyn FnMut(usize, f32) -> f32,
}

impl Job for Scan<'_> {
    type Output = ();

    #[inline(always)]
    fn run<K: Kernel>(self, kernel: K) {
        let weight_sum: i32 = self.weights.as_flattened().iter().map(|&weight| i32::from(weight as i8)).sum();
        let (bias, mut floor) = ([-i32::from(0x80 ^ K::SIGN_FLIP) * weight_sum; LANES], -2.0);
        for (number, block) in self.index.blocks.iter().enumerate() {
            let mut sums = kernel.start(&bias);
            for (lines, four) in block.lines.iter().zip(self.weights) {
                kernel.depthwise(
                    &mut sums,
                    lines.each_ref(),
                    &bytemuck::cast([u32::from_ne_bytes(*four); LANES]),
                );
            }
            let (sums, first) = (kernel.unpack(sums), number * BLOCK_ROWS);
            for (row, (&sum, step)) in
                (first..self.index.rows).zip(sums.as_flattened().iter().zip(&block.steps))
            {
                let score = sum as f32 * step * self.step;
                if score > floor {
                    floor = (self.found)(row, score);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        Isa,
        nn::{dot, normalize},
    };

    fn unit(seed: usize, dimensions: usize) -> Vec<f32> {
        let value = |index: usize| {
            xxhash_rust::xxh3::xxh3_64_with_seed(&(index as u64).to_le_bytes(), seed as u64) as i32 as f32
        };
        let mut vector: Vec<f32> = (0..dimensions).map(value).collect();
        normalize(&mut vector);
        vector
    }

    #[test]
    fn a_scan_gives_the_float_scores_and_the_same_bits_everywhere_after_removals() {
        for (rows, dimensions) in [(3, 512), (66, 130), (131, 127), (200, 128)] {
            let (probe, mut first) = (unit(1000, dimensions), None);
            for isa in Isa::available() {
                let (mut index, mut vectors) =
                    (Index::new(Kernels::new(isa).unwrap(), dimensions), Vec::new());
                vectors.extend(
                    (0..rows)
                        .map(|row| unit(row, dimensions))
                        .inspect(|vector| index.push(&Row::new(vector))),
                );
                for row in [rows - 1, 1] {
                    index.swap_remove(row);
                    vectors.swap_remove(row);
                }
                let mut scores = Vec::new();
                index.scan(&probe, &mut |row, score| {
                    let exact = dot(&vectors[row], &probe);
                    assert!(
                        (score - exact).abs() < 0.004 && (index.score(row, &probe) - exact).abs() < 0.002
                    );
                    scores.push(score);
                    -2.0
                });
                assert!(scores.len() == rows - 2 && scores == *first.get_or_insert(scores.clone()), "{isa}");
            }
        }
    }
}
