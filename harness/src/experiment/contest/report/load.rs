//! Reads and scores one play of a cell.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock, Mutex};

use anyhow::Result;
use fairlag_net::bad_input::refuse;
use fairlag_score::{Clocks, Log, PlayerSummary, Score, Summary};

use super::groups::Groups;
use super::scored::{Details, Gap, Scored};
use super::world::World;
use crate::results::record::{Cell, Seat};
use crate::sweep::{Saved, Spooled, trust, words};

pub fn score(saved: &Saved) -> Result<Scored> {
    let Saved { files, stalls, .. } = saved;
    let mut cell: Cell = files.record("cell.json")?;
    let mut log = Log::read(&[files.saved("events.csv")?], Clocks::Shared)?;
    log.expect_players(cell.players.iter().map(|seat| &*seat.name));
    if !cell.regions.is_empty() {
        log.expect_views();
    }
    for seat in &cell.players {
        if let Some(team) = &seat.team {
            log.assign_team(&seat.name, team);
        }
    }
    let score = Score::of(&log);
    if let Some(place) = score.left_out.cut_lines.first() {
        refuse!("{place} is cut off, so part of the log is lost; restore it, or run again");
    }

    let world = (!cell.regions.is_empty()).then(|| World::load(saved, &cell, &log));
    let seats = shared(std::mem::take(&mut cell.players));
    let varied = std::mem::take(&mut cell.varied);
    let disturbed = score
        .contests
        .iter()
        .filter(|it| stalls.disturb(it))
        .count();
    let noise = trust::of_contests(&score, stalls);
    let mut scored = Scored {
        contender: match cell.budget {
            Some(budget) => format!("{} ΔT={}", cell.policy, words::millis(budget)),
            None => cell.policy.clone(),
        },
        level: Some(cell.max_delay),
        study: cell.study.map(|study| study.to_string()),
        varied,
        ..saved.scored(details(&cell, &seats, &log, score))
    };
    scored.noise.splice(..0, noise);
    if disturbed > 0 {
        let score = Score::of_contests(&log, |it| !stalls.disturb(it));
        scored.without_disturbed = Some(scored.with(details(&cell, &seats, &log, score)).into());
    }
    scored.disturbed = disturbed;
    scored.world = world.transpose()?;
    scored.cheaters = cheaters(&mut log, &seats).map(Box::new);
    scored.kept_log = saved.is_alone.then(|| log.into());
    Ok(scored)
}

/// Most cells seat their players as some other does, so each way is held once.
fn shared(seats: Vec<Seat>) -> Arc<[Seat]> {
    static KNOWN: LazyLock<Mutex<HashSet<Arc<[Seat]>>>> = LazyLock::new(Mutex::default);
    let mut known = KNOWN.lock().expect("no thread panics with this lock");
    let shared = known.get(&seats[..]).cloned();
    let shared = shared.unwrap_or_else(|| seats.into());
    known.insert(Arc::clone(&shared));
    shared
}

/// A cell that is set up as `original`, and went as `log` says.
pub fn like(original: &Scored, log: &Log) -> Scored {
    original.with(details(
        &original.cell,
        &original.seats,
        log,
        Score::of(log),
    ))
}

/// All that follows from the score of a log, or of a part of it.
fn details(cell: &Cell, seats: &Arc<[Seat]>, log: &Log, score: Score) -> Details {
    let player = |seat: &Seat| score.player(&seat.name).map(PlayerSummary::of);
    let players = seats.iter().map(|it| player(it).unwrap_or_default());
    let teams = score.teams.iter();
    let teams = teams.map(|it| (it.name.clone(), PlayerSummary::of(it)));
    Details {
        cell: cell.clone(),
        seats: Arc::clone(seats),
        summary: Summary::of(&score),
        claim_response: score.claim_response.as_ref().map(|it| it.mean.average()),
        disturbed: 0,
        without_disturbed: None,
        groups: Spooled::new(Groups::of(seats, log, &score)),
        players: Spooled::new(players.collect()),
        teams: Spooled::new(teams.collect()),
        cheaters: None,
        gap: gap(seats, &score),
        world: None,
        kept_log: None,
        spreads: Spooled::new(score.spreads.into_iter().collect()),
    }
}

/// Of players at the same delay, the first in the file stands for all.
fn gap(seats: &[Seat], score: &Score) -> Option<Gap> {
    let own = || seats.iter().filter(|seat| seat.on_first_server);
    let nearest = own().min_by_key(|seat| seat.delay)?;
    let farther = own().filter(|seat| seat.delay > nearest.delay);
    let farthest = farther.min_by_key(|seat| -seat.delay)?;
    let mean = |seat: &Seat| Some(&score.player(&seat.name)?.response.as_ref()?.mean);
    Some(Gap {
        nearest: nearest.name.clone(),
        farthest: farthest.name.clone(),
        difference: mean(nearest)?.minus_paired(mean(farthest)?),
    })
}

fn cheaters(log: &mut Log, seats: &[Seat]) -> Option<PlayerSummary> {
    seats.iter().find(|seat| seat.cheats)?;
    for seat in seats {
        log.assign_team(&seat.name, if seat.cheats { "cheats" } else { "honest" });
    }
    let teams = Score::of(log).teams;
    teams
        .iter()
        .find(|team| team.name == "cheats")
        .map(PlayerSummary::of)
}
