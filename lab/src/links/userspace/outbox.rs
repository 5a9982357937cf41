//! The frames that are due, which several threads send. Has no socket and no clock.
//!
//! Sending costs far more than all else, since the receiver's kernel does its work within the
//! call. So in a burst each thread takes a group of hosts. It has them to itself until it has sent
//! their frames, which therefore stay in order.

use fairlag_net::Time;

use super::frame::Frame;
use super::transmit::BATCH;

/// A frame, and when it was due.
pub type Due = (Time, Frame);

pub struct Sent {
    pub due: Time,
    pub frame: Frame,
    /// When the kernel had taken it, or when it was dropped.
    pub at: Time,
    pub is_dropped: bool,
}

pub struct Outbox {
    threads: usize,
    waiting: Vec<Due>,
    /// By host, the thread that is sending to it.
    senders: Vec<Option<usize>>,
    /// For the engine to count.
    pub sent: Vec<Sent>,
}

impl Outbox {
    pub fn new(hosts: usize, threads: usize) -> Self {
        Self {
            threads,
            waiting: Vec::new(),
            senders: vec![None; hosts],
            sent: Vec::new(),
        }
    }

    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }

    /// How many more frames may wait here. The rest wait in the model.
    pub fn room(&self) -> usize {
        self.threads * BATCH - self.waiting.len()
    }

    pub fn add(&mut self, frames: impl Iterator<Item = Due>) {
        self.waiting.extend(frames);
    }

    /// Moves a thread's share of the frames to its empty `batch`, and says how many of the rest
    /// another thread could send now.
    pub fn claim(&mut self, thread: usize, batch: &mut Vec<Due>) -> usize {
        let share = self.waiting.len().div_ceil(self.threads);
        let (mut taken, mut free) = (0, 0);
        batch.extend(self.waiting.extract_if(.., |(_, frame)| {
            let sender = &mut self.senders[frame.direction.1.index()];
            if sender.is_none() && taken < share {
                *sender = Some(thread);
            }
            let is_taken = *sender == Some(thread) && taken < BATCH;
            taken += usize::from(is_taken);
            free += usize::from(sender.is_none());
            is_taken
        }));
        free
    }

    /// Takes back a whole batch, which frees its hosts.
    pub fn finish(&mut self, batch: impl Iterator<Item = Sent>) {
        for sent in batch {
            self.senders[sent.frame.direction.1.index()] = None;
            self.sent.push(sent);
        }
    }
}
