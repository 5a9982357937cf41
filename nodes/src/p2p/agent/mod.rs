//! A node's work as an agent, from one epoch of an area to the next.

mod audience;
mod duty;

use std::sync::Arc;

use super::news::Views;
use super::step::Step;
use super::{Action, Area, Event, Message, Resource, SERVER, View};
use crate::node::NodeId;
use audience::Audience;
use duty::Duty;

/// Messages kept until a change of view is over. Their senders retry the rest.
const MOST_WAITING: usize = 1024;
/// While two areas disagree on where an avatar is, they could pass its events to and fro.
const MOST_FORWARDS: u8 = 4;

/// What a node is, and has been, to one area. It is never thrown away, or late news could revive
/// a sealed epoch.
#[derive(Clone)]
pub(super) struct Post {
    area: Area,
    /// That of the latest view that the node knows.
    epoch: u32,
    /// The node never again works in this epoch or an earlier one (H3).
    pub sealed: Option<u32>,
    duty: Option<Duty>,
    /// The last duty, until the data server says whether its records are those of the snapshot.
    former: Option<Duty>,
    audience: Audience,
    waiting: Vec<(NodeId, Message)>,
}

/// The only thing that acknowledges an event.
pub(super) fn acknowledge(view: &View, action: Action, result: Option<u32>, step: &mut Step) {
    let Some(result) = result else { return };
    step.log(Event::Acknowledged {
        area: view.area,
        epoch: view.epoch,
        action,
        result,
    });
    step.send(action.sender.node, Message::Ack { action });
}

impl Post {
    pub fn new(area: Area) -> Self {
        Self {
            area,
            epoch: 0,
            sealed: None,
            duty: None,
            former: None,
            audience: Audience::default(),
            waiting: Vec::new(),
        }
    }

    pub fn has_changes(&self) -> bool {
        self.duty.as_ref().is_some_and(Duty::has_changes)
    }

    fn is_sealed(&self) -> bool {
        self.sealed >= Some(self.epoch)
    }

    pub fn own_npcs(&self, npcs: u32) -> impl Iterator<Item = Resource> {
        let duty = self.duty.iter().filter(|_| !self.is_sealed());
        let range = Resource::Shared(self.area, 0)..Resource::Shared(self.area, npcs);
        duty.flat_map(move |it| it.owned.0.range(range.clone()).map(|it| *it.0))
    }

    /// Follows a change in the window's views.
    pub fn review(&mut self, known: &Views, step: &mut Step) {
        if let Some(view) = known.after(self.area, Some(self.epoch)) {
            self.install(view, known, step);
            self.resume(known, step);
        } else if let Some(duty) = &self.duty {
            let new = self.audience.review(&duty.view, known, step);
            if !new.is_empty() {
                duty.publish(new, step);
            }
        }
    }

    fn install(&mut self, view: &Arc<View>, known: &Views, step: &mut Step) {
        (self.epoch, self.former) = (view.epoch, self.duty.take());
        if view.agents.contains(&step.me) && !self.is_sealed() {
            step.log(Event::Installed(view.clone()));
            self.duty = Some(Duty::new(view.clone(), self.former.as_ref(), step));
        }
        self.audience.newcomers.clear();
        if self.former.is_some() {
            self.audience.review(view, known, step);
        } else if self.duty.is_some() {
            self.audience = Audience::default();
            self.audience.review(view, known, step);
            self.audience.newcomers = vec![step.me.node];
        }
    }

    /// The data server has made the snapshot of `epoch` with this agent's seal.
    pub fn hand_over(&mut self, epoch: u32, known: &Views, step: &mut Step) {
        let former = (self.former).take_if(|it| epoch.checked_sub(1) == Some(it.view.epoch));
        if let Some((former, next)) = former.zip(known.get(self.area))
            && next.epoch == epoch
        {
            former.hand_over(next, &self.audience.newcomers, step);
        }
    }

