//! `fairlag init`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PossibleValue, PossibleValuesParser};

use crate::matrix::{self, Unit};
use crate::topology::built_in;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fairlag init > mine.toml
  fairlag init two-cities > mine.toml
  fairlag init --from-rtt pings.csv --unit ms --hosts paris,tokyo,lima > mine.toml")]
pub struct Arguments {
    /// The built-in topology to print
    #[arg(default_value = "starter", value_parser = names(), conflicts_with_all = ["from_rtt", "unit", "hosts"])]
    name: String,
    /// Build it from measured round trips: a square matrix, or rows of from, to, rtt and
    /// optionally a deviation
    #[arg(long, value_name = "MATRIX")]
    from_rtt: Option<PathBuf>,
    /// The unit of numbers that get none from their cell or header: s, ms, us or ns
    #[arg(long, requires = "from_rtt")]
    unit: Option<Unit>,
    /// Keep only these hosts. Put a name that holds a comma in double quotes
    #[arg(
        long,
        value_name = "A,B",
        requires = "from_rtt",
        allow_hyphen_values = true
    )]
    hosts: Vec<String>,
}

fn names() -> PossibleValuesParser {
    let value = |it: &built_in::BuiltIn| PossibleValue::new(it.name).help(it.about);
    PossibleValuesParser::new(built_in::ALL.iter().map(value))
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let text = match &arguments.from_rtt {
        Some(path) => {
            let hosts: Vec<_> = arguments
                .hosts
                .iter()
                .flat_map(|it| fairlag_score::sheet::list(it))
                .collect();
            matrix::topology(path, arguments.unit, &hosts)?
        }
        None => built_in::source(&arguments.name)
            .expect("clap checks the name")
            .to_owned(),
    };
    super::print_file(text.as_bytes())
}
