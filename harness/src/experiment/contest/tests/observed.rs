//! Under `observed` every player wins as often as they react soonest, whatever their network.

use fairlag_score::Standing;

use super::{Played, assert_near, paper, play};

const CONTESTS: u32 = 4000;
const TOLERANCE: f64 = 0.04;

/// `count` players on each of four hosts, whose paths to their server have these keys. The last two
/// hosts connect through a second server.
fn network(paths: [&str; 4], count: u32, rest: &str) -> String {
    let (mut links, mut players) = (String::new(), String::new());
    for (at, keys) in paths.into_iter().enumerate() {
        let (server, delay) = (["s", "t"][at / 2], 30 + 5 * at);
        let (up, down) = keys.split_once(" / ").unwrap_or((keys, keys));
        links += &format!("{{ from = 'h{at}', to = '{server}', delay = '{delay}ms', {up} }},");
        links += &format!("{{ from = '{server}', to = 'h{at}', delay = '30ms', {down} }},");
        players += &format!("{{ name = 'p{at}', host = 'h{at}', count = {count} }},");
    }
    format!(
        "hosts = ['s', 't', 'h0', 'h1', 'h2', 'h3']\nservers = [{{ host = 's' }}, {{ host = 't' }}]\n\
         paths = [{{ between = ['s', 't'], delay = '18ms', jitter = '3ms' }}, {links}]\n\
         players = [{players}]\nworkload.contests = {CONTESTS}\nsweep.policies = ['observed']\n{rest}"
    )
}

fn shaped(distribution: &str, jitters: [u32; 4], count: u32, rest: &str) -> String {
    let paths = jitters.map(|it| format!("jitter = '{it}ms', distribution = '{distribution}'"));
    network(paths.each_ref().map(String::as_str), count, rest)
}

/// Of each player, and of each group whose names contain one of `groups`, since a tolerance says
/// little about one player of many.
fn assert_equal_chances(source: &str, groups: &[&str]) -> Played {
    let played = play(source);
    let score = &played.score;
    assert_eq!(score.contests.len(), CONTESTS as usize);
    let excess = |it: &Standing| it.win_share.unwrap().value - it.quickest_share.unwrap();
    for player in &score.players {
        assert_near(excess(player), 0.0, TOLERANCE);
    }
    for group in groups {
        let members = score.players.iter().filter(|it| it.name.contains(group));
        assert_eq!(members.clone().count() * groups.len(), score.players.len());
        assert_near(members.map(excess).sum(), 0.0, TOLERANCE);
    }
    played
}

#[test]
fn on_the_papers_network_chances_are_equal_and_contests_resolve_sooner_than_under_cslag() {
    let delays = ["-5ms", "-10ms", "-18ms", "-25ms"];
    let played = assert_equal_chances(&paper("observed", CONTESTS, ""), &delays);
    assert_eq!(played.score.late, 0);
    // From a model of the rule.
    assert_near(played.accuracy(), 0.61, 0.01);
    let resolution = |it: &Played| it.score.resolution.as_ref().unwrap().estimate();
    let cslag = play(&paper("cslag", 40, "budgets = ['150ms']"));
    assert!(resolution(&played).high < resolution(&cslag).low);
}

#[test]
fn nothing_changes_when_everyone_joins_a_liar_in_back_dating() {
    // The largest lie sets the length of warm-up, so both games have the same timetable.
    let [one, all] = [1, 20].map(|liars| {
        let lie = "cheat.backdate = '150ms', server =";
        let source = paper("observed", 40, "").replacen("server =", lie, liars);
        assert_eq!(source.matches(lie).count(), liars);
        play(&source).recording.events
    });
    assert!(one == all);
}

#[test]
fn chances_are_equal_with_uniform_and_normal_jitter() {
    assert_equal_chances(&shaped("uniform", [0, 20, 5, 14], 1, ""), &[]);
    assert_equal_chances(&shaped("normal", [0, 2, 5, 8], 1, ""), &[]);
}

#[test]
fn chances_are_equal_with_long_tails_among_many_players() {
    assert_equal_chances(
        &shaped("pareto", [1, 2, 3, 4], 3, ""),
        &["p0", "p1", "p2", "p3"],
    );
}

#[test]
fn chances_are_equal_when_directions_and_distributions_differ() {
    let paths = [
        "jitter = '12ms' / jitter = '0ms'",
        "jitter = '1ms' / jitter = '3ms', distribution = 'normal'",
        "jitter = '10ms', distribution = 'paretonormal' / jitter = '2ms'",
        "jitter = '6ms', distribution = 'pareto'",
    ];
    assert_equal_chances(&network(paths, 1, ""), &[]);
}

#[test]
fn chances_are_equal_with_measured_estimates() {
    for distribution in ["uniform", "pareto"] {
        let rest = "policy.estimates = 'measured'";
        assert_equal_chances(&shaped(distribution, [0, 2, 5, 8], 1, rest), &[]);
    }
}

#[test]
fn chances_are_equal_with_much_jitter_between_servers() {
    let source = shaped("uniform", [1, 4, 1, 4], 1, "");
    assert_equal_chances(
        &source.replace("'18ms', jitter = '3ms'", "'18ms', jitter = '16ms'"),
        &[],
    );
}

#[test]
fn chances_are_equal_when_targets_follow_each_other_more_closely_than_the_jitter() {
    let source = shaped("uniform", [1, 4, 2, 3], 1, "workload.overlap = 100");
    assert_equal_chances(&source, &[]);
}
