//! A run, from the copy to the finished matrix.

use std::time::Instant;

use morphrank_matrix::{Excluded, Run, RunInfo};
use morphrank_mutate::Fate;

use crate::assemble::assemble;
use crate::builder::Builder;
use crate::cargo::Cargo;
use crate::cells::{Ending, Pool, Request, Workshop};
use crate::draw::Draw;
use crate::reuse::{History, Keys, Memory, Past, Snapshot};
use crate::schedule::Schedule;
use crate::scratch::Scratch;
use crate::suite::Test;
use crate::switched::Switched;
use crate::table::Table;
use crate::timed::Timed;
use crate::{Error, Program, Progress, Result, Settings, Verification};
use crate::{baseline, suite, switched, verify};

pub struct Finished {
    pub run: Run,
    /// The same mutants on inputs that were drawn again.
    pub repeats: Vec<Run>,
    pub verification: Verification,
}

pub fn run(program: &Program, settings: &Settings, progress: &dyn Progress) -> Result<Finished> {
    let (started, progress) = (Instant::now(), &Timed::new(progress));
    progress.phase("copying", None);
    let scratch = &Scratch::create(program, settings)?;
    scratch.copy(program, &settings.run_folder)?;
    let mut snapshot = Snapshot::take(program, scratch, settings)?;
    let history = match Past::open(&snapshot, settings)? {
        Past::Current(run) => return Ok(unchanged(*run, progress)),
        Past::Outdated(history) => Some(history),
        Past::Unused => None,
    };

    progress.phase("building", None);
    program.install_harness(scratch)?;
    let cargo = &Cargo::new(program, scratch, settings.jobs)?.with_doctests(settings);
    let switched = &switched::build(cargo, settings.no_switch, progress)?;
    snapshot.add_dependencies(program, scratch)?;
    let shop = Workshop::new(program, settings, scratch)?;
    let pool = &Pool::new(&shop)?;
    let builder = &Builder::new(cargo, pool, switched);

    let past = history.as_ref().map(|history| (history, &snapshot));
    let draws =
        (0..settings.repeats.max(1)).map(|number| survey(number, past, builder, pool, progress));
    let mut draws: Vec<Draw<'_>> = draws.collect::<Result<_>>()?;
    // With no column at all, the error waits for the reasons.
    for draw in draws.iter().filter(|it| !it.table.columns.is_empty()) {
        require_usable_relations(draw, switched, program)?;
    }
    Schedule::new(builder, pool, progress, started).fill(&mut draws)?;
    for draw in &mut draws {
        let failures =
            explain_failures(&draw.baseline.failing, draw.seed, builder, pool, progress)?;
        draw.baseline.excluded.extend(failures);
        draw.baseline.excluded.sort_by(|a, b| a.name.cmp(&b.name));
        require_usable_relations(draw, switched, program)?;
    }
    let verification = match settings.verify {
        0 => Verification::default(),
        _ => verify::verify(&draws[0].table, builder, pool, progress)?,
    };

    let info = RunInfo {
        rustc_version: cargo.rustc_version.clone(),
        phases: progress.durations(),
        fingerprint: snapshot.fingerprint.clone(),
        number: history.as_ref().map_or(0, |it| it.number),
        ..basic_info(program, settings)
    };
    let mut repeats: Vec<Run> = draws
        .into_iter()
        .map(|draw| finish(draw, &info, program))
        .collect();
    Ok(Finished {
        run: repeats.remove(0),
        repeats,
        verification,
    })
}

/// The run of a program that has no mutant.
pub fn empty_run(program: &Program, settings: &Settings) -> Run {
    Run {
        info: basic_info(program, settings),
        ..Run::default()
    }
}

fn basic_info(program: &Program, settings: &Settings) -> RunInfo {
    RunInfo {
        program: program.name(),
        morphrank_version: env!("CARGO_PKG_VERSION").to_owned(),
        seed: settings.seed,
        first_kill: settings.first_kill,
        shard: settings.shard,
        warnings: program.sources.warnings.clone(),
        ..RunInfo::default()
    }
}

fn unchanged(mut run: Run, progress: &Timed<'_>) -> Finished {
    run.info.rows_reused += std::mem::take(&mut run.info.rows_run);
    run.info.phases = progress.durations();
    run.info.number += 1;
    Finished {
        run,
        repeats: Vec::new(),
        verification: Verification::default(),
    }
}

/// Runs the relations unmutated, on the inputs of one draw.
fn survey<'a>(
    number: u64,
    past: Option<(&'a History, &Snapshot)>,
    builder: &Builder<'a>,
    pool: &Pool<'a>,
    progress: &dyn Progress,
) -> Result<Draw<'a>> {
    let Workshop {
        program, settings, ..
    } = *pool.shop;
    let (seed, switched) = (settings.seed.wrapping_add(number), builder.switched);
    let binaries = builder.with_switches(false)?;
    let tests = suite::list(program, &binaries.all, settings, pool)?;
    let remember = |(history, snapshot)| {
        let keys = Keys::new(program, snapshot, &switched.bodies, &tests);
        Memory::new(history, program, keys, number, settings.first_kill)
    };
    let memory = past.map(remember).transpose()?;
    progress.phase("running unmutated", Some(tests.len()));
    let request = Request {
        sites: switched.site_count,
        ..Request::unmutated(settings, seed)
    };
    let mut baseline = baseline::measure(tests, &binaries, &request, pool, progress)?;
    let mut columns = std::mem::take(&mut baseline.columns);
    if let Some(memory) = &memory {
        columns
            .iter_mut()
            .for_each(|it| it.key = memory.keys.column(it));
    }
    Ok(Draw {
        seed,
        table: Table::new(program, &switched.fates, columns, settings.shard),
        baseline,
        memory,
        rows_run: 0,
        rows_reused: 0,
        has_doubt: false,
    })
}

fn finish(mut draw: Draw<'_>, info: &RunInfo, program: &Program) -> Run {
    let info = RunInfo {
        seed: draw.seed,
        warnings: [info.warnings.clone(), draw.baseline.warnings].concat(),
        rows_run: draw.rows_run,
        rows_reused: draw.rows_reused,
        has_doubt: draw.has_doubt,
        rows_left: draw.table.open_count(),
        ..info.clone()
    };
    let mut run = Run {
        info,
        excluded: draw.baseline.excluded,
        ..Run::default()
    };
    let rows = draw.table.take_filled_rows();
    assemble(&mut run, program, &draw.table.columns, rows);
    run
}

fn require_usable_relations(draw: &Draw<'_>, switched: &Switched, program: &Program) -> Result<()> {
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
    builder: &Builder<'_>,
    pool: &Pool<'_>,
    progress: &dyn Progress,
) -> Result<Vec<Excluded>> {
    if failing.is_empty() {
        return Ok(Vec::new());
    }
    progress.phase("confirming failures", None);
    let binaries = builder.unmutated()?;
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
