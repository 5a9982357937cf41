//! Figures in which several runs lie over each other.

use super::super::cells::Cells;
use super::super::figures::{
    INTERVALS, against_level, curve, fairness_panel, level_panel, theta_limit,
};
use super::{Entrant, Scored, words};
use crate::report::{Figure, Look, Series};

/// Colour and marker tell the contender, and dashes the run.
pub(super) fn figures(runs: &[Entrant]) -> Vec<Figure> {
    let shown: Vec<_> = runs
        .iter()
        .map(|run| run.cells.at_first_settings())
        .collect();
    let all: Cells = shown
        .iter()
        .flat_map(|cells| cells.iter().copied())
        .collect();
    let contenders = all.distinct(Scored::contender);
    let overlay = |draw: &dyn Fn(String, &Cells) -> Option<Series>| -> Vec<Series> {
        let mut all = Vec::new();
        for (variant, (run, cells)) in runs.iter().zip(&shown).enumerate() {
            for own in cells.split(Scored::contender) {
                let family = contenders
                    .iter()
                    .take_while(|&&known| known != own[0].contender());
                let look = Some(Look {
                    family: family.count(),
                    variant,
                });
                let name = format!("{}, {}", words::contender(own[0]), run.label);
                all.extend(draw(name, &own).map(|series| Series { look, ..series }));
            }
        }
        all
    };
    let notes =
        runs.iter().zip(&shown).map(
            |(run, cells)| match words::first_settings_only(&run.cells) {
                Some(only) => format!("{} Drawn {only}.", run.provenance(cells)),
                None => run.provenance(cells),
            },
        );
    let footnote = format!("{INTERVALS} {}", notes.collect::<Vec<_>>().join(" "));

    let mut figures = vec![Figure {
        name: "response".to_owned(),
        title: "Response time against the farthest player's delay, run by run".to_owned(),
        panels: vec![level_panel(overlay(&|name, own| {
            Some(against_level(name, own))
        }))],
        footnote: footnote.clone(),
    }];
    for level in all.distinct(Scored::level) {
        let limit = theta_limit(&all.only(|scored| scored.level() == level));
        let curves = overlay(&|name, own| {
            Some(curve(
                &name,
                own.iter().find(|scored| scored.level() == level)?,
                None,
                limit,
            ))
        });
        figures.push(Figure {
            name: format!("fairness-{level}"),
            title: format!(
                "Fairness rate at a maximum delay of {}, run by run",
                words::millis(level)
            ),
            panels: vec![fairness_panel(curves)],
            footnote: footnote.clone(),
        });
    }
    figures
}
