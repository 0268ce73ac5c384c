//! One module for each command.

pub mod experiment;
pub mod rank;

#[derive(clap::Subcommand)]
pub enum Command {
    Rank(rank::Args),
    Experiment(experiment::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Rank(args) => rank::run(args),
            Self::Experiment(args) => experiment::run(args),
        }
    }
}
