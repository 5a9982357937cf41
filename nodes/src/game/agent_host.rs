//! The process on a server that hosts the user agents of the players who connect there.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::estimator::{Estimator, PROBE_INTERVAL};
use super::message::{Content, Message, News};
use super::{Deed, Event, Out};
use crate::agenda::Agenda;
use crate::node::{Node, NodeId};
use crate::{Agent, Forward, Notice, PlayerId, Route, Rules, Span, Time};

/// How often measured routes are brought up to date.
const REVISION_INTERVAL: Span = Span::from_millis(200);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AgentHostSetup {
    pub rules: Rules,
    pub server: NodeId,
    pub guests: Vec<Guest>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Guest {
    pub player: PlayerId,
    pub client: NodeId,
    /// Absent if the agent is to measure it.
    pub declared: Option<Route>,
}

pub(super) struct AgentHost {
    rules: Rules,
    server: NodeId,
    /// Measures the path to the server, once a player needs that.
    trunk: Option<Estimator>,
    agents: Vec<UserAgent>,
    by_client: HashMap<NodeId, usize>,
    by_player: HashMap<PlayerId, usize>,
    agenda: Agenda<Task>,
}

struct UserAgent {
    guest: Guest,
    agent: Agent<Deed>,
    present: bool,
    /// What the server was last told; absent until the agent has subscribed.
    route: Option<Route>,
    estimator: Estimator,
    /// The deadline for which a `Task::Forward` is on the agenda.
    alarm: Option<Time>,
}

/// Each names an agent by its index.
enum Task {
    Forward(usize),
    Release(usize, News),
    Probe(usize),
    Revise(usize),
    ProbeServer,
}

impl AgentHost {
    pub fn new(setup: AgentHostSetup) -> Self {
        let guests = || setup.guests.iter().zip(0..);
        let agents = setup.guests.iter().map(|guest| UserAgent {
            guest: guest.clone(),
            agent: Agent::new(setup.rules, guest.player, Route::default()),
            present: false,
            route: None,
            estimator: Estimator::default(),
            alarm: None,
        });
        Self {
            rules: setup.rules,
            server: setup.server,
            trunk: None,
            agents: agents.collect(),
            by_client: guests().map(|(guest, at)| (guest.client, at)).collect(),
            by_player: guests().map(|(guest, at)| (guest.player, at)).collect(),
            agenda: Agenda::default(),
        }
    }

    fn hear_client(&mut self, now: Time, index: usize, message: Message, out: &mut Out) {
        let user = &mut self.agents[index];
        let player = user.guest.player;
        match message {
            Message::Join => self.join(now, index, out),
            Message::Leave => {
                user.present = false;
                out.send_reliably(self.server, Message::Unsubscribe(player));
            }
            Message::Act(action) => {
                user.agent.receive(now, action);
                self.forward(now, index, out);
            }
            Message::Missed => out.send_reliably(self.server, Message::Refresh(player)),
            Message::Echo(sent) => user.estimator.observe(now - sent),
            _ => {}
        }
    }

    fn join(&mut self, now: Time, index: usize, out: &mut Out) {
        self.agents[index].present = true;
        if let Some(route) = self.agents[index].guest.declared {
            return self.subscribe(index, route, out);
        }
        if self.trunk.is_none() {
            self.trunk = Some(Estimator::default());
            self.agenda.add(now, Task::ProbeServer);
        }
        // Spread over the interval, so that the probes do not queue behind each other.
        let start = now + PROBE_INTERVAL * index as i64 / self.agents.len() as i64;
        self.agenda.add(start, Task::Probe(index));
        self.agenda.add(start, Task::Revise(index));
    }

    fn subscribe(&mut self, index: usize, route: Route, out: &mut Out) {
        let user = &mut self.agents[index];
        if user.route.replace(route) == Some(route) {
            return;
        }
        user.agent.set_route(route);
        out.send_reliably(self.server, Message::Subscribe(user.guest.player, route));
        if let Some(interval) = self.rules.policy.heartbeat(&route) {
            out.send_reliably(user.guest.client, Message::Heartbeat(interval));
        }
    }

    fn forward(&mut self, now: Time, index: usize, out: &mut Out) {
        let user = &mut self.agents[index];
        while let Some(forward) = user.agent.poll(now) {
            match forward {
                Forward::Stamped(stamped) => out.send(self.server, Message::Forward(stamped)),
                Forward::Dropped(deed) => out.log(Event::Drop(user.guest.player, deed)),
            }
        }
        if let Some(due) = user.agent.deadline()
            && user.alarm.replace(due) != Some(due)
        {
            self.agenda.add(due, Task::Forward(index));
        }
    }

    fn hold(&mut self, now: Time, index: usize, notice: &Notice, news: News) {
        let user = &mut self.agents[index];
        let mut release = user.agent.release_at(now, notice);
        if let (Content::Snapshot(_), Some(route)) = (&news.content, user.route) {
            // It must not overtake updates that are still on their way, and so forestall them.
            let reach = route.from_server.reach + route.from_agent.reach;
            release += reach * 2 + self.rules.margin;
        }
        self.agenda.add(release, Task::Release(index, news));
    }

    fn perform(&mut self, now: Time, task: Task, out: &mut Out) {
        match task {
            Task::Forward(index) => self.forward(now, index, out),
            Task::Release(index, news) => {
                let (client, delivery) = (self.agents[index].guest.client, news.delivery());
                out.messages.push((client, delivery, Message::News(news)));
            }
            Task::Probe(index) | Task::Revise(index) if !self.agents[index].present => {}
            Task::Probe(index) => {
                out.send(self.agents[index].guest.client, Message::Probe(now));
                self.agenda.add(now + PROBE_INTERVAL, task);
            }
            Task::Revise(index) => {
                let trunk = self.trunk.as_ref().and_then(Estimator::leg);
                if let Some((near, far)) = self.agents[index].estimator.leg().zip(trunk) {
                    self.subscribe(index, Route::direct(near).via(far), out);
                }
                self.agenda.add(now + REVISION_INTERVAL, task);
            }
            Task::ProbeServer => {
                out.send(self.server, Message::Probe(now));
                self.agenda.add(now + PROBE_INTERVAL, task);
            }
        }
    }
}

impl Node for AgentHost {
    type Message = Message;
    type Event = Event;

    fn receive(&mut self, now: Time, from: NodeId, message: Message, out: &mut Out) {
        if let Some(&index) = self.by_client.get(&from) {
            return self.hear_client(now, index, message, out);
        }
        match (message, &mut self.trunk) {
            (Message::Report(player, notice, news), _) => {
                if let Some(&index) = self.by_player.get(&player) {
                    self.hold(now, index, &notice, news);
                }
            }
            (Message::Echo(sent), Some(trunk)) => trunk.observe(now - sent),
            _ => {}
        }
    }

    fn wake(&mut self, now: Time, out: &mut Out) {
        while let Some((_, task)) = self.agenda.take(now) {
            self.perform(now, task, out);
        }
    }

    fn deadline(&self) -> Option<Time> {
        self.agenda.deadline()
    }

    fn finish(&self, _out: &mut Out) {}
}
