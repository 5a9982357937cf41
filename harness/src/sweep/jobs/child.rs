//! A job as it sees itself, in its own process.

use std::os::unix::net::UnixStream;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use fairlag_lab::{cpus, framing};

use super::protocol::{Order, Reply};
use crate::engine::lab::{self, Captures};
use crate::results::Store;
use crate::sweep::progress::Advance;

/// The least time between two reports of progress.
const PAUSE: Duration = Duration::from_millis(250);

pub struct Child<'a> {
    /// From 1.
    pub number: usize,
    pub cpus: &'a [usize],
    pub lab: &'a lab::Options,
    pub store: &'a Store,
    pub socket: UnixStream,
}

impl Child<'_> {
    /// Plays what it is told to, for as long as the sweep listens.
    pub fn serve(&self, sandbox: Result<()>, play: impl Fn(Order, &Advance) -> Result<()>) {
        let last_report = Mutex::new(Instant::now());
        let advance = |share| {
            let mut last = last_report.lock().expect("no thread panics with this lock");
            if last.elapsed() >= PAUSE {
                *last = Instant::now();
                drop(self.reply(Reply::Advanced(share)));
            }
        };
        let mut outcome = sandbox.and_then(|()| self.settle());
        while self
            .reply(Reply::Ended(outcome.map_err(Into::into)))
            .is_ok()
            && let Ok(order) = framing::read(&self.socket)
        {
            // Another job may have played this cell before.
            let refreshed = self.stores().try_for_each(Store::refresh);
            outcome = refreshed.and_then(|()| play(order, &advance));
        }
    }

    /// Takes its own CPUs and temporary directory, and shares the stores with the other jobs.
    fn settle(&self) -> Result<()> {
        cpus::confine_to(self.cpus).context("cannot keep to its CPUs")?;
        let scratch = (self.lab.scratch.as_ref()).context("it has no temporary directory")?;
        let lock = scratch.path().join("lock");
        self.stores().for_each(|it| it.share(&lock));
        if let Some(launcher) = &self.lab.launcher {
            let own = scratch.path().join(self.number.to_string());
            std::fs::create_dir(&own).with_context(|| format!("cannot make {}", own.display()))?;
            launcher.join_job(self.number, own);
        }
        Ok(())
    }

    fn stores(&self) -> impl Iterator<Item = &Store> {
        let captures = self.lab.captures.iter().map(Captures::store);
        captures.chain([self.store])
    }

    fn reply(&self, reply: Reply) -> Result<()> {
        framing::write(&self.socket, &reply)
    }
}
