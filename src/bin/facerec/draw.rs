//! Upright copies of photos, with their faces marked.

use std::path::Path;

use anyhow::Result;
use facerec::{
    Face, Frame, Point, Rect,
    internals::{Canvas, Sampler, Size, Transform},
    tools::files::write_whole,
};
use image::{Rgb, RgbImage, codecs::jpeg::JpegEncoder};

/// A larger photo is shrunk to this.
const MAX_SIDE: usize = 4096;
const BOX: Rgb<u8> = Rgb([40, 230, 110]);
const POINTS: Rgb<u8> = Rgb([255, 220, 0]);

pub fn save(frame: &Frame, faces: &[Face], path: &Path) -> Result<()> {
    let scale = (frame.width().max(frame.height()) as f32 / MAX_SIDE as f32).max(1.0);
    let [width, height] = [frame.width(), frame.height()].map(|side| ((side as f32 / scale) as u32).max(1));
    let (mut picture, strip) = (RgbImage::new(width, height), Size::new(width as usize, 1));
    let (mut sampler, mut pixels) = (Sampler::new(strip.width + 1), vec![[0; 4]; strip.width]);
    for (y, row) in picture.rows_mut().enumerate() {
        let first = Point::new(0.5, y as f32 + 0.5) * scale - Point::new(0.5, 0.5);
        sampler.sample(frame, &Transform::scaled(scale, first), Canvas::new(&mut pixels, strip));
        row.zip(&pixels).for_each(|(pixel, &[red, green, blue, _])| *pixel = Rgb([red, green, blue]));
    }

    let mut fill = |low: Point, high: Point, radius: f32, color: Rgb<u8>| {
        let span = |low: f32, high: f32, side: u32| {
            (low / scale - radius).round() as u32..((high / scale + radius).round() as u32).min(side)
        };
        span(low.y, high.y, height)
            .for_each(|y| span(low.x, high.x, width).for_each(|x| picture.put_pixel(x, y, color)));
    };
    for face in faces {
        let Rect { x, y, width, height } = face.bounds;
        let (radius, corner) = ((height / scale / 120.0).max(1.0), |right: f32, down: f32| {
            Point::new(x + right * width, y + down * height)
        });
        for side in [0.0, 1.0] {
            fill(corner(0.0, side), corner(1.0, side), radius, BOX);
            fill(corner(side, 0.0), corner(side, 1.0), radius, BOX);
        }
        face.mesh.iter().for_each(|&point| fill(point, point, 0.7 * radius, BOX));
        face.points.iter().for_each(|&point| fill(point, point, 1.5 * radius, POINTS));
    }
    let mut jpeg = Vec::new();
    JpegEncoder::new_with_quality(&mut jpeg, 90).encode_image(&picture)?;
    write_whole(path, &jpeg)
}
