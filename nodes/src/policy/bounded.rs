//! Order by reported reaction time, but believe no more than the agent could have seen.

use super::queue::Queue;
use super::reaction::{Reaction, key};
use super::{Arrival, Behaviour, Rules, Stamp, View};

pub(super) struct Bounded;

impl Behaviour for Bounded {
    fn waits_for_gaps(&self) -> bool {
        Reaction.waits_for_gaps()
    }

    fn stamp(&self, view: &View, arrival: &Arrival) -> Stamp {
        key(view, arrival, |it| {
            let tolerance = view.route.agent_reach() + view.rules.margin;
            it.reported
                .min(it.observed + tolerance)
                .max(it.observed - tolerance)
        })
    }

    fn queue(&self, rules: Rules) -> Box<dyn Queue> {
        Reaction.queue(rules)
    }
}
