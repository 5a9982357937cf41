//! A cell's repeats as one cell.

use std::sync::Arc;

use fairlag_score::{PlayerSummary, Repeats, Summary};

use super::groups::Groups;
use super::scored::{Details, Gap, Scored};
use super::world::World;
use crate::sweep::{Spooled, distinct};

pub fn pool(repeats: &mut [Scored]) -> Details {
    let (first, each) = (&repeats[0], || repeats.iter());
    let played: Vec<_> = each().map(|it| it.players.read()).collect();
    let player = |seat| PlayerSummary::across(played.iter().filter_map(|it| it.get(seat).copied()));
    let players: Vec<_> = (0..first.seats.len()).map(player).collect();
    let shares = players.iter().filter_map(|it| it.participation);
    let summary = Summary {
        participation: shares.reduce(f64::min),
        ..Summary::across(each().map(|it| &it.summary))
    };
    let groups: Vec<_> = each().map(|it| it.groups.read()).collect();
    let teams: Vec<_> = each().flat_map(|it| it.teams.read()).collect();
    let team = |name: &String| {
        let own = teams
            .iter()
            .filter(|team| &team.0 == name)
            .map(|team| team.1);
        (name.clone(), PlayerSummary::across(own))
    };
    let names = distinct(teams.iter().map(|team| &team.0));
    let cheaters = || each().filter_map(|it| it.cheaters.as_deref().copied());
    let undisturbed = || Scored::across(each().map(|it| it.undisturbed().clone()).collect());
    let pooled = Details {
        cell: first.cell.clone(),
        seats: Arc::clone(&first.seats),
        summary,
        spreads: Spooled::new(each().flat_map(|it| it.spreads.read()).collect()),
        claim_response: Repeats(repeats).average(|it| it.claim_response),
        disturbed: Repeats(repeats).total(|it| it.disturbed),
        without_disturbed: each()
            .any(|it| it.disturbed > 0)
            .then(|| undisturbed().into()),
        groups: Spooled::new(Groups::across(&groups)),
        players: Spooled::new(players),
        teams: Spooled::new(names.into_iter().map(team).collect()),
        cheaters: cheaters()
            .next()
            .map(|_| PlayerSummary::across(cheaters()).into()),
        gap: gap(repeats),
        world: World::across(&each().flat_map(|it| &it.world).collect::<Vec<_>>()),
        kept_log: None,
    };
    // Each repeat keeps no more in memory than its row of a summary needs.
    for repeat in repeats.iter_mut().map(|it| &mut it.details) {
        repeat.without_disturbed = None;
        if let Some(world) = &mut repeat.world {
            world.regions = Vec::new();
        }
    }
    pooled
}

fn gap(repeats: &[Scored]) -> Option<Gap> {
    let any = repeats.iter().find_map(|it| it.gap.as_ref())?;
    Some(Gap {
        nearest: any.nearest.clone(),
        farthest: any.farthest.clone(),
        difference: Repeats(repeats).estimate(|it| Some(it.gap.as_ref()?.difference))?,
    })
}
