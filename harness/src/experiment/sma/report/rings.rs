//! Whether Pastry's lookups end where they should, and in how many hops.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::experiment::sma::log::{Kind, Row};

/// The live nodes by id.
pub struct Ring(BTreeMap<u128, u32>);

impl Ring {
    pub fn at_end(rows: &[Row]) -> Self {
        let mut ids = FxHashMap::default();
        for row in rows {
            match row.event {
                Kind::Start => ids.extend(row.key().map(|id| (row.node, id))),
                Kind::Crash | Kind::Leave => drop(ids.remove(&row.node)),
                _ => {}
            }
        }
        Self(ids.into_iter().map(|(node, id)| (id, node)).collect())
    }

    pub fn nearest(&self, key: u128) -> Option<u32> {
        let above = self.0.range(key..).next().or(self.0.first_key_value())?;
        let below = self
            .0
            .range(..key)
            .next_back()
            .or(self.0.last_key_value())?;
        let above = (above.0.wrapping_sub(key), above);
        Some(*above.min((key.wrapping_sub(*below.0), below)).1.1)
    }
}

#[derive(Clone)]
pub struct Hops {
    pub nodes: usize,
    pub lookups: usize,
    /// Those that ended at the nearest live node, and nowhere else.
    pub correct: usize,
    pub mean: Option<f64>,
    pub most: Option<u32>,
}

impl Hops {
    pub fn of(rows: &[Row], ring: &Ring) -> Self {
        // By key: the hops of its first arrival, and whether all were at the right node.
        let mut ends = FxHashMap::default();
        for row in rows.iter().filter(|it| it.event == Kind::Find) {
            let is_right = row.key().and_then(|key| ring.nearest(key)) == Some(row.node);
            ends.entry(row.key()).or_insert((row.seq.get(), true)).1 &= is_right;
        }
        let hops = || ends.values().filter_map(|it| it.0);
        let total: u64 = hops().map(u64::from).sum();
        Self {
            nodes: ring.0.len(),
            lookups: rows.iter().filter(|it| it.event == Kind::Seek).count(),
            correct: ends.values().filter(|it| it.1).count(),
            mean: (!ends.is_empty()).then(|| total as f64 / ends.len() as f64),
            most: hops().max(),
        }
    }

    /// Pastry's published bound on the mean: ⌈log₁₆ N⌉.
    pub fn bound(&self) -> f64 {
        f64::from(self.nodes.next_power_of_two().ilog2().div_ceil(4))
    }
}
