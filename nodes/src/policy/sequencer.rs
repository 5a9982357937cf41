//! Puts one player's actions back in sequence at their agent.

use std::collections::VecDeque;

use crate::{Span, Time};

pub(super) struct Sequencer<T> {
    next: u64,
    /// In order of their numbers. Stamps never decrease with the number.
    waiting: VecDeque<Waiting<T>>,
}

struct Waiting<T> {
    number: u64,
    /// AT.
    stamp: Time,
    action: T,
}

impl<T> Sequencer<T> {
    pub fn new(next: u64) -> Self {
        Self {
            next,
            waiting: VecDeque::new(),
        }
    }

    /// Takes an action in, or hands it back if its gap was given up.
    pub fn push(&mut self, now: Time, number: u64, action: T) -> Result<(), T> {
        if number < self.next {
            return Err(action);
        }
        if let Err(at) = self.waiting.binary_search_by_key(&number, |it| it.number) {
            let stamp = self
                .waiting
                .get(at)
                .map_or(now, |overtaker| overtaker.stamp);
            self.waiting.insert(
                at,
                Waiting {
                    number,
                    stamp,
                    action,
                },
            );
        }
        Ok(())
    }

    /// When the first waiting action goes on, if a gap is waited for at most `wait` (W).
    pub fn deadline(&self, wait: Span) -> Option<Time> {
        let first = self.waiting.front()?;
        Some(first.stamp + wait * i64::from(first.number != self.next))
    }

    /// The next action that may go on, with its stamp.
    pub fn pop(&mut self, now: Time, wait: Span) -> Option<(Time, T)> {
        if self.deadline(wait)? > now {
            return None;
        }
        let first = self.waiting.pop_front()?;
        rewind_if_empty(&mut self.waiting);
        self.next = first.number.saturating_add(1);
        Some((first.stamp, first.action))
    }
}

/// Starts again at the front of the buffer. A queue that mostly holds one item would otherwise go
/// round all of it, and a server has thousands of those to keep in its cache.
pub(super) fn rewind_if_empty<T>(queue: &mut VecDeque<T>) {
    if queue.is_empty() {
        queue.clear();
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
