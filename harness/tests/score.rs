//! `fairlag score` as its users run it.

use std::collections::HashMap;
use std::fs;
use std::process::Command;

use tempfile::TempDir;

/// Near is 5 ms from the server and Zoë is 25. She reacts in 150 ms, and loses to near's 160.
const DUEL: &str = "time_ns,event,player,action,update,stamp_ns
1000000000,send,near,place,,
1005000000,execute,near,place,target,1005000000
1010000000,receive,near,,target,
1030000000,receive,Zoë,,target,
1170000000,send,near,claim,target,
1175000000,execute,near,claim,gone,1175000000
1180000000,send,Zoë,claim,target,
1180000000,receive,near,,gone,
1200000000,receive,Zoë,,gone,
1205000000,execute,Zoë,claim,,1205000000
";

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
    directory: TempDir,
}

/// Scores the files, which are named `0.csv`, `1.csv` and so on.
fn score(files: &[impl AsRef<[u8]>], flags: &str) -> Outcome {
    let directory = TempDir::new().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_fairlag"));
    command.current_dir(&directory).arg("score");
    for (number, content) in files.iter().enumerate() {
        fs::write(directory.path().join(format!("{number}.csv")), content).unwrap();
        command.arg(format!("{number}.csv"));
    }
    let output = command.args(flags.split_whitespace()).output().unwrap();
    Outcome {
        status: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
        directory,
    }
}

impl Outcome {
    fn file(&self, name: &str) -> String {
        fs::read_to_string(self.directory.path().join(name)).unwrap()
    }

    fn table(&self, name: &str) -> Vec<HashMap<String, String>> {
        let text = self.file(name);
        csv::Reader::from_reader(text.as_bytes())
            .deserialize()
            .map(Result::unwrap)
            .collect()
    }

    /// Whether a printed line begins with these words, however they are spaced.
    fn prints(&self, words: &str) -> bool {
        let mut lines = self
            .stdout
            .lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + " ");
        lines.any(|line| line.starts_with(&format!("{words} ")))
    }

    #[track_caller]
    fn assert_is_the_duel(&self) {
        let lines = [
            "median spread (ms) 40.00",
            "mean response (ms) 20.00",
            "near 40.00",
            "Zoë -40.00",
            "lost actions 0",
        ];
        assert!(
            lines.iter().all(|line| self.prints(line)),
            "{}{}",
            self.stdout,
            self.stderr
        );
        assert_eq!(self.status, 0);
    }

    #[track_caller]
    fn assert_refused(&self, words: &[&str]) {
        assert!(
            words.iter().all(|word| self.stderr.contains(word)),
            "{}",
            self.stderr
        );
        assert_eq!((self.status, &*self.stdout), (2, ""));
    }
}

fn header_and_rows() -> (&'static str, Vec<&'static str>) {
    let (header, rows) = DUEL.split_once('\n').unwrap();
    (header, rows.lines().collect())
}

#[test]
fn out_holds_a_runs_columns_and_leaves_empty_what_a_log_cannot_know() {
    let outcome = score(&[DUEL], "--out out --team red=near --team blue=Zoë");
    let summary = outcome.file("out/summary.csv");
    assert!(summary.starts_with(
        "policy,budget_ms,max_delay_ms,contests,response_mean_ms,response_p99_ms,spread_p50_ms,\
         spread_p95_ms,pair_accuracy,fastest_wins,complete,late,dropped,lost,disturbed,trust,"
    ));
    assert!(
        summary.contains("\n,,,1,20,30,40,40,0,0,1,0,0,0,,,"),
        "{summary}"
    );
    let players = outcome.file("out/players.csv");
    assert!(
        players.starts_with(
            "policy,budget_ms,max_delay_ms,player,delay_ms,response_mean_ms,win_share,"
        )
    );
    assert!(players.contains("\n,,,near,,10,1,"), "{players}");
    for row in outcome.table("out/fairness.csv") {
        let fair = row["theta_ms"].parse::<f64>().unwrap() > 40.0;
        assert_eq!(row["rate"], if fair { "1" } else { "0" });
    }
    let red = &outcome.table("out/teams.csv")[1];
    assert_eq!((&*red["team"], &*red["head_start_ms"]), ("red", "40"));
    for figure in ["fairness", "players", "teams", "response"] {
        assert!(
            outcome
                .file(&format!("out/figures/{figure}.svg"))
                .contains("<svg")
        );
    }
}

