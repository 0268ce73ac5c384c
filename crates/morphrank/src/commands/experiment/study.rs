//! Runs an experiment on its subjects, as the flags ask.

use std::path::PathBuf;

use anyhow::{Context, Result};
use morphrank_matrix::import::{Format, Imported};
use morphrank_matrix::{KillMatrix, MATRIX_FILE, is_run_folder};
use morphrank_rank::Options;
use morphrank_rank::experiment::subjects::{self, Overview};
use morphrank_rank::experiment::{
    Conclusions, DEFAULT_REPEATS, ExperimentError, Matrices, Setup, conclude,
};
use morphrank_report::subjects::origin_of_patches;

use super::orders::OrderFlags;
use super::subject::{Subject, draw_folder, names, run_info};
use crate::commands::rank::flags::{MatrixFlags, RankingFlags};

/// Holds the flags that decide an experiment.
#[derive(Clone, Copy)]
pub struct Study<'a> {
    pub matrix: &'a MatrixFlags,
    pub ranking: &'a RankingFlags,
    pub orders: &'a OrderFlags,
}

impl Study<'_> {
    /// Reads the first matrix and `more`.
    pub fn load(self, more: &[PathBuf]) -> Result<Vec<Subject>> {
        Ok(self.load_with_transfer(more, None)?.0)
    }

    /// Also reads the matrix to which an order is transferred. A `--drop` or `--group` may fit that one alone.
    pub fn load_with_transfer(
        self,
        more: &[PathBuf],
        transfer: Option<&PathBuf>,
    ) -> Result<(Vec<Subject>, Option<Imported>)> {
        let paths = [std::slice::from_ref(&self.matrix.path), more].concat();
        let mut all = self
            .matrix
            .load_all(&Vec::from_iter(paths.iter().chain(transfer).cloned()))?;
        let other = all
            .pop_if(|_| transfer.is_some())
            .map(|it| self.ranking.without_redundant(it));
        let all = all.into_iter().zip(names(&paths)?).zip(paths);
        let subjects = all.map(|((imported, name), path)| {
            Ok(Subject {
                name,
                info: run_info(&path)?,
                path,
                imported: self.ranking.without_redundant(imported)?,
            })
        });
        Ok((subjects.collect::<Result<_>>()?, other.transpose()?))
    }

    pub fn options(self, subject: &Subject, default_repeats: usize) -> Options {
        let of_run = subject.info.as_ref().map(|it| Format::Run(it.seed));
        self.ranking
            .options(of_run.unwrap_or(subject.imported.format), default_repeats)
    }

    pub fn conclude(self, subject: &Subject, transfer: Option<&KillMatrix>) -> Result<Conclusions> {
        let results = self.on(subject, |matrices, options, setup| {
            conclude(
                Matrices {
                    transfer,
                    ..matrices
                },
                options,
                setup,
            )
        })?;
        results
            .warnings
            .iter()
            .for_each(|it| eprintln!("warning: {it}"));
        Ok(results)
    }

    pub fn compare(self, all: &[Subject]) -> Result<Overview> {
        let scored = all.iter().map(|it| {
            let score = |matrices: Matrices, options: &Options, setup: Setup| {
                subjects::Subject::new(it.name.clone(), matrices, options, setup)
            };
            self.on(it, score)
                .with_context(|| it.path.display().to_string())
        });
        let strategy = self.options(&all[0], DEFAULT_REPEATS).strategy;
        Ok(Overview::new(scored.collect::<Result<_>>()?, strategy))
    }

    /// Reads the matrices at `repeats/1`, `repeats/2` and so on inside the subject's folder.
    pub fn redraws(self, subject: &Subject) -> Result<Vec<KillMatrix>> {
        let folders = (1..).map(|number| subject.path.join(draw_folder(number)));
        let folders = folders.take_while(|it| is_run_folder(it) || it.join(MATRIX_FILE).is_file());
        let load = |folder: PathBuf| {
            Ok(self
                .ranking
                .without_redundant(self.matrix.load_draw(&folder)?)?
                .matrix)
        };
        folders.map(load).collect()
    }

    fn on<T>(
        self,
        subject: &Subject,
        work: impl FnOnce(Matrices, &Options, Setup) -> Result<T, ExperimentError>,
    ) -> Result<T> {
        let options = self.options(subject, DEFAULT_REPEATS);
        let origin = subject.info.as_ref().and_then(origin_of_patches);
        let matrices = Matrices {
            matrix: &subject.imported.matrix,
            redraws: &self.redraws(subject)?,
            transfer: None,
            fault_caveat: origin.as_deref().or(subject.imported.format.fault_caveat()),
        };
        let setup = Setup {
            prefers_functions: self.ranking.prefers_functions(),
            techniques: &self.orders.techniques(subject, self.matrix, options.seed)?,
            redundant: self.ranking.redundant(),
        };
        Ok(work(matrices, &options, setup)?)
    }
}
