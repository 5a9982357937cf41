//! Checks a log against the invariants I1 to I7 of docs/sma.md. It reads only rows, and uses
//! nothing of the protocol's code, so that the two cannot share a mistake.

mod ending;
mod history;
mod places;

use std::collections::BTreeMap;

use fairlag_nodes::{Span, Time};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cell::CellSpec;
use super::log::{ActionId, Kind, Row};
pub use ending::touch;
use history::{Histories, Thing};
use places::Places;

/// A cell that acknowledges an action this near its end is still working off a backlog.
const AT_REST: Span = Span::from_secs(1);

#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub violations: Vec<Violation>,
    pub lost: Vec<Lost>,
    pub lossy_commits: usize,
    /// Whether the cell came to rest, so that I6 and I7 could be checked.
    pub has_settled: bool,
}

/// An acknowledged action that is in no history.
#[derive(Clone, Copy, Debug)]
pub struct Lost {
    /// When a commit dropped it. Unless that was a lossy one, it has also broken an invariant.
    pub at: Time,
    /// The node that owned its resource.
    pub owner: u32,
    pub action: ActionId,
}

#[derive(Clone, Debug)]
pub struct Violation {
    pub at: Time,
    pub invariant: &'static str,
    pub what: String,
}

/// An area and an epoch.
type Term = (Option<u32>, Option<u32>);
/// An epoch and a `seq`.
type Version = (Option<u32>, Option<u32>);

fn term(row: &Row) -> Term {
    (row.area.get(), row.epoch.get())
}

