//! Things to do, in order of time.

use std::cmp::Ordering;
use std::collections::{BinaryHeap, VecDeque};

use crate::Time;

/// Items that are due together come out in the order in which they went in.
pub struct Agenda<T> {
    entries: BinaryHeap<Entry>,
    /// Those that came in order, as all do on a path without jitter. They need no heap.
    queued: VecDeque<Entry>,
    /// The turn of the earliest entry, which callers ask for far more often than it changes.
    next: Option<Turn>,
    // The items stay put while their small entries move about the heap.
    items: Vec<Option<T>>,
    free: Vec<usize>,
    tickets: u64,
}

/// A place in the order of things that are due together. The one drawn first goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(u64);

/// A place in the order of all things. Two agendas that share their tickets can be merged by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Turn {
    pub due: Time,
    pub ticket: Ticket,
}

impl Turn {
    /// Before everything that is due then.
    #[inline]
    pub fn first_at(due: Time) -> Self {
        let ticket = Ticket(0);
        Self { due, ticket }
    }

    /// After everything that is due then.
    #[inline]
    pub fn last_at(due: Time) -> Self {
        let ticket = Ticket(u64::MAX);
        Self { due, ticket }
    }
}

/// By time and then by ticket. As one number they compare without a branch, which a heap could not
/// predict.
impl Ord for Turn {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let number = |turn: &Self| i128::from(turn.due.nanos()) << 64 | i128::from(turn.ticket.0);
        number(self).cmp(&number(other))
    }
}

impl PartialOrd for Turn {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[derive(PartialEq, Eq)]
struct Entry {
    turn: Turn,
    slot: usize,
}

/// The earlier is the greater.
impl Ord for Entry {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        other.turn.cmp(&self.turn)
    }
}

impl PartialOrd for Entry {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Default for Agenda<T> {
    fn default() -> Self {
        Self {
            entries: BinaryHeap::new(),
            queued: VecDeque::new(),
            next: None,
            items: Vec::new(),
            free: Vec::new(),
            tickets: 0,
        }
    }
}

impl<T> Agenda<T> {
    pub fn add(&mut self, due: Time, item: T) {
        let ticket = self.ticket();
        self.add_in_turn(Turn { due, ticket }, item);
    }

    /// For an item that will be added later, or to another agenda.
    pub fn ticket(&mut self) -> Ticket {
        self.tickets += 1;
        Ticket(self.tickets)
    }

    pub fn add_in_turn(&mut self, turn: Turn, item: T) {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.items.push(None);
            self.items.len() - 1
        });
        self.items[slot] = Some(item);
        self.next = Some(self.next.map_or(turn, |next| next.min(turn)));
        let entry = Entry { turn, slot };
        match self.queued.back().is_none_or(|last| last.turn <= turn) {
            true => self.queued.push_back(entry),
            false => self.entries.push(entry),
        }
    }

    /// That of the earliest item.
    pub fn next_turn(&self) -> Option<Turn> {
        self.next
    }

    /// When the earliest item is due.
    pub fn deadline(&self) -> Option<Time> {
        self.next_turn().map(|turn| turn.due)
    }

    /// Takes the earliest item, with its time, if that is no later than `now`.
    pub fn take(&mut self, now: Time) -> Option<(Time, T)> {
        let (turn, item) = self.take_until(Turn::last_at(now))?;
        Some((turn.due, item))
    }

    /// Takes the earliest item, with its turn, if that is no later than `last`.
    pub fn take_until(&mut self, last: Turn) -> Option<(Turn, T)> {
        if self.next_turn()? > last {
            return None;
        }
        let entry = match self.entries.peek() > self.queued.front() {
            true => self.entries.pop()?,
            false => self.queued.pop_front()?,
        };
        self.next = (self.entries.peek().max(self.queued.front())).map(|entry| entry.turn);
        self.free.push(entry.slot);
        Some((entry.turn, self.items[entry.slot].take()?))
    }
}
