//! A policy's work on the player's side.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::sequencer::{Sequencer, rewind_if_empty};
use super::{
    Action, Arrival, Notice, PlayerId, Released, Route, Rules, Slowest, Stamp, Stamped, UpdateId,
    View,
};
use crate::node::earlier;
use crate::{Span, Time};

/// How long an update can be answered.
pub(super) const MEMORY: Span = Span::from_secs(120);

/// The paper's user agent: stamps one player's actions, and times the release of their updates.
pub struct Agent<A> {
    player: PlayerId,
    view: View,
    sequencer: Sequencer<Received<A>>,
    outgoing: VecDeque<(Time, Forward<A>)>,
    next_sid: u64,
    /// The latest stamp that this agent gave.
    last_stamp: Time,
    released: FxHashMap<UpdateId, Released>,
    to_forget: VecDeque<(Time, UpdateId)>,
}

struct Received<A> {
    raw: Time,
    /// It overrules the action's own mark.
    answers: Option<UpdateId>,
    action: Action<A>,
}

/// What an [`Agent`] made of an action.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Forward<A> {
    /// Pass this to the [`Arbiter`](super::Arbiter).
    Stamped(Stamped<A>),
    /// The action came too late to keep its place, or answers an update that was never released.
    Dropped(A),
}

impl<A> Agent<A> {
    /// An agent for a player who has sent nothing yet.
    pub fn new(rules: Rules, player: PlayerId, route: Route) -> Self {
        let slowest = Slowest::default();
        Self {
            player,
            view: View {
                rules,
                route,
                slowest,
            },
            sequencer: Sequencer::new(0),
            outgoing: VecDeque::new(),
            next_sid: 0,
            last_stamp: Time::MIN,
            released: FxHashMap::default(),
            to_forget: VecDeque::new(),
        }
    }

    /// For a player whose next action has this number.
    pub(crate) fn starting_at(self, number: u64) -> Self {
        let sequencer = Sequencer::new(number);
        Self { sequencer, ..self }
    }

    /// Follows a new estimate of the route. Tell the arbiter too.
    pub fn set_route(&mut self, route: Route) {
        self.view.route = route;
    }

    /// Takes an action that has just arrived from the client.
    pub fn receive(&mut self, now: Time, action: Action<A>) {
        self.receive_as(now, action.answers.map(|(update, _)| update), action);
    }

    /// Takes an action as one that `answers` this update or none, however the client marked it.
    pub(crate) fn receive_as(&mut self, now: Time, answers: Option<UpdateId>, action: Action<A>) {
        let (raw, number) = (now, action.number);
        let received = Received {
            raw,
            answers,
            action,
        };
        if !self.view.rules.policy.behaviour().waits_for_gaps() {
            if received.action.body.is_some() {
                self.stamp(now, now, received);
            }
        } else if let Err(late) = self.sequencer.push(now, number, received) {
            self.give_up(now, late.action);
        }
    }

    /// The next action to pass on or give up, if one is due.
    pub fn poll(&mut self, now: Time) -> Option<Forward<A>> {
        while let Some((sequenced, received)) = self.sequencer.pop(now, self.gap_wait()) {
            self.stamp(now, sequenced, received);
        }
        let (_, forward) = self.outgoing.pop_front_if(|(due, _)| *due <= now)?;
        rewind_if_empty(&mut self.outgoing);
        Some(forward)
    }

    /// When [`Self::poll`] next has something to do. It may lie in the past.
    pub fn deadline(&self) -> Option<Time> {
        let held = self.outgoing.front().map(|&(due, _)| due);
        let gap = self.sequencer.deadline(self.gap_wait());
        earlier(held, gap)
    }

    /// When to send the client an update that has just arrived with `notice`: `now` or later.
    pub fn release_at(&mut self, now: Time, notice: &Notice) -> Time {
        self.view.slowest = notice.slowest;
        let behaviour = self.view.rules.policy.behaviour();
        let released = now.max(behaviour.release(&self.view, now, notice));
        while let Some((_, old)) = self.to_forget.pop_front_if(|(due, _)| *due <= now) {
            self.released.remove(&old);
        }
        if let Some(update) = notice.update {
            let published = notice.published;
            self.released.entry(update).or_insert(Released {
                published,
                released,
                noise: behaviour.noise(&self.view, self.player, update, published),
            });
            self.to_forget.push_back((released + MEMORY, update));
        }
        released
    }

    fn gap_wait(&self) -> Span {
        self.view.route.gap_wait(self.view.rules.margin)
    }

    fn stamp(&mut self, now: Time, sequenced: Time, received: Received<A>) {
        let behaviour = self.view.rules.policy.behaviour();
        let Received {
            raw,
            answers,
            action,
        } = received;
        let report = action
            .answers
            .filter(|&(update, _)| Some(update) == answers);
        let arrival = Arrival {
            sequenced,
            raw,
            sent: action.sent,
            is_answer: answers.is_some(),
            reaction: report.map(|(_, reaction)| reaction),
            answered: answers.and_then(|update| self.released.get(&update).copied()),
        };
        let mut stamp = match behaviour.stamp(&self.view, &arrival) {
            Stamp::At(stamp) => Some(stamp),
            Stamp::OnArrival => None,
            Stamp::Refused => return self.give_up(now, action),
        };
        let mut sid = action.number;
        if behaviour.waits_for_gaps() {
            sid = self.next_sid;
            self.next_sid += 1;
            // Were a player's stamps to fall, two queues could each wait for the other.
            stamp = stamp.map(|stamp| stamp.max(self.last_stamp));
            self.last_stamp = stamp.unwrap_or(self.last_stamp);
        }
        let stamped = Forward::Stamped(Stamped {
            player: self.player,
            sid,
            stamp,
            answers,
            body: action.body,
        });
        let due = now + behaviour.hold(&self.view);
        self.outgoing.push_back((due, stamped));
    }

    fn give_up(&mut self, now: Time, action: Action<A>) {
        let dropped = action.body.map(|body| (now, Forward::Dropped(body)));
        self.outgoing.extend(dropped);
    }
}
