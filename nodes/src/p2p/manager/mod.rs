//! An area's manager: runs one view change at a time. All that it holds is soft state, and any
//! other node may repeat any of its steps (H2).

mod roster;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::message::{Heartbeat, Routed};
use super::pastry::Pastry;
use super::record::{Record, Records};
use super::step::{Periodic, Step};
use super::{Area, Event, Key, Member, Message, RETRY, SERVER, View};
use crate::node::NodeId;
use crate::{Span, Time};
use roster::Roster;

const GREETING: Span = Span::from_secs(1);
/// A lost `Seal` is repeated before the agent is left out for not answering.
const RESEAL: Span = Span::from_millis(200);
/// After the end of play, for the last events to be acknowledged.
const LAST_SAVE: Span = Span::from_secs(1);

#[derive(Clone)]
pub(super) struct Manager {
    area: Area,
    pub key: Key,
    /// Absent until the data server has answered.
    view: Option<Arc<View>>,
    adopted: Time,
    /// For each member that has yet to confirm the view, the records that it owns or backs up.
    uninstalled: BTreeMap<Member, Vec<Record>>,
    roster: Roster,
    /// The managers of neighbouring areas.
    colleagues: BTreeMap<Area, NodeId>,
    has_changes: bool,
    /// Somebody has sealed the current epoch.
    is_broken: bool,
    phase: Phase,
    retry: Periodic,
    reminding: Periodic,
    greeting: Periodic,
}

#[derive(Clone)]
enum Phase {
    Idle,
    /// Nothing is sealed before the data server has answered, so play goes on while it is down.
    Asking,
    Sealing(Collection),
}

#[derive(Clone)]
struct Collection {
    until: Time,
    sealed: Vec<Member>,
    records: Records,
    is_committing: bool,
}

impl Manager {
    pub fn new(area: Area, step: &mut Step) -> Self {
        step.log(Event::Manages(area));
        Self {
            area,
            key: area.key(),
            view: None,
            adopted: step.now,
            uninstalled: BTreeMap::new(),
            roster: Roster::default(),
            colleagues: BTreeMap::new(),
            has_changes: false,
            is_broken: false,
            phase: Phase::Asking,
            retry: Periodic::AT_ONCE,
            reminding: Periodic::AT_ONCE,
            greeting: Periodic::AT_ONCE,
        }
    }

    pub fn hear(&mut self, beat: Heartbeat, step: &mut Step) {
        self.roster
            .hear(beat.member, beat.membership_request, step.now);
        if let Some(view) = &self.view {
            if beat.installed >= view.epoch {
                self.uninstalled.remove(&beat.member);
                self.has_changes |= beat.has_changes;
            }
            self.is_broken |= beat.sealed >= Some(view.epoch);
            if beat.epochs[0] > view.epoch && matches!(self.phase, Phase::Idle) {
                self.enter(Phase::Asking);
            }
        }
        let window = step.world.window(self.area).into_iter().zip(beat.epochs);
        let lacking = window.filter_map(|(area, known)| {
            let own = self.view.as_ref().filter(|_| area == self.area);
            own.or(self.roster.neighbours.get(area))
                .filter(|it| it.epoch > known)
        });
        let answer = Message::Answer {
            area: self.area,
            manager: step.me,
            views: lacking.cloned().collect(),
        };
        step.send(beat.member.node, answer);
    }

    pub fn greeted(&mut self, colleague: NodeId, theirs: &Arc<View>, step: &mut Step) {
        self.meet(colleague, theirs, step);
        if let Some(view) = self.view.clone() {
            let area = theirs.area;
            step.send(colleague, Message::Neighbour { area, view });
        }
    }

    fn meet(&mut self, colleague: NodeId, theirs: &Arc<View>, step: &mut Step) {
        if !step.world.window(self.area)[1..].contains(&theirs.area) {
            return;
        }
        self.colleagues.insert(theirs.area, colleague);
        if self.roster.neighbours.learn(theirs) {
            for member in self.roster.heard.keys() {
                step.send(member.node, Message::View(theirs.clone()));
            }
        }
    }

    pub fn handle(&mut self, from: NodeId, message: Message, pastry: &Pastry, step: &mut Step) {
        let current = self.view.as_ref().map(|it| it.epoch);
        match (message, &mut self.phase) {
            (Message::Neighbour { view, .. }, _) => self.meet(from, &view, step),
            (Message::Current { view, records }, _) if Some(view.epoch) > current => {
                self.adopt(view, records, step);
            }
            (Message::Proceed { refused, .. }, Phase::Asking) if current.is_some() => {
                self.roster.arrivals.retain(|it| !refused.contains(it));
                self.enter(Phase::Idle);
                if self.wants_change(pastry, step) {
                    self.seal(step);
                }
            }
            (
                Message::Sealed {
                    epoch,
                    agent,
                    records,
                    ..
                },
                Phase::Sealing(collection),
            ) if Some(epoch) == current && !collection.sealed.contains(&agent) => {
                self.roster
                    .heard
                    .entry(agent)
                    .and_modify(|it| *it = step.now);
                collection.sealed.push(agent);
                collection.records.merge_all(records);
            }
            _ => {}
        }
    }

    fn enter(&mut self, phase: Phase) {
        (self.phase, self.retry) = (phase, Periodic::AT_ONCE);
    }

    fn seal(&mut self, step: &Step) {
        self.enter(Phase::Sealing(Collection {
            until: step.now + RETRY,
            sealed: Vec::new(),
            records: Records::default(),
            is_committing: false,
        }));
    }

