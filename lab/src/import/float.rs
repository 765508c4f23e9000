//! A float network made of the engine's own operators, laid out as its int8 form will be.

use facerec::internals::{LANES, Shape, Size, TensorId, Window};
use ndarray::{Array1, Array2, Axis, azip, s};

/// A convolution, then `x < 0 ? slope * x : x`, then the residual.
#[derive(Clone)]
pub struct Conv {
    pub input: TensorId,
    pub window: Window,
    pub is_depthwise: bool,
    /// A row for each output channel, in the order of [`Conv::patches`]; depthwise, a column for each tap.
    pub weights: Array2<f32>,
    pub bias: Array1<f32>,
    pub slopes: Array1<f32>,
    pub residual: Option<TensorId>,
    /// The channels to report, if this is an output of the network.
    pub outputs: Option<usize>,
}

#[derive(Clone)]
pub enum Layer {
    Conv(Box<Conv>),
    Add([TensorId; 2]),
    Upsample(TensorId),
    /// The first tensor times the sigmoid of the second.
    Gate([TensorId; 2]),
}

pub struct Network {
    /// Tensor 0 is each of the image's bytes less this one, which is also what padding stands for.
    pub image_zero: [u8; 4],
    pub layers: Vec<Layer>,
    /// Of each tensor.
    pub shapes: Vec<Shape>,
}

/// Activations: a row for each pixel, a column for each channel.
pub type Map = Array2<f32>;

/// What a convolution saw and made before its activation.
pub struct Seen<'a> {
    pub patches: &'a Map,
    pub sums: &'a Map,
}

impl Conv {
    pub fn new(input: TensorId, window: Window, is_depthwise: bool, weights: Array2<f32>) -> Self {
        let (bias, slopes) = (Array1::zeros(weights.nrows()), Array1::ones(weights.nrows()));
        Self { input, window, is_depthwise, weights, bias, slopes, residual: None, outputs: None }
    }

    /// Whether nothing follows the sums yet, so that more can be folded into them.
    pub fn is_linear(&self) -> bool {
        self.residual.is_none() && self.slopes.iter().all(|&slope| slope == 1.0)
    }

    /// For each output pixel, what it reads: by row, column and channel, with each row filled up to whole cells.
    pub fn patches(&self, input: &Map, shape: Shape, output: Size) -> Map {
        let (window, channels) = (self.window, shape.channels);
        let row_length = (window.size().width * channels).next_multiple_of(LANES);
        let mut patches = Map::zeros((output.area(), window.depth(channels)));
        for (pixel, mut patch) in patches.outer_iter_mut().enumerate() {
            for (ky, kx) in
                (0..window.size().height).flat_map(|y| (0..window.size().width).map(move |x| (y, x)))
            {
                let x = (pixel % output.width * usize::from(window.stride) + kx)
                    .wrapping_sub(window.before[0].into());
                let y = (pixel / output.width * usize::from(window.stride) + ky)
                    .wrapping_sub(window.before[1].into());
                if x < shape.size.width && y < shape.size.height {
                    let start = ky * row_length + kx * channels;
                    patch.slice_mut(s![start..start + channels]).assign(&input.row(y * shape.size.width + x));
                }
            }
        }
        patches
    }

    fn sums(&self, patches: &Map) -> Map {
        if !self.is_depthwise {
            return patches.dot(&self.weights.t()) + &self.bias;
        }
        let mut sums = Map::zeros((patches.nrows(), self.bias.len())) + &self.bias;
        for (tap, weights) in patches.axis_chunks_iter(Axis(1), self.bias.len()).zip(self.weights.columns()) {
            let weights = weights.to_owned();
            azip!((sum in &mut sums, &x in &tap, &w in weights.broadcast(tap.dim()).expect("a weight a channel")) *sum += x * w);
        }
        sums
    }
}

impl Layer {
    pub fn inputs_mut(&mut self) -> Vec<&mut TensorId> {
        match self {
            Self::Conv(conv) => [&mut conv.input].into_iter().chain(&mut conv.residual).collect(),
            Self::Add(inputs) | Self::Gate(inputs) => inputs.iter_mut().collect(),
            Self::Upsample(input) => vec![input],
        }
    }
}

impl Network {
    /// Every tensor for `image`. Each convolution is shown to `observe`, with its index.
    pub fn run(&self, image: &[[u8; 4]], mut observe: impl FnMut(usize, Seen)) -> Vec<Map> {
        let value = |(pixel, c): (usize, usize)| f32::from(image[pixel][c]) - f32::from(self.image_zero[c]);
        let mut maps = vec![Map::from_shape_fn((image.len(), 4), value)];
        for (index, (layer, shape)) in self.layers.iter().zip(&self.shapes[1..]).enumerate() {
            maps.push(match layer {
                Layer::Conv(conv) => {
                    let patches = conv.patches(&maps[conv.input], self.shapes[conv.input], shape.size);
                    let mut sums = conv.sums(&patches);
                    observe(index, Seen { patches: &patches, sums: &sums });
                    sums.zip_mut_with(&conv.slopes, |sum, slope| *sum = sum.max(0.0) + sum.min(0.0) * slope);
                    conv.residual.inspect(|&residual| sums += &maps[residual]);
                    sums
                }
                Layer::Add([a, b]) => &maps[*a] + &maps[*b],
                Layer::Upsample(input) => {
                    let width = shape.size.width;
                    let sources: Vec<_> =
                        (0..shape.size.area()).map(|i| i / width / 2 * (width / 2) + i % width / 2).collect();
                    maps[*input].select(Axis(0), &sources)
                }
                Layer::Gate([map, logits]) => {
                    &maps[*map] * &maps[*logits].mapv(|logit| 1.0 / (1.0 + libm::expf(-logit)))
                }
            });
        }
        maps
    }
}
