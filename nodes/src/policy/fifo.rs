//! No holds: actions run as they reach the server, and that is their stamp.

use std::collections::VecDeque;

use super::queue::{Queue, Ticket};
use super::{Behaviour, Rules, Slowest};
use crate::Time;

pub(super) struct Fifo;

impl Behaviour for Fifo {
    fn keeps_order(&self) -> bool {
        false
    }

    fn queue(&self, _rules: Rules) -> Box<dyn Queue> {
        Box::new(ArrivalOrder(VecDeque::new()))
    }
}

struct ArrivalOrder(VecDeque<Ticket>);

impl Queue for ArrivalOrder {
    fn push(&mut self, _now: Time, ticket: Ticket) {
        self.0.push_back(ticket);
    }

    fn deadline(&self, _slowest: &Slowest) -> Option<Time> {
        self.0.front().map(|ticket| ticket.stamp)
    }

    fn pop(&mut self, _now: Time, _slowest: &Slowest) -> Option<Ticket> {
        self.0.pop_front()
    }
}
