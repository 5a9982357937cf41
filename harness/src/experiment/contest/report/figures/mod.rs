//! The figures of one run, and the parts that they share.

mod fairness;
mod response;
mod trade_off;
mod varied;
mod world;

use super::cells::Cells;
use super::scored::Scored;
use super::{Report, words};
use crate::report::{Figure, Look, Panel, Point, Reading};
use crate::score::Estimate;
pub use fairness::{curve, fairness_panel, theta_limit};
pub use response::{against_level, level_panel};

pub const INTERVALS: &str = "Bands and bars are 95% intervals; a marker may cover its bar.";
const RESPONSE: &str = "Mean response time (ms)";
const PAIR_ACCURACY: &str = "Pair accuracy (share of pairs)";

pub fn all(report: &Report) -> Vec<Figure> {
    let all = report.cells();
    let first = all.at_first_settings();
    let mut fixed = vec![response::by_level(&first), fairness::across_levels(&first)];
    fixed.extend(response::by_player(&first));
    fixed.extend(fairness::at_each_level(&first));
    fixed.extend(trade_off::plot(&first));
    fixed.extend(world::plots(&first, &report.studies().at_first_settings()));
    for plot in &mut fixed {
        plot.note += &words::first_settings_only(&all)
            .map_or(String::new(), |only| format!(" Drawn {only}."));
    }
    let finish = |plot: Plot| {
        let series = plot.panels.iter().flat_map(|panel| &panel.series);
        let mut readings = series.flat_map(|it| &it.points).flat_map(|it| [it.x, it.y]);
        let intervals = readings.any(|it| it.low < it.high).then_some(INTERVALS);
        let provenance = words::provenance(&report.run, &plot.cells);
        let parts = [Some(&*plot.note), intervals, Some(&provenance)];
        Figure {
            footnote: parts.into_iter().flatten().collect::<Vec<_>>().join(" "),
            name: plot.name,
            title: plot.title + words::if_simulated(report.run.engine),
            panels: plot.panels,
        }
    };
    fixed
        .into_iter()
        .chain(varied::plots(&all))
        .map(finish)
        .collect()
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
        label: if scored.noisy() { "noisy" } else { "" }.to_owned(),
        ..Point::new(x, y?)
    })
}

/// Gives a contender the same look in every figure of `cells`.
fn look(cells: &Cells, scored: &Scored) -> Option<Look> {
    let contenders = cells.distinct(Scored::contender);
    let index = contenders
        .iter()
        .position(|&known| known == scored.contender())?;
    Some(Look {
        family: index,
        variant: index,
    })
}
