//! `fairlag run`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, RangedI64ValueParser};
use fairlag_nodes::Span;

use crate::bad_input::refuse;
use crate::experiment::{self, Experiment, contest};
use crate::lab;
use crate::lab::programs::{CrossTraffic, Launcher};
use crate::report::printable;
use crate::results::RunDirectory;
use crate::results::record::{self, Engine};
use crate::topology::{self, Flag, Links, Topology, limits, quantity, word_for};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  sudo fairlag run paper
  fairlag run mine.toml --engine sim --policies cslag,bounded --contests 1000")]
pub struct Arguments {
    /// A topology file, or the name of a built-in one
    topology: PathBuf,
    /// Where the results go [default: results/<name>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Targets placed in each cell
    #[arg(long, value_name = "N", value_parser = from_to(1, limits::CONTESTS.cast_signed()))]
    contests: Option<i64>,
    /// Seeds reactions, ties and the links
    #[arg(long, value_name = "N", value_parser = from_to(0, i64::MAX))]
    seed: Option<i64>,
    /// The policies to run
    #[arg(long, value_name = "A,B", value_delimiter = ',', ignore_case = true, value_parser = policies())]
    policies: Option<Vec<String>>,
    /// cslag's budgets
    #[arg(long, value_name = "80ms,…", value_delimiter = ',', value_parser = quantity::time)]
    budgets: Option<Vec<Span>>,
    /// The levels: at each, no player is farther than this from their server
    #[arg(long, value_name = "25ms,…", value_delimiter = ',', value_parser = quantity::time)]
    max_delays: Option<Vec<Span>>,
    /// What carries the packets
    #[arg(long, ignore_case = true)]
    engine: Option<Engine>,
    /// What delays the packets in the lab
    #[arg(long, ignore_case = true)]
    links: Option<Links>,
    /// Save each host's packets, and the keys to read them, in this directory
    #[arg(long, value_name = "DIR")]
    pcap: Option<PathBuf>,
    /// Start the file's `commands` in each cell, as cross traffic
    #[arg(long)]
    allow_commands: bool,
    /// Finish an interrupted run, keeping its finished cells
    #[arg(long)]
    resume: bool,
}

fn from_to(least: i64, most: i64) -> RangedI64ValueParser {
    RangedI64ValueParser::new().range(least..=most)
}

fn policies() -> PossibleValuesParser {
    PossibleValuesParser::new(topology::named_policies().into_iter().map(|(name, _)| name))
}

impl Arguments {
    fn flags(&self) -> Vec<Flag> {
        let times =
            |times: &Vec<Span>| times.iter().map(Span::to_string).collect::<Vec<_>>().into();
        let values = [
            ("workload", "contests", self.contests.map(Into::into)),
            ("sweep", "policies", self.policies.clone().map(Into::into)),
            ("sweep", "budgets", self.budgets.as_ref().map(times)),
            ("sweep", "max_delays", self.max_delays.as_ref().map(times)),
            ("run", "seed", self.seed.map(Into::into)),
            ("run", "engine", self.engine.map(|it| word_for(&it).into())),
            ("run", "links", self.links.map(|it| word_for(&it).into())),
        ];
        let given = |(section, key, value): (_, _, Option<_>)| {
            value.map(|value| Flag {
                section,
                key,
                value,
            })
        };
        values.into_iter().filter_map(given).collect()
    }
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let topology = Topology::load(&arguments.topology, arguments.flags())?;
    let Some(experiment) = Experiment::of(&topology) else {
        refuse!(
            "{} has no players, so there is no game to run; add `servers` and `players`, as \
             `fairlag init` shows",
            arguments.topology.display()
        );
    };
    for warning in &experiment.warnings {
        eprintln!("warning: {}", printable(warning));
    }
    let out = arguments
        .out
        .clone()
        .unwrap_or_else(|| default_out(&topology.name));
    let lab = prepare_lab(&topology, &arguments, &out)?;

    let machine = lab.as_ref().map(lab::Options::machine).transpose()?;
    let run = record::Run {
        format: record::FORMAT,
        version: env!("CARGO_PKG_VERSION").to_owned(),
        name: topology.name.clone(),
        seed: topology.base.seed,
        engine: topology.engine,
        links: lab.as_ref().map(|lab| lab.back_end.name().to_owned()),
        kernel: machine.as_ref().map(|it| it.kernel.clone()),
        cpus: machine.as_ref().map(|it| it.cpus),
        scheduling: machine.as_ref().map(|it| it.scheduling.to_owned()),
        cells: experiment.cell_names(),
        ran_commands: lab.as_ref().is_some_and(|it| it.cross_traffic.is_some()),
        finished: false,
    };
    let directory = RunDirectory::begin(&out, &run, &topology.resolved(), arguments.resume)?;
    let store = directory.store();
    crate::check::before_run(&topology.base, lab.as_ref(), store)?;
    experiment::run_cells(store, &run.cells, lab.as_ref(), |index, runner| {
        experiment.play(index, runner)
    })?;
    let report = experiment::report(store, &run)?;
    let home = directory.finish(&run)?;
    print!("{report}{}", contest::report::whereabouts(&home));
    Ok(ExitCode::SUCCESS)
}

/// Gives nothing for the simulator.
fn prepare_lab(
    topology: &Topology,
    arguments: &Arguments,
    out: &Path,
) -> Result<Option<lab::Options>> {
    let has_commands = !topology.commands.is_empty();
    if topology.engine == Engine::Sim {
        if arguments.pcap.is_some() {
            refuse!(
                "the simulator has no packets to capture; use --engine lab, or leave out --pcap"
            );
        }
        if has_commands {
            eprintln!("warning: the file's `commands` are not run: the simulator runs no programs");
        }
        return Ok(None);
    }
    let runs_commands = has_commands && arguments.allow_commands;
    let commands = runs_commands
        .then(|| topology.commands_to_run())
        .transpose()?;
    if has_commands && !runs_commands {
        eprintln!(
            "warning: the file's `commands` are not run; if you trust them, add --allow-commands"
        );
    }
    let mut options = lab::prepare(topology.links, lab::Interrupt::Ends(RESUME_HINT))?;
    if let Some(commands) = commands {
        options.cross_traffic = Some(CrossTraffic {
            launcher: Launcher::new(&topology.base.network.hosts, &options)?,
            commands: commands.to_vec(),
        });
    }
    if let Some(directory) = &arguments.pcap {
        let captures = options
            .captures
            .insert(lab::Captures::open(directory, Some(out))?);
        if !arguments.resume {
            captures.clear()?;
        }
    }
    Ok(Some(options))
}

const RESUME_HINT: &str = "Interrupted. The same command with --resume finishes the run.";

fn default_out(name: &str) -> PathBuf {
    // `..toml` has the name `.`, which is no directory of its own.
    let is_dots = name.trim_matches('.').is_empty();
    Path::new("results").join(if is_dots { "topology" } else { name })
}
