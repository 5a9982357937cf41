//! The traffic of a shooter, for `bench/game.py` to run in a lab: `game serve PLAYERS DELAY_MS` in
//! one host, and `game play SERVER NUMBER` in each of the others.
//!
//! Each player sends an input at every tick of its own, and the server sends all its snapshots in
//! one burst. Players return the times of their snapshots with their inputs.

use std::collections::{BTreeSet, VecDeque};
use std::io::IoSliceMut;
use std::net::{SocketAddr, UdpSocket};
use std::os::fd::{AsFd, AsRawFd};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, ppoll};
use nix::sys::socket::{ControlMessageOwned, MsgFlags, SockaddrIn, recvmsg, setsockopt, sockopt};
use nix::sys::time::{TimeSpec, TimeValLike};
use nix::time::ClockId;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

const PORT: u16 = 7000;
const SECOND: i64 = 1_000_000_000;
const TICK: i64 = SECOND / 128;
const MEASURED: i64 = 4 * SECOND;
/// Nothing here outlives this, whatever goes wrong.
const LONGEST: i64 = 60 * SECOND;

/// 200 bytes: when it was sent, the sender's count of datagrams, and then the trips of snapshots.
type Datagram = [i64; 25];
/// The times just before the call that sent a datagram, of its arrival by the kernel, and just
/// after the call that read it.
type Trip = [i64; 3];

fn now() -> i64 {
    let now = ClockId::CLOCK_REALTIME.now();
    now.expect("Linux has this clock").num_nanoseconds()
}

struct Socket(UdpSocket);

impl Socket {
    fn bind() -> Result<Self> {
        let socket = UdpSocket::bind(("0.0.0.0", PORT))?;
        setsockopt(&socket, sockopt::ReceiveTimestampns, &true)?;
        setsockopt(&socket, sockopt::RcvBufForce, &(8 << 20))?;
        Ok(Self(socket))
    }

    fn send(&self, mut datagram: Datagram, to: SocketAddr) -> Result<i64> {
        datagram[0] = now();
        (self.0).send_to(datagram.map(i64::to_le_bytes).as_flattened(), to)?;
        Ok(datagram[0])
    }

    /// The next datagram that comes before `deadline`, with its sender and its trip.
    fn receive(&self, deadline: i64) -> Result<Option<(Datagram, SocketAddr, Trip)>> {
        let Ok(left) = u64::try_from(deadline - now()) else {
            return Ok(None);
        };
        let mut watched = [PollFd::new(self.0.as_fd(), PollFlags::POLLIN)];
        if ppoll(&mut watched, Some(Duration::from_nanos(left).into()), None)? == 0 {
            return Ok(None);
        }
        let (mut words, mut control) = ([[0; 8]; 25], nix::cmsg_space!(TimeSpec));
        let mut parts = [IoSliceMut::new(words.as_flattened_mut())];
        let (socket, flags) = (self.0.as_raw_fd(), MsgFlags::MSG_DONTWAIT);
        let message = recvmsg::<SockaddrIn>(socket, &mut parts, Some(&mut control), flags)?;
        let Some(ControlMessageOwned::ScmTimestampns(arrived)) = message.cmsgs()?.next() else {
            bail!("the kernel gave a datagram no time");
        };
        let from = message.address.ok_or(Errno::EINVAL)?.into();
        let datagram = words.map(i64::from_le_bytes);
        let trip = [datagram[0], arrived.num_nanoseconds(), now()];
        Ok(Some((datagram, from, trip)))
    }
}

fn play(server: SocketAddr, number: u64) -> Result<()> {
    let (socket, start) = (Socket::bind()?, now());
    let phase = Pcg64::seed_from_u64(number).random_range(0..TICK);
    let (mut tick, mut trips) = (start - start % TICK + TICK + phase, VecDeque::new());
    for count in 0..LONGEST / TICK {
        while let Some((_, _, trip)) = socket.receive(tick)? {
            trips.push_back(trip);
        }
        let mut input = Datagram::default();
        input[1] = count;
        for slot in input[2..].as_chunks_mut().0 {
            *slot = trips.pop_front().unwrap_or_default();
        }
        socket.send(input, server)?;
        tick = next_tick(tick);
    }
    Ok(())
}

/// A game that has fallen behind skips ticks.
fn next_tick(last: i64) -> i64 {
    last + ((now() - last) / TICK + 1) * TICK
}

