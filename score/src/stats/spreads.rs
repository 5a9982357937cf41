//! The distribution of a run's spreads: the fairness rate, and which of two runs is fairer.

use fairlag_net::Span;
use serde::{Deserialize, Serialize};

use super::{Average, Estimate};

/// Stands for the spread of a contest that broke an order or in which no claim ran.
const INFINITE: Span = Span::from_nanos(i64::MAX);

/// The spreads of one or more contests. One that broke an order, or in which no claim ran,
/// counts as infinite.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spreads(Vec<Span>);

impl Spreads {
    /// From each contest's spread, absent where it is infinite.
    pub(crate) fn of(spreads: impl Iterator<Item = Option<Span>>) -> Option<Self> {
        let mut sorted: Vec<_> = spreads.map(|spread| spread.unwrap_or(INFINITE)).collect();
        sorted.sort_unstable();
        sorted.shrink_to_fit();
        (!sorted.is_empty()).then_some(Self(sorted))
    }

    pub(super) fn merged(parts: &[Self]) -> Option<Self> {
        Self::of(parts.iter().flat_map(|part| &part.0).copied().map(Some))
    }

    /// The fairness rate: the share of contests whose spread is strictly under `theta`.
    pub fn rate(&self, theta: Span) -> Estimate {
        let contests = self.0.len() as f64;
        let fair = self.0.partition_point(|&spread| spread < theta);
        Estimate::wilson(fair as f64 / contests, contests)
    }

    /// The largest spread that is not infinite. The fairness rate is level beyond it.
    pub fn widest(&self) -> Option<Span> {
        self.0.iter().copied().rfind(|&spread| spread != INFINITE)
    }

    /// A = P(our spread < theirs), ties counting half. Two infinite spreads tie.
    ///
    /// The variance is DeLong's. Where it vanishes, as when the runs do not overlap, the largest
    /// that any two distributions can have takes its place: A(1 − A) over the smaller run.
    pub fn fairer_than(&self, other: &Self) -> Estimate {
        let (ours, theirs) = (self.0.len() as f64, other.0.len() as f64);
        let placed = self.placed_among(other);
        let variance = placed.variance + other.placed_among(self).variance;
        // A single contest tells nothing of the variance.
        let variance = if variance.is_finite() { variance } else { 0.0 };
        Estimate::dependent_share(placed.value, variance, ours.min(theirs), ours + theirs)
    }

    /// The mean over our spreads of the share of theirs that is wider.
    pub(super) fn placed_among(&self, other: &Self) -> Average {
        let wider = self.0.iter().map(|spread| {
            let below = other.0.partition_point(|theirs| theirs < spread);
            let up_to = other.0.partition_point(|theirs| theirs <= spread);
            1.0 - (below + up_to) as f64 / (2 * other.0.len()) as f64
        });
        Average::of(&wider.collect::<Vec<_>>())
    }
}
