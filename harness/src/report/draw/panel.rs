//! What lies between a panel's axes: reference lines, and each series' intervals, lines, markers
//! and labels.

use fairlag_score::Estimate;
use kurbo::{Rect, Vec2};
use plotters::style::text_anchor::HPos;

use super::font;
use super::frame::Frame;
use super::legend::Legend;
use super::sheet::{BODY, INK, LINE, SMALL, Sheet, Spot, TICK, lettering};
use super::style::{SeriesStyle, ring};
use crate::report::figure::{Extent, Panel, Point, Reference, Trace};

const WIDEST_BAR: f64 = 200.0;
/// The share of a category in which its series stand side by side.
const LANES: f64 = 0.6;
/// What a label leaves free around a marker.
const CLEAR: f64 = 20.0;

/// The height that suits a panel of that width.
pub fn height(panel: &Panel, width: f64) -> f64 {
    match &panel.y.extent {
        Extent::Categories(names) => {
            let row = LINE.max(30.0 * panel.series.len().min(6) as f64);
            (5.0 * LINE + row * names.len() as f64).clamp(600.0, 2400.0)
        }
        Extent::Including(_) | Extent::Logarithmic(_) => 700.0 + width / 4.0,
    }
}

pub fn draw(sheet: &Sheet, panel: &Panel, legend: &Legend, place: Rect, names: f64) {
    let frame = Frame::draw(sheet, panel, place, names);
    let mut taken = draw_references(sheet, panel, legend, &frame);
    let lane = LANES / panel.series.len() as f64;
    let bar_width = (frame.at(lane, 0.0).x - frame.at(0.0, 0.0).x).min(WIDEST_BAR);
    let mut all = Vec::new();
    for (index, series) in panel.series.iter().enumerate() {
        let aside = lane * (index as f64 + 0.5) - LANES / 2.0;
        let finite = |it: &&Point| it.x.value.is_finite() && it.y.value.is_finite();
        let points = series.points.iter().filter(finite);
        let marks: Vec<_> = points.map(|it| Mark::new(it, &frame, aside)).collect();
        if let Some(style) = legend.series.get(&series.name) {
            all.push((series.trace, style, marks));
        }
    }
    // Bars and intervals lie under the lines and markers of every series.
    for (trace, style, marks) in &all {
        if *trace == Trace::Bars {
            for Mark { at, .. } in marks {
                let foot = (at.x + bar_width / 2.0, frame.at(0.0, 0.0).y);
                style.bar(sheet, Rect::from_points(*at - (bar_width / 2.0, 0.0), foot));
            }
        }
        draw_intervals(sheet, *trace, style, marks);
    }
    for (trace, style, marks) in &all {
        draw_values(sheet, *trace, style, marks, frame.area.height() / 3.0);
    }
    let marks = || all.iter().flat_map(|(_, _, marks)| marks);
    taken.extend(marks().map(|it| Rect::from_center_size(it.at, (2.0 * CLEAR, 2.0 * CLEAR))));
    let labelled: Vec<_> = marks().filter(|it| !it.point.label.is_empty()).collect();
    if !labelled.is_empty() {
        let joined = all
            .iter()
            .filter(|it| !matches!(it.0, Trace::Dots | Trace::Bars));
        let pairs = joined.flat_map(|(_, _, marks)| marks.windows(2));
        taken.extend(pairs.flat_map(|pair| squares_along(pair[0].at, pair[1].at)));
    }
    for mark in labelled {
        taken.push(draw_label(sheet, mark, frame.area, &taken));
    }
    if marks().next().is_none() {
        let style = lettering(BODY, HPos::Center);
        sheet.text("no data", frame.area.center(), &style);
    }
}

/// Gives the strips that they take.
fn draw_references(sheet: &Sheet, panel: &Panel, legend: &Legend, frame: &Frame) -> Vec<Rect> {
    let Rect { x0, y0, x1, y1 } = frame.area;
    let mut strips = Vec::new();
    for reference in &panel.references {
        let (Reference::X(value, name) | Reference::Y(value, name)) = reference;
        let at = frame.at(*value, *value);
        let ends = match reference {
            Reference::X(..) => [y1, y0].map(|y| Spot::new(at.x, y)),
            Reference::Y(..) => [x0, x1].map(|x| Spot::new(x, at.y)),
        };
        if let Some(style) = legend.references.get(name).filter(|_| value.is_finite()) {
            style.line(sheet, &ends);
            strips.push(Rect::from_points(ends[0], ends[1]).inflate(TICK / 2.0, TICK / 2.0));
        }
    }
    strips
}

