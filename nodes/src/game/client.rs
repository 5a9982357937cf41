//! A player: places targets in turn, and claims each one that it sees appear.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde::{Deserialize, Serialize};

use super::message::{Content, Message, News};
use super::replica::Replica;
use super::world::{Move, TargetId};
use super::{Deed, Event, Out};
use crate::agenda::Agenda;
use crate::node::{Node, NodeId};
use crate::{Action, PlayerId, Route, Rules, Span, Time};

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
}

/// How a client lies. The default is honest.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Cheat {
    /// Taken off the send times and reaction times that it reports.
    understate: Span,
    /// How long before a claim it skips a number, to fill that with the claim.
    skip_ahead: Span,
    /// How long it sits on each probe.
    slow_probes: Span,
}

impl Cheat {
    /// Back-dates by whatever means `rules` leave open, and answers probes late.
    pub fn new(backdate: Span, slow_probes: Span, rules: &Rules, route: &Route) -> Self {
        // Only with heartbeats is there something to overtake a claim, and only for W.
        let heartbeat = rules.policy.heartbeat(route);
        let room = heartbeat.map_or(Span::ZERO, |_| route.gap_wait(rules.margin));
        Self {
            understate: backdate,
            skip_ahead: backdate.min(room),
            slow_probes,
        }
    }
}

pub(super) struct Client {
    setup: ClientSetup,
    agenda: Agenda<Task>,
    replica: Replica,
    next_number: u64,
    heartbeat: Option<Span>,
    /// Absent until the server has been heard from, and so knows this player.
    last_sent: Option<Time>,
    awaits_snapshot: bool,
    has_left: bool,
}

enum Task {
    Join,
    Leave,
    Place(TargetId),
    Skip(Claim),
    Claim(Claim, Option<u64>),
    Echo(Time),
    /// Asks for a snapshot if a change up to this serial is still missing.
    Audit(u64),
}

#[derive(Clone, Copy)]
struct Claim {
    target: TargetId,
    seen: Time,
    due: Time,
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
        Self {
            setup,
            agenda,
            replica: Replica::default(),
            next_number: 0,
            heartbeat: None,
            last_sent: None,
            awaits_snapshot: false,
            has_left: false,
        }
    }

    /// Depends only on seed, player and target, so every cell and engine poses the same contests.
    fn draw(&self, target: TargetId, least: Span, most: Span) -> Span {
        let stream = u64::from(self.setup.player.0) << 32 | u64::from(target.0);
        let seed = Pcg64Mcg::seed_from_u64(self.setup.seed).random::<u64>() ^ stream;
        let nanos = Pcg64Mcg::seed_from_u64(seed).random_range(least.nanos()..=most.nanos());
        Span::from_nanos(nanos)
    }

    fn learn(&mut self, now: Time, news: &News, out: &mut Out) {
        if self.last_sent.is_none() {
            // Players who join together must not beat in step.
            let interval = self.heartbeat.unwrap_or_default();
            self.last_sent = Some(now - self.draw(TargetId(u32::MAX), Span::ZERO, interval));
        }
        match &news.content {
            Content::Change(change) => out.log(Event::Receive(self.setup.player, change.play)),
            Content::Snapshot(_) => self.awaits_snapshot = false,
            Content::Lull => {}
        }
        if let Some(Move::Place(target)) = self.replica.learn(news) {
            let (least, most) = self.setup.reaction;
            let (seen, due) = (now, now + self.draw(target, least, most));
            let claim = Claim { target, seen, due };
            match self.setup.cheat.skip_ahead {
                Span::ZERO => self.agenda.add(due, Task::Claim(claim, None)),
                ahead => self.agenda.add(now.max(due - ahead), Task::Skip(claim)),
            }
        }
        if !self.replica.is_complete_to(news.serial) {
            let due = now + self.setup.patience;
            self.agenda.add(due, Task::Audit(news.serial));
        }
    }

    fn perform(&mut self, now: Time, task: Task, out: &mut Out) {
        let agent = self.setup.agent;
        match task {
            Task::Join => out.send_reliably(agent, Message::Join),
            Task::Leave => {
                out.send_reliably(agent, Message::Leave);
                self.has_left = true;
            }
            Task::Place(target) => {
                let number = self.take_number();
                let action = self.act(now, number, Move::Place(target), out);
                self.send(now, action, out);
            }
            Task::Skip(claim) => {
                let skipped = Some(self.take_number());
                self.beat(now, out);
                self.agenda.add(claim.due, Task::Claim(claim, skipped));
            }
            Task::Claim(Claim { target, seen, .. }, skipped) => {
                let number = skipped.unwrap_or_else(|| self.take_number());
                let action = self.act(now, number, Move::Claim(target), out);
                let reaction = now - seen - self.setup.cheat.understate;
                self.send(now, action.answering(target.appearance(), reaction), out);
            }
            Task::Echo(sent) => out.send(agent, Message::Echo(sent)),
            Task::Audit(serial) if self.replica.is_complete_to(serial) => {}
            Task::Audit(_) => {
                if !std::mem::replace(&mut self.awaits_snapshot, true) {
                    out.send_reliably(agent, Message::Missed);
                }
                // The snapshot on its way may be older than this gap.
                self.agenda.add(now + self.setup.patience, task);
            }
        }
    }

    fn take_number(&mut self) -> u64 {
        self.next_number += 1;
        self.next_number - 1
    }

    fn act(&self, now: Time, number: u64, play: Move, out: &mut Out) -> Action<Deed> {
        let deed = Deed { number, play };
        out.log(Event::Send(self.setup.player, deed));
        Action::new(number, now - self.setup.cheat.understate, deed)
    }

    fn beat(&mut self, now: Time, out: &mut Out) {
        let heartbeat = Action::heartbeat(self.take_number(), now);
        self.send(now, heartbeat, out);
    }

    fn send(&mut self, now: Time, action: Action<Deed>, out: &mut Out) {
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
            Message::News(news) => self.learn(now, &news, out),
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
        let due = self.agenda.deadline().into_iter().chain(self.next_beat());
        due.min().filter(|_| !self.has_left)
    }

    fn finish(&self, out: &mut Out) {
        if self.last_sent.is_some() && !self.has_left {
            out.log(Event::State(
                Some(self.setup.player),
                self.replica.standing(),
            ));
        }
    }
}
