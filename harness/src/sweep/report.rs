//! A saved run with every cell scored, and the files that are made from it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use fairlag_net::bad_input::{BadInput, refuse};
use fairlag_score::table::Table;
use rayon::prelude::*;
use serde::Deserialize;

use super::{Cells, Experiment, Plot, Saved, Scored, Tables, varied, without_repeat, words};
use crate::report::{Block, Figure, Page, Section, save_figures};
use crate::results::{self, CellFiles, Store, record};
use crate::topology::Engine;

pub struct Report<E: Experiment> {
    pub run: record::Run,
    /// Where the run is saved.
    pub directory: PathBuf,
    /// In the sweep's order, each with its repeats pooled. At least one is no study.
    cells: Vec<Scored<E>>,
}

impl<E: Experiment> Report<E> {
    /// Scores the finished run in `directory`, and leaves that as it is.
    pub fn open(directory: &Path) -> Result<Self> {
        let (store, run) = open(directory)?;
        if run.experiment != E::NAME {
            let (directory, theirs, ours) = (directory.display(), &run.experiment, E::NAME);
            refuse!(
                "{directory} holds a run of {theirs:?}, not of {ours:?}; these are different \
                 experiments, with no measure in common"
            );
        }
        Self::load(&store, &run)
    }

    /// Each log is dropped as soon as it is scored.
    pub(super) fn load(store: &Store, run: &record::Run) -> Result<Self> {
        // Other threads may score the cells than have simulated them.
        fairlag_lab::system::release_free_memory();
        let mut groups: Vec<Vec<&str>> = Vec::new();
        let mut places = HashMap::new();
        for name in &run.cells {
            let place = *places.entry(without_repeat(name)).or_insert(groups.len());
            groups.resize(groups.len().max(place + 1), Vec::new());
            groups[place].push(name);
        }
        let score = |&cell: &&str| {
            E::score(&Saved {
                is_alone: run.cells.len() == 1,
                ..Saved::open(CellFiles { store, cell }, run.engine)?
            })
        };
        let mut cells = in_parallel(&groups, |it| in_parallel(it, score).map(Scored::across))?;
        if cells.iter().all(|it| it.study.is_some()) {
            let list = store.path("run.json");
            refuse!("{} lists no cells; run it again", list.display());
        }
        agree_on_settings(&mut cells);
        Ok(Self {
            run: run.clone(),
            directory: store.root().to_owned(),
            cells,
        })
    }

    /// Writes the tables, the figures and the page, and gives the text for stdout.
    pub(super) fn write(&self, store: &Store, in_full: bool) -> Result<String> {
        let mut figures = E::figures(self)?;
        let against_keys = varied::plots(&self.cells()).into_iter();
        figures.extend(against_keys.map(|plot| self.figure(plot)));
        let present = || {
            let tables = Tables::new(store, self);
            let (page, text) = E::present(self, &tables, figures.clone(), in_full)?;
            page.save(store).map(|()| text)
        };
        let (drawn, text) = rayon::join(|| save_figures(store, &figures), present);
        drawn.and(text)
    }

