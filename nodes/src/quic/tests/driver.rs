//! The driver and its socket, on loopback.

use std::net::UdpSocket;

use super::{CLIENT, SERVER, millis, peer};
use crate::node::{Delivery, Node, NodeId, Output};
use crate::quic::socket::Socket;
use crate::quic::{Driver, Error, Identity, Observer, Peer, Schedule, monotonic};
use crate::{Span, Time};

/// Logs each message, and has a timer due from the first on.
struct Listener(Option<Time>);

impl Node for Listener {
    type Message = u8;
    type Event = u8;

    fn receive(&mut self, now: Time, _: NodeId, message: u8, out: &mut Output<Self>) {
        self.0 = Some(now);
        out.log(message);
    }

    fn wake(&mut self, _: Time, _: &mut Output<Self>) {
        self.0 = None;
    }

    fn deadline(&self) -> Option<Time> {
        self.0
    }

    fn finish(&self, _: &mut Output<Self>) {}
}

/// Stalls its node at the first pulse, for as long as `stall` takes.
struct Watcher<F> {
    stall: Option<F>,
    events: Vec<(Time, u8)>,
    work: Vec<(Time, Time)>,
}

impl<F: FnOnce()> Observer<u8> for Watcher<F> {
    fn events(&mut self, at: Time, events: Vec<u8>) {
        self.events.extend(events.into_iter().map(|it| (at, it)));
    }

    fn broken(&mut self, error: Error) {
        panic!("{error}");
    }

    fn lost(&mut self, packets: u64) {
        assert_eq!(packets, 0);
    }

    fn woke(&mut self, _: Time, _: Span) {}

    fn worked(&mut self, due: Time, done: Time) {
        self.work.push((due, done));
    }

    fn pulse(&mut self) {
        self.stall.take().into_iter().for_each(|stall| stall());
    }
}

fn bind() -> UdpSocket {
    UdpSocket::bind("127.0.0.1:0").unwrap()
}

#[test]
fn each_message_of_a_stall_counts_from_its_own_arrival_and_the_stall_from_the_first() {
    let (identity, sockets) = (Identity::generate().unwrap(), [bind(), bind()]);
    let addresses = sockets.each_ref().map(|it| it.local_addr().unwrap());
    let driver = |socket, other: NodeId| {
        let other = Peer {
            address: addresses[other.index()],
            ..peer(other, Span::ZERO)
        };
        Driver::<Listener>::new(socket, &identity, vec![other]).unwrap()
    };
    let [client, server] = sockets;
    let (mut client, mut server) = (driver(client, SERVER), driver(server, CLIENT));
    while !(client.connect(millis(5)).unwrap() & server.connect(millis(5)).unwrap()) {}
    // The kernel takes a moment to start stamping.
    std::thread::sleep(millis(500).duration());

    let (epoch, mut sent) = (monotonic(), Vec::new());
    let clock = || Time::ZERO + (monotonic() - epoch);
    let stall = || {
        for (number, delivery) in (0..).zip([Delivery::Datagram, Delivery::Reliable].repeat(2)) {
            let before = clock();
            client.peers.send(SERVER, delivery, &number);
            client.transmit();
            std::thread::sleep(millis(30).duration());
            sent.push(before..clock());
        }
    };
    let mut watcher = Watcher {
        stall: Some(stall),
        events: Vec::new(),
        work: Vec::new(),
    };
    let schedule = Schedule {
        epoch,
        start: Time::ZERO,
        end: Time::ZERO + millis(1000),
        counted: Time::MIN..Time::MAX,
        clock_offset: Span::ZERO,
        pulse_phase: Span::ZERO,
    };
    server.run(Listener(None), schedule, &mut watcher).unwrap();
    let Watcher { events, work, .. } = watcher;
    assert_eq!(events.len(), 4);
    for (at, number) in events {
        assert!(
            sent[usize::from(number)].contains(&at),
            "{at:?} of {sent:?}"
        );
    }
    let covers = |&(due, done): &(Time, Time)| due < sent[0].end && done >= sent[3].end;
    assert!(work.iter().any(covers), "{work:?} of {sent:?}");
}

#[test]
fn a_packet_that_the_kernel_refuses_is_counted() {
    let (mut socket, receiver) = (Socket::new(bind()).unwrap(), bind());
    for length in [10, 70_000, 10] {
        socket.send(receiver.local_addr().unwrap(), &vec![0; length]);
    }
    assert_eq!([socket.take_refused(), socket.take_refused()], [1, 0]);
}
