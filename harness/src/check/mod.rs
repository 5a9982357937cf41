//! Measures every path from its end hosts, and judges it against the topology.

mod bounds;
mod judge;
mod plan;
mod probe;
mod table;
#[cfg(test)]
mod tests;

use anyhow::Result;
use fairlag_nodes::Span;

use crate::lab::{self, Lab};
use crate::results::Store;
use crate::topology::{Direction, Network, Variant};
use judge::{Finding, Verdict, judge};

/// How long the probes take before a run, and in `fairlag check`.
const SHORT: Span = Span::from_millis(1500);
const FULL: Span = Span::from_secs(4);
/// The chance that one test fails any right path of a network in one round of probes.
const RISK: f64 = 1e-3;

/// Prints what the paths do, and fails if any is wrong.
pub fn in_full(variant: &Variant, options: &lab::Options) -> Result<()> {
    let (network, findings) = (&variant.network, examine(variant, Some(options), FULL)?);
    print!("{}", table::for_terminal(network, &findings));
    let count = |wanted: fn(&Finding) -> bool| findings.iter().filter(|it| wanted(it)).count();
    println!(
        "\nOn {} links: {} ok, {} unclear (too few probes to tell), {} failed. \
         {} directions are rightly closed.",
        options.back_end.name(),
        count(|it| it.verdict == Verdict::Ok && it.expected.is_some()),
        count(|it| it.verdict == Verdict::Unclear),
        count(Finding::has_failed),
        count(|it| it.verdict == Verdict::Ok && it.expected.is_none()),
    );
    anyhow::ensure!(count(Finding::has_failed) == 0, "{WRONG}");
    Ok(())
}

const WRONG: &str = "the network is not the one that the topology describes. If the machine is \
    busy, try again when it is quiet; `fairlag doctor` shows how precise it is";

/// Saves `paths.csv`, and fails if any path is wrong. Without a lab it probes the model.
pub fn before_run(variant: &Variant, options: Option<&lab::Options>, store: &Store) -> Result<()> {
    let (network, mut findings) = (&variant.network, examine(variant, options, SHORT)?);
    let source = options.map_or("simulated", |it| it.back_end.name());
    store.write("paths.csv", table::csv(network, &findings, source).csv()?)?;
    findings.retain(Finding::has_failed);
    let failures = table::for_terminal(network, &findings);
    anyhow::ensure!(findings.is_empty(), "{WRONG}\n{failures}");
    Ok(())
}

/// Probes every direction, and those that fail once more, by themselves and with other draws.
fn examine(
    variant: &Variant,
    options: Option<&lab::Options>,
    length: Span,
) -> Result<Vec<Finding>> {
    let network = &variant.network;
    let surprise = surprise(network);
    let round = |directions: &[Direction], seed| -> Result<Vec<Finding>> {
        let mut trains = plan::trains(network, directions, length);
        match options {
            Some(options) => {
                let lab = Lab::build(network, seed, options)?;
                probe::through_lab(&lab, network, &mut trains)?;
                lab.finish()?;
            }
            None => probe::through_model(network, seed, &mut trains),
        }
        Ok(trains.iter().map(|train| judge(train, surprise)).collect())
    };
    let mut findings = round(&directions(network), variant.seed)?;
    let failed: Vec<_> = findings.iter_mut().filter(|it| it.has_failed()).collect();
    if !failed.is_empty() {
        let again: Vec<_> = failed.iter().map(|it| it.direction).collect();
        for (first, second) in failed.into_iter().zip(round(&again, !variant.seed)?) {
            *first = second;
        }
    }
    Ok(findings)
}

fn directions(network: &Network) -> Vec<Direction> {
    let hosts = network.hosts.ids();
    let pairs = hosts.flat_map(|from| network.hosts.ids().map(move |to| (from, to)));
    pairs.filter(|(from, to)| from != to).collect()
}

/// Shares the risk among the paths and the two sides of a test.
fn surprise(network: &Network) -> f64 {
    (2.0 * network.paths.len().max(1) as f64 / RISK).ln()
}
