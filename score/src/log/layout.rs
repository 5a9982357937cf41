//! What the columns of a log mean, and how a line's cells become a row.

use std::borrow::Cow;

use fairlag_net::Time;

use super::Place;
use super::row::{self, Column, Event, NAMES, Row, meaning};
use crate::sheet::{self, Notation, Sheet};

pub const HEADER: &str = "time_ns,event,player,action,update,stamp_ns";

const SPACED: &str = "put exactly one space between cells, empty ones too, or use commas";

/// Where a header puts each column.
pub struct Layout {
    /// By [`Column`]: its position, and the power of ten that turns its unit into nanoseconds.
    found: [Option<(usize, u32)>; NAMES.len()],
    /// By position.
    columns: Vec<Option<Column>>,
    notation: Notation,
    /// Of the `value` column, which a log without metrics may use for anything.
    value_notation: Notation,
    spaced: bool,
    /// Whether several columns are named `target`, which matters only to the events that have one.
    has_two_targets: bool,
    pub header: sheet::Row,
    /// The headings that mean nothing to us.
    pub ignored: Vec<String>,
}

/// What is wrong with a line, and in which cell.
pub struct Fault {
    pub position: usize,
    pub problem: String,
}

pub fn is_header(line: &sheet::Row) -> bool {
    let of_contests = NAMES
        .into_iter()
        .map(|it| it.0)
        .filter(|it| !it.is_of_metrics() && *it != Column::Target);
    count_named(line, of_contests) >= 3 || is_of_metrics(line)
}

/// As [`is_header`], but false for a game's other tables, which may well have a time and a player.
pub fn is_surely_header(line: &sheet::Row) -> bool {
    let ids = [Column::Player, Column::Action, Column::Update];
    count_named(line, [Column::Event]) == 1 && count_named(line, ids) == 3 || is_of_metrics(line)
}

/// Whether it has the columns of a shooter's log, as a game's own table of kills may too.
pub fn is_of_shots(line: &sheet::Row) -> bool {
    let columns = [
        Column::Event,
        Column::Player,
        Column::Action,
        Column::Target,
    ];
    count_named(line, columns) == columns.len()
}

fn is_of_metrics(line: &sheet::Row) -> bool {
    count_named(line, [Column::Event, Column::Name, Column::Value]) == 3
}

fn count_named(line: &sheet::Row, columns: impl IntoIterator<Item = Column>) -> usize {
    let keys: Vec<_> = line.cells().map(sheet::key).collect();
    let is_named = |column: &Column| keys.iter().any(|key| key == column.name());
    columns.into_iter().filter(is_named).count()
}

impl Layout {
    pub fn of(header: &sheet::Row, sheet: &Sheet) -> Result<Self, String> {
        if sheet.is_spaced() && header.cells().any(str::is_empty) {
            return Err(format!(
                "columns lined up with spaces hide their empty cells; {SPACED}"
            ));
        }
        let mut found = [None; NAMES.len()];
        let (mut ignored, mut has_two_targets) = (Vec::new(), false);
        // Either column alone is the game's own.
        let has_metrics = is_of_metrics(header);
        for (position, heading) in header.cells().enumerate() {
            match meaning(heading).filter(|it| has_metrics || !it.0.is_of_metrics()) {
                Some((Column::Target, _)) if found[Column::Target as usize].is_some() => {
                    has_two_targets = true;
                }
                Some((column, exponent)) => {
                    if let Some((first, _)) = found[column as usize].replace((position, exponent)) {
                        let first = header.cell(first);
                        return Err(format!(
                            "the columns {first:?} and {heading:?} mean the same; remove one"
                        ));
                    }
                }
                None if heading.is_empty() => {}
                None => ignored.push(heading.to_owned()),
            }
        }
        for (column, name) in NAMES
            .into_iter()
            .filter(|(c, _)| found[*c as usize].is_none())
        {
            let unitless = ignored.iter().find(|h| sheet::key(h).starts_with(name));
            if let (Column::Time | Column::Stamp, Some(heading)) = (column, unitless) {
                return Err(format!("the column {heading:?} {}", column.needs_unit()));
            }
            let is_required = match column {
                Column::Time | Column::Event => true,
                Column::Player | Column::Action => !has_metrics,
                Column::Update => !has_metrics && !is_of_shots(header),
                _ => false,
            };
            if is_required {
                return Err(format!("the header has no {name} column; write {HEADER}"));
            }
        }
        let numeric = [Column::Time, Column::Stamp, Column::Order].into_iter();
        let mut numeric: Vec<_> = numeric.filter_map(|c| Some(found[c as usize]?.0)).collect();
        let notation = sheet.notation(&numeric);
        let value_notation = found[Column::Value as usize].map_or(notation, |(position, _)| {
            numeric.push(position);
            sheet.notation(&numeric)
        });
        let mut columns = vec![None; header.width()];
        for (column, _) in NAMES {
            if let Some((position, _)) = found[column as usize] {
                columns[position] = Some(column);
            }
        }
        Ok(Self {
            found,
            columns,
            notation,
            value_notation,
            spaced: sheet.is_spaced(),
            has_two_targets,
            header: header.clone(),
            ignored,
        })
    }

    /// The column of the line's last cell.
    pub fn last_column(&self, line: &sheet::Row) -> Option<Column> {
        *self.columns.get(line.width() - 1)?
    }

