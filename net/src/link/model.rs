//! The state machine that moves packets along their routes, and makes changes at their times.

use std::collections::VecDeque;

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use super::bottleneck::Bottleneck;
use super::fifo::Waiting;
use super::propagation::Propagation;
use super::replay::Replay;
use super::routes::{Hop, LinkId, Routes};
use super::seeds::{hash, spike_seed};
use crate::Time;
use crate::agenda::{Agenda, Ticket, Turn};
use crate::network::{Change, Direction, Network};
use crate::path::Path;

/// Holds the packets `P` that are in flight, and never looks into them.
///
/// [`push`](Self::push) each packet as it is sent, call [`poll`](Self::poll) until it gives `None`,
/// and call it again at the [`deadline`](Self::deadline). Every packet comes back exactly once, as
/// an [`Exit`], and so does each copy that a link makes of it. Polling late alters no packet's
/// fate or time.
pub struct Model<P> {
    routes: Routes,
    links: Vec<Link<P>>,
    steps: Agenda<Step<P>>,
    /// Those that came about while catching up with a later packet's time, in order.
    exits: VecDeque<Exit<P>>,
    changes: VecDeque<Change>,
    /// What the times of changes count from.
    origin: Time,
    /// Its origin is that of the changes or, while that is unknown, the first packet's time.
    replay: Replay,
    /// Salts the hash of flows.
    seed: u64,
    /// What a bottleneck has just dropped.
    dropped: Vec<InFlight<P>>,
}

/// A packet that has left the network.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exit<P> {
    pub at: Time,
    pub fate: Fate,
    pub packet: P,
    /// Whether a link made it, as a duplicate of one that was pushed.
    pub is_copy: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Arrived,
    NoRoute,
    /// By chance, or since a link was down.
    Lost,
    /// Or since CoDel dropped it.
    QueueFull,
}

struct Link<P> {
    propagation: Propagation,
    /// From when the link first has a rate. Boxed, since a network may have 250,000 links.
    bottleneck: Option<Box<Bottleneck<InFlight<P>>>>,
}

#[derive(Clone)]
struct InFlight<P> {
    hop: Hop,
    bytes: u32,
    /// Hashed.
    flow: u32,
    is_copy: bool,
    packet: P,
}

enum Step<P> {
    /// The packet's delay on its present link is over.
    Crossed(InFlight<P>),
    /// The link's bottleneck has sent a frame.
    Departure(LinkId),
    Dropped(InFlight<P>),
}

impl<P> InFlight<P> {
    fn exit(self, at: Time, fate: Fate) -> Option<Exit<P>> {
        let (packet, is_copy) = (self.packet, self.is_copy);
        Some(Exit {
            at,
            fate,
            packet,
            is_copy,
        })
    }
}

impl<P: Clone> Model<P> {
    /// No change happens until [`Self::count_changes_from`].
    pub fn new(network: &Network, seed: u64) -> Self {
        Self::redrawn(network, seed, seed)
    }

    /// Has the spells that `seed` gives, but takes its jitter, loss and duplicates from `draws`.
    pub fn redrawn(network: &Network, seed: u64, draws: u64) -> Self {
        Self::with_routes(network, Routes::new(network), seed, draws)
    }

    pub(super) fn with_routes(network: &Network, routes: Routes, seed: u64, draws: u64) -> Self {
        let mut seeds = Pcg64Mcg::seed_from_u64(draws);
        let links = network.links().map(|(link, path)| {
            let random = Pcg64Mcg::from_rng(&mut seeds);
            Link {
                propagation: Propagation::new(path.clone(), random, spike_seed(seed, link)),
                bottleneck: path.capacity().map(|_| Box::new(Bottleneck::new(path))),
            }
        });
        Self {
            routes,
            links: links.collect(),
            steps: Agenda::default(),
            exits: VecDeque::new(),
            changes: network.changes.iter().cloned().collect(),
            origin: Time::MAX,
            replay: Replay {
                origin: Time::MAX,
                offset: network.trace_offset,
            },
            seed,
            dropped: Vec::new(),
        }
    }

    /// Traces and spikes count from `origin` too.
    pub fn count_changes_from(&mut self, origin: Time) {
        (self.origin, self.replay.origin) = (origin, origin);
    }

    /// `changes`, in order of time, replace those that come later than the first of them.
    pub fn replace_changes(&mut self, changes: Vec<Change>) {
        if let Some(first) = changes.first() {
            self.changes.retain(|it| it.at <= first.at);
        }
        self.changes.extend(changes);
    }

