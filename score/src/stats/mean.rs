//! Means of samples that come in clusters, one cluster to a contest.

use std::collections::BTreeMap;

use super::{Average, Estimate};

/// The mean of at least one sample. Samples of one contest share its luck, so the error is
/// judged from how whole contests differ.
#[derive(Clone, Debug)]
pub struct Mean {
    clusters: Vec<Cluster>,
    value: f64,
    samples: f64,
}

#[derive(Clone, Copy, Debug)]
struct Cluster {
    contest: u32,
    sum: f64,
    samples: f64,
}

impl Mean {
    /// From parts `(contest, sum, number of samples)`. A contest may have any number of parts.
    pub(crate) fn of(parts: impl IntoIterator<Item = (u32, f64, f64)>) -> Option<Self> {
        let parts = parts.into_iter().filter(|&(_, _, samples)| samples > 0.0);
        let cluster = |(contest, sum, samples)| Cluster {
            contest,
            sum,
            samples,
        };
        let mut clusters: Vec<_> = parts.map(cluster).collect();
        clusters.sort_by_key(|cluster| cluster.contest);
        clusters.dedup_by(|part, kept| {
            let same = part.contest == kept.contest;
            if same {
                kept.sum += part.sum;
                kept.samples += part.samples;
            }
            same
        });
        clusters.shrink_to_fit();
        let sum: f64 = clusters.iter().map(|cluster| cluster.sum).sum();
        let samples: f64 = clusters.iter().map(|cluster| cluster.samples).sum();
        (samples > 0.0).then(|| Self {
            clusters,
            value: sum / samples,
            samples,
        })
    }

    /// One part for each contest, in their order.
    pub(crate) fn parts(&self) -> impl Iterator<Item = (u32, f64, f64)> {
        let clusters = self.clusters.iter();
        clusters.map(|it| (it.contest, it.sum, it.samples))
    }

    /// The mean with Student's interval.
    pub fn estimate(&self) -> Estimate {
        self.average().estimate()
    }

    pub fn average(&self) -> Average {
        Average::with_errors(
            self.value,
            self.errors().map(|(_, error)| error),
            self.freedom(),
        )
    }

    /// This mean less another from the same log, such as another player's. Whatever a contest
    /// did to both cancels.
    pub fn minus_paired(&self, other: &Self) -> Estimate {
        let mut errors: BTreeMap<u32, f64> = self.errors().collect();
        for (contest, error) in other.errors() {
            *errors.entry(contest).or_default() -= error;
        }
        let freedom = self.freedom().min(other.freedom());
        Average::with_errors(self.value - other.value, errors.into_values(), freedom).estimate()
    }

    /// The mean of samples from 0 to 1, with an interval that stays within those.
    pub(crate) fn share(&self) -> Estimate {
        let contests = self.clusters.len() as f64;
        // Contests weigh by their samples, so a few large ones are worth fewer than their number.
        let squares: f64 = self.clusters.iter().map(|c| c.samples.powi(2)).sum();
        let fewest = contests.min(self.samples.powi(2) / squares);
        Estimate::dependent_share(self.value, self.average().variance, fewest, self.samples)
    }

    /// How far each contest pulls the mean.
    fn errors(&self) -> impl Iterator<Item = (u32, f64)> {
        self.clusters.iter().map(|cluster| {
            let excess = cluster.sum - self.value * cluster.samples;
            (cluster.contest, excess / self.samples)
        })
    }

    fn freedom(&self) -> f64 {
        self.clusters.len() as f64 - 1.0
    }
}
