//! The user agent (UA): keeps one player's data agents where they belong, and applies the policy
//! towards each game server that the player subscribes to.

use serde::{Deserialize, Serialize};

use super::message::{Content, Lease, Message, Source, Update};
use super::plane::{RegionId, RegionMap};
use super::prober::Prober;
use super::subscription::Subscription;
use super::trunks::{Legs, Trunks};
use super::world::{Command, Filter, Move};
use super::{Event, Out};
use crate::node::NodeId;
use crate::{Action, Agent, Forward, Notice, PlayerId, Route, Rules, Span, Time};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlayerSetup {
    pub player: PlayerId,
    pub client: NodeId,
    /// From the client and back. Absent if the agent is to measure them.
    pub declared: Option<Legs>,
}

pub(super) struct UserAgent {
    pub player_setup: PlayerSetup,
    pub subscription: Subscription,
    pub prober: Prober,
    rules: Rules,
    /// In the order of their regions.
    posts: Vec<Post>,
    leases: u32,
    /// One more than the highest number that the client has used.
    next_number: u64,
    /// What the client was last told.
    heartbeat: Option<Span>,
}

/// This side of one data agent.
struct Post {
    region: RegionId,
    lease: Lease,
    agent: Agent<Command>,
    /// What the data agent was last told.
    told: Option<(Filter, Route)>,
}

impl UserAgent {
    pub fn new(player_setup: PlayerSetup, rules: Rules) -> Self {
        Self {
            player_setup,
            subscription: Subscription::default(),
            prober: Prober::default(),
            rules,
            posts: Vec::new(),
            leases: 0,
            next_number: 0,
            heartbeat: None,
        }
    }

    /// Dispatches, updates and recalls data agents to match the subscription and the routes.
    pub fn reconcile(&mut self, trunks: &Trunks, out: &mut Out) {
        let shares = &self.subscription.shares;
        let regions = self.posts.iter().map(|post| post.region);
        let stale = regions.filter(|region| !shares.contains_key(region));
        for region in stale.collect::<Vec<_>>() {
            self.recall(region, out);
        }
        let measured = || self.prober.leg().map(|leg| (leg, leg));
        let Some((to_agent, from_agent)) = self.player_setup.declared.or_else(measured) else {
            return;
        };
        for (&region, &filter) in &self.subscription.shares {
            let Some((to_server, from_server)) = trunks.legs(region) else {
                continue;
            };
            let route = Route {
                to_agent,
                to_server,
                from_server,
                from_agent,
            };
            let at = self.find(region).unwrap_or_else(|at| {
                let lease = Lease::new(self.player_setup.player, Source(self.leases));
                self.leases += 1;
                let agent = Agent::new(self.rules, lease.0, route).starting_at(self.next_number);
                let told = None;
                self.posts.insert(
                    at,
                    Post {
                        region,
                        lease,
                        agent,
                        told,
                    },
                );
                at
            });
            let post = &mut self.posts[at];
            if post.told.replace((filter, route)) != Some((filter, route)) {
                post.agent.set_route(route);
                out.send_reliably(
                    region.server(),
                    Message::Dispatch(post.lease, filter, Box::new(route)),
                );
            }
            if let Some(interval) = self.rules.policy.heartbeat(&route)
                && self.heartbeat.replace(interval) != Some(interval)
            {
                out.send_reliably(self.player_setup.client, Message::Heartbeat(interval));
            }
        }
    }

    pub fn recall(&mut self, region: RegionId, out: &mut Out) {
        let Ok(at) = self.find(region) else {
            return;
        };
        let mut post = self.posts.remove(at);
        // What is still held goes now, or it would go nowhere.
        post.forward(Time::MAX, out);
        out.send_reliably(region.server(), Message::Recall(post.lease));
        out.send_reliably(
            self.player_setup.client,
            Message::Ended(post.lease.source()),
        );
    }

    pub fn region_of(&self, lease: Lease) -> Option<RegionId> {
        let post = self.posts.iter().find(|post| post.lease == lease);
        post.map(|post| post.region)
    }

    /// Where a region's post is, or else where it belongs.
    fn find(&self, region: RegionId) -> Result<usize, usize> {
        self.posts.binary_search_by_key(&region, |post| post.region)
    }

    /// An action goes to the server that owns its object, and counts as a heartbeat at the others.
    pub fn act(
        &mut self,
        now: Time,
        action: &Action<Command>,
        region_map: &RegionMap,
        trunks: &Trunks,
        out: &mut Out,
    ) {
        self.next_number = self.next_number.max(action.number().saturating_add(1));
        let owner = action.body().and_then(|&command| {
            let is_dead = |it| {
                region_map
                    .owner(it)
                    .is_some_and(|it| trunks.suspects.contains(&it))
            };
            let is_barred = matches!(command.play, Move::Drive(to) if is_dead(to));
            let owner = region_map
                .owner(command.at)
                .filter(|&it| self.find(it).is_ok() && !is_barred);
            if owner.is_none() {
                out.log(Event::Drop(self.player_setup.player, command));
            }
            owner
        });
        for post in &mut self.posts {
            let heard = match Some(post.region) == owner {
                true => action.clone(),
                false => Action::heartbeat(action.number(), now),
            };
            // Left to the client, a claim could pass for an action that waits for nobody.
            let answers = heard.body().and_then(|command| command.play.answers());
            post.agent.receive_as(now, answers, heard);
        }
    }

    /// Passes on the actions that are due, and says when more will be.
    pub fn forward(&mut self, now: Time, out: &mut Out) -> Option<Time> {
        let posts = self.posts.iter_mut();
        posts.filter_map(|post| post.forward(now, out)).min()
    }

    /// When to pass on an update that has just come; never, if its data agent has been recalled.
    pub fn release_at(&mut self, now: Time, notice: &Notice, update: &Update) -> Option<Time> {
        let post = self
            .posts
            .iter_mut()
            .find(|it| it.lease.source() == update.source)?;
        let mut release = post.agent.release_at(now, notice);
        if let (Content::Snapshot(_), Some((_, route))) = (&update.content, post.told) {
            // It must not overtake updates that are still on their way, and so forestall them.
            let reach = route.from_server.reach + route.from_agent.reach;
            release += reach * 2 + self.rules.margin;
        }
        Some(release)
    }

    pub fn finish(&self, out: &mut Out) {
        for post in &self.posts {
            out.events.extend(
                post.told
                    .map(|(filter, _)| Event::DataAgent(post.region, filter)),
            );
        }
    }
}

impl Post {
    fn forward(&mut self, now: Time, out: &mut Out) -> Option<Time> {
        while let Some(forward) = self.agent.poll(now) {
            match forward {
                Forward::Stamped(stamped) => {
                    out.send(self.region.server(), Message::Forward(stamped))
                }
                Forward::Dropped(command) => out.log(Event::Drop(self.lease.player(), command)),
            }
        }
        self.agent.deadline()
    }
}
