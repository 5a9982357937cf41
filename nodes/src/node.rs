//! Internal. What every node is, whether QUIC or virtual time drives it.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Time;

/// A node's index among those of its cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeId(pub u32);

impl NodeId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A state machine without I/O. `now` is always the node's own clock, which may be wrong.
pub trait Node {
    type Message: Serialize + DeserializeOwned + Clone + Send + 'static;
    type Event: Clone;

    fn receive(&mut self, now: Time, from: NodeId, message: Self::Message, out: &mut Output<Self>);

    /// Does all that is due. Afterwards the deadline lies after `now`.
    fn wake(&mut self, now: Time, out: &mut Output<Self>);

    /// When to call [`Self::wake`]. It may lie in the past.
    fn deadline(&self) -> Option<Time>;

    /// Logs what is left to say when the run ends.
    fn finish(&self, out: &mut Output<Self>);

    /// An event with a key outlives a crash: it is stored before its step's messages are sent, in
    /// place of the last with that key.
    fn durable_key(_event: &Self::Event) -> Option<Vec<u8>>
    where
        Self: Sized,
    {
        None
    }

    /// The first call to a node that replaces a crashed one, for the `incarnation`th time. It gets
    /// the stored events in order of their keys.
    fn recover(&mut self, _now: Time, _incarnation: u32, _stored: Vec<Self::Event>) {}
}

/// The earlier of two deadlines, either of which may be absent.
#[inline]
pub(crate) fn earlier(one: Option<Time>, other: Option<Time>) -> Option<Time> {
    match (one, other) {
        (Some(one), Some(other)) => Some(one.min(other)),
        _ => one.or(other),
    }
}

pub type Output<N> = Outbox<<N as Node>::Message, <N as Node>::Event>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// May be lost or overtaken.
    Datagram,
    /// Arrives, and after earlier reliable messages to the same node.
    Reliable,
}

/// What one step of a node gives its driver.
pub struct Outbox<M, E> {
    pub messages: Vec<(NodeId, Delivery, M)>,
    pub events: Vec<E>,
}

impl<M, E> Default for Outbox<M, E> {
    fn default() -> Self {
        Self {
            messages: Vec::new(),
            events: Vec::new(),
        }
    }
}

impl<M, E> Outbox<M, E> {
    pub fn send(&mut self, to: NodeId, message: M) {
        self.messages.push((to, Delivery::Datagram, message));
    }

    pub fn send_reliably(&mut self, to: NodeId, message: M) {
        self.messages.push((to, Delivery::Reliable, message));
    }

    pub fn log(&mut self, event: E) {
        self.events.push(event);
    }
}

/// What a node sent and received. Bytes are those of its encoded messages, without any header.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    pub messages_in: u64,
    pub bytes_in: u64,
    pub messages_out: u64,
    pub bytes_out: u64,
}

impl Traffic {
    pub fn received(&mut self, bytes: usize) {
        self.messages_in += 1;
        self.bytes_in += bytes as u64;
    }

    pub fn sent(&mut self, bytes: usize) {
        self.messages_out += 1;
        self.bytes_out += bytes as u64;
    }
}

impl std::ops::AddAssign for Traffic {
    fn add_assign(&mut self, more: Self) {
        self.messages_in += more.messages_in;
        self.bytes_in += more.bytes_in;
        self.messages_out += more.messages_out;
        self.bytes_out += more.bytes_out;
    }
}
