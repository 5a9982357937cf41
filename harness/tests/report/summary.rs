//! What a run prints at its end.

use crate::fixture::{Cell, Run, bucket, cslag};

#[test]
fn the_answers_stand_alone_unless_the_tables_are_asked_for() {
    let run = Run::saved(
        "lab",
        &[cslag(80.0, 25.0), bucket(25.0).giving(120.0, 120.0, 3.0)],
    );
    let (brief, full) = (run.report(), run.report_with_tables());
    for answer in [
        "topology made-up, seed 1",
        "bucket-slower: holds",
        "not applicable to this run: budget-cuts-response",
        "equal-chances-bucket: fails   players at 25 ms win 1.00 (due 0.00)",
        "No cell is noisy",
        "report.html",
    ] {
        assert!(
            brief.contains(answer) && full.contains(answer),
            "{answer} in {brief}"
        );
    }
    for detail in ["mean response (ms)", "= 20.0 [20.0, 20.0]"] {
        assert!(
            !brief.contains(detail) && full.contains(detail),
            "{detail} in {full}"
        );
    }
}

#[test]
fn a_result_that_rests_on_honest_clients_says_so() {
    let shown = |policy, far_cheats| {
        let cell = Cell {
            policy,
            far_cheats,
            ..bucket(25.0)
        };
        let run = Run::saved("sim", &[cell]);
        [run.report(), run.page()].map(|text| text.contains("No player lied"))
    };
    assert_eq!(shown("bounded", false), [true; 2]);
    assert_eq!(shown("bounded", true), [false; 2]);
    assert_eq!(shown("observed", false), [false; 2]);
}

#[test]
fn a_varied_sweep_shows_both_its_ends() {
    let at = |spread, value| {
        bucket(25.0)
            .giving(100.0, 100.0, spread)
            .varying("lie", value, false)
    };
    let run = Run::saved("sim", &[at(1.0, "0ms"), at(1.5, "1ms"), at(3.0, "9ms")]);
    let shown = run.report();
    for phrase in [
        "with lie = 0ms → lie = 9ms",
        "1.000 → 0.000",
        "it fails with lie = 9ms",
    ] {
        assert!(shown.contains(phrase), "{phrase} in {shown}");
    }
    assert!(run.figure("wins-lie").contains("most favoured"));
}
