//! One cell's saved files, scored and cut down to what the report shows.

use anyhow::Result;
use fairlag_nodes::Span;
use serde::de::DeserializeOwned;
use statrs::distribution::{Binomial, DiscreteCDF};

use super::disturbance::Stalls;
use super::world::World;
use crate::bad_input::refuse;
use crate::report::Field;
use crate::results::Store;
use crate::results::record::{Cell, Done, Engine, Seat, Setting, Study};
use crate::score::columns::{self, STANDING, SUMMARY};
use crate::score::{Clocks, Estimate, Log, Mean, Score, Standing};

pub struct Scored {
    pub name: String,
    pub cell: Cell,
    pub done: Done,
    /// Without its lists of contests, players and teams.
    pub score: Score,
    /// One for each of [`SUMMARY`].
    pub summary: Vec<Field>,
    pub contests: usize,
    pub disturbed: usize,
    pub median_spread: Option<Estimate>,
    /// One for each of `cell.players`.
    pub players: Vec<Fared>,
    pub teams: Vec<(String, Fared)>,
    /// All who cheat, as one side.
    pub cheaters: Option<Fared>,
    pub gap: Option<Gap>,
    pub world: Option<World>,
}

/// How a player or a side fared.
#[derive(Clone, Default)]
pub struct Fared {
    /// One for each of [`STANDING`]; none for a player whom the log never mentions.
    pub fields: Vec<Field>,
    pub response: Option<Estimate>,
    pub win_share: Option<Estimate>,
    /// The win share if the quickest reaction always won.
    pub fair_share: Option<f64>,
}

/// The mean response of the first server's nearest player less that of its farthest.
pub struct Gap {
    pub nearest: String,
    pub farthest: String,
    pub difference: Estimate,
}

impl Scored {
    pub fn load(store: &Store, name: &str, engine: Engine) -> Result<Self> {
        let plain = |letter: char| !letter.is_control() && !matches!(letter, '/' | '\\');
        if matches!(name, "" | "." | "..") || !name.chars().all(plain) {
            let list = store.path("run.json");
            refuse!(
                "{} is damaged: the cell {name:?} is not a plain name",
                list.display()
            );
        }
        let cell: Cell = record(store, name, "cell.json")?;
        let done: Done = record(store, name, "done.json")?;
        let stalls = match engine {
            Engine::Lab => Stalls::read(&store.path(&saved(store, name, "stalls.csv")?))?,
            Engine::Sim => Stalls::default(),
        };
        let events = store.path(&saved(store, name, "events.csv")?);
        let mut log = Log::read(&[events], Clocks::Shared)?;
        for seat in &cell.players {
            if let Some(team) = &seat.team {
                log.assign_team(&seat.name, team);
            }
        }
        let mut score = Score::of(&log);
        if let Some(place) = score.left_out.cut_lines.first() {
            refuse!("{place} is cut off, so part of the log is lost; restore it, or run again");
        }

        let directory = store.path(&format!("cells/{name}"));
        let first_kill = done.killed.first().map(|killed| killed.at);
        let world =
            (!cell.regions.is_empty()).then(|| World::load(&directory, &cell, &log, first_kill));
        let median_spread = median_spread(&score);
        let summary = columns::fields(SUMMARY, &score).collect();
        let gap = Gap::of(&cell.players, &score);
        let fared = |seat: &Seat| score.player(&seat.name).map(Fared::of).unwrap_or_default();
        let players = cell.players.iter().map(fared).collect();
        let teams = std::mem::take(&mut score.teams);
        let contests = std::mem::take(&mut score.contests);
        score.players = Vec::new();
        let disturbed = contests
            .iter()
            .filter(|c| c.windows.iter().any(|w| stalls.overlap(w)));
        Ok(Self {
            name: name.to_owned(),
            contests: contests.len(),
            disturbed: disturbed.count(),
            median_spread,
            world: world.transpose()?,
            summary,
            players,
            teams: teams
                .iter()
                .map(|team| (team.name.clone(), Fared::of(team)))
                .collect(),
            cheaters: cheaters(log, &cell.players),
            gap,
            cell,
            done,
            score,
        })
    }

    /// Whether the lab's own faults may have shaped the cell's measures.
    pub fn noisy(&self) -> bool {
        self.disturbed * 10 > self.contests || self.done.lab_lost > 0
    }