/// A point, and where it and the ends of its intervals lie on the sheet.
struct Mark<'a> {
    point: &'a Point,
    at: Spot,
    along_x: [Spot; 2],
    along_y: [Spot; 2],
}

impl<'a> Mark<'a> {
    /// Within a category, it lies `aside` of the middle.
    fn new(point: &'a Point, frame: &Frame, aside: f64) -> Self {
        let scales = [frame.scales.x_spec(), frame.scales.y_spec()];
        let [dx, dy] = scales.map(|it| if it.is_categorical() { aside } else { 0.0 });
        let at = |x, y| frame.at(x + dx, y + dy);
        let ends = |it: Estimate| {
            [it.low, it.high].map(|end| if end.is_finite() { end } else { it.value })
        };
        Self {
            point,
            at: at(point.x.value, point.y.value),
            along_x: ends(point.x).map(|x| at(x, point.y.value)),
            along_y: ends(point.y).map(|y| at(point.x.value, y)),
        }
    }
}

fn draw_intervals(sheet: &Sheet, trace: Trace, style: &SeriesStyle, marks: &[Mark]) {
    let colour = match trace {
        Trace::Curve => {
            let upper = marks.iter().map(|it| it.along_y[1]);
            let lower = marks.iter().rev().map(|it| it.along_y[0]);
            return sheet.area(&upper.chain(lower).collect::<Vec<_>>(), style.colour, 0.15);
        }
        Trace::Bars => INK,
        Trace::Line | Trace::Dots | Trace::Outline => style.colour,
    };
    for [from, to] in marks.iter().flat_map(|it| [it.along_y, it.along_x]) {
        // An error bar that its marker would cover only blurs the marker's shape.
        if from.distance(to) > 2.0 * TICK {
            let cap = (to - from).normalize().turn_90() * TICK;
            for line in [[from, to], [from - cap, from + cap], [to - cap, to + cap]] {
                sheet.line(&line, colour, 4);
            }
        }
    }
}

/// A curve has a marker only at each `spacing`.
fn draw_values(sheet: &Sheet, trace: Trace, style: &SeriesStyle, marks: &[Mark], spacing: f64) {
    for mark in marks.iter().filter(|it| it.point.is_noisy) {
        ring(sheet, mark.at);
    }
    let spots: Vec<_> = marks.iter().map(|it| it.at).collect();
    style.line(sheet, &spots);
    if trace != Trace::Curve || spots.len() == 1 {
        return spots.iter().for_each(|&spot| style.marker(sheet, spot));
    }
    let mut ahead = spacing * style.phase;
    for pair in spots.windows(2) {
        // Curves crowd together where they are level, so most markers go on the slopes.
        let Vec2 { x, y } = pair[1] - pair[0];
        let length = (x / 6.0).hypot(y);
        while ahead < length {
            style.marker(sheet, pair[0].lerp(pair[1], ahead / length));
            ahead += spacing;
        }
        ahead -= length;
    }
}

/// What a line takes.
fn squares_along(from: Spot, to: Spot) -> impl Iterator<Item = Rect> {
    let steps = (from.distance(to) / TICK) as u32;
    let centre = move |step| from.lerp(to, f64::from(step) / f64::from(steps));
    (1..steps).map(move |step| Rect::from_center_size(centre(step), (TICK, TICK)))
}

/// Puts the label at the corner of its point where it covers least of what is `taken`, and gives
/// that place.
fn draw_label(sheet: &Sheet, mark: &Mark, area: Rect, taken: &[Rect]) -> Rect {
    let label = font::shorten(&mark.point.label, SMALL, area.width() / 2.5);
    let (width, height) = (font::width(&label, SMALL), SMALL * 1.2);
    let place = |(side, level): (f64, f64)| {
        let away = (side * (width / 2.0 + CLEAR), level * (height / 2.0 + TICK));
        Rect::from_center_size(mark.at + away, (width, height))
    };
    // It may reach half of its height above the panel.
    let room = area + kurbo::Insets::new(0.0, height / 2.0, 0.0, 0.0);
    let covered = |place: &Rect| match room.contains_rect(*place) {
        true => taken
            .iter()
            .map(|it| it.intersect(*place).area())
            .sum::<f64>() as u64,
        false => u64::MAX,
    };
    let near = [(1.0, -1.0), (1.0, 1.0), (-1.0, -1.0), (-1.0, 1.0)];
    let corners = near.into_iter().chain([(1.0, 2.3), (-1.0, 2.3)]);
    let best = corners.map(place).min_by_key(covered);
    let best = best.expect("there are corners to choose from");
    sheet.text(&label, best.center(), &lettering(SMALL, HPos::Center));
    best
}
