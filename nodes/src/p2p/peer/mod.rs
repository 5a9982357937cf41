//! A player's node in SMA or SSC. It holds the roles, and tells each of what the others learn.

use std::collections::{BTreeMap, BTreeSet};

use super::agent::Post;
use super::manager::Manager;
use super::message::{Address, Heartbeat, MembershipRequest, Routed};
use super::news::{News, Views};
use super::observer::Observer;
use super::pastry::Pastry;
use super::player::Player;
use super::residence::Residence;
use super::scribe::Scribe;
use super::sender::Sender;
use super::step::{Periodic, Session, Step};
use super::ties::Ties;
use super::{
    Area, BETWEEN_NPC_ACTIONS, Event, HEARTBEAT, Member, Message, Operation, RETRY, Resource,
    SILENCE, Script, World,
};

/// After this many contacts have failed it, a node starts a ring of its own.
const MOST_CONTACTS: u32 = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Membership {
    Joining { contacts: u32 },
    Playing,
    Gone,
}

#[derive(Clone)]
pub(super) struct Peer {
    session: Session,
    membership: Membership,
    player: Player,
    pastry: Pastry,
    views: Views,
    /// The areas whose latest known view names this node.
    memberships: BTreeSet<Area>,
    /// The player's avatar, with its address by the latest views. Most actions go there.
    own: Option<(Resource, Address)>,
    residence: Residence,
    /// What was last asked of a manager.
    errand: Option<(Area, Option<MembershipRequest>)>,
    ties: Ties,
    posts: BTreeMap<Area, Post>,
    managed: BTreeMap<Area, Manager>,
    observer: Observer,
    scribe: Scribe,
    sender: Sender,
    tick: Periodic,
    login: Periodic,
    heartbeat: Periodic,
    npcs: Periodic,
}

/// Where a resource is, if that is in the window or in an area that the node serves.
fn locator<'a>(
    (views, observer, memberships): (&'a Views, &'a Observer, &'a BTreeSet<Area>),
    own: Option<(Resource, Address)>,
    world: World,
) -> impl Fn(Resource) -> Option<Address> + 'a {
    move |resource| {
        if let Some((_, address)) = own.filter(|it| it.0 == resource) {
            return Some(address);
        }
        let view = match resource {
            Resource::Shared(area, _) if observer.watches(area) || memberships.contains(&area) => {
                views.get(area)?
            }
            Resource::Shared(..) => return None,
            Resource::Avatar(player) => views.home_of(player, world.window(observer.centre?))?,
        };
        Some(Address {
            area: view.area,
            epoch: view.epoch,
            owner: view.owner(world.design, resource).map(|it| it.node),
        })
    }
}

/// Borrows only the fields that [`locator`] needs.
macro_rules! locate {
    ($peer:ident) => {
        &locator(
            (&$peer.views, &$peer.observer, &$peer.memberships),
            $peer.own,
            $peer.session.world,
        )
    };
}

// After the macro, which it uses.
mod dispatch;

impl Peer {
    pub fn new(world: World, me: Member, script: Script) -> Self {
        Self {
            session: Session::new(world, me, None),
            membership: Membership::Joining { contacts: 0 },
            tick: Periodic(script.join),
            player: Player::new(&world, script),
            pastry: Pastry::new(me),
            views: Views::default(),
            memberships: BTreeSet::new(),
            own: None,
            residence: Residence::default(),
            errand: None,
            ties: Ties::default(),
            posts: BTreeMap::new(),
            managed: BTreeMap::new(),
            observer: Observer::default(),
            scribe: Scribe::default(),
            sender: Sender::default(),
            login: Periodic::AT_ONCE,
            heartbeat: Periodic::AT_ONCE,
            npcs: Periodic::AT_ONCE,
        }
    }

    pub fn holdings(&self) -> impl Iterator<Item = Event> {
        (self.observer.holdings()).filter(|_| self.membership == Membership::Playing)
    }

    fn learn(&mut self, news: &[News], step: &mut Step) {
        let learned = news
            .iter()
            .filter_map(|it| self.views.learn(it, &step.world));
        let learned: Vec<_> = learned.collect();
        if learned.is_empty() {
            return;
        }
        for view in &learned {
            self.memberships.remove(&view.area);
            if view.names(step.me) {
                self.memberships.insert(view.area);
                self.posts.entry(view.area).or_insert(Post::new(view.area));
            }
            self.residence.see(view, self.player.script.player, step.me);
        }
        if let Some(home) = self.residence.home() {
            self.observer.move_to(home, step);
        }
        self.observer.review(&self.views);
        let avatar = Resource::Avatar(self.player.script.player);
        self.own = None;
        let address = locate!(self)(avatar);
        self.own = address.map(|it| (avatar, it));
        for (&area, post) in &mut self.posts {
            let window = step.world.window(area);
            if learned.iter().any(|it| window.contains(&it.area)) {
                post.review(&self.views, step);
            }
        }
        self.sender.retry(locate!(self), step);
    }

    fn post(&mut self, area: Area, step: &mut Step) -> (&mut Post, &Views) {
        let post = self.posts.entry(area).or_insert_with(|| {
            let mut post = Post::new(area);
            post.review(&self.views, step);
            post
        });
        (post, &self.views)
    }

