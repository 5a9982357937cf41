//! One file of an event log, as rows.

use std::path::Path;

use fairlag_nodes::Time;

use super::gather::{Event, Row, Rows};
use super::{Place, Turn};
use crate::bad_input::{BadInput, refuse};

const MAX_BYTES: u64 = 4 << 30;

pub fn file(path: &Path, file: u32, rows: &mut Rows) -> Result<(), BadInput> {
    let bad = |error: &dyn std::error::Error| BadInput(format!("{}: {error}", path.display()));
    let mut reader = csv::Reader::from_reader(crate::text::open(path, MAX_BYTES)?);
    let header = reader.headers().map_err(|error| bad(&error))?.clone();
    for (line, record) in (2..).zip(reader.records()) {
        let record = record.map_err(|error| bad(&error))?;
        let cell = |name| {
            header
                .iter()
                .position(|h| h == name)
                .map_or("", |at| &record[at])
        };
        let number = |name, empty| match cell(name) {
            "" => Ok(empty),
            text => text.parse::<i64>().map_err(|error| bad(&error)),
        };
        let time = number("time_ns", 0)?;
        rows.add(&Row {
            place: Place { file, line },
            event: match cell("event") {
                "send" => Event::Send,
                "execute" => Event::Execute,
                "drop" => Event::Drop,
                "receive" => Event::Receive,
                other => refuse!("{}:{line}: unknown event {other:?}", path.display()),
            },
            turn: Turn {
                time: Time::from_nanos(time),
                order: number("order", 0)?,
            },
            stamp: Time::from_nanos(number("stamp_ns", time)?),
            won: number("won", 0)? == 1,
            player: cell("player"),
            action: cell("action"),
            update: cell("update"),
            queue: cell("queue"),
            team: cell("team"),
        })?;
    }
    Ok(())
}
