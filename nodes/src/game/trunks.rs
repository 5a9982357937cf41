//! What an agent host knows of its paths to the game servers, and of which of those live.

use std::collections::BTreeSet;

use super::Out;
use super::estimator::Estimator;
use super::message::Message;
use super::plane::RegionId;
use crate::{Leg, Span, Time};

/// There and back.
pub type Legs = (Leg, Leg);

pub(super) struct Trunks {
    /// By region.
    trunks: Vec<Trunk>,
    silence: Option<Span>,
    /// Regions whose servers are taken for dead, until they are heard again.
    pub suspects: Vec<RegionId>,
}

struct Trunk {
    declared: Option<Legs>,
    estimator: Estimator,
    /// When the first probe since the server was last heard went out.
    unanswered_since: Option<Time>,
}

impl Trunks {
    pub fn new(declared: &[Option<Legs>], silence: Option<Span>) -> Self {
        let trunks = declared.iter().map(|&declared| Trunk {
            declared,
            estimator: Estimator::default(),
            unanswered_since: None,
        });
        Self {
            trunks: trunks.collect(),
            silence,
            suspects: Vec::new(),
        }
    }

    /// `None` until enough has been measured.
    pub fn legs(&self, region: RegionId) -> Option<Legs> {
        let trunk = &self.trunks[region.index()];
        let measured = || trunk.estimator.leg().map(|leg| (leg, leg));
        trunk.declared.or_else(measured)
    }

    pub fn observe(&mut self, region: RegionId, round_trip: Span) {
        self.trunks[region.index()].estimator.observe(round_trip);
    }

    /// Notes a message from a game server, and says whether that clears it of suspicion.
    pub fn hear(&mut self, region: RegionId) -> bool {
        self.trunks[region.index()].unanswered_since = None;
        let cleared = self.suspects.extract_if(.., |suspect| *suspect == region);
        cleared.count() > 0
    }

    /// Probes the `watched` servers, and says whether one has newly come under suspicion.
    pub fn probe(&mut self, now: Time, watched: &BTreeSet<RegionId>, out: &mut Out) -> bool {
        let before = self.suspects.len();
        for (trunk, region) in self.trunks.iter_mut().zip((0..).map(RegionId)) {
            if !watched.contains(&region) {
                trunk.unanswered_since = None;
                continue;
            }
            out.send(region.server(), Message::Probe(now));
            let since = *trunk.unanswered_since.get_or_insert(now);
            let is_silent = self.silence.is_some_and(|silence| since + silence <= now);
            if is_silent && !self.suspects.contains(&region) {
                self.suspects.push(region);
            }
        }
        self.suspects.len() > before
    }
}
