//! What the sections of a pack hold. The order of fields is the format.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::{
    frame::Transform,
    nn::{Graph, Size},
};

/// Where a part came from, and who may use it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Provenance {
    /// A name for people, such as that of the imported file.
    pub name: String,
    /// The terms of use.
    pub terms: String,
}

/// A network that reads RGB bytes. Channel order and scaling are folded into its first layer.
#[derive(Clone, Serialize, Deserialize)]
pub struct Model<'a> {
    /// Its origin.
    pub provenance: Provenance,
    /// The input. A detector runs at other sizes too.
    pub size: Size,
    /// The layers.
    #[serde(borrow)]
    pub graph: Graph<'a>,
}

/// A network whose output's direction is an identity.
#[derive(Clone, Serialize, Deserialize)]
pub struct Embedder<'a> {
    /// The network.
    #[serde(borrow)]
    pub model: Model<'a>,
    /// From its input to the 112x112 ArcFace crop.
    pub crop: Transform,
    /// How the output's length gives an age, if it does.
    pub age: Option<AgeCurve>,
}

/// OE-CNN's regression of age on the feature's length: years are `c[0] + c[1] * length + c[2] * length^2`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct AgeCurve(pub [f32; 3]);

/// A network that tells a live face from a print or a screen.
#[derive(Clone, Serialize, Deserialize)]
pub struct LivenessModel<'a> {
    /// The network, whose outputs are the logits of its classes.
    #[serde(borrow)]
    pub model: Model<'a>,
    /// It sees the face's box, enlarged this many times.
    pub box_scale: f32,
    /// The class of live faces.
    pub live_class: usize,
}

/// What turns two identities into a score, and a false-accept rate into a threshold.
#[derive(Clone, Serialize, Deserialize)]
pub struct Calibration<'a> {
    /// The faces that it was fitted on.
    pub provenance: Provenance,
    /// The mean identities of groups of similar strangers, one after the other, as signed bytes.
    #[serde(borrow)]
    pub people: Cow<'a, [u8]>,
    /// The same for groups of blurred and burnt-out pictures, once they are centred on the people.
    #[serde(borrow)]
    pub spoilt: Cow<'a, [u8]>,
    /// The value of one unit of a centroid.
    pub centroid_step: f32,
    /// Minus log10 of a false-accept rate, and its threshold. Both rise; the last segment is extended.
    pub thresholds: Vec<(f32, f32)>,
}
