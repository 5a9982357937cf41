//! Internal. Things to do, in order of time.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use crate::Time;

/// Items that are due together come out in the order in which they went in.
pub struct Agenda<T> {
    entries: BinaryHeap<Entry>,
    // The items stay put while their small entries move about the heap.
    items: Vec<Option<T>>,
    free: Vec<usize>,
    added: u64,
}

#[derive(PartialEq, Eq)]
struct Entry {
    due: Time,
    serial: u64,
    slot: usize,
}

impl Ord for Entry {
    fn cmp(&self, other: &Self) -> Ordering {
        (other.due, other.serial).cmp(&(self.due, self.serial))
    }
}

impl PartialOrd for Entry {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Default for Agenda<T> {
    fn default() -> Self {
        Self {
            entries: BinaryHeap::new(),
            items: Vec::new(),
            free: Vec::new(),
            added: 0,
        }
    }
}

impl<T> Agenda<T> {
    pub fn add(&mut self, due: Time, item: T) {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.items.push(None);
            self.items.len() - 1
        });
        self.items[slot] = Some(item);
        self.added += 1;
        let serial = self.added;
        self.entries.push(Entry { due, serial, slot });
    }

    /// When the earliest item is due.
    pub fn deadline(&self) -> Option<Time> {
        self.entries.peek().map(|entry| entry.due)
    }

    /// Takes the earliest item, with its time, if that is no later than `now`.
    pub fn take(&mut self, now: Time) -> Option<(Time, T)> {
        if self.deadline()? > now {
            return None;
        }
        let entry = self.entries.pop()?;
        self.free.push(entry.slot);
        Some((entry.due, self.items[entry.slot].take()?))
    }
}
