//! The ways in which a client can lie.

use serde::{Deserialize, Serialize};

use crate::{Route, Rules, Span};

/// The default is honest.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Cheat {
    /// Taken off the send times and reaction times that it reports.
    pub(super) understate: Span,
    /// How long before a claim it skips a number, to fill that with the claim.
    pub(super) skip_ahead: Span,
    /// Whether such a claim may come too late for its gap, and so is sent again under a new number.
    pub(super) hedges: bool,
    /// How long it sits on each probe.
    pub(super) slow_probes: Span,
}

impl Cheat {
    /// Back-dates by whatever means `rules` leave open, and answers probes late.
    pub fn new(backdate: Span, slow_probes: Span, rules: &Rules, route: &Route) -> Self {
        // Only with heartbeats is there something to overtake a claim, and only for W.
        let heartbeat = rules.policy.heartbeat(route);
        let room = heartbeat.map_or(Span::ZERO, |_| route.gap_wait(rules.margin));
        Self {
            understate: backdate,
            skip_ahead: backdate.min(room),
            hedges: backdate.min(room) > rules.margin,
            slow_probes,
        }
    }
}
