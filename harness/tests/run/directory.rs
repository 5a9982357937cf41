//! What a run that is stopped, repeated or short of space does to its directory.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::{DUEL, Fixture, said};

#[test]
fn resume_finishes_a_killed_run_without_redoing_cells_and_refuses_another_topology() {
    let fixture = Fixture::of_game(&format!("{DUEL}run.tcp_congestion = 'reno'"));
    let mut run = fixture.start("--keep-awake off");
    fixture.wait_for("out/cells/fifo/done.json", "}");
    run.kill().unwrap();
    // The pipes close once the last process has gone.
    run.wait_with_output().unwrap();
    let first = fs::read(fixture.path("out/cells/fifo/events.csv")).unwrap();

    assert!(fixture.run("--resume --seed 2", 2).contains("have changed"));
    assert!(
        fixture
            .run("--resume", 0)
            .contains("1 of 2 cells are already done")
    );
    assert!(fs::read(fixture.path("out/cells/fifo/events.csv")).unwrap() == first);
    assert_eq!(fixture.table("summary.csv").len(), 2);
    let record = fs::read_to_string(fixture.path("out/run.json")).unwrap();
    assert!(record.contains(r#""tcp_congestion": "reno""#));
}

#[test]
fn a_finished_run_stays_whole_until_the_next_is_complete() {
    let fixture = Fixture::of_game(DUEL);
    fixture.run("--engine sim", 0);
    fs::write(fixture.path("out/figures/mine.png"), "mine").unwrap();
    fs::write(fixture.path("out/cells/fifo/notes.txt"), "notes").unwrap();
    let before = fixture.files();

    let run = fixture.start("--policies bucket");
    fixture.wait_for("out/unfinished-run/cells/bucket/cell.json", "}");
    kill(Pid::from_raw(run.id().cast_signed()), Signal::SIGINT).unwrap();
    assert!(said(&run.wait_with_output().unwrap(), 130).contains("--resume"));
    let during = fixture.files();
    assert!(
        before
            .iter()
            .all(|(name, content)| during.get(name) == Some(content))
    );

    fixture.run("--policies bucket --resume", 0);
    assert_eq!(fixture.table("summary.csv")[0]["policy"], "bucket");
    for (name, is_kept) in [
        ("figures/mine.png", true),
        ("cells/fifo/notes.txt", true),
        ("cells/fifo/events.csv", false),
        ("cells/cslag-300ms", false),
        ("unfinished-run", false),
    ] {
        assert_eq!(fixture.path("out").join(name).exists(), is_kept, "{name}");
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
        let fixture = Fixture::of_game(DUEL);
        let theirs = fixture.path("out").join(name);
        fs::create_dir_all(theirs.parent().unwrap()).unwrap();
        fs::write(&theirs, "theirs").unwrap();
        assert!(fixture.run("--engine sim", 2).contains(name));
        assert_eq!(fs::read_to_string(theirs).unwrap(), "theirs");
    }
}

#[test]
fn a_cell_that_could_not_be_written_whole_is_not_done() {
    let fixture = Fixture::of_game(DUEL);
    // Writes past 16 KiB fail as on a full disk, which only the event logs reach.
    let script = r#"trap "" XFSZ; ulimit -f 32; exec "$0" run game.toml --out out --engine sim --contests 500"#;
    let mut limited = Command::new("sh");
    limited
        .current_dir(&fixture.0)
        .args(["-c", script, env!("CARGO_BIN_EXE_fairlag")]);
    assert!(said(&limited.output().unwrap(), 1).contains("events.csv"));
    let is_log = |name: &PathBuf| name.ends_with("done.json") || name.ends_with("events.csv");
    assert!(!fixture.files().keys().any(is_log));

    fixture.run("--engine sim --contests 500 --resume", 0);
    assert!(
        fixture
            .table("summary.csv")
            .iter()
            .all(|it| it["contests"] == "500")
    );
}

#[test]
fn a_log_that_lost_its_end_is_not_reported_and_resume_plays_its_cell_again() {
    let fixture = Fixture::of_game(DUEL);
    fixture.run("--engine sim", 0);
    let (before, log) = (fixture.files(), fixture.path("out/cells/fifo/events.csv"));
    let whole = fs::read_to_string(&log).unwrap();
    fs::write(
        &log,
        String::from_iter(whole.split_inclusive('\n').take(40)),
    )
    .unwrap();

    let mut report = Command::new(env!("CARGO_BIN_EXE_fairlag"));
    let output = report
        .arg("report")
        .arg(fixture.path("out"))
        .output()
        .unwrap();
    assert!(said(&output, 2).contains("events.csv is cut off"));
    assert!(
        fixture
            .run("--engine sim --resume", 0)
            .contains("1 of 2 cells are already done")
    );
    for name in [log, fixture.path("out/summary.csv")] {
        assert!(fs::read(&name).unwrap() == before[&name]);
    }
}

/// Leaves what Ctrl-C would have left before the cell of cslag was done.
fn interrupted(fixture: &Fixture, flags: &str) {
    fixture.run(&format!("--engine sim {flags}"), 0);
    fs::remove_file(fixture.path("out/cells/cslag-300ms/done.json")).unwrap();
    edit(
        fixture,
        "out/run.json",
        r#""finished": true"#,
        r#""finished": false"#,
    );
}

fn edit(fixture: &Fixture, file: &str, from: &str, to: &str) {
    let text = fs::read_to_string(fixture.path(file)).unwrap();
    assert!(text.contains(from), "no {from:?} in {file}");
    fs::write(fixture.path(file), text.replace(from, to)).unwrap();
}

#[track_caller]
fn fairlag(fixture: &Fixture, words: &str, status: i32) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fairlag"));
    command.current_dir(&fixture.0).args(words.split(' '));
    said(&command.output().unwrap(), status)
}

/// A run that fails at its first log, as on a full disk.
fn failing_run(fixture: &Fixture, flags: &str) -> String {
    let script = format!(
        r#"trap "" XFSZ; ulimit -f 8; exec "$0" run game.toml --out out --engine sim {flags}"#
    );
    let mut limited = Command::new("sh");
    limited.current_dir(&fixture.0);
    limited.args(["-c", &script, env!("CARGO_BIN_EXE_fairlag")]);
    said(&limited.output().unwrap(), 1)
}

#[test]
fn an_interrupted_run_stays_whole_when_resume_is_forgotten_and_can_still_be_resumed() {
    let fixture = Fixture::of_game(DUEL);
    interrupted(&fixture, "");
    let before = fixture.files();
    for flags in ["", "--seed 2", ""] {
        let notice = failing_run(&fixture, flags);
        assert!(notice.contains("1 of 2 cells done") && notice.contains("--resume"));
        let after = fixture.files();
        assert!(before.iter().all(|(name, it)| after.get(name) == Some(it)));
    }
    let resumed = fixture.run("--engine sim --resume", 0);
    assert!(resumed.contains("1 of 2 cells are already done"));
    assert!(!fixture.path("out/unfinished-run").exists());
}

#[test]
fn several_interrupted_runs_are_kept_until_one_is_complete() {
    let fixture = Fixture::of_game(DUEL);
    interrupted(&fixture, "--seed 2");
    fs::rename(fixture.path("out"), fixture.path("second")).unwrap();
    interrupted(&fixture, "");
    fs::rename(fixture.path("second"), fixture.path("out/unfinished-run")).unwrap();

    failing_run(&fixture, "--seed 3");
    assert!(fixture.path("out/unfinished-run-2/run.json").exists());
    assert!(
        fixture
            .run("--engine sim --resume --seed 4", 2)
            .contains("have changed")
    );
    let resumed = fixture.run("--engine sim --resume --seed 2", 0);
    assert!(resumed.contains("1 of 2 cells are already done"));

    let files = fixture.files();
    fs::remove_dir_all(fixture.path("out")).unwrap();
    fixture.run("--engine sim --seed 2", 0);
    assert!(files == fixture.files());
}

#[test]
fn a_saved_topology_that_was_edited_is_neither_resumed_nor_reported() {
    let fixture = Fixture::of_game(DUEL);
    fixture.run("--engine sim", 0);
    let before = fixture.files();
    let resume = "run out/topology.toml --out out --resume";
    edit(&fixture, "out/topology.toml", "40ms", "41ms");
    assert!(fairlag(&fixture, resume, 2).contains("topology.toml has been edited"));
    assert!(fairlag(&fixture, "report out", 2).contains("topology.toml has changed"));

    assert!(
        fixture
            .run("--engine sim --resume", 0)
            .contains("is put back")
    );
    assert!(fixture.files() == before);
    edit(&fixture, "out/topology.toml", "[run]", "# A remark.\n[run]");
    assert!(fairlag(&fixture, resume, 0).contains("2 of 2 cells are already done"));
}

#[test]
fn a_run_without_checksums_is_not_resumed_under_an_edited_network() {
    let fixture = Fixture::empty();
    let saved = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/report/format-1/simulated"
    );
    assert!(
        fixture
            .command("cp", "-r")
            .args([saved, "out"])
            .status()
            .unwrap()
            .success()
    );
    let resume = "run out/topology.toml --out out --resume";
    // The fixture leaves out the list of the files that fairlag may replace.
    let ours = "paths.csv\nrun.json\ntopology.toml\n";
    fs::write(fixture.path("out/fairlag-files.txt"), ours).unwrap();
    edit(&fixture, "out/topology.toml", "\"5ms\"", "\"6ms\"");
    let before = fixture.files();
    assert!(fairlag(&fixture, resume, 2).contains("topology.toml has been edited"));
    assert!(fixture.files() == before);
    edit(&fixture, "out/topology.toml", "\"6ms\"", "\"5ms\"");
    assert!(fairlag(&fixture, resume, 0).contains("8 of 8 cells are already done"));
}

