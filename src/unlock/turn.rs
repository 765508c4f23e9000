//! Active liveness: between a turn to each side, the landmarks must move as those of a solid head do.
//!
//! The landmarker imagines some depth in any turned photo, so the nose's movement alone proves little. A photo
//! turned far enough to move the nose grows too narrow, and a bent or folded one leaves its cheeks or the ridge of
//! its nose behind.

use crate::face::pose::Pose;

/// The least that each must move from one side to the other, in eye distances.
const NOSE_SWING: f32 = 0.40;
const CHEEK_SWING: f32 = 0.68;
const RIDGE_SWING: f32 = 0.22;
/// The least turn to each side, so that one wide turn does not do for both.
const NOSE_PER_SIDE: f32 = 0.10;
/// The narrowest that the face may grow, against its enrolled shape.
const MIN_WIDTH: f32 = 0.8;

/// The furthest that the head has turned to the picture's left and to its right.
#[derive(Clone, Copy, Default)]
pub(super) struct Turn {
    sides: [Option<Pose>; 2],
}

impl Turn {
    pub fn add(&mut self, pose: Pose, enrolled_width_ratio: f32) {
        let side = &mut self.sides[usize::from(pose.nose > 0.0)];
        let furthest = side.map_or(NOSE_PER_SIDE, |side| side.nose.abs());
        if pose.width_ratio >= MIN_WIDTH * enrolled_width_ratio && pose.nose.abs() > furthest {
            *side = Some(pose);
        }
    }

    pub fn is_live(&self) -> bool {
        let [Some(left), Some(right)] = self.sides else { return false };
        right.nose - left.nose >= NOSE_SWING
            && left.cheeks - right.cheeks >= CHEEK_SWING
            && right.ridge - left.ridge >= RIDGE_SWING
    }

    /// How far each side has got, from 0 to 1. The aim is a turn of about 35 degrees.
    fn reach(&self) -> [f32; 2] {
        self.sides.map(|side| side.map_or(0.0, |pose| (pose.nose.abs() / (0.65 * NOSE_SWING)).min(1.0)))
    }

    pub fn progress(&self) -> f32 {
        self.reach().iter().sum::<f32>() / 2.0
    }

    /// Whether to ask for a turn to the picture's right. `nose` is where it is now: a turn that has begun is
    /// seen through, and then the other side is asked for.
    pub fn wants_right(&self, nose: f32, right_first: bool) -> bool {
        match (self.reach().map(|reach| reach >= 1.0), self.sides) {
            ([true, true], [Some(left), Some(right)]) => right.nose < -left.nose,
            ([left_is_done, right_is_done], _) if left_is_done != right_is_done => left_is_done,
            _ if nose.abs() > NOSE_PER_SIDE => nose > 0.0,
            _ => right_first,
        }
    }
}
