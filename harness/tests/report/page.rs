use std::fs;

use crate::fixture::{Cell, Run, bucket, cslag};

#[track_caller]
fn assert_says(run: &Run, phrases: &[&str]) {
    let page = run.page();
    let (_, body) = page.split_once("Which policy").unwrap();
    for phrase in phrases {
        assert!(body.contains(phrase), "no {phrase:?} in {body}");
    }
}

/// With stamps dated back by 3 ms, `far` wins though `near` is 2 ms quicker.
fn fair_and_unfair() -> Run {
    let unfair = cslag(80.0, 25.0).giving(70.0, 70.0, 3.0);
    Run::reported(&[bucket(5.0), cslag(80.0, 5.0), unfair, bucket(25.0)])
}

#[test]
fn the_page_names_the_fairest_policy_at_the_largest_level() {
    let phrases = [
        "up to 25 ms from their server, bucket is the fairest",
        "ran first in 100.0%",
        "The lowest share is 0.0% [0.0, 3.7], under cslag ΔT=80 ms",
        "after 100.0 ms on average",
        "This run is simulated",
    ];
    assert_says(&fair_and_unfair(), &phrases);
}

#[test]
fn the_timeline_gives_its_rule_and_each_policys_winner() {
    let phrases = [
        "target0",
        "That happened in 100 of 100 contests, and the reverse in 0",
        "bucket near was the quickest, and won. near took 150.00 ms, ran as no. 1",
        "ΔT=80 ms far won, though near was 2.000 ms quicker. near took 150.00 ms, ran as no. 2",
    ];
    assert_says(&fair_and_unfair(), &phrases);
}

#[test]
fn policies_that_the_run_cannot_tell_apart_have_no_winner() {
    let run = Run::reported(&[cslag(80.0, 25.0), bucket(25.0)]);
    assert_says(
        &run,
        &["no policy is clearly the fairest", "the first contest."],
    );
}

#[test]
fn noisy_and_incomplete_cells_are_named() {
    let noisy = Cell {
        stalled: 51,
        ..bucket(5.0)
    };
    let incomplete = Cell {
        lost: 5,
        ..cslag(80.0, 5.0)
    };
    let run = Run::saved("lab", &[noisy, incomplete]);
    run.report();
    let phrases = [
        "bucket (noisy)",
        "quieter machine: bucket at 5 ms.",
        "only those that did: cslag ΔT=80 ms at 5 ms.",
    ];
    assert_says(&run, &phrases);
    assert!(run.page().contains("1 of 2 cells noisy") && !run.page().contains("imulated"));
}

#[test]
fn paths_stand_configured_beside_measured_with_failures_first() {
    let run = Run::saved("lab", &[bucket(5.0)]);
    let paths = "from,to,delay_ms,measured_delay_ms,jitter_sd_ms,measured_jitter_sd_ms,loss,\
        measured_loss,verdict\n'=a,<b>,5,5.1,1,0.9,0.01,0.012,ok\n<b>,'=a,5,7.5,0,0,0,0,failed\n";
    fs::write(run.path("paths.csv"), paths).unwrap();
    run.report();
    let phrases = [
        "2 directions before the run: 1 as configured; 1 wrong.",
        "one-way delay was 2.50 ms",
        "0.00 =a → &lt;b&gt; ok 5.00 5.10 1.00 0.90 1.00 1.20",
    ];
    assert_says(&run, &phrases);
}

#[test]
fn a_run_writes_the_page_that_report_writes_again() {
    let run = Run::simulated(
        include_str!("../../topologies/duel.toml"),
        &["--contests", "10"],
    );
    let written = run.read("report.html");
    fs::remove_file(run.path("report.html")).unwrap();
    run.report();
    assert!(run.read("report.html") == written);
    assert_says(&run, &["Numbers are one-way delays", "4 as configured"]);
}
