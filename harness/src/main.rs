//! The `fairlag` command.

mod bad_input;
mod check;
mod command;
mod experiment;
mod lab;
mod link;
mod matrix;
mod report;
mod results;
mod score;
mod sheet;
mod sim;
mod slurm;
mod text;
mod topology;

use std::process::ExitCode;

use bad_input::BadInput;

fn main() -> ExitCode {
    command::dispatch().unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(if error.is::<BadInput>() { 2 } else { 1 })
    })
}
