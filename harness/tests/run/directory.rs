//! What a run that is stopped, repeated or short of space does to its directory.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::{DUEL, Desk, said};

#[test]
fn resume_finishes_a_killed_run_without_redoing_cells_and_refuses_another_topology() {
    let desk = Desk::with(DUEL);
    let mut run = desk.start("");
    desk.wait_for("out/cells/fifo/done.json", "}");
    run.kill().unwrap();
    // The pipes close once the last process has gone.
    run.wait_with_output().unwrap();
    let first = fs::read(desk.path("out/cells/fifo/events.csv")).unwrap();

    assert!(desk.run("--resume --seed 2", 2).contains("have changed"));
    assert!(
        desk.run("--resume", 0)
            .contains("1 of 2 cells are already done")
    );
    assert!(fs::read(desk.path("out/cells/fifo/events.csv")).unwrap() == first);
    assert_eq!(desk.table("summary.csv").len(), 2);
}

#[test]
fn a_finished_run_stays_whole_until_the_next_is_complete() {
    let desk = Desk::with(DUEL);
    desk.run("--engine sim", 0);
    fs::write(desk.path("out/figures/mine.png"), "mine").unwrap();
    fs::write(desk.path("out/cells/fifo/notes.txt"), "notes").unwrap();
    let before = desk.files();

    let run = desk.start("--policies bucket");
    desk.wait_for("out/unfinished-run/cells/bucket/cell.json", "}");
    kill(Pid::from_raw(run.id().cast_signed()), Signal::SIGINT).unwrap();
    assert!(said(&run.wait_with_output().unwrap(), 130).contains("--resume"));
    let during = desk.files();
    assert!(
        before
            .iter()
            .all(|(name, content)| during.get(name) == Some(content))
    );

    desk.run("--policies bucket --resume", 0);
    assert_eq!(desk.table("summary.csv")[0]["policy"], "bucket");
    for (name, is_kept) in [
        ("figures/mine.png", true),
        ("cells/fifo/notes.txt", true),
        ("cells/fifo/events.csv", false),
        ("cells/cslag-300ms", false),
        ("unfinished-run", false),
    ] {
        assert_eq!(desk.path("out").join(name).exists(), is_kept, "{name}");
    }
}

#[test]
fn a_file_that_we_did_not_write_is_never_replaced() {
    for name in [
        "summary.csv",
        "run.json",
        "cells/fifo/events.csv",
        "figures/fig05-response.png",
    ] {
        let desk = Desk::with(DUEL);
        let theirs = desk.path("out").join(name);
        fs::create_dir_all(theirs.parent().unwrap()).unwrap();
        fs::write(&theirs, "theirs").unwrap();
        assert!(desk.run("--engine sim", 2).contains(name));
        assert_eq!(fs::read_to_string(theirs).unwrap(), "theirs");
    }
}

#[test]
fn a_cell_that_could_not_be_written_whole_is_not_done() {
    let desk = Desk::with(DUEL);
    // Writes past 16 KiB fail as on a full disk, which only the event logs reach.
    let script = r#"trap "" XFSZ; ulimit -f 32; exec "$0" run game.toml --out out --engine sim --contests 500"#;
    let mut limited = Command::new("sh");
    limited
        .current_dir(&desk.0)
        .args(["-c", script, env!("CARGO_BIN_EXE_fairlag")]);
    assert!(said(&limited.output().unwrap(), 1).contains("events.csv"));
    let is_log = |name: &PathBuf| name.ends_with("done.json") || name.ends_with("events.csv");
    assert!(!desk.files().keys().any(is_log));

    desk.run("--engine sim --contests 500 --resume", 0);
    assert!(
        desk.table("summary.csv")
            .iter()
            .all(|it| it["contests"] == "500")
    );
}

#[test]
fn a_log_that_lost_its_end_is_not_reported_and_resume_plays_its_cell_again() {
    let desk = Desk::with(DUEL);
    desk.run("--engine sim", 0);
    let (before, log) = (desk.files(), desk.path("out/cells/fifo/events.csv"));
    let whole = fs::read_to_string(&log).unwrap();
    fs::write(
        &log,
        String::from_iter(whole.split_inclusive('\n').take(40)),
    )
    .unwrap();

    let mut report = Command::new(env!("CARGO_BIN_EXE_fairlag"));
    let output = report.arg("report").arg(desk.path("out")).output().unwrap();
    assert!(said(&output, 2).contains("events.csv is cut off"));
    assert!(
        desk.run("--engine sim --resume", 0)
            .contains("1 of 2 cells are already done")
    );
    for name in [log, desk.path("out/summary.csv")] {
        assert!(fs::read(&name).unwrap() == before[&name]);
    }
}
