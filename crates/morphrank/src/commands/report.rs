//! `morphrank report`: a stored or imported matrix as a page, a chapter or files for other tools.

mod matrices;
mod narrow;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::builder::{PossibleValue, PossibleValuesParser};
use morphrank_matrix::details::RunDetails;
use morphrank_matrix::{Run, RunInfo, Store, is_run_folder};
use morphrank_rank::{Ranking, SplitPlan};
use morphrank_report::{Findings, Format, Output, Report, subjects};

use self::narrow::narrowed;
use super::experiment::EXPERIMENT_FILE;
use super::experiment::orders::OrderFlags;
use super::experiment::study::Study;
use super::experiment::subject::{Subject, store_file};
use super::rank::change::ChangeFlags;
use super::rank::flags::{MatrixFlags, RankingFlags};

const EXAMPLES: &str = "\
Examples:
  morphrank report morphrank.out --format summary,junit,github
  morphrank report morphrank.out --format latex --experiment --out thesis/results
  morphrank report mutations.xml --out page
  morphrank report reports/arrays reports/knn reports/kstar reports/bayes --format latex";
const EVERY_FORMAT: &str = "all";
const DEFAULT_FOLDER: &str = "morphrank-report";
const MAX_EXPERIMENT_MIB: u64 = 1024;

/// Write a kill matrix as a page, a results chapter, or files for CI
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// What to write, separated by commas
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "html", value_parser = formats())]
    format: Vec<String>,
    /// The folder to write into [default: the run folder, or else morphrank-report]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Run the experiment now, and include its answers
    #[arg(long)]
    experiment: bool,
    /// Include this output of `morphrank experiment --out` [default: the one in DIR or PATH]
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["experiment", "more", "order", "order_command", "baselines"])]
    experiment_from: Option<PathBuf>,
    /// The workspace's folder within its repository, for the paths in annotations and JUnit XML
    #[arg(long, value_name = "FOLDER")]
    path_prefix: Option<String>,
    #[command(flatten)]
    ranking: RankingFlags,
    #[command(flatten)]
    matrix: MatrixFlags,
    /// Further matrices, to compare the orders over several subjects
    #[arg(value_name = "PATH")]
    more: Vec<PathBuf>,
    #[command(flatten)]
    orders: OrderFlags,
    #[command(flatten)]
    change: ChangeFlags,
}

pub fn run(args: Args) -> Result<()> {
    if !args.more.is_empty() {
        return args.report_subjects();
    }
    let (run, details) = stored_run(&args.matrix.path)?;
    if let Some(run) = run.as_ref().filter(|run| run.info.first_kill) {
        let wants_experiment =
            args.experiment || args.experiment_from.is_some() || args.orders.are_given();
        if wants_experiment || args.change.is_given() || args.asks_for(matrices::FORMAT) {
            return Err(morphrank_matrix::MatrixError::FirstKill.into());
        }
        eprintln!(
            "warning: a --first-kill run has no order, and is reported whole whatever the other flags say"
        );
        let report = Report::of_run(run, None)?.with_details(&details);
        return args.write(&args.render(report)?);
    }
    let subject = &args.study().load(&[])?.remove(0);
    let (imported, options) = (
        &subject.imported,
        args.study().options(subject, SplitPlan::default().repeats),
    );
    let change = args.change.order(&args.matrix.path, imported, &options)?;
    let ranking = match &change {
        Some(change) => change.ranking(&imported.matrix, &options)?,
        None => morphrank_rank::rank(&imported.matrix, &options)?,
    };
    let run = run.map(|run| narrowed(run, &imported.matrix, &args.matrix));
    let report = args.report(subject, run.as_ref().map(|run| (run, &details)), &ranking)?;
    let report = report.with_change(change.as_ref());
    let mut outputs = args.render(report.with_findings(args.findings(subject, &ranking)?))?;
    if args.asks_for(matrices::FORMAT) {
        outputs.extend(matrices::files(args.study(), subject, args.folder())?);
    }
    args.write(&outputs)
}

fn stored_run(path: &Path) -> Result<(Option<Run>, RunDetails)> {
    let Some(file) = store_file(path) else {
        return Ok(Default::default());
    };
    let store = Store::open(file)?;
    Ok((Some(store.load()?), store.details()?))
}

