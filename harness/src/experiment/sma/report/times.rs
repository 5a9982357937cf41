//! A sample of times, cut down to what tables show of it.

use fairlag_nodes::Span;
use fairlag_score::{Estimate, quantile};

/// In milliseconds.
#[derive(Clone, Copy, Debug)]
pub struct Times {
    pub samples: usize,
    pub p50: f64,
    pub p99: f64,
    /// The 95% interval of the median, from the ranks on either side of it.
    bounds: (f64, f64),
}

impl Times {
    pub fn of(samples: &mut [Span]) -> Option<Self> {
        let reach = 0.98 / (samples.len() as f64).sqrt();
        let bounds = match reach < 0.5 {
            true => quantile(samples, 0.5 - reach).zip(quantile(samples, 0.5 + reach))?,
            false => (f64::NEG_INFINITY, f64::INFINITY),
        };
        Some(Self {
            samples: samples.len(),
            p50: quantile(samples, 0.5)?,
            p99: quantile(samples, 0.99)?,
            bounds,
        })
    }

    /// The 99th percentile, if it is more than a name for the longest.
    pub fn tail(&self) -> Option<f64> {
        (self.samples >= 100).then_some(self.p99)
    }

    pub fn median_in(&self, unit: Span) -> Option<Estimate> {
        let [value, low, high] =
            [self.p50, self.bounds.0, self.bounds.1].map(|it| it / unit.millis());
        value.is_finite().then_some(Estimate { value, low, high })
    }
}