    fn heartbeat(&self, area: Area, step: &Step) -> Heartbeat {
        let post = self.posts.get(&area);
        Heartbeat {
            area,
            member: step.me,
            epochs: step.world.window(area).map(|it| self.views.epoch(it)),
            sealed: post.and_then(|it| it.sealed),
            has_changes: post.is_some_and(Post::has_changes),
            membership_request: (self.errand.filter(|it| it.0 == area).and_then(|it| it.1))
                .or(self.is_retiring(step).then_some(MembershipRequest::Retire)),
        }
    }

    fn report(&mut self, area: Area, step: &mut Step) {
        let beat = self.heartbeat(area, step);
        match self.ties.manager(area, step.now) {
            Some(manager) => step.send(manager.node, Message::Heartbeat(beat.into())),
            None => self.pastry.route(area.key(), Routed::Heartbeat(beat), step),
        }
    }

    /// A manager that Pastry has not told us of may be on another ring.
    fn answer(&mut self, area: Area, manager: Member, step: &mut Step) {
        self.ties.hear(area, manager, step.now);
        self.pastry.consider(manager, step);
        let beat = self.heartbeat(area, step);
        step.send(manager.node, Message::Heartbeat(beat.into()));
    }

    /// Takes up the area's management, if it is one of the world's.
    fn manager(&mut self, area: Area, step: &mut Step) -> Option<(&mut Manager, &Pastry)> {
        let manager = step.world.has(area).then(|| self.managed.entry(area))?;
        let manager = manager.or_insert_with(|| Manager::new(area, step));
        Some((manager, &self.pastry))
    }

    fn hear(&mut self, beat: Heartbeat, step: &mut Step) {
        if let Some((manager, pastry)) = self.manager(beat.area, step) {
            manager.hear(beat, pastry, step);
        }
    }

    /// Follows up on whatever a step has changed.
    fn settle(&mut self, step: &mut Step) {
        if matches!(self.membership, Membership::Joining { .. }) && self.pastry.is_joined() {
            self.membership = Membership::Playing;
            step.log(Event::Started(step.me.id));
        }
        let errand = (self.residence).errand(self.player.script.player, self.player.goal);
        if self.membership == Membership::Playing && errand != self.errand {
            (self.errand, self.login) = (errand, Periodic(step.now + SILENCE * 2));
            errand.into_iter().for_each(|it| self.report(it.0, step));
        }
        while let Some(envelope) = self.pastry.delivered.pop() {
            let (key, hops) = (envelope.key, envelope.hops);
            match envelope.content {
                Routed::Heartbeat(beat) => self.hear(beat, step),
                Routed::Greeting(greeting) => {
                    if let Some((manager, pastry)) = self.manager(greeting.to, step) {
                        manager.greeted(&greeting, pastry, step);
                    }
                }
                Routed::Lookup => step.log(Event::Found { key, hops }),
                Routed::Subscribe { area, child } => self.scribe.adopt(area, child, step),
                Routed::Multicast { area, state } => {
                    step.send(step.me.node, Message::Update { area, state });
                }
                Routed::Join(_) => {}
            }
        }
        (self.scribe).renew(self.observer.areas(), &mut self.pastry, step);
    }

    fn tick(&mut self, step: &mut Step) {
        // A request that goes unmet may quote an outdated parking number.
        let pause = match self.membership {
            Membership::Joining { .. } => Some(RETRY),
            _ => self.errand.map(|_| SILENCE),
        };
        if pause.is_some_and(|it| self.login.is_due(step.now, it)) {
            self.player.log_in(step);
        }
        self.pastry.tick(step);
        self.managed.retain(|_, it| self.pastry.is_nearest(it.key));
        for manager in self.managed.values_mut() {
            manager.tick(&mut self.pastry, step);
        }
        self.posts.values_mut().for_each(|it| it.tick(step));
        if self.heartbeat.is_due(step.now, HEARTBEAT) {
            let mut areas = self.memberships.clone();
            areas.extend(self.errand.map(|it| it.0));
            areas.into_iter().for_each(|it| self.report(it, step));
        }
        self.sender.retry(locate!(self), step);
        if self.npcs.is_due(step.now, BETWEEN_NPC_ACTIONS) {
            self.move_npcs(|_| true, step);
        }
        while let Some(key) = self.player.lookup(step.now) {
            step.log(Event::Sought(key));
            self.pastry.route(key, Routed::Lookup, step);
        }
        if self.is_retiring(step) && self.memberships.is_empty() {
            self.pastry.leave(step);
            self.membership = Membership::Gone;
            step.log(Event::Left);
        }
    }

    fn move_npcs(&mut self, is_due: impl Fn(&Resource) -> bool, step: &mut Step) {
        let npcs = step.world.npcs;
        let own = self.posts.values().flat_map(|it| it.own_npcs(npcs));
        for npc in own.filter(is_due) {
            if step.now < step.world.measure_end && !self.sender.is_busy_with(npc) {
                self.sender.act((npc, Operation::Roam), locate!(self), step);
            }
        }
    }

    /// The player has left, but the node stays on the ring for as long as it is an agent.
    fn is_retiring(&self, step: &Step) -> bool {
        self.player.wants_to_leave(step.now) && self.residence.is_parked()
    }

    fn welcomed(&mut self, contact: Option<Member>, step: &mut Step) {
        if let Membership::Joining { contacts } = &mut self.membership {
            *contacts += 1;
            contact
                .into_iter()
                .for_each(|it| self.pastry.join(it, step));
            if contact.is_none() || *contacts > MOST_CONTACTS {
                self.pastry.open(step);
            }
        }
        contact
            .into_iter()
            .for_each(|it| self.pastry.consider(it, step));
    }
}
