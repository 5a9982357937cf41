//! A world in regions.

use std::collections::BTreeMap;

use fairlag_nodes::game::{Event, ObjectId};
use fairlag_nodes::{PlayerId, Policy, Span};
use fairlag_score::Score;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{Played, assert_near, play, seeded};

/// Cuts a square of side 1000 again and again: which piece, which way, and where.
fn tiling(cuts: &[(Index, bool, f64)]) -> Vec<[f64; 4]> {
    let mut regions = vec![[0.0, 0.0, 1000.0, 1000.0]];
    for &(which, upright, share) in cuts {
        let (at, axis) = (which.index(regions.len()), usize::from(upright));
        let mut other = regions[at];
        let border = (other[axis] + (other[axis + 2] - other[axis]) * share).round();
        (regions[at][axis + 2], other[axis]) = (border, border);
        regions.push(other);
    }
    regions
}

/// Server `r<n>` owns the nth region. `players` are `(server, keys)`, all on one host.
fn world(regions: &[[f64; 4]], path: &str, players: &[(usize, &str)], rest: &str) -> String {
    let each = |entry: &dyn Fn(usize) -> String, count| (0..count).map(entry).collect::<String>();
    let hosts = each(&|n| format!("'r{n}',"), regions.len());
    let servers = each(
        &|n| format!("{{ host = 'r{n}', region = {:?} }},", regions[n]),
        regions.len(),
    );
    let player = |n: usize| {
        let (server, keys) = players[n];
        format!("{{ name = 'p{n}', host = 'town', server = 'r{server}', {keys} }},")
    };
    format!(
        "hosts = [{hosts} 'town']\ndefault_path = {{ {path} }}\nservers = [{servers}]\n\
         players = [{}]\nworkload.kind = 'world'\n{rest}",
        each(&player, players.len())
    )
}

const QUARTERS: [[f64; 4]; 4] = [
    [0.0, 0.0, 500.0, 500.0],
    [500.0, 0.0, 1000.0, 500.0],
    [0.0, 500.0, 500.0, 1000.0],
    [500.0, 500.0, 1000.0, 1000.0],
];

/// Follows each tank from owner to owner, and gives the number of hand-overs.
fn assert_each_tank_always_has_one_owner(played: &Played, tanks: usize) -> usize {
    // Absent at first, and `None` in transit.
    let mut owners: BTreeMap<PlayerId, Option<_>> = BTreeMap::new();
    let mut at_the_end = Vec::new();
    let mut hand_overs = 0;
    for (_, node, event) in &played.recording.events {
        let mut assert_owns =
            |tank| assert_eq!(*owners.entry(tank).or_insert(Some(node)), Some(node));
        match event {
            Event::Execute {
                player, command, ..
            } if command.play.target().is_none() => {
                // The command that hands a tank over is logged just after that.
                let owner = owners.entry(*player).or_insert(Some(node));
                assert!(owner.is_none_or(|it| it == node));
            }
            Event::HandedOver(tank) => {
                assert_owns(*tank);
                owners.insert(*tank, None);
                hand_overs += 1;
            }
            Event::TookOver(tank) => assert_eq!(owners.insert(*tank, Some(node)), Some(None)),
            Event::Owns(objects) => {
                for object in objects {
                    if let ObjectId::Tank(tank) = object.id {
                        assert_owns(tank);
                        at_the_end.push(tank.0);
                    }
                }
            }
            _ => {}
        }
    }
    at_the_end.sort_unstable();
    assert_eq!(at_the_end, Vec::from_iter(0..tanks as u32));
    hand_overs
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn views_settle_and_ownership_holds_after_movement_reordering_and_loss(
        cuts in vec((any::<Index>(), any::<bool>(), 0.2..0.8), 1..5),
        policy in select(Policy::ALL),
        estimates in select(&["declared", "measured"][..]),
        (delay, jitter) in (1..120u32).prop_flat_map(|delay| (Just(delay), 0..=delay)),
        loss in select(&[0, 2, 15][..]),
        seed in 0..1000u32,
    ) {
        let regions = tiling(&cuts);
        let players = [
            (0, "count = 4, team = 'red'"),
            (1, "count = 4, team = 'blue', sees.team = 'red'"),
            (regions.len() - 1, "count = 2, sees.kinds = ['target']"),
        ];
        let path = format!("delay = '{delay}ms', jitter = '{jitter}ms', loss = '{loss}%'");
        let rest = format!(
            "workload.view = 400\nworkload.speed = 250\nworkload.contests = 100\nrun.seed = {seed}\n\
             policy.estimates = {estimates:?}\nsweep.policies = [{:?}]",
            policy.name()
        );
        let played = play(&world(&regions, &path, &players, &rest));
        let views = played.recording.events.iter().filter(|it| matches!(it.2, Event::Sees(..)));
        prop_assert_eq!((views.count(), played.diverged), (10, 0));
        played.assert_no_command_runs_twice_or_unsent();
        prop_assert!(assert_each_tank_always_has_one_owner(&played, 10) > 0);
    }
}

