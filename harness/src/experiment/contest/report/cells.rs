//! Choosing among a run's cells.

use std::ops::Deref;

use fairlag_nodes::Span;

use super::scored::Scored;
use crate::results::record::Setting;

/// Some cells, in the sweep's order unless sorted.
#[derive(Clone)]
pub struct Cells<'a>(Vec<&'a Scored>);

impl<'a> Cells<'a> {
    pub fn only(&self, keep: impl Fn(&Scored) -> bool) -> Self {
        self.iter().copied().filter(|cell| keep(cell)).collect()
    }

    pub fn of_policy(&self, policy: &str) -> Self {
        self.only(|scored| scored.cell.policy == policy)
    }

    pub fn sorted_by<K: Ord>(&self, key: impl Fn(&Scored) -> K) -> Self {
        let mut cells = self.0.clone();
        cells.sort_by_key(|cell| key(cell));
        Self(cells)
    }

    /// The values that `key` takes, in order of appearance.
    pub fn distinct<K: PartialEq>(&self, key: impl Fn(&'a Scored) -> K) -> Vec<K> {
        distinct(self.iter().copied().map(key))
    }

    /// A group for each value of `key`, in order of appearance. None is empty.
    pub fn split<K: PartialEq>(&self, key: impl Fn(&'a Scored) -> K) -> Vec<Self> {
        let group = |value| {
            self.iter()
                .copied()
                .filter(|cell| key(cell) == value)
                .collect()
        };
        self.distinct(&key).into_iter().map(group).collect()
    }

    /// A group for each level, from the smallest up.
    pub fn by_level(&self) -> Vec<Self> {
        self.sorted_by(Scored::level).split(Scored::level)
    }

    /// The level may follow a varied delay, so each setting has its own largest.
    pub fn at_largest_level(&self) -> Self {
        let largest = |of: &Scored| -> Option<Span> {
            let alike = self
                .iter()
                .filter(|other| other.cell.varied == of.cell.varied);
            alike.map(|other| other.level()).max()
        };
        self.only(|scored| Some(scored.level()) == largest(scored))
    }

    /// Keeps the policies that have no budget.
    pub fn at_largest_budget(&self) -> Self {
        let largest = self.iter().filter_map(|scored| scored.cell.budget).max();
        self.only(|scored| scored.cell.budget.is_none() || scored.cell.budget == largest)
    }

    /// The cell by which each policy is judged: at the largest level and budget, with the first
    /// value of each varied key.
    pub fn one_for_each_policy(&self) -> Self {
        let cells = self.at_first_settings();
        cells.at_largest_level().at_largest_budget()
    }

    /// The same with the last value of each varied key. Empty if the sweep varies none.
    pub fn last_for_each_policy(&self) -> Self {
        let last = self.last().map(|scored| &scored.cell.varied);
        let last = last.filter(|&last| *last != self[0].cell.varied);
        let cells = self.only(|scored| Some(&scored.cell.varied) == last);
        cells.at_largest_level().at_largest_budget()
    }

    /// The first value of each key that the sweep varies.
    pub fn first_settings(&self) -> Vec<&'a Setting> {
        let all = || self.iter().flat_map(|scored| &scored.cell.varied);
        let keys = distinct(all().map(|setting| &setting.key));
        let first = |key| all().find(|setting| &setting.key == key);
        keys.into_iter().filter_map(first).collect()
    }

    /// The cells in which every varied key has its first value.
    pub fn at_first_settings(&self) -> Self {
        let first = self.first_settings();
        self.only(|scored| {
            scored
                .cell
                .varied
                .iter()
                .all(|setting| first.contains(&setting))
        })
    }
}

impl<'a> Deref for Cells<'a> {
    type Target = [&'a Scored];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'a> FromIterator<&'a Scored> for Cells<'a> {
    fn from_iter<I: IntoIterator<Item = &'a Scored>>(cells: I) -> Self {
        Self(cells.into_iter().collect())
    }
}

pub fn distinct<T: PartialEq>(values: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for value in values {
        if !seen.contains(&value) {
            seen.push(value);
        }
    }
    seen
}
