//! What passes between client, agent and arbiter.

use serde::{Deserialize, Serialize};

use super::Slowest;
use crate::{Span, Time};

/// Names a player. The game chooses the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PlayerId(pub u32);

/// Names an update that players may react to. The game chooses the numbers, and uses each once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct UpdateId(pub u64);

/// What a client sends its agent. `A` is the game's own part.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Action<A> {
    pub(super) number: u64,
    pub(super) sent: Time,
    pub(super) answers: Option<(UpdateId, Span)>,
    pub(super) body: Option<A>,
}

impl<A> Action<A> {
    /// A client numbers its actions and heartbeats together, from 0. `sent` is its clock's reading,
    /// which only [`Policy::Bucket`](super::Policy::Bucket) uses.
    pub fn new(number: u64, sent: Time, body: A) -> Self {
        Self {
            body: Some(body),
            ..Self::heartbeat(number, sent)
        }
    }

    /// An empty action, which tells the server that nothing older will come.
    pub fn heartbeat(number: u64, sent: Time) -> Self {
        Self {
            number,
            sent,
            answers: None,
            body: None,
        }
    }

    /// Marks this as a reaction to `update`, sent `reaction` (σ) after the client received it.
    /// [`Policy::Observed`](super::Policy::Observed) ignores `reaction`.
    ///
    /// Under the policies that order by reaction, an unmarked action runs on arrival. So a server
    /// should decide from the body whether an action is an answer, and not leave that to clients.
    pub fn answering(self, update: UpdateId, reaction: Span) -> Self {
        let answers = Some((update, reaction));
        Self { answers, ..self }
    }

    pub(crate) fn number(&self) -> u64 {
        self.number
    }

    /// The game's own part; absent from a heartbeat.
    pub fn body(&self) -> Option<&A> {
        self.body.as_ref()
    }
}

/// An action on its way from the [`Agent`](super::Agent) to the [`Arbiter`](super::Arbiter).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamped<A> {
    pub(super) player: PlayerId,
    /// SID: its place among this player's forwarded actions.
    pub(super) sid: u64,
    /// Absent if the arbiter is to stamp it.
    pub(super) stamp: Option<Time>,
    pub(super) answers: Option<UpdateId>,
    pub(super) body: Option<A>,
}

/// What the release rule needs to know of the action that caused an update.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cause {
    /// AT − MT_j: when the action was sent, as far as the servers can tell.
    pub(super) sent: Time,
}

/// Goes with an update from the [`Arbiter`](super::Arbiter) to each [`Agent`](super::Agent).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notice {
    /// Present if players may answer it.
    pub(super) update: Option<UpdateId>,
    /// DT.
    pub(super) published: Time,
    pub(super) cause: Option<Cause>,
    pub(super) slowest: Slowest,
}
