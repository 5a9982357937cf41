//! Frames from all of the router's interfaces, through a ring that the kernel fills.
//!
//! A ring needs no system call per frame and no privilege to be large, and carries the kernel's
//! time of arrival, so a frame's delay does not depend on when we get to it.

#![expect(unsafe_code, reason = "the ring is memory shared with the kernel")]

use std::num::NonZeroUsize;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::Result;
use fairlag_net::Time;
use nix::sys::mman::{MapFlags, ProtFlags, mmap, munmap};
use nix::sys::socket::{AddressFamily, SockFlag, SockProtocol, SockType, socket};
use nix::sys::socket::{MsgFlags, getsockopt, recv, setsockopt, sockopt};
use nix::sys::time::TimeValLike;
use nix::time::ClockId;

use crate::system::{self, monotonic};

/// Holds the kernel's header and a full frame.
const SLOT_BYTES: usize = 2048;
pub const SLOTS: usize = 8192;
const BLOCK_BYTES: usize = 1 << 16;
const RING_BYTES: NonZeroUsize = NonZeroUsize::new(SLOT_BYTES * SLOTS).unwrap();
/// The size of `virtio_net_hdr`.
pub const OFFLOAD_BYTES: usize = 10;
/// Above the largest frame that TCP sends, with its `virtio_net_hdr`.
const LARGE_FRAME_BYTES: usize = 66_000;

pub struct Ring {
    socket: OwnedFd,
    memory: NonNull<libc::c_void>,
    next: usize,
    /// Present if the socket speaks of offloads. A frame that fits no slot is read into it.
    large_frame: Option<Vec<u8>>,
}

// SAFETY: the mapping belongs to this value alone, and is not tied to a thread.
unsafe impl Send for Ring {}

pub struct Captured<'a> {
    /// Nanoseconds on `CLOCK_REALTIME`.
    pub wall_time: i64,
    pub interface: u32,
    /// Empty if the frame was too large for its slot, and the socket had no room for it either.
    pub bytes: &'a mut [u8],
    /// Its `virtio_net_hdr`, or zeros.
    pub offload: [u8; OFFLOAD_BYTES],
}

impl Ring {
    /// Captures the frames that arrive in the current namespace. With `EthAll`, those that leave too.
    pub fn open(protocol: SockProtocol) -> Result<Self> {
        Self::open_with(protocol, false)
    }

    /// The same, for frames whose senders may use offloads. Each frame that is sent through this
    /// socket must follow a `virtio_net_hdr`.
    pub fn open_for_offloads(protocol: SockProtocol) -> Result<Self> {
        Self::open_with(protocol, true)
    }

    fn open_with(protocol: SockProtocol, has_offloads: bool) -> Result<Self> {
        let flags = SockFlag::SOCK_CLOEXEC;
        let socket = socket(AddressFamily::Packet, SockType::Raw, flags, protocol)?;
        let version = libc::tpacket_versions::TPACKET_V2 as libc::c_int;
        system::set_packet_option(&socket, libc::PACKET_VERSION, &version)?;
        system::set_packet_option(&socket, libc::PACKET_QDISC_BYPASS, &1)?;
        if has_offloads {
            system::set_packet_option(&socket, libc::PACKET_VNET_HDR, &1)?;
            // A large frame then waits in the socket, and its slot only keeps its place in the order.
            system::set_packet_option(&socket, libc::PACKET_COPY_THRESH, &1)?;
            setsockopt(&socket, sockopt::RcvBufForce, &RING_BYTES.get())
                .or_else(|_| setsockopt(&socket, sockopt::RcvBuf, &RING_BYTES.get()))?;
            // A frame counts against this until its host has taken it in, which is not always at once.
            setsockopt(&socket, sockopt::SndBufForce, &RING_BYTES.get())
                .or_else(|_| setsockopt(&socket, sockopt::SndBuf, &RING_BYTES.get()))?;
        }
        let layout = libc::tpacket_req {
            tp_block_size: BLOCK_BYTES as _,
            tp_block_nr: (RING_BYTES.get() / BLOCK_BYTES) as _,
            tp_frame_size: SLOT_BYTES as _,
            tp_frame_nr: SLOTS as _,
        };
        system::set_packet_option(&socket, libc::PACKET_RX_RING, &layout)?;
        let access = ProtFlags::PROT_READ | ProtFlags::PROT_WRITE;
        // SAFETY: a new mapping, at an address of the kernel's choosing.
        let memory = unsafe { mmap(None, RING_BYTES, access, MapFlags::MAP_SHARED, &socket, 0) }?;
        Ok(Self {
            socket,
            memory,
            next: 0,
            large_frame: has_offloads.then(|| vec![0; LARGE_FRAME_BYTES]),
        })
    }

