//! One contest, as it went under each policy. Every cell of a seed poses the same contests.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::Result;
use fairlag_nodes::Time;
use fairlag_score::table::fixed;
use fairlag_score::{ContestTimeline, Part};

use super::super::cells::Cells;
use super::super::scored::Scored;
use super::super::words;
use super::answers::by_fairness;
use crate::report::{Block, Lane, Race, Timeline};

const MOST_RACES: usize = 8;
/// Besides the winners.
const QUICKEST_SHOWN: usize = 4;
const PHASES: [&str; 4] = [
    "target on its way",
    "player reacts",
    "claim on its way or held, until it runs",
    "outcome on its way",
];

/// `judged` are the contenders at one level and setting. Gives nothing if they share no contest.
pub fn blocks(directory: &Path, judged: &Cells) -> Result<Vec<Block>> {
    let mut shown = by_fairness(judged).to_vec();
    if shown.len() > MOST_RACES {
        shown.drain(MOST_RACES - 1..shown.len() - 1);
    }
    let outcomes = |scored: &&Scored| -> Result<Outcomes> {
        let outcome = |timeline: ContestTimeline| {
            (
                timeline.id.clone(),
                (timeline.began, timeline.quickest_won()),
            )
        };
        Ok(ContestTimeline::all(&*scored.log(directory)?)
            .map(outcome)
            .collect())
    };
    let outcomes = shown.iter().map(outcomes).collect::<Result<Vec<_>>>()?;
    let Some((id, rule)) = choose(&shown, &outcomes) else {
        return Ok(Vec::new());
    };
    let mut timelines = Vec::new();
    for &scored in &shown {
        let timeline = ContestTimeline::named(&*scored.log(directory)?, id);
        timelines.extend(timeline.map(|timeline| (scored, timeline)));
    }

    let parts = timelines
        .iter()
        .flat_map(|(_, it)| it.parts.iter().enumerate());
    let notable = parts.filter(|(rank, part)| *rank < QUICKEST_SHOWN || part.won);
    let players: BTreeSet<_> = notable.map(|(_, part)| &*part.player).collect();
    let races = timelines
        .iter()
        .map(|(scored, timeline)| race(scored, timeline, &players));
    let timeline = Timeline {
        phases: PHASES.to_vec(),
        races: races.collect(),
    };
    let mut guide = "Time runs from when the server placed the target. Players stand in order of \
                     reaction, so under a fair policy their claims run in that order too."
        .to_owned();
    if timelines
        .iter()
        .any(|(_, it)| it.parts.len() > players.len())
    {
        guide += &format!(" Shown are the {QUICKEST_SHOWN} quickest, and whoever won.");
    }
    let repeat = judged[0]
        .repeats
        .first()
        .map_or("", |_| ", in the first repeat");
    let level = words::millis(judged[0].level());
    Ok(vec![
        Block::Text(format!(
            "This is the contest for “{id}” at a maximum delay of {level}{repeat}: {rule}"
        )),
        Block::Note(guide),
        Block::Timeline(timeline),
    ])
}

/// By id, when each contest of a cell began and whether the quickest player won it.
type Outcomes = HashMap<String, (Time, bool)>;

/// A contest's id, and the rule that chose it. `ranked` run from the fairest down.
fn choose<'a>(ranked: &[&Scored], outcomes: &'a [Outcomes]) -> Option<(&'a str, String)> {
    let (fairest, least_fair) = (outcomes.first()?, outcomes.last()?);
    let is_shared = |id: &&String| outcomes.iter().all(|cell| cell.contains_key(*id));
    let mut shared: Vec<_> = fairest.keys().filter(is_shared).collect();
    shared.sort_by_key(|&id| (fairest[id].0, id));
    let only_under = |one: &Outcomes, other: &Outcomes| -> Vec<&'a String> {
        let ids = shared.iter().copied();
        ids.filter(|&id| one[id].1 && !other[id].1).collect()
    };
    let telling = only_under(fairest, least_fair);
    let [best, worst] = [ranked.first()?, ranked.last()?].map(|it| it.contender.clone());
    let Some(id) = telling.first() else {
        let mut rule = "the first contest.".to_owned();
        if ranked.len() > 1 {
            rule += &format!(" In none did the quickest win under {best} but not under {worst}.");
        }
        return Some((shared.first()?, rule));
    };
    let rule = format!(
        "the first contest that the quickest player won under {best} (the highest pair accuracy) \
         and lost under {worst} (the lowest). That happened in {} of {} contests, and the reverse \
         in {}.",
        telling.len(),
        shared.len(),
        only_under(least_fair, fairest).len(),
    );
    Some((id, rule))
}

fn race(scored: &Scored, timeline: &ContestTimeline, players: &BTreeSet<&str>) -> Race {
    let outcome = match timeline.parts.iter().find(|part| part.won) {
        None => "No claim ran.".to_owned(),
        Some(winner) if winner.reaction == timeline.parts[0].reaction => {
            format!("{} was the quickest, and won.", winner.player)
        }
        Some(winner) => format!(
            "{} won, though {} was {} ms quicker.",
            winner.player,
            timeline.parts[0].player,
            fixed((winner.reaction - timeline.parts[0].reaction).millis(), 3)
        ),
    };
    let shown = timeline
        .parts
        .iter()
        .filter(|it| players.contains(&*it.player));
    Race {
        title: scored.with_caveats(&scored.contender),
        outcome,
        lanes: shown.map(lane).collect(),
    }
}

fn lane(part: &Part) -> Lane {
    let ran = part.ran.map(|(time, _)| time);
    let ends = [
        Some(part.seen),
        Some(part.seen + part.reaction),
        ran,
        part.learnt,
    ];
    let fate = match part.ran {
        Some((_, place)) => format!("ran as no. {place}"),
        None => "never ran".to_owned(),
    };
    Lane {
        name: part.player.clone(),
        remark: format!("took {} ms, {fate}", fixed(part.reaction.millis(), 2)),
        ends: ends
            .into_iter()
            .map_while(|end| Some(end?.millis()))
            .collect(),
        wins: part.won,
    }
}
