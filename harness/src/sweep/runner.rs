//! Plays the cells that are not yet done: in the lab one by one or in jobs, and in virtual time
//! side by side.

use std::num::NonZeroUsize;

use anyhow::{Context, Result};
use fairlag_nodes::node::Node;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::jobs::{Jobs, Order};
use super::progress::{Advance, Progress};
use super::{Cell, Experiment, Saved, size};
use crate::engine::{Disturbance, Recording, Scenario, lab, sim};
use crate::results::record::Done;
use crate::results::{CellFiles, CellList, Store};
use crate::slurm::{self, Task};
use crate::topology::{Engine, Topology};

/// The cells that this process is to play.
pub(super) struct Batch<'a, E: Experiment> {
    pub topology: &'a Topology,
    pub cells: &'a [Cell<E::Axes>],
    /// The same cells.
    pub list: CellList<'a>,
    /// Absent if the whole run is simulated.
    pub lab: Option<&'a lab::Options>,
    /// Present on a node of a cluster.
    pub task: Option<&'a Task>,
    /// How many cells may be simulated at once, if not one on each core.
    pub most_simulated: Option<NonZeroUsize>,
}

impl<E: Experiment> Batch<'_, E> {
    /// A job on each set of CPUs. Call it while no thread runs.
    pub fn start_jobs(&self, mut cpu_sets: Vec<Vec<usize>>) -> Result<Jobs> {
        let lab = self.lab.context("only the lab has jobs")?;
        cpu_sets.truncate(self.cells.len());
        let play = |order, advance: &Advance| self.play(order, advance);
        Jobs::start(cpu_sets, lab, self.list.store, play)
    }

    /// Simulated cells come last, when nothing is being timed any more. The largest needs this much
    /// `memory`.
    pub fn play_all(&self, memory: f64, jobs: Option<Jobs>) -> Result<()> {
        let is_real = |&index: &usize| self.lab_for(index).is_some();
        let (real, simulated): (Vec<_>, Vec<_>) = self.list.to_do().into_iter().partition(is_real);
        self.play_in_lab(real.into_iter().map(Order::first).collect(), jobs.as_ref())?;
        let mut again = Vec::new();
        for index in (0..self.cells.len()).filter(|it| E::PLAYS_COMMANDS && is_real(it)) {
            again.extend(self.second_play(index)?);
        }
        self.play_in_lab(again, jobs.as_ref())?;
        drop(jobs);

        let progress = Progress::new(simulated.len());
        let play = |&index: &usize| self.play_here(Order::first(index), &progress);
        let mut threads = size::threads_for(memory)?;
        if let Some(most) = self.most_simulated {
            let count = threads.current_num_threads().min(most.get());
            threads = ThreadPoolBuilder::new().num_threads(count).build()?;
        }
        threads.install(|| simulated.par_iter().try_for_each(play))
    }

    fn lab_for(&self, index: usize) -> Option<&lab::Options> {
        self.lab
            .filter(|_| !E::always_simulates(&self.cells[index]))
    }

    /// Gives an order if the cell was noisy, and may be played once more.
    fn second_play(&self, index: usize) -> Result<Option<Order>> {
        let saved = Saved::open(self.list.files(index), Engine::Lab)?;
        let is_quiet = saved.stalls.is_empty() && saved.done.lab_lost == 0;
        if is_quiet || !saved.done.discarded.is_empty() {
            return Ok(None);
        }
        let scored = E::score(&saved)?;
        if !scored.noisy() || !E::plays_again(&scored) {
            return Ok(None);
        }
        let (cell, why) = (&scored.name, scored.noise.join("; "));
        eprintln!("note: {cell} is played once more, since {why}");
        let discarded = scored.noise;
        Ok(Some(Order { index, discarded }))
    }

    fn play_in_lab(&self, orders: Vec<Order>, jobs: Option<&Jobs>) -> Result<()> {
        let progress = Progress::new(orders.len());
        match jobs {
            Some(jobs) => jobs.play(orders, self.list, &progress),
            None => (orders.into_iter()).try_for_each(|it| self.play_here(it, &progress)),
        }
    }

    fn play_here(&self, order: Order, progress: &Progress) -> Result<()> {
        let progress = progress.begin(&self.list.cells[order.index]);
        self.play(order, &|share| progress.advance(share))?;
        progress.finish();
        Ok(())
    }

    fn play(&self, Order { index, discarded }: Order, advance: &Advance) -> Result<()> {
        let files = self.list.files(index);
        let runner = Runner {
            files,
            lab: self.lab_for(index),
            advance,
        };
        let play = || {
            files.begin()?;
            if let Some(lab) = self.lab.filter(|_| self.task.is_some()) {
                slurm::record_machine(files, lab)?;
            }
            let done = E::play(self.topology, &self.cells[index], &runner)?;
            files.finish(Done { discarded, ..done }, self.list.topology)
        };
        play().with_context(|| format!("cell {} failed", files.cell))
    }
}

/// What one cell runs with.
pub struct Runner<'a> {
    files: CellFiles<'a>,
    lab: Option<&'a lab::Options>,
    advance: &'a Advance<'a>,
}

impl Runner<'_> {
    pub fn store(&self) -> &Store {
        self.files.store
    }

    /// The name in the store of one of this cell's files.
    pub fn file(&self, name: &str) -> String {
        self.files.name(name)
    }

    /// Absent in virtual time.
    pub fn lab(&self) -> Option<&lab::Options> {
        self.lab
    }

    /// The cell is this `share` done.
    pub fn advance(&self, share: f64) {
        (self.advance)(share);
    }

    /// Saves when the lab stalled, and gives the record of how precise it was.
    pub fn save_disturbance(&self, disturbance: &Disturbance) -> Result<Done> {
        let stalls = disturbance.stalls().csv()?;
        self.store().write(&self.file("stalls.csv"), stalls)?;
        Ok(disturbance.summary())
    }

    /// Plays the scenario, and gives the record of how that went as far as the engine can tell.
    pub fn play<N, S>(&self, scenario: &Scenario<S>) -> Result<(Recording<N::Event>, Done)>
    where
        N: Node + From<S>,
        N::Event: DeserializeOwned + Send + 'static,
        S: Clone + Serialize,
    {
        let advance = |share| self.advance(share);
        let logs = lab::Logs {
            store: self.store(),
            directory: self.file("logs"),
        };
        let recording = match self.lab() {
            Some(options) => lab::play(scenario, self.files.cell, options, &logs, advance)?,
            None => sim::play_with_progress::<N, S>(scenario, advance),
        };
        let done = match &recording.disturbance {
            Some(disturbance) => self.save_disturbance(disturbance)?,
            None => Done::default(),
        };
        Ok((recording, done))
    }
}
