//! Internal. Drives a node over QUIC, on the real clock. Needs a one-thread tokio runtime.

mod config;
mod connection;
mod peers;
mod socket;
#[cfg(test)]
mod tests;
mod timer;

use std::ops::Range;

pub use config::{ACKNOWLEDGEMENT_DELAY, Identity};
pub use peers::{Listener, Peer};
pub use timer::monotonic;

use crate::node::{Node, Output, Traffic};
use crate::{Span, Time};
use peers::{Input, Peers};
use timer::Timer;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot set up QUIC: {0}")]
    Setup(String),
    #[error("the connection with {peer} failed: {reason}")]
    Connection { peer: String, reason: String },
    #[error("the timer failed")]
    Timer(#[from] std::io::Error),
}

/// Watches a node run. Its times count from the epoch, and are true.
pub trait Observer<E> {
    /// Takes one step's events. Its messages are sent only after this has returned.
    fn events(&mut self, at: Time, events: Vec<E>);

    /// A connection has failed. The node goes on without it.
    fn broken(&mut self, error: Error);

    /// The node woke at `at` for a deadline that had passed `lateness` before.
    fn woke(&mut self, at: Time, lateness: Span);

    /// Called every [`PULSE`] while the node is responsive.
    fn pulse(&mut self);
}

pub const PULSE: Span = Span::from_millis(250);

/// When a node runs, and how wrong its clock is.
#[derive(Clone, Debug)]
pub struct Schedule {
    /// The reading of [`monotonic`] that is time zero.
    pub epoch: Time,
    /// When to stop, counted from the epoch.
    pub end: Time,
    /// When traffic is counted.
    pub counted: Range<Time>,
    pub clock_offset: Span,
    /// Shifts the pulse, so that nodes do not all report at once.
    pub pulse_phase: Span,
}

/// A node's connections.
pub struct Driver<N: Node>(Peers<N::Message>);

impl<N: Node> Driver<N> {
    /// Starts to dial the peers that are ours to dial, and to accept the others.
    pub fn new(listener: Listener, peers: Vec<Peer>) -> Result<Self, Error> {
        Ok(Self(Peers::new(listener, peers)?))
    }

    /// Waits until every peer is connected.
    pub async fn all_connected(&mut self) -> Result<(), Error> {
        self.0.all_connected().await
    }

    /// Runs `node` from the epoch, or from now if that has passed, to the end.
    pub async fn run(
        &mut self,
        mut node: N,
        schedule: Schedule,
        observer: &mut impl Observer<N::Event>,
    ) -> Result<Traffic, Error> {
        let Schedule {
            end, clock_offset, ..
        } = schedule;
        let mut timer = Timer::new(schedule.epoch)?;
        let mut out = Output::<N>::default();
        let mut traffic = Traffic::default();
        timer.until(Time::ZERO).await?;
        let mut now = timer.now();
        // What the node last took for the time. A message counts from its arrival, if that is later.
        let mut told = now;
        let mut pulse = now + schedule.pulse_phase;
        while now < end {
            let deadline = node.deadline().map(|due| now.max(due - clock_offset));
            let alarm = deadline.unwrap_or(end).min(end).min(pulse);
            let input = tokio::select! {
                biased;
                input = self.0.receive() => Some(input),
                rung = timer.until(alarm) => rung.map(|()| None)?,
            };
            now = timer.now();
            if now >= alarm {
                observer.woke(now, now - alarm);
            }
            let mut step = Traffic::default();
            match input {
                Some(Input::Message(from, message, bytes, arrived)) => {
                    step.received(bytes);
                    told = told.max(Time::ZERO + (arrived - schedule.epoch));
                    node.receive(told + clock_offset, from, message, &mut out);
                    log(observer, told, &mut out.events);
                }
                Some(Input::Broken(error)) => observer.broken(error),
                None => {}
            }
            if node.deadline().is_some_and(|due| due <= now + clock_offset) {
                told = now;
                node.wake(now + clock_offset, &mut out);
                log(observer, now, &mut out.events);
            }
            for (to, delivery, message) in out.messages.drain(..) {
                step.sent(self.0.send(to, delivery, &message));
            }
            if schedule.counted.contains(&now) {
                traffic += step;
            }
            if now >= pulse {
                pulse = now + PULSE;
                observer.pulse();
            }
        }
        node.finish(&mut out);
        observer.events(now, out.events);
        Ok(traffic)
    }
}

fn log<E>(observer: &mut impl Observer<E>, at: Time, events: &mut Vec<E>) {
    if !events.is_empty() {
        observer.events(at, std::mem::take(events));
    }
}
