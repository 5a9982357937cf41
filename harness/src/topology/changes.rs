//! `changes`, worked out into the state that each leaves its paths in.

use std::collections::BTreeMap;

use fairlag_nodes::Span;

use super::crashes::is_crash;
use super::document::{Checked, Item};
use super::hosts::{HostId, Hosts};
use super::limits;
use super::paths::{self, Direction, END_KEYS, PATH_KEYS};
use crate::link::Path;

#[derive(Clone, Debug)]
pub struct Change {
    /// Counted from the end of warm-up, or the start of `exec`'s command.
    pub at: Span,
    /// The whole new state of each direction that changes. A partition shows as `down`.
    pub paths: Vec<(Direction, Path)>,
}

/// The changes in order of time.
pub(super) fn read(
    file: &mut Item,
    hosts: &Hosts,
    initial: &BTreeMap<Direction, Path>,
) -> Checked<Vec<Change>> {
    let known = [
        &["at", "partition", "crash", "restart"][..],
        &END_KEYS,
        &PATH_KEYS,
    ]
    .concat();
    let mut entries = Vec::new();
    for entry in file.tables("changes")?.iter().filter(|it| !is_crash(it)) {
        entry.allow(&known)?;
        entries.push((entry.need("at", r#""2s""#)?.time(limits::DURATION)?, entry));
    }
    entries.sort_by_key(|&(at, _)| at);

    let mut network = State {
        hosts,
        paths: initial.clone(),
        sides: BTreeMap::new(),
    };
    let mut altered = 0;
    let mut changes = Vec::new();
    for (at, entry) in entries {
        let touched = match entry.get("partition") {
            Some(partition) => {
                entry.allow(&["at", "partition"])?;
                network.partition(partition)?
            }
            None => network.alter(entry)?,
        };
        altered += touched.len();
        if altered > limits::ALTERED_PATHS {
            let limit = limits::ALTERED_PATHS;
            let remedy = format!("the limit is {limit} directions, over all changes together");
            return entry.fault("the changes alter too many paths", remedy);
        }
        let paths = touched.into_iter().map(|it| (it, network.effective(it)));
        let paths = paths.collect();
        changes.push(Change { at, paths });
    }
    Ok(changes)
}

/// Outages and partitions are kept apart, so that healing one leaves the other in force.
struct State<'a> {
    hosts: &'a Hosts,
    paths: BTreeMap<Direction, Path>,
    sides: BTreeMap<HostId, usize>,
}

fn is_cut(sides: &BTreeMap<HostId, usize>, (from, to): Direction) -> bool {
    matches!((sides.get(&from), sides.get(&to)), (Some(a), Some(b)) if a != b)
}

impl State<'_> {
    fn effective(&self, direction: Direction) -> Path {
        let path = self.paths[&direction];
        let down = path.down || is_cut(&self.sides, direction);
        Path { down, ..path }
    }

    fn alter(&mut self, entry: &Item) -> Checked<Vec<Direction>> {
        let directions = paths::directions(entry, self.hosts)?;
        if PATH_KEYS.iter().all(|key| entry.get(key).is_none()) {
            let remedy = r#"add a new value, such as delay = "50ms" or down = true"#;
            return entry.fault("this changes nothing", remedy);
        }
        for &(from, to) in &directions {
            let Some(path) = self.paths.get_mut(&(from, to)) else {
                let (from, to) = (&self.hosts[from].name, &self.hosts[to].name);
                return entry.fault(
                    format!("there is no path from `{from}` to `{to}` to change"),
                    "list it in `paths`, with down = true if it is to come up later",
                );
            };
            *path = paths::alter(*path, entry)?;
        }
        Ok(directions)
    }

    fn partition(&mut self, item: &Item) -> Checked<Vec<Direction>> {
        let groups = item.list()?;
        if groups.len() == 1 {
            let remedy = r#"write [["a"], ["b", "c"]] to cut, or [] to heal"#;
            return item.fault("a partition needs at least two sides", remedy);
        }
        let mut sides = BTreeMap::new();
        for (side, group) in groups.iter().enumerate() {
            for name in group.list()? {
                if sides.insert(self.hosts.named_by(name)?, side).is_some() {
                    return name.fault("this host is in the partition twice", "remove one");
                }
            }
        }
        let before = std::mem::replace(&mut self.sides, sides);
        let differs = |&it: &Direction| is_cut(&before, it) != is_cut(&self.sides, it);
        Ok(self.paths.keys().copied().filter(differs).collect())
    }
}
