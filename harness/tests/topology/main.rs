//! Topology files, and `fairlag init`, as their users meet them.

mod built_in;
mod importing;
mod participation;
mod refusals;
mod saved;

use std::fs;
use std::process::{Command, Output};

use tempfile::TempDir;

/// A directory to run `fairlag` in.
struct Fixture(TempDir);

impl Fixture {
    fn with(name: &str, content: impl AsRef<[u8]>) -> Self {
        let directory = TempDir::new().unwrap();
        fs::write(directory.path().join(name), content).unwrap();
        Self(directory)
    }

    fn fairlag(&self, arguments: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_fairlag"));
        command
            .current_dir(&self.0)
            .args(arguments.split_whitespace());
        command.output().unwrap()
    }

    #[track_caller]
    fn prints(&self, arguments: &str) -> String {
        let output = self.fairlag(arguments);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{arguments}: {stderr}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Checks that the command exits with 2, says all the `parts`, and leaves nothing behind.
    #[track_caller]
    fn refuses(&self, arguments: &str, parts: &[&str]) {
        let output = self.fairlag(arguments);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2), "{parts:?}: {stderr}");
        assert!(
            parts.iter().all(|it| stderr.contains(it)),
            "{parts:?}: {stderr}"
        );
        assert!(output.stdout.is_empty());
        assert_eq!(fs::read_dir(&self.0).unwrap().count(), 1);
    }

    fn file(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn column(&self, table: &str, heading: &str) -> Vec<String> {
        let mut reader = csv::Reader::from_path(self.0.path().join(table)).unwrap();
        let at = reader
            .headers()
            .unwrap()
            .iter()
            .position(|it| it == heading);
        reader
            .records()
            .map(|row| row.unwrap()[at.unwrap()].to_owned())
            .collect()
    }
}
