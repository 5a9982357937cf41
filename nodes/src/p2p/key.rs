//! Places on Pastry's ring.

use serde::{Deserialize, Serialize};

use crate::node::NodeId;

/// A node's id, or the hash of what nodes look after.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
// Aligned like a `u128`, it would pad a `Member` from 20 bytes to 32, and all that holds one.
#[repr(Rust, packed(4))]
pub struct Key(#[serde(with = "postcard::fixint::be")] pub u128);

impl Key {
    /// SHA-1, cut to 128 bits.
    pub fn hash(parts: &[&[u8]]) -> Self {
        let mut sha = sha1_smol::Sha1::new();
        parts.iter().for_each(|part| sha.update(part));
        let [first @ .., _, _, _, _] = sha.digest().bytes();
        Self(u128::from_be_bytes(first))
    }

    /// Orders ids by their distance from this key, either way round. Ties favour the smaller id.
    pub fn nearness(self, id: Self) -> (u128, Self) {
        (self.clockwise_to(id).min(id.clockwise_to(self)), id)
    }

    pub(super) fn clockwise_to(self, other: Self) -> u128 {
        other.0.wrapping_sub(self.0)
    }

    /// How many leading hex digits the two share.
    pub(super) fn prefix_with(self, other: Self) -> usize {
        (self.0 ^ other.0).leading_zeros() as usize / 4
    }

    pub(super) fn digit(self, place: usize) -> usize {
        (self.0 >> (124 - 4 * place)) as usize & 15
    }

    /// Enough of it to tell nodes apart in a log.
    pub fn short(self) -> u64 {
        (self.0 >> 64) as u64
    }
}

/// One incarnation of a process: its id, and where to reach it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Member {
    pub id: Key,
    pub node: NodeId,
}

impl Member {
    /// The id is fresh at every start.
    pub fn new(seed: u64, node: NodeId, incarnation: u32) -> Self {
        let (number, index) = (incarnation.to_be_bytes(), node.0.to_be_bytes());
        let id = Key::hash(&[b"node", &seed.to_be_bytes(), &index, &number]);
        Self { id, node }
    }
}
