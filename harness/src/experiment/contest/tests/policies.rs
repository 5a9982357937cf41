//! What each policy achieves, and what it depends on.

use fairlag_nodes::Span;
use proptest::collection::vec;
use proptest::prelude::*;

use super::{assert_near, paper, play, seeded};

/// A game server `s` and a second server `t`. Player `p<n>` has the nth delay and jitter, in tenths
/// of a millisecond, and every other one connects through `t`.
fn star(legs: &[(u32, u32)], trunk: (u32, u32), first_player: &str, rest: &str) -> String {
    let path = |a: &str, b: &str, (delay, jitter): (u32, u32)| {
        format!("{{ between = [{a:?}, {b:?}], delay = '{delay}00us', jitter = '{jitter}00us' }},")
    };
    let (mut hosts, mut paths, mut players) = (String::new(), path("s", "t", trunk), String::new());
    for (number, &leg) in legs.iter().enumerate() {
        let (name, keys) = (
            format!("p{number}"),
            if number == 0 { first_player } else { "" },
        );
        hosts += &format!("{name:?},");
        paths += &path(&name, ["s", "t"][number % 2], leg);
        players += &format!("{{ name = {name:?}, host = {name:?}, {keys} }},");
    }
    format!(
        "hosts = ['s', 't', {hosts}]\npaths = [{paths}]\nplayers = [{players}]\n\
         servers = [{{ host = 's' }}, {{ host = 't' }}]\n{rest}"
    )
}

fn sweep(policy: &str, contests: u32) -> String {
    format!(
        "workload.contests = {contests}\nsweep = {{ policies = [{policy:?}], budgets = ['9s'] }}\n"
    )
}

fn leg() -> impl Strategy<Value = (u32, u32)> {
    (0..600u32).prop_flat_map(|delay| (Just(delay), 0..=delay))
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn without_jitter_or_cap_the_spread_is_exactly_zero(delays in vec(0..900u32, 2..7), trunk in 0..600u32) {
        let legs: Vec<_> = delays.iter().map(|&delay| (delay, 0)).collect();
        for policy in ["cslag", "bucket", "reaction", "bounded", "observed"] {
            let played = play(&star(&legs, (trunk, 0), "", &sweep(policy, 12)));
            prop_assert_eq!(Vec::from_iter(played.spreads()), [Span::ZERO; 12]);
            prop_assert_eq!(played.accuracy(), 1.0);
        }
    }

    #[test]
    fn within_the_bounds_every_action_runs_once_and_in_order(legs in vec(leg(), 2..7), trunk in leg()) {
        for policy in ["cslag", "bucket", "reaction", "bounded", "observed"] {
            let played = play(&star(&legs, trunk, "", &sweep(policy, 30)));
            let score = &played.score;
            played.assert_no_command_runs_twice_or_unsent();
            prop_assert_eq!((score.late, score.dropped, score.lost), (0, 0, 0), "{}", policy);
            prop_assert!(score.contests.iter().all(|it| it.complete && !it.breaks_order));
            prop_assert_eq!(played.diverged, 0);
        }
    }

    #[test]
    fn under_bounded_a_liar_gains_at_most_four_reaches_and_the_margin(
        liar in leg(), other in leg(), trunk in leg(), lie in 0..300u32,
    ) {
        // One target at a time, so that no key is raised to its player's previous one.
        let rest = sweep("bounded", 25) + "workload.overlap = 1\nworkload.period = '1s'";
        let cheat = format!("cheat.backdate = '{lie}ms'");
        let played = play(&star(&[liar, other], trunk, &cheat, &rest));
        let bound = Span::from_micros(400 * i64::from(liar.1) + 1000);
        prop_assert_eq!(played.spreads().count(), 25);
        prop_assert!(played.spreads().all(|spread| spread <= bound));
    }
}

#[test]
fn the_papers_network_gives_what_a_model_of_the_rules_predicts() {
    // Mean response and median spread at the 25 ms level, from a Monte Carlo model.
    for (policy, rest, response, spread) in [
        ("cslag", "budgets = ['80ms']", 83.0, 42.0),
        ("cslag", "budgets = ['150ms']", 119.0, 9.0),
        (
            "cslag",
            "budgets = ['110ms']\n[policy]\ncap = 'as-printed'",
            99.0,
            41.0,
        ),
        ("bucket", "", 155.0, 6.0),
        ("fifo", "", 42.0, 90.0),
    ] {
        let played = play(&paper(policy, 200, rest));
        assert_near(played.response(), response, 3.0);
        assert_near(played.score.spread_p50.unwrap(), spread, 0.06 * spread);
    }
}

