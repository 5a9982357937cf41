//! `fairlag run` with real processes, and what it does to its output directory.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

const DUEL: &str = r#"
hosts = ["server", "near", "far"]
paths = [
  { between = ["server", "near"], delay = "5ms" },
  { between = ["server", "far"], delay = "40ms" },
]
servers = [{ host = "server" }]
players = [{ name = "near", host = "near" }, { name = "far", host = "far" }]
workload.contests = 20
sweep = { policies = ["fifo", "cslag"], budgets = ["300ms"] }
"#;

struct Desk(TempDir);

type Row = BTreeMap<String, String>;

impl Desk {
    fn with(topology: &str) -> Self {
        let desk = Self(TempDir::new().unwrap());
        fs::write(desk.path("game.toml"), topology).unwrap();
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn start(&self, flags: &str) -> Child {
        let mut command = Command::new(env!("CARGO_BIN_EXE_fairlag"));
        command
            .current_dir(&self.0)
            .args(["run", "game.toml", "--out", "out"]);
        command.args(flags.split_whitespace());
        command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    /// Runs to the end with that exit status, and gives stderr followed by stdout.
    #[track_caller]
    fn run(&self, flags: &str, status: i32) -> String {
        said(&self.start(flags).wait_with_output().unwrap(), status)
    }

    fn wait_for(&self, name: &str, text: &str) {
        let limit = Instant::now() + Duration::from_secs(60);
        while !fs::read_to_string(self.path(name)).is_ok_and(|it| it.contains(text)) {
            assert!(Instant::now() < limit, "{name} never said {text:?}");
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    fn table(&self, name: &str) -> Vec<Row> {
        let reader = csv::Reader::from_path(self.path("out").join(name)).unwrap();
        reader.into_deserialize().map(Result::unwrap).collect()
    }

    fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        fn gather(directory: &Path, files: &mut BTreeMap<PathBuf, Vec<u8>>) {
            for path in fs::read_dir(directory)
                .unwrap()
                .map(|it| it.unwrap().path())
            {
                match fs::read(&path) {
                    Ok(content) => drop(files.insert(path, content)),
                    Err(_) => gather(&path, files),
                }
            }
        }
        let mut files = BTreeMap::new();
        gather(&self.path("out"), &mut files);
        files
    }
}

#[track_caller]
fn said(output: &Output, status: i32) -> String {
    let text = String::from_utf8_lossy(&[&*output.stderr, &output.stdout].concat()).into_owned();
    assert_eq!(output.status.code(), Some(status), "{text}");
    text
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

/// The process below `ancestor` whose arguments end as given.
fn descendant(ancestor: u32, arguments: &str) -> Option<Pid> {
    let line = fs::read_to_string(format!("/proc/{ancestor}/cmdline")).ok()?;
    if line.replace('\0', " ").trim_end().ends_with(arguments) {
        return Some(Pid::from_raw(ancestor.cast_signed()));
    }
    let is_child = |pid: &u32| {
        let status = fs::read_to_string(format!("/proc/{pid}/status"));
        status.is_ok_and(|status| status.contains(&format!("\nPPid:\t{ancestor}\n")))
    };
    let all = fs::read_dir("/proc").unwrap();
    let all = all.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    all.filter(is_child)
        .find_map(|it| descendant(it, arguments))
}

#[test]
fn real_processes_show_the_unfairness_of_distance_and_cslag_removes_it() {
    let desk = Desk::with(DUEL);
    desk.run("", 0);
    let [fifo, cslag] = &desk.table("summary.csv")[..] else {
        panic!("two cells ran");
    };
    // The round trips differ by 70 ms.
    assert!(
        (60.0..80.0).contains(&number(fifo, "spread_p50_ms")),
        "{fifo:?}"
    );
    assert!(number(cslag, "spread_p50_ms") < 10.0, "{cslag:?}");
    for cell in [fifo, cslag] {
        assert_eq!(
            [&cell["contests"], &cell["engine"], &cell["diverged"]],
            ["20", "lab", "0"]
        );
    }

    let before = desk.files();
    fs::remove_dir_all(desk.path("out/figures")).unwrap();
    let mut report = Command::new(env!("CARGO_BIN_EXE_fairlag"));
    said(
        &report.arg("report").arg(desk.path("out")).output().unwrap(),
        0,
    );
    assert!(desk.files() == before);
}

#[test]
fn real_clients_converge_over_lossy_quic() {
    let desk = Desk::with(&DUEL.replace(r#""40ms""#, r#""20ms", jitter = "5ms", loss = "15%""#));
    desk.run("--policies bounded --contests 60", 0);
    let cell = &desk.table("summary.csv")[0];
    assert!((2.0..40.0).contains(&number(cell, "lost")), "{cell:?}");
    assert_eq!(cell["diverged"], "0");
}

#[test]
fn a_real_world_plays_on_without_a_killed_game_server_and_says_what_stopped() {
    let desk = Desk::with(
        r#"
        hosts = ["west", "east", "town"]
        default_path = { delay = "5ms" }
        servers = [
          { host = "west", region = [0, 0, 50, 100] },
          { host = "east", region = [50, 0, 100, 100] },
        ]
        players = [{ name = "p", host = "town", count = 6 }]
        changes = [{ at = "1s", crash = "dgs east" }]
        workload = { kind = "world", view = 120, speed = 5, contests = 80 }
        sweep.policies = ["bounded"]
        "#,
    );
    assert!(desk.run("", 0).contains("region east stopped"));
    let [west, east] = &desk.table("regions.csv")[..] else {
        panic!("there are two regions");
    };
    assert!(number(west, "contests_after_kill") > 15.0, "{west:?}");
    assert!(number(east, "contests") > 2.0, "{east:?}");
    assert_eq!(
        [&east["contests_after_kill"], &east["stopped_at_ms"]],
        ["0", "1000"]
    );
    assert_eq!(desk.table("summary.csv")[0]["diverged"], "0");
}

#[test]
fn a_node_that_dies_or_hangs_fails_its_cell_and_is_named_with_its_log() {
    for (signal, what) in [
        (Signal::SIGKILL, "ended"),
        (Signal::SIGSTOP, "has stopped responding"),
    ] {
        let desk = Desk::with(DUEL);
        let run = desk.start("--contests 500");
        let log = "out/cells/fifo/logs/02-client-far.log";
        desk.wait_for(log, "starting");
        kill(descendant(run.id(), "node client far").unwrap(), signal).unwrap();
        let text = said(&run.wait_with_output().unwrap(), 1);
        assert!(
            text.contains(&format!("`client far` {what}")) && text.contains(log),
            "{text}"
        );
        assert!(!desk.path("out/cells/fifo/done.json").exists());
    }
}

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
fn the_same_seed_gives_the_same_bytes_and_another_does_not() {
    let desk = Desk::with(&DUEL.replace(r#""40ms""#, r#""40ms", jitter = "5ms""#));
    let files = |flags| {
        drop(fs::remove_dir_all(desk.path("out")));
        desk.run(flags, 0);
        desk.files()
    };
    let (first, again) = (files("--engine sim"), files("--engine sim"));
    assert!(first == again);
    let summary = desk.path("out/summary.csv");
    assert_ne!(files("--engine sim --seed 2")[&summary], first[&summary]);
}

#[test]
fn a_player_whom_no_budget_can_serve_is_named_before_the_run() {
    let text = Desk::with(DUEL).run("--engine sim --budgets 50ms,79ms", 0);
    assert!(
        text.starts_with("warning: no budget can serve `far`"),
        "{text}"
    );
    assert!(!text.contains("serve `near`"));
}