impl Args {
    fn study(&self) -> Study<'_> {
        Study {
            matrix: &self.matrix,
            ranking: &self.ranking,
            orders: &self.orders,
        }
    }

    fn asks_for(&self, format: &str) -> bool {
        self.format.iter().any(|given| given == format)
    }

    fn folder(&self) -> &Path {
        let run_folder =
            Some(&self.matrix.path).filter(|path| is_run_folder(path) && self.more.is_empty());
        self.out
            .as_ref()
            .or(run_folder)
            .map_or(Path::new(DEFAULT_FOLDER), PathBuf::as_path)
    }

    fn report<'a>(
        &self,
        subject: &Subject,
        run: Option<(&'a Run, &'a RunDetails)>,
        ranking: &'a Ranking,
    ) -> Result<Report<'a>> {
        let Subject { imported, path, .. } = subject;
        let Some((run, details)) = run else {
            let mut info = subject.info.clone().unwrap_or_else(|| RunInfo {
                program: match self.more.is_empty() {
                    true => path
                        .file_name()
                        .unwrap_or(path.as_os_str())
                        .to_string_lossy()
                        .into(),
                    false => subject.name.clone(),
                },
                ..RunInfo::default()
            });
            info.warnings.extend_from_slice(&imported.warnings);
            return Ok(Report::of_matrix(info, &imported.matrix, ranking)?);
        };
        let report = Report::of_run(run, Some(ranking))?.with_details(details);
        Ok(match self.ranking.redundant() {
            Some(_) => report.with_curves_of(&imported.matrix)?,
            None => report,
        })
    }

    fn report_subjects(&self) -> Result<()> {
        if self.change.is_given() {
            bail!("a change belongs to one program; give one PATH");
        }
        let is_possible = |name: &&String| {
            *name == EVERY_FORMAT || subjects::FORMATS.iter().any(|it| it.name() == *name)
        };
        if let Some(other) = self.format.iter().find(|it| !is_possible(it)) {
            bail!(
                "--format {other} takes one PATH; several subjects can be html, markdown or latex"
            );
        }
        let all = self.study().load(&self.more)?;
        let overview = self.study().compare(&all)?;
        let mut loaded = Vec::new();
        for subject in &all {
            let (matrix, options) = (
                &subject.imported.matrix,
                self.study().options(subject, SplitPlan::default().repeats),
            );
            let (run, details) = stored_run(&subject.path)?;
            let run = run.map(|run| narrowed(run, matrix, &self.matrix));
            loaded.push((run, details, morphrank_rank::rank(matrix, &options)?));
        }
        let mut reports = Vec::new();
        for ((subject, (run, details, ranking)), scored) in
            all.iter().zip(&loaded).zip(&overview.subjects)
        {
            let report = self.report(subject, run.as_ref().map(|run| (run, details)), ranking)?;
            reports.push(
                report.with_findings(Some(Findings::from_json(&scored.experiment.to_json())?)),
            );
        }
        let is_wanted =
            |format: Format| self.asks_for(format.name()) || self.asks_for(EVERY_FORMAT);
        self.write(&subjects::render(is_wanted, &overview, &reports))
    }

    fn findings(&self, subject: &Subject, ranking: &Ranking) -> Result<Option<Findings>> {
        if self.experiment || self.orders.are_given() {
            let results = self.study().conclude(subject, None)?;
            return Ok(Some(Findings::from_json(&results.to_json())?));
        }
        if let Some(path) = &self.experiment_from {
            let file = if path.is_dir() {
                &path.join(EXPERIMENT_FILE)
            } else {
                path
            };
            return read_findings(file, ranking).map(Some);
        }
        // Nobody asked for these, so a stale one must not stop the report.
        let nearby = [self.folder(), &self.matrix.path].map(|folder| folder.join(EXPERIMENT_FILE));
        let found = nearby
            .iter()
            .find(|file| file.is_file())
            .map(|file| read_findings(file, ranking));
        Ok(found.and_then(|read| {
            read.inspect_err(|error| eprintln!("warning: left out: {error:#}"))
                .ok()
        }))
    }

    /// Fails unless every format that was named can be made.
    fn render(&self, report: Report) -> Result<Vec<Output>> {
        let report = report.with_path_prefix(self.path_prefix.as_deref().unwrap_or_default());
        let mut outputs: Vec<Output> = Vec::new();
        for format in Format::ALL
            .into_iter()
            .filter(|it| self.asks_for(it.name()) || self.asks_for(EVERY_FORMAT))
        {
            match format.render(&report) {
                Ok(files) => outputs.extend(files),
                Err(reason) if self.asks_for(format.name()) => {
                    bail!("cannot write {}: {reason}", format.name())
                }
                Err(reason) => eprintln!("warning: skipped {}: {reason}", format.name()),
            }
        }
        Ok(outputs)
    }

    fn write(&self, outputs: &[Output]) -> Result<()> {
        let folder = self.folder();
        for input in [&self.matrix.path].into_iter().chain(&self.more) {
            let input = input.canonicalize()?;
            let is_input = |it: &Output| {
                folder
                    .join(&it.name)
                    .canonicalize()
                    .is_ok_and(|path| path == input)
            };
            if outputs.iter().any(is_input) {
                bail!(
                    "the report would replace {}; choose another folder with --out",
                    input.display()
                );
            }
        }
        let mut written = String::new();
        for Output { name, content } in outputs {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder))
                .and_then(|()| fs::write(&path, content))
                .with_context(|| {
                    format!(
                        "cannot write {} (choose another folder with --out)",
                        path.display()
                    )
                })?;
            written += &format!("{}\n", path.display());
        }
        Ok(io::stdout().write_all(written.as_bytes())?)
    }
}

fn formats() -> PossibleValuesParser {
    let each =
        Format::ALL.map(|format| PossibleValue::new(format.name()).help(format.description()));
    let matrices = PossibleValue::new(matrices::FORMAT).help(matrices::DESCRIPTION);
    let all = PossibleValue::new(EVERY_FORMAT)
        .help("Every format that the data supports, but `matrices`");
    PossibleValuesParser::new(each.into_iter().chain([matrices, all]))
}

fn read_findings(file: &Path, ranking: &Ranking) -> Result<Findings> {
    let shown = file.display();
    let text = morphrank_matrix::limited::read_to_string(file, MAX_EXPERIMENT_MIB)
        .with_context(|| format!("cannot read {shown}"))?;
    let findings = Findings::from_json(&text)
        .with_context(|| format!("{shown} is not from `morphrank experiment`"))?;
    if !findings.fit(ranking) {
        bail!(
            "{shown} is about another matrix; repeat `morphrank experiment`, or pass --experiment"
        );
    }
    Ok(findings)
}
