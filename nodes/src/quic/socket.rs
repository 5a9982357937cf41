//! A UDP socket that keeps the kernel's times of arrival.
//!
//! All nodes of a lab share a few cores, and an update reaches twenty clients at once. The time
//! that each waits for a core would otherwise count as unfairness.

use std::collections::HashMap;
use std::io::{self, ErrorKind, IoSliceMut};
use std::net::SocketAddr;
use std::os::fd::AsRawFd;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};

use nix::sys::socket::{
    ControlMessageOwned, MsgFlags, SockaddrIn, SockaddrStorage, recvmsg, sendto, setsockopt,
    sockopt,
};
use nix::sys::time::{TimeSpec, TimeValLike};
use nix::time::ClockId;
use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, UdpPoller};
use tokio::io::Interest;

use super::monotonic;
use crate::{Span, Time};

#[derive(Debug)]
pub(super) struct Socket {
    io: tokio::net::UdpSocket,
    latest: Mutex<HashMap<SocketAddr, Time>>,
}

impl Socket {
    /// Takes an IPv4 socket.
    pub fn new(socket: std::net::UdpSocket) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        setsockopt(&socket, sockopt::ReceiveTimestampns, &true)?;
        Ok(Self {
            io: tokio::net::UdpSocket::from_std(socket)?,
            latest: Mutex::default(),
        })
    }

    /// When the last packet that was read from `peer` arrived, as [`monotonic`] counts. No message
    /// that has been read from them came later.
    pub fn latest(&self, peer: SocketAddr) -> Time {
        let latest = self.latest.lock().expect("nothing panics with this lock");
        latest.get(&peer).copied().unwrap_or_else(monotonic)
    }

    fn read(&self, buffer: &mut [IoSliceMut]) -> io::Result<RecvMeta> {
        let (socket, mut control) = (self.io.as_raw_fd(), nix::cmsg_space!(TimeSpec));
        let packet = recvmsg::<SockaddrIn>(socket, buffer, Some(&mut control), MsgFlags::empty())?;
        let meta = RecvMeta {
            addr: packet.address.ok_or(ErrorKind::InvalidData)?.into(),
            len: packet.bytes,
            stride: packet.bytes,
            ..RecvMeta::default()
        };
        // The stamp is on the wall clock, which may be set at any moment.
        let age = match packet.cmsgs()?.next() {
            Some(ControlMessageOwned::ScmTimestampns(at)) => {
                (ClockId::CLOCK_REALTIME.now()? - at).num_nanoseconds()
            }
            _ => 0,
        };
        let mut latest = self.latest.lock().expect("nothing panics with this lock");
        latest.insert(meta.addr, monotonic() - Span::from_nanos(age.max(0)));
        Ok(meta)
    }
}

impl AsyncUdpSocket for Socket {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(AlwaysWritable)
    }

    /// Never waits: a packet that the kernel refuses is lost like any other.
    fn try_send(&self, packet: &Transmit) -> io::Result<()> {
        let to = SockaddrStorage::from(packet.destination);
        let _ = sendto(self.io.as_raw_fd(), packet.contents, &to, MsgFlags::empty());
        Ok(())
    }

    fn poll_recv(
        &self,
        context: &mut Context,
        buffers: &mut [IoSliceMut],
        metas: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        loop {
            ready!(self.io.poll_recv_ready(context))?;
            match (self.io).try_io(Interest::READABLE, || self.read(&mut buffers[..1])) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                read => return Poll::Ready(read.map(|meta| metas[0] = meta).map(|()| 1)),
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.io.local_addr()
    }
}

#[derive(Debug)]
struct AlwaysWritable;

impl UdpPoller for AlwaysWritable {
    fn poll_writable(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
