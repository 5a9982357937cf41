//! `fairlag completions`.

use std::process::ExitCode;

use anyhow::Result;
use clap::{Command, CommandFactory};
use clap_complete::Shell;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fairlag completions bash > ~/.local/share/bash-completion/completions/fairlag
  fairlag completions zsh > ~/.zfunc/_fairlag
  fairlag completions fish > ~/.config/fish/completions/fairlag.fish")]
pub struct Arguments {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(Arguments { shell }: Arguments) -> Result<ExitCode> {
    // clap_complete would offer the hidden subcommands too.
    let whole = super::Arguments::command();
    let shown = whole.get_subcommands().filter(|it| !it.is_hide_set());
    let command = Command::new("fairlag").version(env!("CARGO_PKG_VERSION"));
    let mut script = Vec::new();
    clap_complete::generate(
        shell,
        &mut command.subcommands(shown),
        "fairlag",
        &mut script,
    );
    super::print_file(&script)
}
