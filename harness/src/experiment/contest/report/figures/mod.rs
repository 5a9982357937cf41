//! The figures of one run, and the parts that they share.

mod fairness;
mod part;
mod response;
mod trade_off;
mod varied;
mod wins;
mod world;

use anyhow::Result;
use fairlag_score::Estimate;

use super::cells::Cells;
use super::scored::Scored;
use super::{Report, words};
use crate::report::{Figure, Look, Panel, Point, Reading};
pub use fairness::{curve, fairness_panel, theta_limit};
pub use part::Part;
pub use response::{against_level, level_panel};

pub const INTERVALS: &str = "Bands and error bars are 95% intervals; a marker may cover its bar.";
const RESPONSE: &str = "Mean response time (ms)";
const CLAIM_RESPONSE: &str = "Mean response to claims (ms)";
const PAIR_ACCURACY: &str = "Pair accuracy (share of pairs)";

pub fn all(report: &Report) -> Result<Vec<Figure>> {
    let all = report.cells();
    let first = all.at_first_settings();
    let studies = report.studies().at_first_settings();
    let budgets = Part::of(&first).few_budgets();
    let mut fixed = budgets.plots(|cells| [response::by_level(cells)]);
    let levels = Part::of(&first).few_levels();
    fixed.extend(levels.plots(|cells| [fairness::across_levels(cells)]));
    fixed.extend(response::by_player(&first));
    fixed.extend(budgets.clone().few_levels().plots(fairness::at_each_level));
    fixed.extend(wins::plot(&first));
    fixed.extend(budgets.plots(trade_off::plot));
    fixed.extend(world::plots(&report.directory, &budgets.cells, &studies)?);
    for plot in &mut fixed {
        plot.note += &words::first_settings_only(&all)
            .map_or(String::new(), |only| format!(" Drawn {only}."));
    }
    let finish = |plot: Plot| {
        let series = plot.panels.iter().flat_map(|panel| &panel.series);
        let mut readings = series.flat_map(|it| &it.points).flat_map(|it| [it.x, it.y]);
        let intervals = readings.any(|it| it.low < it.high).then_some(INTERVALS);
        let provenance = words::footnote(&report.run, &plot.cells);
        let parts = [Some(&*plot.note), intervals, Some(&provenance)];
        Figure {
            footnote: parts.into_iter().flatten().collect::<Vec<_>>().join(" "),
            name: plot.name,
            title: plot.title + words::if_simulated(report.run.engine),
            panels: plot.panels,
        }
    };
    let plots = fixed.into_iter().chain(varied::plots(&all));
    Ok(plots.map(finish).collect())
}

/// A figure that has yet to say where it comes from.
struct Plot<'a> {
    name: String,
    title: String,
    panels: Vec<Panel>,
    /// Opens the footnote.
    note: String,
    /// Those that it shows.
    cells: Cells<'a>,
}

/// A point of a cell, marked if that is noisy. None if the cell leaves `y` undefined.
fn point(scored: &Scored, x: impl Into<Reading>, y: Option<Estimate>) -> Option<Point> {
    Some(Point {
        is_noisy: scored.noisy(),
        ..Point::new(x, y?)
    })
}

/// Gives a policy the same look in every run's figures. cslag's goes to its largest budget.
fn look(cells: &Cells, scored: &Scored) -> Option<Look> {
    let budgets = cells.distinct(|it| it.cell.budget);
    let larger = budgets.iter().filter(|&&it| it > scored.cell.budget);
    let (family, variant) = match (&*scored.cell.policy, larger.count()) {
        ("bucket", _) => (1, 1),
        // These two often coincide, and their triangles point opposite ways.
        ("reaction", _) => (2, 2),
        ("bounded", _) => (4, 3),
        ("observed", _) => (5, 2),
        ("fifo", _) => (3, 4),
        ("pad", _) => (3, 3),
        (_, 0) => (0, 0),
        (_, rank) => (5 + rank, 1 + rank),
    };
    Some(Look { family, variant })
}
