//! The page of one run.

mod answers;
mod timeline;

use anyhow::Result;

use super::{Report, overview, words};
use crate::report::{Answer, Block, Figure, Page, Section, Verdict};
use crate::results::record::Engine;

/// A page with more would be slow to open. The rest are in `figures/`.
pub const MOST_FIGURES: usize = 16;
/// The same for the table of all cells.
const MOST_CELLS: usize = 200;

/// `drawn` is how many figures the run has in all.
pub fn of(
    report: &Report,
    verdicts: &[Verdict],
    figures: Vec<Figure>,
    drawn: usize,
) -> Result<Page> {
    let (cells, directory) = (report.cells(), &*report.directory);
    let all = report.cells.iter().chain(&report.studies).collect();
    let judged = cells.at_first_settings().at_largest_level();
    let flags = [
        (report.run.engine == Engine::Sim).then(|| "simulated".to_owned()),
        answers::noisy_count(&all),
    ];
    let mut answers = answers::policy_and_cost(&cells, &judged);
    answers.push(Answer::trust(
        &report.run,
        directory,
        answers::caveats(report, &all),
    ));
    let simulated = words::if_simulated(report.run.engine);
    Ok(Page {
        title: format!("Fairness on {}", report.run.name),
        flags: flags.into_iter().flatten().collect(),
        answers,
        sections: vec![
            Section::network(directory),
            figure_section(figures, drawn),
            Section::new(format!("Verdicts{simulated}"), verdict_blocks(verdicts)),
            Section::paths(directory),
            Section::new("One contest", timeline::blocks(directory, &judged)?),
            Section::new("All cells", [all_cells(report)]),
        ],
        footer: words::provenance(&report.run, &cells),
    })
}

pub fn figure_section(figures: Vec<Figure>, drawn: usize) -> Section {
    let omission = (figures.len() < drawn).then(|| {
        let shown = figures.len();
        Block::Text(format!(
            "These are {shown} of the {drawn} figures in figures/."
        ))
    });
    let figures = figures.into_iter().map(Block::Figure);
    Section::new("Figures", omission.into_iter().chain(figures))
}

fn verdict_blocks(verdicts: &[Verdict]) -> Vec<Block> {
    let guide = "The paper's statements, judged on this run. One holds or fails only if its 95% \
                 intervals say so. Open it for the evidence.";
    let mut blocks = vec![Block::Text(guide.to_owned())];
    for verdict in verdicts {
        let statement = words::statement(verdict.id).unwrap_or_default();
        blocks.push(Block::Verdict(verdict.clone(), statement.to_owned()));
    }
    blocks
}

fn all_cells(report: &Report) -> Block {
    match report.cells.len() {
        count @ ..=MOST_CELLS => Block::Folded(
            format!("The main measures of all {count} cells"),
            vec![Block::Table(overview::table(&report.cells()))],
        ),
        count => Block::Text(format!(
            "summary.csv has the measures of all {count} cells."
        )),
    }
}
