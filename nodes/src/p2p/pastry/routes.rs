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

    /// Whether no leaf is nearer to `key` than we are. If any is, one of the two beside us is.
    pub fn is_nearest(&self, key: Key) -> bool {
        let ours = key.nearness(self.me.id);
        let mut beside = self.leaves.first().into_iter().chain(self.leaves.last());
        beside.all(|it| key.nearness(it.0.id) > ours)
    }

    /// How far clockwise the outermost leaf of each side lies, if both sides are full. They are not
    /// in a small ring, nor in a large one just after neighbours have died.
    fn reach(&self) -> Option<(u128, u128)> {
        let turn = |at: usize| self.me.id.clockwise_to(self.leaves[at].0.id);
        let ends = (self.leaves.len() == 2 * SIDE).then(|| (turn(SIDE - 1), turn(SIDE)));
        ends.filter(|it| it.0 <= u128::MAX / 2 && u128::MAX / 2 < it.1)
    }

    /// Whether the node nearest `key` must be a leaf, or we ourselves.
    fn spans(&self, key: Key) -> bool {
        let turn = self.me.id.clockwise_to(key);
        self.reach().is_some_and(|it| turn <= it.0 || it.1 <= turn)
    }

    /// `None` if the message is ours.
    pub fn next_hop(&self, key: Key) -> Option<Member> {
        let nearness = |it: &Member| key.nearness(it.id);
        let is_nearer = |it: &Member| nearness(it) < nearness(&self.me);
        if self.spans(key) {
            return self.leaves().filter(is_nearer).min_by_key(nearness);
        }
        if self.reach().is_none() {
            let known = self.leaves().chain(self.rows_from(0));
            return known.filter(is_nearer).min_by_key(nearness);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::node::NodeId;

    /// 256 nodes at equal steps round the ring.
    fn node(place: u8) -> Member {
        Member {
            id: Key(u128::from(place) << 120),
            node: NodeId(place.into()),
        }
    }

    /// Those of node 0, which knows of all, after this many of its clockwise neighbours died.
    fn bereaved(deaths: u8) -> Routes {
        let mut routes = Routes::new(node(0));
        (1..=255).for_each(|it| routes.hear(node(it), Time::ZERO));
        (1..=deaths).for_each(|it| routes.forget(node(it)));
        routes
    }

    #[test]
    fn a_far_key_goes_by_the_table_however_many_neighbours_have_died() {
        for deaths in 0..=8 {
            let routes = bereaved(deaths);
            assert!(!routes.spans(node(128).id));
            assert_eq!(routes.next_hop(node(128).id), Some(node(128)), "{deaths}");
        }
    }

    #[test]
    fn a_key_beyond_a_side_whose_leaves_have_all_died_is_not_ours() {
        let mut routes = bereaved(8);
        assert_eq!(routes.next_hop(node(12).id), Some(node(12)));
        // The other side fills the vacant places first.
        (240..248).for_each(|it| routes.hear(node(it), Time::ZERO));
        assert_eq!(routes.leaves().count(), 2 * SIDE);
        assert_eq!(routes.next_hop(node(12).id), Some(node(12)));
        assert_eq!(routes.next_hop(node(4).id), None);
    }
}
