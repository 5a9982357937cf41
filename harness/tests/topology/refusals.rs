//! Each refusal names its place, its cause and its remedy.

use crate::Fixture;

const GAME: &str = "hosts = ['a', 'b', 'c']
paths = [{ between = ['a', 'b'], delay = '10ms' }]
servers = [{ host = 'a' }]
players = [{ name = 'ana', host = 'b' }]
";

#[track_caller]
fn refused(old: &str, cases: &str) {
    refused_in(GAME, old, cases);
}

/// Each line of `cases` is what to put in the place of `old`, the cause and the remedy. The fault
/// lies on the line of `old`; if that is empty, on a line added at the end.
#[track_caller]
fn refused_in(file: &str, old: &str, cases: &str) {
    let at = if old.is_empty() {
        file.len()
    } else {
        file.find(old).unwrap()
    };
    let place = format!("--> t.toml:{}:", file[..at].matches('\n').count() + 1);
    for case in cases.trim().lines() {
        let parts: Vec<_> = case.trim().split(" | ").collect();
        let source = format!("{}{}{}", &file[..at], parts[0], &file[at + old.len()..]);
        Fixture::with("t.toml", source).refuses("run t.toml", &[&place, parts[1], parts[2]]);
    }
}

#[test]
fn bad_values_of_a_path() {
    refused(
        "delay = '10ms'",
        r#"
        delay = 50 | delay needs a unit | write "50ms" for the one-way delay
        delay = 50ms | not valid TOML | straight quotes
        delay = “50ms” | not valid TOML | straight quotes
        delay = '1ms', delay = '2ms' | duplicate key | give each key
        delay = '1,000ms' | thousands or decimals | "1000ms" or "1.000ms"
        delay = '-1ms' | out of range | from 0ms to 10000ms
        delay = '11s' | out of range | from 0ms to 10000ms
        dealy = '1ms' | unknown key `dealy` | did you mean `delay`?
        delay = '1ms', rtt = '2ms' | both delay and rtt | keep one
        delay = '1ms', jitter = '5ms' | the mean would be 1.8ms, not 1ms | lower jitter to 1ms
        loss = 0.1 | loss needs a unit | "0.1%", or "10%"
        loss = '101%' | out of range | "0%" to "100%"
        loss = '75%', burst = 1 | cannot add up | raise burst to 3
        rate = '8MB' | bits per second | "8Mbit", or "64Mbit"
        queue = '5ms' | needs a rate | add rate
        distribution = 'norml' | is unknown | did you mean `normal`?
        reorder = 'no' | true or false | without quotes
    "#,
    );
}

#[test]
fn bad_ends_of_a_path() {
    refused(
        "between = ['a', 'b']",
        "
        between = ['a', 'B'] | `B` is not in `hosts` | did you mean `b`?
        between = ['a', 'a'] | to itself | remove it
        between = ['a'] | exactly two | write between =
        from = 'a' | its two ends | write between =
        between = ['a', 'b'] }, { from = 'b', to = 'a' | given twice | remove one
    ",
    );
}

