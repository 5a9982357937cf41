//! I6 and I7: what must be true once faults and play have stopped.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::history::Thing;
use super::{Checker, term};
use crate::experiment::sma::cell::CellSpec;
use crate::experiment::sma::log::{Kind, Row};

pub(super) fn check(checker: &mut Checker, rows: &[Row], spec: &CellSpec) {
    let mut living = BTreeMap::new();
    // The nodes that have been restarted and are not yet back.
    let mut awaited = BTreeSet::new();
    let mut pending = BTreeMap::new();
    let mut active = FxHashSet::default();
    let mut holdings = FxHashMap::default();
    for row in rows {
        let id = living.get(&row.node).copied();
        match row.event {
            Kind::Start => {
                living.extend(row.sender.get().map(|id| (row.node, id)));
                awaited.remove(&row.node);
            }
            Kind::Crash | Kind::Leave => {
                living.remove(&row.node);
                awaited.remove(&row.node);
            }
            Kind::Restart if row.node != 0 => drop(awaited.insert(row.node)),
            Kind::Move | Kind::Interact | Kind::Roam => drop(pending.insert(row.action(), row)),
            Kind::Done | Kind::Abandon => drop(pending.remove(&row.action())),
            Kind::Install => active.extend(id.map(|id| (term(row), id))),
            Kind::Seal => id
                .into_iter()
                .for_each(|id| _ = active.remove(&(term(row), id))),
            Kind::Hold => drop(holdings.insert((row.node, row.area.get()), row)),
            _ => {}
        }
    }
    let ids: FxHashSet<u64> = living.values().copied().collect();
    let mut complain = Vec::new();
    complain.extend(
        awaited
            .iter()
            .map(|it| ("I7", format!("node {it} never came back"))),
    );
    for action in pending
        .keys()
        .filter(|it| it.0.is_some_and(|id| ids.contains(&id)))
    {
        complain.push(("I7", format!("action {action:?} was never acknowledged")));
    }

    let mut sums: FxHashMap<u32, u64> = FxHashMap::default();
    for (thing, state) in checker.histories.tips() {
        let area = match thing {
            Thing::Avatar(player) => checker.places.home(player.into()),
            Thing::Shared(area, _) => Some(area),
        };
        if let Some(sum) = area.map(|it| sums.entry(it).or_default()) {
            *sum = sum.wrapping_add(state);
        }
    }
    let (mut watched, mut counts) = (BTreeSet::new(), FxHashMap::default());
    for &node in living.keys() {
        let Some(home) = checker.places.home(u64::from(node).wrapping_sub(1)) else {
            complain.push(("I7", format!("node {node} is in no area")));
            continue;
        };
        for area in (0..spec.side * spec.side).filter(|&it| touch(it, home, spec.side)) {
            watched.insert(area);
            let truth = sums.get(&area).copied().unwrap_or(0);
            let agrees = |it: &&Row| {
                it.state.get() == Some(truth)
                    && *counts.entry(area).or_insert(it.seq.get()) == it.seq.get()
            };
            if !holdings.get(&(node, Some(area))).is_some_and(agrees) {
                complain.push((
                    "I6",
                    format!("node {node} does not hold area {area} as it is"),
                ));
            }
        }
    }
    for area in watched {
        let works = |view: &&Row| {
            let [_, agents, _] = view.lists();
            let is_active = |id: &u64| ids.contains(id) && active.contains(&(term(view), *id));
            !agents.is_empty() && agents.iter().all(is_active)
        };
        if !checker.current.get(&area).is_some_and(works) {
            complain.push(("I7", format!("area {area} lacks active agents")));
        }
    }
    for (invariant, what) in complain {
        checker.report(spec.end, invariant, what);
    }
}

/// Whether two areas of the torus are the same or neighbours.
pub fn touch(one: u32, other: u32, side: u32) -> bool {
    let is_close = |a: u32, b: u32| a.abs_diff(b) <= 1 || a.abs_diff(b) == side - 1;
    is_close(one % side, other % side) && is_close(one / side, other / side)
}
