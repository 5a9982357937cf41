//! One cell, scored and cut down to what the report shows.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use fairlag_nodes::Span;
use fairlag_score::{Average, Clocks, Estimate, Log, PlayerSummary, Repeats, Spreads, Summary};

use super::groups::Groups;
use super::world::World;
use crate::experiment::contest::Contest;
use crate::results::record::{Cell, Seat, Study};
use crate::sweep::{self, Cells, Measure, Row, Spooled, Value};

pub type Scored = sweep::Scored<Contest>;

/// With repeats, its counts are totals over them and its measures are means.
#[derive(Clone)]
pub struct Details {
    /// Its `players` have moved to `seats`, and its `varied` to the [`Scored`].
    pub cell: Cell,
    pub seats: Arc<[Seat]>,
    pub summary: Summary,
    /// One for each repeat that has contests.
    pub spreads: Spooled<Vec<Spreads>>,
    pub claim_response: Option<Average>,
    pub disturbed: usize,
    /// The same cell without its disturbed contests, if it has any.
    pub without_disturbed: Option<Box<Scored>>,
    pub groups: Spooled<Groups>,
    /// One for each seat.
    pub players: Spooled<Vec<PlayerSummary>>,
    pub teams: Spooled<Vec<(String, PlayerSummary)>>,
    /// All who cheat, as one side.
    pub cheaters: Option<Box<PlayerSummary>>,
    pub gap: Option<Gap>,
    pub world: Option<World>,
    /// Kept if the run has no other, which saves reading it again.
    pub kept_log: Option<Arc<Log>>,
}

/// The mean response of the first server's nearest player less that of its farthest.
#[derive(Clone)]
pub struct Gap {
    pub nearest: String,
    pub farthest: String,
    pub difference: Estimate,
}

impl Scored {
    /// A row that begins with the columns that name it.
    pub fn row(&self) -> Row {
        Row::default()
            .with("policy", &*self.cell.policy)
            .with("budget_ms", self.cell.budget.map(Span::millis))
            .with("max_delay_ms", self.level().millis())
    }

    /// Its event log, or that of its first repeat, in the run that is saved in `directory`.
    pub fn log(&self, directory: &Path) -> Result<Arc<Log>> {
        if let Some(log) = &self.kept_log {
            return Ok(Arc::clone(log));
        }
        let events = directory.join(format!("cells/{}/events.csv", self.name));
        Ok(Log::read(&[events], Clocks::Shared)?.into())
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

    /// The fairness rate, as a function of θ.
    pub fn rate(&self) -> impl Fn(Span) -> Option<Estimate> + use<> {
        let spreads = self.spreads.read();
        move |theta| Repeats(&spreads).rate(theta)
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
        Repeats(&self.spreads.read()).fairer_than(&Repeats(&other.spreads.read()))
    }
}

/// Mean responses cannot be compared between a policy that orders all actions and one that does not,
/// so the response to claims stands in wherever one of the second kind plays.
pub fn measures(cells: &Cells<Contest>) -> Vec<Measure<Contest>> {
    let [pair_accuracy, spread, response, claim_response, resolution] = all_measures();
    match cells.iter().any(|it| it.orders_only_claims()) {
        true => vec![pair_accuracy, spread, claim_response, resolution],
        false => vec![pair_accuracy, spread, response, resolution],
    }
}

pub fn all_measures() -> [Measure<Contest>; 5] {
    let time = |label, of: fn(&Scored) -> Option<Average>| Measure {
        directions: ["slower", "quicker"],
        ..Measure::new(label, 1, move |it| of(it).map(Value::Mean))
    };
    let accuracy = |it: &Scored| it.pair_accuracy().map(Value::Share);
    let spread = |it: &Scored| it.median_spread().map(Value::Size);
    [
        Measure {
            directions: ["fairer", "less fair"],
            axis: vec![0.5, 1.0],
            ..Measure::new("pair accuracy", 3, accuracy)
        },
        Measure::new("median spread (ms)", 1, spread),
        time("mean response (ms)", |it| it.summary.response),
        time("response to claims (ms)", |it| it.claim_response),
        time("resolution (ms)", |it| it.summary.resolution),
    ]
}
