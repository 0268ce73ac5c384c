//! A run, from the copy to the finished matrix.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use morphrank_matrix::{Excluded, Run, RunInfo};
use morphrank_mutate::Fate;

use crate::assemble::assemble;
use crate::baseline::{self, Baseline};
use crate::cargo::Cargo;
use crate::cells::{Binaries, Ending, Pool, Request, Workshop};
use crate::plain::PlainBuilder;
use crate::scratch::{Guard, Scratch};
use crate::suite::Test;
use crate::switched::Switched;
use crate::table::Table;
use crate::{Error, Program, Progress, Result, Settings, Verification, suite, switched, verify};

pub struct Finished {
    pub run: Run,
    /// The same mutants on inputs that were drawn again.
    pub repeats: Vec<Run>,
    pub verification: Verification,
}

/// The table for one seed, and what its baseline found.
struct Draw {
    seed: u64,
    table: Table,
    baseline: Baseline,
}

pub fn run(program: &Program, settings: &Settings, progress: &dyn Progress) -> Result<Finished> {
    let progress = &Timed {
        progress,
        starts: Mutex::default(),
    };
    progress.phase("copying", None);
    let scratch = &Scratch::create(program)?;
    program.install(scratch, settings)?;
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
            all: switched.binaries.clone(),
            are_switched: true,
            start_afresh: false,
        }
    };

    let seeds = (0..settings.repeats.max(1)).map(|draw| settings.seed.wrapping_add(draw));
    let draws = seeds.map(|seed| run_switched(seed, &switched, &binaries, pool, progress));
    let mut draws: Vec<Draw> = draws.collect::<Result<_>>()?;
    for draw in &mut draws {
        let failures = explain_failures(&draw.baseline.failing, draw.seed, plain, pool, progress)?;
        draw.baseline.excluded.extend(failures);
        draw.baseline.excluded.sort_by(|a, b| a.name.cmp(&b.name));
        require_usable_relations(draw, &switched, program)?;
    }
    run_alone(&mut draws, plain, pool, progress)?;
    let verification = match settings.verify {
        0 => Verification::default(),
        _ => verify::verify(&draws[0].table, plain, pool, progress)?,
    };

    let finish = |Draw {
                      seed,
                      table,
                      baseline,
                  }: Draw| {
        let info = RunInfo {
            program: program.name(),
            morphrank_version: env!("CARGO_PKG_VERSION").to_owned(),
            rustc_version: cargo.rustc_version.clone(),
            seed,
            first_kill: settings.first_kill,
            phases: progress.durations(),
            warnings: [program.sources.warnings.clone(), baseline.warnings].concat(),
            ..RunInfo::default()
        };
        let mut run = Run {
            info,
            excluded: baseline.excluded,
            ..Run::default()
        };
        assemble(&mut run, program, &table.columns, table.rows);
        run
    };
    let mut repeats: Vec<Run> = draws.into_iter().map(finish).collect();
    Ok(Finished {
        run: repeats.remove(0),
        repeats,
        verification,
    })
}

fn run_switched(
    seed: u64,
    switched: &Switched,
    binaries: &Binaries,
    pool: &Pool<'_>,
    progress: &dyn Progress,
) -> Result<Draw> {
    let Workshop {
        program, settings, ..
    } = pool.shop;
    let tests = suite::list(program, &binaries.all, settings, pool)?;
    progress.phase("running unmutated", Some(tests.len()));
    let request = Request {
        sites: switched.site_count,
        ..Request::unmutated(settings, seed)
    };
    let mut baseline = baseline::measure(tests, binaries, &request, pool, progress)?;
    let mut table = Table::new(
        program,
        &switched.fates,
        std::mem::take(&mut baseline.columns),
    );
    baseline
        .excluded
        .extend(table.fill_switched(binaries, pool, progress)?);
    Ok(Draw {
        seed,
        table,
        baseline,
    })
}

/// Each such mutant is built once, for all draws.
fn run_alone(
    draws: &mut [Draw],
    plain: &PlainBuilder<'_>,
    pool: &Pool<'_>,
    progress: &dyn Progress,
) -> Result<()> {
    let mutations = &pool.shop.program.sources.mutations;
    let is_alone = |draw: &Draw, index: usize| draw.table.fates[index] == Fate::Alone;
    let alone: Vec<usize> = (0..mutations.len())
        .filter(|&index| draws.iter().any(|it| is_alone(it, index)))
        .collect();
    if !alone.is_empty() {
        progress.phase("building mutants alone", Some(alone.len()));
    }
    for index in alone {
        let build = plain.mutated(&mutations[index])?;
        for draw in draws.iter_mut().filter(|it| is_alone(it, index)) {
            draw.table.fill_alone(index, &build, pool)?;
        }
        progress.step();
    }
    Ok(())
}

fn require_usable_relations(draw: &Draw, switched: &Switched, program: &Program) -> Result<()> {
    let Table { columns, fates, .. } = &draw.table;
    if columns.is_empty() {
        return Err(no_usable_relation(
            &draw.baseline.excluded,
            draw.baseline.ignored,
        ));
    }
    let has_switches = fates.iter().any(|fate| matches!(fate, Fate::Switched(_)));
    let reaches_nothing = columns
        .iter()
        .all(|column| column.unmutated.reach.is_empty());
    if has_switches && reaches_nothing && !switched.ran_at_build_time {
        return Err(Error::NoUsableRelation(format!(
            "no relation calls any function of {}, so none can kill a mutant. \
             Check --package, --test-package, --relation and --features",
            program.name()
        )));
    }
    Ok(())
}

/// A plain build tells the relations that fail anyway from those that the switches disturb.
fn explain_failures(
    failing: &[(Test, Ending)],
    seed: u64,
    plain: &PlainBuilder<'_>,
    pool: &Pool<'_>,
    progress: &dyn Progress,
) -> Result<Vec<Excluded>> {
    if failing.is_empty() {
        return Ok(Vec::new());
    }
    progress.phase("confirming failures", None);
    let binaries = plain.unmutated()?;
    let request = Request::unmutated(pool.shop.settings, seed);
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

pub(crate) fn no_usable_relation(excluded: &[Excluded], ignored: usize) -> Error {
    let mut message =
        "no relation passes on the unmutated program; correct the program or these relations:"
            .to_owned();
    for Excluded { name, reason } in excluded.iter().take(10) {
        message += &format!("\n  {name} {reason}");
    }
    if ignored > 0 {
        message += &format!("\n  ignored tests: {ignored}; add `-- --include-ignored` to run them");
    }
    Error::NoUsableRelation(message)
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