/// P(spread < θ) = Σ ∫ f_i(x) Π (F_k(x + θ) − F_k(x)) dx, for players with these jitters whose
/// errors are each the sum of that many uniform trips.
fn closed_form(jitters: &[f64], trips: u32, theta: f64) -> f64 {
    let below = |jitter: f64, x: f64| {
        let at = (x / jitter / f64::from(trips)).clamp(-1.0, 1.0);
        match trips {
            1 => (1.0 + at) / 2.0,
            _ => 0.5 + at - at * at.abs() / 2.0,
        }
    };
    const STEP: f64 = 0.01;
    let term = |first: usize, x: f64| {
        let others = jitters.iter().enumerate().filter(|&(at, _)| at != first);
        let within = others.map(|(_, &jitter)| below(jitter, x + theta) - below(jitter, x));
        let chance = below(jitters[first], x + STEP / 2.0) - below(jitters[first], x - STEP / 2.0);
        chance * within.product::<f64>()
    };
    let xs = (-900..900).map(|step| f64::from(step) * STEP);
    xs.flat_map(|x| (0..jitters.len()).map(move |first| term(first, x)))
        .sum()
}

#[test]
fn fairness_curves_lie_within_sampling_error_of_the_closed_form() {
    const CONTESTS: u32 = 1000;
    // Kolmogorov's bound on the whole curve, at 99%.
    let tolerance = 1.63 / f64::from(CONTESTS).sqrt();
    let jitters = [1.0, 2.0, 3.0, 4.0].repeat(5);
    for (policy, trips) in [("cslag", 2), ("bucket", 1)] {
        let spreads = play(&paper(policy, CONTESTS, "budgets = ['1s']"))
            .score
            .spreads
            .unwrap();
        for halves in 1..32 {
            let theta = Span::from_micros(500 * halves);
            let expected = closed_form(&jitters, trips, theta.millis());
            assert_near(spreads.rate(theta).value, expected, tolerance);
        }
    }
}

const STEADY: [(u32, u32); 2] = [(100, 0), (400, 0)];

fn head_start(policy: &str, keys: &str, rest: &str) -> f64 {
    let rest = sweep(policy, 20) + rest;
    play(&star(&STEADY, (50, 0), keys, &rest)).head_start("p0")
}

#[test]
fn first_come_favours_the_near_player_by_the_round_trips_and_padding_undoes_it() {
    assert_near(head_start("fifo", "", ""), 90.0 - 20.0, 1e-6);
    assert_near(head_start("pad", "", ""), 0.0, 1e-6);
    assert_near(
        head_start("pad", "", "policy.min_rtt = '50ms'"),
        90.0 - 50.0,
        1e-6,
    );
}

#[test]
fn only_bucket_feels_a_clients_clock() {
    let slow = "clock_offset = '-7ms'";
    assert_near(head_start("bucket", slow, ""), 7.0, 1e-6);
    for policy in ["cslag", "reaction", "bounded", "observed"] {
        assert_near(head_start(policy, slow, ""), 0.0, 1e-6);
    }
}

#[test]
fn an_agent_hosts_clock_shifts_bucket_and_cancels_out_of_the_others() {
    let head_start = |policy| {
        // The far player's host releases early and, under cslag, stamps late by as much.
        let source = star(&[(400, 0), (100, 0)], (50, 0), "", &sweep(policy, 20));
        play(&source.replace("host = 't' }", "host = 't', clock_offset = '7ms' }")).head_start("p1")
    };
    assert_near(head_start("bucket"), 7.0, 1e-6);
    assert_near(head_start("cslag"), 0.0, 1e-6);
    assert_near(head_start("bounded"), 0.0, 1e-6);
    assert_near(head_start("observed"), 0.0, 1e-6);
}

#[test]
fn a_back_dater_gains_what_each_policy_leaves_open() {
    let lie = "cheat.backdate = '20ms'";
    // Without jitter, W and bounded's tolerance are both the margin.
    let margin = "policy.margin = '3ms'";
    for (policy, gain) in [
        ("bucket", 20.0),
        ("reaction", 20.0),
        ("cslag", 3.0),
        ("bounded", 3.0),
        ("observed", 0.0),
    ] {
        assert_near(head_start(policy, lie, margin), gain, 1e-6);
    }
}

#[test]
fn slow_answers_to_probes_gain_their_delay_only_if_estimates_are_measured() {
    let lie = "cheat.slow_probes = '6ms'";
    for policy in ["cslag", "observed"] {
        assert_near(
            head_start(policy, lie, "policy.estimates = 'measured'"),
            6.0,
            1e-3,
        );
        assert_near(head_start(policy, lie, ""), 0.0, 1e-6);
    }
}

#[test]
fn bounded_orders_the_papers_players_almost_perfectly_and_responds_sooner() {
    let played = play(&paper("bounded", 200, ""));
    assert!(played.accuracy() > 0.99);
    assert_near(played.response(), 88.0, 2.0);
    assert_near(
        played.score.resolution.unwrap().estimate().value,
        128.0,
        2.0,
    );
}

#[test]
fn a_ticking_server_acts_only_at_ticks_and_still_in_stamp_order() {
    let played = play(&paper("cslag", 30, "[policy]\ntick = '50ms'"));
    let events = played.recording.events.iter();
    let runs = events.filter(|(_, _, it)| matches!(it, fairlag_nodes::game::Event::Execute { .. }));
    let times: Vec<_> = runs.map(|(time, ..)| time.nanos() % 50_000_000).collect();
    assert!(times.len() > 600 && times.iter().all(|&past_tick| past_tick == 0));
    assert_eq!((played.score.late, played.score.lost), (0, 0));
}
