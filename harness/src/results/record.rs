//! What a run saves about itself. Every later release must go on reading these, so a new field
//! needs a default. Lengths of time are nanoseconds.

use std::collections::BTreeMap;
use std::fmt;

pub use fairlag_lab::lateness::{Lateness, STALL};
use fairlag_nodes::{Span, Time};
use serde::{Deserialize, Serialize};

pub use crate::topology::{Engine, Setting};

/// The version of the result directory's layout and of the records below.
pub const FORMAT: u32 = 1;

/// `run.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub format: u32,
    pub version: String,
    /// The topology's name. Users' text.
    pub name: String,
    /// Decides what its cells hold.
    #[serde(default = "first_experiment")]
    pub experiment: String,
    pub seed: u64,
    pub engine: Engine,
    /// The lab's back end. This and the machine's particulars are absent from a simulated run,
    /// whose bytes depend on the seed alone.
    pub links: Option<String>,
    pub kernel: Option<String>,
    pub cpus: Option<usize>,
    /// `fifo` or `normal`.
    pub scheduling: Option<String>,
    /// The congestion control that TCP had in the lab's hosts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tcp_congestion: Option<String>,
    /// Present for a lab run on a cluster. The five fields before then hold what these share.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machines: Option<Vec<Machine>>,
    /// How many cells this machine's lab played at once, each on its share of the `cpus`. Absent
    /// from a simulated run, one on a cluster and an older one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub jobs: Option<usize>,
    /// Whether the topology's `commands` ran in each cell.
    #[serde(default)]
    pub ran_commands: bool,
    /// The directories under `cells/`, in the sweep's order.
    pub cells: Vec<String>,
    /// Whether every cell has run and been reported.
    pub finished: bool,
    /// Of `topology.toml`, and once the run is finished of `paths.csv`. Older runs have none.
    #[serde(default)]
    pub checksums: BTreeMap<String, String>,
}

/// What a run is that names no experiment.
fn first_experiment() -> String {
    "contest".to_owned()
}

/// A row of `paths.csv`: what one direction was asked to do, and what probes found.
#[derive(Deserialize)]
pub struct PathRow {
    pub from: String,
    pub to: String,
    pub delay_ms: Option<f64>,
    pub measured_delay_ms: Option<f64>,
    pub jitter_sd_ms: Option<f64>,
    pub measured_jitter_sd_ms: Option<f64>,
    pub loss: Option<f64>,
    pub measured_loss: Option<f64>,
    pub verdict: String,
    #[serde(default)]
    pub source: String,
}

/// `cells/<cell>/machine.json`: the node of a cluster that ran the cell.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Machine {
    pub host: String,
    pub links: String,
    pub kernel: String,
    pub cpus: usize,
    pub scheduling: String,
    /// The congestion control that TCP had in the lab's hosts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tcp_congestion: Option<String>,
}

/// `cells/<cell>/cell.json`: what a cell of the contest workload was asked to do.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cell {
    pub policy: String,
    /// ΔT, if the policy has one.
    pub budget: Option<Span>,
    /// The level; without `max_delays`, the farthest player's delay.
    pub max_delay: Span,
    /// The values of `sweep.vary` in this cell, in the file's order.
    pub varied: Vec<Setting>,
    /// The value of `policy.cap`, if the policy has a budget.
    pub cap: Option<String>,
    /// The delay that bucket synchronisation derives from the declared paths, or was given.
    pub sync_delay: Option<Span>,
    /// The tightest safe `sync_delay` on the declared paths.
    pub tightest_sync_delay: Option<Span>,
    /// No fair policy can show the winner sooner on average: the slowest player's round trip to
    /// the DGS plus the mean trip back. Absent in a world, as are the two before, and where
    /// the players or the paths change.
    pub physical_limit: Option<Span>,
    /// Who played, in the file's order. Those who sat out are not listed.
    pub players: Vec<Seat>,
    /// Empty for the paper's one region that everybody sees whole.
    #[serde(default)]
    pub regions: Vec<Region>,
    /// Present if the cell answers a question of its own, apart from the sweep over policies.
    #[serde(default)]
    pub study: Option<Study>,
    /// Present if the sweep has several repeats.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeat: Option<Repeat>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Repeat {
    /// From 1.
    pub number: u32,
    pub seed: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Region {
    /// As in the event log: the host that the file gives it to. Users' text.
    pub name: String,
    /// x0, y0, x1, y1.
    pub area: [f64; 4],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Study {
    /// Only this many play, and each subscribes to their view.
    DataAgents(usize),
    /// Only this many play, and each hears of everything.
    Broadcast(usize),
    /// Only the first so many servers exist.
    Servers(usize),
}

impl fmt::Display for Study {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DataAgents(players) => write!(f, "data-agents-{players}"),
            Self::Broadcast(players) => write!(f, "broadcast-{players}"),
            Self::Servers(servers) => write!(f, "servers-{servers}"),
        }
    }
}

/// A player's place in one cell. The names are users' text.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Seat {
    pub name: String,
    pub team: Option<String>,
    /// The host of the player's server.
    pub server: String,
    /// Whether that is the topology's first server.
    pub on_first_server: bool,
    /// MT at this cell's level: the mean of the two directions.
    pub delay: Span,
    /// The first player whose links have the same settings. Absent if the route is a path without
    /// spikes or traces.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connection: Option<String>,
    pub cheats: bool,
}

/// `cells/<cell>/done.json`: how a cell went. Written last, so it marks the cell as complete.
///
/// Beside it, `stalls.csv` (`time_ns,late_ns,source`) lists each time that the lab acted more than
/// [`STALL`] late: `source` did at `time_ns` what was due `late_ns` earlier.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Done {
    /// How late the nodes' timers fired. Absent in virtual time, as is the next.
    pub timer_lateness: Option<Lateness>,
    /// How late the userspace engine sent its frames.
    pub engine_lateness: Option<Lateness>,
    /// Packets that the lab lost itself, apart from the configured loss and queues.
    pub lab_lost: u64,
    /// Clients whose final state differed from the server's.
    pub diverged: u64,
    /// The nodes that the topology killed, in order.
    #[serde(default)]
    pub killed: Vec<Killed>,
    /// Why an earlier play of the cell was too noisy to keep, if there was one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub discarded: Vec<String>,
    /// The length of each log, by which one that was cut off is known.
    #[serde(default)]
    pub bytes: BTreeMap<String, u64>,
}

/// All of a `done.json`. An older one has no signature.
#[derive(Serialize)]
pub struct Signed {
    #[serde(flatten)]
    pub done: Done,
    #[serde(flatten)]
    pub signature: Signature,
}

/// What ties a cell's files to each other, to their directory and to their run.
#[derive(Serialize, Deserialize)]
pub struct Signature {
    pub cell: String,
    /// The checksum of the run's topology.
    pub topology: String,
    /// Of each file in the cell's directory, `done.json` included.
    pub checksums: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Killed {
    /// Users' text, as are the names below.
    pub node: String,
    /// From the end of warm-up.
    pub after: Span,
    /// On the event log's clock.
    pub at: Time,
    /// The region that stopped with it.
    pub region: Option<String>,
    /// The players who stopped with it.
    pub players: Vec<String>,
}
