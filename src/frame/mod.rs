//! Camera frames and photos, read in place: pixel formats, orientation, and the sampler that makes each
//! network's input.
#![forbid(unsafe_code)]

mod color;
mod geometry;
mod layout;
mod orientation;
#[cfg(feature = "photo")]
mod photo;
mod reduce;
mod sampler;
#[cfg(test)]
mod tests;

pub use color::{YuvColor, to_yuv};
pub use geometry::{Point, Rect, Transform};
pub use layout::{Frame, PixelFormat, Plane};
pub use orientation::Orientation;
#[cfg(feature = "photo")]
pub use photo::Photo;
pub use sampler::{Canvas, LATTICE_SIDE, Lattice, Sampler, sample_sharp};
