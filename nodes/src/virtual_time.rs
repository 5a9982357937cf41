//! Internal. Drives nodes in virtual time, where computing takes no time at all.

use std::collections::{BTreeMap, HashMap};

use postcard::ser_flavors::Size;

use crate::agenda::Agenda;
use crate::node::{Delivery, Node, NodeId, Output};
use crate::{Span, Time};

/// What happens to packets between nodes. Each call's `now` is at least the last one's.
pub trait Network {
    /// When a packet sent now has crossed the path, unless it is lost.
    fn cross(&mut self, now: Time, from: NodeId, to: NodeId) -> Option<Time>;

    /// When a packet that has just crossed leaves the path's bottleneck, unless that is full.
    fn queue(
        &mut self,
        now: Time,
        _from: NodeId,
        _to: NodeId,
        _payload_bytes: impl FnOnce() -> usize,
    ) -> Option<Time> {
        Some(now)
    }

    /// How long a sender takes to notice that a reliable message was lost.
    fn retry_after(&self, from: NodeId, to: NodeId) -> Span;
}

pub struct Simulation<N: Node, W> {
    members: Vec<Member<N>>,
    network: W,
    agenda: Agenda<Task<N::Message>>,
    streams: HashMap<(NodeId, NodeId), Stream<N::Message>>,
    out: Output<N>,
    delivered: u64,
}

struct Member<N> {
    node: N,
    clock_offset: Span,
    /// The earliest `Task::Wake` for this node on the agenda.
    alarm: Option<Time>,
}

enum Task<M> {
    Wake(NodeId),
    Send(Packet<M>),
    Queue(Packet<M>),
    Deliver(Packet<M>),
}

struct Packet<M> {
    from: NodeId,
    to: NodeId,
    /// Its place in the stream, if it is reliable.
    place: Option<u64>,
    message: M,
}

/// The reliable messages from one node to another.
struct Stream<M> {
    sent: u64,
    delivered: u64,
    early: BTreeMap<u64, M>,
}

impl<N: Node, W: Network> Simulation<N, W> {
    /// Starts at time zero. Each node comes with how far its clock is ahead; its position is its id.
    pub fn new(nodes: impl IntoIterator<Item = (N, Span)>, network: W) -> Self {
        let members = nodes.into_iter().map(|(node, clock_offset)| Member {
            node,
            clock_offset,
            alarm: None,
        });
        let mut simulation = Self {
            members: members.collect(),
            network,
            agenda: Agenda::default(),
            streams: HashMap::new(),
            out: Output::<N>::default(),
            delivered: 0,
        };
        for id in (0..).take(simulation.members.len()) {
            simulation.set_alarm(Time::ZERO, NodeId(id));
        }
        simulation
    }

    /// Runs to `end`, logs each event at its true time, and counts the messages delivered.
    pub fn run(mut self, end: Time, mut log: impl FnMut(Time, NodeId, N::Event)) -> u64 {
        while let Some((now, task)) = self.agenda.take(end) {
            match task {
                Task::Wake(id) if self.members[id.index()].alarm == Some(now) => {
                    self.members[id.index()].alarm = None;
                    self.step(now, id, None, &mut log);
                }
                Task::Wake(_) => {}
                Task::Send(packet) => self.send(now, packet),
                Task::Queue(packet) => self.queue(now, packet, &mut log),
                Task::Deliver(packet) => self.deliver(now, packet, &mut log),
            }
        }
        for (id, member) in (0..).zip(&self.members) {
            member.node.finish(&mut self.out);
            for event in self.out.events.drain(..) {
                log(end, NodeId(id), event);
            }
        }
        self.delivered
    }

    fn send(&mut self, now: Time, packet: Packet<N::Message>) {
        match self.network.cross(now, packet.from, packet.to) {
            Some(crossed) => self.agenda.add(crossed, Task::Queue(packet)),
            None => self.lose(now, packet),
        }
    }

    fn queue(
        &mut self,
        now: Time,
        packet: Packet<N::Message>,
        log: &mut impl FnMut(Time, NodeId, N::Event),
    ) {
        let size = || {
            postcard::serialize_with_flavor(&packet.message, Size::default())
                .expect("counting bytes cannot fail")
        };
        match self.network.queue(now, packet.from, packet.to, size) {
            Some(arrival) if arrival <= now => self.deliver(now, packet, log),
            Some(arrival) => self.agenda.add(arrival, Task::Deliver(packet)),
            None => self.lose(now, packet),
        }
    }

    fn lose(&mut self, now: Time, packet: Packet<N::Message>) {
        if packet.place.is_some() {
            let retry = now + self.network.retry_after(packet.from, packet.to);
            self.agenda.add(retry, Task::Send(packet));
        }
    }

    fn deliver(
        &mut self,
        now: Time,
        packet: Packet<N::Message>,
        log: &mut impl FnMut(Time, NodeId, N::Event),
    ) {
        let Packet { from, to, .. } = packet;
        let Some(place) = packet.place else {
            return self.step(now, to, Some((from, packet.message)), log);
        };
        self.stream(from, to).early.insert(place, packet.message);
        loop {
            let stream = self.stream(from, to);
            let Some(message) = stream.early.remove(&stream.delivered) else {
                break;
            };
            stream.delivered += 1;
            self.step(now, to, Some((from, message)), log);
        }
    }

    fn step(
        &mut self,
        now: Time,
        id: NodeId,
        input: Option<(NodeId, N::Message)>,
        log: &mut impl FnMut(Time, NodeId, N::Event),
    ) {
        let member = &mut self.members[id.index()];
        let local = now + member.clock_offset;
        if let Some((from, message)) = input {
            self.delivered += 1;
            member.node.receive(local, from, message, &mut self.out);
        }
        if member.node.deadline().is_some_and(|due| due <= local) {
            member.node.wake(local, &mut self.out);
        }
        for event in self.out.events.drain(..) {
            log(now, id, event);
        }
        let mut messages = std::mem::take(&mut self.out.messages);
        for (to, delivery, message) in messages.drain(..) {
            let place = (delivery == Delivery::Reliable).then(|| {
                let stream = self.stream(id, to);
                stream.sent += 1;
                stream.sent - 1
            });
            let packet = Packet {
                from: id,
                to,
                place,
                message,
            };
            self.send(now, packet);
        }
        self.out.messages = messages;
        self.set_alarm(now, id);
    }

    fn set_alarm(&mut self, now: Time, id: NodeId) {
        let member = &mut self.members[id.index()];
        let Some(deadline) = member.node.deadline() else {
            return;
        };
        let due = now.max(deadline - member.clock_offset);
        if member.alarm.is_none_or(|alarm| due < alarm) {
            member.alarm = Some(due);
            self.agenda.add(due, Task::Wake(id));
        }
    }

    fn stream(&mut self, from: NodeId, to: NodeId) -> &mut Stream<N::Message> {
        self.streams.entry((from, to)).or_insert_with(|| Stream {
            sent: 0,
            delivered: 0,
            early: BTreeMap::new(),
        })
    }
}
