//! The router: where each frame goes, and the frames on their way. Has no socket and no clock.

use std::collections::VecDeque;
use std::sync::Arc;

use fairlag_net::Time;
use fairlag_net::flows::{Entry, Flows, Meter, is_link_control};
use fairlag_net::link::{Exit, Fate, Model};
use fairlag_net::network::{Direction, HostId, Hosts, Network};
use fairlag_net::path::FRAME_BYTES;

use super::buffers::Buffers;
pub use super::frame::Frame;
use super::large_frame::LargeFrame;
use super::offload::Offload;
use super::packet::{Packet, Refusal};
use crate::addresses::{self, Addressee};

/// The most that the engine holds.
const MOST_BYTES: usize = 256 << 20;

pub struct DelayLine {
    hosts: Hosts,
    /// By sender, the hosts that hear its broadcasts.
    listeners: Vec<Vec<HostId>>,
    pub model: Model<Frame>,
    /// Only if flows are measured.
    pub meter: Option<Meter>,
    /// The router's own ICMP errors, which cross no link.
    errors: VecDeque<(Time, Frame)>,
    /// Has left the model, and did not belong to the large frame before it.
    next: Option<Exit<Frame>>,
    buffers: Buffers,
    /// That of the frames which have not been released.
    memory: usize,
    /// The frames for which there was no room.
    pub overflowed: u64,
}

impl DelayLine {
    pub fn new(network: &Network, seed: u64) -> Self {
        Self {
            hosts: network.hosts.clone(),
            listeners: network.listeners(),
            model: Model::new(network, seed),
            meter: None,
            errors: VecDeque::new(),
            next: None,
            buffers: Buffers::default(),
            memory: 0,
            overflowed: 0,
        }
    }

    /// When the next frame needs attention.
    pub fn deadline(&self) -> Option<Time> {
        (self.errors.front().map(|it| it.0))
            .or(self.next.as_ref().map(|it| it.at))
            .or_else(|| self.model.deadline())
    }

    /// Takes in whatever bytes came through the router's `port`.
    pub fn admit(&mut self, arrived: Time, port: u32, bytes: &mut [u8], offload: Offload) {
        let Some(from) = addresses::index_of_port(port).and_then(|it| self.hosts.at(it)) else {
            return;
        };
        if offload.segments.is_some() {
            return self.admit_large(arrived, from, bytes, offload);
        }
        if let Some(checksum) = offload.checksum {
            checksum.finish(bytes);
        }
        self.route(arrived, from, bytes);
    }

    /// Each of its packets crosses the model alone, and those that leave together are joined again.
    ///
    /// A receiver acknowledges a large frame only once. So it gets none unless the way back only
    /// delays too, and nobody counts the packets.
    fn admit_large(&mut self, now: Time, from: HostId, bytes: &[u8], offload: Offload) {
        let parsed = Packet::parse(bytes).and_then(|it| Some((LargeFrame::new(&it, offload)?, it)));
        let Some((whole, packet)) = parsed else {
            return self.overflowed += 1;
        };
        // Its sender has raised its MTU. The cable drops such packets, and `Obstacles` says so.
        if whole.length(&(0..1)) as u64 > FRAME_BYTES {
            return;
        }
        let to = match packet.addressee() {
            Addressee::Host(index) => self.hosts.at(index).filter(|&to| to != from),
            _ => None,
        };
        let has_room = self.memory < MOST_BYTES;
        let Some(to) = to.filter(|&to| {
            let mut ways = [(from, to), (to, from)].into_iter();
            has_room && self.meter.is_none() && ways.all(|it| self.model.only_delays(now, it))
        }) else {
            return (0..whole.count()).for_each(|it| self.route(now, from, &whole.frame(it)));
        };
        let (whole, flow) = (Arc::new(whole), packet.flow());
        for number in 0..whole.count() {
            let frame = Frame::part((from, to), whole.clone(), number);
            self.enter(now, flow, whole.length(&(number..number + 1)), frame);
        }
    }

    fn route(&mut self, arrived: Time, from: HostId, bytes: &[u8]) {
        let Some(packet) = Packet::parse(bytes) else {
            return;
        };
        // Kernels send these at random times, so they would shift the seeded losses.
        if is_link_control(&packet.ip) {
            return;
        }
        let to = match packet.addressee() {
            Addressee::Host(index) => self.hosts.at(index).filter(|&to| to != from),
            Addressee::Neighbour(index) => {
                (self.hosts.at(index)).filter(|to| self.listeners[from.index()].contains(to))
            }
            Addressee::Lan => {
                for place in 0..self.listeners[from.index()].len() {
                    let to = self.listeners[from.index()][place];
                    self.forward(arrived, (from, to), &packet);
                }
                None
            }
            Addressee::Outside => return self.refuse(arrived, from, &packet, Refusal::Outside),
            Addressee::Nobody => None,
        };
        if let Some(to) = to {
            self.forward(arrived, (from, to), &packet);
        }
    }

