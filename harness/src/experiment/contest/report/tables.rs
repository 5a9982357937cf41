//! The CSV files of one run.

use fairlag_nodes::Span;

use super::cells::Cells;
use super::scored::{Fared, Scored};
use super::{Report, words};
use crate::report::{Field, Table, Verdict};
use crate::results::record::Setting;
use crate::score::Estimate;
use crate::score::columns::{self, Column, STANDING, SUMMARY};

/// A row under construction, in which each field stands beside its column's name.
#[derive(Clone, Default)]
pub struct Row(Vec<(String, Field)>);

impl Row {
    /// Begins with the columns that name a cell.
    pub fn of(scored: &Scored) -> Self {
        Self::default()
            .with("policy", &*scored.cell.policy)
            .with("budget_ms", scored.cell.budget.map(Span::millis))
            .with("max_delay_ms", scored.level().millis())
    }

    pub fn with(mut self, column: &str, field: impl Into<Field>) -> Self {
        self.0.push((column.to_owned(), field.into()));
        self
    }

    /// Columns for which `fields` runs short stay empty.
    fn with_all<T>(self, columns: &[Column<T>], fields: &[Field]) -> Self {
        let names = columns::names(columns).enumerate();
        names.fold(self, |row, (index, name)| {
            row.with(name, fields.get(index).cloned())
        })
    }

    /// The columns `{stem}_low{unit}` and `{stem}_high{unit}`.
    pub fn with_interval(self, stem: &str, unit: &str, estimate: Option<Estimate>) -> Self {
        self.with(&format!("{stem}_low{unit}"), estimate.map(|e| e.low))
            .with(&format!("{stem}_high{unit}"), estimate.map(|e| e.high))
    }

    /// A column for each of `keys`. Numbers stay numbers, and their unit joins the column's name.
    pub fn with_settings<'a>(
        self,
        keys: &[&Setting],
        value_of: impl Fn(&str) -> Option<&'a Setting>,
    ) -> Self {
        keys.iter().fold(self, |row, Setting { key, unit, .. }| {
            let unit = unit
                .to_lowercase()
                .replace('%', "percent")
                .replace('/', "_per_");
            let column = if unit.is_empty() {
                key.clone()
            } else {
                format!("{key}_{unit}")
            };
            let field =
                |setting: &Setting| setting.number.map_or((*setting.text).into(), Field::from);
            row.with(&column, value_of(key).map(field))
        })
    }

    /// A table with the columns of this row, so that one without rows still has its header.
    pub fn heading(self, rows: impl IntoIterator<Item = Self>) -> Table {
        let mut table = Table::new(self.0.into_iter().map(|(column, _)| column));
        for row in rows {
            table.push(row.0.into_iter().map(|(_, field)| field));
        }
        table
    }
}

pub fn value(estimate: Option<Estimate>) -> Option<f64> {
    estimate.map(|estimate| estimate.value)
}

/// Each table with its file's name.
pub fn all(report: &Report, verdicts: &[Verdict]) -> Vec<(&'static str, Table)> {
    let tables = Tables {
        cells: report.cells(),
        engine: words::engine(report.run.engine),
        keys: report.cells().first_settings(),
    };
    let with_studies = Tables {
        cells: report.cells.iter().chain(&report.studies).collect(),
        keys: tables.keys.clone(),
        ..tables
    };
    let mut all = vec![
        ("summary.csv", with_studies.summary()),
        ("fairness.csv", tables.fairness()),
        ("players.csv", tables.players()),
        ("teams.csv", tables.teams()),
        ("claims.csv", tables.claims(verdicts)),
    ];
    if report.cells[0].world.is_some() {
        all.push(("regions.csv", tables.regions()));
    }
    all
}

struct Tables<'a> {
    /// Never empty.
    cells: Cells<'a>,
    engine: &'static str,
    keys: Vec<&'a Setting>,
}

