//! Joins the datagrams of a flood that are due together, as a network card's receive offload does.
//!
//! The receiver's kernel takes them apart again just before their socket, at far less cost than
//! if each had crossed its interface alone.

use etherparse::checksum::Sum16BitWords;
use etherparse::{Ethernet2Header, IpNumber, Ipv4Header, Ipv6Header, UdpHeader};

use super::offload::{Checksum, Offload, Segments};

const IP: usize = Ethernet2Header::LEN;
const UDP_OVER_IPV4: usize = IP + Ipv4Header::MIN_LEN;
const UDP_OVER_IPV6: usize = IP + Ipv6Header::LEN;
const UDP: u8 = IpNumber::UDP.0;
/// Where fields stand in UDP's header.
const LENGTH: usize = 4;
const CHECKSUM: usize = 6;

/// Where UDP's header begins, if the frame holds one sound datagram that is not empty, and no more.
fn udp_in(frame: &[u8]) -> Option<usize> {
    let field = |at: usize| Some(u16::from_be_bytes(*frame.get(at..)?.first_chunk()?));
    let length = |at| field(at).map(usize::from);
    let udp = match *frame.get(IP..)? {
        // Without options, and no fragment.
        [0x45, _, _, _, _, _, 0 | 0x40, 0, _, UDP, ..] if length(IP + 2)? == frame.len() - IP => {
            let header = Sum16BitWords::new().add_slice(frame.get(IP..UDP_OVER_IPV4)?);
            (header.ones_complement() == 0).then_some(UDP_OVER_IPV4)?
        }
        [0x60..0x70, _, _, _, _, _, UDP, ..]
            if length(IP + 4) == length(UDP_OVER_IPV6 + LENGTH) =>
        {
            UDP_OVER_IPV6
        }
        _ => return None,
    };
    let is_sound = frame.len() > udp + UdpHeader::LEN
        && length(udp + LENGTH)? == frame.len() - udp
        && (pseudo_header(frame, udp).add_slice(&frame[udp..])).ones_complement() == 0;
    is_sound.then_some(udp)
}

fn pseudo_header(frame: &[u8], udp: usize) -> Sum16BitWords {
    let addresses = if udp == UDP_OVER_IPV4 { 8 } else { 32 };
    (Sum16BitWords::new().add_slice(&frame[udp - addresses..udp]))
        .add_2bytes([0, UDP])
        .add_slice(&frame[udp + LENGTH..udp + CHECKSUM])
}

/// Whether both are datagrams whose headers differ only in their checksums and IPv4's identification.
pub fn can_join(first: &[u8], second: &[u8]) -> bool {
    let Some(udp) = udp_in(first).filter(|&it| udp_in(second) == Some(it)) else {
        return false;
    };
    let same = |part: std::ops::Range<usize>| first[part.clone()] == second[part];
    match udp {
        UDP_OVER_IPV4 => same(0..IP + 4) && same(IP + 6..IP + 10) && same(IP + 12..udp + CHECKSUM),
        _ => same(0..udp + CHECKSUM),
    }
}

/// The headers, payload and offload of one frame for all of these, which [`can_join`] has paired.
pub fn join<'a>(frames: impl Iterator<Item = &'a [u8]>) -> Option<(Vec<u8>, Vec<u8>, Offload)> {
    let mut frames = frames.peekable();
    let first = *frames.peek()?;
    let udp = udp_in(first)?;
    let start = udp + UdpHeader::LEN;
    let payload = frames.map(|it| &it[start..]).collect::<Vec<_>>().concat();
    let mut headers = first[..start].to_vec();
    let length = |from: usize| u16::try_from(start - from + payload.len()).map(u16::to_be_bytes);
    headers[udp + LENGTH..][..2].copy_from_slice(&length(udp).ok()?);
    if udp == UDP_OVER_IPV4 {
        headers[IP + 2..][..2].copy_from_slice(&length(IP).ok()?);
        headers[IP + 10..][..2].fill(0);
        let checksum = (Sum16BitWords::new().add_slice(&headers[IP..udp])).ones_complement();
        headers[IP + 10..][..2].copy_from_slice(&checksum.to_ne_bytes());
    } else {
        headers[IP + 4..][..2].copy_from_slice(&length(udp).ok()?);
    }
    let sum = !pseudo_header(&headers, udp).ones_complement();
    headers[udp + CHECKSUM..].copy_from_slice(&sum.to_ne_bytes());
    let offload = Offload {
        checksum: Some(Checksum {
            start: udp as u16,
            offset: CHECKSUM as u16,
        }),
        segments: Some(Segments::Udp((first.len() - start) as u16)),
    };
    Some((headers, payload, offload))
}

#[cfg(test)]
mod tests {
    use etherparse::PacketBuilder;

    use super::*;

    fn datagram(is_ipv6: bool, port: u16, payload: &[u8]) -> Vec<u8> {
        let (ethernet, mut frame) = (PacketBuilder::ethernet2([1; 6], [2; 6]), Vec::new());
        let ip = match is_ipv6 {
            true => ethernet.ipv6([3; 16], [4; 16], 64),
            false => ethernet.ipv4([3; 4], [4; 4], 64),
        };
        ip.udp(5, port).write(&mut frame, payload).unwrap();
        frame
    }

    #[test]
    fn only_sound_datagrams_of_one_flow_and_size_are_joined() {
        for is_ipv6 in [false, true] {
            let [first, second] = [b"abc", b"def"].map(|it| datagram(is_ipv6, 6, it));
            assert!(can_join(&first, &second));
            assert!(!can_join(&first, &datagram(is_ipv6, 7, b"def")));
            assert!(!can_join(&first, &datagram(is_ipv6, 6, b"de")));
            assert!(!can_join(
                &datagram(is_ipv6, 6, b""),
                &datagram(is_ipv6, 6, b"")
            ));
            for at in 0..second.len() {
                let mut damaged = second.clone();
                damaged[at] ^= 0x20;
                assert!(!can_join(&first, &damaged) && !can_join(&first, &second[..at]));
            }

            let (headers, payload, offload) = join([&*first, &second].into_iter()).unwrap();
            let mut joined = [headers, payload].concat();
            offload.checksum.unwrap().finish(&mut joined);
            assert_eq!(joined, datagram(is_ipv6, 6, b"abcdef"));
            assert_eq!(offload.segments, Some(Segments::Udp(3)));
        }
    }
}
