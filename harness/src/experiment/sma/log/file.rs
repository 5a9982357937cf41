//! Writes and reads a cell's CSV files. Rows are so many that serde only gets the unusual ones.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};

use anyhow::Result;
use csv::StringRecord;
use fairlag_net::bad_input::refuse;
use fairlag_nodes::Time;
use fairlag_nodes::node::Traffic;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::{Column, Kind, Row};
use crate::results::{CellFiles, GZIPPED_EVENTS};

const HEADER: &str =
    "time_ns,event,node,area,epoch,avatar,shared,seq,sender,counter,state,parent,detail";
const BUFFER_BYTES: usize = 1 << 16;
const MOST_BYTES: u64 = 16 << 30;

pub fn write_traffic(traffic: &[Traffic], file: &mut dyn Write) -> Result<()> {
    let mut writer = csv::Writer::from_writer(file);
    traffic.iter().try_for_each(|it| writer.serialize(it))?;
    Ok(writer.flush()?)
}

/// Writes the rows that `make` hands to its argument, as they come.
pub fn write(
    file: &mut dyn Write,
    gzip: bool,
    make: impl FnOnce(&mut dyn FnMut(Row)),
) -> Result<()> {
    if !gzip {
        return Ok(write_plainly(file, make)?);
    }
    let mut encoder = GzEncoder::new(file, Compression::default());
    write_plainly(&mut encoder, make)?;
    Ok(encoder.try_finish()?)
}

fn write_plainly(file: &mut dyn Write, make: impl FnOnce(&mut dyn FnMut(Row))) -> io::Result<()> {
    let mut file = BufWriter::with_capacity(BUFFER_BYTES, file);
    let mut written = writeln!(file, "{HEADER}");
    make(&mut |row| {
        if written.is_ok() {
            written = write_row(&row, &mut file);
        }
    });
    written?;
    file.into_inner().map(drop).map_err(|it| it.into_error())
}

/// No `detail` of ours needs quotes.
fn write_row(row: &Row, file: &mut impl Write) -> io::Result<()> {
    let mut digits = itoa::Buffer::new();
    let mut put = |text: &str, end: &[u8; 1]| {
        file.write_all(text.as_bytes())?;
        file.write_all(end)
    };
    put(digits.format(row.time_ns.nanos()), b",")?;
    put(row.event.name(), b",")?;
    put(digits.format(row.node), b",")?;
    let wide = |it: Column<u32>| it.get().map(u64::from);
    let numbers = [
        wide(row.area),
        wide(row.epoch),
        wide(row.avatar),
        wide(row.shared),
        wide(row.seq),
        row.sender.get(),
        wide(row.counter),
        row.state.get(),
        row.parent.get(),
    ];
    for number in numbers {
        put(number.map_or("", |it| digits.format(it)), b",")?;
    }
    put(&row.detail, b"\n")
}

/// The cell's log, in whichever form it was saved.
pub fn read(files: CellFiles) -> Result<Vec<Row>> {
    let path = files.saved(files.events())?;
    let rows = if files.events() == GZIPPED_EVENTS {
        let file = File::open(&path)?;
        // Our logs shrink to about a fifth. A file that unpacks to far more is not one of them.
        let most = file.metadata()?.len().saturating_mul(100);
        let mut text = GzDecoder::new(file).take(most);
        let rows = read_rows(&mut text);
        if text.limit() == 0 {
            let path = path.display();
            refuse!("{path} is damaged: it unpacks to over 100 times its size");
        }
        rows
    } else {
        read_rows(&mut fairlag_net::text::open(&path, MOST_BYTES)?)
    };
    match rows {
        Ok(rows) => Ok(rows),
        Err(error) => refuse!("{} is damaged: {error}", path.display()),
    }
}

fn read_rows(text: &mut dyn Read) -> csv::Result<Vec<Row>> {
    let mut reader = (csv::ReaderBuilder::new().buffer_capacity(BUFFER_BYTES)).from_reader(text);
    let header = reader.headers()?.clone();
    let is_ours = header.iter().eq(HEADER.split(','));
    let (mut rows, mut record) = (Vec::new(), StringRecord::new());
    while reader.read_record(&mut record)? {
        let row = is_ours.then(|| parse(&record)).flatten();
        rows.push(row.map_or_else(|| record.deserialize(Some(&header)), Ok)?);
    }
    Ok(rows)
}

/// Gives nothing unless the row is as [`write_row`] would have it.
fn parse(record: &StringRecord) -> Option<Row> {
    fn column<T: Copy + std::str::FromStr>(text: &str) -> Option<Column<T>> {
        match text {
            "" => Some(None.into()),
            _ => text.parse::<T>().ok().map(Column::from),
        }
    }
    let mut fields = record.iter();
    Some(Row {
        time_ns: Time::from_nanos(fields.next()?.parse().ok()?),
        event: Kind::deserialize(StrDeserializer::<Error>::new(fields.next()?)).ok()?,
        node: fields.next()?.parse().ok()?,
        area: column(fields.next()?)?,
        epoch: column(fields.next()?)?,
        avatar: column(fields.next()?)?,
        shared: column(fields.next()?)?,
        seq: column(fields.next()?)?,
        sender: column(fields.next()?)?,
        counter: column(fields.next()?)?,
        state: column(fields.next()?)?,
        parent: column(fields.next()?)?,
        detail: fields.next()?.into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn by_serde(rows: &[Row]) -> String {
        let mut writer = csv::Writer::from_writer(Vec::new());
        rows.iter().for_each(|it| writer.serialize(it).unwrap());
        String::from_utf8(writer.into_inner().unwrap()).unwrap()
    }

    #[test]
    fn rows_are_written_and_read_as_serde_would() {
        let kinds = "start leave crash restart refuse move interact roam apply ack done abandon \
            update publication forget hold manage install seal save place commit seek find suspect";
        let mut text = format!("{HEADER}\n");
        for kind in kinds.split(' ') {
            text += &format!("-1,{kind},2,3,4,5,6,7,{},9,10,0,1 2|3|\n", u64::MAX);
            text += &format!("1,{kind},0,,,,,,,,,,\n");
        }
        let rows = read_rows(&mut text.as_bytes()).unwrap();
        assert_eq!(by_serde(&rows), text);
        let mut written = Vec::new();
        write(&mut written, false, |keep| rows.into_iter().for_each(keep)).unwrap();
        assert_eq!(String::from_utf8(written).unwrap(), text);
    }

    #[test]
    fn columns_are_found_by_name_and_a_bad_value_is_named_by_its_line() {
        let swapped = HEADER.replace("area,epoch", "epoch,area") + "\n1,seal,2,3,4,,,,,,,,\n";
        let rows = read_rows(&mut swapped.as_bytes()).unwrap();
        assert_eq!(
            (rows[0].area.get(), rows[0].epoch.get()),
            (Some(4), Some(3))
        );

        let damaged = format!("{HEADER}\n1,seal,2,3,4,,,,,,,,\n1,seal,2,x,4,,,,,,,,\n");
        let error = read_rows(&mut damaged.as_bytes()).unwrap_err();
        assert_eq!(error.position().map(csv::Position::line), Some(3));
    }

    #[test]
    fn a_full_disk_fails_the_log_however_many_rows_follow() {
        let rows = std::iter::repeat_n(Row::default(), 10_000);
        let mut disk = &mut [0; 100][..];
        assert!(write(&mut disk, false, |keep| rows.for_each(keep)).is_err());
    }
}
