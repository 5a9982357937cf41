use crate::fixture::{Cell, Run, bucket, cslag};

const JITTER: &str = "paths.s0-s1.jitter";

/// Bears out all six statements.
fn as_the_paper_says() -> Vec<Cell> {
    vec![
        cslag(80.0, 5.0).giving(70.0, 70.0, 3.0),
        cslag(150.0, 5.0).giving(70.0, 70.0, 3.0),
        bucket(5.0).giving(95.0, 95.0, 1.0),
        cslag(80.0, 25.0).giving(80.0, 85.0, 40.0),
        cslag(150.0, 25.0).giving(130.0, 110.0, 9.0),
        bucket(25.0).giving(155.0, 155.0, 6.0),
    ]
}

fn verdicts(cells: &[Cell]) -> Vec<String> {
    Run::reported(cells).column("claims.csv", "verdict")[..6].to_vec()
}

#[test]
fn every_statement_can_hold() {
    let run = Run::reported(&as_the_paper_says());
    let ids = "bucket-slower budget-cuts-response near-waits-longer nearer-is-fairer \
               bucket-fairer budget-buys-fairness equal-chances-cslag equal-chances-bucket";
    assert_eq!(run.column("claims.csv", "id").join(" "), ids);
    assert_eq!(run.column("claims.csv", "verdict")[..6], ["holds"; 6]);
    let (_, evidence) = run.claim("bucket-slower").unwrap();
    assert!(evidence.contains("bucket 155.0 − cslag ΔT=150 ms 120.0 = 35.0 [35.0, 35.0]"));
    assert!(evidence.contains("sync delay is 100 ms, the tightest safe one 59 ms"));
}

#[test]
fn every_statement_can_fail_at_the_largest_level_alone() {
    let mut cells = as_the_paper_says();
    cells[3] = cslag(80.0, 25.0).giving(130.0, 130.0, 1.0);
    cells[4] = cslag(150.0, 25.0).giving(100.0, 110.0, 1.5);
    cells[5] = bucket(25.0).giving(120.0, 120.0, 6.0);
    assert_eq!(verdicts(&cells), ["fails"; 6]);
}

#[test]
fn a_statement_about_two_ends_fails_if_the_small_end_does() {
    let mut cells = as_the_paper_says();
    cells[0] = cslag(80.0, 5.0).giving(67.0, 67.0, 11.0);
    cells[3] = cslag(80.0, 25.0).giving(83.0, 80.0, 40.0);
    assert_eq!(
        verdicts(&cells),
        ["holds", "fails", "fails", "holds", "holds", "fails"]
    );
}

#[test]
fn one_contest_a_cell_leaves_every_statement_unclear() {
    let short = |cell| Cell {
        contests: 1,
        ..cell
    };
    let cells: Vec<_> = as_the_paper_says().into_iter().map(short).collect();
    assert_eq!(verdicts(&cells), ["unclear"; 6]);
}

/// The difference's standard error is 30 / √99 = 3.0 ms, so its interval is 2 ± 6 ms.
#[test]
fn a_difference_within_the_noise_is_unclear() {
    let wobbly = Cell {
        wobble: 30.0,
        ..bucket(5.0).giving(102.0, 102.0, 1.0)
    };
    let (verdict, evidence) = Run::reported(&[cslag(80.0, 5.0), wobbly])
        .claim("bucket-slower")
        .unwrap();
    assert_eq!(verdict, "unclear");
    assert!(evidence.contains("= 2.0 [-4.0, 8.0]"), "{evidence}");
}

#[test]
fn nothing_applies_to_one_policy_that_the_paper_lacks() {
    let fifo = |level| Cell {
        policy: "fifo",
        ..bucket(level)
    };
    assert_eq!(verdicts(&[fifo(5.0), fifo(25.0)]), ["not-applicable"; 6]);
}

#[test]
fn one_level_allows_only_the_statements_that_need_no_second() {
    let no = "not-applicable";
    assert_eq!(
        verdicts(&as_the_paper_says()[3..]),
        ["holds", no, "holds", no, "holds", no]
    );
}

#[test]
fn one_player_allows_only_the_statements_on_mean_response() {
    let mut cells = as_the_paper_says();
    cells.iter_mut().for_each(|cell| cell.waits.truncate(1));
    let no = "not-applicable";
    assert_eq!(verdicts(&cells), ["holds", "holds", no, no, no, no]);
}

#[test]
fn players_at_one_delay_have_no_gap_to_judge() {
    let run = Run::reported(&[
        cslag(80.0, 2.0),
        cslag(150.0, 2.0).giving(130.0, 110.0, 1.0),
    ]);
    assert_eq!(run.claim("near-waits-longer").unwrap().0, "not-applicable");
}

#[test]
fn the_papers_statements_rest_on_the_first_setting_alone() {
    let at = |cell: Cell, delay| cell.varying("policy.sync_delay", delay, false);
    let run = Run::reported(&[
        at(cslag(80.0, 5.0), "59ms"),
        at(bucket(5.0).giving(110.0, 110.0, 1.0), "59ms"),
        at(cslag(80.0, 5.0).giving(120.0, 120.0, 1.0), "100ms"),
        at(bucket(5.0), "100ms"),
    ]);
    let (verdict, evidence) = run.claim("bucket-slower").unwrap();
    assert_eq!(verdict, "holds");
    assert!(evidence.contains("for policy.sync_delay = 59ms only"));
}

/// The middle value comes last and is far off, to show that it is not the one compared.
fn server_jitter(between_servers: bool, contests: u32, spread_at_most: f64) -> Option<String> {
    let cells = [("8ms", spread_at_most), ("0ms", 1.0), ("4ms", 30.0)].map(|(jitter, spread)| {
        Cell {
            contests,
            spread,
            ..cslag(150.0, 25.0)
        }
        .varying(JITTER, jitter, between_servers)
    });
    Some(Run::reported(&cells).claim("server-jitter-harmless")?.0)
}

#[test]
fn server_jitter_is_judged_between_its_smallest_and_largest_value() {
    assert_eq!(server_jitter(true, 100, 1.0).unwrap(), "holds");
    assert_eq!(server_jitter(true, 100, 9.0).unwrap(), "fails");
    assert_eq!(server_jitter(true, 5, 1.0).unwrap(), "unclear");
}

#[test]
fn jitter_on_a_players_path_says_nothing_of_jitter_between_servers() {
    assert_eq!(server_jitter(false, 100, 1.0), None);
    // The file's own value changes no path at all.
    let cells = [("0ms", true), ("8ms", false)]
        .map(|(jitter, spared)| cslag(150.0, 25.0).varying(JITTER, jitter, spared));
    assert_eq!(Run::reported(&cells).claim("server-jitter-harmless"), None);
}