    fn wants_change(&self, pastry: &Pastry, step: &Step) -> bool {
        let Some(view) = &self.view else { return false };
        let next = self.roster.next(view, pastry, step);
        let last_save = Some(step.world.measure_end + LAST_SAVE).filter(|&it| self.adopted < it);
        let save_at = (self.adopted + step.world.checkpoint).min(last_save.unwrap_or(Time::MAX));
        (&next.residents, &next.agents, next.donor) != (&view.residents, &view.agents, view.donor)
            || (self.has_changes && save_at <= step.now)
    }

    fn adopt(&mut self, view: Arc<View>, records: Vec<Record>, step: &mut Step) {
        let before: BTreeSet<_> = self.roster.heard.keys().copied().collect();
        self.roster.adopt(&view, step.now);
        self.uninstalled = view.members().map(|it| (it, Vec::new())).collect();
        for record in records {
            let owner = view.owner(step.world.design, record.state.resource);
            for holder in owner
                .into_iter()
                .chain(owner.and_then(|it| view.backup(it)))
            {
                let held = self.uninstalled.get_mut(&holder);
                held.into_iter().for_each(|it| it.push(record.clone()));
            }
        }
        for member in view.members().filter(|it| !before.contains(it)) {
            let answer = Message::Answer {
                area: self.area,
                manager: step.me,
                views: self.roster.neighbours.all().cloned().collect(),
            };
            step.send(member.node, answer);
        }
        for departed in before.iter().filter(|&&it| !view.names(it)) {
            step.send(departed.node, Message::View(view.clone()));
        }
        for (&area, &colleague) in &self.colleagues {
            let view = view.clone();
            step.send(colleague, Message::Neighbour { area, view });
        }
        (self.view, self.adopted) = (Some(view), step.now);
        (self.has_changes, self.is_broken) = (false, false);
        self.reminding = Periodic::AT_ONCE;
        self.enter(Phase::Idle);
    }

    /// Does whatever the time, or the last message, has made due.
    pub fn advance(&mut self, pastry: &mut Pastry, step: &mut Step) {
        if let Some(view) = self.view.clone() {
            if self.reminding.is_due(step.now, RETRY) {
                self.remind(&view, pastry, step);
            }
            if !view.agents.is_empty() && self.greeting.is_due(step.now, GREETING) {
                for &area in &step.world.window(self.area)[1..] {
                    let (manager, view) = (step.me.node, view.clone());
                    pastry.route(
                        area.key(),
                        Routed::Greeting {
                            area,
                            manager,
                            view,
                        },
                        step,
                    );
                }
            }
            let is_silent = |it| self.roster.is_silent(it, step.now);
            let is_urgent = self.is_broken || view.members().any(is_silent);
            match self.phase {
                Phase::Idle | Phase::Asking if is_urgent => self.seal(step),
                Phase::Idle if self.wants_change(pastry, step) => self.enter(Phase::Asking),
                _ => {}
            }
            self.collect(&view, pastry, step);
        }
        if matches!(self.phase, Phase::Asking) && self.retry.is_due(step.now, RETRY) {
            let ask = Message::Ask {
                area: self.area,
                epoch: self.view.as_ref().map(|it| it.epoch),
                arrivals: self.roster.arrivals.clone(),
            };
            step.send(SERVER, ask);
        }
    }

    /// Repeats `Install`, and prods those who may be sending their heartbeats to another manager.
    fn remind(&mut self, view: &Arc<View>, pastry: &Pastry, step: &mut Step) {
        let (area, manager) = (self.area, step.me);
        for (member, records) in &self.uninstalled {
            let install = Message::Install {
                manager,
                view: view.clone(),
                records: records.clone(),
            };
            step.send(member.node, install);
        }
        self.roster.prune(pastry);
        let lately = step.now - RETRY - RESEAL;
        let quiet = self.roster.heard.iter().filter(|it| *it.1 < lately);
        for member in quiet.map(|it| it.0).chain(&self.roster.shunned) {
            step.send(member.node, Message::Prod { area, manager });
        }
    }

    /// Seals, waits for the unsuspected agents, and commits. The data server judges coverage.
    fn collect(&mut self, view: &View, pastry: &Pastry, step: &mut Step) {
        let Phase::Sealing(collection) = &mut self.phase else {
            return;
        };
        let unsealed = view.agents.iter().copied();
        let unsealed: Vec<_> = (unsealed.filter(|it| !collection.sealed.contains(it))).collect();
        let now = step.now;
        let is_silent = |it: &Member| self.roster.is_silent(*it, now);
        let has_waited = collection.until <= step.now || unsealed.iter().all(is_silent);
        if has_waited && !std::mem::replace(&mut collection.is_committing, true) {
            self.retry = Periodic::AT_ONCE;
        }
        if !self
            .retry
            .is_due(step.now, if has_waited { RETRY } else { RESEAL })
        {
            return;
        }
        for agent in &unsealed {
            let (area, epoch) = (view.area, view.epoch);
            step.send(agent.node, Message::Seal { area, epoch });
        }
        if has_waited {
            let silent: Vec<_> = view.members().filter(is_silent).collect();
            self.roster
                .shunned
                .extend(silent.into_iter().chain(unsealed));
            let commit = Message::Commit {
                next: self.roster.next(view, pastry, step).into(),
                sealed: collection.sealed.clone(),
                records: collection.records.0.values().cloned().collect(),
            };
            step.send(SERVER, commit);
        }
    }
}
