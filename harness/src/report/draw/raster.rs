//! A plotters back end for PNG. The stock one has jagged lines and spaces letters unevenly.

use std::convert::Infallible;

use ab_glyph::{Font, OutlineCurve};
use anyhow::Context;
use plotters_backend::text_anchor::HPos;
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind,
    FontTransform,
};
use tiny_skia::{FillRule, LineJoin, Paint, Path, PathBuilder, Pixmap, Rect, Stroke, Transform};

use super::font;

/// plotters' font sizes are this many ems.
pub const SIZE_PER_EM: f64 = 1.24;
/// 1,600 pixels for one panel: over 450 dpi in a column of a paper.
const PIXELS_PER_UNIT: f32 = 2.0 / 3.0;
const TO_PIXELS: Transform = Transform {
    sx: PIXELS_PER_UNIT,
    sy: PIXELS_PER_UNIT,
    kx: 0.0,
    ky: 0.0,
    tx: 0.0,
    ty: 0.0,
};

type Drawn = Result<(), DrawingErrorKind<Infallible>>;

pub fn blank((width, height): (u32, u32)) -> anyhow::Result<Pixmap> {
    let pixels = |length| (length as f32 * PIXELS_PER_UNIT) as u32;
    Pixmap::new(pixels(width), pixels(height)).context("the figure is too large")
}

/// A third of the size of tiny-skia's own PNG, which is compressed for speed.
pub fn encode(pixels: &Pixmap) -> anyhow::Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, pixels.width(), pixels.height());
    // The page is opaque, so its premultiplied colours are the plain ones.
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Default);
    encoder.set_filter(png::FilterType::NoFilter);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.data())?;
    writer.finish()?;
    Ok(file)
}

pub struct Raster<'a> {
    pixels: &'a mut Pixmap,
    size: (u32, u32),
}

impl<'a> Raster<'a> {
    pub fn new(pixels: &'a mut Pixmap, size: (u32, u32)) -> Self {
        Self { pixels, size }
    }

    fn fill(&mut self, path: Option<Path>, colour: BackendColor, placed: Transform) -> Drawn {
        if let Some(path) = path {
            self.pixels
                .fill_path(&path, &paint(colour), FillRule::Winding, placed, None);
        }
        Ok(())
    }
}

impl DrawingBackend for Raster<'_> {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        self.size
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    fn draw_pixel(&mut self, (x, y): BackendCoord, colour: BackendColor) -> Drawn {
        self.draw_rect((x, y), (x + 1, y + 1), &colour, true)
    }

    fn draw_rect<S: BackendStyle>(
        &mut self,
        from: BackendCoord,
        to: BackendCoord,
        style: &S,
        filled: bool,
    ) -> Drawn {
        let corners = [from, (to.0, from.1), to, (from.0, to.1), from];
        if filled {
            self.fill_polygon(corners, style)
        } else {
            self.draw_path(corners, style)
        }
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        spots: I,
        style: &S,
    ) -> Drawn {
        let stroke = Stroke {
            width: style.stroke_width() as f32,
            line_join: LineJoin::Round,
            ..Stroke::default()
        };
        let outline = through(spots).and_then(|path| path.stroke(&stroke, 1.0));
        self.fill(outline, style.color(), TO_PIXELS)
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        spots: I,
        style: &S,
    ) -> Drawn {
        self.fill(through(spots), style.color(), TO_PIXELS)
    }

    /// Always filled, as a sheet's discs are.
    fn draw_circle<S: BackendStyle>(
        &mut self,
        (x, y): BackendCoord,
        radius: u32,
        style: &S,
        _: bool,
    ) -> Drawn {
        let disc = PathBuilder::from_circle(x as f32, y as f32, radius as f32);
        self.fill(disc, style.color(), TO_PIXELS)
    }

    fn draw_text<S: BackendTextStyle>(
        &mut self,
        text: &str,
        style: &S,
        (x, y): BackendCoord,
    ) -> Drawn {
        let size = style.size() / SIZE_PER_EM;
        let mut left = match style.anchor().h_pos {
            HPos::Left => 0.0,
            HPos::Center => -font::width(text, size) / 2.0,
            HPos::Right => -font::width(text, size),
        };
        let mut placed = TO_PIXELS.pre_translate(x as f32, y as f32);
        if matches!(style.transform(), FontTransform::Rotate270) {
            placed = placed.pre_rotate(-90.0);
        }
        let mut path = PathBuilder::new();
        // As in the SVG, the anchor is half the height of an x above the baseline.
        let baseline = 0.27 * size;
        for letter in text.chars() {
            trace(&mut path, letter, (left, baseline), size);
            left += font::advance(letter, size);
        }
        self.fill(path.finish(), style.color(), placed)
    }
}

fn paint(colour: BackendColor) -> Paint<'static> {
    let (mut paint, (red, green, blue)) = (Paint::default(), colour.rgb);
    paint.set_color_rgba8(red, green, blue, (colour.alpha * 255.0) as u8);
    paint
}

fn through(spots: impl IntoIterator<Item = BackendCoord>) -> Option<Path> {
    let mut spots = spots.into_iter().map(|(x, y)| (x as f32, y as f32));
    let mut path = PathBuilder::new();
    let (x, y) = spots.next()?;
    path.move_to(x, y);
    spots.for_each(|(x, y)| path.line_to(x, y));
    path.finish()
}

/// Adds a letter's outline to `path`.
fn trace(path: &mut PathBuilder, letter: char, (left, baseline): (f64, f64), size: f64) {
    let Some(glyph) = font::glyph(letter) else {
        return trace_code(path, letter, (left, baseline), size);
    };
    let unit = font::unit(size) as f32;
    let place = |at: ab_glyph::Point| (left as f32 + at.x * unit, baseline as f32 - at.y * unit);
    let mut style = None;
    for curve in font::FONT
        .outline(glyph)
        .iter()
        .flat_map(|outline| &outline.curves)
    {
        let [from, first, second, to] = match *curve {
            OutlineCurve::Line(from, to) => [from, from, to, to],
            OutlineCurve::Quad(from, via, to) => {
                let towards = |end: ab_glyph::Point| {
                    ab_glyph::point((end.x + 2.0 * via.x) / 3.0, (end.y + 2.0 * via.y) / 3.0)
                };
                [from, towards(from), towards(to), to]
            }
            OutlineCurve::Cubic(from, first, second, to) => [from, first, second, to],
        }
        .map(place);
        if style.replace(to) != Some(from) {
            path.move_to(from.0, from.1);
        }
        path.cubic_to(first.0, first.1, second.0, second.1, to.0, to.1);
    }
}

/// Stands in for a letter that the font lacks: its code in two rows, so that names stay distinct.
fn trace_code(path: &mut PathBuilder, letter: char, (left, baseline): (f64, f64), size: f64) {
    let code = format!("{:04X}", u32::from(letter));
    let columns = code.len().div_ceil(2);
    let step = 0.8 * size / columns as f64;
    for (index, digit) in code.chars().enumerate() {
        let (row, column) = ((index / columns) as f64, (index % columns) as f64);
        let at = (left + step * column, baseline + size * (0.5 * row - 0.4));
        trace(path, digit, at, 1.45 * step);
    }
    let rule = [left, baseline + 0.18 * size, 0.8 * size, 0.04 * size].map(|length| length as f32);
    if let Some(rule) = Rect::from_xywh(rule[0], rule[1], rule[2], rule[3]) {
        path.push_rect(rule);
    }
}
