//! The CSV files of a scored log. They have a run's columns, empty where a log cannot know.

use std::iter::repeat_n;

use fairlag_score::columns::{self, STANDING, SUMMARY};
use fairlag_score::table::{Field, Table};
use fairlag_score::{Clocks, PlayerSummary, Score, Summary};

/// The columns that name a run's cell.
const CELL: [&str; 3] = ["policy", "budget_ms", "max_delay_ms"];

/// Each table with its file's name.
pub fn all(score: &Score, clocks: Clocks) -> [(&'static str, Table); 4] {
    let clocks = match clocks {
        Clocks::Shared => "shared",
        Clocks::Separate => "separate",
    };
    [
        ("summary.csv", summary(score, clocks)),
        ("fairness.csv", fairness(score)),
        ("players.csv", players(score, clocks)),
        ("teams.csv", teams(score, clocks)),
    ]
}

fn summary(score: &Score, clocks: &str) -> Table {
    let mut names: Vec<_> = columns::names(SUMMARY).collect();
    let mut fields = columns::fields(SUMMARY, &Summary::of(score));
    let after_lost = 1 + names.iter().take_while(|&&name| name != "lost").count();
    names.splice(after_lost..after_lost, ["disturbed", "trust"]);
    fields.splice(after_lost..after_lost, repeat_n(Field::Empty, 2));
    names.extend(["clocks", "participation"]);
    fields.extend([clocks.into(), score.participation().into()]);
    table(names, [fields])
}

fn fairness(score: &Score) -> Table {
    let complete = score.complete.map(|share| share.value);
    let rows = score.spreads.iter().flat_map(|spreads| {
        columns::thetas(spreads.widest()).map(move |theta| {
            let rate = spreads.rate(theta);
            let numbers = [theta.millis(), rate.value, rate.low, rate.high];
            numbers
                .map(Field::from)
                .into_iter()
                .chain([complete.into()])
        })
    });
    table(["theta_ms", "rate", "low", "high", "complete"], rows)
}

fn players(score: &Score, clocks: &str) -> Table {
    let names = ["player", "delay_ms"]
        .into_iter()
        .chain(columns::names(STANDING));
    let rows = score.players.iter().map(|player| {
        [player.name.as_str().into(), Field::Empty]
            .into_iter()
            .chain(columns::fields(STANDING, &PlayerSummary::of(player)))
            .chain([
                player.team.as_deref().into(),
                clocks.into(),
                player.participation.into(),
            ])
    });
    table(names.chain(["team", "clocks", "participation"]), rows)
}

fn teams(score: &Score, clocks: &str) -> Table {
    let names = ["team"].into_iter().chain(columns::names(STANDING));
    let rows = score.teams.iter().map(|team| {
        let name = [team.name.as_str().into()].into_iter();
        name.chain(columns::fields(STANDING, &PlayerSummary::of(team)))
            .chain([clocks.into(), team.participation.into()])
    });
    table(names.chain(["clocks", "participation"]), rows)
}

fn table(
    names: impl IntoIterator<Item = &'static str>,
    rows: impl IntoIterator<Item = impl IntoIterator<Item = Field>>,
) -> Table {
    let mut table = Table::new(CELL.into_iter().chain(names));
    for row in rows {
        table.push(repeat_n(Field::Empty, CELL.len()).chain(row));
    }
    table
}
