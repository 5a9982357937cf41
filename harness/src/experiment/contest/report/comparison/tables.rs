//! A comparison as CSV, and for reading.

use fairlag_score::Estimate;
use fairlag_score::table::{Field, Table};

use super::super::cells::Cells;
use super::super::row::{Row, value};
use super::matching::{MEASURES, Match, Measure};
use super::{ComparedRun, Scored, words};

pub fn csv(runs: &[ComparedRun], matches: &[Match]) -> Table {
    let first = &runs[0];
    let all: Cells = runs
        .iter()
        .flat_map(|run| run.cells.iter().copied())
        .collect();
    let keys = all.first_settings();
    let row = |pair: &Match| {
        let (run, ours, baseline) = (pair.run, pair.ours, pair.baseline);
        let mut row = Row::of(ours)
            .with("run", run.directory)
            .with("baseline", first.directory);
        for measure @ Measure { stem, unit, of, .. } in &MEASURES {
            let difference = pair.difference(measure);
            row = row
                .with(&format!("{stem}{unit}"), value(of(ours)))
                .with(&format!("baseline_{stem}{unit}"), value(of(baseline)))
                .with(&format!("{stem}_difference{unit}"), value(difference))
                .with_interval(&format!("{stem}_difference"), unit, difference);
        }
        let fairer = ours.fairer_than(baseline);
        row.with("fairer", value(fairer))
            .with_interval("fairer", "", fairer)
            .with("complete", ours.complete())
            .with("baseline_complete", baseline.complete())
            .with("trust", ours.trust())
            .with("baseline_trust", baseline.trust())
            .with("baseline_policy", &*baseline.cell.policy)
            .with(
                "baseline_budget_ms",
                baseline.cell.budget.map(|it| it.millis()),
            )
            .with("baseline_max_delay_ms", baseline.level().millis())
            .with("baseline_settings", words::settings(&baseline.cell.varied))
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

/// Each cell of the first run with its matches and their differences below it, and then the cells
/// that match none. Stops at the first cell beyond `most` rows.
pub fn side_by_side(runs: &[ComparedRun], matches: &[Match], most: usize) -> Table {
    let own = |run: &ComparedRun, scored: &Scored| {
        let cell = words::with_caveats(&words::cell(scored), scored);
        let row = Row::default().with("run", &*run.letter).with("cell", cell);
        MEASURES.iter().fold(row, |row, it| {
            let digits = Field::fixed(value((it.of)(scored)), it.decimals);
            row.with(it.heading, digits)
        })
    };
    let mut rows = Vec::new();
    for &baseline in runs[0].cells.iter() {
        if rows.len() >= most {
            break;
        }
        rows.push(own(&runs[0], baseline));
        for pair in matches
            .iter()
            .filter(|it| std::ptr::eq(it.baseline, baseline))
        {
            rows.extend([own(pair.run, pair.ours), differences(pair)]);
        }
    }
    for run in &runs[1..] {
        let is_alone = |scored: &Scored| !matches.iter().any(|it| std::ptr::eq(it.ours, scored));
        let room = most.saturating_sub(rows.len());
        rows.extend(
            run.cells
                .only(is_alone)
                .iter()
                .take(room)
                .map(|it| own(run, it)),
        );
    }
    rows[0].clone().heading(rows)
}

fn differences(pair: &Match) -> Row {
    let row = Row::default()
        .with("run", format!("{} − A", pair.run.letter))
        .with("cell", "");
    MEASURES.iter().fold(row, |row, measure| {
        let shown = |it: Estimate| Field::Number(words::estimate(it, measure.decimals));
        row.with(measure.heading, pair.difference(measure).map(shown))
    })
}
