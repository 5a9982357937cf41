//! When QUIC sends a lost reliable message again (RFC 9002, section 6). The lab configures QUIC from
//! these constants, and the simulator follows these rules.

use std::ops::RangeInclusive;

use crate::{Span, Time};

/// An acknowledgement waits at most one round trip, brought into this range. The start is quinn's own.
pub const ACKNOWLEDGEMENT_DELAYS: RangeInclusive<Span> =
    Span::from_millis(25)..=Span::from_millis(100);
/// A packet counts as lost once it is this many round trips old, and a later one is acknowledged.
pub const TIME_THRESHOLD: f32 = 1.5;
/// RFC 9002's `kGranularity`.
const GRANULARITY: Span = Span::from_millis(1);

/// The longest that a sender waits between probes. QUIC alone would go on doubling that wait, and so
/// might stay silent after an outage for as long again.
pub fn longest_probe_timeout(round_trip: Span) -> Span {
    (round_trip + *ACKNOWLEDGEMENT_DELAYS.end()) * 2
}

/// What a sender knows of a path.
#[derive(Clone, Copy, Debug, Default)]
pub struct RoundTrip {
    pub mean: Span,
    /// The mean distance of a round trip from `mean`.
    pub deviation: Span,
}

impl RoundTrip {
    fn longest_acknowledgement_delay(self) -> Span {
        let (least, most) = ACKNOWLEDGEMENT_DELAYS.into_inner();
        self.mean.clamp(least, most)
    }

    pub(crate) fn mean_acknowledgement_delay(self) -> Span {
        self.longest_acknowledgement_delay() / 2
    }

    /// How long a sender that hears nothing waits before it probes, after that many `probes` in vain.
    pub(crate) fn probe_timeout(self, probes: u32) -> Span {
        let margin = GRANULARITY.max(self.deviation * 4);
        let timeout = self.mean + margin + self.longest_acknowledgement_delay();
        let longest = longest_probe_timeout(self.mean);
        longest.min(timeout * (1 << probes.min(16)))
    }

    /// When a packet that was lost at `sent` goes again, if the receiver acknowledges a later one
    /// at `acknowledged`.
    pub(crate) fn resend(self, sent: Time, acknowledged: Time) -> Time {
        let age = self.mean.nanos() as f64 * f64::from(TIME_THRESHOLD);
        (sent + Span::from_nanos(age as i64)).max(acknowledged + self.mean / 2)
    }
}
