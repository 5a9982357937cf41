//! The distributed game server (DGS): the only writer of the world.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::data_agent::DataAgent;
use super::message::{Content, Message};
use super::world::{Move, World};
use super::{Deed, Event, Out};
use crate::node::{Node, NodeId};
use crate::{Arbiter, Outcome, PlayerId, Rules, Run, Span, Time};

/// How long the world stands still before data agents say so.
const LULL: Span = Span::from_millis(200);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ServerSetup {
    pub rules: Rules,
    /// If set, actions run only at multiples of it.
    pub tick: Option<Span>,
}

pub(super) struct Server {
    tick: Option<Span>,
    arbiter: Arbiter<Deed>,
    world: World,
    data_agents: BTreeMap<PlayerId, DataAgent>,
    /// When the arbiter is next polled.
    turn: Option<Time>,
    lull: Option<Time>,
}

impl Server {
    pub fn new(setup: ServerSetup) -> Self {
        Self {
            tick: setup.tick,
            arbiter: Arbiter::new(setup.rules),
            world: World::default(),
            data_agents: BTreeMap::new(),
            turn: None,
            lull: None,
        }
    }

    fn plan_turn(&mut self, now: Time) {
        // A tick that has come is not put off by a message that arrives before it is served.
        if self.tick.is_some() && self.turn.is_some_and(|turn| turn <= now) {
            return;
        }
        self.turn = self.arbiter.deadline().map(|due| match self.tick {
            None => due,
            Some(tick) => {
                let due = due.max(now);
                due + Span::from_nanos((-due.nanos()).rem_euclid(tick.nanos()))
            }
        });
    }

    fn execute(&mut self, now: Time, run: Run<Deed>, out: &mut Out) {
        let change = self.world.apply(run.body.play);
        out.log(Event::Execute {
            player: run.player,
            deed: run.body,
            took_effect: change.is_some(),
            stamp: run.stamp,
            own_queue: run.queue.is_some(),
        });
        let Some(change) = change else { return };
        let cause = Some(run.cause);
        let notice = match change.play {
            Move::Place(target) => {
                let players = self.data_agents.keys().copied();
                self.arbiter.offer(now, target.appearance(), cause, players)
            }
            Move::Claim(_) => self.arbiter.announce(now, cause),
        };
        // Sending takes time, so no player is always served first.
        let first = PlayerId(change.play.target().0 % self.data_agents.len().max(1) as u32);
        for (_, agent) in self.data_agents.range_mut(first..) {
            agent.report(notice, Content::Change(change), out);
        }
        for (_, agent) in self.data_agents.range_mut(..first) {
            agent.report(notice, Content::Change(change), out);
        }
        self.lull = Some(now + LULL);
    }

    fn send_snapshot(&mut self, now: Time, player: PlayerId, out: &mut Out) {
        if let Some(agent) = self.data_agents.get_mut(&player) {
            let notice = self.arbiter.announce(now, None);
            agent.report(notice, Content::Snapshot(self.world.clone()), out);
        }
    }
}

impl Node for Server {
    type Message = Message;
    type Event = Event;

    fn receive(&mut self, now: Time, from: NodeId, message: Message, out: &mut Out) {
        match message {
            Message::Subscribe(player, route) => {
                self.arbiter.admit(player, route);
                if !self.data_agents.contains_key(&player) {
                    self.data_agents
                        .insert(player, DataAgent::new(player, from));
                    self.send_snapshot(now, player, out);
                    // Its notice tells the other agents who is slowest now.
                    self.lull.get_or_insert(now + LULL);
                }
            }
            Message::Unsubscribe(player) => {
                self.arbiter.remove(player);
                self.data_agents.remove(&player);
            }
            Message::Forward(stamped) => self.arbiter.receive(now, stamped),
            Message::Refresh(player) => self.send_snapshot(now, player, out),
            Message::Probe(sent) => out.send(from, Message::Echo(sent)),
            _ => {}
        }
        self.plan_turn(now);
    }

    fn wake(&mut self, now: Time, out: &mut Out) {
        if self.turn.take_if(|turn| *turn <= now).is_some() {
            while let Some(outcome) = self.arbiter.poll(now) {
                match outcome {
                    Outcome::Run(run) => self.execute(now, run, out),
                    Outcome::Dropped(player, deed) => out.log(Event::Drop(player, deed)),
                }
            }
            self.plan_turn(now);
        }
        if self.lull.take_if(|lull| *lull <= now).is_some() {
            let notice = self.arbiter.announce(now, None);
            for agent in self.data_agents.values_mut() {
                agent.report(notice, Content::Lull, out);
            }
        }
    }

    fn deadline(&self) -> Option<Time> {
        self.turn.into_iter().chain(self.lull).min()
    }

    fn finish(&self, out: &mut Out) {
        let standing = self.world.standing.iter().copied().collect();
        out.log(Event::State(None, standing));
    }
}
