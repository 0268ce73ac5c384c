//! `morphrank completions`: a script that teaches a shell the commands and flags.

use std::io::{self, Write};

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::Cli;

const EXAMPLES: &str = "\
Examples:
  morphrank completions bash > ~/.local/share/bash-completion/completions/morphrank
  morphrank completions fish > ~/.config/fish/completions/morphrank.fish";

/// Print a script that completes commands and flags in a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// bash, elvish, fish, powershell or zsh
    #[arg(ignore_case = true, hide_possible_values = true)]
    shell: Shell,
}

pub fn run(args: Args) -> Result<()> {
    // The generator would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "morphrank", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
