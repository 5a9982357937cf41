//! Internal. The contest game: clients, the hosts of their user agents, and the game server.

mod agent_host;
mod client;
mod data_agent;
mod estimator;
mod message;
mod replica;
mod server;
mod world;

use serde::{Deserialize, Serialize};

pub use agent_host::{AgentHostSetup, Guest};
pub use client::{Cheat, ClientSetup};
pub use estimator::SETTLING as ESTIMATES_SETTLE;
pub use message::Message;
pub use server::ServerSetup;
pub use world::{Move, TargetId};

use crate::node::{Node, NodeId, Outbox};
use crate::{PlayerId, Time};
use agent_host::AgentHost;
use client::Client;
use server::Server;

/// What a node of the game logs. Its driver adds the true time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Event {
    Send(PlayerId, Deed),
    Execute {
        player: PlayerId,
        deed: Deed,
        /// Whether it changed the world, and so caused an update.
        took_effect: bool,
        stamp: Time,
        /// Whether it was ordered only among the claims to its target.
        own_queue: bool,
    },
    Drop(PlayerId, Deed),
    /// The player received the update that this move caused.
    Receive(PlayerId, Move),
    /// The targets that stand at the end, as this player, or else the server, has them.
    State(Option<PlayerId>, Vec<TargetId>),
}

/// A move with the number that its client gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deed {
    pub number: u64,
    pub play: Move,
}

/// All that a node needs to start. Its times are by that node's clock.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Setup {
    Client(ClientSetup),
    AgentHost(AgentHostSetup),
    Server(ServerSetup),
}

type Out = Outbox<Message, Event>;

/// A [`Node`] of any of the three kinds.
pub struct GameNode(Box<dyn Node<Message = Message, Event = Event>>);

impl From<Setup> for GameNode {
    fn from(setup: Setup) -> Self {
        Self(match setup {
            Setup::Client(setup) => Box::new(Client::new(setup)),
            Setup::AgentHost(setup) => Box::new(AgentHost::new(setup)),
            Setup::Server(setup) => Box::new(Server::new(setup)),
        })
    }
}

impl Node for GameNode {
    type Message = Message;
    type Event = Event;

    fn receive(&mut self, now: Time, from: NodeId, message: Message, out: &mut Out) {
        self.0.receive(now, from, message, out);
    }

    fn wake(&mut self, now: Time, out: &mut Out) {
        self.0.wake(now, out);
    }

    fn deadline(&self) -> Option<Time> {
        self.0.deadline()
    }

    fn finish(&self, out: &mut Out) {
        self.0.finish(out);
    }
}
