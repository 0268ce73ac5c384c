//! Runs the relations on the real program.

use std::time::{Duration, Instant};

use morphrank_matrix::FittedOracle;

use crate::cargo::Cargo;
use crate::cells::{Binaries, Ending, Pool, Request, Worker, Workshop};
use crate::oracle::{self, Asker};
use crate::scratch::Scratch;
use crate::suite::{self, Test};
use crate::survey::{self, Survey};
use crate::{Program, Progress, Result, Settings};

/// One relation, on one subject if it is declared.
#[derive(Debug)]
pub struct Checked {
    pub name: String,
    pub verdict: Verdict,
    /// Of an oracle: the model that it judged by.
    pub model: Option<FittedOracle>,
    pub notes: Vec<String>,
}

/// What learned oracles are to do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Models<'a> {
    /// An oracle that has none here is fitted on the program as it is.
    pub saved: &'a [FittedOracle],
    /// How many inputs to evolve, for each RMO.
    pub search: u32,
}

impl Checked {
    pub(crate) fn new(name: String, verdict: Verdict) -> Self {
        Self {
            name,
            verdict,
            model: None,
            notes: Vec::new(),
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    /// With any warnings.
    Holds(Vec<String>),
    /// The text follows the relation's name.
    Violated(String),
    Skipped(&'static str),
    OverBudget,
}

/// Relations in `order` run first. The budget starts when the build is done.
pub fn check(
    program: &Program,
    settings: &Settings,
    order: &[String],
    budget: Option<Duration>,
    models: Models<'_>,
    progress: &dyn Progress,
) -> Result<Vec<Checked>> {
    progress.phase("building", None);
    let scratch = &Scratch::create(program, settings)?;
    program.install(scratch, settings)?;
    let cargo = Cargo::new(program, scratch, settings.jobs)?.with_doctests(settings);
    let binaries = Binaries::plain(cargo.build_unmutated()?);
    let shop = Workshop::new(program, settings, scratch)?;
    let pool = Pool::new(&shop)?;
    pool.adopt_build()?;

    let mut tests = suite::list(program, &binaries.all, settings, &pool)?;
    let position = |test: &Test| {
        order
            .iter()
            .position(|name| *name == test.name)
            .unwrap_or(order.len())
    };
    tests.sort_by_cached_key(|test| (position(test), test.declared.as_ref().map(|it| it.line)));
    tests
        .iter_mut()
        .filter_map(|it| it.declared.as_mut())
        .for_each(|it| it.fresh_inputs = 0);
    progress.phase("checking", Some(tests.len()));
    let deadline = budget.map(|budget| Instant::now() + budget);
    let check_one = |test: &Test| {
        let (worker, request) = (
            &mut *pool.worker(0),
            Request::unmutated(settings, settings.seed),
        );
        let unsaved = oracle::restore(test, models.saved)?;
        let verdict = judge(worker, &binaries, test, request, deadline)?;
        let mut checked = Checked::new(test.label(), verdict);
        let fitted = test.declared.as_ref().filter(|it| it.fitted().is_some());
        if let Some(declared) = fitted.filter(|_| checked.verdict != Verdict::OverBudget) {
            checked.model = declared.fitted().cloned();
            checked.notes.extend(unsaved);
            let left = deadline.map(|it| it.saturating_duration_since(Instant::now()));
            let wall = left.map_or(request.wall, |it| {
                it.min(request.wall).max(Duration::from_millis(1))
            });
            let request = &Request { wall, ..request };
            let mut asker = Asker {
                worker,
                binaries: &binaries,
                test,
                declared,
                request,
            };
            checked.notes.extend(asker.search(models.search)?);
        }
        progress.step();
        Ok(checked)
    };
    tests.iter().map(check_one).collect()
}

fn judge(
    worker: &mut Worker<'_>,
    binaries: &Binaries,
    test: &Test,
    mut request: Request,
    deadline: Option<Instant>,
) -> Result<Verdict> {
    let left = || deadline.map(|it| it.saturating_duration_since(Instant::now()));
    if left().is_some_and(|left| left < Duration::from_millis(1)) {
        return Ok(Verdict::OverBudget);
    }
    let is_cut_short = left().is_some_and(|left| left < request.wall);
    request.wall = request.wall.min(left().unwrap_or(Duration::MAX));
    let Some(declared) = &test.declared else {
        return Ok(match worker.attempt(binaries, test, &request)?.ending {
            Ending::Passed => Verdict::Holds(Vec::new()),
            Ending::Ignored => Verdict::Skipped("is ignored"),
            Ending::OutOfTime if is_cut_short => Verdict::OverBudget,
            Ending::Failed(_, message) => {
                Verdict::Violated(format!("fails: {}", message.replace('\n', "\n      ")))
            }
            other => Verdict::Violated(other.describe()),
        });
    };
    Ok(
        match survey::survey(worker, binaries, test, declared, &request)? {
            Survey::Usable { warnings, .. } => Verdict::Holds(warnings),
            Survey::Unfinished(_) if is_cut_short => Verdict::OverBudget,
            Survey::Violated(reason) | Survey::Unfinished(reason) => Verdict::Violated(reason),
            Survey::Empty => Verdict::Skipped(survey::EMPTY),
        },
    )
}
