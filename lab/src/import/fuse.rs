//! Builds a float network from single operations, fusing each into the convolution before it where it can.
//!
//! Fusing adds a changed copy of that convolution. Whatever nothing reads in the end is dropped.

use anyhow::{Context, Result, bail, ensure};
use facerec::internals::{LANES, Shape, Size, TensorId, Window};
use ndarray::{Array2, Axis, concatenate, s};

use super::{
    float::{Conv, Layer, Network},
    onnx::Preprocessing,
};

/// A tensor, and how many of its channels are not filling.
#[derive(Clone, Copy)]
pub struct Map {
    id: TensorId,
    pub channels: usize,
    /// For the image: the factor and offset that give each channel's value from its byte.
    scaling: Option<[(f32, f32); 3]>,
}

pub struct Builder {
    network: Network,
    preprocessing: Preprocessing,
    /// The ONNX tensor that each layer makes.
    names: Vec<String>,
    pub current_name: String,
}

impl Builder {
    /// An empty network, and its image.
    pub fn new(size: Size, preprocessing: Preprocessing) -> (Self, Map) {
        let shapes = vec![Shape { size, channels: Shape::IMAGE_CHANNELS }];
        let network = Network { image_zero: [0; 4], layers: Vec::new(), shapes };
        let Preprocessing { mean, scale, .. } = preprocessing;
        let image = Map {
            id: 0,
            channels: 3,
            scaling: Some([0, 1, 2].map(|c| (1.0 / scale[c], -mean[c] / scale[c]))),
        };
        (Self { network, preprocessing, names: Vec::new(), current_name: String::new() }, image)
    }

    pub fn size(&self, map: Map) -> Size {
        self.network.shapes[map.id].size
    }

    fn push(&mut self, layer: Layer, size: Size, channels: usize) -> Map {
        self.network.layers.push(layer);
        self.network.shapes.push(Shape { size, channels: channels.next_multiple_of(LANES) });
        self.names.push(self.current_name.clone());
        Map { id: self.network.layers.len(), channels, scaling: None }
    }

    fn replace(&mut self, map: Map, conv: Conv) -> Map {
        self.push(Layer::Conv(Box::new(conv)), self.size(map), map.channels)
    }

    fn producer(&self, map: Map) -> Option<&Conv> {
        match &self.network.layers[map.id.checked_sub(1)?] {
            Layer::Conv(conv) => Some(conv),
            _ => None,
        }
    }

    /// A convolution that makes `map` and has no activation yet: its producer, or else one that only copies.
    fn linear(&self, map: Map) -> Result<Conv> {
        ensure!(map.id > 0, "only a dense convolution can read the image");
        let copy = || {
            Conv::new(map.id, Window::POINT, true, Array2::ones((self.network.shapes[map.id].channels, 1)))
        };
        Ok(self.producer(map).filter(|conv| conv.is_linear()).cloned().unwrap_or_else(copy))
    }

    /// A convolution whose `weight` is given by output, input, row and column.
    pub fn dense(
        &mut self,
        map: Map,
        window: Window,
        outputs: usize,
        weight: impl Fn([usize; 4]) -> f32,
    ) -> Result<Map> {
        let stored = self.network.shapes[map.id].channels;
        let mut conv = Conv::new(
            map.id,
            window,
            false,
            Array2::zeros((outputs.next_multiple_of(LANES), window.depth(stored))),
        );
        let row_length = window.depth(stored) / window.size().height;
        for input in 0..map.channels {
            let (mut channel, mut factor, mut offset) = (input, 1.0, 0.0);
            if let Some(scaling) = map.scaling {
                (channel, (factor, offset)) = (self.preprocessing.color(input), scaling[input]);
                self.network.image_zero[channel] = (-offset / factor).round() as u8;
                offset += factor * f32::from(self.network.image_zero[channel]);
            }
            for (output, y, x) in ndarray::indices((outputs, window.size().height, window.size().width)) {
                conv.weights[[output, y * row_length + x * stored + channel]] =
                    weight([output, input, y, x]) * factor;
                conv.bias[output] += weight([output, input, y, x]) * offset;
            }
        }
        let size = window.output(self.size(map)).context("its window does not fit its input")?;
        Ok(self.push(Layer::Conv(Box::new(conv)), size, outputs))
    }

    /// A convolution whose `weight` is given by channel and tap.
    pub fn depthwise(
        &mut self,
        map: Map,
        window: Window,
        weight: impl Fn(usize, usize) -> f32,
    ) -> Result<Map> {
        ensure!(map.id > 0, "only a dense convolution can read the image");
        let shape = (map.channels.next_multiple_of(LANES), window.size().area());
        let weights =
            Array2::from_shape_fn(shape, |(c, tap)| if c < map.channels { weight(c, tap) } else { 0.0 });
        let size = window.output(self.size(map)).context("its window does not fit its input")?;
        Ok(self.push(Layer::Conv(Box::new(Conv::new(map.id, window, true, weights))), size, map.channels))
    }

