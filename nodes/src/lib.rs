//! Policies that order the actions of a networked game fairly.

mod time;

pub use time::{Span, Time};
