//! Internal. Drives nodes in virtual time, where computing takes no time at all.

mod packet;
pub(crate) mod recovery;
#[cfg(test)]
pub(crate) mod tests;

use std::collections::BTreeMap;
use std::ops::Range;

use fairlag_net::agenda::{Agenda, Ticket, Turn};
use postcard::ser_flavors::Size;
use rustc_hash::FxHashMap;

use crate::node::{Delivery, Node, NodeId, Output, Traffic};
use crate::{Span, Time};
use packet::Header;
pub use packet::Packet;
pub use recovery::RoundTrip;

/// Carries packets `P` between nodes. Time never goes back from one call to the next.
pub trait Network<P> {
    /// Gives the packet back if it is lost at once.
    fn push(&mut self, now: Time, from: NodeId, to: NodeId, bytes: usize, packet: P) -> Option<P>;

    /// The next packet that arrives, or is lost on its way, no later than `last`. Clones of a packet
    /// may arrive too, but their loss is not reported.
    fn poll(&mut self, last: Turn) -> Option<(Time, Outcome<P>)>;

    /// Orders a task of the caller's among whatever the network has to do at the same instant.
    fn ticket(&mut self) -> Ticket;

    /// When a probe sent now would arrive, unless it is lost. It waits in no queue.
    fn probe(&mut self, now: Time, from: NodeId, to: NodeId) -> Option<Time>;

    /// From this follows when a sender notices that a reliable message was lost.
    fn round_trip(&self, now: Time, from: NodeId, to: NodeId) -> RoundTrip;
}

pub enum Outcome<P> {
    Arrived(P),
    Lost(P),
}

pub struct Simulation<N: Node, W> {
    members: Vec<Member<N>>,
    network: W,
    /// Its tickets are the network's.
    agenda: Agenda<Task<N>>,
    streams: FxHashMap<(NodeId, NodeId), Stream<N::Message>>,
    /// By sender and receiver.
    losses: FxHashMap<(NodeId, NodeId), Losses<N::Message>>,
    out: Output<N>,
    counted: Range<Time>,
}

struct Member<N: Node> {
    /// Absent while it has crashed.
    node: Option<N>,
    incarnation: u32,
    clock_offset: Span,
    /// The earliest `Task::Wake` for this node on the agenda.
    alarm: Option<Time>,
    stored: BTreeMap<Vec<u8>, N::Event>,
    traffic: Traffic,
}

enum Task<N: Node> {
    Wake(NodeId),
    /// Sender and receiver.
    Probe(NodeId, NodeId),
    Resend(Packet<N::Message>),
    Crash(NodeId),
    Restart(NodeId, Box<N>),
}

/// Reliable messages that were lost, and that their sender does not yet know to be.
struct Losses<M> {
    packets: Vec<Packet<M>>,
    /// When the sender next probes, and how often it has done so in vain.
    probe: Time,
    probes: u32,
}

/// The reliable messages from one node to another.
struct Stream<M> {
    sent: u64,
    delivered: u64,
    early: BTreeMap<u64, (Header, M)>,
}

impl<M> Stream<M> {
    /// Gives the message back if it is the next, and otherwise keeps it until it is.
    fn receive(&mut self, place: u64, message: (Header, M)) -> Option<(Header, M)> {
        if place != self.delivered {
            self.early.insert(place, message);
            return None;
        }
        self.delivered += 1;
        Some(message)
    }

    /// The next message, if it came early.
    fn take_next(&mut self) -> Option<(Header, M)> {
        let message = self.early.remove(&self.delivered)?;
        self.receive(self.delivered, message)
    }
}

type Log<'a, E> = &'a mut dyn FnMut(Time, NodeId, E);

impl<N: Node, W: Network<Packet<N::Message>>> Simulation<N, W> {
    /// Starts at time zero. Each node comes with how far its clock is ahead; its position is its id.
    pub fn new(nodes: impl IntoIterator<Item = (N, Span)>, network: W) -> Self {
        let members = nodes.into_iter().map(|(node, clock_offset)| Member {
            node: Some(node),
            incarnation: 0,
            clock_offset,
            alarm: None,
            stored: BTreeMap::new(),
            traffic: Traffic::default(),
        });
        let mut simulation = Self {
            members: members.collect(),
            network,
            agenda: Agenda::default(),
            streams: FxHashMap::default(),
            losses: FxHashMap::default(),
            out: Output::<N>::default(),
            counted: Time::MIN..Time::MAX,
        };
        for id in (0..).take(simulation.members.len()) {
            simulation.set_alarm(Time::ZERO, NodeId(id));
        }
        simulation
    }

