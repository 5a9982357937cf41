//! Nothing outlives a lab, and labs do not meet.

mod exec_support;
#[path = "exec_support/unprivileged.rs"]
mod unprivileged;

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use exec_support::{FAIRLAG, Fixture, expect};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

const STUBBORN: &str =
    r#"commands = [{ host = "b", run = ["sh", "-c", "trap '' INT HUP; (sleep 60 &); sleep 60"] }]"#;
const GAME: &str = "servers = [{ host = 'a' }]\nplayers = [{ name = 'p', host = 'b', count = 2 }]";
const RUN: &str = "run lab.toml --policies bucket --contests 5 --allow-commands";

fn start(command: &mut Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::null());
    command.process_group(0).spawn().unwrap()
}

fn first_line(child: &mut Child) -> String {
    let output = BufReader::new(child.stdout.as_mut().unwrap());
    output.lines().next().unwrap().unwrap()
}

fn signal(child: &Child, signal: Signal) {
    kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();
}

/// The processes that work in the fixture's directory. Only they can hold its lab's namespaces.
fn processes(fixture: &Fixture) -> usize {
    let home = fixture.path("").canonicalize().unwrap();
    let all = std::fs::read_dir("/proc").unwrap().flatten();
    // On a busy machine a killed process's idle threads outlast its first, and hold its files.
    let is_here = |thread: std::fs::DirEntry| {
        let cwd = thread.path().join("cwd").read_link();
        cwd.is_ok_and(|cwd| cwd == home)
    };
    let threads = all.flat_map(|it| std::fs::read_dir(it.path().join("task")));
    let here = threads.map(|it| it.flatten().any(is_here));
    here.filter(|&it| it).count()
}

fn assert_nothing_is_left(fixture: &Fixture) {
    let is_empty = (0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        processes(fixture) == 0
    });
    assert!(is_empty, "processes outlived fairlag");
}

