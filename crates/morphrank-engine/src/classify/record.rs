//! Runs faulty versions of the program with counters, and labels their executions.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use morphrank_harness::protocol::{Count, Reply, Task};
use morphrank_learn::forest::Executions;
use morphrank_learn::forest::study::Version;
use morphrank_mutate::{Mutation, Place, RUNTIME_CRATE, hash};
use regex::Regex;

use super::counted;
use super::labels::is_same;
use crate::cargo::{Build, Cargo, Source};
use crate::cells::{Binaries, Ending, Pool, Request, Workshop};
use crate::oracle::Asker;
use crate::scratch::Scratch;
use crate::suite::{Declared, Test};
use crate::{Error, Program, Progress, Result, Settings, Study};

const KINDS: [&str; 3] = ["function calls", "blocks", "call edges"];
/// A version must have this share, and this many, of failing executions and of passing ones.
const FEWEST: (f64, usize) = (0.05, 3);
/// How many mutants are tried for each version that is wanted.
const PATIENCE: usize = 20;
/// Of each version with several faults.
const FAULT_COUNTS: [usize; 6] = [2, 2, 3, 3, 4, 5];
const MAX_COUNTS: usize = 250_000_000;

#[derive(Clone, Debug)]
pub struct Wanted {
    pub versions: usize,
    /// If there are any, a subject's name must match one.
    pub subjects: Vec<Regex>,
}

#[derive(Debug, Default)]
pub struct Recorded {
    pub versions: Vec<Version>,
    pub several: Vec<Version>,
    /// How many mutants were passed over, by cause.
    pub passed_over: BTreeMap<&'static str, usize>,
    pub warnings: Vec<String>,
}

struct Execution {
    counts: Vec<Count>,
    output: String,
}

/// What a version gives, or why it is passed over.
type Tried<T> = std::result::Result<T, &'static str>;

struct Recorder<'a> {
    study: &'a Study,
    cargo: &'a Cargo<'a>,
    pool: &'a Pool<'a>,
    subjects: Vec<Test>,
    numbers: HashMap<String, u32>,
    /// By number.
    counters: Vec<(String, Place)>,
    build_limit: Duration,
    request: Request,
    /// `None` where the unmutated program's output does not repeat.
    expected: Vec<Option<String>>,
    kept_counts: usize,
}

/// Tries mutants in a seeded order, each in a build of its own, until enough are of use.
pub fn record(
    program: &Program,
    settings: &Settings,
    wanted: &Wanted,
    progress: &dyn Progress,
) -> Result<Recorded> {
    let (study, subjects) = subjects(program, &wanted.subjects)?;
    progress.phase("building", None);
    let scratch = &Scratch::create(program, settings)?;
    program.install(scratch, settings)?;
    let cargo = &Cargo::new(program, scratch, settings.jobs)?;
    let started = Instant::now();
    cargo.build_unmutated()?;
    let shop = Workshop::new(program, settings, scratch)?;
    let mut recorder = Recorder {
        study,
        cargo,
        pool: &Pool::new(&shop)?,
        subjects,
        numbers: HashMap::new(),
        counters: Vec::new(),
        build_limit: Duration::from_secs(20) + started.elapsed() * 5,
        request: Request::unmutated(settings, settings.seed),
        expected: Vec::new(),
        kept_counts: 0,
    };
    let mut recorded = Recorded::default();
    recorded.warnings.extend(recorder.learn_expected(settings)?);

    let mut candidates: Vec<&Mutation> = program.sources.mutations.iter().collect();
    candidates.sort_by_cached_key(|it| hash(&(settings.seed, &it.mutant.id)));
    candidates.truncate(wanted.versions.saturating_mul(PATIENCE));
    progress.phase("recording faulty versions", Some(wanted.versions));
    let mut faults = Vec::new();
    for mutation in candidates {
        match recorder.version(&[mutation])? {
            Ok(version) => {
                recorded.versions.push(version);
                faults.push(mutation);
                progress.step();
            }
            Err(cause) => *recorded.passed_over.entry(cause).or_default() += 1,
        }
        if faults.len() == wanted.versions {
            break;
        }
    }
    if faults.is_empty() {
        let causes = recorded
            .passed_over
            .iter()
            .map(|(cause, count)| format!("\n  {count} {cause}"));
        return Err(Error::NoUsableRelation(format!(
            "no mutant both fails and passes on enough inputs, so the labels are of one class. \
             Try more --cases, other --operators, or a `call` whose result has Debug.{}",
            causes.collect::<String>()
        )));
    }

    let mut mixtures: Vec<Vec<&Mutation>> = Vec::new();
    for (draw, count) in FAULT_COUNTS.into_iter().enumerate() {
        faults.sort_by_cached_key(|it| hash(&(settings.seed, draw, &it.mutant.id)));
        let ids = |all: &[&Mutation]| {
            all.iter()
                .map(|it| it.mutant.id.clone())
                .collect::<Vec<_>>()
        };
        let is_new = |new: &Vec<&Mutation>| mixtures.iter().all(|it| ids(it) != ids(new));
        mixtures.extend(apart(&faults, count).filter(is_new));
    }
    progress.phase("recording several faults at once", Some(mixtures.len()));
    for mixture in mixtures {
        recorded.several.extend(recorder.version(&mixture)?.ok());
        progress.step();
    }
    Ok(recorded)
}

