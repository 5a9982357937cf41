//! Probes a client, and believes only those of its echoes that answer a probe.

use std::collections::BTreeSet;

use super::estimator::Estimator;
use super::message::Message;
use crate::{Leg, Span, Time};

/// A probe that is unanswered for this long is taken for lost.
const PATIENCE: Span = Span::from_secs(120);

#[derive(Default)]
pub(super) struct Prober {
    /// When each was sent.
    unanswered: BTreeSet<Time>,
    estimator: Estimator,
}

impl Prober {
    pub fn probe(&mut self, now: Time) -> Message {
        while self
            .unanswered
            .first()
            .is_some_and(|&it| it + PATIENCE < now)
        {
            self.unanswered.pop_first();
        }
        self.unanswered.insert(now);
        Message::Probe(now)
    }

    pub fn hear_echo(&mut self, now: Time, sent: Time) {
        if self.unanswered.remove(&sent) {
            self.estimator.observe(now - sent);
        }
    }

    /// `None` until enough has been measured.
    pub fn leg(&self) -> Option<Leg> {
        self.estimator.leg()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn invented_and_repeated_echoes_count_for_nothing() {
        let ms = Span::from_millis;
        let mut prober = Prober::default();
        for sent in (0..64).map(|it| Time::ZERO + ms(100 * it)) {
            prober.probe(sent);
            prober.hear_echo(sent + ms(20), sent);
            prober.hear_echo(sent + ms(20), sent - ms(50));
            prober.hear_echo(sent + ms(70), sent);
        }
        assert_eq!(prober.leg().unwrap().delay, ms(10));
    }
}