fn cut_short_at_many_moments(fixture: &Fixture, words: &str) {
    for ending in [Signal::SIGINT, Signal::SIGKILL] {
        for millis in [0, 2, 5, 10, 20, 50, 150, 500, 2200] {
            // A test that runs in the background would pass on its deafness to Ctrl-C. The first
            // line shows that env has cured that.
            let mut command = fixture.command("env", "--default-signal=INT sh -c");
            command.args([r#"echo; exec "$0" "$@""#, FAIRLAG]);
            let mut child = start(command.args(words.split(' ')));
            first_line(&mut child);
            std::thread::sleep(Duration::from_millis(millis));
            signal(&child, ending);
            let status = child.wait().unwrap();
            assert!(!status.success(), "{ending} after {millis} ms was lost");
            assert_nothing_is_left(fixture);
        }
    }
}

#[test]
fn exec_cut_short_at_any_moment_leaves_nothing_and_runs_again() {
    let fixture = Fixture::new(STUBBORN);
    cut_short_at_many_moments(&fixture, "exec lab.toml a --out out -- sleep 60");
    expect(
        0,
        &mut fixture.command(FAIRLAG, "exec lab.toml a --out out -- true"),
    );
}

#[test]
fn a_run_cut_short_at_any_moment_leaves_nothing_and_runs_again() {
    let fixture = Fixture::new(&format!("{STUBBORN}\n{GAME}"));
    cut_short_at_many_moments(&fixture, RUN);
    expect(0, &mut fixture.command(FAIRLAG, RUN));
    assert_nothing_is_left(&fixture);
}

#[test]
fn grandchildren_die_with_a_killed_harness() {
    let fixture = Fixture::new("");
    let mut command = fixture.command(FAIRLAG, "exec lab.toml a -- sh -c");
    let mut child = start(command.arg("(sleep 60 &); echo up; exec sleep 60"));
    assert_eq!(first_line(&mut child), "up");
    assert_eq!(processes(&fixture), 4);
    signal(&child, Signal::SIGKILL);
    child.wait().unwrap();
    assert_nothing_is_left(&fixture);
}

#[test]
fn a_program_that_ignores_sigterm_is_killed() {
    let fixture = Fixture::new("");
    let mut command = fixture.command(FAIRLAG, "exec lab.toml a -- sh -c");
    let mut child = start(command.arg("trap '' TERM; echo up; sleep 60"));
    assert_eq!(first_line(&mut child), "up");
    signal(&child, Signal::SIGTERM);
    assert_eq!(child.wait().unwrap().code(), Some(128 + 9));
}

/// Starts `exec` with a terminal of its own, and gives that terminal's keyboard too.
fn in_terminal(fixture: &Fixture, words: &[&str]) -> (Child, File) {
    let terminal = nix::pty::openpty(None, None).unwrap();
    let mut command = fixture.command("env", "--default-signal=INT setsid --ctty");
    command
        .args([FAIRLAG, "exec", "lab.toml", "a", "--"])
        .args(words);
    command
        .stdin(terminal.slave)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    (command.spawn().unwrap(), terminal.master.into())
}

const CTRL_C: &[u8] = b"\x03";

#[test]
fn ctrl_c_reaches_a_program_that_has_a_process_group_of_its_own() {
    let fixture = Fixture::new("");
    let words = ["timeout", "20", "sh", "-c", "echo up; exec sleep 20"];
    let (mut child, mut keyboard) = in_terminal(&fixture, &words);
    assert_eq!(first_line(&mut child), "up");
    keyboard.write_all(CTRL_C).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(128 + 2));
}

#[test]
fn ctrl_c_ends_the_wait_for_a_shell_s_last_packets() {
    let fixture = Fixture::new(
        "paths = [{ from = 'a', to = 'b', delay = '10s', rate = '8kbit', queue = '10s' }]",
    );
    let (mut child, mut keyboard) = in_terminal(&fixture, &["sh"]);
    keyboard
        .write_all(b"bash -c 'echo >/dev/udp/b/9'; exit 3\n")
        .unwrap();
    let mut errors = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(errors.any(|it| it.unwrap().contains("Ctrl-C leaves")));
    let pressed = Instant::now();
    keyboard.write_all(CTRL_C).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(3));
    // The whole wait would be 20 s.
    assert!(pressed.elapsed() < Duration::from_secs(15));
}

#[test]
fn two_labs_at_once_share_no_namespace_and_no_directory() {
    let fixture = Fixture::new(STUBBORN);
    let script = "echo $(readlink /proc/self/ns/net /proc/self/ns/pid) $FAIRLAG_OUT; sleep 60";
    let mut command = fixture.command(FAIRLAG, "exec lab.toml a -- sh -c");
    command.arg(script);
    let mut labs = [start(&mut command), start(&mut command)];
    let [first, second] = labs.each_mut().map(first_line);
    for mut lab in labs {
        signal(&lab, Signal::SIGTERM);
        assert_eq!(lab.wait().unwrap().code(), Some(128 + 15));
    }
    let pairs = first.split(' ').zip(second.split(' '));
    assert_eq!(pairs.filter(|(a, b)| a != b).count(), 3, "{first} {second}");
}

#[test]
fn a_lab_needs_no_privilege_and_gives_its_programs_none() {
    let fixture = Fixture::new("");
    let mut command = fixture.command(FAIRLAG, "exec lab.toml a --pcap p -- cat /proc/self/status");
    let (out, _) = expect(0, unprivileged::confine(&mut command, 1));
    assert!(out.contains("CapPrm:\t0000000000000000"), "{out}");
}

#[test]
fn denied_user_namespaces_are_explained() {
    let fixture = Fixture::new("");
    let mut command = fixture.command(FAIRLAG, "exec lab.toml a -- true");
    let (_, errors) = expect(1, unprivileged::confine(&mut command, 0));
    assert!(errors.contains("sudo"), "{errors}");
    assert!(errors.contains("kernel.apparmor_restrict_unprivileged_userns"));
}
