//! The policies' rules, one at a time, through the public interface.

use fairlag_nodes::*;

const NEAR: PlayerId = PlayerId(0);
const FAR: PlayerId = PlayerId(1);

type Body = &'static str;

fn span(ms: i64) -> Span {
    Span::from_millis(ms)
}

fn at(ms: i64) -> Time {
    Time::ZERO + span(ms)
}

/// NEAR: MT = 5 ± 1, beside the server, so τ = 1 and W = 3.
/// FAR: MT = 25 ± 4 and SMT = 10 ± 2, so τ = 13 and W = 9.
struct Game {
    agents: [Agent<Body>; 2],
    arbiter: Arbiter<Body>,
}

impl Game {
    fn new(rules: Rules) -> Self {
        let near = Route::direct(Leg::new(span(5), span(1)));
        let far = Route::direct(Leg::new(span(25), span(4))).via(Leg::new(span(10), span(2)));
        Self::on(rules, near, far)
    }

    fn on(rules: Rules, near: Route, far: Route) -> Self {
        let mut arbiter = Arbiter::new(rules);
        let agents = [(NEAR, near), (FAR, far)].map(|(player, route)| {
            arbiter.admit(player, route);
            Agent::new(rules, player, route)
        });
        Self { agents, arbiter }
    }

    fn of(policy: Policy) -> Self {
        Self::new(Rules::new(policy))
    }

    fn stamp(&mut self, player: PlayerId, now: i64, action: Action<Body>) -> Stamped<Body> {
        let agent = &mut self.agents[player.0 as usize];
        agent.receive(at(now), action);
        match agent.poll(at(now)) {
            Some(Forward::Stamped(stamped)) => stamped,
            other => panic!("{other:?}"),
        }
    }

    /// An action reaches its agent and the arbiter at the same moment.
    fn deliver(&mut self, player: PlayerId, now: i64, action: Action<Body>) {
        let stamped = self.stamp(player, now, action);
        self.arbiter.receive(at(now), stamped);
    }

    /// What has run by then; dropped actions are marked with `!`.
    fn run(&mut self, now: i64) -> Vec<String> {
        let outcomes = std::iter::from_fn(|| self.arbiter.poll(at(now)));
        let name = |outcome: Outcome<&str>| match outcome {
            Outcome::Run(run) => run.body.to_owned(),
            Outcome::Dropped(_, body) => format!("!{body}"),
        };
        outcomes.map(name).collect()
    }

    fn assert_runs_at(&mut self, due: i64, expected: &[&str]) {
        assert_eq!(self.run(due - 1), [""; 0]);
        assert_eq!(self.run(due), expected);
    }

    fn offer(&mut self, now: i64, update: u64) {
        let notice = self
            .arbiter
            .offer(at(now), UpdateId(update), None, [NEAR, FAR]);
        for agent in &mut self.agents {
            agent.release_at(at(now), &notice);
        }
    }
}

fn act(number: u64, body: Body) -> Action<Body> {
    Action::new(number, Time::ZERO, body)
}

fn claim(number: u64, body: Body, update: u64, reaction: i64) -> Action<Body> {
    act(number, body).answering(UpdateId(update), span(reaction))
}

#[test]
fn heartbeats_follow_each_other_by_the_delay_but_never_within_five_milliseconds() {
    let interval = |ms| Policy::Cslag.heartbeat(&Route::direct(Leg::new(span(ms), Span::ZERO)));
    assert_eq!([interval(25), interval(1)], [Some(span(25)), Some(span(5))]);
    assert_eq!(Policy::Bucket.heartbeat(&Route::default()), None);
}

#[test]
fn head_waits_for_the_time_out_and_gap_wait_of_those_pending() {
    let mut game = Game::of(Policy::Cslag);
    game.deliver(NEAR, 100, act(0, "near"));
    game.assert_runs_at(100 + 13 + 9, &["near"]);
    game.deliver(FAR, 200, act(0, "far"));
    game.assert_runs_at(200 + 1 + 3, &["far"]);
}

#[test]
fn heartbeat_at_least_as_late_as_the_head_lets_it_run_at_once() {
    let mut game = Game::of(Policy::Cslag);
    game.deliver(FAR, 99, Action::heartbeat(0, Time::ZERO));
    game.deliver(NEAR, 100, act(0, "near"));
    assert_eq!(game.run(100), [""; 0]);
    game.deliver(FAR, 100, Action::heartbeat(1, Time::ZERO));
    assert_eq!(game.run(100), ["near"]);
}

