//! The paper's Figures 5 and 6: what a policy costs in response time.

use super::{Cells, Plot, RESPONSE, Scored, at_level, look, words};
use crate::report::{Axis, Panel, Point, Series, Trace};
use crate::results::record::Seat;
use crate::sweep::distinct;

/// More lines than this cannot be told apart.
const MOST_PLAYERS: usize = 8;
const UNORDERED: &str = "reaction, bounded and observed order only claims, and their means include \
    the other actions, which run at once. The figure trade-off compares all policies on equal terms.";

pub(super) fn by_level<'a>(cells: &Cells<'a>) -> Plot<'a> {
    let series = |levels: &Cells| {
        against_level(levels[0].contender.clone(), levels).look(look(cells, levels[0]))
    };
    let series = cells.split(Scored::contender).iter().map(series).collect();
    Plot {
        name: "fig05-response".to_owned(),
        title: "Response time against the farthest player's delay".to_owned(),
        panels: vec![level_panel(series)],
        note: match cells.iter().any(|scored| scored.orders_only_claims()) {
            true => UNORDERED.to_owned(),
            false => String::new(),
        },
        cells: cells.clone(),
    }
}

/// One contender's mean response at each level.
pub fn against_level(name: String, cells: &Cells) -> Series {
    let levels = cells.sorted_by(Scored::level);
    let points = levels
        .iter()
        .filter_map(|s| s.point(s.level().millis(), s.response()));
    Series::new(name, Trace::Line, points)
}

/// At a single level there are no lines to draw, and each series gets a row instead.
pub fn level_panel(series: Vec<Series>) -> Panel {
    let points = series.iter().flat_map(|series| &series.points);
    let [level] = distinct(points.map(|point| point.x.value))[..] else {
        let x = Axis::from_zero("Maximum one-way delay, player to server (ms)");
        return Panel::new(x, Axis::from_zero(RESPONSE), series);
    };
    let rows = series.iter().enumerate().flat_map(|(row, series)| {
        series.points.iter().map(move |point| Point {
            is_noisy: point.is_noisy,
            ..Point::new(point.y, row as f64)
        })
    });
    let names = series.iter().map(|series| series.name.clone()).collect();
    let dots = vec![Series::new("", Trace::Dots, rows)];
    let y = Axis::categories("Policy", names);
    Panel::new(Axis::from_zero(RESPONSE), y, dots)
        .titled(format!("Maximum one-way delay {level} ms"))
}

/// None unless cslag ran.
pub(super) fn by_player<'a>(cells: &Cells<'a>) -> Option<Plot<'a>> {
    let cslag = cells.of_policy("cslag").at_largest_level();
    let budgets = cslag.sorted_by(|it| it.cell.budget);
    let any = *budgets.first()?;
    let mut seats: Vec<_> = any.seats.iter().collect();
    let mut whose = "the players".to_owned();
    if let Some(own) = seats.iter().find(|seat| seat.on_first_server) {
        whose = format!("the players of {}", own.server);
        seats.retain(|seat| seat.on_first_server);
    }
    let shown = spread_out(seats.clone());
    let note = match (shown.len(), seats.len()) {
        (some, all) if some < all => {
            format!("Shows {some} of {all} players, from the nearest to the farthest.")
        }
        _ => String::new(),
    };
    let series = |seat: &Seat| {
        let points = budgets.iter().filter_map(|scored| {
            let index = scored.seats.iter().position(|it| it.name == seat.name)?;
            scored.point(
                scored.cell.budget?.millis(),
                scored.players.read()[index].response,
            )
        });
        let name = format!("{}, {} away", seat.name, words::millis(seat.delay));
        Series::new(name, Trace::Line, points)
    };
    let x = Axis::including("Budget ΔT (ms)", &[]);
    let y = Axis::including(RESPONSE, &[]);
    Some(Plot {
        name: "fig06-players".to_owned(),
        title: format!("Response time of {whose} under cslag, {}", at_level(any)),
        panels: vec![Panel::new(x, y, shown.into_iter().map(series).collect())],
        note,
        cells: budgets,
    })
}

/// All of a few players, by delay. Of many, the first at each of some delays, both ends included.
fn spread_out(mut seats: Vec<&Seat>) -> Vec<&Seat> {
    seats.sort_by_key(|seat| seat.delay);
    if seats.len() > MOST_PLAYERS {
        seats.dedup_by_key(|seat| seat.delay);
    }
    if seats.len() <= MOST_PLAYERS {
        return seats;
    }
    let evenly = |index| seats[index * (seats.len() - 1) / (MOST_PLAYERS - 1)];
    (0..MOST_PLAYERS).map(evenly).collect()
}
