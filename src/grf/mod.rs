//! The GRF descriptor (Li and Chen, "Large-scale Supervised Hierarchical Feature Learning for Face Recognition"):
//! Gaussian receptive maps, pooled over patches, each patch projected, and a linear classifier on pairs.
#![forbid(unsafe_code)]

mod crop;
mod maps;
mod model;
mod pooling;
mod projection;
#[cfg(test)]
mod tests;

pub use crop::{GreyCrop, Placement};
pub use maps::{Channel, FACE_SIDE, GreyFace, Maps};
pub use model::PairForm;
pub(crate) use model::{Grf, GrfScratch, MAX_MEMBERS, MAX_PATCHES};
pub use pooling::{
    CHANNELS, DIMENSIONS, Patch, Pooling, Pools, Table, normalize_like_sift, quantize_descriptor, to_bytes,
};
