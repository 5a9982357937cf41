//! No hold on updates: the answers to each run in order of the reaction time that clients report.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use fairlag_net::agenda::Agenda;
use rustc_hash::{FxHashMap, FxHashSet};

use super::agent::MEMORY;
use super::queue::{Queue, Ticket};
use super::{Arrival, Behaviour, PlayerId, Route, Rules, Slowest, Stamp, UpdateId, View};
use crate::{Span, Time};

pub(super) struct Reaction;

/// What an agent can tell of σ.
pub(super) struct Evidence {
    /// The client's word, or `observed` if it gave none.
    pub reported: Span,
    /// Raw arrival − release − 2 MT.
    pub observed: Span,
    pub noise: Span,
}

/// DT + σ for an answer, where `believe` makes σ of the evidence.
pub(super) fn key(view: &View, arrival: &Arrival, believe: impl FnOnce(Evidence) -> Span) -> Stamp {
    if !arrival.is_answer {
        return Stamp::OnArrival;
    }
    let Some(update) = arrival.answered else {
        return Stamp::Refused;
    };
    let observed = arrival.raw - update.released - view.route.agent_round_trip();
    let evidence = Evidence {
        reported: arrival.reaction.unwrap_or(observed),
        observed,
        noise: update.noise,
    };
    Stamp::At(update.published + believe(evidence))
}

/// How far the σ in a player's key may fall short of the one that their agent observed.
type Shortfall = fn(&Route, &Slowest) -> Span;

pub(super) fn queue_per_update(rules: Rules, shortfall: Shortfall) -> Box<dyn Queue> {
    Box::new(PerUpdate {
        margin: rules.margin,
        shortfall,
        routes: FxHashMap::default(),
        lanes: FxHashMap::default(),
        contests: BTreeMap::new(),
        to_forget: VecDeque::new(),
        checks: Agenda::default(),
    })
}

impl Behaviour for Reaction {
    fn waits_for_gaps(&self) -> bool {
        true
    }

    fn stamp(&self, view: &View, arrival: &Arrival) -> Stamp {
        key(view, arrival, |it| it.reported)
    }

    fn queue(&self, rules: Rules) -> Box<dyn Queue> {
        queue_per_update(rules, |route, _| route.agent_reach())
    }
}

/// An action runs when it leads both its player's lane and its contest.
struct PerUpdate {
    margin: Span,
    shortfall: Shortfall,
    routes: FxHashMap<PlayerId, Route>,
    lanes: FxHashMap<PlayerId, Lane>,
    contests: BTreeMap<UpdateId, Contest>,
    to_forget: VecDeque<(Time, UpdateId)>,
    /// When to look again at the front of a player's lane.
    checks: Agenda<PlayerId>,
}

/// One player's waiting actions.
#[derive(Default)]
struct Lane {
    next_sid: u64,
    /// By SID, each with its arrival.
    waiting: BTreeMap<u64, (Time, Ticket)>,
    /// The time-out for which a check is already on the agenda.
    alarm: Option<Time>,
}

#[derive(Default)]
struct Contest {
    claims: BTreeSet<Ticket>,
    /// Who was sent the update, with how long after its key their claim may arrive; slowest last.
    /// The last has neither claimed nor left.
    expected: Vec<(Span, PlayerId)>,
    excused: FxHashSet<PlayerId>,
}

impl Contest {
    /// Stops waiting for a player, and says whose claim may be due sooner for it.
    fn excuse(&mut self, player: PlayerId) -> Option<PlayerId> {
        self.excused.insert(player);
        while (self.expected.last()).is_some_and(|(_, last)| self.excused.contains(last)) {
            self.expected.pop();
        }
        self.leader()
    }

    fn leader(&self) -> Option<PlayerId> {
        self.claims.first().map(|claim| claim.player)
    }
}