    /// `factor * x + offset`, by channel.
    pub fn affine(&mut self, map: Map, by_channel: impl Fn(usize) -> (f32, f32)) -> Result<Map> {
        if let Some(scaling) = map.scaling {
            let then =
                |c: usize| (scaling[c].0 * by_channel(c).0, scaling[c].1 * by_channel(c).0 + by_channel(c).1);
            return Ok(Map { scaling: Some([0, 1, 2].map(then)), ..map });
        }
        let mut conv = self.linear(map)?;
        for channel in 0..map.channels {
            let (factor, offset) = by_channel(channel);
            ensure!(factor.is_finite() && offset.is_finite(), "it divides by zero");
            conv.weights.row_mut(channel).mapv_inplace(|weight| weight * factor);
            conv.bias[channel] = conv.bias[channel] * factor + offset;
        }
        Ok(self.replace(map, conv))
    }

    /// Multiplies negative values by their channel's `slope`.
    pub fn activate(&mut self, map: Map, slope: impl Fn(usize) -> f32) -> Result<Map> {
        let mut conv = self.linear(map)?;
        (0..map.channels).for_each(|channel| conv.slopes[channel] = slope(channel));
        Ok(self.replace(map, conv))
    }

    pub fn add(&mut self, a: Map, b: Map) -> Result<Map> {
        let (earlier, later) = if a.id < b.id { (a, b) } else { (b, a) };
        ensure!(
            earlier.id > 0 && a.channels == b.channels && self.size(a) == self.size(b),
            "its inputs differ in shape"
        );
        Ok(match self.producer(later).filter(|conv| !conv.is_depthwise && conv.residual.is_none()) {
            Some(conv) => self.replace(later, Conv { residual: Some(earlier.id), ..conv.clone() }),
            None => self.push(Layer::Add([a.id, b.id]), self.size(a), a.channels),
        })
    }

    pub fn upsample(&mut self, map: Map) -> Map {
        let size = self.size(map);
        self.push(Layer::Upsample(map.id), Size::new(2 * size.width, 2 * size.height), map.channels)
    }

    pub fn gate(&mut self, map: Map, logits: Map) -> Result<Map> {
        ensure!(
            self.size(logits).area() == 1 && logits.channels == map.channels,
            "a gate has one value a channel"
        );
        // A copy of its own, since the engine fixes the scale of logits.
        let logits = self.affine(logits, |_| (1.0, 0.0))?;
        Ok(self.push(Layer::Gate([map.id, logits.id]), self.size(map), map.channels))
    }

    /// Joins convolutions that read the same window of the same tensor into one.
    pub fn concatenate(&mut self, maps: &[Map]) -> Result<Map> {
        let parts: Option<Vec<_>> =
            maps.iter().map(|&map| Some((self.producer(map)?, map.channels))).collect();
        let alike = |a: &Conv, b: &Conv| {
            a.input == b.input && a.window == b.window && !a.is_depthwise && a.residual.is_none()
        };
        let Some(parts) = parts.filter(|parts| parts.iter().all(|(conv, _)| alike(conv, parts[0].0))) else {
            bail!("only convolutions of one input can be joined");
        };
        let channels: usize = maps.iter().map(|map| map.channels).sum();
        let filling =
            Array2::zeros((channels.next_multiple_of(LANES) - channels, parts[0].0.weights.ncols()));
        let rows: Vec<_> = parts
            .iter()
            .map(|(conv, count)| conv.weights.slice(s![..*count, ..]))
            .chain([filling.view()])
            .collect();
        let mut joined = Conv::new(parts[0].0.input, parts[0].0.window, false, concatenate(Axis(0), &rows)?);
        for (channel, (conv, from)) in
            parts.iter().flat_map(|&(conv, count)| (0..count).map(move |c| (conv, c))).enumerate()
        {
            (joined.bias[channel], joined.slopes[channel]) = (conv.bias[from], conv.slopes[from]);
        }
        Ok(self.replace(Map { channels, ..maps[0] }, joined))
    }

    /// Makes `map` the network's next output.
    pub fn output(&mut self, mut map: Map) -> Result<()> {
        if !self.producer(map).is_some_and(|conv| conv.is_linear() && !conv.is_depthwise) {
            map = self
                .dense(map, Window::POINT, map.channels, |[output, input, ..]| f32::from(output == input))?;
        }
        self.replace(map, Conv { outputs: Some(map.channels), ..self.linear(map)? });
        Ok(())
    }

    /// The layers that lead to an output, and their names.
    pub fn finish(self) -> (Network, Vec<String>) {
        let Network { image_zero, mut layers, shapes } = self.network;
        let mut is_needed = vec![false; shapes.len()];
        for (index, layer) in layers.iter_mut().enumerate().rev() {
            is_needed[index + 1] |= matches!(layer, Layer::Conv(conv) if conv.outputs.is_some());
            if is_needed[index + 1] {
                layer.inputs_mut().into_iter().for_each(|input| is_needed[*input] = true);
            }
        }
        let (mut kept, mut names) =
            (Network { image_zero, layers: Vec::new(), shapes: vec![shapes[0]] }, Vec::new());
        let mut new_ids = vec![0; shapes.len()];
        for (index, (mut layer, name)) in
            layers.into_iter().zip(self.names).enumerate().filter(|(i, _)| is_needed[i + 1])
        {
            layer.inputs_mut().into_iter().for_each(|input| *input = new_ids[*input]);
            kept.layers.push(layer);
            kept.shapes.push(shapes[index + 1]);
            names.push(name);
            new_ids[index + 1] = kept.layers.len();
        }
        (kept, names)
    }
}