#[test]
fn head_behind_an_sid_gap_keeps_its_own_player_pending_until_the_gap_fills() {
    let mut game = Game::of(Policy::Cslag);
    let first = game.stamp(FAR, 100, act(0, "first"));
    let second = game.stamp(FAR, 100, act(1, "second"));
    game.deliver(NEAR, 105, Action::heartbeat(0, Time::ZERO));
    game.arbiter.receive(at(108), second);
    assert_eq!(game.run(111), [""; 0]);
    game.arbiter.receive(at(112), first);
    assert_eq!(game.run(112), ["first", "second"]);
}

#[test]
fn sid_gap_among_equal_stamps_is_waited_for_too() {
    let mut game = Game::of(Policy::Cslag);
    game.deliver(NEAR, 100, Action::heartbeat(0, Time::ZERO));
    game.deliver(FAR, 100, act(0, "first"));
    let second = game.stamp(FAR, 100, act(1, "second"));
    game.deliver(FAR, 100, act(2, "third"));
    assert_eq!(game.run(111), ["first"]);
    game.arbiter.receive(at(112), second);
    assert_eq!(game.run(112), ["second", "third"]);
}

#[test]
fn sid_gap_is_given_up_when_the_message_behind_it_is_due_and_its_filler_dropped() {
    let mut game = Game::of(Policy::Cslag);
    let first = game.stamp(FAR, 100, act(0, "first"));
    game.deliver(FAR, 100, act(1, "second"));
    game.assert_runs_at(122, &["second"]);
    game.arbiter.receive(at(130), first);
    assert_eq!(game.run(130), ["!first"]);
}

#[test]
fn action_that_arrives_after_a_later_stamped_one_has_run_runs_at_once() {
    let mut game = Game::of(Policy::Cslag);
    let slow = game.stamp(FAR, 90, act(0, "far"));
    game.deliver(NEAR, 100, act(0, "near"));
    game.assert_runs_at(122, &["near"]);
    game.arbiter.receive(at(123), slow);
    assert_eq!(game.run(123), ["far"]);
}

#[test]
fn second_copy_of_an_action_never_runs() {
    for &policy in Policy::ALL {
        let mut game = Game::of(policy);
        let stamped = game.stamp(FAR, 100, act(0, "once"));
        let mut ran = Vec::new();
        for now in [100, 500, 900] {
            game.arbiter.receive(at(now), stamped.clone());
            game.arbiter.receive(at(now), stamped.clone());
            ran.extend(game.run(now + 300));
        }
        assert_eq!(ran, ["once"], "{policy:?}");
    }
}

#[test]
fn cslag_releases_at_the_earlier_of_equalised_and_deadline_but_not_before_arrival() {
    // AT = 100 and DT = 122. Equalised is DT + 13 + 2 × (25 − MT), and the deadline
    // AT + ΔT − MT − 5. The update reaches the agents at 122 and 132.
    for (budget, cap, expected) in [
        (150, Cap::Exact, [175, 135]),
        (64, Cap::Exact, [154, 134]),
        (64, Cap::AsPrinted, [154, 132]),
        (74, Cap::AsPrinted, [164, 134]),
        (10, Cap::Exact, [122, 132]),
    ] {
        let mut rules = Rules::new(Policy::Cslag);
        (rules.budget, rules.cap) = (span(budget), cap);
        let mut game = Game::new(rules);
        game.deliver(NEAR, 100, act(0, "cause"));
        let Some(Outcome::Run(run)) = game.arbiter.poll(at(122)) else {
            panic!("the action is due");
        };
        let notice = game.arbiter.announce(at(122), Some(run.cause));
        let release = |(agent, now): (usize, _)| game.agents[agent].release_at(at(now), &notice);
        assert_eq!(
            [(0, 122), (1, 132)].map(release),
            expected.map(at),
            "{budget} {cap:?}"
        );
    }
}

#[test]
fn bucket_runs_by_send_time_after_twice_the_slowest_delay_and_shows_updates_together() {
    let mut game = Game::of(Policy::Bucket);
    game.deliver(NEAR, 106, Action::new(0, at(101), "near"));
    game.deliver(FAR, 135, Action::new(0, at(100), "far"));
    game.assert_runs_at(100 + 2 * 35, &["far"]);
    game.assert_runs_at(101 + 2 * 35, &["near"]);
    let notice = game.arbiter.announce(at(200), None);
    let releases = game
        .agents
        .each_mut()
        .map(|it| it.release_at(at(210), &notice));
    assert_eq!(releases, [at(200 + 13 + 25 - 5), at(200 + 13)]);
}

