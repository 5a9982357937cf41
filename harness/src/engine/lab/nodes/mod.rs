//! Plays a cell in the lab, with each node as a process of its own.

mod child;
mod database;
mod disk_waits;
mod processes;
mod protocol;

pub use child::serve_node;

use std::collections::HashMap;
use std::net::SocketAddr;

use anyhow::Result;
use fairlag_lab::addresses::address;
use fairlag_lab::lateness::{LatenessHistogram, STALL, Stalls};
use fairlag_lab::testbed::Testbed;
use fairlag_net::network::{Direction, Network};
use fairlag_nodes::node::{NodeId, Traffic};
use fairlag_nodes::quic::{Identity, PULSE, Peer, monotonic};
use fairlag_nodes::{Span, Time};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::programs::{Background, Site};
use super::{Logs, Options};
use crate::engine::{Disturbance, Recording, Scenario};
use processes::Processes;
use protocol::{NodeConfig, Order, Report};

/// Above the ports that Linux hands out unasked, and those that people's programs choose.
const FIRST_PORT: u16 = 61_000;
/// From the order to start until time zero: this, and `NOTICE_PER_NODE` for each node.
const NOTICE: Span = Span::from_millis(50);
const NOTICE_PER_NODE: Span = Span::from_millis(1);
/// For the handshakes, on top of ten times the longest delay.
const CONNECTING: Span = Span::from_secs(60);

/// Builds the network, and runs the nodes in it. `progress` is told the share of the time gone.
pub fn play<S: Serialize, E: DeserializeOwned + Send + 'static>(
    scenario: &Scenario<S>,
    cell: &str,
    options: &Options,
    logs: &Logs,
    progress: impl Fn(f64),
) -> Result<Recording<E>> {
    let lab = options.build(scenario.network, scenario.seed, Some(cell))?;
    let mut background = None;
    if let Some(launcher) = &options.launcher {
        let (store, directory) = (logs.store, format!("{}/commands", logs.directory));
        let site = Site::new(&lab, &store.path(&directory))?;
        let (commands, logs) = (&options.cross_traffic, Logs { store, directory });
        let background = background.insert(Background::default());
        background.start(commands, launcher, &site, &logs, || Ok(()))?;
    }
    let mut processes = start::<S, E>(scenario, &lab, logs)?;
    let limit = monotonic() + CONNECTING + scenario.network.longest_delay() * 10;
    processes.gather("listen", limit, |_, it| matches!(it, Report::Listening))?;
    processes.order_all(&Order::Connect)?;
    processes.gather("connect", limit, |_, it| matches!(it, Report::Connected))?;

    lab.keep_awake_until(Time::MAX);
    let epoch = monotonic() + NOTICE + NOTICE_PER_NODE * scenario.nodes.len() as i64;
    let length = scenario.end - Time::ZERO;
    lab.count_changes_from(epoch + (scenario.measure_start - Time::ZERO));
    processes.order_all(&Order::Start { epoch })?;
    let mut events = Vec::new();
    let mut timers = LatenessHistogram::default();
    let mut traffic = vec![Traffic::default(); scenario.nodes.len()];
    let mut lost = 0;
    let incarnations = incarnations(scenario);
    let origin = epoch - Time::ZERO;
    let mut stalls = vec![Stalls::default(); incarnations.len()];
    let starts = incarnations
        .iter()
        .map(|it| it.restart.map_or(Time::ZERO, |(at, _)| at));
    let mut last_reports: Vec<_> = starts.map(|at| at + origin).collect();
    processes.gather("finish", epoch + length + CONNECTING, |process, report| {
        let id = incarnations[process.index()].node;
        progress((monotonic() - epoch).millis() / length.millis());
        match report {
            Report::Running(progress) => {
                events.extend(progress.events.into_iter().map(|(at, it)| (at, id, it)));
                progress.timers.into_iter().for_each(|it| timers.count(it));
                stalls[process.index()].append(progress.stalls);
                last_reports[process.index()] = progress.sent;
                lost += progress.lost;
            }
            Report::Finished(counts) => {
                traffic[id.index()] = counts;
                return true;
            }
            Report::Listening | Report::Connected | Report::Waiting | Report::Doomed(_) => {}
        }
        false
    })?;

    // A node that was killed in a stall could not report it, but its next report was overdue.
    for ((incarnation, stalls), last) in incarnations.iter().zip(&mut stalls).zip(last_reports) {
        let crash = incarnation.crash.map(|at| at.min(scenario.end) + origin);
        if let Some(crash) = crash.filter(|&at| at - last > PULSE + STALL) {
            stalls.record(last, crash);
        }
    }
    let names = incarnations
        .iter()
        .map(|it| scenario.nodes[it.node.index()].name.clone());

    let overflowed = lab.overflowed_datagrams()?;
    let stats = super::finish(lab)?;
    drop(processes);
    // A cell whose cross traffic failed did not measure what was asked.
    background.map_or(Ok(()), |mut it| it.check())?;
    events.sort_by_key(|&(at, id, _)| (at, id));
    Ok(Recording {
        epoch,
        events,
        traffic,
        disturbance: Some(Disturbance {
            timers,
            nodes: names.zip(stalls).collect(),
            links: stats.histogram,
            lost: stats.overloaded + overflowed + lost,
        }),
    })
}

