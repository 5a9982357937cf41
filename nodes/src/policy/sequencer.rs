//! Puts one player's actions back in sequence at their agent.

use std::collections::BTreeMap;

use crate::{Span, Time};

pub(super) struct Sequencer<T> {
    next: u64,
    /// By number, with the stamp AT. Stamps never decrease with the number.
    waiting: BTreeMap<u64, (Time, T)>,
}

impl<T> Sequencer<T> {
    pub fn new(next: u64) -> Self {
        Self {
            next,
            waiting: BTreeMap::new(),
        }
    }

    /// Takes an action in, or hands it back if its gap was given up.
    pub fn push(&mut self, now: Time, number: u64, action: T) -> Result<(), T> {
        if number < self.next {
            return Err(action);
        }
        let overtaken_at = self.waiting.range(number..).next();
        let stamp = overtaken_at.map_or(now, |(_, &(stamp, _))| stamp);
        self.waiting.entry(number).or_insert((stamp, action));
        Ok(())
    }

    /// When the first waiting action goes on, if a gap is waited for at most `wait` (W).
    pub fn deadline(&self, wait: Span) -> Option<Time> {
        let (&number, &(stamp, _)) = self.waiting.first_key_value()?;
        Some(stamp + wait * i64::from(number != self.next))
    }

    /// The next action that may go on, with its stamp.
    pub fn pop(&mut self, now: Time, wait: Span) -> Option<(Time, T)> {
        if self.deadline(wait)? > now {
            return None;
        }
        let (number, stamped) = self.waiting.pop_first()?;
        self.next = number.saturating_add(1);
        Some(stamped)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WAIT: Span = Span::from_millis(9);

    fn ms(ms: i64) -> Time {
        Time::ZERO + Span::from_millis(ms)
    }

    fn sequencer(arrivals: &[(i64, u64)]) -> Sequencer<u64> {
        let mut sequencer = Sequencer::new(0);
        for &(at, number) in arrivals {
            sequencer.push(ms(at), number, number).unwrap();
        }
        sequencer
    }

    fn drain(sequencer: &mut Sequencer<u64>, at: i64) -> Vec<(Time, u64)> {
        std::iter::from_fn(|| sequencer.pop(ms(at), WAIT)).collect()
    }

    #[test]
    fn next_action_goes_on_at_once_stamped_with_its_arrival() {
        assert_eq!(drain(&mut sequencer(&[(10, 0)]), 10), [(ms(10), 0)]);
    }

    #[test]
    fn late_filler_takes_the_earliest_waiting_stamp() {
        let mut sequencer = sequencer(&[(10, 1), (12, 3), (13, 2), (14, 0)]);
        let expected = [(ms(10), 0), (ms(10), 1), (ms(12), 2), (ms(12), 3)];
        assert_eq!(drain(&mut sequencer, 14), expected);
    }

    #[test]
    fn gap_is_given_up_after_the_wait_and_its_filler_dropped() {
        let mut sequencer = sequencer(&[(10, 1)]);
        assert_eq!(drain(&mut sequencer, 18), []);
        assert_eq!(drain(&mut sequencer, 19), [(ms(10), 1)]);
        assert_eq!(sequencer.push(ms(20), 0, 0), Err(0));
    }
}
