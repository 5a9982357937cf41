//! Internal. Drives a node over QUIC, on the real clock. Needs a one-thread tokio runtime.

mod config;
mod peers;
mod timer;

use std::net::SocketAddr;

pub use config::Identity;
pub use peers::{Listener, Peer};
pub use timer::monotonic;

use crate::node::{Node, Output};
use crate::{Span, Time};
use peers::Peers;
use timer::Timer;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot set up QUIC: {0}")]
    Setup(String),
    #[error("the connection with {peer} failed: {reason}")]
    Connection { peer: String, reason: String },
    #[error("{0} connected, but is no peer of this node")]
    Stranger(SocketAddr),
    #[error("the timer failed")]
    Timer(#[from] std::io::Error),
}

/// Watches a node run. Its times count from the epoch, and are true.
pub trait Observer<E> {
    fn event(&mut self, at: Time, event: E);

    /// The node woke at `at` for a deadline that had passed `lateness` before.
    fn woke(&mut self, at: Time, lateness: Span);

    /// Called every [`PULSE`] while the node is responsive.
    fn pulse(&mut self);
}

pub const PULSE: Span = Span::from_millis(250);

/// When a node runs, and how wrong its clock is.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    /// The reading of [`monotonic`] that is time zero.
    pub epoch: Time,
    /// When to stop, counted from the epoch.
    pub end: Time,
    pub clock_offset: Span,
    /// Shifts the pulse, so that nodes do not all report at once.
    pub pulse_phase: Span,
}

/// A node's connections, all established.
pub struct Driver<N: Node>(Peers<N::Message>);

impl<N: Node> Driver<N> {
    /// Dials the peers that are ours to dial, and waits for the others.
    pub async fn connect(listener: Listener, peers: Vec<Peer>) -> Result<Self, Error> {
        Ok(Self(Peers::connect(listener, peers).await?))
    }

    /// Runs `node` from the epoch to the end.
    pub async fn run(
        &mut self,
        mut node: N,
        schedule: Schedule,
        observer: &mut impl Observer<N::Event>,
    ) -> Result<(), Error> {
        let Schedule {
            end, clock_offset, ..
        } = schedule;
        let mut timer = Timer::new(schedule.epoch)?;
        let mut out = Output::<N>::default();
        let mut pulse = Time::ZERO + schedule.pulse_phase;
        timer.until(Time::ZERO).await?;
        let mut now = timer.now();
        while now < end {
            let deadline = node.deadline().map(|due| now.max(due - clock_offset));
            let alarm = deadline.unwrap_or(end).min(end).min(pulse);
            let input = tokio::select! {
                biased;
                input = self.0.receive() => Some(input?),
                rung = timer.until(alarm) => rung.map(|()| None)?,
            };
            now = timer.now();
            if now >= alarm {
                observer.woke(now, now - alarm);
            }
            let local = now + clock_offset;
            if let Some((from, message)) = input {
                node.receive(local, from, message, &mut out);
            }
            if node.deadline().is_some_and(|due| due <= local) {
                node.wake(local, &mut out);
            }
            for event in out.events.drain(..) {
                observer.event(now, event);
            }
            for (to, delivery, message) in out.messages.drain(..) {
                self.0.send(to, delivery, &message)?;
            }
            if now >= pulse {
                pulse = now + PULSE;
                observer.pulse();
            }
        }
        node.finish(&mut out);
        for event in out.events {
            observer.event(now, event);
        }
        Ok(())
    }
}
