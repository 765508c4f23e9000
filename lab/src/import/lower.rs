//! From ONNX's operators to the engine's. An operator that the engine does not run is refused by name.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use facerec::internals::{Size, Window};
use tract_onnx::pb::NodeProto;

use super::{
    float::Network,
    fuse::{Builder, Map},
    onnx::{Attributes, Constant, Onnx, Preprocessing},
};

/// What an ONNX tensor has become.
#[derive(Clone)]
enum Value {
    /// Also when flattened: only a fully connected layer cares, and it knows from the shape.
    Map(Map),
    Constant(Constant),
    /// Usable only as a gate.
    Sigmoid(Map),
    /// Computed from a tensor's shape, for a `Reshape` that keeps the batch size free.
    Shape,
}

/// The network, and the name of the ONNX tensor that each layer makes.
pub fn lower(onnx: &Onnx, size: Size, preprocessing: Preprocessing) -> Result<(Network, Vec<String>)> {
    let (mut builder, image) = Builder::new(size, preprocessing);
    let mut values = HashMap::from([(onnx.input()?.name.as_str(), Value::Map(image))]);
    for tensor in &onnx.graph().initializer {
        values.insert(&tensor.name, Value::Constant(onnx.constant(tensor)?));
    }
    for node in &onnx.graph().node {
        let name = node.output.first().context("a node has no output")?;
        let inputs = node.input.iter().filter(|name| !name.is_empty());
        let inputs =
            inputs.map(|name| values.get(name.as_str()).with_context(|| format!("nothing makes {name:?}")));
        builder.current_name.clone_from(name);
        let value = inputs
            .collect::<Result<Vec<_>>>()
            .and_then(|inputs| lower_node(onnx, &mut builder, node, &inputs));
        values.insert(
            name,
            value.with_context(|| format!("cannot run the {} node that makes {name:?}", node.op_type))?,
        );
    }
    for output in &onnx.graph().output {
        let Some(Value::Map(map)) = values.get(output.name.as_str()) else {
            bail!("the output {:?} is not one that the engine can give", output.name);
        };
        builder.current_name.clone_from(&output.name);
        builder.output(*map)?;
    }
    Ok(builder.finish())
}

fn lower_node(onnx: &Onnx, builder: &mut Builder, node: &NodeProto, inputs: &[&Value]) -> Result<Value> {
    use Value::{Constant as Const, Map as Tensor, Shape, Sigmoid};
    let map = match (node.op_type.as_str(), inputs) {
        ("Constant", []) => {
            let tensor = node.attribute.first().and_then(|attribute| attribute.t.as_ref());
            return Ok(Const(onnx.constant(tensor.context("its value is not a tensor")?)?));
        }
        ("Identity" | "Dropout" | "Cast", [value, ..]) => return Ok((*value).clone()),
        ("Reshape" | "Unsqueeze" | "Squeeze", [Const(constant), ..]) => {
            return Ok(Const(Constant { shape: Vec::new(), values: constant.values.clone() }));
        }
        ("Shape", _) => return Ok(Shape),
        ("Gather" | "Unsqueeze" | "Concat" | "Slice", _)
            if inputs.iter().any(|input| matches!(input, Shape)) =>
        {
            return Ok(Shape);
        }
        ("Sigmoid", [Tensor(map)]) => return Ok(Sigmoid(*map)),

        ("Conv", [Tensor(map), Const(weights), bias @ ..]) => {
            let map = conv(builder, node, *map, weights)?;
            add_bias(builder, map, bias, 1.0)?
        }
        ("Gemm" | "MatMul", [Tensor(map), Const(weights), bias @ ..]) => {
            let map = fully_connected(builder, node, *map, weights)?;
            add_bias(builder, map, bias, node.float("beta", 1.0))?
        }
        ("GlobalAveragePool", [Tensor(map)]) => {
            let size = builder.size(*map);
            builder.depthwise(*map, whole_map(size)?, |_, _| 1.0 / size.area() as f32)?
        }

        ("Relu", [Tensor(map)]) => builder.activate(*map, |_| 0.0)?,
        ("LeakyRelu", [Tensor(map)]) => builder.activate(*map, |_| node.float("alpha", 0.01))?,
        ("PRelu", [Tensor(map), Const(slopes)]) => builder.activate(*map, by_channel(slopes, *map)?)?,
        ("BatchNormalization", [Tensor(map), Const(gain), Const(offset), Const(mean), Const(variance)]) => {
            let (gain, offset) = (by_channel(gain, *map)?, by_channel(offset, *map)?);
            let (mean, variance) = (by_channel(mean, *map)?, by_channel(variance, *map)?);
            let factor = |c: usize| gain(c) / (variance(c) + node.float("epsilon", 1e-5)).sqrt();
            builder.affine(*map, |c| (factor(c), offset(c) - mean(c) * factor(c)))?
        }
        ("Add", [Tensor(a), Tensor(b)]) => builder.add(*a, *b)?,
        ("Mul", [Tensor(map), Sigmoid(logits)] | [Sigmoid(logits), Tensor(map)]) => {
            builder.gate(*map, *logits)?
        }
        (operator @ ("Add" | "Mul"), [Const(constant), Tensor(map)])
        | (operator @ ("Add" | "Mul" | "Sub" | "Div"), [Tensor(map), Const(constant)]) => {
            let operand = by_channel(constant, *map)?;
            builder.affine(*map, |c| match operator {
                "Add" => (1.0, operand(c)),
                "Sub" => (1.0, -operand(c)),
                "Mul" => (operand(c), 0.0),
                _ => (1.0 / operand(c), 0.0),
            })?
        }

        ("Concat", [_, ..]) if node.int("axis", 0) == 1 => {
            let maps = inputs.iter().map(|input| if let Tensor(map) = input { Some(*map) } else { None });
            builder.concatenate(&maps.collect::<Option<Vec<_>>>().context("it joins constants")?)?
        }
        ("Resize" | "Upsample", [Tensor(map), .., Const(scales)]) => {
            let is_doubling =
                node.text("mode", "nearest") == "nearest" && scales.values == [1.0, 1.0, 2.0, 2.0];
            ensure!(is_doubling, "only nearest upsampling by 2 is supported");
            builder.upsample(*map)
        }
        ("Flatten" | "Squeeze", [Tensor(map), ..]) | ("Reshape", [Tensor(map), Shape]) => *map,
        ("Reshape", [Tensor(map), Const(shape)]) => {
            ensure!(shape.values.iter().skip(2).all(|&length| length == 1.0), "only flattening is supported");
            *map
        }
        (operator, _) => bail!("the operator {operator} is not supported, or not with these inputs"),
    };
    Ok(Tensor(map))
}

