//! Who wins, against the value of each key that the sweep varies.

use super::super::groups::TOLERANCE;
use super::{Cells, Plot, Scored};
use crate::experiment::contest::Contest;
use crate::report::{Point, Reference};

type Along<'a> = crate::sweep::Along<'a, Contest>;

/// A fair share that stays this close to its mean is drawn as one level line.
const STEADY: f64 = 0.05;

pub(super) fn plots<'a>(all: &Cells<'a>) -> Vec<Plot<'a>> {
    let keys = Along::each_key(all);
    let plots = keys.iter().flat_map(|it| [wins(it), cheating(it)]);
    plots.flatten().collect()
}

/// None unless players in different places had contests.
fn wins<'a>(along: &Along<'a>) -> Option<Plot<'a>> {
    let most = |scored: &Scored| scored.groups.read().by_excess().last()?.excess;
    along.cells.iter().find_map(|scored| most(scored))?;
    let label = "Share of wins less due share";
    let panel = |cells: &Cells| along.panel(cells, label, &[0.0, TOLERANCE], [("", most)]);
    let panels = along.by_other_keys().iter().map(panel).collect();
    let note = "Players are grouped by their delay or server, and each point is the group that gained \
                most. Chance alone lifts that a little above 0.";
    Some(along.plot("wins", "The most favoured group's gain", panels, note))
}

/// None unless some cheat and others do not.
fn cheating<'a>(along: &Along<'a>) -> Option<Plot<'a>> {
    let has_honest = |scored: &Scored| scored.seats.iter().any(|seat| !seat.cheats);
    let mut cells = along.cells.iter();
    cells.find(|it| it.cheaters.is_some() && has_honest(it))?;
    let panel = |cells: &Cells| {
        let (label, wins) = ("Cheaters' share of the wins", |it: &Scored| {
            it.cheaters.as_ref()?.win_share
        });
        let mut panel = along.panel(cells, label, &[0.0, 1.0], [("", wins)]);
        let at_each_value = cells.split(|scored| scored.setting(along.key));
        let point = |at: &Cells| Some(Point::new(along.x(at[0]), fair_share(at)?));
        let fair = along.series("fair share".into(), at_each_value.iter().filter_map(point));
        let is_steady =
            |mean: &f64| (fair.points.iter()).all(|at| (at.y.value - mean).abs() < STEADY);
        match fair_share(cells).filter(is_steady) {
            Some(mean) => (panel.references).push(Reference::Y(mean, "mean fair share".into())),
            None => panel.series.push(fair),
        }
        panel
    };
    let panels = along.by_other_keys().iter().map(panel).collect();
    let note = "The fair share is that of the contests in which a cheater reacted soonest.";
    Some(along.plot("cheat", "Cheaters' wins", panels, note))
}

/// The mean over those of `cells` that have one.
fn fair_share(cells: &Cells) -> Option<f64> {
    let shares = cells.iter().map(|it| it.cheaters.as_ref()?.quickest_share);
    let shares: Vec<_> = shares.flatten().collect();
    (!shares.is_empty()).then(|| shares.iter().sum::<f64>() / shares.len() as f64)
}
