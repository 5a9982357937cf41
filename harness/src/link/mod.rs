//! The link model: loss and delay first, then the bottleneck's queue.
//!
//! The simulator and the userspace engine both run [`Model`]; netem is configured from the same
//! [`Path`] and the same tables.

mod distribution;
mod model;
mod path;

pub use distribution::Distribution;
pub use model::Model;
pub use path::{FRAME_BYTES, Path, Rate};
