//! What a file seems to be, so that one given by mistake can be told from a table with a slip in it.

use std::fmt;

use super::head::lines;
use super::is_number;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Capture,
    Workbook,
    Compressed,
    Json,
    Mtr,
    Traceroute,
    Ping,
    Topology,
    Measures,
    EventLog,
    RoundTrips,
    Series,
}

/// How files begin: pcap in either byte order and with either unit of time, pcapng, and others.
const MAGIC: [(&[u8], Kind); 10] = [
    (b"\xd4\xc3\xb2\xa1", Kind::Capture),
    (b"\xa1\xb2\xc3\xd4", Kind::Capture),
    (b"\x4d\x3c\xb2\xa1", Kind::Capture),
    (b"\xa1\xb2\x3c\x4d", Kind::Capture),
    (b"\x0a\x0d\x0d\x0a", Kind::Capture),
    (b"PK\x03\x04", Kind::Workbook),
    (b"\xd0\xcf\x11\xe0", Kind::Workbook),
    (b"\x1f\x8b", Kind::Compressed),
    (b"\x28\xb5\x2f\xfd", Kind::Compressed),
    (b"\xfd7zXZ", Kind::Compressed),
];

/// What one line of a file holds all of, in lower case.
const MARKS: [(&[&str], Kind); 13] = [
    (&["mtr_version"], Kind::Mtr),
    (&["loss%", "snt", "wrst"], Kind::Mtr),
    (&["traceroute to "], Kind::Traceroute),
    (&["tracing route to "], Kind::Traceroute),
    (&[" bytes from ", "time="], Kind::Ping),
    (&["reply from ", "ttl="], Kind::Ping),
    (&["no.", "source", "protocol", "info"], Kind::Capture),
    (&["frame.time"], Kind::Capture),
    (&[" ip", " > ", "length "], Kind::Capture),
    (&["hosts = ["], Kind::Topology),
    (&["policy,budget_ms,"], Kind::Measures),
    (&["time", "event", "player", "action"], Kind::EventLog),
    (&["time", "event", "player", "update"], Kind::EventLog),
];

const MOMENTS: [&str; 9] = [
    "time",
    "timestamp",
    "date",
    "datetime",
    "epoch",
    "t",
    "ts",
    "seq",
    "sample",
];
/// The headings of a list's two hosts, as [`super::key`] spells them.
pub const FROM: [&str; 4] = ["from", "source", "src", "origin"];
pub const TO: [&str; 5] = ["to", "destination", "dest", "dst", "target"];
const TRIPS: [&str; 8] = [
    "rtt",
    "round",
    "roundtrip",
    "ping",
    "latency",
    "avg",
    "average",
    "mean",
];

impl Kind {
    /// Judges by the start of a file.
    pub(super) fn of(head: &[u8]) -> Option<Self> {
        let is_text = || str::from_utf8(head).is_ok() && !head.contains(&0);
        if let Some(&(_, kind)) = MAGIC.iter().find(|it| head.starts_with(it.0) && !is_text()) {
            return Some(kind);
        }
        let lines = lines(head).map(|it| String::from_utf8_lossy(it.2).trim().to_lowercase());
        let lines: Vec<_> = lines
            .filter(|it| !it.is_empty() && !it.starts_with("# "))
            .collect();
        let first = lines.first()?.replace(' ', "");
        let is_json = ["{\"", "[{", "[[", "[\""]
            .iter()
            .any(|it| first.starts_with(it));
        let has = |marks: &[&str]| lines.iter().any(|it| marks.iter().all(|m| it.contains(m)));
        let heads_list =
            |line: &String| [&FROM[..], &TO, &TRIPS].iter().all(|it| has_word(line, it));
        match MARKS.iter().find(|it| has(it.0)) {
            _ if is_json || first == "{" || first == "[" => Some(Self::Json),
            Some((_, Self::Topology)) => Some(Self::Topology),
            // A list may keep the columns of the tool that measured it.
            _ if lines.iter().any(heads_list) => Some(Self::RoundTrips),
            Some(&(_, kind)) => Some(kind),
            None => is_series(&lines).then_some(Self::Series),
        }
    }
}

/// Whether the rows begin with moments and name no hosts, or are single numbers.
fn is_series(lines: &[String]) -> bool {
    let rows = lines.iter().map(|line| cells(line));
    let (data, above): (Vec<_>, Vec<_>) = rows
        .filter(|row| !row.is_empty())
        .partition(|row| is_number(row[0]) || is_date(row[0]));
    let says = |names: &[&str]| above.iter().flatten().any(|cell| has_word(cell, names));
    if says(&FROM) || says(&TO) || data.len() < 3 || data.len() <= above.len() {
        return false;
    }
    let width = data.iter().map(Vec::len).max().unwrap_or(0);
    let header = lines.iter().map(|line| cells(line));
    let header = header.take_while(|row| *row != data[0]).last();
    let firsts = || data.iter().map(|row| row[0].parse::<f64>().ok());
    match header {
        _ if width == 1 || data.iter().all(|row| is_date(row[0])) => true,
        // The diagonal of a matrix whose first host has such a name.
        _ if data.len() == width && data[1].get(1) == data[0].first() => false,
        Some(header) => {
            header.first().is_some_and(|it| has_word(it, &MOMENTS))
                && !header.iter().any(|cell| is_number(cell))
        }
        // A matrix is as wide as it is long.
        None => data.len() > 2 * width && firsts().is_sorted_by(|a, b| a.is_some() && a < b),
    }
}

/// The cells that are not empty, whatever parts them.
fn cells(line: &str) -> Vec<&str> {
    let cells = line.split([',', ';', '\t', '|', ' ', '"']);
    cells.filter(|cell| !cell.is_empty()).collect()
}

fn has_word(cell: &str, names: &[&str]) -> bool {
    let mut words = cell.split(|letter: char| !letter.is_alphanumeric());
    words.any(|word| names.contains(&word))
}

/// Whether a cell begins with a date or a time of day.
fn is_date(cell: &str) -> bool {
    let shape = cell.replace(|letter: char| letter.is_ascii_digit(), "0");
    let shapes = [
        "0000-00-00",
        "0000/00/00",
        "00/00/0000",
        "00.00.0000",
        "00:00:00",
    ];
    shapes.iter().any(|it| shape.starts_with(it))
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Capture => "a packet capture",
            Self::Workbook => "a spreadsheet's own file or a zip archive, and not CSV",
            Self::Compressed => "a compressed file that needs unpacking",
            Self::Json => "JSON, and not CSV",
            Self::Mtr => "the output of mtr, with a row for each hop",
            Self::Traceroute => "the output of traceroute, with a row for each hop",
            Self::Ping => "the output of ping",
            Self::Topology => "a topology, which `fairlag run` reads",
            Self::Measures => "a table of results that fairlag wrote",
            Self::EventLog => "an event log, which `fairlag score` reads",
            Self::RoundTrips => "a list of round trips, which `fairlag init --from-rtt` reads",
            Self::Series => "a time series, with a row for each moment",
        })
    }
}
