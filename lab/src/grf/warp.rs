//! The warp that takes every face to the mean one: a thin-plate spline through the landmarker's mesh.

use std::array;

use facerec::{
    Point,
    internals::{FACE_SIDE, LATTICE_SIDE, Transform, Warp},
};
use nalgebra::DMatrix;

const POINTS: usize = 27;
/// The mean of CelebA's faces in the ArcFace crop: each left point's distance from the middle, and its row.
const LEFT: [(f32, f32); 9] = [
    (24.4, 51.8),
    (10.0, 52.9),
    (18.6, 49.2),
    (17.2, 54.0),
    (23.6, 38.2),
    (12.2, 73.2),
    (16.0, 90.2),
    (40.6, 61.4),
    (32.3, 97.3),
];
/// The rows of the points down the middle.
const MIDDLE: [f32; 9] = [49.6, 75.9, 79.2, 86.8, 90.1, 93.7, 99.4, 118.4, 19.6];
const CENTER: f32 = 56.0;
/// From the grey face to the ArcFace crop. It is symmetric, so that a mirror image is a face too.
const CROP: Transform = Transform {
    origin: Point::new(CENTER - 0.75 * 63.5, 0.0),
    right: Point::new(0.75, 0.0),
    down: Point::new(0.0, 0.98),
};
/// The spline's unit of length, in the crop's pixels, and how far it may miss its points to stay smooth.
const UNIT: f32 = 50.0;
const SMOOTHING: f64 = 0.2;

pub fn to_mean_face() -> Warp {
    let mesh: [Point; POINTS] = array::from_fn(|index| match LEFT.get(index / 2) {
        Some(&(offset, y)) => Point::new(if index % 2 == 0 { CENTER - offset } else { CENTER + offset }, y),
        None => Point::new(CENTER, MIDDLE[index - 2 * LEFT.len()]),
    });
    // The spline's terms at a point: one for each point of the mesh, and three of a plane.
    let term = |at: Point, index: usize| match mesh.get(index) {
        Some(&point) => {
            let radius = f64::from(at.distance(point) / UNIT);
            radius * radius * libm::log(radius.max(f64::MIN_POSITIVE))
        }
        None => f64::from([UNIT, at.x, at.y][index - POINTS] / UNIT),
    };
    let system = DMatrix::from_fn(POINTS + 3, POINTS + 3, |row, column| match mesh.get(row.min(column)) {
        Some(_) if row == column => SMOOTHING,
        Some(&point) => term(point, row.max(column)),
        None => 0.0,
    });
    let inverse = system.try_inverse().expect("the mesh does not lie on a line");
    let weights = |corner: usize| {
        let step = (FACE_SIDE / (LATTICE_SIDE - 1)) as f32;
        let at =
            CROP.apply(Point::new((corner % LATTICE_SIDE) as f32, (corner / LATTICE_SIDE) as f32) * step);
        array::from_fn(|point| {
            (0..POINTS + 3).map(|index| term(at, index) * inverse[(index, point)]).sum::<f64>() as f32
        })
    };
    Warp { mesh, weights: (0..LATTICE_SIDE * LATTICE_SIDE).map(weights).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mean_face_is_not_bent_and_a_moved_nose_takes_only_its_surroundings_along() {
        let Warp { mut mesh, weights } = to_mean_face();
        let shift = |mesh: &[Point], column: usize, row: usize| {
            let terms = mesh.iter().zip(weights[row * LATTICE_SIDE + column]);
            let place = terms.fold(Point::default(), |sum, (&point, weight)| sum + point * weight);
            place.distance(CROP.apply(Point::new(column as f32, row as f32) * 16.0))
        };
        assert!((0..81).all(|corner| shift(&mesh, corner % 9, corner / 9) < 0.01));
        for nose in [10, 11, 19, 20] {
            mesh[nose].x += 10.0;
        }
        assert!(shift(&mesh, 4, 5) > 5.0 && shift(&mesh, 4, 1) < 2.0);
    }
}
