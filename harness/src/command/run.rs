//! `fairlag run`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, RangedI64ValueParser};
use fairlag_net::bad_input::refuse;
use fairlag_net::network::Links;
use fairlag_net::quantity;
use fairlag_nodes::Span;

use crate::results::record::Engine;
use crate::topology::{self, Flag, Topology, limits, word_for};
use crate::{experiment, sweep};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  sudo fairlag run paper
  sudo fairlag run paper --jobs 4
  fairlag run mine.toml --engine sim --policies cslag,bounded --contests 1000
  fairlag run paper --slurm -- --partition=short --time=30")]
pub struct Arguments {
    /// A topology file, or the name of a built-in one
    topology: PathBuf,
    /// Targets placed in each cell
    #[arg(long, value_name = "N", value_parser = from_to(1, limits::CONTESTS.cast_signed()))]
    contests: Option<i64>,
    /// How often each cell is played, each time with another seed
    #[arg(long, value_name = "N", value_parser = from_to(1, limits::CELLS as i64))]
    repeats: Option<i64>,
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
    /// Start the file's `commands` in each cell, as cross traffic
    #[arg(long)]
    allow_commands: bool,
    /// Play cells whose estimated work or memory is beyond the usual limits
    #[arg(long)]
    allow_large: bool,
    #[command(flatten)]
    options: sweep::Options,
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
            ("sweep", "repeats", self.repeats.map(Into::into)),
            ("run", "seed", self.seed.map(Into::into)),
            ("run", "engine", self.engine.map(|it| word_for(&it).into())),
            ("run", "links", self.links.map(|it| word_for(&it).into())),
        ];
        Flag::given(values)
    }
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let topology = Topology::load(&arguments.topology, arguments.flags())?;
    let file = arguments.topology.display();
    let kind = match experiment::ALL
        .iter()
        .find(|it| (it.is_asked_for)(&topology))
    {
        Some(kind) if kind.command == "run" => kind,
        Some(sweep::Kind { command, .. }) => refuse!(
            "{file} has no `players` for the built-in game; to run its own commands, use \
             `fairlag {command} {file}`"
        ),
        None => refuse!(
            "{file} has no players, so there is no game to run; add `servers` and `players`, as \
             `fairlag init` shows"
        ),
    };
    topology.check_built_in_game()?;
    let options = sweep::Options {
        allow_commands: arguments.allow_commands,
        allow_large: arguments.allow_large,
        ..arguments.options
    };
    let Some(text) = (kind.run)(&topology, &options)? else {
        return Ok(ExitCode::from(sweep::INTERRUPTED));
    };
    print!("{text}");
    Ok(ExitCode::SUCCESS)
}