    /// Whether the socket holds as many bytes in large frames as the ring does in small ones.
    /// Without root, that depends on `net.core.rmem_max`.
    pub fn has_room_for_large_frames(&self) -> bool {
        getsockopt(&self.socket, sockopt::RcvBuf).is_ok_and(|it| it >= RING_BYTES.get())
    }

    /// Lends `read` the oldest frame, if there is one.
    pub fn take<T>(&mut self, read: impl FnOnce(Captured) -> T) -> Option<T> {
        // SAFETY: `next` is below `SLOTS`, and each slot starts with its aligned status word.
        let (slot, status) = unsafe {
            let slot = self.memory.byte_add(self.next * SLOT_BYTES).as_ptr();
            (slot, AtomicU32::from_ptr(slot.cast()))
        };
        let flags = status.load(Ordering::Acquire);
        if flags & libc::TP_STATUS_USER == 0 {
            return None;
        }
        let offload_bytes = self.large_frame.as_ref().map_or(0, |_| OFFLOAD_BYTES);
        // SAFETY: the slot is ours until its status is reset. The kernel has put the header there,
        // the address after it, any `virtio_net_hdr` just before `tp_mac`, and `tp_snaplen` bytes
        // at `tp_mac`, all within the slot.
        let (header, interface, mut contents) = unsafe {
            let header = *slot.cast::<libc::tpacket2_hdr>();
            let after_header = size_of_val(&header).next_multiple_of(libc::TPACKET_ALIGNMENT);
            let address = &*slot.byte_add(after_header).cast::<libc::sockaddr_ll>();
            let start = slot.byte_add(usize::from(header.tp_mac) - offload_bytes);
            let length = offload_bytes + header.tp_snaplen as usize;
            let contents = std::slice::from_raw_parts_mut(start.cast(), length);
            (header, address.sll_ifindex.cast_unsigned(), contents)
        };
        if let (Some(buffer), true) = (&mut self.large_frame, header.tp_snaplen < header.tp_len) {
            let has_waited = flags & libc::TP_STATUS_COPY != 0;
            let length = OFFLOAD_BYTES + header.tp_len as usize;
            let is_whole = has_waited
                && recv(self.socket.as_raw_fd(), buffer, MsgFlags::MSG_DONTWAIT) == Ok(length);
            contents = &mut buffer[..if is_whole { length } else { OFFLOAD_BYTES }];
        }
        let (offload, bytes) = contents.split_at_mut(offload_bytes);
        let captured = Captured {
            wall_time: i64::from(header.tp_sec) * 1_000_000_000 + i64::from(header.tp_nsec),
            interface,
            bytes,
            offload: (&*offload).try_into().unwrap_or_default(),
        };
        let result = read(captured);
        status.store(libc::TP_STATUS_KERNEL, Ordering::Release);
        self.next = (self.next + 1) % SLOTS;
        Some(result)
    }
}

impl AsFd for Ring {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

impl Drop for Ring {
    fn drop(&mut self) {
        // SAFETY: this is the mapping made in `open`, and no frame is still lent out.
        let _ = unsafe { munmap(self.memory, RING_BYTES.get()) };
    }
}

/// The monotonic clock, and how many nanoseconds the wall clock is ahead of it.
pub fn read_both_clocks() -> Result<(Time, i64)> {
    let attempt = || -> Result<_> {
        let before = monotonic();
        let wall = ClockId::CLOCK_REALTIME.now()?.num_nanoseconds();
        let after = monotonic();
        Ok((after - before, after, wall - after.nanos()))
    };
    // An interrupt between the readings would shift a whole batch, and rarely strikes twice.
    let (_, now, lead) = attempt()?.min(attempt()?);
    Ok((now, lead))
}