#[test]
fn resume_keeps_the_cells_of_a_run_that_lost_its_topology() {
    let fixture = Fixture::of_game(DUEL);
    interrupted(&fixture, "");
    fs::remove_file(fixture.path("out/topology.toml")).unwrap();
    assert!(
        fixture
            .run("--engine sim --resume --seed 2", 2)
            .contains("have changed")
    );
    let resumed = fixture.run("--engine sim --resume", 0);
    assert!(resumed.contains("1 of 2 cells are already done"));
}

#[test]
fn resume_refuses_varied_keys_in_another_order() {
    let vary = |first, second| {
        let sweep = format!(r#"["fifo"], vary = {{ {first}, {second} }}"#);
        DUEL.replace(r#"["fifo", "cslag"]"#, &sweep)
    };
    let (seeds, ticks) = (r#""run.seed" = [1, 2]"#, r#""policy.tick" = ["1ms"]"#);
    let fixture = Fixture::of_game(&vary(seeds, ticks));
    fixture.run("--engine sim", 0);
    fs::write(fixture.path("game.toml"), vary(ticks, seeds)).unwrap();
    assert!(
        fixture
            .run("--engine sim --resume", 2)
            .contains("have changed")
    );
}

#[test]
fn a_file_that_was_replaced_or_edited_is_not_reported_and_resume_mends_the_run() {
    let fixture = Fixture::of_game(DUEL);
    fixture.run("--engine sim --seed 2", 0);
    fs::rename(fixture.path("out"), fixture.path("other")).unwrap();
    fixture.run("--engine sim", 0);
    let before = fixture.files();
    let refused = |complaint: &str| {
        let said = fairlag(&fixture, "report out", 2);
        assert!(said.contains(complaint), "{said}");
    };
    let restore = || before.iter().for_each(|it| fs::write(it.0, it.1).unwrap());

    let all = ["cell.json", "done.json", "events.csv", "traffic.csv"];
    for (from, files, complaint) in [
        (
            "out/cells/cslag-300ms",
            &all[..1],
            "fifo/cell.json has changed",
        ),
        ("out/cells/cslag-300ms", &all[2..3], "fifo/events.csv"),
        (
            "out/cells/cslag-300ms",
            &all,
            "belongs to the cell \"cslag-300ms\"",
        ),
        ("other/cells/fifo", &all, "a cell of another run"),
    ] {
        restore();
        for file in files {
            let to = fixture.path("out/cells/fifo").join(file);
            fs::copy(fixture.path(from).join(file), to).unwrap();
        }
        refused(complaint);
    }
    assert!(
        fixture
            .run("--engine sim --resume", 0)
            .contains("fifo is played again")
    );
    assert!(fixture.files() == before);

    for (file, from, to) in [
        ("cells/fifo/events.csv", ",near,", ",raen,"),
        ("cells/fifo/traffic.csv", "near", "raen"),
        (
            "cells/fifo/done.json",
            r#""diverged": 0"#,
            r#""diverged": 1"#,
        ),
        ("paths.csv", "near", "raen"),
    ] {
        edit(&fixture, &format!("out/{file}"), from, to);
        refused(&format!("{file} has changed"));
        restore();
    }
}

#[test]
fn a_run_whose_files_gained_windows_line_ends_gives_the_same_report() {
    let fixture = Fixture::of_game(DUEL);
    fixture.run("--engine sim", 0);
    let summary = fixture.table("summary.csv");
    for (path, content) in fixture.files() {
        if let Ok(text) = String::from_utf8(content) {
            fs::write(path, text.replace('\n', "\r\n")).unwrap();
        }
    }
    fairlag(&fixture, "report out", 0);
    assert_eq!(fixture.table("summary.csv"), summary);
}

#[test]
fn an_interrupted_run_without_checksums_is_resumed() {
    let fixture = Fixture::of_game("");
    let saved = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/report/format-1/simulated"
    );
    let copied = Command::new("cp")
        .args(["-r", saved])
        .arg(fixture.path("out"))
        .status();
    assert!(copied.unwrap().success());
    fs::copy(fixture.path("out/topology.toml"), fixture.path("game.toml")).unwrap();
    fs::remove_file(fixture.path("out/cells/fifo-v2-r2/done.json")).unwrap();
    edit(
        &fixture,
        "out/run.json",
        r#""finished": true"#,
        r#""finished": false"#,
    );
    let name = |path: &PathBuf| {
        format!(
            "{}\n",
            path.strip_prefix(fixture.path("out")).unwrap().display()
        )
    };
    let names: String = fixture.files().keys().map(name).collect();
    fs::write(fixture.path("out/fairlag-files.txt"), names).unwrap();

    assert!(fixture.run("--resume --seed 9", 2).contains("have changed"));
    assert!(
        fixture
            .run("--resume", 0)
            .contains("7 of 8 cells are already done")
    );
    fairlag(&fixture, "report out", 0);
}

#[test]
fn a_run_that_is_too_large_is_refused_before_it_writes_anything() {
    let crowd = DUEL.replace(r#"host = "far" }"#, r#"host = "far", count = 9999 }"#);
    let fixture = Fixture::of_game(&format!(
        "{crowd}workload.kind = 'world'\nworkload.step = '10ms'"
    ));
    assert!(fixture.run("--engine sim", 2).contains("--allow-large"));
    assert!(!fixture.path("out").exists());

    // With that flag it gets as far as its directory.
    fs::write(fixture.path("out"), "").unwrap();
    assert!(
        fixture
            .run("--engine sim --allow-large", 2)
            .contains("out is not a directory")
    );
}
