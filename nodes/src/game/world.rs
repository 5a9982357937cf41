//! What the world holds, what players do to it, and what they subscribe to.

use serde::{Deserialize, Serialize};

use super::plane::{Point, Rect};
use crate::{PlayerId, UpdateId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TargetId(pub u32);

impl TargetId {
    /// The update in which this target appears.
    pub(super) fn appearance(self) -> UpdateId {
        UpdateId(self.0.into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum ObjectId {
    Target(TargetId),
    Tank(PlayerId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TeamId(pub u16);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Object {
    pub id: ObjectId,
    pub at: Point,
    /// Only tanks have one.
    pub team: Option<TeamId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Move {
    Place(TargetId),
    Claim(TargetId),
    /// Takes the player's tank there.
    Drive(Point),
}

impl Move {
    pub fn target(self) -> Option<TargetId> {
        match self {
            Self::Place(target) | Self::Claim(target) => Some(target),
            Self::Drive(_) => None,
        }
    }

    /// The update to which this move is an answer.
    pub(super) fn answers(self) -> Option<UpdateId> {
        match self {
            Self::Claim(target) => Some(target.appearance()),
            Self::Place(_) | Self::Drive(_) => None,
        }
    }
}

/// A move as a client sends it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Command {
    pub number: u64,
    pub play: Move,
    /// Where its object is, as far as the client knows. The owner of that point gets the command.
    pub at: Point,
}

/// Which objects interest a player, wherever they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Interest {
    pub targets: bool,
    pub tanks: bool,
    /// Narrows tanks to those of one team.
    pub team: Option<TeamId>,
}

impl Interest {
    pub const ALL: Self = Self {
        targets: true,
        tanks: true,
        team: None,
    };
}

/// A subscription, or the piece of one that a data agent serves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Filter {
    pub player: PlayerId,
    pub area: Rect,
    pub interest: Interest,
}

impl Filter {
    /// A player's own tank always interests them.
    pub fn matches(&self, object: &Object) -> bool {
        let Interest {
            targets,
            tanks,
            team,
        } = self.interest;
        self.area.contains(object.at)
            && match object.id {
                ObjectId::Target(_) => targets,
                ObjectId::Tank(driver) if driver == self.player => true,
                ObjectId::Tank(_) => tanks && team.is_none_or(|it| object.team == Some(it)),
            }
    }
}
