//! Several runs together. Each later run is measured against the first.

mod overlay;

use anyhow::Result;

use super::cells::Cells;
use super::scored::Scored;
use super::tables::{Row, value};
use super::{Report, whereabouts, words};
use crate::report::{Field, Table, printable, save_figures};
use crate::results::Store;
use crate::results::record::Engine;
use crate::score::Estimate;

/// Writes `comparison.csv` and the figures for two or more runs, each given with the name of its
/// directory, and returns the text for stdout.
pub fn compare(store: &Store, runs: &[(String, Report)]) -> Result<String> {
    let runs: Vec<_> = runs.iter().enumerate().map(Entrant::new).collect();
    let matches = matches(&runs);
    store.write("comparison.csv", csv(&runs, &matches).csv()?)?;
    save_figures(store, &overlay::figures(&runs))?;

    let key: String = runs
        .iter()
        .map(|run| printable(&run.provenance(&run.cells)) + "\n")
        .collect();
    let table = if matches.is_empty() {
        "No cell has the policy, budget, level and settings of a cell of run A.\n".to_owned()
    } else {
        format!(
            "Differences from run A, with 95% intervals:\n\n{}",
            overview(&matches)
        )
    };
    Ok(format!("{key}\n{table}\n{}", whereabouts(store)))
}

struct Entrant<'a> {
    /// The engine and a letter.
    label: String,
    directory: &'a str,
    report: &'a Report,
    cells: Cells<'a>,
}

impl<'a> Entrant<'a> {
    fn new((index, (directory, report)): (usize, &'a (String, Report))) -> Self {
        let letter = ('A'..='Z')
            .nth(index)
            .map_or((index + 1).to_string(), String::from);
        let engine = match report.run.engine {
            Engine::Lab => "lab",
            Engine::Sim => "simulated",
        };
        Self {
            label: format!("{engine} run {letter}"),
            directory,
            report,
            cells: report.cells(),
        }
    }

    fn provenance(&self, cells: &Cells) -> String {
        format!(
            "The {} is from the directory {}. {}",
            self.label,
            self.directory,
            words::provenance(&self.report.run, cells)
        )
    }
}

/// A cell of a later run, and the cell of the first run that was asked to do the same.
struct Match<'a> {
    run: &'a Entrant<'a>,
    ours: &'a Scored,
    baseline: &'a Scored,
}

fn matches<'a>(runs: &'a [Entrant<'a>]) -> Vec<Match<'a>> {
    let mut matches = Vec::new();
    for run in &runs[1..] {
        for &ours in run.cells.iter() {
            let alike = runs[0].cells.iter().find(|theirs| {
                (theirs.contender(), theirs.level(), &theirs.cell.varied)
                    == (ours.contender(), ours.level(), &ours.cell.varied)
            });
            matches.extend(alike.map(|&baseline| Match {
                run,
                ours,
                baseline,
            }));
        }
    }
    matches
}

impl Match<'_> {
    fn difference(&self, measure: fn(&Scored) -> Option<Estimate>) -> Option<Estimate> {
        Some(measure(self.ours)?.minus(measure(self.baseline)?))
    }
}

fn csv(runs: &[Entrant], matches: &[Match]) -> Table {
    let first = &runs[0];
    let keys = first.cells.first_settings();
    let row = |pair: &Match| {
        let (run, ours, baseline) = (pair.run, pair.ours, pair.baseline);
        let mut row = Row::of(ours)
            .with("run", run.directory)
            .with("baseline", first.directory);
        let mut add = |stem: &str, unit: &str, measure: fn(&Scored) -> _, difference| {
            row = std::mem::take(&mut row)
                .with(&format!("{stem}{unit}"), value(measure(ours)))
                .with(&format!("baseline_{stem}{unit}"), value(measure(baseline)))
                .with(&format!("{stem}_difference{unit}"), value(difference))
                .with_interval(&format!("{stem}_difference"), unit, difference);
        };
        add(
            "response_mean",
            "_ms",
            Scored::response,
            ours.slower_than(baseline),
        );
        add("spread_p50", "_ms", spread, pair.difference(spread));
        add("pair_accuracy", "", accuracy, pair.difference(accuracy));
        row.with("fairer", value(ours.fairer_than(baseline)))
            .with_interval("fairer", "", ours.fairer_than(baseline))
            .with("trust", ours.trust())
            .with("baseline_trust", baseline.trust())
            .with("engine", words::engine(run.report.run.engine))
            .with("baseline_engine", words::engine(first.report.run.engine))
            .with_settings(&keys, |key| ours.setting(key))
    };
    let any = Match {
        run: first,
        ours: first.cells[0],
        baseline: first.cells[0],
    };
    row(&any).heading(matches.iter().map(row))
}

fn spread(scored: &Scored) -> Option<Estimate> {
    scored.median_spread
}

fn accuracy(scored: &Scored) -> Option<Estimate> {
    scored.score.pair_accuracy
}

fn overview(matches: &[Match]) -> Table {
    let row = |pair: &Match| {
        let (run, ours, baseline) = (pair.run, pair.ours, pair.baseline);
        let shown = |estimate: Option<_>, decimals| {
            estimate.map(|estimate| Field::Number(words::estimate(estimate, decimals)))
        };
        let cell = format!(
            "{} {}",
            words::contender(ours),
            words::settings(&ours.cell.varied)
        );
        Row::default()
            .with("run", &*run.label)
            .with("max delay", words::millis(ours.level()))
            .with("cell", cell.trim())
            .with("mean response (ms)", shown(ours.slower_than(baseline), 1))
            .with("median spread (ms)", shown(pair.difference(spread), 1))
            .with("pair accuracy", shown(pair.difference(accuracy), 3))
            .with("trust", if ours.noisy() { ours } else { baseline }.trust())
    };
    row(&matches[0]).heading(matches.iter().map(row))
}
