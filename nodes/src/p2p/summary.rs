//! How an observer finds out that it has missed an update (H15).

use serde::{Deserialize, Serialize};

use super::{Area, Resource, State};

/// A checksum of some of an area's states.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    avatars: Vec<u32>,
    /// A bit for each shared resource.
    shared: Vec<u8>,
    /// The wrapping sum of the digests.
    #[serde(with = "postcard::fixint::be")]
    sum: u64,
}

impl Summary {
    /// Absent if there are no `states`.
    pub(super) fn of(states: impl Iterator<Item = State>) -> Option<Self> {
        let mut summary = None;
        for state in states {
            let summary: &mut Self = summary.get_or_insert_default();
            summary.sum = summary.sum.wrapping_add(state.digest);
            match state.resource {
                Resource::Avatar(player) => summary.avatars.push(player),
                Resource::Shared(_, index) => {
                    let byte = index as usize / 8;
                    (summary.shared).resize(summary.shared.len().max(byte + 1), 0);
                    summary.shared[byte] |= 1 << (index % 8);
                }
            }
        }
        summary
    }

    /// Whether all that it covers is `held`, and adds up to the same.
    pub(super) fn matches(&self, area: Area, held: impl Fn(Resource) -> Option<u64>) -> bool {
        let shared = (0..).zip(&self.shared);
        let shared = shared.flat_map(|(byte, &bits)| ones(bits).map(move |it| byte * 8 + it));
        let shared = shared.map(|index| Resource::Shared(area, index));
        let mut covered = shared.chain(self.avatars.iter().copied().map(Resource::Avatar));
        covered.try_fold(0, |sum, it| Some(held(it)?.wrapping_add(sum))) == Some(self.sum)
    }
}

/// The places of the bits that are set.
fn ones(mut bits: u8) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let lowest = bits.trailing_zeros();
        bits &= bits.checked_sub(1)?;
        Some(lowest)
    })
}
