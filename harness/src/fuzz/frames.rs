//! Any program in a host may send the userspace engine any bytes.

use std::sync::LazyLock;

use etherparse::LaxIpSlice;
use fairlag_lab::addresses::{self, Addressee};
use fairlag_lab::links::userspace::delay_line::DelayLine;
use fairlag_lab::links::userspace::offload::Offload;
use fairlag_net::flows::{Meter, packet_in};
use fairlag_nodes::{Span, Time};

use crate::topology::Topology;

/// The MTU from `b` to `c`.
const MTU: usize = 100;

/// `c` can send to `a`, and only `b` to `c`.
static TOPOLOGY: LazyLock<Topology> = LazyLock::new(|| {
    super::valid(&format!(
        "hosts = ['a', 'b', 'c']
        paths = [
          {{ between = ['a', 'b'], delay = '5ms', jitter = '2ms', rate = '64kbit', queue = '20ms' }},
          {{ from = 'c', to = 'a', delay = '1ms', loss = '10%', burst = 3, reorder = false }},
          {{ from = 'b', to = 'c', delay = '1ms', mtu = {MTU} }},
        ]
        run = {{ ipv6 = true, lan = ['a', 'b'] }}"
    ))
});

/// A frame leaves at most once, along a path and towards a host that it names, and is unchanged
/// unless it had to be fragmented. Only the router's errors go back to the sender.
pub fn relay(input: &[u8]) {
    let network = &TOPOLOGY.base.network;
    let mut line = DelayLine::new(network, 1);
    line.meter = Some(Meter::default());
    let mut now = Time::ZERO;
    let mut sent = Vec::new();
    for (pause, port, bytes) in super::values::<(u16, u32, Vec<u8>)>(input) {
        now += Span::from_micros(pause.into());
        line.admit(now, port, &mut bytes.clone(), Offload::default());
        sent.push((now, port, bytes));
    }
    while let Some((due, frame)) = line.take(Time::MAX) {
        let ((from, to), packet) = (frame.direction, packet_in(&frame.bytes));
        let (ip, _) = LaxIpSlice::from_slice(packet).expect("only IP is passed on");
        if from == to {
            assert_eq!(Addressee::of(ip.source_addr()), Addressee::Nobody);
            continue;
        }
        assert!(network.paths.contains_key(&(from, to)));
        match Addressee::of(ip.destination_addr()) {
            Addressee::Host(index) | Addressee::Neighbour(index) => assert_eq!(index, to.index()),
            Addressee::Lan => assert_eq!(from.index() + to.index(), 1),
            other => panic!("a packet for {other:?} was delivered"),
        }
        if to.index() == 2 && ip.ipv4().is_some() {
            assert!(packet.len() <= MTU);
            continue;
        }
        let original = sent.iter().position(|(at, port, bytes)| {
            *at < due && *port == addresses::port(from) && **bytes == *frame.bytes
        });
        sent.remove(original.expect("nobody sent this frame"));
    }
}

/// The first bytes say what the sender has left undone. Whatever they say, no packet grows.
pub fn offloads(input: &[u8]) {
    static PLAIN: LazyLock<Topology> = LazyLock::new(|| {
        super::valid("hosts = ['a', 'b']\ndefault_path.delay = '1ms'\nrun.ipv6 = true")
    });
    let Some((&offload, bytes)) = input.split_first_chunk() else {
        return;
    };
    for network in [&PLAIN.base.network, &TOPOLOGY.base.network] {
        let mut line = DelayLine::new(network, 1);
        let port = addresses::port(network.hosts.at(0).expect("there are hosts"));
        line.admit(
            Time::ZERO,
            port,
            &mut bytes.to_vec(),
            Offload::from_bytes(offload),
        );
        while let Some((due, frame)) = line.take(Time::MAX) {
            let (from, to) = frame.direction;
            assert!(from == to || frame.bytes.len() + frame.payload().len() <= bytes.len());
            line.release(frame, Some(due));
        }
    }
}