/// The first `count` whose edits do not touch, in the order of the source.
fn apart<'m>(faults: &[&'m Mutation], count: usize) -> Option<Vec<&'m Mutation>> {
    let mut chosen: Vec<&Mutation> = Vec::new();
    for &fault in faults {
        let touches = |other: &&Mutation| {
            let (own, theirs) = (&fault.mutant.span, &other.mutant.span);
            fault.file == other.file && own.start <= theirs.end && theirs.start <= own.end
        };
        if chosen.len() < count && !chosen.iter().any(touches) {
            chosen.push(fault);
        }
    }
    chosen.sort_by_key(|it| (it.file, it.mutant.span.start));
    (chosen.len() == count).then_some(chosen)
}

fn subjects<'a>(program: &'a Program, patterns: &[Regex]) -> Result<(&'a Study, Vec<Test>)> {
    let Some((study, harness)) = program.study.as_ref().zip(program.harness.as_ref()) else {
        return Err(Error::Input(
            "there is nothing to execute: declare a [[subject]] in morphrank.toml, or give --counts".to_owned(),
        ));
    };
    let all = study.subjects.iter().zip(&harness.tests);
    let chosen =
        all.filter(|(it, _)| patterns.is_empty() || patterns.iter().any(|p| p.is_match(&it.name)));
    let tests: Vec<Test> = chosen
        .map(|(subject, origin)| Test {
            name: subject.name.clone(),
            origin: origin.clone(),
            declared: Some(Declared::default()),
            is_shared: false,
            needs_solitude: Default::default(),
        })
        .collect();
    if tests.is_empty() {
        let example = &study.subjects[0].name;
        return Err(Error::Input(format!(
            "--subject matches no subject; their names look like `{example}`"
        )));
    }
    Ok((study, tests))
}

