//! Expected values are worked by hand from the textbook formulas.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use super::*;

#[track_caller]
fn assert_near(estimate: Estimate, expected: [f64; 3]) {
    let found = [estimate.value, estimate.low, estimate.high];
    let near = found
        .iter()
        .zip(expected)
        .all(|(a, b)| (a - b).abs() < 1e-3);
    assert!(near, "{found:?} is not {expected:?}");
}

fn mean(values: &[f64]) -> Mean {
    Mean::of((0..).zip(values).map(|(contest, &v)| (contest, v, 1.0))).unwrap()
}

fn spreads(millis: impl IntoIterator<Item = Option<i64>>) -> Spreads {
    Spreads::of(millis.into_iter().map(|ms| ms.map(Span::from_millis))).unwrap()
}

#[test]
fn shares_have_wilsons_interval() {
    assert_near(Estimate::share(5.0, 10).unwrap(), [0.5, 0.2366, 0.7634]);
    assert_near(Estimate::share(0.0, 10).unwrap(), [0.0, 0.0, 0.2775]);
    assert_eq!(Estimate::share(0.0, 0), None);
}

#[test]
fn quantiles_interpolate_between_neighbours() {
    let mut samples = [40, 10, 30, 20].map(Span::from_millis);
    assert_eq!(quantile(&mut samples, 0.5), Some(25.0));
    assert_eq!(quantile(&mut samples, 1.0), Some(40.0));
    assert_eq!(quantile(&mut [], 0.5), None);
}

#[test]
fn repeating_a_contests_sample_does_not_narrow_students_interval() {
    // 3 ± t(4) × √(2.5 / 5), with t(4) = 2.776.
    let expected = [3.0, 1.0368, 4.9632];
    assert_near(mean(&[1.0, 2.0, 3.0, 4.0, 5.0]).estimate(), expected);
    let repeated = (0..100).map(|n| (n % 5, f64::from(n % 5 + 1), 1.0));
    assert_near(Mean::of(repeated).unwrap().estimate(), expected);
}

#[test]
fn one_contest_bounds_no_mean() {
    let (one, two) = (mean(&[7.0]), mean(&[1.0, 2.0]));
    for estimate in [
        one.estimate(),
        one.average().minus(two.average()),
        two.minus_paired(&one),
    ] {
        assert_eq!(
            (estimate.low, estimate.high),
            (f64::NEG_INFINITY, f64::INFINITY)
        );
    }
}

#[test]
fn runs_differ_by_welchs_interval_and_players_by_a_paired_one() {
    let (slow, quick) = (mean(&[11.0, 12.0, 13.0]), mean(&[1.0, 2.0, 3.0]));
    // 10 ± t(4) × √(1/3 + 1/3).
    assert_near(
        slow.average().minus(quick.average()),
        [10.0, 7.7330, 12.2670],
    );
    assert_near(slow.minus_paired(&quick), [10.0; 3]);
    // The differences are 8, 10 and 12: 10 ± t(2) × 2 / √3, with t(2) = 4.303.
    assert_near(
        slow.minus_paired(&mean(&[3.0, 2.0, 1.0])),
        [10.0, 5.0317, 14.9683],
    );
}

#[test]
fn runs_without_any_variation_differ_exactly() {
    assert_near(
        mean(&[5.0, 5.0])
            .average()
            .minus(mean(&[2.0, 2.0]).average()),
        [3.0; 3],
    );
}

#[test]
fn a_perfect_share_of_pairs_is_only_as_sure_as_its_contests() {
    let pairs = Mean::of((0..10).map(|contest| (contest, 190.0, 190.0)));
    assert_near(pairs.unwrap().share(), [1.0, 0.7225, 1.0]);
}

#[test]
fn the_fairness_rate_counts_spreads_strictly_under_theta() {
    let spreads = spreads([Some(1), Some(2), Some(3), None]);
    assert_eq!(spreads.rate(Span::from_millis(2)).value, 0.25);
    assert_eq!(spreads.rate(Span::from_nanos(i64::MAX)).value, 0.75);
}

#[test]
fn ties_and_pairs_of_infinities_count_half() {
    // Ours win 2.5, 2 and 0.5 of their three pairs.
    let (ours, theirs) = (
        spreads([Some(1), Some(4), None]),
        spreads([Some(1), Some(5), None]),
    );
    assert!((ours.fairer_than(&theirs).value - (2.5 + 2.0 + 0.5) / 9.0).abs() < 1e-12);
    assert_near(
        spreads([None; 10]).fairer_than(&spreads([None; 10])),
        [0.5, 0.2366, 0.7634],
    );
}

#[test]
fn complete_separation_leaves_room_for_doubt() {
    let (narrow, wide) = (spreads((0..10).map(Some)), spreads((50..80).map(Some)));
    assert_near(narrow.fairer_than(&wide), [1.0, 0.7225, 1.0]);
    assert_near(wide.fairer_than(&narrow), [0.0, 0.0, 0.2775]);
    assert!(spreads([Some(1)]).fairer_than(&wide).low < 0.5);
}

#[test]
fn the_interval_of_a_covers_the_truth_19_times_in_20() {
    // For X uniform on 0 to 1 and Y on 0.5 to 1.5, P(X < Y) = 1 − 0.5² / 2.
    let mut random = Pcg64::seed_from_u64(1);
    let mut draw =
        |from: i64| spreads((0..100).map(|_| Some(from + random.random_range(0..1_000_000))));
    let estimates = (0..1000).map(|_| draw(0).fairer_than(&draw(500_000)));
    let covered = estimates
        .filter(|a| a.low < 0.875 && 0.875 < a.high)
        .count();
    assert!((930..=985).contains(&covered), "{covered}");
}

#[test]
fn a_differences_interval_adds_the_facing_margins_in_squares() {
    let estimate = |value, low, high| Estimate { value, low, high };
    let found = estimate(50.0, 47.0, 55.0).minus(estimate(20.0, 8.0, 24.0));
    assert_eq!(found, estimate(30.0, 25.0, 43.0));
}

/// p = 21 / 100 and q = 11 / 100, so the interval is 0.1 ± 1.96 × √(0.31 / 100).
#[test]
fn a_paired_difference_has_bonett_and_prices_interval() {
    let difference = Estimate::paired_difference(20.0, 10.0, 98).unwrap();
    assert_near(difference, [0.102, -0.009, 0.209]);
    assert_eq!(Estimate::paired_difference(3.0, 0.0, 3).unwrap().high, 1.0);
    assert_eq!(Estimate::paired_difference(0.0, 0.0, 0), None);
}

/// Two repeats give −0.3 ± 12.7 × 0.1.
#[test]
fn a_difference_over_repeats_may_be_negative_down_to_minus_one() {
    let difference = Repeats(&[-0.2, -0.4]).difference(|&it| Some(Estimate::exact(it)));
    assert_near(difference.unwrap(), [-0.3, -1.0, 0.9706]);
}
