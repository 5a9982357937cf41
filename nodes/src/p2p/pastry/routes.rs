//! Whom a Pastry node knows, and which of them is next on the way to a key.

use crate::Time;
use crate::p2p::{Key, Member};

/// Leaves on each side.
const SIDE: usize = 8;

#[derive(Clone)]
pub struct Routes {
    me: Member,
    /// Clockwise from us, each with when it was last heard.
    leaves: Vec<(Member, Time)>,
    /// Row `i` holds nodes that share our first `i` digits, by their next.
    table: Vec<[Option<Member>; 16]>,
}

impl Routes {
    pub fn new(me: Member) -> Self {
        Self {
            me,
            leaves: Vec::new(),
            table: Vec::new(),
        }
    }

    pub fn leaves(&self) -> impl Iterator<Item = Member> + Clone {
        self.leaves.iter().map(|leaf| leaf.0)
    }

    pub fn is_leaf(&self, member: Member) -> bool {
        self.leaves().any(|it| it == member)
    }

    pub fn silent_since(&self, time: Time) -> Vec<Member> {
        let silent = self.leaves.iter().filter(|leaf| leaf.1 <= time);
        silent.map(|leaf| leaf.0).collect()
    }

    /// The table's entries from `row` on.
    pub fn rows_from(&self, row: usize) -> impl Iterator<Item = Member> + Clone {
        self.table.iter().skip(row).flatten().flatten().copied()
    }

    /// The entries that also fit the table of the node with this `id`, and we ourselves.
    pub fn rows_for(&self, id: Key, first: usize) -> Vec<Member> {
        let rows = self.table.iter().take(self.me.id.prefix_with(id) + 1);
        let entries = rows.skip(first).flatten().flatten().copied();
        entries.chain([self.me]).collect()
    }

    fn place_among_leaves(&self, member: Member) -> Result<usize, usize> {
        let turn = |it: Member| self.me.id.clockwise_to(it.id);
        (self.leaves).binary_search_by_key(&turn(member), |leaf| turn(leaf.0))
    }

    /// Whether it is no leaf, but should be if it lives.
    pub fn lacks_leaf(&self, member: Member) -> bool {
        let is_room = |at| self.leaves.len() < 2 * SIDE || at != SIDE;
        member.node != self.me.node && self.place_among_leaves(member).is_err_and(is_room)
    }

    /// Takes note of a node that is alive now.
    pub fn hear(&mut self, member: Member, now: Time) {
        self.note(member);
        match self.place_among_leaves(member) {
            Ok(at) => self.leaves[at].1 = now,
            Err(at) if self.lacks_leaf(member) => {
                self.leaves.insert(at, (member, now));
                if self.leaves.len() > 2 * SIDE {
                    self.leaves.remove(SIDE);
                }
            }
            Err(_) => {}
        }
    }

    /// Puts it in the table. Of two for one cell, the id more like ours stays, so that the oldest
    /// nodes do not end up in every table.
    pub fn note(&mut self, member: Member) {
        if member.id == self.me.id || member.node == self.me.node {
            return;
        }
        let row = self.me.id.prefix_with(member.id);
        if self.table.len() <= row {
            self.table.resize(row + 1, [None; 16]);
        }
        let cell = self.table[row][member.id.digit(row)].get_or_insert(member);
        *cell = std::cmp::min_by_key(*cell, member, |it| it.id.0 ^ self.me.id.0);
    }

    pub fn forget(&mut self, member: Member) {
        self.leaves.retain(|leaf| leaf.0 != member);
        if let Some(row) = self.table.get_mut(self.me.id.prefix_with(member.id)) {
            row.iter_mut()
                .for_each(|cell| _ = cell.take_if(|it| *it == member));
        }
    }

    /// Whether no leaf is nearer to `key` than we are.
    pub fn is_nearest(&self, key: Key) -> bool {
        let ours = key.nearness(self.me.id);
        self.leaves().all(|it| key.nearness(it.id) > ours)
    }

    fn spans(&self, key: Key) -> bool {
        let turn = |id| self.me.id.clockwise_to(id);
        let beyond = |at: usize| turn(self.leaves[at].0.id);
        self.leaves.len() < 2 * SIDE || turn(key) <= beyond(SIDE - 1) || turn(key) >= beyond(SIDE)
    }

    /// `None` if the message is ours.
    pub fn next_hop(&self, key: Key) -> Option<Member> {
        let nearness = |it: &Member| key.nearness(it.id);
        let is_nearer = |it: &Member| nearness(it) < nearness(&self.me);
        if self.spans(key) {
            return self.leaves().filter(is_nearer).min_by_key(nearness);
        }
        let row = self.me.id.prefix_with(key);
        let cell = self.table.get(row).and_then(|it| it[key.digit(row)]);
        cell.or_else(|| {
            let known = self.leaves().chain(self.rows_from(row));
            let as_good = known.filter(|it| it.id.prefix_with(key) >= row);
            as_good.filter(is_nearer).min_by_key(nearness)
        })
    }
}
