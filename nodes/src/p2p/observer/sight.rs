//! What a player sees of one area. Most of a world's messages end here, and every player holds nine
//! of these, so the states lie in plain lists.

use crate::p2p::news::Views;
use crate::p2p::step::Step;
use crate::p2p::{Area, Event, Resource, State};

#[derive(Clone)]
pub struct Sight {
    pub area: Area,
    /// Each with its player, in order of those.
    avatars: Vec<(u32, Held)>,
    /// By their number.
    shared: Vec<Option<Held>>,
    /// The latest epoch of which it is known what the area held. An older state of anything else
    /// is that of an avatar which has gone.
    listed: u32,
}

/// A [`State`] without its resource.
#[derive(Clone, Copy)]
pub struct Held {
    epoch: u32,
    seq: u32,
    pub digest: u64,
    pub is_present: bool,
}

impl Sight {
    pub fn new(area: Area, shared: u32) -> Self {
        Self {
            area,
            avatars: Vec::new(),
            shared: vec![None; shared as usize],
            listed: 0,
        }
    }

    fn place_of(&self, player: u32) -> Result<usize, usize> {
        self.avatars.binary_search_by_key(&player, |it| it.0)
    }

    pub fn get(&self, resource: Resource) -> Option<Held> {
        match resource {
            Resource::Avatar(player) => Some(self.avatars[self.place_of(player).ok()?].1),
            Resource::Shared(area, _) if area != self.area => None,
            Resource::Shared(_, index) => *self.shared.get(index as usize)?,
        }
    }

    /// Gives nothing if the area has no such resource.
    fn set(&mut self, resource: Resource, held: Held) -> Option<()> {
        match resource {
            Resource::Avatar(player) => match self.place_of(player) {
                Ok(at) => self.avatars[at].1 = held,
                Err(at) => self.avatars.insert(at, (player, held)),
            },
            Resource::Shared(area, _) if area != self.area => return None,
            Resource::Shared(_, index) => *self.shared.get_mut(index as usize)? = Some(held),
        }
        Some(())
    }

    /// Those that are present.
    pub fn avatars(&self) -> impl Iterator<Item = Resource> {
        let present = self.avatars.iter().filter(|it| it.1.is_present);
        present.map(|it| Resource::Avatar(it.0))
    }

    /// Keeps the highest version (H8).
    pub fn keep(&mut self, state: State, is_update: bool, step: &mut Step) {
        let held = self.get(state.resource);
        let has_gone = matches!(state.resource, Resource::Avatar(_)) && state.epoch < self.listed;
        if held.map_or(has_gone, |it| (it.epoch, it.seq) >= state.version()) {
            return;
        }
        let newer = Held {
            epoch: state.epoch,
            seq: state.seq,
            digest: state.digest,
            is_present: state.is_present,
        };
        let is_kept = self.set(state.resource, newer).is_some();
        let is_new = is_kept && held.is_none_or(|it| it.digest != state.digest);
        if is_new && state.is_traced(held.map_or(0, |it| it.seq), step.world.trace) {
            step.log(Event::Seen {
                area: self.area,
                state,
                is_update,
            });
        }
    }

    /// Drops the avatars that have left by the latest `known` view.
    pub fn follow(&mut self, known: &Views) {
        if let Some(view) = known.after(self.area, Some(self.listed)) {
            self.listed = view.epoch;
            let stays = |it: &(u32, Held)| view.epoch < it.1.epoch || view.resident(it.0).is_some();
            self.avatars.retain(stays);
        }
    }

    /// Drops what is older than `epoch`, of which it has been told all states.
    pub fn drop_before(&mut self, epoch: u32) {
        if epoch > self.listed {
            self.listed = epoch;
            self.avatars.retain(|it| it.1.epoch >= epoch);
            for place in &mut self.shared {
                place.take_if(|it| it.epoch < epoch);
            }
        }
    }

    pub fn holding(&self) -> Event {
        let all = (self.avatars.iter().map(|it| &it.1)).chain(self.shared.iter().flatten());
        Event::Holds {
            area: self.area,
            sum: all.clone().fold(0, |sum, it| it.digest.wrapping_add(sum)),
            resources: all.count() as u32,
        }
    }
}
