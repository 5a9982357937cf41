//! Players race to claim targets: the paper's experiment, and the same in a world of regions.

mod account;
pub mod builder;
mod cell;
mod declared;
mod log;
mod placement;
mod report;
mod size;
#[cfg(test)]
mod tests;
mod timetable;

use anyhow::Result;
use fairlag_nodes::game::{Event, GameNode, Setup};
use fairlag_nodes::{Policy, Span};
use fairlag_score::table::Table;

use crate::engine::{Recording, Scenario};
use crate::report::{Block, Figure, Look, Page};
use crate::results::record;
use crate::sweep::{
    Cells, Comparison, Experiment, Measure, Part, Plan, Report, Runner, Saved, Scored, Size, Tables,
};
use crate::topology::{Engine, Topology, Variant};
use builder::ScenarioBuilder;
use cell::Cell;

#[derive(Clone)]
pub struct Contest;

#[derive(Clone)]
pub struct Axes {
    pub policy: Policy,
    pub budget: Option<Span>,
    pub level: Option<Span>,
    pub study: Option<record::Study>,
}

impl Experiment for Contest {
    const NAME: &str = "contest";
    const COMPARISON_NOTE: &str = "Pair accuracy also depends on how far apart the players' \
        reactions are, so compare it between runs whose reactions are alike.";

    type Axes = Axes;
    type Details = report::Details;

    fn plan(topology: &Topology) -> Option<Plan<Axes>> {
        Some(cell::plan(topology.base.game.as_ref()?, &topology.base))
    }

    fn size(variant: &Variant, cell: &Cell, _: Engine) -> Option<Size> {
        Some(size::of(&ScenarioBuilder::new(variant, cell)))
    }

    fn play(topology: &Topology, cell: &Cell, runner: &Runner) -> Result<record::Done> {
        let variant = cell.variant_of(topology)?;
        let builder = ScenarioBuilder::new(&variant, cell);
        let store = runner.store();
        let spec = account::cell(&builder, &topology.base.network);
        store.write_json(&runner.file("cell.json"), &spec)?;
        let scenario = builder.scenario();
        let (recording, done) = play_and_log(&builder, &scenario, runner)?;
        store.write(
            &runner.file("traffic.csv"),
            account::traffic(&scenario, &recording)?,
        )?;
        if !spec.regions.is_empty() {
            store.write(
                &runner.file("views.csv"),
                account::views(&builder, &recording)?,
            )?;
        }
        let killed = account::killed(&builder, &scenario, recording.epoch);
        Ok(record::Done {
            diverged: account::diverged(&builder, &recording, &killed),
            killed,
            ..done
        })
    }

    fn serve_node() -> Result<()> {
        crate::engine::lab::serve_node::<GameNode, Setup>()
    }

    fn score(saved: &Saved) -> Result<Scored<Self>> {
        report::score(saved)
    }

    fn pool(repeats: &mut [Scored<Self>]) -> report::Details {
        report::pool(repeats)
    }

    fn measures(cells: &Cells<Self>) -> Vec<Measure<Self>> {
        report::measures(cells)
    }

    fn figures(report: &Report<Self>) -> Result<Vec<Figure>> {
        report::figures(report)
    }

    fn present(
        report: &Report<Self>,
        tables: &Tables<Self>,
        figures: Vec<Figure>,
        in_full: bool,
    ) -> Result<(Page, String)> {
        report::present(report, tables, figures, in_full)
    }

    fn provenance(run: &record::Run, cells: &Cells<Self>) -> String {
        report::provenance(run, cells)
    }

    fn caveats(report: &Report<Self>) -> Vec<Block> {
        report::caveats(report)
    }

    fn shortfalls(scored: &Scored<Self>) -> Vec<String> {
        report::shortfalls(scored)
    }

    fn look(cells: &Cells<Self>, scored: &Scored<Self>) -> Option<Look> {
        report::look(cells, scored)
    }

    fn few_contenders(part: Part<Self>) -> Part<Self> {
        part.few_budgets()
    }

    fn comparison(comparison: &Comparison<Self>) -> Option<(Table, Vec<Figure>)> {
        Some(report::comparison(comparison))
    }
}

/// Plays the scenario, and saves its `events.csv`.
fn play_and_log(
    builder: &ScenarioBuilder,
    scenario: &Scenario<Setup>,
    runner: &Runner,
) -> Result<(Recording<Event>, record::Done)> {
    let name = runner.file("events.csv");
    if runner.lab().is_none() && log::can_stream(builder) {
        let recording = log::simulate_into(builder, scenario, runner, &name)?;
        return Ok((recording, record::Done::default()));
    }
    let (recording, done) = runner.play::<GameNode, Setup>(scenario)?;
    let write = |file: &mut dyn std::io::Write| log::write(builder, scenario, &recording, file);
    runner.store().write_with(&name, write)?;
    Ok((recording, done))
}
