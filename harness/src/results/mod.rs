//! A result directory on disk.

pub mod record;
mod run_directory;
mod store;

pub use run_directory::RunDirectory;
pub use store::Store;
