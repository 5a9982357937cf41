//! How the managers of neighbouring areas find each other, and keep each other's views.

use std::collections::BTreeMap;

use crate::Span;
use crate::node::NodeId;
use crate::p2p::message::{Greeting, Routed};
use crate::p2p::news::{News, Views};
use crate::p2p::pastry::Pastry;
use crate::p2p::step::{Periodic, Step};
use crate::p2p::{Area, Message};

const GREETING: Span = Span::from_secs(1);

#[derive(Clone)]
pub struct Neighbours {
    area: Area,
    managers: BTreeMap<Area, NodeId>,
    greeting: Periodic,
}

impl Neighbours {
    pub fn new(area: Area) -> Self {
        Self {
            area,
            managers: BTreeMap::new(),
            greeting: Periodic::AT_ONCE,
        }
    }

    fn greeting(&self, to: Area, news: Vec<News>, views: &Views, step: &Step) -> Box<Greeting> {
        Box::new(Greeting {
            to,
            from: self.area,
            manager: step.me.node,
            epoch: views.epoch(self.area),
            known: views.known_epoch(to),
            news,
        })
    }

    /// Routes a greeting to each of the eight keys, if that is due.
    pub fn greet(&mut self, views: &Views, pastry: &mut Pastry, step: &mut Step) {
        if self.greeting.is_due(step.now, GREETING) {
            for &area in &step.world.window(self.area)[1..] {
                // The first saves a round trip by bringing the view along.
                let known = self.managers.contains_key(&area).then_some(u32::MAX);
                let greeting = self.greeting(area, views.since(self.area, known), views, step);
                pastry.route(area.key(), Routed::Greeting(greeting), step);
            }
        }
    }

    /// Notes who sent it, and answers if either of the two lacks the other's view.
    pub fn answer(&mut self, greeting: &Greeting, views: &Views, step: &mut Step) {
        self.managers.insert(greeting.from, greeting.manager);
        let news = views.since(self.area, greeting.known);
        let is_behind = views.known_epoch(greeting.from) < Some(greeting.epoch);
        if views.get(self.area).is_some() && (is_behind || !news.is_empty()) {
            let answer = self.greeting(greeting.from, news, views, step);
            step.send(greeting.manager, Message::Greeting(answer));
        }
    }

    /// Passes on what has happened in our own area.
    pub fn tell(&self, news: &[News], views: &Views, step: &mut Step) {
        for (&area, &manager) in &self.managers {
            let greeting = self.greeting(area, news.to_vec(), views, step);
            step.send(manager, Message::Greeting(greeting));
        }
    }
}