#[test]
fn claim_waits_for_the_slowest_who_has_not_claimed_unless_they_leave() {
    let mut game = Game::of(Policy::Reaction);
    game.offer(0, 1);
    game.deliver(NEAR, 160, claim(0, "first", 1, 150));
    // 2τ + 2 MT + 2 × reach + W + margin
    game.assert_runs_at(150 + 26 + 50 + 8 + 9 + 1, &["first"]);
    game.offer(300, 2);
    game.deliver(NEAR, 460, claim(1, "second", 2, 150));
    assert_eq!(game.run(461), [""; 0]);
    game.arbiter.remove(FAR);
    assert_eq!(game.run(461), ["second"]);
}

#[test]
fn claims_to_overlapping_contests_in_opposite_orders_do_not_deadlock() {
    let mut game = Game::of(Policy::Reaction);
    game.offer(0, 1);
    game.offer(0, 2);
    // Each reports the quicker reaction for the claim that they sent second.
    game.deliver(NEAR, 200, claim(0, "near 1", 1, 190));
    game.deliver(NEAR, 201, claim(1, "near 2", 2, 100));
    game.deliver(FAR, 202, claim(0, "far 2", 2, 180));
    game.deliver(FAR, 203, claim(1, "far 1", 1, 100));
    assert_eq!(game.run(203), ["far 2", "far 1", "near 1", "near 2"]);
}

#[test]
fn answer_to_an_update_that_was_never_released_is_dropped() {
    let mut game = Game::of(Policy::Bounded);
    game.agents[0].receive(at(10), claim(0, "guess", 7, 1));
    assert_eq!(game.agents[0].poll(at(10)), Some(Forward::Dropped("guess")));
}

#[test]
fn quicker_claim_that_waits_behind_a_lost_action_still_runs_first() {
    for policy in [Policy::Reaction, Policy::Bounded] {
        let mut game = Game::of(policy);
        let notice = game.arbiter.offer(at(0), UpdateId(1), None, [NEAR, FAR]);
        game.agents[0].release_at(at(0), &notice);
        game.agents[1].release_at(at(12), &notice);
        game.deliver(NEAR, 161, claim(0, "near", 1, 151));
        // FAR's action 0 is lost, and every trip takes its longest.
        let far = &mut game.agents[1];
        far.receive(at(12 + 29 + 150 + 29), claim(1, "far", 1, 150));
        assert_eq!(far.deadline(), Some(at(220 + 9)));
        let Some(Forward::Stamped(stamped)) = far.poll(at(229)) else {
            panic!("the gap is given up");
        };
        assert_eq!(game.run(229 + 12), [""; 0]);
        game.arbiter.receive(at(241), stamped);
        assert_eq!(game.run(241), ["far", "near"]);
    }
}

/// The stamp that `observed` gives the last of these claims, which all arrive at 200 ms.
fn observed_stamp(seed: u64, player: PlayerId, claims: &[Action<Body>]) -> Time {
    let mut rules = Rules::new(Policy::Observed);
    rules.seed = seed;
    let mut game = Game::new(rules);
    game.offer(0, 1);
    for claim in claims {
        game.deliver(player, 200, claim.clone());
    }
    match std::iter::from_fn(|| game.arbiter.poll(at(999))).last() {
        Some(Outcome::Run(run)) => run.stamp,
        other => panic!("{other:?}"),
    }
}

#[test]
fn observed_takes_the_noisiest_players_reaction_from_its_arrival_alone() {
    for reported in [-1000, 0, 150, 1000] {
        let stamp = observed_stamp(1, FAR, &[claim(0, "", 1, reported)]);
        assert_eq!(stamp, at(200 - 50));
    }
}

#[test]
fn observed_draws_its_noise_by_the_seed_and_not_again_for_another_claim() {
    let claims = Vec::from_iter((0..9).map(|number| claim(number, "", 1, 150)));
    let stamps = Vec::from_iter((0..20).map(|seed| observed_stamp(seed, NEAR, &claims[..1])));
    assert!(stamps.windows(2).all(|pair| pair[0] != pair[1]));
    for (seed, stamp) in (0..).zip(stamps) {
        // Two draws within ± √(4² − 1²).
        assert!((stamp - at(190)).millis().abs() <= 2.0 * 15f64.sqrt());
        assert_eq!(observed_stamp(seed, NEAR, &claims), stamp);
    }
}

#[test]
fn observed_waits_for_as_long_as_noise_could_put_another_claim_first() {
    let [near, far] = [0, 4].map(|reach| Route::direct(Leg::new(span(25), span(reach))));
    let mut game = Game::on(Rules::new(Policy::Observed), near, far);
    game.offer(0, 1);
    game.deliver(FAR, 200, claim(0, "far", 1, 0));
    // NEAR has no jitter, but two draws within ± 4: 2τ + 2 MT + 8 + W + margin.
    game.assert_runs_at(150 + 2 + 50 + 8 + 1 + 1, &["far"]);
}
