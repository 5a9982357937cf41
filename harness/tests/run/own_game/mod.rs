//! `fairlag test`, on games that are shell scripts.

mod baseline;
mod bounds;
mod broken;
mod cells;
mod gaps;
mod jobs;
mod noise;
mod shooter;
mod text;

use std::fs;

use crate::{Fixture, said};

const NETWORK: &str = r#"
hosts = ["server", "near", "far"]
paths = [
  { between = ["server", "near"], rtt = "4ms" },
  { between = ["server", "far"], rtt = "20ms" },
]
"#;

/// Shell functions for the games.
///
/// `race LAG [ENTERED]` writes a log of 40 contests, of which `far` enters the first ENTERED. In
/// turn `far` reacts 10 ms sooner and 10 ms later than `near`, and their claims take LAG ms longer
/// to run. So the head starts are ±LAG, and pair accuracy is 1 under a LAG of 10 and 0.5 above it.
const LIBRARY: &str = r#"
log() { echo "$1" > "/dev/udp/${FAIRLAG_LOG/://}"; }
metric() { log "{\"event\":\"metric\",\"player\":\"$FAIRLAG_PLAYER\",\"name\":\"$1\",\"value\":$2}"; }
claim() {
    echo "$(($2 * 1000)),receive,$1,,coin-$2"
    echo "$(($2 * 1000 + $3)),send,$1,$2,coin-$2"
    echo "$(($2 * 1000 + $3 + $4)),execute,$1,$2,"
}
race() {
    echo time_ms,event,player,action,update
    for coin in $(seq 40); do
        claim near $coin 200 1
        [ $coin -gt "${2:-40}" ] || claim far $coin $((190 + coin % 2 * 20)) $((1 + $1))
    done
} > "$FAIRLAG_OUT/race.csv"
"#;

const IDLE: &str = "exec sleep 600";

/// A game whose main command runs `server`, and whose two players run the other scripts.
fn game(server: &str, [near, far]: [&str; 2], rest: &str) -> Fixture {
    let command = |host, script, role| {
        let run = toml::Value::from(vec!["bash", "-c", &format!(". ./library.sh; {script}")]);
        format!("{{ host = '{host}', run = {run}, {role} }}")
    };
    let commands = [
        command("near", near, "player = 'near'"),
        command("far", far, "player = 'far'"),
        command("server", server, "main = true"),
    ];
    let commands = commands.join(",\n");
    let fixture = Fixture::of_game(&format!("{NETWORK}commands = [{commands}]\n{rest}"));
    fs::write(fixture.path("library.sh"), LIBRARY).unwrap();
    fixture
}

/// `race`, with its lag as a var.
fn race(expect: &str) -> Fixture {
    let rest = format!("vars.lag = 0\n[expect]\n{expect}");
    game("race {lag}", [IDLE; 2], &rest)
}

impl Fixture {
    /// Tests the game, which must end with that exit status. Gives stderr followed by stdout.
    #[track_caller]
    fn test(&self, flags: &str, status: i32) -> String {
        let out = if flags.contains("--out") {
            ""
        } else {
            "--out out"
        };
        let mut command = self.fairlag(&format!("test game.toml {out} {flags}"));
        said(&command.output().unwrap(), status)
    }

    fn column(&self, table: &str, name: &str) -> Vec<String> {
        self.table(table)
            .iter()
            .map(|it| it[name].clone())
            .collect()
    }
}

#[track_caller]
fn assert_says(text: &str, phrase: &str) {
    assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
}
