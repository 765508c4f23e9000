//! Faces spoilt as cameras spoil them, to learn what an embedder makes of pictures that show nobody in particular.

use std::path::PathBuf;

use anyhow::Result;
use facerec::{
    ARCFACE_POINTS, ARCFACE_SIDE, Engine, Face, Feature, Frame, Pick, PixelFormat,
    internals::{Size, alignment},
};
use fastrand::Rng;
use ndarray::{Array3, s};

use crate::faces::{Cropper, map_faces};

const PICTURES: usize = 1000;

/// What `embedder` makes of spoilt copies of the faces in `paths`.
pub fn features(finder: &Engine, embedder: &Engine, paths: &[PathBuf]) -> Result<Vec<Option<Feature>>> {
    let paths: Vec<_> =
        paths.iter().step_by(paths.len().div_ceil(PICTURES).max(1)).cycle().take(PICTURES).cloned().collect();
    let state = || (embedder.session(), Cropper::new());
    map_faces((finder, state), &paths, Pick::Largest, |(session, cropper), index, frame, face| {
        let crop = cropper.crop(frame, &alignment(&face.points), Size::new(ARCFACE_SIDE, ARCFACE_SIDE));
        let pixels = Array3::from_shape_fn((ARCFACE_SIDE, ARCFACE_SIDE, 3), |(y, x, c)| {
            f32::from(crop[y * ARCFACE_SIDE + x][c])
        });
        let bytes: Vec<u8> = spoilt(pixels, index).iter().map(|value| value.round() as u8).collect();
        let aligned = Face::unjudged(ARCFACE_POINTS);
        Ok(session
            .embed(&Frame::packed(PixelFormat::Rgb, ARCFACE_SIDE, ARCFACE_SIDE, &bytes)?, &aligned)?
            .clone())
    })
}

/// Out of focus, shaken, burnt out or fogged, and then noisy.
fn spoilt(pixels: Array3<f32>, index: usize) -> Array3<f32> {
    let mut rng = Rng::with_seed(index as u64);
    let (strength, angle) = (1.0 + rng.f32(), std::f32::consts::PI * rng.f32());
    let mut pixels = match index % 8 {
        0 | 1 => (0..4).fold(pixels, |pixels, turn| {
            smeared(&pixels, turn as f32 * std::f32::consts::FRAC_PI_4, 10.0 * strength)
        }),
        2..6 => smeared(&pixels, angle, 15.0 * strength),
        6 => pixels * (3.5 * strength),
        _ => pixels * (0.04 * strength) + 200.0 * rng.f32(),
    };
    let noise = 14.0 * rng.f32() * rng.f32();
    pixels.rows_mut().into_iter().for_each(|mut pixel| pixel += noise * (2.0 * rng.f32() - 1.0));
    pixels
}

/// The mean along a line of `length` pixels.
fn smeared(pixels: &Array3<f32>, angle: f32, length: f32) -> Array3<f32> {
    let (reach, (sine, cosine), side) = (length as isize / 2, libm::sincosf(angle), ARCFACE_SIDE as isize);
    let inside = |index: usize| (index as isize - reach).clamp(0, side - 1) as usize;
    let padded_side = (side + 2 * reach) as usize;
    let padded =
        Array3::from_shape_fn((padded_side, padded_side, 3), |(y, x, c)| pixels[[inside(y), inside(x), c]]);
    let mut sum = Array3::zeros(pixels.dim());
    for step in -reach..=reach {
        let [x, y] = [cosine, sine].map(|along| reach + (along * step as f32).round() as isize);
        sum += &padded.slice(s![y..y + side, x..x + side, ..]);
    }
    sum / (2 * reach + 1) as f32
}
