//! What every link back end must do, seen from sockets inside the hosts.
//!
//! `make test` runs this on the userspace engine. `make test-netem` runs it on netem, in a guest.

mod access;
mod changes;
mod check;
mod choice;
mod delay;
mod exec;
#[path = "../exec_support/mod.rs"]
mod exec_support;
mod flows;
mod game;
mod heavy;
mod lab;
mod lan_flows;
mod loss;
mod machine;
mod mtu;
mod ordinary;
mod rate;
mod reach;
mod replay;
mod set;
mod trace;

use std::ops::RangeInclusive;

/// The back end under test.
fn links() -> String {
    std::env::var("FAIRLAG_TEST_LINKS").unwrap_or_else(|_| "userspace".into())
}

fn is_netem() -> bool {
    links() == "netem"
}

/// `exact` in the guest, whose clock nothing disturbs, and `real` on a machine that may be busy.
fn by_clock<T>(exact: T, real: T) -> T {
    match std::env::var_os("FAIRLAG_TEST_EXACT_CLOCK") {
        Some(_) => exact,
        None => real,
    }
}

/// What the machine may add to a median delay, in ms.
fn slack() -> f64 {
    by_clock(0.1, 2.0)
}

#[track_caller]
fn assert_within(value: f64, bounds: RangeInclusive<f64>) {
    assert!(bounds.contains(&value), "{value} is not in {bounds:?}");
}

/// No link may be early, and a late one has only the machine's slack.
#[track_caller]
fn assert_delay(millis: f64, expected: f64) {
    assert_within(millis, expected - 0.05..=expected + slack());
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    assert!(!values.is_empty(), "nothing arrived");
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

type Row = std::collections::BTreeMap<String, String>;

fn table(fixture: &exec_support::Fixture, name: &str) -> Vec<Row> {
    let reader = csv::Reader::from_path(fixture.path(name)).unwrap();
    reader.into_deserialize().map(Result::unwrap).collect()
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}
