//! The page of a comparison.

use super::super::page::{figure_section, flags, trust};
use super::matching::{Match, Measure, PAIR_ACCURACY, RESOLUTION, RESPONSE};
use super::{ComparedRun, tables, words};
use crate::report::{Answer, Block, Figure, Page, Section};

/// A table with more would be slow to open.
const MOST_ROWS: usize = 300;

pub fn of(runs: &[ComparedRun], matches: &[Match], figures: Vec<Figure>) -> Page {
    let mut answers = Vec::new();
    for run in &runs[1..] {
        let own: Vec<_> = matches
            .iter()
            .filter(|it| it.run.letter == run.letter)
            .collect();
        let question = format!("How does {} differ from {}?", run.name(), runs[0].name());
        answers.push(Answer::new(
            question,
            difference(run, &own).map(Block::Text),
        ));
    }
    answers.extend(runs.iter().map(|run| Answer {
        question: format!("How far can {} be trusted?", run.name()),
        ..trust(run.report)
    }));
    let mut note = "Brackets are 95% intervals. Pair accuracy also depends on how far apart the \
                    players' reactions are, so compare it between runs whose reactions are alike."
        .to_owned();
    if runs.iter().map(|run| run.cells.len()).sum::<usize>() + 2 * matches.len() > MOST_ROWS {
        note +=
            &format!(" At most about {MOST_ROWS} rows are shown; comparison.csv has every pair.");
    }
    let table = tables::side_by_side(runs, matches, MOST_ROWS);
    let mut sections = vec![
        Section::new("Side by side", [Block::Table(table), Block::Note(note)]),
        figure_section(figures),
    ];
    sections.extend(runs.iter().map(|run| Section {
        title: format!("Network of run {}", run.letter),
        ..Section::network(&run.report.directory)
    }));
    let own_flags = |run: &ComparedRun| -> Vec<_> {
        let named = |flag| format!("run {}: {flag}", run.letter);
        flags(run.report).into_iter().map(named).collect()
    };
    let sources: Vec<_> = runs.iter().map(|run| run.provenance(&run.cells)).collect();
    Page {
        title: format!("{} runs compared", runs.len()),
        flags: runs.iter().flat_map(own_flags).collect(),
        answers,
        sections,
        footer: sources.join(" "),
    }
}

fn difference(run: &ComparedRun, matches: &[&Match]) -> impl Iterator<Item = String> + use<> {
    let sentences = [
        (PAIR_ACCURACY, ["fairer", "less fair"]),
        (RESOLUTION, ["slower", "quicker"]),
        (RESPONSE, ["slower", "quicker"]),
    ];
    // Mean responses cannot be compared between a policy that orders all actions and one that does not.
    let is_alike = |it: &&Match| it.ours.orders_only_claims() == it.baseline.orders_only_claims();
    let sentences = &sentences[..if matches.iter().all(is_alike) { 3 } else { 2 }];
    let sentence = |(measure, words): &(Measure, _)| tally(run, matches, measure, *words);
    let mut sentences: Vec<_> = sentences.iter().filter_map(sentence).collect();
    if sentences.is_empty() {
        sentences.push("No cell of the one can be measured against a cell of the other.".into());
    }
    sentences.into_iter()
}

/// In how many matches the measure is clearly higher and lower, and where it differs most.
fn tally(
    run: &ComparedRun,
    matches: &[&Match],
    measure: &Measure,
    [higher, lower]: [&str; 2],
) -> Option<String> {
    let differences = matches
        .iter()
        .filter_map(|it| Some((it.difference(measure)?, it)));
    let differences: Vec<_> = differences.collect();
    let each = || differences.iter().map(|(difference, _)| difference);
    // Equal means can differ by less than this, through rounding.
    const LEAST: f64 = 1e-9;
    let above = each().filter(|it| it.low > LEAST).count();
    let below = each().filter(|it| it.high < -LEAST).count();
    let by_size = differences.iter();
    let (largest, pair) = by_size.max_by(|a, b| a.0.value.abs().total_cmp(&b.0.value.abs()))?;
    let [ours, theirs] =
        [pair.ours, pair.baseline].map(|it| words::with_caveats(&words::cell(it), it));
    let place = match ours == theirs {
        true => ours,
        false => format!("{ours} against {theirs}"),
    };
    Some(format!(
        "By {}, run {} is {higher} in {above} of {} pairs of cells and {lower} in {below}; in {} \
         the 95% interval includes zero. The largest difference is {}, for {place}.",
        measure.heading,
        run.letter,
        differences.len(),
        differences.len() - above - below,
        words::estimate(*largest, measure.decimals),
    ))
}
