//! Finds out which game servers own the pieces of a player's subscription.

use std::collections::BTreeMap;

use super::Out;
use super::message::{Message, Query, Request};
use super::plane::{Rect, RegionId, RegionMap};
use super::world::Filter;
use crate::node::NodeId;

/// One request is routed at a time, and a newer filter waits for it: were the older abandoned, a view
/// that moves faster than requests return would never be served.
#[derive(Default)]
pub(super) struct Subscription {
    /// The client's latest filter; absent before it joins and after it leaves.
    pub wanted: Option<Filter>,
    /// Each owner's share of the last subscription that was routed in full.
    pub shares: BTreeMap<RegionId, Filter>,
    search: Option<Search>,
    requests: u32,
}

struct Search {
    query: Query,
    filter: Filter,
    /// The area that nobody has accepted yet.
    missing: i64,
    /// What one owner accepts, in however many pieces, is one rectangle.
    accepted: BTreeMap<RegionId, Rect>,
}

/// Where a user agent stands in the world.
pub(super) struct Location<'a> {
    pub home: NodeId,
    pub region_map: &'a RegionMap,
    pub avoid: &'a [RegionId],
}

impl Subscription {
    pub fn want(&mut self, filter: Filter, from: &Location, out: &mut Out) {
        self.wanted = Some(filter);
        if self.search.is_none() {
            self.request(from, out);
        }
    }

    /// Routes the latest filter afresh.
    pub fn request(&mut self, from: &Location, out: &mut Out) {
        let Some(filter) = self.wanted else { return };
        self.requests += 1;
        let query = Query {
            player: filter.player,
            number: self.requests,
        };
        for (owner, area) in from.region_map.route(None, filter.area, from.avoid).onward {
            let request = Request {
                query,
                home: from.home,
                area,
                avoid: from.avoid.to_vec(),
            };
            out.send_reliably(owner.server(), Message::Request(request));
        }
        self.shares.retain(|region, _| !from.avoid.contains(region));
        let living = from
            .region_map
            .regions()
            .filter(|(id, _)| !from.avoid.contains(id));
        let pieces = living.filter_map(|(_, region)| region.overlap(filter.area));
        self.search = Some(Search {
            query,
            filter,
            missing: pieces.map(Rect::area).sum(),
            accepted: BTreeMap::new(),
        });
        self.conclude(from, out);
    }

    pub fn accept(
        &mut self,
        owner: RegionId,
        query: Query,
        piece: Rect,
        from: &Location,
        out: &mut Out,
    ) {
        if let Some(search) = self.search.as_mut().filter(|it| it.query == query) {
            search.missing -= piece.area();
            let share = search.accepted.entry(owner).or_insert(piece);
            *share = share.hull(piece);
            self.conclude(from, out);
        }
    }

    /// Holds all that is wanted, being routed or being served.
    pub fn reach(&self) -> Option<Rect> {
        let searched = self.search.as_ref().map(|search| &search.filter);
        let filters = self
            .wanted
            .iter()
            .chain(searched)
            .chain(self.shares.values());
        filters.map(|filter| filter.area).reduce(Rect::hull)
    }

    pub fn cancel(&mut self) {
        (self.wanted, self.search) = (None, None);
        self.shares.clear();
    }

    fn conclude(&mut self, from: &Location, out: &mut Out) {
        let Some(Search {
            filter, accepted, ..
        }) = self.search.take_if(|it| it.missing == 0)
        else {
            return;
        };
        let share = |(owner, area)| (owner, Filter { area, ..filter });
        self.shares = accepted.into_iter().map(share).collect();
        if self.wanted != Some(filter) {
            self.request(from, out);
        }
    }
}
