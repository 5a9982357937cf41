//! What a run keeps of its topology.

use crate::Fixture;

const RUN: &str = "run t.toml --engine sim --contests 10 --out out";

#[test]
fn the_saved_topology_repeats_the_run_byte_for_byte() {
    let extra = "[sweep.vary]\n'paths.server-town.rtt' = ['10ms', '30ms']\n";
    let fixture = Fixture::with(
        "t.toml",
        include_str!("../../topologies/starter.toml").to_owned() + extra,
    );
    fixture.prints(&format!("{RUN} --seed 7 --policies cslag --budgets 0.12s"));
    fixture.prints("run out/topology.toml --out again");
    for file in [
        "topology.toml",
        "summary.csv",
        "players.csv",
        "cells/cslag-120ms-v2/events.csv",
    ] {
        assert_eq!(
            fixture.file(&format!("out/{file}")),
            fixture.file(&format!("again/{file}")),
            "{file}"
        );
    }
}

#[test]
fn every_name_reaches_every_table_as_text() {
    let names = [
        ("=1+1", "'=1+1"),
        ("'=1+1", "''=1+1"),
        ("-x", "'-x"),
        ("1.2E+5", "'1.2E+5"),
        ("'tis", "'tis"),
        ("\"a\"", "\"a\""),
        ("a,b;c", "a,b;c"),
        ("x;=1+1;", "x;'=1+1;"),
        ("x;'=1+1;", "x;''=1+1;"),
        ("# <b>", "# <b>"),
        ("../x", "../x"),
        ("\u{feff}玩家 ", "玩家"),
    ];
    let player = |(name, _): (&str, _)| {
        let name = toml::Value::from(name);
        format!("{{ name = {name}, team = {name}, host = 'a' }}")
    };
    let players = names.map(player).join(",");
    let source = format!("hosts = ['a']\nservers = [{{ host = 'a' }}]\nplayers = [{players}]");
    let fixture = Fixture::with("t.toml", source);
    fixture.prints(&format!("{RUN} --policies fifo"));
    fixture.prints("score out/cells/fifo/events.csv --out scored");

    let distinct = |cells: Vec<String>| std::collections::BTreeSet::from_iter(cells);
    let expected = distinct(names.map(|(_, cell)| cell.to_owned()).to_vec());
    for (table, heading) in [
        ("out/cells/fifo/events.csv", "player"),
        ("out/players.csv", "player"),
        ("out/teams.csv", "team"),
        ("scored/players.csv", "player"),
    ] {
        assert_eq!(
            distinct(fixture.column(table, heading)),
            expected,
            "{table}"
        );
        let text = fixture.file(table);
        assert!(
            text.contains(r#","x;'=1+1;","#) && !text.contains(";="),
            "{table}"
        );
    }
    let responses = fixture.column("out/players.csv", "response_mean_ms");
    assert!(
        responses.iter().all(|it| !it.is_empty()),
        "a player was not found in the log"
    );
}

#[test]
fn a_file_from_windows_means_the_same() {
    let clean = include_str!("../../topologies/duel.toml");
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let [clean, windows, utf16] = [clean.as_bytes(), windows.as_bytes(), &utf16].map(|content| {
        let fixture = Fixture::with("t.toml", content);
        fixture.prints(&format!("{RUN} --policies fifo"));
        fixture.file("out/topology.toml")
    });
    assert_eq!([&windows, &utf16], [&clean; 2]);
}
