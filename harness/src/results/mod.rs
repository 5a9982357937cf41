//! A result directory on disk.

pub mod record;
mod store;

pub use store::Store;
