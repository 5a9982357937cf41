//! Internal. The peer-to-peer world: SMA on Pastry, and the two designs that it is measured
//! against. docs/sma.md describes the protocol; H1 to H15 are its list of mended holes.

mod agent;
mod allotment;
mod client;
mod data_server;
mod key;
mod log;
mod manager;
mod message;
mod news;
mod observer;
mod pacing;
mod pastry;
mod peer;
mod place;
mod player;
mod record;
mod residence;
mod scribe;
mod sender;
mod server;
mod step;
mod summary;
#[cfg(test)]
mod tests;
mod ties;
mod view;
mod world;

use serde::{Deserialize, Serialize};

pub use data_server::RESCUE;
pub use key::{Key, Member};
pub use log::{Event, Stored};
pub use message::{Message, Packet};
pub use place::Place;
pub use player::Script;
pub use record::{Action, Operation, Resource, State};
pub use view::View;
pub use world::{Area, Design, World};

use crate::node::{Node, NodeId, Output};
use crate::{Span, Time};
use client::Client;
use data_server::DataServer;
use pacing::Pacing;
use peer::Peer;
use server::Server;

/// The data server, or the one server of the client/server design.
pub const SERVER: NodeId = NodeId(0);

/// How often a node looks at its timeouts.
const TICK: Span = Span::from_millis(100);
/// Between tries of a request, and between the heartbeats of a client.
const RETRY: Span = Span::from_millis(500);
/// Between tries of a step in a change of view, for which a whole area waits.
const RESEND: Span = Span::from_millis(200);
/// A client that is silent for this long is given up.
const SILENCE: Span = Span::from_millis(1500);
/// Between the heartbeats of a member.
const HEARTBEAT: Span = Span::from_millis(300);
/// A member or a manager that is silent for this long is given up.
const SUSPICION: Span = Span::from_secs(1);
const BETWEEN_NPC_ACTIONS: Span = Span::from_secs(1);

/// What a node is made from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    pub world: World,
    pub node: NodeId,
    pub role: Role,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Role {
    Server(Accounts),
    Player(Script),
}

/// Who may log in, and what they are given.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Accounts {
    /// By player.
    pub passwords: Vec<u64>,
    /// Every packet after login must carry it.
    pub pass: u64,
}

#[derive(Clone)]
pub struct P2pNode {
    setup: Box<Setup>,
    kind: Kind,
    pacing: Pacing,
}

#[derive(Clone)]
enum Kind {
    DataServer(Box<DataServer>),
    Peer(Box<Peer>),
    Server(Box<Server>),
    Client(Box<Client>),
}

impl Kind {
    fn new(Setup { world, node, role }: Setup, incarnation: u32) -> Self {
        let me = Member::new(world.seed, node, incarnation);
        match (role, world.design == Design::ClientServer) {
            (Role::Server(it), false) => Self::DataServer(DataServer::new(world, me, it).into()),
            (Role::Player(it), false) => Self::Peer(Peer::new(world, me, it).into()),
            (Role::Server(it), true) => Self::Server(Server::new(world, me, it).into()),
            (Role::Player(it), true) => Self::Client(Client::new(world, me, it).into()),
        }
    }
}

macro_rules! each_kind {
    ($kind:expr, $it:ident => $call:expr) => {
        match $kind {
            Kind::DataServer($it) => $call,
            Kind::Peer($it) => $call,
            Kind::Server($it) => $call,
            Kind::Client($it) => $call,
        }
    };
}

impl From<Setup> for P2pNode {
    fn from(setup: Setup) -> Self {
        let kind = Kind::new(setup.clone(), 0);
        let pacing = Pacing::default();
        Self {
            setup: setup.into(),
            kind,
            pacing,
        }
    }
}

impl Node for P2pNode {
    type Message = Packet;
    type Event = Event;

    fn receive(&mut self, now: Time, from: NodeId, packet: Packet, out: &mut Output<Self>) {
        let first = out.messages.len();
        let pass = each_kind!(&mut self.kind, it => step::Actor::session(&mut **it).pass);
        if pass == Some(packet.pass) {
            self.pacing.receive(now, from, &packet, out);
        }
        each_kind!(&mut self.kind, it => step::take(&mut **it, now, Some((from, packet)), out));
        self.pacing.send(now, out, first);
    }

    fn wake(&mut self, now: Time, out: &mut Output<Self>) {
        let first = out.messages.len();
        each_kind!(&mut self.kind, it => if step::Actor::deadline(&**it).is_some_and(|due| due <= now) {
            step::take(&mut **it, now, None, out);
        });
        self.pacing.send(now, out, first);
    }

    fn deadline(&self) -> Option<Time> {
        let own = each_kind!(&self.kind, it => step::Actor::deadline(&**it));
        own.into_iter().chain(self.pacing.deadline()).min()
    }

    fn finish(&self, out: &mut Output<Self>) {
        if let Kind::Peer(peer) = &self.kind {
            out.events.extend(peer.holdings());
        }
    }

    fn durable_key(event: &Event) -> Option<Vec<u8>> {
        match event {
            Event::Stored(stored) => Some(stored.key()),
            _ => None,
        }
    }

    fn recover(&mut self, _: Time, incarnation: u32, stored: Vec<Event>) {
        self.kind = Kind::new(Setup::clone(&self.setup), incarnation);
        if let Kind::DataServer(server) = &mut self.kind {
            server.recover(stored);
        }
    }
}
