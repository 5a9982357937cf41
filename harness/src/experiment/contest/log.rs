//! Turns what the game's nodes logged into `events.csv`.

mod views;

use std::io::Write;

use anyhow::Result;
use fairlag_nodes::game::{Deed, Event, Move, Setup, TargetId};
use fairlag_nodes::{PlayerId, Time};
use serde::Serialize;

use super::cast::Cast;
use crate::experiment::{Recording, Stage};
use crate::sheet::{self, guarded};
use views::Views;

#[derive(Default, Serialize)]
struct Row<'a> {
    time_ns: i64,
    event: &'static str,
    player: &'a str,
    action: Option<u64>,
    update: Option<String>,
    stamp_ns: Option<i64>,
    order: Option<u64>,
    queue: Option<String>,
    region: Option<&'a str>,
}

const HEADER: [&str; 9] = [
    "time_ns", "event", "player", "action", "update", "stamp_ns", "order", "queue", "region",
];

/// Writes the events of every scored target; those of warm-up are left out.
pub fn write(
    cast: &Cast,
    stage: &Stage<Setup>,
    recording: &Recording<Event>,
    file: &mut dyn Write,
) -> Result<()> {
    let rehearsals = cast.timetable.rehearsals;
    let clock = |time: Time| (recording.epoch + (time - Time::ZERO)).nanos();

    let mut writer = sheet::writer(file);
    writer.write_record(HEADER)?;
    let names: Vec<_> = cast
        .seating
        .players
        .iter()
        .map(|it| guarded(&it.name))
        .collect();
    let regions: Vec<_> = cast
        .seating
        .region_names
        .iter()
        .map(|it| guarded(it))
        .collect();
    let views = Views::of(cast, recording);
    let mut executed = 0;
    for (time, node, event) in &recording.events {
        let Some((player, play, target)) = subject(event).filter(|it| it.2.0 >= rehearsals) else {
            continue;
        };
        let is_claim = matches!(play, Move::Claim(_));
        let named = |what| format!("{what}-{}", target.0 - rehearsals + 1);
        let caused = || named(if is_claim { "claimed" } else { "placed" });
        let answered = || is_claim.then(|| named("placed"));
        let mut row = Row {
            time_ns: clock(*time),
            player: &names[player.0 as usize],
            ..Row::default()
        };
        match *event {
            Event::Send(_, deed) => {
                (row.event, row.action) = ("send", Some(deed.number));
                row.update = answered();
            }
            Event::Execute {
                deed,
                took_effect,
                stamp,
                own_queue,
                ..
            } => {
                executed += 1;
                (row.event, row.action) = ("execute", Some(deed.number));
                row.update = took_effect.then(caused);
                // The stamp is on the game server's clock, and the log keeps true time.
                row.stamp_ns = Some(clock(stamp - stage.nodes[node.index()].clock_offset));
                row.region = Some(&regions[node.index()]);
                row.order = Some(executed);
                row.queue = answered().filter(|_| own_queue);
            }
            Event::Drop(_, deed) => (row.event, row.action) = ("drop", Some(deed.number)),
            Event::Receive(..) => (row.event, row.update) = ("receive", Some(caused())),
            _ => continue,
        }
        writer.serialize(row)?;
        if let (
            Some(views),
            Event::Execute {
                deed,
                took_effect: true,
                ..
            },
            false,
        ) = (&views, event, is_claim)
        {
            for viewer in views.viewers(*time, target, deed.at) {
                writer.serialize(Row {
                    time_ns: clock(*time),
                    event: "view",
                    player: &names[viewer],
                    update: Some(caused()),
                    ..Row::default()
                })?;
            }
        }
    }
    Ok(writer.flush()?)
}

/// Who did or saw what, if that concerns a target. Driving is not logged: no measure needs it.
fn subject(event: &Event) -> Option<(PlayerId, Move, TargetId)> {
    let (player, play) = match *event {
        Event::Send(player, Deed { play, .. })
        | Event::Drop(player, Deed { play, .. })
        | Event::Receive(player, play) => (player, play),
        Event::Execute { player, deed, .. } => (player, deed.play),
        _ => return None,
    };
    Some((player, play, play.target()?))
}
