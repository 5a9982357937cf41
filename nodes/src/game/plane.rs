//! The world's plane, and its division into regions.

use serde::{Deserialize, Serialize};

use crate::node::NodeId;

/// In thousandths of the topology's unit, so that borders are exact. Encoded at a fixed width, so
/// that measured traffic does not depend on where the origin lies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Point {
    #[serde(with = "postcard::fixint::le")]
    pub x: i32,
    #[serde(with = "postcard::fixint::le")]
    pub y: i32,
}

impl Point {
    /// The larger of the distances along the two axes.
    pub fn distance(self, other: Self) -> u32 {
        self.x.abs_diff(other.x).max(self.y.abs_diff(other.y))
    }
}

/// Holds its lower borders and not its upper ones. Never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rect {
    pub x0: i32,
    pub y0: i32,
    pub x1: i32,
    pub y1: i32,
}

impl Rect {
    pub fn new(x0: i32, y0: i32, x1: i32, y1: i32) -> Option<Self> {
        (x0 < x1 && y0 < y1).then_some(Self { x0, y0, x1, y1 })
    }

    /// The part of this within a square of that `side` around `centre`, which must lie inside.
    pub fn around(self, centre: Point, side: i32) -> Self {
        let half = (side / 2).max(1);
        Self {
            x0: self.x0.max(centre.x.saturating_sub(half)),
            y0: self.y0.max(centre.y.saturating_sub(half)),
            x1: self.x1.min(centre.x.saturating_add(half)),
            y1: self.y1.min(centre.y.saturating_add(half)),
        }
    }

    pub fn contains(self, point: Point) -> bool {
        (self.x0..self.x1).contains(&point.x) && (self.y0..self.y1).contains(&point.y)
    }

    pub fn centre(self) -> Point {
        let middle = |low: i32, high: i32| low + (high - low) / 2;
        Point {
            x: middle(self.x0, self.x1),
            y: middle(self.y0, self.y1),
        }
    }

    pub fn area(self) -> i64 {
        i64::from(self.x1 - self.x0) * i64::from(self.y1 - self.y0)
    }

    pub fn overlap(self, other: Self) -> Option<Self> {
        let (x0, y0) = (self.x0.max(other.x0), self.y0.max(other.y0));
        Self::new(x0, y0, self.x1.min(other.x1), self.y1.min(other.y1))
    }

    /// The smallest rectangle that holds both.
    pub fn hull(self, other: Self) -> Self {
        Self {
            x0: self.x0.min(other.x0),
            y0: self.y0.min(other.y0),
            x1: self.x1.max(other.x1),
            y1: self.y1.max(other.y1),
        }
    }

    /// What is left of this without `other`, cut along `other`'s borders into at most four.
    pub fn without(self, other: Self) -> impl Iterator<Item = Self> {
        let pieces = match self.overlap(other) {
            None => [Some(self), None, None, None],
            Some(hole) => [
                Self::new(self.x0, self.y0, hole.x0, self.y1),
                Self::new(hole.x1, self.y0, self.x1, self.y1),
                Self::new(hole.x0, self.y0, hole.x1, hole.y0),
                Self::new(hole.x0, hole.y1, hole.x1, self.y1),
            ],
        };
        pieces.into_iter().flatten()
    }
}

/// A region's position in the [`RegionMap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RegionId(pub u16);

impl RegionId {
    pub fn index(self) -> usize {
        self.0.into()
    }

    /// The game servers are a cell's first nodes, in the order of their regions.
    pub fn server(self) -> NodeId {
        NodeId(self.0.into())
    }
}

/// Rectangles that tile a rectangle, one for each game server.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RegionMap(pub Vec<Rect>);

/// What one step of routing makes of a subscription.
#[derive(Debug, Default)]
pub struct Routed {
    pub accepted: Option<Rect>,
    /// Each piece with the owner of its centre.
    pub onward: Vec<(RegionId, Rect)>,
}

impl RegionMap {
    pub fn regions(&self) -> impl Iterator<Item = (RegionId, Rect)> {
        (0..).map(RegionId).zip(self.0.iter().copied())
    }

    pub fn bounds(&self) -> Rect {
        let hull = self.0.iter().copied().reduce(Rect::hull);
        hull.expect("a world has a region")
    }

    pub fn owner(&self, point: Point) -> Option<RegionId> {
        let owner = self.regions().find(|(_, region)| region.contains(point));
        owner.map(|(id, _)| id)
    }

    /// Routes `area` as the server of region `here` does, or else a user agent. A piece goes to the
    /// owner of its centre, which accepts its own part and cuts the rest along its borders. The
    /// servers to `avoid` are taken for dead, so their cutting is done for them.
    pub fn route(&self, here: Option<RegionId>, area: Rect, avoid: &[RegionId]) -> Routed {
        let mut routed = Routed::default();
        let mut pieces = Vec::from_iter(area.overlap(self.bounds()));
        while let Some(piece) = pieces.pop() {
            let owner = self.owner(piece.centre()).expect("regions leave no gap");
            let region = self.0[owner.index()];
            if Some(owner) == here {
                routed.accepted = piece.overlap(region);
            } else if !avoid.contains(&owner) {
                routed.onward.push((owner, piece));
                continue;
            }
            pieces.extend(piece.without(region));
        }
        routed
    }
}
