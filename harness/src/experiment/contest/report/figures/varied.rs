//! Measures against the value of each key that the sweep varies.

use fairlag_score::Estimate;

use super::super::cells::distinct;
use super::super::groups::TOLERANCE;
use super::{
    CLAIM_RESPONSE, Cells, PAIR_ACCURACY, Part, Plot, RESPONSE, Scored, look, point, words,
};
use crate::report::{Axis, Panel, Point, Reference, Series, Trace};
use crate::results::record::Setting;

type Measure = fn(&Scored) -> Option<Estimate>;

/// A fair share that stays this close to its mean is drawn as one level line.
const STEADY: f64 = 0.05;
/// Of panels.
const MOST_ROWS: usize = 6;

pub(super) fn plots<'a>(all: &Cells<'a>) -> Vec<Plot<'a>> {
    let mut plots = Vec::new();
    let mut stems = Vec::new();
    for (index, Setting { key, .. }) in all.first_settings().into_iter().enumerate() {
        let mut stem = file_stem(key);
        if stems.contains(&stem) {
            stem += &format!("-{}", index + 1);
        }
        let sweep = Sweep::of(all, key);
        plots.push(sweep.measures(format!("vary-{stem}")));
        plots.extend(sweep.wins(format!("wins-{stem}")));
        plots.extend(sweep.cheating(format!("cheat-{stem}")));
        stems.push(stem);
    }
    plots
}

/// A key may hold users' text of any kind and length.
fn file_stem(key: &str) -> String {
    let words = key.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words
        .join("-")
        .to_ascii_lowercase()
        .chars()
        .take(80)
        .collect()
}

/// The mean over those of `cells` that have one.
fn fair_share(cells: &Cells) -> Option<f64> {
    let shares: Vec<_> = cells
        .iter()
        .filter_map(|s| s.cheaters.as_ref()?.quickest_share)
        .collect();
    (!shares.is_empty()).then(|| shares.iter().sum::<f64>() / shares.len() as f64)
}

/// The cells at the largest level, seen along one key.
struct Sweep<'a> {
    key: &'a str,
    cells: Cells<'a>,
    /// Says which cells are left out.
    omission: String,
    values: Vec<&'a Setting>,
    numeric: bool,
}

impl<'a> Sweep<'a> {
    fn of(all: &Cells<'a>, key: &'a str) -> Self {
        let cells = all
            .at_largest_level()
            .only(|scored| scored.setting(key).is_some());
        let others = "combinations of the other keys";
        let part = Part::of(&cells).few_budgets();
        let Part { cells, note } =
            part.at_most(MOST_ROWS, others, |it| Some(it.settings_besides(key)));
        let values = distinct(cells.iter().filter_map(|scored| scored.setting(key)));
        Self {
            key,
            numeric: values.iter().all(|value| value.number.is_some()),
            cells,
            omission: note,
            values,
        }
    }

