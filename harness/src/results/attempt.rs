//! One of the runs that an output directory holds, and whether another can take it up.

use std::path::Path;

use anyhow::Result;

use super::record::Run;
use super::run_files::{self, RUN, TOPOLOGY};
use super::{Store, cell};

pub(super) struct Attempt {
    pub store: Store,
    /// Absent until a run has begun here.
    pub run: Option<Run>,
    pub finished_cells: usize,
}

impl Attempt {
    pub fn of(store: Store) -> Result<Self> {
        let files = store.files();
        let marks = files
            .iter()
            .filter(|it| Path::new(it).ends_with(cell::DONE));
        Ok(Self {
            run: store.read_json(RUN)?,
            finished_cells: marks.count(),
            store,
        })
    }

    pub fn is_finished(&self) -> bool {
        self.run.as_ref().is_some_and(|it| it.finished)
    }

    pub fn is_unfinished(&self) -> bool {
        self.run.as_ref().is_some_and(|it| !it.finished)
    }

    /// Whether clearing it would lose work. Without a run it may hold a comparison or scores.
    pub fn holds_results(&self) -> bool {
        match &self.run {
            Some(run) => run.finished || self.finished_cells > 0,
            None => self
                .store
                .files()
                .iter()
                .any(|it| it != TOPOLOGY && !it.starts_with("traces/")),
        }
    }

    /// The checksum of the topology that it began with, if that can still be told.
    pub fn topology(&self) -> Option<String> {
        let recorded = self.run.as_ref()?.checksums.get(TOPOLOGY).cloned();
        let saved = || run_files::saved_topology(&self.store);
        recorded.or_else(|| run_files::resolved_checksum(&saved()?))
    }

    pub fn topology_was_edited(&self) -> bool {
        let mut run = self.run.iter();
        run.any(|run| run_files::topology_was_edited(&self.store, run))
    }

    /// Why its cells would not be those of `run`, if they would not.
    pub fn difference(&self, run: &Run) -> Option<&'static str> {
        let Some((earlier, topology)) = self.run.as_ref().zip(self.topology()) else {
            return Some("its topology.toml has been lost or damaged");
        };
        let machine = |run: &Run| (run.kernel.clone(), run.cpus, run.scheduling.clone());
        Some(if Some(&topology) != run.checksums.get(TOPOLOGY) {
            "a trace, the topology or its flags have changed"
        } else if (&earlier.version, earlier.format) != (&run.version, run.format) {
            "fairlag's version has changed"
        } else if earlier.experiment != run.experiment {
            "the experiment has changed"
        } else if earlier.ran_commands != run.ran_commands {
            "--allow-commands has changed"
        } else if earlier.machines.is_some() != run.machines.is_some() {
            "--slurm has changed"
        } else if run.machines.is_some() {
            // Each cell records its own machine.
            return None;
        } else if earlier.jobs.unwrap_or(1) != run.jobs.unwrap_or(1) {
            "--jobs has changed"
        } else if earlier.links != run.links {
            "the link back end has changed"
        } else if run.ran_commands
            && earlier.tcp_congestion.is_some()
            && earlier.tcp_congestion != run.tcp_congestion
        {
            "TCP's congestion control has changed"
        } else if machine(earlier) != machine(run) {
            "the kernel, the CPUs or the scheduling obtained have changed"
        } else {
            return None;
        })
    }
}
