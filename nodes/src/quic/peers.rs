//! A node's connections: datagrams, and one stream each way for reliable messages.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;

use quinn::{Connection, Endpoint, EndpointConfig, TokioRuntime};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinSet;

use super::config::{SERVER_NAME, setup_error};
use super::{Error, Identity};
use crate::node::{Delivery, NodeId};

/// The largest reliable message.
const LARGEST_MESSAGE: u32 = 4 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Peer {
    pub id: NodeId,
    pub name: String,
    pub address: SocketAddr,
    /// Whether we dial it; if not, it dials us.
    pub dial: bool,
}

impl Peer {
    fn failed(&self, reason: impl ToString) -> Error {
        let (peer, reason) = (self.name.clone(), reason.to_string());
        Error::Connection { peer, reason }
    }
}

/// A socket that is ready for connections.
pub struct Listener(Endpoint);

impl Listener {
    pub fn new(socket: UdpSocket, identity: &Identity) -> Result<Self, Error> {
        let mut config = EndpointConfig::default();
        // Tools that read captures look for this bit.
        config.grease_quic_bit(false);
        let server = Some(identity.server()?);
        let runtime = Arc::new(TokioRuntime);
        let mut endpoint = Endpoint::new(config, server, socket, runtime).map_err(setup_error)?;
        endpoint.set_default_client_config(identity.client()?);
        Ok(Self(endpoint))
    }
}

type Input<M> = Result<(NodeId, M), Error>;
type Failure = Box<dyn std::error::Error + Send + Sync>;

pub(super) struct Peers<M> {
    links: HashMap<NodeId, Link>,
    inbox: UnboundedReceiver<Input<M>>,
}

struct Link {
    peer: Peer,
    connection: Connection,
    stream: UnboundedSender<Vec<u8>>,
}

impl<M: Serialize + DeserializeOwned + Send + 'static> Peers<M> {
    pub async fn connect(Listener(endpoint): Listener, peers: Vec<Peer>) -> Result<Self, Error> {
        let mut handshakes = JoinSet::new();
        let mut callers = HashMap::new();
        for peer in peers {
            if peer.dial {
                let dialling = endpoint.connect(peer.address, SERVER_NAME);
                let dialling = dialling.map_err(|error| peer.failed(error))?;
                handshakes.spawn(async move { (dialling.await, peer) });
            } else {
                callers.insert(peer.address, peer);
            }
        }
        while !callers.is_empty()
            && let Some(incoming) = endpoint.accept().await
        {
            let address = incoming.remote_address();
            let peer = callers.remove(&address).ok_or(Error::Stranger(address))?;
            handshakes.spawn(async move { (incoming.await, peer) });
        }
        let (deliver, inbox) = unbounded_channel();
        let mut links = HashMap::new();
        for (connection, peer) in handshakes.join_all().await {
            let connection = connection.map_err(|error| peer.failed(error))?;
            links.insert(peer.id, Link::open(peer, connection, &deliver));
        }
        Ok(Self { links, inbox })
    }

    /// Safe to cancel.
    pub async fn receive(&mut self) -> Input<M> {
        match self.inbox.recv().await {
            Some(input) => input,
            None => std::future::pending().await,
        }
    }

    pub fn send(&self, to: NodeId, delivery: Delivery, message: &M) -> Result<(), Error> {
        let link = &self.links[&to];
        let bytes = postcard::to_stdvec(message).map_err(|error| link.peer.failed(error))?;
        let sent: Result<(), Failure> = match delivery {
            Delivery::Datagram => (link.connection.send_datagram(bytes.into())).map_err(Into::into),
            Delivery::Reliable => link.stream.send(bytes).map_err(Into::into),
        };
        sent.map_err(|error| link.peer.failed(error))
    }
}

impl Link {
    fn open<M: DeserializeOwned + Send + 'static>(
        peer: Peer,
        connection: Connection,
        deliver: &UnboundedSender<Input<M>>,
    ) -> Self {
        let (stream, outgoing) = unbounded_channel();
        let (id, inbox) = (peer.id, deliver.clone());
        let hand_in = move |bytes: &[u8]| -> Result<(), Failure> {
            // The inbox closes only when the node has finished.
            drop(inbox.send(Ok((id, postcard::from_bytes(bytes)?))));
            Ok(())
        };
        let datagrams = read_datagrams(connection.clone(), hand_in.clone());
        supervise(datagrams, &peer, deliver);
        supervise(read_stream(connection.clone(), hand_in), &peer, deliver);
        supervise(write_stream(connection.clone(), outgoing), &peer, deliver);
        Self {
            peer,
            connection,
            stream,
        }
    }
}

/// Runs `work`, and puts its failure in the node's inbox.
fn supervise<M: Send + 'static>(
    work: impl Future<Output = Result<Infallible, Failure>> + Send + 'static,
    peer: &Peer,
    deliver: &UnboundedSender<Input<M>>,
) {
    let (peer, deliver) = (peer.clone(), deliver.clone());
    tokio::spawn(async move {
        let Err(failure) = work.await;
        drop(deliver.send(Err(peer.failed(failure))));
    });
}

async fn read_datagrams(
    connection: Connection,
    hand_in: impl Fn(&[u8]) -> Result<(), Failure>,
) -> Result<Infallible, Failure> {
    loop {
        hand_in(&connection.read_datagram().await?)?;
    }
}

async fn read_stream(
    connection: Connection,
    hand_in: impl Fn(&[u8]) -> Result<(), Failure>,
) -> Result<Infallible, Failure> {
    let mut stream = connection.accept_uni().await?;
    loop {
        let length = stream.read_u32().await?;
        if length > LARGEST_MESSAGE {
            return Err(format!("it announced a message of {length} bytes").into());
        }
        let mut bytes = vec![0; length as usize];
        stream.read_exact(&mut bytes).await?;
        hand_in(&bytes)?;
    }
}

async fn write_stream(
    connection: Connection,
    mut outgoing: UnboundedReceiver<Vec<u8>>,
) -> Result<Infallible, Failure> {
    let mut stream = connection.open_uni().await?;
    loop {
        let bytes = outgoing.recv().await.ok_or("the node has finished")?;
        stream.write_u32(bytes.len().try_into()?).await?;
        stream.write_all(&bytes).await?;
    }
}
