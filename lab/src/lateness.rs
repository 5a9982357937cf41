//! How late a part of the lab acted.

use fairlag_net::{Span, Time};
use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

/// The lateness from which the lab counts as having stalled.
pub const STALL: Span = Span::from_millis(1);
/// The histogram has room for an hour from the start, so recording never allocates.
const MOST_MICROS: u64 = 3_600_000_000;
/// Beyond this many, the last stall grows to cover the next, so memory stays bounded and no
/// stall goes uncovered.
const MOST_STALLS: usize = 100_000;

/// The times that one part of the lab was over [`STALL`] late: when its work was due, and when it
/// was done, on the monotonic clock. Those that overlap are merged.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stalls(Vec<(Time, Time)>);

impl Stalls {
    /// Takes work in about the order in which it was done.
    pub fn record(&mut self, mut due: Time, mut done: Time) {
        if done - due <= STALL {
            return;
        }
        while let Some(&(earlier, end)) = self.0.last()
            && (due <= end || self.0.len() >= MOST_STALLS)
        {
            (due, done) = (due.min(earlier), done.max(end));
            self.0.pop();
        }
        self.0.push((due, done));
    }

    pub fn spans(&self) -> &[(Time, Time)] {
        &self.0
    }

    pub fn append(&mut self, later: Self) {
        (later.0.into_iter()).for_each(|(due, done)| self.record(due, done));
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Lateness {
    pub p50: Span,
    pub p99: Span,
    pub max: Span,
}

/// How late one part of the lab was, each time that it had something to do.
#[derive(Clone, Debug)]
pub struct LatenessHistogram {
    micros: Histogram<u64>,
    worst: Span,
    pub stalls: Stalls,
}

impl Default for LatenessHistogram {
    fn default() -> Self {
        Self {
            micros: Histogram::new_with_max(MOST_MICROS, 3).expect("these bounds are valid"),
            worst: Span::ZERO,
            stalls: Stalls::default(),
        }
    }
}

impl LatenessHistogram {
    pub fn record(&mut self, due: Time, done: Time) {
        self.count(done - due);
        self.stalls.record(due, done);
    }

    /// As [`Self::record`], where stalls are noted elsewhere.
    pub fn count(&mut self, lateness: Span) {
        (self.micros).saturating_record(lateness.duration().as_micros() as u64);
        self.worst = self.worst.max(lateness);
    }

    pub fn summary(&self) -> Option<Lateness> {
        let quantile = |share| {
            let micros = self.micros.value_at_quantile(share);
            Span::from_micros(micros.cast_signed()).min(self.worst)
        };
        (!self.micros.is_empty()).then(|| Lateness {
            p50: quantile(0.5),
            p99: quantile(0.99),
            max: self.worst,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn micros(micros: i64) -> Time {
        Time::ZERO + Span::from_micros(micros)
    }

    #[test]
    fn percentiles_are_exact_to_the_microsecond() {
        let mut histogram = LatenessHistogram::default();
        (1..=1000).for_each(|late| histogram.record(Time::ZERO, micros(late + 7)));
        let summary = histogram.summary().unwrap();
        let expected = [507, 997, 1007].map(Span::from_micros);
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