    /// Sends a packet along its route, whole or in fragments, or refuses it as too big.
    fn forward(&mut self, now: Time, direction: Direction, packet: &Packet) {
        let mtu = self.model.mtu(now, direction);
        let Some(mtu) = mtu.and_then(|it| packet.exceeds(it.into())) else {
            return self.push(now, direction, packet.flow(), packet.frame);
        };
        match packet.fragments(mtu) {
            Some(fragments) => {
                for fragment in fragments {
                    self.push(now, direction, packet.flow(), &fragment);
                }
            }
            None => {
                let entry = self.count_as_sent(now, direction, packet.frame);
                self.count_as_lost(entry);
                self.refuse(now, direction.0, packet, Refusal::TooBig(mtu));
            }
        }
    }

    fn push(&mut self, now: Time, direction: Direction, flow: u64, bytes: &[u8]) {
        let entry = self.count_as_sent(now, direction, bytes);
        if self.memory >= MOST_BYTES {
            self.overflowed += 1;
            return self.count_as_lost(entry);
        }
        let is_from_program = !self.hosts.is_added(direction.0);
        let frame = Frame::new(direction, self.buffers.copy(bytes), is_from_program, entry);
        self.enter(now, flow, bytes.len(), frame);
    }

    fn enter(&mut self, now: Time, flow: u64, length: usize, frame: Frame) {
        self.memory += frame.memory();
        let model = &mut self.model;
        if let Some(dropped) = model.push_flow(now, frame.direction, flow, length, frame) {
            self.release(dropped.packet, None);
        }
    }

    fn refuse(&mut self, now: Time, sender: HostId, packet: &Packet, refusal: Refusal) {
        if let Some(bytes) = packet.error(refusal).filter(|_| self.memory < MOST_BYTES) {
            let frame = Frame::new((sender, sender), self.buffers.copy(&bytes), false, None);
            self.memory += frame.memory();
            self.errors.push_back((now, frame));
        }
    }

    /// The next frame that is due, and when it was. [Release](Self::release) it once it is sent.
    pub fn take(&mut self, now: Time) -> Option<(Time, Frame)> {
        if let Some(error) = self.errors.pop_front() {
            return Some(error);
        }
        loop {
            let exit = self.next.take().or_else(|| self.model.poll(now))?;
            match exit.fate {
                Fate::Arrived if exit.packet.is_part() => return Some(self.join_parts(exit)),
                Fate::Arrived => return Some((exit.at, exit.packet)),
                _ => self.release(exit.packet, None),
            }
        }
    }

    fn join_parts(&mut self, first: Exit<Frame>) -> (Time, Frame) {
        let mut frame = first.packet;
        while let Some(next) = self.model.poll(first.at) {
            if !(next.at == first.at && next.fate == Fate::Arrived && frame.join(&next.packet)) {
                self.next = Some(next);
                break;
            }
        }
        frame.write_headers();
        (first.at, frame)
    }

    /// Takes back a frame, with the time at which it reached its host if it did, and keeps its memory.
    pub fn release(&mut self, frame: Frame, delivered: Option<Time>) {
        self.memory -= frame.memory();
        if !frame.is_part() {
            let buffer = frame.end(delivered, self.meter.as_mut());
            self.buffers.give_back(buffer);
        }
    }

    fn count_as_sent(&mut self, now: Time, direction: Direction, bytes: &[u8]) -> Option<Entry> {
        let is_load = self.hosts.is_added(direction.0) || self.hosts.is_added(direction.1);
        let meter = self.meter.as_mut().filter(|_| !is_load)?;
        meter.sent(direction, bytes, now)
    }

    fn count_as_lost(&mut self, entry: Option<Entry>) {
        if let (Some(meter), Some(entry)) = (&mut self.meter, entry) {
            meter.lost(entry);
        }
    }

    /// `unseen` counts the frames that never came to [`Self::admit`].
    pub fn flows(&self, unseen: u64) -> Flows {
        let Some(meter) = &self.meter else {
            return Flows::default();
        };
        let mut flows = meter.flows(&self.hosts);
        flows.miss(unseen);
        flows
    }
}
