//! Tables as editors and spreadsheets save them, read a row at a time.

mod guard;
mod head;
mod kind;
mod number;
mod source;

use std::fmt::Display;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use csv::{ByteRecord, StringRecord};

use crate::bad_input::{BadInput, refuse};
use crate::text;
use head::{HEAD_BYTES, delimiter_of_numbers, lines, read_head, split};
use source::Source;

pub use guard::{guarded, unguarded, writer};
pub use kind::{FROM, Kind, ROUND_TRIP, TO, has_word};
pub use number::{Notation, is_number, is_zero, looks_rounded, unit_exponent};

const DELIMITERS: [u8; 4] = *b",;\t|";
const SPACE: u8 = b' ';
const NOT_TEXT: &str = "this is not UTF-8 text; save it as CSV in UTF-8";

/// An open table. Its first row is the header.
pub struct Sheet {
    path: PathBuf,
    pub delimiter: u8,
    /// From the header on.
    head: Vec<u8>,
    /// The lines above the header.
    pub titles: Vec<Row>,
    reader: csv::Reader<Source>,
    width: Option<usize>,
}

#[derive(Clone, Default)]
pub struct Row {
    cells: StringRecord,
    pub line: u64,
    pub ending: Ending,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Ending {
    #[default]
    Newline,
    /// The file just ends, so the row may or may not be whole.
    Bare,
    /// The file ends inside a character or a quotation.
    Cut,
}

impl Row {
    /// The cell without surrounding space. Empty beyond the row's end.
    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        let cell = self.cells.get(column).unwrap_or("");
        let trimmed = text::trim(cell);
        // The CSV reader sees quotes only at the very start of a cell.
        match (cell.as_bytes(), trimmed.as_bytes()) {
            ([b'"', ..], _) => trimmed,
            (_, [b'"', .., b'"']) => &trimmed[1..trimmed.len() - 1],
            _ => trimmed,
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.width()).map(|column| self.cell(column))
    }

    #[inline]
    pub fn width(&self) -> usize {
        self.cells.len()
    }
}

/// The cells of one line of CSV.
pub fn list(text: &str) -> Vec<String> {
    let row = split(text.as_bytes(), 1, b',');
    row.cells().map(str::to_owned).collect()
}

