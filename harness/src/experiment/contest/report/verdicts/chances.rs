//! The paper's Definition 5: a game is fair if a player's chance to win does not depend on their
//! network. The paper calls that an ideal, and does not measure it.

use super::super::cells::Cells;
use super::super::groups::{Group, Groups};
use super::super::scored::Scored;
use super::super::words;
use super::finding::{self, Finding};
use crate::report::{Outcome, Verdict, fixed};

/// A verdict for each policy, at the largest level and budget.
pub fn judge(all: &Cells) -> Vec<Verdict> {
    let last = all.last_for_each_policy();
    let noted = |scored: &&Scored| {
        let mut verdict = of(scored);
        verdict.evidence.extend(words::first_settings_only(all));
        if let Some(&last) = last.of_policy(&scored.cell.policy).first() {
            let (settings, outcome) = (words::settings(&last.cell.varied), of(last).outcome);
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
    let groups = &scored.groups;
    if groups.by_delay.len() < 2 {
        return finding::verdict(&id, [], "needs players at two delays");
    }
    let judged = |group| Finding::chances(scored, group);
    // Where there are bands, a single delay is worth a line only if it does not hold.
    let single = groups.by_delay.iter().filter(|_| !groups.bands.is_empty());
    let mut single: Vec<_> = single.map(judged).collect();
    single.retain(|finding| finding.outcome != Outcome::Holds);
    single.sort_by_key(|finding| finding.outcome != Outcome::Fails);
    single.truncate(groups.bands.len());
    let findings = groups.shown().iter().map(judged).chain(single);
    let mut verdict = finding::verdict(&id, findings, "");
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
        Some(format!("at {} win {wins} (due {due})", group.name()))
    };
    let groups = groups.by_excess();
    Some(format!(
        "players {}, those {}",
        shares(groups.last()?)?,
        shares(groups.first()?)?
    ))
}
