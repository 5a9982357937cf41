//! The participation that a simulated run's log gives, against the loss that its topology sets.

use crate::Fixture;

/// Of ann, bob and cy. The path towards cy has that `loss`, and `cy` are further keys of theirs.
fn participation(loss: &str, cy: &str, rest: &str, cell: &str) -> Vec<f64> {
    let source = format!(
        "hosts = ['s', 'a', 'c']
        default_path = {{ delay = '10ms' }}
        paths = [{{ from = 's', to = 'c', delay = '10ms', loss = '{loss}' }}, {{ from = 'c', to = 's', delay = '10ms' }}]
        servers = [{{ host = 's' }}]
        players = [{{ name = 'ann', host = 'a' }}, {{ name = 'bob', host = 'a' }}, {{ name = 'cy', host = 'c', {cy} }}]
        sweep.policies = ['fifo']
        workload.period = '500ms'
        {rest}"
    );
    let fixture = Fixture::with("t.toml", source);
    fixture.prints("run t.toml --engine sim --contests 600 --out out");
    fixture.prints(&format!("score out/cells/{cell}/events.csv --out scored"));
    let shares = fixture.column("scored/players.csv", "participation");
    shares.iter().map(|it| it.parse().unwrap()).collect()
}

#[track_caller]
fn assert_near(shares: Vec<f64>, cy: f64, tolerance: f64) {
    let is_near = shares[..2] == [1.0; 2] && (shares[2] - cy).abs() <= tolerance;
    assert!(is_near, "{shares:?}");
}

/// Each sees a quarter of the world.
const WORLD: &str = "workload.kind = 'world'\nworkload.view = 500\n";

#[test]
fn a_player_misses_the_contests_whose_updates_are_lost() {
    assert_near(participation("40%", "", "", "fifo"), 0.6, 0.06);
}

#[test]
fn a_player_misses_the_contests_that_take_place_without_them() {
    let killed = "changes = [{ at = '30s', crash = 'client cy' }]";
    for (cy, rest) in [("join = '30s'", ""), ("leave = '30s'", ""), ("", killed)] {
        assert_near(participation("0%", cy, rest, "fifo"), 0.5, 0.02);
    }
}

#[test]
fn in_a_world_only_targets_in_view_count_even_if_their_updates_are_lost_or_broadcast() {
    assert_near(
        participation("0%", "leave = '30s'", WORLD, "fifo"),
        1.0,
        0.0,
    );
    assert_near(participation("40%", "", WORLD, "fifo"), 0.6, 0.12);
    let broadcast = format!("{WORLD}sweep.crowds = [3]");
    assert_near(
        participation("0%", "", &broadcast, "fifo-broadcast-3"),
        1.0,
        0.0,
    );
}
