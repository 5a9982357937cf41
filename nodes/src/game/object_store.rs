//! The objects of one region, as their only writer holds them.

use std::collections::BTreeMap;

use super::grid::{Grid, spot};
use super::plane::Rect;
use super::world::{Filter, Object, ObjectId};

pub(super) struct ObjectStore {
    objects: BTreeMap<ObjectId, Object>,
    grid: Grid<ObjectId>,
}

impl ObjectStore {
    pub fn new(cell: i32) -> Self {
        Self {
            objects: BTreeMap::new(),
            grid: Grid::new(cell),
        }
    }

    pub fn get(&self, id: ObjectId) -> Option<Object> {
        self.objects.get(&id).copied()
    }

    /// Adds, changes or removes an object, and gives what it was before.
    pub fn set(&mut self, id: ObjectId, after: Option<Object>) -> Option<Object> {
        let before = self.objects.remove(&id);
        if let Some(before) = before {
            self.grid.remove(id, spot(before.at));
        }
        if let Some(after) = after {
            self.grid.insert(id, spot(after.at));
            self.objects.insert(id, after);
        }
        before
    }

    /// At least the objects in these areas.
    pub fn near(&self, areas: impl IntoIterator<Item = Rect>) -> impl Iterator<Item = Object> {
        self.grid
            .near(areas)
            .into_iter()
            .map(|id| self.objects[&id])
    }

    pub fn matching(&self, filter: &Filter) -> Vec<Object> {
        let near = self.near([filter.area]);
        near.filter(|object| filter.matches(object)).collect()
    }

    pub fn all(&self) -> Vec<Object> {
        self.objects.values().copied().collect()
    }
}
