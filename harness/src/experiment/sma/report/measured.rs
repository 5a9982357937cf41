//! All that is kept of one cell's logs.

use rustc_hash::FxHashSet;

use anyhow::Result;
use fairlag_nodes::Span;
use fairlag_nodes::node::Traffic;

use super::Play;
use super::agreement::Agreement;
use super::crossings::Crossings;
use super::load::{Load, loads};
use super::recovery::{Recovery, lost_with_server};
use super::response::{Actions, Response};
use super::rings::{self, Hops};
use super::suspicions::false_suspicions;
use crate::experiment::sma::cell::{CellSpec, SIMULATED, Study};
use crate::experiment::sma::invariants::{self, Findings, Lost};
use crate::experiment::sma::log::{self, Kind, Row};
use crate::results::record::Done;
use crate::sweep::{Saved, without_repeat, words};

#[derive(Clone)]
pub struct Measured {
    pub spec: CellSpec,
    /// Of the players' actions while it was measured.
    pub actions: usize,
    pub unacknowledged: usize,
    /// Players who did nothing while it was measured, though they neither crashed nor left.
    pub never_played: usize,
    moves_pile_up: bool,
    pub responses: Vec<Response>,
    /// By node. The first is the server's.
    pub loads: Vec<Load>,
    pub view_changes: usize,
    /// Absent where there are no views to check.
    pub findings: Option<Findings>,
    pub lost: Vec<Lost>,
    pub crossings: Crossings,
    /// Only of a cell without faults. This and the next are absent if the log is too old to tell.
    pub agreement: Option<Agreement>,
    pub false_suspicions: Option<usize>,
    pub recovery: Option<Recovery>,
    pub hops: Option<Hops>,
}

pub fn score(saved: &Saved) -> Result<Play> {
    let spec: CellSpec = saved.files.record("cell.json")?;
    let rows = log::read(saved.files)?;
    let traffic = saved.files.rows("traffic.csv")?;
    // Figures and comparisons that take a lab run's cells for real ones leave its studies out.
    let study = match without_repeat(saved.files.cell).ends_with(SIMULATED) {
        true => Some(spec.study.name() + SIMULATED),
        false => (spec.study != Study::Steady).then(|| spec.study.name()),
    };
    let mut scored = Play {
        contender: spec.design.clone(),
        study,
        varied: spec.varied.clone(),
        ..saved.scored(Measured::of(spec, &rows, &traffic))
    };
    if !saved.stalls.is_empty() {
        let noise = Actions::of(&rows, scored.spec.end).noise(&scored.spec, &saved.stalls);
        scored.noise.splice(..0, noise);
    }
    let lateness = lateness(&saved.done, scored.spec.delay);
    scored.noise.extend(lateness);
    Ok(scored)
}

/// Why a cell is noisy even without a stall, if it is. The effects under study are whole multiples
/// of the delay, and a short delay is swamped by lateness that is too small to count as a stall.
pub fn lateness(done: &Done, delay: Span) -> Option<String> {
    let sources = done.timer_lateness.iter().chain(&done.engine_lateness);
    let p99 = sources.map(|it| it.p99).max()?;
    (p99 > delay / 4).then(|| {
        let p99 = words::millis(p99);
        format!("the 99th percentile of the lab's lateness was {p99}, over a quarter of the delay")
    })
}

impl Measured {
    pub fn of(spec: CellSpec, rows: &[Row], traffic: &[Traffic]) -> Self {
        let during = || {
            rows.iter()
                .filter(|it| (spec.measure_start..spec.measure_end).contains(&it.time_ns))
        };
        let is_ring = matches!(spec.study, Study::Ring(_));
        let has_views = spec.design != "client-server" && !is_ring;
        // The checker's memory is free again before the actions take theirs.
        let findings = has_views.then(|| invariants::check(rows, &spec));
        let actions = Actions::of(rows, spec.end);
        let responses = actions.responses(rows, &spec);

        let ring = rings::Ring::at_end(rows);
        let is_undisturbed = !is_ring && spec.study != Study::Faults;
        let lost = (findings.as_ref()).map_or_else(|| lost_with_server(rows), |it| it.lost.clone());
        let measured = || actions.of_players(&spec);
        let acted = during().filter(|it| matches!(it.event, Kind::Move | Kind::Interact));
        let went = rows
            .iter()
            .filter(|it| matches!(it.event, Kind::Crash | Kind::Leave));
        let accounted: FxHashSet<_> = acted.chain(went).map(|it| it.node).collect();
        let players = 1..spec.names.len() as u32;
        Self {
            never_played: players.filter(|it| !accounted.contains(it)).count(),
            moves_pile_up: actions.pile_up(&spec),
            actions: measured().count(),
            unacknowledged: measured().filter(|it| it.done.is_none()).count(),
            responses,
            loads: loads(rows, &actions, traffic, has_views.then_some(&ring), &spec),
            crossings: Crossings::of(rows, &actions, &spec),
            agreement: (is_undisturbed && spec.log_version > 0).then(|| Agreement::of(rows, &spec)),
            false_suspicions: (has_views && spec.log_version > 0)
                .then(|| false_suspicions(rows, &spec)),
            view_changes: during().filter(|it| it.event == Kind::Commit).count(),
            recovery: (spec.study == Study::Faults)
                .then(|| Recovery::of(rows, &actions, &lost, &spec)),
            hops: is_ring.then(|| Hops::of(rows, &ring)),
            findings,
            lost,
            spec,
        }
    }

    pub fn players(&self) -> usize {
        self.spec.names.len().saturating_sub(1)
    }

    /// Why its measures may not be those of the workload that was asked for.
    pub fn shortfall(&self) -> Option<String> {
        let (idle, unanswered, actions) = (self.never_played, self.unacknowledged, self.actions);
        let what = if idle > 0 {
            format!("{idle} of {} players never played", self.players())
        } else if self.moves_pile_up {
            "moves pile up behind each other; raise workload.move_period".to_owned()
        } else if unanswered * 20 > actions {
            format!("{unanswered} of {actions} actions went unacknowledged")
        } else {
            return None;
        };
        Some(format!("under {}, {what}", self.spec.design))
    }

    /// Faults are meant to hold play up, so they strain no cell.
    pub fn is_strained(&self) -> bool {
        self.has_loads() && self.shortfall().is_some()
    }
}
