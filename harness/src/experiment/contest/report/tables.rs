//! The CSV files of one run.

use anyhow::Result;
use fairlag_nodes::Span;
use fairlag_score::columns::{self, STANDING, SUMMARY};
use fairlag_score::table::Table;
use fairlag_score::{Estimate, PlayerSummary, Repeats, Summary};

use super::groups::Group;
use super::scored::Scored;
use super::verdicts::Verdicts;
use super::{Report, Tables};
use crate::report::Verdict;
use crate::sweep::{Row, value, without_repeat};
use crate::topology::word_for;

pub fn save(tables: &Tables, report: &Report, verdicts: &Verdicts) -> Result<()> {
    let (cells, all) = (&report.cells(), &report.cells_and_studies());
    let up_to = |count: fn(&Scored) -> usize| move |it: &Scored| (0..count(it)).collect();
    tables.per_cell("summary.csv", all, up_to(|_| 1), pooled)?;
    if cells.repeats().is_some() {
        tables.per_cell("repeats.csv", all, up_to(|it| it.repeats.len()), repeat)?;
    }
    tables.per_cell("fairness.csv", cells, rates, rate)?;
    tables.per_cell("players.csv", cells, players, player)?;
    tables.per_cell("teams.csv", cells, |it| it.teams.read(), team)?;
    tables.per_cell("wins.csv", cells, groups, group)?;
    if cells[0].world.is_some() {
        tables.per_cell(
            "regions.csv",
            cells,
            up_to(|it| it.cell.regions.len()),
            region,
        )?;
    }
    tables.write("claims.csv", &claims(report, verdicts))
}

fn pooled(scored: &Scored, _: Option<usize>) -> Row {
    summary(scored, |row| match scored.repeats.len() {
        0 => row.with("cell", &*scored.name),
        repeats => row
            .with("cell", format!("{}-r*", without_repeat(&scored.name)))
            .with("repeats", repeats),
    })
}

fn repeat(scored: &Scored, index: Option<usize>) -> Row {
    let play = &scored.plays()[index.unwrap_or_default()];
    summary(play, |row| {
        row.with("cell", &*play.name)
            .with("repeat", play.cell.repeat.map(|it| u64::from(it.number)))
            .with("seed", play.cell.repeat.map(|it| it.seed))
    })
}

fn rates(scored: &Scored) -> Vec<(Span, Estimate)> {
    let thetas = columns::thetas(Repeats(&scored.spreads.read()).widest());
    let rate = scored.rate();
    thetas.map_while(|it| Some((it, rate(it)?))).collect()
}

fn rate(scored: &Scored, at: Option<(Span, Estimate)>) -> Row {
    let (theta, rate) = at.unzip();
    (scored.row().with("theta_ms", theta.map(Span::millis)))
        .with("rate", value(rate))
        .with("low", rate.map(|rate| rate.low))
        .with("high", rate.map(|rate| rate.high))
        .with("complete", scored.complete())
        .with("trust", scored.trust())
}

fn players(scored: &Scored) -> Vec<(usize, PlayerSummary)> {
    scored.players.read().into_iter().enumerate().collect()
}

fn player(scored: &Scored, player: Option<(usize, PlayerSummary)>) -> Row {
    let (seat, standing) = player
        .map(|(index, standing)| (&scored.seats[index], standing))
        .unzip();
    let standing = standing.unwrap_or_default();
    (scored.row().with("player", seat.map(|seat| &*seat.name)))
        .with("delay_ms", seat.map(|seat| seat.delay.millis()))
        .with_all(STANDING, &standing)
        .with("team", seat.and_then(|seat| seat.team.as_deref()))
        .with("server", seat.map(|seat| &*seat.server))
        .with("cheats", seat.map(|seat| seat.cheats.to_string()))
        .with("trust", scored.trust())
        .with("participation", standing.participation)
}

fn team(scored: &Scored, team: Option<(String, PlayerSummary)>) -> Row {
    let (name, standing) = team.unwrap_or_default();
    (scored.row().with("team", name))
        .with_all(STANDING, &standing)
        .with("trust", scored.trust())
        .with("participation", standing.participation)
}

