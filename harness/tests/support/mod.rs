//! A temporary directory in which a test runs commands. Each test program adds its own methods.

#![allow(dead_code, reason = "no test program uses all of this")]

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

pub struct Fixture(pub TempDir);

impl Fixture {
    pub fn empty() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn with(name: &str, content: impl AsRef<[u8]>) -> Self {
        let fixture = Self::empty();
        fs::write(fixture.path(name), content).unwrap();
        fixture
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn file(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `words` are parted by spaces.
    pub fn command(&self, program: &str, words: &str) -> Command {
        let mut command = Command::new(program);
        command.args(words.split_whitespace()).current_dir(&self.0);
        // If the tests run under sudo, that user cannot enter this directory.
        command.env_remove("SUDO_UID");
        command
    }

    pub fn fairlag(&self, words: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_fairlag"), words)
    }

    /// The standard output of fairlag, which must succeed.
    #[track_caller]
    pub fn prints(&self, words: &str) -> String {
        let output = self.fairlag(words).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{words}: {stderr}");
        String::from_utf8(output.stdout).unwrap()
    }
}
