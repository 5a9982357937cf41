//! What the game's nodes send each other.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::plane::{Rect, RegionId};
use super::world::{Command, Filter, Object, ObjectId, TargetId};
use crate::node::{Delivery, NodeId};
use crate::{Action, Notice, PlayerId, Route, Span, Stamped, Time};

/// Most messages are heartbeats, so the large parts of the others are kept out of line.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Message {
    // From a client to its agent.
    /// Joins, or changes the subscription.
    Look(Filter),
    Leave,
    Act(Action<Command>),
    /// The client has missed a change.
    Missed(Source),

    // From an agent to its client.
    Update(Update),
    /// That data agent is gone, and so is all that it reported.
    Ended(Source),
    /// How long the client may stay silent.
    Heartbeat(Span),

    // From an agent to a game server.
    /// Game servers also pass pieces of it on to each other.
    Request(Request),
    /// Places a data agent, or brings it up to date.
    Dispatch(Lease, Filter, Box<Route>),
    Recall(Lease),
    Forward(Stamped<Command>),
    Refresh(Lease),

    // From a game server to an agent.
    /// The sender owns this piece of that request.
    Accept(Query, Rect),
    Report(PlayerId, Arc<Notice>, Update),
    /// The agent's host fell silent, so the data agent was removed.
    Evicted(Lease),

    // Between game servers, reliably, so that no command overtakes its tank.
    /// A tank that has crossed the border, with the number of the last command that drove it.
    HandOver(Object, u64),
    Follow(PlayerId, Command),

    // An agent host measuring a path, or seeing whether a game server lives. The time is its own.
    Probe(Time),
    Echo(Time),
}

/// Names one of a player's subscriptions while it is being routed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Query {
    pub player: PlayerId,
    pub number: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub query: Query,
    /// Where acceptances go.
    pub home: NodeId,
    pub area: Rect,
    /// Regions whose servers the user agent takes for dead.
    pub avoid: Vec<RegionId>,
}

/// Counts one player's data agents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Source(pub(super) u32);

/// Names one data agent. To a policy each is a player of its own, whose SIDs start at 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Lease(pub(super) PlayerId);

impl Lease {
    /// The low bits name the player, and the others the source.
    const PLAYER_BITS: u32 = 14;
    pub const MOST_PLAYERS: usize = 1 << Self::PLAYER_BITS;

    pub(super) fn new(player: PlayerId, Source(number): Source) -> Self {
        Self(PlayerId(number << Self::PLAYER_BITS | player.0))
    }

    pub(super) fn source(self) -> Source {
        Source(self.0.0 >> Self::PLAYER_BITS)
    }

    pub(super) fn player(self) -> PlayerId {
        PlayerId(self.0.0 % (1 << Self::PLAYER_BITS))
    }
}

/// What a data agent tells its player.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Update {
    pub source: Source,
    /// How many changes the data agent has reported, this one included. It serves as the version.
    pub serial: u64,
    pub content: Content,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Content {
    /// Travels as a datagram.
    Change(Change),
    /// Sent reliably once changes pause, so that the loss of the last one is noticed.
    Lull,
    /// Sent reliably.
    Snapshot(Vec<Object>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    Placed(Object),
    Claimed(TargetId),
    Entered(Object),
    Moved(Object),
    Left(ObjectId),
}

impl Change {
    /// The object, and its state if it is still to be seen.
    pub(super) fn outcome(self) -> (ObjectId, Option<Object>) {
        match self {
            Self::Placed(it) | Self::Entered(it) | Self::Moved(it) => (it.id, Some(it)),
            Self::Claimed(target) => (ObjectId::Target(target), None),
            Self::Left(id) => (id, None),
        }
    }
}

impl Update {
    pub(super) fn delivery(&self) -> Delivery {
        match self.content {
            Content::Change(_) => Delivery::Datagram,
            Content::Lull | Content::Snapshot(_) => Delivery::Reliable,
        }
    }
}
