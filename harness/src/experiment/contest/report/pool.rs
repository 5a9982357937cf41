//! A cell's repeats as one cell.

use std::sync::Arc;

use fairlag_score::{PlayerSummary, Repeats, Summary};

use super::cells::distinct;
use super::groups::Groups;
use super::scored::{Gap, Scored};
use super::world::World;
use crate::results::record::{Done, Lateness};

impl Scored {
    /// There must be at least one of `repeats`.
    pub fn across(mut repeats: Vec<Self>) -> Self {
        if repeats.len() == 1 {
            return repeats.remove(0);
        }
        let (first, each) = (&repeats[0], || repeats.iter());
        let player =
            |seat| PlayerSummary::across(each().filter_map(|it| it.players.get(seat).copied()));
        let teams = || each().flat_map(|it| &it.teams);
        let team = |name: &String| {
            let own = teams().filter(|team| &team.0 == name).map(|team| team.1);
            (name.clone(), PlayerSummary::across(own))
        };
        let cheaters = || each().filter_map(|it| it.cheaters.as_deref().copied());
        let mut pooled = Self {
            name: first.name.clone(),
            cell: first.cell.clone(),
            seats: Arc::clone(&first.seats),
            done: done(&repeats),
            summary: Summary::across(each().map(|it| &it.summary)),
            spreads: Vec::new(),
            claim_response: Repeats(&repeats).average(|it| it.claim_response),
            disturbed: Repeats(&repeats).total(|it| it.disturbed),
            noise: noise(&repeats),
            without_disturbed: each()
                .any(|it| it.disturbed > 0)
                .then(|| Self::across(each().map(|it| it.undisturbed().clone()).collect()).into()),
            groups: Groups::across(&each().map(|it| &it.groups).collect::<Vec<_>>()),
            players: (0..first.seats.len()).map(player).collect(),
            teams: distinct(teams().map(|team| &team.0))
                .into_iter()
                .map(team)
                .collect(),
            cheaters: cheaters()
                .next()
                .map(|_| PlayerSummary::across(cheaters()).into()),
            gap: gap(&repeats),
            world: World::across(&each().flat_map(|it| &it.world).collect::<Vec<_>>()),
            repeats: Vec::new(),
        };
        let shares = pooled.players.iter().filter_map(|it| it.participation);
        pooled.summary.participation = shares.reduce(f64::min);
        for repeat in &mut repeats {
            pooled.spreads.extend(std::mem::take(&mut repeat.spreads));
            (repeat.players, repeat.teams, repeat.without_disturbed) = Default::default();
            if let Some(world) = &mut repeat.world {
                world.regions = Vec::new();
            }
        }
        Self { repeats, ..pooled }
    }
}

fn noise(repeats: &[Scored]) -> Vec<String> {
    let reasons = repeats.iter().zip(1..).flat_map(|(repeat, number)| {
        let reasons = repeat.noise.iter();
        reasons.map(move |reason| format!("{reason} in repeat {number}"))
    });
    reasons.collect()
}

/// Each figure of lateness is that of the worst repeat.
fn done(repeats: &[Scored]) -> Done {
    let each = || repeats.iter().map(|it| &it.done);
    let worse = |a: Lateness, b: Lateness| Lateness {
        p50: a.p50.max(b.p50),
        p99: a.p99.max(b.p99),
        max: a.max.max(b.max),
    };
    Done {
        timer_lateness: each().filter_map(|it| it.timer_lateness).reduce(worse),
        engine_lateness: each().filter_map(|it| it.engine_lateness).reduce(worse),
        lab_lost: each().map(|it| it.lab_lost).sum(),
        diverged: each().map(|it| it.diverged).sum(),
        ..repeats[0].done.clone()
    }
}

fn gap(repeats: &[Scored]) -> Option<Gap> {
    let any = repeats.iter().find_map(|it| it.gap.as_ref())?;
    Some(Gap {
        nearest: any.nearest.clone(),
        farthest: any.farthest.clone(),
        difference: Repeats(repeats).estimate(|it| Some(it.gap.as_ref()?.difference))?,
    })
}
