//! How long actions take to reach their owner, their observers and their acknowledgement.

use std::collections::{BTreeMap, HashMap};

use fairlag_nodes::{Span, Time};

use crate::experiment::sma::cell::Asked;
use crate::experiment::sma::log::{ActionId, Kind, Row};
use crate::score::quantile;

pub const TARGETS: [&str; 3] = ["own avatar", "other avatar", "shared"];
pub const STAGES: [&str; 3] = ["owner", "observers", "ack"];

pub struct Response {
    pub target: &'static str,
    pub stage: &'static str,
    pub samples: usize,
    /// In milliseconds.
    pub p50: f64,
    pub p99: f64,
}

pub struct Action {
    pub at: Time,
    /// Its place in [`TARGETS`]; absent for an NPC's own.
    target: Option<usize>,
    applied: Option<Time>,
    /// Where it was first acknowledged.
    pub area: Option<u32>,
    pub done: Option<Time>,
}

pub struct Actions(pub BTreeMap<ActionId, Action>);

impl Actions {
    pub fn of(rows: &[Row]) -> Self {
        let mut actions = BTreeMap::new();
        for row in rows {
            let target = match (row.event, actions.get_mut(&row.action())) {
                (Kind::Move, _) => Some(0),
                (Kind::Interact, _) => Some(if row.avatar.is_some() { 1 } else { 2 }),
                (Kind::Roam, _) => None,
                (
                    kind,
                    Some(Action {
                        applied,
                        area,
                        done,
                        ..
                    }),
                ) => {
                    match kind {
                        Kind::Apply => *applied = applied.or(Some(row.time_ns)),
                        Kind::Ack => *area = area.or(row.area),
                        Kind::Done => *done = Some(row.time_ns),
                        _ => {}
                    }
                    continue;
                }
                (_, None) => continue,
            };
            let action = Action {
                at: row.time_ns,
                target,
                applied: None,
                area: None,
                done: None,
            };
            actions.insert(row.action(), action);
        }
        Self(actions)
    }

    /// Those that count.
    pub fn of_players(&self, asked: &Asked) -> impl Iterator<Item = &Action> {
        (self.0.values()).filter(|it| it.target.is_some() && asked.warm <= it.at)
    }

    /// Times count from when the player acted, so waiting behind an earlier action is included.
    pub fn responses(&self, rows: &[Row], asked: &Asked) -> Vec<Response> {
        let mut samples: [[Vec<Span>; 3]; 3] = Default::default();
        let mut add = |action: &Action, stage: usize, at: Option<Time>| {
            if let Some(target) = action.target.filter(|_| asked.warm <= action.at) {
                samples[target][stage].extend(at.map(|it| it - action.at));
            }
        };
        for action in self.0.values() {
            add(action, 0, action.applied);
            add(action, 2, action.done);
        }
        let mut causes = HashMap::new();
        for row in rows {
            if row.event == Kind::Apply {
                causes.insert(row.state, row);
            } else if row.event == Kind::Update
                && let Some(cause) = causes.get(&row.state).filter(|it| it.node != row.node)
                && let Some(action) = self.0.get(&cause.action())
            {
                add(action, 1, Some(row.time_ns));
            }
        }
        let mut responses = Vec::new();
        for (target, by_stage) in TARGETS.into_iter().zip(&mut samples) {
            for (stage, times) in STAGES.into_iter().zip(by_stage) {
                if let Some((p50, p99)) = quantile(times, 0.5).zip(quantile(times, 0.99)) {
                    responses.push(Response {
                        target,
                        stage,
                        samples: times.len(),
                        p50,
                        p99,
                    });
                }
            }
        }
        responses
    }
}

impl super::Measured {
    pub fn response_to(&self, target: &str, stage: &str) -> Option<&Response> {
        (self.responses.iter()).find(|it| (it.target, it.stage) == (target, stage))
    }

    /// In units of μ.
    pub fn response(&self, target: &str, stage: &str, of: fn(&Response) -> f64) -> Option<f64> {
        Some(of(self.response_to(target, stage)?) / self.asked.delay.millis())
            .filter(|it| it.is_finite())
    }
}
