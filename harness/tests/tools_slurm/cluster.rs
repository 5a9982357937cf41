//! A Slurm cluster of one node, in namespaces of its own.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::exec_support::{FAIRLAG, Fixture, expect};

const SETTINGS: &str = "
ClusterName=test
SlurmctldHost=login(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
StateSaveLocation=FIXTURE/state
SlurmdSpoolDir=FIXTURE/spool
SlurmctldPidFile=FIXTURE/slurmctld.pid
SlurmdPidFile=FIXTURE/slurmd.pid
SlurmctldLogFile=FIXTURE/slurmctld.log
SlurmdLogFile=FIXTURE/slurmd.log
NodeName=worker NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes=worker Default=YES
";

/// The shell is init of a PID namespace, so all of Slurm ends when its input does. Slurm resolves
/// no address, not even loopback's, on a machine that has no other.
const START: &str = "
set -e
hostname login
ip link set lo up
ip address add 192.0.2.1/32 dev lo
mkdir state spool
slurmctld -D 2>/dev/null &
$WRAPPER slurmd -D -N worker 2>/dev/null &
echo started
read -r _
";

/// Runs a command as a root who can make no namespace, nor be root in a new user namespace.
pub const CONFINED: &str = "setpriv --bounding-set -sys_admin,-setfcap";

pub struct Cluster {
    holder: Child,
    pub fixture: Fixture,
}

impl Cluster {
    /// `lab.toml` gets `more_keys`.
    pub fn start(more_keys: &str) -> Self {
        Self::start_under("", more_keys)
    }

    /// The node's daemon runs under the command `wrapper`.
    pub fn start_under(wrapper: &str, more_keys: &str) -> Self {
        assert!(
            nix::unistd::geteuid().is_root(),
            "Slurm's daemons need root: sudo make test-tools"
        );
        let fixture = Fixture::new(more_keys);
        let settings = SETTINGS.replace("FIXTURE/", fixture.path("").to_str().unwrap());
        fs::write(fixture.path("slurm.conf"), settings).unwrap();
        let mut unshare = fixture.command("unshare", "--net --uts --pid --fork --mount-proc sh -c");
        unshare.arg(START).env("WRAPPER", wrapper);
        unshare.env("SLURM_CONF", fixture.path("slurm.conf"));
        unshare.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut holder = unshare.spawn().unwrap();
        let said = BufReader::new(holder.stdout.take().unwrap()).lines().next();
        assert_eq!(said.unwrap().unwrap(), "started");
        let cluster = Self { holder, fixture };
        wait_until("the node is idle", || {
            let answer = cluster.command("sinfo", "-h -o %T").output().unwrap();
            answer.stdout == b"idle\n"
        });
        cluster
    }

    /// A command on the login node.
    pub fn command(&self, program: &str, words: &str) -> Command {
        let enter = format!("--net --uts --target {}", self.holder.id());
        let mut command = self.fixture.command("nsenter", &enter);
        command.arg(program).args(words.split_whitespace());
        command.env("SLURM_CONF", self.path("slurm.conf"));
        command
    }

    pub fn ask(&self, program: &str, words: &str) -> String {
        expect(0, &mut self.command(program, words)).0
    }

    pub fn fairlag(&self, flags: &str) -> Command {
        self.command(FAIRLAG, &format!("run lab.toml --slurm {flags}"))
    }

    /// Starts a run whose job is held in the queue, and gives the job's id.
    pub fn start_held(&self, flags: &str) -> (Child, String) {
        let mut command = self.fairlag(&format!("--out out {flags} -- --hold"));
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let run = command.spawn().unwrap();
        let record = self.path("out/slurm/job.json");
        wait_until("the job is submitted", || record.exists());
        (run, self.ask("squeue", "-h -o %F").trim().to_owned())
    }

    /// Lets one task of a held job run to its end.
    pub fn complete(&self, task: &str) {
        self.ask("scontrol", &format!("release {task}"));
        wait_until("the task has completed", || {
            self.ask("squeue", &format!("-h -t all -o %T -j {task}")) == "COMPLETED\n"
        });
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.fixture.path(name)
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // Waiting closes the shell's input.
        drop(self.holder.wait());
    }
}

#[track_caller]
fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let limit = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < limit, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}
