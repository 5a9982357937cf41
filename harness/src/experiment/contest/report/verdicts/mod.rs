//! What a run's cells say of the paper's statements, and of each policy's chances.

mod chances;
mod finding;
mod paper;
mod readings;

use super::Report;
use super::cells::Cells;
use super::scored::Scored;
use crate::report::{Outcome, Verdict};
pub use paper::ranges_over;

pub struct Verdicts {
    /// On the paper's statements.
    pub paper: Vec<Verdict>,
    /// For each policy, on whether it gives equal chances. The paper does not claim that.
    pub chances: Vec<Verdict>,
}

impl Verdicts {
    pub fn of(report: &Report) -> Self {
        let cells = report.cells_and_studies();
        let mut paper = twice(&cells, paper::judge);
        readings::try_others(report, &mut paper);
        Self {
            paper,
            chances: twice(&report.cells(), chances::judge),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Verdict> {
        self.paper.iter().chain(&self.chances)
    }
}

/// Judges with all contests, and again with those that no stall disturbed. A verdict on which the
/// two disagree is unclear.
fn twice(cells: &Cells, judge: fn(&Cells) -> Vec<Verdict>) -> Vec<Verdict> {
    let mut verdicts = judge(cells);
    let undisturbed: Cells = cells.iter().copied().map(Scored::undisturbed).collect();
    for (verdict, second) in verdicts.iter_mut().zip(judge(&undisturbed)) {
        if matches!(verdict.outcome, Outcome::Holds | Outcome::Fails)
            && verdict.outcome != second.outcome
        {
            verdict.remarks.push(format!(
                "it {} with all contests, but {} without the disturbed ones",
                verdict.outcome.verb(),
                second.outcome.verb()
            ));
            verdict.outcome = Outcome::Unclear;
        }
    }
    verdicts
}