/// One process of a node.
struct Incarnation {
    node: NodeId,
    restart: Option<(Time, u32)>,
    crash: Option<Time>,
}

/// The process of a restart is started with the others, so that its start disturbs nothing.
fn incarnations<S>(scenario: &Scenario<S>) -> Vec<Incarnation> {
    let first = scenario
        .nodes
        .iter()
        .zip(0..)
        .map(|(placed, index)| Incarnation {
            node: NodeId(index),
            restart: None,
            crash: placed.crash,
        });
    let mut incarnations = HashMap::new();
    let later = scenario.restarts.iter().map(|it| Incarnation {
        node: it.node,
        restart: Some((
            it.at,
            *incarnations
                .entry(it.node)
                .and_modify(|n| *n += 1)
                .or_insert(1),
        )),
        crash: it.crash,
    });
    first.chain(later).collect()
}

/// By how much the slowest packet of each direction can be slower than its quickest, whatever changes.
fn reordering(network: &Network) -> HashMap<Direction, Span> {
    let spread = |(direction, (shortest, longest))| (direction, longest - shortest);
    network.delay_ranges().into_iter().map(spread).collect()
}

fn start<S: Serialize, E: DeserializeOwned + Send + 'static>(
    scenario: &Scenario<S>,
    lab: &Testbed,
    logs: &Logs,
) -> Result<Processes<E>> {
    let mut next_port = HashMap::new();
    let addresses = scenario.nodes.iter().map(|node| {
        let port = next_port.entry(node.host).or_insert(FIRST_PORT);
        *port += 1;
        SocketAddr::from((address(node.host), *port))
    });
    let addresses: Vec<_> = addresses.collect();
    let reordering = reordering(scenario.network);
    let way = |from: NodeId, to: NodeId| {
        (
            scenario.nodes[from.index()].host,
            scenario.nodes[to.index()].host,
        )
    };
    let peer = |of: NodeId, id: NodeId, dial| Peer {
        id,
        name: scenario.nodes[id.index()].name.clone(),
        address: addresses[id.index()],
        dial,
        reordering: reordering.get(&way(of, id)).copied().unwrap_or_default(),
    };
    let mut peers = vec![Vec::new(); scenario.nodes.len()];
    for (node, id) in scenario.nodes.iter().zip((0..).map(NodeId)) {
        for &dialled in &node.dials {
            peers[id.index()].push(peer(id, dialled, true));
            peers[dialled.index()].push(peer(dialled, id, false));
        }
    }

    let identity = Identity::generate()?;
    let mut processes = Processes::new(scenario.experiment);
    let database = format!("{}/database.redb", logs.directory);
    scenario
        .durable
        .map(|_| logs.store.create(&database))
        .transpose()?;
    for incarnation in incarnations(scenario) {
        let index = incarnation.node.index();
        let (node, mut peers) = (&scenario.nodes[index], peers[index].clone());
        peers
            .iter_mut()
            .for_each(|it| it.dial |= incarnation.restart.is_some());
        let config = NodeConfig {
            setup: &node.setup,
            address: addresses[index],
            identity: identity.clone(),
            peers,
            counted: scenario.measure_start..scenario.measure_end,
            end: scenario.end,
            crash: incarnation.crash,
            restart: incarnation.restart,
            database: (scenario.durable == Some(incarnation.node))
                .then(|| logs.store.path(&database)),
            clock_offset: node.clock_offset,
            pulse_phase: PULSE * index as i64 / scenario.nodes.len() as i64,
        };
        processes.start(&node.name, (lab, node.host), logs, &config)?;
    }
    Ok(processes)
}
