//! The distributed game server (DGS): the only writer of one region of the world.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::data_agent::DataAgents;
use super::message::{Content, Lease, Message, Request};
use super::object_store::ObjectStore;
use super::plane::{Point, RegionId, RegionMap};
use super::world::{Command, Move, Object, ObjectId};
use super::{Event, Out};
use crate::node::{Node, NodeId, earlier};
use crate::{Arbiter, Cause, Outcome, PlayerId, Rules, Span, Time};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ServerSetup {
    pub rules: Rules,
    /// If set, actions run only at multiples of it.
    pub tick: Option<Span>,
    pub region_map: RegionMap,
    pub region: RegionId,
    /// The side of a typical subscription, which sizes the search for what is near.
    pub view: i32,
    /// The tanks that start here.
    pub objects: Vec<Object>,
    /// If set, an agent host that is silent for this long is taken for dead.
    pub silence: Option<Span>,
}

pub(super) struct Server {
    setup: ServerSetup,
    arbiter: Arbiter<Command>,
    object_store: ObjectStore,
    data_agents: DataAgents,
    /// For each tank here, the number of the last command that drove it.
    driven: FxHashMap<PlayerId, u64>,
    /// Where each tank that left went.
    departed: FxHashMap<PlayerId, RegionId>,
    last_heard: BTreeMap<NodeId, Time>,
    changes: usize,
    /// When the arbiter is next polled.
    turn: Option<Time>,
    /// When to look for silent hosts.
    roll_call: Option<Time>,
}

/// A command whose turn has come.
struct Turn {
    player: PlayerId,
    command: Command,
    stamp: Time,
    own_queue: bool,
    cause: Option<Cause>,
}

impl Server {
    pub fn new(mut setup: ServerSetup) -> Self {
        let mut object_store = ObjectStore::new(setup.view / 2);
        for object in std::mem::take(&mut setup.objects) {
            object_store.set(object.id, Some(object));
        }
        Self {
            arbiter: Arbiter::new(setup.rules),
            object_store,
            data_agents: DataAgents::new(setup.view / 2),
            driven: FxHashMap::default(),
            departed: FxHashMap::default(),
            last_heard: BTreeMap::new(),
            changes: 0,
            turn: None,
            roll_call: None,
            setup,
        }
    }

    fn plan_turn(&mut self, now: Time) {
        // A tick that has come is not put off by a message that arrives before it is served.
        if self.setup.tick.is_some() && self.turn.is_some_and(|turn| turn <= now) {
            return;
        }
        self.turn = self.arbiter.deadline().map(|due| match self.setup.tick {
            None => due,
            Some(tick) => {
                let due = due.max(now);
                due + Span::from_nanos((-due.nanos()).rem_euclid(tick.nanos()))
            }
        });
    }

    fn route(&self, request: &Request, out: &mut Out) {
        let here = Some(self.setup.region);
        let routed = self
            .setup
            .region_map
            .route(here, request.area, &request.avoid);
        if let Some(piece) = routed.accepted {
            out.send_reliably(request.home, Message::Accept(request.query, piece));
        }
        for (owner, area) in routed.onward {
            let piece = Request {
                area,
                ..request.clone()
            };
            out.send_reliably(owner.server(), Message::Request(piece));
        }
    }

    fn execute(&mut self, now: Time, turn: Turn, out: &mut Out) {
        let Turn {
            player, command, ..
        } = turn;
        let (id, after) = match command.play {
            Move::Place(target) => {
                let (id, at, team) = (ObjectId::Target(target), command.at, None);
                (id, Some(Object { id, at, team }))
            }
            Move::Claim(target) => (ObjectId::Target(target), None),
            Move::Drive(to) => match self.object_store.get(ObjectId::Tank(player)) {
                Some(tank) if self.driven.get(&player) < Some(&command.number) => {
                    (tank.id, self.drive(player, command.number, tank, to, out))
                }
                // It followed its tank here, and a later one came the direct way.
                Some(_) => return out.log(Event::Drop(player, command)),
                None => return self.follow(player, command, out),
            },
        };
        // The first claim removes a target; the others change nothing.
        let took_effect = self.object_store.get(id) != after;
        out.log(Event::Execute {
            player,
            command,
            took_effect,
            stamp: turn.stamp,
            own_queue: turn.own_queue,
        });
        if took_effect {
            self.change(now, id, after, turn.cause, out);
        }
    }

    /// The tank at its new place, unless that is in another region, to which it is then handed.
    fn drive(
        &mut self,
        player: PlayerId,
        number: u64,
        tank: Object,
        to: Point,
        out: &mut Out,
    ) -> Option<Object> {
        self.driven.insert(player, number);
        let moved = Object { at: to, ..tank };
        let Some(owner) = self.setup.region_map.owner(to) else {
            return Some(tank);
        };
        if owner == self.setup.region {
            return Some(moved);
        }
        self.departed.insert(player, owner);
        out.log(Event::HandedOver(player));
        out.send_reliably(owner.server(), Message::HandOver(moved, number));
        None
    }

