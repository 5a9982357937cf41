//! The work and the traffic of each node.

use fairlag_nodes::node::Traffic;
use fairlag_nodes::p2p::Area;

use super::response::{Action, Actions};
use super::rings::Ring;
use crate::experiment::sma::cell::{CellSpec, Study};
use crate::experiment::sma::log::{Kind, Row};

/// What a node did each second.
#[derive(Clone, Copy, Default)]
pub struct Load {
    pub events: f64,
    /// Those of the events that NPCs made.
    pub npc_events: f64,
    /// Records written to its disk.
    pub saves: f64,
    pub bytes_in: f64,
    pub bytes_out: f64,
    /// At the end.
    pub areas_managed: usize,
    /// It started late or left early, and so is not compared with the others.
    is_partial: bool,
}

/// By node. Without a `ring` nobody manages an area.
pub fn loads(
    rows: &[Row],
    actions: &Actions,
    traffic: &[Traffic],
    ring: Option<&Ring>,
    spec: &CellSpec,
) -> Vec<Load> {
    let seconds = (spec.measure_end - spec.measure_start).millis() / 1e3;
    let mut loads = vec![Load::default(); spec.names.len()];
    for (load, traffic) in loads.iter_mut().zip(traffic) {
        load.bytes_in = traffic.bytes_in as f64 / seconds;
        load.bytes_out = traffic.bytes_out as f64 / seconds;
    }
    let during = spec.measure_start..spec.measure_end;
    for row in rows.iter().filter(|it| during.contains(&it.time_ns)) {
        match (row.event, loads.get_mut(row.node as usize)) {
            (Kind::Apply, Some(load)) => {
                load.events += 1.0 / seconds;
                if actions.get(row.action()).is_some_and(Action::is_npcs) {
                    load.npc_events += 1.0 / seconds;
                }
            }
            (Kind::Save, Some(load)) => load.saves += 1.0 / seconds,
            _ => {}
        }
    }
    for row in rows {
        let is_late = row.event == Kind::Start && spec.measure_start < row.time_ns;
        let is_early = row.event == Kind::Leave && row.time_ns < spec.measure_end;
        let load = loads.get_mut(row.node as usize);
        load.into_iter()
            .for_each(|it| it.is_partial |= is_late || is_early);
    }
    let managers = (0..spec.side.pow(2)).filter_map(|it| ring?.nearest(Area(it).key().0));
    for node in managers {
        let load = loads.get_mut(node as usize);
        load.into_iter().for_each(|it| it.areas_managed += 1);
    }
    loads
}

impl super::Measured {
    /// A killed process takes its counts with it, so loads are given only where none is.
    pub fn has_loads(&self) -> bool {
        !matches!(self.spec.study, Study::Faults | Study::Ring(_))
    }

    fn peers(&self) -> impl Iterator<Item = &Load> + Clone {
        (self.loads.iter().skip(1)).filter(|it| self.has_loads() && !it.is_partial)
    }

    /// The peers' values, ascending.
    pub fn ranked(&self, measure: fn(&Load) -> f64) -> Vec<f64> {
        let mut values: Vec<_> = self.peers().map(measure).collect();
        values.sort_by(f64::total_cmp);
        values
    }

    pub fn at_server(&self, measure: fn(&Load) -> f64) -> Option<f64> {
        self.loads.first().filter(|_| self.has_loads()).map(measure)
    }

    pub fn server_npc_events(&self) -> Option<f64> {
        self.at_server(|it| it.npc_events)
    }

    pub fn server_saves(&self) -> Option<f64> {
        self.findings.as_ref().and(self.at_server(|it| it.saves))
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
        Some(values.last()? / mean).filter(|it| it.is_finite() && values.len() > 1)
    }

    /// The mean upload of the peers that manage an area, over that of the others.
    pub fn managers_burden(&self) -> Option<f64> {
        let mean = |manages: bool| {
            let peers = self.peers().filter(|it| (it.areas_managed > 0) == manages);
            peers.clone().map(UPLOAD).sum::<f64>() / peers.count() as f64
        };
        Some(mean(true) / mean(false)).filter(|it| it.is_finite())
    }
}

pub const EVENTS: fn(&Load) -> f64 = |it| it.events;
/// In Mbit/s.
pub const UPLOAD: fn(&Load) -> f64 = |it| it.bytes_out * 8e-6;
pub const DOWNLOAD: fn(&Load) -> f64 = |it| it.bytes_in * 8e-6;
