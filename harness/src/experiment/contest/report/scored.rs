//! One cell, scored and cut down to what the report shows.

use std::sync::Arc;

use fairlag_nodes::Span;

use super::world::World;
use crate::results::record::{Cell, Done, Seat, Setting, Study};
use crate::score::{Estimate, Fared, Repeats, Spreads, Summary};

/// With repeats, its counts are totals over them and its measures are means.
pub struct Scored {
    /// Its directory, or that of its first repeat.
    pub name: String,
    /// Its `players` have moved to `seats`.
    pub cell: Cell,
    pub seats: Arc<[Seat]>,
    pub done: Done,
    pub summary: Summary,
    /// One for each repeat that has contests.
    pub spreads: Vec<Spreads>,
    pub disturbed: usize,
    /// One for each seat.
    pub players: Vec<Fared>,
    pub teams: Vec<(String, Fared)>,
    /// All who cheat, as one side.
    pub cheaters: Option<Box<Fared>>,
    pub gap: Option<Gap>,
    pub world: Option<World>,
    /// Each with no more than its row of a summary needs. Empty for a cell that was played once.
    pub repeats: Vec<Scored>,
}

/// The mean response of the first server's nearest player less that of its farthest.
pub struct Gap {
    pub nearest: String,
    pub farthest: String,
    pub difference: Estimate,
}

impl Scored {
    /// Whether the lab's own faults may have shaped the measures of the cell, or of any repeat.
    pub fn noisy(&self) -> bool {
        self.disturbed * 10 > self.summary.contests
            || self.done.lab_lost > 0
            || self.repeats.iter().any(Self::noisy)
    }

    /// Its repeats, or itself if it was played once.
    pub fn plays(&self) -> &[Self] {
        match &self.repeats[..] {
            [] => std::slice::from_ref(self),
            repeats => repeats,
        }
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

    pub fn response(&self) -> Option<Estimate> {
        self.summary.mean_response()
    }

    pub fn resolution(&self) -> Option<Estimate> {
        self.summary.mean_resolution()
    }

    pub fn median_spread(&self) -> Option<Estimate> {
        self.summary.median_spread
    }

    pub fn pair_accuracy(&self) -> Option<Estimate> {
        self.summary.pair_accuracy
    }

    pub fn complete(&self) -> Option<f64> {
        self.summary.complete.map(|share| share.value)
    }

    /// The fairness rate.
    pub fn rate(&self, theta: Span) -> Option<Estimate> {
        Repeats(&self.spreads).rate(theta)
    }

    /// Our mean response less theirs.
    pub fn slower_than(&self, other: &Self) -> Option<Estimate> {
        Some(self.summary.response?.minus(other.summary.response?))
    }

    /// Our mean resolution time less theirs.
    pub fn resolves_later_than(&self, other: &Self) -> Option<Estimate> {
        Some(self.summary.resolution?.minus(other.summary.resolution?))
    }

    /// A = P(our spread < theirs).
    pub fn fairer_than(&self, other: &Self) -> Option<Estimate> {
        Repeats(&self.spreads).fairer_than(&Repeats(&other.spreads))
    }
}