    pub fn seal(&mut self, epoch: u32, step: &mut Step) {
        let area = self.area;
        if self.sealed < Some(epoch) {
            self.sealed = Some(epoch);
            step.log(Event::Sealed { area, epoch });
        }
        let duty = self.duty.as_ref().filter(|it| it.view.epoch == epoch);
        let sealed = Message::Sealed {
            area,
            epoch,
            agent: step.me,
            records: duty.map(Duty::changes).unwrap_or_default(),
        };
        step.send(SERVER, sealed);
    }

    pub fn tick(&mut self, step: &mut Step) {
        let is_sealed = self.is_sealed();
        if let Some(duty) = &mut self.duty {
            self.audience.drop_departed(step.now);
            duty.summarise(&self.audience, step);
            if !is_sealed {
                duty.fetch(step);
            }
        }
    }

    /// Takes a `Submit`, a `Replicate`, a `Handover` or a `WantPublication`.
    pub fn work(&mut self, from: NodeId, message: Message, known: &Views, step: &mut Step) {
        let epoch = match &message {
            Message::Submit { epoch, .. } | Message::Handover { epoch, .. } => *epoch,
            Message::Replicate { record, .. } => record.state.epoch,
            _ => return self.duty.iter().for_each(|it| it.publish([from], step)),
        };
        if epoch > self.epoch {
            return self.keep(from, message);
        }
        let is_open = epoch == self.epoch && !self.is_sealed();
        match (message, &mut self.duty) {
            (Message::Submit { action, hops, .. }, _) => self.submit(action, hops, known, step),
            (Message::Replicate { action, record, .. }, Some(duty)) if is_open => {
                duty.back_up(action, *record, step);
            }
            // The next owner applies it, or has it acknowledged if the snapshot holds it.
            (Message::Replicate { action, .. }, _) => {
                if epoch < self.epoch {
                    step.send(from, Message::News(known.since(self.area, Some(epoch))));
                }
                self.submit(action, 0, known, step);
            }
            (Message::Handover { records, .. }, Some(duty)) if epoch == self.epoch => {
                let states = duty.take_over(records).into();
                // The snapshot can be behind what observers have seen, and ahead of it.
                if from == SERVER {
                    duty::publish(&duty.view, states, self.audience.nodes(), step);
                } else {
                    let newcomers = self.audience.newcomers.iter().copied();
                    duty::publish(&duty.view, states, newcomers, step);
                }
                self.resume(known, step);
            }
            _ => {}
        }
    }

    /// Applies an event, keeps it until that is possible, or forwards it to its owner.
    fn submit(&mut self, action: Action, hops: u8, known: &Views, step: &mut Step) {
        let (area, epoch, resource) = (self.area, self.epoch, action.resource);
        let is_awaited = |it: &Duty| it.awaited.contains(&resource);
        if self.is_sealed() || self.duty.as_ref().is_some_and(is_awaited) {
            let submit = Message::Submit {
                area,
                epoch,
                action,
                hops,
            };
            return self.keep(action.sender.node, submit);
        }
        if let Some(duty) = &mut self.duty
            && duty.owned.0.contains_key(&resource)
        {
            return duty.apply(action, &self.audience, step);
        }
        let view = match resource {
            Resource::Avatar(player) => known.home_of(player, step.world.window(area)),
            Resource::Shared(..) => known.get(area),
        };
        if let Some(view) = view.filter(|_| hops < MOST_FORWARDS)
            && let Some(owner) = view.owner(step.world.design, resource)
        {
            let submit = Message::Submit {
                area: view.area,
                epoch: view.epoch,
                action,
                hops: hops + 1,
            };
            step.send(owner.node, submit);
        }
    }

    fn keep(&mut self, from: NodeId, message: Message) {
        if let Message::Submit { action, .. } = message {
            let is_same = |it: &Message| matches!(*it, Message::Submit { action: kept, .. } if kept == action);
            self.waiting.retain(|it| !is_same(&it.1));
        }
        if self.waiting.len() < MOST_WAITING {
            self.waiting.push((from, message));
        }
    }

    fn resume(&mut self, known: &Views, step: &mut Step) {
        for (from, message) in std::mem::take(&mut self.waiting) {
            self.work(from, message, known, step);
        }
    }
}