    /// As [`Self::push_flow`], for a sender that has only one flow to each receiver.
    pub fn push(
        &mut self,
        now: Time,
        direction: Direction,
        bytes: usize,
        packet: P,
    ) -> Option<Exit<P>> {
        self.push_flow(now, direction, 0, bytes, packet)
    }

    /// Sends a packet whose Ethernet frame has `bytes`. It comes back here if it is dropped at once.
    ///
    /// `flow` tells the flows of one direction apart, for fq_codel. A frame beyond a link's `mtu`
    /// crosses it as fragments, and is lost if any of them is.
    pub fn push_flow(
        &mut self,
        now: Time,
        direction: Direction,
        flow: u64,
        bytes: usize,
        packet: P,
    ) -> Option<Exit<P>> {
        self.catch_up(now);
        let Some(hop) = self.routes.first_hop(direction) else {
            let (at, fate, is_copy) = (now, Fate::NoRoute, false);
            return Some(Exit {
                at,
                fate,
                packet,
                is_copy,
            });
        };
        let ends = direction.0.index() << 16 | direction.1.index();
        let packet = InFlight {
            hop,
            bytes: bytes.try_into().unwrap_or(u32::MAX),
            flow: hash(self.seed, [ends as u64, flow]) as u32,
            is_copy: false,
            packet,
        };
        self.enter(now, packet)
    }

    /// The smallest of those that the route's links have at `now`.
    pub fn mtu(&mut self, now: Time, direction: Direction) -> Option<u16> {
        self.catch_up(now);
        let links = self.routes.links_from(self.routes.first_hop(direction)?);
        let mtu = |link: LinkId| self.links[link.index()].propagation.path_at(now).mtu;
        links.filter_map(mtu).min()
    }

    /// Whether there is a route, and each of its links [only delays](Path::only_delays) at `now`.
    pub fn only_delays(&mut self, now: Time, direction: Direction) -> bool {
        self.catch_up(now);
        let path = |link: LinkId| self.links[link.index()].propagation.path_at(now);
        let first = self.routes.first_hop(direction);
        first.is_some_and(|hop| self.routes.links_from(hop).all(|it| path(it).only_delays()))
    }

    /// The next packet that has arrived or been dropped by `now`.
    pub fn poll(&mut self, now: Time) -> Option<Exit<P>> {
        self.poll_until(Turn::last_at(now))
    }

    /// When to poll next; `None` if nothing is in flight. That poll need not give a packet.
    pub fn deadline(&self) -> Option<Time> {
        // A change of rate can bring a departure forward.
        let step = || Some(self.steps.deadline()?.min(self.next_change()));
        self.exits.front().map(|exit| exit.at).or_else(step)
    }

    /// Orders an event of the caller's among the model's own at the same instant.
    pub fn ticket(&mut self) -> Ticket {
        self.steps.ticket()
    }

    /// As [`Self::poll`], for a caller whose own next event has the turn `last`.
    pub fn poll_until(&mut self, last: Turn) -> Option<Exit<P>> {
        match self.exits.is_empty() {
            true => self.advance(last),
            false => self.exits.pop_front_if(|exit| exit.at <= last.due),
        }
    }

    /// When a packet that skipped every queue would arrive, unless it is lost. It takes its random
    /// draws as any other does, but all at once, and with the settings that the links have now.
    pub fn probe(&mut self, now: Time, direction: Direction) -> Option<Time> {
        self.catch_up(now);
        let links = self.routes.links_from(self.routes.first_hop(direction)?);
        let mut time = now;
        for link in links {
            let propagation = &mut self.links[link.index()].propagation;
            let crossing = match time == now {
                true => propagation.cross(time, 0, self.replay),
                false => propagation.foresee(time, self.replay),
            };
            time = crossing?.ends;
        }
        Some(time)
    }

    /// Does all that comes before a packet which is sent at `now`.
    fn catch_up(&mut self, now: Time) {
        if self.replay.origin == Time::MAX {
            self.replay.origin = now;
        }
        if self.steps.deadline().is_none_or(|due| due >= now) && self.next_change() > now {
            return;
        }
        while let Some(exit) = self.advance(Turn::first_at(now)) {
            self.exits.push_back(exit);
        }
        while self.change_by(now) {}
    }

