//! `--jobs`: processes that play lab cells side by side, each on CPUs of its own.
//!
//! A job is a fork of the sweep's process, and the init of a sandbox of its own, so it ends and reaps
//! only its own programs. It plays a cell with the same code as the sweep would, into the same
//! directory.

mod child;
mod protocol;

use std::collections::VecDeque;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, MutexGuard};

use anyhow::{Context, Result};
use fairlag_lab::sandbox::Inner;
use fairlag_lab::{cpus, framing};
use tempfile::TempDir;

pub use protocol::Order;

use super::progress::{Advance, Progress};
use crate::engine::lab;
use crate::results::{CellList, Store};
use child::Child;
use protocol::{Fault, Reply};

/// Dropping this ends them.
pub struct Jobs(Vec<Job>);

struct Job {
    cpus: Vec<usize>,
    socket: UnixStream,
    _sandbox: Inner,
}

/// The cells that no job has begun, and the errors of those that failed.
struct Queue {
    waiting: VecDeque<Order>,
    running: usize,
    failures: Vec<(usize, anyhow::Error)>,
}

/// For [`lab::Options::scratch`], which the jobs need.
pub fn scratch() -> Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    let builder = (builder.prefix("fairlag-jobs-")).permissions(Permissions::from_mode(0o700));
    (builder.tempdir()).context("--jobs needs a temporary directory; name another in TMPDIR")
}

impl Jobs {
    /// Forks a job for each set of CPUs, which will `play` its cells. Call it while no thread runs.
    pub fn start(
        cpu_sets: Vec<Vec<usize>>,
        lab: &lab::Options,
        store: &Store,
        play: impl Fn(Order, &Advance) -> Result<()>,
    ) -> Result<Self> {
        let count = cpu_sets.len();
        let start = |index: usize, cpus: Vec<usize>| -> Result<Job> {
            let (ours, theirs) = UnixStream::pair()?;
            let child = Child {
                number: index + 1,
                cpus: &cpus,
                lab,
                store,
                socket: theirs,
            };
            let sandbox = Inner::start((index, count), |ready| child.serve(ready, &play))?;
            // Only then does the job's end close its socket.
            drop(child);
            let job = Job {
                cpus,
                socket: ours,
                _sandbox: sandbox,
            };
            job.await_end(&|_| ())??;
            Ok(job)
        };
        let jobs = cpu_sets.into_iter().enumerate().map(|(index, cpus)| {
            start(index, cpus).with_context(|| format!("cannot start job {}", index + 1))
        });
        Ok(Self(jobs.collect::<Result<_>>()?))
    }

    /// Hands each order in turn to the next job that is free. Once a cell has failed no other
    /// begins, but those that are running are finished and kept. Of several errors it gives that of
    /// the earliest cell, as one job would.
    pub fn play(&self, orders: Vec<Order>, list: CellList, progress: &Progress) -> Result<()> {
        let queue = Mutex::new(Queue {
            waiting: orders.into(),
            running: 0,
            failures: Vec::new(),
        });
        let lock = || queue.lock().expect("no thread panics with this lock");
        std::thread::scope(|scope| {
            for job in &self.0 {
                scope.spawn(|| job.work_off(lock, list, progress));
            }
        });
        let failures = std::mem::take(&mut lock().failures);
        match failures.into_iter().min_by_key(|it| it.0) {
            Some((_, error)) => Err(error),
            None => list.store.refresh(),
        }
    }
}

impl Job {
    fn work_off<'a>(
        &self,
        queue: impl Fn() -> MutexGuard<'a, Queue>,
        list: CellList,
        progress: &Progress,
    ) {
        // This thread wakes for the job's reports, which should disturb no other job.
        let _ = cpus::confine_to(&self.cpus);
        let next = || queue().begin();
        while let Some(order) = next() {
            let cell = &list.cells[order.index];
            let outcome = self.play(&order, cell, progress);
            let mut queue = queue();
            queue.running -= 1;
            if let Err(error) = outcome {
                if queue.failures.is_empty() && queue.running > 0 {
                    progress.note(&format!(
                        "cell {cell} failed; waiting for the other cells that have begun"
                    ));
                }
                queue.waiting.clear();
                queue.failures.push((order.index, error));
            }
        }
    }

    fn play(&self, order: &Order, cell: &str, progress: &Progress) -> Result<()> {
        let progress = progress.begin(cell);
        // A job that has died is noticed when its socket ends.
        drop(framing::write(&self.socket, order));
        let end = self.await_end(&|share| progress.advance(share));
        end.with_context(|| format!("cell {cell} failed"))??;
        progress.finish();
        Ok(())
    }

    /// The inner error is the one that the job reports.
    fn await_end(&self, advance: &Advance) -> Result<Result<(), Fault>> {
        loop {
            let reply = framing::read(&self.socket).ok();
            match reply.context("the process of its job was killed or crashed")? {
                Reply::Advanced(share) => advance(share),
                Reply::Ended(outcome) => return Ok(outcome),
            }
        }
    }
}

impl Queue {
    fn begin(&mut self) -> Option<Order> {
        self.waiting.pop_front().inspect(|_| self.running += 1)
    }
}
