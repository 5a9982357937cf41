//! Standard output and standard error. A failure to write to them stops nothing, so a run still
//! saves its results.
//!
//! The macros here replace those of `std` throughout the program, since those panic.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::sync::OnceLock;

use anyhow::{Result, bail};

macro_rules! print {
    ($($argument:tt)*) => {
        $crate::output::Stream::Output.write(format!($($argument)*).as_bytes())
    };
}

macro_rules! eprint {
    ($($argument:tt)*) => {
        $crate::output::Stream::Error.write(format!($($argument)*).as_bytes())
    };
}

macro_rules! println {
    () => { print!("\n") };
    ($($argument:tt)*) => { $crate::output::Stream::Output.write_line(format_args!($($argument)*)) };
}

macro_rules! eprintln {
    () => { eprint!("\n") };
    ($($argument:tt)*) => { $crate::output::Stream::Error.write_line(format_args!($($argument)*)) };
}

static FIRST_FAILURE: OnceLock<(Stream, io::Error)> = OnceLock::new();

#[derive(Clone, Copy)]
pub enum Stream {
    Output,
    Error,
}

impl Stream {
    pub fn write(self, bytes: &[u8]) {
        let send = |stream: &mut dyn Write| stream.write_all(bytes).and_then(|()| stream.flush());
        self.record(match self {
            Self::Output => send(&mut io::stdout()),
            Self::Error => send(&mut io::stderr()),
        });
    }

    pub fn write_line(self, line: impl Display) {
        self.write(format!("{line}\n").as_bytes());
    }

    /// Keeps a failure for [`check`]. A reader that stops early, as `head` does, is none.
    pub fn record(self, written: io::Result<()>) {
        if let Err(error) = written
            && error.kind() != ErrorKind::BrokenPipe
        {
            FIRST_FAILURE.get_or_init(|| (self, error));
        }
    }
}

/// Fails if any output was lost.
pub fn check() -> Result<()> {
    match FIRST_FAILURE.get() {
        None => Ok(()),
        Some((Stream::Output, error)) => bail!("cannot write to standard output: {error}"),
        Some((Stream::Error, error)) => bail!("cannot write to standard error: {error}"),
    }
}
