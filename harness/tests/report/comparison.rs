use std::fs;
use std::path::Path;

use crate::fixture::{Run, assert_near, bucket, column, cslag, report, succeeded};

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

/// The columns of `comparison.csv` for two runs.
fn compare(one: &Run, other: &Run) -> impl Fn(&str) -> Vec<String> + use<> {
    let out = one.path("compared");
    succeeded(report(&[
        one.root(),
        other.root(),
        Path::new("--out"),
        &out,
    ]));
    move |name| column(&out.join("comparison.csv"), name)
}

#[test]
fn networks_whose_farthest_players_differ_are_compared_policy_by_policy() {
    let near = Run::saved("sim", &[cslag(80.0, 5.0), bucket(5.0)]);
    let far = [bucket(25.0).giving(140.0, 140.0, 1.0), cslag(80.0, 25.0)];
    let compared = compare(&near, &Run::saved("sim", &far));
    assert_eq!(compared("baseline_policy"), ["bucket", "cslag"]);
    assert_eq!(compared("baseline_max_delay_ms"), ["5", "5"]);
    assert_eq!(compared("response_mean_difference_ms"), ["40", "0"]);
    assert!(near.path("compared/figures/fairness.svg").exists());
    let tally = "run B is slower in 1 of 2 pairs of cells and quicker in 0";
    assert!(near.read("compared/report.html").contains(tally));
}

#[test]
fn a_run_of_another_policy_is_compared_level_by_level() {
    let first = Run::saved(
        "sim",
        &[bucket(5.0), bucket(25.0).giving(150.0, 150.0, 1.0)],
    );
    let later = Run::saved("sim", &[cslag(80.0, 5.0), cslag(80.0, 25.0)]);
    let compared = compare(&first, &later);
    assert_eq!(compared("baseline_max_delay_ms"), compared("max_delay_ms"));
    assert_eq!(compared("response_mean_difference_ms"), ["0", "-50"]);
}

/// Both have a variance of 4, so Welch's interval has 4 degrees of freedom: ± 2.7764 √(8/3).
#[test]
fn runs_with_repeats_differ_by_welchs_interval_across_them() {
    let run =
        |waits: [f64; 3]| Run::repeated("sim", &[waits.map(|it| bucket(5.0).giving(it, it, 1.0))]);
    let (first, later) = (run([98.0, 100.0, 102.0]), run([108.0, 112.0, 110.0]));
    let compared = compare(&first, &later);
    assert_near(&compared("response_mean_difference_low_ms"), &[5.4661]);
    assert_near(&compared("response_mean_difference_high_ms"), &[14.5339]);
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