#[test]
fn a_far_player_elsewhere_in_the_world_costs_a_region_nothing() {
    // Parked tanks. Only the regions that the far player's view touches wait for them.
    let rest = "paths = [{ between = ['town', 'r3'], delay = '80ms' }]\n\
        workload.speed = 0\nworkload.view = 100\nworkload.contests = 120\n\
        sweep = { policies = ['cslag'], budgets = ['1s'] }";
    let players = [(0, "count = 40"), (3, "")];
    let played = play(&world(&QUARTERS, "delay = '5ms'", &players, rest));
    let far = played
        .recording
        .events
        .iter()
        .filter_map(|(_, _, event)| match event {
            Event::DataAgent(region, filter) if filter.player == PlayerId(40) => {
                Some(region.index())
            }
            _ => None,
        });
    let far: Vec<_> = far.collect();
    assert!((1..4).contains(&far.len()));
    for region in 0..4 {
        let score = Score::of(&played.log.region(&format!("r{region}")));
        let response = score.response.unwrap().mean.estimate().value;
        assert_eq!(
            response > 150.0,
            far.contains(&region),
            "r{region}: {response}"
        );
    }
}

#[test]
fn within_two_seconds_of_a_death_the_other_regions_play_as_if_it_had_never_lived() {
    for victim in ["dgs r1", "agents r1", "r1"] {
        for policy in ["cslag", "bucket", "bounded"] {
            let rest = format!(
                "changes = [{{ at = '2s', crash = {victim:?} }}]\nworkload.view = 500\n\
                 workload.contests = 200\nsweep.policies = [{policy:?}]"
            );
            let players = [(0, "count = 10"), (1, "count = 4"), (2, "count = 10")];
            let played = play(&world(&QUARTERS, "delay = '10ms'", &players, &rest));
            assert_eq!(played.diverged, 0, "{victim} under {policy}");
            let noticed = played.measure_start + Span::from_secs(2 + 2);
            for region in ["r0", "r2", "r3"] {
                let score = Score::of(&played.log.region(region));
                let later = score
                    .contests
                    .iter()
                    .filter(|it| *it.windows[0].start() > noticed);
                let later: Vec<_> = later.collect();
                assert!(later.len() > 10, "{victim} under {policy}, in {region}");
                assert!(later.iter().all(|it| it.spread == Some(Span::ZERO)));
            }
            // No data agent is left that came from the dead or stands with them.
            let is_orphan = |(_, _, event): &(_, _, Event)| matches!(event, Event::DataAgent(region, _) if region.index() == 1);
            let has_orphans = played.recording.events.iter().any(is_orphan);
            assert_eq!(has_orphans, victim == "agents r1");
        }
    }
}

#[test]
fn a_region_that_was_only_cut_off_is_seen_again() {
    let rest = "changes = [{ at = '1s', partition = [['r1'], ['r0', 'r2', 'r3']] },\
        { at = '5s', partition = [] }]\nworkload.contests = 150\nsweep.policies = ['cslag']";
    let players = [(0, "count = 8"), (1, "count = 8")];
    let played = play(&world(&QUARTERS, "delay = '10ms'", &players, rest));
    assert_eq!(played.diverged, 0);
    assert!(assert_each_tank_always_has_one_owner(&played, 16) > 0);
}

#[test]
fn a_players_traffic_depends_on_the_density_and_not_on_the_size_of_the_world() {
    let bytes = |side: u32| {
        let corner = |n: u32| f64::from(500 * n);
        let square = |n| [n % side, n / side, n % side + 1, n / side + 1].map(corner);
        let regions: Vec<_> = (0..side * side).map(square).collect();
        let players: Vec<_> = (0..regions.len()).map(|n| (n, "count = 12")).collect();
        let rest = format!(
            "workload.view = 150\nworkload.overlap = {0}\nworkload.contests = {0}0\n\
             run.engine = 'sim'\nsweep.policies = ['bounded']",
            regions.len()
        );
        let played = play(&world(&regions, "delay = '10ms'", &players, &rest));
        let clients = &played.recording.traffic[regions.len()..regions.len() * 13];
        let bytes: u64 = clients.iter().map(|it| it.bytes_in).sum();
        bytes as f64 / clients.len() as f64 / (played.measure_end - played.measure_start).millis()
    };
    assert_near(bytes(9) / bytes(3), 1.0, 0.2);
}
