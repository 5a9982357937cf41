//! What each fault did to play.

use std::collections::{BTreeMap, BTreeSet};

use fairlag_nodes::p2p::{RESCUE, SERVER};
use fairlag_nodes::{Span, Time};
use rustc_hash::FxHashMap;

use super::response::{Action, Actions};
use crate::experiment::sma::cell::{CellSpec, Mark};
use crate::experiment::sma::invariants::Lost;
use crate::experiment::sma::log::{Kind, Row};

/// An action that waits longer for its acknowledgement is stalled.
const STALL: Span = Span::from_secs(1);
pub const BIN: Span = Span::from_millis(500);

#[derive(Clone)]
pub struct Recovery {
    pub effects: Vec<Effect>,
    /// From the end of warm-up.
    pub timeline: Vec<Bin>,
}

/// What happened in one [`BIN`].
#[derive(Clone, Copy)]
pub struct Bin {
    /// Of the players' actions.
    pub acknowledged: usize,
    /// The areas in which an action is stalled at its end.
    pub areas: usize,
    /// The same, without the actions of those who are cut off from the server.
    pub server_side_areas: usize,
}

/// Of one fault. The waits that begin before the next are put down to it.
#[derive(Clone)]
pub struct Effect {
    pub mark: Mark,
    pub everywhere: Harm,
    /// The same, by whether an action's sender could reach the server. The second is absent if all
    /// could.
    pub server_side: Harm,
    pub cut_off: Option<Harm>,
    /// Until every area that lost an agent had acknowledged an action in a view without it.
    /// Infinite if one never did; absent if no agent died.
    pub plays_again: Option<f64>,
    /// Of the players' actions on the server's side until the file's next change, the shares that
    /// got this far by then.
    pub applied_meanwhile: Option<f64>,
    pub acknowledged_meanwhile: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Harm {
    pub longest_wait: Span,
    /// The areas in which an action was stalled.
    pub areas: usize,
    /// The players' actions that were.
    pub stalled: usize,
    /// Acknowledged actions.
    pub lost: usize,
}

impl Harm {
    /// In each respect.
    pub fn worse(self, other: Self) -> Self {
        Self {
            longest_wait: self.longest_wait.max(other.longest_wait),
            areas: self.areas.max(other.areas),
            stalled: self.stalled.max(other.stalled),
            lost: self.lost.max(other.lost),
        }
    }
}

impl Effect {
    /// `lost` are the actions that this fault is blamed for.
    fn of(mark: &Mark, rows: &[Row], actions: &Actions, lost: &[&Action], spec: &CellSpec) -> Self {
        let later = || spec.marks.iter().filter(|it| it.at > mark.at);
        let period = mark.at..later().find(|it| it.is_fault).map_or(Time::MAX, |it| it.at);
        let harm = |is_counted: &dyn Fn(&Action) -> bool| {
            // An action that was on its way when the fault struck is its victim too.
            let is_hit =
                |it: &&Action| is_counted(it) && period.contains(&(it.at + spec.delay * 4));
            let waits =
                (actions.all().filter(is_hit)).filter_map(|it| Some((it, it.waited? - it.at)));
            let stalled = waits.clone().filter(|it| it.1 > STALL);
            Harm {
                longest_wait: waits.map(|it| it.1).max().unwrap_or_default(),
                areas: BTreeSet::from_iter(stalled.clone().filter_map(|it| it.0.area)).len(),
                stalled: stalled.filter(|it| !it.0.is_npcs()).count(),
                lost: lost.iter().filter(|it| is_counted(it)).count(),
            }
        };
        let cut_off = spec.cut_off(mark.at);
        let is_cut_off = |it: &Action| cut_off.binary_search(&it.node).is_ok();
        let meanwhile = mark.at..later().next().map_or(spec.end, |it| it.at);
        let made = || {
            (actions.of_players(spec)).filter(|it| meanwhile.contains(&it.at) && !is_cut_off(it))
        };
        let share = |when: fn(&Action) -> Option<Time>| {
            let got_there = made().filter_map(when).filter(|it| meanwhile.contains(it));
            Some(got_there.count() as f64 / made().count() as f64).filter(|it| it.is_finite())
        };
        Self {
            mark: mark.clone(),
            everywhere: harm(&|_| true),
            server_side: harm(&|it| !is_cut_off(it)),
            cut_off: (!cut_off.is_empty()).then(|| harm(&is_cut_off)),
            plays_again: plays_again(rows, mark),
            applied_meanwhile: share(|it| it.applied),
            acknowledged_meanwhile: share(|it| it.done),
        }
    }
}

impl Recovery {
    pub fn of(rows: &[Row], actions: &Actions, lost: &[Lost], spec: &CellSpec) -> Self {
        let faults: Vec<_> = spec.marks.iter().filter(|it| it.is_fault).collect();
        let effect = |mark: &&Mark| {
            let is_its =
                |it: &&Lost| blame(&faults, **it).is_some_and(|it| std::ptr::eq(it, *mark));
            let lost = lost
                .iter()
                .filter(is_its)
                .filter_map(|it| actions.get(it.action));
            Effect::of(mark, rows, actions, &Vec::from_iter(lost), spec)
        };
        Self {
            effects: faults.iter().map(effect).collect(),
            timeline: timeline(actions, spec),
        }
    }
}

fn timeline(actions: &Actions, spec: &CellSpec) -> Vec<Bin> {
    let bins = ((spec.measure_end - spec.measure_start).nanos() / BIN.nanos()).max(0) as usize;
    let mut timeline = vec![(0, BTreeSet::new(), BTreeSet::new()); bins];
    let bin =
        |at: Time| usize::try_from((at - spec.measure_start).nanos().div_euclid(BIN.nanos())).ok();
    for last in actions.of_players(spec).filter_map(|it| bin(it.done?)) {
        timeline.get_mut(last).into_iter().for_each(|it| it.0 += 1);
    }
    for action in actions.all() {
        let Some(last) = action.waited.and_then(bin) else {
            continue;
        };
        let stalls = action.at + STALL;
        let is_cut_off = |at| spec.cut_off(at).binary_search(&action.node).is_ok();
        let is_near = !is_cut_off(action.at) && !is_cut_off(stalls);
        for entry in timeline
            .iter_mut()
            .take(last)
            .skip(bin(stalls).unwrap_or(0))
        {
            entry.1.extend(action.area);
            entry.2.extend(action.area.filter(|_| is_near));
        }
    }
    let bins = timeline.into_iter().map(|it| Bin {
        acknowledged: it.0,
        areas: it.1.len(),
        server_side_areas: it.2.len(),
    });
    bins.collect()
}

/// What the one server of client/server had acknowledged when it died, since it has no disk. An
/// action whose sender tried again afterwards is not lost.
pub fn lost_with_server(rows: &[Row]) -> Vec<Lost> {
    let (mut held, mut lost) = (Vec::new(), BTreeMap::new());
    for row in rows.iter().filter(|it| it.node == SERVER.0) {
        match row.event {
            Kind::Ack => held.push(row.action()),
            Kind::Apply => _ = lost.remove(&row.action()),
            Kind::Crash => lost.extend(held.drain(..).map(|it| (it, row.time_ns))),
            _ => {}
        }
    }
    let owner = SERVER.0;
    Vec::from_iter(
        lost.into_iter()
            .map(|(action, at)| Lost { at, owner, action }),
    )
}

/// The fault behind a lost action: its owner's death, or else what cut the owner off in time for
/// the data server's wait.
fn blame<'a>(faults: &[&'a Mark], Lost { at, owner, .. }: Lost) -> Option<&'a Mark> {
    let earlier = || faults.iter().copied().rev().filter(|it| it.at <= at);
    let cut = || earlier().find(|it| it.victims.is_empty() && it.at + RESCUE <= at);
    (earlier().find(|it| it.victims.contains(&owner)))
        .or_else(cut)
        .or_else(|| earlier().next())
}

