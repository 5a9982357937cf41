//! One cell, scored and cut down to what a report shows.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};

use anyhow::Result;
use fairlag_nodes::Span;
use serde::Deserialize;

use super::{Experiment, Stalls, trust, words};
use crate::results::CellFiles;
use crate::results::record::{Done, Lateness};
use crate::topology::{Engine, Setting};

/// A finished cell's files, known to be unchanged.
pub struct Saved<'a> {
    pub files: CellFiles<'a>,
    pub done: Done,
    /// There are none in virtual time.
    pub stalls: Stalls,
    /// Whether the run has no other play, so that a report can afford to keep its whole log.
    pub is_alone: bool,
}

/// What any `cell.json` may say.
#[derive(Deserialize)]
struct OwnEngine {
    /// In place of the run's.
    engine: Option<Engine>,
}

impl<'a> Saved<'a> {
    pub(super) fn open(files: CellFiles<'a>, engine: Engine) -> Result<Self> {
        let done = files.done()?;
        let own = || files.record("cell.json").map(|it: OwnEngine| it.engine);
        let stalls = match engine == Engine::Sim || own()? == Some(Engine::Sim) {
            true => Stalls::default(),
            false => Stalls::merge(files.rows("stalls.csv")?),
        };
        Ok(Self {
            files,
            done,
            stalls,
            is_alone: false,
        })
    }

    /// The cell with these details. It is noisy if the lab stalled for long or lost packets.
    pub fn scored<E: Experiment>(&self, details: E::Details) -> Scored<E> {
        Scored {
            name: self.files.cell.to_owned(),
            contender: String::new(),
            level: None,
            study: None,
            varied: Vec::new(),
            // The lengths of its logs have been checked, and would only take room.
            done: Done {
                bytes: BTreeMap::new(),
                ..self.done.clone()
            },
            noise: trust::of_lab(&self.stalls, self.done.lab_lost),
            details,
            repeats: Vec::new(),
        }
    }
}

/// One play of a cell, or all of its repeats together.
#[derive(Clone)]
pub struct Scored<E: Experiment> {
    /// Its directory, or that of its first repeat.
    pub name: String,
    /// What competes, such as a policy with one of its budgets. Each has a line in figures.
    pub contender: String,
    /// The delay to which the players were held, in an experiment that has levels.
    pub level: Option<Span>,
    /// Present if it answers a question of its own. It is then left out of comparisons, and of the
    /// figures against varied keys.
    pub study: Option<String>,
    /// The values of `sweep.vary`, in the file's order.
    pub varied: Vec<Setting>,
    pub done: Done,
    /// Why the lab's own faults may have shaped its measures. Empty if they have not.
    pub noise: Vec<String>,
    pub details: E::Details,
    /// Empty for a cell that was played once.
    pub repeats: Vec<Self>,
}

impl<E: Experiment> Scored<E> {
    /// There must be at least one of `repeats`. One noisy repeat makes the cell noisy.
    pub fn across(mut repeats: Vec<Self>) -> Self {
        if repeats.len() == 1 {
            return repeats.remove(0);
        }
        let noise = repeats.iter().zip(1..).flat_map(|(repeat, number)| {
            let reasons = repeat.noise.iter();
            reasons.map(move |reason| format!("{reason} in repeat {number}"))
        });
        let (noise, details) = (noise.collect(), E::pool(&mut repeats));
        let pooled = repeats[0].with(details);
        Self {
            done: done(&repeats),
            noise,
            repeats,
            ..pooled
        }
    }

    /// An undisturbed play of the same cell, with other details.
    pub fn with(&self, details: E::Details) -> Self {
        Self {
            name: self.name.clone(),
            contender: self.contender.clone(),
            level: self.level,
            study: self.study.clone(),
            varied: self.varied.clone(),
            done: Done::default(),
            noise: Vec::new(),
            details,
            repeats: Vec::new(),
        }
    }

    /// Its repeats, or itself if it was played once.
    pub fn plays(&self) -> &[Self] {
        match &self.repeats[..] {
            [] => std::slice::from_ref(self),
            repeats => repeats,
        }
    }

    /// Whether the lab's own faults may have shaped the measures of the cell, or of any repeat.
    pub fn noisy(&self) -> bool {
        !self.noise.is_empty()
    }

    pub fn trust(&self) -> &'static str {
        if self.noisy() { "noisy" } else { "ok" }
    }

    pub fn setting(&self, key: &str) -> Option<&Setting> {
        self.varied.iter().find(|setting| setting.key == key)
    }

    /// The values of the varied keys other than `key`.
    pub fn settings_besides(&self, key: &str) -> Vec<&Setting> {
        self.varied.iter().filter(|it| it.key != key).collect()
    }

    /// All that sets it apart from the other cells of its run. May hold users' text.
    pub fn label(&self) -> String {
        let own = match (&self.study, self.level) {
            (Some(study), _) => format!("{}, {study}", self.contender),
            (None, Some(level)) => format!("{} at {}", self.contender, words::millis(level)),
            (None, None) => self.contender.clone(),
        };
        match (own.is_empty(), words::settings(&self.varied)) {
            (true, none) if none.is_empty() => super::without_repeat(&self.name).to_owned(),
            (true, settings) => settings,
            (false, none) if none.is_empty() => own,
            (false, settings) => format!("{own} with {settings}"),
        }
    }

    pub fn label_with_caveats(&self) -> String {
        self.with_caveats(&self.label())
    }

    /// `name`, and what a reader must know before relying on the cell.
    pub fn with_caveats(&self, name: &str) -> String {
        let noisy = self.noisy().then(|| "noisy".to_owned());
        words::bracketed(name, noisy.into_iter().chain(E::shortfalls(self)))
    }
}

impl<E: Experiment> Deref for Scored<E> {
    type Target = E::Details;

    fn deref(&self) -> &E::Details {
        &self.details
    }
}

impl<E: Experiment> DerefMut for Scored<E> {
    fn deref_mut(&mut self) -> &mut E::Details {
        &mut self.details
    }
}

/// Each figure of lateness is that of the worst repeat.
fn done<E: Experiment>(repeats: &[Scored<E>]) -> Done {
    let each = || repeats.iter().map(|it| &it.done);
    let worse = |a: Lateness, b: Lateness| Lateness {
        p50: a.p50.max(b.p50),
        p99: a.p99.max(b.p99),
        max: a.max.max(b.max),
    };
    Done {
        timer_lateness: each().filter_map(|it| it.timer_lateness).reduce(worse),
        engine_lateness: each().filter_map(|it| it.engine_lateness).reduce(worse),
        lab_lost: each().map(|it| it.lab_lost).sum(),
        diverged: each().map(|it| it.diverged).sum(),
        ..repeats[0].done.clone()
    }
}
