//! The measures of agreement, crossings, suspicions and the harm of faults.

use fairlag_nodes::Span;
use fairlag_nodes::p2p::{Design, P2pNode};

use super::measures::{STILL, measure};
use super::{play, world_of};
use crate::experiment::sma::cell::Study;
use crate::experiment::sma::log::{Kind, Row};
use crate::experiment::sma::report::measured::Measured;

#[test]
fn observers_agree_one_delay_after_an_event_unless_one_of_them_is_late_or_never_told() {
    let (spec, rows, traffic) =
        play::<P2pNode>(&world_of(9, "", STILL), Design::Nearest, Study::Steady);
    let agreement = |rows: &[Row]| {
        let it = Measured::of(spec.clone(), rows, &traffic)
            .agreement
            .unwrap();
        (it.times.map(|it| it.p50), it.never)
    };
    assert_eq!(agreement(&rows), (Some(25.0), 0));
    let is_told = |it: &Row| matches!(it.event, Kind::Update | Kind::Publication) && it.node == 3;

    let mut late = rows.clone();
    (late.iter_mut().filter(|it| is_told(it))).for_each(|it| it.time_ns += Span::from_millis(40));
    late.sort_by_key(|it| it.time_ns);
    assert_eq!(agreement(&late), (Some(65.0), 0));

    let mut deaf = rows;
    deaf.retain(|it| !(is_told(it) && it.avatar.get() == Some(0)));
    // At the least, that player's five moves a second.
    assert!((20..30).contains(&agreement(&deaf).1));

    // One who has lost sight of the area is not waited for.
    let area = deaf
        .iter()
        .rfind(|it| it.event == Kind::Apply && it.avatar.get() == Some(0));
    let forget = Row {
        time_ns: spec.measure_end,
        event: Kind::Forget,
        node: 3,
        area: area.unwrap().area,
        ..Row::default()
    };
    deaf.push(forget);
    assert_eq!(agreement(&deaf).1, 0);
}

const RESTLESS: &str =
    r#"workload = { kind = "sma", side = 4, shared = 3, stay = "6s", duration = "6s" }"#;

#[test]
fn a_crossing_pauses_a_peers_avatar_and_not_a_clients_and_observers_still_agree() {
    let [peers, clients] =
        [Design::Nearest, Design::ClientServer].map(|it| measure(16, RESTLESS, it, Study::Steady));
    for measured in [&peers, &clients] {
        assert!((8..=24).contains(&measured.crossings.count));
        assert_eq!(measured.agreement.as_ref().unwrap().never, 0);
    }
    // A seal must at least reach the data server, and the new view come back.
    assert!(peers.crossings.pause.unwrap().p50 >= 50.0);
    assert_eq!(peers.crossings.pause.unwrap().tail(), None);
    assert!(clients.crossings.pause.is_none());
    assert_eq!(clients.crossings.move_delay.unwrap().p99, 0.0);
}

#[test]
fn a_state_that_new_observers_get_after_a_crossing_is_no_slow_response() {
    let world = RESTLESS.replace(r#"stay = "6s""#, r#"stay = "1s", move_period = "1s""#);
    let clients = measure(16, &world, Design::ClientServer, Study::Steady);
    assert!(clients.crossings.count >= 16);
    let slowest = clients.response("own avatar", "observers", |it| it.p99);
    assert_eq!(slowest, Some(2.0));
}

const SPLIT: &str = r#"changes = [
    { at = "1s", partition = [["p1"], ["ds", "p2", "p3", "p4"]] },
    { at = "4s", partition = [] },
    { at = "7s", crash = "p2" },
]"#;

#[test]
fn a_partition_harms_only_the_clients_that_it_cuts_off() {
    let measured = measure(
        4,
        &format!("{SPLIT}\n{STILL}"),
        Design::ClientServer,
        Study::Faults,
    );
    let [split, crash] = measured.effects() else {
        panic!()
    };
    let (near, far) = (split.server_side, split.cut_off.unwrap());
    assert!(
        near.stalled <= 2,
        "only by acting on the absent avatar: {near:?}"
    );
    assert!(
        (3.0..4.0).contains(&(far.longest_wait.millis() / 1e3)),
        "{far:?}"
    );
    assert_eq!(split.everywhere.stalled, near.stalled + far.stalled);
    assert!(crash.cut_off.is_none());
    // At 3.5 s the one who is cut off has waited in their own area, at the least.
    let bin = measured.recovery.as_ref().unwrap().timeline[6];
    assert!(bin.server_side_areas <= near.areas && bin.server_side_areas < bin.areas);
}

#[test]
fn a_suspicion_is_false_only_of_a_live_peer_that_is_not_cut_off() {
    let source = world_of(4, "", &format!("{SPLIT}\n{STILL}"));
    let (spec, mut rows, traffic) = play::<P2pNode>(&source, Design::Nearest, Study::Faults);
    rows.retain(|it| it.event != Kind::Suspect);
    // When, by whom and of whom.
    for (second, node, suspect, count) in [
        (2, 3, 1, 0),
        (2, 1, 3, 0),
        (2, 3, 2, 1),
        (8, 3, 2, 0),
        (8, 3, 1, 1),
    ] {
        let start = rows
            .iter()
            .find(|it| it.event == Kind::Start && it.node == suspect);
        let mut rows = [
            &rows[..],
            &[Row {
                time_ns: spec.measure_start + Span::from_secs(second),
                event: Kind::Suspect,
                node,
                ..start.unwrap().clone()
            }],
        ]
        .concat();
        rows.sort_by_key(|it| it.time_ns);
        let measured = Measured::of(spec.clone(), &rows, &traffic);
        assert_eq!(
            measured.false_suspicions,
            Some(count),
            "{second} {node} {suspect}"
        );
    }
}

#[test]
fn the_one_server_loses_all_that_it_had_acknowledged_and_does_nothing_while_it_is_down() {
    let changes = r#"changes = [{ at = "1s", crash = "data-server" }, { at = "3s", restart = "data-server" }]"#;
    let source = world_of(4, "", &format!("{changes}\n{STILL}"));
    let (spec, rows, traffic) = play::<P2pNode>(&source, Design::ClientServer, Study::Faults);
    // Those on their way still arrive.
    let last = spec.marks[0].at + spec.delay;
    let heard = rows
        .iter()
        .filter(|it| it.event == Kind::Done && it.time_ns < last);
    let heard = heard.count();
    let measured = Measured::of(spec, &rows, &traffic);
    let effect = &measured.effects()[0];
    assert!(heard > 4 * 6 * 4);
    assert_eq!(
        (measured.lost.len(), effect.server_side.lost),
        (heard, heard)
    );
    assert_eq!(effect.acknowledged_meanwhile, Some(0.0));
}
