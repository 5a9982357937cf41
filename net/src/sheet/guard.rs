//! The apostrophe that keeps a spreadsheet from running text, or from taking it for a rounded number.

use std::borrow::Cow;
use std::io::Write;

use super::looks_rounded;

/// A spreadsheet that does not split on commas starts a new cell after these. Quotation marks do
/// not stop it, since to it they stand in the middle of a cell.
const BREAKS: [char; 4] = [';', '\t', '\n', '\r'];

/// Writes rows whose text is [`guarded`], without a header of its own.
pub fn writer<W: Write>(file: W) -> csv::Writer<W> {
    let mut builder = csv::WriterBuilder::new();
    // Cells that hold the comment character are quoted. That keeps them whole in a spreadsheet that
    // splits on both commas and semicolons.
    builder.has_headers(false).comment(Some(b';'));
    builder.from_writer(file)
}

/// `text` as a cell. [`unguarded`] gives it back.
pub fn guarded(text: &str) -> Cow<'_, str> {
    if !parts(text).any(needs_guard) {
        return text.into();
    }
    let guard = |part| [if needs_guard(part) { "'" } else { "" }, part];
    parts(text).flat_map(guard).collect()
}

/// A cell without the apostrophes that [`guarded`] adds. Any other apostrophe stays.
#[inline]
pub fn unguarded(cell: &str) -> Cow<'_, str> {
    match cell.bytes().any(|byte| byte == b'\'') {
        true => without_guards(cell),
        false => cell.into(),
    }
}

fn without_guards(cell: &str) -> Cow<'_, str> {
    let texts = parts(cell).map(|part| {
        let text = part.strip_prefix('\'');
        text.filter(|text| needs_guard(text)).unwrap_or(part)
    });
    texts.collect()
}

fn parts(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(BREAKS)
}

/// Text that looks guarded already is guarded again, so that no two texts share a cell.
fn needs_guard(part: &str) -> bool {
    let is_skipped = |letter: char| letter.is_whitespace() || letter == '\'' || letter == '"';
    part.trim_start_matches(is_skipped)
        .starts_with(['=', '+', '-', '@'])
        || looks_rounded(part.trim_start_matches('\''))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every text of up to five of these letters.
    #[test]
    fn no_way_of_splitting_a_cell_bares_a_formula_and_its_text_comes_back() {
        let letters = ['x', ';', '\t', '=', '\'', '"', ' '];
        let mut texts = vec![String::new()];
        for _ in 0..5 {
            let longer = |text: &String| letters.map(|letter| format!("{text}{letter}"));
            texts = texts.iter().flat_map(longer).collect();
            for text in &texts {
                let cell = guarded(text);
                let mut pieces = cell.split([';', '\t']);
                let runs = |piece: &str| piece.trim_start_matches([' ', '"']).starts_with('=');
                assert!(!pieces.any(runs), "{cell:?}");
                assert_eq!(unguarded(&cell), *text);
            }
        }
    }
}
