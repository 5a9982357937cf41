//! Which cell of the first run each cell of a later run is measured against.

use fairlag_score::Estimate;

use super::super::cells::Cells;
use super::{ComparedRun, Scored};

pub struct Match<'a> {
    pub run: &'a ComparedRun<'a>,
    pub ours: &'a Scored,
    pub baseline: &'a Scored,
}

/// What runs are compared by.
pub struct Measure {
    /// The start and the end of its columns' names in CSV.
    pub stem: &'static str,
    pub unit: &'static str,
    pub heading: &'static str,
    pub decimals: usize,
    pub of: fn(&Scored) -> Option<Estimate>,
    /// The first cell's less the second's.
    minus: fn(&Scored, &Scored) -> Option<Estimate>,
}

pub const RESPONSE: Measure = Measure {
    stem: "response_mean",
    unit: "_ms",
    heading: "mean response (ms)",
    decimals: 1,
    of: Scored::response,
    minus: Scored::slower_than,
};
const SPREAD: Measure = Measure {
    stem: "spread_p50",
    unit: "_ms",
    heading: "median spread (ms)",
    decimals: 1,
    of: Scored::median_spread,
    minus: |one, other| Some(one.median_spread()?.minus(other.median_spread()?)),
};
pub const PAIR_ACCURACY: Measure = Measure {
    stem: "pair_accuracy",
    unit: "",
    heading: "pair accuracy",
    decimals: 3,
    of: Scored::pair_accuracy,
    minus: |one, other| Some(one.pair_accuracy()?.minus(other.pair_accuracy()?)),
};
pub const RESOLUTION: Measure = Measure {
    stem: "resolution_mean",
    unit: "_ms",
    heading: "resolution (ms)",
    decimals: 1,
    of: Scored::resolution,
    minus: Scored::resolves_later_than,
};
pub const MEASURES: [Measure; 4] = [RESPONSE, SPREAD, PAIR_ACCURACY, RESOLUTION];

impl Match<'_> {
    pub fn difference(&self, measure: &Measure) -> Option<Estimate> {
        (measure.minus)(self.ours, self.baseline)
    }
}

/// Cells match if they agree in contender, level and settings, as far as [`must_agree`] asks.
pub fn matches<'a>(runs: &'a [ComparedRun<'a>]) -> Vec<Match<'a>> {
    let first = &runs[0].cells;
    let mut matches = Vec::new();
    for run in &runs[1..] {
        let both = [first, &run.cells];
        let by_contender = must_agree(both, Scored::contender);
        let by_level = must_agree(both, Scored::level);
        let by_settings = must_agree(both, |scored| &scored.cell.varied);
        for &ours in run.cells.iter() {
            let alike = first.only(|theirs| {
                (!by_contender || theirs.contender() == ours.contender())
                    && (!by_level || theirs.level() == ours.level())
                    && (!by_settings || theirs.cell.varied == ours.cell.varied)
            });
            matches.extend(alike.iter().map(|&baseline| Match {
                run,
                ours,
                baseline,
            }));
        }
    }
    matches
}

/// False if one run has a single value of `key`, which the other lacks. That is then what the runs
/// are being compared for, as with two policies, or two networks whose farthest players differ.
fn must_agree<'a, K: PartialEq>(runs: [&Cells<'a>; 2], key: impl Fn(&'a Scored) -> K) -> bool {
    let [ours, theirs] = runs.map(|cells| cells.distinct(&key));
    ours.len().min(theirs.len()) > 1 || ours.iter().any(|value| theirs.contains(value))
}
