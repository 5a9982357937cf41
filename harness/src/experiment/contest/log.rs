//! Turns what the game's nodes logged into `events.csv`.

mod views;

use std::io::Write;
use std::sync::mpsc;

use anyhow::Result;
use csv::{ByteRecord, Writer};
use fairlag_nodes::game::{Command, Event, GameNode, Move, Setup, TargetId};
use fairlag_nodes::node::NodeId;
use fairlag_nodes::{PlayerId, Time};
use fairlag_score::sheet::{self, guarded};
use itoa::{Buffer, Integer};

use super::builder::ScenarioBuilder;
use crate::engine::{Recording, Scenario, sim};
use crate::sweep::Runner;
use views::Views;

#[derive(Default)]
struct Row<'a> {
    time_ns: i64,
    event: &'static str,
    player: &'a str,
    action: Option<u64>,
    update: &'a str,
    stamp_ns: Option<i64>,
    order: Option<u64>,
    queue: &'a str,
    region: &'a str,
}

impl Row<'_> {
    /// Writes it by way of `record`, which is several times as quick as through serde.
    fn write(&self, record: &mut ByteRecord, writer: &mut Writer<impl Write>) -> Result<()> {
        fn digits(number: Option<impl Integer>, room: &mut Buffer) -> &str {
            number.map_or("", |number| room.format(number))
        }
        let [time, action, stamp, order] = &mut [Buffer::new(); 4];
        record.clear();
        record.extend([
            time.format(self.time_ns),
            self.event,
            self.player,
            digits(self.action, action),
            self.update,
            digits(self.stamp_ns, stamp),
            digits(self.order, order),
            self.queue,
            self.region,
        ]);
        Ok(writer.write_byte_record(record)?)
    }
}

const HEADER: [&str; 9] = [
    "time_ns", "event", "player", "action", "update", "stamp_ns", "order", "queue", "region",
];

/// Writes the events of every scored target; those of warm-up are left out.
pub fn write(
    builder: &ScenarioBuilder,
    scenario: &Scenario<Setup>,
    recording: &Recording<Event>,
    file: &mut dyn Write,
) -> Result<()> {
    let (events, views) = (
        recording.events.iter().cloned(),
        Views::of(builder, recording),
    );
    write_rows(builder, scenario, recording.epoch, events, views, file)
}

/// Whether each row follows from its event alone. Who has a target in view depends on later events.
pub fn can_stream(builder: &ScenarioBuilder) -> bool {
    !Views::are_needed(builder)
}

/// Simulates the cell, while another thread writes its rows to the file `name`. The recording has
/// only the events that concern no target. Needs [`can_stream`].
pub fn simulate_into(
    builder: &ScenarioBuilder,
    scenario: &Scenario<Setup>,
    runner: &Runner,
    name: &str,
) -> Result<Recording<Event>> {
    const BATCH: usize = 1024;
    let (store, epoch) = (runner.store(), Time::ZERO);
    let (sender, batches) = mpsc::sync_channel::<Vec<_>>(16);
    let rows = |file: &mut dyn Write| {
        write_rows(
            builder,
            scenario,
            epoch,
            batches.into_iter().flatten(),
            None,
            file,
        )
    };
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| store.write_with(name, rows));
        let (mut batch, mut events) = (Vec::with_capacity(BATCH), Vec::new());
        let traffic = sim::play_logging::<GameNode, Setup>(scenario, |at, node, event| {
            match subject(&event) {
                Some(_) => batch.push((at, node, event)),
                None => events.push((at, node, event)),
            }
            if batch.len() == BATCH {
                runner.advance(at.nanos() as f64 / scenario.end.nanos() as f64);
                // This fails only if the writer has, which then gives its own error.
                drop(sender.send(std::mem::replace(&mut batch, Vec::with_capacity(BATCH))));
            }
        });
        drop(sender.send(batch));
        drop(sender);
        writer.join().expect("a panic ends the process")?;
        Ok(Recording {
            epoch,
            events,
            traffic,
            disturbance: None,
        })
    })
}

fn write_rows(
    builder: &ScenarioBuilder,
    scenario: &Scenario<Setup>,
    epoch: Time,
    events: impl Iterator<Item = (Time, NodeId, Event)>,
    views: Option<Views>,
    file: &mut dyn Write,
) -> Result<()> {
    let warmup_targets = builder.timetable.warmup_targets;
    let clock = |time: Time| (epoch + (time - Time::ZERO)).nanos();

    let mut writer = sheet::writer(file);
    writer.write_record(HEADER)?;
    let names: Vec<_> = builder
        .placement
        .players
        .iter()
        .map(|it| guarded(&it.name))
        .collect();
    let regions: Vec<_> = builder
        .placement
        .region_names
        .iter()
        .map(|it| guarded(it))
        .collect();
    let updates: Vec<_> = (1..=builder.game.workload.contests)
        .map(|contest| [format!("placed-{contest}"), format!("claimed-{contest}")])
        .collect();
    let (mut executed, mut record) = (0, ByteRecord::new());
    for (time, node, event) in events {
        let Some((player, play, target)) = subject(&event).filter(|it| it.2.0 >= warmup_targets)
        else {
            continue;
        };
        let is_claim = matches!(play, Move::Claim(_));
        let [placed, claimed] = &updates[(target.0 - warmup_targets) as usize];
        let (caused, answered) = match is_claim {
            true => (&**claimed, &**placed),
            false => (&**placed, ""),
        };
        let mut row = Row {
            time_ns: clock(time),
            player: &names[player.0 as usize],
            ..Row::default()
        };
        match event {
            Event::Send(_, command) => {
                (row.event, row.action) = ("send", Some(command.number));
                row.update = answered;
            }
            Event::Execute {
                command,
                took_effect,
                stamp,
                own_queue,
                ..
            } => {
                executed += 1;
                (row.event, row.action) = ("execute", Some(command.number));
                row.update = if took_effect { caused } else { "" };
                // The stamp is on the game server's clock, and the log keeps true time.
                row.stamp_ns = Some(clock(stamp - scenario.nodes[node.index()].clock_offset));
                row.region = &regions[node.index()];
                row.order = Some(executed);
                row.queue = if own_queue { answered } else { "" };
            }
            Event::Drop(_, command) => (row.event, row.action) = ("drop", Some(command.number)),
            Event::Receive(..) => (row.event, row.update) = ("receive", caused),
            _ => continue,
        }
        row.write(&mut record, &mut writer)?;
        if let (
            Some(views),
            Event::Execute {
                command,
                took_effect: true,
                ..
            },
            false,
        ) = (&views, &event, is_claim)
        {
            for viewer in views.viewers(time, target, command.at) {
                let row = Row {
                    time_ns: clock(time),
                    event: "view",
                    player: &names[viewer],
                    update: caused,
                    ..Row::default()
                };
                row.write(&mut record, &mut writer)?;
            }
        }
    }
    Ok(writer.flush()?)
}

/// Who did or saw what, if that concerns a target. Driving is not logged: no measure needs it.
fn subject(event: &Event) -> Option<(PlayerId, Move, TargetId)> {
    let (player, play) = match *event {
        Event::Send(player, Command { play, .. })
        | Event::Drop(player, Command { play, .. })
        | Event::Receive(player, play) => (player, play),
        Event::Execute {
            player, command, ..
        } => (player, command.play),
        _ => return None,
    };
    Some((player, play, play.target()?))
}
