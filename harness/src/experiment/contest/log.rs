//! Turns what the game's nodes logged into `events.csv`.

use std::io::Write;

use anyhow::Result;
use fairlag_nodes::game::{Deed, Event, Move, Setup};
use fairlag_nodes::{PlayerId, Time};
use serde::Serialize;

use super::cast::Cast;
use crate::experiment::{Recording, Stage};
use crate::sheet::guarded;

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
}

const HEADER: [&str; 8] = [
    "time_ns", "event", "player", "action", "update", "stamp_ns", "order", "queue",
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
    // The stamps are on the game server's clock, and the log keeps true time.
    let server_offset = stage.nodes[0].clock_offset;
    let update = |play: Move| match play {
        Move::Place(target) => format!("placed-{}", target.0 - rehearsals + 1),
        Move::Claim(target) => format!("claimed-{}", target.0 - rehearsals + 1),
    };
    let answered =
        |play: Move| matches!(play, Move::Claim(_)).then(|| update(Move::Place(play.target())));

    let mut writer = csv::WriterBuilder::new()
        .has_headers(false)
        .from_writer(file);
    writer.write_record(HEADER)?;
    let names: Vec<_> = cast.players.iter().map(|it| guarded(&it.name)).collect();
    let mut executed = 0;
    for (time, _, event) in &recording.events {
        let Some((player, play)) = subject(event).filter(|it| it.1.target().0 >= rehearsals) else {
            continue;
        };
        let mut row = Row {
            time_ns: clock(*time),
            player: &names[player.0 as usize],
            ..Row::default()
        };
        match *event {
            Event::Send(_, deed) => {
                (row.event, row.action) = ("send", Some(deed.number));
                row.update = answered(play);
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
                row.update = took_effect.then(|| update(play));
                row.stamp_ns = Some(clock(stamp - server_offset));
                row.order = Some(executed);
                row.queue = answered(play).filter(|_| own_queue);
            }
            Event::Drop(_, deed) => (row.event, row.action) = ("drop", Some(deed.number)),
            Event::Receive(..) => (row.event, row.update) = ("receive", Some(update(play))),
            Event::State(..) => continue,
        }
        writer.serialize(row)?;
    }
    Ok(writer.flush()?)
}

fn subject(event: &Event) -> Option<(PlayerId, Move)> {
    match *event {
        Event::Send(player, Deed { play, .. })
        | Event::Drop(player, Deed { play, .. })
        | Event::Receive(player, play) => Some((player, play)),
        Event::Execute { player, deed, .. } => Some((player, deed.play)),
        Event::State(..) => None,
    }
}

/// How many clients ended with other targets standing than the server did.
pub fn diverged(recording: &Recording<Event>) -> u64 {
    let states = recording
        .events
        .iter()
        .filter_map(|(_, _, event)| match event {
            Event::State(holder, standing) => Some((holder, standing)),
            _ => None,
        });
    let truth = states.clone().find(|(holder, _)| holder.is_none());
    let differs = |(_, standing): &(_, _)| Some(*standing) != truth.map(|(_, it)| it);
    states.filter(differs).count() as u64
}
