//! The apostrophe that keeps a spreadsheet from running text, or from taking it for a rounded number.

use std::borrow::Cow;

use super::looks_rounded;

/// `text` as a cell. [`unguarded`] gives it back.
pub fn guarded(text: &str) -> Cow<'_, str> {
    match needs_guard(text) {
        true => format!("'{text}").into(),
        false => text.into(),
    }
}

/// A cell without the apostrophe that [`guarded`] adds. Any other apostrophe stays.
pub fn unguarded(cell: &str) -> &str {
    let text = cell.strip_prefix('\'');
    text.filter(|text| needs_guard(text)).unwrap_or(cell)
}

/// Text that looks guarded already is guarded again, so that no two texts share a cell.
fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    text.trim_start().starts_with(['=', '+', '-', '@']) || looks_rounded(text)
}
