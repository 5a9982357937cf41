//! The page of a peer-to-peer run.

use std::path::Path;

use super::verdicts::{CLAIMS, Claim};
use super::{Cells, invariants, provenance, tables};
use crate::report::{Answer, Block, Figure, Page, Section, Verdict};
use crate::results::record::{Engine, Run};

/// A page with more would be slow to open.
const MOST_FIGURES: usize = 18;

pub fn of(
    run: &Run,
    directory: &Path,
    cells: &Cells,
    verdicts: &[Verdict],
    figures: Vec<Figure>,
) -> Page {
    let count = |keep: fn(&super::Measured) -> bool| cells.only(keep).0.len();
    let (noisy, simulated) = (
        count(|it| it.is_noisy),
        count(|it| it.spec.engine == Engine::Sim),
    );
    let flags = [
        (run.engine == Engine::Sim).then(|| "simulated".to_owned()),
        (noisy > 0).then(|| format!("{noisy} noisy cells")),
    ];
    let mut trust = vec![Block::Text(invariants(cells))];
    if run.engine == Engine::Lab && simulated > 0 {
        let text = format!("The {simulated} cells of the studies of scale are simulated.");
        trust.push(Block::Warning(text));
    }
    let claim = |(verdict, claim): (&Verdict, Claim)| {
        Block::Verdict(verdict.clone(), claim.wording.to_owned())
    };
    let unit = "Medians, in units of μ, the mean one-way delay between two players.";
    let costs = [
        Block::Table(tables::overview(cells)),
        Block::Note(unit.to_owned()),
    ];
    let more =
        (figures.len() > MOST_FIGURES).then(|| Block::Text("The rest are in figures/.".to_owned()));
    let figures = figures.into_iter().take(MOST_FIGURES).map(Block::Figure);
    Page {
        title: format!("A peer-to-peer world on {}", run.name),
        flags: flags.into_iter().flatten().collect(),
        answers: vec![
            Answer::new(
                "Do SMA's claims hold?",
                verdicts.iter().zip(CLAIMS).map(claim),
            ),
            Answer::new("What does each design cost?", costs),
            Answer::trust(run, directory, trust),
        ],
        sections: vec![
            Section::network(directory),
            Section::new("Figures", figures.chain(more)),
            Section::paths(directory),
        ],
        footer: provenance(run, cells),
    }
}
