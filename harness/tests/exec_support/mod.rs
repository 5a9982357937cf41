//! Runs fairlag in a directory of its own.

#[path = "../support/mod.rs"]
mod support;

use std::process::Command;

pub use support::Fixture;

pub const FAIRLAG: &str = env!("CARGO_BIN_EXE_fairlag");

impl Fixture {
    pub fn new(more_keys: &str) -> Self {
        let network = "hosts = ['a', 'b', 'São Paulo', 'SW_1']\ndefault_path = { delay = '20ms' }";
        Self::with("lab.toml", format!("{network}\n{more_keys}"))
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
