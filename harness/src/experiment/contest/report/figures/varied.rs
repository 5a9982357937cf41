//! Measures against the value of each key that the sweep varies.

use super::super::cells::distinct;
use super::{Cells, PAIR_ACCURACY, Plot, RESPONSE, Scored, point, words};
use crate::report::{Axis, Look, Panel, Point, Series, Trace};
use crate::results::record::Setting;
use crate::score::Estimate;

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

/// The cells at the largest level, seen along one key.
struct Sweep<'a> {
    key: &'a str,
    cells: Cells<'a>,
    values: Vec<&'a Setting>,
    numeric: bool,
}

impl<'a> Sweep<'a> {
    fn of(all: &Cells<'a>, key: &'a str) -> Self {
        let cells = all
            .at_largest_level()
            .only(|scored| scored.setting(key).is_some());
        let values = distinct(cells.iter().filter_map(|scored| scored.setting(key)));
        Self {
            key,
            numeric: values.iter().all(|value| value.number.is_some()),
            cells,
            values,
        }
    }

    fn measures(&self, name: String) -> Plot<'a> {
        let panels = vec![
            self.panel(Axis::including(PAIR_ACCURACY, &[0.5, 1.0]), |s| {
                s.score.pair_accuracy
            }),
            self.panel(Axis::from_zero("Median spread (ms)"), |s| s.median_spread),
            self.panel(Axis::from_zero(RESPONSE), Scored::response),
        ];
        self.plot(name, "Fairness and response time", panels, "")
    }

    /// None unless somebody cheats.
    fn cheating(&self, name: String) -> Option<Plot<'a>> {
        self.cells.iter().find(|scored| scored.cheaters.is_some())?;
        let y = Axis::share("Cheaters' win share (share of contests)");
        let mut panel = self.panel(y, |scored| scored.cheaters.as_ref()?.win_share);
        let family = self.cells.distinct(Scored::contender).len();
        for (variant, alike) in self
            .cells
            .split(|s| s.settings_besides(self.key))
            .iter()
            .enumerate()
        {
            let at_each_value = alike.split(|scored| scored.setting(self.key));
            let points = at_each_value.iter().filter_map(|cells| {
                let shares: Vec<_> = cells
                    .iter()
                    .filter_map(|s| s.cheaters.as_ref()?.fair_share)
                    .collect();
                let mean = shares.iter().sum::<f64>() / shares.len() as f64;
                (!shares.is_empty()).then(|| Point::new(self.x(cells[0]), mean))
            });
            let look = Look {
                family,
                variant: variant + 2,
            };
            panel
                .series
                .push(self.series("fair share", alike[0], look, points));
        }
        let note = "The fair share is that of the contests in which a cheater reacted soonest.";
        Some(self.plot(name, "What cheating gains", vec![panel], note))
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
            note: note.to_owned(),
            cells: self.cells.clone(),
        }
    }

    /// A series for each contender and each value of the other keys.
    fn panel(&self, y: Axis, measure: fn(&Scored) -> Option<Estimate>) -> Panel {
        let mut all = Vec::new();
        for (family, own) in self.cells.split(Scored::contender).iter().enumerate() {
            let lines = own.split(|scored| scored.settings_besides(self.key));
            for (index, line) in lines.iter().enumerate() {
                let variant = if lines.len() == 1 { family } else { index };
                let points = line.iter().filter_map(|s| point(s, self.x(s), measure(s)));
                let name = words::contender(line[0]);
                all.push(self.series(&name, line[0], Look { family, variant }, points));
            }
        }
        let x = match self.values.first().map(|value| &*value.unit) {
            _ if !self.numeric => Axis::categories(
                self.key,
                self.values.iter().map(|value| value.text.clone()).collect(),
            ),
            None | Some("") => Axis::including(self.key, &[]),
            Some(unit) => Axis::including(format!("{} ({unit})", self.key), &[]),
        };
        Panel::new(x, y, all)
    }

    /// `like` has the values of the other keys that the whole series has.
    fn series(
        &self,
        name: &str,
        like: &Scored,
        look: Look,
        points: impl Iterator<Item = Point>,
    ) -> Series {
        let name = match words::settings(like.settings_besides(self.key)) {
            others if others.is_empty() => name.to_owned(),
            others => format!("{name}, {others}"),
        };
        let mut series = Series::new(
            name,
            if self.numeric {
                Trace::Line
            } else {
                Trace::Dots
            },
            points,
        );
        series
            .points
            .sort_by(|a, b| a.x.value.total_cmp(&b.x.value));
        series.look = Some(look);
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
