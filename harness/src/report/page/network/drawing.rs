//! Shapes and words, which the page turns into SVG. Their looks are classes of its style sheet.

use serde::Serialize;

use crate::report::draw::font;

/// In the drawing's own units, which are about a CSS pixel on a phone.
pub const WIDTH: f64 = 400.0;
pub const LETTERS: f64 = 13.0;

/// Rightwards and downwards from the top left corner.
pub type Spot = (f64, f64);

#[derive(Default, Serialize)]
pub struct Drawing {
    pub(super) height: f64,
    pub(super) caption: String,
    shapes: Vec<Shape>,
    /// They lie over the shapes.
    labels: Vec<Label>,
}

#[derive(Serialize)]
struct Shape {
    class: String,
    /// SVG path data.
    outline: String,
}

#[derive(Serialize)]
struct Label {
    class: &'static str,
    x: String,
    y: String,
    text: String,
}

impl Drawing {
    pub(super) fn shape(&mut self, class: impl Into<String>, outline: String) {
        let class = class.into();
        self.shapes.push(Shape { class, outline });
    }

    /// One line of text, shortened to `room`. It is centred on `at` unless its class says otherwise.
    pub(super) fn label(&mut self, class: &'static str, text: &str, at: Spot, room: f64) {
        self.labels.push(Label {
            class,
            x: format!("{:.1}", at.0),
            y: format!("{:.1}", at.1),
            text: font::shorten(text, LETTERS, room),
        });
    }
}

pub fn rectangle((x, y): Spot, (width, height): (f64, f64)) -> String {
    // By its corners, so that neighbours round to the same edge.
    format!("M{x:.1} {y:.1}H{:.1}V{:.1}H{x:.1}z", x + width, y + height)
}

pub fn centred_rectangle((x, y): Spot, (width, height): (f64, f64)) -> String {
    rectangle((x - width / 2.0, y - height / 2.0), (width, height))
}
