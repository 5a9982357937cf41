//! Keeps the CPUs of a shared virtual machine awake while timing matters.
//!
//! A CPU that goes idle is handed back to the host, and a busy host can take milliseconds to return
//! it. Threads at `SCHED_IDLE` prevent that, and give way at once to anything else in their
//! cgroup. Against other cgroups they count as any other load does.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::thread::Thread;

use fairlag_net::Time;
use procfs::{CpuTime, CurrentSI, KernelStats};
use serde::{Deserialize, Serialize};

use crate::cpus;
use crate::system::{self, monotonic};

/// A larger machine has no need to burn all its CPUs for a few dozen nodes.
const MOST_CPUS: usize = 8;

/// The value of `--keep-awake`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum KeepAwakeMode {
    /// On a small, shared virtual machine, while timing matters
    #[default]
    Auto,
    /// On any machine, for as long as the network is up
    On,
    /// Never
    Off,
}

/// What a [`KeepAwakeMode`] comes to on this machine.
#[derive(Clone, Copy)]
pub(crate) enum Spinning {
    Never,
    OnRequest,
    Always,
}

impl From<KeepAwakeMode> for Spinning {
    fn from(mode: KeepAwakeMode) -> Self {
        match mode {
            KeepAwakeMode::On => Self::Always,
            KeepAwakeMode::Auto if suits_this_machine() => Self::OnRequest,
            KeepAwakeMode::Auto | KeepAwakeMode::Off => Self::Never,
        }
    }
}

/// A lab's one set of threads, which all its clones share. They cost nothing except as
/// [`Self::keep_until`] asks, and end with the last clone.
#[derive(Clone)]
pub struct KeepAwake(Arc<Keepers>);

struct Keepers {
    control: Arc<Control>,
    threads: Vec<Thread>,
}

struct Control {
    /// On the monotonic clock, in nanoseconds.
    until: AtomicI64,
    is_over: AtomicBool,
}

impl KeepAwake {
    /// Starts a thread on each CPU that the calling thread may use.
    pub(crate) fn start(spinning: Spinning) -> Self {
        let (cpus, until) = match spinning {
            Spinning::Never => (Vec::new(), i64::MAX),
            Spinning::OnRequest => (cpus::allowed(), 0),
            Spinning::Always => (cpus::allowed(), i64::MAX),
        };
        let control = Arc::new(Control {
            until: until.into(),
            is_over: false.into(),
        });
        let threads = cpus.into_iter().filter_map(|cpu| {
            let control = control.clone();
            let keeper = std::thread::Builder::new().name("fairlag-awake".into());
            let keeper = keeper.spawn(move || keep(cpu, &control)).ok()?;
            Some(keeper.thread().clone())
        });
        let threads = threads.collect();
        Self(Arc::new(Keepers { control, threads }))
    }

    /// Keeps the CPUs awake at least until `end`. It makes a system call only to wake a thread that
    /// has stopped spinning.
    pub fn keep_until(&self, end: Time) {
        let (until, end) = (&self.0.control.until, end.nanos());
        // Reading first spares the spinning threads a write to the line that they are watching.
        if until.load(Ordering::Relaxed) < end && until.fetch_max(end, Ordering::Relaxed) < end {
            self.0.wake();
        }
    }
}

impl Keepers {
    fn wake(&self) {
        self.threads.iter().for_each(Thread::unpark);
    }
}

impl Drop for Keepers {
    fn drop(&mut self) {
        self.control.is_over.store(true, Ordering::Relaxed);
        self.wake();
    }
}

fn keep(cpu: usize, control: &Control) {
    // A killed process keeps its files, and their locks, until its last thread has run. On a busy
    // machine this one may not run for seconds.
    #[expect(unsafe_code, reason = "nix does not wrap close_range")]
    // SAFETY: this thread has no use for any descriptor.
    unsafe {
        system::leave_descriptors();
    }
    if cpus::confine_to(&[cpu]).is_err() || !system::run_when_idle() {
        return;
    }
    // No `spin_loop`: a host takes that hint as leave to run somebody else.
    while !control.is_over.load(Ordering::Relaxed) {
        if monotonic().nanos() >= control.until.load(Ordering::Relaxed) {
            std::thread::park();
        }
    }
}

/// Whether `auto` keeps the CPUs awake here.
pub fn suits_this_machine() -> bool {
    let product = std::fs::read_to_string("/sys/class/dmi/id/product_name");
    let cpus = cpus::allowed().len();
    // Under a quota, spinning would get the nodes throttled.
    let has_quota = !std::thread::available_parallelism().is_ok_and(|it| it.get() == cpus);
    KernelStats::current().is_ok_and(|it| has_lost_time(&it.total))
        && !has_quota
        && cpus <= MOST_CPUS
        && !is_burstable(&product.unwrap_or_default())
}

/// Whether this is an instance type of EC2, such as `t3.micro`, whose CPU time costs credits.
fn is_burstable(product: &str) -> bool {
    matches!(product.as_bytes(), [b't', b'0'..=b'9', rest @ ..] if rest.contains(&b'.'))
}

/// Whether the host has withheld the CPUs for over a thousandth of the time that they have worked.
fn has_lost_time(ticks: &CpuTime) -> bool {
    ticks.steal.unwrap_or(0) * 1000 > ticks.user + ticks.nice + ticks.system
}

#[cfg(test)]
mod tests {
    use procfs::FromReadSI;

    use super::*;

    #[test]
    fn no_holder_shortens_another_s_request() {
        let first = KeepAwake::start(Spinning::OnRequest);
        let (second, at) = (first.clone(), Time::from_nanos);
        let until = || first.0.control.until.load(Ordering::Relaxed);
        first.keep_until(at(20));
        std::thread::scope(|scope| drop(scope.spawn(|| second.keep_until(at(10)))));
        assert_eq!(until(), 20);
        second.keep_until(at(30));
        assert_eq!(until(), 30);
    }

    #[test]
    fn clones_share_one_thread_for_each_cpu_until_the_last_is_dropped() {
        let first = KeepAwake::start(Spinning::OnRequest);
        let (second, control) = (first.clone(), first.0.control.clone());
        assert_eq!(second.0.threads.len(), cpus::allowed().len());
        drop(first);
        assert!(!control.is_over.load(Ordering::Relaxed));
        drop(second);
        assert!(control.is_over.load(Ordering::Relaxed));
    }

    #[test]
    fn only_stolen_time_marks_a_shared_machine() {
        let is_shared = |ticks| {
            let stat = format!("cpu  {ticks}\nctxt 1\nbtime 1\nprocesses 1\n");
            let stat = KernelStats::from_read(stat.as_bytes(), procfs::current_system_info());
            has_lost_time(&stat.unwrap().total)
        };
        assert!(is_shared("900 0 100 5000 7 0 3 2 0 0"));
        assert!(!is_shared("900 0 100 5000 7 9 3 0 0 0"));
    }

    #[test]
    fn only_the_t_family_of_ec2_is_known_to_be_burstable() {
        assert!(
            ["t3.micro\n", "t3a.large", "t4g.nano"]
                .into_iter()
                .all(is_burstable)
        );
        assert!(
            !["c7i.large", "trn1.2xlarge", "t480", ""]
                .into_iter()
                .any(is_burstable)
        );
    }
}
