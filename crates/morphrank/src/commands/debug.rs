//! `morphrank debug`: one cell under a debugger.

use std::collections::HashSet;

use anyhow::{Context, Result, bail};

use super::cells::MachineFlags;
use super::program::ProgramKind;
use super::stored::{PlaceFlags, find};
use crate::progress::Console;
use crate::run_folder;

const EXAMPLES: &str = "\
Examples:
  morphrank debug m3f9a1c07be52d4 --relation tests::sorts
  morphrank debug m3f9a1c07be52d4 --relation 'permute on mean' --with 'rust-lldb --'";
const DEBUGGER: &str = if cfg!(target_os = "linux") {
    "rust-gdb --args"
} else {
    "rust-lldb --"
};

/// Run one relation on one mutant under a debugger
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Its id or its name, or a part that only one mutant has
    mutant: String,
    #[command(flatten)]
    place: PlaceFlags,
    /// The relation's whole name
    #[arg(long, value_name = "NAME")]
    relation: String,
    /// The words that go before the test's own command [default: `rust-gdb --args` on Linux, or `rust-lldb --`]
    #[arg(long, value_name = "COMMAND")]
    with: Option<String>,
    #[command(flatten)]
    machine: MachineFlags,
}

pub fn run(args: Args) -> Result<()> {
    let debugger = shlex::split(args.with.as_deref().unwrap_or(DEBUGGER))
        .context("--with has a quote that is not closed")?;
    let folder = args.place.run_folder()?;
    let (run, details) = run_folder::load_with_details(&folder)?;
    let mutant = &run.rows[find(run.rows.iter().map(|row| &row.mutant), &args.mutant)?].mutant;
    let (program, options) = args.place.reopen(
        &folder,
        &details,
        &HashSet::from([&*mutant.id]),
        &args.machine,
    )?;
    let ProgramKind::Cargo(program) = program else {
        bail!(
            "`debug` is for Rust programs; apply the diff that `morphrank show` prints, and run the relation by hand"
        );
    };
    if program.sources.mutations.is_empty() {
        bail!(
            "the program no longer has the mutant {}, since its code has changed; repeat `morphrank run`",
            mutant.id
        );
    }
    let is_in_function = |subject: &&str| mutant.function.ends_with(*subject);
    let mut subjects = run
        .info
        .false_alarms
        .iter()
        .filter(|it| it.relation == args.relation)
        .map(|it| it.subject.as_str());
    let relation = match subjects.find(is_in_function) {
        Some(subject) => format!("{} on {subject}", args.relation),
        None => args.relation,
    };
    eprintln!("The mutant is at {}:{}.", mutant.file, mutant.line);
    let status = program.debug(&options, &relation, &debugger, &Console::new())?;
    log::info!("the debugger ended: {status}");
    Ok(())
}
