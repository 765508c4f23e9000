//! The per-channel numbers of a convolution, by block and in the sign convention of a kernel.

use std::array;

use super::{Conv, Offset, Tail};
use crate::simd::{Cell, LANES, RESIDUAL_BITS, Rescale};

/// One for each block of outputs; none if the layer makes floats.
pub(super) fn rescales(tail: &Tail, sign_flip: u8) -> Vec<Rescale> {
    let Tail::Bytes { shift, positive, negative, offset } = tail else { return Vec::new() };
    let flip = i16::from(sign_flip);
    let offset_and_factor = |channel: usize| match offset {
        Offset::Zero(zero) => (i16::from(zero[channel]) - flip, 0),
        Offset::Residual { factor, offset, .. } => {
            let factor = i16::from(factor[channel]);
            (offset[channel] + flip * factor - (flip << RESIDUAL_BITS), factor)
        }
    };
    (0..positive.len() / LANES)
        .map(|block| Rescale {
            positive: positive.as_chunks().0[block],
            negative: negative.as_chunks().0[block],
            offset: array::from_fn(|lane| offset_and_factor(block * LANES + lane).0),
            residual: array::from_fn(|lane| offset_and_factor(block * LANES + lane).1),
            shift: shift.as_chunks().0[block].map(i32::from),
        })
        .collect()
}

/// The bias by block. Signed activations are 128 less than unsigned ones, which `weight_sum` makes up for.
pub(super) fn biases(conv: &Conv, sign_flip: u8, weight_sum: impl Fn(usize) -> i32) -> Vec<[i32; LANES]> {
    let bias = |channel: usize| match sign_flip {
        0 => conv.bias[channel],
        _ => conv.bias[channel].wrapping_add(weight_sum(channel).wrapping_mul(sign_flip.into())),
    };
    (0..conv.bias.len() / LANES).map(|block| array::from_fn(|lane| bias(block * LANES + lane))).collect()
}

/// The cell to read outside each plane. The image's is four pixels.
pub(super) fn padding_cells(conv: &Conv, sign_flip: u8) -> Vec<Cell> {
    conv.padding
        .chunks(LANES)
        .map(|bytes| array::from_fn(|lane| bytes[lane % bytes.len()] ^ sign_flip))
        .collect()
}
