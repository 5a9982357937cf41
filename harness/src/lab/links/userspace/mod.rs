//! The userspace back end: a thread that holds each frame in the router until it is due.

pub mod delay_line;
mod engine;
mod ring;
mod sender;
mod spinning;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::thread::JoinHandle;

use anyhow::{Context, Result};
use fairlag_nodes::Time;
use nix::sys::eventfd::{EfdFlags, EventFd};

use super::{Books, Impairment};
use crate::lab::Namespace;
use crate::lab::vigil::Vigil;
use crate::link::Model;
use crate::topology::Network;
use engine::Engine;

/// How the harness speaks to the engine's thread.
struct Orders {
    /// What changes count from, in nanoseconds.
    origin: AtomicI64,
    stop: AtomicBool,
    /// Wakes the engine to see that it should stop.
    bell: EventFd,
}

pub(super) struct Running {
    orders: Arc<Orders>,
    thread: Option<JoinHandle<Result<Books>>>,
}

pub(super) fn start(
    network: &Network,
    seed: u64,
    router: &Namespace,
    vigil: Vigil,
) -> Result<Running> {
    let orders = Arc::new(Orders {
        origin: AtomicI64::new(Time::MAX.nanos()),
        stop: AtomicBool::new(false),
        bell: EventFd::from_flags(EfdFlags::EFD_CLOEXEC)?,
    });
    let model = Model::new(network, seed);
    let engine = router.enter(|| Engine::new(network, model, orders.clone()));
    let engine = engine.context("cannot open a packet socket in the router")?;
    let thread = std::thread::Builder::new().name("fairlag-links".into());
    let thread = Some(thread.spawn(move || engine.run(&vigil))?);
    Ok(Running { orders, thread })
}

impl Running {
    fn join(&mut self) -> Result<Books> {
        let thread = self.thread.take().context("the engine has stopped")?;
        self.orders.stop.store(true, Ordering::Relaxed);
        self.orders.bell.write(1)?;
        let books = thread.join().ok().context("the link engine crashed")?;
        books.context("the link engine failed")
    }
}

impl Impairment for Running {
    fn count_changes_from(&mut self, origin: Time) {
        self.orders.origin.store(origin.nanos(), Ordering::Relaxed);
    }

    fn stop(mut self: Box<Self>) -> Result<Books> {
        self.join()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        drop(self.join());
    }
}
