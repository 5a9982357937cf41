//! The filters that user agents place on a game server. A data agent is data, never code.

use std::sync::Arc;

use fairlag_net::agenda::Agenda;
use rustc_hash::FxHashMap;

use super::Out;
use super::grid::{Grid, spot};
use super::message::{Change, Content, Lease, Message, Update};
use super::object_store::ObjectStore;
use super::world::{Filter, Object, ObjectId};
use crate::node::NodeId;
use crate::{Notice, Span, Time};

/// How long a data agent has nothing to report before it says so.
const LULL: Span = Span::from_millis(200);

struct DataAgent {
    /// The node that hosts the player's user agent.
    home: NodeId,
    filter: Filter,
    reported: u64,
    /// When to report a lull; the agenda then holds one entry for this agent, due no later.
    lull: Option<Time>,
}

pub(super) struct DataAgents {
    agents: FxHashMap<Lease, DataAgent>,
    grid: Grid<Lease>,
    lulls: Agenda<Lease>,
}

/// What a filter shows of an object's going from `before` to `after`.
fn seen_as(before: Option<Object>, after: Option<Object>) -> Option<Change> {
    match (before, after) {
        (None, None) => None,
        (None, Some(object)) => Some(Change::Entered(object)),
        (Some(_), Some(object)) => Some(Change::Moved(object)),
        (Some(object), None) => Some(Change::Left(object.id)),
    }
}

impl DataAgents {
    pub fn new(cell: i32) -> Self {
        Self {
            agents: FxHashMap::default(),
            grid: Grid::new(cell),
            lulls: Agenda::default(),
        }
    }

    /// Places or updates a data agent, and gives what it must now report: a snapshot if it is new,
    /// else the objects that have entered or left its filter.
    pub fn dispatch(
        &mut self,
        lease: Lease,
        home: NodeId,
        filter: Filter,
        world: &ObjectStore,
    ) -> Vec<Content> {
        let Some(agent) = self.agents.get_mut(&lease) else {
            let agent = DataAgent {
                home,
                filter,
                reported: 0,
                lull: None,
            };
            self.agents.insert(lease, agent);
            self.grid.insert(lease, filter.area);
            return vec![Content::Snapshot(world.matching(&filter))];
        };
        let old = std::mem::replace(&mut agent.filter, filter);
        if old == filter {
            return Vec::new();
        }
        self.grid.remove(lease, old.area);
        self.grid.insert(lease, filter.area);
        let near = world.near([old.area, filter.area]);
        let crossed = near.filter(|it| old.matches(it) != filter.matches(it));
        let through = |filter: Filter, object| Some(object).filter(|it| filter.matches(it));
        let changes = crossed.filter_map(|it| seen_as(through(old, it), through(filter, it)));
        changes.map(Content::Change).collect()
    }

    pub fn recall(&mut self, lease: Lease) {
        if let Some(agent) = self.agents.remove(&lease) {
            self.grid.remove(lease, agent.filter.area);
        }
    }

    pub fn filter(&self, lease: Lease) -> Option<Filter> {
        self.agents.get(&lease).map(|agent| agent.filter)
    }

    /// The data agents that came from `home`, in order.
    pub fn from(&self, home: NodeId) -> Vec<Lease> {
        let agents = self.agents.iter().filter(|(_, agent)| agent.home == home);
        let mut leases: Vec<_> = agents.map(|(&lease, _)| lease).collect();
        leases.sort_unstable();
        leases
    }

    /// Who sees an object go from `before` to `after`, and as what. Only agents near it are asked.
    pub fn witnesses(&self, before: Option<Object>, after: Option<Object>) -> Vec<(Lease, Change)> {
        let places = before.iter().chain(&after).map(|object| spot(object.at));
        let witness = |lease: Lease| {
            let shows = |object: &Object| self.agents[&lease].filter.matches(object);
            // Targets never move, so one that comes or goes was placed or claimed.
            let change = match seen_as(before.filter(shows), after.filter(shows))? {
                Change::Entered(it) if matches!(it.id, ObjectId::Target(_)) => Change::Placed(it),
                Change::Left(ObjectId::Target(target)) => Change::Claimed(target),
                change => change,
            };
            Some((lease, change))
        };
        self.grid
            .near(places)
            .into_iter()
            .filter_map(witness)
            .collect()
    }

    pub fn report(
        &mut self,
        now: Time,
        lease: Lease,
        notice: &Arc<Notice>,
        content: Content,
        out: &mut Out,
    ) {
        let Some(agent) = self.agents.get_mut(&lease) else {
            return;
        };
        agent.reported += u64::from(matches!(content, Content::Change(_)));
        if !matches!(content, Content::Lull) && agent.lull.replace(now + LULL).is_none() {
            self.lulls.add(now + LULL, lease);
        }
        let update = Update {
            source: lease.source(),
            serial: agent.reported,
            content,
        };
        let delivery = update.delivery();
        out.messages.push((
            agent.home,
            delivery,
            Message::Report(lease.player(), Arc::clone(notice), update),
        ));
    }

    pub fn deadline(&self) -> Option<Time> {
        self.lulls.deadline()
    }

    /// The next data agent that has had nothing to report for a while.
    pub fn next_lull(&mut self, now: Time) -> Option<Lease> {
        loop {
            let (_, lease) = self.lulls.take(now)?;
            let Some(agent) = self.agents.get_mut(&lease) else {
                continue;
            };
            if agent.lull.take_if(|lull| *lull <= now).is_some() {
                return Some(lease);
            }
            agent.lull.inspect(|&later| self.lulls.add(later, lease));
        }
    }
}
