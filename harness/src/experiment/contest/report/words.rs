//! How the report names runs, cells and estimates.

use fairlag_score::is_low_participation;

use super::cells::Cells;
use super::scored::Scored;
use crate::results::record::Run;
pub use crate::sweep::words::{if_simulated, millis, settings, some_of};
use crate::sweep::{distinct, words};

/// `complete`, rounded down so that an incomplete cell never shows 1.
pub fn complete(scored: &Scored) -> Option<f64> {
    scored.complete().map(rounded_down)
}

pub fn rounded_down(share: f64) -> f64 {
    (share * 1000.0 + 1e-9).floor() / 1000.0
}

/// The least participation of any player, if that is too low.
fn low_participation(scored: &Scored) -> Option<f64> {
    let least = scored.summary.participation;
    least
        .filter(|&it| is_low_participation(it))
        .map(rounded_down)
}

/// Names the players who missed many contests, if any did.
pub fn absences(scored: &Scored) -> Option<String> {
    let players = scored.seats.iter().zip(scored.players.read());
    let absent = players.filter_map(|(seat, player_summary)| {
        let share = player_summary
            .participation
            .filter(|&it| is_low_participation(it))?;
        let percent = (100.0 * rounded_down(share) + 1e-9).floor();
        Some(format!(
            "`{}` entered only {percent}% of their contests",
            seat.name
        ))
    });
    Some(some_of(&absent.collect::<Vec<_>>())).filter(|text| !text.is_empty())
}

/// Says that the results of `cells` rest on honest clients, if they do.
pub fn honesty(cells: &Cells) -> Option<String> {
    let believes = |it: &Scored| matches!(&*it.cell.policy, "bucket" | "reaction" | "bounded");
    let cells = cells.only(|it| believes(it) && it.cheaters.is_none());
    let policies = match &cells.distinct(|it| &*it.cell.policy)[..] {
        [] => return None,
        [only] => format!("{only} relies"),
        [others @ .., last] => format!("{} and {last} rely", others.join(", ")),
    };
    Some(format!(
        "No player lied, and {policies} on that; `fairlag run everyone-cheats` shows what lies do."
    ))
}

/// `name` for a figure, in which a noisy point has a mark of its own.
pub fn with_shortfalls(name: &str, scored: &Scored) -> String {
    words::bracketed(name, shortfalls(scored))
}

pub fn shortfalls(scored: &Scored) -> Vec<String> {
    let incomplete = complete(scored).filter(|&share| share < 1.0);
    let incomplete = incomplete.map(|share| format!("complete {share:.3}"));
    let absent = low_participation(scored).map(|share| format!("participation {share:.3}"));
    incomplete.into_iter().chain(absent).collect()
}

/// A value with its interval in brackets.
pub fn estimate(estimate: fairlag_score::Estimate, decimals: usize) -> String {
    let shown = words::estimate(estimate, decimals);
    shown.replace("no interval", "too few contests for an interval")
}

/// How many contests each cell has in one repeat.
fn contests(cells: &Cells) -> String {
    let plays = || cells.iter().flat_map(|scored| scored.plays());
    let counts = || plays().map(|play| play.summary.contests);
    match (counts().min().unwrap_or(0), counts().max().unwrap_or(0)) {
        (fewest, most) if fewest == most => most.to_string(),
        (fewest, most) => format!("{fewest} to {most}"),
    }
}

/// What the intervals rest on.
pub fn sample(cells: &Cells) -> String {
    let contests = contests(cells);
    match cells.repeats() {
        Some(repeats) => format!(
            "Each cell was repeated with {repeats} seeds. Contests per repeat: {contests}. Measures \
             are means over the repeats, and the intervals come from how the repeats differ."
        ),
        None => format!(
            "Contests per cell: {contests}, from one seed. The intervals take them as \
             independent; sweep.repeats gives intervals across seeds."
        ),
    }
}

/// What the verdict with this id is about.
pub fn statement(id: &str) -> String {
    if let Some(policy) = id.strip_prefix("equal-chances-") {
        return format!(
            "Under {policy}, players win their due share, whatever their delay, connection or server."
        );
    }
    let statement = match id {
        "bucket-slower" => "bucket responds more slowly than cslag.",
        "budget-cuts-response" => {
            "A smaller budget cuts cslag's response time when players are far, and hardly when they are near."
        }
        "near-waits-longer" => {
            "Under a large budget near players wait longer than far ones; a small budget closes the gap."
        }
        "nearer-is-fairer" => "The nearer the players, the fairer the game.",
        "bucket-fairer" => "bucket is fairer than cslag.",
        "budget-buys-fairness" => {
            "A larger budget makes cslag fairer when players are far, and hardly when they are near."
        }
        "closer-servers-fairer" => "More servers, closer to the players, make the game fairer.",
        "server-jitter-harmless" => "Jitter between servers hardly affects cslag's fairness.",
        _ => "",
    };
    statement.to_owned()
}

/// Where the figures for `cells` come from.
pub fn provenance(run: &Run, cells: &Cells) -> String {
    let unit = cells.repeats().map_or("cell", |_| "repeat");
    let mut text = format!(
        "{}, contests per {unit} {}",
        words::origin(run),
        contests(cells)
    );
    let caps = distinct(cells.iter().filter_map(|scored| scored.cell.cap.as_deref()));
    if !caps.is_empty() {
        text += &format!(", cap = {}", caps.join(" and "));
    }
    text + "." + &words::repeats(cells)
}

/// Says which part of a varied run is shown, if the run is varied.
pub fn first_settings_only(cells: &Cells) -> Option<String> {
    let first = cells.first_settings();
    (!first.is_empty()).then(|| format!("for {} only", settings(first)))
}
