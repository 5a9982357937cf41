//! One sweep for all experiments: it runs their cells, resumes, sends them to Slurm, pools repeats,
//! judges trust, writes tables, draws measures against varied keys, and compares runs.

mod cell;
mod cells;
mod comparison;
mod jobs;
mod kind;
mod measure;
mod part;
mod progress;
mod report;
mod run;
mod runner;
mod scored;
pub mod size;
mod spooled;
mod stalls;
mod tables;
pub mod trust;
mod varied;
pub mod words;

use anyhow::{Result, bail};
use fairlag_score::table::Table;

use crate::report::{Block, Figure, Look, Page};
use crate::results::record::{Done, Run};
use crate::topology::{Engine, Topology, Variant};

pub use cell::{Cell, Plan, cells, without_repeat};
pub use cells::{Cells, distinct};
pub use comparison::{Comparison, Match, Source, compare};
pub use kind::Kind;
pub use measure::{Measure, Value};
pub use part::{MOST_LINES, Part, Plot};
pub use report::{Report, open, whereabouts};
pub use run::{Finished, INTERRUPTED, Options, run};
pub use runner::Runner;
pub use scored::{Saved, Scored};
pub use size::Size;
pub use spooled::Spooled;
pub use stalls::Stalls;
pub use tables::{Row, Tables, value};
pub use varied::Along;

/// What is particular to one experiment. A unit struct implements it, and `experiment::ALL` lists it.
pub trait Experiment: Clone + Send + Sync + 'static {
    /// As `run.json` has it.
    const NAME: &str;
    /// The subcommand that runs it.
    const COMMAND: &str = "run";
    /// The column of a comparison that names [`Scored::contender`]. Empty if nothing competes.
    const CONTENDER: &str = "";
    /// What a reader should know before comparing two runs.
    const COMPARISON_NOTE: &str = "";
    /// Whether [`Self::play`] starts the file's `commands`, which are otherwise cross traffic.
    const PLAYS_COMMANDS: bool = false;

    /// What sets its cells apart, besides the varied keys and the repeat.
    type Axes: Clone + Sync;
    /// All that it keeps of a cell's logs.
    type Details: Clone + Send + Sync;

    /// `None` if the file does not ask for this experiment.
    fn plan(topology: &Topology) -> Option<Plan<Self::Axes>>;

    /// What the cell is expected to take, if that can be told.
    fn size(_: &Variant, _: &Cell<Self::Axes>, _: Engine) -> Option<Size> {
        None
    }

    /// Whether the sweep plays this repeat of a cell.
    fn is_played(_: &Cell<Self::Axes>) -> bool {
        true
    }

    /// Whether such a cell is simulated in a lab run too.
    fn always_simulates(_: &Self::Axes) -> bool {
        false
    }

    /// Plays a cell, and saves `cell.json`, `events.csv` and any other logs. An error ends the run.
    fn play(topology: &Topology, cell: &Cell<Self::Axes>, runner: &Runner) -> Result<Done>;

    /// Runs one node of a cell as this process.
    fn serve_node() -> Result<()> {
        bail!("the experiment {} has no nodes", Self::NAME)
    }

    /// Whether a noisy cell of the user's own commands is played once more. The second play then
    /// stands, whatever it shows.
    fn plays_again(_: &Scored<Self>) -> bool {
        false
    }

    /// Scores one play of a cell, from its files alone.
    fn score(saved: &Saved) -> Result<Scored<Self>>;

    /// The details of several repeats together. It may take from each what is no longer needed.
    fn pool(repeats: &mut [Scored<Self>]) -> Self::Details {
        repeats[0].details.clone()
    }

    /// What these cells are drawn and compared by, the most important first.
    fn measures(cells: &Cells<Self>) -> Vec<Measure<Self>>;

    /// Its own figures. Those of each measure against each varied key follow them.
    fn figures(_: &Report<Self>) -> Result<Vec<Figure>> {
        Ok(Vec::new())
    }

    /// Writes its tables, and gives the page and the text for stdout, which may be `in_full`.
    fn present(
        report: &Report<Self>,
        tables: &Tables<Self>,
        figures: Vec<Figure>,
        in_full: bool,
    ) -> Result<(Page, String)>;

    /// A sentence on where these cells of a run come from.
    fn provenance(run: &Run, cells: &Cells<Self>) -> String {
        format!("{}.{}", words::origin(run), words::repeats(cells))
    }

    /// What a reader should hold against a run, besides its noisy cells.
    fn caveats(_: &Report<Self>) -> Vec<Block> {
        Vec::new()
    }

    /// The same for one cell, in a word or two each.
    fn shortfalls(_: &Scored<Self>) -> Vec<String> {
        Vec::new()
    }

    /// How a cell's contender is drawn among these cells, if always alike.
    fn look(_: &Cells<Self>, _: &Scored<Self>) -> Option<Look> {
        None
    }

    /// Leaves out contenders, if there are more than a figure can tell apart.
    fn few_contenders(part: Part<Self>) -> Part<Self> {
        part
    }

    /// Its own table in place of the usual `comparison.csv`, and further figures.
    fn comparison(_: &Comparison<Self>) -> Option<(Table, Vec<Figure>)> {
        None
    }
}
