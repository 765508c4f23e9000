//! The importer, on networks that the tests make.

use std::{path::Path, process::Command};

use facerec::{Engine, Error, Far, Photo, Pick, Search};
use prost::Message;
use tract_onnx::pb::{self, attribute_proto::AttributeType, tensor_shape_proto::dimension, type_proto};

/// Builds an ONNX graph with random weights.
struct Net {
    graph: pb::GraphProto,
    rng: fastrand::Rng,
}

impl Net {
    fn new() -> Self {
        Self { graph: pb::GraphProto::default(), rng: fastrand::Rng::with_seed(0) }
    }

    fn constant(&mut self, dims: &[i64], low: f32, high: f32) -> String {
        let name = format!("w{}", self.graph.initializer.len());
        let float_data = (0..dims.iter().product()).map(|_| low + (high - low) * self.rng.f32()).collect();
        self.graph.initializer.push(pb::TensorProto {
            name: name.clone(),
            dims: dims.into(),
            data_type: 1,
            float_data,
            ..<_>::default()
        });
        name
    }

    fn node(&mut self, operator: &str, inputs: &[&str], attributes: &[(&str, &[i64])]) -> String {
        let name = format!("t{}", self.graph.node.len());
        let attribute = |&(name, ints): &(&str, &[i64])| match *ints {
            [i] => pb::AttributeProto {
                name: name.into(),
                i,
                r#type: AttributeType::Int.into(),
                ..<_>::default()
            },
            _ => pb::AttributeProto {
                name: name.into(),
                ints: ints.into(),
                r#type: AttributeType::Ints.into(),
                ..<_>::default()
            },
        };
        let (input, attribute) =
            (inputs.iter().map(|&input| input.into()).collect(), attributes.iter().map(attribute).collect());
        self.graph.node.push(pb::NodeProto {
            op_type: operator.into(),
            input,
            output: vec![name.clone()],
            attribute,
            ..<_>::default()
        });
        name
    }

    fn conv(&mut self, x: &str, [inputs, outputs]: [i64; 2], side: i64, stride: i64) -> String {
        let limit = (3.0 / (inputs * side * side) as f32).sqrt();
        let weights = self.constant(&[outputs, inputs, side, side], -limit, limit);
        self.node(
            "Conv",
            &[x, &weights],
            &[("strides", &[stride; 2]), ("pads", &[side / 2; 4]), ("kernel_shape", &[side; 2])],
        )
    }

    fn batch_norm(&mut self, x: &str, channels: i64) -> String {
        let [gain, offset, mean, variance] = [(0.7, 1.4), (-0.03, 0.03), (-0.03, 0.03), (0.7, 1.5)]
            .map(|(low, high)| self.constant(&[channels], low, high));
        self.node("BatchNormalization", &[x, &gain, &offset, &mean, &variance], &[])
    }

    fn prelu(&mut self, x: &str, channels: i64) -> String {
        let slopes = self.constant(&[channels, 1, 1], -0.2, 1.0);
        self.node("PRelu", &[x, &slopes], &[])
    }

    /// ArcFace's IResNet-18, with `width` channels in its first stage, on pixels of 0 to 255.
    fn iresnet18(&mut self, width: i64) -> String {
        let (mean, scale) = (self.constant(&[1], 127.5, 127.5), self.constant(&[1, 3, 1, 1], 0.007, 0.008));
        let mut x = self.node("Sub", &["input", &mean], &[]);
        x = self.node("Mul", &[&x, &scale], &[]);
        x = self.conv(&x, [3, width], 3, 1);
        x = self.batch_norm(&x, width);
        x = self.prelu(&x, width);
        let mut inputs = width;
        for (outputs, stride) in
            [1, 2, 4, 8].into_iter().flat_map(|times| [(times * width, 2), (times * width, 1)])
        {
            let mut y = self.batch_norm(&x, inputs);
            y = self.conv(&y, [inputs, outputs], 3, 1);
            y = self.batch_norm(&y, outputs);
            y = self.prelu(&y, outputs);
            y = self.conv(&y, [outputs, outputs], 3, stride);
            y = self.batch_norm(&y, outputs);
            if stride == 2 {
                x = self.conv(&x, [inputs, outputs], 1, 2);
                x = self.batch_norm(&x, outputs);
            }
            (x, inputs) = (self.node("Add", &[&y, &x], &[]), outputs);
        }
        x = self.batch_norm(&x, inputs);
        x = self.node("Dropout", &[&x], &[]);
        self.graph.initializer.push(pb::TensorProto {
            name: "flat".into(),
            dims: vec![2],
            data_type: 7,
            int64_data: vec![-1, inputs * 49],
            ..<_>::default()
        });
        x = self.node("Reshape", &[&x, "flat"], &[]);
        let (weights, bias) =
            (self.constant(&[8 * width, inputs * 49], -0.02, 0.02), self.constant(&[8 * width], -0.1, 0.1));
        x = self.node("Gemm", &[&x, &weights, &bias], &[("transB", &[1])]);
        self.batch_norm(&x, 8 * width)
    }

