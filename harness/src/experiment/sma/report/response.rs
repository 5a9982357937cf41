//! How long actions take to reach their owner, their observers and their acknowledgement.

use fairlag_nodes::{Span, Time};
use fairlag_score::{Estimate, quantile};
use rustc_hash::FxHashMap;

use super::times::Times;
use crate::experiment::sma::cell::CellSpec;
use crate::experiment::sma::log::{ActionId, Kind, Row};
use crate::sweep::Stalls;
use crate::sweep::trust::{self, Headline, Statistic};

pub const TARGETS: [&str; 3] = ["own avatar", "other avatar", "shared"];
pub const STAGES: [&str; 3] = ["owner", "observers", "ack"];

#[derive(Clone)]
pub struct Response {
    pub target: &'static str,
    pub stage: &'static str,
    pub times: Times,
}

pub struct Action {
    pub at: Time,
    /// Its sender, and the id under which that ran.
    pub node: u32,
    sender: Option<u64>,
    /// Its place in [`TARGETS`]; absent for an NPC's own.
    target: Option<u8>,
    pub applied: Option<Time>,
    /// Where it was last acknowledged, or else where its resource last was.
    pub area: Option<u32>,
    pub done: Option<Time>,
    /// Until when its sender waited: for the answer, for that to a later move, or in vain until
    /// their node or the cell ended. Absent if its target went out of reach.
    pub waited: Option<Time>,
}

impl Action {
    pub fn is_move(&self) -> bool {
        self.target == Some(0)
    }

    pub fn is_npcs(&self) -> bool {
        self.target.is_none()
    }
}

/// A row mostly names an action that was made just before, so those lie together here.
#[derive(Default)]
pub struct Actions {
    /// In the order of the log.
    all: Vec<Action>,
    /// Where each is in `all`.
    places: FxHashMap<ActionId, u32>,
}

