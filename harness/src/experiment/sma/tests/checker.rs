//! The checker must catch nodes that break the protocol, and logs that are forged.

use fairlag_nodes::node::{Node, NodeId, Outbox};
use fairlag_nodes::p2p::{Design, Event, Message, P2pNode, Packet, Setup, Stored};
use fairlag_nodes::{Span, Time};

use super::{play, world_of};
use crate::experiment::sma::cell::Study;
use crate::experiment::sma::invariants::{Findings, check};
use crate::experiment::sma::log::{Kind, Row};

type Out = Outbox<Packet, Event>;

/// How a node departs from the protocol.
pub trait Flaw: Default {
    fn set_up(_: &mut Setup) {}

    fn receive(node: &mut P2pNode, now: Time, from: NodeId, packet: Packet, out: &mut Out) {
        node.receive(now, from, packet, out);
    }

    /// Alters what a step has logged.
    fn log(&mut self, _: Time, _: &mut Vec<Event>) {}
}

pub struct Flawed<F>(P2pNode, F);

impl<F: Flaw> From<Setup> for Flawed<F> {
    fn from(mut setup: Setup) -> Self {
        F::set_up(&mut setup);
        Self(setup.into(), F::default())
    }
}

impl<F: Flaw> Node for Flawed<F> {
    type Message = Packet;
    type Event = Event;

    fn receive(&mut self, now: Time, from: NodeId, packet: Packet, out: &mut Out) {
        F::receive(&mut self.0, now, from, packet, out);
    }

    fn wake(&mut self, now: Time, out: &mut Out) {
        self.0.wake(now, out);
        self.1.log(now, &mut out.events);
    }

    fn deadline(&self) -> Option<Time> {
        self.0.deadline()
    }

    fn finish(&self, out: &mut Out) {
        self.0.finish(out);
    }

    fn durable_key(event: &Event) -> Option<Vec<u8>> {
        P2pNode::durable_key(event)
    }

    fn recover(&mut self, now: Time, incarnation: u32, stored: Vec<Event>) {
        self.0.recover(now, incarnation, stored);
    }
}

/// Answers a `Seal` truthfully, and then works on as if it had not.
#[derive(Default)]
struct Unfenced;

impl Flaw for Unfenced {
    fn receive(node: &mut P2pNode, now: Time, from: NodeId, packet: Packet, out: &mut Out) {
        match packet.message {
            Message::Seal { .. } => node.clone().receive(now, from, packet, out),
            _ => node.receive(now, from, packet, out),
        }
    }
}

/// A data server that acknowledges at once, and writes the record half a second later.
#[derive(Default)]
struct WriteBehind(Vec<(Time, Event)>);

impl Flaw for WriteBehind {
    fn log(&mut self, now: Time, events: &mut Vec<Event>) {
        let records = events.extract_if(.., |it| matches!(it, Event::Stored(Stored::Record(_))));
        (self.0).extend(records.map(|it| (now + Span::from_millis(500), it)));
        events.extend(self.0.extract_if(.., |it| it.0 <= now).map(|it| it.1));
    }
}

#[test]
fn a_data_server_that_acknowledges_before_it_writes_is_caught_losing_events() {
    let rest = r#"
        changes = [
          { at = "2s", crash = "40%" },
          { at = "2s", crash = "data-server" },
          { at = "3s", restart = "data-server" },
        ]
        workload = { kind = "sma", side = 3, shared = 3, crossings = false, duration = "1s" }"#;
    let source = world_of(5, "", rest);
    let (spec, rows, _) = play::<P2pNode>(&source, Design::Durable, Study::Faults);
    let sound = check(&rows, &spec);
    assert_eq!((sound.lost.len(), broken_by(&sound)), (0, vec![]));

    let (spec, rows, _) = play::<Flawed<WriteBehind>>(&source, Design::Durable, Study::Faults);
    let hasty = check(&rows, &spec);
    // Each of the two dead players moved at least twice in that half second.
    assert!(hasty.lost.len() >= 4, "{:?}", hasty.lost);
    assert!(["I2", "I3"].iter().all(|it| broken_by(&hasty).contains(it)));
}

fn broken_by(findings: &Findings) -> Vec<&'static str> {
    let mut names: Vec<_> = findings.violations.iter().map(|it| it.invariant).collect();
    names.sort();
    names.dedup();
    names
}

fn busy_world() -> String {
    let rest =
        r#"workload = { kind = "sma", side = 3, shared = 3, stay = "3s", duration = "10s" }"#;
    world_of(18, "", rest)
}

#[test]
fn the_checker_catches_agents_that_work_on_after_sealing() {
    let (spec, rows, _) = play::<Flawed<Unfenced>>(&busy_world(), Design::Nearest, Study::Steady);
    assert!(broken_by(&check(&rows, &spec)).contains(&"I2"));
}

#[test]
fn the_checker_catches_a_log_forged_against_each_other_invariant() {
    let (spec, rows, _) = play::<P2pNode>(&busy_world(), Design::Nearest, Study::Steady);
    assert_eq!(broken_by(&check(&rows, &spec)), [""; 0]);
    let forgeries: [(_, _, fn(&mut Row)); 6] = [
        ("I1", Kind::Install, |it| it.detail = "7|7|".into()),
        ("I3", Kind::Save, |it| it.state = 0.into()),
        ("I4", Kind::Place, |it| it.area = None.into()),
        ("I5", Kind::Update, |it| it.epoch = 0.into()),
        ("I6", Kind::Hold, |it| it.state = 1.into()),
        ("I7", Kind::Done, |it| it.counter = None.into()),
    ];
    for (invariant, kind, forge) in forgeries {
        let mut rows = rows.clone();
        rows.iter_mut()
            .rev()
            .filter(|it| it.event == kind)
            .take(20)
            .for_each(forge);
        assert!(
            broken_by(&check(&rows, &spec)).contains(&invariant),
            "{invariant}"
        );
    }
}

#[test]
fn an_action_that_only_its_sender_knows_to_be_acknowledged_is_lost() {
    let (spec, mut rows, _) = play::<P2pNode>(&busy_world(), Design::Durable, Study::Steady);
    let at = rows.iter().rposition(|it| it.event == Kind::Done).unwrap();
    let unfounded = Row {
        counter: u32::MAX.into(),
        ..rows[at].clone()
    };
    rows.insert(at, unfounded);
    let findings = check(&rows, &spec);
    assert_eq!((findings.lost.len(), broken_by(&findings)), (1, vec!["I3"]));
}
