//! A player: places targets in turn, claims each one that it sees appear, and drives its tank.

use std::collections::{BTreeMap, BTreeSet};

use fairlag_net::agenda::Agenda;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde::{Deserialize, Serialize};

use super::message::{Change, Content, Message, Source, Update};
use super::plane::{Point, Rect};
use super::replica::Replica;
use super::tank::{Tank, TankSetup};
use super::world::{Command, Filter, Interest, Move, Object, ObjectId, TargetId};
use super::{Cheat, Event, Out};
use crate::node::{Node, NodeId, earlier};
use crate::{Action, PlayerId, Span, Time};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClientSetup {
    pub player: PlayerId,
    pub agent: NodeId,
    pub seed: u64,
    /// σ is drawn uniformly between these.
    pub reaction: (Span, Span),
    pub join: Time,
    pub leave: Option<Time>,
    pub placements: Vec<(Time, TargetId)>,
    /// How long an update may be overtaken before it counts as lost.
    pub patience: Span,
    pub cheat: Cheat,
    pub world: Rect,
    pub interest: Interest,
    /// Without one, the player sees the whole world.
    pub tank: Option<TankSetup>,
    /// Subscribes to the whole world whatever it sees, as in a game without data agents.
    pub hears_all: bool,
}

pub(super) struct Client {
    setup: ClientSetup,
    agenda: Agenda<Task>,
    tank: Option<Tank>,
    replicas: BTreeMap<Source, Replica>,
    ended: BTreeSet<Source>,
    next_number: u64,
    heartbeat: Option<Span>,
    /// Absent until a game server has been heard from, and so knows this player.
    last_sent: Option<Time>,
    has_left: bool,
}

enum Task {
    Join,
    Leave,
    Drive,
    Place(TargetId),
    Skip(Claim),
    Claim(Claim, Option<u64>),
    Echo(Time),
    /// Asks for a snapshot if a change up to this serial is still missing.
    Audit(Source, u64),
}

#[derive(Clone, Copy)]
struct Claim {
    target: TargetId,
    at: Point,
    seen: Time,
    due: Time,
}

/// What a random number is for.
enum Draw {
    Reaction(TargetId),
    Place(TargetId),
    Phase,
    Steering,
}

impl ClientSetup {
    /// Depends only on seed, player and purpose, so every cell and engine poses the same contests.
    fn random(&self, purpose: Draw) -> Pcg64Mcg {
        let (kind, number) = match purpose {
            Draw::Reaction(target) => (0, target.0),
            Draw::Place(target) => (1, target.0),
            Draw::Phase => (2, 0),
            Draw::Steering => (3, 0),
        };
        let stream = kind << 62 | u64::from(self.player.0) << 32 | u64::from(number);
        Pcg64Mcg::seed_from_u64(Pcg64Mcg::seed_from_u64(self.seed).random::<u64>() ^ stream)
    }

    fn span(&self, purpose: Draw, least: Span, most: Span) -> Span {
        Span::from_nanos(
            self.random(purpose)
                .random_range(least.nanos()..=most.nanos()),
        )
    }
}

impl Client {
    pub fn new(mut setup: ClientSetup) -> Self {
        let mut agenda = Agenda::default();
        agenda.add(setup.join, Task::Join);
        if let Some(leave) = setup.leave {
            agenda.add(leave, Task::Leave);
        }
        for (at, target) in std::mem::take(&mut setup.placements) {
            agenda.add(at, Task::Place(target));
        }
        let tank = setup.tank.map(|tank| {
            let phase = setup.span(Draw::Phase, Span::ZERO, tank.step);
            agenda.add(setup.join + phase, Task::Drive);
            Tank::new(tank, setup.world, setup.random(Draw::Steering).random())
        });
        Self {
            setup,
            agenda,
            tank,
            replicas: BTreeMap::new(),
            ended: BTreeSet::new(),
            next_number: 0,
            heartbeat: None,
            last_sent: None,
            has_left: false,
        }
    }

