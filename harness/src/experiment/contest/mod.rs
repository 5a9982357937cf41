//! Players race to claim targets: the paper's experiment, and the same in a world of regions.

mod account;
pub mod cast;
mod cell;
mod log;
pub mod report;
mod seating;
#[cfg(test)]
mod tests;
mod timetable;

use std::process::ExitCode;

use anyhow::Result;
use fairlag_nodes::game::{GameNode, Setup};

pub use cell::{Cell, cells, warnings};

use super::Runner;
use crate::results::record;
use crate::score::{Clocks, Log};
use crate::topology::{Topology, Variant};
use cast::Cast;

/// Plays one cell, and saves what it was asked to do and its event log.
pub fn play(topology: &Topology, cell: &Cell, runner: &Runner) -> Result<record::Done> {
    let variant = topology.variant(cell.variant)?;
    let cast = Cast::new(&variant, cell);
    let store = runner.store();
    let asked = account::cell(&cast, &topology.base.network);
    store.write_json(&runner.file("cell.json"), &asked)?;
    let stage = cast.stage();
    let (recording, done) = runner.play::<GameNode, Setup>(&stage)?;
    let write = |file: &mut dyn std::io::Write| log::write(&cast, &stage, &recording, file);
    store.write_with(&runner.file("events.csv"), write)?;
    store.write(
        &runner.file("traffic.csv"),
        account::traffic(&stage, &recording)?,
    )?;
    if !asked.regions.is_empty() {
        store.write(
            &runner.file("views.csv"),
            account::views(&cast, &recording)?,
        )?;
    }
    let killed = account::killed(&cast, &stage, recording.epoch);
    Ok(record::Done {
        diverged: account::diverged(&cast, &recording, &killed),
        killed,
        ..done
    })
}

/// Plays one cell in virtual time, and keeps nothing but its log.
fn simulate(variant: &Variant, cell: &Cell) -> Result<Log> {
    let cast = Cast::new(variant, cell);
    let stage = cast.stage();
    let recording = crate::sim::play::<GameNode, Setup>(&stage);
    let mut file = tempfile::NamedTempFile::new()?;
    log::write(&cast, &stage, &recording, &mut file)?;
    Ok(Log::read(&[file.path().to_owned()], Clocks::Shared)?)
}

/// Runs one node of the game as this process.
pub fn serve_node() -> Result<ExitCode> {
    crate::lab::serve_node::<GameNode, Setup>().map(|()| ExitCode::SUCCESS)
}
