//! What makes a cell complete: a `done.json`, and logs that are as long as it says.

use anyhow::Result;
use serde::de::DeserializeOwned;

use super::Store;
use super::record::Done;
use crate::bad_input::refuse;

const DONE: &str = "done.json";
const LOGS: [&str; 4] = ["events.csv", "traffic.csv", "views.csv", "stalls.csv"];

/// One cell's directory in a store.
#[derive(Clone, Copy)]
pub struct CellFiles<'a> {
    pub store: &'a Store,
    pub cell: &'a str,
}

impl CellFiles<'_> {
    /// The file's name in the store.
    pub fn name(self, file: &str) -> String {
        format!("cells/{}/{file}", self.cell)
    }

    fn length(self, file: &str) -> Option<u64> {
        Some(self.store.path(&self.name(file)).metadata().ok()?.len())
    }

    /// Takes back the mark of an earlier try.
    pub fn begin(self) -> Result<()> {
        match self.length(DONE) {
            Some(_) => self.store.remove(|it| it == self.name(DONE)),
            None => Ok(()),
        }
    }

    pub fn finish(self, mut done: Done) -> Result<()> {
        let length = |log: &&str| Some(((*log).to_owned(), self.length(log)?));
        done.bytes = LOGS.iter().filter_map(length).collect();
        self.store.write_json(&self.name(DONE), &done)
    }

    /// Fails unless the cell is complete. A log may have grown, by gaining Windows' line ends.
    pub fn done(self) -> Result<Done> {
        let plain = |letter: char| !letter.is_control() && !matches!(letter, '/' | '\\');
        if matches!(self.cell, "" | "." | "..") || !self.cell.chars().all(plain) {
            let (list, cell) = (self.store.path("run.json"), self.cell);
            refuse!(
                "{} is damaged: the cell {cell:?} is not a plain name",
                list.display()
            );
        }
        let done: Done = self.record(DONE)?;
        self.saved(LOGS[0])?;
        for log in LOGS.into_iter().filter(|&it| done.bytes.contains_key(it)) {
            let path = self.saved(log)?;
            if self.length(log) < Some(done.bytes[log]) {
                refuse!(
                    "{} is cut off, so part of the log is lost; restore it, or run again",
                    path.display()
                );
            }
        }
        Ok(done)
    }

    /// Where a file lies that every finished cell has.
    pub fn saved(self, file: &str) -> Result<std::path::PathBuf> {
        let path = self.store.path(&self.name(file));
        if !path.is_file() {
            refuse!(
                "{} is missing, and the report is made from it; restore it, or run again",
                path.display()
            );
        }
        Ok(path)
    }

    pub fn record<T: DeserializeOwned>(self, file: &str) -> Result<T> {
        let path = self.saved(file)?;
        let record = self.store.read_json(&self.name(file))?;
        record.ok_or_else(|| anyhow::anyhow!("{} vanished while it was read", path.display()))
    }
}
