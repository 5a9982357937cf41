//! Absolute deadlines through a timerfd, which the kernel neither rounds nor gives slack.

use std::os::fd::{AsFd, BorrowedFd};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::time::TimeValLike;
use nix::sys::timerfd::{ClockId, Expiration, TimerFd, TimerFlags, TimerSetTimeFlags};

use crate::Time;

/// Reads `CLOCK_MONOTONIC`, which all namespaces share.
pub fn monotonic() -> Time {
    let reading = nix::time::ClockId::CLOCK_MONOTONIC.now();
    Time::from_nanos(reading.expect("Linux has this clock").num_nanoseconds())
}

pub(super) struct Timer {
    descriptor: TimerFd,
    armed: Option<Time>,
}

impl Timer {
    pub fn new() -> nix::Result<Self> {
        Ok(Self {
            descriptor: TimerFd::new(ClockId::CLOCK_MONOTONIC, TimerFlags::TFD_CLOEXEC)?,
            armed: None,
        })
    }

    /// Waits until `due` at the latest, or until `socket` or `pipe` can be read. Says whether
    /// `pipe` can.
    pub fn wait(
        &mut self,
        due: Time,
        socket: BorrowedFd,
        pipe: Option<BorrowedFd>,
    ) -> nix::Result<bool> {
        if due <= monotonic() {
            return Ok(false);
        }
        // Setting the timer again clears its count, so that is never read.
        if self.armed.replace(due) != Some(due) {
            let expiration = Expiration::OneShot((due - Time::ZERO).duration().into());
            (self.descriptor).set(expiration, TimerSetTimeFlags::TFD_TIMER_ABSTIME)?;
        }
        let watched = [self.descriptor.as_fd(), socket].into_iter().chain(pipe);
        let mut watched: Vec<_> = watched
            .map(|it| PollFd::new(it, PollFlags::POLLIN))
            .collect();
        match poll(&mut watched, PollTimeout::NONE) {
            Ok(_) | Err(Errno::EINTR) => Ok(watched.get(2).and_then(PollFd::any) == Some(true)),
            Err(error) => Err(error),
        }
    }
}
