//! All that is kept of one cell's logs.

use anyhow::Result;
use fairlag_nodes::node::Traffic;
use fairlag_nodes::p2p::Area;

use super::recovery::Recovery;
use super::response::{Actions, Response};
use super::rings::{self, Hops};
use crate::bad_input::refuse;
use crate::experiment::sma::cell::{Asked, Study};
use crate::experiment::sma::invariants::{self, Findings};
use crate::experiment::sma::log::{self, Kind, Row};
use crate::results::{Store, record};

pub struct Measured {
    pub asked: Asked,
    pub is_noisy: bool,
    /// Of the players' actions while it was measured.
    pub actions: usize,
    pub unacknowledged: usize,
    pub responses: Vec<Response>,
    /// By node. The first is the server's.
    pub loads: Vec<Load>,
    pub view_changes: usize,
    /// Absent where there are no views to check.
    pub findings: Option<Findings>,
    pub recovery: Option<Recovery>,
    pub hops: Option<Hops>,
}

/// What a node did each second.
#[derive(Clone, Copy, Default)]
pub struct Load {
    pub events: f64,
    pub bytes_in: f64,
    pub bytes_out: f64,
    /// At the end.
    pub areas_managed: usize,
}

impl Measured {
    pub fn load(store: &Store, name: &str) -> Result<Self> {
        let file = |file: &str| format!("cells/{name}/{file}");
        let (asked, done) = (
            store.read_json(&file("cell.json"))?,
            store.read_json(&file("done.json"))?,
        );
        let Some((asked, done)): Option<(Asked, record::Done)> = asked.zip(done) else {
            refuse!(
                "{} is incomplete; run it again",
                store.path(&file("")).display()
            );
        };
        let rows = log::read(&store.path(&file("events.csv")))?;
        let traffic = log::read(&store.path(&file("traffic.csv")))?;
        // The effects under study are whole multiples of the delay.
        let lateness = done.timer_lateness.iter().chain(&done.engine_lateness);
        let is_late = lateness.map(|it| it.p99).max() > Some(asked.delay / 4);
        Ok(Self {
            is_noisy: is_late || done.lab_lost > 0,
            ..Self::of(asked, &rows, &traffic)
        })
    }

    pub fn of(asked: Asked, rows: &[Row], traffic: &[Traffic]) -> Self {
        let actions = Actions::of(rows);
        let during = || {
            rows.iter()
                .filter(|it| (asked.warm..asked.calm).contains(&it.time_ns))
        };
        let is_ring = matches!(asked.study, Study::Ring(_));
        let has_views = asked.design != "client-server" && !is_ring;
        let findings = has_views.then(|| invariants::check(rows, &asked));

        let seconds = (asked.calm - asked.warm).millis() / 1e3;
        let mut loads = vec![Load::default(); asked.names.len()];
        for (load, traffic) in loads.iter_mut().zip(traffic) {
            load.bytes_in = traffic.bytes_in as f64 / seconds;
            load.bytes_out = traffic.bytes_out as f64 / seconds;
        }
        for row in during().filter(|it| it.event == Kind::Apply) {
            let load = loads.get_mut(row.node as usize);
            load.into_iter().for_each(|it| it.events += 1.0 / seconds);
        }
        let ring = rings::Ring::at_end(rows);
        let managers = (0..asked.side.pow(2)).filter_map(|it| ring.nearest(Area(it).key().0));
        for node in managers.filter(|_| has_views) {
            let load = loads.get_mut(node as usize);
            load.into_iter().for_each(|it| it.areas_managed += 1);
        }
        let measured = || actions.of_players(&asked);
        Self {
            is_noisy: false,
            actions: measured().count(),
            unacknowledged: measured().filter(|it| it.done.is_none()).count(),
            responses: actions.responses(rows, &asked),
            loads,
            view_changes: during().filter(|it| it.event == Kind::Commit).count(),
            recovery: (asked.study == Study::Faults)
                .then(|| Recovery::of(rows, &actions, findings.as_ref(), &asked)),
            hops: is_ring.then(|| Hops::of(rows, &ring)),
            findings,
            asked,
        }
    }

    pub fn players(&self) -> usize {
        self.asked.names.len().saturating_sub(1)
    }

    /// The values of `sweep.vary`. May hold users' text.
    pub fn varied(&self) -> String {
        let each = self
            .asked
            .varied
            .iter()
            .map(|it| format!("{} = {}", it.key, it.text));
        each.collect::<Vec<_>>().join(", ")
    }

    /// A killed process takes its counts with it, so loads are given only where none is.
    pub fn has_loads(&self) -> bool {
        !matches!(self.asked.study, Study::Faults | Study::Ring(_))
    }

    /// The peers' values, ascending.
    pub fn ranked(&self, measure: fn(&Load) -> f64) -> Vec<f64> {
        let peers = self.loads.iter().skip(1).filter(|_| self.has_loads());
        let mut values: Vec<_> = peers.map(measure).collect();
        values.sort_by(f64::total_cmp);
        values
    }

    pub fn at_server(&self, measure: fn(&Load) -> f64) -> Option<f64> {
        self.loads.first().filter(|_| self.has_loads()).map(measure)
    }

    pub fn at_busiest_peer(&self, measure: fn(&Load) -> f64) -> Option<f64> {
        self.ranked(measure).last().copied()
    }

    pub fn at_busiest_node(&self, measure: fn(&Load) -> f64) -> Option<f64> {
        Some(self.at_busiest_peer(measure)?.max(self.at_server(measure)?))
    }

    pub fn at_median_peer(&self, measure: fn(&Load) -> f64) -> Option<f64> {
        let values = self.ranked(measure);
        Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
    }

    /// The busiest peer's value over the peers' mean.
    pub fn imbalance(&self, measure: fn(&Load) -> f64) -> Option<f64> {
        let values = self.ranked(measure);
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        Some(values.last()? / mean).filter(|it| it.is_finite())
    }

    /// The mean upload of the peers that manage an area, over that of the others.
    pub fn managers_burden(&self) -> Option<f64> {
        let mean = |manages: bool| {
            let peers = self
                .loads
                .iter()
                .skip(1)
                .filter(|it| (it.areas_managed > 0) == manages);
            peers.clone().map(UPLOAD).sum::<f64>() / peers.count() as f64
        };
        Some(mean(true) / mean(false)).filter(|it| it.is_finite() && self.has_loads())
    }
}

pub const EVENTS: fn(&Load) -> f64 = |it| it.events;
/// In Mbit/s.
pub const UPLOAD: fn(&Load) -> f64 = |it| it.bytes_out * 8e-6;
