//! The tables of a peer-to-peer run.

use fairlag_nodes::Time;
use fairlag_score::table::{Field, Table};

use super::load::{DOWNLOAD, EVENTS, Load, UPLOAD};
use super::measured::Measured;
use super::recovery::{BIN, Bin, Effect, Harm};
use super::response::Response;
use super::rings::Hops;
use super::verdicts::Verdicts;
use super::{Cells, Play};
use crate::experiment::sma::invariants::{Findings, Violation};
use crate::sweep::words;
use crate::topology::word_for;

/// A column's name, and how to fill it from a play and one of its items.
type Column<T> = (&'static str, fn(&Play, T) -> Field);

const NAMING: [Column<()>; 8] = [
    ("design", |it, ()| (&*it.spec.design).into()),
    ("study", |it, ()| it.spec.study.word().into()),
    ("side", |it, ()| u64::from(it.spec.side).into()),
    ("players", |it, ()| it.players().into()),
    ("repeat", |it, ()| u64::from(it.spec.repeat).into()),
    ("varied", |it, ()| words::settings(&it.varied).into()),
    ("engine", |it, ()| word_for(&it.spec.engine).into()),
    ("trust", |it, ()| trust(it)),
];

/// A row for each of each play's `items`.
fn table<'a, T: Copy, I: IntoIterator<Item = T>>(
    cells: &Cells<'a>,
    items: impl Fn(&'a Play) -> I,
    columns: &[Column<T>],
) -> Table {
    let mut table = Table::new(
        NAMING
            .iter()
            .map(|it| it.0)
            .chain(columns.iter().map(|it| it.0)),
    );
    for &cell in cells.iter() {
        for item in items(cell) {
            let naming = NAMING.iter().map(|it| it.1(cell, ()));
            table.push(naming.chain(columns.iter().map(|it| it.1(cell, item))));
        }
    }
    table
}

fn trust(cell: &Play) -> Field {
    match cell.is_strained() {
        true => "strained".into(),
        false => cell.trust().into(),
    }
}

fn seconds(cell: &Measured, at: Time) -> Field {
    ((at - cell.spec.measure_start).millis() / 1e3).into()
}

pub fn all(cells: &Cells, verdicts: &Verdicts) -> Vec<(&'static str, Table)> {
    let games = cells.only(|it| it.hops.is_none());
    let mut claims = Table::new(["id", "verdict", "evidence", "source"]);
    for (source, verdicts) in [("paper", &verdicts.papers), ("ours", &verdicts.ours)] {
        for it in verdicts {
            let row = [
                it.id.clone(),
                it.outcome.to_string(),
                it.evidence.join("; "),
                source.to_owned(),
            ];
            claims.push(row.map(Field::from));
        }
    }
    vec![
        ("summary.csv", summary(&games)),
        ("response.csv", response(&games)),
        ("load.csv", load(&games.only(|it| it.has_loads()))),
        ("faults.csv", faults(cells)),
        ("timeline.csv", timeline(cells)),
        ("hops.csv", hops(cells)),
        ("violations.csv", violations(cells)),
        ("claims.csv", claims),
    ]
}

fn summary(cells: &Cells) -> Table {
    let columns: &[Column<Option<&Findings>>] = &[
        ("delay_ms", |it, _| it.spec.delay.millis().into()),
        ("never_played", |it, _| it.never_played.into()),
        ("actions", |it, _| it.actions.into()),
        ("unacknowledged", |it, _| it.unacknowledged.into()),
        ("view_changes", |it, found| {
            found.map(|_| it.view_changes).into()
        }),
        ("lossy_commits", |_, it| {
            it.map(|it| it.lossy_commits).into()
        }),
        ("lost", |it, _| it.lost.len().into()),
        ("violations", |_, it| {
            it.map(|it| it.violations.len()).into()
        }),
        ("settled", |_, it| {
            it.map(|it| if it.has_settled { "yes" } else { "no" })
                .into()
        }),
        ("events_max_over_mean", |it, _| it.imbalance(EVENTS).into()),
        ("upload_max_over_mean", |it, _| it.imbalance(UPLOAD).into()),
        ("managers_over_others", |it, _| it.managers_burden().into()),
        ("busiest_peer_events_per_s", |it, _| {
            it.at_busiest_peer(EVENTS).into()
        }),
        ("median_peer_events_per_s", |it, _| {
            it.at_median_peer(EVENTS).into()
        }),
        ("server_events_per_s", |it, _| it.at_server(EVENTS).into()),
        ("busiest_peer_mbit_s", |it, _| {
            it.at_busiest_peer(UPLOAD).into()
        }),
        ("median_peer_mbit_s", |it, _| {
            it.at_median_peer(UPLOAD).into()
        }),
        ("server_mbit_s", |it, _| it.at_server(UPLOAD).into()),
        ("server_in_mbit_s", |it, _| it.at_server(DOWNLOAD).into()),
        ("server_npc_events_per_s", |it, _| {
            it.server_npc_events().into()
        }),
        ("server_saves_per_s", |it, _| it.server_saves().into()),
        ("false_suspicions", |it, _| it.false_suspicions.into()),
        ("crossings", |it, _| it.crossings.count.into()),
        ("crossing_pause_p50_ms", |it, _| {
            it.crossings.pause.map(|it| it.p50).into()
        }),
        ("crossing_pause_p99_ms", |it, _| {
            it.crossings.pause.and_then(|it| it.tail()).into()
        }),
        ("crossing_move_delay_p50_ms", |it, _| {
            it.crossings.move_delay.map(|it| it.p50).into()
        }),
        ("crossing_move_delay_p99_ms", |it, _| {
            it.crossings.move_delay.and_then(|it| it.tail()).into()
        }),
        ("agree_p50_ms", |it, _| {
            it.agreement
                .as_ref()
                .and_then(|it| Some(it.times?.p50))
                .into()
        }),
        ("agree_p99_ms", |it, _| {
            it.agreement
                .as_ref()
                .and_then(|it| Some(it.times?.p99))
                .into()
        }),
        ("never_agreed", |it, _| {
            it.agreement.as_ref().map(|it| it.never).into()
        }),
    ];
    table(cells, |it| [it.findings.as_ref()], columns)
}

fn response(cells: &Cells) -> Table {
    let columns: &[Column<&Response>] = &[
        ("target", |_, it| it.target.into()),
        ("reaches", |_, it| it.stage.into()),
        ("samples", |_, it| it.times.samples.into()),
        ("p50_ms", |_, it| it.times.p50.into()),
        ("p99_ms", |_, it| it.times.p99.into()),
        ("p50_mu", |of, it| {
            (it.times.p50 / of.spec.delay.millis()).into()
        }),
        ("p99_mu", |of, it| {
            (it.times.p99 / of.spec.delay.millis()).into()
        }),
    ];
    table(cells, |it| &it.responses, columns)
}

fn load(cells: &Cells) -> Table {
    let columns: &[Column<(&String, &Load)>] = &[
        ("node", |_, it| (&**it.0).into()),
        ("areas_managed", |_, it| it.1.areas_managed.into()),
        ("events_per_s", |_, it| it.1.events.into()),
        ("bytes_in_per_s", |_, it| it.1.bytes_in.into()),
        ("bytes_out_per_s", |_, it| it.1.bytes_out.into()),
    ];
    table(cells, |it| it.spec.names.iter().zip(&it.loads), columns)
}

fn faults(cells: &Cells) -> Table {
    fn wait(harm: Harm) -> f64 {
        harm.longest_wait.millis() / 1e3
    }
    let columns: &[Column<&Effect>] = &[
        ("at_s", |of, it| seconds(of, it.mark.at)),
        ("fault", |_, it| (&*it.mark.what).into()),
        ("killed", |of, it| {
            let name = |node: &u32| of.spec.names.get(*node as usize);
            words::joined(it.mark.victims.iter().filter_map(name)).into()
        }),
        ("longest_wait_s", |_, it| wait(it.everywhere).into()),
        ("areas_stalled", |_, it| it.everywhere.areas.into()),
        ("plays_again_s", |_, it| match it.plays_again {
            Some(f64::INFINITY) => "never".into(),
            other => other.into(),
        }),
        ("lost", |_, it| it.everywhere.lost.into()),
        ("server_side_longest_wait_s", |_, it| {
            wait(it.server_side).into()
        }),
        ("server_side_areas_stalled", |_, it| {
            it.server_side.areas.into()
        }),
        ("server_side_actions_stalled", |_, it| {
            it.server_side.stalled.into()
        }),
        ("server_side_lost", |_, it| it.server_side.lost.into()),
        ("cut_off_longest_wait_s", |_, it| {
            it.cut_off.map(wait).into()
        }),
        ("cut_off_areas_stalled", |_, it| {
            it.cut_off.map(|it| it.areas).into()
        }),
        ("cut_off_actions_stalled", |_, it| {
            it.cut_off.map(|it| it.stalled).into()
        }),
        ("cut_off_lost", |_, it| it.cut_off.map(|it| it.lost).into()),
        ("applied_meanwhile", |_, it| it.applied_meanwhile.into()),
        ("acknowledged_meanwhile", |_, it| {
            it.acknowledged_meanwhile.into()
        }),
    ];
    table(cells, |it| it.effects(), columns)
}

fn timeline<'a>(cells: &Cells<'a>) -> Table {
    fn width() -> f64 {
        BIN.millis() / 1e3
    }
    let columns: &[Column<(u32, &Bin)>] = &[
        ("until_s", |_, (bin, _)| (f64::from(bin) * width()).into()),
        ("acknowledged_per_s", |_, (_, it)| {
            (it.acknowledged as f64 / width()).into()
        }),
        ("areas_stalled", |_, (_, it)| it.areas.into()),
        ("server_side_areas_stalled", |_, (_, it)| {
            it.server_side_areas.into()
        }),
    ];
    let bins = |it: &'a Play| (1..).zip(it.recovery.iter().flat_map(|it| &it.timeline));
    table(cells, bins, columns)
}

