//! Tables, figures, verdicts and pages as plain values, and the files and text made from them.

mod draw;
mod figure;
mod page;
mod table;
mod verdict;

pub use figure::{
    Axis, Figure, Look, Panel, Point, Reading, Reference, Series, Trace, save_figures,
};
pub use page::{Answer, Block, Lane, Page, Race, Section, Timeline};
pub use table::{Field, Table, fixed};
pub use verdict::{Outcome, Verdict};

/// Users' text with everything that could steer a terminal, break a line or spoil XML spelt out.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        let steers = matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if letter.is_control() || steers || matches!(letter, '\u{fffe}' | '\u{ffff}') {
            shown.extend(letter.escape_default());
        } else {
            shown.push(letter);
        }
    }
    shown
}
