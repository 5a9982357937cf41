//! A UDP socket that gives the kernel's times of arrival.
//!
//! All nodes of a lab share a few cores, and an update reaches twenty clients at once. The time
//! that each waits for a core would otherwise count as unfairness.

use std::io::IoSliceMut;
use std::net::{SocketAddr, UdpSocket};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};

use bytes::BytesMut;
use nix::errno::Errno;
use nix::sys::socket::{
    ControlMessageOwned, MsgFlags, SockaddrIn, SockaddrStorage, recvmsg, sendto, setsockopt,
    sockopt,
};
use nix::sys::time::{TimeSpec, TimeValLike};
use nix::time::ClockId;

use super::monotonic;
use crate::{Span, Time};

/// Ethernet's. The nodes' packets are smaller.
const MTU: usize = 1500;

pub(super) struct Socket {
    socket: UdpSocket,
    refused: u64,
}

impl Socket {
    /// Takes an IPv4 socket.
    pub fn new(socket: UdpSocket) -> nix::Result<Self> {
        setsockopt(&socket, sockopt::ReceiveTimestampns, &true)?;
        Ok(Self { socket, refused: 0 })
    }

    /// The next packet that is waiting, with its sender and its arrival as [`monotonic`] counts.
    pub fn read(&self) -> nix::Result<Option<(SocketAddr, BytesMut, Time)>> {
        let (mut buffer, mut control) = ([0; MTU], nix::cmsg_space!(TimeSpec));
        let mut buffers = [IoSliceMut::new(&mut buffer)];
        let (socket, flags) = (self.socket.as_raw_fd(), MsgFlags::MSG_DONTWAIT);
        let packet = match recvmsg::<SockaddrIn>(socket, &mut buffers, Some(&mut control), flags) {
            Err(Errno::EAGAIN) => return Ok(None),
            read => read?,
        };
        // The stamp is on the wall clock, which may be set at any moment.
        let age = match packet.cmsgs()?.next() {
            Some(ControlMessageOwned::ScmTimestampns(at)) => {
                (ClockId::CLOCK_REALTIME.now()? - at).num_nanoseconds()
            }
            _ => 0,
        };
        let arrived = monotonic() - Span::from_nanos(age.max(0));
        let (from, length) = (packet.address.ok_or(Errno::EINVAL)?, packet.bytes);
        Ok(Some((from.into(), buffer[..length].into(), arrived)))
    }

    /// Never waits: a packet that the kernel refuses is lost, and counted.
    pub fn send(&mut self, to: SocketAddr, packet: &[u8]) {
        let (socket, to) = (self.socket.as_raw_fd(), SockaddrStorage::from(to));
        self.refused += u64::from(sendto(socket, packet, &to, MsgFlags::MSG_DONTWAIT).is_err());
    }

    /// How many packets the kernel has refused since the last call.
    pub fn take_refused(&mut self) -> u64 {
        std::mem::take(&mut self.refused)
    }
}

impl AsFd for Socket {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}
