//! The work that a sender's kernel has left undone in a frame, as `virtio_net_hdr` describes it.

use etherparse::checksum::Sum16BitWords;

pub use crate::links::ring::OFFLOAD_BYTES;

const NEEDS_CHECKSUM: u8 = 1;
const TCP_OVER_IPV4: u8 = 1;
const TCP_OVER_IPV6: u8 = 4;
const UDP: u8 = 5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Offload {
    pub checksum: Option<Checksum>,
    /// Present if the frame stands for several packets.
    pub segments: Option<Segments>,
}

/// One that so far holds only the sum of its pseudo-header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checksum {
    /// Where in the frame the bytes that it covers begin.
    pub start: u16,
    /// Where it stands, counted from `start`.
    pub offset: u16,
}

/// Each has the payload of a full packet, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segments {
    Tcp4(u16),
    Tcp6(u16),
    /// The lab lets no host send these, nor any others.
    Udp(u16),
    Other,
}

impl Offload {
    pub fn from_bytes(bytes: [u8; OFFLOAD_BYTES]) -> Self {
        let word = |at: usize| u16::from_ne_bytes([bytes[at], bytes[at + 1]]);
        let (start, offset) = (word(6), word(8));
        Self {
            checksum: (bytes[0] & NEEDS_CHECKSUM != 0).then_some(Checksum { start, offset }),
            segments: match bytes[1] {
                0 => None,
                TCP_OVER_IPV4 => Some(Segments::Tcp4(word(4))),
                TCP_OVER_IPV6 => Some(Segments::Tcp6(word(4))),
                UDP => Some(Segments::Udp(word(4))),
                _ => Some(Segments::Other),
            },
        }
    }

    /// For a frame whose headers take `headers` bytes.
    pub fn to_bytes(self, headers: usize) -> [u8; OFFLOAD_BYTES] {
        let Some(Checksum { start, offset }) = self.checksum else {
            return Default::default();
        };
        let (kind, size) = match self.segments {
            Some(Segments::Tcp4(size)) => (TCP_OVER_IPV4, size),
            Some(Segments::Tcp6(size)) => (TCP_OVER_IPV6, size),
            Some(Segments::Udp(size)) => (UDP, size),
            Some(Segments::Other) | None => (0, 0),
        };
        let mut bytes = [NEEDS_CHECKSUM, kind, 0, 0, 0, 0, 0, 0, 0, 0];
        let words = [headers as u16, size, start, offset].map(u16::to_ne_bytes);
        bytes[2..].copy_from_slice(words.as_flattened());
        bytes
    }
}

impl Checksum {
    /// Does nothing if it lies outside the frame.
    pub fn finish(self, frame: &mut [u8]) -> Option<()> {
        let covered = frame.get_mut(self.start.into()..)?;
        // To UDP, zero would mean that there is no checksum.
        let sum = (Sum16BitWords::new().add_slice(covered)).to_ones_complement_with_no_zero();
        *covered.get_mut(self.offset.into()..)?.first_chunk_mut()? = sum.to_ne_bytes();
        Some(())
    }
}
