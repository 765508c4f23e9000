//! Face unlock: enrolment, and the attempt with its liveness check and lockout.
#![forbid(unsafe_code)]

mod attempt;
mod enrollment;
mod follower;
mod hint;
mod lock;
mod lockout;
mod step;
mod turn;

pub use enrollment::{Enrollment, EnrollmentStep};
pub use hint::Hint;
pub use lock::Lock;
pub use step::{Liveness, Outcome, Reason, Settings, Step};
