//! Finds the flags that are for another kind of program.

use clap::CommandFactory;
use clap::parser::ValueSource;

use crate::Cli;

/// Finds the first argument of this process that `--help` lists under this heading.
pub(super) fn given_under(heading: &str) -> Option<String> {
    let definition = Cli::command();
    let matches = definition.clone().try_get_matches().ok()?;
    let (name, given) = matches.subcommand()?;
    let arguments = definition.find_subcommand(name)?.get_arguments();
    let argument = arguments
        .filter(|it| it.get_help_heading() == Some(heading))
        .find(|it| given.value_source(it.get_id().as_str()) == Some(ValueSource::CommandLine))?;
    Some(
        argument
            .get_long()
            .map_or("`-- TEST_ARGS`".to_owned(), |long| format!("--{long}")),
    )
}
