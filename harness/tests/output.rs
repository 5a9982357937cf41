//! Output that nobody reads, or that cannot be written.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;

/// Warns on stderr that the budget is too small, and so writes to both streams.
const RUN: &str = "run duel --engine sim --contests 5 --policies cslag --budgets 1ms --out out";
const OTHERS: [&str; 6] = [
    "report out",
    "score out/cells/cslag-1ms/events.csv",
    "check duel --dry",
    "init",
    "completions bash",
    "--help",
];

fn fairlag(directory: &Path, words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fairlag"));
    command.current_dir(directory).args(words.split(' '));
    command
}

fn closed_pipe() -> Stdio {
    std::io::pipe().unwrap().1.into()
}

fn full_disk() -> Stdio {
    File::options()
        .write(true)
        .open("/dev/full")
        .unwrap()
        .into()
}

#[test]
fn a_reader_that_has_gone_changes_neither_results_nor_status() {
    let directory = TempDir::new().unwrap();
    let successes = [RUN].into_iter().chain(OTHERS).map(|it| (it, 0));
    for (words, expected) in successes.chain([("report absent", 2), ("--absent", 2)]) {
        let mut command = fairlag(directory.path(), words);
        let status = command.stdout(closed_pipe()).stderr(closed_pipe()).status();
        assert_eq!(status.unwrap().code(), Some(expected), "{words}");
    }
}

#[test]
fn output_lost_to_a_full_disk_is_an_error_but_the_results_are_saved() {
    let directory = TempDir::new().unwrap();
    for words in [RUN].into_iter().chain(OTHERS) {
        let output = fairlag(directory.path(), words)
            .stdout(full_disk())
            .output()
            .unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "{words}: {said}");
        assert!(said.contains("No space left"), "{words}: {said}");
    }
}

#[test]
fn a_lost_warning_is_an_error_too_but_bad_input_keeps_its_status() {
    let directory = TempDir::new().unwrap();
    for (words, expected) in [(RUN, 1), ("report absent", 2)] {
        let output = fairlag(directory.path(), words)
            .stderr(full_disk())
            .output();
        assert_eq!(output.unwrap().status.code(), Some(expected), "{words}");
    }
    assert!(directory.path().join("out/report.html").exists());
}
