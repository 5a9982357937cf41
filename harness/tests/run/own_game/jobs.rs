//! `--jobs 2`. These tests need two CPUs.

use std::collections::BTreeSet;
use std::fs;
use std::process::{Child, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::{IDLE, NETWORK, assert_says, game, race};
use crate::unprivileged::confine;
use crate::{Fixture, said};

/// Goes on only once both jobs have come this far, so a game that has it fails under one job.
const MEET: &str =
    "echo yes > here-$FAIRLAG_JOB; until [ -e here-1 -a -e here-2 ]; do sleep 0.01; done";
const TWO_CELLS: &str = "vars.cell = 'a'\nsweep.vary.vars.cell = ['a', 'b']\nrun.duration = '60s'";

/// Two cells, whose main command runs `script` and finds `a` or `b` in `$cell`.
fn two_cells(script: &str) -> Fixture {
    let server = format!("cell={{cell}}; race 0; {script}");
    game(&server, [IDLE; 2], TWO_CELLS)
}

impl Fixture {
    fn start_two_jobs(&self) -> Child {
        fs::create_dir(self.path("tmp")).unwrap();
        let mut command = self.fairlag("test game.toml --out out --jobs 2");
        command.env("TMPDIR", self.path("tmp"));
        let command = command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command.spawn().unwrap()
    }

    fn run_record(&self) -> serde_json::Value {
        serde_json::from_str(&self.file("out/run.json")).unwrap()
    }
}

/// The numbers in lists such as `0-2,5`.
fn cpus(lists: &str) -> BTreeSet<usize> {
    let range = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        first.parse().unwrap()..=last.parse().unwrap()
    };
    let ranges = lists.split_whitespace().flat_map(|it| it.split(','));
    ranges.flat_map(range).collect()
}

fn children(parent: Pid) -> Vec<Pid> {
    let list = fs::read_to_string(format!("/proc/{parent}/task/{parent}/children")).unwrap();
    let id = |id: &str| Pid::from_raw(id.parse().unwrap());
    list.split_whitespace().map(id).collect()
}

fn id(child: &Child) -> Pid {
    Pid::from_raw(child.id().cast_signed())
}

