//! Delay, jitter and order.

use crate::lab::Lab;
use crate::trace::{Stream, delay};
use crate::{assert_delay, assert_within, by_clock, median, slack};

#[test]
fn the_very_first_round_trip_waits_for_no_arp() {
    let first_round_trip = |_| {
        let (_lab, [a, b]) = Lab::pair("delay = '25ms'");
        let one = Stream::new(1, 1);
        one.send(&a, &b).median_delay() + one.send(&b, &a).median_delay()
    };
    let millis = median((0..3).map(first_round_trip));
    assert_within(millis, 49.9..=by_clock(50.5, 70.0));
}

#[test]
fn delay_is_one_way_and_rtt_is_halved() {
    for (keys, one_way) in [("delay = '50ms'", 50.0), ("rtt = '50ms'", 25.0)] {
        let (_lab, [a, b]) = Lab::pair(keys);
        assert_delay(delay(&a, &b), one_way);
        assert_delay(delay(&b, &a), one_way);
    }
}

#[test]
fn each_direction_has_its_own_delay_and_the_rest_have_the_default() {
    let (_lab, [a, b, c]) = Lab::start(
        ["a", "b", "c"],
        "default_path = { delay = '30ms' }
         paths = [{ from = 'a', to = 'b', delay = '250us' }, { from = 'b', to = 'a', delay = '9ms' }]",
    );
    assert_delay(delay(&a, &b), 0.25);
    assert_delay(delay(&b, &a), 9.0);
    assert_delay(delay(&c, &b), 30.0);
    assert_delay(delay(&a, &a), 0.0);
}

#[test]
fn a_long_path_holds_thousands_of_packets() {
    let (_lab, [a, b]) = Lab::pair("delay = '1000ms'");
    let stream = Stream {
        longest: 1000.0,
        ..Stream::new(3000, 2000)
    };
    let trace = stream.send(&a, &b);
    assert_eq!(trace.lost(), 0);
    assert_delay(trace.median_delay(), 1000.0);
}

/// `quantiles` are the deviations, in multiples of `jitter`, below which 10, 50 and 90% lie.
#[track_caller]
fn assert_shape(distribution: &str, jitter: f64, quantiles: [f64; 3]) {
    let keys = format!("delay = '70ms', jitter = '{jitter}ms', distribution = '{distribution}'");
    let (_lab, [a, b]) = Lab::pair(&keys);
    let trace = Stream::new(4000, 5000).send(&a, &b);
    assert_eq!(trace.lost(), 0);
    let below = |limit: f64| trace.delays().filter(|&it| it < limit).count() as f64 / 4000.0;
    for (share, deviation) in [0.1, 0.5, 0.9].into_iter().zip(quantiles) {
        let chance = 5.0 * f64::sqrt(share * (1.0 - share) / 4000.0);
        let (limit, stalled) = (70.0 + deviation * jitter, share * by_clock(0.0, 0.2));
        assert_within(below(limit), 0.0..=share + chance);
        assert_within(below(limit + slack()), share - chance - stalled..=1.0);
    }
}

const NORMAL: [f64; 3] = [-1.2816, 0.0, 1.2816];

/// Of shape 3, less its mean, times 4/3. Cutting the tail at 4 takes 8/243 from the mean, which is
/// given back to all.
fn pareto() -> [f64; 3] {
    [0.9f64, 0.5, 0.1].map(|above| (above.powf(-1.0 / 3.0) - 1.5) * 4.0 / 3.0 + 8.0 / 243.0)
}

#[test]
fn uniform_jitter_is_half_the_width() {
    // netem draws narrow jitter by itself, and wide jitter from our table.
    for jitter in [4.0, 60.0] {
        assert_shape("uniform", jitter, [-0.8, 0.0, 0.8]);
    }
}

#[test]
fn normal_jitter_is_the_standard_deviation() {
    assert_shape("normal", 20.0, NORMAL);
}

#[test]
fn pareto_jitter_has_its_quantiles() {
    assert_shape("pareto", 20.0, pareto());
}

#[test]
fn paretonormal_jitter_is_a_quarter_normal() {
    let mixed = std::array::from_fn(|at| (NORMAL[at] + 3.0 * pareto()[at]) / 4.0);
    assert_shape("paretonormal", 20.0, mixed);
}

#[test]
fn jitter_reorders() {
    let (_lab, [a, b]) = Lab::pair("delay = '50ms', jitter = '1ms'");
    // Two draws from a width of 2 ms differ by over 0.2 ms, one way round, with chance 0.9²/2.
    // That nears a half for datagrams that a stall has brought together.
    let reordered = Stream::new(4000, 5000).send(&a, &b).reordered();
    assert_within(reordered, 0.38..=by_clock(0.43, 0.53));
}

#[test]
fn ordered_jitter_never_reorders_and_raises_the_delay() {
    let (_lab, [a, b]) = Lab::pair("delay = '50ms', jitter = '10ms', reorder = false");
    let trace = Stream::new(4000, 5000).send(&a, &b);
    assert_eq!((trace.lost(), trace.reordered()), (0, 0.0));
    // Each waits for the slowest before it. With a step of 1% of the width, the chance of being
    // x below the top is about exp(-x²/8), whose median is at 2.35 ms.
    assert_within(trace.median_delay(), 57.2..=58.2 + slack());
}
