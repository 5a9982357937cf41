//! `fairlag test`.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::value_parser;
use fairlag_net::bad_input::{BadInput, refuse};
use fairlag_net::text::printable;
use fairlag_score::sheet;

use crate::experiment::own_game::{
    Baseline, OwnGame, TestResult, json_without_result, junit_without_result,
};
use crate::results::record;
use crate::sweep::{self, Experiment, Finished, Report};
use crate::topology::{Flag, Setting, Topology, limits};

const MARKDOWN: &str = "baseline.md";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fairlag init game && fairlag test game.toml
  fairlag test game.toml --vary paths.server-far.rtt=20ms,100ms,200ms --repeats 3
  fairlag test game.toml --jobs 4
  fairlag test game.toml --baseline results/main --junit fairlag.xml

Exit status:
  0  every bound was met
  1  a bound was missed or not measured, the run is worse than the baseline, or the game broke
  2  bad input
  3  the lab was too noisy to tell")]
pub struct Arguments {
    /// A topology file whose `commands` are the game
    file: PathBuf,
    /// Play the game at each of these values of a key; once for each key
    #[arg(long, value_name = "KEY=A,B", value_parser = varied)]
    vary: Vec<Varied>,
    /// How often each combination is played, each time with another seed
    #[arg(long, value_name = "N", value_parser = value_parser!(i64).range(1..=limits::CELLS as i64))]
    repeats: Option<i64>,
    /// Seeds the links, and gives the game its FAIRLAG_SEED
    #[arg(long, value_name = "N", value_parser = value_parser!(i64).range(0..))]
    seed: Option<i64>,
    /// Fail if a bounded measure is worse than in this earlier result, and write baseline.md
    #[arg(long, value_name = "DIR")]
    baseline: Option<PathBuf>,
    /// Also write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, conflicts_with = "tables")]
    json: bool,
    #[command(flatten)]
    sweep: sweep::Options,
}

#[derive(Clone)]
struct Varied {
    key: String,
    values: Vec<toml::Value>,
}

fn varied(text: &str) -> Result<Varied, &'static str> {
    let (key, values) = text.split_once('=').unwrap_or_default();
    let (key, values) = (key.trim(), sheet::list(values));
    if key.is_empty() || values.is_empty() || values.iter().any(String::is_empty) {
        return Err("write a key and its values, such as paths.server-far.rtt=20ms,80ms");
    }
    // A var is text, so that `007` reaches the game as it was typed.
    let typed = |text: String| match text.parse::<toml::Value>() {
        Ok(value) if !key.starts_with("vars.") => value,
        _ => text.into(),
    };
    Ok(Varied {
        key: key.to_owned(),
        values: values.into_iter().map(typed).collect(),
    })
}

impl Arguments {
    fn topology(&self, seed: Option<i64>) -> Result<Topology> {
        let mut vary = toml::Table::new();
        for Varied { key, values } in &self.vary {
            if vary.insert(key.clone(), values.clone().into()).is_some() {
                refuse!(
                    "--vary names `{}` twice; give its values in one list",
                    printable(key)
                );
            }
        }
        let values = [
            ("sweep", "vary", (!vary.is_empty()).then(|| vary.into())),
            ("sweep", "repeats", self.repeats.map(Into::into)),
            ("run", "seed", seed.map(Into::into)),
        ];
        Ok(Topology::load(&self.file, Flag::given(values))?)
    }
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let begun = arguments.junit.as_deref().map(begin_junit).transpose();
    let junit = arguments.junit.as_ref().filter(|_| begun.is_ok());
    begun.and_then(|_| test(&arguments)).inspect_err(|error| {
        let message = format!("{error:#}");
        if arguments.json {
            let status = if error.is::<BadInput>() { 2 } else { 1 };
            println!("{:#}", json_without_result(status, &message));
        }
        if let Some(junit) = junit {
            _ = write_junit(junit, &junit_without_result(&message));
        }
    })
}