/// The CPU time that the userspace engine has used, in nanoseconds.
fn engine_time() -> Result<i64> {
    let mut total = 0;
    for task in std::fs::read_dir("/proc/1/task")? {
        let task = task?.path();
        if std::fs::read_to_string(task.join("comm"))?.trim() == "fairlag-links" {
            let times = std::fs::read_to_string(task.join("schedstat"))?;
            total += times.split(' ').next().unwrap_or_default().parse::<i64>()?;
        }
    }
    ensure!(total > 0, "the lab has no userspace engine");
    Ok(total)
}

#[derive(Default)]
struct Server {
    players: BTreeSet<SocketAddr>,
    /// When each snapshot was sent.
    sent: Vec<i64>,
    snapshots: Vec<Trip>,
    /// With their sender and its count.
    inputs: Vec<(SocketAddr, i64, Trip)>,
}

impl Server {
    fn run(&mut self, socket: &Socket, span: i64) -> Result<()> {
        let (end, mut tick) = (now() + span, next_tick(0));
        while tick < end {
            while let Some((input, from, trip)) = socket.receive(tick)? {
                self.players.insert(from);
                self.inputs.push((from, input[1], trip));
                let trips = input[2..].as_chunks().0.iter();
                self.snapshots.extend(trips.filter(|it| it[0] != 0));
            }
            for &player in &self.players {
                self.sent.push(socket.send(Datagram::default(), player)?);
            }
            tick = next_tick(tick);
        }
        Ok(())
    }
}

/// The median and the 99th percentile, in µs, of how far one time of each trip is from `delay` after
/// its first. A datagram that was lost counts as a second late.
fn errors(trips: &[Trip], sent: usize, time: usize, delay: i64) -> [f64; 2] {
    let error = |trip: &Trip| (trip[time] - trip[0] - delay).abs();
    let mut errors: Vec<_> = trips.iter().map(error).collect();
    errors.resize(sent, SECOND);
    errors.sort_unstable();
    [50, 99].map(|it| errors[sent * it / 100] as f64 / 1e3)
}

fn serve(players: usize, delay: i64) -> Result<()> {
    let (socket, mut server, began) = (Socket::bind()?, Server::default(), now());
    while server.players.len() < players {
        ensure!(now() < began + LONGEST / 2, "not all players came");
        server.run(&socket, SECOND / 4)?;
    }
    server.run(&socket, SECOND / 2)?;
    let (start, cpu) = (now(), engine_time()?);
    server.run(&socket, MEASURED)?;
    let (measured, cpu) = (start..now(), engine_time()? - cpu);
    server.run(&socket, SECOND / 2)?;

    server.snapshots.retain(|it| measured.contains(&it[0]));
    let sent_down = (server.sent.iter()).filter(|&it| measured.contains(it));
    let sent_down = sent_down.count();
    server.inputs.retain(|it| measured.contains(&it.2[0]));
    server.inputs.sort_unstable();
    let up: Vec<_> = server.inputs.iter().map(|it| it.2).collect();
    let by_player = server.inputs.chunk_by(|a, b| a.0 == b.0);
    let sent_up = by_player.map(|it| (it[it.len() - 1].1 - it[0].1 + 1) as usize);
    let sent_up: usize = sent_up.sum();

    let (sent, span) = (sent_up + sent_down, (measured.end - start) as f64);
    let all = [&up[..], &server.snapshots].concat();
    let [[p50, p99], [read_p50, read_p99]] = [1, 2].map(|it| errors(&all, sent, it, delay));
    let [up_p50, _] = errors(&up, sent_up, 1, delay);
    let [down_p50, _] = errors(&server.snapshots, sent_down, 1, delay);
    let figures = [
        ("p50_us", p50),
        ("p99_us", p99),
        ("input_p50_us", up_p50),
        ("snapshot_p50_us", down_p50),
        ("read_p50_us", read_p50),
        ("read_p99_us", read_p99),
        ("lost", (sent - all.len()) as f64),
        ("engine_share", cpu as f64 / span),
        (
            "sent_share",
            sent as f64 / (2 * players) as f64 * TICK as f64 / span,
        ),
    ];
    let figures = figures.map(|(name, value)| format!("\"{name}\": {value:.3}"));
    println!("{{{}}}", figures.join(", "));
    Ok(())
}

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["serve", players, delay] => serve(players.parse()?, delay.parse::<i64>()? * 1_000_000),
        ["play", server, number] => {
            let mut found = std::net::ToSocketAddrs::to_socket_addrs(&(*server, PORT))?;
            play(found.next().context("no such host")?, number.parse()?)
        }
        _ => {
            println!("Run this with `sudo make bench ONLY=game`.");
            Ok(())
        }
    }
}
