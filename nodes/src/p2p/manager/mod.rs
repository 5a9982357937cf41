//! An area's manager: watches its members, proposes its next view, and passes on its neighbours'.
//! All that it holds is soft state, and any other node may repeat any of its steps (H2).

mod neighbours;
mod roster;

use std::sync::Arc;

use super::message::{Greeting, Heartbeat, Proposal};
use super::news::{News, Views};
use super::pastry::Pastry;
use super::step::{Periodic, Step};
use super::{Area, Event, Key, Message, RESEND, SERVER, View};
use crate::{Span, Time};
use neighbours::Neighbours;
use roster::Roster;

/// After the end of play, for the last events to be acknowledged.
const LAST_SAVE: Span = Span::from_secs(1);

#[derive(Clone)]
pub(super) struct Manager {
    area: Area,
    pub key: Key,
    /// Those of the window. The area's own is absent until the data server has answered.
    views: Views,
    adopted: Time,
    roster: Roster,
    neighbours: Neighbours,
    has_changes: bool,
    /// Somebody has sealed the current epoch.
    is_sealed: bool,
    /// Somebody knows a later one.
    is_behind: bool,
    /// The last that was sent in this epoch.
    proposal: Option<Proposal>,
    proposing: Periodic,
    asking: Periodic,
}

impl Manager {
    pub fn new(area: Area, step: &mut Step) -> Self {
        step.log(Event::Manages(area));
        let mut manager = Self {
            area,
            key: area.key(),
            views: Views::default(),
            adopted: step.now,
            roster: Roster::new(area),
            neighbours: Neighbours::new(area),
            has_changes: false,
            is_sealed: false,
            is_behind: true,
            proposal: None,
            proposing: Periodic::AT_ONCE,
            asking: Periodic::AT_ONCE,
        };
        manager.ask(step);
        manager
    }

    pub fn hear(&mut self, beat: Heartbeat, pastry: &Pastry, step: &mut Step) {
        (self.roster).hear(beat.member, beat.membership_request, step.now);
        if let Some(epoch) = self.views.known_epoch(self.area) {
            self.has_changes |= beat.has_changes && beat.epochs[0] == epoch;
            self.is_sealed |= beat.sealed >= Some(epoch);
            self.is_behind |= beat.epochs[0] > epoch;
        }
        let window = step.world.window(self.area).into_iter().zip(beat.epochs);
        let lacking = window.flat_map(|(area, known)| self.views.since(area, Some(known)));
        let answer = Message::Answer {
            area: self.area,
            manager: step.me,
            news: lacking.collect(),
        };
        step.send(beat.member.node, answer);
        if beat.membership_request.is_some() {
            self.propose(pastry, step);
        }
    }

    pub fn greeted(&mut self, greeting: &Greeting, pastry: &Pastry, step: &mut Step) {
        if step.world.window(self.area)[1..].contains(&greeting.from) {
            let is_news = self.relay(&greeting.news, step);
            self.neighbours.answer(greeting, &self.views, step);
            if is_news {
                self.propose(pastry, step);
            }
        }
    }

    /// Takes a `Current` or a `Declined`.
    pub fn handle(&mut self, message: Message, pastry: &mut Pastry, step: &mut Step) {
        match message {
            Message::Current { mut news, .. } => {
                self.is_behind = false;
                self.relay(&news, step);
                let is_first = self.views.get(self.area).is_none();
                news.retain(|it| it.area() == self.area);
                news.retain(|it| self.views.learn(it, &step.world).is_some());
                if let Some(view) = self.views.get(self.area).filter(|_| !news.is_empty()) {
                    self.adopt(view.clone(), is_first.then_some(pastry), step);
                    self.neighbours.tell(&news, &self.views, step);
                    self.greet(pastry, step);
                }
            }
            Message::Declined { refused, .. } => {
                self.roster.arrivals.retain(|it| !refused.contains(it));
            }
            _ => {}
        }
        self.propose(pastry, step);
    }

    /// Learns the neighbours' part of `news`, and passes it on. Says whether any was new.
    fn relay(&mut self, news: &[News], step: &mut Step) -> bool {
        let window = step.world.window(self.area);
        let theirs = news.iter().filter(|it| window[1..].contains(&it.area()));
        let new = theirs.filter(|it| self.views.learn(it, &step.world).is_some());
        let new: Vec<_> = new.cloned().collect();
        for member in self.roster.members().filter(|_| !new.is_empty()) {
            step.send(member.node, Message::News(new.clone()));
        }
        !new.is_empty()
    }

    /// A manager that has just taken over gets `pastry`, which may know of a death.
    fn adopt(&mut self, view: Arc<View>, pastry: Option<&Pastry>, step: &mut Step) {
        // Their heartbeats say which of the window's views they lack.
        for member in self.roster.adopt(&view, pastry, step.now) {
            let (area, manager) = (self.area, step.me);
            step.send(member.node, Message::Prod { area, manager });
        }
        (self.has_changes, self.is_sealed) = (false, false);
        (self.adopted, self.proposal) = (step.now, None);
    }

    pub fn tick(&mut self, pastry: &mut Pastry, step: &mut Step) {
        self.ask(step);
        self.roster.watch(&self.views, pastry, step);
        self.greet(pastry, step);
        self.propose(pastry, step);
    }

    fn greet(&mut self, pastry: &mut Pastry, step: &mut Step) {
        if (self.views.get(self.area)).is_some_and(|it| !it.agents.is_empty()) {
            self.neighbours.greet(&self.views, pastry, step);
        }
    }

    fn ask(&mut self, step: &mut Step) {
        let (area, known) = (self.area, self.views.known_epoch(self.area));
        if (self.is_behind || known.is_none()) && self.asking.is_due(step.now, RESEND) {
            step.send(SERVER, Message::Ask { area, known });
        }
    }

    fn is_save_due(&self, step: &Step) -> bool {
        let last_save = Some(step.world.measure_end + LAST_SAVE).filter(|&it| self.adopted < it);
        let save_at = (self.adopted + step.world.checkpoint).min(last_save.unwrap_or(Time::MAX));
        self.has_changes && save_at <= step.now
    }

    /// The data server does the sealing, so play goes on while it is down.
    fn propose(&mut self, pastry: &Pastry, step: &mut Step) {
        let Some(view) = self.views.get(self.area) else {
            return;
        };
        let silent = self.roster.silent();
        let proposal = Proposal {
            change: self.roster.next(view, &self.views, pastry, step),
            is_urgent: self.is_sealed || !silent.is_empty(),
            silent,
        };
        let is_wanted = proposal.is_urgent || !proposal.change.keeps_the_members_of(view);
        if !is_wanted && !self.is_save_due(step) {
            return;
        }
        if self.proposal.as_ref() != Some(&proposal) {
            self.proposing = Periodic::AT_ONCE;
        }
        if self.proposing.is_due(step.now, RESEND) {
            step.send(SERVER, Message::Propose(proposal.clone().into()));
            // This may be the side of a partition that will lose what it goes on to play (H6).
            for agent in view.agents.iter().filter(|_| !proposal.silent.is_empty()) {
                let (area, epoch) = (view.area, view.epoch);
                step.send(agent.node, Message::Seal { area, epoch });
            }
            self.proposal = Some(proposal);
        }
    }
}