#[test]
fn rows_may_come_in_any_order_from_several_files() {
    let (header, rows) = header_and_rows();
    let files: Vec<_> = rows
        .iter()
        .rev()
        .map(|row| format!("{header}\n{row}\n"))
        .collect();
    score(&files, "").assert_is_the_duel();
    score(&[files.join("\u{feff}")], "").assert_is_the_duel();
}

#[test]
fn files_as_people_save_them_give_the_clean_result() {
    let utf16 = format!("\u{feff}{}", DUEL.replace(',', "\t"));
    let semicolons = DUEL.replace(',', ";");
    let forms = [
        format!("\u{feff}{}", DUEL.replace('\n', "\r\n")),
        DUEL.replace('\n', "\r"),
        DUEL.replace('\n', "\n,,,,,\n\n"),
        DUEL.replace(',', " , ").replace("send", "SEND"),
        DUEL.replace(",\n", "\n").trim_end().to_owned(),
        format!("Playtest \"3, with bots\n\n{DUEL}"),
        DUEL.replace("time_ns,event", "Time (NS),\"Event\""),
        DUEL.replace("_ns", "_us")
            .replace("000,", ".000,")
            .replace("000\n", "\n"),
        semicolons
            .replace("_ns", " [ms]")
            .replace("000000;", ",0;")
            .replace("000000\n", ",0\n"),
        semicolons
            .replace("\n1", "\n1.")
            .replace("000000;", ".000.000;"),
    ];
    let utf16 = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for form in forms.map(String::into_bytes).into_iter().chain([utf16]) {
        let outcome = score(&[form], "");
        outcome.assert_is_the_duel();
        assert_eq!(outcome.stderr, "");
    }
}

#[test]
fn a_last_line_cut_anywhere_is_left_out_and_counted() {
    let last = header_and_rows().1.pop().unwrap();
    let stamped = DUEL.replace("gone,1175", "gone,1174");
    for missing in 2..=last.len() {
        let outcome = score(&[&stamped.as_bytes()[..DUEL.len() - missing]], "");
        assert!(
            outcome.stderr.contains("0.csv:11: left out 1 last line"),
            "{missing}: {}",
            outcome.stderr
        );
        assert!(outcome.prints("lost actions 1"));
    }
}

#[test]
fn a_whole_last_line_needs_no_newline() {
    let (header, mut rows) = header_and_rows();
    for _ in 0..rows.len() {
        rows.rotate_left(1);
        let outcome = score(&[format!("{header}\n{}", rows.join("\n"))], "");
        outcome.assert_is_the_duel();
        assert_eq!(outcome.stderr, "");
    }
}

#[test]
fn a_cut_in_an_optional_last_column_shows_against_the_rows_before() {
    for (column, before, whole, cut) in [
        ("order", "99", "100", "10"),
        ("order", "99", "100", ""),
        ("won", "0", "1", ""),
        ("won", "false", "true", "tr"),
        ("team", "red", "blue", "re"),
    ] {
        let header = format!("time_ns,event,player,action,update,{column}");
        let rows = format!("{header}\n5,execute,a,1,,{before}\n5,execute,b,1,,");
        let is_cut = |last: &str| score(&[rows.clone() + last], "").stderr.contains("cut off");
        assert_eq!((is_cut(whole), is_cut(cut)), (false, true), "{column}");
    }
}

