//! The command, as a user runs it.

mod common;
mod compare;
mod eval;
mod photos;
mod store;