fn by_channel(constant: &Constant, map: Map) -> Result<impl Fn(usize) -> f32> {
    let values = &constant.values;
    ensure!(
        [1, map.channels].contains(&values.len()),
        "its constant must have one value, or one for each channel"
    );
    Ok(|channel: usize| values[channel % values.len()])
}

fn add_bias(builder: &mut Builder, map: Map, bias: &[&Value], factor: f32) -> Result<Map> {
    match bias {
        [] => Ok(map),
        [Value::Constant(bias)] => {
            let bias = by_channel(bias, map)?;
            builder.affine(map, |channel| (1.0, factor * bias(channel)))
        }
        _ => bail!("its bias is not a constant"),
    }
}

fn byte(length: impl TryInto<u8>) -> Result<u8> {
    length.try_into().ok().context("its window, stride or padding is over 255")
}

fn whole_map(size: Size) -> Result<Window> {
    Ok(Window { kernel: [byte(size.width)?, byte(size.height)?], ..Window::POINT })
}

fn conv(builder: &mut Builder, node: &NodeProto, map: Map, weights: &Constant) -> Result<Map> {
    let [outputs, inputs, height, width] = weights.shape[..] else { bail!("it is not two-dimensional") };
    ensure!(node.ints("dilations").iter().all(|&dilation| dilation == 1), "dilation is not supported");
    let stride = match *node.ints("strides") {
        [] => 1,
        [down, across] if down == across && down > 0 => byte(down)?,
        _ => bail!("its strides differ"),
    };
    let mut window = Window { stride, ..whole_map(Size::new(width, height))? };
    if let [top, left, bottom, right] = *node.ints("pads") {
        (window.before, window.after) = ([byte(left)?, byte(top)?], [byte(right)?, byte(bottom)?]);
    }
    if let Some(side) = node.text("auto_pad", "").strip_prefix("SAME_") {
        for (axis, length) in [builder.size(map).width, builder.size(map).height].into_iter().enumerate() {
            let total = window.kernel[axis].saturating_sub(byte((length - 1) % usize::from(stride) + 1)?);
            window.before[axis] = if side == "UPPER" { total / 2 } else { total.div_ceil(2) };
            window.after[axis] = total - window.before[axis];
        }
    }
    let at = |output: usize, input: usize, tap: usize| {
        weights.values[(output * inputs + input) * height * width + tap]
    };
    match node.int("group", 1) {
        1 if inputs == map.channels => {
            builder.dense(map, window, outputs, |[o, i, y, x]| at(o, i, y * width + x))
        }
        _ if inputs == 1 && outputs == map.channels => {
            builder.depthwise(map, window, |channel, tap| at(channel, 0, tap))
        }
        _ => bail!("only dense and depthwise convolutions are supported, not grouped ones"),
    }
}

/// A convolution whose window is the whole map.
fn fully_connected(builder: &mut Builder, node: &NodeProto, map: Map, weights: &Constant) -> Result<Map> {
    let (size, is_transposed, alpha) =
        (builder.size(map), node.int("transB", 0) == 1, node.float("alpha", 1.0));
    let [rows, columns] = weights.shape[..] else { bail!("its weights are not a matrix") };
    let (outputs, inputs) = if is_transposed { (rows, columns) } else { (columns, rows) };
    ensure!(
        inputs == map.channels * size.area() && node.int("transA", 0) == 0,
        "its weights do not fit its input"
    );
    builder.dense(map, whole_map(size)?, outputs, |[output, channel, y, x]| {
        let input = (channel * size.height + y) * size.width + x;
        alpha
            * weights.values[if is_transposed { output * columns + input } else { input * columns + output }]
    })
}