#[test]
fn an_unmarked_loser_may_end_the_file() {
    let rows = "time_ns,event,player,action,update,won\n5,execute,a,1,,1\n5,execute,b,1,,";
    let outcome = score(&[rows], "");
    assert!(outcome.prints("b") && !outcome.stderr.contains("cut off"));
}

#[test]
fn comments_are_skipped_but_a_bad_row_of_a_player_named_like_one_is_not() {
    score(&[format!("{DUEL}# the end, at last\n")], "").assert_is_the_duel();
    let rows = "player,time_ns,event,action,update\n#1,5,sned,1,\n";
    score(&[rows], "").assert_refused(&["0.csv:2:", "\"sned\""]);
}

#[test]
fn too_many_players_are_refused() {
    let rows: String = (0..=100_000).map(|n| format!("0,drop,{n},1\n")).collect();
    let outcome = score(&[format!("{}\n{rows}", header_and_rows().0)], "");
    outcome.assert_refused(&["0.csv:100002:", "more than 100000 players"]);
}

#[test]
fn the_documented_example_gives_the_head_start_that_it_states() {
    let page = include_str!("../../docs/event-log.md");
    let example = page.split("```").nth(1).unwrap().strip_prefix("csv\n");
    let outcome = score(&[example.unwrap()], "");
    assert!(outcome.prints("ann 40.00"), "{}", outcome.stdout);
    assert_eq!(outcome.stderr, "");
}

#[test]
fn a_bad_cell_is_refused_with_its_line_value_and_remedy() {
    let cases = [
        (
            "1030000000",
            "1.03E+09",
            ["0.csv:5:", "\"1.03E+09\"", "spreadsheet"],
        ),
        (
            "1030000000",
            "soon",
            ["0.csv:5:", "\"soon\"", "not a number"],
        ),
        (
            "receive,Zoë,,t",
            "recv,Zoë,,t",
            ["0.csv:5:", "\"recv\"", "or receive"],
        ),
        (
            "Zoë,,target",
            ",,target",
            ["0.csv:5:", "player", "fill it in"],
        ),
        (
            "Zoë,,target",
            "\"Zoë,,target",
            ["0.csv:5:", "quotation mark", "close"],
        ),
        (
            "Zoë,,target,",
            "Zoë,,target,,x",
            ["0.csv:5:", "\"x\"", "quotes"],
        ),
        ("time_ns", "time", ["0.csv:1:", "\"time\"", "time_ms"]),
        ("stamp_ns", "stamp", ["0.csv:1:", "\"stamp\"", "stamp_ms"]),
        (
            "update",
            "object",
            ["0.csv:1:", "no update column", "write time_ns"],
        ),
        (
            "time_ns",
            "1,send,a,1,,\ntime_ns",
            ["0.csv:1:", "above the header", "line 2"],
        ),
    ];
    for (good, bad, words) in cases {
        score(&[DUEL.replace(good, bad)], "").assert_refused(&words);
    }
}

#[test]
fn blank_lines_and_titles_count_in_line_numbers() {
    let text = format!("Title\n{}", DUEL.replace("1030000000", "\n\nsoon")).replace('\n', "\r\n");
    score(&[text], "").assert_refused(&["0.csv:8:"]);
}

#[test]
fn text_that_is_not_utf8_is_refused() {
    let latin1: Vec<_> = DUEL.chars().map(|letter| letter as u8).collect();
    score(&[latin1], "").assert_refused(&["0.csv:5:", "UTF-8"]);
}

#[test]
fn a_log_without_events_is_refused_but_one_empty_file_is_not() {
    score(&[header_and_rows().0], "").assert_refused(&["0.csv", "no player's events"]);
    let outcome = score(&[DUEL, ""], "");
    outcome.assert_is_the_duel();
    assert!(outcome.stderr.contains("1.csv is empty"));
}

