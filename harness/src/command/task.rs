//! `fairlag task`: the share of a run that one task of a Slurm job has.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::run::prepare_lab;
use crate::experiment::{self, Experiment, Sweep};
use crate::results;
use crate::slurm::{self, Task};
use crate::topology::Topology;

#[derive(clap::Args)]
pub struct Arguments {
    workspace: PathBuf,
    index: usize,
}

pub fn run(Arguments { workspace, index }: Arguments) -> Result<ExitCode> {
    let task = Task::open(&workspace, index)?;
    let work = &task.work;
    let topology = Topology::parse(&work.name, "topology.toml", &work.topology, Vec::new())?;
    let experiment = Experiment::of(&topology).context("the job has nothing to run")?;
    let lab = prepare_lab(&topology, work.runs_commands, work.keep_awake)
        .with_context(|| format!("node {} cannot hold a lab", slurm::node_name()))?;

    if index == 0 {
        crate::check::before_run(&topology.base, lab.as_ref(), &task.store)?;
    }
    let all = experiment.cell_names();
    let own: Vec<_> = task.cells.iter().map(|&it| all[it].clone()).collect();
    let sizes = experiment.sizes()?;
    let sizes: Vec<_> = task.cells.iter().map(|&it| sizes[it]).collect();
    let sweep = Sweep {
        store: &task.store,
        cells: &own,
        topology: &results::topology_checksum(&topology),
        sizes: &sizes,
    };
    experiment::run_cells(
        sweep,
        lab.as_ref(),
        |index| experiment.always_simulates(task.cells[index]),
        |index, runner| {
            if let Some(lab) = &lab {
                task.sign(&own[index], lab)?;
            }
            experiment.play(task.cells[index], runner)
        },
    )?;
    Ok(ExitCode::SUCCESS)
}
