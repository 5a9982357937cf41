//! Contests, and the processes that play them.

use std::fs;
use std::process::Command;
use std::time::Duration;

use fairlag_nodes::quic::monotonic;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::{DUEL, Fixture, number, said};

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
    let fixture = Fixture::of_game(DUEL);
    fixture.run("", 0);
    let [fifo, cslag] = &fixture.table("summary.csv")[..] else {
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

    let before = fixture.files();
    fs::remove_dir_all(fixture.path("out/figures")).unwrap();
    let mut report = Command::new(env!("CARGO_BIN_EXE_fairlag"));
    said(
        &report
            .arg("report")
            .arg(fixture.path("out"))
            .output()
            .unwrap(),
        0,
    );
    assert!(fixture.files() == before);
}

#[test]
fn real_clients_converge_over_lossy_quic() {
    let fixture =
        Fixture::of_game(&DUEL.replace(r#""40ms""#, r#""20ms", jitter = "5ms", loss = "15%""#));
    fixture.run("--policies bounded --contests 60", 0);
    let cell = &fixture.table("summary.csv")[0];
    assert!((2.0..40.0).contains(&number(cell, "lost")), "{cell:?}");
    assert_eq!(cell["diverged"], "0");
}

#[test]
fn a_real_world_plays_on_without_a_killed_game_server_and_says_what_stopped() {
    let fixture = Fixture::of_game(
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
    assert!(fixture.run("", 0).contains("region east stopped"));
    let [west, east] = &fixture.table("regions.csv")[..] else {
        panic!("there are two regions");
    };
    assert!(number(west, "contests_after_kill") > 15.0, "{west:?}");
    assert!(number(east, "contests") > 2.0, "{east:?}");
    assert_eq!(
        [&east["contests_after_kill"], &east["stopped_at_ms"]],
        ["0", "1000"]
    );
    assert_eq!(fixture.table("summary.csv")[0]["diverged"], "0");
}

#[test]
fn a_node_that_dies_or_hangs_fails_its_cell_and_is_named_with_its_log() {
    for (signal, what) in [
        (Signal::SIGKILL, "ended"),
        (Signal::SIGSTOP, "has stopped responding"),
    ] {
        let fixture = Fixture::of_game(DUEL);
        let run = fixture.start("--contests 500");
        let log = "out/cells/fifo/logs/02-client-far.log";
        fixture.wait_for(log, "starting");
        kill(descendant(run.id(), "-- client far").unwrap(), signal).unwrap();
        let text = said(&run.wait_with_output().unwrap(), 1);
        assert!(
            text.contains(&format!("`client far` {what}")) && text.contains(log),
            "{text}"
        );
        assert!(!fixture.path("out/cells/fifo/done.json").exists());
    }
}

#[test]
fn a_game_server_that_stands_still_for_a_second_leaves_a_stall_and_a_noisy_cell() {
    let fixture = Fixture::of_game(DUEL);
    let run = fixture.start("--policies fifo --contests 60");
    fixture.wait_for("out/cells/fifo/logs/00-dgs-server.log", "starting");
    let server = descendant(run.id(), "-- dgs server").unwrap();
    std::thread::sleep(Duration::from_millis(1500));
    kill(server, Signal::SIGSTOP).unwrap();
    let stopped = monotonic().nanos() as f64;
    std::thread::sleep(Duration::from_millis(1300));
    let resumed = monotonic().nanos() as f64;
    kill(server, Signal::SIGCONT).unwrap();
    said(&run.wait_with_output().unwrap(), 0);

    // A target is placed every 60 ms, so the server soon has a message waiting.
    let stalls = fixture.table("cells/fifo/stalls.csv");
    let mut stalls = stalls.iter().filter(|it| it["source"] == "dgs server");
    let stall = stalls.find(|it| number(it, "time_ns") >= resumed).unwrap();
    let due = number(stall, "time_ns") - number(stall, "late_ns");
    assert!(due < stopped + 200e6, "{stall:?} from {stopped}");
    assert_eq!(fixture.table("summary.csv")[0]["trust"], "noisy");
}

#[test]
fn no_action_is_lost_where_hundreds_of_packets_overtake_each_other() {
    let fixture = Fixture::of_game(
        r#"
        hosts = ["game", "edge"]
        paths = [{ between = ["game", "edge"], delay = "100ms", jitter = "100ms" }]
        servers = [{ host = "game" }, { host = "edge" }]
        players = [{ name = "p", host = "edge", server = "edge", count = 10 }]
        workload.contests = 20
        sweep = { policies = ["cslag"], budgets = ["900ms"] }
        "#,
    );
    fixture.run("", 0);
    let cell = &fixture.table("summary.csv")[0];
    assert_eq!([&cell["lost"], &cell["lab_lost"]], ["0", "0"], "{cell:?}");
}

#[test]
fn the_same_seed_gives_the_same_bytes_and_another_does_not() {
    let fixture = Fixture::of_game(&DUEL.replace(r#""40ms""#, r#""40ms", jitter = "5ms""#));
    let files = |flags| {
        drop(fs::remove_dir_all(fixture.path("out")));
        fixture.run(flags, 0);
        fixture.files()
    };
    let (first, again) = (files("--engine sim"), files("--engine sim"));
    assert!(first == again);
    let summary = fixture.path("out/summary.csv");
    assert_ne!(files("--engine sim --seed 2")[&summary], first[&summary]);
}

#[test]
fn a_player_whom_no_budget_can_serve_is_named_before_the_run() {
    let text = Fixture::of_game(DUEL).run("--engine sim --budgets 50ms,79ms", 0);
    assert!(
        text.starts_with("warning: no budget can serve `far`"),
        "{text}"
    );
    assert!(!text.contains("serve `near`"));
}