fn hops(cells: &Cells) -> Table {
    let columns: &[Column<&Hops>] = &[
        ("live_nodes", |_, it| it.nodes.into()),
        ("lookups", |_, it| it.lookups.into()),
        ("correct", |_, it| it.correct.into()),
        ("mean_hops", |_, it| it.mean.into()),
        ("most_hops", |_, it| it.most.map(f64::from).into()),
        ("bound", |_, it| it.bound().into()),
    ];
    table(cells, |it| &it.hops, columns)
}

fn violations<'a>(cells: &Cells<'a>) -> Table {
    let columns: &[Column<&Violation>] = &[
        ("at_s", |of, it| seconds(of, it.at)),
        ("invariant", |_, it| it.invariant.into()),
        ("what", |_, it| (&*it.what).into()),
    ];
    let all = |it: &'a Play| it.findings.iter().flat_map(|it| &it.violations);
    table(cells, all, columns)
}

/// For people: the file's own world under each design. If both engines played it, each has a table
/// with a heading.
pub fn overviews(cells: &Cells) -> Vec<(Option<String>, Table)> {
    let (judged, in_lab) = (cells.of("steady"), cells.also_in_lab("steady"));
    if in_lab.is_empty() {
        return vec![(None, overview(&judged))];
    }
    let headed = |heading: &str, cells| (Some(heading.to_owned()), overview(cells));
    vec![
        headed("In the lab:", &in_lab),
        headed("Simulated, with all repeats:", &judged),
    ]
}

fn overview(cells: &Cells) -> Table {
    let columns = "design,move seen μ,move acked μ,shared seen μ,shared acked μ,\
                   busiest peer Mbit/s,server Mbit/s,trust";
    let mut table = Table::new(columns.split(','));
    for group in cells.split(|it| (&it.contender, &it.varied)) {
        let mean = |of: &dyn Fn(&Measured) -> Option<f64>| {
            Field::fixed(group.mean(of).map(|it| it.value), 2)
        };
        let median = |target, stage| mean(&|it| it.response(target, stage, |it| it.p50));
        let worst_first = group.sorted_by(|it| (!it.is_strained(), !it.noisy()));
        let name = format!(
            "{} {}",
            group[0].contender,
            words::settings(&group[0].varied)
        );
        table.push([
            name.trim_end().into(),
            median("own avatar", "observers"),
            median("own avatar", "ack"),
            median("shared", "observers"),
            median("shared", "ack"),
            mean(&|it| it.at_busiest_peer(UPLOAD)),
            mean(&|it| it.at_server(UPLOAD)),
            trust(worst_first[0]),
        ]);
    }
    table
}
