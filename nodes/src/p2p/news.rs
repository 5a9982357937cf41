//! How views travel. A whole view grows with its area's crowd, and so do the rate of changes and
//! the number who must hear of them. So a node that knows one view is sent only what has changed.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::view::Resident;
use super::{Area, Member, View, World, allotment};

/// For each area. A node that has missed more gets the whole view.
const MOST_CHANGES: usize = 8;

/// The difference between a view and the one before it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub area: Area,
    /// Of the later view.
    pub epoch: u32,
    pub departed: Vec<u32>,
    pub arrived: Vec<Resident>,
    pub former_agents: Vec<Member>,
    pub new_agents: Vec<Member>,
    pub donor: Option<Area>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum News {
    Whole(Arc<View>),
    Change(Arc<Change>),
}

impl News {
    pub(super) fn area(&self) -> Area {
        match self {
            Self::Whole(view) => view.area,
            Self::Change(change) => change.area,
        }
    }
}

fn without<T: Copy + PartialEq>(all: &[T], others: &[T]) -> Vec<T> {
    Vec::from_iter(all.iter().copied().filter(|it| !others.contains(it)))
}

impl Change {
    /// From `view` to a next one with these members.
    pub(super) fn to(
        view: &View,
        residents: &[Resident],
        agents: &[Member],
        donor: Option<Area>,
    ) -> Self {
        let departed = without(&view.residents, residents).into_iter();
        Self {
            area: view.area,
            epoch: view.epoch.saturating_add(1),
            departed: departed.map(|it| it.player).collect(),
            arrived: without(residents, &view.residents),
            former_agents: without(&view.agents, agents),
            new_agents: without(agents, &view.agents),
            donor,
        }
    }

    pub(super) fn keeps_the_members_of(&self, view: &View) -> bool {
        let keeps_residents = self.departed.is_empty() && self.arrived.is_empty();
        let keeps_agents = self.former_agents.is_empty() && self.new_agents.is_empty();
        keeps_residents && keeps_agents && self.donor == view.donor
    }

    pub(super) fn agents_after(&self, view: &View) -> Vec<Member> {
        let mut agents = without(&view.agents, &self.former_agents);
        agents.extend(&self.new_agents);
        agents.sort();
        agents.dedup();
        agents
    }

    pub(super) fn apply(&self, view: &View, world: &World) -> View {
        let staying = (view.residents.iter()).filter(|it| !self.departed.contains(&it.player));
        let agents = self.agents_after(view);
        View {
            area: view.area,
            epoch: self.epoch,
            residents: staying.chain(&self.arrived).copied().collect(),
            owners: allotment::after(view, &agents, world),
            agents,
            donor: self.donor,
        }
    }
}

/// The latest view that a node knows of each area, with the last changes that led to it.
#[derive(Clone, Default)]
pub(super) struct Views {
    /// In order. Every heartbeat asks for nine epochs, so they lie together here.
    epochs: Vec<(Area, u32)>,
    /// In the same order.
    views: Vec<(Arc<View>, VecDeque<Arc<Change>>)>,
}

impl Views {
    fn place_of(&self, area: Area) -> Result<usize, usize> {
        self.epochs.binary_search_by_key(&area, |it| it.0)
    }

    /// The same, if the view is later than the `known` epoch.
    fn place_after(&self, area: Area, known: Option<u32>) -> Option<usize> {
        (self.place_of(area).ok()).filter(|&at| Some(self.epochs[at].1) > known)
    }

    pub fn get(&self, area: Area) -> Option<&Arc<View>> {
        self.after(area, None)
    }

    /// The area's view, if it is later than the `known` epoch.
    pub fn after(&self, area: Area, known: Option<u32>) -> Option<&Arc<View>> {
        Some(&self.views[self.place_after(area, known)?].0)
    }

    /// An area of which nothing is known is taken to be as it began.
    pub fn or_empty(&self, area: Area) -> Arc<View> {
        let known = self.get(area).cloned();
        known.unwrap_or_else(|| View::empty(area).into())
    }

    pub fn known_epoch(&self, area: Area) -> Option<u32> {
        Some(self.epochs[self.place_of(area).ok()?].1)
    }

    pub fn epoch(&self, area: Area) -> u32 {
        self.known_epoch(area).unwrap_or(0)
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<View>> + Clone {
        self.views.iter().map(|it| &it.0)
    }

    /// Gives the view that `news` leads to, unless that is old or a change before it is missing.
    pub fn learn(&mut self, news: &News, world: &World) -> Option<Arc<View>> {
        let area = Some(news.area()).filter(|&it| world.has(it))?;
        match news {
            News::Whole(view) if self.known_epoch(area) < Some(view.epoch) => {
                self.put(view.clone()).clear();
            }
            News::Change(change) if change.epoch.checked_sub(1) == Some(self.epoch(area)) => {
                let changes = self.put(change.apply(&self.or_empty(area), world).into());
                if changes.len() == MOST_CHANGES {
                    changes.pop_front();
                }
                changes.push_back(change.clone());
            }
            _ => return None,
        }
        self.get(area).cloned()
    }

    /// Gives the changes that led to the view which it replaces.
    fn put(&mut self, view: Arc<View>) -> &mut VecDeque<Arc<Change>> {
        let at = self.place_of(view.area).unwrap_or_else(|at| {
            self.epochs.insert(at, (view.area, view.epoch));
            self.views.insert(at, (view.clone(), VecDeque::new()));
            at
        });
        (self.epochs[at].1, self.views[at].0) = (view.epoch, view);
        &mut self.views[at].1
    }

    /// What brings a node up to date that knows this epoch of the area, or none.
    pub fn since(&self, area: Area, known: Option<u32>) -> Vec<News> {
        let Some((view, changes)) = self.place_after(area, known).map(|at| &self.views[at]) else {
            return Vec::new();
        };
        match known.and_then(|it| changes.len().checked_sub((view.epoch - it) as usize)) {
            Some(first) => changes.range(first..).cloned().map(News::Change).collect(),
            None => vec![News::Whole(view.clone())],
        }
    }

    /// Of the `areas`, the view that admitted this player last.
    pub fn home_of(&self, player: u32, areas: [Area; 9]) -> Option<&Arc<View>> {
        let views = areas.into_iter().filter_map(|it| self.get(it));
        let stays = views.filter_map(|it| Some((it, it.resident(player)?.parking)));
        stays.max_by_key(|it| it.1).map(|it| it.0)
    }
}
