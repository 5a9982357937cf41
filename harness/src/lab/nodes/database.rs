//! A node's durable events, in an embedded database.

use std::path::Path;

use anyhow::{Context, Result, bail};
use redb::{ReadableDatabase, ReadableTable, TableDefinition};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The version of these tables, and of the encoding of the events in them.
const FORMAT: u32 = 1;
const ABOUT: TableDefinition<&str, u32> = TableDefinition::new("about");
const EVENTS: TableDefinition<&[u8], &[u8]> = TableDefinition::new("events");

pub struct Database(redb::Database);

impl Database {
    /// The file may be empty.
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            let database = redb::Database::create(path)?;
            let writing = database.begin_write()?;
            let mut about = writing.open_table(ABOUT)?;
            let format = about.get("format")?.map_or(FORMAT, |it| it.value());
            if format != FORMAT {
                bail!("it has format {format}, and this fairlag reads {FORMAT}");
            }
            about.insert("format", FORMAT)?;
            drop((about, writing.open_table(EVENTS)?));
            writing.commit()?;
            Ok(Self(database))
        };
        open().with_context(|| format!("cannot open the database {}", path.display()))
    }

    /// In order of their keys.
    pub fn events<E: DeserializeOwned>(&self) -> Result<Vec<E>> {
        let table = self.0.begin_read()?.open_table(EVENTS)?;
        let entries = table.iter()?;
        entries
            .map(|it| Ok(postcard::from_bytes(it?.1.value())?))
            .collect()
    }

    /// Returns once all of them are on disk. A crash leaves all or none.
    pub fn store<E: Serialize>(&self, events: &[(Vec<u8>, &E)]) -> Result<()> {
        if events.is_empty() {
            return Ok(());
        }
        let writing = self.0.begin_write()?;
        let mut table = writing.open_table(EVENTS)?;
        for (key, event) in events {
            table.insert(&key[..], &postcard::to_stdvec(event)?[..])?;
        }
        drop(table);
        Ok(writing.commit()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_event_of_each_key_outlives_the_process() -> Result<()> {
        let file = tempfile::NamedTempFile::new()?;
        let database = Database::open(file.path())?;
        database.store(&[(vec![2], &"old"), (vec![1], &"first")])?;
        database.store(&[(vec![2], &"new")])?;
        drop(database);
        assert_eq!(
            Database::open(file.path())?.events::<String>()?,
            ["first", "new"]
        );
        Ok(())
    }
}
