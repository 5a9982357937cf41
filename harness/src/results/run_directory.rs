//! Where a run writes, so that it can be resumed and never costs the user a finished run.
//!
//! A run works in its output directory, unless that holds finished results. Then it works in a
//! subdirectory, and its files replace the old ones only once it is complete.

use std::path::Path;

use anyhow::Result;

use super::{Store, record};
use crate::bad_input::refuse;

const RUN: &str = "run.json";
const TOPOLOGY: &str = "topology.toml";
const STAGE: &str = "unfinished-run";
/// Checked before the run, so that it does not fail on them at its very end.
const TABLES: [&str; 6] = [
    "report.html",
    "summary.csv",
    "fairness.csv",
    "players.csv",
    "claims.csv",
    "paths.csv",
];

pub struct RunDirectory {
    home: Store,
    stage: Option<Store>,
}

impl RunDirectory {
    /// Readies `out` for `run` of this resolved `topology`. With `resume`, keeps the finished cells
    /// of the same run, and refuses to touch those of another.
    pub fn begin(out: &Path, run: &record::Run, topology: &str, resume: bool) -> Result<Self> {
        let home = Store::open(out)?;
        for name in [RUN, TOPOLOGY].iter().chain(&TABLES) {
            home.check_free(name)?;
        }
        let stage = out.join(STAGE);
        let stage = stage.exists().then(|| Store::open(&stage)).transpose()?;
        let mut directory = Self { home, stage };
        if directory.stage.is_some() && is_finished(directory.store())? == Some(true) {
            directory.publish()?;
        }
        let holds_results =
            is_finished(&directory.home)?.unwrap_or(!directory.home.files().is_empty());
        let resumes_at_home = resume && directory.home.path(RUN).exists();
        if directory.stage.is_none() && holds_results && !resumes_at_home {
            directory.stage = Some(Store::open(&out.join(STAGE))?);
        }

        let store = directory.store();
        match store.read_json::<record::Run>(RUN)? {
            Some(earlier) if resume && store.path(TOPOLOGY).exists() => {
                check_same(store, &earlier, run, topology)?;
            }
            _ => {
                store.remove(|_| true)?;
                store.write_json(RUN, run)?;
                store.write(TOPOLOGY, topology)?;
            }
        }
        Ok(directory)
    }

    /// Where the run's files go for now.
    pub fn store(&self) -> &Store {
        self.stage.as_ref().unwrap_or(&self.home)
    }

    /// Marks the run as finished, and puts it in the place of an earlier one.
    pub fn finish(mut self, run: &record::Run) -> Result<Store> {
        let finished = record::Run {
            finished: true,
            ..run.clone()
        };
        self.store().write_json(RUN, &finished)?;
        self.publish()?;
        // Sorts the list of files, which threads wrote in any order.
        self.home.remove(|_| false)?;
        Ok(self.home)
    }

    /// Can be cut short anywhere and done again. The old `run.json` goes first and the new one
    /// comes last, so that a mixture never passes for a run.
    fn publish(&mut self) -> Result<()> {
        let Some(stage) = self.stage.take() else {
            return Ok(());
        };
        let mut files = stage.files();
        files.sort_by_key(|name| name == RUN);
        files.iter().try_for_each(|it| self.home.check_free(it))?;
        self.home.remove(|name| name == RUN)?;
        // The stage's list also names the files that an earlier attempt has already moved.
        self.home.remove(|name| !stage.lists(name))?;
        for name in &files {
            self.home.take(&stage, name)?;
        }
        stage.remove(|_| true)?;
        // Stays if the user has put something there.
        drop(std::fs::remove_dir(stage.root()));
        Ok(())
    }
}

fn is_finished(store: &Store) -> Result<Option<bool>> {
    Ok(store.read_json::<record::Run>(RUN)?.map(|run| run.finished))
}

fn check_same(
    store: &Store,
    earlier: &record::Run,
    run: &record::Run,
    topology: &str,
) -> Result<()> {
    let saved = crate::text::read(&store.path(TOPOLOGY), u64::MAX)?;
    let tree = |text: &str| text.parse::<toml::Table>().ok();
    let machine = |run: &record::Run| (run.kernel.clone(), run.cpus, run.scheduling.clone());
    let changed = if tree(&saved) != tree(topology) {
        "the topology or its flags have changed"
    } else if (&earlier.version, earlier.format) != (&run.version, run.format) {
        "fairlag's version has changed"
    } else if earlier.ran_commands != run.ran_commands {
        "--allow-commands has changed"
    } else if earlier.machines.is_some() != run.machines.is_some() {
        "--slurm has changed"
    } else if run.machines.is_some() {
        // Each cell records its own machine.
        return Ok(());
    } else if earlier.links != run.links {
        "the link back end has changed"
    } else if machine(earlier) != machine(run) {
        "the kernel, the CPUs or the scheduling obtained have changed"
    } else {
        return Ok(());
    };
    refuse!(
        "cannot resume {}: {changed} since it began. Leave out --resume to start afresh; {} is what \
         it was running",
        store.root().display(),
        store.path(TOPOLOGY).display()
    );
}
