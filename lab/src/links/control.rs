//! A back end's thread, and how the lab speaks to it.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use anyhow::{Context, Result, anyhow};
use fairlag_net::Time;
use fairlag_net::network::Change;
use nix::sys::eventfd::{EfdFlags, EventFd};

use super::LinkStats;
use crate::lateness::Lateness;
use crate::system::{self, Priority};

pub enum Request {
    /// The changes count from this reading of the monotonic clock.
    CountChangesFrom(Time),
    /// These take the place of the changes that come later than the first of them.
    ReplaceChanges(Vec<Change>),
    /// From now on the hosts are to get no frame that stands for several packets.
    KeepPacketsApart,
    Report,
}

/// The answer to every request: [`LinkStats`] so far, in brief.
pub struct Report {
    pub lateness: Option<Lateness>,
    pub overloaded: u64,
}

/// The thread's end. It answers a request once that has taken effect, and stops when no more can
/// come.
pub struct Control {
    pub requests: Receiver<(Request, Sender<Report>)>,
    /// Becomes readable after either event.
    pub waker: Arc<EventFd>,
}

/// Starts a thread of the links, at their priority.
pub fn spawn<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<JoinHandle<T>> {
    let thread = std::thread::Builder::new().name("fairlag-links".into());
    Ok(thread.spawn(move || {
        system::run_in_real_time(Priority::Links);
        work()
    })?)
}

/// A back end at work in one lab. Dropping it stops it.
pub struct Running {
    requests: Sender<(Request, Sender<Report>)>,
    waker: Arc<EventFd>,
    thread: Mutex<Option<JoinHandle<Result<LinkStats>>>>,
}

impl Running {
    /// The thread inherits the current namespace.
    pub fn spawn(work: impl FnOnce(Control) -> Result<LinkStats> + Send + 'static) -> Result<Self> {
        let (sender, requests) = channel();
        let waker = Arc::new(EventFd::from_flags(EfdFlags::EFD_CLOEXEC)?);
        let control = Control {
            requests,
            waker: waker.clone(),
        };
        let thread = spawn(move || work(control))?;
        Ok(Self {
            requests: sender,
            waker,
            thread: Mutex::new(Some(thread)),
        })
    }

    /// Gives nothing if the thread has failed.
    pub fn ask(&self, request: Request) -> Option<Report> {
        let (sender, answer) = channel();
        self.requests.send((request, sender)).ok()?;
        self.waker.write(1).ok()?;
        answer.recv().ok()
    }

    /// Why [`Self::ask`] gave nothing.
    pub fn failure(&self) -> anyhow::Error {
        (self.join().err()).unwrap_or_else(|| anyhow!("the links have stopped"))
    }

    pub fn stop(&mut self) -> Result<LinkStats> {
        // Drops the only sender that the thread listens to.
        self.requests = channel().0;
        self.waker.write(1)?;
        self.join()
    }

    fn join(&self) -> Result<LinkStats> {
        let thread = self.thread.lock().ok().and_then(|mut it| it.take());
        let stats = thread.context("the links have stopped")?.join();
        (stats.ok().context("the links' thread crashed")?).context("the links failed")
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        drop(self.stop());
    }
}