    /// From `at` the node does nothing, and messages to it vanish.
    pub fn crash(&mut self, at: Time, id: NodeId) {
        self.schedule(at, Task::Crash(id));
    }

    /// At `at`, `fresh` takes the node's place, with nothing but its stored events.
    pub fn restart(&mut self, at: Time, id: NodeId, fresh: N) {
        self.schedule(at, Task::Restart(id, Box::new(fresh)));
    }

    /// Counts traffic only within these times.
    pub fn count_traffic(&mut self, during: Range<Time>) {
        self.counted = during;
    }

    /// Runs to `end`, logs each event at its true time, and gives each node's traffic.
    pub fn run(mut self, end: Time, mut log: impl FnMut(Time, NodeId, N::Event)) -> Vec<Traffic> {
        let last = Turn::last_at(end);
        loop {
            let next = self.agenda.next_turn().map_or(last, |turn| turn.min(last));
            match self.network.poll(next) {
                Some((now, Outcome::Arrived(packet))) => self.deliver(now, packet, &mut log),
                Some((now, Outcome::Lost(packet))) => self.lose(now, packet),
                None => match self.agenda.take(end) {
                    Some((now, task)) => self.perform(now, task, &mut log),
                    None => break,
                },
            }
        }
        for (id, member) in (0..).zip(&self.members) {
            member.node.iter().for_each(|it| it.finish(&mut self.out));
            for event in self.out.events.drain(..) {
                log(end, NodeId(id), event);
            }
        }
        self.members.iter().map(|member| member.traffic).collect()
    }

    fn perform(&mut self, now: Time, task: Task<N>, log: Log<N::Event>) {
        match task {
            Task::Wake(id) => {
                let alarm = &mut self.members[id.index()].alarm;
                if alarm.take_if(|alarm| *alarm == now).is_some() {
                    self.step(now, id, None, log);
                }
            }
            Task::Probe(from, to) => self.probe(now, from, to),
            Task::Resend(packet) if self.is_connected(packet.header()) => self.send(now, packet),
            Task::Resend(_) => {}
            Task::Crash(id) => self.members[id.index()].node = None,
            Task::Restart(id, fresh) => self.replace(now, id, *fresh),
        }
    }

    fn schedule(&mut self, due: Time, task: Task<N>) {
        let ticket = self.network.ticket();
        self.agenda.add_in_turn(Turn { due, ticket }, task);
    }

    fn replace(&mut self, now: Time, id: NodeId, mut fresh: N) {
        let member = &mut self.members[id.index()];
        member.incarnation += 1;
        let stored = member.stored.values().cloned().collect();
        fresh.recover(now + member.clock_offset, member.incarnation, stored);
        member.node = Some(fresh);
        self.streams.retain(|&(from, to), _| from != id && to != id);
        self.losses.retain(|&(from, to), _| from != id && to != id);
        self.set_alarm(now, id);
    }

    fn incarnations(&self, from: NodeId, to: NodeId) -> (u32, u32) {
        let of = |id: NodeId| self.members[id.index()].incarnation;
        (of(from), of(to))
    }

    fn is_connected(&self, header: Header) -> bool {
        let lives = |id: NodeId| self.members[id.index()].node.is_some();
        let is_current = header.incarnations == self.incarnations(header.from, header.to);
        is_current && lives(header.from) && lives(header.to)
    }

    fn send(&mut self, now: Time, mut packet: Packet<N::Message>) {
        packet.sent = now;
        let Header {
            from, to, bytes, ..
        } = packet.header();
        if let Some(lost) = self.network.push(now, from, to, bytes, packet) {
            self.lose(now, lost);
        }
    }

    fn lose(&mut self, now: Time, packet: Packet<N::Message>) {
        let Header {
            from, to, place, ..
        } = packet.header();
        if place.is_none() || packet.has_arrived() {
            return;
        }
        if let Some(losses) = self.losses.get_mut(&(from, to)) {
            return losses.packets.push(packet);
        }
        let timeout = self.network.round_trip(now, from, to).probe_timeout(0);
        let probe = now.max(packet.sent + timeout);
        self.schedule(probe, Task::Probe(from, to));
        let losses = Losses {
            packets: vec![packet],
            probe,
            probes: 0,
        };
        self.losses.insert((from, to), losses);
    }

