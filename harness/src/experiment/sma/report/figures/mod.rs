//! The figures of a peer-to-peer run.

mod costs;

use std::iter::zip;

use super::load::{EVENTS, Load, UPLOAD};
use super::measured::Measured;
use super::recovery::{BIN, Bin};
use super::response::{STAGES, TARGETS};
use super::times::Times;
use super::{Cells, Report, plays, provenance};
use crate::experiment::sma::cell::Mark;
use crate::report::{Axis, Figure, Look, Panel, Point, Reference, Series, Trace};
use crate::topology::sma::DESIGNS;

/// Gives what the marks mean, and the panels.
type Drafter = fn(&Cells) -> (String, Vec<Panel>);

/// Each with its study, its name and its title.
const FIGURES: [(&str, &str, &str, Drafter); 12] = [
    ("steady", "response", "Response", response),
    ("steady", "load", "Load on each peer", load),
    (
        "steady",
        "crossing",
        "The pause at a crossing",
        costs::crossing,
    ),
    (
        "steady",
        "agreement",
        "Time until observers agree",
        costs::agreement,
    ),
    ("crowd", "balance", "Balance as areas fill", costs::balance),
    (
        "crowd",
        "server",
        "The server's load as areas fill",
        costs::server,
    ),
    ("crowd", "crowding", "Traffic as areas fill", |cells| {
        traffic(cells, "Players to an area", per_area)
    }),
    ("world", "growth", "Traffic as the world grows", |cells| {
        let label = "Players, at constant density";
        traffic(cells, label, |it| it.players() as f64)
    }),
    ("sparse", "npcs", "What NPCs cost the server", costs::npcs),
    ("faults", "harm", "The harm of each fault", costs::harm),
    ("faults", "recovery", "Recovery from faults", recovery),
    ("ring", "hops", "Pastry's routes", hops),
];

pub fn all(report: &Report) -> Vec<Figure> {
    let (variants, mut figures) = (plays(report).by_varied(), Vec::new());
    for ((varied, cells), number) in variants.iter().zip(1..) {
        let (ending, with) = match variants.len() {
            1 => Default::default(),
            _ => (format!("-v{number}"), format!(", with {varied}")),
        };
        for (study, name, title, draft) in FIGURES {
            for (place, cells) in [("", cells.of(study)), ("-lab", cells.also_in_lab(study))] {
                if cells.is_empty() {
                    continue;
                }
                let (note, panels) = draft(&cells);
                if panels
                    .iter()
                    .flat_map(|it| &it.series)
                    .all(|it| it.points.is_empty())
                {
                    continue;
                }
                let bars = match cells.iter().any(|it| it.spec.repeat > 1) {
                    true => " Bars: 95% intervals across repeats.",
                    false => "",
                };
                figures.push(Figure {
                    name: format!("sma-{name}{place}{ending}"),
                    title: format!("{title}{with}{}", cells.caveat()),
                    panels,
                    footnote: format!("{note}{bars} {}.", provenance(&report.run, &cells)),
                });
            }
        }
    }
    figures
}

fn per_area(cell: &Measured) -> f64 {
    cell.players() as f64 / f64::from(cell.spec.side.pow(2))
}

/// A design looks the same in every figure.
pub fn look(design: &str) -> Look {
    let family = DESIGNS.iter().position(|it| it.0 == design).unwrap_or(0);
    let variant = family;
    Look { family, variant }
}

/// A series for each design.
fn by_design(cells: &Cells, trace: Trace, points: impl Fn(&Cells) -> Vec<Point>) -> Vec<Series> {
    let series =
        |(design, group)| Series::new(design, trace, points(&group)).look(Some(look(design)));
    cells.by_design().into_iter().map(series).collect()
}

fn response(cells: &Cells) -> (String, Vec<Panel>) {
    type Quantile = fn(&Times) -> f64;
    let quantiles: [(_, Quantile); 2] = [("Median", |it| it.p50), ("99th percentile", |it| it.p99)];
    let names = ["own", "other's", "shared"].map(String::from);
    let mut panels = Vec::new();
    for (name, quantile) in quantiles {
        for (stage, words) in zip(STAGES, ["the owner", "observers", "the Ack"]) {
            let series = by_design(cells, Trace::Dots, |group| {
                let point = |(target, place): (&str, u8)| {
                    let time = group.mean(|it| it.response(target, stage, quantile))?;
                    Some(Point::new(f64::from(place), time))
                };
                TARGETS.into_iter().zip(0..).filter_map(point).collect()
            });
            let x = Axis::categories("Resource", names.to_vec());
            let y = Axis::including("Time (one-way delays, μ)", &[0.0, 4.0]);
            panels.push(Panel::new(x, y, series).titled(format!("{name}, to {words}")));
        }
    }
    let note = format!(
        "From a player's action on their own avatar, another's, or a shared resource; μ = {} ms. \
         What observers see is provisional until the Ack.",
        cells[0].spec.delay.millis()
    );
    (note, panels)
}

