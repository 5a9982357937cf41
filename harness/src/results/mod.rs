//! A result directory on disk.

mod cell;
pub mod record;
mod run_directory;
mod store;

pub use cell::CellFiles;
pub use run_directory::RunDirectory;
pub use store::Store;
