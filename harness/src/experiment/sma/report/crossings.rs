//! What it costs a player to cross a border.

use fairlag_nodes::{Span, Time};
use rustc_hash::FxHashMap;

use super::response::Actions;
use super::times::Times;
use crate::experiment::sma::cell::CellSpec;
use crate::experiment::sma::log::{Kind, Row};

#[derive(Clone)]
pub struct Crossings {
    pub count: usize,
    /// From when the avatar's owner sealed the old area until its owner installed the new one.
    /// Absent without views.
    pub pause: Option<Times>,
    /// How much longer the first move in the new area took to be applied than the last in the old.
    pub move_delay: Option<Times>,
}

impl Crossings {
    pub fn of(rows: &[Row], actions: &Actions, spec: &CellSpec) -> Self {
        let mut last_moves = FxHashMap::default();
        let (mut pauses, mut delays) = (Vec::new(), Vec::new());
        for row in rows.iter().filter(|it| it.event == Kind::Apply) {
            let Some(action) = actions.get(row.action()).filter(|it| it.is_move()) else {
                continue;
            };
            let wait = row.time_ns - action.at;
            if let Some((last, usual)) = last_moves.insert(row.sender.get(), (row, wait))
                && last.area.get() != row.area.get()
                && spec.measure_start <= last.time_ns
            {
                delays.push((wait - usual).max(Span::ZERO));
                pauses.extend(pause(rows, last, row));
            }
        }
        Self {
            count: delays.len(),
            pause: Times::of(&mut pauses),
            move_delay: Times::of(&mut delays),
        }
    }
}

/// Between the avatar's `last` move in one area and its `first` in the next.
fn pause(rows: &[Row], last: &Row, first: &Row) -> Option<Span> {
    let from = |time: Time| rows.partition_point(|it| it.time_ns < time);
    let between = rows.get(from(last.time_ns)..from(first.time_ns + Span::from_nanos(1)))?;
    let is_place = |it: &Row| it.event == Kind::Place && it.avatar.get() == first.avatar.get();
    let (left, came) = (
        between.iter().position(is_place)?,
        between.iter().rposition(is_place)?,
    );
    let is = |it: &Row, kind, owner: &Row| {
        (it.event, it.node, it.area.get()) == (kind, owner.node, owner.area.get())
    };
    let sealed = between[..left].iter().rfind(|it| is(it, Kind::Seal, last));
    let installed = between[came..]
        .iter()
        .find(|it| is(it, Kind::Install, first))?;
    // A lone agent need not seal: the commit ends its epoch.
    Some(installed.time_ns - sealed.unwrap_or(&between[left]).time_ns)
}
