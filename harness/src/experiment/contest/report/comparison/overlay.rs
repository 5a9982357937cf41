//! Figures in which several runs lie over each other.

use super::super::cells::Cells;
use super::super::figures::{
    INTERVALS, Part, against_level, curve, fairness_panel, level_panel, theta_limit,
};
use super::{ComparedRun, Scored, words};
use crate::report::{Figure, Look, Series};

/// Colour and marker tell the contender, and dashes the run.
pub(super) fn figures(runs: &[ComparedRun]) -> Vec<Figure> {
    let first_settings = runs
        .iter()
        .map(|run| run.cells.at_first_settings().to_vec());
    let part = Part::of(&first_settings.flatten().collect()).few_budgets();
    let all = &part.cells;
    let is_drawn = |scored: &Scored| all.iter().any(|&it| std::ptr::eq(it, scored));
    let shown: Vec<_> = runs.iter().map(|run| run.cells.only(is_drawn)).collect();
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
        footnote: footnote.clone() + &part.note,
    }];
    let has_one_level = |cells: &Cells| cells.distinct(Scored::level).len() == 1;
    if shown.iter().all(has_one_level) && !has_one_level(all) {
        // Different networks, which a figure for each level would keep apart.
        let limit = theta_limit(all);
        let curves = overlay(&|name, own| Some(curve(&name, own[0], None, limit)));
        figures.push(Figure {
            name: "fairness".to_owned(),
            title: "Fairness rate, run by run".to_owned(),
            panels: vec![fairness_panel(curves)],
            footnote: footnote + &part.note,
        });
        return figures;
    }
    let part = part.clone().few_levels();
    for level in part.cells.distinct(Scored::level) {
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
            footnote: footnote.clone() + &part.note,
        });
    }
    figures
}
