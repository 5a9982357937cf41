//! Each resource's history, put together from the owners' `apply` rows.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::experiment::sma::log::{ActionId, Kind, Row};

/// A player's avatar, or an area and the number of one of its shared resources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Thing {
    Avatar(u32),
    Shared(u32, u32),
}

impl Thing {
    pub fn of(row: &Row) -> Option<Self> {
        (row.avatar.get().map(Self::Avatar))
            .or_else(|| Some(Self::Shared(row.area.get()?, row.shared.get()?)))
    }
}

pub struct Histories<'a> {
    /// The `apply` that led to each state. Those that were never saved are side branches.
    causes: FxHashMap<u64, &'a Row>,
    /// The actions that each saved state is made of, in order, each with the state after it.
    trunks: FxHashMap<Thing, Vec<(ActionId, u64)>>,
    kept: FxHashSet<ActionId>,
}

impl<'a> Histories<'a> {
    pub fn new(rows: &'a [Row]) -> Self {
        let applies = rows.iter().filter(|it| it.event == Kind::Apply);
        Self {
            causes: applies
                .filter_map(|it| Some((it.state.get()?, it)))
                .collect(),
            trunks: FxHashMap::default(),
            kept: FxHashSet::default(),
        }
    }

    /// A state that nothing has changed is zero.
    pub fn tip(&self, thing: Thing) -> u64 {
        self.trunks
            .get(&thing)
            .and_then(|it| it.last())
            .map_or(0, |it| it.1)
    }

    pub fn tips(&self) -> impl Iterator<Item = (Thing, u64)> {
        self.trunks.keys().map(|&it| (it, self.tip(it)))
    }

    /// Makes `state` the thing's latest, or says why that would rewrite its history.
    pub fn extend(&mut self, thing: Thing, state: u64) -> Result<(), String> {
        let (tip, mut state, mut added) = (self.tip(thing), state, Vec::new());
        while state != tip {
            let cause = self
                .causes
                .get(&state)
                .filter(|_| added.len() < self.causes.len());
            let Some(cause) = cause else {
                return Err(format!(
                    "a state of {thing:?} does not follow from its last saved one"
                ));
            };
            added.push((cause.action(), state));
            state = cause.parent.get().unwrap_or_default();
        }
        let repeats = added.iter().filter(|it| !self.kept.insert(it.0)).count();
        self.trunks
            .entry(thing)
            .or_default()
            .extend(added.into_iter().rev());
        match repeats {
            0 => Ok(()),
            _ => Err(format!("an action is in the history of {thing:?} twice")),
        }
    }

    /// Whether the action is where its acknowledgement says.
    pub fn confirms(&self, ack: &Row) -> bool {
        let entry = || {
            self.trunks
                .get(&Thing::of(ack)?)?
                .get(ack.seq.get()?.checked_sub(1)? as usize)
        };
        entry().is_some_and(|it| it.0 == ack.action())
    }

    pub fn keeps(&self, action: ActionId) -> bool {
        self.kept.contains(&action)
    }
}
