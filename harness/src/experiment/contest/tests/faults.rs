//! The game under loss, outages and changes of path or players.

use fairlag_nodes::{Policy, Span};

use super::{assert_near, paper, play};

fn duel(path: &str, second_player: &str, rest: &str) -> String {
    format!(
        "hosts = ['s', 'a', 'b']\nservers = [{{ host = 's' }}]\n\
         paths = [{{ between = ['s', 'a'], delay = '10ms' }}, {{ between = ['s', 'b'], {path} }}]\n\
         players = [{{ name = 'a', host = 'a', count = 2 }}, {{ name = 'b', host = 'b', {second_player} }}]\n\
         {rest}"
    )
}

#[test]
fn under_loss_every_policy_plays_on_converges_and_counts_what_was_lost() {
    for policy in Policy::ALL {
        for loss in ["loss = '5%'", "loss = '20%', burst = 3"] {
            let source =
                paper(policy.name(), 100, "").replace("jitter =", &format!("{loss}, jitter ="));
            let played = play(&source);
            let score = &played.score;
            played.assert_no_command_runs_twice_or_unsent();
            assert_eq!(played.diverged, 0, "{policy:?}");
            assert!(
                score.contests.len() > 50 && score.lost > 0 && score.complete.unwrap().value < 1.0
            );
            // Two waits for a time-out, each under the slowest round trip, are the worst case.
            assert!(score.response.as_ref().unwrap().p99 < 300.0, "{policy:?}");
        }
    }
}

#[test]
fn lost_actions_are_the_share_that_the_path_loses() {
    let rest = "workload.contests = 1500\nsweep.policies = ['cslag']";
    let source = duel("delay = '10ms'", "", rest).replace(
        "{ between = ['s', 'b'],",
        "{ from = 's', to = 'b' }, { from = 'b', to = 's', loss = '10%',",
    );
    // b sends 500 placements, and a claim for each of about 1,450 targets.
    assert_near(play(&source).score.lost as f64, 195.0, 45.0);
}

#[test]
fn a_client_is_brought_up_to_date_after_an_outage_and_contests_nothing_that_it_missed() {
    let outage = "changes = [{ at = '1s', between = ['s', 'b'], down = true },\
        { at = '9s', between = ['s', 'b'], down = false }]\n\
        workload = { contests = 28, overlap = 1 }\nsweep.policies = ['cslag']";
    let played = play(&duel("delay = '20ms'", "", outage));
    assert_eq!(played.diverged, 0);
    // It saw the targets placed at 0, 0.3, 0.6 and 0.9 s. The outage outlasts the others.
    assert_eq!(played.score.player("b").unwrap().entered, 4);
}

#[test]
fn measured_estimates_follow_a_path_that_changes_and_declared_ones_do_not() {
    let spreads = |estimates| {
        let rest = format!(
            "changes = [{{ at = '1s', between = ['s', 'b'], delay = '35ms' }}]\n\
             workload.contests = 100\npolicy.estimates = {estimates:?}\nsweep.policies = ['cslag']"
        );
        let played = play(&duel("delay = '20ms'", "", &rest));
        played.spreads_from(played.measure_start + Span::from_millis(3200))
    };
    let (measured, declared) = (spreads("measured"), spreads("declared"));
    assert!(measured.len() > 40 && measured.iter().all(|&it| it == Span::ZERO));
    assert!(declared.len() > 40 && declared.iter().all(|&it| it == Span::from_millis(30)));
}

#[test]
fn nobody_waits_for_a_player_before_they_join_or_after_they_leave() {
    for policy in Policy::ALL {
        let rest = format!(
            "workload.contests = 200\nsweep = {{ policies = [{:?}], budgets = ['1s'] }}",
            policy.name()
        );
        let played = play(&duel("delay = '80ms'", "join = '3s', leave = '6s'", &rest));
        assert_eq!((played.score.contests.len(), played.diverged), (200, 0));
        assert_near(played.score.player("b").unwrap().entered as f64, 45.0, 5.0);
        let alone = played.score.contests.iter().filter(|contest| {
            let after = *contest.windows[0].start() - played.measure_start;
            !(Span::from_millis(2500)..Span::from_millis(6500)).contains(&after)
        });
        for contest in alone {
            let response = *contest.windows[0].end() - *contest.windows[0].start();
            assert!(response <= Span::from_millis(35), "{policy:?}: {response}");
        }
    }
}
