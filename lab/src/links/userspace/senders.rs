//! The threads that help the engine to send a burst. They sleep at all other times.

use std::os::fd::OwnedFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{JoinHandle, available_parallelism};

use anyhow::Result;
use procfs::KernelVersion;

use super::datagrams;
use super::outbox::{Due, Outbox, Sent};
use super::transmit::{self, BATCH, Message};
use crate::links::control;
use crate::system::monotonic;

/// With the engine's own.
const MOST_THREADS: usize = 4;
/// Another thread is woken for this many frames. Fewer take no longer to send than it takes to wake.
const WORTH_WAKING: usize = 6;
/// The engine's own thread has this number.
const ENGINE: usize = 0;

pub struct Senders {
    shared: Arc<Shared>,
    others: Vec<JoinHandle<()>>,
    batch: Vec<Due>,
}

struct Shared {
    socket: OwnedFd,
    outbox: Mutex<Outbox>,
    joins_datagrams: AtomicBool,
    /// Linux takes joined datagrams from version 6.2 on.
    has_refused_to_join: AtomicBool,
    is_over: AtomicBool,
}

impl Senders {
    pub fn start(socket: OwnedFd, hosts: usize) -> Result<Self> {
        let threads = threads_for(available_parallelism()?.get(), KernelVersion::current()?);
        let mut senders = Self {
            shared: Arc::new(Shared {
                socket,
                outbox: Mutex::new(Outbox::new(hosts, threads)),
                joins_datagrams: AtomicBool::new(false),
                has_refused_to_join: AtomicBool::new(false),
                is_over: AtomicBool::new(false),
            }),
            others: Vec::new(),
            batch: Vec::new(),
        };
        for thread in 1..threads {
            let shared = senders.shared.clone();
            (senders.others).push(control::spawn(move || shared.assist(thread))?);
        }
        Ok(senders)
    }

    pub fn outbox(&self) -> MutexGuard<'_, Outbox> {
        self.shared.outbox()
    }

    /// Sends the engine's share of the outbox, and says how many frames that was.
    pub fn send(&mut self, joins_datagrams: bool) -> usize {
        (self.shared.joins_datagrams).store(joins_datagrams, Ordering::Relaxed);
        let free = self.shared.outbox().claim(ENGINE, &mut self.batch);
        for other in self.others.iter().take(free / WORTH_WAKING) {
            other.thread().unpark();
        }
        self.shared.send(&mut self.batch)
    }

    /// Returns once the other threads have ended.
    pub fn stop(&mut self) {
        self.shared.is_over.store(true, Ordering::Relaxed);
        for other in self.others.drain(..) {
            other.thread().unpark();
            drop(other.join());
        }
    }
}

impl Drop for Senders {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Shared {
    fn outbox(&self) -> MutexGuard<'_, Outbox> {
        self.outbox.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn send(&self, batch: &mut Vec<Due>) -> usize {
        let count = batch.len();
        if count > 0 {
            let refused = self.transmit(batch);
            let (mut outbox, at) = (self.outbox(), monotonic());
            let frames = batch.drain(..).zip(refused);
            outbox.finish(frames.map(|((due, frame), is_dropped)| Sent {
                due,
                frame,
                at,
                is_dropped,
            }));
        }
        count
    }

    /// Says which frames the kernel refused.
    fn transmit(&self, batch: &[Due]) -> [bool; BATCH] {
        let is_set = |flag: &AtomicBool| flag.load(Ordering::Relaxed);
        let joins = is_set(&self.joins_datagrams) && !is_set(&self.has_refused_to_join);
        let runs = batch.chunk_by(|(_, a), (_, b)| {
            joins && a.direction == b.direction && datagrams::can_join(&a.bytes, &b.bytes)
        });
        let (runs, messages): (Vec<_>, Vec<_>) = runs.map(|it| (it, message(it))).unzip();
        let (mut refused, mut place) = ([false; BATCH], 0);
        for (run, is_refused) in runs
            .into_iter()
            .zip(transmit::send(&self.socket, &messages))
        {
            refused[place] = is_refused;
            if is_refused && run.len() > 1 {
                let singly: Vec<_> = run.chunks(1).map(message).collect();
                let again = &transmit::send(&self.socket, &singly)[..run.len()];
                refused[place..][..run.len()].copy_from_slice(again);
                (self.has_refused_to_join).fetch_or(!again.contains(&true), Ordering::Relaxed);
            }
            place += run.len();
        }
        refused
    }

    fn assist(&self, thread: usize) {
        let mut batch = Vec::new();
        while !self.is_over.load(Ordering::Relaxed) {
            self.outbox().claim(thread, &mut batch);
            if self.send(&mut batch) == 0 {
                std::thread::park();
            }
        }
    }
}

/// A larger machine keeps half of its CPUs for the programs, which must read the burst.
fn threads_for(cpus: usize, kernel: KernelVersion) -> usize {
    // Older kernels may leave a frame to `ksoftirqd`, and another CPU's frame would then overtake it.
    if kernel < KernelVersion::new(6, 5, 0) {
        return 1;
    }
    (cpus / 2).clamp(2, MOST_THREADS).min(cpus)
}

/// For one frame, or for datagrams that can be joined.
fn message(run: &[Due]) -> Message<'_> {
    let first = &run[0].1;
    let (start, rest, offload) = if run.len() == 1 {
        (
            (&first.bytes).into(),
            first.payload().into(),
            first.offload(),
        )
    } else {
        let joined = datagrams::join(run.iter().map(|it| &*it.1.bytes));
        let (headers, payload, offload) = joined.expect("a batch of datagrams fits one frame");
        (headers.into(), payload.into(), offload)
    };
    Message {
        to: first.direction.1,
        start,
        rest,
        offload,
    }
}
