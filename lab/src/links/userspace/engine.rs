//! The engine's loop: take frames in, ask the model when they are due, and send them then.

use std::os::fd::AsFd;
use std::sync::mpsc::TryRecvError;

use anyhow::Result;
use fairlag_net::network::Network;
use fairlag_net::{Span, Time};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, ppoll};
use nix::sys::socket::SockProtocol;

use super::delay_line::DelayLine;
use super::offload::Offload;
use super::outbox::{Due, Sent};
use super::overload::Overload;
use super::senders::Senders;
use super::spinning::{LONGEST_LEAD, SpinBudget};
use super::transmit::BATCH;
use crate::keep_awake::KeepAwake;
use crate::links::LinkStats;
use crate::links::control::{Control, Report, Request};
use crate::links::ring::{Captured, Ring, SLOTS, read_both_clocks};
use crate::system::{self, monotonic};

/// The engine's sleep in a flood, whose frames then leave in batches, which cost less.
const PAUSE: Span = Span::from_micros(80);
/// The longest that the ring goes unread, which it has room for at any speed.
const LONGEST_NAP: Span = Span::from_millis(2);
/// How long after a frame is due the CPUs stay awake, for its receiver to read it and answer.
const AFTERWARDS: Span = Span::from_millis(1);

pub struct Engine {
    ring: Ring,
    line: DelayLine,
    /// For this long after the ring was read, no frame in it can be due.
    nap: Span,
    spin_budget: SpinBudget,
    overload: Overload,
    is_captured: bool,
    senders: Senders,
    /// Each is empty between turns, and kept for its memory.
    due: Vec<Due>,
    sent: Vec<Sent>,
    /// The frames for which the ring had no room.
    unseen: u64,
    stats: LinkStats,
}

impl Engine {
    /// Opens its socket in the current namespace.
    pub(super) fn new(network: &Network, line: DelayLine) -> Result<Self> {
        let shortest = network.all_states().map(|(_, path)| path.shortest_delay());
        let protocol = match network.hosts.has_ipv6() {
            true => SockProtocol::EthAll,
            false => SockProtocol::EthIp,
        };
        let ring = Ring::open_for_offloads(protocol)?;
        Ok(Self {
            senders: Senders::start(ring.as_fd().try_clone_to_owned()?, network.hosts.count())?,
            ring,
            line,
            nap: shortest.fold(LONGEST_NAP, Span::min),
            spin_budget: SpinBudget::new(monotonic()),
            overload: Overload::default(),
            is_captured: false,
            due: Vec::new(),
            sent: Vec::new(),
            unseen: 0,
            stats: LinkStats::default(),
        })
    }

    pub(super) fn takes_large_frames(&self) -> bool {
        self.ring.has_room_for_large_frames()
    }

    pub(super) fn run(mut self, control: &Control, keep_awake: &KeepAwake) -> Result<LinkStats> {
        loop {
            match control.requests.try_recv() {
                Ok((request, answer)) => {
                    let _ = answer.send(self.serve(request)?);
                    // Another may wait, whose wake-up has been used.
                    control.waker.write(1)?;
                }
                Err(TryRecvError::Empty) => {}
                Err(TryRecvError::Disconnected) => break,
            }
            let read_at = monotonic();
            let is_drained = self.take_in()?;
            if self.send_due(is_drained) {
                self.wait(read_at, control, keep_awake)?;
            }
        }
        self.senders.stop();
        self.count_drops()?;
        self.stats.flows = self.line.flows(self.unseen);
        Ok(self.stats)
    }

    fn serve(&mut self, request: Request) -> Result<Report> {
        match request {
            Request::CountChangesFrom(origin) => self.line.model.count_changes_from(origin),
            Request::ReplaceChanges(changes) => {
                // Frames that were sent before the change must enter the model before it.
                for _ in 0..SLOTS / BATCH {
                    if self.take_in()? {
                        break;
                    }
                }
                let paths = changes.iter().flat_map(|it| &it.paths);
                let shortest = paths.map(|(_, path)| path.shortest_delay());
                self.nap = shortest.fold(self.nap, Span::min);
                self.line.model.replace_changes(changes);
            }
            Request::KeepPacketsApart => self.is_captured = true,
            Request::Report => self.count_drops()?,
        }
        Ok(Report {
            lateness: self.stats.histogram.summary(),
            overloaded: self.stats.overloaded,
        })
    }