    /// A sender that has heard nothing sends two probes, which are acknowledged at once.
    fn probe(&mut self, now: Time, from: NodeId, to: NodeId) {
        let losses = self.losses.get_mut(&(from, to));
        let Some(losses) = losses.filter(|it| it.probe == now) else {
            return;
        };
        let round_trip = self.network.round_trip(now, from, to);
        let arrivals = [(); 2].map(|()| self.network.probe(now, from, to));
        if let Some(arrival) = arrivals.into_iter().flatten().min() {
            return self.notice_losses((from, to), now, arrival, round_trip);
        }
        losses.probes += 1;
        let next = now + round_trip.probe_timeout(losses.probes);
        losses.probe = next;
        self.schedule(next, Task::Probe(from, to));
    }

    /// A packet that left at `sent` is acknowledged at `acknowledged`. That reveals the losses up to it.
    fn notice_losses(
        &mut self,
        way: (NodeId, NodeId),
        sent: Time,
        acknowledged: Time,
        round_trip: RoundTrip,
    ) {
        let Some(losses) = self.losses.get_mut(&way) else {
            return;
        };
        let noticed: Vec<_> = (losses.packets.extract_if(.., |it| it.sent <= sent)).collect();
        if losses.packets.is_empty() {
            self.losses.remove(&way);
        }
        for lost in noticed {
            let resend = round_trip.resend(lost.sent, acknowledged);
            self.schedule(resend, Task::Resend(lost));
        }
    }

    fn deliver(&mut self, now: Time, packet: Packet<N::Message>, log: Log<N::Event>) {
        let (header @ Header { from, to, .. }, sent) = (packet.header(), packet.sent);
        if header.incarnations != self.incarnations(from, to) {
            return;
        }
        let Some(message) = packet.arrive() else {
            return;
        };
        if self.losses.contains_key(&(from, to)) {
            let round_trip = self.network.round_trip(now, from, to);
            let acknowledged = now + round_trip.mean_acknowledgement_delay();
            self.notice_losses((from, to), sent, acknowledged, round_trip);
        }
        let Some(place) = header.place else {
            return self.step(now, to, Some((header, message)), log);
        };
        let mut next = self.stream(from, to).receive(place, (header, message));
        while next.is_some() {
            self.step(now, to, next, log);
            next = self.stream(from, to).take_next();
        }
    }

    fn step(
        &mut self,
        now: Time,
        id: NodeId,
        input: Option<(Header, N::Message)>,
        log: Log<N::Event>,
    ) {
        let is_counted = self.counted.contains(&now);
        let member = &mut self.members[id.index()];
        let Some(node) = &mut member.node else { return };
        let local = now + member.clock_offset;
        if let Some((header, message)) = input {
            if is_counted {
                member.traffic.received(header.bytes);
            }
            node.receive(local, header.from, message, &mut self.out);
        }
        if node.deadline().is_some_and(|due| due <= local) {
            node.wake(local, &mut self.out);
        }
        for event in self.out.events.drain(..) {
            if let Some(key) = N::durable_key(&event) {
                member.stored.insert(key, event.clone());
            }
            log(now, id, event);
        }
        let mut messages = std::mem::take(&mut self.out.messages);
        for (to, delivery, message) in messages.drain(..) {
            let packet = self.pack(id, to, delivery, message);
            if is_counted {
                self.members[id.index()].traffic.sent(packet.header().bytes);
            }
            self.send(now, packet);
        }
        self.out.messages = messages;
        self.set_alarm(now, id);
    }

    fn pack(
        &mut self,
        from: NodeId,
        to: NodeId,
        delivery: Delivery,
        message: N::Message,
    ) -> Packet<N::Message> {
        let place = (delivery == Delivery::Reliable).then(|| {
            let stream = self.stream(from, to);
            stream.sent += 1;
            stream.sent - 1
        });
        let bytes = postcard::serialize_with_flavor(&message, Size::default());
        let header = Header {
            from,
            to,
            incarnations: self.incarnations(from, to),
            place,
            bytes: bytes.expect("counting bytes cannot fail"),
        };
        Packet::new(header, message)
    }

    fn set_alarm(&mut self, now: Time, id: NodeId) {
        let member = &mut self.members[id.index()];
        let Some(deadline) = member.node.as_ref().and_then(N::deadline) else {
            return;
        };
        let due = now.max(deadline - member.clock_offset);
        if member.alarm.is_none_or(|alarm| due < alarm) {
            member.alarm = Some(due);
            self.schedule(due, Task::Wake(id));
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
