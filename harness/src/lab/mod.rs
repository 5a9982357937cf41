//! A network of Linux namespaces, and the processes in it. Knows nothing of games.

mod disturbance;
mod host_names;
mod links;
mod namespace;
mod netlink;
mod nodes;
pub mod programs;
mod sandbox;
mod system;
mod wiring;

use anyhow::Result;
use fairlag_nodes::Time;

pub use disturbance::Disturbance;
pub use links::{BackEnd, Books};
pub use nodes::{Logs, play, serve_node};
pub use sandbox::{Interrupt, write_as_invoking_user};
pub use wiring::address;

use crate::topology::{HostId, Links, Network};
use links::Impairment;
use namespace::Namespace;
use wiring::Wiring;

/// How labs are built. Only [`prepare`] gives one, so no lab is built outside the sandbox.
pub struct Options {
    pub back_end: BackEnd,
}

/// What a run records of the machine.
pub struct Machine {
    pub kernel: String,
    pub cpus: usize,
    pub scheduling: &'static str,
}

/// Moves into a sandbox in which labs can be built. Call it before any thread starts.
pub fn prepare(links: Links, interrupt: Interrupt) -> Result<Options> {
    sandbox::enter(interrupt)?;
    let back_end = BackEnd::choose(links)?;
    Ok(Options { back_end })
}

impl Options {
    pub fn machine(&self) -> Result<Machine> {
        let system = nix::sys::utsname::uname()?;
        Ok(Machine {
            kernel: system.release().to_string_lossy().into_owned(),
            cpus: std::thread::available_parallelism()?.get(),
            scheduling: if system::may_run_in_real_time() {
                "fifo"
            } else {
                "normal"
            },
        })
    }
}

/// A running network. Dropping it takes it down.
pub struct Lab {
    impairment: Box<dyn Impairment>,
    wiring: Wiring,
}

impl Lab {
    /// Returns once every path carries packets as the topology says.
    pub fn build(network: &Network, seed: u64, options: &Options) -> Result<Self> {
        let wiring = Wiring::new(&network.hosts, options.back_end)?;
        let impairment = options.back_end.start(network, seed, &wiring)?;
        Ok(Self { impairment, wiring })
    }

    /// Sockets opened and processes started inside [`Namespace::enter`] belong to the host.
    pub fn host(&self, host: HostId) -> &Namespace {
        self.wiring.host(host)
    }

    /// Starts the topology's changes, which count from this reading of the monotonic clock.
    pub fn count_changes_from(&mut self, origin: Time) {
        self.impairment.count_changes_from(origin);
    }

    /// Takes the network down, and gives its own account of how exact it was.
    pub fn finish(self) -> Result<Books> {
        self.impairment.stop()
    }
}
