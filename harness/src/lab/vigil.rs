//! Keeps the CPUs of a shared virtual machine awake while timing matters.
//!
//! A CPU that goes idle is handed back to the host, and a busy host can take milliseconds to return
//! it. Threads at `SCHED_IDLE` prevent that, and give way to anything else at once.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::thread::Thread;

use fairlag_nodes::Time;
use fairlag_nodes::quic::monotonic;
use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::unistd::Pid;

use super::system;

/// A larger machine has no need to burn all its CPUs for a few dozen nodes.
const MOST_CPUS: usize = 8;

/// Costs nothing except as `keep_until` asks, and ends when it is dropped.
pub struct Vigil {
    orders: Arc<Orders>,
    keepers: Vec<Thread>,
}

#[derive(Default)]
struct Orders {
    /// On the monotonic clock, in nanoseconds.
    until: AtomicI64,
    is_over: AtomicBool,
}

impl Vigil {
    pub fn new() -> Self {
        let orders = Arc::new(Orders::default());
        let keepers = cpus_to_keep().into_iter().filter_map(|cpu| {
            let orders = orders.clone();
            let keeper = std::thread::Builder::new().name("fairlag-vigil".into());
            let keeper = keeper.spawn(move || keep(cpu, &orders)).ok()?;
            Some(keeper.thread().clone())
        });
        let keepers = keepers.collect();
        Self { orders, keepers }
    }

    pub fn keep_until(&self, end: Time) {
        self.orders.until.store(end.nanos(), Ordering::Relaxed);
        self.keepers.iter().for_each(Thread::unpark);
    }
}

impl Drop for Vigil {
    fn drop(&mut self) {
        self.orders.is_over.store(true, Ordering::Relaxed);
        self.keepers.iter().for_each(Thread::unpark);
    }
}

fn keep(cpu: usize, orders: &Orders) {
    let mut only = CpuSet::new();
    let pinned = (only.set(cpu)).and_then(|()| sched_setaffinity(Pid::from_raw(0), &only));
    if pinned.is_err() || !system::run_when_idle() {
        return;
    }
    // No `spin_loop`: a host takes that hint as leave to run somebody else.
    while !orders.is_over.load(Ordering::Relaxed) {
        if monotonic().nanos() >= orders.until.load(Ordering::Relaxed) {
            std::thread::park();
        }
    }
}

fn cpus_to_keep() -> Vec<usize> {
    let ours = sched_getaffinity(Pid::from_raw(0)).unwrap_or_default();
    let cpus: Vec<_> = (0..CpuSet::count())
        .filter(|&it| ours.is_set(it) == Ok(true))
        .collect();
    // Under a quota, spinning would get the nodes throttled.
    let has_quota = !std::thread::available_parallelism().is_ok_and(|it| it.get() == cpus.len());
    let is_shared = std::fs::read_to_string("/proc/stat").is_ok_and(|it| has_lost_time(&it));
    match is_shared && !has_quota && cpus.len() <= MOST_CPUS {
        true => cpus,
        false => Vec::new(),
    }
}

/// Whether the host has withheld the CPUs for over a thousandth of the time that they have worked.
fn has_lost_time(stat: &str) -> bool {
    let ticks = stat
        .split_whitespace()
        .skip(1)
        .map_while(|it| it.parse().ok());
    match ticks.collect::<Vec<u64>>()[..] {
        [user, nice, system, _, _, _, _, stolen, ..] => stolen * 1000 > user + nice + system,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_stolen_time_marks_a_shared_machine() {
        assert!(has_lost_time("cpu  900 0 100 5000 7 0 3 2 0 0\ncpu0 1 2"));
        assert!(!has_lost_time("cpu  900 0 100 5000 7 9 3 0 0 0\ncpu0 1 2"));
    }
}