fn test(arguments: &Arguments) -> Result<ExitCode> {
    if !arguments.file.exists() {
        refuse!(
            "there is no file {}; `fairlag init game` writes an example",
            arguments.file.display()
        );
    }
    let mut topology = arguments.topology(arguments.seed)?;
    if OwnGame::plan(&topology).is_none() {
        refuse!(
            "{} has no `commands`, so there is no game to test; `fairlag init game` writes an \
             example, and `fairlag run` plays the built-in game",
            arguments.file.display()
        );
    }
    topology.check_own_game()?;
    if let Some(baseline) = &arguments.baseline {
        let earlier = check_baseline(baseline, &topology, &arguments.sweep.out(&topology))?;
        let (seed, jobs) = (earlier.seed, earlier.jobs.unwrap_or(1));
        if arguments.sweep.jobs.map_or(1, usize::from) != jobs {
            eprintln!(
                "warning: the baseline was played with --jobs {jobs}, so its programs had another \
                 share of the CPUs; that alone can make a measure better or worse"
            );
        }
        if arguments.seed.is_none() && seed != topology.base.seed {
            eprintln!("note: the seed is {seed}, as in the baseline, so that the repeats pair up");
            topology = arguments.topology(Some(seed.cast_signed()))?;
        }
    }
    let Some(Finished { report, store, .. }) = sweep::run::<OwnGame>(&topology, &arguments.sweep)?
    else {
        return Ok(ExitCode::from(sweep::INTERRUPTED));
    };

    let earlier = arguments
        .baseline
        .as_deref()
        .map(Report::open)
        .transpose()?;
    let result = TestResult::of(&report, earlier.map(|it| Baseline::compare(&it, &report)));
    for warning in result.warnings() {
        eprintln!("warning: {}", printable(&warning));
    }
    match result.markdown() {
        Some(markdown) => store.write(MARKDOWN, markdown)?,
        None => store.remove(|name| name == MARKDOWN)?,
    }
    if let Some(junit) = &arguments.junit {
        write_junit(junit, &result.junit())?;
    }
    if arguments.json {
        let mut json = result.json();
        json["directory"] = store.root().to_string_lossy().into();
        println!("{json:#}");
    } else {
        print!(
            "{}{}",
            result.text(arguments.sweep.tables),
            sweep::whereabouts(&store)
        );
    }
    for error in result.errors() {
        eprintln!(
            "error: {}",
            error.lines().map(printable).collect::<Vec<_>>().join("\n")
        );
    }
    Ok(result.status().into())
}

/// Refuses, before anything is played, a baseline that could not be compared. Gives its record.
///
/// Its logs are scored only afterwards, since no thread may start before the lab has.
fn check_baseline(baseline: &Path, topology: &Topology, out: &Path) -> Result<record::Run> {
    let shown = baseline.display();
    let run = fs::read(baseline.join("run.json")).ok();
    let run = run.and_then(|it| serde_json::from_slice::<record::Run>(&it).ok());
    let Some(run) = run.filter(|it| it.experiment == OwnGame::NAME && it.finished) else {
        refuse!(
            "--baseline {shown} holds no finished result of `fairlag test`; name the --out of one"
        );
    };
    if out.canonicalize().ok() == baseline.canonicalize().ok() {
        refuse!("this run would replace its own baseline in {shown}; choose another --out");
    }
    let combinations = |topology: &Topology| -> Result<Vec<Vec<Setting>>> {
        let settings = |index| Ok(topology.variant(index)?.settings);
        (0..topology.variants()).map(settings).collect()
    };
    let earlier = combinations(&Topology::load(
        &baseline.join("topology.toml"),
        Vec::new(),
    )?)?;
    let is_shared =
        |ours: &Vec<Setting>| earlier.iter().any(|it| Baseline::is_comparable(it, ours));
    if !combinations(topology)?.iter().any(is_shared) {
        refuse!(
            "--baseline {shown} has none of this run's combinations of varied values; vary the \
             same keys in both"
        );
    }
    Ok(run)
}

/// Replaces an earlier result at once, so that it cannot pass for this test's if that is cut short.
fn begin_junit(junit: &Path) -> Result<()> {
    // Such as /dev/stdout, which keeps nothing.
    if junit.exists() && !junit.is_file() && !junit.is_dir() {
        return Ok(());
    }
    let mut earlier = Vec::new();
    _ = File::open(junit).and_then(|it| it.take(1000).read_to_end(&mut earlier));
    if !earlier.is_empty() && !String::from_utf8_lossy(&earlier).contains("<testsuite") {
        refuse!(
            "--junit cannot replace {}, which is no JUnit report; name a file such as fairlag.xml",
            junit.display()
        );
    }
    write_junit(junit, &junit_without_result("the test was interrupted"))
}

fn write_junit(junit: &Path, xml: &str) -> Result<()> {
    let directory = junit.parent().map_or(Ok(()), fs::create_dir_all);
    match directory.and_then(|()| fs::write(junit, xml)) {
        Err(error) => refuse!("cannot write --junit {}: {error}", junit.display()),
        Ok(()) => Ok(()),
    }
}
