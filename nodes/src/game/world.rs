//! The game's state, as the server owns it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::UpdateId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TargetId(pub u32);

impl TargetId {
    /// The update in which this target appears.
    pub(super) fn appearance(self) -> UpdateId {
        UpdateId(self.0.into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Move {
    Place(TargetId),
    Claim(TargetId),
}

impl Move {
    pub fn target(self) -> TargetId {
        let (Self::Place(target) | Self::Claim(target)) = self;
        target
    }
}

/// Counts the world's changes. A target's version is that of its last change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Version(u64);

/// A move that took effect.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Change {
    pub version: Version,
    pub play: Move,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct World {
    pub version: Version,
    pub standing: BTreeSet<TargetId>,
}

impl World {
    /// The first claim removes a target; the others change nothing.
    pub fn apply(&mut self, play: Move) -> Option<Change> {
        let took_effect = match play {
            Move::Place(target) => self.standing.insert(target),
            Move::Claim(target) => self.standing.remove(&target),
        };
        took_effect.then(|| {
            self.version.0 += 1;
            let version = self.version;
            Change { version, play }
        })
    }
}