impl Tables<'_> {
    /// A row for each of each cell's `items`, closed by the columns that all such tables share.
    /// `row` gets no item when only its columns are wanted.
    fn per_cell<T>(
        &self,
        items: impl Fn(&Scored) -> Vec<T>,
        row: impl Fn(&Scored, Option<T>) -> Row,
    ) -> Table {
        let whole = |scored: &Scored, item| {
            row(scored, item)
                .with("engine", self.engine)
                .with_settings(&self.keys, |key| scored.setting(key))
        };
        let rows = self.cells.iter().flat_map(|scored| {
            items(scored)
                .into_iter()
                .map(|item| whole(scored, Some(item)))
        });
        whole(self.cells[0], None).heading(rows)
    }

    fn summary(&self) -> Table {
        self.per_cell(|_| vec![()], |scored, _| summary(scored))
    }

    fn fairness(&self) -> Table {
        let rates = |scored: &Scored| {
            let curve = scored.score.spreads.iter().flat_map(|spreads| {
                columns::thetas(spreads).map(|theta| (theta, spreads.rate(theta)))
            });
            curve.collect()
        };
        self.per_cell(rates, |scored, at| {
            let (theta, rate) = at.unzip();
            Row::of(scored)
                .with("theta_ms", theta.map(Span::millis))
                .with("rate", value(rate))
                .with("low", rate.map(|rate| rate.low))
                .with("high", rate.map(|rate| rate.high))
                .with("complete", scored.complete())
                .with("trust", scored.trust())
        })
    }

    fn players(&self) -> Table {
        let seats = |scored: &Scored| (0..scored.players.len()).collect();
        self.per_cell(seats, |scored, index: Option<usize>| {
            let seat = index.map(|index| &scored.cell.players[index]);
            let row = Row::of(scored)
                .with("player", seat.map(|seat| &*seat.name))
                .with("delay_ms", seat.map(|seat| seat.delay.millis()));
            standing(row, index.map(|index| &scored.players[index]))
                .with("team", seat.and_then(|seat| seat.team.as_deref()))
                .with("server", seat.map(|seat| &*seat.server))
                .with("cheats", seat.map(|seat| seat.cheats.to_string()))
                .with("trust", scored.trust())
        })
    }

    fn teams(&self) -> Table {
        let teams = |scored: &Scored| scored.teams.clone();
        self.per_cell(teams, |scored, team| {
            let (name, fared) = team.unzip();
            standing(Row::of(scored).with("team", name), fared.as_ref())
                .with("trust", scored.trust())
        })
    }

    fn regions(&self) -> Table {
        let regions = |scored: &Scored| (0..scored.cell.regions.len()).collect();
        self.per_cell(regions, |scored, index: Option<usize>| {
            let region = index.map(|index| &*scored.cell.regions[index].name);
            let score = scored
                .world
                .as_ref()
                .zip(index)
                .map(|(it, index)| &it.regions[index]);
            let mut killed = scored.done.killed.iter();
            let killed = killed.find(|it| it.region.is_some() && it.region.as_deref() == region);
            let response = score.and_then(|it| it.response);
            let spread = score.and_then(|it| it.median_spread);
            let accuracy = score.and_then(|it| it.pair_accuracy);
            Row::of(scored)
                .with("region", region)
                .with("contests", score.map(|it| it.contests))
                .with("response_mean_ms", value(response))
                .with_interval("response", "_ms", response)
                .with("response_p99_ms", score.and_then(|it| it.response_p99))
                .with("spread_p50_ms", value(spread))
                .with_interval("spread_p50", "_ms", spread)
                .with("pair_accuracy", value(accuracy))
                .with_interval("pair_accuracy", "", accuracy)
                .with("stopped_at_ms", killed.map(|it| it.after.millis()))
                .with(
                    "contests_after_kill",
                    score.and_then(|it| it.contests_after_kill),
                )
                .with("trust", scored.trust())
        })
    }

    fn claims(&self, verdicts: &[Verdict]) -> Table {
        let row = |verdict: &Verdict| {
            let judged_at = |key: &str| {
                let first = self.keys.iter().copied().find(|first| first.key == key);
                first.filter(|first| !super::verdicts::ranges_over(verdict, first))
            };
            Row::default()
                .with("id", verdict.id)
                .with("verdict", verdict.outcome.to_string())
                .with("evidence", verdict.evidence.join("; "))
                .with("engine", self.engine)
                .with_settings(&self.keys, judged_at)
        };
        row(&verdicts[0]).heading(verdicts.iter().map(row))
    }
}

fn standing(row: Row, fared: Option<&Fared>) -> Row {
    row.with_all(STANDING, fared.map_or(&[], |fared| &fared.fields))
}

fn summary(scored: &Scored) -> Row {
    let Scored {
        cell,
        done,
        summary,
        ..
    } = scored;
    // The columns up to `trust` come first in every release.
    let split = 1 + columns::names(SUMMARY)
        .take_while(|&name| name != "lost")
        .count();
    let mut row = Row::of(scored)
        .with_all(&SUMMARY[..split], &summary[..split])
        .with("disturbed", scored.disturbed)
        .with("trust", scored.trust())
        .with_all(&SUMMARY[split..], &summary[split..])
        .with_interval("spread_p50", "_ms", scored.median_spread)
        .with("cap", cell.cap.as_deref())
        .with("sync_delay_ms", cell.sync_delay.map(Span::millis))
        .with("physical_limit_ms", cell.physical_limit.map(Span::millis));
    for (source, lateness) in [
        ("timer", done.timer_lateness),
        ("engine", done.engine_lateness),
    ] {
        row = row
            .with(
                &format!("{source}_late_p50_ms"),
                lateness.map(|late| late.p50.millis()),
            )
            .with(
                &format!("{source}_late_p99_ms"),
                lateness.map(|late| late.p99.millis()),
            )
            .with(
                &format!("{source}_late_max_ms"),
                lateness.map(|late| late.max.millis()),
            );
    }
    let load = scored.world.as_ref().map(|world| &world.load);
    let killed = done.killed.iter().map(|killed| &*killed.node);
    row.with("lab_lost", done.lab_lost)
        .with("diverged", done.diverged)
        .with("killed", killed.collect::<Vec<_>>().join("; "))
        .with("players", cell.players.len())
        .with("study", cell.study.map(|study| study.to_string()))
        .with(
            "bytes_to_player_per_s",
            load.and_then(|it| it.bytes_to_player),
        )
        .with(
            "bytes_from_player_per_s",
            load.and_then(|it| it.bytes_from_player),
        )
        .with(
            "busiest_dgs_messages_per_s",
            load.and_then(|it| it.busiest_server_messages),
        )
        .with("cell", &*scored.name)
}