    pub fn cell<'a>(&self, line: &'a sheet::Row, column: Column) -> &'a str {
        self.position(column)
            .map_or("", |position| line.cell(position))
    }

    pub fn event(&self, line: &sheet::Row) -> Option<Event> {
        Event::named(self.cell(line, Column::Event))
    }

    /// A player's name may begin with `#` too, but then the line has an event or a time.
    pub fn is_comment(&self, line: &sheet::Row) -> bool {
        let timed = matches!(self.number(line, Column::Time), Ok(Some(_)));
        line.cell(0).starts_with('#') && self.event(line).is_none() && !timed
    }

    pub fn row<'a>(&self, line: &'a sheet::Row, place: Place) -> Result<Row<'a>, Fault> {
        let event = self.event(line).ok_or_else(|| {
            let problem = format!("{}; correct it, or remove the line", row::NOT_AN_EVENT);
            self.fault(line, Column::Event, &problem)
        })?;
        let (width, expected) = (line.width(), self.header.width());
        if self.spaced && width != expected {
            return Err(Fault {
                position: width.min(expected) - 1,
                problem: format!(
                    "spaces part this line into {width} cells, not {expected}; {SPACED}"
                ),
            });
        }
        let mut beyond = (self.header.width()..line.width()).map(|position| line.cell(position));
        if let Some(extra) = beyond.find(|cell| !cell.is_empty()) {
            return Err(Fault {
                position: self.header.width() - 1,
                problem: format!(
                    "{extra:?} lies beyond the header's last column; put quotes around cells that hold the delimiter"
                ),
            });
        }
        let time = self.number(line, Column::Time)?;
        let time = time
            .ok_or_else(|| self.fault(line, Column::Time, "is empty; every row needs its time"))?;
        let mut row = Row {
            place,
            has_stamp: !self.cell(line, Column::Stamp).is_empty(),
            has_order: !self.cell(line, Column::Order).is_empty(),
            player: self.id(line, Column::Player)?,
            action: self.id(line, Column::Action)?,
            update: self.id(line, Column::Update)?,
            queue: sheet::unguarded(self.cell(line, Column::Queue)),
            team: sheet::unguarded(self.cell(line, Column::Team)),
            region: sheet::unguarded(self.cell(line, Column::Region)),
            ..Row::new(event, Time::from_nanos(time))
        };
        if event == Event::Execute {
            row.turn.order = self.number(line, Column::Order)?.unwrap_or(0);
            row.stamp = self
                .number(line, Column::Stamp)?
                .map_or(row.stamp, Time::from_nanos);
            row.won = self.won(line)?;
        }
        if event == Event::Metric {
            row.name = self.id(line, Column::Name)?;
            row.value = self.value(line)?;
        }
        if event.has_target() {
            row.target = self.target(line)?;
        }
        match row.missing() {
            Some(column) => Err(self.lack(line, column)),
            None => Ok(row),
        }
    }

    fn position(&self, column: Column) -> Option<usize> {
        Some(self.found[column as usize]?.0)
    }

    fn id<'a>(&self, line: &'a sheet::Row, column: Column) -> Result<Cow<'a, str>, Fault> {
        let id = self.cell(line, column);
        if sheet::looks_rounded(id) {
            let problem = "is a long id that a spreadsheet has rounded; use the original file";
            return Err(self.fault(line, column, problem));
        }
        Ok(sheet::unguarded(id))
    }

    /// Without the column, every shot would pass for a miss.
    fn target<'a>(&self, line: &'a sheet::Row) -> Result<Cow<'a, str>, Fault> {
        if self.has_two_targets {
            let problem = "needs one target column, and the header has two; remove one";
            return Err(self.fault(line, Column::Event, problem));
        }
        match self.position(Column::Target) {
            Some(_) => self.id(line, Column::Target),
            None => Err(self.lack(line, Column::Target)),
        }
    }

    fn number(&self, line: &sheet::Row, column: Column) -> Result<Option<i64>, Fault> {
        let cell = self.found[column as usize].map(|(at, exponent)| (line.cell(at), exponent));
        let filled = cell.filter(|(text, _)| !text.is_empty());
        let number = filled.map(|(text, exponent)| self.notation.read(text, exponent));
        number
            .transpose()
            .map_err(|problem| self.fault(line, column, problem))
    }

    fn won(&self, line: &sheet::Row) -> Result<bool, Fault> {
        let won = row::won(self.cell(line, Column::Won));
        won.map_err(|problem| self.fault(line, Column::Won, problem))
    }

    fn value(&self, line: &sheet::Row) -> Result<Option<f64>, Fault> {
        let text = Some(self.cell(line, Column::Value)).filter(|text| !text.is_empty());
        let value = text.map(|text| row::value(text, self.value_notation));
        value
            .transpose()
            .map_err(|problem| self.fault(line, Column::Value, problem))
    }

    fn lack(&self, line: &sheet::Row, column: Column) -> Fault {
        if self.position(column).is_some() {
            return self.fault(line, column, "is empty; this event needs it, so fill it in");
        }
        let name = column.name();
        let problem = format!("needs a {name} column; add it to the header");
        self.fault(line, Column::Event, &problem)
    }

    fn fault(&self, line: &sheet::Row, column: Column, problem: &str) -> Fault {
        let heading = self.cell(&self.header, column).escape_debug();
        let value: String = self.cell(line, column).chars().take(80).collect();
        Fault {
            position: self
                .position(column)
                .expect("a column at fault is required or filled"),
            problem: match value.as_str() {
                "" => format!("{heading} {problem}"),
                value => format!("{heading} {value:?} {problem}"),
            },
        }
    }
}
