//! I4: where each avatar is, by the `place` rows and by the views.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Places {
    /// The area of each avatar that is not parked.
    placed: FxHashMap<u64, u32>,
    /// The areas whose views list it.
    housed: FxHashMap<u64, Vec<u32>>,
    /// Those of the views that have changed since the last check.
    unchecked: BTreeSet<u64>,
}

impl Places {
    pub fn place(&mut self, player: u64, area: Option<u32>) {
        match area {
            Some(area) => self.placed.insert(player, area),
            None => self.placed.remove(&player),
        };
    }

    pub fn commit(&mut self, area: u32, former: &[u64], residents: &[u64]) {
        for player in former {
            let areas = self.housed.entry(*player).or_default();
            areas.retain(|&it| it != area);
        }
        for player in residents {
            self.housed.entry(*player).or_default().push(area);
        }
        self.unchecked.extend(former.iter().chain(residents));
    }

    pub fn home(&self, player: u64) -> Option<u32> {
        self.housed.get(&player)?.first().copied()
    }

    /// What is wrong at the end of a transaction, which may have committed several views.
    pub fn check(&mut self) -> Vec<String> {
        let unchecked = std::mem::take(&mut self.unchecked);
        let fault = |player| match self.housed[&player][..] {
            [_, _, ..] => Some(format!("avatar {player} is in two views")),
            _ if self.home(player) == self.placed.get(&player).copied() => None,
            _ => Some(format!("avatar {player} is not where it is placed")),
        };
        unchecked.into_iter().filter_map(fault).collect()
    }
}
