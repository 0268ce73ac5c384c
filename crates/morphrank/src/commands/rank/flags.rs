//! The flags of every command that reads and ranks a matrix.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::bail;
use clap::ValueEnum;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use morphrank_matrix::import::{
    self, Format, ImportError, ImportOptions, Imported, Layout, Problem,
};
use morphrank_rank::experiment::count;
use morphrank_rank::redundancy::Redundant;
use morphrank_rank::{DEFAULT_SEED, Division, Filter, Grouping, Options, SplitPlan, Strategy};
use regex::Regex;

const MOST_NAMED: usize = 3;

#[derive(clap::Args)]
pub struct MatrixFlags {
    /// A run folder, a CSV or .xlsx file, a PIT or Stryker report, or a Major folder
    pub path: PathBuf,
    /// Where a CSV file has its mutants [default: pairs if the header says so, else rows]
    #[arg(long, help_heading = "Reading")]
    layout: Option<LayoutName>,
    /// Leave out a relation or another CSV column; may be repeated
    #[arg(long, value_name = "NAME", help_heading = "Reading")]
    pub drop: Vec<String>,
    /// Join the relations in which this, or its first (group), matches the same text; may be repeated
    #[arg(long, value_name = "REGEX", help_heading = "Reading")]
    group: Vec<Regex>,
    /// A CSV file of `relation,seconds`
    #[arg(long, value_name = "FILE", help_heading = "Reading")]
    costs: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct RankingFlags {
    /// How to order the relations
    #[arg(long, value_name = "NAME", default_value_t, value_parser = strategies())]
    strategy: Strategy,
    /// The weak mutants to remove first, separated by commas
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        default_value = "unkilled"
    )]
    weak: Vec<WeakName>,
    /// Seeds the splits and ties [default: the run's seed, or 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The share of the mutants to train on, such as 0.5 [default: 2/3]
    #[arg(long, value_name = "SHARE", value_parser = share, help_heading = "Splitting")]
    train: Option<f64>,
    /// Use K-fold cross-validation instead of --train
    #[arg(
        long,
        value_name = "K",
        conflicts_with = "train",
        help_heading = "Splitting"
    )]
    folds: Option<usize>,
    /// How often to split [default: 10 for rank, 30 for experiment]
    #[arg(long, value_name = "N", help_heading = "Splitting")]
    repeats: Option<usize>,
    /// What a split keeps in balance or together [default: mutant; for an experiment, function if known]
    #[arg(long, value_name = "WHAT", help_heading = "Splitting")]
    split_by: Option<GroupingName>,
}

#[derive(Clone, Copy, ValueEnum)]
enum LayoutName {
    Rows,
    Columns,
    Pairs,
}

#[derive(Clone, Copy, ValueEnum)]
enum WeakName {
    /// Killed by no relation
    Unkilled,
    /// Killed by every relation that reaches it
    Trivial,
    /// Killed by panics, crashes, hangs or memory alone
    CrashOnly,
    /// Killed by the same relations as another, of which one is kept
    Duplicate,
    /// Killed by whatever kills another, so that only the dominators are kept
    Subsumed,
    /// Keep every mutant
    None,
}

#[derive(Clone, Copy, ValueEnum)]
enum GroupingName {
    /// Each mutant falls on either side by itself
    Mutant,
    /// Each side gets its share of every operator
    Operator,
    /// Whole functions are held out
    Function,
}

impl MatrixFlags {
    pub fn load(&self) -> anyhow::Result<Imported> {
        self.load_one(&self.path)
    }

    /// Each `--drop` and `--group` must apply to this matrix.
    fn load_one(&self, path: &Path) -> anyhow::Result<Imported> {
        let mut used = HashSet::new();
        let imported = self.joined(self.read(path, &self.drop)?, path, &mut used);
        self.require_groups_used(&used)?;
        Ok(imported)
    }

    /// Reads several matrices. Each `--drop` and `--group` must apply to at least one.
    pub fn load_all(&self, paths: &[PathBuf]) -> anyhow::Result<Vec<Imported>> {
        if let [only] = paths {
            return Ok(vec![self.load_one(only)?]);
        }
        let (mut all, mut dropped, mut used) = (Vec::new(), HashSet::new(), HashSet::new());
        for path in paths {
            let (imported, names) = self.read_dropping_some(path)?;
            dropped.extend(names);
            all.push(self.joined(imported, path, &mut used));
        }
        if let Some(name) = self.drop.iter().find(|it| !dropped.contains(*it)) {
            bail!("no matrix has anything called `{name}`; correct --drop");
        }
        self.require_groups_used(&used)?;
        Ok(all)
    }

    /// Reads a further draw of the inputs, in which a relation may have been excluded.
    pub fn load_draw(&self, path: &Path) -> anyhow::Result<Imported> {
        let (mut imported, _) = self.read_dropping_some(path)?;
        imported.matrix = imported
            .matrix
            .renamed(|name| Some(self.joined_name(name).to_owned()));
        Ok(imported)
    }

