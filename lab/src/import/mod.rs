//! `facerec-lab import`: an ONNX network in, a pack out.

mod check;
mod float;
mod fuse;
mod lower;
mod onnx;
mod quantize;
mod rounding;
mod samples;
mod scales;
mod statistics;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use facerec::{
    ARCFACE_SIDE, Engine, Point,
    internals::{AgeCurve, Embedder, LANDMARKER_CROP, Model, Pack, Provenance, Size, Transform},
};

use self::{
    onnx::{Onnx, Preprocessing},
    samples::Framing,
};
use crate::{
    calibrate,
    packs::{self, Target},
};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Role {
    /// Describes a face
    Embedder,
    /// Finds faces, with the built-in detector's outputs
    Detector,
    /// Places landmarks, with the built-in landmarker's outputs
    Landmarker,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ChannelOrder {
    Rgb,
    Bgr,
}

/// Quantise an ONNX network and put it in a pack
#[derive(clap::Args)]
pub struct Args {
    /// The float network
    #[arg(value_name = "MODEL.onnx")]
    model: PathBuf,
    /// What the network does
    #[arg(long)]
    role: Role,
    /// Faces to calibrate on, ideally 200 or more: photos, or 112x112 ArcFace crops
    #[arg(long, value_name = "DIR")]
    calibration: PathBuf,
    #[command(flatten)]
    target: Target,
    /// The order of the input's channels [default: rgb]
    #[arg(long)]
    channels: Option<ChannelOrder>,
    /// The input is (byte - MEAN) / SCALE; one value, or three with commas [default: 127.5]
    #[arg(long, value_delimiter = ',', allow_negative_numbers = true)]
    mean: Vec<f32>,
    /// See --mean [default: 127.5 for an embedder, 128 for a detector or landmarker]
    #[arg(long, value_delimiter = ',')]
    scale: Vec<f32>,
    /// The part of the 112x112 ArcFace crop that an embedder sees [default: all of its height, centred]
    #[arg(long, value_name = "X,Y,W,H", value_delimiter = ',', allow_hyphen_values = true)]
    crop: Vec<f32>,
    /// Years are A + B * length + C * length^2 [default: the metadata's age_intercept and age_slope, or no age]
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', allow_hyphen_values = true)]
    age_curve: Vec<f32>,
    /// Keep the pack's embedders, and join this one's direction to theirs
    #[arg(long)]
    add: bool,
    /// The network's terms of use, which `facerec info` prints
    #[arg(long, default_value = "Not stated: ask whoever made this network.")]
    terms: String,
    /// Refuse a network whose int8 output has a lower mean cosine to its float output
    #[arg(long, value_name = "COSINE", default_value_t = 0.98)]
    min_cosine: f32,
}

impl Args {
    fn preprocessing(&self) -> Result<Preprocessing> {
        let three = |name: &str, values: &[f32], default: f32| match *values {
            [] => Ok([default; 3]),
            [all] if all.is_finite() => Ok([all; 3]),
            [a, b, c] if (a + b + c).is_finite() => Ok([a, b, c]),
            _ => bail!("--{name} takes one number or three"),
        };
        let scale = three("scale", &self.scale, if self.role == Role::Embedder { 127.5 } else { 128.0 })?;
        ensure!(scale.iter().all(|&scale| scale > 0.0), "--scale must be above zero");
        Ok(Preprocessing {
            is_bgr: self.channels == Some(ChannelOrder::Bgr),
            mean: three("mean", &self.mean, 127.5)?,
            scale,
        })
    }

    fn framing(&self, onnx: &Onnx) -> Result<Framing> {
        let side = ARCFACE_SIDE as f32;
        let size = |default: usize| anyhow::Ok(onnx.input_size()?.unwrap_or(Size::new(default, default)));
        let (size, crop, jitter) = match self.role {
            Role::Detector => (Size::new(160, 160), Transform::scaled(side / 160.0, Point::default()), 0.5),
            Role::Landmarker => (size(80)?, LANDMARKER_CROP, 0.5),
            Role::Embedder => {
                let size = size(ARCFACE_SIDE)?;
                let full_width = side * size.width as f32 / size.height as f32;
                let [x, y, width, height] = match self.crop[..] {
                    [] => [(side - full_width) / 2.0, 0.0, full_width, side],
                    [x, y, width, height]
                        if width.min(height) >= 8.0 && (x + y + width + height).is_finite() =>
                    {
                        [x, y, width, height]
                    }
                    _ => bail!("--crop takes X,Y,W,H, with sides of 8 or more"),
                };
                let step = Point::new(width / size.width as f32, height / size.height as f32);
                let origin = Point::new(x - 0.5, y - 0.5) + step * 0.5;
                (
                    size,
                    Transform { origin, right: Point::new(step.x, 0.0), down: Point::new(0.0, step.y) },
                    0.05,
                )
            }
        };
        Ok(Framing { size, crop, jitter, is_scene: self.role == Role::Detector })
    }

    /// From the option, or else from the line in the network's metadata.
    fn age_curve(&self, onnx: &Onnx) -> Result<Option<AgeCurve>> {
        let number = |key: &str| onnx.metadata(key)?.parse().ok();
        Ok(match self.age_curve[..] {
            [] => number("age_intercept")
                .zip(number("age_slope"))
                .map(|(intercept, slope)| AgeCurve([intercept, slope, 0.0])),
            [constant, linear, square] => Some(AgeCurve([constant, linear, square])),
            _ => bail!("--age-curve takes three numbers"),
        })
    }

    fn quantized(&self, onnx: &Onnx, framing: Framing, finder: &Engine) -> Result<Model<'static>> {
        let (size, preprocessing) = (framing.size, self.preprocessing()?);
        let (float, names) = lower::lower(onnx, size, preprocessing)?;
        let (images, checks) = samples::samples(finder, &self.calibration, framing)?;
        let expected = onnx
            .run(&checks.iter().map(Vec::as_slice).collect::<Vec<_>>(), size, preprocessing)
            .context("tract cannot run it")?;
        let (graph, scales) = quantize::quantize(&float, &statistics::collect(&float, &images));
        let fidelity = check::check(&float, (&graph, &scales), &checks, &expected)?;
        let report = format!(
            "cosine to the float network {:.4}; the worst layer makes {:?}, with an error of {:.1}%",
            fidelity.cosine,
            names[fidelity.worst_layer],
            100.0 * fidelity.worst_error
        );
        ensure!(
            fidelity.cosine >= self.min_cosine,
            "too much is lost in int8 (--min-cosine is {}): {report}",
            self.min_cosine
        );
        eprintln!("{} layers; {report}", graph.layers.len());
        let name = self.model.file_name().unwrap_or_default().to_string_lossy().into();
        Ok(Model { provenance: Provenance { name, terms: self.terms.clone() }, size, graph })
    }
}

pub fn run(args: &Args) -> Result<()> {
    let in_model = || args.model.display().to_string();
    let onnx = Onnx::open(&args.model).with_context(in_model)?;
    let framing = args.framing(&onnx).with_context(in_model)?;
    let age = args.age_curve(&onnx)?;
    let base = args.target.base()?;
    let (mut pack, _) = Pack::parse(&base)?;
    let finder = packs::finder(&base)?;
    let model = args.quantized(&onnx, framing, &finder).with_context(in_model)?;
    match args.role {
        Role::Detector => pack.detector = Some(model),
        Role::Landmarker => pack.landmarker = Some(model),
        Role::Embedder => {
            pack.embedders.retain(|_| args.add);
            pack.embedders.push(Embedder { model, crop: framing.crop, age });
            pack.calibration = None;
            pack.calibration = calibrate::on_any_faces(&pack, &finder, &args.calibration)?;
        }
    }
    args.target.save(&pack)
}