struct Checker<'a> {
    histories: Histories<'a>,
    /// Each running node's id.
    ids: FxHashMap<u32, u64>,
    commits: FxHashMap<Term, &'a Row>,
    /// Each area's latest commit.
    current: BTreeMap<u32, &'a Row>,
    /// Those of the epochs that have not ended, even if they are issued later.
    acks: BTreeMap<Term, Vec<&'a Row>>,
    /// The id of whoever applied actions to each thing in each epoch, and their last `apply`.
    owners: BTreeMap<(Term, Thing), (Option<u64>, &'a Row)>,
    places: Places,
    /// By observer and area, the version of each thing.
    seen: FxHashMap<(u32, Option<u32>), FxHashMap<Thing, Version>>,
    /// The acknowledgements that a snapshot lacked.
    missing: Vec<((Time, u32), &'a Row)>,
    findings: Findings,
}

pub fn check(rows: &[Row], spec: &CellSpec) -> Findings {
    let mut checker = Checker {
        histories: Histories::new(rows),
        ids: FxHashMap::default(),
        commits: FxHashMap::default(),
        current: BTreeMap::new(),
        acks: BTreeMap::new(),
        owners: BTreeMap::new(),
        places: Places::default(),
        seen: FxHashMap::default(),
        missing: Vec::new(),
        findings: Findings::default(),
    };
    rows.iter().for_each(|row| checker.survey(row));
    for instant in rows.chunk_by(|one, next| one.time_ns == next.time_ns) {
        instant.iter().for_each(|row| checker.follow(row));
        for what in checker.places.check() {
            checker.report(instant[0].time_ns, "I4", what);
        }
    }
    checker.close_epochs(spec.end);
    checker.check_senders(rows);
    let mut lately = rows
        .iter()
        .rev()
        .take_while(|it| it.time_ns + AT_REST >= spec.end);
    let is_draining = lately.any(|it| it.event == Kind::Done);
    checker.findings.has_settled = spec.settles && !is_draining;
    if checker.findings.has_settled {
        ending::check(&mut checker, rows, spec);
    }
    let mut lost = BTreeMap::new();
    for (at, ack) in checker
        .missing
        .iter()
        .filter(|it| !checker.histories.keeps(it.1.action()))
    {
        lost.entry(ack.action()).or_insert(*at);
    }
    let lost = lost.into_iter();
    checker.findings.lost =
        Vec::from_iter(lost.map(|(action, (at, owner))| Lost { at, owner, action }));
    checker.findings
}

impl<'a> Checker<'a> {
    fn report(&mut self, at: Time, invariant: &'static str, what: String) {
        (self.findings.violations).push(Violation {
            at,
            invariant,
            what,
        });
    }

    /// The first pass gathers what a commit is judged by, however late it happens.
    fn survey(&mut self, row: &'a Row) {
        match (row.event, Thing::of(row)) {
            (Kind::Start, _) => self.ids.extend(row.sender.get().map(|id| (row.node, id))),
            (Kind::Ack, _) => self.acks.entry(term(row)).or_default().push(row),
            (Kind::Apply, Some(thing)) => {
                let owner = self.ids.get(&row.node).copied();
                let earlier = self.owners.insert((term(row), thing), (owner, row));
                if earlier.is_some_and(|it| it.0 != owner) {
                    let what = format!("{thing:?} has two owners in {:?}", term(row));
                    self.report(row.time_ns, "I1", what);
                }
            }
            _ => {}
        }
    }

    fn follow(&mut self, row: &'a Row) {
        let at = row.time_ns;
        match (row.event, Thing::of(row)) {
            (Kind::Save, Some(thing)) => {
                if let Err(what) = self
                    .histories
                    .extend(thing, row.state.get().unwrap_or_default())
                {
                    self.report(at, "I3", what);
                }
            }
            (Kind::Place, Some(Thing::Avatar(player))) => {
                self.places.place(player.into(), row.area.get())
            }
            (Kind::Commit, _) => match self.commits.insert(term(row), row) {
                None => self.commit(row),
                // A restarted data server logs again all that it has stored.
                Some(first) if first.detail == row.detail => {}
                Some(_) => self.report(at, "I1", format!("{:?} has two views", term(row))),
            },
            (Kind::Install | Kind::Apply, _) => {
                let is_same = |it: &Row| it.lists()[..2] == row.lists()[..2];
                let committed = self.commits.get(&term(row));
                // The data server runs an area's NPCs from before its first view.
                let is_first = (row.node, row.epoch.get()) == (0, Some(0));
                if !is_first && !committed.is_some_and(|it| row.event == Kind::Apply || is_same(it))
                {
                    let what = format!("node {} works in {:?}, uncommitted", row.node, term(row));
                    self.report(at, "I1", what);
                }
            }
            (Kind::Update | Kind::Publication, Some(thing)) => {
                let (versions, version) = (
                    self.seen.entry((row.node, row.area.get())),
                    (row.epoch.get(), row.seq.get()),
                );
                if versions.or_default().insert(thing, version) > Some(version) {
                    self.report(
                        at,
                        "I5",
                        format!("node {} sees {thing:?} go back", row.node),
                    );
                }
            }
            (Kind::Ack, _) if row.node == 0 && !self.histories.confirms(row) => {
                let what = format!(
                    "action {:?} is acknowledged before it is saved",
                    row.action()
                );
                self.report(at, "I3", what);
            }
            (Kind::Forget, _) => drop(self.seen.remove(&(row.node, row.area.get()))),
            (Kind::Restart, _) => self.seen.retain(|it, _| it.0 != row.node),
            _ => {}
        }
    }

    fn commit(&mut self, row: &'a Row) {
        let (at, area) = (row.time_ns, row.area.get().unwrap_or_default());
        let [residents, _, uncovered] = row.lists();
        let before = self.current.insert(area, row);
        let ended = before.and_then(|it| it.epoch.get()).unwrap_or(0);
        if row.epoch.get() != ended.checked_add(1) {
            self.report(at, "I1", format!("{:?} follows epoch {ended}", term(row)));
        }

        let former = before.map(|it| it.lists()[0].clone()).unwrap_or_default();
        self.places.commit(area, &former, &residents);

        self.findings.lossy_commits += usize::from(!uncovered.is_empty());
        for ack in self
            .acks
            .remove(&(row.area.get(), Some(ended)))
            .unwrap_or_default()
        {
            if self.histories.confirms(ack) {
                continue;
            }
            let owner = Thing::of(ack).and_then(|it| self.owners.get(&(term(ack), it)));
            let (id, node) = owner.map_or((None, ack.node), |it| (it.0, it.1.node));
            self.missing.push(((at, node), ack));
            if !id.is_some_and(|it| uncovered.contains(&it)) {
                let what = format!(
                    "{:?} lacks acknowledged action {:?}",
                    term(row),
                    ack.action()
                );
                self.report(at, "I2", what);
            }
        }
    }

    /// What a sender has been told counts, even if no `ack` row goes with it.
    fn check_senders(&mut self, rows: &'a [Row]) {
        let judged: FxHashSet<_> = self.missing.iter().map(|it| it.1.action()).collect();
        for done in rows.iter().filter(|it| it.event == Kind::Done) {
            let (at, action) = (done.time_ns, done.action());
            if !self.histories.keeps(action) && !judged.contains(&action) {
                let what = format!("action {action:?} is done, but is in no history");
                self.report(at, "I3", what);
                self.missing.push(((at, done.node), done));
            }
        }
    }

    /// What the owners of the last epochs hold must also continue the saved histories.
    fn close_epochs(&mut self, end: Time) {
        for ((term, thing), (_, apply)) in std::mem::take(&mut self.owners) {
            let current = term.0.and_then(|area| self.current.get(&area));
            if current.is_some_and(|it| it.epoch.get() == term.1)
                && let Err(what) = self
                    .histories
                    .extend(thing, apply.state.get().unwrap_or_default())
            {
                self.report(end, "I3", what);
            }
        }
        for ack in std::mem::take(&mut self.acks).into_values().flatten() {
            if !self.histories.confirms(ack) {
                let what = format!("acknowledged action {:?} is in no history", ack.action());
                self.report(end, "I3", what);
                self.missing.push(((end, ack.node), ack));
            }
        }
    }
}
