//! The `fairlag` command.

// First, so that its macros reach all the others.
#[macro_use]
mod output;

mod check;
mod command;
mod experiment;
mod lab;
mod link;
mod matrix;
mod report;
mod results;
mod sim;
mod slurm;
mod topology;

use std::process::ExitCode;

use fairlag_score::bad_input::BadInput;

fn main() -> ExitCode {
    let status = command::dispatch().unwrap_or_else(fail);
    match output::check().map_err(fail) {
        Err(failure) if status == ExitCode::SUCCESS => failure,
        _ => status,
    }
}

fn fail(error: anyhow::Error) -> ExitCode {
    eprintln!("error: {error:#}");
    ExitCode::from(if error.is::<BadInput>() { 2 } else { 1 })
}