    pub fn trust(&self) -> &'static str {
        if self.noisy() { "noisy" } else { "ok" }
    }

    pub fn level(&self) -> Span {
        self.cell.max_delay
    }

    /// What competes at each level: a policy with one of its budgets.
    pub fn contender(&self) -> (&str, Option<Span>) {
        (&self.cell.policy, self.cell.budget)
    }

    /// How many servers there are, in a study of that.
    pub fn servers_kept(&self) -> Option<usize> {
        match self.cell.study? {
            Study::Servers(count) => Some(count),
            Study::DataAgents(_) | Study::Broadcast(_) => None,
        }
    }

    pub fn setting(&self, key: &str) -> Option<&Setting> {
        self.cell.varied.iter().find(|setting| setting.key == key)
    }

    /// The values of the varied keys other than `key`.
    pub fn settings_besides(&self, key: &str) -> Vec<&Setting> {
        self.cell
            .varied
            .iter()
            .filter(|setting| setting.key != key)
            .collect()
    }

    pub fn mean_response(&self) -> Option<&Mean> {
        self.score.response.as_ref().map(|response| &response.mean)
    }

    pub fn response(&self) -> Option<Estimate> {
        self.mean_response().map(Mean::estimate)
    }

    pub fn resolution(&self) -> Option<Estimate> {
        self.score.resolution.as_ref().map(Mean::estimate)
    }

    pub fn pair_accuracy(&self) -> Option<Estimate> {
        self.score.pair_accuracy
    }

    pub fn complete(&self) -> Option<f64> {
        self.score.complete.map(|share| share.value)
    }

    /// Our mean response less theirs.
    pub fn slower_than(&self, other: &Self) -> Option<Estimate> {
        Some(self.mean_response()?.minus(other.mean_response()?))
    }

    /// A = P(our spread < theirs).
    pub fn fairer_than(&self, other: &Self) -> Option<Estimate> {
        Some(
            self.score
                .spreads
                .as_ref()?
                .fairer_than(other.score.spreads.as_ref()?),
        )
    }
}

impl Fared {
    fn of(standing: &Standing) -> Self {
        Self {
            response: standing
                .response
                .as_ref()
                .map(|response| response.mean.estimate()),
            fields: columns::fields(STANDING, standing).collect(),
            win_share: standing.win_share,
            fair_share: standing.quickest_share,
        }
    }
}

impl Gap {
    /// Of players at the same delay, the first in the file stands for all.
    fn of(seats: &[Seat], score: &Score) -> Option<Self> {
        let own = || seats.iter().filter(|seat| seat.on_first_server);
        let nearest = own().min_by_key(|seat| seat.delay)?;
        let farther = own().filter(|seat| seat.delay > nearest.delay);
        let farthest = farther.min_by_key(|seat| -seat.delay)?;
        let mean = |seat: &Seat| Some(&score.player(&seat.name)?.response.as_ref()?.mean);
        Some(Self {
            nearest: nearest.name.clone(),
            farthest: farthest.name.clone(),
            difference: mean(nearest)?.minus_paired(mean(farthest)?),
        })
    }
}

fn cheaters(mut log: Log, seats: &[Seat]) -> Option<Fared> {
    seats.iter().find(|seat| seat.cheats)?;
    for seat in seats {
        log.assign_team(&seat.name, if seat.cheats { "cheats" } else { "honest" });
    }
    let teams = Score::of(&log).teams;
    teams
        .iter()
        .find(|team| team.name == "cheats")
        .map(Fared::of)
}

pub fn median_spread(score: &Score) -> Option<Estimate> {
    let spreads = score.contests.iter().filter_map(|contest| contest.spread);
    Some(with_interval(score.spread_p50?, spreads.collect()))
}

/// A median's distribution-free interval: the number of samples below it is binomial.
fn with_interval(median: f64, mut samples: Vec<Span>) -> Estimate {
    samples.sort_unstable();
    let below = Binomial::new(0.5, samples.len() as u64).expect("a half is a probability");
    let outside = (0..samples.len()).take_while(|&count| below.cdf(count as u64) <= 0.025);
    let (low, high) = match outside.last() {
        Some(count) => (
            samples[count].millis(),
            samples[samples.len() - 1 - count].millis(),
        ),
        None => (f64::NEG_INFINITY, f64::INFINITY),
    };
    Estimate {
        value: median,
        low,
        high,
    }
}

/// The name in `store` of a file that every finished cell has.
fn saved(store: &Store, cell: &str, file: &str) -> Result<String> {
    let name = format!("cells/{cell}/{file}");
    if !store.path(&name).is_file() {
        refuse!(
            "{} is missing, and the report is made from it; restore it, or run again",
            store.path(&name).display()
        );
    }
    Ok(name)
}

fn record<T: DeserializeOwned>(store: &Store, cell: &str, file: &str) -> Result<T> {
    let record = store.read_json(&saved(store, cell, file)?)?;
    record.ok_or_else(|| anyhow::anyhow!("{file} of {cell} vanished while it was read"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn interval(count: i64) -> Option<(f64, f64)> {
        with_interval(0.0, (1..=count).rev().map(Span::from_millis).collect()).interval()
    }

    /// The ranks are those of the sign test's tables.
    #[test]
    fn a_medians_interval_runs_between_order_statistics() {
        assert_eq!(interval(100), Some((40.0, 61.0)));
        assert_eq!(interval(6), Some((1.0, 6.0)));
        assert_eq!(interval(5), None);
    }
}
