//! The paper's Definition 5: a game is fair if a player's chance to win does not depend on their
//! network. The paper calls that an ideal, and does not measure it.

use fairlag_score::table::fixed;

use super::super::cells::Cells;
use super::super::groups::{Group, Groups};
use super::super::scored::Scored;
use super::super::words;
use super::finding::{self, Finding};
use crate::report::{Outcome, Verdict};

const MOST_OTHERS: usize = 5;

/// A verdict for each policy, at the largest level and budget.
pub fn judge(all: &Cells) -> Vec<Verdict> {
    let last = all.last_for_each_policy();
    let noted = |scored: &&Scored| {
        let mut verdict = of(scored);
        verdict.evidence.extend(words::first_settings_only(all));
        if let Some(&last) = last.of_policy(&scored.cell.policy).first() {
            let (settings, outcome) = (words::settings(&last.varied), of(last).outcome);
            verdict
                .remarks
                .push(format!("it {} with {settings}", outcome.verb()));
        }
        verdict
    };
    all.one_for_each_policy().iter().map(noted).collect()
}

fn of(scored: &Scored) -> Verdict {
    let id = format!("equal-chances-{}", scored.cell.policy);
    let groups = &scored.groups.read();
    let judged = |group| Finding::chances(scored, group);
    // Of the other groups there may be hundreds, so only a few that do not hold are worth a line.
    let single = groups.by_delay.iter().filter(|_| !groups.bands.is_empty());
    let others = groups.by_server.iter().chain(&groups.by_connection);
    let mut others: Vec<_> = others.chain(single).map(judged).collect();
    others.sort_by_key(|it| (it.outcome != Outcome::Fails, it.outcome == Outcome::Holds));
    others.retain(|it| it.outcome != Outcome::Holds || groups.few_by_delay().is_empty());
    others.truncate(MOST_OTHERS);
    let findings = groups.few_by_delay().iter().map(judged).chain(others);
    let needs = "needs players at two delays, or of two servers";
    let mut verdict = finding::verdict(&id, findings, needs);
    verdict.remarks.extend(extremes(groups));
    // A player is due only those contests that they entered.
    if let Some(absences) = words::absences(scored) {
        verdict.outcome = Outcome::all([verdict.outcome, Outcome::Unclear]);
        verdict.remarks.push(absences);
    }
    verdict
}

/// The groups that gain and lose the most.
fn extremes(groups: &Groups) -> Option<String> {
    let shares = |group: &Group| {
        let [wins, due] = [group.wins?.value, group.due?].map(|it| fixed(it, 2));
        Some(format!("{} win {wins} (due {due})", group.place()))
    };
    let excess = |group: &Group| group.excess.map_or(0.0, |it| it.value);
    let parts = groups.by_connection.iter().filter(|it| it.excess.is_some());
    let mut groups: Vec<&Group> = groups.by_excess().into_iter().chain(parts).collect();
    groups.sort_by(|a, b| excess(a).total_cmp(&excess(b)));
    let (most, least) = (shares(groups.last()?)?, shares(groups.first()?)?);
    Some(format!("players {most}, those {least}"))
}
