//! Measured round trips, read from a table and written as a topology.

mod cell;
mod list;
mod pairs;
mod square;
mod table;
mod write;

use std::path::Path;

use crate::bad_input::BadInput;
pub use cell::Unit;
use pairs::Measurements;
use table::Table;

/// The most hosts that a file may name. A topology takes fewer, which `--hosts` picks.
const MAX_HOSTS: usize = 2000;

/// A commented topology of the `wanted` hosts, or of all if none is named. `unit` is that of
/// numbers which get none from their cell or their header.
pub fn topology(path: &Path, unit: Option<Unit>, wanted: &[String]) -> Result<String, BadInput> {
    let table = Table::read(path, unit)?;
    let mut measurements = Measurements::new(&table, wanted);
    match list::Columns::find(&table)? {
        Some(columns) => columns.read(&table, &mut measurements)?,
        None => square::read(&table, &mut measurements)?,
    }
    write::topology(path, &measurements.into_survey()?)
}
