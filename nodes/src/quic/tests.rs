//! Connections on loopback, with peers that misbehave.

use std::io::IoSliceMut;
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use quinn::{AsyncUdpSocket, Connection, ConnectionError, Endpoint};

use super::config::SERVER_NAME;
use super::peers::{Input, Peers};
use super::socket::Socket;
use super::{Identity, Listener, Peer, monotonic};
use crate::node::{Delivery, NodeId};

fn listen(identity: &Identity) -> (Listener, SocketAddr) {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = socket.local_addr().unwrap();
    (Listener::new(socket, identity).unwrap(), address)
}

fn bare_endpoint(identity: &Identity) -> Endpoint {
    let mut endpoint = Endpoint::client(([127, 0, 0, 1], 0).into()).unwrap();
    endpoint.set_default_client_config(identity.client().unwrap());
    endpoint
}

async fn dial(from: &Endpoint, to: SocketAddr) -> Result<Connection, ConnectionError> {
    from.connect(to, SERVER_NAME).unwrap().await
}

#[tokio::test]
async fn a_malformed_or_oversized_message_costs_only_its_senders_connection() {
    let identity = Identity::generate().unwrap();
    let ((server, at_server), (honest, at_honest)) = (listen(&identity), listen(&identity));
    let (rogue, stranger) = (bare_endpoint(&identity), bare_endpoint(&identity));
    let peer = |id, name: &str, address, dial| Peer {
        id: NodeId(id),
        name: name.to_owned(),
        address,
        dial,
    };
    let known = vec![
        peer(1, "honest", at_honest, false),
        peer(2, "rogue", rogue.local_addr().unwrap(), false),
    ];
    let mut server = Peers::<String>::new(server, known).unwrap();
    let mut honest = Peers::new(honest, vec![peer(0, "server", at_server, true)]).unwrap();

    let story = async {
        honest.all_connected().await.unwrap();
        assert!(dial(&stranger, at_server).await.is_err());
        let not_text = [0, 0, 0, 2, 1, 0xff];
        for (bytes, delivery, cause) in [
            (&not_text[4..], Delivery::Datagram, "utf-8"),
            (&not_text, Delivery::Reliable, "utf-8"),
            (&[0xff; 4], Delivery::Reliable, "4294967295 bytes"),
        ] {
            let connection = dial(&rogue, at_server).await.unwrap();
            let mut stream = connection.open_uni().await.unwrap();
            match delivery {
                Delivery::Datagram => connection.send_datagram(bytes.to_vec().into()).unwrap(),
                Delivery::Reliable => stream.write_all(bytes).await.unwrap(),
            }
            let Input::Broken(error) = server.receive().await else {
                panic!("it was taken for a message");
            };
            let error = error.to_string();
            assert!(error.contains("rogue") && error.contains(cause), "{error}");
            connection.closed().await;

            honest.send(NodeId(0), Delivery::Reliable, &cause.to_owned());
            let heard = server.receive().await;
            assert!(matches!(heard, Input::Message(NodeId(1), text, ..) if text == cause));
        }
    };
    let patience = Duration::from_secs(60);
    tokio::time::timeout(patience, story).await.unwrap();
}

#[tokio::test]
async fn a_packet_counts_from_its_arrival_however_late_it_is_read() {
    let bind = || UdpSocket::bind("127.0.0.1:0").unwrap();
    let (sender, socket) = (bind(), Socket::new(bind()).unwrap());
    let pause = Duration::from_millis(500);
    // The kernel takes a moment to start stamping.
    std::thread::sleep(pause);
    let sent = monotonic();
    sender.send_to(&[1], socket.local_addr().unwrap()).unwrap();
    std::thread::sleep(pause);
    let (mut buffer, mut metas) = ([0; 8], [Default::default()]);
    let mut buffers = [IoSliceMut::new(&mut buffer)];
    let read = std::future::poll_fn(|it| socket.poll_recv(it, &mut buffers, &mut metas));
    assert_eq!(read.await.unwrap(), 1);
    let arrived = socket.latest(sender.local_addr().unwrap());
    assert!(sent <= arrived && arrived - sent < monotonic() - arrived);
}
