//! As much of a large sweep as a figure can show.

use super::super::cells::distinct;
use super::{Cells, Plot, Scored};

/// More budgets or levels than this cannot be told apart as lines.
const MOST_LINES: usize = 12;

#[derive(Clone)]
pub struct Part<'a> {
    pub cells: Cells<'a>,
    /// Sentences on what was left out, each after a space.
    pub note: String,
}

impl<'a> Part<'a> {
    pub fn of(cells: &Cells<'a>) -> Self {
        Self {
            cells: cells.clone(),
            note: String::new(),
        }
    }

    pub fn few_budgets(self) -> Self {
        self.at_most(MOST_LINES, "budgets", |scored| scored.cell.budget)
    }

    pub fn few_levels(self) -> Self {
        self.at_most(MOST_LINES, "levels", |scored| Some(scored.level()))
    }

    /// Keeps `most` values of `key`, evenly from the first to the last, and the cells without one.
    pub fn at_most<K: PartialEq>(
        mut self,
        most: usize,
        plural: &str,
        key: impl Fn(&'a Scored) -> Option<K>,
    ) -> Self {
        let values = distinct(self.cells.iter().filter_map(|scored| key(scored)));
        if values.len() > most {
            let evenly = |index| &values[index * (values.len() - 1) / (most - 1)];
            let kept: Vec<_> = (0..most).map(evenly).collect();
            let is_kept = |scored: &&'a Scored| key(scored).is_none_or(|it| kept.contains(&&it));
            self.cells = self.cells.iter().copied().filter(is_kept).collect();
            self.note += &format!(" Shows {most} of {} {plural}.", values.len());
        }
        self
    }

    /// The plots that `draw` makes of this part, each saying what it lacks.
    pub(super) fn plots<P>(&self, draw: impl FnOnce(&Cells<'a>) -> P) -> Vec<Plot<'a>>
    where
        P: IntoIterator<Item = Plot<'a>>,
    {
        let noted = |plot: Plot<'a>| Plot {
            note: plot.note + &self.note,
            ..plot
        };
        draw(&self.cells).into_iter().map(noted).collect()
    }
}
