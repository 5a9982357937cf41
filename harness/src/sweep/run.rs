//! A run from its topology to its finished directory, on this machine or on a cluster.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fairlag_lab::cpus;
use fairlag_net::bad_input::refuse;
use fairlag_net::text::printable;
use tempfile::TempDir;

use super::runner::Batch;
use super::{Experiment, Report, cells, jobs, size};
use crate::engine::lab;
use crate::results::{self, CellList, RunDirectory, Store, record};
use crate::slurm::{self, Cluster, Task};
use crate::topology::{Engine, Topology};

/// As a shell reports Ctrl-C.
pub const INTERRUPTED: u8 = 130;
const RESUME_HINT: &str = "Interrupted. The same command with --resume finishes the run.";

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Where the results go [default: results/<name>]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Play this many cells at once, each on CPUs of its own [default: 1 in the lab]
    #[arg(short, long, value_name = "N", value_parser = job_count)]
    pub jobs: Option<NonZeroUsize>,
    /// Whether to spin idle CPUs, which makes a virtual machine more punctual
    #[arg(long, value_name = "WHEN", ignore_case = true, default_value = "auto")]
    pub keep_awake: lab::KeepAwakeMode,
    /// Save each host's packets, and the keys to read them, in this directory
    #[arg(long, value_name = "DIR")]
    pub pcap: Option<PathBuf>,
    /// Finish an interrupted run, keeping its finished cells
    #[arg(long)]
    pub resume: bool,
    /// Print the full tables, not only the summary
    #[arg(long)]
    pub tables: bool,
    #[command(flatten)]
    pub slurm: slurm::Options,
    /// Whether the file's `commands` may run as cross traffic.
    #[arg(skip)]
    pub allow_commands: bool,
    #[arg(skip)]
    pub allow_large: bool,
}

fn job_count(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "write a whole number from 1")
}

impl Options {
    /// The directory for a run of this topology.
    pub fn out(&self, topology: &Topology) -> PathBuf {
        // `..toml` has the name `.`, which is no directory of its own.
        let name = Some(&*topology.name).filter(|it| !it.trim_matches('.').is_empty());
        let usual = || Path::new("results").join(name.unwrap_or("topology"));
        self.out.clone().unwrap_or_else(usual)
    }

    /// The CPUs of each job, if the lab is to have several.
    fn cpu_sets(&self, engine: Engine) -> Result<Option<Vec<Vec<usize>>>> {
        let Some(jobs) = self.jobs.filter(|it| it.get() > 1) else {
            return Ok(None);
        };
        if self.slurm.is_wanted {
            refuse!(
                "--jobs divides this machine's CPUs, and --slurm plays no cell here; leave out \
                 --jobs, and use --slurm-tasks to limit how many cells run at once"
            );
        }
        if engine == Engine::Sim {
            return Ok(None);
        }
        let division = cpus::divide(jobs)?;
        lab::warn(&division.warning);
        Ok(Some(division.sets))
    }
}

pub struct Finished<E: Experiment> {
    pub report: Report<E>,
    /// For stdout.
    pub text: String,
    pub store: Store,
}

/// Plays the cells that are not yet done, and reports the run. Gives nothing if Ctrl-C ended the
/// wait for a cluster.
pub fn run<E: Experiment>(topology: &Topology, options: &Options) -> Result<Option<Finished<E>>> {
    let plan = E::plan(topology).context("the file has nothing to run")?;
    let mut cells = cells(topology, &plan)?;
    cells.retain(E::is_played);
    let memory = size::largest::<E>(topology, &cells, !options.allow_large)?;
    for warning in &plan.warnings {
        eprintln!("warning: {}", printable(warning));
    }
    let out = options.out(topology);
    let runs_commands = E::PLAYS_COMMANDS || has_cross_traffic(topology, options)?;
    let cpu_sets = options.cpu_sets(topology.engine)?;
    let (mut lab, mut cluster) = (None, None);
    if options.slurm.is_wanted {
        let work = slurm::Work::new(E::NAME, topology, runs_commands, options.keep_awake);
        cluster = Some(Cluster::open(&options.slurm, work, &out, options.resume)?);
    } else {
        let scratch = cpu_sets.is_some().then(jobs::scratch).transpose()?;
        lab = prepare_lab::<E>(topology, runs_commands, options.keep_awake, scratch)?;
        open_captures(lab.as_mut(), options, &out)?;
    }

    let machine = lab.as_ref().map(lab::Options::machine).transpose()?;
    let mut run = record::Run {
        format: record::FORMAT,
        version: env!("CARGO_PKG_VERSION").to_owned(),
        name: topology.name.clone(),
        experiment: E::NAME.to_owned(),
        seed: topology.base.seed,
        engine: topology.engine,
        links: lab.as_ref().map(|lab| lab.setup.back_end.name().to_owned()),
        kernel: machine.as_ref().map(|it| it.kernel.clone()),
        cpus: machine.as_ref().map(|it| it.cpus),
        scheduling: machine.as_ref().map(|it| it.scheduling.to_owned()),
        tcp_congestion: machine.as_ref().map(|it| it.tcp_congestion.clone()),
        machines: (cluster.is_some() && topology.engine == Engine::Lab).then(Vec::new),
        jobs: (lab.is_some()).then(|| cpu_sets.as_ref().map_or(1, Vec::len)),
        cells: cells.iter().map(|cell| cell.name.clone()).collect(),
        ran_commands: runs_commands,
        finished: false,
        checksums: BTreeMap::new(),
    };
    let directory = RunDirectory::begin(&out, &mut run, topology, options.resume)?;
    let captures = lab.as_ref().and_then(|lab| lab.captures.as_ref());
    if let Some(captures) = captures.filter(|_| !options.resume) {
        captures.clear()?;
    }
    let store = directory.store();
    let list = CellList {
        store,
        cells: &run.cells,
        topology: &results::topology_checksum(topology),
    };
    if let Some(cluster) = cluster {
        if cluster.run_cells(list)? == slurm::Ending::Interrupted {
            eprintln!("{RESUME_HINT}");
            return Ok(None);
        }
        slurm::describe_machines(store, &mut run)?;
    } else {
        let batch = Batch::<E> {
            topology,
            cells: &cells,
            list,
            lab: lab.as_ref(),
            task: None,
            most_simulated: options.jobs.filter(|_| lab.is_none()),
        };
        // They are forked, so they must come before the probes' threads.
        let jobs = cpu_sets.map(|sets| batch.start_jobs(sets)).transpose()?;
        crate::check::before_run(&topology.base, lab.as_ref(), store)?;
        batch.play_all(memory, jobs)?;
    }
    let (mut report, text) = size::threads_for(memory)?.install(|| {
        let report = Report::<E>::load(store, &run)?;
        report
            .write(store, options.tables)
            .map(|text| (report, text))
    })?;
    let store = directory.finish(&run)?;
    store.root().clone_into(&mut report.directory);
    Ok(Some(Finished {
        report,
        text,
        store,
    }))
}