/// In seconds.
fn plays_again(rows: &[Row], mark: &Mark) -> Option<f64> {
    let (before, after) = rows.split_at(rows.partition_point(|it| it.time_ns < mark.at));
    let starts = before.iter().filter(|it| it.event == Kind::Start);
    let ids: FxHashMap<_, _> = starts.map(|it| (it.node, it.sender.get())).collect();
    let dead: Vec<_> = mark.victims.iter().filter_map(|it| *ids.get(it)?).collect();
    let names_dead = |view: &Row| view.lists()[1].iter().any(|it| dead.contains(it));
    let commits = before.iter().filter(|it| it.event == Kind::Commit);
    let views: BTreeMap<_, _> = commits.map(|it| (it.area.get(), it)).collect();
    let resumes = |view: &&Row| {
        let mut clean = BTreeSet::new();
        let resumed = after
            .iter()
            .filter(|it| it.area.get() == view.area.get())
            .find(|row| match row.event {
                Kind::Commit if !names_dead(row) => {
                    clean.insert(row.epoch.get());
                    // Nobody is near enough to play in an area without agents.
                    row.lists()[1].is_empty()
                }
                Kind::Ack => clean.contains(&row.epoch.get()),
                _ => false,
            });
        resumed.map_or(f64::INFINITY, |it| (it.time_ns - mark.at).millis() / 1e3)
    };
    views
        .values()
        .filter(|it| names_dead(it))
        .map(resumes)
        .reduce(f64::max)
}

impl super::Measured {
    pub fn effects(&self) -> &[Effect] {
        self.recovery.as_ref().map_or(&[], |it| &it.effects)
    }
}
