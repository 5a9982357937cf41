//! Starts one program in a host: with the host's name, as the invoking user, and through no shell.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::Result;
use fairlag_net::bad_input::{BadInput, refuse};
use fairlag_net::network::{HostId, Hosts};
use fairlag_net::text::printable;
use nix::sched::{CloneFlags, unshare};
use nix::sys::signal::SigSet;
use nix::unistd::{self, Pid, Uid};

use super::{Account, desktop};
use crate::setup::Setup;
use crate::testbed::Testbed;
use crate::{host_names, namespace, sandbox, system};

pub struct Launcher {
    hosts: Hosts,
    /// Absent unless we run under sudo.
    account: Option<Account>,
    /// Its number and its temporary directory, if this process is one of several jobs.
    job: OnceLock<(usize, PathBuf)>,
}

impl Launcher {
    /// Makes the hosts' names resolve. `Setup` shows that we are in the sandbox.
    pub fn new(hosts: &Hosts, _: &Setup) -> Result<Self> {
        let account = Account::invoking()?;
        // Each program makes one, but could not say why it failed to.
        namespace::create(namespace::HOSTNAME)?;
        host_names::install(hosts)?;
        let hosts = hosts.clone();
        Ok(Self {
            hosts,
            account,
            job: OnceLock::new(),
        })
    }

    /// Tells the programs which of several jobs they belong to, and where its temporary files go.
    pub fn join_job(&self, number: usize, temporary: PathBuf) {
        self.job.get_or_init(|| (number, temporary));
    }

    /// Lets the programs use the user's X11 display.
    pub fn share_display(&self) -> Result<()> {
        let user = self.account.as_ref().map_or(Uid::effective(), |it| it.user);
        let home = self.account.as_ref().and_then(Account::home);
        desktop::share_x11_cookies(
            &self.hosts,
            user,
            home.or_else(std::env::home_dir).as_deref(),
        )
    }

    pub fn hosts(&self) -> &Hosts {
        &self.hosts
    }

    /// The user's own shell.
    pub fn shell(&self) -> OsString {
        Account::shell(self.account.as_ref())
    }

    /// `program`, ready to be copy number `index` in `host`.
    pub fn command(
        &self,
        program: impl AsRef<OsStr>,
        place: (HostId, u64),
        site: &Site,
    ) -> Command {
        let mut command = Command::new(program);
        (command.env_clear()).envs(Account::environment(self.account.as_ref()));
        let job = self.job.get();
        command.env("FAIRLAG_JOB", job.map_or(1, |it| it.0).to_string());
        command.envs(job.map(|it| ("TMPDIR", &it.1)));
        self.place(&mut command, place, site);
        command
    }

    /// Adds what makes `command` copy number `index` in `host`.
    pub(crate) fn place(&self, command: &mut Command, (host, index): (HostId, u64), site: &Site) {
        command.env("FAIRLAG_HOST", &self.hosts[host].name);
        command.env("FAIRLAG_INDEX", index.to_string());
        command.env("FAIRLAG_OUT", &site.out);
        command.envs(site.name.map(|it| ("FAIRLAG_LAB", it)));
        command.envs(site.lab.key_log());

        let (alias, account) = (self.hosts[host].alias.clone(), self.account.clone());
        let prepare = move || {
            unshare(CloneFlags::CLONE_NEWUTS)?;
            unistd::sethostname(&alias)?;
            account.as_ref().map_or(Ok(()), Account::assume)?;
            SigSet::empty().thread_set_mask()
        };
        #[expect(unsafe_code, reason = "only the child itself can do these")]
        // SAFETY: `prepare` only makes system calls.
        unsafe {
            system::before_exec(command, prepare);
        }
    }
}

/// One lab, as a place for programs.
pub struct Site<'a> {
    pub lab: &'a Testbed,
    out: PathBuf,
    /// What `fairlag set` calls the lab, if it can reach it.
    pub(crate) name: Option<&'a str>,
}

impl<'a> Site<'a> {
    /// Programs are told to put their files in `out`.
    pub fn new(lab: &'a Testbed, out: &Path) -> Result<Self> {
        let out = std::path::absolute(out)?;
        Ok(Self {
            lab,
            out,
            name: None,
        })
    }

    /// The inner error is the program's own failure to start.
    pub fn spawn(&self, host: HostId, mut command: Command) -> Result<std::io::Result<Pid>> {
        let child = self.lab.host(host).enter(|| Ok(command.spawn()))?;
        Ok(child.map(|child| Pid::from_raw(child.id().cast_signed())))
    }
}

/// The host that a user means by its name or its alias.
pub fn find_host(hosts: &Hosts, name: &str) -> Result<HostId, BadInput> {
    let by_alias = hosts.ids().find(|&id| hosts[id].alias == name);
    (hosts.find(name)).or_else(|remedy| match by_alias {
        Some(host) => Ok(host),
        None => refuse!("`{}` is not in `hosts`; {remedy}", printable(name)),
    })
}

/// Why `program` did not start, and what to do.
pub fn explain(program: &OsStr, error: &std::io::Error) -> String {
    let program = printable(&program.to_string_lossy());
    let remedy = match error.kind() {
        std::io::ErrorKind::NotFound if program.contains(' ') => {
            "; no shell splits it, so give each argument on its own"
        }
        std::io::ErrorKind::NotFound if sandbox::invoking_user().is_some() => {
            "; sudo replaces PATH, so give the program's full path"
        }
        _ => "",
    };
    format!("cannot run `{program}`: {error}{remedy}")
}