/// Plays the share of a run that one task of a Slurm job has.
pub fn run_task<E: Experiment>(topology: &Topology, task: &Task) -> Result<()> {
    let plan = E::plan(topology).context("the job has nothing to run")?;
    let lab = prepare_lab::<E>(
        topology,
        task.work.runs_commands,
        task.work.keep_awake,
        None,
    )
    .with_context(|| format!("node {} cannot hold a lab", slurm::node_name()))?;
    if task.index == 0 {
        crate::check::before_run(&topology.base, lab.as_ref(), &task.store)?;
    }
    let mut all = cells(topology, &plan)?;
    all.retain(E::is_played);
    let cells: Vec<_> = task.cells.iter().map(|&it| all[it].clone()).collect();
    let batch = Batch::<E> {
        topology,
        cells: &cells,
        list: CellList {
            store: &task.store,
            cells: &cells.iter().map(|it| it.name.clone()).collect::<Vec<_>>(),
            topology: &results::topology_checksum(topology),
        },
        lab: lab.as_ref(),
        task: Some(task),
        most_simulated: None,
    };
    batch.play_all(size::largest::<E>(topology, &cells, false)?, None)
}

/// Whether the file's `commands` are to run beside the nodes. If it has some that are not, says why.
fn has_cross_traffic(topology: &Topology, options: &Options) -> Result<bool> {
    if topology.base.own_game.commands.is_empty() {
        return Ok(false);
    }
    let reason = match (topology.engine, options.allow_commands) {
        (Engine::Sim, _) => ": the simulator runs no programs",
        (Engine::Lab, false) => "; if you trust them, add --allow-commands",
        (Engine::Lab, true) => {
            topology.commands_to_run()?;
            eprintln!(
                "note: the scores are those of fairlag's built-in bots, and the file's `commands` \
                 are only cross traffic; `fairlag test` scores a game of your own"
            );
            return Ok(true);
        }
    };
    eprintln!("warning: the file's `commands` are not run{reason}");
    Ok(false)
}

/// Gives nothing for the simulator.
fn prepare_lab<E: Experiment>(
    topology: &Topology,
    runs_commands: bool,
    keep_awake: lab::KeepAwakeMode,
    scratch: Option<TempDir>,
) -> Result<Option<lab::Options>> {
    if topology.engine == Engine::Sim {
        return Ok(None);
    }
    let interrupt = lab::Interrupt::Ends(RESUME_HINT);
    let mut options = lab::prepare_for_sweep(topology, keep_awake, interrupt, scratch)?;
    options.setup.measures_flows = E::PLAYS_COMMANDS;
    if E::PLAYS_COMMANDS || runs_commands {
        options.launcher = Some(lab::launcher(&topology.base.network.hosts, &options)?);
    }
    if runs_commands && !E::PLAYS_COMMANDS {
        options.cross_traffic = topology.commands_to_run()?.to_vec();
    }
    Ok(Some(options))
}

fn open_captures(lab: Option<&mut lab::Options>, options: &Options, out: &Path) -> Result<()> {
    let Some(directory) = &options.pcap else {
        return Ok(());
    };
    let Some(lab) = lab else {
        refuse!("the simulator has no packets to capture; use --engine lab, or leave out --pcap");
    };
    lab.captures = Some(lab::Captures::open(directory, Some(out))?);
    Ok(())
}
