//! Observer queues (H13): an observer behind a slow link gets each resource's newest state, and
//! not a backlog. This lies between a node and the network, under every design.
//!
//! An observer tells from the updates' delay that they wait in a queue, and reports how fast they
//! arrive. The sender then stays below that rate. On a fast link no message is added or held.

mod gauge;
mod queue;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Event, Message, Packet};
use crate::Time;
use crate::node::{NodeId, Outbox};
use gauge::Gauge;
use queue::Queue;

type Out = Outbox<Packet, Event>;

#[derive(Clone, Default)]
pub(super) struct Pacing {
    /// By sender.
    gauges: FxHashMap<NodeId, Gauge>,
    /// Only for the observers that have fallen behind lately.
    queues: BTreeMap<NodeId, Queue>,
}

/// For [`Packet::sent`].
fn stamp(now: Time) -> u16 {
    (now - Time::ZERO).nanos().div_euclid(1_000_000) as u16
}

impl Pacing {
    /// Looks at a packet from a node that has logged in.
    pub fn receive(&mut self, now: Time, from: NodeId, packet: &Packet, out: &mut Out) {
        match packet.message {
            Message::Update { .. } => {
                let delay = stamp(now).wrapping_sub(packet.sent);
                let gauge = self.gauges.entry(from);
                let gauge = gauge.or_insert_with(|| Gauge::new(now, delay));
                if let Some(interval) = gauge.record(now, delay) {
                    out.send(from, Packet::new(packet.pass, Message::Slower { interval }));
                }
            }
            Message::Slower { interval } => {
                let queue = self.queues.entry(from).or_insert_with(|| Queue::new(now));
                queue.slow_down(now, interval);
            }
            _ => {}
        }
    }

    /// Takes the messages of `out` from the `first` on. It holds back the updates for slow
    /// observers, and adds those whose turn has come.
    pub fn send(&mut self, now: Time, out: &mut Out, first: usize) {
        if !self.queues.is_empty() {
            for (to, delivery, packet) in out.messages.split_off(first) {
                match (self.queues.get_mut(&to), &packet.message) {
                    (Some(queue), &Message::Update { area, state }) => {
                        queue.push((area, state.resource), packet);
                    }
                    _ => out.messages.push((to, delivery, packet)),
                }
            }
            self.queues.retain(|&to, queue| {
                queue.pop(now).into_iter().for_each(|it| out.send(to, it));
                queue.is_needed(now)
            });
        }
        for (_, _, packet) in &mut out.messages[first..] {
            packet.sent = stamp(now);
        }
    }

    pub fn deadline(&self) -> Option<Time> {
        self.queues.values().filter_map(Queue::deadline).min()
    }
}