    /// Takes steps up to `last`, until one makes a packet leave.
    fn advance(&mut self, last: Turn) -> Option<Exit<P>> {
        loop {
            let next = self.steps.next_turn()?;
            if self.change_by(next.due.min(last.due)) {
                continue;
            }
            if next > last {
                return None;
            }
            let exit = match self.steps.take_until(last)? {
                (turn, Step::Crossed(packet)) => self.queue(turn.due, packet),
                (turn, Step::Departure(link)) => self.depart(turn, link),
                (turn, Step::Dropped(packet)) => packet.exit(turn.due, Fate::QueueFull),
            };
            if exit.is_some() {
                return exit;
            }
        }
    }

    fn enter(&mut self, now: Time, packet: InFlight<P>) -> Option<Exit<P>> {
        let Some(link) = self.routes.link_at(packet.hop) else {
            self.steps.add(now, Step::Crossed(packet));
            return None;
        };
        let link = &mut self.links[link.index()];
        let Some(crossing) = (link.propagation).cross(now, packet.bytes.into(), self.replay) else {
            return packet.exit(now, Fate::Lost);
        };
        if crossing.is_duplicated && !packet.is_copy {
            let copy = InFlight {
                is_copy: true,
                ..packet.clone()
            };
            self.steps.add(crossing.ends, Step::Crossed(packet));
            self.steps.add(crossing.ends, Step::Crossed(copy));
            return None;
        }
        // Many access links are only a bottleneck. If this step would be next, it needs no agenda.
        if crossing.ends == now
            && link.bottleneck.is_some()
            && self.steps.deadline().is_none_or(|next| next > now)
        {
            return self.queue(now, packet);
        }
        self.steps.add(crossing.ends, Step::Crossed(packet));
        None
    }

    fn queue(&mut self, now: Time, packet: InFlight<P>) -> Option<Exit<P>> {
        let Some(id) = self.routes.link_at(packet.hop) else {
            return packet.exit(now, Fate::Arrived);
        };
        let link = &mut self.links[id.index()];
        let Some(bottleneck) = &mut link.bottleneck else {
            return self.forward(now, packet);
        };
        let (_, bytes) = link.propagation.path_at(now).fragments(packet.bytes.into());
        let frame = Waiting {
            since: now,
            bytes,
            flow: packet.flow,
            ticket: self.steps.ticket(),
            frame: packet,
        };
        let departure = bottleneck.offer(frame, self.replay, &mut self.dropped);
        self.plan(now, id, departure);
        None
    }

    fn depart(&mut self, turn: Turn, link: LinkId) -> Option<Exit<P>> {
        let bottleneck = self.links[link.index()].bottleneck.as_mut()?;
        let packet = bottleneck.depart(turn, self.replay, &mut self.dropped)?;
        let next = bottleneck.departure();
        self.plan(turn.due, link, next);
        self.forward(turn.due, packet)
    }

    /// Puts on the agenda what a bottleneck has just decided.
    fn plan(&mut self, now: Time, link: LinkId, departure: Option<Turn>) {
        if let Some(turn) = departure {
            self.steps.add_in_turn(turn, Step::Departure(link));
        }
        for packet in self.dropped.drain(..) {
            self.steps.add(now, Step::Dropped(packet));
        }
    }

    /// Hands a packet from its link to the next, or to its receiver.
    fn forward(&mut self, now: Time, mut packet: InFlight<P>) -> Option<Exit<P>> {
        packet.hop = packet.hop.next();
        match self.routes.link_at(packet.hop) {
            Some(_) => self.enter(now, packet),
            None => packet.exit(now, Fate::Arrived),
        }
    }

    /// `Time::MAX` stands for never.
    fn next_change(&self) -> Time {
        (self.changes.front()).map_or(Time::MAX, |change| self.origin + change.at)
    }

    /// Makes the next change if it is due by `now`, and says whether it was.
    fn change_by(&mut self, now: Time) -> bool {
        let at = self.next_change();
        let is_due = at <= now && at < Time::MAX;
        if is_due {
            self.make_next_change(at);
        }
        is_due
    }

    #[cold]
    fn make_next_change(&mut self, now: Time) {
        let change = self.changes.pop_front();
        for (link, path) in change.iter().flat_map(Change::links) {
            self.change_link(now, self.routes.id(link), path);
        }
    }

    fn change_link(&mut self, now: Time, id: LinkId, path: &Path) {
        let link = &mut self.links[id.index()];
        link.propagation.change(now, path.clone());
        let Some(bottleneck) = &mut link.bottleneck else {
            link.bottleneck = path.capacity().map(|_| Box::new(Bottleneck::new(path)));
            return;
        };
        let moved = bottleneck.change(now, path, self.replay);
        self.plan(now, id, moved);
    }
}
