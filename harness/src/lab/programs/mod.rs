//! Other people's programs in the lab's hosts.

mod background;
mod cross_traffic;
mod desktop;
mod foreground;
mod launcher;

pub use background::Background;
pub use cross_traffic::CrossTraffic;
pub use foreground::{Foreground, Interrupted};
pub use launcher::{Launcher, Site};

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use nix::unistd::Pid;

use super::system;

/// A child that has ended, if there is one. As the sandbox's init we are handed every orphan too.
/// Not for use while nodes run, whose statuses it would take.
fn reap() -> Option<(Pid, ExitStatus)> {
    let (child, status) = system::reap_any().ok()??;
    Some((child, ExitStatus::from_raw(status)))
}
