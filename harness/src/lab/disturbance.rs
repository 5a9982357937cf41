//! The lab's own error: how late it acted and what it lost, measured apart from any outcome.

use std::collections::BTreeMap;

use fairlag_nodes::{Span, Time};
use fairlag_score::table::{Field, Table};
use serde::{Deserialize, Serialize};

use crate::results::record::{self, STALL};

/// Beyond this many, the last stall grows to cover the next, so memory stays bounded and no
/// stall goes uncovered.
const MOST_STALLS: usize = 100_000;

/// The times that one part of the lab was over [`STALL`] late: when its work was due, and when it
/// was done, on the monotonic clock. Those that overlap are merged.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stalls(Vec<(Time, Time)>);

impl Stalls {
    /// Takes work in the order in which it was done.
    pub fn record(&mut self, mut due: Time, done: Time) {
        if done - due <= STALL {
            return;
        }
        while let Some(&(earlier, end)) = self.0.last()
            && (due <= end || self.0.len() >= MOST_STALLS)
        {
            due = due.min(earlier);
            self.0.pop();
        }
        self.0.push((due, done));
    }

    pub fn append(&mut self, later: Self) {
        (later.0.into_iter()).for_each(|(due, done)| self.record(due, done));
    }
}

/// How late one part of the lab was, each time that it had something to do.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LatenessHistogram {
    /// Counts by lateness in microseconds, rounded down to two digits.
    counts: BTreeMap<u64, u64>,
    worst: Span,
    stalls: Stalls,
}

impl LatenessHistogram {
    pub fn record(&mut self, due: Time, done: Time) {
        let lateness = done - due;
        let micros = lateness.duration().as_micros() as u64;
        let step = 10u64.pow(micros.checked_ilog10().unwrap_or(0).saturating_sub(1));
        *self.counts.entry(micros / step * step).or_default() += 1;
        self.worst = self.worst.max(lateness);
        self.stalls.record(due, done);
    }

    /// Adds the other's lateness, but not its stalls.
    pub fn absorb(&mut self, other: &Self) {
        for (&micros, count) in &other.counts {
            *self.counts.entry(micros).or_default() += count;
        }
        self.worst = self.worst.max(other.worst);
    }

    pub fn summary(&self) -> Option<record::Lateness> {
        let total: u64 = self.counts.values().sum();
        let percentile = |percent: u64| {
            let mut below = 0;
            let (&micros, _) = self.counts.iter().find(|&(_, count)| {
                below += count;
                below * 100 >= total * percent
            })?;
            Some(Span::from_micros(micros.cast_signed()))
        };
        Some(record::Lateness {
            p50: percentile(50)?,
            p99: percentile(99)?,
            max: self.worst,
        })
    }
}

/// One cell's.
pub struct Disturbance {
    /// Of all nodes together.
    pub timers: LatenessHistogram,
    /// By the node's name. They cover all its work, and not only its timers.
    pub nodes: Vec<(String, Stalls)>,
    pub links: LatenessHistogram,
    /// Packets lost by the lab itself.
    pub lost: u64,
}

impl Disturbance {
    pub fn summary(&self) -> record::Done {
        record::Done {
            timer_lateness: self.timers.summary(),
            engine_lateness: self.links.summary(),
            lab_lost: self.lost,
            ..record::Done::default()
        }
    }

    /// `stalls.csv`.
    pub fn stalls(&self) -> Table {
        let nodes = self.nodes.iter().map(|(name, it)| (&**name, it));
        let mut stalls = Vec::new();
        for (source, Stalls(spans)) in nodes.chain([("links", &self.links.stalls)]) {
            let spans = spans.iter();
            stalls.extend(spans.map(|&(due, done)| (done, done - due, source)));
        }
        stalls.sort();
        let mut table = Table::new(["time_ns", "late_ns", "source"]);
        for (time, lateness, source) in stalls {
            let whole = |nanos: i64| Field::Number(nanos.to_string());
            table.push([whole(time.nanos()), whole(lateness.nanos()), source.into()]);
        }
        table
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn micros(micros: i64) -> Time {
        Time::ZERO + Span::from_micros(micros)
    }

    #[test]
    fn percentiles_keep_two_digits() {
        let mut histogram = LatenessHistogram::default();
        (1..=1000).for_each(|late| histogram.record(Time::ZERO, micros(late + 7)));
        let summary = histogram.summary().unwrap();
        let expected = [500, 990, 1007].map(Span::from_micros);
        assert_eq!([summary.p50, summary.p99, summary.max], expected);
    }

    #[test]
    fn only_lateness_beyond_a_millisecond_is_a_stall_and_overlapping_ones_merge() {
        let mut histogram = LatenessHistogram::default();
        for (due, done) in [(0, 900), (1000, 4000), (2000, 4100), (9000, 10_500)] {
            histogram.record(micros(due), micros(done));
        }
        let expected = [(1000, 4100), (9000, 10_500)].map(|(a, b)| (micros(a), micros(b)));
        assert_eq!(histogram.stalls.0, expected);
        histogram.record(micros(3000), micros(11_000));
        assert_eq!(histogram.stalls.0, [(micros(1000), micros(11_000))]);
    }
}
