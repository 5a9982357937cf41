//! What an experiment hands an engine for one cell, and what it gets back.

use fairlag_nodes::node::NodeId;
use fairlag_nodes::{Span, Time};

use crate::lab::Disturbance;
use crate::topology::{HostId, Network};

/// Nodes on a network. `S` is what a node is made from.
pub struct Stage<'a, S> {
    pub network: &'a Network,
    /// A node's position is its id.
    pub nodes: Vec<Placed<S>>,
    /// Seeds the links.
    pub seed: u64,
    /// When warm-up ends, and the network's changes start to count. The cell starts at zero.
    pub warm: Time,
    pub end: Time,
}

pub struct Placed<S> {
    /// For people. May hold users' text.
    pub name: String,
    pub host: HostId,
    pub clock_offset: Span,
    /// The nodes that this one connects to. It may talk to those, and to any that connect to it.
    pub dials: Vec<NodeId>,
    pub setup: S,
}

pub struct Recording<E> {
    /// What the engine's clock read at the cell's time zero.
    pub epoch: Time,
    /// In order of time, which counts from the epoch.
    pub events: Vec<(Time, NodeId, E)>,
    /// Absent in virtual time.
    pub disturbance: Option<Disturbance>,
}
