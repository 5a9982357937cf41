//! Estimates with 95% intervals. Within one log, contests are the sampling unit.

mod average;
pub(crate) mod bursts;
mod mean;
mod repeats;
mod spreads;
#[cfg(test)]
mod tests;

use fairlag_net::Span;
use serde::{Deserialize, Serialize};

pub use average::Average;
pub use mean::Mean;
pub use repeats::Repeats;
pub use spreads::Spreads;

/// The standard normal distribution's 97.5th percentile.
const Z: f64 = 1.959_963_984_540_054;
/// A variance up to this is only rounding.
const NO_VARIANCE: f64 = 1e-24;

/// A mean in milliseconds or a share from 0 to 1, with its 95% interval.
///
/// One contest says nothing of a mean's error, so its bounds are then infinite. That is right
/// for comparisons; print and draw [`Self::interval`] instead.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl From<f64> for Estimate {
    fn from(value: f64) -> Self {
        Self::exact(value)
    }
}

impl Estimate {
    /// A single reading, with an interval of no width.
    pub fn exact(value: f64) -> Self {
        Self {
            value,
            low: value,
            high: value,
        }
    }

    /// The bounds, if they are finite.
    pub fn interval(&self) -> Option<(f64, f64)> {
        (self.low.is_finite() && self.high.is_finite()).then_some((self.low, self.high))
    }

    /// This less an independent estimate, by Newcombe's square-and-add rule.
    pub fn minus(self, other: Self) -> Self {
        let value = self.value - other.value;
        Self {
            value,
            low: value - (self.value - self.low).hypot(other.high - other.value),
            high: value + (self.high - self.value).hypot(other.value - other.low),
        }
    }

    fn within(self, least: f64, most: f64) -> Self {
        Self {
            low: self.low.max(least),
            high: self.high.min(most),
            ..self
        }
    }

    /// The share `successes / trials` with Wilson's interval.
    pub fn share(successes: f64, trials: usize) -> Option<Self> {
        (trials > 0).then(|| Self::wilson(successes / trials as f64, trials as f64))
    }

    /// The difference of two shares of the same `trials`, of which `gained` count only for the
    /// first and `missed` only for the second. The interval is Bonett and Price's.
    pub fn paired_difference(gained: f64, missed: f64, trials: usize) -> Option<Self> {
        let padded = trials as f64 + 2.0;
        let (p, q) = ((gained + 1.0) / padded, (missed + 1.0) / padded);
        let reach = Z * ((p + q - (p - q).powi(2)) / padded).sqrt();
        (trials > 0).then(|| {
            let value = (gained - missed) / trials as f64;
            Self {
                value,
                low: (p - q - reach).max(-1.0).min(value),
                high: (p - q + reach).min(1.0).max(value),
            }
        })
    }

    /// A share of observations that depend on each other, and whose variance is known otherwise.
    ///
    /// The interval is Wilson's for as many independent trials as would give that variance, kept
    /// between `fewest` and `most`. A variance of zero only shows that the sample is too small to
    /// vary, and counts as `fewest`.
    fn dependent_share(value: f64, variance: f64, fewest: f64, most: f64) -> Self {
        let trials = if variance > NO_VARIANCE {
            (value * (1.0 - value) / variance).clamp(fewest, most)
        } else {
            fewest
        };
        Self::wilson(value, trials)
    }

    fn wilson(value: f64, trials: f64) -> Self {
        let pull = Z * Z / trials;
        let centre = (value + pull / 2.0) / (1.0 + pull);
        let reach = (pull * value * (1.0 - value) + pull * pull / 4.0).sqrt() / (1.0 + pull);
        Self {
            value,
            low: (centre - reach).clamp(0.0, value),
            high: (centre + reach).clamp(value, 1.0),
        }
    }
}

/// The quantile `q` in milliseconds, interpolated linearly between the two nearest samples.
pub fn quantile(samples: &mut [Span], q: f64) -> Option<f64> {
    let position = q * samples.len().checked_sub(1)? as f64;
    let (_, below, rest) = samples.select_nth_unstable(position as usize);
    let above = *rest.iter().min().unwrap_or(below);
    Some(below.millis() + position.fract() * (above - *below).millis())
}
