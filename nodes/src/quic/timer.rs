//! Absolute deadlines through a timerfd. tokio's own timers round up to a millisecond, which is
//! as large as the effects under study.

use std::io;
use std::os::fd::{AsFd, AsRawFd, RawFd};

use nix::sys::time::{TimeSpec, TimeValLike};
use nix::sys::timerfd::{ClockId, Expiration, TimerFd, TimerFlags, TimerSetTimeFlags};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

use crate::Time;

/// Reads `CLOCK_MONOTONIC`, which all namespaces share.
pub fn monotonic() -> Time {
    let reading = nix::time::ClockId::CLOCK_MONOTONIC.now();
    Time::from_nanos(reading.expect("Linux has this clock").num_nanoseconds())
}

pub(super) struct Timer {
    descriptor: AsyncFd<Descriptor>,
    epoch: Time,
    armed: Option<Time>,
}

struct Descriptor(TimerFd);

impl AsRawFd for Descriptor {
    fn as_raw_fd(&self) -> RawFd {
        self.0.as_fd().as_raw_fd()
    }
}

impl Timer {
    /// A timer whose times count from `epoch`.
    pub fn new(epoch: Time) -> io::Result<Self> {
        let flags = TimerFlags::TFD_NONBLOCK | TimerFlags::TFD_CLOEXEC;
        let timer = TimerFd::new(ClockId::CLOCK_MONOTONIC, flags)?;
        #[expect(unsafe_code, reason = "tokio takes any descriptor on trust")]
        // SAFETY: `Descriptor` owns the timer, so the descriptor stays open and the same.
        let descriptor =
            unsafe { AsyncFd::register_with_interest(Descriptor(timer), Interest::READABLE) }?;
        Ok(Self {
            descriptor,
            epoch,
            armed: None,
        })
    }

    pub fn now(&self) -> Time {
        Time::ZERO + (monotonic() - self.epoch)
    }

    /// Waits until `due`. Safe to cancel.
    pub async fn until(&mut self, due: Time) -> io::Result<()> {
        while self.now() < due {
            if self.armed.replace(due) != Some(due) {
                let reading = TimeSpec::nanoseconds((self.epoch + (due - Time::ZERO)).nanos());
                let absolute = TimerSetTimeFlags::TFD_TIMER_ABSTIME;
                let Descriptor(timer) = self.descriptor.get_ref();
                timer.set(Expiration::OneShot(reading), absolute)?;
            }
            // Setting the timer again clears its count, so that is never read.
            self.descriptor.readable().await?.clear_ready();
        }
        Ok(())
    }
}
