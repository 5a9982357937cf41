//! What `fairlag score` prints.

use fairlag_nodes::Span;
use fairlag_score::table::{Field, Table, fixed};
use fairlag_score::{Clocks, Estimate, Mean, Score, Standing, is_low_participation};

/// The most players or teams in a printed table or a figure.
const MOST_SHOWN: usize = 40;

pub const HEAD_START: &str = "With a head start of 10 ms one can react 10 ms more slowly than the average rival and draw level.";

pub fn text(score: &Score, clocks: Clocks) -> String {
    let mut text = measures(score, clocks).to_string();
    for (side, own) in [("player", &score.players), ("team", &score.teams)] {
        if !own.is_empty() {
            text += &format!("\n{}", standings(side, own, clocks));
            text.extend(omission(side, own).map(|sentence| sentence + "\n"));
        }
    }
    format!("{text}\n{HEAD_START}\n")
}

/// On separate clocks a response time covers less, and its name must say so.
pub fn response_name(clocks: Clocks) -> &'static str {
    match clocks {
        Clocks::Shared => "response",
        Clocks::Separate => "response to own actions",
    }
}

/// From the most favoured to the least. Of too many, those at either end.
pub fn ranked(standings: &[Standing]) -> Vec<&Standing> {
    let head_start = |standing: &Standing| standing.head_start.map_or(0.0, |e| e.value);
    let mut ranked: Vec<_> = standings.iter().collect();
    ranked.sort_by(|a, b| head_start(b).total_cmp(&head_start(a)));
    if ranked.len() > MOST_SHOWN {
        ranked.drain(MOST_SHOWN / 2..standings.len() - MOST_SHOWN / 2);
    }
    ranked
}

/// Says so if [`ranked`] leaves some out.
pub fn omission(side: &str, standings: &[Standing]) -> Option<String> {
    let all = standings.len();
    (all > MOST_SHOWN)
        .then(|| format!("Of {all} {side}s, the {MOST_SHOWN} most and least favoured are shown."))
}

pub fn measures(score: &Score, clocks: Clocks) -> Table {
    let mut table = Table::new(["measure", "value", "95% interval"]);
    let mut row =
        |name: &str, [value, interval]: [Field; 2]| table.push([name.into(), value, interval]);
    let count = |count: usize| [count.into(), "".into()];
    let millis = |value: Option<f64>| [Field::fixed(value, 2), "".into()];
    let response = response_name(clocks);
    row("contests", count(score.contests.len()));
    row("pair accuracy", estimate(score.pair_accuracy, 3));
    row("fastest wins", estimate(score.fastest_wins, 3));
    row("median spread (ms)", millis(score.spread_p50));
    row("p95 spread (ms)", millis(score.spread_p95));
    for theta in [1, 10, 100].map(Span::from_millis) {
        let rate = score.spreads.as_ref().map(|spreads| spreads.rate(theta));
        row(&format!("fairness rate at {theta}"), estimate(rate, 3));
    }
    row("complete", estimate(score.complete, 3));
    row(
        "least participation",
        [Field::fixed(score.participation(), 3), "".into()],
    );
    let mean = score.response.as_ref().map(|all| all.mean.estimate());
    row(&format!("mean {response} (ms)"), estimate(mean, 2));
    row(
        &format!("p99 {response} (ms)"),
        millis(score.response.as_ref().map(|all| all.p99)),
    );
    row(
        "mean resolution (ms)",
        estimate(score.resolution.as_ref().map(Mean::estimate), 2),
    );
    row("late actions", count(score.late));
    row("dropped actions", count(score.dropped));
    row("lost actions", count(score.lost));
    table
}

pub fn standings(side: &str, standings: &[Standing], clocks: Clocks) -> Table {
    let response = format!("{} (ms)", response_name(clocks));
    let mut table = Table::new([
        side,
        "head start (ms)",
        "95% interval",
        "stands",
        "wins",
        "95% interval",
        "quickest",
        &response,
        "participation",
    ]);
    for standing in ranked(standings) {
        let [head_start, head_start_interval] = estimate(standing.head_start, 2);
        let [wins, wins_interval] = estimate(standing.win_share, 3);
        let response = standing
            .response
            .as_ref()
            .map(|own| own.mean.estimate().value);
        table.push([
            standing.name.as_str().into(),
            head_start,
            head_start_interval,
            stands_if_present(standing).into(),
            wins,
            wins_interval,
            Field::fixed(standing.quickest_share, 3),
            Field::fixed(response, 2),
            Field::fixed(standing.participation, 3),
        ]);
    }
    table
}

/// A head start says nothing of the contests that were missed.
fn stands_if_present(standing: &Standing) -> Option<String> {
    let misses = standing.participation.is_some_and(is_low_participation);
    match (standing.head_start.map(stands), misses) {
        (Some(word), true) => Some(format!("misses contests, else {word}")),
        (None, true) => Some("misses contests".to_owned()),
        (word, false) => word.map(str::to_owned),
    }
}

pub fn stands(head_start: Estimate) -> &'static str {
    // Half of the last digit shown.
    const LEVEL: f64 = 0.005;
    match head_start {
        Estimate { low, .. } if low >= LEVEL => "favoured",
        Estimate { high, .. } if high <= -LEVEL => "held back",
        Estimate { low, high, .. } if -LEVEL < low && high < LEVEL => "level",
        _ => "unclear",
    }
}

fn estimate(estimate: Option<Estimate>, decimals: usize) -> [Field; 2] {
    let interval = estimate.and_then(|estimate| estimate.interval());
    let interval = interval
        .map(|(low, high)| format!("{} to {}", fixed(low, decimals), fixed(high, decimals)));
    [
        Field::fixed(estimate.map(|e| e.value), decimals),
        interval.into(),
    ]
}
