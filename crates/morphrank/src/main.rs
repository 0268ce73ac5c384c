//! The `morphrank` command.

mod commands;

use std::io;
use std::process::ExitCode;

use clap::Parser;

const BAD_INPUT: u8 = 1;

/// Finds out which metamorphic relations catch faults, and in what order to run them.
#[derive(Parser)]
#[command(version, after_help = "Example:\n  morphrank rank morphrank.out")]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => {
            // With the stream closed there is nobody left to tell.
            let _ = error.print();
            // clap's own exit code, 2, means a failed gate here.
            return ExitCode::from(if error.use_stderr() { BAD_INPUT } else { 0 });
        }
    };
    match cli.command.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if reader_left(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(BAD_INPUT)
        }
    }
}

/// As with `morphrank rank PATH | head`.
fn reader_left(error: &anyhow::Error) -> bool {
    let error = error.downcast_ref::<io::Error>();
    error.is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
