//! Shows on stderr how far a sweep has come.

use std::sync::atomic::{AtomicU64, Ordering};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

/// Steps of the bar to a cell.
const STEPS: u64 = 1000;
/// Without a terminal, at most about this many lines stand in for the bar.
const LINES: u64 = 20;

pub struct Progress {
    bar: ProgressBar,
    cells: u64,
    finished: AtomicU64,
}

impl Progress {
    pub fn new(cells: usize) -> Self {
        let cells = cells as u64;
        let style = ProgressStyle::with_template("{bar:30} {percent:>3}%, {eta} left  {wide_msg}");
        let bar = ProgressBar::new(cells * STEPS)
            .with_style(style.expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear);
        let finished = AtomicU64::new(0);
        Self {
            bar,
            cells,
            finished,
        }
    }

    pub fn begin(&self, cell: &str) {
        self.bar.set_message(cell.to_owned());
    }

    /// The one running cell is this `share` done.
    pub fn advance(&self, share: f64) {
        let before = self.finished.load(Ordering::Relaxed) * STEPS;
        (self.bar).set_position(before + (share.clamp(0.0, 1.0) * STEPS as f64) as u64);
    }

    pub fn finish(&self, cell: &str) {
        let finished = self.finished.fetch_add(1, Ordering::Relaxed) + 1;
        self.advance(0.0);
        if self.bar.is_hidden() && finished.is_multiple_of(self.cells.div_ceil(LINES)) {
            let cells = self.cells;
            let left = (self.bar.elapsed()).mul_f64((cells - finished) as f64 / finished as f64);
            eprintln!("[{finished}/{cells}] {cell}, {} left", HumanDuration(left));
        }
    }
}
