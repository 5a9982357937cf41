//! The engine's parts that need no socket, in virtual time.

use etherparse::{PacketBuilder, SlicedPacket, TcpHeader, TransportSlice};
use fairlag_net::flows::Meter;
use fairlag_net::network::{Description, HostId};
use fairlag_net::{Span, Time};

use super::delay_line::{DelayLine, Frame};
use super::offload::{Checksum, Offload, Segments};
use super::outbox::{Outbox, Sent};
use super::*;
use crate::addresses::{HOST_MAC, address, ipv6_address, port};

const STEP: usize = 1000;
/// The last packet is short, and of odd length.
const PAYLOAD_BYTES: usize = 40 * STEP + 333;
/// Both wrap around within the large frame.
const SEQUENCE: u32 = u32::MAX - 5000;
const ID: u16 = u16::MAX - 5;

fn network(keys: &str) -> Network {
    let source = format!("hosts = ['a', 'b', 'c']\nrun.ipv6 = true\n{keys}");
    Description::parse("test", &source).unwrap().network
}

fn host(index: usize) -> HostId {
    network("").hosts.at(index).unwrap()
}

/// What `a` sends to `b` of one stream, as a finished frame.
fn tcp(is_ipv6: bool, packets: std::ops::Range<usize>) -> Vec<u8> {
    let (start, end) = (
        packets.start * STEP,
        (packets.end * STEP).min(PAYLOAD_BYTES),
    );
    let (a, b) = (host(0), host(1));
    let mut ip = match is_ipv6 {
        true => etherparse::IpHeaders::Ipv6(Default::default(), Default::default()),
        false => etherparse::IpHeaders::Ipv4(Default::default(), Default::default()),
    };
    match &mut ip {
        etherparse::IpHeaders::Ipv4(it, _) => {
            (it.source, it.destination) = (address(a).octets(), address(b).octets());
            it.identification = ID.wrapping_add(packets.start as u16);
        }
        etherparse::IpHeaders::Ipv6(it, _) => {
            (it.source, it.destination) = (ipv6_address(a).octets(), ipv6_address(b).octets());
        }
    }
    let mut header = TcpHeader::new(1, 2, SEQUENCE.wrapping_add(start as u32), 3);
    (header.psh, header.fin) = (end == PAYLOAD_BYTES, end == PAYLOAD_BYTES);
    let builder = (PacketBuilder::ethernet2(HOST_MAC, HOST_MAC).ip(ip)).tcp_header(header);
    let payload: Vec<_> = (start..end).map(|it| (it % 251) as u8).collect();
    let mut frame = Vec::new();
    builder.write(&mut frame, &payload).unwrap();
    frame
}

/// The whole stream as a kernel hands it over, with only the pseudo-header in its checksum.
fn large_frame(is_ipv6: bool) -> (Vec<u8>, Offload) {
    let mut frame = tcp(is_ipv6, 0..41);
    let (addresses, start) = if is_ipv6 { (22..54, 54) } else { (26..34, 34) };
    let words = frame[addresses].as_chunks().0.iter();
    let words = words.map(|&it| usize::from(u16::from_be_bytes(it)));
    let sum = (words.sum::<usize>() + 6 + frame.len() - start) % 0xffff;
    frame[start + 16..][..2].copy_from_slice(&(sum as u16).to_be_bytes());
    let segments = if is_ipv6 {
        Segments::Tcp6
    } else {
        Segments::Tcp4
    };
    let offload = Offload {
        checksum: Some(Checksum {
            start: start as u16,
            offset: 16,
        }),
        segments: Some(segments(STEP as u16)),
    };
    (frame, offload)
}

/// Each frame that leaves, finished as its receiver's kernel would take it to be.
fn arrivals(line: &mut DelayLine) -> Vec<(Time, Vec<u8>)> {
    let mut all = Vec::new();
    while let Some((due, frame)) = line.take(Time::ZERO + Span::from_secs(9)) {
        let mut bytes = [&frame.bytes, frame.payload()].concat();
        let offload = Offload::from_bytes(frame.offload().to_bytes(frame.bytes.len()));
        assert_eq!(offload.segments.is_some(), bytes.len() > 1514);
        offload.checksum.map(|it| it.finish(&mut bytes));
        line.release(frame, Some(due));
        all.push((due, bytes));
    }
    all
}

/// What arrives of the large frame, and of its packets if they are sent one by one.
fn both_ways(keys: &str, is_ipv6: bool, has_flows: bool) -> [Vec<(Time, Vec<u8>)>; 2] {
    let singly = (0..41).map(|it| (tcp(is_ipv6, it..it + 1), Offload::default()));
    [vec![large_frame(is_ipv6)], singly.collect()].map(|frames| {
        let mut line = DelayLine::new(&network(keys), 1);
        line.meter = has_flows.then(Meter::default);
        line.model.count_changes_from(Time::ZERO);
        for (mut frame, offload) in frames {
            line.admit(Time::ZERO, port(host(0)), &mut frame, offload);
        }
        arrivals(&mut line)
    })
}

