//! How often a live member was taken for dead.

use fairlag_nodes::Span;
use rustc_hash::FxHashMap;

use crate::experiment::sma::cell::CellSpec;
use crate::experiment::sma::log::{Kind, Row};

/// The silence of an outage may be noticed this long after it has ended.
const AFTER_OUTAGE: Span = Span::from_secs(2);

/// Those after warm-up whose suspect was alive, while neither side was cut off from the server.
pub fn false_suspicions(rows: &[Row], spec: &CellSpec) -> usize {
    let (mut living, mut count) = (FxHashMap::default(), 0);
    for row in rows {
        match row.event {
            Kind::Start => _ = living.insert(row.sender.get(), row.node),
            Kind::Crash | Kind::Leave => living.retain(|_, node| *node != row.node),
            Kind::Suspect if spec.measure_start <= row.time_ns => {
                let was_cut_off = |node: &u32| {
                    let times = [row.time_ns - AFTER_OUTAGE, row.time_ns];
                    times.iter().any(|&it| spec.cut_off(it).contains(node))
                };
                let is_false = |suspect| !was_cut_off(suspect) && !was_cut_off(&row.node);
                count += usize::from(living.get(&row.sender.get()).is_some_and(is_false));
            }
            _ => {}
        }
    }
    count
}
