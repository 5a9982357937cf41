//! Who plays, and `workload`, `policy` and `sweep`: what they play, and by which rules.

use fairlag_nodes::{Cap, Policy, Rules, Span};

use super::document::{Checked, Item};
use super::players::{self, Player, Server};
use super::{Network, limits};

pub const CAPS: [(&str, Cap); 2] = [("exact", Cap::Exact), ("as-printed", Cap::AsPrinted)];

#[derive(Clone, Debug)]
pub struct Game {
    /// The first owns the world.
    pub servers: Vec<Server>,
    /// At least one.
    pub players: Vec<Player>,
    pub workload: Workload,
    /// Each cell sets its own policy, budget and seed.
    pub rules: Rules,
    pub tick: Option<Span>,
    pub measures_paths: bool,
    pub sweep: Sweep,
}

#[derive(Clone, Debug)]
pub struct Workload {
    pub period: Span,
    pub reaction: (Span, Span),
    pub overlap: u32,
    pub contests: u32,
}

impl Workload {
    /// How long after the first target the one with this number is placed.
    pub fn time_of(&self, target: u32) -> Span {
        self.period * target.into() / self.overlap.into()
    }
}

#[derive(Clone, Debug)]
pub struct Sweep {
    pub policies: Vec<Policy>,
    /// Ascending, as is the next.
    pub budgets: Vec<Span>,
    /// Absent for one level, the topology as written.
    pub max_delays: Option<Vec<Span>>,
}

impl Sweep {
    /// Each policy with each of its budgets.
    pub fn contenders(&self) -> Vec<(Policy, Option<Span>)> {
        let budgets = |policy: Policy| match policy.has_budget() {
            true => self.budgets.iter().copied().map(Some).collect(),
            false => vec![None],
        };
        let pairs = |&policy| budgets(policy).into_iter().map(move |it| (policy, it));
        self.policies.iter().flat_map(pairs).collect()
    }

    pub fn cells(&self) -> usize {
        self.contenders().len() * self.max_delays.as_ref().map_or(1, Vec::len)
    }
}

pub fn named_policies() -> Vec<(&'static str, Policy)> {
    Policy::ALL.iter().map(|&it| (it.name(), it)).collect()
}

impl Game {
    /// `None` for a file without players, whose other keys are checked all the same.
    pub(super) fn read(file: &mut Item, network: &Network) -> Checked<Option<Self>> {
        let servers = players::read_servers(file, network)?;
        let players = players::read_players(file, network, &servers)?;
        let workload = read_workload(file, players.len())?;
        let sweep = read_sweep(file, network, &players)?;

        let keys = [
            "margin",
            "cap",
            "sync_delay",
            "min_rtt",
            "tick",
            "estimates",
        ];
        let policy = file.section("policy", &keys)?;
        let time = |item: &Item| item.time(limits::GAME_TIME);
        let mut rules = Rules::new(Policy::Cslag);
        rules.margin = time(policy.or("margin", rules.margin.to_string())?)?;
        rules.cap = policy.or("cap", "exact")?.choice(&CAPS)?;
        rules.sync_delay = policy.optional("sync_delay", time)?;
        rules.min_rtt = policy.optional("min_rtt", time)?;
        let tick = policy.optional("tick", time)?;
        let estimates = [("declared", false), ("measured", true)];
        let measures_paths = policy.or("estimates", "declared")?.choice(&estimates)?;

        Ok((!players.is_empty()).then_some(Self {
            servers,
            players,
            workload,
            rules,
            tick: tick.filter(|&tick| tick > Span::ZERO),
            measures_paths,
            sweep,
        }))
    }
}

fn read_workload(file: &mut Item, players: usize) -> Checked<Workload> {
    let keys = ["kind", "period", "reaction", "overlap", "contests"];
    let section = file.section("workload", &keys)?;
    section.or("kind", "contest")?.choice(&[("contest", ())])?;
    let period = section.or("period", "300ms")?;
    let workload = Workload {
        period: period.time_within(Span::from_millis(1), limits::GAME_TIME)?,
        reaction: players::reaction(section.or("reaction", vec!["150ms", "154ms"])?)?,
        overlap: section.or("overlap", 5)?.whole(1..=1000)? as u32,
        contests: section.or("contests", 200)?.whole(1..=limits::CONTESTS)? as u32,
    };
    let contests = section.need("contests", "")?;
    if u64::from(workload.contests) * players as u64 > limits::CLAIMS {
        return contests.fault(
            format!(
                "{} contests are too many for {players} players",
                workload.contests
            ),
            format!(
                "keep players × contests within the limit of {}",
                limits::CLAIMS
            ),
        );
    }
    if workload.time_of(workload.contests) > limits::DURATION {
        let hours = limits::DURATION.duration().as_secs() / 3600;
        return contests.fault(
            format!("a cell would last longer than the limit of {hours} hours"),
            "lower contests or period, or raise overlap",
        );
    }
    Ok(workload)
}

fn read_sweep(file: &mut Item, network: &Network, players: &[Player]) -> Checked<Sweep> {
    let keys = ["policies", "budgets", "max_delays", "repeats", "vary"];
    let section = file.section("sweep", &keys)?;
    let ascending = |list: &Item, read: &dyn Fn(&Item) -> Checked<Span>| {
        let mut times = list.distinct(read)?;
        times.sort();
        Ok(times)
    };
    let policies = section.or("policies", vec!["cslag", "bucket"])?;
    let policies = policies.distinct(|it| it.choice(&named_policies()))?;
    let budgets = section.or("budgets", vec!["80ms", "110ms", "150ms"])?;
    let budgets = ascending(budgets, &|it| it.time(limits::GAME_TIME))?;
    section.or("repeats", 1)?.whole(1..=1)?;

    let nearest = players
        .iter()
        .map(|it| network.distance(it.host, it.server))
        .min();
    let level = |item: &Item| match (item.time(limits::DELAY)?, nearest) {
        (level, Some(nearest)) if level < nearest => item.fault(
            format!("nobody is within {level} of their server"),
            format!("raise this level to {nearest}, the nearest player's delay"),
        ),
        (level, _) => Ok(level),
    };
    Ok(Sweep {
        policies,
        budgets,
        max_delays: section.optional("max_delays", |list| ascending(list, &level))?,
    })
}
