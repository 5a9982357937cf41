//! Sends numbered datagrams from one host to another, and says what became of each. Times are in ms.

use std::io::IoSliceMut;
use std::os::fd::AsRawFd;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use nix::errno::Errno;
use nix::sys::socket::{ControlMessageOwned, MsgFlags, recvmsg, setsockopt, sockopt};
use nix::sys::time::TimeSpec;

use crate::lab::Host;

/// Ethernet, IP and UDP.
const HEADER_BYTES: usize = 42;
/// The most that a stalled sender makes up for with a burst.
const CATCH_UP: f64 = 20.0;
/// Datagrams a second. A stream of fragmented ones is a flood too.
const FLOOD: f64 = 5000.0;

/// By the wall clock, which is the one that the kernel stamps arrivals with.
pub fn now() -> f64 {
    millis(SystemTime::now())
}

fn millis(time: SystemTime) -> f64 {
    static START: LazyLock<SystemTime> =
        LazyLock::new(|| SystemTime::now() - Duration::from_secs(60));
    time.duration_since(*START).unwrap().as_secs_f64() * 1e3
}

#[derive(Clone, Copy)]
pub struct Stream {
    pub count: usize,
    pub per_second: f64,
    pub frame_bytes: usize,
    /// How many datagrams each call sends, through `UDP_SEGMENT`.
    pub batch: usize,
    /// How long the last datagram may take.
    pub longest: f64,
}

impl Stream {
    pub fn new(count: usize, per_second: u32) -> Self {
        Self {
            count,
            per_second: per_second.into(),
            frame_bytes: 64,
            batch: 1,
            longest: 150.0,
        }
    }

    pub fn send(self, from: &Host, to: &Host) -> Trace {
        let is_flood = self.per_second >= FLOOD || self.frame_bytes > 1514;
        let _flood = is_flood.then(crate::machine::flood);
        let payload_bytes = self.frame_bytes - HEADER_BYTES;
        if self.batch > 1 {
            setsockopt(&from.udp, sockopt::UdpGsoSegment, &(payload_bytes as i32)).unwrap();
        }
        let address = to.udp.local_addr().unwrap();
        let mut payloads = vec![0; payload_bytes * self.batch];
        let mut trace = Trace(Vec::with_capacity(self.count));
        let mut due = now();
        while trace.0.len() < self.count {
            trace.receive_until(due, to, payload_bytes);
            for (payload, number) in payloads.chunks_mut(payload_bytes).zip(trace.0.len()..) {
                payload[..8].copy_from_slice(&(number as u64).to_ne_bytes());
            }
            let (sent, arrived) = (now(), None);
            from.udp.send_to(&payloads, address).unwrap();
            let flights = std::iter::repeat_n(Flight { sent, arrived }, self.batch);
            trace.0.extend(flights);
            due = due.max(sent - CATCH_UP) + 1e3 * self.batch as f64 / self.per_second;
        }
        let end = now() + self.longest + crate::by_clock(10.0, 300.0);
        trace.receive_until(end, to, payload_bytes);
        trace
    }
}

#[derive(Clone, Copy)]
pub struct Flight {
    pub sent: f64,
    pub arrived: Option<f64>,
}

/// In the order of sending.
pub struct Trace(pub Vec<Flight>);

impl Trace {
    pub fn delays(&self) -> impl Iterator<Item = f64> {
        self.0.iter().filter_map(|it| Some(it.arrived? - it.sent))
    }

    pub fn arrivals(&self) -> Vec<f64> {
        self.0.iter().filter_map(|it| it.arrived).collect()
    }

    pub fn median_delay(&self) -> f64 {
        crate::median(self.delays())
    }

    pub fn lost(&self) -> usize {
        self.0.len() - self.delays().count()
    }

    pub fn loss(&self) -> f64 {
        self.lost() as f64 / self.0.len() as f64
    }

    /// The mean length of a run of losses.
    pub fn burst(&self) -> f64 {
        let runs = self.0.split(|it| it.arrived.is_some());
        self.lost() as f64 / runs.filter(|run| !run.is_empty()).count() as f64
    }

    /// The share of datagrams that the next one overtook.
    pub fn reordered(&self) -> f64 {
        let arrivals = self.arrivals();
        arrivals.windows(2).filter(|it| it[1] < it[0]).count() as f64 / arrivals.len() as f64
    }

    /// What the bottleneck passed each second, as the median over spans of 20 arrivals.
    pub fn frames_per_second(&self) -> f64 {
        crate::median(
            self.arrivals()
                .windows(21)
                .map(|it| 20e3 / (it[20] - it[0])),
        )
    }

    /// The datagrams sent in that time, of which there must be some.
    #[track_caller]
    pub fn sent_in(&self, time: std::ops::Range<f64>) -> Self {
        let part = self.0.iter().filter(|it| time.contains(&it.sent));
        let part = Self(part.copied().collect());
        assert!(!part.0.is_empty(), "nothing was sent in {time:?}");
        part
    }

    fn receive_until(&mut self, end: f64, host: &Host, payload_bytes: usize) {
        loop {
            while let Some((number, arrived)) = receive(host, payload_bytes) {
                let earlier = self.0[number].arrived.replace(arrived);
                assert_eq!(earlier, None, "datagram {number} came twice");
            }
            let left = end - now();
            if left <= 0.0 {
                return;
            }
            std::thread::sleep(Duration::from_secs_f64(left.min(5.0) / 1e3));
        }
    }
}

fn receive(host: &Host, payload_bytes: usize) -> Option<(usize, f64)> {
    let (mut number, mut control) = ([0; 8], nix::cmsg_space!(TimeSpec));
    let mut parts = [IoSliceMut::new(&mut number)];
    let flags = MsgFlags::MSG_DONTWAIT | MsgFlags::MSG_TRUNC;
    let message = match recvmsg::<()>(host.udp.as_raw_fd(), &mut parts, Some(&mut control), flags) {
        Err(Errno::EAGAIN) => return None,
        message => message.unwrap(),
    };
    assert_eq!(message.bytes, payload_bytes);
    let Some(ControlMessageOwned::ScmTimestampns(stamp)) = message.cmsgs().unwrap().next() else {
        panic!("a datagram has no time of arrival");
    };
    let arrived = millis(UNIX_EPOCH + Duration::from(stamp));
    Some((u64::from_ne_bytes(number) as usize, arrived))
}

/// The median delay of a few datagrams, none of which may be lost.
#[track_caller]
pub fn delay(from: &Host, to: &Host) -> f64 {
    let trace = Stream::new(41, 200).send(from, to);
    assert_eq!(trace.lost(), 0);
    trace.median_delay()
}

pub fn is_closed(from: &Host, to: &Host) -> bool {
    Stream::new(20, 1000).send(from, to).lost() == 20
}
