//! The bytes under the CSV reader, which by itself tells neither true lines nor how a file ends.

use std::io::{Error, Read, Result};

const MAX_ROW_BYTES: usize = 1 << 20;

/// Turns every kind of line ending into `\n`, and keeps track of the last line.
pub struct Source {
    inner: Box<dyn Read>,
    last_byte: u8,
    /// Whether the last line has an odd number of quotation marks.
    pub odd_quotes: bool,
    /// Whether the reader ran into the end of the file. It does not while a newline ends its row.
    pub ended: bool,
    /// Set to zero at the start of each row.
    pub row_bytes: usize,
}

impl Source {
    pub fn new(inner: impl Read + 'static) -> Self {
        Self {
            inner: Box::new(inner),
            last_byte: b'\n',
            odd_quotes: false,
            ended: false,
            row_bytes: 0,
        }
    }

    pub fn at_line_start(&self) -> bool {
        matches!(self.last_byte, b'\r' | b'\n')
    }

    /// Ends each line of `bytes` with `\n` alone, and gives how many bytes that leaves.
    fn mend_line_ends(&mut self, bytes: &mut [u8]) -> usize {
        if self.last_byte != b'\r' && !bytes.contains(&b'\r') {
            self.last_byte = *bytes.last().unwrap_or(&self.last_byte);
            return bytes.len();
        }
        let mut kept = 0;
        for at in 0..bytes.len() {
            let byte = bytes[at];
            if (std::mem::replace(&mut self.last_byte, byte), byte) != (b'\r', b'\n') {
                bytes[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += 1;
            }
        }
        kept
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        if self.row_bytes > MAX_ROW_BYTES {
            let limit = MAX_ROW_BYTES >> 20;
            return Err(Error::other(format!(
                "this row is longer than the limit of {limit} MiB; look for a quotation mark that is never closed"
            )));
        }
        let mut kept = 0;
        while kept == 0 && !self.ended {
            let count = self.inner.read(buffer)?;
            self.ended = count == 0;
            kept = self.mend_line_ends(&mut buffer[..count]);
        }
        let last_line = buffer[..kept]
            .rsplit(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default();
        let quotes = last_line.iter().filter(|&&byte| byte == b'"').count();
        let began_odd = self.odd_quotes && last_line.len() == kept;
        self.odd_quotes = began_odd != (quotes % 2 == 1);
        self.row_bytes += kept;
        Ok(kept)
    }
}
