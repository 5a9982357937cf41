//! A client's copy of the world, built from news that may be lost or overtaken.

use std::collections::{BTreeMap, BTreeSet};

use super::message::{Content, News};
use super::world::{Change, Move, TargetId, Version};

#[derive(Default)]
pub(super) struct Replica {
    /// The last change to each target, including those that removed it.
    targets: BTreeMap<TargetId, Change>,
    /// The version of the latest snapshot, which covers every change up to it.
    snapshot: Version,
    /// Every change up to this serial has arrived or is covered.
    complete: u64,
    /// Serials beyond that which have arrived.
    ahead: BTreeSet<u64>,
}

impl Replica {
    /// Takes news in. Gives the move if it is a change that is newer than what was known.
    pub fn learn(&mut self, news: &News) -> Option<Move> {
        let mut fresh = None;
        match &news.content {
            Content::Lull => {}
            Content::Change(change) => {
                self.ahead.insert(news.serial);
                let target = change.play.target();
                let known = self.targets.get(&target).map(|known| known.version);
                if change.version > known.unwrap_or(self.snapshot) {
                    self.targets.insert(target, *change);
                    fresh = Some(change.play);
                }
            }
            Content::Snapshot(world) => {
                let version = world.version;
                self.snapshot = version;
                self.complete = self.complete.max(news.serial);
                self.targets.retain(|_, known| known.version > version);
                for &target in &world.standing {
                    let play = Move::Place(target);
                    let change = Change { version, play };
                    self.targets.entry(target).or_insert(change);
                }
            }
        }
        while let Some(&serial) = self.ahead.first()
            && serial <= self.complete + 1
        {
            self.ahead.pop_first();
            self.complete = self.complete.max(serial);
        }
        fresh
    }

    /// Whether nothing up to `serial` is missing.
    pub fn is_complete_to(&self, serial: u64) -> bool {
        self.complete >= serial
    }

    pub fn standing(&self) -> Vec<TargetId> {
        let moves = self.targets.values().map(|change| change.play);
        let placed = moves.filter(|play| matches!(play, Move::Place(_)));
        placed.map(Move::target).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::world::World;
    use super::*;

    fn news(world: &mut World, serial: u64, play: Move) -> News {
        let content = Content::Change(world.apply(play).unwrap());
        News { serial, content }
    }

    #[test]
    fn overtaken_placement_does_not_bring_a_claimed_target_back() {
        let mut world = World::default();
        let placed = news(&mut world, 1, Move::Place(TargetId(7)));
        let claimed = news(&mut world, 2, Move::Claim(TargetId(7)));
        let mut replica = Replica::default();
        assert_eq!(replica.learn(&claimed), Some(Move::Claim(TargetId(7))));
        assert!(!replica.is_complete_to(2));
        assert_eq!(replica.learn(&placed), None);
        assert!(replica.is_complete_to(2));
        assert_eq!(replica.standing(), []);
    }

    #[test]
    fn snapshot_repairs_what_was_lost_and_keeps_what_is_newer() {
        let mut world = World::default();
        let mut replica = Replica::default();
        replica.learn(&news(&mut world, 1, Move::Place(TargetId(1))));
        let _lost = news(&mut world, 2, Move::Claim(TargetId(1)));
        let delayed = news(&mut world, 3, Move::Place(TargetId(2)));
        let content = Content::Snapshot(world.clone());
        replica.learn(&news(&mut world, 4, Move::Place(TargetId(3))));

        assert_eq!(replica.learn(&News { serial: 3, content }), None);
        assert_eq!(replica.standing(), [TargetId(2), TargetId(3)]);
        assert!(replica.is_complete_to(4));
        assert_eq!(replica.learn(&delayed), None);
    }
}