    fn view(&self) -> Rect {
        self.tank.as_ref().map_or(self.setup.world, Tank::view)
    }

    fn filter(&self) -> Filter {
        let setup = &self.setup;
        Filter {
            player: setup.player,
            area: if setup.hears_all {
                setup.world
            } else {
                self.view()
            },
            interest: setup.interest,
        }
    }

    /// Logs the player's view, which a subscription to the whole world does not show.
    fn log_view(&self, out: &mut Out) {
        let area = self.view();
        out.log(Event::Looks(Filter {
            area,
            ..self.filter()
        }));
    }

    fn learn(&mut self, now: Time, update: &Update, out: &mut Out) {
        if self.last_sent.is_none() {
            // Players who join together must not beat in step.
            let interval = self.heartbeat.unwrap_or_default();
            self.last_sent = Some(now - self.setup.span(Draw::Phase, Span::ZERO, interval));
        }
        let replica = self.replicas.entry(update.source).or_default();
        let is_fresh = replica.learn(update);
        if !replica.is_complete_to(update.serial) {
            let audit = Task::Audit(update.source, update.serial);
            self.agenda.add(now + self.setup.patience, audit);
        }
        let player = self.setup.player;
        match update.content {
            Content::Change(Change::Claimed(it)) => {
                out.log(Event::Receive(player, Move::Claim(it)))
            }
            Content::Change(Change::Placed(Object {
                id: ObjectId::Target(target),
                at,
                ..
            })) => {
                out.log(Event::Receive(player, Move::Place(target)));
                if is_fresh {
                    self.react(now, target, at);
                }
            }
            _ => {}
        }
    }

    fn react(&mut self, seen: Time, target: TargetId, at: Point) {
        let (least, most) = self.setup.reaction;
        let due = seen + self.setup.span(Draw::Reaction(target), least, most);
        let claim = Claim {
            target,
            at,
            seen,
            due,
        };
        match self.setup.cheat.skip_ahead {
            Span::ZERO => self.agenda.add(due, Task::Claim(claim, None)),
            ahead => self.agenda.add(seen.max(due - ahead), Task::Skip(claim)),
        }
    }

    fn perform(&mut self, now: Time, task: Task, out: &mut Out) {
        let agent = self.setup.agent;
        match task {
            Task::Join => {
                out.send_reliably(agent, Message::Look(self.filter()));
                self.log_view(out);
            }
            Task::Leave => {
                out.send_reliably(agent, Message::Leave);
                self.has_left = true;
            }
            Task::Drive => self.drive(now, out),
            Task::Place(target) => {
                let number = self.take_number();
                let action = self.act(now, number, Move::Place(target), self.place(target), out);
                self.send(now, action, out);
            }
            Task::Skip(claim) | Task::Claim(claim, None) if !self.view().contains(claim.at) => {}
            Task::Skip(claim) => {
                let skipped = Some(self.take_number());
                self.beat(now, out);
                self.agenda.add(claim.due, Task::Claim(claim, skipped));
            }
            Task::Claim(claim, skipped) => {
                let Claim {
                    target, at, seen, ..
                } = claim;
                let number = skipped.unwrap_or_else(|| self.take_number());
                let action = self.act(now, number, Move::Claim(target), at, out);
                let reaction = now - seen - self.setup.cheat.understate;
                self.send(now, action.answering(target.appearance(), reaction), out);
                if skipped.is_some() && self.setup.cheat.hedges {
                    self.perform(now, Task::Claim(claim, None), out);
                }
            }
            Task::Echo(sent) => out.send(agent, Message::Echo(sent)),
            Task::Audit(source, serial) => {
                let replica = self.replicas.get_mut(&source);
                let Some(replica) = replica.filter(|it| !it.is_complete_to(serial)) else {
                    return;
                };
                if !std::mem::replace(&mut replica.awaits_snapshot, true) {
                    out.send_reliably(agent, Message::Missed(source));
                }
                // The snapshot on its way may be older than this gap.
                self.agenda.add(now + self.setup.patience, task);
            }
        }
    }

