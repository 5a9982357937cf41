//! Sends frames out of the router's interfaces, many to a system call.

#![expect(unsafe_code, reason = "nix cannot make the address of a packet socket")]

use std::borrow::Cow;
use std::mem::{MaybeUninit, zeroed};
use std::os::fd::{AsFd, AsRawFd};

use fairlag_net::network::HostId;
use nix::errno::Errno;

use super::offload::{OFFLOAD_BYTES, Offload};
use crate::addresses;

/// The most frames in one call. Larger batches save little, and hold back the reading of the ring.
pub const BATCH: usize = 32;

/// A frame for a host.
pub struct Message<'a> {
    pub to: HostId,
    /// The headers of a large frame, or all of any other. Ethernet's header is always there.
    pub start: Cow<'a, [u8]>,
    pub rest: Cow<'a, [u8]>,
    pub offload: Offload,
}

/// What the kernel's form of a message points to.
struct Envelope {
    address: libc::sockaddr_ll,
    offload: [u8; OFFLOAD_BYTES],
    parts: [libc::iovec; 3],
}

/// Sends up to a batch, and says which the kernel refused.
pub fn send(socket: impl AsFd, messages: &[Message]) -> [bool; BATCH] {
    let mut envelopes = [const { MaybeUninit::<Envelope>::uninit() }; BATCH];
    let mut headers = [const { MaybeUninit::<libc::mmsghdr>::uninit() }; BATCH];
    let mut count = 0;
    for ((envelope, header), message) in envelopes.iter_mut().zip(&mut headers).zip(messages) {
        // SAFETY: both are plain C structures, for which zero is a valid value.
        let (envelope, header) = unsafe { (envelope.write(zeroed()), header.write(zeroed())) };
        let (address, start) = (&mut envelope.address, &*message.start);
        address.sll_family = libc::AF_PACKET as _;
        address.sll_protocol = u16::from_ne_bytes([start[12], start[13]]);
        address.sll_ifindex = addresses::port(message.to).cast_signed();
        envelope.offload = message.offload.to_bytes(start.len());
        envelope.parts = [&envelope.offload, start, &message.rest].map(|it| libc::iovec {
            iov_base: it.as_ptr().cast_mut().cast(),
            iov_len: it.len(),
        });
        header.msg_hdr.msg_name = std::ptr::from_mut(address).cast();
        header.msg_hdr.msg_namelen = size_of::<libc::sockaddr_ll>() as _;
        header.msg_hdr.msg_iov = envelope.parts.as_mut_ptr();
        header.msg_hdr.msg_iovlen = if message.rest.is_empty() { 2 } else { 3 };
        count += 1;
    }
    let (mut done, mut refused) = (0, [false; BATCH]);
    while done < count {
        let (socket, rest) = (socket.as_fd().as_raw_fd(), &mut headers[done..count]);
        let (first, length) = (rest.as_mut_ptr().cast(), rest.len() as _);
        // SAFETY: these headers have been written, and all that they point to outlives the call.
        let sent = unsafe { libc::sendmmsg(socket, first, length, libc::MSG_DONTWAIT as _) };
        match Errno::result(sent) {
            Ok(sent) => done += sent as usize,
            Err(Errno::EINTR) => {}
            Err(_) => {
                refused[done] = true;
                done += 1;
            }
        }
    }
    refused
}