    fn count_drops(&mut self) -> Result<()> {
        self.count_sent();
        let overflowed = std::mem::take(&mut self.line.overflowed);
        let unseen = system::packet_drops(&self.ring)?;
        self.stats.overloaded += overflowed + unseen;
        self.unseen += unseen;
        Ok(())
    }

    /// Reads a batch from the ring, and says whether that emptied it.
    fn take_in(&mut self) -> Result<bool> {
        let (now, wall_lead) = read_both_clocks()?;
        let mut admit = |captured: Captured| {
            // The wall clock may be set at any moment, but no frame arrived in the future.
            let arrived = Time::from_nanos(captured.wall_time - wall_lead);
            if captured.bytes.is_empty() {
                return self.line.overflowed += 1;
            }
            self.line.admit(
                arrived.min(now + LONGEST_LEAD),
                captured.interface,
                captured.bytes,
                Offload::from_bytes(captured.offload),
            );
        };
        Ok((0..2 * BATCH).any(|_| self.ring.take(&mut admit).is_none()))
    }

    /// Sends a batch, and says whether nothing is left to do.
    fn send_due(&mut self, is_drained: bool) -> bool {
        let now = monotonic();
        let room = self.senders.outbox().room();
        while self.due.len() < room
            && let Some((due, frame)) = self.line.take(now)
        {
            match self.overload.drops(now - due) {
                true => self.count(Sent {
                    due,
                    frame,
                    at: now,
                    is_dropped: true,
                }),
                false => self.due.push((due, frame)),
            }
        }
        let taken = self.due.len();
        self.senders.outbox().add(self.due.drain(..));
        if taken > 0 {
            self.spin_budget.send(now, taken);
        }
        let sent = self
            .senders
            .send(self.spin_budget.is_flooded() && !self.is_captured);
        let waiting = self.count_sent();
        if sent == 0 && waiting > 0 {
            // Their hosts belong to another thread, which may need this CPU.
            std::thread::yield_now();
        }
        let has_taken_all = is_drained && taken < room;
        if has_taken_all {
            self.overload.caught_up();
        }
        has_taken_all && waiting == 0
    }

    /// Counts what all the threads have sent, and says how many frames they have yet to take.
    fn count_sent(&mut self) -> usize {
        let (mut sent, mut outbox) = (std::mem::take(&mut self.sent), self.senders.outbox());
        std::mem::swap(&mut sent, &mut outbox.sent);
        let waiting = outbox.waiting();
        drop(outbox);
        if let Some(last) = sent.last() {
            self.overload.sent(last.at);
        }
        sent.drain(..).for_each(|it| self.count(it));
        self.sent = sent;
        waiting
    }

    fn count(&mut self, sent: Sent) {
        if sent.is_dropped {
            self.stats.overloaded += sent.frame.packets() as u64;
        }
        if sent.frame.is_from_program {
            self.stats.histogram.record(sent.due, sent.at);
        }
        (self.line).release(sent.frame, (!sent.is_dropped).then_some(sent.at));
    }

    fn wait(&mut self, read_at: Time, control: &Control, keep_awake: &KeepAwake) -> Result<()> {
        let now = monotonic();
        let lead = self.spin_budget.lead(now);
        let deadline = self.line.deadline();
        let alarm = match self.spin_budget.is_flooded() {
            true => deadline.map(|due| due.max(now + PAUSE)),
            false => deadline.map(|due| due - lead),
        };
        if let Some(due) = deadline.filter(|_| !self.spin_budget.is_flooded()) {
            keep_awake.keep_until(due + AFTERWARDS);
        }
        if alarm.is_some_and(|alarm| alarm <= now) {
            self.spin_budget.spin();
            return Ok(());
        }
        // Arrivals carry their own time, so they need wake us only if they could be due first.
        let covered = read_at + self.nap - lead;
        let watches_ring = alarm.is_none() || covered <= now;
        let alarm = alarm.map(|alarm| {
            if watches_ring {
                alarm
            } else {
                alarm.min(covered)
            }
        });
        let mut watched = [control.waker.as_fd(), self.ring.as_fd()]
            .map(|descriptor| PollFd::new(descriptor, PollFlags::POLLIN));
        let watched = &mut watched[..1 + usize::from(watches_ring)];
        match ppoll(watched, alarm.map(|it| (it - now).duration().into()), None) {
            Ok(_) if watched[0].any() == Some(true) => Ok(control.waker.read().map(drop)?),
            Ok(0) => {
                alarm.inspect(|&alarm| self.spin_budget.woke(monotonic() - alarm));
                Ok(())
            }
            Ok(_) | Err(Errno::EINTR) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }
}
