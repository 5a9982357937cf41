//! Runs nodes and other programs in the lab, which `fairlag-lab` builds.

mod captures;
mod nodes;
pub mod programs;

use anyhow::{Result, anyhow};
use fairlag_lab::links::{LinkStats, Needs};
use fairlag_lab::namespace::Unavailable;
use fairlag_lab::sandbox::{self, Side};
use fairlag_lab::setup::{Machine, Setup};
use fairlag_lab::testbed::Testbed;
use fairlag_net::network::{Hosts, Links, Network};
use fairlag_net::text::printable;
use tempfile::TempDir;

pub use captures::Captures;
pub use fairlag_lab::keep_awake::KeepAwakeMode;
pub use fairlag_lab::sandbox::Interrupt;
pub use nodes::{play, serve_node};

use crate::results::Store;
use crate::topology::{Command, Topology};
use programs::Launcher;

/// How this command's labs are built.
pub struct Options {
    pub setup: Setup,
    /// Where packets are saved, if they are.
    pub captures: Option<Captures>,
    /// What runs in each cell beside its nodes.
    pub cross_traffic: Vec<Command>,
    /// Present if the file's `commands` are run, as cross traffic or as the game itself.
    pub launcher: Option<Launcher>,
    /// Is removed with the sandbox, even after Ctrl-C.
    pub scratch: Option<TempDir>,
}

/// Where the logs of a lab's processes go.
pub struct Logs<'a> {
    pub store: &'a Store,
    pub directory: String,
}

/// Returns in a sandbox in which labs can be built. The calling process exits when that ends, with
/// the same status. Call it before any thread starts.
pub fn prepare(
    links: (Links, Needs),
    tcp_congestion: &str,
    keep_awake: KeepAwakeMode,
    interrupt: Interrupt,
) -> Result<Options> {
    prepare_with(links, tcp_congestion, keep_awake, interrupt, None)
}

fn prepare_with(
    links: (Links, Needs),
    tcp_congestion: &str,
    keep_awake: KeepAwakeMode,
    interrupt: Interrupt,
    mut scratch: Option<TempDir>,
) -> Result<Options> {
    let setup = sandbox::enter(interrupt).and_then(|side| {
        let status = match side {
            Side::Inside(sandbox) => return Setup::new(sandbox, links, tcp_congestion, keep_awake),
            Side::Exited(status) => status,
            Side::Interrupted(signal, hint) => {
                eprintln!("\n{hint}");
                128 + signal as i32
            }
        };
        drop(scratch.take());
        std::process::exit(status)
    });
    let setup = setup.map_err(|error| match error.is::<Unavailable>() {
        true => anyhow!("{error:#}. `run --engine sim` needs none of this"),
        false => error,
    })?;
    setup.note.iter().for_each(|it| eprintln!("note: {it}"));
    warn(&setup.warnings);
    Ok(Options {
        setup,
        captures: None,
        cross_traffic: Vec::new(),
        launcher: None,
        scratch,
    })
}

/// As [`prepare`], for this topology's network as it is written.
pub fn prepare_for(
    topology: &Topology,
    keep_awake: KeepAwakeMode,
    interrupt: Interrupt,
) -> Result<Options> {
    prepare(
        (topology.links, Needs::of(&topology.base.network)),
        &topology.tcp_congestion,
        keep_awake,
        interrupt,
    )
}

/// As [`prepare_for`], for every network of the topology's sweep too.
pub fn prepare_for_sweep(
    topology: &Topology,
    keep_awake: KeepAwakeMode,
    interrupt: Interrupt,
    scratch: Option<TempDir>,
) -> Result<Options> {
    let mut needs = Needs::of(&topology.base.network);
    for index in 0..topology.variants() {
        let variant = topology.variant(index)?;
        needs = needs.and(Needs::of(&variant.network));
        for (_, network) in variant.shooter.iter().flat_map(|it| &it.sweep.profiles) {
            needs = needs.and(Needs::of(network));
        }
    }
    let (links, congestion) = ((topology.links, needs), &topology.tcp_congestion);
    prepare_with(links, congestion, keep_awake, interrupt, scratch)
}

impl Options {
    /// A running network. If its packets are saved, they go under `cell`.
    pub fn build(&self, network: &Network, seed: u64, cell: Option<&str>) -> Result<Testbed> {
        let mut lab = Testbed::build(network, seed, &self.setup)?;
        if let Some(captures) = &self.captures {
            captures.start(&mut lab, cell)?;
        }
        Ok(lab)
    }

    pub fn machine(&self) -> Result<Machine> {
        self.setup.machine()
    }
}

/// Takes the network down, and gives its own account of how exact it was.
pub fn finish(lab: Testbed) -> Result<LinkStats> {
    let (stats, warnings) = lab.finish()?;
    warn(&warnings);
    Ok(stats)
}

/// Gets ready to run other people's programs, and says what their authors need to know.
pub fn launcher(hosts: &Hosts, options: &Options) -> Result<Launcher> {
    let launcher = Launcher::new(hosts, &options.setup)?;
    aliases(hosts).for_each(|it| eprintln!("{it}"));
    if let Some(caveat) = options.setup.caveat() {
        eprintln!("note: {caveat}");
    }
    if let Err(error) = launcher.share_display() {
        eprintln!("warning: X11 may refuse programs in the lab: {error:#}");
    }
    Ok(launcher)
}

/// A sentence for each host whose own name is no valid host name.
pub fn aliases(hosts: &Hosts) -> impl Iterator<Item = String> {
    let renamed = hosts
        .ids()
        .map(|id| &hosts[id])
        .filter(|it| it.alias != it.name);
    renamed.map(|it| {
        format!(
            "Inside the lab, `{}` is called {}.",
            printable(&it.name),
            it.alias
        )
    })
}

pub fn warn<'a>(warnings: impl IntoIterator<Item = &'a String>) {
    for warning in warnings {
        eprintln!("warning: {warning}");
    }
}
