//! What a cell or a heading says, taken by itself.

use std::str::FromStr;

use fairlag_score::sheet;
use unicode_normalization::UnicodeNormalization;

/// What people and programs write where they have no measurement.
const NOTHING: [&str; 15] = [
    "", "-", "--", "–", "—", "*", "?", "na", "n/a", "#n/a", "nan", "null", "none", "inf", "timeout",
];

/// The headings of a round trip, as [`sheet::key`] spells them.
pub const ROUND_TRIP: [&str; 15] = [
    "rtt",
    "roundtrip",
    "roundtriptime",
    "ping",
    "latency",
    "avg",
    "average",
    "mean",
    "avgrtt",
    "meanrtt",
    "rttavg",
    "rttmean",
    "avgping",
    "avglatency",
    "meanlatency",
];

/// A unit of time.
#[derive(Clone, Copy, PartialEq)]
pub struct Unit {
    /// The power of ten that turns it into nanoseconds.
    pub exponent: u32,
}

impl FromStr for Unit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let exponent = sheet::unit_exponent(&text.to_lowercase());
        let exponent = exponent.ok_or("write s, ms, us or ns")?;
        Ok(Self { exponent })
    }
}

pub fn is_nothing(cell: &str) -> bool {
    NOTHING.iter().any(|it| it.eq_ignore_ascii_case(cell))
}

/// The digits of a cell, and the unit after them.
pub fn split_unit(cell: &str) -> (&str, Option<Unit>) {
    let digits = cell.trim_end_matches(char::is_alphabetic);
    match cell[digits.len()..].parse() {
        Ok(unit) => (digits.trim_end(), Some(unit)),
        Err(_) => (cell, None),
    }
}

pub fn is_number(cell: &str) -> bool {
    sheet::is_number(split_unit(cell).0)
}

/// Roughly the number in a cell, whatever its unit.
pub fn size(cell: &str) -> Option<f64> {
    split_unit(cell).0.replace(',', ".").parse().ok()
}

pub fn is_text(cell: &str) -> bool {
    !is_nothing(cell) && !is_number(cell)
}

/// Whether a cell holds no more than zero, as that from a host to itself usually does.
pub fn is_nil(cell: &str) -> bool {
    let mut digits = split_unit(cell)
        .0
        .chars()
        .take_while(|c| !"eE".contains(*c));
    is_nothing(cell) || is_number(cell) && !digits.any(|digit| matches!(digit, '1'..='9'))
}

/// What names have in common if they differ by a slip: of letter case, a last full stop or encoding.
pub fn likeness(name: &str) -> String {
    name.trim_end_matches('.')
        .nfkc()
        .flat_map(char::to_lowercase)
        .collect()
}

/// The unit in `(ms)` or `[ms]`.
pub fn bracketed_unit(text: &str) -> Option<Unit> {
    let inner = text.strip_prefix(['(', '['])?.strip_suffix([')', ']'])?;
    // `Portland (US)` is a place.
    inner.parse().ok().filter(|_| inner != "US")
}

/// If `heading` is one of `names`, the unit that follows the name, if any.
pub fn heading(heading: &str, names: &[&str]) -> Option<Option<Unit>> {
    let key = sheet::key(heading);
    names.iter().find_map(|name| match key.strip_prefix(name)? {
        "" => Some(None),
        // Only an `s` that stands apart is a unit: `pings` is a plural.
        "s" if heading
            .rsplit(|c: char| !c.is_alphanumeric())
            .find(|it| !it.is_empty())?
            .len()
            > 1 =>
        {
            Some(None)
        }
        rest => rest
            .strip_prefix("in")
            .unwrap_or(rest)
            .parse()
            .ok()
            .map(Some),
    })
}

/// `Paris (ms)` as its two parts.
pub fn name_and_unit(heading: &str) -> (&str, Option<Unit>) {
    let (name, rest) = heading.split_at(heading.rfind(['(', '[']).unwrap_or(0));
    match bracketed_unit(rest) {
        Some(unit) => (name.trim_end(), Some(unit)),
        None => (heading, None),
    }
}

/// The unit that the corner of a matrix gives to all of it.
pub fn corner_unit(corner: &str) -> Option<Unit> {
    name_and_unit(corner)
        .1
        .or(heading(corner, &ROUND_TRIP).flatten())
        .or(corner.parse().ok())
}
