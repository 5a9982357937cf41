//! What the nodes log, and what of that the data server keeps on disk.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::record::Record;
use super::{Action, Area, Key, Member, Place, State, View};
use crate::node::NodeId;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Event {
    /// Must stay the first variant: databases hold its encoding.
    Stored(Stored),
    /// A player's node has logged in, and is on the ring if there is one.
    Started(Key),
    /// It has left in good order.
    Left,
    /// The first packet from this node that had no right to be heard.
    Refused(NodeId),

    /// A player or an NPC acts.
    Acted(Action),
    Applied {
        area: Area,
        action: Action,
        parent: u64,
        state: State,
    },
    /// A backup issues an acknowledgement.
    Acknowledged {
        area: Area,
        epoch: u32,
        action: Action,
        result: u32,
    },
    /// It reaches the sender.
    Done(Action),
    /// The resource has stayed out of the sender's reach.
    Abandoned(Action),

    Seen {
        area: Area,
        state: State,
        is_update: bool,
    },
    /// The area has left the node's window.
    Forgot(Area),
    /// At the end: the wrapping sum of the digests that an observer holds, and their number.
    Holds {
        area: Area,
        sum: u64,
        resources: u32,
    },

    Manages(Area),
    Installed(Arc<View>),
    Sealed {
        area: Area,
        epoch: u32,
    },

    Sought(Key),
    Found {
        key: Key,
        hops: u8,
    },
}

/// The data server's durable state. A change to its encoding needs a new database format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Stored {
    Record(Record),
    Avatar {
        player: u32,
        place: Place,
    },
    View {
        view: Arc<View>,
        /// The agents whose resources went back to the snapshot (H5).
        uncovered: Vec<Member>,
    },
}

impl Stored {
    /// Views sort last, since a commit is logged after all that it saves.
    pub(super) fn key(&self) -> Vec<u8> {
        match self {
            Self::Record(record) => [&[0], &record.state.resource.bytes()[..]].concat(),
            Self::Avatar { player, .. } => [&[1], &player.to_be_bytes()[..]].concat(),
            Self::View { view, .. } => [&[2], &view.area.0.to_be_bytes()[..]].concat(),
        }
    }
}
