//! A frame on its way, and what the flows are told of its fate.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use fairlag_net::Time;
use fairlag_net::flows::{Entry, Meter};
use fairlag_net::network::Direction;

use super::large_frame::LargeFrame;
use super::offload::Offload;

/// What a frame takes beside its bytes.
const OVERHEAD: usize = 128;

pub struct Frame {
    /// From a host to itself, it is the router's answer to that host.
    pub direction: Direction,
    /// For a part of a large frame, nothing while it is on its way, and then its headers.
    pub bytes: Vec<u8>,
    part: Option<Part>,
    /// Whether a program sent it, and not the router or a `load`.
    pub is_from_program: bool,
    is_duplicate: bool,
    entry: Option<Entry>,
    /// Shared with its duplicates, once it has any: whether one of them all has arrived.
    has_arrived: OnceCell<Arc<AtomicBool>>,
}

/// Some successive packets of a large frame.
#[derive(Clone)]
struct Part {
    whole: Arc<LargeFrame>,
    packets: Range<u16>,
}

/// The model clones a frame to duplicate it.
impl Clone for Frame {
    fn clone(&self) -> Self {
        Self {
            bytes: self.bytes.clone(),
            part: self.part.clone(),
            is_duplicate: true,
            has_arrived: self.has_arrived.get_or_init(Arc::default).clone().into(),
            ..*self
        }
    }
}

impl Frame {
    pub(super) fn new(
        direction: Direction,
        bytes: Vec<u8>,
        is_from_program: bool,
        entry: Option<Entry>,
    ) -> Self {
        Self {
            direction,
            bytes,
            part: None,
            is_from_program,
            is_duplicate: false,
            entry,
            has_arrived: OnceCell::new(),
        }
    }

    /// One packet of a large frame. Flows are never measured where there are such.
    pub(super) fn part(direction: Direction, whole: Arc<LargeFrame>, packet: u16) -> Self {
        let packets = packet..packet + 1;
        Self {
            part: Some(Part { whole, packets }),
            ..Self::new(direction, Vec::new(), true, None)
        }
    }

    pub(super) fn is_part(&self) -> bool {
        self.part.is_some()
    }

    /// Takes in `next` if that holds the following packets of the same large frame, and says so.
    pub(super) fn join(&mut self, next: &Self) -> bool {
        let (Some(own), Some(other)) = (&mut self.part, &next.part) else {
            return false;
        };
        let follows = Arc::ptr_eq(&own.whole, &other.whole)
            && own.packets.end == other.packets.start
            && self.is_duplicate == next.is_duplicate;
        if follows {
            own.packets.end = other.packets.end;
        }
        follows
    }

    /// Makes a part ready to be sent.
    pub(super) fn write_headers(&mut self) {
        if let Some(part) = &self.part {
            self.bytes = part.whole.headers(&part.packets);
        }
    }

    /// What follows `bytes`.
    pub fn payload(&self) -> &[u8] {
        (self.part.as_ref()).map_or(&[], |it| it.whole.payload(&it.packets))
    }

    pub fn offload(&self) -> Offload {
        (self.part.as_ref()).map_or_else(Offload::default, |it| it.whole.offload(&it.packets))
    }

    /// How many packets of the wire it stands for.
    pub fn packets(&self) -> usize {
        self.part.as_ref().map_or(1, |it| it.packets.len())
    }

    /// What it counts for against the engine's limit. The engine does not see duplicates made.
    pub(super) fn memory(&self) -> usize {
        match self.part {
            _ if self.is_duplicate => 0,
            Some(_) => self.payload().len() + self.packets() * OVERHEAD,
            None => self.bytes.capacity() + OVERHEAD,
        }
    }

    /// Counts its fate, and gives back its buffer. A packet that was duplicated has the delay of
    /// its first arrival, and is lost only if it has none.
    pub(super) fn end(self, delivered: Option<Time>, meter: Option<&mut Meter>) -> Vec<u8> {
        let decides = match self.has_arrived.into_inner() {
            None => true,
            Some(flag) if delivered.is_some() => !flag.swap(true, Ordering::Relaxed),
            Some(flag) => Arc::into_inner(flag).is_some_and(|last| !last.into_inner()),
        };
        if let (true, Some(meter), Some(entry)) = (decides, meter, self.entry) {
            match delivered {
                Some(time) => meter.delivered(entry, time),
                None => meter.lost(entry),
            }
        }
        self.bytes
    }
}
