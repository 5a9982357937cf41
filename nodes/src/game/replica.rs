//! A client's copy of what one data agent sees, built from updates that may be lost or overtaken.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::message::{Content, Update};
use super::world::{Object, ObjectId};

#[derive(Default)]
pub(super) struct Replica {
    /// Each object with its version. One that has gone is kept while an older update of it may come.
    objects: FxHashMap<ObjectId, (u64, Option<Object>)>,
    /// Every change up to this serial has arrived, or is covered by a snapshot.
    complete: u64,
    /// Serials beyond that which have arrived.
    ahead: BTreeSet<u64>,
    /// Whether the first snapshot has come.
    is_founded: bool,
    pub awaits_snapshot: bool,
}

impl Replica {
    /// Takes an update in, and says whether it is a change that is newer than what was known.
    pub fn learn(&mut self, update: &Update) -> bool {
        let serial = update.serial;
        let mut is_fresh = false;
        match &update.content {
            Content::Lull => {}
            Content::Change(change) => {
                let (id, state) = change.outcome();
                let known = self.objects.get(&id).map_or(0, |&(version, _)| version);
                is_fresh = serial > known.max(self.complete);
                if is_fresh {
                    self.objects.insert(id, (serial, state));
                }
                if serial == self.complete + 1 {
                    self.complete = serial;
                } else {
                    self.ahead.insert(serial);
                }
            }
            // What came after it is all here, and those objects that have gone are forgotten.
            Content::Snapshot(_) if self.is_founded && serial < self.complete => {
                self.awaits_snapshot = false;
            }
            Content::Snapshot(objects) => {
                (self.is_founded, self.awaits_snapshot) = (true, false);
                self.complete = self.complete.max(serial);
                self.objects.retain(|_, (version, _)| *version > serial);
                for &object in objects {
                    self.objects
                        .entry(object.id)
                        .or_insert((serial, Some(object)));
                }
            }
        }
        while let Some(&next) = self.ahead.first()
            && next <= self.complete + 1
        {
            self.ahead.pop_first();
            self.complete = self.complete.max(next);
        }
        if let Content::Change(change) = &update.content
            && let (id, None) = change.outcome()
            && is_fresh
            && self.is_founded
            && self.is_complete_to(serial)
        {
            self.objects.remove(&id);
        }
        is_fresh
    }

    /// Whether nothing up to `serial` is missing.
    pub fn is_complete_to(&self, serial: u64) -> bool {
        self.complete >= serial
    }

    pub fn get(&self, id: ObjectId) -> Option<Object> {
        self.objects.get(&id)?.1
    }

    /// In no order.
    pub fn objects(&self) -> impl Iterator<Item = Object> {
        self.objects.values().filter_map(|&(_, state)| state)
    }
}

#[cfg(test)]
mod tests {
    use super::super::message::{Change, Source};
    use super::super::{Point, TargetId};
    use super::*;

    fn target(number: u32) -> Object {
        Object {
            id: ObjectId::Target(TargetId(number)),
            at: Point::default(),
            team: None,
        }
    }

    fn learn(replica: &mut Replica, serial: u64, content: Content) -> bool {
        let source = Source(0);
        replica.learn(&Update {
            source,
            serial,
            content,
        })
    }

    fn placed(number: u32) -> Content {
        Content::Change(Change::Placed(target(number)))
    }

    fn claimed(number: u32) -> Content {
        Content::Change(Change::Claimed(TargetId(number)))
    }

    #[test]
    fn overtaken_placement_does_not_bring_a_claimed_target_back() {
        let mut replica = Replica::default();
        assert!(learn(&mut replica, 2, claimed(7)));
        assert!(!replica.is_complete_to(2));
        assert!(!learn(&mut replica, 1, placed(7)));
        assert!(replica.is_complete_to(2));
        assert_eq!(replica.objects().count(), 0);
    }

    #[test]
    fn overtaken_snapshot_does_not_bring_a_claimed_target_back() {
        let mut replica = Replica::default();
        learn(&mut replica, 1, claimed(7));
        learn(
            &mut replica,
            0,
            Content::Snapshot(vec![target(7), target(8)]),
        );
        learn(&mut replica, 2, claimed(8));
        learn(&mut replica, 1, Content::Snapshot(vec![target(8)]));
        assert_eq!(replica.objects().count(), 0);
    }

    #[test]
    fn snapshot_repairs_what_was_lost_and_keeps_what_is_newer() {
        let mut replica = Replica::default();
        learn(&mut replica, 1, placed(1));
        // Change 2 claimed that target and is lost. Change 3 is slow.
        learn(&mut replica, 4, placed(3));
        learn(&mut replica, 3, Content::Snapshot(vec![target(2)]));
        let mut objects = Vec::from_iter(replica.objects());
        objects.sort_by_key(|object| object.id);
        assert_eq!(objects, [target(2), target(3)]);
        assert!(replica.is_complete_to(4));
        assert!(!learn(&mut replica, 3, placed(2)));
    }
}
