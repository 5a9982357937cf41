//! A cell is noisy if the lab's stalls had an effect, and not for their number alone.

use crate::fixture::{Cell, Run, bucket, cslag};

fn reported(cells: &[Cell]) -> Run {
    let run = Run::saved("lab", cells);
    run.report();
    run
}

/// A cell of 100 contests, whose responses take 100 ms unless a stall adds to them.
fn stalled(stalled: u32, stalled_wait: f64) -> Cell {
    Cell {
        stalled,
        stalled_wait,
        ..bucket(5.0)
    }
}

/// Why each of `cells` is noisy, which is nothing if it is not.
fn reasons<const N: usize>(cells: [Cell; N]) -> Vec<String> {
    let run = reported(&cells);
    let reasons = run.column("summary.csv", "noisy_because");
    let trust = reasons
        .iter()
        .map(|it| if it.is_empty() { "ok" } else { "noisy" });
    assert_eq!(
        run.column("summary.csv", "trust"),
        trust.collect::<Vec<_>>()
    );
    reasons
}

#[test]
fn stalls_without_effect_mark_a_cell_only_if_under_half_is_undisturbed() {
    assert_eq!(
        reasons([stalled(50, 0.0), stalled(51, 0.0)]),
        ["", "stalls disturbed 51 of 100 contests"]
    );
}

#[test]
fn a_few_stalls_mark_a_cell_if_they_move_a_time_by_over_two_percent() {
    assert_eq!(
        reasons([stalled(2, 90.0), stalled(2, 110.0)]),
        ["", "stalls raised mean response by 2.2 ms"]
    );
}

#[test]
fn stalls_that_bend_only_the_top_of_the_fairness_curve_mark_a_cell() {
    let widened = Cell {
        stalled_spread: Some(1.9),
        ..stalled(25, 0.0).giving(100.0, 100.0, 0.1)
    };
    assert_eq!(
        reasons([widened]),
        ["stalls raised the spread's 95th percentile by 1.8 ms"]
    );
}

#[test]
fn stalls_that_flatter_a_cell_mark_it_too() {
    let helped = |stalled| Cell {
        stalled,
        stalled_spread: Some(1.0),
        ..bucket(5.0).giving(100.0, 100.0, 3.0)
    };
    assert_eq!(
        reasons([helped(1), helped(3)]),
        ["", "stalls raised pair accuracy by 0.030"]
    );
}

/// Responses of 20 and 180 ms by turns. Leaving out three of ten moves the mean by 11.4 ms, as
/// leaving out any three is likely to.
#[test]
fn a_shift_that_chance_explains_does_not_mark_a_cell() {
    let wobbly = Cell {
        contests: 10,
        wobble: 80.0,
        ..stalled(3, 0.0)
    };
    assert_eq!(reasons([wobbly]), [""]);
}

#[test]
fn a_lost_packet_or_a_stall_of_a_second_always_marks_its_cell() {
    let lossy = Cell {
        lab_lost: 1,
        ..bucket(5.0)
    };
    let stopped = Cell {
        last_stall: 1000.0,
        ..bucket(5.0)
    };
    assert_eq!(
        reasons([lossy, stopped]),
        ["the lab lost a packet", "the lab stalled for 1000 ms"]
    );
}

#[test]
fn disturbed_contests_stay_in_the_measures() {
    let run = reported(&[stalled(10, 100.0)]);
    let summary = |name| run.column("summary.csv", name).remove(0);
    let shown = ["contests", "disturbed", "response_mean_ms"].map(summary);
    assert_eq!(shown, ["100", "10", "110"]);
}

/// bucket's mean is 115 ms with the disturbed contests and 95 without, against cslag's 100.
#[test]
fn a_verdict_that_rests_on_disturbed_contests_is_unclear() {
    let judged = |wait| {
        let bucket = stalled(20, 100.0).giving(wait, wait, 1.0);
        reported(&[cslag(80.0, 5.0), bucket]).claim("bucket-slower")
    };
    let (verdict, evidence) = judged(95.0).unwrap();
    assert_eq!(verdict, "unclear");
    assert!(evidence.contains("it holds with all contests, but fails without the disturbed ones"));
    assert_eq!(judged(105.0).unwrap().0, "holds");
}

#[test]
fn noisy_cells_are_marked_wherever_they_are_shown() {
    let noisy = |budget| Cell {
        lab_lost: 2,
        ..cslag(budget, 5.0)
    };
    let run = Run::saved("lab", &[noisy(80.0), noisy(150.0), bucket(5.0)]);
    let shown = run.report_with_tables();
    assert!(
        shown.contains("cslag ΔT=80 ms at 5 ms   the lab lost 2 packets"),
        "{shown}"
    );
    assert!(
        run.report()
            .contains("In 2 of 3 cells the lab's own stalls or losses")
    );
    let (_, evidence) = run.claim("bucket-fairer").unwrap();
    assert!(evidence.contains("cslag ΔT=150 ms (noisy)"));
    assert!(
        run.figure("fig08-fairness-5ms")
            .contains("ΔT=150 ms (noisy) bucket")
    );
    for figure in ["fig05-response", "fig06-players"] {
        // The legend's one entry.
        assert_eq!(run.figure(figure).matches("noisy").count(), 1);
    }
}