impl Actions {
    pub fn all(&self) -> std::slice::Iter<'_, Action> {
        self.all.iter()
    }

    pub fn get(&self, id: ActionId) -> Option<&Action> {
        Some(&self.all[*self.places.get(&id)? as usize])
    }

    fn get_mut(&mut self, id: ActionId) -> Option<&mut Action> {
        Some(&mut self.all[*self.places.get(&id)? as usize])
    }

    fn insert(&mut self, id: ActionId, action: Action) {
        let place = *self.places.entry(id).or_insert(self.all.len() as u32);
        match self.all.get_mut(place as usize) {
            Some(earlier) => *earlier = action,
            None => self.all.push(action),
        }
    }

    pub fn of(rows: &[Row], end: Time) -> Self {
        let mut actions = Self::default();
        let mut homes = FxHashMap::default();
        // By node: what it waits for, and whether that is a move which it has given up.
        let mut open: FxHashMap<u32, FxHashMap<ActionId, bool>> = FxHashMap::default();
        for row in rows {
            let (at, id) = (row.time_ns, row.action());
            let own = open.entry(row.node).or_default();
            let mut ended = Vec::new();
            match (row.event, actions.get_mut(id)) {
                (Kind::Move | Kind::Interact | Kind::Roam, _) => {
                    let target = match row.event {
                        Kind::Move => Some(0),
                        Kind::Interact => Some(if row.avatar.get().is_some() { 1 } else { 2 }),
                        _ => None,
                    };
                    let action = Action {
                        at,
                        node: row.node,
                        sender: id.0,
                        target,
                        applied: None,
                        area: row.area.get().or_else(|| *homes.get(&row.avatar.get()?)?),
                        done: None,
                        waited: Some(end),
                    };
                    actions.insert(id, action);
                    own.insert(id, false);
                }
                (Kind::Apply, Some(action)) => action.applied = action.applied.or(Some(at)),
                (Kind::Ack, Some(action)) => {
                    action.area = row.area.get();
                    homes.extend(row.avatar.get().map(|it| (it, row.area.get())));
                }
                (Kind::Done, Some(action)) => {
                    action.done = Some(at);
                    let is_over = |it: &ActionId, given_up: &mut bool| {
                        *it == id || (*given_up && action.is_move())
                    };
                    ended.extend(own.extract_if(is_over));
                }
                (Kind::Abandon, Some(action)) if action.is_move() => {
                    own.insert(id, true);
                }
                (Kind::Abandon, Some(action)) => {
                    action.waited = None;
                    own.remove(&id);
                }
                (Kind::Crash | Kind::Leave, _) => ended.extend(own.drain()),
                _ => {}
            }
            for (id, _) in ended {
                actions
                    .get_mut(id)
                    .into_iter()
                    .for_each(|it| it.waited = Some(at));
            }
        }
        actions
    }

    /// Those that count.
    pub fn of_players(&self, spec: &CellSpec) -> impl Iterator<Item = &Action> {
        self.all()
            .filter(|it| it.target.is_some() && spec.measure_start <= it.at)
    }

    /// What the lab's stalls did to the time until an action is acknowledged.
    ///
    /// A stall disturbs an action if it falls within the four delays that the slowest kind should
    /// take. Taking the action's own wait would blame stalls for every wait that a fault causes.
    pub fn noise(&self, spec: &CellSpec, stalls: &Stalls) -> Vec<String> {
        let samples = self.of_players(spec).filter_map(|it| {
            let is_disturbed = stalls.overlap(&(it.at..=it.at + spec.delay * 4));
            Some((it.done? - it.at, is_disturbed))
        });
        let median = |all: &[Span]| quantile(&mut all.to_vec(), 0.5);
        let tail = |all: &[Span]| quantile(&mut all.to_vec(), 0.99);
        let headlines: [(_, Statistic<Span>); 2] = [
            ("the median time to an Ack", &median),
            ("the 99th percentile of the time to an Ack", &tail),
        ];
        let is_time = true;
        let headlines = headlines.map(|(name, of)| Headline { name, is_time, of });
        trust::of_samples("actions", samples, &headlines)
    }

    /// Whether most moves had to wait for the one before.
    pub fn pile_up(&self, spec: &CellSpec) -> bool {
        let (mut last_waits, mut queued, mut pairs) = (FxHashMap::default(), 0, 0);
        for next in self.of_players(spec).filter(|it| it.is_move()) {
            if let Some(waited) = last_waits.insert(next.sender, next.waited) {
                queued += usize::from(waited > Some(next.at));
                pairs += 1;
            }
        }
        queued * 2 > pairs
    }

    /// Times count from when the player acted, so waiting behind an earlier action is included.
    pub fn responses(&self, rows: &[Row], spec: &CellSpec) -> Vec<Response> {
        let mut samples: [[Vec<Span>; 3]; 3] = Default::default();
        let mut add = |action: &Action, stage: usize, at: Option<Time>| {
            if let Some(target) = action.target.filter(|_| spec.measure_start <= action.at) {
                samples[usize::from(target)][stage].extend(at.map(|it| it - action.at));
            }
        };
        for action in self.all() {
            add(action, 0, action.applied);
            add(action, 2, action.done);
        }
        let mut causes = FxHashMap::default();
        for row in rows {
            if row.event == Kind::Apply {
                causes.insert(row.state.get(), row);
            } else if row.event == Kind::Update
                && let Some(cause) = causes
                    .get(&row.state.get())
                    .filter(|it| it.node != row.node)
                // A state that is announced again, as after a crossing, answers no action.
                && (cause.area.get(), cause.epoch.get()) == (row.area.get(), row.epoch.get())
                && let Some(action) = self.get(cause.action())
            {
                add(action, 1, Some(row.time_ns));
            }
        }
        let mut responses = Vec::new();
        for (target, by_stage) in TARGETS.into_iter().zip(&mut samples) {
            for (stage, times) in STAGES.into_iter().zip(by_stage) {
                responses.extend(Times::of(times).map(|times| Response {
                    target,
                    stage,
                    times,
                }));
            }
        }
        responses
    }
}

impl super::Measured {
    pub fn response_to(&self, target: &str, stage: &str) -> Option<&Response> {
        (self.responses.iter()).find(|it| (it.target, it.stage) == (target, stage))
    }

    /// In units of μ, with the interval that this play alone gives it.
    pub fn median(&self, target: &str, stage: &str) -> Option<Estimate> {
        self.response_to(target, stage)?
            .times
            .median_in(self.spec.delay)
    }

    /// In units of μ.
    pub fn response(&self, target: &str, stage: &str, of: fn(&Times) -> f64) -> Option<f64> {
        Some(of(&self.response_to(target, stage)?.times) / self.spec.delay.millis())
            .filter(|it| it.is_finite())
    }
}
