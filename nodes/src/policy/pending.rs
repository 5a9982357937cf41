//! Finds the longest τ and W among the players who are pending for a stamp.
//!
//! Every heartbeat changes who is pending and asks again, so a scan of all players would make a
//! server's work grow with their square. This tree keeps both to a few steps per level.

use std::cell::Cell;

use crate::{Span, Time};

/// One player, or the extremes of the players under a branch.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Leaf {
    /// All of the player's messages stamped before this have arrived.
    pub heard: Time,
    /// τ.
    pub timeout: Span,
    /// W.
    pub gap_wait: Span,
}

const NOBODY: Leaf = Leaf {
    heard: Time::MAX,
    timeout: Span::ZERO,
    gap_wait: Span::ZERO,
};

#[derive(Clone, Copy)]
pub(super) struct Slot(usize);

pub(super) struct Pending {
    /// The root is at 1, the children of `i` at `2i` and `2i + 1`, the players in the second half.
    tree: Vec<Leaf>,
    free: Vec<Slot>,
    /// The last search, until a change may have altered its result.
    known: Cell<Option<Search>>,
}

#[derive(Clone, Copy)]
struct Search {
    stamp: Time,
    /// max τ and max W, if anyone is pending.
    longest: Option<(Span, Span)>,
}

impl Search {
    /// Whether a player is pending, and may be the one with the longest τ or W.
    fn depends_on(self, leaf: Leaf) -> bool {
        let is_longest = |(timeout, gap_wait)| leaf.timeout >= timeout || leaf.gap_wait >= gap_wait;
        leaf.heard < self.stamp && self.longest.is_none_or(is_longest)
    }

    fn survives(self, old: Leaf, new: Leaf) -> bool {
        let part = |leaf: Leaf| {
            self.depends_on(leaf)
                .then_some((leaf.timeout, leaf.gap_wait))
        };
        part(old) == part(new)
    }
}

impl Pending {
    pub fn new() -> Self {
        Self {
            tree: vec![NOBODY; 2],
            free: vec![Slot(0)],
            known: Cell::new(None),
        }
    }

    /// Makes room for a player of whom nothing has been heard.
    pub fn add(&mut self) -> Slot {
        let slot = self.free.pop().unwrap_or_else(|| self.grow());
        self.hear(slot, Time::MIN);
        slot
    }

    pub fn remove(&mut self, slot: Slot) {
        self.change(slot, |_| NOBODY);
        self.free.push(slot);
    }

    pub fn hear(&mut self, slot: Slot, heard: Time) {
        self.change(slot, |leaf| Leaf { heard, ..leaf });
    }

    pub fn change(&mut self, slot: Slot, change: impl FnOnce(Leaf) -> Leaf) {
        let mut at = self.tree.len() / 2 + slot.0;
        let (old, new) = (self.tree[at], change(self.tree[at]));
        self.known.get_mut().take_if(|it| !it.survives(old, new));
        self.tree[at] = new;
        while at > 1 && self.summarise(at / 2) {
            at /= 2;
        }
    }

    /// max τ + max W over `also` and those not yet heard up to `stamp`, if there are any.
    pub fn longest_wait(&self, stamp: Time, also: Option<Slot>) -> Option<Span> {
        let known = self.known.get().filter(|known| known.stamp == stamp);
        let longest = known.map_or_else(|| self.search(1, stamp, None), |it| it.longest);
        self.known.set(Some(Search { stamp, longest }));
        let also = also.map(|slot| self.tree[self.tree.len() / 2 + slot.0]);
        let both = longest
            .into_iter()
            .chain(also.map(|it| (it.timeout, it.gap_wait)));
        let (timeout, gap_wait) = both.reduce(|a, b| (a.0.max(b.0), a.1.max(b.1)))?;
        Some(timeout + gap_wait)
    }

    fn search(&self, at: usize, stamp: Time, best: Option<(Span, Span)>) -> Option<(Span, Span)> {
        let branch = self.tree[at];
        let (timeout, gap_wait) = best.unwrap_or_default();
        let at_most = Some((timeout.max(branch.timeout), gap_wait.max(branch.gap_wait)));
        if branch.heard >= stamp || at_most == best {
            best
        } else if at >= self.tree.len() / 2 {
            at_most
        } else {
            // The slower side first, which most often rules out the other.
            let right_first = self.tree[2 * at + 1].timeout > self.tree[2 * at].timeout;
            let first = 2 * at + usize::from(right_first);
            self.search(first ^ 1, stamp, self.search(first, stamp, best))
        }
    }

    /// Brings a branch up to date with its children, and says whether that changed it.
    fn summarise(&mut self, at: usize) -> bool {
        let (left, right) = (self.tree[2 * at], self.tree[2 * at + 1]);
        let summary = Leaf {
            heard: left.heard.min(right.heard),
            timeout: left.timeout.max(right.timeout),
            gap_wait: left.gap_wait.max(right.gap_wait),
        };
        std::mem::replace(&mut self.tree[at], summary) != summary
    }

    fn grow(&mut self) -> Slot {
        let slots = self.tree.len() / 2;
        let old = std::mem::replace(&mut self.tree, vec![NOBODY; 4 * slots]);
        self.tree[2 * slots..3 * slots].copy_from_slice(&old[slots..]);
        for at in (1..2 * slots).rev() {
            self.summarise(at);
        }
        self.free.extend((slots + 1..2 * slots).rev().map(Slot));
        Slot(slots)
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn tree_agrees_with_a_scan_of_all_players() {
        let mut random = rand_pcg::Pcg64::seed_from_u64(1);
        let mut pending = Pending::new();
        let mut players: Vec<(Slot, Leaf)> = Vec::new();
        let mut stamp = Time::ZERO;
        for _ in 0..4_000 {
            let leaf = Leaf {
                heard: Time::from_nanos(random.random_range(0..200)),
                timeout: Span::from_nanos(random.random_range(0..50)),
                gap_wait: Span::from_nanos(random.random_range(0..50)),
            };
            if !players.is_empty() && random.random_bool(0.9) {
                let (slot, _) = players.swap_remove(random.random_range(0..players.len()));
                pending.remove(slot);
            }
            let slot = pending.add();
            pending.change(slot, |_| leaf);
            players.push((slot, leaf));

            // Mostly the same stamp again, for which the last search may still hold.
            if random.random_bool(0.1) {
                stamp = Time::from_nanos(random.random_range(0..40));
            }
            let leaves = players.iter().map(|(_, leaf)| leaf);
            let late = leaves.filter(|leaf| leaf.heard < stamp);
            let timeout = late.clone().map(|leaf| leaf.timeout).max();
            let gap_wait = late.map(|leaf| leaf.gap_wait).max();
            let expected = timeout.zip(gap_wait).map(|(a, b)| a + b);
            assert_eq!(pending.longest_wait(stamp, None), expected);
        }
    }
}
