//! A shooter's measures: whether shots register, hits behind cover, and the peeker's advantage.

mod advantage;
mod measure;
mod peek;

use serde::{Deserialize, Serialize};

use super::log::{Log, Shots};
use super::stats::{Estimate, Mean, Repeats, bursts};

pub use measure::{MEASURES, Measure};
use peek::Peek;
pub(super) use peek::{Peeks, peeker};

/// Of a log, a team or a player. Lengths of time are milliseconds.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Shooting {
    /// Misses included.
    pub shots: usize,
    /// Those that `phantom_hits` covers.
    pub hits: usize,
    /// Those that `behind_cover` covers.
    pub hurts: usize,
    pub peeks: usize,
    /// The shooter's, as is the next.
    pub hit_registration: Option<Estimate>,
    pub phantom_hits: Option<Estimate>,
    /// The victim's, as are the next two.
    pub behind_cover: Option<Estimate>,
    /// Absent if no hit was shown behind cover, as is the next.
    pub behind_cover_max: Option<Estimate>,
    pub behind_cover_p95: Option<Estimate>,
    /// The peeker's, as is the next.
    pub peeker_advantage: Option<Estimate>,
    pub peeker_wins: Option<Estimate>,
    /// The winner's.
    pub kill_confirm: Option<Estimate>,
    /// The peeker's.
    pub peek_gap: Option<Estimate>,
    gaps: Gaps,
}

/// What the measures could not cover.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Gaps {
    /// Hits by players who log no shots.
    unfired_hits: usize,
    /// Hits that their victim was never shown.
    unshown_hits: usize,
    /// Hits on targets who log nothing.
    stray_hits: usize,
    /// Peeks in which only one player fired. They are not among [`Shooting::peeks`].
    unanswered_peeks: usize,
    /// Peeks in which the shots of one side never ran.
    unrun_peeks: usize,
    /// Peeks that were won, and those of them whose winner never saw the result.
    kills: usize,
    unconfirmed_kills: usize,
}

impl Shooting {
    /// For these players together.
    pub(super) fn of(log: &Log, peeks: &Peeks, players: &[usize]) -> Self {
        let shots = || players.iter().filter_map(|&it| log.shots.players.get(it));
        let total = |count: fn(&Shots) -> usize| shots().map(count).sum();
        let hurts = || {
            let known = shots().filter(|_| log.shots.has_cover);
            known.flat_map(|it| bursts::split(&it.hurts))
        };
        let tail = bursts::upper_tail(hurts());
        let sides = || players.iter().filter_map(|&it| peeks.players.get(it));
        let own = || sides().flat_map(|it| &it.peeks);
        let mean = |of: fn(&Peek) -> Option<f64>| {
            let parts = own().filter_map(|it| Some((it.update, of(it)?, 1.0)));
            Some(Mean::of(parts)?.estimate())
        };
        let wins = || own().filter_map(|it| it.win);
        let kills = || sides().flat_map(|it| &it.kills);
        let confirmed = kills().filter_map(|&(update, wait)| Some((update, wait?.millis(), 1.0)));
        Self {
            shots: total(|it| it.fired),
            hits: total(|it| it.hits.len()),
            hurts: total(|it| it.hurts.len()),
            peeks: own().count(),
            hit_registration: bursts::share(
                shots().flat_map(|it| bursts::split(&it.on_target)),
                |&is_counted| is_counted,
            ),
            phantom_hits: bursts::share(
                shots().flat_map(|it| bursts::split(&it.hits)),
                |&had_missed| had_missed,
            ),
            behind_cover: bursts::share(hurts(), Option::is_some),
            behind_cover_max: tail.map(|it| it.1),
            behind_cover_p95: tail.map(|it| it.0),
            peeker_advantage: mean(|it| it.advantage),
            peeker_wins: Estimate::share(wins().sum(), wins().count()),
            kill_confirm: Mean::of(confirmed).map(|it| it.estimate()),
            peek_gap: mean(|it| it.gap),
            gaps: Gaps {
                unfired_hits: total(|it| it.unfired),
                unshown_hits: total(|it| it.unshown),
                stray_hits: total(|it| it.stray),
                unanswered_peeks: sides().map(|it| it.unanswered).sum(),
                unrun_peeks: own().filter(|it| it.advantage.is_none()).count(),
                kills: kills().count(),
                unconfirmed_kills: kills().filter(|it| it.1.is_none()).count(),
            },
        }
    }

    /// Over repeats, counts are totals, the maximum is the largest, and all else is a mean.
    pub fn across(repeats: impl Iterator<Item = Self>) -> Self {
        let repeats: Vec<_> = repeats.collect();
        let all = Repeats(&repeats);
        let maxima = repeats.iter().filter_map(|it| it.behind_cover_max);
        Self {
            shots: all.total(|it| it.shots),
            hits: all.total(|it| it.hits),
            hurts: all.total(|it| it.hurts),
            peeks: all.total(|it| it.peeks),
            hit_registration: all.share(|it| it.hit_registration),
            phantom_hits: all.share(|it| it.phantom_hits),
            behind_cover: all.share(|it| it.behind_cover),
            behind_cover_max: maxima.max_by(|a, b| a.value.total_cmp(&b.value)),
            behind_cover_p95: all.size(|it| it.behind_cover_p95),
            peeker_advantage: all.estimate(|it| it.peeker_advantage),
            peeker_wins: all.share(|it| it.peeker_wins),
            kill_confirm: all.size(|it| it.kill_confirm),
            peek_gap: all.estimate(|it| it.peek_gap),
            gaps: Gaps {
                unfired_hits: all.total(|it| it.gaps.unfired_hits),
                unshown_hits: all.total(|it| it.gaps.unshown_hits),
                stray_hits: all.total(|it| it.gaps.stray_hits),
                unanswered_peeks: all.total(|it| it.gaps.unanswered_peeks),
                unrun_peeks: all.total(|it| it.gaps.unrun_peeks),
                kills: all.total(|it| it.gaps.kills),
                unconfirmed_kills: all.total(|it| it.gaps.unconfirmed_kills),
            },
        }
    }

    /// True for a game that is no shooter, and for a player who had no part in any shot.
    pub fn is_empty(&self) -> bool {
        self.shots + self.hits + self.hurts + self.peeks + self.gaps.kills == 0
    }
}
