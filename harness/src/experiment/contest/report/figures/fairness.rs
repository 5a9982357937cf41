//! The paper's Figures 7 to 10: the fairness rate over θ.

use fairlag_nodes::Span;

use super::{Cells, Plot, Scored, at_level, look, words};
use crate::report::{Axis, Look, Panel, Point, Series, Trace};

const NOTE: &str = "A contest is fair if its spread is under θ and it breaks no order.";
const FOREVER: Span = Span::from_nanos(i64::MAX);

/// Every policy at every level. More than the paper's two policies get a panel each.
pub(super) fn across_levels<'a>(cells: &Cells<'a>) -> Plot<'a> {
    let cells = cells.at_largest_budget().sorted_by(Scored::level);
    let levels = cells.distinct(Scored::level);
    let contenders = cells.split(Scored::contender);
    let curves = |own: &Cells, variant: Option<usize>, limit| -> Vec<Series> {
        let series = own.iter().map(|scored| {
            let family = levels.partition_point(|&level| level < scored.level());
            let mut name = format!("max delay {}", words::millis(scored.level()));
            // Panels share a legend, in which a caveat must say whom it is about.
            if variant.is_some() || scored.with_caveats(&name) != name {
                name = format!("{}, {name}", scored.contender.clone());
            }
            curve(&name, scored, None, limit).styled(family, variant.unwrap_or(family))
        });
        series.collect()
    };
    let mut note = NOTE.to_owned();
    let panels = if contenders.len() <= 2 {
        let series = contenders
            .iter()
            .enumerate()
            .flat_map(|(variant, own)| curves(own, Some(variant), theta_limit(&cells)));
        vec![fairness_panel(series.collect())]
    } else {
        note += " Each panel has its own range of θ.";
        let panel = |own: &Cells| {
            fairness_panel(curves(own, None, theta_limit(own))).titled(own[0].contender.clone())
        };
        contenders.iter().map(panel).collect()
    };
    Plot {
        name: "fig07-fairness".to_owned(),
        title: "Fairness rate at each maximum delay".to_owned(),
        panels,
        note,
        cells,
    }
}

/// A figure for each level. The three largest take the paper's numbers.
pub(super) fn at_each_level<'a>(cells: &Cells<'a>) -> Vec<Plot<'a>> {
    let plot = |(own, rank): (Cells<'a>, usize)| {
        let number = ["fig08-", "fig09-", "fig10-"].get(rank).unwrap_or(&"");
        let limit = theta_limit(&own);
        let series = |it: &&Scored| curve(&it.contender, it, look(cells, it), limit);
        Plot {
            name: format!("{number}fairness-{}", own[0].level()),
            title: format!("Fairness rate {}", at_level(own[0])),
            panels: vec![fairness_panel(own.iter().map(series).collect())],
            note: NOTE.to_owned(),
            cells: own,
        }
    };
    let levels = cells.by_level().into_iter().rev();
    levels.zip(0..).map(plot).collect()
}

pub fn fairness_panel(series: Vec<Series>) -> Panel {
    let y = Axis::share("Fairness rate (share of contests)");
    Panel::new(Axis::from_zero("Tolerance θ (ms)"), y, series)
}

/// A cell's fairness rate from 0 to `limit`.
pub fn curve(name: &str, scored: &Scored, look: Option<Look>, limit: Span) -> Series {
    const STEPS: i64 = 250;
    let rate = scored.rate();
    let points = (0..=STEPS).filter_map(|step| {
        let theta = limit / STEPS * step;
        Some(Point::new(theta.millis(), rate(theta)?))
    });
    Series::new(scored.with_caveats(name), Trace::Curve, points).look(look)
}

/// A round θ by which every curve has all but levelled off. A stray contest does not stretch it.
pub fn theta_limit(cells: &Cells) -> Span {
    let rates: Vec<_> = cells.iter().map(|scored| scored.rate()).collect();
    let settled = |&theta: &Span| {
        let mut all = rates
            .iter()
            .filter_map(|rate| rate(theta).zip(rate(FOREVER)));
        all.all(|(here, at_last)| here.value >= 0.98 * at_last.value)
    };
    let decade = |power| {
        [10, 12, 16, 20, 25, 30, 40, 50, 60, 80].map(|tenths| 100 * tenths * 10i64.pow(power))
    };
    (0..10)
        .flat_map(decade)
        .map(Span::from_micros)
        .find(settled)
        .unwrap_or(FOREVER)
}
