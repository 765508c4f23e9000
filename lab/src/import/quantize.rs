//! From a float network and its statistics to the engine's graph.

use facerec::internals::{self as nn, AddTerms, Graph, MULTIPLIER_LIMIT, Offset, Tail};
use ndarray::{Array1, s};
use rayon::prelude::*;

use super::{
    float::{Conv, Layer, Network},
    rounding::{Groups, Inputs, best_step, round},
    scales::{Scale, fraction_unit, scales},
    statistics::{BLOCK, LayerStatistics},
};
use facerec::tools::progress;

/// Sums may grow this much beyond the calibration's before they saturate 16 bits.
const SUM_MARGIN: f32 = 1.5;
/// Large enough for PReLU's slope to be precise, and small enough to leave five bits below the output's step.
const MIN_MULTIPLIER: f32 = 512.0;
const MAX_SHIFT: u8 = 24;

/// The graph, and the scale of each of its tensors.
pub fn quantize(network: &Network, statistics: &[LayerStatistics]) -> (Graph<'static>, Vec<Scale>) {
    let (scales, bar) = (scales(network, statistics), progress::bar("quantising", network.layers.len()));
    let layers =
        network.layers.iter().zip(statistics).zip(&scales[1..]).map(|((layer, statistics), output)| {
            bar.inc(1);
            match *layer {
                Layer::Conv(ref conv) => {
                    let quantized = quantize_conv(conv, statistics, &scales, output);
                    if conv.is_depthwise {
                        nn::Layer::Depthwise(quantized)
                    } else {
                        nn::Layer::Dense(quantized)
                    }
                }
                Layer::Add(inputs) => {
                    nn::Layer::Add { inputs, terms: add_terms(inputs.map(|id| &scales[id]), output) }
                }
                Layer::Upsample(input) => nn::Layer::Upsample { input },
                Layer::Gate(inputs) => nn::Layer::Gate { inputs, zero: output.zeros.clone() },
            }
        });
    (Graph { layers: layers.collect() }, scales)
}

fn add_terms(inputs: [&Scale; 2], output: &Scale) -> Vec<AddTerms> {
    let one = 1 << AddTerms::BITS;
    let terms = |channel: usize| {
        let factors =
            inputs.map(|input| (input.steps[channel] / output.steps[channel] * one as f32).round() as i16);
        let zero = |input: usize| i32::from(factors[input]) * i32::from(inputs[input].zeros[channel]);
        AddTerms { factors, offset: one * i32::from(output.zeros[channel]) + one / 2 - zero(0) - zero(1) }
    };
    (0..output.zeros.len()).map(terms).collect()
}

fn offset(conv: &Conv, scales: &[Scale], output: &Scale) -> Offset {
    let Some(input) = conv.residual else { return Offset::Zero(output.zeros.clone()) };
    let unit = fraction_unit(conv);
    let terms = |channel: usize| {
        let factor = (scales[input].steps[channel] / output.steps[channel] * unit).round();
        let offset = unit * (f32::from(output.zeros[channel]) + 0.5)
            - factor * f32::from(scales[input].zeros[channel]);
        (factor as u8, offset as i16)
    };
    let (factor, offset) = (0..output.zeros.len()).map(terms).unzip();
    Offset::Residual { input, factor, offset }
}

/// A step for weights so small that their output's bias would not fit the sums.
fn min_step(statistics: &LayerStatistics, channel: usize) -> f32 {
    let (low, high) = statistics.sums.range(channel, 0.0);
    (high.max(-low) / (1 << 24) as f32).max(1e-20)
}

