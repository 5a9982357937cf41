//! What the game's nodes send each other.

use serde::{Deserialize, Serialize};

use super::Deed;
use super::world::{Change, World};
use crate::node::Delivery;
use crate::{Action, Notice, PlayerId, Route, Span, Stamped, Time};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Message {
    // From a client to its agent.
    Join,
    Leave,
    Act(Action<Deed>),
    /// The client has missed an update.
    Missed,

    // From an agent to its client.
    News(News),
    /// How long the client may stay silent.
    Heartbeat(Span),

    // From an agent to the game server.
    /// Places a data agent, or brings its route up to date.
    Subscribe(PlayerId, Route),
    Unsubscribe(PlayerId),
    Forward(Stamped<Deed>),
    Refresh(PlayerId),

    // From a data agent to its user agent.
    Report(PlayerId, Notice, News),

    // An agent host measuring a path; the time is its own.
    Probe(Time),
    Echo(Time),
}

/// What a data agent tells its player.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct News {
    /// How many changes the data agent has reported so far, including this one if it is one.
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
    Snapshot(World),
}

impl News {
    pub(super) fn delivery(&self) -> Delivery {
        match self.content {
            Content::Change(_) => Delivery::Datagram,
            Content::Lull | Content::Snapshot(_) => Delivery::Reliable,
        }
    }
}
