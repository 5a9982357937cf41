//! The noise that makes one player's round trips scatter as widely as another's.
//!
//! A race goes to the earliest packet, so equal variances are not enough: a path with a long tail
//! is seldom much early, and would lose to symmetric noise. So a round trip's scatter has a
//! symmetric part and tails, and each is filled up with noise of its own kind.

use rand::Rng;
use serde::{Deserialize, Serialize};

use super::{Jitter, Leg, Route};
use crate::Span;

/// How a round trip between a player and their agent strays from its mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Scatter {
    /// The standard deviation of the symmetric part.
    deviation: Span,
    /// The mean of each direction's exponential part, the shorter first.
    tails: [Span; 2],
}

fn nanos(span: Span) -> f64 {
    span.nanos() as f64
}

impl Scatter {
    pub fn of(route: &Route) -> Self {
        let parts = |leg: Leg| match leg.jitter {
            Jitter::Uniform => (nanos(leg.reach) / 3f64.sqrt(), Span::ZERO),
            Jitter::Symmetric(deviation) => (nanos(deviation), Span::ZERO),
            Jitter::Tailed(tail) => (0.0, tail),
        };
        let (there, back) = (parts(route.to_agent), parts(route.from_agent));
        Self {
            deviation: Span::nearest(there.0.hypot(back.0)),
            tails: [there.1.min(back.1), there.1.max(back.1)],
        }
    }

    /// The least scatter to which noise can bring both.
    pub fn cover(self, other: Self) -> Self {
        Self {
            deviation: self.deviation.max(other.deviation),
            tails: [0, 1].map(|at| self.tails[at].max(other.tails[at])),
        }
    }

    /// Noise of mean zero that brings this scatter up to `target`: a draw for each direction, each
    /// from a generator of its own.
    pub fn noise(self, target: Self, randoms: [impl Rng; 2]) -> Span {
        let target = self.cover(target);
        let half_width = self.half_width(target);
        let draws = randoms.into_iter().enumerate().map(|(at, mut random)| {
            let mut uniform = || random.random::<f64>();
            let symmetric = half_width * (2.0 * uniform() - 1.0);
            // An exponential delay of mean λ becomes one of mean Λ if, with a chance of 1 − λ/Λ,
            // a draw of mean Λ is added to it.
            let (own, longest) = (nanos(self.tails[at]), nanos(target.tails[at]));
            let is_added = uniform() * longest > own;
            let tail = -longest * (1.0 - uniform()).ln() * f64::from(is_added);
            symmetric + tail - (longest - own)
        });
        Span::nearest(draws.sum())
    }

    /// No noise that brings this scatter up to `target` puts a claim forward by more.
    pub fn largest_advance(self, target: Self) -> Span {
        let target = self.cover(target);
        let [first, second] = [0, 1].map(|at| target.tails[at] - self.tails[at]);
        Span::nearest(2.0 * self.half_width(target)) + first + second
    }

    /// Two uniform draws within ± a have a variance of 2a²/3. For uniform jitter j and J each way,
    /// that makes a = √(J² − j²).
    fn half_width(self, target: Self) -> f64 {
        let missing = nanos(target.deviation).powi(2) - nanos(self.deviation).powi(2);
        (1.5 * missing).sqrt()
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_pcg::Pcg64;

    use super::*;

    const DRAWS: usize = 20_000;

    fn ms(ms: i64) -> Span {
        Span::from_millis(ms)
    }

    fn scatter([to_agent, from_agent]: [Leg; 2]) -> Scatter {
        Scatter::of(&Route {
            to_agent,
            from_agent,
            ..Route::default()
        })
    }

    fn uniform(reach: i64) -> Leg {
        Leg::new(ms(50), ms(reach))
    }

    fn shaped(jitter: Jitter) -> Leg {
        Leg {
            jitter,
            ..uniform(50)
        }
    }

    /// In milliseconds.
    fn draws(own: [Leg; 2], worst: [Leg; 2]) -> Vec<f64> {
        let (own, worst) = (scatter(own), scatter(worst));
        let mut randoms = [3, 4].map(Pcg64::seed_from_u64);
        let draws = Vec::from_iter((0..DRAWS).map(|_| own.noise(worst, randoms.each_mut())));
        assert!(draws.iter().all(|&it| -it <= own.largest_advance(worst)));
        draws.into_iter().map(Span::millis).collect()
    }

    /// Within Kolmogorov's bound at 99%.
    fn assert_distributed(mut draws: Vec<f64>, below: impl Fn(f64) -> f64) {
        draws.sort_by(f64::total_cmp);
        for (rank, draw) in draws.into_iter().enumerate() {
            let gap = below(draw) - rank as f64 / DRAWS as f64;
            assert!(gap.abs() < 1.63 / (DRAWS as f64).sqrt(), "{gap} at {draw}");
        }
    }

    #[test]
    fn symmetric_jitter_gets_two_uniform_draws_that_make_up_its_variance() {
        let normal = |deviation| [shaped(Jitter::Symmetric(ms(deviation))); 2];
        for (own, worst, half_width) in [
            ([uniform(3); 2], [uniform(5); 2], 4.0),
            // 2a² = 7² + 1² − 3² − 3²
            ([uniform(3); 2], [uniform(7), uniform(1)], 4.0),
            // a² = 3 × (5² − 4²)
            (normal(4), normal(5), 27f64.sqrt()),
        ] {
            assert_distributed(draws(own, worst), |noise| {
                let at = noise / half_width / 2.0;
                0.5 + at - at * at.abs() / 2.0
            });
        }
    }

    #[test]
    fn a_short_tail_and_its_noise_add_up_to_the_longest_tail() {
        let tailed = |mean| shaped(Jitter::Tailed(ms(mean)));
        let noises = draws([tailed(2), uniform(0)], [uniform(0), tailed(5)]);
        let mut random = Pcg64::seed_from_u64(2);
        let delay = |noise| noise - 2.0 * (1.0 - random.random::<f64>()).ln() - 2.0;
        let delays = noises.into_iter().map(delay).collect();
        assert_distributed(delays, |delay| 1.0 - (-(delay + 5.0) / 5.0).exp());
    }

    #[test]
    fn the_worst_player_gets_no_noise_nor_does_one_who_has_become_worse() {
        let target = scatter([uniform(4), shaped(Jitter::Tailed(ms(4)))]);
        for width in [4, 9] {
            let own = scatter([uniform(width), shaped(Jitter::Tailed(ms(width)))]);
            let mut randoms = [3, 4].map(Pcg64::seed_from_u64);
            assert!((0..100).all(|_| own.noise(target, randoms.each_mut()) == Span::ZERO));
        }
    }
}
