//! An ONNX file, read and run by tract.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use facerec::internals::Size;
use tract_onnx::{
    data_resolver::FopenDataResolver,
    pb::{
        GraphProto, ModelProto, NodeProto, TensorProto, ValueInfoProto, tensor_shape_proto::dimension,
        type_proto,
    },
    prelude::*,
};

/// How a network wants its pixels: `(byte - mean) / scale`, by channel in the network's order.
#[derive(Clone, Copy)]
pub struct Preprocessing {
    pub is_bgr: bool,
    pub mean: [f32; 3],
    pub scale: [f32; 3],
}

impl Preprocessing {
    /// Which of red, green and blue the network's `channel` is.
    pub fn color(&self, channel: usize) -> usize {
        if self.is_bgr { 2 - channel } else { channel }
    }
}

/// A tensor of the file, as floats.
#[derive(Clone)]
pub struct Constant {
    pub shape: Vec<usize>,
    pub values: Vec<f32>,
}

pub struct Onnx {
    model: ModelProto,
    folder: Option<String>,
}

impl Onnx {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path)?;
        let model = tract_onnx::onnx()
            .proto_model_for_read(&mut &bytes[..])
            .ok()
            .filter(|model| model.graph.is_some());
        Ok(Self {
            model: model.context("not an ONNX model")?,
            folder: path.parent().and_then(Path::to_str).map(Into::into),
        })
    }

    pub fn graph(&self) -> &GraphProto {
        self.model.graph.as_ref().expect("checked in opening")
    }

    pub fn metadata(&self, key: &str) -> Option<&str> {
        self.model.metadata_props.iter().find(|entry| entry.key == key).map(|entry| entry.value.as_str())
    }

    /// Old exporters list the weights among the inputs.
    pub fn input(&self) -> Result<&ValueInfoProto> {
        let is_weight = |name: &str| self.graph().initializer.iter().any(|tensor| tensor.name == name);
        match self.graph().input.iter().filter(|input| !is_weight(&input.name)).collect::<Vec<_>>()[..] {
            [input] => Ok(input),
            ref inputs => bail!("the network has {} inputs, and must have one", inputs.len()),
        }
    }

    /// The size of the input, unless the file leaves it free.
    pub fn input_size(&self) -> Result<Option<Size>> {
        let Some(type_proto::Value::TensorType(tensor)) =
            self.input()?.r#type.as_ref().and_then(|t| t.value.as_ref())
        else {
            bail!("the input is not a tensor");
        };
        let dimensions =
            tensor.shape.iter().flat_map(|shape| &shape.dim).map(|dimension| match dimension.value {
                Some(dimension::Value::DimValue(length)) if length > 0 => Some(length as usize),
                _ => None,
            });
        match dimensions.collect::<Vec<_>>()[..] {
            [_, Some(3), height, width] => {
                Ok(width.zip(height).map(|(width, height)| Size::new(width, height)))
            }
            _ => bail!("the input must be batch x 3 x height x width"),
        }
    }

    pub fn constant(&self, tensor: &TensorProto) -> Result<Constant> {
        let loaded = tract_onnx::tensor::load_tensor(&FopenDataResolver, tensor, self.folder.as_deref())?;
        let values: Vec<f32> =
            loaded.cast_to::<f32>()?.to_plain_array_view::<f32>()?.iter().copied().collect();
        ensure!(
            values.iter().all(|value| value.is_finite()),
            "the tensor {:?} holds NaN or infinity",
            tensor.name
        );
        Ok(Constant { shape: loaded.shape().to_vec(), values })
    }

    /// tract's float result for each image: every output in turn, by pixel and channel.
    pub fn run(
        &self,
        images: &[&[[u8; 4]]],
        size: Size,
        preprocessing: Preprocessing,
    ) -> Result<Vec<Vec<f32>>> {
        let shape = [1, 3, size.height, size.width];
        let onnx = tract_onnx::onnx().with_ignore_output_shapes(true).with_ignore_value_info(true);
        let model = onnx.parse(&self.model, self.folder.as_deref())?.model;
        let plan = model.with_input_fact(0, f32::fact(shape).into())?.into_optimized()?.into_runnable()?;
        let run = |image: &&[[u8; 4]]| {
            let Preprocessing { mean, scale, .. } = preprocessing;
            let plane = |c: usize| {
                image.iter().map(move |pixel| (f32::from(pixel[preprocessing.color(c)]) - mean[c]) / scale[c])
            };
            let input = Tensor::from_shape(&shape, &(0..3).flat_map(plane).collect::<Vec<_>>())?;
            let mut values = Vec::new();
            for output in plan.run(tvec![input.into()])? {
                let output = output.to_plain_array_view::<f32>()?;
                let channels_last: Vec<_> = (0..output.ndim())
                    .filter(|&axis| axis != 1)
                    .chain((output.ndim() > 1).then_some(1))
                    .collect();
                values.extend(output.permuted_axes(channels_last).iter());
            }
            Ok(values)
        };
        images.iter().map(run).collect()
    }
}

/// A node's attributes, with ONNX's defaults.
pub trait Attributes {
    fn int(&self, name: &str, default: i64) -> i64;
    fn float(&self, name: &str, default: f32) -> f32;
    fn ints(&self, name: &str) -> &[i64];
    fn text(&self, name: &str, default: &str) -> String;
}

fn attribute<'a>(node: &'a NodeProto, name: &str) -> Option<&'a tract_onnx::pb::AttributeProto> {
    node.attribute.iter().find(|attribute| attribute.name == name)
}

impl Attributes for NodeProto {
    fn int(&self, name: &str, default: i64) -> i64 {
        attribute(self, name).map_or(default, |attribute| attribute.i)
    }

    fn float(&self, name: &str, default: f32) -> f32 {
        attribute(self, name).map_or(default, |attribute| attribute.f)
    }

    fn ints(&self, name: &str) -> &[i64] {
        attribute(self, name).map_or(&[], |attribute| &attribute.ints)
    }

    fn text(&self, name: &str, default: &str) -> String {
        attribute(self, name).map_or(default.into(), |attribute| String::from_utf8_lossy(&attribute.s).into())
    }
}
