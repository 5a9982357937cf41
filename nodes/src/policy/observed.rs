//! Order by the reaction time that the agent observed, made equally uncertain for every player.

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use super::noise::Scatter;
use super::queue::{Queue, hash};
use super::reaction::{Reaction, key, queue_per_update};
use super::{Arrival, Behaviour, PlayerId, Rules, Stamp, UpdateId, View};
use crate::{Span, Time};

/// For how long updates share a draw, in multiples of the largest noise: long enough that most of
/// those whose claims it could swap fall within one period.
const SHARED_FOR: i64 = 4;

pub(super) struct Observed;

impl Behaviour for Observed {
    fn waits_for_gaps(&self) -> bool {
        Reaction.waits_for_gaps()
    }

    /// Nothing that an action says goes into the draws, so a client cannot try for better ones.
    ///
    /// Updates that are sent close together share one of the two. Real jitter on the way to a
    /// player also reorders their claims, whereas noise does not. With two fresh draws a steady
    /// player's keys would therefore be raised to their previous one more often than others'.
    fn noise(&self, view: &View, player: PlayerId, update: UpdateId, published: Time) -> Span {
        let target = view.slowest.scatter;
        let width = Scatter::default().largest_advance(target) * SHARED_FOR;
        let period = published.nanos().div_euclid(width.nanos().max(1));
        let randoms = [(0, period.cast_unsigned()), (1, update.0)].map(|(draw, number)| {
            Pcg64Mcg::seed_from_u64(hash([view.rules.seed, player.0.into(), draw, number]))
        });
        Scatter::of(&view.route).noise(target, randoms)
    }

    fn stamp(&self, view: &View, arrival: &Arrival) -> Stamp {
        key(view, arrival, |it| it.observed + it.noise)
    }

    fn queue(&self, rules: Rules) -> Box<dyn Queue> {
        queue_per_update(rules, |route, slowest| {
            Scatter::of(route).largest_advance(slowest.scatter)
        })
    }
}
