//! The experiments: what each runs, and what it makes of the logs.

pub mod contest;
mod progress;
mod stage;
mod sweep;

pub use stage::{Placed, Recording, Stage};
pub use sweep::{Runner, run_cells};
