//! Runs the cells that are not yet done: one by one in the lab, side by side in virtual time.

use anyhow::{Context, Result};
use fairlag_nodes::node::Node;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::progress::Progress;
use super::{Recording, Stage};
use crate::results::{Store, record};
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
    let has = |file| store.path(&format!("cells/{cell}/{file}")).is_file();
    has("done.json") && has("events.csv")
}

/// Calls `run` with the index of each of `cells` that `store` does not yet hold complete.
pub fn run_cells(
    store: &Store,
    cells: &[String],
    lab: Option<&lab::Options>,
    run: impl Fn(usize, &Runner) -> Result<record::Done> + Sync,
) -> Result<()> {
    let to_do = cells
        .iter()
        .enumerate()
        .filter(|(_, cell)| !is_done(store, cell));
    let to_do: Vec<_> = to_do.collect();
    if to_do.len() < cells.len() {
        let (done, all) = (cells.len() - to_do.len(), cells.len());
        eprintln!("{done} of {all} cells are already done.");
    }
    let progress = &Progress::new(to_do.len());
    let run_one = |&(index, cell): &(usize, &String)| -> Result<()> {
        let runner = Runner {
            store,
            cell,
            lab,
            progress,
        };
        progress.begin(cell);
        run(index, &runner)
            .and_then(|done| store.write_json(&runner.file("done.json"), &done))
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
        format!("cells/{}/{name}", self.cell)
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
