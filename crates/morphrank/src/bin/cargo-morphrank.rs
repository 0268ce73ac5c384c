//! `cargo morphrank`: hands its arguments to the `morphrank` that was installed with it.

use std::env;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let mut arguments = env::args_os().skip(1).peekable();
    // cargo passes the subcommand's name first.
    arguments.next_if(|first| first == "morphrank");
    let binary = env::current_exe()
        .unwrap_or_default()
        .with_file_name(format!("morphrank{}", env::consts::EXE_SUFFIX));
    let error = morphrank_engine::replace_process(Command::new(&binary).args(arguments));
    eprintln!(
        "error: cannot start {}: {error}; install morphrank again",
        binary.display()
    );
    ExitCode::FAILURE
}
