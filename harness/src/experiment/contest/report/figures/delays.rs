//! Each player's delay over time, in one cell.

use std::path::Path;

use anyhow::Result;

use super::{Cells, Plot};
use crate::report::DelayPanels;

/// Under `fifo` if that played, since it holds no update and so shows the network alone.
pub(super) fn plot<'a>(directory: &Path, cells: &Cells<'a>) -> Result<Option<Plot<'a>>> {
    let cells = cells.at_largest_level();
    let fifo = cells.iter().find(|it| it.cell.policy == "fifo");
    let Some(&scored) = fifo.or(cells.first()) else {
        return Ok(None);
    };
    let log = scored.log(directory)?;
    let repeat = scored.repeats.first().map_or("", |_| " The first repeat.");
    Ok(DelayPanels::of(&log).map(|drawn| Plot {
        name: DelayPanels::NAME.to_owned(),
        title: format!("Each player's delay over time, under {}", scored.contender),
        panels: drawn.panels,
        note: drawn.note + repeat,
        cells: [scored].into_iter().collect(),
    }))
}
