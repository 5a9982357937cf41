//! What changes of view cost, and how soon they come.

use std::collections::{HashMap, HashSet};

use fairlag_nodes::Span;
use fairlag_nodes::p2p::{Design, P2pNode};

use super::{play, world_of};
use crate::experiment::sma::cell::{CellSpec, Study};
use crate::experiment::sma::invariants::check;
use crate::experiment::sma::log::{Kind, Row};
use crate::experiment::sma::report::measured::Measured;

const DELAY: Span = Span::from_millis(25);

fn checked(source: &str, design: Design, study: Study) -> (CellSpec, Vec<Row>) {
    let (spec, rows, _) = play::<P2pNode>(source, design, study);
    assert_eq!(format!("{:?}", check(&rows, &spec).violations), "[]");
    (spec, rows)
}

fn measured<'a>(rows: &'a [Row], spec: &CellSpec, kind: Kind) -> impl Iterator<Item = &'a Row> {
    let during = spec.measure_start..spec.measure_end;
    (rows.iter()).filter(move |it| it.event == kind && during.contains(&it.time_ns))
}

#[test]
fn a_crossing_parks_nobody_and_no_move_waits_for_a_retry() {
    let rest = r#"workload = { kind = "sma", side = 3, shared = 9, stay = "8s", duration = "8s" }"#;
    for design in [Design::Nearest, Design::Durable, Design::Coordinator] {
        let (spec, rows) = checked(&world_of(18, "", rest), design, Study::Steady);
        let places: Vec<_> = measured(&rows, &spec, Kind::Place).collect();
        assert!(places.len() >= 8 && places.iter().all(|it| it.area.get().is_some()));
        let done = rows.iter().filter(|it| it.event == Kind::Done);
        let done: HashMap<_, _> = done.map(|it| (it.action(), it.time_ns)).collect();
        let waits = measured(&rows, &spec, Kind::Move).map(|it| done[&it.action()] - it.time_ns);
        // Some meet a change of view. A retry would come after twenty delays.
        let longest = waits.max().unwrap();
        assert!(
            (DELAY * 3..DELAY * 14).contains(&longest),
            "{longest} {design:?}"
        );
    }
}

#[test]
fn the_data_server_runs_the_npcs_of_just_those_areas_that_nobody_sees() {
    let rest =
        r#"workload = { kind = "sma", side = 5, npcs = 2, crossings = false, duration = "4s" }"#;
    let (spec, rows) = checked(&world_of(1, "", rest), Design::Nearest, Study::Steady);
    let roams = |node| measured(&rows, &spec, Kind::Roam).filter(move |it| it.node == node);
    let areas = |node| roams(node).map(|it| it.area.get()).collect::<HashSet<_>>();
    assert_eq!(
        [roams(0).count(), roams(1).count()],
        [16 * 2 * 4, 9 * 2 * 4]
    );
    assert!(areas(0).is_disjoint(&areas(1)));
}

#[test]
fn an_area_plays_again_within_its_bound_of_a_death() {
    let rest = r#"changes = [{ at = "1s", crash = "owner" }, { at = "4s", crash = "manager" }]
        workload = { kind = "sma", side = 3, shared = 9, crossings = false, duration = "1s" }"#;
    for design in [Design::Nearest, Design::Durable] {
        let (spec, rows, traffic) = play::<P2pNode>(&world_of(18, "", rest), design, Study::Faults);
        let measured = Measured::of(spec, &rows, &traffic);
        let times = measured.effects().iter().map(|it| it.plays_again.unwrap());
        let times: Vec<_> = times.collect();
        assert!(matches!(times[..], [0.7..=1.5, 0.8..=3.0]), "{times:?}");
    }
}

#[test]
fn loss_of_a_twentieth_makes_nobody_a_suspect() {
    let rest =
        r#"workload = { kind = "sma", side = 3, shared = 9, stay = "9s", duration = "30s" }"#;
    let source = world_of(12, r#", loss = "5%""#, rest);
    let (spec, rows) = checked(&source, Design::Nearest, Study::Steady);
    assert!(measured(&rows, &spec, Kind::Commit).count() > 50);
    assert_eq!(measured(&rows, &spec, Kind::Suspect).count(), 0);
}

#[test]
fn without_its_data_server_the_durable_design_acknowledges_nothing_and_then_catches_up() {
    let rest = r#"changes = [{ at = "1s", crash = "data-server" }, { at = "3s", restart = "data-server" }]
        workload = { kind = "sma", side = 3, shared = 9, crossings = false, duration = "1s" }"#;
    let (spec, rows) = checked(&world_of(6, "", rest), Design::Durable, Study::Faults);
    let after = |seconds| spec.measure_start + Span::from_secs(seconds);
    let count = |kind| measured(&rows, &spec, kind);
    assert!(count(Kind::Ack).all(|it| it.node == 0 && !(after(1)..after(3)).contains(&it.time_ns)));
    assert_eq!(count(Kind::Abandon).count(), 0);
    assert!(count(Kind::Done).count() > 6 * 6 * 8);
}