impl Recorder<'_> {
    /// Runs the unmutated program twice, sets the limits from that, and gives any warning.
    fn learn_expected(&mut self, settings: &Settings) -> Result<Option<String>> {
        let binaries = self.build(&[])?.map_err(|messages| {
            Error::Bug(format!(
                "the program builds, but not with counters:\n{messages}"
            ))
        })?;
        let run = |entropy: u64| {
            let ran = self.run(
                &binaries,
                &Request {
                    entropy,
                    ..self.request
                },
            )?;
            ran.map_err(|cause| {
                Error::NoUsableRelation(format!("on the unmutated program, {cause}"))
            })
        };
        let started = Instant::now();
        let first = run(settings.seed)?;
        let limit = Duration::from_millis(500) + started.elapsed() * 5;
        let repeated = |(one, other): (Execution, Execution)| {
            is_same(&one.output, &other.output, self.study.tolerance).then_some(one.output)
        };
        self.expected = first
            .into_iter()
            .zip(run(!settings.seed)?)
            .map(repeated)
            .collect();
        self.request.cpu = settings.timeout.unwrap_or(limit);
        self.request.wall = settings.timeout.unwrap_or(limit * 4);
        let varying = self.expected.iter().filter(|it| it.is_none()).count();
        Ok((varying > 0).then(|| {
            format!("{varying} executions are left out: the unmutated program's output varies from run to run")
        }))
    }

    /// `faults` are in the order of the source.
    fn version(&mut self, faults: &[&Mutation]) -> Result<Tried<Version>> {
        let Ok(binaries) = self.build(faults)? else {
            return Ok(Err("do not build"));
        };
        let Ok(executions) = self.run(&binaries, &self.request)? else {
            return Ok(Err("crash or hang"));
        };
        let labelled = executions
            .iter()
            .zip(&self.expected)
            .filter_map(|(it, expected)| {
                Some((
                    it,
                    !is_same(&it.output, expected.as_ref()?, self.study.tolerance),
                ))
            });
        let (executions, failed): (Vec<&Execution>, Vec<bool>) = labelled.unzip();
        let failing = failed.iter().filter(|&&it| it).count();
        let fewest = FEWEST
            .1
            .max((FEWEST.0 * failed.len() as f64).ceil() as usize);
        if failing < fewest {
            return Ok(Err("fail too rarely"));
        } else if failed.len() - failing < fewest {
            return Ok(Err("pass too rarely"));
        }
        let kinds = self.tables(&executions, &failed)?;
        if kinds[0].1.varying().is_empty() {
            return Ok(Err("make the same calls on every input"));
        }
        let faults = faults.iter().map(|it| it.mutant.name.clone()).collect();
        Ok(Ok(Version { faults, kinds }))
    }

    /// One for each of [`KINDS`], with the counters that some execution passed.
    fn tables(
        &mut self,
        executions: &[&Execution],
        failed: &[bool],
    ) -> Result<Vec<(&'static str, Executions)>> {
        let mut columns: BTreeMap<(Option<u32>, u32), Vec<f64>> = BTreeMap::new();
        for (row, execution) in executions.iter().enumerate() {
            for count in &execution.counts {
                let column = columns
                    .entry((count.caller, count.counter))
                    .or_insert_with(|| {
                        self.kept_counts += failed.len();
                        vec![0.0; failed.len()]
                    });
                column[row] = count.times as f64;
                if self.kept_counts > MAX_COUNTS {
                    return Err(Error::Input(format!(
                        "there are over {MAX_COUNTS} counts to keep; lower --cases or --versions"
                    )));
                }
            }
        }
        let empty = || Executions {
            failed: failed.to_vec(),
            ..Executions::default()
        };
        let mut tables = KINDS.map(|kind| (kind, empty()));
        for ((caller, counter), counts) in columns {
            let (name, place) = &self.counters[counter as usize];
            let (kind, name) = match caller {
                Some(caller) => (2, format!("{} -> {name}", self.counters[caller as usize].0)),
                None => (usize::from(*place == Place::Block), name.clone()),
            };
            tables[kind].1.counters.push(name);
            tables[kind].1.counts.push(counts);
        }
        Ok(tables.into())
    }

    fn build(&mut self, faults: &[&Mutation]) -> Result<std::result::Result<Binaries, String>> {
        let mut texts = Vec::new();
        for (number, file) in self.cargo.program.sources.files.iter().enumerate() {
            let mut text = file.text.clone();
            for Mutation { mutant, .. } in faults.iter().rev().filter(|it| it.file == number) {
                text.replace_range(mutant.span.clone(), &mutant.replacement);
            }
            let (numbers, counters) = (&mut self.numbers, &mut self.counters);
            let statement = |name: &str, place: Place| {
                let number = *numbers.entry(name.to_owned()).or_insert_with(|| {
                    counters.push((name.to_owned(), place));
                    counters.len() as u32 - 1
                });
                Some(match place {
                    Place::Function => {
                        format!("let _morphrank_call = {RUNTIME_CRATE}::counts::call({number}); ")
                    }
                    _ => format!("{RUNTIME_CRATE}::counts::count({number}); "),
                })
            };
            match counted(file, &text, statement) {
                Ok(text) => texts.push(text),
                Err(syntax_error) => return Ok(Err(syntax_error.to_string())),
            }
        }
        self.cargo.write_sources(texts.iter().map(String::as_str))?;
        Ok(match self.cargo.build(Source::Plain, self.build_limit)? {
            Build::Done(all) => {
                self.pool.adopt_build()?;
                Ok(Binaries {
                    all,
                    are_switched: false,
                    start_afresh: false,
                })
            }
            Build::Failed(messages) => Err(messages.rendered()),
            Build::OutOfTime => Err("the build did not end".to_owned()),
        })
    }

    /// Every case of every subject, or what stopped one.
    fn run(
        &self,
        binaries: &Binaries,
        request: &Request,
    ) -> Result<std::result::Result<Vec<Execution>, String>> {
        let (declared, cases) = (&Declared::default(), self.study.cases);
        let answers = self.pool.map(&self.subjects, |worker, test| {
            Asker {
                worker,
                binaries,
                test,
                declared,
                request,
            }
            .ask(Task::Record, 0..cases)
        })?;
        let mut executions = Vec::new();
        for (subject, answer) in self.subjects.iter().zip(answers) {
            if answer.ending != Ending::Passed {
                return Ok(Err(format!(
                    "`{}` fails: {}",
                    subject.name,
                    answer.ending.describe()
                )));
            }
            executions.extend(answer.replies.into_iter().filter_map(|reply| match reply {
                Reply::Execution { counts, output } => Some(Execution { counts, output }),
                _ => None,
            }));
        }
        Ok(Ok(executions))
    }
}
