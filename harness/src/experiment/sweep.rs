//! Runs the cells that are not yet done: one by one in the lab, side by side in virtual time.

use anyhow::{Context, Result};
use fairlag_nodes::node::Node;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::progress::Progress;
use super::{Recording, Stage};
use crate::results::{CellFiles, Store, record};
use crate::{lab, sim};

/// What one cell runs with.
pub struct Runner<'a> {
    store: &'a Store,
    cell: &'a str,
    /// Absent in virtual time.
    lab: Option<&'a lab::Options>,
    progress: &'a Progress,
}

/// Whether `store` holds the cell complete.
pub fn is_done(store: &Store, cell: &str) -> bool {
    CellFiles { store, cell }.done().is_ok()
}

/// Calls `run` with the index of each of `cells` that `store` does not yet hold complete. Those
/// that are `always_simulated` come last, when nothing is being timed any more.
pub fn run_cells(
    store: &Store,
    cells: &[String],
    lab: Option<&lab::Options>,
    always_simulated: impl Fn(usize) -> bool,
    run: impl Fn(usize, &Runner) -> Result<record::Done> + Sync,
) -> Result<()> {
    let to_do = cells
        .iter()
        .enumerate()
        .filter(|(_, cell)| !is_done(store, cell));
    let (real, simulated): (Vec<_>, Vec<_>) =
        to_do.partition(|it| lab.is_some() && !always_simulated(it.0));
    let done = cells.len() - real.len() - simulated.len();
    if done > 0 {
        eprintln!("{done} of {} cells are already done.", cells.len());
    }
    run_batch(store, &real, lab, &run)?;
    run_batch(store, &simulated, None, &run)
}

fn run_batch(
    store: &Store,
    to_do: &[(usize, &String)],
    lab: Option<&lab::Options>,
    run: &(impl Fn(usize, &Runner) -> Result<record::Done> + Sync),
) -> Result<()> {
    let progress = &Progress::new(to_do.len());
    let run_one = |&(index, cell): &(usize, &String)| -> Result<()> {
        let runner = Runner {
            store,
            cell,
            lab,
            progress,
        };
        progress.begin(cell);
        let files = CellFiles { store, cell };
        (files.begin())
            .and_then(|()| files.finish(run(index, &runner)?))
            .with_context(|| format!("cell {cell} failed"))?;
        progress.finish(cell);
        Ok(())
    };
    match lab {
        Some(_) => to_do.iter().try_for_each(run_one),
        None => to_do.par_iter().try_for_each(run_one),
    }
}

impl Runner<'_> {
    pub fn store(&self) -> &Store {
        self.store
    }

    /// The name in the store of one of this cell's files.
    pub fn file(&self, name: &str) -> String {
        let (store, cell) = (self.store, self.cell);
        CellFiles { store, cell }.name(name)
    }

    /// Plays the stage, and gives the record of how that went as far as the engine can tell.
    pub fn play<N, S>(&self, stage: &Stage<S>) -> Result<(Recording<N::Event>, record::Done)>
    where
        N: Node + From<S>,
        N::Event: DeserializeOwned + Send + 'static,
        S: Clone + Serialize,
    {
        let Some(options) = self.lab else {
            return Ok((sim::play::<N, S>(stage), record::Done::default()));
        };
        let logs = lab::Logs {
            store: self.store,
            directory: self.file("logs"),
        };
        let recording = lab::play(stage, self.cell, options, &logs, |it| {
            self.progress.advance(it)
        })?;
        let mut done = record::Done::default();
        if let Some(disturbance) = &recording.disturbance {
            done = disturbance.summary();
            self.store
                .write(&self.file("stalls.csv"), disturbance.stalls().csv()?)?;
        }
        Ok((recording, done))
    }
}
