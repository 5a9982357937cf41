//! One cell, scored and cut down to what the report shows.

use std::sync::Arc;

use fairlag_nodes::Span;
use fairlag_score::{Average, Estimate, PlayerSummary, Repeats, Spreads, Summary};

use super::groups::Groups;
use super::world::World;
use crate::results::record::{Cell, Done, Seat, Setting, Study};

/// With repeats, its counts are totals over them and its measures are means.
#[derive(Clone)]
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
    pub claim_response: Option<Average>,
    pub disturbed: usize,
    /// Why the lab's own faults may have shaped its measures. Empty if they have not.
    pub noise: Vec<String>,
    /// The same cell without its disturbed contests, if it has any.
    pub without_disturbed: Option<Box<Scored>>,
    pub groups: Groups,
    /// One for each seat.
    pub players: Vec<PlayerSummary>,
    pub teams: Vec<(String, PlayerSummary)>,
    /// All who cheat, as one side.
    pub cheaters: Option<Box<PlayerSummary>>,
    pub gap: Option<Gap>,
    pub world: Option<World>,
    /// Each with no more than its row of a summary needs. Empty for a cell that was played once.
    pub repeats: Vec<Scored>,
}

/// The mean response of the first server's nearest player less that of its farthest.
#[derive(Clone)]
pub struct Gap {
    pub nearest: String,
    pub farthest: String,
    pub difference: Estimate,
}

impl Scored {
    /// Whether the lab's own faults may have shaped the measures of the cell, or of any repeat.
    pub fn noisy(&self) -> bool {
        !self.noise.is_empty()
    }

    /// Its measures over the contests that no stall disturbed.
    pub fn undisturbed(&self) -> &Self {
        self.without_disturbed.as_deref().unwrap_or(self)
    }

    /// Whether the policy lets an action that answers no update run at once. Its mean response
    /// then includes actions that it does not order, and flatters it beside the others.
    pub fn orders_only_claims(&self) -> bool {
        matches!(&*self.cell.policy, "reaction" | "bounded" | "observed")
    }

    /// The least mean resolution that a fair policy can have. Where claims go missing, nobody
    /// has to wait for them, so there is no such limit.
    pub fn physical_limit(&self) -> Option<Span> {
        let is_whole = |share: Option<f64>| share.is_none_or(|it| it >= 1.0);
        let limit = self.cell.physical_limit;
        limit.filter(|_| is_whole(self.complete()) && is_whole(self.summary.participation))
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

    pub fn claim_response(&self) -> Option<Estimate> {
        self.claim_response.map(Average::estimate)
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
