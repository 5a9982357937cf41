//! Bucket synchronisation: run each action a fixed delay after its client says that it was sent.

use std::collections::BTreeSet;

use super::queue::{Queue, Ticket};
use super::{Arrival, Behaviour, Notice, Rules, Slowest, Stamp, View};
use crate::{Span, Time};

pub(super) struct Bucket;

/// Twice the slowest mean delay, as the paper has it, but never less than is safe.
pub(super) fn sync_delay(rules: &Rules, slowest: &Slowest) -> Span {
    let derived = (slowest.mean_inward * 2).max(tightest_sync_delay(rules, slowest));
    rules.sync_delay.unwrap_or(derived)
}

pub(super) fn tightest_sync_delay(rules: &Rules, slowest: &Slowest) -> Span {
    slowest.longest_inward + rules.margin
}

impl Behaviour for Bucket {
    fn stamp(&self, _view: &View, arrival: &Arrival) -> Stamp {
        Stamp::At(arrival.sent)
    }

    /// DT + max τ + max MT − MT_m, so that all players see the update together.
    fn release(&self, view: &View, _arrived: Time, notice: &Notice) -> Time {
        notice.published
            + (notice.slowest.from_server + view.rules.margin)
            + (notice.slowest.from_agent - view.route.from_agent.delay)
    }

    fn queue(&self, rules: Rules) -> Box<dyn Queue> {
        let waiting = BTreeSet::new();
        Box::new(FixedDelay { rules, waiting })
    }
}

struct FixedDelay {
    rules: Rules,
    waiting: BTreeSet<Ticket>,
}

impl Queue for FixedDelay {
    fn push(&mut self, _now: Time, ticket: Ticket) {
        self.waiting.insert(ticket);
    }

    fn deadline(&self, slowest: &Slowest) -> Option<Time> {
        Some(self.waiting.first()?.stamp + sync_delay(&self.rules, slowest))
    }

    fn pop(&mut self, now: Time, slowest: &Slowest) -> Option<Ticket> {
        self.deadline(slowest).filter(|&due| due <= now)?;
        self.waiting.pop_first()
    }
}
