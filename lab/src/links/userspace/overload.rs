//! Tells an engine that has more work than time from one that was only held up.
//!
//! The first falls ever further behind unless it drops frames. The second catches up at once, and
//! would only turn a stall of the machine into loss.

use fairlag_net::{Span, Time};

use crate::links::MOST_LATENESS;

/// No batch takes longer by its own work. Any more is a pause of the thread that sends it.
const LONGEST_BATCH: Span = Span::from_millis(5);

#[derive(Default)]
pub struct Overload {
    /// How long the engine has been sending since it last had nothing to do.
    worked: Span,
    last_sent: Option<Time>,
}

impl Overload {
    /// One of the threads has finished a batch.
    pub fn sent(&mut self, now: Time) {
        let took = now - self.last_sent.replace(now).unwrap_or(now);
        self.worked = self.worked + took.min(LONGEST_BATCH);
    }

    pub fn caught_up(&mut self) {
        *self = Self::default();
    }

    /// Whether to drop a frame that is this late.
    pub fn drops(&self, lateness: Span) -> bool {
        self.worked >= MOST_LATENESS && lateness > MOST_LATENESS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_twenty_milliseconds_of_unbroken_work_are_an_overload() {
        let millis = Span::from_millis;
        let drops = |batches: &[i64], lateness| {
            let mut overload = Overload::default();
            overload.sent(Time::ZERO - millis(100));
            overload.caught_up();
            (batches.iter()).for_each(|&it| overload.sent(Time::ZERO + millis(it)));
            overload.drops(millis(lateness))
        };
        let steady: Vec<_> = (0..=20).collect();
        assert!(drops(&steady, 21) && !drops(&steady, 20));
        assert!(!drops(&steady[1..], 21));
        assert!(!drops(&[0, 500, 501, 502], 500));
    }
}
