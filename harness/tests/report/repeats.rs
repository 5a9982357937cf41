use crate::fixture::{Cell, Run, assert_near, bucket, cslag};

fn waiting(cell: &Cell, waits: [f64; 3]) -> [Cell; 3] {
    waits.map(|wait| cell.clone().giving(wait, wait, 1.0))
}

/// The standard deviation is 2, and Student's t for two degrees of freedom 4.3027.
#[test]
fn a_cells_interval_is_students_across_its_repeats() {
    let run = Run::repeated("sim", &[waiting(&bucket(5.0), [98.0, 100.0, 102.0])]);
    run.report();
    for (table, rows) in [("summary.csv", 1), ("players.csv", 2), ("teams.csv", 2)] {
        assert_near(&run.column(table, "response_mean_ms"), &vec![100.0; rows]);
        assert_near(&run.column(table, "response_low_ms"), &vec![95.0317; rows]);
        assert_near(
            &run.column(table, "response_high_ms"),
            &vec![104.9683; rows],
        );
    }
    assert_eq!(run.column("summary.csv", "contests"), ["300"]);
    assert_eq!(run.column("summary.csv", "repeats"), ["3"]);
    assert_eq!(
        run.column("repeats.csv", "response_mean_ms"),
        ["98", "100", "102"]
    );
    assert!(run.figure("fig05-response").contains("Means of 3 repeats"));
}

/// Within each repeat the difference is certain. Across them it is 3 ± 2.7764 √(8/3).
#[test]
fn a_difference_that_the_repeats_do_not_bear_out_is_unclear() {
    let slower_by = |lead: f64| {
        let waits = [98.0, 100.0, 102.0];
        let bucket = waiting(&bucket(5.0), waits.map(|wait| wait + lead));
        let run = Run::repeated("sim", &[waiting(&cslag(80.0, 5.0), waits), bucket]);
        run.report();
        run.claim("bucket-slower").unwrap()
    };
    let (verdict, evidence) = slower_by(3.0);
    assert_eq!(verdict, "unclear");
    assert!(evidence.contains("3.0 [-1.5, 7.5]"), "{evidence}");
    assert_eq!(slower_by(5.0).0, "holds");
}

/// bucket's repeats beat cslag's 1, 1 and 0 of the time. Over 300 contests, 2/3 would be certain.
#[test]
fn fairness_that_one_repeat_in_three_reverses_is_unclear() {
    let spreading =
        |cell: Cell, spreads: [f64; 3]| spreads.map(|it| cell.clone().giving(99.0, 99.0, it));
    let judged = |spreads| {
        let cells = [
            spreading(cslag(80.0, 5.0), [1.0; 3]),
            spreading(bucket(5.0), spreads),
        ];
        let run = Run::repeated("sim", &cells);
        run.report();
        run.claim("bucket-fairer").unwrap()
    };
    let (verdict, evidence) = judged([0.5, 0.5, 1.5]);
    assert_eq!(verdict, "unclear");
    assert!(evidence.contains("0.667 [0.000, 1.000]"), "{evidence}");
    assert_eq!(judged([0.5; 3]).0, "holds");
}

/// Wilson's margin for 100 of 100 is 3.8415 / 103.8415, and three of them average to that over √3.
#[test]
fn repeats_that_agree_exactly_on_a_share_still_leave_a_margin() {
    let run = Run::repeated("sim", &[waiting(&bucket(5.0), [100.0; 3])]);
    run.report();
    assert_near(&run.column("summary.csv", "fastest_wins_low"), &[0.9786]);
    assert_near(&run.column("summary.csv", "fastest_wins_high"), &[1.0]);
}

#[test]
fn one_noisy_repeat_marks_its_cell() {
    let repeats = [0, 51, 0].map(|stalled| Cell {
        stalled,
        ..bucket(5.0)
    });
    let run = Run::repeated("lab", &[repeats]);
    run.report();
    assert_eq!(run.column("summary.csv", "trust"), ["noisy"]);
    assert_eq!(run.column("repeats.csv", "trust"), ["ok", "noisy", "ok"]);
}

#[test]
fn each_repeat_is_the_run_that_its_seed_gives_alone() {
    let topology = |repeats| {
        format!(
            "hosts = ['a', 'b']
            paths = [{{ between = ['a', 'b'], delay = '9ms', jitter = '3ms' }}]
            servers = [{{ host = 'a' }}]
            players = [{{ name = 'p', host = 'b', count = 3 }}]
            workload.contests = 10
            sweep = {{ policies = ['fifo'], repeats = {repeats} }}"
        )
    };
    let run = Run::simulated(&topology(3), &["--seed", "7"]);
    assert_eq!(run.column("repeats.csv", "repeat"), ["1", "2", "3"]);
    let seeds = run.column("repeats.csv", "seed");
    assert_eq!(seeds[0], "7");
    let logs = [1, 2, 3].map(|number| run.read(&format!("cells/fifo-r{number}/events.csv")));
    assert!(logs[0] != logs[1] && logs[1] != logs[2] && logs[0] != logs[2]);
    for (seed, log) in seeds.iter().zip(logs) {
        let alone = Run::simulated(&topology(1), &["--seed", seed]);
        assert_eq!(alone.read("cells/fifo/events.csv"), log);
        assert!(!alone.path("repeats.csv").exists());
    }
}

#[test]
fn the_repeats_of_different_policies_take_turns() {
    let duel = include_str!("../../topologies/duel.toml");
    let flags = [
        "--policies",
        "fifo,pad",
        "--repeats",
        "3",
        "--contests",
        "5",
    ];
    let run = Run::simulated(duel, &flags);
    let record: serde_json::Value = serde_json::from_str(&run.read("run.json")).unwrap();
    let in_turn = [
        "fifo-r1", "pad-r1", "fifo-r2", "pad-r2", "fifo-r3", "pad-r3",
    ];
    assert_eq!(record["cells"], serde_json::json!(in_turn));
}
