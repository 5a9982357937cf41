//! The command line: one module for each subcommand.

mod check;
mod doctor;
mod exec;
mod init;
mod report;
mod run;
mod score;
mod task;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// Shows whether a networked game is fair to distant players, and what fairness costs
#[derive(Parser)]
#[command(name = "fairlag", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Runs every cell of a topology's sweep, and writes its tables and figures
    Run(run::Arguments),
    /// Builds a topology's network, and measures every path against the file
    Check(check::Arguments),
    /// Builds a topology's network, and runs a program or a shell in one of its hosts
    Exec(exec::Arguments),
    /// Measures the fairness of any game from its event log
    Score(score::Arguments),
    /// Redraws a run from its saved files; with several, compares them
    Report(report::Arguments),
    /// Prints a commented topology to start from: a built-in one, or one from measured round trips
    Init(init::Arguments),
    /// Shows what this machine allows, how precise it is, and how to mend what is missing
    Doctor,
    /// One node of a cell. `run` starts these itself
    #[command(hide = true)]
    Node {
        /// Only so that `ps` shows it
        name: String,
    },
    /// One task of a Slurm job. `run --slurm` submits these itself
    #[command(hide = true)]
    Task(task::Arguments),
}

/// Runs the subcommand that the arguments name.
pub fn dispatch() -> Result<ExitCode> {
    let command = Arguments::parse().command;
    crate::lab::write_as_invoking_user()?;
    match command {
        Command::Score(arguments) => score::run(arguments),
        Command::Run(arguments) => run::run(arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::Exec(arguments) => exec::run(arguments),
        Command::Report(arguments) => report::run(arguments),
        Command::Init(arguments) => init::run(arguments),
        Command::Doctor => doctor::run(),
        Command::Task(arguments) => task::run(arguments),
        Command::Node { .. } => crate::experiment::contest::serve_node(),
    }
}
