//! A node's connections. One that fails costs only itself, and a peer may connect anew.

use std::collections::HashMap;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;

use quinn::{Connection, ConnectionError, Endpoint, EndpointConfig, TokioRuntime};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::config::{SERVER_NAME, setup_error};
use super::socket::Socket;
use super::{Error, Identity, connection};
use crate::Time;
use crate::node::{Delivery, NodeId};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Peer {
    pub id: NodeId,
    pub name: String,
    pub address: SocketAddr,
    /// Whether we dial it; if not, it dials us.
    pub dial: bool,
}

/// A socket that is ready for connections.
pub struct Listener(Endpoint, Arc<Socket>);

impl Listener {
    pub fn new(socket: UdpSocket, identity: &Identity) -> Result<Self, Error> {
        let mut config = EndpointConfig::default();
        // Tools that read captures look for this bit.
        config.grease_quic_bit(false);
        let server = Some(identity.server()?);
        let runtime = Arc::new(TokioRuntime);
        let socket = Arc::new(Socket::new(socket).map_err(setup_error)?);
        let endpoint = Endpoint::new_with_abstract_socket(config, server, socket.clone(), runtime);
        let mut endpoint = endpoint.map_err(setup_error)?;
        endpoint.set_default_client_config(identity.client()?);
        Ok(Self(endpoint, socket))
    }
}

pub(super) enum Input<M> {
    /// With its size in bytes, and the reading of the clock when it reached the socket.
    Message(NodeId, M, usize, Time),
    Broken(Error),
}

enum Signal<M> {
    Input(Input<M>),
    Connected(NodeId, Connection),
}

pub(super) struct Peers<M> {
    socket: Arc<Socket>,
    links: HashMap<NodeId, Link>,
    inbox: UnboundedReceiver<Signal<M>>,
    signals: UnboundedSender<Signal<M>>,
}

struct Link {
    name: String,
    connection: Option<Connection>,
    stream: UnboundedSender<Vec<u8>>,
    /// Holds reliable messages until the first connection.
    backlog: Option<UnboundedReceiver<Vec<u8>>>,
}

impl<M: Serialize + DeserializeOwned + Send + 'static> Peers<M> {
    /// Dials the peers that are ours to dial, and from now on accepts any of them.
    pub fn new(Listener(endpoint, socket): Listener, peers: Vec<Peer>) -> Result<Self, Error> {
        let (signals, inbox) = unbounded_channel();
        let mut links = HashMap::new();
        for peer in &peers {
            if peer.dial {
                let dialling = endpoint.connect(peer.address, SERVER_NAME);
                let handshake = dialling.map_err(setup_error)?;
                tokio::spawn(shake_hands(handshake, peer.clone(), signals.clone()));
            }
            let (stream, backlog) = unbounded_channel();
            let link = Link {
                name: peer.name.clone(),
                connection: None,
                stream,
                backlog: Some(backlog),
            };
            links.insert(peer.id, link);
        }
        tokio::spawn(accept(endpoint, peers, signals.clone()));
        Ok(Self {
            socket,
            links,
            inbox,
            signals,
        })
    }

    /// Waits until every peer is connected. No node may be sending yet.
    pub async fn all_connected(&mut self) -> Result<(), Error> {
        while self.links.values().any(|link| link.connection.is_none()) {
            if let Some(Input::Broken(error)) = self.next_signal().await {
                return Err(error);
            }
        }
        Ok(())
    }

    /// Safe to cancel.
    pub async fn receive(&mut self) -> Input<M> {
        loop {
            if let Some(input) = self.next_signal().await {
                return input;
            }
        }
    }

    /// Gives the message's size in bytes. One for a peer that has gone vanishes.
    pub fn send(&self, to: NodeId, delivery: Delivery, message: &M) -> usize {
        let bytes = postcard::to_stdvec(message).expect("messages are plain data");
        let size = bytes.len();
        let Some(link) = self.links.get(&to) else {
            return size;
        };
        let fits = |it: &Connection| it.max_datagram_size().is_some_and(|most| size <= most);
        match (delivery, &link.connection) {
            (Delivery::Datagram, None) => {}
            (Delivery::Datagram, Some(it)) if fits(it) => drop(it.send_datagram(bytes.into())),
            _ => drop(link.stream.send(bytes)),
        }
        size
    }

    async fn next_signal(&mut self) -> Option<Input<M>> {
        let (id, connection) = match self.inbox.recv().await? {
            Signal::Input(input) => return Some(input),
            Signal::Connected(id, connection) => (id, connection),
        };
        let link = self.links.get_mut(&id)?;
        link.connection = Some(connection.clone());
        let outgoing = link.backlog.take().unwrap_or_else(|| {
            let (stream, outgoing) = unbounded_channel();
            link.stream = stream;
            outgoing
        });
        let (name, signals) = (link.name.clone(), self.signals.clone());
        let (socket, address) = (self.socket.clone(), connection.remote_address());
        tokio::spawn(async move {
            let signal = |input| drop(signals.send(Signal::Input(input)));
            let hand_in =
                |message, bytes| signal(Input::Message(id, message, bytes, socket.latest(address)));
            let failure = connection::serve(connection, outgoing, hand_in).await;
            signal(broken(name, failure));
        });
        None
    }
}

fn broken<M>(peer: String, reason: impl ToString) -> Input<M> {
    let reason = reason.to_string();
    Input::Broken(Error::Connection { peer, reason })
}

async fn accept<M: Send + 'static>(
    endpoint: Endpoint,
    peers: Vec<Peer>,
    signals: UnboundedSender<Signal<M>>,
) {
    let by_address: HashMap<_, _> = peers.into_iter().map(|it| (it.address, it)).collect();
    while let Some(incoming) = endpoint.accept().await {
        match by_address.get(&incoming.remote_address()) {
            Some(peer) => drop(tokio::spawn(shake_hands(
                incoming,
                peer.clone(),
                signals.clone(),
            ))),
            None => incoming.refuse(),
        }
    }
}

async fn shake_hands<M>(
    handshake: impl IntoFuture<Output = Result<Connection, ConnectionError>>,
    peer: Peer,
    signals: UnboundedSender<Signal<M>>,
) {
    // The inbox closes only when the node has finished.
    drop(signals.send(match handshake.await {
        Ok(connection) => Signal::Connected(peer.id, connection),
        Err(error) => Signal::Input(broken(peer.name, error)),
    }));
}
