//! The fuzz targets, which `fuzz/main.rs` hands to libFuzzer.

mod files;
mod frames;
mod messages;

use crate::topology::Topology;

pub fn target(name: &str) -> fn(&[u8]) {
    match name {
        "quantity" => files::quantity,
        "topology" => files::topology,
        "matrix" => files::matrix,
        "traces" => files::traces,
        "events" => files::events,
        "datagrams" => files::datagrams,
        "captures" => files::captures,
        "frames" => frames::relay,
        "offloads" => frames::offloads,
        "game" => messages::game,
        "peers" => messages::peers,
        "shooter" => messages::shooter,
        other => panic!("FAIRLAG_FUZZ names no target: {other:?}"),
    }
}

/// The input as a list of values, for as long as it decodes.
fn values<T: serde::de::DeserializeOwned>(mut input: &[u8]) -> impl Iterator<Item = T> {
    std::iter::from_fn(move || {
        let value;
        (value, input) = postcard::take_from_bytes(input).ok()?;
        Some(value)
    })
}

/// A topology that the targets themselves wrote.
fn valid(source: &str) -> Topology {
    let parsed = Topology::parse("fuzz", "fuzz", source, Vec::new());
    parsed.unwrap_or_else(|error| panic!("{error}\n{source}"))
}