fn quantize_conv(
    conv: &Conv,
    statistics: &LayerStatistics,
    scales: &[Scale],
    output: &Scale,
) -> nn::Conv<'static> {
    let input = &scales[conv.input];
    let (weights, groups) = (input.weights_per_step(conv), Groups::of(conv));
    let (channels, depth) = weights.dim();
    let inputs = |(part, moments)| {
        let (channel, columns) = if conv.is_depthwise {
            (part, 0..depth)
        } else {
            (0, part * BLOCK..depth.min((part + 1) * BLOCK))
        };
        let steps: Array1<f32> =
            columns.map(|column| input.steps[input.channel(conv, (channel, column))]).collect();
        Inputs::new(moments, steps.view())
    };
    let inputs: Vec<Inputs> = statistics.patches.par_iter().enumerate().map(inputs).collect();
    let inputs_of = |channel: usize| if conv.is_depthwise { &inputs[channel..=channel] } else { &inputs[..] };
    let row = |channel: usize| weights.slice(s![channel, ..]).to_vec();

    let step = |channel: usize| {
        best_step(&row(channel), groups, inputs_of(channel)).max(min_step(statistics, channel))
    };
    let mut steps: Vec<f32> = (0..channels).into_par_iter().map(step).collect();
    let tail = match conv.outputs {
        Some(outputs) => Tail::Floats { scale: steps[..outputs].to_vec() },
        None => bytes_tail(conv, statistics, &mut steps, output, offset(conv, scales, output)),
    };

    let finish = |channel: usize| {
        let (row, step) = (row(channel), f64::from(steps[channel]));
        let (bytes, _) = round(&row, steps[channel], groups, inputs_of(channel));
        // The bias takes up the mean of what rounding changed, and the inputs' zero points.
        let mut bias = f64::from(conv.bias[channel]) / step;
        for (column, &mean) in inputs_of(channel).iter().flat_map(|inputs| &inputs.mean).enumerate() {
            let (byte, zero) =
                (f64::from(bytes[column]), input.zeros[input.channel(conv, (channel, column))]);
            bias += (f64::from(row[column]) / step - byte) * f64::from(mean) - byte * f64::from(zero);
        }
        // Half of what the shift drops, so that it rounds.
        let half = if let Tail::Bytes { shift, .. } = &tail { (1 << shift[channel]) / 2 } else { 0 };
        (bytes, (bias + f64::from(half)).round() as i32)
    };
    let (rows, bias): (Vec<Vec<i8>>, Vec<i32>) = (0..channels).into_par_iter().map(finish).unzip();
    let at = |index: usize| {
        if conv.is_depthwise {
            rows[index % channels][index / channels]
        } else {
            rows[index / depth][index % depth]
        }
    };
    let weights = (0..channels * depth).map(|index| at(index) as u8).collect();
    nn::Conv { input: conv.input, window: conv.window, padding: input.zeros.clone(), weights, bias, tail }
}

/// Also moves each of `steps` to where its positive multiplier is a whole number, and so exact.
fn bytes_tail(
    conv: &Conv,
    statistics: &LayerStatistics,
    steps: &mut [f32],
    output: &Scale,
    offset: Offset,
) -> Tail {
    let limit = f32::from(MULTIPLIER_LIMIT);
    let (mut shifts, mut positive, mut negative) = (Vec::new(), Vec::new(), Vec::new());
    for (channel, step) in steps.iter_mut().enumerate() {
        let (slope, (low, high)) = (conv.slopes[channel], statistics.sums.range(channel, 0.0));
        let reach = SUM_MARGIN * high.max(if slope == 0.0 { 0.0 } else { -low }) / *step;
        let (most, per_output) =
            ((limit / slope.abs().max(1.0)).floor(), output.steps[channel] / fraction_unit(conv) / *step);
        let exact = |shift: u8| 32768.0 * (1 << shift) as f32 / per_output;
        let is_enough = |shift: u8| reach <= 32768.0 * (1 << shift) as f32 && exact(shift) >= MIN_MULTIPLIER;
        let shift =
            (0..MAX_SHIFT).find(|&shift| is_enough(shift) || exact(shift + 1) > most).unwrap_or(MAX_SHIFT);
        let multiplier = exact(shift).ceil().min(most).max(1.0);
        *step *= multiplier / exact(shift);
        shifts.push(shift);
        positive.push(multiplier as i16);
        negative.push((multiplier * slope).round().clamp(-limit, limit) as i16);
    }
    Tail::Bytes { shift: shifts, positive, negative, offset }
}
