//! A log's measures cut down to a fixed size, and their means over repeats.

use fairlag_net::Span;
use serde::{Deserialize, Serialize};
use statrs::distribution::{Binomial, DiscreteCDF};

use super::{Average, Estimate, Mean, Repeats, Response, Score, Shooting, Standing};

/// A [`Score`] without its lists. Over repeats, counts are totals and all else is a mean.
#[derive(Clone)]
pub struct Summary {
    pub contests: usize,
    pub response: Option<Average>,
    pub response_p99: Option<f64>,
    pub claim_response: Option<f64>,
    pub claim_response_p99: Option<f64>,
    pub resolution: Option<Average>,
    pub median_spread: Option<Estimate>,
    pub spread_p95: Option<f64>,
    pub pair_accuracy: Option<Estimate>,
    pub fastest_wins: Option<Estimate>,
    pub complete: Option<Estimate>,
    /// The least of any player.
    pub participation: Option<f64>,
    pub late: usize,
    pub dropped: usize,
    pub lost: usize,
    pub unseen_claims: usize,
    pub early_claims: usize,
    pub further_claims: usize,
    pub unsent_actions: usize,
    pub repeated_rows: usize,
    pub cut_lines: usize,
    pub shooting: Shooting,
}

/// The same for a [`Standing`]. The default is a player whom the log never mentions.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct PlayerSummary {
    pub entered: Option<usize>,
    pub participation: Option<f64>,
    pub response: Option<Estimate>,
    pub response_p99: Option<f64>,
    pub win_share: Option<Estimate>,
    pub quickest_share: Option<f64>,
    pub head_start: Option<Estimate>,
    pub shooting: Shooting,
}

fn mean(response: &Option<Response>) -> Option<Average> {
    response.as_ref().map(|response| response.mean.average())
}

fn p99(response: &Option<Response>) -> Option<f64> {
    response.as_ref().map(|response| response.p99)
}

impl Summary {
    pub fn of(score: &Score) -> Self {
        let spreads = score.contests.iter().filter_map(|contest| contest.spread);
        Self {
            contests: score.contests.len(),
            response: mean(&score.response),
            response_p99: p99(&score.response),
            claim_response: mean(&score.claim_response).map(|it| it.estimate().value),
            claim_response_p99: p99(&score.claim_response),
            resolution: score.resolution.as_ref().map(Mean::average),
            median_spread: score
                .spread_p50
                .map(|it| with_interval(it, spreads.collect())),
            spread_p95: score.spread_p95,
            pair_accuracy: score.pair_accuracy,
            fastest_wins: score.fastest_wins,
            complete: score.complete,
            participation: score.participation(),
            late: score.late,
            dropped: score.dropped,
            lost: score.lost,
            unseen_claims: score.left_out.unseen_claims,
            early_claims: score.left_out.early_claims,
            further_claims: score.left_out.further_claims,
            unsent_actions: score.left_out.unsent_actions,
            repeated_rows: score.left_out.repeated_rows,
            cut_lines: score.left_out.cut_lines.len(),
            shooting: score.shooting,
        }
    }

    pub fn across<'a>(repeats: impl Iterator<Item = &'a Self>) -> Self {
        let repeats: Vec<_> = repeats.collect();
        let all = Repeats(&repeats);
        Self {
            contests: all.total(|it| it.contests),
            response: all.average(|it| it.response),
            response_p99: all.value(|it| it.response_p99),
            claim_response: all.value(|it| it.claim_response),
            claim_response_p99: all.value(|it| it.claim_response_p99),
            resolution: all.average(|it| it.resolution),
            median_spread: all.size(|it| it.median_spread),
            spread_p95: all.value(|it| it.spread_p95),
            pair_accuracy: all.share(|it| it.pair_accuracy),
            fastest_wins: all.share(|it| it.fastest_wins),
            complete: all.share(|it| it.complete),
            participation: all.value(|it| it.participation),
            late: all.total(|it| it.late),
            dropped: all.total(|it| it.dropped),
            lost: all.total(|it| it.lost),
            unseen_claims: all.total(|it| it.unseen_claims),
            early_claims: all.total(|it| it.early_claims),
            further_claims: all.total(|it| it.further_claims),
            unsent_actions: all.total(|it| it.unsent_actions),
            repeated_rows: all.total(|it| it.repeated_rows),
            cut_lines: all.total(|it| it.cut_lines),
            shooting: Shooting::across(repeats.iter().map(|it| it.shooting)),
        }
    }

    pub fn mean_response(&self) -> Option<Estimate> {
        self.response.map(Average::estimate)
    }

    pub fn mean_resolution(&self) -> Option<Estimate> {
        self.resolution.map(Average::estimate)
    }
}

impl PlayerSummary {
    pub fn of(standing: &Standing) -> Self {
        Self {
            entered: Some(standing.entered),
            participation: standing.participation,
            response: mean(&standing.response).map(Average::estimate),
            response_p99: p99(&standing.response),
            win_share: standing.win_share,
            quickest_share: standing.quickest_share,
            head_start: standing.head_start,
            shooting: standing.shooting,
        }
    }

    pub fn across(repeats: impl Iterator<Item = Self>) -> Self {
        let repeats: Vec<_> = repeats.collect();
        let all = Repeats(&repeats);
        Self {
            entered: repeats
                .iter()
                .filter_map(|it| it.entered)
                .reduce(|a, b| a + b),
            participation: all.value(|it| it.participation),
            response: all.estimate(|it| it.response),
            response_p99: all.value(|it| it.response_p99),
            win_share: all.share(|it| it.win_share),
            quickest_share: all.value(|it| it.quickest_share),
            head_start: all.estimate(|it| it.head_start),
            shooting: Shooting::across(repeats.iter().map(|it| it.shooting)),
        }
    }
}

/// A median's distribution-free interval: the number of samples below it is binomial.
fn with_interval(median: f64, mut samples: Vec<Span>) -> Estimate {
    samples.sort_unstable();
    let below = Binomial::new(0.5, samples.len() as u64).expect("a half is a probability");
    let outside = (0..samples.len()).take_while(|&count| below.cdf(count as u64) <= 0.025);
    let (low, high) = match outside.last() {
        Some(count) => (
            samples[count].millis(),
            samples[samples.len() - 1 - count].millis(),
        ),
        None => (f64::NEG_INFINITY, f64::INFINITY),
    };
    Estimate {
        value: median,
        low,
        high,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn interval(count: i64) -> Option<(f64, f64)> {
        with_interval(0.0, (1..=count).rev().map(Span::from_millis).collect()).interval()
    }

    /// The ranks are those of the sign test's tables.
    #[test]
    fn a_medians_interval_runs_between_order_statistics() {
        assert_eq!(interval(100), Some((40.0, 61.0)));
        assert_eq!(interval(6), Some((1.0, 6.0)));
        assert_eq!(interval(5), None);
    }
}
