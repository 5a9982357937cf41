//! Cheng and Hao's method: order by arrival at the agent, and hold updates so that distance cancels.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::pending::{Leaf, Pending, Slot};
use super::queue::{Queue, Ticket};
use super::{Arrival, Behaviour, Cap, Notice, PlayerId, Route, Rules, Slowest, Stamp, View};
use crate::{Span, Time};

/// The closest that heartbeats follow each other.
const SHORTEST_HEARTBEAT: Span = Span::from_millis(5);

pub(super) struct Cslag;

impl Behaviour for Cslag {
    fn has_budget(&self) -> bool {
        true
    }

    fn heartbeat(&self, route: &Route) -> Option<Span> {
        Some(route.to_agent.delay.max(SHORTEST_HEARTBEAT))
    }

    fn waits_for_gaps(&self) -> bool {
        true
    }

    fn stamp(&self, _view: &View, arrival: &Arrival) -> Stamp {
        Stamp::At(arrival.sequenced)
    }

    fn release(&self, view: &View, arrived: Time, notice: &Notice) -> Time {
        let View { rules, route, .. } = view;
        // DT + max τ + 2 × (max MT − MT_m)
        let equalised = notice.published
            + (notice.slowest.from_server + rules.margin)
            + (notice.slowest.agent_round_trip - route.agent_round_trip());
        let Some(cause) = notice.cause else {
            return equalised;
        };
        // AT − MT_j + ΔT − MT_m
        let deadline = cause.sent + rules.budget - route.from_agent.delay;
        equalised.min(match rules.cap {
            Cap::Exact => deadline,
            Cap::AsPrinted => deadline - (arrived - notice.published),
        })
    }

    fn queue(&self, rules: Rules) -> Box<dyn Queue> {
        Box::new(StampOrder {
            margin: rules.margin,
            waiting: BTreeSet::new(),
            senders: FxHashMap::default(),
            pending: Pending::new(),
            latest_run: Time::MIN,
        })
    }
}

struct StampOrder {
    margin: Span,
    waiting: BTreeSet<Ticket>,
    senders: FxHashMap<PlayerId, Sender>,
    pending: Pending,
    latest_run: Time,
}

struct Sender {
    slot: Slot,
    next_sid: u64,
    /// The stamps of messages that arrived with an SID missing before them.
    behind_gap: BTreeMap<u64, Time>,
}

impl Sender {
    /// Accepts that nothing before `sid` is still to come, and gives the stamp up to which this
    /// player has now been heard.
    fn advance(&mut self, sid: u64, mut stamp: Time) -> Time {
        self.next_sid = sid + 1;
        while let Some(entry) = self.behind_gap.first_entry()
            && *entry.key() <= self.next_sid
        {
            self.next_sid = self.next_sid.max(entry.key() + 1);
            stamp = stamp.max(entry.remove());
        }
        stamp
    }
}

impl Queue for StampOrder {
    fn admit(&mut self, player: PlayerId, route: &Route) {
        let sender = self.senders.entry(player).or_insert_with(|| Sender {
            slot: self.pending.add(),
            next_sid: 0,
            behind_gap: BTreeMap::new(),
        });
        self.pending.change(sender.slot, |leaf| Leaf {
            timeout: route.to_server.longest() + self.margin,
            gap_wait: route.gap_wait(self.margin),
            ..leaf
        });
    }

    fn remove(&mut self, player: PlayerId) {
        if let Some(sender) = self.senders.remove(&player) {
            self.pending.remove(sender.slot);
        }
    }

    fn push(&mut self, _now: Time, ticket: Ticket) {
        let mut is_behind_gap = false;
        if let Some(sender) = self.senders.get_mut(&ticket.player) {
            is_behind_gap = ticket.sid > sender.next_sid;
            if is_behind_gap {
                sender.behind_gap.insert(ticket.sid, ticket.stamp);
            } else if ticket.sid == sender.next_sid {
                let heard = sender.advance(ticket.sid, ticket.stamp);
                self.pending.hear(sender.slot, heard);
            }
        }
        // A heartbeat needs a turn only so that the gap before it is given up when that comes.
        if is_behind_gap || !ticket.heartbeat {
            self.waiting.insert(ticket);
        }
    }

    /// ET = AT + max τ + max W over the pending players; at once if there are none or it is late.
    fn deadline(&self, _slowest: &Slowest) -> Option<Time> {
        let head = self.waiting.first()?;
        // Stamps can repeat, so its player may have been heard up to this one despite the gap.
        let behind_gap = self
            .senders
            .get(&head.player)
            .filter(|it| head.sid > it.next_sid);
        let wait = self
            .pending
            .longest_wait(head.stamp, behind_gap.map(|it| it.slot));
        let wait = wait.filter(|_| head.stamp >= self.latest_run);
        Some(wait.map_or(Time::MIN, |wait| head.stamp + wait))
    }

    fn pop(&mut self, now: Time, slowest: &Slowest) -> Option<Ticket> {
        if self.deadline(slowest)? > now {
            return None;
        }
        let head = self.waiting.pop_first()?;
        if !head.heartbeat {
            self.latest_run = self.latest_run.max(head.stamp);
        }
        if let Some(sender) = self.senders.get_mut(&head.player)
            && head.sid >= sender.next_sid
        {
            let heard = sender.advance(head.sid, head.stamp);
            self.pending.hear(sender.slot, heard);
        }
        Some(head)
    }
}
