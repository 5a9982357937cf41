//! One panel: its axes, and the series between them.

use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;

use super::pen::Pen;
use super::scale::Scale;
use super::sheet::{INK, Sheet, Spot};
use super::{BODY, Key, LEADING, SMALL, font};
use crate::report::figure::{Extent, Panel, Point, Reading, Reference, Series, Trace};

const GRID: RGBColor = RGBColor(0xe4, 0xe4, 0xe4);
const TICK: f64 = 12.0;
const LINE: f64 = BODY * LEADING;
/// Keeps markers at the ends of an axis off the frame.
const INSET: f64 = 26.0;

/// The height that suits a panel of that width.
pub fn height(panel: &Panel, width: f64) -> f64 {
    match &panel.y.extent {
        Extent::Categories(names) => {
            let row = LINE.max(30.0 * panel.series.len().min(6) as f64);
            (5.0 * LINE + row * names.len() as f64).clamp(600.0, 2400.0)
        }
        Extent::Including(_) => 700.0 + width / 4.0,
    }
}

pub fn draw(sheet: &mut Sheet, panel: &Panel, key: &Key, corner: Spot, size: (f64, f64)) {
    let frame = Frame::fit(panel, corner, size);
    frame.draw_axes(sheet, panel, corner);
    for reference in &panel.references {
        let (name, ends) = match reference {
            Reference::X(x, name) => (name, frame.upright(*x)),
            Reference::Y(y, name) => (name, frame.level(*y)),
        };
        if ends.iter().all(|(x, y)| x.is_finite() && y.is_finite()) {
            key.reference_pen(name).line(sheet, &ends);
        }
    }
    let placed = panel
        .series
        .iter()
        .enumerate()
        .filter_map(|(index, series)| {
            // Series stand side by side within a category.
            let aside = 0.6 * ((index as f64 + 0.5) / panel.series.len() as f64 - 0.5);
            Some(Placed::new(series, key.pen(series)?, &frame, aside))
        });
    let placed: Vec<_> = placed.collect();
    placed
        .iter()
        .for_each(|series| series.draw_intervals(sheet));
    placed
        .iter()
        .for_each(|series| series.draw_values(sheet, &frame));
    draw_labels(sheet, &placed, &frame);
    if placed.iter().all(|series| series.points.is_empty()) {
        sheet.text("no data", frame.centre(), BODY, HPos::Center);
    }
}

/// The rectangle between the axes.
struct Frame {
    left: f64,
    right: f64,
    top: f64,
    bottom: f64,
    x: Scale,
    y: Scale,
}

impl Frame {
    fn fit(panel: &Panel, corner: Spot, (width, height): (f64, f64)) -> Self {
        let points = || panel.series.iter().flat_map(|series| &series.points);
        let reach = |at: Reading| [at.value, at.low, at.high];
        let mut xs: Vec<_> = points().flat_map(|point| reach(point.x)).collect();
        let mut ys: Vec<_> = points().flat_map(|point| reach(point.y)).collect();
        for reference in &panel.references {
            match reference {
                Reference::X(x, _) => xs.push(*x),
                Reference::Y(y, _) => ys.push(*y),
            }
        }
        let top = corner.1 + if panel.title.is_empty() { 0.0 } else { LINE };
        let bottom = corner.1 + height - 2.0 * LINE - TICK;
        let mut y = Scale::fit(
            &panel.y,
            ys.into_iter(),
            (bottom - top) / 110.0,
            (bottom - top) / BODY / 1.2,
        );
        for (_, name) in &mut y.ticks {
            *name = font::shorten(name, BODY, width / 3.0);
        }
        let widest = y.ticks.iter().map(|(_, name)| font::width(name, BODY));
        let left = corner.0 + LINE + widest.fold(0.0, f64::max) + 3.0 * TICK;
        let right = corner.0 + width - TICK;
        let x = Scale::fit(
            &panel.x,
            xs.into_iter(),
            (right - left) / 150.0,
            (right - left) / 150.0,
        );
        Self {
            left,
            right,
            top,
            bottom,
            x,
            y,
        }
    }

    fn across(&self, x: f64) -> f64 {
        self.left + INSET + self.x.part(x) * (self.right - self.left - 2.0 * INSET)
    }

    fn down(&self, y: f64) -> f64 {
        let part = self.y.part(y);
        let from_top = if self.y.categorical { part } else { 1.0 - part };
        self.top + INSET + from_top * (self.bottom - self.top - 2.0 * INSET)
    }