fn load(cells: &Cells) -> (String, Vec<Panel>) {
    let panel = |label: &str, measure: fn(&Load) -> f64| {
        let series = by_design(cells, Trace::Curve, |group| {
            let at = |rank| group.mean(|it| it.ranked(measure).iter().rev().nth(rank).copied());
            let point = |rank| Some(Point::new(rank as f64 + 1.0, at(rank)?));
            (0..group[0].players()).filter_map(point).collect()
        });
        let x = Axis::from_zero("Peers, busiest first");
        Panel::new(x, Axis::from_zero(label), series)
    };
    let servers = cells.by_design().into_iter().filter_map(|(design, group)| {
        let at = |measure| Some(group.mean(|it| it.at_server(measure))?.value);
        let (events, sent) = (at(EVENTS)?, at(UPLOAD)?);
        Some(format!(
            "{design} {events:.0} events/s and {sent:.2} Mbit/s"
        ))
    });
    let servers = Vec::from_iter(servers).join("; ");
    let note = format!("The server is not drawn: {servers}.");
    let panels = vec![
        panel("Events applied (1/s)", EVENTS),
        panel("Upload (Mbit/s)", UPLOAD),
    ];
    (note, panels)
}

fn traffic(cells: &Cells, label: &str, size: fn(&Measured) -> f64) -> (String, Vec<Panel>) {
    type Where = fn(&Measured, fn(&Load) -> f64) -> Option<f64>;
    let places: [(_, Where); 3] = [
        ("Busiest peer", Measured::at_busiest_peer),
        ("Median peer", Measured::at_median_peer),
        ("Server", Measured::at_server),
    ];
    let uploads = cells
        .iter()
        .flat_map(|cell| places.map(|it| it.1(cell, UPLOAD)));
    let uploads: Vec<_> = uploads.flatten().collect();
    let panel = |(title, at): (&str, Where)| {
        let series = by_design(cells, Trace::Line, |group| {
            let point = |(_, repeats): (_, Cells)| {
                let upload = repeats.mean(|it| at(it, UPLOAD))?;
                Some(Point::new(size(repeats[0]), upload))
            };
            group.by_size().into_iter().filter_map(point).collect()
        });
        let y = Axis::logarithmic("Upload (Mbit/s)", &uploads);
        let uplink = Reference::Y(10.0, "a 10 Mbit/s uplink".to_owned());
        let panel = Panel::new(Axis::from_zero(label), y, series);
        panel.titled(title).with([uplink])
    };
    let note = "Encoded messages, without the headers of QUIC, UDP and IP.";
    (note.to_owned(), places.map(panel).to_vec())
}

fn recovery(cells: &Cells) -> (String, Vec<Panel>) {
    let (spec, width) = (&cells[0].spec, BIN.millis() / 1e3);
    let faults = spec.marks.iter().filter(|it| it.is_fault);
    let seconds = |at: fairlag_nodes::Time| (at - spec.measure_start).millis() / 1e3;
    let panel = |label: &str, measure: &dyn Fn(Bin) -> f64| {
        let series = by_design(cells, Trace::Curve, |group| {
            let at = |bin: usize| {
                group.size(|it| Some(measure(*it.recovery.as_ref()?.timeline.get(bin)?)))
            };
            (0..)
                .map_while(|bin| Some(Point::new((bin + 1) as f64 * width, at(bin)?)))
                .collect()
        });
        let marks = faults
            .clone()
            .map(|it| Reference::X(seconds(it.at), "a fault".to_owned()));
        Panel::new(Axis::from_zero("Time (s)"), Axis::from_zero(label), series).with(marks)
    };
    let panels = vec![
        panel("Players' actions acknowledged (1/s)", &|it| {
            it.acknowledged as f64 / width
        }),
        panel("Areas with an action waiting over 1 s", &|it| {
            it.server_side_areas as f64
        }),
    ];
    let named = |it: &Mark| format!("{} s, {}", seconds(it.at), it.what);
    let mut marks: Vec<_> = spec.marks.iter().take(12).map(named).collect();
    marks.extend((spec.marks.len() > 12).then(|| "and more".to_owned()));
    let note = format!(
        "At {}. The waits of those who are cut off from the server are left out.",
        marks.join("; ")
    );
    (note, panels)
}

fn hops(cells: &Cells) -> (String, Vec<Panel>) {
    let sizes = cells.by_size();
    let series = |name: &str, trace, of: fn(&super::rings::Hops) -> Option<f64>| {
        let point = |(_, group): &(_, Cells)| {
            let nodes = group.mean(|it| Some(it.hops.as_ref()?.nodes as f64))?;
            let hops = group.mean(|it| of(it.hops.as_ref()?))?;
            Some(Point::new(nodes.value, hops))
        };
        Series::new(name, trace, sizes.iter().filter_map(point))
    };
    let series = vec![
        series("mean hops", Trace::Line, |it| it.mean),
        series("Pastry's bound, log₁₆ N rounded up", Trace::Dots, |it| {
            Some(it.bound())
        }),
    ];
    let hops = || cells.iter().filter_map(|it| it.hops.as_ref());
    let note = format!(
        "Five seconds after a tenth of the nodes died, {} of {} lookups ended at the nearest live node.",
        hops().map(|it| it.correct).sum::<usize>(),
        hops().map(|it| it.lookups).sum::<usize>(),
    );
    let x = Axis::logarithmic("Live nodes, N", &[]);
    (note, vec![Panel::new(x, Axis::from_zero("Hops"), series)])
}
