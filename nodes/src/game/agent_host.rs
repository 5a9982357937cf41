//! The process on a server that hosts the user agents of the players who connect there.

use std::collections::BTreeSet;

use fairlag_net::agenda::Agenda;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::estimator::PROBE_INTERVAL;
use super::message::{Lease, Message, Update};
use super::plane::{RegionId, RegionMap};
use super::subscription::Location;
use super::trunks::{Legs, Trunks};
use super::user_agent::{PlayerSetup, UserAgent};
use super::{Event, Out};
use crate::node::{Node, NodeId};
use crate::{PlayerId, Rules, Span, Time};

/// How often measured routes are brought up to date.
const REVISION_INTERVAL: Span = Span::from_millis(200);
/// How often game servers are probed when that is only to see whether they live.
const WATCH_INTERVAL: Span = Span::from_millis(100);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AgentHostSetup {
    pub id: NodeId,
    pub rules: Rules,
    pub region_map: RegionMap,
    /// To each region's server and back. Absent if the host is to measure them.
    pub declared: Vec<Option<Legs>>,
    pub players: Vec<PlayerSetup>,
    /// If set, a game server that is silent for this long is taken for dead.
    pub silence: Option<Span>,
}

pub(super) struct AgentHost {
    id: NodeId,
    region_map: RegionMap,
    trunks: Trunks,
    /// How often to probe the game servers; taken when the first player joins.
    watch: Option<Span>,
    agents: Vec<UserAgent>,
    /// For each agent, the deadline for which a `Task::Forward` is on the agenda.
    alarms: Vec<Option<Time>>,
    by_client: FxHashMap<NodeId, usize>,
    by_player: FxHashMap<PlayerId, usize>,
    agenda: Agenda<Task>,
}

/// Most name an agent by its index.
enum Task {
    Forward(usize),
    Release(usize, Update),
    Probe(usize),
    Revise(usize),
    ProbeServers(Span),
}

impl AgentHost {
    pub fn new(setup: AgentHostSetup) -> Self {
        let players = || setup.players.iter().zip(0..);
        let agents =
            players().map(|(player_setup, _)| UserAgent::new(player_setup.clone(), setup.rules));
        let measures = setup.declared.contains(&None).then_some(PROBE_INTERVAL);
        Self {
            id: setup.id,
            trunks: Trunks::new(&setup.declared, setup.silence),
            watch: measures.or(setup.silence.map(|_| WATCH_INTERVAL)),
            agents: agents.collect(),
            alarms: vec![None; setup.players.len()],
            by_client: players()
                .map(|(player_setup, at)| (player_setup.client, at))
                .collect(),
            by_player: players()
                .map(|(player_setup, at)| (player_setup.player, at))
                .collect(),
            agenda: Agenda::default(),
            region_map: setup.region_map,
        }
    }

    /// Lets `alter` work on an agent, then brings its data agents into line.
    fn adjust(
        &mut self,
        index: usize,
        out: &mut Out,
        alter: impl FnOnce(&mut UserAgent, &Location, &mut Out),
    ) {
        let whereabouts = Location {
            home: self.id,
            region_map: &self.region_map,
            avoid: &self.trunks.suspects,
        };
        alter(&mut self.agents[index], &whereabouts, out);
        self.agents[index].reconcile(&self.trunks, out);
    }

    /// For when a game server has died or come back.
    fn reroute_all(&mut self, out: &mut Out) {
        for index in 0..self.agents.len() {
            self.adjust(index, out, |it, from, out| {
                it.subscription.request(from, out)
            });
        }
    }

    fn hear_client(&mut self, now: Time, index: usize, message: Message, out: &mut Out) {
        let agent = &mut self.agents[index];
        match message {
            Message::Look(filter) => {
                if agent.subscription.wanted.is_none() {
                    self.start_probing(now, index);
                }
                self.adjust(index, out, |it, from, out| {
                    it.subscription.want(filter, from, out)
                });
            }
            Message::Leave => self.adjust(index, out, |it, _, _| it.subscription.cancel()),
            Message::Act(action) => {
                agent.act(now, &action, &self.region_map, &self.trunks, out);
                self.forward(now, index, out);
            }
            Message::Missed(source) => {
                let lease = Lease::new(agent.player_setup.player, source);
                if let Some(region) = agent.region_of(lease) {
                    out.send_reliably(region.server(), Message::Refresh(lease));
                }
            }
            Message::Echo(sent) => agent.prober.hear_echo(now, sent),
            _ => {}
        }
    }

