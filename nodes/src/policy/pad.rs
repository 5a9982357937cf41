//! Equal ping: first come, first served, after the agent pads each direction.

use super::fifo::Fifo;
use super::queue::Queue;
use super::{Behaviour, Notice, Rules, View};
use crate::{Span, Time};

pub(super) struct Pad;

impl Behaviour for Pad {
    fn keeps_order(&self) -> bool {
        Fifo.keeps_order()
    }

    fn hold(&self, view: &View) -> Span {
        let target = view.rules.min_rtt.unwrap_or(view.slowest.round_trip);
        (target - view.route.round_trip()).max(Span::ZERO) / 2
    }

    fn release(&self, view: &View, arrived: Time, _notice: &Notice) -> Time {
        arrived + self.hold(view)
    }

    fn queue(&self, rules: Rules) -> Box<dyn Queue> {
        Fifo.queue(rules)
    }
}
