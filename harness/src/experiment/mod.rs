//! The experiments: what each runs, and what it makes of the logs.

pub mod contest;
mod progress;
pub mod sma;
mod stage;
mod sweep;

use anyhow::Result;

pub use stage::{Placed, Recording, Restart, Stage};
pub use sweep::{Runner, Sweep, run_cells};

use crate::results::{Store, record};
use crate::topology::Topology;

/// What a topology asks to have run.
pub struct Experiment<'a> {
    topology: &'a Topology,
    cells: Cells,
    /// What the user should know before the run. May hold users' text.
    pub warnings: Vec<String>,
}

enum Cells {
    Contest(Vec<contest::Cell>),
    Sma(Vec<sma::Cell>),
}

impl<'a> Experiment<'a> {
    /// `None` for a file that only describes a network.
    pub fn of(topology: &'a Topology) -> Option<Self> {
        if let Some(world) = &topology.base.sma {
            let network = &topology.base.network;
            return Some(Self {
                topology,
                cells: Cells::Sma(sma::cells(world, network, topology.variants())),
                warnings: sma::warnings(world, network),
            });
        }
        let game = topology.base.game.as_ref()?;
        Some(Self {
            topology,
            cells: Cells::Contest(contest::cells(game, topology.variants())),
            warnings: contest::warnings(game, &topology.base),
        })
    }

    pub fn kind(&self) -> record::Experiment {
        match self.cells {
            Cells::Contest(_) => record::Experiment::Contest,
            Cells::Sma(_) => record::Experiment::Sma,
        }
    }

    /// The cells' directories, in the sweep's order.
    pub fn cell_names(&self) -> Vec<String> {
        match &self.cells {
            Cells::Contest(cells) => cells.iter().map(|cell| cell.name.clone()).collect(),
            Cells::Sma(cells) => cells.iter().map(|cell| cell.name.clone()).collect(),
        }
    }

    /// Whether the cell with this index is simulated in a lab run too.
    pub fn always_simulates(&self, index: usize) -> bool {
        matches!(&self.cells, Cells::Sma(cells) if cells[index].study.size().is_some())
    }

    /// Plays the cell with this index, and saves its logs.
    pub fn play(&self, index: usize, runner: &Runner) -> Result<record::Done> {
        match &self.cells {
            Cells::Contest(cells) => contest::play(self.topology, &cells[index], runner),
            Cells::Sma(cells) => sma::play(self.topology, &cells[index], runner),
        }
    }
}

/// Makes the tables and figures of the run in `store` from its logs, and gives the text for stdout.
/// That is a summary, and with `tables` the full tables too.
pub fn report(store: &Store, run: &record::Run, tables: bool) -> Result<String> {
    match run.experiment {
        record::Experiment::Contest => contest::report::write(store, run, tables),
        record::Experiment::Sma => sma::Report::load(store, run)?.write(store, tables),
    }
}