#[test]
fn bad_hosts_and_servers() {
    refused(
        "['a', 'b', 'c']",
        "
        ['a', 'b', 'a'] | lists this twice | remove one
        ['a', 'b', ' '] | cannot serve as a name | 1 to 100 printable
        ['a', 'b', 3] | expected text | put it in quotes
        'a' | must be a list | write hosts = [
    ",
    );
    refused(
        "{ host = 'a' }",
        "
        { host = 'a' }, { host = 'a' } | already has a server | remove one
        {} | `host` is missing | add host =
        'a' | expected a table | key = value
    ",
    );
}

#[test]
fn bad_players() {
    refused(
        "host = 'b'",
        "
        host = 'c' | needs an open path | add { between =
        host = 'b', server = 'b' | not in `servers` | use one of: a
        host = 'b' }, { name = 'ana', host = 'a' | two players are named `ana` | rename one
        host = 'b', count = 0 | whole number | 1 to 10000
        host = 'b', reaction = ['2ms', '1ms'] | ends before it starts | shorter time first
        host = 'b', cheat = { backdat = '1ms' } | unknown key | `backdate`
        host = 'b', join = '2s', leave = '1s' | leave is out of range | from 2000ms
    ",
    );
}

#[test]
fn bad_sections() {
    refused(
        "",
        "
        swep = {} | unknown key `swep` | did you mean `sweep`?
        workload.changes = [] | unknown key `changes` | above the first [section]
        sweep.policies = ['cslg'] | is unknown | did you mean `cslag`?
        sweep.budgets = [] | lists 0 values | list 1 to
        sweep.budgets = ['1s', '1000ms'] | twice | remove one
        sweep.max_delays = ['5ms'] | nobody is within 5ms | raise this level to 10ms
        run.seed = -1 | whole number | write 0 to
    ",
    );
}

#[test]
fn bad_changes_and_partitions() {
    refused("", "
        changes = [{ between = ['a', 'b'], down = true }] | `at` is missing | add at =
        changes = [{ at = '1s', between = ['a', 'b'] }] | changes nothing | add a new value
        changes = [{ at = '1s', between = ['a', 'c'], down = true }] | no path from `a` to `c` | list it in `paths`
        changes = [{ at = '1s', between = ['a', 'b'], jitter = '11ms' }] | too wide | lower jitter to 10ms
        changes = [{ at = '1s', partition = [['a', 'b']] }] | two sides | [] to heal
        changes = [{ at = '1s', partition = [['a'], ['a']] }] | in the partition twice | remove one
        changes = [{ at = '1s', partition = ['a', 'b'] }] | must be a list | write partition = [
    ");
}

#[test]
fn bad_regions_and_crashes() {
    refused("{ host = 'a' }", "
        { host = 'a', region = [0, 0, 6, 9] }, { host = 'b', region = [5, 0, 9, 9] } | `a` and `b` overlap in [5, 0, 6, 9] | shrink one
        { host = 'a', region = [0, 0, 4, 9] }, { host = 'b', region = [5, 0, 9, 9] } | gap at [4, 0, 5, 9] | grow a region
        { host = 'a', region = [0, 0, 5, 9] }, { host = 'b', region = [5, 0, 9, 8] } | gap at [5, 8, 9, 9] | fill a rectangle
        { host = 'a', region = [0, 0, 0, 9] } | region is empty | x0 below x1
        { host = 'a', region = [0, 0, 9] } | four numbers | write region =
    ");
    refused("", "
        changes = [{ at = '1s', crash = 'dsg a' }] | no node is named `dsg a` | did you mean `dgs a`?
        changes = [{ at = '1s', restart = 'dgs a' }] | only the sma workload | remove this change
    ");
}

#[test]
fn bad_keys_of_a_peer_to_peer_world() {
    refused_in(&format!("{GAME}workload.kind = 'sma'\n"), "", "
        workload.side = 2 | whole number | write 3 to 100
        workload.overlap = 2 | unknown key `overlap` | side
        workload.npcs = 101 | whole number | write 0 to 100
        policy.margin = '1ms' | has no policy | remove this section
        sweep.designs = ['rendezvous'] | is unknown | sma-rendezvous
        sweep.rings = [100001] | whole number | write 2 to 100000
        changes = [{ at = '1s', crash = 'manger' }] | no node is named | did you mean `manager`?
        changes = [{ at = '1s', restart = 'ana' }] | has not crashed | crash the same name
        changes = [{ at = '1s', crash = 'ana' }, { at = '2s', crash = 'ana' }] | already crashed | restart it
    ");
}

#[test]
fn bad_varied_keys_and_values() {
    refused("", "
        sweep.vary = ['policy.margin'] | must be a table | write vary =
        sweep.vary = { hosts = ['a'] } | nothing that can vary | policy.KEY
        sweep.vary = { 'policy.margn' = ['1ms'] } | unknown key `margn` | `margin`
        sweep.vary = { 'players.bo.join' = ['1s'] } | picks no entry with `bo` | name a player
        sweep.vary = { 'paths.a-b.jitter' = ['1ms', '11ms'] } | with paths.a-b.jitter = 11ms | lower jitter
        sweep.vary = { 'policy.margin' = ['1ms', '1000us'] } | twice | remove one
        sweep.vary = { 'run.seed' = [1], run.seed = [2] } | varies twice | remove one
    ");
}

#[test]
fn what_lies_beyond_a_limit() {
    let list = |count, unit| {
        format!(
            "{:?}",
            Vec::from_iter((1..=count).map(|n| format!("{n}{unit}")))
        )
    };
    refused(
        "['a', 'b', 'c']",
        &format!("{} | 501 hosts | the limit is 500", list(501, "h")),
    );
    refused("host = 'b'", "
        host = 'b', count = 501 | too many for the lab | --engine sim
        host = 'b', count = 10000 }, { name = 'bo', host = 'b' | too many players | the limit is 10000
    ");
    refused(
        "",
        &format!(
            "
        workload.contests = 100001 | whole number | 1 to 100000
        workload = {{ contests = 721, period = '30s', overlap = 1 }} | 6 hours | lower contests
        sweep.budgets = {} | 10001 cells | the limit is 10000
    ",
            list(10_000, "ms")
        ),
    );
    let huge = Fixture::with("t.toml", vec![b'\n'; (32 << 20) + 1]);
    huge.refuses("run t.toml", &["t.toml", "limit of 32 MiB"]);
}

#[test]
fn a_bad_value_from_a_flag_names_the_flag() {
    let crowd = GAME.replace("'ana',", "'ana', count = 26,") + "sweep.vary.run.seed = [1, 2]";
    let fixture = Fixture::with("t.toml", crowd);
    for (flag, value, cause) in [
        ("--budgets", "80", "needs a unit"),
        ("--budgets", "31s", "out of range"),
        ("--policies", "fifo,fifo", "twice"),
        ("--max-delays", "5ms", "nobody is within"),
        ("--contests", "100000", "too many for 26 players"),
        ("--seed", "3", "`run.seed` varies"),
    ] {
        fixture.refuses(&format!("run t.toml {flag} {value}"), &[flag, cause]);
    }
}

#[test]
fn a_flag_for_another_workload_says_so() {
    let fixture = Fixture::with("unrelated", "");
    fixture.refuses("run sma --contests 5", &["--contests does not apply"]);
}

#[test]
fn what_cannot_be_seen_is_named() {
    for (source, cause) in [
        (GAME.replace('\n', "\r"), "line endings"),
        (GAME.replace(" =", "\u{a0}="), "no-break space"),
    ] {
        Fixture::with("t.toml", source).refuses("run t.toml", &["t.toml:1:", cause]);
    }
}

#[test]
fn a_file_that_is_not_utf8_or_has_no_game() {
    let fixture = Fixture::with("t.toml", b"hosts = ['S\xe3o Paulo']");
    fixture.refuses("run t.toml", &["t.toml", "save it as UTF-8"]);
    let fixture = Fixture::with("t.toml", "hosts = ['a']");
    fixture.refuses("run t.toml", &["t.toml has no players", "add `servers`"]);
}
