//! A peer-to-peer world: SMA against a single coordinator and against client/server.

pub mod builder;
mod cell;
mod invariants;
mod log;
mod outages;
mod report;
mod size;
#[cfg(test)]
mod tests;

use anyhow::Result;
use fairlag_nodes::p2p::{P2pNode, Setup};

use crate::engine::sim;
use crate::report::{Block, Figure, Look, Page};
use crate::results::{GZIPPED_EVENTS, record};
use crate::sweep::{Cells, Experiment, Measure, Plan, Report, Runner, Saved, Scored, Size, Tables};
use crate::topology::{Engine, Topology, Variant};
use builder::ScenarioBuilder;
use cell::{Axes, Cell};
use log::Log;

#[derive(Clone)]
pub struct PeerToPeer;

impl Experiment for PeerToPeer {
    const NAME: &str = "sma";
    const CONTENDER: &str = "design";
    const COMPARISON_NOTE: &str = "They need `repeats` above 1 in both runs.";

    type Axes = Axes;
    type Details = report::measured::Measured;

    fn plan(topology: &Topology) -> Option<Plan<Axes>> {
        Some(cell::plan(
            topology.base.sma.as_ref()?,
            &topology.base.network,
            topology.engine,
        ))
    }

    fn size(variant: &Variant, cell: &Cell, engine: Engine) -> Option<Size> {
        let spec = ScenarioBuilder::new(variant, cell, engine).spec;
        Some(size::of(
            &spec,
            cell.design,
            &variant.sma.as_ref()?.workload,
        ))
    }

    fn is_played(cell: &Cell) -> bool {
        cell.repeat.unwrap_or(1) <= cell.most_repeats
    }

    fn always_simulates(axes: &Axes) -> bool {
        axes.is_simulated
    }

    fn play(topology: &Topology, cell: &Cell, runner: &Runner) -> Result<record::Done> {
        let builder = ScenarioBuilder::new(&cell.variant_of(topology)?, cell, topology.engine);
        let (store, scenario) = (runner.store(), builder.scenario());
        store.write_json(&runner.file("cell.json"), &builder.spec)?;
        let gzip = topology.base.sma.as_ref().is_some_and(|it| it.sweep.gzip);
        let events = runner.file(if gzip { GZIPPED_EVENTS } else { "events.csv" });
        let save_events = |play: &mut dyn FnMut(Log)| {
            store.write_with(&events, |file| {
                log::write(file, gzip, |keep| log::record(&scenario, keep, play))
            })
        };
        let (mut traffic, mut done) = Default::default();
        if runner.lab().is_some() {
            let mut recording;
            (recording, done) = runner.play::<P2pNode, Setup>(&scenario)?;
            save_events(&mut |log| {
                recording
                    .events
                    .drain(..)
                    .for_each(|it| log(it.0, it.1, it.2))
            })?;
            traffic = recording.traffic;
        } else {
            // The simulator's events go to disk as they happen, and are never all held.
            save_events(&mut |log| {
                traffic = sim::play_logging::<P2pNode, Setup>(&scenario, |at, node, event| {
                    runner.advance(at.nanos() as f64 / scenario.end.nanos() as f64);
                    log(at, node, event);
                });
            })?;
        }
        store.write_with(&runner.file("traffic.csv"), |it| {
            log::write_traffic(&traffic, it)
        })?;
        Ok(done)
    }

    fn serve_node() -> Result<()> {
        crate::engine::lab::serve_node::<P2pNode, Setup>()
    }

    fn score(saved: &Saved) -> Result<Scored<Self>> {
        report::measured::score(saved)
    }

    fn measures(_: &Cells<Self>) -> Vec<Measure<Self>> {
        report::measures()
    }

    fn figures(report: &Report<Self>) -> Result<Vec<Figure>> {
        Ok(report::figures(report))
    }

    fn present(
        report: &Report<Self>,
        tables: &Tables<Self>,
        figures: Vec<Figure>,
        in_full: bool,
    ) -> Result<(Page, String)> {
        report::present(report, tables, figures, in_full)
    }

    fn caveats(report: &Report<Self>) -> Vec<Block> {
        report::caveats(report)
    }

    fn shortfalls(scored: &Scored<Self>) -> Vec<String> {
        let is_strained = scored.plays().iter().any(|it| it.is_strained());
        Vec::from_iter(is_strained.then(|| "strained".to_owned()))
    }

    fn look(_: &Cells<Self>, scored: &Scored<Self>) -> Option<Look> {
        Some(report::look(&scored.contender))
    }
}
