//! Order by the reaction time that the agent observed, made equally uncertain for every player.

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use super::noise::Scatter;
use super::queue::{Queue, hash};
use super::reaction::{Reaction, key, queue_per_update};
use super::{Arrival, Behaviour, PlayerId, Rules, Stamp, UpdateId, View};
use crate::Span;

pub(super) struct Observed;

impl Behaviour for Observed {
    fn waits_for_gaps(&self) -> bool {
        Reaction.waits_for_gaps()
    }

    /// Nothing that a client chooses goes into the draw, so it cannot try for a better one.
    fn noise(&self, view: &View, player: PlayerId, update: UpdateId) -> Span {
        let seed = hash([view.rules.seed, player.0.into(), update.0]);
        let random = &mut Pcg64Mcg::seed_from_u64(seed);
        Scatter::of(&view.route).noise(view.slowest.scatter, random)
    }

    fn stamp(&self, view: &View, arrival: &Arrival) -> Stamp {
        key(view, arrival, |it| it.observed + it.noise)
    }

    /// The bound holds for any route, since the agent's may be newer than the arbiter's.
    fn queue(&self, rules: Rules) -> Box<dyn Queue> {
        queue_per_update(rules, |_, slowest| slowest.scatter.largest_advance())
    }
}
