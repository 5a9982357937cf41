//! Whether a verdict survives the other reading of cslag's cap, and of bucket's wait.

use std::fs;

use crate::fixture::Run;

/// A player at 5 ms and one at 25 ms. cslag responds in about 52 ms, and bucket in 26 ms more than
/// it waits: 50 ms by default, where 26 would do.
fn duel(policy: &str) -> Run {
    let topology = format!(
        r#"
        hosts = ["s", "a", "b"]
        paths = [
          {{ between = ["s", "a"], delay = "5ms" }},
          {{ between = ["s", "b"], delay = "25ms" }},
        ]
        servers = [{{ host = "s" }}]
        players = [{{ name = "ann", host = "a" }}, {{ name = "bob", host = "b" }}]
        [policy]
        {policy}
        "#
    );
    Run::simulated(&topology, &["--budgets", "150ms", "--contests", "100"])
}

#[test]
fn a_verdict_says_which_reading_would_overturn_it() {
    let (verdict, evidence) = duel("").claim("bucket-slower").unwrap();
    assert_eq!(verdict, "holds");
    let expected = "it holds under the run's reading, and holds with cap = \"as-printed\" and is \
                    unclear with bucket's tightest safe sync_delay";
    assert!(evidence.contains(expected), "{evidence}");
}

#[test]
fn the_other_reading_is_the_one_that_the_run_did_not_take() {
    let run = duel("cap = \"as-printed\"\nsync_delay = \"10ms\"");
    let (verdict, evidence) = run.claim("bucket-slower").unwrap();
    assert_eq!(verdict, "fails");
    let expected = "fails with cap = \"exact\" and holds with bucket's default sync_delay";
    assert!(evidence.contains(expected), "{evidence}");
}

/// As in the paper's model, the cap as printed makes ΔT matter even when all players are near.
#[test]
fn three_of_the_papers_six_statements_rest_on_our_reading() {
    let paper = include_str!("../../topologies/paper.toml");
    let run = Run::simulated(
        paper,
        &[
            "--max-delays",
            "5ms,25ms",
            "--budgets",
            "80ms,150ms",
            "--contests",
            "100",
        ],
    );
    let shown = run.report();
    for (id, remark) in [
        ("bucket-slower", "with bucket's tightest safe sync_delay"),
        ("budget-cuts-response", "with cap = \"as-printed\""),
        ("near-waits-longer", "survives the other readings"),
        ("nearer-is-fairer", "survives the other readings"),
        ("bucket-fairer", "survives the other readings"),
        ("budget-buys-fairness", "with cap = \"as-printed\""),
    ] {
        let line = shown
            .lines()
            .find(|it| it.contains(&format!("{id}: holds")));
        assert!(
            line.is_some_and(|it| it.ends_with(&format!(" {remark} (simulated)"))),
            "{id} in {shown}"
        );
    }
    assert!((20..=28).contains(&shown.lines().count()), "{shown}");
}

#[test]
fn a_run_without_its_topology_says_that_no_other_reading_was_tried() {
    let run = duel("");
    fs::remove_file(run.path("topology.toml")).unwrap();
    run.report();
    let (_, evidence) = run.claim("bucket-slower").unwrap();
    assert!(
        evidence.contains("no other reading was tried"),
        "{evidence}"
    );
}
