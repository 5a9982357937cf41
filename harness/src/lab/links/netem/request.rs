//! Traffic control requests, laid out as in Linux's `pkt_sched.h` and `pkt_cls.h`.

use std::net::Ipv4Addr;

use anyhow::{Context, Result};
use fairlag_nodes::Span;
use futures_util::StreamExt;
use rtnetlink::Handle;
use rtnetlink::packet_core::{
    DefaultNla, NLM_F_ACK, NLM_F_CREATE, NLM_F_REQUEST, NetlinkMessage, NetlinkPayload,
};
use rtnetlink::packet_route::RouteNetlinkMessage::{
    self, NewQueueDiscipline, NewTrafficClass, NewTrafficFilter,
};
use rtnetlink::packet_route::tc::{TcAttribute, TcMessage};

use crate::link::{Distribution, Path, Rate};

/// The handle `1:`, of each interface's HTB.
const HTB: u32 = 1 << 16;
/// The class of whatever no filter matches.
const UNMATCHED: u32 = 0xfff0;
/// The most packets on their way along one path. netem counts those that are merely delayed.
const IN_FLIGHT: u32 = 1 << 20;
/// Without a table netem takes 32 random bits modulo the width. Up to here that moves the mean by
/// under 3 µs; at 100 ms it would be a millisecond.
const WIDEST_WITHOUT_TABLE: Span = Span::from_millis(5);

/// Makes an object, or alters the one that has its handle.
pub struct Request {
    kind: &'static str,
    message: RouteNetlinkMessage,
}

impl Request {
    pub async fn send(self, kernel: &Handle) -> Result<()> {
        let mut message = NetlinkMessage::from(self.message);
        message.header.flags = NLM_F_REQUEST | NLM_F_ACK | NLM_F_CREATE;
        let mut replies = kernel.clone().request(message)?;
        while let Some(reply) = replies.next().await {
            if let NetlinkPayload::Error(error) = reply.payload
                && error.code.is_some()
            {
                return Err(error.to_io()).context(format!("the kernel refuses {}", self.kind));
            }
        }
        Ok(())
    }
}

/// One of the router's interfaces, by index.
#[derive(Clone, Copy)]
pub struct Egress(pub u32);

impl Egress {
    /// An HTB that drops everything. Left alone, it would pass unmatched packets undelayed.
    pub fn closed(self) -> [Request; 3] {
        const INIT: u16 = 2;
        let (version, rate_to_quantum) = (3, 10);
        let options = attribute(INIT, &words([version, rate_to_quantum, UNMATCHED, 0, 0]));
        [
            self.queue("htb", u32::MAX, HTB, options),
            self.class(UNMATCHED),
            self.queue("pfifo", HTB | UNMATCHED, UNMATCHED << 16, words([0])),
        ]
    }

    /// The lane of the host at this position in `hosts`.
    pub fn lane(self, source: usize) -> Lane {
        Lane {
            egress: self,
            number: source as u32 + 2,
        }
    }

    /// A class that only sorts: it has 34 Gbit/s, and a second's worth of tokens.
    fn class(self, number: u32) -> Request {
        const PARAMETERS: u16 = 1;
        let (rate, ticks, quantum) = (rate_spec(u32::MAX), 1 << 24, 1 << 16);
        let parameters = [&rate[..], &rate, &words([ticks, ticks, quantum, 0, 0])].concat();
        let options = attribute(PARAMETERS, &parameters);
        let message = NewTrafficClass(self.message("htb", HTB, HTB | number, options));
        let kind = "htb";
        Request { kind, message }
    }

    fn queue(self, kind: &'static str, parent: u32, handle: u32, options: Vec<u8>) -> Request {
        let message = NewQueueDiscipline(self.message(kind, parent, handle, options));
        Request { kind, message }
    }

    fn message(self, kind: &str, parent: u32, handle: u32, options: Vec<u8>) -> TcMessage {
        const OPTIONS: u16 = 2;
        let mut message = TcMessage::with_index(self.0.cast_signed());
        message.header.parent = parent.into();
        message.header.handle = handle.into();
        message.attributes = vec![
            TcAttribute::Kind(kind.to_owned()),
            TcAttribute::Other(DefaultNla::new(OPTIONS, options)),
        ];
        message
    }
}

/// What one source's packets pass through on one interface: a class, its netem, and perhaps a tbf.
#[derive(Clone, Copy)]
pub struct Lane {
    egress: Egress,
    number: u32,
}

impl Lane {
    pub fn open(self, source: Ipv4Addr, path: &Path, seed: u64) -> Vec<Request> {
        let class = self.egress.class(self.number);
        let mut requests = vec![class, self.netem(path, seed, true)];
        requests.extend(path.rate.map(|rate| self.tbf(rate, path.queue)));
        requests.push(self.filter(source));
        requests
    }

