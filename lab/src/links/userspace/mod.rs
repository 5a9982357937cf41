//! The userspace back end: a thread that holds each frame in the router until it is due.

mod buffers;
mod datagrams;
pub mod delay_line;
mod engine;
mod frame;
mod large_frame;
pub mod offload;
mod outbox;
mod overload;
mod packet;
mod senders;
mod spinning;
#[cfg(test)]
mod tests;
mod transmit;

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use fairlag_net::flows::Meter;
use fairlag_net::network::{HostId, Network};

use super::control::Running;
use crate::keep_awake::KeepAwake;
use crate::offloads::Offloads;
use crate::wiring::Wiring;
use delay_line::DelayLine;
use engine::Engine;

pub(super) fn start(
    network: &Network,
    seed: u64,
    wiring: &Wiring,
    measures_flows: bool,
    keep_awake: KeepAwake,
) -> Result<Running> {
    let mut line = DelayLine::new(network, seed);
    line.meter = measures_flows.then(Meter::default);
    let engine = wiring.router.enter(|| Engine::new(network, line));
    let engine = engine.context("cannot open a packet socket in the router")?;
    if engine.takes_large_frames() && !measures_flows {
        for host in senders_of_large_frames(network) {
            wiring.set_offloads(host, Offloads::Tcp)?;
        }
    }
    Running::spawn(move |control| engine.run(&control, &keep_awake))
}

/// The hosts that have a route on which a large frame can cross whole.
fn senders_of_large_frames(network: &Network) -> BTreeSet<HostId> {
    let hindering = network.links().filter(|(_, path)| !path.only_delays());
    let hindering: BTreeSet<_> = hindering.map(|it| it.0).collect();
    let only_delays =
        |from, to| (network.links_between(from, to)).all(|it| !hindering.contains(&it));
    let routes = network.paths.keys();
    let plain = routes.filter(|&&(from, to)| only_delays(from, to) && only_delays(to, from));
    plain.map(|it| it.0).collect()
}