    fn hear_server(
        &mut self,
        now: Time,
        region: RegionId,
        message: Message,
        out: &mut Out,
    ) -> Option<()> {
        if self.trunks.hear(region) {
            self.reroute_all(out);
        }
        match message {
            Message::Accept(query, piece) => {
                self.adjust(*self.by_player.get(&query.player)?, out, |it, from, out| {
                    it.subscription.accept(region, query, piece, from, out);
                });
            }
            Message::Report(player, notice, update) => {
                let index = *self.by_player.get(&player)?;
                let release = self.agents[index].release_at(now, &notice, &update)?;
                self.agenda.add(release, Task::Release(index, update));
            }
            Message::Evicted(lease) => {
                let index = *self.by_player.get(&lease.player())?;
                let region = self.agents[index].region_of(lease)?;
                self.adjust(index, out, |it, _, out| it.recall(region, out));
            }
            Message::Echo(sent) => self.trunks.observe(region, now - sent),
            _ => {}
        }
        Some(())
    }

    fn start_probing(&mut self, now: Time, index: usize) {
        if let Some(interval) = self.watch.take() {
            self.agenda.add(now, Task::ProbeServers(interval));
        }
        if self.agents[index].player_setup.declared.is_none() {
            // Spread over the interval, so that the probes do not queue behind each other.
            let start = now + PROBE_INTERVAL * index as i64 / self.agents.len() as i64;
            self.agenda.add(start, Task::Probe(index));
            self.agenda.add(start, Task::Revise(index));
        }
    }

    /// The regions whose servers matter to a player here.
    fn watched(&self) -> BTreeSet<RegionId> {
        let areas = self.agents.iter().filter_map(|it| it.subscription.reach());
        let areas: Vec<_> = areas.collect();
        let is_reached = |region| areas.iter().any(|area| area.overlap(region).is_some());
        let reached = self
            .region_map
            .regions()
            .filter(|&(_, region)| is_reached(region));
        reached.map(|(id, _)| id).collect()
    }

    fn forward(&mut self, now: Time, index: usize, out: &mut Out) {
        if let Some(due) = self.agents[index].forward(now, out)
            && self.alarms[index].replace(due) != Some(due)
        {
            self.agenda.add(due, Task::Forward(index));
        }
    }

    fn perform(&mut self, now: Time, task: Task, out: &mut Out) {
        match task {
            Task::Forward(index) => self.forward(now, index, out),
            Task::Release(index, update) => {
                let (client, delivery) =
                    (self.agents[index].player_setup.client, update.delivery());
                out.messages
                    .push((client, delivery, Message::Update(update)));
            }
            Task::Probe(index) | Task::Revise(index)
                if self.agents[index].subscription.wanted.is_none() => {}
            Task::Probe(index) => {
                let agent = &mut self.agents[index];
                out.send(agent.player_setup.client, agent.prober.probe(now));
                self.agenda.add(now + PROBE_INTERVAL, task);
            }
            Task::Revise(index) => {
                self.agents[index].reconcile(&self.trunks, out);
                self.agenda.add(now + REVISION_INTERVAL, task);
            }
            Task::ProbeServers(interval) => {
                if self.trunks.probe(now, &self.watched(), out) {
                    self.reroute_all(out);
                }
                self.agenda.add(now + interval, task);
            }
        }
    }
}

impl Node for AgentHost {
    type Message = Message;
    type Event = Event;

    fn receive(&mut self, now: Time, from: NodeId, message: Message, out: &mut Out) {
        if from.index() < self.region_map.0.len() {
            self.hear_server(now, RegionId(from.0 as u16), message, out);
        } else if let Some(&index) = self.by_client.get(&from) {
            self.hear_client(now, index, message, out);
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

    fn finish(&self, out: &mut Out) {
        self.agents.iter().for_each(|agent| agent.finish(out));
    }
}
