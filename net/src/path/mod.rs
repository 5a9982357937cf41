//! What one link does to packets: a direction between two hosts, an uplink or a downlink.

mod capacity_trace;
mod delay_trace;
mod distribution;
mod spikes;

use std::sync::Arc;

use crate::Span;
pub use capacity_trace::CapacityTrace;
pub use delay_trace::DelayTrace;
pub use distribution::Distribution;
pub use spikes::Spikes;

/// The largest Ethernet frame: an MTU of 1500 and the header. Rates count whole frames.
pub const FRAME_BYTES: u64 = 1514;
const ETHERNET_HEADER_BYTES: u64 = 14;
const IP_HEADER_BYTES: u64 = 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    /// One way. With a `delay_trace`, its mean.
    pub delay: Span,
    pub jitter: Span,
    pub distribution: Distribution,
    /// If not, a packet waits for those before it.
    pub reorder: bool,
    /// The mean share of packets lost.
    pub loss: f64,
    /// The mean length of a run of losses; absent if losses are independent.
    pub burst: Option<f64>,
    pub rate: Option<Rate>,
    /// The bottleneck's buffer, as the time that it takes to drain.
    pub queue: Span,
    /// Loses whatever enters. Packets already on their way arrive.
    pub down: bool,
    pub aqm: Aqm,
    pub spikes: Option<Spikes>,
    /// The share of packets that are copied.
    pub duplicate: f64,
    /// The largest IP packet, in bytes.
    pub mtu: Option<u16>,
    pub delay_trace: Option<Arc<DelayTrace>>,
    /// Never together with `rate`.
    pub capacity_trace: Option<Arc<CapacityTrace>>,
}

/// How a bottleneck's queue is managed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Aqm {
    #[default]
    Fifo,
    /// RFC 8289.
    Codel,
    /// RFC 8290.
    FqCodel,
}

impl Aqm {
    pub const NAMED: [(&str, Self); 3] = [
        ("fifo", Self::Fifo),
        ("codel", Self::Codel),
        ("fq_codel", Self::FqCodel),
    ];
}

impl Default for Path {
    fn default() -> Self {
        Self {
            delay: Span::ZERO,
            jitter: Span::ZERO,
            distribution: Distribution::default(),
            reorder: true,
            loss: 0.0,
            burst: None,
            rate: None,
            queue: Span::from_millis(50),
            down: false,
            aqm: Aqm::default(),
            spikes: None,
            duplicate: 0.0,
            mtu: None,
            delay_trace: None,
            capacity_trace: None,
        }
    }
}

impl Path {
    /// Whether any packet can get through.
    pub fn is_open(&self) -> bool {
        !self.down && self.mean_loss() < 1.0
    }

    /// By `loss`, spikes and the delay trace together, while the link is not down.
    pub fn mean_loss(&self) -> f64 {
        let in_spikes = self.spikes.map(|it| it.share() * it.loss);
        let traced = self.delay_trace.as_ref().map(|it| it.loss());
        let others = in_spikes.into_iter().chain(traced);
        others.fold(self.loss, either)
    }

    /// Whether it can drop a packet, for any reason.
    pub fn is_lossy(&self) -> bool {
        self.down || self.mean_loss() > 0.0 || self.capacity().is_some()
    }

    /// Whether every packet arrives, once and whole, after exactly `delay`.
    pub fn only_delays(&self) -> bool {
        let plain = Self {
            delay: self.delay,
            // These matter only with jitter or a bottleneck.
            distribution: self.distribution,
            reorder: self.reorder,
            queue: self.queue,
            aqm: self.aqm,
            ..Self::default()
        };
        *self == plain
    }

    /// The bottleneck's `rate`, or the mean of its trace.
    pub fn capacity(&self) -> Option<Rate> {
        let traced = || Some(self.capacity_trace.as_ref()?.mean_rate());
        self.rate.or_else(traced)
    }

    /// What may wait at the bottleneck, besides the frame that is being sent.
    pub fn buffer_bytes(&self) -> Option<u64> {
        Some(self.capacity()?.buffer_bytes(self.queue))
    }

