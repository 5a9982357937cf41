//! The cells of a sweep, and what each saves about itself.

use fairlag_net::network::Network;
use fairlag_nodes::p2p::Design;
use fairlag_nodes::{Span, Time};
use serde::{Deserialize, Serialize};

use super::outages::Outage;
use crate::results::record::{Engine, Setting};
use crate::sweep::{self, Plan};
use crate::topology::sma::{DESIGNS, Sma};

pub type Cell = sweep::Cell<Axes>;

#[derive(Clone)]
pub struct Axes {
    pub design: Design,
    pub study: Study,
    /// Even in a lab run.
    pub is_simulated: bool,
    /// The sweep's later repeats leave it out.
    pub most_repeats: u32,
}

impl Axes {
    pub fn new(design: Design, study: Study) -> Self {
        Self {
            design,
            study,
            is_simulated: study.size().is_some(),
            most_repeats: u32::MAX,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Study {
    /// The file's players, without its `changes`.
    Steady,
    /// The same with them.
    Faults,
    /// That many players to an area.
    Crowd(u32),
    /// That many areas along each edge, at the file's density.
    World(u32),
    /// That many areas along each edge, with so few players that some areas have nobody near.
    Sparse(u32),
    /// That many Pastry nodes, and no game.
    Ring(u32),
}

impl Study {
    pub fn word(self) -> &'static str {
        match self {
            Self::Steady => "steady",
            Self::Faults => "faults",
            Self::Crowd(_) => "crowd",
            Self::World(_) => "world",
            Self::Sparse(_) => "sparse",
            Self::Ring(_) => "ring",
        }
    }

    /// Its word and its size.
    pub fn name(self) -> String {
        let size = self.size().map(|size| format!("-{size}"));
        format!("{}{}", self.word(), size.unwrap_or_default())
    }

    /// Present in the studies of scale, which are always simulated.
    pub fn size(self) -> Option<u32> {
        match self {
            Self::Steady | Self::Faults => None,
            Self::Crowd(size) | Self::World(size) | Self::Sparse(size) | Self::Ring(size) => {
                Some(size)
            }
        }
    }
}

/// `cell.json`. Every later release must go on reading it. Its times are those of `events.csv`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CellSpec {
    pub design: String,
    pub study: Study,
    pub repeat: u32,
    /// Present if the sweep has several repeats.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    pub varied: Vec<Setting>,
    pub engine: Engine,
    pub side: u32,
    /// By node; the first is the server. Users' text.
    pub names: Vec<String>,
    /// μ: the mean one-way delay between two players.
    pub delay: Span,
    /// Whether every two players are within a tenth of that.
    pub is_even: bool,
    /// What is measured lies between these two.
    #[serde(rename = "warm")]
    pub measure_start: Time,
    #[serde(rename = "calm")]
    pub measure_end: Time,
    pub end: Time,
    /// One in this many states is logged by its observers.
    pub trace: u64,
    /// Whether the cell ends with the server up and no packets being lost, as I6 and I7 assume.
    pub settles: bool,
    /// In order of time.
    pub marks: Vec<Mark>,
    /// In order of time.
    #[serde(default)]
    pub outages: Vec<Outage>,
    /// Under 0 there are no `outages` and no `suspect` rows, and states are traced by their hash.
    #[serde(default)]
    pub log_version: u32,
}

pub const LOG_VERSION: u32 = 1;

/// One of the file's `changes`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mark {
    pub at: Time,
    /// May hold users' text.
    pub what: String,
    /// Not so for a restart, or for paths that only come back up.
    pub is_fault: bool,
    /// The nodes that it kills.
    pub victims: Vec<u32>,
}

pub fn design_name(design: Design) -> &'static str {
    let named = DESIGNS.iter().find(|it| it.1 == design);
    named.expect("every design has a name").0
}

/// Ends the name of a simulated cell whose study is also played in the lab.
pub const SIMULATED: &str = "-simulated";

pub fn plan(sma: &Sma, network: &Network, engine: Engine) -> Plan<Axes> {
    let sweep = &sma.sweep;
    let name = |design, study: Study| format!("{}-{}", design_name(design), study.name());
    let in_full =
        |study| (sweep.designs.iter()).map(move |&it| (name(it, study), Axes::new(it, study)));
    let mut cells = Vec::new();
    let faults = sma
        .last_change(network)
        .map(|_| (Study::Faults, &sweep.lab_faults));
    for (study, in_lab) in [(Study::Steady, &sweep.designs)].into_iter().chain(faults) {
        let is_all_real = sweep.lab_repeats >= sweep.repeats && in_lab.len() == sweep.designs.len();
        if engine == Engine::Sim || is_all_real {
            cells.extend(in_full(study));
            continue;
        }
        let (most_repeats, is_simulated) = (sweep.lab_repeats, true);
        let real = in_full(study).filter(|it| in_lab.contains(&it.1.design));
        cells.extend(real.map(|(name, axes)| {
            (
                name,
                Axes {
                    most_repeats,
                    ..axes
                },
            )
        }));
        cells.extend(in_full(study).map(|(name, axes)| {
            (
                name + SIMULATED,
                Axes {
                    is_simulated,
                    ..axes
                },
            )
        }));
    }
    let sizes = [
        (&sweep.crowds, Study::Crowd as fn(_) -> _),
        (&sweep.worlds, Study::World),
        (&sweep.sparse, Study::Sparse),
    ];
    for (sizes, study) in sizes {
        cells.extend(sizes.iter().flat_map(|&it| in_full(study(it))));
    }
    let rings = sweep.rings.iter().map(|&it| Study::Ring(it));
    cells.extend(rings.map(|it| (it.name(), Axes::new(Design::Nearest, it))));
    Plan {
        cells,
        repeats: sweep.repeats,
        warnings: warnings(sma, network),
    }
}

fn warnings(sma: &Sma, network: &Network) -> Vec<String> {
    let longest = Some(network.longest_delay());
    let too_long = longest.filter(|&it| it >= Span::from_millis(250));
    let period = sma.workload.move_period;
    let queueing = longest.filter(|&it| it * 3 >= period).map(|delay| {
        format!(
            "a packet can take {delay} one way, and a move waits for the last one's \
             acknowledgement, which takes up to three; raise move_period from {period}, or moves \
             may pile up"
        )
    });
    let overdue = too_long.map(|delay| {
        format!(
            "a packet can take {delay} one way, and SMA waits only 500ms for an agent's seal; \
             expect crossings to fail, views to change again and again, and far more traffic"
        )
    });
    queueing.into_iter().chain(overdue).collect()
}
