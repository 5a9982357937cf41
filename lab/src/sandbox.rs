//! Puts this process where nothing that it starts can outlive it or reach the machine's network.
//!
//! The process forks. The child carries on as init of a new PID namespace, so when it ends the
//! kernel kills all that it started, and it ends when its parent does. The parent only waits.

use std::fs::File;
use std::os::fd::AsFd;
use std::time::Duration;

use anyhow::{Context, Result};
use nix::errno::Errno;
use nix::mount::{MsFlags, mount};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sched::{CloneFlags, setns, unshare};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{SigSet, SigmaskHow, Signal, kill, killpg};
use nix::sys::signalfd::{SignalFd, siginfo};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{self, ForkResult, Gid, Pid, Uid};

use crate::namespace::{self, not_allowed};
use crate::system;

/// What Ctrl-C does.
#[derive(Clone, Copy)]
pub enum Interrupt {
    /// Ends everything. The caller is then to print this.
    Ends(&'static str),
    /// Is the business of a program in the sandbox, as are the other signals that end programs.
    /// They stay blocked there, to be read from a descriptor.
    IsPassedOn,
}

impl Interrupt {
    pub fn signals(self) -> SigSet {
        let always = Signal::SIGINT | Signal::SIGTERM | Signal::SIGCHLD;
        match self {
            Self::Ends(_) => always,
            Self::IsPassedOn => always | Signal::SIGHUP | Signal::SIGQUIT,
        }
    }
}

/// Which signal this is, and whether it is a key of the terminal, which a whole group receives.
pub fn identify(received: &siginfo) -> Result<(Signal, bool)> {
    let signal = Signal::try_from(received.ssi_signo.cast_signed())?;
    let is_key = matches!(signal, Signal::SIGINT | Signal::SIGQUIT);
    Ok((signal, is_key && received.ssi_code == libc::SI_KERNEL))
}

/// Which process [`enter`] has returned in.
pub enum Side {
    Inside(Sandbox),
    /// The caller, once the sandbox has exited with this status.
    Exited(i32),
    /// The caller, once this signal has ended the sandbox.
    Interrupted(Signal, &'static str),
}

/// Shows that this process is the sandbox's init.
pub struct Sandbox {
    /// Whether it took a user namespace of its own to make it.
    pub(crate) has_user_namespace: bool,
}

/// Returns twice: at once in the sandbox, and in the caller when that has ended. Call it before
/// any thread starts.
pub fn enter(interrupt: Interrupt) -> Result<Side> {
    let has_user_namespace = match namespace::create(namespace::NETWORK) {
        Err(error) if error.is::<Errno>() => {
            enter_user_namespace().with_context(not_allowed)?;
            namespace::create(namespace::NETWORK)?;
            true
        }
        result => result.map(|()| false)?,
    };
    namespace::create(namespace::PROCESSES)?;
    let signals = interrupt.signals();
    let unblocked = signals.thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    let (parent_lives, held_by_parent) = std::io::pipe()?;
    if let ForkResult::Parent { child } = system::fork()? {
        let ending = wait_for(child, &signals, interrupt);
        reclaim_terminal();
        return ending;
    }
    drop(held_by_parent);
    if let Interrupt::Ends(_) = interrupt {
        unblocked.thread_set_mask()?;
    }
    // Any later change of this thread's ids would clear the signal.
    nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?;
    let mut closed = [PollFd::new(parent_lives.as_fd(), PollFlags::POLLIN)];
    anyhow::ensure!(poll(&mut closed, PollTimeout::ZERO)? == 0, "interrupted");

    // Each host is held by a descriptor, and each node by two.
    let (_, most) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, most.min(1 << 16), most)?;
    mount_own_proc()?;
    Ok(Side::Inside(Sandbox { has_user_namespace }))
}

/// Enters a mount namespace whose `/proc` shows this PID namespace.
fn mount_own_proc() -> Result<()> {
    namespace::create(namespace::MOUNTS)?;
    let none = None::<&str>;
    mount(none, "/", none, MsFlags::MS_REC | MsFlags::MS_SLAVE, none).with_context(not_allowed)?;
    // Containers that mask parts of /proc refuse a new one. The old one then serves, though it
    // numbers processes as they are seen from outside.
    let flags = MsFlags::MS_NOSUID | MsFlags::MS_NODEV | MsFlags::MS_NOEXEC;
    let _ = mount(Some("proc"), "/proc", Some("proc"), flags, none);
    Ok(())
}

/// A sandbox within this one. Its init can neither signal nor reap any process but its own.
/// Dropping this ends it, and all that it started.
pub struct Inner(Pid);

impl Inner {
    /// Forks the sandbox's init, as the one with this `index` among `count`. The child does `work`,
    /// which is told whether its sandbox is ready, and then exits. Call it while no thread runs.
    pub fn start((index, count): (usize, usize), work: impl FnOnce(Result<()>)) -> Result<Self> {
        assert_eq!(std::process::id(), 1, "only a sandbox has inner ones");
        await_ended_threads();
        let own = File::open("/proc/self/ns/pid").context("cannot open the PID namespace")?;
        namespace::create(namespace::PROCESSES)?;
        let ForkResult::Parent { child } = system::fork()? else {
            work(mount_own_proc().map(|()| number_processes_apart(index, count)));
            std::process::exit(0);
        };
        let inner = Self(child);
        // Until then this process could start no thread, and its next child would join this one.
        setns(own, CloneFlags::CLONE_NEWPID).context("cannot return to the PID namespace")?;
        Ok(inner)
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        let _ = kill(self.0, Signal::SIGKILL).and_then(|()| waitpid(self.0, None));
    }
}

/// The kernel lists a thread for a moment after it has been joined.
fn await_ended_threads() {
    let has_others = || std::fs::read_dir("/proc/self/task").is_ok_and(|it| it.count() > 1);
    for _ in (0..5000).take_while(|_| has_others()) {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Programs name files after their process id, and each PID namespace would count from 2. Not every
/// kernel has this setting.
fn number_processes_apart(index: usize, count: usize) {
    if let Ok(most) = procfs::sys::kernel::pid_max() {
        let last = most as usize / count * index;
        let _ = std::fs::write("/proc/sys/kernel/ns_last_pid", last.to_string());
    }
}

/// Gives an ordinary user the right to make the other namespaces.
fn enter_user_namespace() -> Result<()> {
    let (user, group) = (unistd::geteuid(), unistd::getegid());
    unshare(CloneFlags::CLONE_NEWUSER)?;
    std::fs::write("/proc/self/setgroups", "deny")?;
    std::fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    std::fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    Ok(())
}

fn wait_for(child: Pid, signals: &SigSet, interrupt: Interrupt) -> Result<Side> {
    let signals = SignalFd::new(signals)?;
    loop {
        let Some(received) = signals.read_signal()? else {
            continue;
        };
        match (identify(&received)?, interrupt) {
            ((Signal::SIGCHLD, _), _) | ((_, true), Interrupt::IsPassedOn) => {}
            ((signal, false), Interrupt::IsPassedOn) => kill(child, signal)?,
            ((signal, _), Interrupt::Ends(hint)) => {
                kill(child, Signal::SIGKILL)?;
                waitpid(child, None)?;
                return Ok(Side::Interrupted(signal, hint));
            }
        }
        match waitpid(child, Some(WaitPidFlag::WNOHANG))? {
            WaitStatus::Exited(_, status) => return Ok(Side::Exited(status)),
            WaitStatus::Signaled(_, signal, _) => anyhow::bail!("the lab was ended by {signal}"),
            _ => {}
        }
    }
}

/// A shell in the sandbox cannot hand the terminal back to a process group outside it.
fn reclaim_terminal() {
    let terminal = std::io::stdin();
    let is_gone = |group| killpg(group, None) == Err(Errno::ESRCH);
    if unistd::tcgetpgrp(&terminal).is_ok_and(is_gone) {
        let blocked = SigSet::from(Signal::SIGTTOU).thread_block();
        let _ = blocked.and_then(|()| unistd::tcsetpgrp(&terminal, unistd::getpgrp()));
    }
}

/// Who typed `sudo`, if that is how we came to be root.
pub fn invoking_user() -> Option<(Uid, Gid)> {
    let id = |name| std::env::var(name).ok()?.parse().ok();
    let ids = (
        Uid::from_raw(id("SUDO_UID")?),
        Gid::from_raw(id("SUDO_GID")?),
    );
    unistd::geteuid().is_root().then_some(ids)
}

/// Under sudo, makes every file that this thread and later ones create belong to the invoking user
/// from its first moment, so that not even `kill -9` leaves one to root.
pub fn write_as_invoking_user() -> Result<()> {
    let Some((user, group)) = invoking_user() else {
        return Ok(());
    };
    let change = || {
        unistd::setfsgid(group);
        unistd::setfsuid(user);
    };
    system::keeping_capabilities(change).context("cannot write files as the user who ran sudo")
}

/// Under sudo, keeps `work` from the files that only root may read, since the user can ask a running
/// lab for it without sudo.
pub(crate) fn reading_as_invoking_user<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let Some((user, _)) = invoking_user() else {
        return work();
    };
    let confined = || {
        // Leaving root's id takes the capabilities over files from this thread alone.
        unistd::setfsuid(Uid::from_raw(0));
        unistd::setfsuid(user);
        work()
    };
    let outcome = std::thread::scope(|scope| scope.spawn(confined).join());
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