    /// Imports the graph that ends in `output`: what the lab printed, and the engine if it made a pack.
    fn import(mut self, output: String, options: &[&str]) -> (String, Option<Engine>) {
        let dimension = |value| pb::tensor_shape_proto::Dimension { value: Some(value), ..<_>::default() };
        let dim = [dimension::Value::DimParam("N".into())]
            .into_iter()
            .chain([3, 112, 112].map(dimension::Value::DimValue))
            .map(dimension)
            .collect();
        let value = |name: String, shape| {
            let tensor = type_proto::Value::TensorType(type_proto::Tensor { elem_type: 1, shape });
            pb::ValueInfoProto {
                name,
                r#type: Some(pb::TypeProto { value: Some(tensor), ..<_>::default() }),
                ..<_>::default()
            }
        };
        (self.graph.input, self.graph.output) =
            (vec![value("input".into(), Some(pb::TensorShapeProto { dim }))], vec![value(output, None)]);
        let opset_import = vec![pb::OperatorSetIdProto { domain: String::new(), version: 13 }];
        let (folder, model) = (
            tempfile::tempdir().unwrap(),
            pb::ModelProto { graph: Some(self.graph), opset_import, ir_version: 8, ..<_>::default() },
        );
        std::fs::write(folder.path().join("net.onnx"), model.encode_to_vec()).unwrap();

        let mut command = Command::new(env!("CARGO_BIN_EXE_facerec-lab"));
        command
            .current_dir(&folder)
            .args(["import", "net.onnx", "--role", "embedder", "-o", "pack", "--calibration"])
            .arg(photos())
            .args(options);
        let (result, pack) = (command.output().unwrap(), std::fs::read(folder.path().join("pack")).ok());
        assert_eq!(result.status.code(), Some(if pack.is_some() { 0 } else { 2 }));
        (String::from_utf8(result.stderr).unwrap(), pack.map(|pack| Engine::from_pack(&pack).unwrap()))
    }
}

fn photos() -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/photos")
}

fn imports_an_iresnet18(width: i64) {
    let mut net = Net::new();
    let output = net.iresnet18(width);
    let (log, engine) =
        net.import(output, &["--mean", "0", "--scale", "1", "--channels", "bgr", "--min-cosine", "0.99"]);
    println!("{log}");
    let engine = engine.unwrap();
    let [feature, other] = ["biden.jpg", "collins.jpg"].map(|name| {
        let (mut session, photo) = (engine.session(), Photo::open(photos().join(name)).unwrap());
        let face = session.find(&photo.frame(), Search::Photo, Pick::Largest).unwrap();
        session.embed(&photo.frame(), &face).unwrap().clone()
    });
    let likeness = engine.score(&feature, &other).unwrap();
    assert!(likeness < 0.9, "a network whose output hardly follows its input keeps any cosine: {likeness}");
    assert_eq!((feature.identity().len() as i64, feature.age()), (8 * width, None));
    assert_eq!(
        engine.threshold(Far::DEFAULT),
        Err(Error::MissingPart("calibration")),
        "ours never apply to another network"
    );
}

#[test]
fn a_narrow_iresnet18_imports_at_a_cosine_of_0_99() {
    imports_an_iresnet18(12);
}

#[test]
#[ignore = "takes minutes"]
fn a_full_iresnet18_imports_at_a_cosine_of_0_99() {
    imports_an_iresnet18(64);
}

/// Two convolutions joined, a squeeze-and-excitation gate, and `last`.
fn small(last: &str) -> (Net, String) {
    let mut net = Net::new();
    let halves = [5, 14].map(|outputs| net.conv("input", [3, outputs], 5, 4));
    let mut x = net.node("Concat", &[&halves[0], &halves[1]], &[("axis", &[1])]);
    x = net.node("Relu", &[&x], &[]);
    let mut gate = net.node("GlobalAveragePool", &[&x], &[]);
    gate = net.conv(&gate, [19, 19], 1, 1);
    gate = net.node("Sigmoid", &[&gate], &[]);
    x = net.node("Mul", &[&x, &gate], &[]);
    x = net.node("GlobalAveragePool", &[&x], &[]);
    x = net.node(last, &[&x], &[]);
    (net, x)
}

#[test]
fn an_empty_pack_holds_only_what_is_imported() {
    let (net, output) = small("Flatten");
    let (log, engine) = net.import(output, &["--empty", "--terms", "Mine.", "--min-cosine", "0.99"]);
    let parts: Vec<_> =
        engine.expect(&log).parts().iter().map(|part| (part.role, part.terms.clone())).collect();
    assert_eq!(parts, [("embedder", "Mine.".into())]);
}

#[test]
fn an_unknown_operator_and_too_great_a_loss_are_refused_by_name() {
    for (last, options, cause) in [
        ("Tanh", &[][..], "the operator Tanh is not supported"),
        ("Flatten", &["--min-cosine", "1"], "worst layer"),
    ] {
        let (net, output) = small(last);
        let (log, engine) = net.import(output, options);
        assert!(engine.is_none() && log.contains(cause) && log.contains("net.onnx"), "{log}");
    }
}