    /// No packet takes less.
    pub fn shortest_delay(&self) -> Span {
        let delay = (self.delay_trace.as_ref()).map_or(self.delay, |it| it.shortest());
        (delay - self.largest_deviation()).max(Span::ZERO)
    }

    /// No packet takes longer, unless fq_codel lets later ones pass it.
    pub fn longest_delay(&self) -> Span {
        let delay = (self.delay_trace.as_ref()).map_or(self.delay, |it| it.longest());
        let spike = self.spikes.map_or(Span::ZERO, |it| it.delay);
        delay + self.largest_deviation() + spike + self.longest_wait().unwrap_or_default()
    }

    /// The time to send a frame that has just begun, and then a full buffer.
    fn longest_wait(&self) -> Option<Span> {
        let bytes = FRAME_BYTES + self.buffer_bytes()?;
        match &self.capacity_trace {
            Some(trace) => Some(trace.longest_wait(bytes)),
            None => Some(self.rate?.time_for(bytes)),
        }
    }

    /// How many frames one of `bytes` becomes under `mtu`, and their bytes in all.
    pub(crate) fn fragments(&self, bytes: u64) -> (u64, u64) {
        const HEADERS: u64 = ETHERNET_HEADER_BYTES + IP_HEADER_BYTES;
        let mtu = self.mtu.map(u64::from);
        let Some(mtu) = mtu.filter(|mtu| bytes > mtu + ETHERNET_HEADER_BYTES) else {
            return (1, bytes);
        };
        // A fragment's offset counts in eights.
        let count = (bytes - HEADERS).div_ceil((mtu - IP_HEADER_BYTES) / 8 * 8);
        (count, bytes + (count - 1) * HEADERS)
    }

    fn largest_deviation(&self) -> Span {
        self.jitter
            * if self.distribution == Distribution::Uniform {
                1
            } else {
                4
            }
    }

    /// The mean of delay and jitter, given that no packet arrives before it was sent.
    pub fn mean_delay(&self) -> Span {
        let (delay, jitter) = (self.delay.nanos() as f64, self.jitter.nanos() as f64);
        let deviations = self.distribution.deviations();
        let total: f64 = deviations.map(|it| (delay + it * jitter).max(0.0)).sum();
        Span::from_nanos((total / self.distribution.table().len() as f64).round() as i64)
    }

    /// The chance that a packet is lost after one that arrived, and after one that was lost.
    pub fn loss_chances(&self) -> (f64, f64) {
        match self.burst {
            _ if self.down || self.loss >= 1.0 => (1.0, 1.0),
            // Gilbert's two states, every packet lost in the one and none in the other.
            Some(burst) if self.loss > 0.0 => {
                let starts = self.loss / (1.0 - self.loss) / burst;
                (starts.min(1.0), 1.0 - 1.0 / burst)
            }
            _ => (self.loss, self.loss),
        }
    }
}

/// The chance that at least one of two independent things happens.
pub(crate) fn either(a: f64, b: f64) -> f64 {
    a + (1.0 - a) * b
}

/// The speed of a bottleneck.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    bits_per_second: u64,
}

impl Rate {
    pub fn from_bits_per_second(bits_per_second: u64) -> Self {
        Self { bits_per_second }
    }

    pub fn bytes_per_second(self) -> u64 {
        self.bits_per_second / 8
    }

    pub fn megabits(self) -> f64 {
        self.bits_per_second as f64 / 1e6
    }

    pub fn time_for(self, bytes: u64) -> Span {
        Span::from_nanos((bytes as f64 * 8e9 / self.bits_per_second as f64).round() as i64)
    }

    /// What Linux's tbf passes at once after a pause. With less, it would lose speed to every late timer.
    pub fn bucket_bytes(self) -> u64 {
        (self.bytes_per_second() / 1000).max(2 * FRAME_BYTES)
    }

    /// The size of a buffer that drains in `queue`; it holds at least one frame.
    pub fn buffer_bytes(self, queue: Span) -> u64 {
        let bytes = self.bytes_per_second() as f64 * queue.duration().as_secs_f64();
        (bytes.round() as u64).max(FRAME_BYTES)
    }
}
