//! x

mod benchmark;
mod engine;
mod error;
mod face;
mod frame;
mod nn;
mod oecnn;
mod pack;
mod runner;
mod simd;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod tools;

pub use benchmark::{Benchmark, LayerTiming, Stage, Timing};
pub use engine::{Comparison, Engine, Far, Part, Session};
pub use error::{Error, Result};
pub use face::{ARCFACE_POINTS, ARCFACE_SIDE, Face, Pick, Search};
#[cfg(feature = "photo")]
pub use frame::Photo;
pub use frame::{Frame, Orientation, PixelFormat, Plane, Point, Rect, YuvColor};
pub use oecnn::Feature;
#[cfg(feature = "builtin-pack")]
pub use pack::BUILTIN as BUILTIN_PACK;
pub use simd::Isa;

/// What `facerec-lab` needs to make packs. Not public API: it changes without notice.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub use crate::{
        face::{alignment, landmarker::CROP as LANDMARKER_CROP},
        frame::{Canvas, Sampler, Transform},
        nn::*,
        oecnn::Cohort,
        pack::*,
        simd::{GROUP_LIMIT, LANES, MULTIPLIER_LIMIT, RESIDUAL_BITS, dense_group},
    };
}
