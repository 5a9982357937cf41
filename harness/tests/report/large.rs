use crate::fixture::{Cell, Run, cslag};

#[test]
fn figures_of_a_large_sweep_show_both_ends_and_say_what_they_lack() {
    let cell = |budget| Cell {
        contests: 2,
        ..cslag(f64::from(budget), 5.0)
    };
    let run = Run::reported(&(101..=130).map(cell).collect::<Vec<_>>());
    let figure = run.figure("fig08-fairness-5ms");
    assert_eq!(figure.matches("cslag ΔT=").count(), 12);
    for phrase in ["ΔT=101 ms", "ΔT=130 ms", "Shows 12 of 30 budgets."] {
        assert!(figure.contains(phrase), "{figure}");
    }
    assert_eq!(run.column("summary.csv", "budget_ms").len(), 30);
}
