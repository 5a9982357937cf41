//! How updates reach their observers: down a Scribe tree, and across a slow link.

use std::collections::HashMap;

use fairlag_nodes::node::{Node, NodeId, Output};
use fairlag_nodes::p2p::{Design, Event, Message, P2pNode, Packet, Setup};
use fairlag_nodes::{Span, Time};

use super::measures::{STILL, measure};
use super::{play, world_of};
use crate::experiment::sma::cell::Study;
use crate::experiment::sma::invariants::check;
use crate::experiment::sma::log::{Kind, Row};
use crate::experiment::sma::report::load::UPLOAD;
use crate::experiment::sma::report::measured::Measured;

/// All 63 peers see everything. A root has at most 16 children, so most observers are further down.
#[test]
fn a_scribe_tree_relieves_the_coordinator_and_costs_hops() {
    let world = STILL.replace("4s", "2s");
    let [direct, tree] =
        [Design::Coordinator, Design::Scribe].map(|it| measure(63, &world, it, Study::Steady));
    let busiest = |it: &Measured| it.at_busiest_peer(UPLOAD).unwrap();
    assert!(busiest(&tree) < 0.75 * busiest(&direct));
    let slowest = |it: &Measured| it.response("own avatar", "observers", |it| it.p99).unwrap();
    assert_eq!(slowest(&direct), 2.0);
    assert!((3.0..=6.0).contains(&slowest(&tree)), "{}", slowest(&tree));
    assert_eq!(tree.agreement.unwrap().never, 0);
}

#[test]
fn scribe_trees_are_repaired_when_a_fifth_of_the_peers_die() {
    let rest = r#"changes = [{ at = "0s", crash = "20%" }]
        workload = { kind = "sma", side = 3, shared = 1, npcs = 0, crossings = false, move_period = "2s", interaction_period = "60s", duration = "18s" }"#;
    let (spec, rows, _) = play::<P2pNode>(&world_of(40, "", rest), Design::Scribe, Study::Faults);
    assert!(check(&rows, &spec).violations.is_empty());
    // Everybody sees everything here, and only a tree carries an `update`.
    assert_eq!(spec.trace, 1);
    let late = spec.measure_end - Span::from_secs(2);
    let moves = rows
        .iter()
        .filter(|it| it.event == Kind::Apply && late <= it.time_ns);
    let updates = |of: &Row| {
        let all = rows.iter().filter(|it| it.event == Kind::Update);
        all.filter(|it| it.state.get() == of.state.get()).count()
    };
    let updates: Vec<_> = moves.map(updates).collect();
    assert!(
        updates.len() >= 32 && updates.iter().all(|&it| it == 32),
        "{updates:?}"
    );
}

/// Takes no notice of observers that fall behind.
struct Unpaced(P2pNode);

impl From<Setup> for Unpaced {
    fn from(setup: Setup) -> Self {
        Self(setup.into())
    }
}

impl Node for Unpaced {
    type Message = Packet;
    type Event = Event;

    fn receive(&mut self, now: Time, from: NodeId, packet: Packet, out: &mut Output<Self>) {
        if !matches!(packet.message, Message::Slower { .. }) {
            self.0.receive(now, from, packet, out);
        }
    }

    fn wake(&mut self, now: Time, out: &mut Output<Self>) {
        self.0.wake(now, out);
    }

    fn deadline(&self) -> Option<Time> {
        self.0.deadline()
    }

    fn finish(&self, out: &mut Output<Self>) {
        self.0.finish(out);
    }
}

/// Over the last half of play, the longest that a state took to reach p2, and the number of states
/// that never did. Its downlink has a deep buffer, and carries less than the 420 kbit/s of updates.
fn staleness<N: Node<Event = Event> + From<Setup>>(design: Design, rate: &str) -> (Span, usize) {
    let rest = format!(
        r#"access = [{{ hosts = ["p2"], downlink = {{ rate = "{rate}", queue = "10s" }} }}]
        workload = {{ kind = "sma", side = 3, shared = 1, npcs = 0, crossings = false, move_period = "60ms", interaction_period = "60s", duration = "14s" }}"#
    );
    let (spec, rows, traffic) = play::<N>(&world_of(18, "", &rest), design, Study::Steady);
    let applies = rows.iter().filter(|it| it.event == Kind::Apply);
    let applied: HashMap<_, _> = applies.map(|it| (it.state.get(), it.time_ns)).collect();
    let late = spec.measure_end - Span::from_secs(7)..spec.measure_end;
    let seen = (rows.iter())
        .filter(|it| it.event == Kind::Update && it.node == 2 && late.contains(&it.time_ns));
    let longest = seen
        .map(|it| it.time_ns - applied[&it.state.get()])
        .max()
        .unwrap();
    (
        longest,
        Measured::of(spec, &rows, &traffic).agreement.unwrap().never,
    )
}

#[test]
fn a_slow_link_gets_the_newest_state_and_not_a_backlog() {
    for (design, rate) in [
        (Design::Nearest, "400kbit"),
        (Design::ClientServer, "300kbit"),
    ] {
        let (backlog, _) = staleness::<Unpaced>(design, rate);
        let (longest, never) = staleness::<P2pNode>(design, rate);
        println!("{design:?}: {longest} with observer queues, and {backlog} without");
        assert!(backlog > Span::from_secs(1), "{design:?}: {backlog}");
        assert!(longest < Span::from_millis(500), "{design:?}: {longest}");
        assert_eq!(never, 0, "{design:?}");
    }
}
