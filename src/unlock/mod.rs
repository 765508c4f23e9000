//! Face unlock: enrolment, and the attempt with its liveness check and lockout.
#![forbid(unsafe_code)]

mod attempt;
mod enrollment;
mod follower;
mod hint;
mod lock;
mod lockout;
mod screen;
mod step;
mod turn;

pub use enrollment::{Enrollment, EnrollmentStep};
pub use hint::Hint;
pub use lock::Lock;
#[cfg(feature = "internals")]
pub use screen::Screen;
pub use step::{Liveness, Outcome, Reason, Settings, Step};
