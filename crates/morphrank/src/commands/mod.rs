//! One module for each command.

mod cells;
mod check;
mod classify;
mod compare;
mod completions;
mod evolve;
pub mod experiment;
mod features;
mod gates;
mod list;
mod merge;
mod oracles;
mod predict;
mod program;
pub mod rank;
mod report;
mod run;
mod show;
mod slurm;
mod suggest;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Args),
    List(list::Args),
    Show(show::Args),
    Check(check::Args),
    Init(suggest::InitArgs),
    Suggest(suggest::Args),
    Predict(predict::Args),
    Rank(rank::Args),
    Experiment(experiment::Args),
    Report(report::Args),
    Merge(merge::Args),
    Slurm(slurm::Args),
    Compare(compare::Args),
    Oracles(oracles::Args),
    Classify(classify::Args),
    Evolve(evolve::Args),
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Run(args) => run::run(args),
            Self::List(args) => list::run(args),
            Self::Show(args) => show::run(args),
            Self::Check(args) => check::run(args),
            Self::Init(args) => suggest::init(args),
            Self::Suggest(args) => suggest::run(args),
            Self::Predict(args) => predict::run(args),
            Self::Rank(args) => rank::run(args),
            Self::Experiment(args) => experiment::run(args),
            Self::Report(args) => report::run(args),
            Self::Merge(args) => merge::run(args),
            Self::Slurm(args) => slurm::run(args),
            Self::Compare(args) => compare::run(args),
            Self::Oracles(args) => oracles::run(args),
            Self::Classify(args) => classify::run(args),
            Self::Evolve(args) => evolve::run(args),
            Self::Completions(args) => completions::run(args),
        }
    }
}
