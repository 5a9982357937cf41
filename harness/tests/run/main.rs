//! `fairlag run` with real processes, and what it does to its output directory.

#[path = "../support/mod.rs"]
mod support;
#[path = "../exec_support/unprivileged.rs"]
mod unprivileged;

mod contest;
mod directory;
mod jobs;
mod own_game;
mod shooter;
mod sma;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Output, Stdio};
use std::time::{Duration, Instant};

use support::Fixture;

const DUEL: &str = r#"
hosts = ["server", "near", "far"]
paths = [
  { between = ["server", "near"], delay = "5ms" },
  { between = ["server", "far"], delay = "40ms" },
]
servers = [{ host = "server" }]
players = [{ name = "near", host = "near" }, { name = "far", host = "far" }]
workload.contests = 20
sweep = { policies = ["fifo", "cslag"], budgets = ["300ms"] }
"#;

type Row = BTreeMap<String, String>;

impl Fixture {
    fn of_game(topology: &str) -> Self {
        Self::with("game.toml", topology)
    }

    fn start(&self, flags: &str) -> Child {
        let mut command = self.fairlag("run game.toml --out out");
        command.args(flags.split_whitespace());
        command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    /// Runs to the end with that exit status, and gives stderr followed by stdout.
    #[track_caller]
    fn run(&self, flags: &str, status: i32) -> String {
        said(&self.start(flags).wait_with_output().unwrap(), status)
    }

    fn wait_for(&self, name: &str, text: &str) {
        let limit = Instant::now() + Duration::from_secs(60);
        while !fs::read_to_string(self.path(name)).is_ok_and(|it| it.contains(text)) {
            assert!(Instant::now() < limit, "{name} never said {text:?}");
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    fn table(&self, name: &str) -> Vec<Row> {
        let reader = csv::Reader::from_path(self.path("out").join(name)).unwrap();
        reader.into_deserialize().map(Result::unwrap).collect()
    }

    fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        fn gather(directory: &Path, files: &mut BTreeMap<PathBuf, Vec<u8>>) {
            for path in fs::read_dir(directory)
                .unwrap()
                .map(|it| it.unwrap().path())
            {
                match fs::read(&path) {
                    Ok(content) => drop(files.insert(path, content)),
                    Err(_) => gather(&path, files),
                }
            }
        }
        let mut files = BTreeMap::new();
        gather(&self.path("out"), &mut files);
        files
    }
}

#[track_caller]
fn said(output: &Output, status: i32) -> String {
    let text = String::from_utf8_lossy(&[&*output.stderr, &output.stdout].concat()).into_owned();
    assert_eq!(output.status.code(), Some(status), "{text}");
    text
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}
