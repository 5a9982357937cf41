//! What a player sees of the nine areas in their window.

mod sight;

use super::news::Views;
use super::step::Step;
use super::{Area, Event, Message, Resource};
use crate::node::NodeId;
use sight::Sight;

#[derive(Clone, Default)]
pub(super) struct Observer {
    /// The middle of the window. It stays while the avatar is parked.
    pub centre: Option<Area>,
    /// The window's areas in order, and what is seen of each.
    window: Option<([Area; 9], [Sight; 9])>,
}

impl Observer {
    pub fn move_to(&mut self, centre: Area, step: &mut Step) {
        if self.centre.replace(centre) == Some(centre) {
            return;
        }
        let mut areas = step.world.window(centre);
        areas.sort();
        let mut before = Vec::from_iter(self.window.take().into_iter().flat_map(|it| it.1));
        let sights = areas.map(|area| {
            let kept = before.extract_if(.., |it| it.area == area).next();
            kept.unwrap_or_else(|| Sight::new(area, step.world.shared))
        });
        before
            .iter()
            .for_each(|it| step.log(Event::Forgot(it.area)));
        self.window = Some((areas, sights));
    }

    fn sights(&self) -> impl Iterator<Item = &Sight> + Clone {
        self.window.iter().flat_map(|it| &it.1)
    }

    fn sight(&self, area: Area) -> Option<&Sight> {
        let (areas, sights) = self.window.as_ref()?;
        Some(&sights[areas.iter().position(|&it| it == area)?])
    }

    fn sight_mut(&mut self, area: Area) -> Option<&mut Sight> {
        let (areas, sights) = self.window.as_mut()?;
        Some(&mut sights[areas.iter().position(|&it| it == area)?])
    }

    pub fn areas(&self) -> impl Iterator<Item = Area> + Clone {
        self.sights().map(|it| it.area)
    }

    pub fn watches(&self, area: Area) -> bool {
        self.sight(area).is_some()
    }

    /// Whether a shared resource is there, as far as is known.
    pub fn sees(&self, area: Area, resource: Resource) -> bool {
        let held = self.sight(area).and_then(|it| it.get(resource));
        held.is_none_or(|it| it.is_present)
    }

    /// The avatars in sight, and where.
    pub fn avatars(&self) -> impl Iterator<Item = (Area, Resource)> {
        (self.sights()).flat_map(|sight| sight.avatars().map(|it| (sight.area, it)))
    }

    /// Drops the avatars that have left.
    pub fn review(&mut self, known: &Views) {
        for sight in self.window.iter_mut().flat_map(|it| &mut it.1) {
            sight.follow(known);
        }
    }

    /// Takes an `Update`, a `Publication` or a `Summary`.
    pub fn handle(&mut self, from: NodeId, message: Message, step: &mut Step) {
        let Some(sight) = message.area().and_then(|it| self.sight_mut(it)) else {
            return;
        };
        match message {
            Message::Update { state, .. } => sight.keep(state, true, step),
            Message::Publication {
                epoch,
                is_whole,
                states,
                ..
            } => {
                states.iter().for_each(|&it| sight.keep(it, false, step));
                if is_whole {
                    sight.drop_before(epoch);
                }
            }
            Message::Summary { area, summary }
                if !summary.matches(area, |it| Some(sight.get(it)?.digest)) =>
            {
                step.send(from, Message::WantPublication { area });
            }
            _ => {}
        }
    }

    pub fn holdings(&self) -> impl Iterator<Item = Event> {
        self.sights().map(Sight::holding)
    }
}
