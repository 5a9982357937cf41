use std::fs;
use std::path::Path;

use crate::fixture::{Run, bucket, column, cslag, report, succeeded};

#[test]
fn matching_cells_are_measured_against_the_first_run() {
    let sim = Run::saved(
        "sim",
        &[cslag(80.0, 5.0).giving(70.0, 70.0, 1.0), bucket(5.0)],
    );
    let lab = Run::saved(
        "lab",
        &[cslag(150.0, 5.0), cslag(80.0, 5.0).giving(73.0, 73.0, 2.5)],
    );
    let out = sim.path("compared");
    let shown = succeeded(report(&[sim.root(), lab.root(), Path::new("--out"), &out]));
    assert!(shown.contains("3.0 [3.0, 3.0]"), "{shown}");

    let compared = |name| column(&out.join("comparison.csv"), name);
    assert_eq!(compared("budget_ms"), ["80"]);
    assert_eq!(compared("response_mean_difference_ms"), ["3"]);
    assert_eq!(compared("spread_p50_difference_ms"), ["1.5"]);
    assert_eq!(compared("pair_accuracy_difference"), ["-1"]);
    assert_eq!(compared("fairer"), ["0"]);
    for figure in ["response", "fairness-5ms"] {
        let svg = fs::read_to_string(out.join(format!("figures/{figure}.svg"))).unwrap();
        assert!(svg.contains("ΔT=80 ms, simulated run A") && svg.contains("ΔT=80 ms, lab run B"));
    }
}

#[test]
fn one_run_can_be_drawn_elsewhere_and_is_left_untouched() {
    let run = Run::saved("sim", &[bucket(5.0)]);
    succeeded(report(&[
        run.root(),
        Path::new("--out"),
        &run.path("elsewhere"),
    ]));
    assert_eq!(run.column("elsewhere/summary.csv", "policy"), ["bucket"]);
    assert!(!run.path("summary.csv").exists());
}
