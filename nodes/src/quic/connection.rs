//! One connection: datagrams, and a stream each way for reliable messages.

use std::time::Instant;

use bytes::{Buf, BytesMut};
use quinn_proto::{ConnectionEvent, Dir, Event, ReadError, StreamId};
use serde::de::DeserializeOwned;

use super::bypass::Bypass;
use crate::node::Delivery;
use crate::virtual_time::recovery::longest_probe_timeout;
use crate::{Span, Time};

/// The largest reliable message.
const LARGEST_MESSAGE: usize = 4 << 20;

pub(super) type Failure = Box<dyn std::error::Error>;

pub(super) struct Connection {
    pub quic: quinn_proto::Connection,
    reordering: Span,
    /// Absent until the handshake is over.
    bypass: Option<Bypass>,
    /// Datagrams to send. Each holds as many messages, one after another, as fit a packet.
    datagrams: Vec<Vec<u8>>,
    /// Our stream and the peer's. On them each message follows its length.
    sending: Option<StreamId>,
    receiving: Option<StreamId>,
    unwritten: BytesMut,
    undecoded: BytesMut,
    /// When to probe, if QUIC itself would wait too long.
    probe: Option<Instant>,
}

impl Connection {
    pub fn new(quic: quinn_proto::Connection, reordering: Span) -> Self {
        Self {
            quic,
            reordering,
            bypass: None,
            datagrams: Vec::new(),
            sending: None,
            receiving: None,
            unwritten: BytesMut::new(),
            undecoded: BytesMut::new(),
            probe: None,
        }
    }

    pub fn is_established(&self) -> bool {
        self.bypass.is_some() && !self.quic.is_closed()
    }

    /// When to call [`Self::wake`]. Ask after each [`Self::transmit`].
    pub fn next_timeout(&mut self, now: Instant) -> Option<Instant> {
        let round_trip = Span::from_nanos(self.quic.rtt().as_nanos() as i64);
        let latest = now + longest_probe_timeout(round_trip).duration();
        let timeout = self.quic.poll_timeout();
        let is_too_late = self.is_established() && timeout > Some(latest);
        self.probe = is_too_late.then_some(self.probe.unwrap_or(latest));
        self.probe.or(timeout)
    }

    pub fn wake(&mut self, now: Instant) {
        self.quic.handle_timeout(now);
        if self.probe.take_if(|due| *due <= now).is_some() {
            self.quic.ping();
        }
    }

    /// Takes a QUIC packet, and says whether quinn accepted it.
    pub fn receive(&mut self, packet: ConnectionEvent) -> bool {
        let before = self.frames_received();
        self.quic.handle_event(packet);
        self.frames_received() > before
    }

    /// quinn does not count the packets that it discards, but they add to none of these.
    fn frames_received(&self) -> u64 {
        let frames = self.quic.stats().frame_rx;
        let counts = [
            frames.acks,
            frames.ack_frequency,
            frames.connection_close,
            frames.crypto,
            frames.data_blocked,
            frames.datagram,
            frames.handshake_done.into(),
            frames.immediate_ack,
            frames.max_data,
            frames.max_stream_data,
            frames.new_connection_id,
            frames.new_token,
            frames.ping,
            frames.retire_connection_id,
            frames.stream,
            frames.stream_data_blocked,
        ];
        counts.iter().sum()
    }

    /// Hands in the messages of a bypass packet. None if it is not meant for this connection.
    pub fn receive_bypass<M: DeserializeOwned>(
        &self,
        packet: &[u8],
        hand_in: &mut impl FnMut(M, usize),
    ) -> Option<Result<(), Failure>> {
        let bypass = self.bypass.as_ref().filter(|_| self.is_established())?;
        Some(decode(&bypass.decrypt(packet)?, hand_in))
    }

