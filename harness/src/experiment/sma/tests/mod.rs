//! Whole cells in virtual time, judged from their logs.

mod checker;
mod costs;
mod measures;
mod protocol;
mod schedules;
mod updates;

use fairlag_nodes::node::{Node, Traffic};
use fairlag_nodes::p2p::{Design, Event, Setup};

use super::builder::ScenarioBuilder;
use super::cell::{Axes, Cell, CellSpec, Study};
use super::log::{self, Row};
use crate::engine::sim;
use crate::results::record::Engine;
use crate::topology::Topology;

/// A file with a host for the server and one for each peer, 25 ms apart.
fn world_of(peers: usize, path: &str, rest: &str) -> String {
    let hosts: Vec<_> = (1..=peers).map(|it| format!("p{it}")).collect();
    format!(
        r#"hosts = ["ds", "{}"]
        servers = [{{ host = "ds" }}]
        default_path = {{ delay = "25ms"{path} }}
        {rest}"#,
        hosts.join(r#"", ""#)
    )
}

fn play<N>(source: &str, design: Design, study: Study) -> (CellSpec, Vec<Row>, Vec<Traffic>)
where
    N: Node<Event = Event> + From<Setup>,
{
    let topology = Topology::parse("test", "test.toml", source, Vec::new()).unwrap();
    let cell = Cell {
        name: String::new(),
        variant: 0,
        axes: Axes::new(design, study),
        repeat: None,
        seed: topology.base.seed,
    };
    let builder = ScenarioBuilder::new(&topology.base, &cell, Engine::Sim);
    let scenario = builder.scenario();
    let (mut rows, mut traffic) = (Vec::new(), Vec::new());
    let play = |log: log::Log| traffic = sim::play_logging::<N, Setup>(&scenario, log);
    log::record(&scenario, |it| rows.push(it), play);
    (builder.spec.clone(), rows, traffic)
}