    fn follow(&self, player: PlayerId, command: Command, out: &mut Out) {
        match self.departed.get(&player) {
            Some(owner) => out.send_reliably(owner.server(), Message::Follow(player, command)),
            None => out.log(Event::Drop(player, command)),
        }
    }

    fn change(
        &mut self,
        now: Time,
        id: ObjectId,
        after: Option<Object>,
        cause: Option<Cause>,
        out: &mut Out,
    ) {
        let before = self.object_store.set(id, after);
        let mut witnesses = self.data_agents.witnesses(before, after);
        let notice = match (id, after) {
            (ObjectId::Target(target), Some(_)) => {
                let players = witnesses.iter().map(|(lease, _)| lease.0);
                self.arbiter.offer(now, target.appearance(), cause, players)
            }
            _ => self.arbiter.announce(now, cause),
        };
        let notice = Arc::new(notice);
        // Sending takes time, so no player is always served first. Placements and claims alternate,
        // hence the halving.
        self.changes += 1;
        let first = self.changes / 2 % witnesses.len().max(1);
        witnesses.rotate_left(first);
        for (lease, change) in witnesses {
            (self.data_agents).report(now, lease, &notice, Content::Change(change), out);
        }
    }

    fn tell(&mut self, now: Time, lease: Lease, content: Content, out: &mut Out) {
        let notice = Arc::new(self.arbiter.announce(now, None));
        self.data_agents.report(now, lease, &notice, content, out);
    }

    fn recall(&mut self, lease: Lease) {
        self.arbiter.remove(lease.0);
        self.data_agents.recall(lease);
    }

    /// Stops waiting for the players of hosts that have fallen silent.
    fn evict_the_silent(&mut self, now: Time, silence: Span, out: &mut Out) {
        let silent = self
            .last_heard
            .extract_if(.., |_, heard| *heard + silence <= now);
        for (host, _) in silent.collect::<Vec<_>>() {
            for lease in self.data_agents.from(host) {
                self.recall(lease);
                out.send_reliably(host, Message::Evicted(lease));
            }
        }
        self.roll_call = self.last_heard.values().min().map(|&it| it + silence);
    }
}

impl Node for Server {
    type Message = Message;
    type Event = Event;

    fn receive(&mut self, now: Time, from: NodeId, message: Message, out: &mut Out) {
        if let Some(silence) = self.setup.silence {
            self.last_heard.insert(from, now);
            self.roll_call.get_or_insert(now + silence);
        }
        match message {
            Message::Request(request) => self.route(&request, out),
            Message::Dispatch(lease, filter, route) => {
                self.arbiter.admit(lease.0, *route);
                for content in self
                    .data_agents
                    .dispatch(lease, from, filter, &self.object_store)
                {
                    self.tell(now, lease, content, out);
                }
            }
            Message::Recall(lease) => self.recall(lease),
            Message::Forward(stamped) => self.arbiter.receive(now, stamped),
            Message::Refresh(lease) => {
                if let Some(filter) = self.data_agents.filter(lease) {
                    let snapshot = Content::Snapshot(self.object_store.matching(&filter));
                    self.tell(now, lease, snapshot, out);
                }
            }
            Message::HandOver(tank, number) => {
                if let ObjectId::Tank(player) = tank.id {
                    self.driven.insert(player, number);
                    out.log(Event::TookOver(player));
                    self.change(now, tank.id, Some(tank), None, out);
                }
            }
            Message::Follow(player, command) => {
                let turn = Turn {
                    player,
                    command,
                    stamp: now,
                    own_queue: false,
                    cause: None,
                };
                self.execute(now, turn, out);
            }
            Message::Probe(sent) => out.send(from, Message::Echo(sent)),
            _ => {}
        }
        self.plan_turn(now);
    }

    fn wake(&mut self, now: Time, out: &mut Out) {
        if let Some(silence) = self.setup.silence
            && self.roll_call.is_some_and(|due| due <= now)
        {
            self.evict_the_silent(now, silence, out);
            self.plan_turn(now);
        }
        if self.turn.take_if(|turn| *turn <= now).is_some() {
            while let Some(outcome) = self.arbiter.poll(now) {
                match outcome {
                    Outcome::Run(run) => {
                        let turn = Turn {
                            player: Lease(run.player).player(),
                            command: run.body,
                            stamp: run.stamp,
                            own_queue: run.queue.is_some(),
                            cause: Some(run.cause),
                        };
                        self.execute(now, turn, out);
                    }
                    Outcome::Dropped(seat, command) => {
                        out.log(Event::Drop(Lease(seat).player(), command))
                    }
                }
            }
            self.plan_turn(now);
        }
        while let Some(lease) = self.data_agents.next_lull(now) {
            self.tell(now, lease, Content::Lull, out);
        }
    }

    fn deadline(&self) -> Option<Time> {
        let own = earlier(self.turn, self.roll_call);
        earlier(own, self.data_agents.deadline())
    }

    fn finish(&self, out: &mut Out) {
        out.log(Event::Owns(self.object_store.all()));
    }
}
