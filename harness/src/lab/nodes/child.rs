//! A node's own process.

use std::io::{stdin, stdout};
use std::net::{SocketAddr, UdpSocket};

use anyhow::{Context, Result, bail};
use fairlag_nodes::node::Node;
use fairlag_nodes::quic::{self, Driver, Identity, Listener, Observer, PULSE, Schedule, monotonic};
use fairlag_nodes::{Span, Time};
use futures_util::future::{Either, select};
use nix::sys::signal::{SigEvent, SigevNotify, Signal};
use nix::sys::socket::{setsockopt, sockopt};
use nix::sys::time::{TimeSpec, TimeValLike};
use nix::sys::timer::{Expiration, Timer, TimerSetTimeFlags};
use nix::time::ClockId;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::database::Database;
use super::protocol::{self, Briefing, Order, Report};
use crate::lab::disturbance::Punctuality;
use crate::lab::system::{self, Priority};

const SOCKET_BUFFER: usize = 4 << 20;

/// Reads a briefing, and runs that node until the harness kills it.
pub fn serve_node<N, S>() -> Result<()>
where
    N: Node + From<S>,
    N::Event: Serialize + DeserializeOwned,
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
    N::Event: Serialize + DeserializeOwned,
{
    let report = |report: Report<N::Event>| protocol::write(stdout(), &report);
    let (address, identity) = (briefing.address, &briefing.identity);
    let open = || briefing.database.as_deref().map(Database::open).transpose();
    let mut node = N::from(briefing.setup);
    let (mut driver, database, epoch);
    if let Some((at, incarnation)) = briefing.restart {
        report(Report::Listening)?;
        next_order().await?;
        report(Report::Connected)?;
        epoch = start_order().await?;
        let wait = epoch + (at - Time::ZERO) - monotonic();
        pulsing::<N::Event, _>(tokio::time::sleep(wait.duration())).await?;
        database = open()?;
        let stored = database.as_ref().map(Database::events).transpose()?;
        node.recover(
            at + briefing.clock_offset,
            incarnation,
            stored.unwrap_or_default(),
        );
        driver = Driver::<N>::new(listen(address, identity)?, briefing.peers)?;
    } else {
        database = open()?;
        let listener = listen(address, identity)?;
        report(Report::Listening)?;
        next_order().await?;
        let peers = briefing.peers.len();
        driver = Driver::<N>::new(listener, briefing.peers)?;
        pulsing::<N::Event, _>(driver.all_connected()).await??;
        eprintln!("connected to {peers} peers");
        report(Report::Connected)?;
        epoch = start_order().await?;
    }
    let is_real_time = system::run_in_real_time(Priority::Node);
    eprintln!(
        "starting at {} ns; SCHED_FIFO: {is_real_time}",
        epoch.nanos()
    );
    let crash = briefing.crash.map(|at| epoch + (at - Time::ZERO));
    crash.map(Report::Doomed).map(report).transpose()?;
    let _fuse = crash.map(kill_at).transpose()?;
    let schedule = Schedule {
        epoch,
        end: briefing.end,
        counted: briefing.counted,
        clock_offset: briefing.clock_offset,
        pulse_phase: briefing.pulse_phase,
    };
    let mut diary = Diary::<N> {
        database,
        epoch,
        is_doomed: crash.is_some(),
        events: Vec::new(),
        punctuality: Punctuality::default(),
    };
    let traffic = driver.run(node, schedule, &mut diary).await?;
    eprintln!("finished");
    diary.pulse();
    report(Report::Finished(diary.punctuality, traffic))?;
    // Leaving now would close the connections of nodes that are still finishing.
    drop(next_order().await);
    Ok(())
}

fn listen(address: SocketAddr, identity: &Identity) -> Result<Listener> {
    let socket = UdpSocket::bind(address)?;
    setsockopt(&socket, sockopt::RcvBufForce, &SOCKET_BUFFER)
        .or_else(|_| setsockopt(&socket, sockopt::RcvBuf, &SOCKET_BUFFER))?;
    eprintln!("listening on {address}");
    Ok(Listener::new(socket, identity)?)
}

/// Gives the epoch.
async fn start_order() -> Result<Time> {
    match next_order().await? {
        Order::Start { epoch } => Ok(epoch),
        Order::Connect => bail!("the order to start did not come"),
    }
}

/// Has the kernel send this process SIGKILL at that reading of the clock, whatever it is doing.
fn kill_at(time: Time) -> Result<Timer> {
    eprintln!("to be killed at {} ns", time.nanos());
    let kill = SigEvent::new(SigevNotify::SigevSignal {
        signal: Signal::SIGKILL,
        si_value: 0,
    });
    let mut timer = Timer::new(ClockId::CLOCK_MONOTONIC, kill)?;
    let expiration = Expiration::OneShot(TimeSpec::nanoseconds(time.nanos()));
    timer.set(expiration, TimerSetTimeFlags::TFD_TIMER_ABSTIME)?;
    Ok(timer)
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

struct Diary<N: Node> {
    database: Option<Database>,
    epoch: Time,
    /// If so, events are reported before their messages leave, so that the kill loses none.
    is_doomed: bool,
    events: Vec<(Time, N::Event)>,
    punctuality: Punctuality,
}

impl<N: Node<Event: Serialize>> Observer<N::Event> for Diary<N> {
    fn events(&mut self, at: Time, events: Vec<N::Event>) {
        let durable = events
            .iter()
            .filter_map(|it| Some((N::durable_key(it)?, it)));
        if let Some(database) = &self.database
            && let Err(error) = database.store(&durable.collect::<Vec<_>>())
        {
            // The step's messages would promise what is not on disk.
            eprintln!("cannot write to the database: {error}");
            std::process::exit(1);
        }
        self.events.extend(events.into_iter().map(|it| (at, it)));
        if self.is_doomed {
            self.pulse();
        }
    }

    fn broken(&mut self, error: quic::Error) {
        eprintln!("{error}");
        drop(protocol::write(stdout(), &Report::<N::Event>::Broken));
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
