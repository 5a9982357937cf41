//! Learns a path's delay and reach from the round trips of probes.

use std::collections::VecDeque;

use crate::{Leg, Span};

pub(super) const PROBE_INTERVAL: Span = Span::from_millis(25);
/// How many of the latest round trips count.
const WINDOW: usize = 64;
/// How many it takes to say anything.
const FEWEST: usize = 8;
/// How long the estimates take to forget the past, on a path without loss.
pub const SETTLING: Span = Span::from_nanos(PROBE_INTERVAL.nanos() * WINDOW as i64);

#[derive(Default)]
pub(super) struct Estimator {
    round_trips: VecDeque<Span>,
}

impl Estimator {
    pub fn observe(&mut self, round_trip: Span) {
        if self.round_trips.len() == WINDOW {
            self.round_trips.pop_front();
        }
        self.round_trips.push_back(round_trip);
    }

    /// Either direction: without a shared clock the two cannot be told apart.
    pub fn leg(&self) -> Option<Leg> {
        let count = Some(self.round_trips.len()).filter(|&count| count >= FEWEST)? as f64;
        let samples = self.round_trips.iter().map(|trip| trip.nanos() as f64);
        let mean = samples.clone().sum::<f64>() / count;
        let squares = samples.clone().map(|trip| (trip - mean).powi(2));
        let variance = squares.sum::<f64>() / (count - 1.0);
        // Uniform jitter of ± J each way gives round trips a variance of 2J²/3. A longer tail
        // shows as a round trip beyond that.
        let largest_excess = samples.fold(0.0, |most, trip| (trip - mean).max(most));
        let reach = (1.5 * variance).sqrt().max(largest_excess / 2.0);
        let span = |nanos: f64| Span::from_nanos(nanos.round() as i64);
        Some(Leg::new(span(mean / 2.0), span(reach)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uniform_jitter_gives_its_delay_and_half_width() {
        // Every pair of eight evenly spread delays in 25 ± 4 ms.
        let delays = (0..8).map(|step| Span::from_micros(21_500 + 1_000 * step));
        let mut estimator = Estimator::default();
        for there in delays.clone() {
            delays
                .clone()
                .for_each(|back| estimator.observe(there + back));
        }
        let leg = estimator.leg().unwrap();
        assert_eq!(leg.delay, Span::from_millis(25));
        assert!((leg.reach.millis() - 4.0).abs() < 0.01, "{leg:?}");
    }

    #[test]
    fn old_delay_is_forgotten_after_one_window() {
        let mut estimator = Estimator::default();
        assert_eq!(estimator.leg(), None);
        for round_trip in [20, 80] {
            (0..WINDOW).for_each(|_| estimator.observe(Span::from_millis(round_trip)));
        }
        let expected = Leg::new(Span::from_millis(40), Span::ZERO);
        assert_eq!(estimator.leg(), Some(expected));
    }
}