    /// Hands in each message that QUIC has received, with its size. Fails if the connection has, or
    /// if the peer sent something that is no message.
    pub fn read<M: DeserializeOwned>(
        &mut self,
        hand_in: &mut impl FnMut(M, usize),
    ) -> Result<(), Failure> {
        let mut has_stream_data = false;
        while let Some(event) = self.quic.poll() {
            match event {
                Event::Connected => {
                    self.bypass = Some(Bypass::new(&self.quic, self.reordering));
                    self.sending = self.quic.streams().open(Dir::Uni);
                }
                Event::ConnectionLost { reason } => return Err(reason.into()),
                Event::Stream(_) => has_stream_data = true,
                _ => {}
            }
        }
        while let Some(datagram) = self.quic.datagrams().recv() {
            decode(&datagram, hand_in)?;
        }
        if has_stream_data {
            self.read_stream(hand_in)?;
        }
        Ok(())
    }

    fn read_stream<M: DeserializeOwned>(
        &mut self,
        hand_in: &mut impl FnMut(M, usize),
    ) -> Result<(), Failure> {
        self.receiving = (self.receiving).or_else(|| self.quic.streams().accept(Dir::Uni));
        let Some(id) = self.receiving else {
            return Ok(());
        };
        let mut stream = self.quic.recv_stream(id);
        let mut chunks = stream.read(true)?;
        loop {
            match chunks.next(usize::MAX) {
                Ok(Some(chunk)) => self.undecoded.extend_from_slice(&chunk.bytes),
                Err(ReadError::Blocked) => break,
                Ok(None) | Err(ReadError::Reset(_)) => return Err("it ended its stream".into()),
            }
        }
        while let Some((&length, rest)) = self.undecoded.split_first_chunk() {
            let length = u32::from_be_bytes(length) as usize;
            if length > LARGEST_MESSAGE {
                return Err(format!("it announced a message of {length} bytes").into());
            }
            let Some(message) = rest.get(..length) else {
                break;
            };
            hand_in(postcard::from_bytes(message)?, length);
            self.undecoded.advance(size_of::<u32>() + length);
        }
        Ok(())
    }

    /// Holds an encoded message for [`Self::transmit`]. One that is too large for a datagram takes
    /// the stream.
    pub fn send(&mut self, delivery: Delivery, message: Vec<u8>) {
        let room = self.quic.datagrams().max_size().unwrap_or(0);
        if delivery == Delivery::Reliable || message.len() > room {
            let length = u32::try_from(message.len()).unwrap_or(u32::MAX);
            self.unwritten.extend(length.to_be_bytes());
            self.unwritten.extend_from_slice(&message);
            return;
        }
        match self.datagrams.last_mut() {
            Some(last) if last.len() + message.len() <= room => last.extend(message),
            _ => self.datagrams.push(message),
        }
    }

    /// Gives `send` every packet that is ready. `instant` is `now` as quinn counts.
    pub fn transmit(
        &mut self,
        (now, instant): (Time, Instant),
        mut send: impl FnMut(&[u8]),
    ) -> Result<(), Failure> {
        if let Some(id) = self.sending.filter(|_| !self.unwritten.is_empty()) {
            // What flow control holds back goes when the peer has made room.
            let written = self.quic.send_stream(id).write(&self.unwritten);
            self.unwritten.advance(written.unwrap_or(0));
        }
        let (mut datagrams, mut packet) = (self.datagrams.drain(..), Vec::new());
        loop {
            let datagram = datagrams.next();
            let is_last = datagram.is_none();
            match (datagram, self.bypass.as_mut().filter(|it| it.is_needed())) {
                (Some(datagram), Some(bypass)) => send(&bypass.encrypt(&datagram)),
                (Some(datagram), None) => self.quic.datagrams().send(datagram.into(), false)?,
                (None, _) => {}
            }
            while let Some(transmit) = self.quic.poll_transmit(instant, 1, &mut packet) {
                send(&packet[..transmit.size]);
                packet.clear();
                (self.bypass.iter_mut()).for_each(|it| it.count_quic_packet(now));
            }
            if is_last {
                return Ok(());
            }
        }
    }
}

fn decode<M: DeserializeOwned>(
    mut datagram: &[u8],
    hand_in: &mut impl FnMut(M, usize),
) -> Result<(), Failure> {
    while !datagram.is_empty() {
        let (message, rest) = postcard::take_from_bytes(datagram)?;
        hand_in(message, datagram.len() - rest.len());
        datagram = rest;
    }
    Ok(())
}
