//! What a manager knows of who is there, and so who should be in the next view.

use std::collections::{BTreeMap, BTreeSet};

use crate::Time;
use crate::p2p::message::MembershipRequest;
use crate::p2p::news::{Change, Views};
use crate::p2p::pastry::Pastry;
use crate::p2p::step::{Periodic, Step};
use crate::p2p::view::Resident;
use crate::p2p::{Area, Event, HEARTBEAT, Member, Message, RETRY, SUSPICION, TICK, View};

#[derive(Clone)]
pub struct Roster {
    area: Area,
    /// The current view's members, each with when it last spoke, unless it has been given up.
    heard: BTreeMap<Member, Option<Time>>,
    pub arrivals: Vec<Resident>,
    /// By player and parking number.
    departures: BTreeSet<(u32, u32)>,
    /// Not to be agents: those who retire, and the silent until they speak.
    shunned: BTreeSet<Member>,
    recalling: Periodic,
}

impl Roster {
    pub fn new(area: Area) -> Self {
        Self {
            area,
            heard: BTreeMap::new(),
            arrivals: Vec::new(),
            departures: BTreeSet::new(),
            shunned: BTreeSet::new(),
            recalling: Periodic::AT_ONCE,
        }
    }

    pub fn members(&self) -> impl Iterator<Item = Member> {
        self.heard.keys().copied()
    }

    pub fn silent(&self) -> Vec<Member> {
        let silent = self.heard.iter().filter(|it| it.1.is_none());
        silent.map(|it| *it.0).collect()
    }

    pub fn hear(
        &mut self,
        member: Member,
        membership_request: Option<MembershipRequest>,
        now: Time,
    ) {
        self.heard.entry(member).and_modify(|it| *it = Some(now));
        self.shunned.remove(&member);
        match membership_request {
            Some(MembershipRequest::Join { player, parking }) => {
                self.arrivals.retain(|it| it.player != player);
                self.arrivals.push(Resident {
                    member,
                    player,
                    parking,
                });
            }
            Some(MembershipRequest::Remove { player, parking }) => {
                self.departures.insert((player, parking));
            }
            Some(MembershipRequest::Retire) => drop(self.shunned.insert(member)),
            None => {}
        }
    }

    /// Gives the members that are new. One whom `pastry` has just dropped has half the usual time
    /// to speak: it is most likely the last manager.
    pub fn adopt(&mut self, view: &View, pastry: Option<&Pastry>, now: Time) -> Vec<Member> {
        let before = std::mem::take(&mut self.heard);
        for member in view.members() {
            let is_doubtful = pastry.is_some_and(|it| it.has_given_up(member));
            let since = Some(now - SUSPICION * i64::from(is_doubtful) / 2);
            let heard = before.get(&member).copied().unwrap_or(since);
            self.heard.insert(member, heard);
        }
        self.arrivals.retain(|it| !view.residents.contains(it));
        let is_there = |&(player, _): &(u32, u32)| view.resident(player).is_some();
        self.departures.retain(is_there);
        (self.members().filter(|it| !before.contains_key(it))).collect()
    }

    /// Prods a member at every tick once its heartbeat is late, so that loss alone hardly ever
    /// keeps it silent for long. That also reaches those who report to another manager (H7).
    pub fn watch(&mut self, views: &Views, pastry: &Pastry, step: &mut Step) {
        let (area, manager) = (self.area, step.me);
        for (&member, heard) in &mut self.heard {
            if heard.take_if(|it| *it + SUSPICION <= step.now).is_some() {
                step.log(Event::Suspected { area, member });
                self.shunned.insert(member);
            } else if heard.is_some_and(|it| it + HEARTBEAT + TICK / 2 <= step.now) {
                step.send(member.node, Message::Prod { area, manager });
            }
        }
        if self.recalling.is_due(step.now, RETRY) {
            // Nobody would borrow the others anyway.
            let is_near = |it| views.all().any(|view| view.names(it));
            (self.shunned).retain(|&it| is_near(it) || pastry.leaves().any(|leaf| leaf == it));
            for member in &self.shunned {
                step.send(member.node, Message::Prod { area, manager });
            }
        }
    }

    /// What should follow `view`.
    pub fn next(&self, view: &View, views: &Views, pastry: &Pastry, step: &Step) -> Change {
        let is_fit = |it: &Member| !self.shunned.contains(it);
        let leaves = |it: &Resident| self.departures.contains(&(it.player, it.parking));
        let staying = view.residents.iter();
        let staying = staying.filter(|it| is_fit(&it.member) && !leaves(it));
        let arriving = (self.arrivals.iter()).filter(|it| view.resident(it.player).is_none());
        let residents: Vec<_> = staying.chain(arriving).copied().collect();

        let lent_by = |area: Area| {
            let residents = views.get(area).into_iter().flat_map(|it| &it.residents);
            residents.map(|it| it.member).filter(is_fit)
        };
        let is_occupied = |area: &Area| lent_by(*area).next().is_some();
        let is_unknown = |area: &Area| views.get(*area).is_none();
        let around = &step.world.window(view.area)[1..];
        // A new manager has yet to hear from its neighbours, and must not take them for empty.
        let is_unsure = || !view.agents.is_empty() && around.iter().any(is_unknown);
        let (mut agents, mut donor) = (Vec::new(), None);
        if step.world.design.has_coordinator() {
            if !residents.is_empty() || is_unsure() || around.iter().any(is_occupied) {
                let key = view.area.key();
                agents.extend(pastry.leaves().chain([step.me]).filter(is_fit));
                agents.sort_by_key(|it| key.nearness(it.id));
                agents.truncate(2);
            }
        } else if !residents.is_empty() {
            agents.extend(residents.iter().map(|it| it.member));
        } else if view.donor.as_ref().is_some_and(is_unknown) && view.agents.iter().any(is_fit) {
            // Only an area with agents greets its neighbours, and so can wait to hear of its donor.
            agents.extend(view.agents.iter().copied().filter(is_fit));
            donor = view.donor;
        } else {
            // H9. With no donor the area is left to the data server (H14).
            let lowest = || {
                around
                    .iter()
                    .copied()
                    .filter(is_occupied)
                    .min_by_key(|it| it.key())
            };
            donor = view.donor.filter(is_occupied).or_else(lowest);
            agents.extend(donor.into_iter().flat_map(lent_by));
        }
        Change::to(view, &residents, &agents, donor)
    }
}
