//! Finds what is near a place without looking at what is not.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::plane::{Point, Rect};

/// Files each item under the square cells that it touches.
pub(super) struct Grid<T> {
    side: i32,
    cells: FxHashMap<(i32, i32), BTreeSet<T>>,
}

impl<T: Copy + Ord> Grid<T> {
    pub fn new(side: i32) -> Self {
        Self {
            side: side.max(1),
            cells: FxHashMap::default(),
        }
    }

    pub fn insert(&mut self, item: T, extent: Rect) {
        for cell in self.cover(extent) {
            self.cells.entry(cell).or_default().insert(item);
        }
    }

    pub fn remove(&mut self, item: T, extent: Rect) {
        for cell in self.cover(extent) {
            if let Some(items) = self.cells.get_mut(&cell) {
                items.remove(&item);
            }
        }
    }

    /// Every item that may touch one of the `places`, once, in order.
    pub fn near(&self, places: impl IntoIterator<Item = Rect>) -> Vec<T> {
        let cells = places.into_iter().flat_map(|place| self.cover(place));
        let items = cells.filter_map(|cell| self.cells.get(&cell)).flatten();
        let mut items: Vec<T> = items.copied().collect();
        items.sort();
        items.dedup();
        items
    }

    fn cover(&self, area: Rect) -> impl Iterator<Item = (i32, i32)> + use<T> {
        let span =
            |low: i32, high: i32| low.div_euclid(self.side)..=(high - 1).div_euclid(self.side);
        let rows = span(area.y0, area.y1);
        span(area.x0, area.x1).flat_map(move |x| rows.clone().map(move |y| (x, y)))
    }
}

/// The smallest rectangle that holds a point.
pub(super) fn spot(Point { x, y }: Point) -> Rect {
    Rect {
        x0: x,
        y0: y,
        x1: x + 1,
        y1: y + 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_neighbours_of_a_place_are_looked_at() {
        let mut grid = Grid::new(10);
        for item in 0..1000 {
            grid.insert(
                item,
                Rect::new(item * 10 - 500, 0, item * 10 - 480, 20).unwrap(),
            );
        }
        assert_eq!(grid.near([spot(Point { x: -5, y: 5 })]), [48, 49]);
        grid.remove(48, Rect::new(-20, 0, 0, 20).unwrap());
        assert_eq!(grid.near([spot(Point { x: -5, y: 15 })]), [49]);
    }
}