    /// Without the studies. Never empty.
    pub fn cells(&self) -> Cells<'_, E> {
        self.cells.iter().filter(|it| it.study.is_none()).collect()
    }

    pub fn studies(&self) -> Cells<'_, E> {
        self.cells.iter().filter(|it| it.study.is_some()).collect()
    }

    pub fn cells_and_studies(&self) -> Cells<'_, E> {
        let (cells, studies) = (self.cells(), self.studies());
        cells.iter().chain(&*studies).copied().collect()
    }

    /// Says on the plot where it comes from.
    pub fn figure(&self, plot: Plot<E>) -> Figure {
        let series = plot.panels.iter().flat_map(|panel| &panel.series);
        let mut readings = series.flat_map(|it| &it.points).flat_map(|it| [it.x, it.y]);
        let has_intervals = readings.any(|it| it.low < it.high && it.low.is_finite());
        let intervals = has_intervals.then_some(words::INTERVALS);
        let footnote = self.footnote(&plot.cells);
        let parts = [Some(&*plot.note), intervals, Some(&footnote)];
        Figure {
            footnote: parts.into_iter().flatten().collect::<Vec<_>>().join(" "),
            name: plot.name,
            title: plot.title + words::if_simulated(self.run.engine),
            panels: plot.panels,
        }
    }

    /// Where these cells come from, with what `noisy` means if any of them is.
    pub fn footnote(&self, cells: &Cells<E>) -> String {
        let noisy = " Noisy: the lab's own stalls or losses may have shaped the cell's measures.";
        let is_noisy = cells.iter().any(|scored| scored.noisy());
        E::provenance(&self.run, cells) + if is_noisy { noisy } else { "" }
    }

    /// For [`Page::flags`].
    pub fn flags(&self) -> Vec<String> {
        let noisy = self.cells.iter().filter(|it| it.noisy()).count();
        let flags = [
            (self.run.engine == Engine::Sim).then(|| "simulated".to_owned()),
            (noisy > 0).then(|| format!("{noisy} of {} cells noisy", self.cells.len())),
        ];
        flags.into_iter().flatten().collect()
    }

    /// How far the run can be trusted.
    pub fn trust(&self) -> Section {
        let noisy = self.cells_and_studies().warning(
            Scored::noisy,
            "the lab's own stalls or losses may have shaped the measures. Run these noisy cells \
             again on a quieter machine",
        );
        let why = |table| Block::Folded("Why cells are noisy".into(), vec![Block::Table(table)]);
        let blocks = noisy.into_iter().chain(self.noise().map(why));
        Section::trust(&self.run, &self.directory, blocks.chain(E::caveats(self)))
    }

    /// Why each noisy cell is so. None if no cell is.
    pub fn noise(&self) -> Option<Table> {
        let mut table = Table::new(["noisy cell", "why"]);
        for scored in self.cells.iter().filter(|it| it.noisy()) {
            table.push([scored.label().into(), scored.noise.join("; ").into()]);
        }
        Some(table).filter(|table| !table.is_empty())
    }
}

/// The error is always that of the first bad item. Results wait for only a batch at a time.
fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    score: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let mut all = Vec::with_capacity(items.len());
    for batch in items.chunks(8 * rayon::current_num_threads()) {
        for scored in batch.par_iter().map(&score).collect::<Vec<_>>() {
            all.push(scored?);
        }
    }
    Ok(all)
}

/// A key is between servers only if it is so in every cell: at the file's own value it changes no
/// path at all. Equal values of a key then also compare as equal.
fn agree_on_settings<E: Experiment>(cells: &mut [Scored<E>]) {
    let settings = cells.iter().flat_map(|scored| &scored.varied);
    let others = settings.filter(|setting| !setting.between_servers);
    let others: HashSet<_> = others.map(|setting| setting.key.clone()).collect();
    for setting in cells.iter_mut().flat_map(|scored| &mut scored.varied) {
        setting.between_servers = !others.contains(&setting.key);
    }
}

/// Says where the files are.
pub fn whereabouts(store: &Store) -> String {
    format!(
        "Report:  {}\nFigures: {}\nTables:  {}\n",
        store.path(Page::FILE).display(),
        store.path("figures").display(),
        store.root().display()
    )
}

/// The one field of `run.json` that every format has.
#[derive(Deserialize)]
struct Format {
    format: u32,
}

/// The finished and unchanged run in `directory`.
pub fn open(directory: &Path) -> Result<(Store, record::Run)> {
    let shown = directory.display();
    let no_run = || {
        let remedy =
            "name a directory that `fairlag run` or `fairlag test` wrote, such as results/paper";
        BadInput(format!(
            "{shown} holds no run: it has no run.json; {remedy}"
        ))
    };
    // Opening a store would make the directory.
    if !directory.is_dir() {
        return Err(no_run().into());
    }
    let store = Store::open(directory)?;
    let Format { format } = store.read_json("run.json")?.ok_or_else(no_run)?;
    if format > record::FORMAT {
        refuse!(
            "{shown} has format {format}, and this fairlag reads up to {}; use a newer fairlag",
            record::FORMAT
        );
    }
    let run: record::Run = store.read_json("run.json")?.ok_or_else(no_run)?;
    if !run.finished {
        refuse!(
            "the run in {shown} is unfinished; finish it by adding --resume to the command that began it"
        );
    }
    results::check_unchanged(&store, &run)?;
    Ok((store, run))
}