    /// Somewhere in the middle of the view, which will still be subscribed when the command arrives.
    fn place(&self, target: TargetId) -> Point {
        let world = self.setup.world;
        let near = |tank: &Tank| world.around(tank.commanded, tank.setup.view / 2);
        let area = self.tank.as_ref().map_or(world, near);
        let mut random = self.setup.random(Draw::Place(target));
        Point {
            x: random.random_range(area.x0..area.x1),
            y: random.random_range(area.y0..area.y1),
        }
    }

    fn drive(&mut self, now: Time, out: &mut Out) {
        let (before, view) = (self.filter(), self.view());
        let Some(tank) = self.tank.as_mut().filter(|tank| now < tank.setup.until) else {
            return;
        };
        self.agenda.add(now + tank.setup.step, Task::Drive);
        let own = ObjectId::Tank(self.setup.player);
        // While it changes owner the tank may show in neither region, or in both.
        let sightings = self.replicas.values().filter_map(|it| it.get(own));
        let Some(seen) = sightings.min_by_key(|it| it.at.distance(tank.commanded)) else {
            return;
        };
        let to = tank.steer(seen.at);
        let number = self.take_number();
        let action = self.act(now, number, Move::Drive(to), seen.at, out);
        self.send(now, action, out);
        if self.filter() != before {
            out.send_reliably(self.setup.agent, Message::Look(self.filter()));
        }
        if self.view() != view {
            self.log_view(out);
        }
    }

    fn take_number(&mut self) -> u64 {
        self.next_number += 1;
        self.next_number - 1
    }

    fn act(&self, now: Time, number: u64, play: Move, at: Point, out: &mut Out) -> Action<Command> {
        let command = Command { number, play, at };
        out.log(Event::Send(self.setup.player, command));
        Action::new(number, now - self.setup.cheat.understate, command)
    }

    fn beat(&mut self, now: Time, out: &mut Out) {
        let heartbeat = Action::heartbeat(self.take_number(), now);
        self.send(now, heartbeat, out);
    }

    fn send(&mut self, now: Time, action: Action<Command>, out: &mut Out) {
        out.send(self.setup.agent, Message::Act(action));
        self.last_sent = Some(now);
    }

    fn next_beat(&self) -> Option<Time> {
        Some(self.last_sent? + self.heartbeat?)
    }
}

impl Node for Client {
    type Message = Message;
    type Event = Event;

    fn receive(&mut self, now: Time, _from: NodeId, message: Message, out: &mut Out) {
        match message {
            _ if self.has_left => {}
            Message::Update(update) if !self.ended.contains(&update.source) => {
                self.learn(now, &update, out)
            }
            Message::Ended(source) => {
                self.replicas.remove(&source);
                self.ended.insert(source);
            }
            Message::Heartbeat(interval) => self.heartbeat = Some(interval),
            Message::Probe(sent) => {
                let due = now + self.setup.cheat.slow_probes;
                self.agenda.add(due, Task::Echo(sent));
            }
            _ => {}
        }
    }

    fn wake(&mut self, now: Time, out: &mut Out) {
        while !self.has_left
            && let Some((_, task)) = self.agenda.take(now)
        {
            self.perform(now, task, out);
        }
        if !self.has_left && self.next_beat().is_some_and(|due| due <= now) {
            self.beat(now, out);
        }
    }

    fn deadline(&self) -> Option<Time> {
        earlier(self.agenda.deadline(), self.next_beat()).filter(|_| !self.has_left)
    }

    fn finish(&self, out: &mut Out) {
        if self.last_sent.is_some() && !self.has_left {
            let mut objects: Vec<_> = self.replicas.values().flat_map(Replica::objects).collect();
            objects.sort_by_key(|object| object.id);
            out.log(Event::Sees(self.filter(), objects));
        }
    }
}
