//! Shows on stderr how far a sweep has come: as a bar, or without a terminal as a line now and then.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

/// Steps of the bar to a cell.
const STEPS: u64 = 10_000;
/// Before the first line. Each later pause is twice the last, up to the longest.
const FIRST_PAUSE: Duration = Duration::from_secs(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// Is told what share of a cell is done.
pub type Advance<'a> = dyn Fn(f64) + Sync + 'a;

pub struct Progress {
    bar: ProgressBar,
    cells: u64,
    finished: AtomicU64,
    /// The names of the cells that are being played.
    running: Mutex<Vec<String>>,
    lines: Mutex<Schedule>,
}

/// One cell's part in a [`Progress`]. Several may advance side by side.
pub struct CellProgress<'a> {
    sweep: &'a Progress,
    cell: &'a str,
    steps: AtomicU64,
}

impl Progress {
    pub fn new(cells: usize) -> Self {
        let cells = cells as u64;
        let style = ProgressStyle::with_template("{bar:30} {percent:>3}%, {eta} left  {wide_msg}");
        let bar = ProgressBar::new(cells * STEPS)
            .with_style(style.expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear);
        Self {
            bar,
            cells,
            finished: AtomicU64::new(0),
            running: Mutex::default(),
            lines: Mutex::new(Schedule::new()),
        }
    }

    pub fn begin<'a>(&'a self, cell: &'a str) -> CellProgress<'a> {
        self.change_running(|cells| cells.push(cell.to_owned()));
        CellProgress {
            sweep: self,
            cell,
            steps: AtomicU64::new(0),
        }
    }

    /// Prints a line above the bar.
    pub fn note(&self, line: &str) {
        self.bar.suspend(|| eprintln!("note: {line}"));
    }

    fn change_running(&self, change: impl FnOnce(&mut Vec<String>)) {
        let mut cells = (self.running.lock()).expect("no thread panics with this lock");
        change(&mut cells);
        self.bar.set_message(cells.join(", "));
    }

    /// A line for a sweep that is playing `cell` after this much time, if one is due.
    fn line(&self, cell: &str, elapsed: Duration) -> Option<String> {
        let mut lines = self.lines.lock().expect("no thread panics with this lock");
        lines.take(elapsed).then(|| {
            let (finished, cells) = (self.finished.load(Ordering::Relaxed), self.cells);
            let (done, all) = (self.bar.position().max(1), cells * STEPS);
            let left = HumanDuration(elapsed.mul_f64((all - done) as f64 / done as f64));
            let percent = 100 * done / all;
            format!("[{finished}/{cells}] {cell}, {percent}% of all done, {left} left")
        })
    }
}

impl CellProgress<'_> {
    /// The cell is this `share` done. Cheap enough to call for every event.
    pub fn advance(&self, share: f64) {
        let steps = (share.clamp(0.0, 1.0) * STEPS as f64) as u64;
        if steps <= self.steps.load(Ordering::Relaxed) {
            return;
        }
        let before = self.steps.fetch_max(steps, Ordering::Relaxed);
        let bar = &self.sweep.bar;
        bar.inc(steps.saturating_sub(before));
        if bar.is_hidden()
            && let Some(line) = self.sweep.line(self.cell, bar.elapsed())
        {
            eprintln!("{line}");
        }
    }

    pub fn finish(&self) {
        self.sweep.finished.fetch_add(1, Ordering::Relaxed);
        self.advance(1.0);
    }
}

impl Drop for CellProgress<'_> {
    fn drop(&mut self) {
        (self.sweep).change_running(|cells| cells.retain(|it| it != self.cell));
    }
}

/// When lines are printed.
struct Schedule {
    due: Duration,
    pause: Duration,
}

impl Schedule {
    fn new() -> Self {
        Self {
            due: FIRST_PAUSE,
            pause: FIRST_PAUSE,
        }
    }

    /// Whether a line is due, in which case the next is planned.
    fn take(&mut self, elapsed: Duration) -> bool {
        let is_due = elapsed >= self.due;
        if is_due {
            self.pause = (self.pause * 2).min(LONGEST_PAUSE);
            self.due = elapsed + self.pause;
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_come_after_ten_seconds_and_then_ever_more_rarely_down_to_one_a_minute() {
        let mut schedule = Schedule::new();
        let seconds = (0..200).filter(|&it| schedule.take(Duration::from_secs(it)));
        assert_eq!(seconds.collect::<Vec<_>>(), [10, 30, 70, 130, 190]);
    }

    #[test]
    fn the_bar_names_the_cells_that_are_running() {
        let progress = Progress::new(3);
        let [_first, second, _third] = ["a", "b", "c"].map(|cell| progress.begin(cell));
        drop(second);
        assert_eq!(progress.bar.message(), "a, c");
    }

    #[test]
    fn a_line_counts_the_finished_parts_of_all_running_cells() {
        let progress = Progress::new(4);
        let [first, second, third] = ["a", "b", "c"].map(|cell| progress.begin(cell));
        first.finish();
        second.advance(0.25);
        third.advance(0.75);
        third.advance(0.5);
        assert_eq!(
            progress.line("c", Duration::from_secs(600)).unwrap(),
            "[1/4] c, 50% of all done, 10 minutes left"
        );
    }
}
