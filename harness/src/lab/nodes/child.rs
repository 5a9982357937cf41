//! A node's own process.

use std::io::{stdin, stdout};
use std::net::UdpSocket;

use anyhow::{Context, Result, bail};
use fairlag_nodes::node::Node;
use fairlag_nodes::quic::{Driver, Listener, Observer, PULSE, Schedule};
use fairlag_nodes::{Span, Time};
use futures_util::future::{Either, select};
use nix::sys::socket::{setsockopt, sockopt};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::protocol::{self, Briefing, Order, Report};
use crate::lab::disturbance::Punctuality;
use crate::lab::system::{self, Priority};

const SOCKET_BUFFER: usize = 4 << 20;

/// Reads a briefing, and runs that node until the harness kills it.
pub fn serve_node<N, S>() -> Result<()>
where
    N: Node + From<S>,
    N::Event: Serialize,
    S: DeserializeOwned,
{
    nix::sys::prctl::set_name(c"fairlag")?;
    let briefing: Briefing<S> = protocol::read(stdin()).context("no briefing came")?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let result = runtime.block_on(serve::<N, S>(briefing));
    // A thread may still be waiting for an order.
    runtime.shutdown_background();
    result
}

async fn serve<N, S>(briefing: Briefing<S>) -> Result<()>
where
    N: Node + From<S>,
    N::Event: Serialize,
{
    let report = |report: Report<N::Event>| protocol::write(stdout(), &report);
    let socket = UdpSocket::bind(briefing.address)?;
    setsockopt(&socket, sockopt::RcvBufForce, &SOCKET_BUFFER)
        .or_else(|_| setsockopt(&socket, sockopt::RcvBuf, &SOCKET_BUFFER))?;
    let listener = Listener::new(socket, &briefing.identity)?;
    eprintln!("listening on {}", briefing.address);
    report(Report::Listening)?;

    next_order().await?;
    let peers = briefing.peers.len();
    let mut driver =
        pulsing::<N::Event, _>(Driver::<N>::connect(listener, briefing.peers)).await??;
    eprintln!("connected to {peers} peers");
    report(Report::Connected)?;

    let Order::Start { epoch } = next_order().await? else {
        bail!("the order to start did not come");
    };
    let is_real_time = system::run_in_real_time(Priority::Node);
    eprintln!(
        "starting at {} ns; SCHED_FIFO: {is_real_time}",
        epoch.nanos()
    );
    let schedule = Schedule {
        epoch,
        end: briefing.end,
        clock_offset: briefing.clock_offset,
        pulse_phase: briefing.pulse_phase,
    };
    let mut diary = Diary {
        epoch,
        events: Vec::new(),
        punctuality: Punctuality::default(),
    };
    driver
        .run(N::from(briefing.setup), schedule, &mut diary)
        .await?;
    eprintln!("finished");
    diary.pulse();
    report(Report::Finished(diary.punctuality))?;
    // Leaving now would close the connections of nodes that are still finishing.
    drop(next_order().await);
    Ok(())
}

/// Read on another thread, so that QUIC goes on answering meanwhile.
async fn next_order() -> Result<Order> {
    tokio::task::spawn_blocking(|| protocol::read(stdin())).await?
}

/// Awaits `work`, telling the harness meanwhile that this node is alive.
async fn pulsing<E: Serialize, T>(work: impl Future<Output = T>) -> Result<T> {
    let mut work = std::pin::pin!(work);
    loop {
        let pause = std::pin::pin!(tokio::time::sleep(PULSE.duration()));
        match select(&mut work, pause).await {
            Either::Left((result, _)) => return Ok(result),
            Either::Right(_) => protocol::write(stdout(), &Report::<E>::Alive(Vec::new()))?,
        }
    }
}

struct Diary<E> {
    epoch: Time,
    events: Vec<(Time, E)>,
    punctuality: Punctuality,
}

impl<E: Serialize> Observer<E> for Diary<E> {
    fn event(&mut self, at: Time, event: E) {
        self.events.push((at, event));
    }

    fn woke(&mut self, at: Time, lateness: Span) {
        let done = self.epoch + (at - Time::ZERO);
        self.punctuality.record(done - lateness, done);
    }

    fn pulse(&mut self) {
        let report = Report::Alive(std::mem::take(&mut self.events));
        // Fails only if the harness has gone, and then this process is being killed.
        drop(protocol::write(stdout(), &report));
    }
}
