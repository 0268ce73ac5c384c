//! Holds one module for each command, and for each set of flags that several share.

mod accept;
mod build;
mod cells;
mod check;
mod compare;
mod completions;
mod debug;
pub mod experiment;
mod export;
mod features;
mod gates;
#[cfg(feature = "learning")]
mod learning;
mod list;
mod merge;
mod program;
pub mod rank;
mod report;
mod run;
mod run_flags;
mod show;
mod slurm;
mod stored;
mod suggest;
mod survivors;

use clap::Subcommand;

// A flag under one of these headings of `--help` is refused for any other program.
const RUST_ONLY: &str = "For Rust programs";
const PYTHON_ONLY: &str = "For Python programs";
const RUST_OR_PYTHON: &str = "For Rust and Python programs";

#[derive(Subcommand)]
pub enum Command {
    Run(run::Args),
    List(list::Args),
    Show(show::Args),
    Survivors(survivors::Args),
    Accept(accept::Args),
    Debug(debug::Args),
    Check(check::Args),
    Export(export::Args),
    Init(suggest::InitArgs),
    Suggest(suggest::Args),
    Rank(rank::Args),
    Experiment(experiment::Args),
    Report(report::Args),
    Merge(merge::Args),
    Slurm(slurm::Args),
    Compare(compare::Args),
    Completions(completions::Args),
    #[cfg(feature = "learning")]
    #[command(flatten)]
    Learning(learning::Command),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Run(args) => run::run(args),
            Self::List(args) => list::run(args),
            Self::Show(args) => show::run(args),
            Self::Survivors(args) => survivors::run(args),
            Self::Accept(args) => accept::run(args),
            Self::Debug(args) => debug::run(args),
            Self::Check(args) => check::run(args),
            Self::Export(args) => export::run(args),
            Self::Init(args) => suggest::init(args),
            Self::Suggest(args) => suggest::run(args),
            Self::Rank(args) => rank::run(args),
            Self::Experiment(args) => experiment::run(args),
            Self::Report(args) => report::run(args),
            Self::Merge(args) => merge::run(args),
            Self::Slurm(args) => slurm::run(args),
            Self::Compare(args) => compare::run(args),
            Self::Completions(args) => completions::run(args),
            #[cfg(feature = "learning")]
            Self::Learning(command) => command.run(),
        }
    }
}

/// Gives the flags that are set.
fn switches<const N: usize>(flags: [(&str, bool); N]) -> impl Iterator<Item = String> {
    flags
        .into_iter()
        .filter(|it| it.1)
        .map(|it| it.0.to_owned())
}

/// Gives the layout of `morphrank --help`, since clap cannot put commands under two headings.
pub fn help_template() -> String {
    #[cfg(feature = "learning")]
    let is_learning = learning::Command::has_subcommand;
    #[cfg(not(feature = "learning"))]
    let is_learning = |_: &str| false;
    let all = Command::augment_subcommands(clap::Command::new(""));
    let width = all.get_subcommands().map(|it| it.get_name().len()).max();
    let width = width.unwrap_or(0);
    let line = |it: &clap::Command| {
        let about = it.get_about().map(ToString::to_string);
        format!(
            "  {:width$}  {}\n",
            it.get_name(),
            about.unwrap_or_default()
        )
    };
    let section = |heading: &str, learning: bool| {
        let members = all
            .get_subcommands()
            .filter(|it| is_learning(it.get_name()) == learning);
        let lines: String = members.map(line).collect();
        if lines.is_empty() {
            lines
        } else {
            format!("{heading}:\n{lines}\n")
        }
    };
    let commands = section("Commands", false) + &section("Learning", true);
    format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{commands}Options:\n{{options}}{{after-help}}"
    )
}
