//! Players race to claim targets: the paper's experiment.

mod cast;
mod cell;
mod log;
pub mod report;
mod timetable;

use std::process::ExitCode;

use anyhow::Result;
use fairlag_nodes::game::{GameNode, Setup};

pub use cell::{Cell, cells, warnings};

use super::Runner;
use crate::results::record;
use crate::topology::Topology;
use cast::Cast;

/// Plays one cell, and saves what it was asked to do and its event log.
pub fn play(topology: &Topology, cell: &Cell, runner: &Runner) -> Result<record::Done> {
    let variant = topology.variant(cell.variant)?;
    let cast = Cast::new(&variant, cell);
    let store = runner.store();
    store.write_json(
        &runner.file("cell.json"),
        &cast.record(&topology.base.network),
    )?;
    let stage = cast.stage();
    let (recording, done) = runner.play::<GameNode, Setup>(&stage)?;
    let write = |file: &mut dyn std::io::Write| log::write(&cast, &stage, &recording, file);
    store.write_with(&runner.file("events.csv"), write)?;
    Ok(record::Done {
        diverged: log::diverged(&recording),
        ..done
    })
}

/// Runs one node of the game as this process.
pub fn serve_node() -> Result<ExitCode> {
    crate::lab::serve_node::<GameNode, Setup>().map(|()| ExitCode::SUCCESS)
}
