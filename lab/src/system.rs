//! The system calls that nix does not wrap.

#![expect(unsafe_code, reason = "each wrapper gives its own")]

use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::Context;
use fairlag_net::Time;
use nix::errno::Errno;
use nix::sys::time::TimeValLike;
use nix::unistd::{ForkResult, Pid};

/// The clock on which the lab keeps all its times.
pub fn monotonic() -> Time {
    let now = nix::time::ClockId::CLOCK_MONOTONIC.now();
    Time::from_nanos(now.expect("Linux has this clock").num_nanoseconds())
}

/// Gives freed memory back to the kernel. glibc would keep it for the thread that had it.
pub fn release_free_memory() {
    // SAFETY: the call takes no pointer, and may be made at any time.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Real-time priorities. Packets must move before nodes can act on them.
#[derive(Clone, Copy)]
pub enum Priority {
    Node = 10,
    Links = 20,
}

/// Asks for `SCHED_FIFO` for this thread alone, and says whether it was granted. Without it, the
/// thread's timers at least lose their slack.
pub fn run_in_real_time(priority: Priority) -> bool {
    let _ = nix::sys::prctl::set_timerslack(1);
    set_scheduler(libc::SCHED_FIFO | libc::SCHED_RESET_ON_FORK, priority as _)
}

/// Lets the calling thread run only when nothing else would, and says whether that worked.
pub fn run_when_idle() -> bool {
    set_scheduler(libc::SCHED_IDLE, 0)
}

/// The raw call, since musl's wrapper always fails.
fn set_scheduler(policy: libc::c_int, priority: libc::c_int) -> bool {
    // SAFETY: the kernel's `sched_param` is one integer, which it only reads.
    unsafe { libc::syscall(libc::SYS_sched_setscheduler, 0, policy, &raw const priority) == 0 }
}

pub fn may_run_in_real_time() -> bool {
    let attempt = std::thread::spawn(|| run_in_real_time(Priority::Links));
    attempt.join().unwrap_or(false)
}

/// Forks a process that has started no thread.
pub fn fork() -> anyhow::Result<ForkResult> {
    let threads = std::fs::read_dir("/proc/self/task");
    let threads = threads.context("cannot count this process's threads; is /proc mounted?")?;
    assert_eq!(
        threads.count(),
        1,
        "the sandbox must come before any thread"
    );
    // SAFETY: with one thread, no lock is held that the child would find taken.
    Ok(unsafe { nix::unistd::fork() }?)
}

/// Has the child run `prepare` between fork and exec.
///
/// # Safety
///
/// `prepare` must neither allocate nor lock, since another thread may have held the lock at the fork.
pub unsafe fn before_exec(
    command: &mut Command,
    prepare: impl Fn() -> nix::Result<()> + Send + Sync + 'static,
) {
    // SAFETY: the caller's promise.
    unsafe { command.pre_exec(move || Ok(prepare()?)) };
}

/// A child that has ended and its raw status, without waiting. Fails if there are no children.
/// nix's own call loses a child that a real-time signal ended.
pub fn reap_any() -> nix::Result<Option<(Pid, i32)>> {
    let mut status = 0;
    // SAFETY: the kernel writes one integer.
    let child = Errno::result(unsafe { libc::waitpid(-1, &raw mut status, libc::WNOHANG) })?;
    Ok((child != 0).then_some((Pid::from_raw(child), status)))
}

/// Has a signal ignored, or gives it its default action. Takes real-time signals too.
pub(crate) fn set_disposition(signal: libc::c_int, is_ignored: bool) {
    let action = if is_ignored {
        libc::SIG_IGN
    } else {
        libc::SIG_DFL
    };
    // SAFETY: neither action runs any code of ours.
    unsafe { libc::signal(signal, action) };
}

/// Closes every descriptor from this one up.
///
/// # Safety
///
/// No value that owns one of them may be used or dropped afterwards.
pub(crate) unsafe fn close_from(first: RawFd) -> nix::Result<()> {
    // SAFETY: the caller's promise.
    Errno::result(unsafe { libc::syscall(libc::SYS_close_range, first, u32::MAX, 0) }).map(drop)
}

/// Leaves the process's descriptors, other than the standard three, to its other threads. Before
/// Linux 5.9 it does nothing.
///
/// # Safety
///
/// The calling thread may neither use nor drop a value that owns one.
pub(crate) unsafe fn leave_descriptors() {
    // SAFETY: the caller's promise. The flag makes it close only this thread's copies.
    unsafe {
        libc::syscall(
            libc::SYS_close_range,
            3,
            u32::MAX,
            libc::CLOSE_RANGE_UNSHARE,
        )
    };
}

/// Runs `change_ids` without its costing this thread any capability.
pub fn keeping_capabilities(change_ids: impl FnOnce()) -> nix::Result<()> {
    // SAFETY: these two requests take and give plain integers.
    let set =
        |bits: libc::c_int| unsafe { libc::prctl(libc::PR_SET_SECUREBITS, bits as libc::c_ulong) };
    // SAFETY: as above.
    let before = Errno::result(unsafe { libc::prctl(libc::PR_GET_SECUREBITS) })?;
    Errno::result(set(before | libc::SECBIT_NO_SETUID_FIXUP))?;
    change_ids();
    Errno::result(set(before)).map(drop)
}

/// Sets an option of a packet socket.
pub fn set_packet_option<T>(socket: impl AsFd, option: libc::c_int, value: &T) -> nix::Result<()> {
    let (socket, value) = (socket.as_fd().as_raw_fd(), std::ptr::from_ref(value).cast());
    // SAFETY: the kernel reads at most the length given, which is the value's.
    let status =
        unsafe { libc::setsockopt(socket, libc::SOL_PACKET, option, value, size_of::<T>() as _) };
    Errno::result(status).map(drop)
}

/// How many frames a packet socket had no room for since the last call.
pub fn packet_drops(socket: impl AsFd) -> nix::Result<u64> {
    let mut counts = [0u32; 2];
    let mut length = size_of_val(&counts) as libc::socklen_t;
    let (socket, value) = (socket.as_fd().as_raw_fd(), counts.as_mut_ptr().cast());
    // SAFETY: `counts` has the layout of `tpacket_stats`, and `length` is its size.
    let status = unsafe {
        libc::getsockopt(
            socket,
            libc::SOL_PACKET,
            libc::PACKET_STATISTICS,
            value,
            &raw mut length,
        )
    };
    Errno::result(status).map(|_| counts[1].into())
}

/// Makes stdin the controlling terminal of the session that this process leads.
pub(crate) fn control_terminal() -> nix::Result<()> {
    // SAFETY: it takes plain integers.
    Errno::result(unsafe { libc::ioctl(0, libc::TIOCSCTTY, 0) }).map(drop)
}

/// Gives one terminal the rows and columns of another.
pub(crate) fn copy_window_size(from: impl AsFd, to: impl AsFd) -> nix::Result<()> {
    let (from, to) = (from.as_fd().as_raw_fd(), to.as_fd().as_raw_fd());
    let mut size = [0u16; 4];
    // SAFETY: `size` has the layout of `winsize`.
    unsafe {
        Errno::result(libc::ioctl(from, libc::TIOCGWINSZ, size.as_mut_ptr()))?;
        Errno::result(libc::ioctl(to, libc::TIOCSWINSZ, size.as_ptr())).map(drop)
    }
}

/// The state of a TCP connection.
pub(crate) fn tcp_info(socket: impl AsFd) -> nix::Result<libc::tcp_info> {
    let mut length = size_of::<libc::tcp_info>() as libc::socklen_t;
    let (socket, level) = (socket.as_fd().as_raw_fd(), libc::IPPROTO_TCP);
    // SAFETY: it is valid as zeros, and the kernel writes at most `length` bytes of it.
    unsafe {
        let mut info: libc::tcp_info = std::mem::zeroed();
        let value = (&raw mut info).cast();
        let status = libc::getsockopt(socket, level, libc::TCP_INFO, value, &raw mut length);
        Errno::result(status).map(|_| info)
    }
}

/// Has a socket send each packet whole and forbid its fragmenting, whatever MTU it has been told of.
pub(crate) fn never_fragment(socket: impl AsFd) -> nix::Result<()> {
    let (socket, mode) = (socket.as_fd().as_raw_fd(), libc::IP_PMTUDISC_PROBE);
    let (value, length) = ((&raw const mode).cast(), size_of_val(&mode) as _);
    // SAFETY: the kernel reads at most the length given, which is the value's.
    let status = unsafe {
        libc::setsockopt(
            socket,
            libc::IPPROTO_IP,
            libc::IP_MTU_DISCOVER,
            value,
            length,
        )
    };
    Errno::result(status).map(drop)
}