    /// Packets on their way keep their times.
    pub fn alter(self, before: &Path, path: &Path, seed: u64) -> Vec<Request> {
        // Setting a tbf refills its bucket.
        let differs = (before.rate, before.queue) != (path.rate, path.queue);
        let rate = path.rate.filter(|_| differs);
        let mut requests = vec![self.netem(path, seed, false)];
        requests.extend(rate.map(|rate| self.tbf(rate, path.queue)));
        requests
    }

    fn filter(self, source: Ipv4Addr) -> Request {
        const CLASS: u16 = 1;
        const SELECTOR: u16 = 5;
        const SOURCE_OFFSET: u32 = 12;
        let (terminal, keys) = (1, 1);
        let key = [&[0xff; 4][..], &source.octets(), &words([SOURCE_OFFSET, 0])].concat();
        let selector = [&[terminal, 0, keys, 0][..], &[0; 12], &key].concat();
        let class = attribute(CLASS, &words([HTB | self.number]));
        let options = [class, attribute(SELECTOR, &selector)].concat();
        let mut message = self.egress.message("u32", HTB, 0, options);
        let (priority, protocol) = (1 << 16, (libc::ETH_P_IP as u16).to_be());
        message.header.info = priority | u32::from(protocol);
        let (kind, message) = ("u32", NewTrafficFilter(message));
        Request { kind, message }
    }

    /// An old netem keeps any table or rate that a change omits, but never its seed.
    fn netem(self, path: &Path, seed: u64, is_new: bool) -> Request {
        const TABLE: u16 = 2;
        const LOSS: u16 = 5;
        const GILBERT_ELLIOTT: u16 = 2;
        const RATE: u16 = 6;
        const RATE64: u16 = 8;
        const LATENCY64: u16 = 10;
        const JITTER64: u16 = 11;
        const SEED: u16 = 14;
        let chance = |share: f64| (share * f64::from(u32::MAX)).round() as u32;
        let (after_arrival, after_loss) = path.loss_chances();
        let mut options = words([0, IN_FLIGHT, chance(after_arrival), 0, 0, 0]);
        let mut add = |kind, value: &[u8]| options.extend(attribute(kind, value));
        add(LATENCY64, &path.delay.nanos().to_ne_bytes());
        add(JITTER64, &path.jitter.nanos().to_ne_bytes());
        if after_arrival != after_loss {
            let states = words([chance(after_arrival), chance(1.0 - after_loss), 0, 0]);
            add(LOSS, &attribute(GILBERT_ELLIOTT, &states));
        }
        let is_plain = path.distribution == Distribution::Uniform
            && path.jitter <= WIDEST_WITHOUT_TABLE
            && is_new;
        if path.jitter > Span::ZERO && !is_plain {
            let entries = path.distribution.table().iter();
            let table: Vec<u8> = entries.flat_map(|entry| entry.to_ne_bytes()).collect();
            add(TABLE, &table);
        }
        // With any rate netem keeps packets in order. At this one a frame takes no time.
        add(RATE, &words([0; 4]));
        if !path.reorder {
            add(RATE64, &(1u64 << 50).to_ne_bytes());
        }
        // Kernels before 6.6 ignore it.
        add(SEED, &seed.to_ne_bytes());
        (self.egress).queue("netem", HTB | self.number, self.number << 16, options)
    }

    fn tbf(self, rate: Rate, queue: Span) -> Request {
        const PARAMETERS: u16 = 1;
        const RATE64: u16 = 4;
        const BURST: u16 = 6;
        let narrow = |value: u64| u32::try_from(value).unwrap_or(u32::MAX);
        let (speed, no_peak) = (rate_spec(narrow(rate.bytes_per_second())), [0; 12]);
        let sizes = words([narrow(rate.buffer_bytes(queue)), 0, 0]);
        let options = [
            attribute(PARAMETERS, &[&speed[..], &no_peak, &sizes].concat()),
            attribute(RATE64, &rate.bytes_per_second().to_ne_bytes()),
            attribute(BURST, &words([narrow(rate.bucket_bytes())])),
        ];
        let (parent, handle) = (self.number << 16 | 1, (0x4000 + self.number) << 16);
        self.egress.queue("tbf", parent, handle, options.concat())
    }
}

/// A `tc_ratespec`. Naming the link layer spares us a table of rates.
fn rate_spec(bytes_per_second: u32) -> Vec<u8> {
    const ETHERNET: u8 = 1;
    [&[0, ETHERNET, 0, 0][..], &words([0, bytes_per_second])].concat()
}

fn words<const N: usize>(words: [u32; N]) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_ne_bytes).collect()
}

/// All our values are whole words, so none needs padding.
fn attribute(kind: u16, value: &[u8]) -> Vec<u8> {
    let length = (value.len() + 4) as u16;
    [&length.to_ne_bytes()[..], &kind.to_ne_bytes(), value].concat()
}
