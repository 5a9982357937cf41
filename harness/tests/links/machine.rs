//! Keeps the tests that flood the machine apart from those that a flood would fail.
//!
//! The lock is on this program's file, so it also holds where each test is a process.

use std::fs::File;

fn this_program() -> File {
    File::open(std::env::current_exe().unwrap()).unwrap()
}

/// No flood runs while the result lives.
#[must_use]
pub fn without_floods() -> File {
    let file = this_program();
    file.lock().unwrap();
    file
}

/// Floods may run together.
#[must_use]
pub fn flood() -> File {
    let file = this_program();
    file.lock_shared().unwrap();
    file
}