    /// A row of panels for each value of the other keys.
    fn measures(&self, name: String) -> Plot<'a> {
        let response: (_, &[f64], Measure) =
            match self.cells.iter().any(|it| it.orders_only_claims()) {
                true => (CLAIM_RESPONSE, &[0.0], Scored::claim_response),
                false => (RESPONSE, &[0.0], Scored::response),
            };
        let measures: [(_, &[f64], Measure); 3] = [
            (PAIR_ACCURACY, &[0.5, 1.0], Scored::pair_accuracy),
            ("Median spread (ms)", &[0.0], Scored::median_spread),
            response,
        ];
        let row = |cells| {
            measures.map(|(label, values, measure)| self.panel(cells, label, values, measure))
        };
        let panels = self.by_other_keys().iter().flat_map(row).collect();
        self.plot(name, "Fairness and response time", panels, "")
    }

    /// None unless players in different places had contests.
    fn wins(&self, name: String) -> Option<Plot<'a>> {
        let most: Measure = |scored| scored.groups.by_excess().last()?.excess;
        self.cells.iter().find_map(|scored| most(scored))?;
        let label = "Share of wins less due share";
        let panel = |cells: &Cells| self.panel(cells, label, &[0.0, TOLERANCE], most);
        let panels = self.by_other_keys().iter().map(panel).collect();
        let note = "Players are grouped by their delay or server, and each point is the group that gained \
                    most. Chance alone lifts that a little above 0.";
        Some(self.plot(name, "The most favoured group's gain", panels, note))
    }

    /// None unless some cheat and others do not.
    fn cheating(&self, name: String) -> Option<Plot<'a>> {
        let has_honest = |scored: &Scored| scored.seats.iter().any(|seat| !seat.cheats);
        self.cells
            .iter()
            .find(|it| it.cheaters.is_some() && has_honest(it))?;
        let panel = |cells: &Cells| {
            let label = "Cheaters' share of the wins";
            let mut panel = self.panel(cells, label, &[0.0, 1.0], |s| {
                s.cheaters.as_ref()?.win_share
            });
            let at_each_value = cells.split(|scored| scored.setting(self.key));
            let fair = at_each_value
                .iter()
                .filter_map(|at| Some(Point::new(self.x(at[0]), fair_share(at)?)));
            let fair = self.series("fair share".to_owned(), fair);
            match fair_share(cells) {
                Some(mean)
                    if fair
                        .points
                        .iter()
                        .all(|at| (at.y.value - mean).abs() < STEADY) =>
                {
                    panel
                        .references
                        .push(Reference::Y(mean, "mean fair share".to_owned()));
                }
                _ => panel.series.push(fair),
            }
            panel
        };
        let panels = self.by_other_keys().iter().map(panel).collect();
        let note = "The fair share is that of the contests in which a cheater reacted soonest.";
        Some(self.plot(name, "Cheaters' wins", panels, note))
    }

    fn by_other_keys(&self) -> Vec<Cells<'a>> {
        self.cells.split(|scored| scored.settings_besides(self.key))
    }

    fn plot(&self, name: String, subject: &str, panels: Vec<Panel>, note: &str) -> Plot<'a> {
        let level = match self.cells.distinct(Scored::level)[..] {
            [level] => format!(", at a maximum delay of {}", words::millis(level)),
            _ => String::new(),
        };
        Plot {
            name,
            title: format!("{subject} against {}{level}", self.key),
            panels,
            note: note.to_owned() + &self.omission,
            cells: self.cells.clone(),
        }
    }

    /// A series for each contender among `cells`. The y axis spans `values` and the whole sweep, so
    /// that panels can be compared.
    fn panel(&self, cells: &Cells, label: &str, values: &[f64], measure: Measure) -> Panel {
        let series = |own: &Cells| {
            let points = own.iter().filter_map(|s| point(s, self.x(s), measure(s)));
            Series {
                look: look(&self.cells, own[0]),
                ..self.series(words::contender(own[0]), points)
            }
        };
        let estimates = self.cells.iter().filter_map(|scored| measure(scored));
        let mut reach: Vec<_> = estimates
            .flat_map(|at| [at.value, at.low, at.high])
            .collect();
        reach.extend(values);
        let x = match self.values.first().map(|value| &*value.unit) {
            _ if !self.numeric => Axis::categories(
                self.key,
                self.values.iter().map(|value| value.text.clone()).collect(),
            ),
            None | Some("") => Axis::including(self.key, &[]),
            Some(unit) => Axis::including(format!("{} ({unit})", self.key), &[]),
        };
        let all = cells.split(Scored::contender).iter().map(series).collect();
        Panel {
            title: words::settings(cells[0].settings_besides(self.key)),
            ..Panel::new(x, Axis::including(label, &reach), all)
        }
    }

    fn series(&self, name: String, points: impl Iterator<Item = Point>) -> Series {
        let trace = if self.numeric {
            Trace::Line
        } else {
            Trace::Dots
        };
        let mut series = Series::new(name, trace, points);
        series
            .points
            .sort_by(|a, b| a.x.value.total_cmp(&b.x.value));
        series
    }

    fn x(&self, scored: &Scored) -> f64 {
        let own = scored.setting(self.key);
        let x = if self.numeric {
            own.and_then(|setting| setting.number)
        } else {
            self.values
                .iter()
                .position(|&value| Some(value) == own)
                .map(|index| index as f64)
        };
        x.expect("every cell of a sweep has one of its values")
    }
}
