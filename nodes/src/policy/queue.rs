//! What an arbiter needs of a policy's queue.

use super::{PlayerId, Route, Slowest, UpdateId};
use crate::Time;

/// Stands for an action in a queue. Tickets sort in the order in which they should run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket {
    pub stamp: Time,
    /// Breaks ties between players, so that nobody wins them all.
    pub lot: u64,
    pub player: PlayerId,
    pub sid: u64,
    pub answers: Option<UpdateId>,
    pub heartbeat: bool,
}

/// A hash of seed, player and stamp.
pub(super) fn lot(seed: u64, player: PlayerId, stamp: Time) -> u64 {
    hash([seed, player.0.into(), stamp.nanos().cast_unsigned()])
}

/// The same on every platform and in every release.
pub(super) fn hash(words: impl IntoIterator<Item = u64>) -> u64 {
    words.into_iter().fold(0, |state, word| {
        // SplitMix64's step and finaliser.
        let mut mixed = (state ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
        mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    })
}

pub(super) trait Queue: Send {
    /// A player joined, or their route changed.
    fn admit(&mut self, _player: PlayerId, _route: &Route) {}

    fn remove(&mut self, _player: PlayerId) {}

    /// The player was removed so long ago that nothing more of theirs will come.
    fn forget(&mut self, _player: PlayerId) {}

    /// These players were sent an update that they may answer.
    fn offer(
        &mut self,
        _now: Time,
        _update: UpdateId,
        _to: &mut dyn Iterator<Item = PlayerId>,
        _slowest: &Slowest,
    ) {
    }

    /// Whether the answers to each update are ordered among themselves only.
    fn is_per_update(&self) -> bool {
        false
    }

    fn push(&mut self, now: Time, ticket: Ticket);

    /// When to call [`Self::pop`] next.
    fn deadline(&self, slowest: &Slowest) -> Option<Time>;

    fn pop(&mut self, now: Time, slowest: &Slowest) -> Option<Ticket>;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_of_two_players_wins_about_half_of_the_ties() {
        let wins = (0..10_000)
            .map(|tie| Time::from_nanos(tie * 60_000_000))
            .filter(|&stamp| lot(1, PlayerId(0), stamp) < lot(1, PlayerId(1), stamp));
        // Four standard deviations of the binomial.
        assert!((4_800..5_200).contains(&wins.count()));
    }
}
