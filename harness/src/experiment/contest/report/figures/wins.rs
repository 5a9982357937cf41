//! Who wins under each policy.

use fairlag_score::Estimate;

use super::super::groups::Group;
use super::{Cells, Plot, Scored, words};
use crate::report::{Axis, Panel, Series, Trace};

type Share = fn(&Group) -> Option<Estimate>;

/// None if no contest had a winner, or all players are at one delay from one server.
pub(super) fn plot<'a>(cells: &Cells<'a>) -> Option<Plot<'a>> {
    let cells = cells
        .one_for_each_policy()
        .only(|it| !it.groups.read().by_excess().is_empty());
    let level = words::millis(cells.first()?.level());
    let telling = |scored: &&Scored| scored.groups.read().telling().to_vec();
    let groups = cells.iter().flat_map(telling);
    // The same on every panel's axis.
    let heights = groups.flat_map(|it| [it.wins.map(|wins| wins.high), it.due]);
    let heights: Vec<_> = heights.flatten().chain([0.0]).collect();
    let panel = |scored: &&Scored| {
        let groups = telling(scored);
        let bars = |name, family, variant, share: Share| {
            let bar = |(at, group)| scored.point(at as f64, share(group));
            Series::new(name, Trace::Bars, groups.iter().enumerate().filter_map(bar))
                .styled(family, variant)
        };
        let mut due = bars("due share", 3, 1, |it| it.due.map(Estimate::exact));
        due.points.iter_mut().for_each(|it| it.is_noisy = false);
        let names = groups.iter().map(Group::label);
        let axis = match groups[0].server {
            Some(_) => "Players' server",
            None => "One-way delay to server (ms)",
        };
        let x = Axis::categories(axis, names.collect());
        let y = Axis::including("Share of contests", &heights);
        let series = vec![bars("share of wins", 0, 0, |it| it.wins), due];
        Panel::new(x, y, series).titled(scored.with_caveats(&scored.contender))
    };
    Some(Plot {
        name: "wins".to_owned(),
        title: format!("Who wins, at a maximum delay of {level}"),
        panels: cells.iter().map(panel).collect(),
        note: "A group is due the contests in which one of \
               its players reacted soonest, so under a fair policy the two are equal."
            .to_owned(),
        cells,
    })
}