#[test]
fn an_effect_before_its_cause_suggests_separate_clocks() {
    let behind = DUEL
        .replace("1030000000", "30000000")
        .replace("1180000000,send", "180000000,send")
        .replace("1200000000", "200000000");
    score(&[&behind], "").assert_refused(&["0.csv:5:", "975ms before", "--clocks separate"]);
    let outcome = score(&[&behind], "--clocks separate");
    assert!(
        outcome.prints("near 40.00") && outcome.prints("mean response to own actions (ms) 10.00")
    );
    let ahead = DUEL.replace("1180000000,send", "1280000000,send");
    score(&[ahead], "").assert_refused(&["0.csv:11:", "--clocks separate"]);
}

#[test]
fn thresholds_set_the_exit_status() {
    for (flags, status) in [
        ("--min-pair-accuracy 0.9", 1),
        ("--min-fastest-wins 0 --min-complete 1 --min-contests 1", 0),
        (
            "--max-spread-p95 40ms --max-head-start 0.04s --max-response-mean 20ms",
            0,
        ),
        ("--max-spread-p50 39.999ms", 1),
        ("--max-response-p99 29ms", 1),
        ("--min-fairness-rate 1 --theta 41ms", 0),
        ("--min-fairness-rate 1 --theta 40ms", 1),
        ("--min-pair-accuracy 90", 2),
        ("--max-head-start 5", 2),
    ] {
        assert_eq!(score(&[DUEL], flags).status, status, "{flags}");
    }
}

#[test]
fn an_undefined_measure_meets_no_threshold() {
    let outcome = score(&[DUEL.replace("Zoë", "near")], "--min-pair-accuracy 0");
    assert!(outcome.prints("--min-pair-accuracy 0 - undefined"));
    assert_eq!(outcome.status, 1);
}

#[test]
fn teams_come_from_a_column_and_must_name_real_players_once() {
    let with_teams = DUEL
        .replace("stamp_ns", "stamp_ns,team")
        .replace("place,,", "place,,,red");
    assert!(score(&[&with_teams], "").prints("red 40.00"));
    let turncoat = with_teams.replace("near,,gone,", "near,,gone,,blue");
    score(&[turncoat], "").assert_refused(&["0.csv:9:", "\"blue\"", "one team"]);
    score(&[DUEL], "--team red=naer").assert_refused(&["\"naer\""]);
    score(&[DUEL], "--team red=near --team blue=near").assert_refused(&["both"]);
}

#[test]
fn names_stay_text() {
    let outcome = score(
        &[DUEL.replace("near", "=1+1").replace("Zoë", "<b>")],
        "--out out --team ../x=<b>",
    );
    assert_eq!(outcome.table("out/players.csv")[1]["player"], "'=1+1");
    let figure = outcome.file("out/figures/players.svg");
    assert!(figure.contains("&lt;b&gt;") && !figure.contains("<b>"));
    assert_eq!(fs::read_dir(&outcome.directory).unwrap().count(), 2);
}

#[test]
fn a_file_beyond_the_size_limit_is_refused_unread() {
    let huge = tempfile::NamedTempFile::new().unwrap();
    huge.as_file().set_len(5 << 30).unwrap();
    score(&[DUEL], huge.path().to_str().unwrap()).assert_refused(&["limit of 4096 MiB"]);
}

#[test]
fn single_spaces_part_columns_if_no_empty_cell_is_hidden() {
    let spaced = DUEL.replace(',', " ");
    assert_eq!(score(&[&spaced], "").stdout, score(&[DUEL], "").stdout);
    for (doubtful, cause) in [
        (
            spaced.replace("near place  ", "near place"),
            "0.csv:2: spaces part this line into 4",
        ),
        (
            spaced.replace("Zoë", "Zoë B"),
            "0.csv:5: spaces part this line into 7",
        ),
        (
            spaced.replace(' ', "  "),
            "0.csv:1: columns lined up with spaces",
        ),
    ] {
        let outcome = score(&[doubtful], "");
        assert_eq!(outcome.status, 2);
        assert!(outcome.stderr.contains(cause), "{}", outcome.stderr);
    }
}

