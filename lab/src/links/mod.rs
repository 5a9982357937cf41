//! The back ends that make the router treat packets as the link model says.

mod choice;
pub(crate) mod control;
mod netem;
pub(crate) mod ring;
pub mod userspace;

use anyhow::Result;
use fairlag_net::Span;
use fairlag_net::flows::Flows;
use fairlag_net::network::Network;

use crate::keep_awake::KeepAwake;
use crate::lateness::LatenessHistogram;
use crate::wiring::Wiring;
pub use choice::Needs;
pub(crate) use choice::choose;
use control::Running;
pub(crate) use netem::Shaper;

/// An overloaded engine drops the frames that it could only send later than this.
pub const MOST_LATENESS: Span = Span::from_millis(20);

/// A back end's own account of its work.
#[derive(Default)]
pub struct LinkStats {
    /// Empty where the back end cannot tell.
    pub histogram: LatenessHistogram,
    /// Frames that it had no time or room for, apart from the configured loss and queues.
    pub overloaded: u64,
    /// Empty unless they were asked for.
    pub flows: Flows,
}

/// Starts netem with this shaper, or else the userspace engine.
pub(crate) fn start(
    netem: Option<Shaper>,
    network: &Network,
    seed: u64,
    wiring: &Wiring,
    measures_flows: bool,
    keep_awake: KeepAwake,
) -> Result<Running> {
    match netem {
        Some(shaper) => netem::start(shaper, network, seed, &wiring.router, measures_flows),
        None => userspace::start(network, seed, wiring, measures_flows, keep_awake),
    }
}
