//! The marks of a series: intervals, lines, markers and labels.

use plotters::style::text_anchor::HPos;

use super::frame::Frame;
use super::scale::Scale;
use super::sheet::{INK, Sheet, Spot};
use super::style::{SeriesStyle, ring};
use super::{SMALL, TICK, font};
use crate::report::{Point, Reading, Series, Trace};

const WIDEST_BAR: f64 = 200.0;

/// A series whose coordinates are places on the sheet.
pub struct Placed {
    style: SeriesStyle,
    trace: Trace,
    /// Of a bar.
    half_width: f64,
    pub points: Vec<Point>,
}

impl Placed {
    /// Within a category, the series has a lane of this `width`, whose middle is `aside` of the
    /// category's.
    pub fn new(series: &Series, style: SeriesStyle, frame: &Frame, aside: f64, width: f64) -> Self {
        let place = |at: Reading, scale: &Scale, to: &dyn Fn(f64) -> f64| {
            let shift = if scale.categorical { aside } else { 0.0 };
            let [value, low, high] = [at.value, at.low, at.high]
                .map(|end| to(shift + if end.is_finite() { end } else { at.value }));
            Reading { value, low, high }
        };
        let finite = |point: &&Point| point.x.value.is_finite() && point.y.value.is_finite();
        let points = series.points.iter().filter(finite).map(|point| Point {
            x: place(point.x, &frame.x, &|x| frame.across(x)),
            y: place(point.y, &frame.y, &|y| frame.down(y)),
            ..point.clone()
        });
        Self {
            style,
            trace: series.trace,
            half_width: (frame.across(width / 2.0) - frame.across(0.0)).min(WIDEST_BAR / 2.0),
            points: points.collect(),
        }
    }

    fn spots(&self) -> Vec<Spot> {
        self.points
            .iter()
            .map(|point| (point.x.value, point.y.value))
            .collect()
    }

    /// Draws what lies under the lines and markers of every series: bars, and intervals.
    pub fn draw_background(&self, sheet: &mut Sheet, frame: &Frame) {
        let mut colour = self.style.colour;
        if self.trace == Trace::Bars {
            for (x, y) in self.spots() {
                let corner = (x + self.half_width, frame.down(0.0));
                self.style.bar(sheet, (x - self.half_width, y), corner);
            }
            colour = INK;
        }
        if self.trace == Trace::Curve {
            let upper = self
                .points
                .iter()
                .map(|point| (point.x.value, point.y.high));
            let lower = self
                .points
                .iter()
                .rev()
                .map(|point| (point.x.value, point.y.low));
            return sheet.area(&upper.chain(lower).collect::<Vec<_>>(), colour, 0.15);
        }
        for Point { x, y, .. } in &self.points {
            let mut bar = |from: Spot, to: Spot, (dx, dy): Spot| {
                let cap = |(x, y): Spot| [(x - dx, y - dy), (x + dx, y + dy)];
                // A bar that its marker would cover only blurs the marker's shape.
                if (to.0 - from.0).hypot(to.1 - from.1) > 2.0 * TICK {
                    sheet.line(&[from, to], colour, 4);
                    sheet.line(&cap(from), colour, 4);
                    sheet.line(&cap(to), colour, 4);
                }
            };
            bar((x.value, y.low), (x.value, y.high), (TICK, 0.0));
            bar((x.low, y.value), (x.high, y.value), (0.0, TICK));
        }
    }

    pub fn draw_values(&self, sheet: &mut Sheet, frame: &Frame) {
        let spots = self.spots();
        for point in self.points.iter().filter(|point| point.is_noisy) {
            ring(sheet, (point.x.value, point.y.value));
        }
        self.style.line(sheet, &spots);
        if self.trace != Trace::Curve || spots.len() == 1 {
            return spots
                .into_iter()
                .for_each(|spot| self.style.marker(sheet, spot));
        }
        // Curves crowd together where they are level, so most markers go on the slopes.
        let spacing = (frame.bottom - frame.top) / 3.0;
        let mut ahead = spacing * self.style.phase;
        for pair in spots.windows(2) {
            let (dx, dy) = (pair[1].0 - pair[0].0, pair[1].1 - pair[0].1);
            let length = (dx / 6.0).hypot(dy);
            while ahead < length {
                let part = ahead / length;
                self.style
                    .marker(sheet, (pair[0].0 + dx * part, pair[0].1 + dy * part));
                ahead += spacing;
            }
            ahead -= length;
        }
    }
}

/// Puts each label at the corner of its point where it covers least of the markers, the other
/// labels and the level or upright `lines`.
pub fn draw_labels(sheet: &mut Sheet, placed: &[Placed], lines: &[[Spot; 2]], frame: &Frame) {
    const CLEAR: f64 = 20.0;
    let points = || placed.iter().flat_map(|series| &series.points);
    // Each is a centre, and half a width and height.
    let along = |[from, to]: &[Spot; 2]| {
        let centre = (from.0.midpoint(to.0), from.1.midpoint(to.1));
        (centre, ((to.0 - centre.0).abs(), (to.1 - centre.1).abs()))
    };
    let mut taken: Vec<(Spot, Spot)> = lines.iter().map(along).collect();
    taken.extend(points().map(|point| ((point.x.value, point.y.value), (CLEAR, CLEAR))));
    for point in points().filter(|point| !point.label.is_empty()) {
        let label = font::shorten(&point.label, SMALL, (frame.right - frame.left) / 2.5);
        let half = (font::width(&label, SMALL) / 2.0, SMALL * 0.6);
        let covered = |&(x, y): &Spot| {
            let inside = (frame.left + half.0..frame.right - half.0).contains(&x)
                && (frame.top..frame.bottom - half.1).contains(&y);
            let overlaps = taken.iter().map(|(centre, reach)| {
                let wide = half.0 + reach.0 - (x - centre.0).abs();
                wide.max(0.0) * (half.1 + reach.1 - (y - centre.1).abs()).max(0.0)
            });
            if inside {
                overlaps.sum::<f64>().round()
            } else {
                f64::INFINITY
            }
        };
        let corners = [
            (1.0, -1.0),
            (1.0, 1.0),
            (-1.0, -1.0),
            (-1.0, 1.0),
            (1.0, 2.3),
            (-1.0, 2.3),
        ];
        let choices = corners.map(|(side, level)| {
            (
                point.x.value + side * (half.0 + CLEAR),
                point.y.value + level * (half.1 + TICK),
            )
        });
        let best = choices
            .into_iter()
            .min_by(|a, b| covered(a).total_cmp(&covered(b)));
        let best = best.expect("there are corners to choose from");
        sheet.text(&label, best, SMALL, HPos::Center);
        taken.push((best, half));
    }
}
