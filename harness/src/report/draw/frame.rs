//! A panel's axes, and where they put a value.

use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;

use super::scale::Scale;
use super::sheet::{INK, Sheet, Spot};
use super::{BODY, LINE, TICK, font};
use crate::report::{Panel, Reading, Reference};

const GRID: RGBColor = RGBColor(0xe4, 0xe4, 0xe4);
/// Keeps markers at the ends of an axis off the frame.
const INSET: f64 = 26.0;

/// The rectangle between the axes.
pub struct Frame {
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
    pub x: Scale,
    pub y: Scale,
}

impl Frame {
    /// The names along the y axis get at most `names` of the width.
    pub fn fit(panel: &Panel, corner: Spot, (width, height): (f64, f64), names: f64) -> Self {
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
            *name = font::shorten(name, BODY, width * names);
        }
        let widest = y.ticks.iter().map(|(_, name)| font::width(name, BODY));
        let left = corner.0 + LINE + widest.fold(0.0, f64::max) + 3.0 * TICK;
        let right = corner.0 + width - TICK;
        let x = Scale::fit(
            &panel.x,
            xs.into_iter(),
            ((right - left) / 150.0).min(11.0),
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

    pub fn across(&self, x: f64) -> f64 {
        self.left + INSET + self.x.part(x) * (self.right - self.left - 2.0 * INSET)
    }

    pub fn down(&self, y: f64) -> f64 {
        let part = self.y.part(y);
        let from_top = if self.y.categorical { part } else { 1.0 - part };
        self.top + INSET + from_top * (self.bottom - self.top - 2.0 * INSET)
    }

    pub fn upright(&self, x: f64) -> [Spot; 2] {
        [self.bottom, self.top].map(|y| (self.across(x), y))
    }

    pub fn level(&self, y: f64) -> [Spot; 2] {
        [self.left, self.right].map(|x| (x, self.down(y)))
    }

    pub fn centre(&self) -> Spot {
        (
            self.left.midpoint(self.right),
            self.top.midpoint(self.bottom),
        )
    }

    pub fn draw_axes(&self, sheet: &mut Sheet, panel: &Panel, corner: Spot) {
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
            // Text that is too long to be centred reaches under the names on the left.
            let text = font::shorten(text, BODY, right - corner.0 - LINE);
            let x = x.min(right + LINE / 2.0 - font::width(&text, BODY) / 2.0);
            sheet.text(&text, (x, level), BODY, HPos::Center);
        }
        let label = font::shorten(&panel.y.label, BODY, bottom - top + 2.0 * LINE);
        sheet.upright_text(&label, (corner.0 + BODY / 2.0, y));
    }
}
