//! `--pcap`.

use std::path::Path;

use anyhow::Result;
use fairlag_lab::capture::{ENDING, KEYS};
use fairlag_lab::testbed::Testbed;
use fairlag_net::bad_input::refuse;
use fairlag_net::flows::CapturedHost;

use crate::results::Store;

/// The directory that `--pcap` names.
pub struct Captures(Store);

impl Captures {
    /// `out` is where the command's other files go, if it has any.
    pub fn open(directory: &Path, out: Option<&Path>) -> Result<Self> {
        let store = Store::open_for("--pcap", directory)?;
        if out.and_then(|out| out.canonicalize().ok()) == Some(directory.canonicalize()?) {
            let inner = directory.join("pcap");
            refuse!(
                "--pcap needs a directory of its own, such as {}",
                inner.display()
            );
        }
        Ok(Self(store))
    }

    pub fn store(&self) -> &Store {
        &self.0
    }

    /// Deletes our earlier captures, which would pass for this run's.
    pub fn clear(&self) -> Result<()> {
        let endings = [ENDING, KEYS, CapturedHost::LIST];
        (self.0).remove(|name| endings.iter().any(|it| name.ends_with(it)))
    }

    /// Saves the lab's packets from now on. A cell's go in a directory of its own.
    pub(super) fn start(&self, lab: &mut Testbed, cell: Option<&str>) -> Result<()> {
        lab.capture(&|name| {
            let name = cell.map_or(name.to_owned(), |cell| format!("{cell}/{name}"));
            Ok((self.0.create(&name)?, self.0.path(&name)))
        })
    }
}
