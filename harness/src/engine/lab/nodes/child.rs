//! A node's own process.

use std::io::{stdin, stdout};
use std::net::{SocketAddr, UdpSocket};

use anyhow::{Context, Result, bail};
use fairlag_lab::framing;
use fairlag_lab::system::{self, Priority};
use fairlag_nodes::node::Node;
use fairlag_nodes::quic::{self, Driver, Observer, PULSE, Schedule, monotonic};
use fairlag_nodes::{Span, Time};
use nix::sys::signal::{SigEvent, SigevNotify, Signal};
use nix::sys::socket::{setsockopt, sockopt};
use nix::sys::time::{TimeSpec, TimeValLike};
use nix::sys::timer::{Expiration, Timer, TimerSetTimeFlags};
use nix::time::ClockId;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::database::Database;
use super::disk_waits::DiskWaits;
use super::protocol::{NodeConfig, Order, Progress, Report};

const SOCKET_BUFFER: usize = 4 << 20;

/// Reads a configuration, and runs that node until the harness kills it.
pub fn serve_node<N, S>() -> Result<()>
where
    N: Node + From<S>,
    N::Event: Serialize + DeserializeOwned,
    S: DeserializeOwned,
{
    nix::sys::prctl::set_name(c"fairlag")?;
    let config: NodeConfig<S> = framing::read(stdin()).context("no configuration came")?;
    let report = |report: Report<N::Event>| framing::write(stdout(), &report);
    let (address, identity) = (config.address, &config.identity);
    let open = || config.database.as_deref().map(Database::open).transpose();
    let mut node = N::from(config.setup);
    let (mut driver, database, epoch);
    if let Some((at, incarnation)) = config.restart {
        report(Report::Listening)?;
        next_order()?;
        report(Report::Connected)?;
        epoch = start_order()?;
        let left = || epoch + (at - Time::ZERO) - monotonic();
        while left() > Span::ZERO {
            report(Report::Waiting)?;
            std::thread::sleep(left().min(PULSE).duration());
        }
        database = open()?;
        let stored = database.as_ref().map(Database::events).transpose()?;
        node.recover(
            at + config.clock_offset,
            incarnation,
            stored.unwrap_or_default(),
        );
        driver = Driver::<N>::new(listen(address)?, identity, config.peers)?;
    } else {
        database = open()?;
        let socket = listen(address)?;
        report(Report::Listening)?;
        next_order()?;
        let peers = config.peers.len();
        driver = Driver::<N>::new(socket, identity, config.peers)?;
        while !driver.connect(PULSE)? {
            report(Report::Waiting)?;
        }
        eprintln!("connected to {peers} peers");
        report(Report::Connected)?;
        // No order is left in stdin's buffer, since each comes only after the report before it.
        driver.wait_for(stdin())?;
        epoch = start_order()?;
    }
    let is_real_time = system::run_in_real_time(Priority::Node);
    eprintln!(
        "starting at {} ns; SCHED_FIFO: {is_real_time}",
        epoch.nanos()
    );
    let crash = config.crash.map(|at| epoch + (at - Time::ZERO));
    crash.map(Report::Doomed).map(report).transpose()?;
    let _fuse = crash.map(kill_at).transpose()?;
    let schedule = Schedule {
        epoch,
        start: config.restart.map_or(Time::ZERO, |(at, _)| at),
        end: config.end,
        counted: config.counted,
        clock_offset: config.clock_offset,
        pulse_phase: config.pulse_phase,
    };
    let mut sink = EventSink::<N> {
        database,
        disk_waits: DiskWaits::default(),
        epoch,
        is_doomed: crash.is_some(),
        progress: Progress::default(),
    };
    let traffic = driver.run(node, schedule, &mut sink)?;
    eprintln!("finished");
    sink.pulse();
    report(Report::Finished(traffic))?;
    // Nodes that are still finishing need their acknowledgements.
    Ok(driver.wait_for(stdin())?)
}

fn listen(address: SocketAddr) -> Result<UdpSocket> {
    let socket = UdpSocket::bind(address)?;
    setsockopt(&socket, sockopt::SndBufForce, &SOCKET_BUFFER)
        .or_else(|_| setsockopt(&socket, sockopt::SndBuf, &SOCKET_BUFFER))?;
    setsockopt(&socket, sockopt::RcvBufForce, &SOCKET_BUFFER)
        .or_else(|_| setsockopt(&socket, sockopt::RcvBuf, &SOCKET_BUFFER))?;
    eprintln!("listening on {address}");
    Ok(socket)
}

/// Gives the epoch.
fn start_order() -> Result<Time> {
    match next_order()? {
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

fn next_order() -> Result<Order> {
    framing::read(stdin())
}

struct EventSink<N: Node> {
    database: Option<Database>,
    disk_waits: DiskWaits,
    epoch: Time,
    /// If so, events are reported before their messages leave, so that the kill loses none.
    is_doomed: bool,
    progress: Progress<N::Event>,
}

impl<N: Node<Event: Serialize>> Observer<N::Event> for EventSink<N> {
    fn events(&mut self, at: Time, events: Vec<N::Event>) {
        let durable = events
            .iter()
            .filter_map(|it| Some((N::durable_key(it)?, it)));
        let durable: Vec<_> = durable.collect();
        if let Some(database) = self.database.as_ref().filter(|_| !durable.is_empty()) {
            let began = monotonic();
            if let Err(error) = database.store(&durable) {
                // The step's messages would promise what is not on disk.
                eprintln!("cannot write to the database: {error}");
                std::process::exit(1);
            }
            self.disk_waits.wrote(began..monotonic());
        }
        let events = events.into_iter().map(|it| (at, it));
        self.progress.events.extend(events);
        if self.is_doomed {
            self.pulse();
        }
    }

    fn broken(&mut self, error: quic::Error) {
        eprintln!("{error}");
        self.lost(1);
    }

    fn lost(&mut self, packets: u64) {
        self.progress.lost += packets;
    }

    fn woke(&mut self, _: Time, lateness: Span) {
        self.progress.timers.push(lateness);
    }

    fn worked(&mut self, due: Time, done: Time) {
        let origin = self.epoch - Time::ZERO;
        let stalls = &mut self.progress.stalls;
        self.disk_waits.worked(due + origin, done + origin, stalls);
    }

    fn pulse(&mut self) {
        self.progress.sent = monotonic();
        let report = Report::Running(std::mem::take(&mut self.progress));
        // Fails only if the harness has gone, and then this process is being killed.
        drop(framing::write(stdout(), &report));
    }
}
