//! Plays a cell in virtual time: the lab's nodes and link model, without processes or packets.

use fairlag_nodes::node::{Node, NodeId};
use fairlag_nodes::quic::ACKNOWLEDGEMENT_DELAY;
use fairlag_nodes::virtual_time::{self, Simulation};
use fairlag_nodes::{Span, Time};

use crate::experiment::{Recording, Restart, Stage};
use crate::link::Model;
use crate::topology::{Direction, HostId, Network};

/// The headers of Ethernet, IP, UDP and QUIC, and QUIC's authentication tag.
const OVERHEAD_BYTES: u64 = 14 + 20 + 8 + 14 + 16;

pub fn play<N: Node + From<S>, S: Clone>(stage: &Stage<S>) -> Recording<N::Event> {
    let mut model = Model::new(stage.network, stage.seed);
    model.count_changes_from(stage.warm);
    let links = Links {
        network: stage.network,
        hosts: stage.nodes.iter().map(|node| node.host).collect(),
        model,
    };
    let nodes = stage.nodes.iter();
    let nodes = nodes.map(|node| (N::from(node.setup.clone()), node.clock_offset));
    let mut simulation = Simulation::new(nodes, links);
    simulation.count_traffic(stage.warm..stage.calm);
    for (node, id) in stage.nodes.iter().zip(0..) {
        if let Some(at) = node.crash {
            simulation.crash(at, NodeId(id));
        }
    }
    for &Restart { node, at, crash } in &stage.restarts {
        simulation.restart(at, node, N::from(stage.nodes[node.index()].setup.clone()));
        crash.into_iter().for_each(|at| simulation.crash(at, node));
    }
    let mut events = Vec::new();
    let traffic = simulation.run(stage.end, |at, id, event| events.push((at, id, event)));
    Recording {
        epoch: Time::ZERO,
        events,
        traffic,
        disturbance: None,
    }
}

struct Links<'a> {
    network: &'a Network,
    /// By node.
    hosts: Vec<HostId>,
    model: Model,
}

impl Links<'_> {
    /// `None` within one host.
    fn direction(&self, from: NodeId, to: NodeId) -> Option<Direction> {
        Some((self.hosts[from.index()], self.hosts[to.index()])).filter(|(from, to)| from != to)
    }
}

impl virtual_time::Network for Links<'_> {
    fn cross(&mut self, now: Time, from: NodeId, to: NodeId) -> Option<Time> {
        (self.direction(from, to)).map_or(Some(now), |way| self.model.cross(now, way))
    }

    fn queue(&mut self, now: Time, from: NodeId, to: NodeId, payload_bytes: usize) -> Option<Time> {
        let frame_bytes = payload_bytes as u64 + OVERHEAD_BYTES;
        (self.direction(from, to)).map_or(Some(now), |way| self.model.queue(now, way, frame_bytes))
    }

    fn retry_after(&self, from: NodeId, to: NodeId) -> Span {
        let (from, to) = (self.hosts[from.index()], self.hosts[to.index()]);
        self.network.distance(from, to) * 2 + ACKNOWLEDGEMENT_DELAY
    }
}
