//! The GRF descriptor (Li and Chen, "Large-scale Supervised Hierarchical Feature Learning for Face Recognition"):
//! Gaussian receptive maps, pooled over patches, each patch projected, and a linear classifier on pairs.
#![forbid(unsafe_code)]

mod maps;
mod model;
mod pooling;
mod projection;
#[cfg(test)]
mod tests;

pub use maps::{CROP, Channel, FACE_SIDE, GreyFace, Maps};
pub(crate) use model::{Grf, GrfScratch};
pub use model::{PairForm, grey_face};
pub use pooling::{
    CHANNELS, DIMENSIONS, Patch, Pooling, Pools, Table, normalize_like_sift, quantize_descriptor, to_bytes,
};