    /// Returns the name that a relation has once `--group` has been applied.
    pub fn joined_name<'a>(&self, name: &'a str) -> &'a str {
        self.group_of(name).map_or(name, |(_, group)| group)
    }

    /// Returns the number of the first pattern that matches, and the name that it gives.
    fn group_of<'a>(&self, name: &'a str) -> Option<(usize, &'a str)> {
        self.group.iter().enumerate().find_map(|(number, pattern)| {
            let found = pattern.captures(name)?;
            let text = found.iter().skip(1).flatten().next().or(found.get(0))?;
            (!text.is_empty()).then_some((number, text.as_str()))
        })
    }

    fn joined(&self, mut imported: Imported, path: &Path, used: &mut HashSet<usize>) -> Imported {
        let names = imported.matrix.relations().iter();
        let matches = Vec::from_iter(names.filter_map(|it| self.group_of(it)));
        if matches.is_empty() {
            return imported;
        }
        used.extend(matches.iter().map(|it| it.0));
        let groups = BTreeSet::from_iter(matches.iter().map(|it| it.1));
        let named = Vec::from_iter(
            groups
                .iter()
                .take(MOST_NAMED)
                .map(|it| format!("`{}`", it.escape_debug())),
        );
        eprintln!(
            "{}: --group made {} out of {}, such as {}",
            path.display(),
            count(groups.len(), "relation"),
            matches.len(),
            named.join(", "),
        );
        imported.matrix = imported
            .matrix
            .renamed(|name| Some(self.joined_name(name).to_owned()));
        imported
    }

    fn require_groups_used(&self, used: &HashSet<usize>) -> anyhow::Result<()> {
        match (0..self.group.len()).find(|it| !used.contains(it)) {
            Some(number) => bail!(
                "--group `{}` joins no relation; `morphrank rank` without it lists their names",
                self.group[number]
            ),
            None => Ok(()),
        }
    }

    /// Drops those of the names that this matrix has, and returns them.
    fn read_dropping_some(&self, path: &Path) -> Result<(Imported, Vec<String>), ImportError> {
        let mut drop = self.drop.clone();
        loop {
            match self.read(path, &drop) {
                Ok(imported) => return Ok((imported, drop)),
                Err(error) => match &*error.problem {
                    Problem::NothingToDrop(name) if drop.contains(name) => {
                        drop.retain(|it| it != name)
                    }
                    _ => return Err(error),
                },
            }
        }
    }

    fn read(&self, path: &Path, drop: &[String]) -> Result<Imported, ImportError> {
        let options = ImportOptions {
            layout: self.layout.map(|layout| match layout {
                LayoutName::Rows => Layout::Rows,
                LayoutName::Columns => Layout::Columns,
                LayoutName::Pairs => Layout::Pairs,
            }),
            drop: drop.to_vec(),
            costs: self.costs.clone(),
        };
        let imported = import::load(path, &options)?;
        for warning in &imported.warnings {
            eprintln!("warning: {}: {warning}", path.display());
        }
        Ok(imported)
    }
}

impl RankingFlags {
    pub fn prefers_functions(&self) -> bool {
        self.split_by.is_none()
    }

    pub fn redundant(&self) -> Option<Redundant> {
        let kind = |name: &WeakName| match name {
            WeakName::Duplicate => Some(Redundant::Duplicate),
            WeakName::Subsumed => Some(Redundant::Subsumed),
            _ => None,
        };
        self.weak.iter().filter_map(kind).max()
    }

    /// Sets aside the mutants that `--weak duplicate` or `--weak subsumed` names.
    pub fn without_redundant(&self, mut imported: Imported) -> anyhow::Result<Imported> {
        if let Some(kind) = self.redundant() {
            kind.set_aside(&mut imported.matrix, &self.options(imported.format, 1))?;
        }
        Ok(imported)
    }

    pub fn options(&self, format: Format, default_repeats: usize) -> Options {
        let default_seed = match format {
            Format::Run(seed) => seed,
            _ => DEFAULT_SEED,
        };
        let division = self
            .folds
            .map(Division::Folds)
            .or(self.train.map(Division::TrainingShare));
        let filter = |name: &WeakName| match name {
            WeakName::Unkilled => Some(Filter::Unkilled),
            WeakName::Trivial => Some(Filter::Trivial),
            WeakName::CrashOnly => Some(Filter::CrashOnly),
            WeakName::Duplicate | WeakName::Subsumed | WeakName::None => None,
        };
        Options {
            strategy: self.strategy,
            seed: self.seed.unwrap_or(default_seed),
            split: SplitPlan {
                division: division.unwrap_or(SplitPlan::default().division),
                grouping: match self.split_by.unwrap_or(GroupingName::Mutant) {
                    GroupingName::Mutant => Grouping::Mutant,
                    GroupingName::Operator => Grouping::Operator,
                    GroupingName::Function => Grouping::Function,
                },
                repeats: self.repeats.unwrap_or(default_repeats),
            },
            filters: self.weak.iter().filter_map(filter).collect(),
            budget: None,
        }
    }
}

fn strategies() -> impl TypedValueParser<Value = Strategy> {
    let values = Strategy::ALL.map(|each| PossibleValue::new(each.name()).help(each.description()));
    PossibleValuesParser::new(values)
        .try_map(|name| Strategy::named(&name).ok_or("no such strategy"))
}

fn share(text: &str) -> Result<f64, &'static str> {
    let (part, whole) = match text.strip_suffix('%') {
        Some(percent) => (percent, "100"),
        None => text.split_once('/').unwrap_or((text, "1")),
    };
    match (part.parse::<f64>(), whole.parse::<f64>()) {
        (Ok(part), Ok(whole)) => Ok(part / whole),
        _ => Err("write a share such as 0.5, 2/3 or 75%"),
    }
}