fn groups(scored: &Scored) -> Vec<Group> {
    let groups = scored.groups.read();
    [groups.few_by_delay(), &groups.by_server].concat()
}

fn group(scored: &Scored, group: Option<Group>) -> Row {
    let group = group.unwrap_or_default();
    (scored.row().with("server", group.server))
        .with("from_delay_ms", group.delays.0.millis())
        .with("to_delay_ms", group.delays.1.millis())
        .with("players", group.players)
        .with_estimate("win_share", "", group.wins)
        .with("quickest_share", group.due)
        .with_estimate("excess", "", group.excess)
        .with("trust", scored.trust())
}

fn region(scored: &Scored, index: Option<usize>) -> Row {
    let name = index.map(|index| &*scored.cell.regions[index].name);
    let region = index.and_then(|it| scored.world.as_ref()?.regions.get(it));
    let killed =
        (scored.done.killed.iter()).find(|it| name.is_some() && it.region.as_deref() == name);
    let summary = region.map(|it| &it.summary);
    let of = |measure: fn(&Summary) -> Option<Estimate>| summary.and_then(measure);
    let after_kill = region.and_then(|it| it.contests_after_kill);
    let response = of(Summary::mean_response);
    (scored.row().with("region", name))
        .with("contests", summary.map(|it| it.contests))
        .with("response_mean_ms", value(response))
        .with_interval("response", "_ms", response)
        .with("response_p99_ms", summary.and_then(|it| it.response_p99))
        .with_estimate("spread_p50", "_ms", of(|it| it.median_spread))
        .with_estimate("pair_accuracy", "", of(|it| it.pair_accuracy))
        .with("stopped_at_ms", killed.map(|it| it.after.millis()))
        .with("contests_after_kill", after_kill)
        .with("trust", scored.trust())
}

fn claims(report: &Report, verdicts: &Verdicts) -> Table {
    let keys = report.cells().first_settings();
    let row = |verdict: &Verdict| {
        let judged_at = |key: &str| {
            let first = keys.iter().copied().find(|first| first.key == key);
            first.filter(|first| !super::verdicts::ranges_over(verdict, first))
        };
        Row::default()
            .with("id", &*verdict.id)
            .with("verdict", verdict.outcome.to_string())
            .with("evidence", Vec::from_iter(verdict.findings()).join("; "))
            .with("engine", word_for(&report.run.engine))
            .with_settings(&keys, judged_at)
    };
    row(&verdicts.paper[0]).heading(verdicts.all().map(row))
}

/// `locate` adds the columns that say where the cell is saved.
fn summary(scored: &Scored, locate: impl Fn(Row) -> Row) -> Row {
    let (cell, done, summary) = (&scored.cell, &scored.done, &scored.summary);
    // The columns up to `trust` come first in every release.
    let split = 1 + columns::names(SUMMARY)
        .take_while(|&name| name != "lost")
        .count();
    let row = scored
        .row()
        .with_all(&SUMMARY[..split], summary)
        .with("disturbed", scored.disturbed)
        .with("trust", scored.trust())
        .with_all(&SUMMARY[split..], summary)
        .with_interval("spread_p50", "_ms", scored.median_spread())
        .with("cap", cell.cap.as_deref())
        .with("sync_delay_ms", cell.sync_delay.map(Span::millis))
        .with("physical_limit_ms", cell.physical_limit.map(Span::millis));
    let load = scored.world.as_ref().map(|it| it.load).unwrap_or_default();
    let killed = done.killed.iter().map(|killed| &*killed.node);
    let row = row
        .with_lateness(done)
        .with("diverged", done.diverged)
        .with("killed", killed.collect::<Vec<_>>().join("; "))
        .with("players", scored.seats.len())
        .with("study", cell.study.map(|study| study.to_string()))
        .with("bytes_to_player_per_s", load.bytes_to_player)
        .with("bytes_from_player_per_s", load.bytes_from_player)
        .with("busiest_dgs_messages_per_s", load.busiest_server_messages);
    locate(row)
        .with("participation", summary.participation)
        .with("noisy_because", scored.noise.join("; "))
}
