//! Runs fairlag in a directory of its own.

use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

pub const FAIRLAG: &str = env!("CARGO_BIN_EXE_fairlag");

/// A directory that holds `lab.toml`: hosts `a` and `b`, 20 ms apart.
pub struct Fixture(TempDir);

impl Fixture {
    pub fn new(more_keys: &str) -> Self {
        let fixture = Self(tempfile::tempdir().unwrap());
        let network = "hosts = ['a', 'b', 'São Paulo', 'SW_1']\ndefault_path = { delay = '20ms' }";
        std::fs::write(fixture.path("lab.toml"), format!("{network}\n{more_keys}")).unwrap();
        fixture
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `words` are parted by spaces.
    pub fn command(&self, program: &str, words: &str) -> Command {
        let mut command = Command::new(program);
        command.args(words.split_whitespace()).current_dir(&self.0);
        // If the tests run under sudo, that user cannot enter this directory.
        command.env_remove("SUDO_UID");
        command
    }
}

/// Runs `command`, checks its exit status, and gives its stdout and stderr.
#[track_caller]
pub fn expect(status: i32, command: &mut Command) -> (String, String) {
    let output = command.output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert_eq!(output.status.code(), Some(status), "{out}\n{errors}");
    (out, errors)
}
