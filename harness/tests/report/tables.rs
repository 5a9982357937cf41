use crate::fixture::{Cell, Run, bucket, cslag};

#[test]
fn tables_begin_with_the_promised_columns_and_end_with_engine_and_settings() {
    let cell = cslag(80.0, 25.0)
        .varying("clock", "-50ms", false)
        .varying("cap", "exact", false);
    let run = Run::reported(&[cell]);
    let summary = "policy,budget_ms,max_delay_ms,contests,response_mean_ms,response_p99_ms,\
                   spread_p50_ms,spread_p95_ms,pair_accuracy,fastest_wins,complete,late,dropped,\
                   lost,disturbed,trust,";
    for (table, columns) in [
        ("summary.csv", summary),
        (
            "fairness.csv",
            "policy,budget_ms,max_delay_ms,theta_ms,rate,low,high,",
        ),
        (
            "players.csv",
            "policy,budget_ms,max_delay_ms,player,delay_ms,response_mean_ms,win_share,",
        ),
        ("claims.csv", "id,verdict,evidence,"),
    ] {
        let text = run.read(table);
        assert!(text.starts_with(columns), "{text}");
        assert!(text.contains(",engine,clock_ms,cap\n"), "{text}");
        assert!(text.ends_with(",sim,-50,exact\n"), "{text}");
    }
}

#[test]
fn the_summary_and_the_players_carry_the_logs_measures() {
    let run = Run::reported(&[
        cslag(80.0, 25.0).giving(90.0, 70.0, 1.5),
        bucket(25.0).giving(150.0, 160.0, 6.0),
    ]);
    let summary = |name| run.column("summary.csv", name);
    assert_eq!(summary("budget_ms"), ["80", ""]);
    assert_eq!(summary("response_mean_ms"), ["80", "155"]);
    assert_eq!(summary("spread_p50_ms"), ["1.5", "6"]);
    assert_eq!(summary("pair_accuracy"), ["1", "0"]);
    let players = |name| run.column("players.csv", name);
    assert_eq!(players("delay_ms"), ["2", "25", "2", "25"]);
    assert_eq!(players("response_mean_ms"), ["90", "70", "150", "160"]);
    assert_eq!(players("win_share"), ["1", "0", "0", "1"]);
    assert_eq!(
        run.column("teams.csv", "team"),
        ["'=far", "'=near", "'=far", "'=near"]
    );
    assert_eq!(run.column("teams.csv", "win_share"), ["0", "1", "1", "0"]);
}

#[test]
fn the_fairness_rate_rises_just_past_the_spread() {
    let run = Run::reported(&[bucket(5.0).giving(90.0, 90.0, 6.0)]);
    let thetas = run.column("fairness.csv", "theta_ms");
    let six = thetas.iter().position(|theta| theta == "6").unwrap();
    assert_eq!(run.column("fairness.csv", "rate")[six..six + 2], ["0", "1"]);
}

#[test]
fn complete_is_shown_beside_fairness_when_it_is_below_one() {
    let run = Run::saved(
        "sim",
        &[
            cslag(80.0, 5.0),
            Cell {
                lost: 3,
                ..bucket(5.0)
            },
        ],
    );
    assert_eq!(
        row(&run.report_with_tables(), "complete"),
        ["1.000", "0.970"]
    );
    assert!(
        run.figure("fig08-fairness-5ms")
            .contains("ΔT=80 ms bucket (complete 0.970)")
    );
    assert!(
        !Run::saved("sim", &[bucket(5.0)])
            .report_with_tables()
            .contains("complete")
    );
}

/// The fields of the terminal table's row of that name.
fn row<'a>(shown: &'a str, name: &str) -> Vec<&'a str> {
    let fields = shown
        .lines()
        .find_map(|line| line.trim().strip_prefix(name));
    fields.unwrap().split_whitespace().collect()
}
