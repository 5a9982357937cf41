//! Seeded schedules of faults, under which no invariant may break.

use std::ops::Range;

use fairlag_nodes::Span;
use fairlag_nodes::p2p::{Design, Setup};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use super::checker::{Flaw, Flawed};
use super::{play, world_of};
use crate::experiment::sma::cell::{Study, design_name};
use crate::experiment::sma::invariants::check;
use crate::experiment::sma::log::Kind;
use crate::topology::sma::DESIGNS;

/// Forgets actions so soon that retries outlive their records' memory.
#[derive(Default)]
struct Forgetful;

impl Flaw for Forgetful {
    fn set_up(setup: &mut Setup) {
        setup.world.memory = Span::from_secs(2);
    }
}

/// A small world in which players cross so often that most faults strike in mid-change. Times are
/// in milliseconds.
struct Schedule {
    random: Pcg64Mcg,
    peers: Vec<String>,
    changes: Vec<String>,
}

impl Schedule {
    fn change(&mut self, at: u32, what: &str) {
        self.changes.push(format!(r#"{{ at = "{at}ms", {what} }}"#));
    }

    /// Mostly short, but often longer than the data server waits for an owner and its backup.
    fn spell(&mut self) -> Range<u32> {
        let start = self.random.random_range(0..6000);
        let longest = *[1000, 4000, 14_000].choose(&mut self.random).unwrap();
        start..start + self.random.random_range(200..longest)
    }

    fn crash(&mut self, whom: &str, spell: Range<u32>, restarts: f64) {
        self.change(spell.start, &format!(r#"crash = "{whom}""#));
        if self.random.random_bool(restarts) {
            self.change(spell.end, &format!(r#"restart = "{whom}""#));
        }
    }

    /// Some join in a rush, some leave, and some crash: each alone, or 40% of them at once.
    fn players(&mut self) -> Vec<String> {
        let is_mass_death = self.random.random_bool(0.25);
        let rush = self.random.random_range(0..5000);
        let mut players = Vec::new();
        for peer in self.peers.clone() {
            let extra = match self.random.random_range(0..10) {
                0..=1 => format!(r#", join = "{rush}ms""#),
                2 => format!(r#", leave = "{}ms""#, self.random.random_range(0..5000)),
                3..=5 if !is_mass_death => {
                    let spell = self.spell();
                    self.crash(&peer, spell, 0.6);
                    String::new()
                }
                _ => String::new(),
            };
            players.push(format!(r#"{{ name = "{peer}", host = "{peer}"{extra} }}"#));
        }
        if is_mass_death {
            let spell = self.spell();
            self.crash("40%", spell, 0.5);
        }
        players
    }

    fn partition(&mut self) -> Range<u32> {
        let mut spell = self.spell();
        if self.random.random_bool(0.2) {
            spell.end = spell.start + self.random.random_range(20_000..40_000);
        }
        let mut hosts = self.peers.clone();
        hosts.extend(self.random.random_bool(0.8).then(|| "ds".to_owned()));
        hosts.shuffle(&mut self.random);
        let (one, other) = hosts.split_at(self.random.random_range(1..hosts.len()));
        self.change(spell.start, &format!("partition = [{one:?}, {other:?}]"));
        self.change(spell.end, "partition = []");
        spell
    }

    /// A crash of the data server mostly falls within the partition, if there is one.
    fn outages(&mut self) {
        let partition = self.random.random_bool(0.5).then(|| self.partition());
        if self.random.random_bool(0.5) {
            let mut spell = self.spell();
            if let Some(partition) = partition.filter(|_| self.random.random_bool(0.7)) {
                let start = self.random.random_range(partition);
                spell = start..start + spell.len() as u32;
            }
            self.crash("data-server", spell, 1.0);
        }
    }

    fn end_loss(&mut self) {
        let hosts = [&self.peers[..], &["ds".to_owned()]].concat();
        for (index, one) in hosts.iter().enumerate() {
            for other in &hosts[..index] {
                self.change(
                    8000,
                    &format!(r#"between = ["{one}", "{other}"], loss = "0%""#),
                );
            }
        }
    }
}

fn topology(seed: u64) -> String {
    let mut random = Pcg64Mcg::seed_from_u64(seed);
    let (peers, side) = (random.random_range(2..=12), random.random_range(3..=4));
    let loss = *[0, 0, 2, 10, 30].choose(&mut random).unwrap();
    let stay = *[1, 4, 20].choose(&mut random).unwrap();
    let mut schedule = Schedule {
        random,
        peers: (1..=peers).map(|it| format!("p{it}")).collect(),
        changes: Vec::new(),
    };
    let players = schedule.players().join(", ");
    schedule.outages();
    schedule.end_loss();
    let changes = schedule.changes.join(", ");
    let rest = format!(
        r#"players = [{players}]
        changes = [{changes}]
        run = {{ seed = {seed}, engine = "sim" }}
        [workload]
        kind = "sma"
        side = {side}
        shared = 3
        npcs = 1
        move_period = "500ms"
        interaction_period = "500ms"
        stay = "{stay}s"
        checkpoint = "4s"
        duration = "8s""#,
    );
    let path = format!(r#", jitter = "20ms", loss = "{loss}%""#);
    world_of(peers, &path, &rest)
}

struct Outcome {
    acknowledged: usize,
    lost: usize,
    lossy_commits: usize,
    failure: Option<String>,
}

fn run(design: Design, seed: u64) -> Outcome {
    let (spec, rows, _) = play::<Flawed<Forgetful>>(&topology(seed), design, Study::Faults);
    let findings = check(&rows, &spec);
    let (lost, lossy_commits) = (findings.lost.len(), findings.lossy_commits);
    let failure = match findings.violations.first() {
        Some(violation) => Some(format!("{violation:?}")),
        None if !findings.has_settled => Some("it never came to rest".to_owned()),
        None if design == Design::Durable && lost + lossy_commits > 0 => {
            Some(format!("{lost} lost in {lossy_commits} lossy commits"))
        }
        None => None,
    };
    let name = design_name(design);
    Outcome {
        acknowledged: rows.iter().filter(|it| it.event == Kind::Done).count(),
        lost,
        lossy_commits,
        failure: failure.map(|it| format!("DESIGN={name} FIRST_SEED={seed} SEEDS=1: {it}")),
    }
}

/// Plays each design under its seeds, and prints what it lost.
fn none_breaks_an_invariant(plan: impl Iterator<Item = (Design, Range<u64>)>) {
    let mut failures = Vec::new();
    for (design, seeds) in plan {
        let all: Vec<_> = seeds.into_par_iter().map(|it| run(design, it)).collect();
        let sum = |of: fn(&Outcome) -> usize| all.iter().map(of).sum::<usize>();
        println!(
            "{}: {} schedules, {} failed; {} of {} acknowledged events lost, in {} schedules and \
             {} lossy commits",
            design_name(design),
            all.len(),
            sum(|it| it.failure.iter().count()),
            sum(|it| it.lost),
            sum(|it| it.acknowledged),
            sum(|it| it.lost.min(1)),
            sum(|it| it.lossy_commits),
        );
        failures.extend(all.into_iter().filter_map(|it| it.failure));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// The invariants are about views, which client/server has not.
fn designs() -> impl Iterator<Item = Design> {
    let all = DESIGNS.into_iter().map(|it| it.1);
    all.filter(|&it| it != Design::ClientServer)
}

#[test]
fn no_schedule_of_faults_breaks_an_invariant() {
    let seeds = (0..).map(|it| it * 12..it * 12 + 12);
    none_breaks_an_invariant(designs().zip(seeds));
}

/// In these an area's last borrowed agent retires before its manager has heard of the donor.
#[test]
fn an_area_that_has_lost_its_borrowed_agents_finds_another_donor() {
    none_breaks_an_invariant(
        [193, 6017]
            .map(|it| (Design::Durable, it..it + 1))
            .into_iter(),
    );
}

/// `sma-durable`, or else `DESIGN`, plays all the schedules. Without `DESIGN` the other designs
/// play the first tenth.
#[test]
#[ignore = "takes minutes; `make soak` runs it"]
fn soak() {
    let number = |name, default| {
        let parse = |it: String| it.parse().unwrap_or_else(|_| panic!("{name} is no number"));
        std::env::var(name).map_or(default, parse)
    };
    let (first, count): (u64, u64) = (number("FIRST_SEED", 0), number("SEEDS", 10_000));
    let chosen = std::env::var("DESIGN").ok().map(|name| {
        let names: Vec<_> = designs().map(design_name).collect();
        let design = designs().find(|&it| design_name(it) == name);
        design.unwrap_or_else(|| panic!("DESIGN must be one of {}", names.join(", ")))
    });
    let share = |design| match chosen {
        Some(chosen) => (design == chosen).then_some(count),
        None if design == Design::Durable => Some(count),
        None => Some(count.div_ceil(10)),
    };
    none_breaks_an_invariant(designs().filter_map(|it| Some((it, first..first + share(it)?))));
}
