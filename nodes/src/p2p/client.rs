//! A player's node in the client/server baseline.

use super::message::Address;
use super::observer::Observer;
use super::player::Player;
use super::sender::Sender;
use super::step::{Actor, Periodic, Session, Step};
use super::{Event, Member, Message, RETRY, Resource, SERVER, Script, TICK, World};
use crate::Time;
use crate::node::NodeId;

#[derive(Clone)]
pub(super) struct Client {
    session: Session,
    has_started: bool,
    is_gone: bool,
    player: Player,
    observer: Observer,
    sender: Sender,
    tick: Periodic,
    heartbeat: Periodic,
}

fn locator(observer: &Observer, own: u32) -> impl Fn(Resource) -> Option<Address> {
    move |resource| {
        let area = match resource {
            Resource::Shared(area, _) => observer.watches(area).then_some(area),
            Resource::Avatar(player) if player == own => observer.centre,
            Resource::Avatar(_) => observer
                .avatars()
                .find(|it| it.1 == resource)
                .map(|it| it.0),
        };
        Some(Address {
            area: area?,
            epoch: 0,
            owner: Some(SERVER),
        })
    }
}

impl Client {
    pub fn new(world: World, me: Member, script: Script) -> Self {
        Self {
            session: Session::new(world, me, None),
            has_started: false,
            is_gone: false,
            tick: Periodic(script.join),
            player: Player::new(&world, script),
            observer: Observer::default(),
            sender: Sender::default(),
            heartbeat: Periodic::AT_ONCE,
        }
    }

    fn report(&mut self, step: &mut Step) {
        if !self.has_started {
            return self.player.log_in(step);
        }
        let visit = Message::Visit {
            player: self.player.script.player,
            goal: self.player.goal,
            known: self.observer.centre,
        };
        step.send(SERVER, visit);
        if self.player.goal.is_none() {
            self.is_gone = true;
            step.log(Event::Left);
        }
    }
}

impl Actor for Client {
    fn session(&mut self) -> &mut Session {
        &mut self.session
    }

    fn handle(&mut self, from: NodeId, message: Message, step: &mut Step) {
        match message {
            _ if self.is_gone || from != SERVER => {}
            Message::Welcome { .. } if !self.has_started => {
                self.has_started = true;
                step.log(Event::Started(step.me.id));
                self.report(step);
            }
            Message::Denied => self.is_gone = true,
            Message::Admitted { area } => self.observer.move_to(area, step),
            Message::Ack { action } => {
                let locate = locator(&self.observer, self.player.script.player);
                self.sender.acknowledged(action, &locate, step);
            }
            other => self.observer.handle(from, other, step),
        }
    }

    fn wake(&mut self, step: &mut Step) {
        let goal = self.player.goal;
        let actions = self.player.play(&self.observer, step);
        if self.heartbeat.is_due(step.now, RETRY) || goal != self.player.goal {
            self.report(step);
        }
        let locate = locator(&self.observer, self.player.script.player);
        for action in actions {
            self.sender.act(action, &locate, step);
        }
        if self.tick.is_due(step.now, TICK) {
            self.sender.retry(&locate, step);
        }
    }

    fn deadline(&self) -> Option<Time> {
        let next = self.tick.0.min(self.player.deadline(&self.session.world));
        (!self.is_gone).then_some(next)
    }
}