impl PerUpdate {
    /// When the front of a player's lane may run; `None` while it waits for another action.
    fn due(&self, player: PlayerId) -> Option<Time> {
        let lane = self.lanes.get(&player)?;
        let (&sid, &(arrived, ticket)) = lane.waiting.first_key_value()?;
        let mut due = Time::MIN;
        if sid > lane.next_sid {
            let route = self.routes.get(&player).copied().unwrap_or_default();
            due = arrived + route.to_server.reach * 2 + self.margin;
        }
        if let Some(contest) = ticket.answers.and_then(|update| self.contests.get(&update)) {
            contest.claims.first().filter(|&&head| head == ticket)?;
            if let Some(&(patience, _)) = contest.expected.last() {
                due = due.max(ticket.stamp + patience);
            }
        }
        Some(due)
    }

    fn check_soon(&mut self, players: impl IntoIterator<Item = PlayerId>) {
        for player in players {
            self.checks.add(Time::MIN, player);
        }
    }

    fn take_front(&mut self, now: Time, player: PlayerId) -> Option<Ticket> {
        let lane = self.lanes.get_mut(&player)?;
        let (sid, (_, mut ticket)) = lane.waiting.pop_first()?;
        lane.next_sid = lane.next_sid.max(sid + 1);
        self.check_soon([player]);
        let Some(update) = ticket.answers else {
            ticket.stamp = now;
            return Some(ticket);
        };
        let contest = self.contests.entry(update).or_default();
        contest.claims.remove(&ticket);
        let leader = contest.leader();
        if leader.is_none() && contest.expected.is_empty() {
            self.contests.remove(&update);
        }
        self.check_soon(leader);
        Some(ticket)
    }
}

impl Queue for PerUpdate {
    fn admit(&mut self, player: PlayerId, route: &Route) {
        self.routes.insert(player, *route);
    }

    fn remove(&mut self, player: PlayerId) {
        self.routes.remove(&player);
        let contests = self.contests.values_mut();
        let leaders: Vec<_> = contests.filter_map(|it| it.excuse(player)).collect();
        self.check_soon(leaders);
    }

    fn forget(&mut self, player: PlayerId) {
        if self
            .lanes
            .get(&player)
            .is_some_and(|it| it.waiting.is_empty())
        {
            self.lanes.remove(&player);
        }
    }

    fn offer(
        &mut self,
        now: Time,
        update: UpdateId,
        to: &mut dyn Iterator<Item = PlayerId>,
        slowest: &Slowest,
    ) {
        while let Some((_, old)) = self.to_forget.pop_front_if(|(due, _)| *due <= now) {
            if self
                .contests
                .get(&old)
                .is_some_and(|it| it.claims.is_empty())
            {
                self.contests.remove(&old);
            }
        }
        self.to_forget.push_back((now + MEMORY, update));
        let expected = &mut self.contests.entry(update).or_default().expected;
        expected.extend(to.filter_map(|player| {
            let route = self.routes.get(&player)?;
            // 2τ + 2 MT + shortfall + W + margin, where each τ holds a margin too. A claim waits W
            // at its agent if the action before it was lost.
            let timeouts = route.to_server.longest() + route.from_server.longest();
            let last_hop = route.agent_round_trip() + (self.shortfall)(route, slowest);
            let gap_wait = route.gap_wait(self.margin);
            Some((timeouts + last_hop + gap_wait + self.margin * 3, player))
        }));
        expected.sort_unstable();
    }

    fn is_per_update(&self) -> bool {
        true
    }

    fn push(&mut self, now: Time, ticket: Ticket) {
        let lane = self.lanes.entry(ticket.player).or_default();
        if lane.waiting.contains_key(&ticket.sid) {
            return;
        }
        lane.waiting.insert(ticket.sid, (now, ticket));
        let leader = ticket.answers.and_then(|update| {
            let contest = self.contests.entry(update).or_default();
            contest.claims.insert(ticket);
            contest.excuse(ticket.player)
        });
        self.check_soon(leader.into_iter().chain([ticket.player]));
    }

    fn deadline(&self, _slowest: &Slowest) -> Option<Time> {
        self.checks.deadline()
    }

    fn pop(&mut self, now: Time, _slowest: &Slowest) -> Option<Ticket> {
        loop {
            let (_, player) = self.checks.take(now)?;
            let Some(due) = self.due(player) else {
                continue;
            };
            if due <= now {
                return self.take_front(now, player);
            }
            let lane = self.lanes.get_mut(&player)?;
            if lane.alarm.replace(due) != Some(due) {
                self.checks.add(due, player);
            }
        }
    }
}
