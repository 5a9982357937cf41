//! Seeded schedules of faults, under which no invariant may break.

use std::ops::Range;

use fairlag_nodes::Time;
use fairlag_nodes::node::{Node, NodeId, Outbox};
use fairlag_nodes::p2p::{Design, Event, Message, P2pNode, Packet, Setup};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use super::{play, world_of};
use crate::experiment::sma::cell::{CellSpec, Study};
use crate::experiment::sma::invariants::{Findings, check};
use crate::experiment::sma::log::{Kind, Row};

/// A small world in which players cross so often that most faults strike in mid-change.
fn schedule(seed: u64) -> (String, Design) {
    let mut random = Pcg64Mcg::seed_from_u64(seed);
    let mut peers: Vec<_> = (1..=random.random_range(2..=12))
        .map(|it| format!("p{it}"))
        .collect();
    let mut changes = Vec::new();
    let mut spell = |random: &mut Pcg64Mcg, begin: String, end: Option<String>| {
        let at = random.random_range(0..6000);
        let longest = *[1000, 4000, 14_000].choose(random).unwrap();
        changes.push(format!(r#"{{ at = "{at}ms", {begin} }}"#));
        let at = at + random.random_range(200..longest);
        changes.extend(end.map(|end| format!(r#"{{ at = "{at}ms", {end} }}"#)));
    };
    let mut players = Vec::new();
    let rush = random.random_range(0..5000);
    for peer in &peers {
        let extra = match random.random_range(0..10) {
            0..=1 => format!(r#", join = "{rush}ms""#),
            2 => format!(r#", leave = "{}ms""#, random.random_range(0..5000)),
            3..=5 => {
                let restart = random
                    .random_bool(0.6)
                    .then(|| format!(r#"restart = "{peer}""#));
                spell(&mut random, format!(r#"crash = "{peer}""#), restart);
                String::new()
            }
            _ => String::new(),
        };
        players.push(format!(r#"{{ name = "{peer}", host = "{peer}"{extra} }}"#));
    }
    if random.random_bool(0.5) {
        let restart = r#"restart = "data-server""#.to_owned();
        spell(
            &mut random,
            r#"crash = "data-server""#.to_owned(),
            Some(restart),
        );
    }
    if random.random_bool(0.5) {
        let mut hosts = peers.clone();
        hosts.extend(random.random_bool(0.8).then(|| "ds".to_owned()));
        hosts.shuffle(&mut random);
        let (one, other) = hosts.split_at(random.random_range(1..hosts.len()));
        let cut = format!("partition = [{one:?}, {other:?}]");
        spell(&mut random, cut, Some("partition = []".to_owned()));
    }
    let loss = *[0, 0, 2, 10, 30].choose(&mut random).unwrap();
    peers.push("ds".to_owned());
    for (index, one) in peers.iter().enumerate() {
        let mend =
            |other| format!(r#"{{ at = "8s", between = ["{one}", "{other}"], loss = "0%" }}"#);
        changes.extend(peers[..index].iter().map(mend));
    }
    let rest = format!(
        r#"players = [{}]
        changes = [{}]
        run = {{ seed = {seed}, engine = "sim" }}
        [workload]
        kind = "sma"
        side = {}
        shared = 3
        npcs = 1
        move_period = "500ms"
        interaction_period = "500ms"
        stay = "{}s"
        checkpoint = "4s"
        duration = "8s""#,
        players.join(", "),
        changes.join(", "),
        random.random_range(3..=4),
        [1, 4, 20].choose(&mut random).unwrap(),
    );
    let designs = [Design::Nearest, Design::Rendezvous, Design::Coordinator];
    let path = format!(r#", jitter = "20ms", loss = "{loss}%""#);
    (
        world_of(peers.len() - 1, &path, &rest),
        designs[seed as usize % 3],
    )
}

fn run<N: Node<Event = Event> + From<Setup>>(seed: u64) -> (CellSpec, Vec<Row>) {
    let (source, design) = schedule(seed);
    let (spec, rows, _) = play::<N>(&source, design, Study::Faults);
    (spec, rows)
}

fn findings<N: Node<Event = Event> + From<Setup>>(seed: u64) -> Findings {
    let (spec, rows) = run::<N>(seed);
    let findings = check(&rows, &spec);
    assert!(findings.has_settled, "seed {seed} never came to rest");
    findings
}

fn none_breaks_an_invariant(seeds: Range<u64>) {
    let all: Vec<_> = seeds
        .into_par_iter()
        .map(|it| (it, findings::<P2pNode>(it)))
        .collect();
    let broken = all
        .iter()
        .filter_map(|(seed, it)| Some((seed, it.violations.first()?)));
    let broken: Vec<_> = broken
        .map(|(seed, it)| format!("seed {seed}: {it:?}"))
        .collect();
    assert!(broken.is_empty(), "{}", broken.join("\n"));
    let lossy: usize = all.iter().map(|it| it.1.lossy_commits).sum();
    let lost: usize = all.iter().map(|it| it.1.lost.len()).sum();
    println!(
        "{} schedules, {lossy} lossy commits, {lost} acknowledged events lost",
        all.len()
    );
}

#[test]
fn no_schedule_of_faults_breaks_an_invariant() {
    none_breaks_an_invariant(0..60);
}

#[test]
#[ignore = "takes minutes; `make soak` runs it"]
fn soak() {
    let number = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let first = number("FIRST_SEED", 0);
    none_breaks_an_invariant(first..first + number("SEEDS", 10_000));
}

/// Answers a `Seal` truthfully, and then works on as if it had not.
struct Unfenced(P2pNode);

impl From<Setup> for Unfenced {
    fn from(setup: Setup) -> Self {
        Self(setup.into())
    }
}

type Out = Outbox<Packet, Event>;

impl Node for Unfenced {
    type Message = Packet;
    type Event = Event;

    fn receive(&mut self, now: Time, from: NodeId, packet: Packet, out: &mut Out) {
        match packet.message {
            Message::Seal { .. } => self.0.clone().receive(now, from, packet, out),
            _ => self.0.receive(now, from, packet, out),
        }
    }

    fn wake(&mut self, now: Time, out: &mut Out) {
        self.0.wake(now, out);
    }

    fn deadline(&self) -> Option<Time> {
        self.0.deadline()
    }

    fn finish(&self, out: &mut Out) {
        self.0.finish(out);
    }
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
    let (spec, rows, _) = play::<Unfenced>(&busy_world(), Design::Nearest, Study::Steady);
    assert!(broken_by(&check(&rows, &spec)).contains(&"I2"));
}

#[test]
fn the_checker_catches_a_log_forged_against_each_other_invariant() {
    let (spec, rows, _) = play::<P2pNode>(&busy_world(), Design::Nearest, Study::Steady);
    assert_eq!(broken_by(&check(&rows, &spec)), [""; 0]);
    let forgeries: [(_, _, fn(&mut Row)); 6] = [
        ("I1", Kind::Install, |it| it.detail = "7|7|".into()),
        ("I3", Kind::Save, |it| it.state = Some(0)),
        ("I4", Kind::Place, |it| it.area = None),
        ("I5", Kind::Update, |it| it.epoch = Some(0)),
        ("I6", Kind::Hold, |it| it.state = Some(1)),
        ("I7", Kind::Done, |it| it.counter = None),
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