/// A heading's letters and digits in lower case, so that `Time (ms)` equals `time_ms`.
pub fn key(heading: &str) -> String {
    let letters = heading.chars().filter(|letter| letter.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}

impl Sheet {
    /// Opens a file of at most `limit` bytes at the first line that `is_header` accepts, with
    /// the delimiter that makes it so. `wanted` describes such a file, and `expected` that line.
    /// `None` if the file is blank.
    pub fn open(
        path: &Path,
        limit: u64,
        described: (&str, &str),
        is_header: impl Fn(&Row) -> bool,
    ) -> Result<Option<Self>, BadInput> {
        Self::of_text(path, text::open(path, limit)?, described, None, is_header)
    }

    /// As [`Self::open`], for the `text` of the file at `path`. If that lacks the header but
    /// seems to be of the `right` kind, the error is about the header.
    pub fn of_text(
        path: &Path,
        text: impl Read + 'static,
        (wanted, expected): (&str, &str),
        right: Option<Kind>,
        is_header: impl Fn(&Row) -> bool,
    ) -> Result<Option<Self>, BadInput> {
        let (head, rest) = read_head(path, text)?;
        if head.trim_ascii().is_empty() && head.len() < HEAD_BYTES as usize {
            return Ok(None);
        }
        let find = |delimiters: &[u8]| {
            lines(&head).find_map(|(line, start, text)| {
                let fits = |&&delimiter: &&u8| is_header(&split(text, line, delimiter));
                Some((line, start, *delimiters.iter().find(fits)?))
            })
        };
        // Spaces come last, since a title is made of words too.
        let Some((line, start, delimiter)) = find(&DELIMITERS).or_else(|| find(&[SPACE])) else {
            let path = path.display();
            let remedy = match Kind::of(&head).filter(|&kind| Some(kind) != right) {
                Some(Kind(kind)) => refuse!(
                    "{path} seems to be {kind}. What is wanted is {wanted}, as CSV with a header \
                     such as {expected}"
                ),
                None if head.contains(&0) => NOT_TEXT,
                None => {
                    "name those columns above the rows, with commas, semicolons or tabs between them"
                }
            };
            refuse!(
                "{path}:1: found no header such as {expected}, with which {wanted} begins; {remedy}"
            );
        };
        let above = lines(&head).take(line as usize - 1);
        let titles = above.map(|(line, _, text)| split(text, line, delimiter));
        Ok(Some(Self {
            titles: titles.collect(),
            ..Self::new(path, head[start..].to_vec(), rest, delimiter)
        }))
    }

    /// Opens a file that may have no header at its first line. `is_number` tells its delimiter,
    /// and `check` may refuse it for what it seems to be.
    pub fn open_numbers(
        path: &Path,
        limit: u64,
        is_number: fn(&str) -> bool,
        check: fn(&Path, Kind) -> Result<(), BadInput>,
    ) -> Result<Self, BadInput> {
        let (head, rest) = read_head(path, text::open(path, limit)?)?;
        Kind::of(&head).map_or(Ok(()), |kind| check(path, kind))?;
        if head.contains(&0) {
            refuse!("{}:1: {NOT_TEXT}", path.display());
        }
        let delimiter = delimiter_of_numbers(&head, is_number);
        Ok(Self::new(path, head, rest, delimiter))
    }

    fn new(path: &Path, head: Vec<u8>, rest: impl Read + 'static, delimiter: u8) -> Self {
        let source = Source::new(Cursor::new(head.clone()).chain(rest));
        Self {
            path: path.to_owned(),
            delimiter,
            titles: Vec::new(),
            reader: reader(source, delimiter),
            head,
            width: None,
        }
    }

    /// Whether spaces part the columns. Each space ends a cell, so two enclose an empty one.
    pub fn is_spaced(&self) -> bool {
        self.delimiter == SPACE
    }

    /// How these columns write their numbers, judging by the start of the file.
    pub fn notation(&self, columns: &[usize]) -> Notation {
        let whole_lines = self.head.iter().rposition(|byte| b"\r\n".contains(byte));
        let head = &self.head[..whole_lines.unwrap_or(0)];
        let mut notation = Notation::new(self.delimiter == b',');
        let mut row = Row::default();
        for cells in reader(head, self.delimiter).into_records().flatten() {
            row.cells = cells;
            columns.iter().for_each(|&at| notation.learn(row.cell(at)));
        }
        notation
    }

    /// Reads the next row that is not blank into `row`. False at the end of the file.
    pub fn next(&mut self, row: &mut Row) -> Result<bool, BadInput> {
        let above = self.titles.len() as u64;
        loop {
            let mut cells = std::mem::take(&mut row.cells).into_byte_record();
            self.reader.get_mut().row_bytes = 0;
            let start = above + self.reader.position().line();
            let found = self.reader.read_byte_record(&mut cells);
            if !found.map_err(|error| self.blame(start, error))? {
                return Ok(false);
            }
            // The reader's own line for a record is that of any blank lines before it.
            let breaks = cells.as_slice().iter().filter(|&&b| b == b'\n').count() as u64;
            let source = self.reader.get_ref();
            row.line = above + self.reader.position().line() - breaks - u64::from(!source.ended);
            let is_unclosed = source.ended && source.at_line_start();
            if breaks > 0 && (is_unclosed || cells.iter().any(|it| self.holds_rows(it))) {
                let problem = "a quotation mark opens here and swallows the end of the line; close or remove it";
                return Err(self.blame(row.line, problem));
            }
            self.decode(cells, row)?;
            if row.cells().any(|cell| !cell.is_empty()) {
                self.width.get_or_insert(row.width());
                return Ok(true);
            }
        }
    }

    /// An error at a line of this file.
    pub fn blame(&self, line: u64, problem: impl Display) -> BadInput {
        BadInput(format!("{}:{line}: {problem}", self.path.display()))
    }

    /// Whether a cell has several lines and a row's worth of delimiters.
    fn holds_rows(&self, cell: &[u8]) -> bool {
        let parts = cell.split(|&byte| byte == self.delimiter).count();
        cell.contains(&b'\n') && self.width.is_some_and(|width| parts + 1 >= width)
    }

    fn decode(&self, cells: ByteRecord, row: &mut Row) -> Result<(), BadInput> {
        let source = self.reader.get_ref();
        let last = cells.iter().next_back().unwrap_or_default();
        let half_a_letter = |last| match str::from_utf8(last) {
            Ok(text) => text.ends_with([char::REPLACEMENT_CHARACTER, '\0']),
            Err(error) => error.error_len().is_none(),
        };
        row.ending = if !source.ended {
            Ending::Newline
        } else if half_a_letter(last) || source.odd_quotes && !last.contains(&b'"') {
            Ending::Cut
        } else {
            Ending::Bare
        };
        row.cells = match StringRecord::from_byte_record(cells) {
            Ok(cells) => cells,
            Err(error) if row.ending == Ending::Cut => {
                StringRecord::from_byte_record_lossy(error.into_byte_record())
            }
            Err(error) => {
                let column = error.utf8_error().field();
                let cells = StringRecord::from_byte_record_lossy(error.into_byte_record());
                let problem = format!("{:?} is not UTF-8; save the file as UTF-8", &cells[column]);
                return Err(self.blame(row.line, problem));
            }
        };
        Ok(())
    }
}

fn reader<R: Read>(source: R, delimiter: u8) -> csv::Reader<R> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true);
    builder.delimiter(delimiter).from_reader(source)
}
