//! What happened to each player in one contest.

use fairlag_net::{Span, Time};

use super::contest::{self, Claim, Contest};
use super::{LeftOut, Log};

pub struct ContestTimeline {
    /// The id of the update that was contested. Users' text.
    pub id: String,
    /// When that update was caused.
    pub began: Time,
    /// From the quickest reaction to the slowest.
    pub parts: Vec<Part>,
}

/// One player's claim. Its moments count from when the contest began.
pub struct Part {
    /// Users' text.
    pub player: String,
    pub seen: Span,
    /// σ.
    pub reaction: Span,
    /// When the claim ran, and its place among those that did, from 1.
    pub ran: Option<(Span, usize)>,
    pub won: bool,
    /// When the player received the update that the winner caused.
    pub learnt: Option<Span>,
}

impl ContestTimeline {
    /// The contests of a log on a shared clock, leaving out those whose cause it lacks.
    pub fn all(log: &Log) -> impl Iterator<Item = Self> {
        let contests = contest::find(log, &mut LeftOut::default()).contests;
        contests.into_iter().filter_map(|it| Self::of(log, &it))
    }

    /// The one of [`Self::all`] that has this `id`.
    pub fn named(log: &Log, id: &str) -> Option<Self> {
        let contests = contest::find(log, &mut LeftOut::default()).contests;
        let contest = contests.iter().find(|it| log.update_id(it.update) == id);
        Self::of(log, contest?)
    }

    fn of(log: &Log, contest: &Contest) -> Option<Self> {
        let began = log.causes[contest.update as usize]?.time;
        let claims = || contest.claims.iter();
        let mut turns: Vec<_> = claims().filter_map(|claim| Some(claim.ran?.0)).collect();
        turns.sort_unstable();
        let outcome = contest.outcome.map_or(&[][..], |it| log.receipts_of(it));
        let part = |claim: &Claim| {
            let place = |turn| 1 + turns.partition_point(|&other| other < turn);
            let learnt = outcome.binary_search_by_key(&claim.player, |receipt| receipt.player);
            Part {
                player: log.players[claim.player as usize].name.clone(),
                seen: claim.seen - began,
                reaction: claim.reaction,
                ran: claim.ran.map(|(turn, _)| (turn.time - began, place(turn))),
                won: contest.winners.contains(&claim.player),
                learnt: learnt.ok().map(|at| outcome[at].time - began),
            }
        };
        let mut parts: Vec<_> = claims().map(part).collect();
        parts.sort_by(|a, b| (a.reaction, &a.player).cmp(&(b.reaction, &b.player)));
        Some(Self {
            id: log.update_id(contest.update),
            began,
            parts,
        })
    }

    pub fn quickest_won(&self) -> bool {
        let quickest = |part: &Part| part.reaction == self.parts[0].reaction;
        self.parts.iter().any(|part| part.won && quickest(part))
    }
}