/// The job's own process is the first in its sandbox, so the engine's threads are among these.
#[test]
fn every_thread_of_a_job_keeps_to_cpus_that_no_other_job_has() {
    let fixture = two_cells(&format!(
        "{MEET}; until grep -qs fairlag-awake /proc/1/task/*/comm; do sleep 0.01; done
         grep -hs Cpus_allowed_list /proc/[0-9]*/task/*/status | cut -f2 > cpus-$cell"
    ));
    fixture.test("--jobs 2 --keep-awake on", 0);
    let [a, b] = ["cpus-a", "cpus-b"].map(|it| cpus(&fixture.file(it)));
    assert!(!a.is_empty() && !b.is_empty());
    assert!(a.is_disjoint(&b), "{a:?} {b:?}");
}

#[test]
fn jobs_have_their_own_networks_temporary_files_process_ids_and_logs() {
    let fixture = two_cells(&format!(
        "echo $cell > $TMPDIR/name; echo $$ > id-$cell
         readlink /proc/self/ns/net > network-$cell; {MEET}
         cp $TMPDIR/name name-$cell; metric only-$cell 1"
    ));
    said(&fixture.start_two_jobs().wait_with_output().unwrap(), 0);
    assert_ne!(fixture.file("network-a"), fixture.file("network-b"));
    assert_ne!(fixture.file("id-a"), fixture.file("id-b"));
    for (cell, own, other) in [("game-v1", "a", "b"), ("game-v2", "b", "a")] {
        assert_eq!(fixture.file(&format!("name-{own}")).trim(), own);
        let events = fixture.file(&format!("out/cells/{cell}/events.csv"));
        assert_says(&events, &format!("only-{own}"));
        assert!(!events.contains(&format!("only-{other}")));
    }
    assert_eq!(fixture.path("tmp").read_dir().unwrap().count(), 0);
}

/// The second cell's players would have ended early, which breaks a cell.
#[test]
fn the_end_of_one_cell_ends_no_program_of_another_even_without_root() {
    let fixture = two_cells(&format!(
        "{MEET}; [ $cell = a ] || until [ -e out/cells/game-v1/done.json ]; do sleep 0.01; done"
    ));
    let mut command = fixture.fairlag("test game.toml --out out --jobs 2");
    said(&confine(&mut command, 1).output().unwrap(), 0);
    assert_eq!(fixture.column("summary.csv", "outcome"), ["met", "met"]);
}

#[test]
fn the_results_the_captures_and_the_verdict_are_those_of_one_job() {
    let outcome = |jobs: u64| {
        let fixture = race("pair_accuracy = '>= 0.9'");
        let flags = format!("--vary vars.lag=0,20 --repeats 2 --pcap packets --jobs {jobs}");
        fixture.test(&flags, 1);
        assert_eq!(fixture.run_record()["jobs"], jobs);
        assert_eq!(fixture.column("summary.csv", "outcome"), ["met", "missed"]);
        let files = fixture.files().into_keys();
        let files = files.map(|it| it.strip_prefix(&fixture.0).unwrap().to_owned());
        let captures = fixture.file("packets/fairlag-files.txt");
        (
            Vec::from_iter(files),
            fixture.file("out/fairlag-files.txt"),
            fixture.file("out/players.csv"),
            BTreeSet::from_iter(captures.lines().map(str::to_owned)),
        )
    };
    assert_eq!(outcome(2), outcome(1));
}

#[test]
fn after_a_cell_fails_those_that_have_begun_are_kept_and_no_other_begins() {
    let fixture = Fixture::of_game(&format!(
        "{NETWORK}vars.shell = 'bash'\nsweep.vary.vars.shell = ['bash', './absent', 'sh']
         [[commands]]
         host = 'far'
         run = ['{{shell}}', '-c', 'echo >> plays; until [ -e go ]; do sleep 0.01; done']
         main = true"
    ));
    let errors = fs::File::create(fixture.path("errors")).unwrap();
    let mut command = fixture.fairlag("test game.toml --out out --jobs 2");
    let mut child = command.stderr(errors).spawn().unwrap();
    fixture.wait_for("errors", "cell game-v2 failed; waiting");
    fs::write(fixture.path("go"), "").unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(2));
    assert_says(&fixture.file("errors"), "cannot run `./absent`");
    assert_eq!(fixture.file("plays").lines().count(), 1);

    std::os::unix::fs::symlink("/bin/sh", fixture.path("absent")).unwrap();
    assert_says(&fixture.test("--resume", 2), "--jobs has changed");
    let said = fixture.test("--resume --jobs 2", 0);
    assert_says(&said, "1 of 3 cells are already done");
    assert_eq!(fixture.file("plays").lines().count(), 3);
}

#[test]
fn ctrl_c_ends_every_job_and_the_run_can_be_resumed() {
    let fixture = two_cells(&format!(
        "touch $TMPDIR/left; {MEET}; [ -e go ] || sleep 600"
    ));
    let child = fixture.start_two_jobs();
    fixture.wait_for("here-1", "yes");
    fixture.wait_for("here-2", "yes");
    let jobs = children(children(id(&child))[0]);
    let programs: Vec<_> = jobs.iter().flat_map(|&job| children(job)).collect();
    assert_eq!((jobs.len(), programs.len()), (2, 6));
    kill(id(&child), Signal::SIGINT).unwrap();
    assert_says(&said(&child.wait_with_output().unwrap(), 130), "--resume");
    assert!(programs.iter().all(|&it| kill(it, None).is_err()));
    assert_eq!(fixture.path("tmp").read_dir().unwrap().count(), 0);

    fs::write(fixture.path("go"), "").unwrap();
    fixture.test("--resume --jobs 2", 0);
}

#[test]
fn a_job_that_is_killed_fails_its_cell_alone() {
    let fixture = two_cells(&format!("{MEET}; until [ -e go ]; do sleep 0.01; done"));
    let child = fixture.start_two_jobs();
    fixture.wait_for("here-1", "yes");
    fixture.wait_for("here-2", "yes");
    kill(children(children(id(&child))[0])[0], Signal::SIGKILL).unwrap();
    fs::write(fixture.path("go"), "").unwrap();
    let said = said(&child.wait_with_output().unwrap(), 1);
    assert_says(&said, "its job was killed");
    let said = fixture.test("--resume --jobs 2", 0);
    assert_says(&said, "1 of 2 cells are already done");
}

/// Only the first play of `b` sends packets, and it does so while both jobs are stopped.
#[test]
fn a_noisy_cell_is_played_once_more_over_its_first_captures() {
    let fixture = two_cells(&format!(
        "echo $cell >> plays; {MEET}
         until [ -e stalled ]; do
             [ $cell = a ] || {{ echo > /dev/udp/far/9; echo yes > sending; }}; sleep 0.005
         done"
    ));
    let mut command = fixture.fairlag("test game.toml --out out --jobs 2 --pcap packets");
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = command.spawn().unwrap();
    fixture.wait_for("sending", "yes");
    let jobs = children(children(id(&child))[0]);
    for (signal, millis) in [(Signal::SIGSTOP, 1000), (Signal::SIGCONT, 100)] {
        jobs.iter().for_each(|&job| kill(job, signal).unwrap());
        std::thread::sleep(std::time::Duration::from_millis(millis));
    }
    fs::write(fixture.path("stalled"), "").unwrap();
    let said = said(&child.wait_with_output().unwrap(), 0);
    assert_says(&said, "game-v2 is played once more");
    assert_eq!(fixture.file("plays").matches('b').count(), 2);
    assert_says(&fixture.file("out/cells/game-v2/done.json"), "discarded");
}

#[test]
fn a_run_that_recorded_no_jobs_had_one() {
    let fixture = race("");
    fixture.test("", 0);
    let mut run = fixture.run_record();
    run.as_object_mut().unwrap().remove("jobs").unwrap();
    fs::write(fixture.path("out/run.json"), run.to_string()).unwrap();
    assert_says(&fixture.test("--resume --jobs 2", 2), "--jobs has changed");
    assert_says(&fixture.test("--resume", 0), "1 of 1 cells");
}

#[test]
fn a_baseline_with_another_number_of_jobs_gets_a_warning() {
    let fixture = race("pair_accuracy = '>= 0.9'");
    fixture.test("--out before --repeats 2", 0);
    let warns = |jobs| {
        let said = fixture.test(&format!("--baseline before --repeats 2 --jobs {jobs}"), 0);
        said.contains("the baseline was played with --jobs 1")
    };
    assert!(warns(2) && !warns(1));
}

#[test]
fn jobs_that_cannot_be_had_are_refused_before_anything_is_written() {
    let fixture = race("");
    for (flags, words) in [
        ("--jobs 0", "a whole number from 1"),
        ("--jobs 5000", "a CPU for each of 5000 jobs"),
        ("--jobs 2 --slurm", "use --slurm-tasks"),
    ] {
        assert_says(&fixture.test(flags, 2), words);
    }
    assert!(!fixture.path("out").exists());
}
