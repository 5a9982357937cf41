//! How long observers take to agree: from an event until the last of them holds its state, or a
//! later one. Only the traced states can be followed.

use std::collections::BTreeMap;

use fairlag_nodes::Time;
use fairlag_nodes::p2p::{Area, Resource};
use rustc_hash::FxHashMap;

use super::times::Times;
use crate::experiment::sma::cell::CellSpec;
use crate::experiment::sma::invariants::touch;
use crate::experiment::sma::log::{Kind, Row};

#[derive(Clone)]
pub struct Agreement {
    /// Of the states that all came to hold.
    pub times: Option<Times>,
    /// The states that an observer still lacked at the end.
    pub never: usize,
}

/// A traced state.
struct Traced {
    seq: u32,
    applied: Time,
    /// By the latest observer so far, other than its owner.
    seen: Option<Time>,
}

/// A player's node.
#[derive(Default)]
struct Observer {
    /// Where its avatar last had an event, and the areas that it has lost sight of since then.
    home: u32,
    forgotten: Vec<u32>,
    /// Each resource's area, and the places of its traced states that have not come.
    awaited: FxHashMap<Resource, (u32, Vec<usize>)>,
}

impl Observer {
    fn watches(&self, area: u32, side: u32) -> bool {
        touch(self.home, area, side) && !self.forgotten.contains(&area)
    }
}

fn resource(row: &Row) -> Option<Resource> {
    let shared = || Some(Resource::Shared(Area(row.area.get()?), row.shared.get()?));
    row.avatar.get().map(Resource::Avatar).or_else(shared)
}

impl Agreement {
    /// A player counts as an observer for as long as the resource is in their window.
    pub fn of(rows: &[Row], spec: &CellSpec) -> Self {
        let mut observers: BTreeMap<u32, Observer> = BTreeMap::new();
        let mut traced = Vec::new();
        for row in rows {
            match (row.event, resource(row), row.area.get(), row.seq.get()) {
                (Kind::Apply, Some(resource), Some(area), Some(seq)) => {
                    if let Resource::Avatar(player) = resource {
                        follow(&mut observers, player, area, spec.side);
                    }
                    let is_measured = (spec.measure_start..spec.measure_end).contains(&row.time_ns);
                    if !is_measured || !resource.is_traced(seq, spec.trace) {
                        continue;
                    }
                    let others = observers.iter_mut().filter(|it| *it.0 != row.node);
                    for (_, it) in others.filter(|it| it.1.watches(area, spec.side)) {
                        let awaited = it.awaited.entry(resource).or_insert((area, Vec::new()));
                        awaited.1.push(traced.len());
                    }
                    let (applied, seen) = (row.time_ns, None);
                    traced.push(Traced { seq, applied, seen });
                }
                (Kind::Update | Kind::Publication, Some(resource), _, Some(seq)) => {
                    let observer = observers.get_mut(&row.node);
                    if let Some((_, awaited)) =
                        observer.and_then(|it| it.awaited.get_mut(&resource))
                    {
                        let come: Vec<_> = awaited
                            .extract_if(.., |it| traced[*it].seq <= seq)
                            .collect();
                        come.into_iter()
                            .for_each(|it| traced[it].seen = Some(row.time_ns));
                    }
                }
                (Kind::Forget, _, Some(area), _) => {
                    if let Some(observer) = observers.get_mut(&row.node) {
                        observer.awaited.retain(|_, it| it.0 != area);
                        observer.forgotten.push(area);
                    }
                }
                (Kind::Leave, ..) => {
                    observers.remove(&row.node);
                    let avatar = Resource::Avatar(row.node.wrapping_sub(1));
                    observers
                        .values_mut()
                        .for_each(|it| _ = it.awaited.remove(&avatar));
                }
                _ => {}
            }
        }
        let mut is_lacked = vec![false; traced.len()];
        for (_, awaited) in observers.values().flat_map(|it| it.awaited.values()) {
            awaited.iter().for_each(|&it| is_lacked[it] = true);
        }
        let agreed = traced.iter().zip(&is_lacked).filter(|it| !it.1);
        let mut times: Vec<_> = agreed
            .filter_map(|(it, _)| Some(it.seen? - it.applied))
            .collect();
        Self {
            times: Times::of(&mut times),
            never: is_lacked.iter().filter(|it| **it).count(),
        }
    }
}

/// The player's avatar is in this area. If that is news, whatever has gone out of sight is no
/// longer awaited.
fn follow(observers: &mut BTreeMap<u32, Observer>, player: u32, area: u32, side: u32) {
    let own = observers.entry(player.wrapping_add(1)).or_default();
    if std::mem::replace(&mut own.home, area) == area {
        return;
    }
    own.forgotten.clear();
    own.awaited.retain(|_, it| touch(it.0, area, side));
    let avatar = Resource::Avatar(player);
    for observer in observers.values_mut() {
        match observer.watches(area, side) {
            true => _ = observer.awaited.entry(avatar).and_modify(|it| it.0 = area),
            false => _ = observer.awaited.remove(&avatar),
        }
    }
}
