//! The experiments: what each runs, and what it makes of the logs.

pub mod contest;
