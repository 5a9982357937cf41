//! Users' text: read from their files, and made safe to show.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::bad_input::{BadInput, refuse};

/// Opens a file of at most `limit` bytes as UTF-8, honouring a byte-order mark.
///
/// A pipe has no size to check beforehand, so reading one fails once it passes the limit.
pub fn open(path: &Path, limit: u64) -> Result<impl Read + use<>, BadInput> {
    let file = File::open(path).map_err(|error| unreadable(path, &error))?;
    if file.metadata().is_ok_and(|about| about.len() > limit) {
        refuse!("{} is {}", path.display(), too_large(limit));
    }
    Ok(decode(Limited {
        file,
        limit,
        taken: 0,
    }))
}

/// `bytes` as UTF-8, honouring a byte-order mark. Without one they pass as they are.
pub fn decode<R: Read>(bytes: R) -> impl Read + use<R> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.utf8_passthru(true).strip_bom(true).build(bytes)
}

/// The whole of a file that [`open`] accepts.
pub fn read(path: &Path, limit: u64) -> Result<String, BadInput> {
    std::io::read_to_string(open(path, limit)?).map_err(|error| unreadable(path, &error))
}

/// Says why reading `path` failed.
pub fn unreadable(path: &Path, error: &std::io::Error) -> BadInput {
    let remedy = match error.kind() {
        std::io::ErrorKind::InvalidData => "; save it as UTF-8",
        std::io::ErrorKind::IsADirectory => "; name a file, or use `fairlag report` for a run",
        _ => "",
    };
    BadInput(format!("cannot read {}: {error}{remedy}", path.display()))
}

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

/// `text` without surrounding space, or the byte-order marks that joined files keep.
#[inline]
pub fn trim(text: &str) -> &str {
    let ends = [text.as_bytes().first(), text.as_bytes().last()];
    if ends.iter().all(|end| end.is_none_or(u8::is_ascii_graphic)) {
        return text;
    }
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

fn too_large(limit: u64) -> String {
    format!("larger than the limit of {} MiB", limit >> 20)
}

struct Limited {
    file: File,
    limit: u64,
    taken: u64,
}

impl Read for Limited {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.taken += count as u64;
        if self.taken > self.limit {
            return Err(std::io::Error::other(too_large(self.limit)));
        }
        Ok(count)
    }
}
