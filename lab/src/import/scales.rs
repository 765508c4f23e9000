//! The scale and zero point of every channel of every tensor.

use facerec::internals::RESIDUAL_BITS;
use ndarray::{Array1, Array2};

use super::{
    float::{Conv, Layer, Network},
    rounding::Groups,
    statistics::LayerStatistics,
};

/// The share of calibration images in which a channel may be clipped, at each end.
const CLIPPED_SHARE: f32 = 0.002;
/// Room for pictures unlike the calibration's. A map of one pixel has few samples, and needs more.
const MARGIN: f32 = 1.05;
const SINGLE_PIXEL_MARGIN: f32 = 1.4;
/// A channel that stayed nearly silent in calibration still gets this share of the range of its sums.
const MIN_SHARE_OF_SUMS: f32 = 0.15;

/// A byte `q` stands for `step * (q - zero)`.
#[derive(Clone)]
pub struct Scale {
    pub steps: Array1<f32>,
    pub zeros: Vec<u8>,
}

impl Scale {
    /// The channel of this tensor that a weight of `conv` reads.
    pub fn channel(&self, conv: &Conv, (output, column): (usize, usize)) -> usize {
        if conv.is_depthwise { output } else { column % self.zeros.len() }
    }

    /// The weights of `conv` for inputs that are counted in this tensor's steps.
    pub fn weights_per_step(&self, conv: &Conv) -> Array2<f32> {
        Array2::from_shape_fn(conv.weights.dim(), |at| conv.weights[at] * self.steps[self.channel(conv, at)])
    }
}

/// One for each tensor.
pub fn scales(network: &Network, statistics: &[LayerStatistics]) -> Vec<Scale> {
    let mut scales = vec![Scale { steps: Array1::ones(4), zeros: network.image_zero.to_vec() }];
    for ((layer, statistics), shape) in network.layers.iter().zip(statistics).zip(&network.shapes[1..]) {
        let margin = if shape.size.area() == 1 { SINGLE_PIXEL_MARGIN } else { MARGIN };
        let ranges = (0..shape.channels).map(|channel| statistics.outputs.range(channel, CLIPPED_SHARE));
        let (lows, highs): (Vec<f32>, Vec<f32>) =
            ranges.map(|(low, high)| (low.min(0.0) * margin, high.max(0.0) * margin)).unzip();
        let mut steps: Array1<f32> =
            lows.iter().zip(highs).map(|(low, high)| ((high - low) / 255.0).max(1e-12)).collect();
        match layer {
            Layer::Upsample(input) | Layer::Gate([input, _]) => {
                scales.push(scales[*input].clone());
                continue;
            }
            Layer::Add(inputs) => inputs
                .iter()
                .for_each(|&input| steps.zip_mut_with(&scales[input].steps, |a, b| *a = a.max(b / 4.0))),
            Layer::Conv(conv) => widen(&mut steps, conv, statistics, &scales),
        }
        let zeros = lows.iter().zip(&steps).map(|(low, step)| (-low / step).round() as u8).collect();
        let is_logits =
            network.layers.iter().any(|layer| matches!(layer, Layer::Gate([_, id]) if *id == scales.len()));
        let logits = || Scale {
            steps: Array1::from_elem(shape.channels, 1.0 / 16.0),
            zeros: vec![128; shape.channels],
        };
        scales.push(if is_logits { logits() } else { Scale { steps, zeros } });
    }
    scales
}

/// Widens the output `steps` of `conv` to what the engine's multipliers and residual factors can express.
fn widen(steps: &mut Array1<f32>, conv: &Conv, statistics: &LayerStatistics, scales: &[Scale]) {
    let (weights, unit) = (scales[conv.input].weights_per_step(conv), fraction_unit(conv));
    for (channel, step) in steps.iter_mut().enumerate() {
        let (low, high) = statistics.sums.range(channel, 0.0);
        // A multiplier is below 1, so the step can be no finer than that of the sums.
        let of_sums =
            Groups::of(conv).safe_step(&weights.row(channel).to_vec()) * conv.slopes[channel].abs().max(1.0);
        *step = step.max(1.1 * unit * of_sums).max(MIN_SHARE_OF_SUMS * (high - low) / 255.0);
        if let Some(residual) = conv.residual {
            let whole = scales[residual].steps[channel] * unit;
            *step = if whole < *step { *step } else { whole / (whole / *step).floor().min(unit) };
        }
    }
}

/// What one step of its output counts as in the tail of `conv`.
pub fn fraction_unit(conv: &Conv) -> f32 {
    if conv.residual.is_some() { (1 << RESIDUAL_BITS) as f32 } else { 1.0 }
}