#[test]
fn stamps_that_were_never_set_are_refused_and_those_in_another_unit_noted() {
    let later = "3000000000,send,near,more,,\n3005000000,execute,near,more,,3005000000\n";
    let stamped = |change: fn(&str) -> String| {
        let line = |line: &str| match line.rsplit_once(',').filter(|_| line.contains("execute")) {
            Some((row, stamp)) => format!("{row},{}\n", change(stamp)),
            None => format!("{line}\n"),
        };
        score(
            &[String::from_iter(
                DUEL.lines().chain(later.lines()).map(line),
            )],
            "",
        )
    };
    let unset = stamped(|_| "0".to_owned());
    assert!(unset.status == 2 && unset.stderr.contains("the same stamp"));
    let scaled = stamped(|it| format!("{it}000"));
    assert!(
        scaled.stderr.contains("1000 times as long"),
        "{}",
        scaled.stderr
    );
}

#[test]
fn a_log_with_only_a_header_is_named_and_players_fails_without_its_player() {
    let header = header_and_rows().0;
    for silent in [header.to_owned(), format!("{header}\n# connecting\n")] {
        let outcome = score(&[DUEL, &silent], "--players near,Zoë");
        outcome.assert_is_the_duel();
        assert!(outcome.stderr.contains("1.csv has a header but no events"));
    }
    let outcome = score(
        &[DUEL, header],
        "--players near,Zoë,cy --team red=cy --out out",
    );
    assert_eq!(outcome.status, 1);
    assert!(outcome.prints("--players (3 named) 2 missed"));
    for words in ["--players names \"cy\"", "not met: --players"] {
        assert!(outcome.stderr.contains(words), "{}", outcome.stderr);
    }
    let cy = &outcome.table("out/players.csv")[1];
    assert_eq!((&*cy["player"], &*cy["participation"]), ("cy", "0"));
    assert_eq!(score(&[DUEL], "--players near,").status, 2);
}

#[test]
fn a_player_who_misses_contests_is_named_everywhere_and_is_not_simply_level() {
    let mut log = "time_ms,event,player,action,update\n".to_owned();
    for round in 0..10 {
        let at = round * 1000;
        for (player, reaction) in [("ann", 200), ("bob", 210), ("cy", 220)] {
            if player != "cy" || round < 6 {
                let (sent, ran) = (at + reaction, at + reaction + 10);
                log += &format!(
                    "{at},receive,{player},,{round}\n{sent},send,{player},{round},{round}\n\
                     {ran},execute,{player},{round},\n"
                );
            }
        }
    }
    let outcome = score(
        &[&log],
        "--min-complete 1 --min-participation 0.9 --out out",
    );
    assert_eq!(outcome.status, 1);
    assert!(outcome.prints("--min-participation 0.9 0.6 missed"));
    assert!(outcome.prints("ann 0.00 0.00 to 0.00 level"));
    assert!(outcome.prints("cy 0.00 0.00 to 0.00 misses contests, else level"));
    assert!(outcome.stderr.contains("under 0.9 for cy (0.60)"));
    assert!(
        outcome
            .file("out/report.html")
            .contains("cy entered only 60.0%")
    );
    assert_eq!(outcome.table("out/summary.csv")[0]["participation"], "0.6");
    let players = outcome.table("out/players.csv");
    let shares = players.iter().map(|row| &row["participation"]);
    assert_eq!(Vec::from_iter(shares), ["1", "1", "0.6"]);
    assert_eq!(score(&[&log], "--min-participation 0.6").status, 0);
}

#[test]
fn times_with_an_exponent_are_read_when_they_have_every_digit() {
    let log = "time_ms,event,player,action,update\n0E+00,send,a,1,\n2.5E+00,execute,a,1,u\n\
               5.5E+00,receive,a,,u\n1.005E+02,send,a,2,\n1.03E+02,execute,a,2,v\n1.1E+02,receive,a,,v\n";
    assert!(score(&[log], "").prints("mean response (ms) 7.50"));
}
