//! Tells an engine that has more work than time from one that was only held up.
//!
//! The first falls ever further behind unless it drops frames. The second catches up at once, and
//! would only turn a stall of the machine into loss.

use fairlag_net::{Span, Time};

use crate::links::MOST_LATENESS;

/// No turn of the engine's loop takes longer by its own work.
const LONGEST_TURN: Span = Span::from_millis(5);

#[derive(Default)]
pub struct Overload {
    /// How long the engine has worked since it last had nothing to do.
    worked: Span,
    last_turn: Option<Time>,
}

impl Overload {
    /// Begins a turn, and says which frames it is to drop: those that were due before this time.
    pub fn turn(&mut self, now: Time) -> Time {
        let took = now - self.last_turn.replace(now).unwrap_or(now);
        self.worked = self.worked + took.min(LONGEST_TURN);
        match self.worked >= MOST_LATENESS {
            true => now - MOST_LATENESS,
            false => Time::MIN,
        }
    }

    pub fn caught_up(&mut self) {
        *self = Self::default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(millis: i64) -> Time {
        Time::ZERO + Span::from_millis(millis)
    }

    #[test]
    fn only_twenty_milliseconds_of_unbroken_work_are_an_overload() {
        let mut overload = Overload::default();
        assert!((0..20).all(|it| overload.turn(at(it)) == Time::MIN));
        assert_eq!([20, 21].map(|it| overload.turn(at(it))), [at(0), at(1)]);
        overload.caught_up();
        let after_a_stall = [22, 500, 501].map(|it| overload.turn(at(it)));
        assert_eq!(after_a_stall, [Time::MIN; 3]);
    }
}
