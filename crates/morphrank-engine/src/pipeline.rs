//! A run, from the copy to the finished matrix.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use morphrank_matrix::{Excluded, Relation, Run, RunInfo};
use morphrank_mutate::Fate;

use crate::baseline::{self, Baseline, Column};
use crate::cargo::Cargo;
use crate::cells::{Binaries, Ending, Pool, Workshop};
use crate::plain::PlainBuilder;
use crate::scratch::{Guard, Scratch};
use crate::suite::Test;
use crate::table::Table;
use crate::{Error, Program, Progress, Result, Settings, Verification, suite, switched, verify};

pub struct Finished {
    pub run: Run,
    pub verification: Verification,
}

pub fn run(program: &Program, settings: &Settings, progress: &dyn Progress) -> Result<Finished> {
    let progress = &Timed {
        progress,
        starts: Mutex::default(),
    };
    progress.phase("copying", None);
    let scratch = &Scratch::create(program)?;
    scratch.copy(program, &settings.run_folder)?;
    let cargo = &Cargo::new(program, scratch, settings.jobs)?;
    let shop = Workshop {
        program,
        settings,
        scratch,
        guard: Guard::new(scratch)?,
    };
    let pool = &Pool::new(&shop)?;

    progress.phase("building", None);
    let switched = switched::build(cargo, settings.no_switch, progress)?;
    let plain = &PlainBuilder::new(cargo, pool, switched.duration);
    let binaries = if settings.no_switch {
        plain.unmutated()?
    } else {
        pool.adopt_build()?;
        Binaries {
            all: switched.binaries,
            are_switched: true,
            start_afresh: false,
        }
    };

    let tests = suite::list(program, &binaries.all, settings, pool)?;
    progress.phase("running unmutated", Some(tests.len()));
    let Baseline {
        columns,
        mut flaky,
        failing,
        ignored,
    } = baseline::measure(tests, &binaries, switched.site_count, pool, progress)?;
    let has_switches = switched
        .fates
        .iter()
        .any(|fate| matches!(fate, Fate::Switched(_)));
    let reaches_nothing = columns
        .iter()
        .all(|column| column.unmutated.reach.is_empty());

    let mut table = Table::new(program, &switched.fates, columns);
    flaky.extend(table.fill_switched(&binaries, pool, progress)?);
    let mut excluded = [flaky, explain_failures(&failing, plain, pool, progress)?].concat();
    excluded.sort_by(|a, b| a.name.cmp(&b.name));
    if table.columns.is_empty() {
        return Err(no_usable_relation(&excluded, ignored));
    }
    if has_switches && reaches_nothing && !switched.ran_at_build_time {
        return Err(Error::NoUsableRelation(format!(
            "no relation calls any function of {}, so none can kill a mutant. \
             Check --package, --test-package, --relation and --features",
            program.name()
        )));
    }
    table.fill_alone(plain, pool, progress)?;

    let verification = match settings.verify {
        0 => Verification::default(),
        _ => verify::verify(&table.rows, &table.columns, plain, pool, progress)?,
    };
    let run = Run {
        info: RunInfo {
            program: program.name(),
            morphrank_version: env!("CARGO_PKG_VERSION").to_owned(),
            rustc_version: cargo.rustc_version.clone(),
            seed: settings.seed,
            first_kill: settings.first_kill,
            settings: BTreeMap::new(),
            phases: progress.durations(),
            warnings: program.sources.warnings.clone(),
        },
        relations: table.columns.iter().map(relation).collect(),
        excluded,
        rows: table.rows,
        sources: mutated_sources(program),
    };
    Ok(Finished { run, verification })
}

/// A plain build tells the relations that fail anyway from those that the switches disturb.
fn explain_failures(
    failing: &[(Test, Ending)],
    plain: &PlainBuilder<'_>,
    pool: &Pool<'_>,
    progress: &dyn Progress,
) -> Result<Vec<Excluded>> {
    if failing.is_empty() {
        return Ok(Vec::new());
    }
    progress.phase("confirming failures", None);
    let binaries = plain.unmutated()?;
    let request = baseline::unmutated_request(pool.shop.settings);
    pool.map(failing, |worker, (test, ending)| {
        let reason = match worker.attempt(&binaries, test, &request)?.ending {
            Ending::Passed if pool.shop.settings.no_switch => {
                format!("is flaky on the unmutated program: {}", ending.describe())
            }
            Ending::Passed => format!(
                "passes in a plain build, but not with the mutants compiled in (--no-switch keeps it, slowly): {}",
                ending.describe()
            ),
            failure => format!("fails on the unmutated program: {}", failure.describe()),
        };
        Ok(Excluded { name: test.name.clone(), reason })
    })
}

fn no_usable_relation(excluded: &[Excluded], ignored: usize) -> Error {
    let mut message =
        "no relation passes on the unmutated program; make `cargo test` pass first".to_owned();
    for Excluded { name, reason } in excluded.iter().take(10) {
        message += &format!("\n  {name} {reason}");
    }
    if ignored > 0 {
        message += &format!("\n  ignored tests: {ignored}; add `-- --include-ignored` to run them");
    }
    Error::NoUsableRelation(message)
}

fn relation(column: &Column) -> Relation {
    Relation {
        name: column.test.name.clone(),
        cost: column.unmutated.wall.as_secs_f64(),
        unstable: column.unstable,
        test: Some(column.test.origin.clone()),
    }
}

fn mutated_sources(program: &Program) -> BTreeMap<String, String> {
    let mut sources = BTreeMap::new();
    for file in program
        .sources
        .mutations
        .iter()
        .map(|it| &program.sources.files[it.file])
    {
        sources
            .entry(file.path.clone())
            .or_insert_with(|| file.text.clone());
    }
    sources
}

/// Passes progress on, and notes when each phase began.
struct Timed<'a> {
    progress: &'a dyn Progress,
    starts: Mutex<Vec<(String, Instant)>>,
}

impl Timed<'_> {
    fn durations(&self) -> Vec<(String, f64)> {
        let starts = self.starts.lock().unwrap_or_else(PoisonError::into_inner);
        let ends = starts
            .iter()
            .skip(1)
            .map(|(_, start)| *start)
            .chain([Instant::now()]);
        let duration = |((name, start), end): (&(String, Instant), Instant)| {
            (name.clone(), (end - *start).as_secs_f64())
        };
        starts.iter().zip(ends).map(duration).collect()
    }
}

impl Progress for Timed<'_> {
    fn phase(&self, name: &str, steps: Option<usize>) {
        self.starts
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push((name.to_owned(), Instant::now()));
        self.progress.phase(name, steps);
    }

    fn step(&self) {
        self.progress.step();
    }
}
