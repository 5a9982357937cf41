//! Network namespaces, held by descriptor and without names. All `setns` is here.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::fd::{AsRawFd, RawFd};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use anyhow::{Context, Result, bail};
use nix::errno::Errno;
use nix::sched::{CloneFlags, setns, unshare};

const READ_ONLY: &str = "/proc/sys is mounted read-only, as it is in most containers. Start the \
    container with --privileged or --security-opt systempaths=unconfined, or use --engine sim";

/// A kind of namespace, and the word for it in the kernel's limit on their number.
pub(super) type Kind = (CloneFlags, &'static str);
pub(super) const NETWORK: Kind = (CloneFlags::CLONE_NEWNET, "net");
pub(super) const PROCESSES: Kind = (CloneFlags::CLONE_NEWPID, "pid");
pub(super) const MOUNTS: Kind = (CloneFlags::CLONE_NEWNS, "mnt");
pub(super) const HOSTNAME: Kind = (CloneFlags::CLONE_NEWUTS, "uts");

pub(super) const NOT_ALLOWED: &str = "cannot make network namespaces. Run this with sudo, or use \
    --engine sim. Without root it takes user namespaces, which \
    kernel.apparmor_restrict_unprivileged_userns = 1 denies (as on Ubuntu 24.04), as does \
    user.max_user_namespaces = 0; a container needs --privileged. The kernel said";

/// Moves this thread into a new namespace.
pub(super) fn create((flag, word): Kind) -> Result<()> {
    match unshare(flag) {
        Err(Errno::ENOSPC) => bail!(
            "the kernel allows no more namespaces, since user.max_{word}_namespaces is 0 or used \
             up. That binds root too. Have it raised, as with `sysctl \
             user.max_{word}_namespaces=10000`, or use --engine sim"
        ),
        result => result.context(NOT_ALLOWED),
    }
}

/// Lives while this value, or a process or socket inside it, does.
pub struct Namespace(File);

impl Namespace {
    pub fn new() -> Result<Self> {
        let home = Self::current()?;
        create(NETWORK)?;
        let made = Self::current();
        home.switch_to()?;
        made
    }

    /// Runs `work` with this thread inside the namespace. The thread comes back even if that panics.
    pub fn enter<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let home = Self::current()?;
        self.switch_to()?;
        let result = catch_unwind(AssertUnwindSafe(work));
        home.switch_to()?;
        result.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// A kernel setting of this namespace, named as under `/proc/sys/net`.
    pub fn get(&self, setting: &str) -> Result<String> {
        let read = || Ok(fs::read_to_string(format!("/proc/sys/net/{setting}"))?);
        let text = (self.enter(read)).with_context(|| format!("cannot read net/{setting}"))?;
        Ok(text.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    /// Changes such a setting, unless it already has that value.
    pub fn set(&self, setting: &str, value: &str) -> Result<()> {
        if self.get(setting)? == value {
            return Ok(());
        }
        let write = || match fs::write(format!("/proc/sys/net/{setting}"), value) {
            Err(error) if error.kind() == ErrorKind::ReadOnlyFilesystem => bail!(READ_ONLY),
            written => Ok(written?),
        };
        (self.enter(write)).with_context(|| format!("cannot set net/{setting} in the lab"))
    }

    /// Reads a file of this namespace under `/proc/net`.
    pub fn statistics(&self, file: &str) -> Result<String> {
        self.enter(|| Ok(fs::read_to_string(format!("/proc/thread-self/net/{file}"))?))
    }

    /// One of the counters in `/proc/net/snmp`.
    pub fn counter(&self, protocol: &str, name: &str) -> Result<u64> {
        let table = self.statistics("snmp")?;
        let mut rows =
            (table.lines()).filter_map(|it| it.strip_prefix(protocol)?.strip_prefix(':'));
        let mut row = || rows.next().unwrap_or_default().split(' ');
        let count = row().zip(row()).find(|it| it.0 == name);
        let count = count.and_then(|it| it.1.parse().ok());
        count.with_context(|| format!("the kernel has no count of {protocol} {name}"))
    }

    fn current() -> Result<Self> {
        let file = File::open("/proc/thread-self/ns/net");
        Ok(Self(
            file.context("cannot open this thread's network namespace")?,
        ))
    }

    fn switch_to(&self) -> Result<()> {
        setns(&self.0, CloneFlags::CLONE_NEWNET).context("cannot enter a network namespace")
    }
}

impl AsRawFd for Namespace {
    fn as_raw_fd(&self) -> RawFd {
        self.0.as_raw_fd()
    }
}
