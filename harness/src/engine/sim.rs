//! Plays a cell in virtual time: the lab's nodes and link model, without processes or packets.

#[cfg(test)]
mod tests;

use fairlag_net::agenda::{Ticket, Turn};
use fairlag_net::link::{Fate, Model};
use fairlag_net::network::{Direction, HostId, Network};
use fairlag_nodes::Time;
use fairlag_nodes::node::{Node, NodeId, Traffic};
use fairlag_nodes::virtual_time::{self, Outcome, RoundTrip, Simulation};

use super::{Recording, Restart, Scenario};

/// The headers of Ethernet, IP, UDP and QUIC, and QUIC's authentication tag.
const OVERHEAD_BYTES: usize = 14 + 20 + 8 + 14 + 16;

pub fn play<N: Node + From<S>, S: Clone>(scenario: &Scenario<S>) -> Recording<N::Event> {
    play_with_progress::<N, S>(scenario, |_| {})
}

/// As [`play`]. `progress` is told the share of the virtual time gone.
pub fn play_with_progress<N: Node + From<S>, S: Clone>(
    scenario: &Scenario<S>,
    progress: impl Fn(f64),
) -> Recording<N::Event> {
    let mut events = Vec::new();
    let length = (scenario.end - Time::ZERO).millis();
    let traffic = play_logging::<N, S>(scenario, |at, id, event| {
        progress((at - Time::ZERO).millis() / length);
        events.push((at, id, event));
    });
    Recording {
        epoch: Time::ZERO,
        events,
        traffic,
        disturbance: None,
    }
}

/// Hands each event to `log` as it happens, and gives each node's traffic.
pub fn play_logging<N: Node + From<S>, S: Clone>(
    scenario: &Scenario<S>,
    log: impl FnMut(Time, NodeId, N::Event),
) -> Vec<Traffic> {
    let mut model = Model::new(scenario.network, scenario.seed);
    model.count_changes_from(scenario.measure_start);
    let links = Links {
        network: scenario.network,
        hosts: scenario.nodes.iter().map(|node| node.host).collect(),
        model,
        measure_start: scenario.measure_start,
    };
    let nodes = scenario.nodes.iter();
    let nodes = nodes.map(|node| (N::from(node.setup.clone()), node.clock_offset));
    let mut simulation = Simulation::new(nodes, links);
    simulation.count_traffic(scenario.measure_start..scenario.measure_end);
    for (node, id) in scenario.nodes.iter().zip(0..) {
        if let Some(at) = node.crash {
            simulation.crash(at, NodeId(id));
        }
    }
    for &Restart { node, at, crash } in &scenario.restarts {
        simulation.restart(
            at,
            node,
            N::from(scenario.nodes[node.index()].setup.clone()),
        );
        crash.into_iter().for_each(|at| simulation.crash(at, node));
    }
    simulation.run(scenario.end, log)
}

struct Links<'a, P> {
    network: &'a Network,
    /// By node.
    hosts: Vec<HostId>,
    model: Model<P>,
    /// From when the network's changes count.
    measure_start: Time,
}

impl<P> Links<'_, P> {
    fn direction(&self, from: NodeId, to: NodeId) -> Direction {
        (self.hosts[from.index()], self.hosts[to.index()])
    }
}

impl<P: Clone> virtual_time::Network<P> for Links<'_, P> {
    fn push(&mut self, now: Time, from: NodeId, to: NodeId, bytes: usize, packet: P) -> Option<P> {
        let direction = self.direction(from, to);
        // In the lab each node has a port of its own.
        let flow = u64::from(from.0) << 32 | u64::from(to.0);
        let lost = (self.model).push_flow(now, direction, flow, bytes + OVERHEAD_BYTES, packet)?;
        Some(lost.packet)
    }

    fn poll(&mut self, last: Turn) -> Option<(Time, Outcome<P>)> {
        let mut exits = std::iter::from_fn(|| self.model.poll_until(last));
        let exit = exits.find(|exit| exit.fate == Fate::Arrived || !exit.is_copy)?;
        Some(match exit.fate {
            Fate::Arrived => (exit.at, Outcome::Arrived(exit.packet)),
            _ => (exit.at, Outcome::Lost(exit.packet)),
        })
    }

    fn ticket(&mut self) -> Ticket {
        self.model.ticket()
    }

    fn probe(&mut self, now: Time, from: NodeId, to: NodeId) -> Option<Time> {
        self.model.probe(now, self.direction(from, to))
    }

    fn round_trip(&self, now: Time, from: NodeId, to: NodeId) -> RoundTrip {
        let route = |from, to| {
            let route =
                (self.network).route_before(now - self.measure_start, self.direction(from, to));
            route.unwrap_or_default()
        };
        let (there, back) = (route(from, to), route(to, from));
        RoundTrip {
            mean: there.delay() + back.delay(),
            // Exact for the same uniform jitter each way.
            deviation: (there.jitter() + back.jitter()) / 3,
        }
    }
}
