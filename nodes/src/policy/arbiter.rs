//! A policy's work on the game server's side.

use std::collections::{HashMap, VecDeque};
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::queue::{Queue, Ticket, lot};
use super::{Cause, Notice, PlayerId, Route, Rules, Slowest, Stamped, UpdateId};
use crate::{Span, Time};

/// How many of a player's latest actions are remembered, to tell a copy from a straggler; and for
/// how many of the players who have left.
const REMEMBERED: usize = 1024;

/// Decides when, and in what order, a game server runs its players' actions.
pub struct Arbiter<A> {
    rules: Rules,
    queue: Box<dyn Queue>,
    routes: FxHashMap<PlayerId, Route>,
    /// Worked out when next needed, so that many players can join at once.
    slowest: OnceLock<Slowest>,
    histories: FxHashMap<PlayerId, History>,
    departed: VecDeque<PlayerId>,
    /// Clients choose the numbers, so the hasher is one that resists chosen keys.
    bodies: HashMap<(PlayerId, u64), A>,
}

#[derive(Default)]
struct History {
    /// In order.
    seen: VecDeque<u64>,
    last_run: Option<u64>,
}

impl History {
    /// Notes an action. False if it is a copy, or so old that it might be.
    fn is_new(&mut self, sid: u64) -> bool {
        let place = match self.seen.back() < Some(&sid) {
            true => Err(self.seen.len()),
            false => self.seen.binary_search(&sid),
        };
        let Err(place) = place else { return false };
        self.seen.insert(place, sid);
        self.seen.len() <= REMEMBERED || self.seen.pop_front() != Some(sid)
    }
}

/// What an [`Arbiter`] made of an action.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome<A> {
    /// Apply it to the game now.
    Run(Run<A>),
    /// A later action of the same player has already run.
    Dropped(PlayerId, A),
}

/// An action whose turn has come.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run<A> {
    /// Who sent it.
    pub player: PlayerId,
    /// The game's own part.
    pub body: A,
    /// The time that it was ordered by: `stamp_ns` in an event log.
    pub stamp: Time,
    /// The update among whose answers alone it was ordered, if any: `queue` in an event log.
    pub queue: Option<UpdateId>,
    /// Pass this with the updates that it causes.
    pub cause: Cause,
}

impl<A> Arbiter<A> {
    /// An arbiter with no players.
    pub fn new(rules: Rules) -> Self {
        Self {
            rules,
            queue: rules.policy.behaviour().queue(rules),
            routes: FxHashMap::default(),
            slowest: OnceLock::new(),
            histories: FxHashMap::default(),
            departed: VecDeque::new(),
            bodies: HashMap::new(),
        }
    }

    /// Adds a player, or follows a new estimate of their route.
    pub fn admit(&mut self, player: PlayerId, route: Route) {
        if self.routes.insert(player, route) != Some(route) {
            self.queue.admit(player, &route);
            self.slowest.take();
        }
    }

    /// Stops waiting for a player. What they have sent still runs. A player who comes back needs a
    /// new id, since their actions are numbered from 0 again.
    pub fn remove(&mut self, player: PlayerId) {
        self.queue.remove(player);
        self.routes.remove(&player);
        self.departed.push_back(player);
        if self.departed.len() > REMEMBERED
            && let Some(long_gone) = self.departed.pop_front()
        {
            self.histories.remove(&long_gone);
            self.queue.forget(long_gone);
        }
        self.slowest.take();
    }

    /// Takes an action that has just arrived from its agent. A second copy is ignored.
    pub fn receive(&mut self, now: Time, stamped: Stamped<A>) {
        let Stamped { player, sid, .. } = stamped;
        let stamp = stamped.stamp.unwrap_or(now);
        let ticket = Ticket {
            stamp,
            lot: lot(self.rules.seed, player, stamp),
            player,
            sid,
            answers: stamped.answers,
            heartbeat: stamped.body.is_none(),
        };
        if let Some(body) = stamped.body {
            if !self.histories.entry(player).or_default().is_new(sid) {
                return;
            }
            self.bodies.insert((player, sid), body);
        }
        self.queue.push(now, ticket);
    }

    /// The next action to run or give up, if one is due.
    pub fn poll(&mut self, now: Time) -> Option<Outcome<A>> {
        let slowest = *self.slowest();
        let (ticket, body) = loop {
            let ticket = self.queue.pop(now, &slowest)?;
            if let Some(body) = self.bodies.remove(&(ticket.player, ticket.sid)) {
                break (ticket, body);
            }
        };
        let Ticket { player, stamp, .. } = ticket;
        let last_run = &mut self.histories.entry(player).or_default().last_run;
        if *last_run > Some(ticket.sid) && self.rules.policy.behaviour().keeps_order() {
            return Some(Outcome::Dropped(player, body));
        }
        *last_run = Some(ticket.sid);
        let route = self.routes.get(&player);
        let sent = stamp - route.map_or(Span::ZERO, |it| it.to_agent.delay);
        Some(Outcome::Run(Run {
            player,
            body,
            stamp,
            queue: ticket.answers.filter(|_| self.queue.is_per_update()),
            cause: Cause { sent },
        }))
    }

    /// When [`Self::poll`] next has something to do. It may lie in the past.
    pub fn deadline(&self) -> Option<Time> {
        self.queue.deadline(self.slowest())
    }

    /// The notice for an update that is being sent `to` these players, who may answer it within
    /// two minutes.
    pub fn offer(
        &mut self,
        now: Time,
        update: UpdateId,
        cause: Option<Cause>,
        to: impl IntoIterator<Item = PlayerId>,
    ) -> Notice {
        let slowest = *self.slowest();
        self.queue.offer(now, update, &mut to.into_iter(), &slowest);
        Notice {
            update: Some(update),
            ..self.announce(now, cause)
        }
    }

    /// The notice for an update that nobody is to answer.
    pub fn announce(&self, now: Time, cause: Option<Cause>) -> Notice {
        Notice {
            update: None,
            published: now,
            cause,
            slowest: *self.slowest(),
        }
    }

    fn slowest(&self) -> &Slowest {
        self.slowest
            .get_or_init(|| Slowest::among(self.routes.values()))
    }
}
