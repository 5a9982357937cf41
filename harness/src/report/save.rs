//! Figures as files.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::draw;
use super::figure::Figure;
use crate::results::Store;

/// Writes each figure to `figures/` as SVG and PNG, and removes our other files there.
pub fn save_figures(store: &Store, figures: &[Figure]) -> Result<()> {
    let save = |figure: &Figure| -> Result<[String; 2]> {
        let [svg, png] = ["svg", "png"].map(|ending| format!("figures/{}.{ending}", figure.name));
        let failed = || format!("cannot draw {}", figure.name);
        let drawing = draw::svg(figure, draw::Medium::File);
        store.write(&png, draw::png(&drawing).with_context(failed)?)?;
        store.write(&svg, drawing)?;
        Ok([svg, png])
    };
    // The pixels of a figure with many panels take tens of megabytes, so those go one at a time.
    let (large, small): (Vec<_>, Vec<_>) = figures.iter().partition(|it| it.panels.len() > 6);
    let mut drawn: Vec<_> = large.into_iter().map(save).collect();
    drawn.par_extend(small.into_par_iter().map(save));
    let drawn = drawn.into_iter().collect::<Result<Vec<_>>>()?;
    let drawn: BTreeSet<_> = drawn.into_iter().flatten().collect();
    store.remove(|name| name.starts_with("figures/") && !drawn.contains(name))
}