    fn upright(&self, x: f64) -> [Spot; 2] {
        [self.bottom, self.top].map(|y| (self.across(x), y))
    }

    fn level(&self, y: f64) -> [Spot; 2] {
        [self.left, self.right].map(|x| (x, self.down(y)))
    }

    fn centre(&self) -> Spot {
        (
            self.left.midpoint(self.right),
            self.top.midpoint(self.bottom),
        )
    }

    fn draw_axes(&self, sheet: &mut Sheet, panel: &Panel, corner: Spot) {
        let Self {
            left,
            right,
            top,
            bottom,
            ..
        } = *self;
        let slot = (right - left) / self.x.ticks.len() as f64 - TICK;
        for (value, name) in &self.x.ticks {
            let x = self.across(*value);
            sheet.line(&self.upright(*value), GRID, 3);
            sheet.line(&[(x, bottom), (x, bottom + TICK)], INK, 3);
            let room = if self.x.categorical {
                slot
            } else {
                f64::INFINITY
            };
            let at = (x, bottom + TICK + LINE / 2.0);
            sheet.text(&font::shorten(name, BODY, room), at, BODY, HPos::Center);
        }
        for (value, name) in &self.y.ticks {
            let y = self.down(*value);
            sheet.line(&self.level(*value), GRID, 3);
            sheet.line(&[(left - TICK, y), (left, y)], INK, 3);
            sheet.text(name, (left - 2.0 * TICK, y + 3.0), BODY, HPos::Right);
        }
        sheet.line(&[(left, top), (left, bottom), (right, bottom)], INK, 3);

        let (x, y) = self.centre();
        let under = bottom + TICK + 1.5 * LINE;
        for (text, level) in [(&panel.title, top - 0.6 * LINE), (&panel.x.label, under)] {
            let text = font::shorten(text, BODY, right - left + LINE);
            sheet.text(&text, (x, level), BODY, HPos::Center);
        }
        let label = font::shorten(&panel.y.label, BODY, bottom - top + 2.0 * LINE);
        sheet.upright_text(&label, (corner.0 + BODY / 2.0, y));
    }
}

/// A series whose coordinates are places on the sheet.
struct Placed {
    pen: Pen,
    trace: Trace,
    points: Vec<Point>,
}

impl Placed {
    fn new(series: &Series, pen: Pen, frame: &Frame, aside: f64) -> Self {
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
            label: point.label.clone(),
        });
        Self {
            pen,
            trace: series.trace,
            points: points.collect(),
        }
    }

    fn spots(&self) -> Vec<Spot> {
        self.points
            .iter()
            .map(|point| (point.x.value, point.y.value))
            .collect()
    }

    fn draw_intervals(&self, sheet: &mut Sheet) {
        let colour = self.pen.colour;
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
                if from != to {
                    sheet.line(&[from, to], colour, 4);
                    sheet.line(&cap(from), colour, 4);
                    sheet.line(&cap(to), colour, 4);
                }
            };
            bar((x.value, y.low), (x.value, y.high), (TICK, 0.0));
            bar((x.low, y.value), (x.high, y.value), (0.0, TICK));
        }
    }

    fn draw_values(&self, sheet: &mut Sheet, frame: &Frame) {
        let spots = self.spots();
        self.pen.line(sheet, &spots);
        if self.trace != Trace::Curve || spots.len() == 1 {
            return spots
                .into_iter()
                .for_each(|spot| self.pen.marker(sheet, spot));
        }
        let spacing = (frame.right - frame.left) / 5.0;
        let mut ahead = spacing * self.pen.phase;
        for pair in spots.windows(2) {
            let (dx, dy) = (pair[1].0 - pair[0].0, pair[1].1 - pair[0].1);
            let length = dx.hypot(dy);
            while ahead < length {
                let part = ahead / length;
                self.pen
                    .marker(sheet, (pair[0].0 + dx * part, pair[0].1 + dy * part));
                ahead += spacing;
            }
            ahead -= length;
        }
    }
}

/// Puts each label at the corner of its point where it covers least.
fn draw_labels(sheet: &mut Sheet, placed: &[Placed], frame: &Frame) {
    const CLEAR: f64 = 20.0;
    let points = || placed.iter().flat_map(|series| &series.points);
    // Each is a centre, and half a width and height.
    let mut taken: Vec<(Spot, Spot)> = Vec::new();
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
                overlaps.sum()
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
