//! A frame in which TCP has sent many packets at once, and the frames that any run of them makes.

use std::ops::Range;

use etherparse::checksum::Sum16BitWords;
use etherparse::{Ethernet2Header, IpNumber, LaxIpSlice, TcpHeaderSlice};

use super::offload::{Checksum, Offload, Segments};
use super::packet::Packet;

const IP: usize = Ethernet2Header::LEN;
const IPV6_HEADER_BYTES: usize = 40;
/// Where fields stand in their headers.
const IPV4_LENGTH: usize = 2;
const IPV4_ID: usize = 4;
const IPV4_CHECKSUM: usize = 10;
const IPV6_LENGTH: usize = 4;
const TCP_SEQUENCE: usize = 4;
const TCP_FLAGS: usize = 13;
const TCP_CHECKSUM: usize = 16;
/// FIN and PSH, which only the last packet keeps.
const FINAL_FLAGS: u8 = 0x09;
/// Linux sends no less in a full packet (`TCP_MIN_GSO_SIZE`).
const LEAST_PAYLOAD: u16 = 8;

pub struct LargeFrame {
    bytes: Vec<u8>,
    /// Where TCP's header and its payload begin.
    tcp: usize,
    payload: usize,
    segments: Segments,
    /// The payload of each packet but the last.
    step: usize,
}

impl LargeFrame {
    /// Gives nothing unless `offload` truly describes the packet.
    pub fn new(packet: &Packet, offload: Offload) -> Option<Self> {
        let (segments, inner) = (offload.segments?, packet.ip.payload());
        let ((Segments::Tcp4(step), LaxIpSlice::Ipv4(_))
        | (Segments::Tcp6(step), LaxIpSlice::Ipv6(_))) = (segments, &packet.ip)
        else {
            return None;
        };
        let tcp = usize::from(offload.checksum?.start);
        let payload = tcp
            + TcpHeaderSlice::from_slice(inner.payload)
                .ok()?
                .slice()
                .len();
        let is_sound = inner.ip_number == IpNumber::TCP
            && !inner.fragmented
            && std::ptr::eq(packet.frame.get(tcp..)?, inner.payload)
            && packet.frame.len() - IP <= u16::MAX.into()
            && payload < packet.frame.len()
            && step >= LEAST_PAYLOAD;
        is_sound.then(|| Self {
            bytes: packet.frame.to_vec(),
            tcp,
            payload,
            segments,
            step: step.into(),
        })
    }

    /// How many packets of the wire it stands for.
    pub fn count(&self) -> u16 {
        (self.bytes.len() - self.payload).div_ceil(self.step) as u16
    }

    pub fn payload(&self, packets: &Range<u16>) -> &[u8] {
        let all = &self.bytes[self.payload..];
        let [start, end] = [packets.start, packets.end].map(|it| usize::from(it) * self.step);
        &all[start..end.min(all.len())]
    }

    /// The length of the one frame that holds these packets.
    pub fn length(&self, packets: &Range<u16>) -> usize {
        self.payload + self.payload(packets).len()
    }

    /// What is left to do in that frame.
    pub fn offload(&self, packets: &Range<u16>) -> Offload {
        Offload {
            checksum: Some(self.checksum()),
            segments: (packets.len() > 1).then_some(self.segments),
        }
    }

    fn checksum(&self) -> Checksum {
        Checksum {
            start: self.tcp as u16,
            offset: TCP_CHECKSUM as u16,
        }
    }

    /// The headers of that frame, as the sender's kernel would have written them.
    pub fn headers(&self, packets: &Range<u16>) -> Vec<u8> {
        let mut headers = self.bytes[..self.payload].to_vec();
        let length = self.length(packets);
        let (ip, tcp) = headers[IP..].split_at_mut(self.tcp - IP);
        if let Segments::Tcp4(_) = self.segments {
            put(ip, IPV4_LENGTH, ((length - IP) as u16).to_be_bytes());
            let id = u16::from_be_bytes(get(ip, IPV4_ID)).wrapping_add(packets.start);
            put(ip, IPV4_ID, id.to_be_bytes());
            put(ip, IPV4_CHECKSUM, [0; 2]);
            let checksum = Sum16BitWords::new().add_slice(ip).ones_complement();
            put(ip, IPV4_CHECKSUM, checksum.to_ne_bytes());
        } else {
            let length = (length - IP - IPV6_HEADER_BYTES) as u16;
            put(ip, IPV6_LENGTH, length.to_be_bytes());
        }
        let skipped = u32::from(packets.start) * self.step as u32;
        let sequence = u32::from_be_bytes(get(tcp, TCP_SEQUENCE)).wrapping_add(skipped);
        put(tcp, TCP_SEQUENCE, sequence.to_be_bytes());
        if packets.end < self.count() {
            tcp[TCP_FLAGS] &= !FINAL_FLAGS;
        }
        // The sum of the pseudo-header counts TCP's length, so that is exchanged (RFC 1624).
        let [old, new] = [self.bytes.len(), length].map(|it| (it - self.tcp) as u16);
        let sum = (Sum16BitWords::new().add_2bytes(get(tcp, TCP_CHECKSUM)))
            .add_2bytes((!old).to_be_bytes())
            .add_2bytes(new.to_be_bytes());
        put(tcp, TCP_CHECKSUM, (!sum.ones_complement()).to_ne_bytes());
        headers
    }

    /// One packet, finished as it would be on the wire.
    pub fn frame(&self, packet: u16) -> Vec<u8> {
        let alone = packet..packet + 1;
        let mut frame = [&self.headers(&alone), self.payload(&alone)].concat();
        self.checksum().finish(&mut frame);
        frame
    }
}

fn get<const N: usize>(header: &[u8], at: usize) -> [u8; N] {
    std::array::from_fn(|it| header[at + it])
}

fn put<const N: usize>(header: &mut [u8], at: usize, bytes: [u8; N]) {
    header[at..at + N].copy_from_slice(&bytes);
}