#[test]
fn a_large_frame_crosses_whole_where_both_ways_only_delay() {
    for is_ipv6 in [false, true] {
        let [large, _] = both_ways("default_path.delay = '10ms'", is_ipv6, false);
        let due = Time::ZERO + Span::from_millis(10);
        assert!(large == [(due, tcp(is_ipv6, 0..41))]);
    }
}

#[test]
fn anywhere_else_its_packets_fare_as_if_they_had_been_sent_singly() {
    let there = |keys| format!("paths = [{{ from = 'a', to = 'b', delay = '10ms', {keys} }}]");
    for (keys, has_flows) in [
        (there("loss = '30%'"), false),
        (there("jitter = '5ms'"), false),
        (there("duplicate = '30%'"), false),
        (there("rate = '2Mbit'"), false),
        (there("rate = '2Mbit', aqm = 'fq_codel'"), false),
        (
            "paths = [{ from = 'b', to = 'a', loss = '1%' }]".into(),
            false,
        ),
        (
            "access = [{ hosts = ['b'], uplink.rate = '1Mbit' }]".into(),
            false,
        ),
        // It is on its way by then.
        (
            "changes = [{ at = '5ms', between = ['a', 'b'], rate = '2Mbit' }]".into(),
            false,
        ),
        (String::new(), true),
    ] {
        for is_ipv6 in [false, true] {
            let keys = format!("default_path.delay = '10ms'\n{keys}");
            let [large, singly] = both_ways(&keys, is_ipv6, has_flows);
            assert!(singly.len() > 10 && large == singly, "{keys}");
        }
    }
}

#[test]
fn packets_that_no_cable_carries_do_not_cross_in_a_large_frame_either() {
    for (step, arrivals) in [(1460, 1), (1461, 0)] {
        let mut line = DelayLine::new(&network("default_path.delay = '10ms'"), 1);
        let (mut frame, mut offload) = large_frame(false);
        offload.segments = Some(Segments::Tcp4(step));
        line.admit(Time::ZERO, port(host(0)), &mut frame, offload);
        assert_eq!(
            std::iter::from_fn(|| line.take(Time::MAX)).count(),
            arrivals
        );
    }
}

#[test]
fn an_unfinished_checksum_is_finished() {
    let mut line = DelayLine::new(&network("default_path.delay = '10ms'"), 1);
    let (mut frame, mut offload) = large_frame(false);
    offload.segments = None;
    line.admit(Time::ZERO, port(host(0)), &mut frame, offload);
    let (_, sent) = line.take(Time::MAX).unwrap();
    let transport = SlicedPacket::from_ethernet(&sent.bytes).unwrap().transport;
    assert!(matches!(transport, Some(TransportSlice::Tcp(_))));
    assert!(sent.bytes == tcp(false, 0..41));
}

#[test]
fn only_a_host_with_a_route_that_only_delays_may_send_large_frames() {
    let keys = "default_path.delay = '10ms'\naccess = [{ hosts = ['c'], uplink.loss = '1%' }]";
    assert_eq!(
        senders_of_large_frames(&network(keys)),
        [host(0), host(1)].into()
    );
}

#[test]
fn a_host_s_frames_wait_while_another_thread_is_sending_to_it() {
    let due = |(to, number): (usize, u8)| {
        let frame = Frame::new((host(0), host(to)), vec![number], true, None);
        (Time::ZERO, frame)
    };
    let mut outbox = Outbox::new(3, 2);
    let (mut first, mut second) = (Vec::new(), Vec::new());
    let numbers =
        |batch: &[(Time, Frame)]| -> Vec<u8> { batch.iter().map(|it| it.1.bytes[0]).collect() };

    outbox.add([(1, 0), (1, 1), (2, 2), (1, 3)].map(due).into_iter());
    assert_eq!(outbox.claim(0, &mut first), 1);
    outbox.add([(1, 4), (2, 5)].map(due).into_iter());
    outbox.claim(1, &mut second);
    assert_eq!(
        [numbers(&first), numbers(&second)],
        [vec![0, 1, 3], vec![2, 5]]
    );

    outbox.finish(first.drain(..).map(|(due, frame)| Sent {
        due,
        frame,
        at: due,
        is_dropped: false,
    }));
    outbox.claim(0, &mut first);
    assert_eq!((numbers(&first), outbox.waiting()), (vec![4], 0));
}
