//! Runs the relations unmutated, and gives each a column or a reason why it has none.

mod examine;
mod kept;
mod needed;

use morphrank_matrix::Excluded;

use self::examine::{Finding, Wanted, find_needs, try_other_draws};
use self::kept::KeptReach;
pub(crate) use self::needed::build_needed;
use super::column::{Column, Needs};
use super::plan::RunPlan;
use crate::backend::{
    Attempt, Backend, Build, Confinement, Description, Ending, Recording, Relation, Request, Survey,
};
use crate::config::options::Options;
use crate::process::share_out;
use crate::{Error, Result};

const MOST_LISTED: usize = 10;

/// Tells of the relations that get no column.
#[derive(Default)]
pub(crate) struct Baseline {
    pub excluded: Vec<Excluded>,
    /// These relations never passed. The switches may be the cause.
    failing: Vec<(Relation, Attempt)>,
    ignored: usize,
    pub warnings: Vec<String>,
}

/// Lists the relations that `--relation` leaves, in the backend's order.
pub(crate) fn chosen_relations(
    backend: &mut dyn Backend,
    options: &Options,
) -> Result<Vec<Relation>> {
    let mut relations = backend.relations()?;
    let example = relations.first().map(|it| it.name.clone());
    let patterns = &options.relations;
    relations.retain(|own| patterns.is_empty() || patterns.iter().any(|it| it.is_match(&own.name)));
    match example.filter(|_| relations.is_empty()) {
        None => Ok(relations),
        Some(example) => Err(Error::Input(format!(
            "--relation matches no relation; their names look like `{example}`"
        ))),
    }
}

/// Gives the columns, sorted by name, and what became of the other relations. It lists the relations,
/// unless they are `listed` already.
pub(super) fn measure(
    backend: &mut dyn Backend,
    plan: RunPlan<'_>,
    seed: u64,
    listed: Option<Vec<Relation>>,
) -> Result<(Vec<Column>, Baseline)> {
    let RunPlan {
        options, progress, ..
    } = plan;
    let mut relations = listed.map_or_else(|| chosen_relations(backend, options), Ok)?;
    relations.sort_by(|a, b| a.name.cmp(&b.name));
    progress.phase("running unmutated", Some(relations.len()));
    let kept = KeptReach::open(backend, plan, &relations, seed)?;
    let wanted = Wanted::new(plan, |mutant, placement| {
        plan.built.site_of(mutant, placement)
    });
    let mut workers = backend.workers(Build::Shared)?;
    let request = Request {
        recording: Recording::AllSites,
        ..Request::unmutated(&options.cells, seed)
    };
    let mut findings = share_out(&mut workers, &relations, |worker, relation| {
        let known = kept.as_ref().and_then(|it| it.recall(relation)).map(Ok);
        let found =
            known.unwrap_or_else(|| find_needs(&mut **worker, relation, request, (plan, &wanted)));
        found.inspect(|_| progress.step())
    })?;
    // A test may load a dependency while it runs, which no build can show.
    let failing = Vec::from_iter((0..findings.len()).filter(|&at| findings[at].0.always_fails()));
    if !failing.is_empty() {
        drop(workers);
        let has_more = backend.build_all_dependencies()?;
        workers = backend.workers(Build::Shared)?;
        if has_more {
            let again = share_out(&mut workers, &failing, |worker, &at| {
                find_needs(&mut **worker, &relations[at], request, (plan, &wanted))
            })?;
            for (at, finding) in failing.into_iter().zip(again) {
                findings[at] = finding;
            }
        }
    }
    try_other_draws(&mut workers, &relations, &mut findings, request)?;
    drop(workers);

    let (mut columns, mut baseline) = (Vec::new(), Baseline::default());
    for (relation, (finding, needs)) in relations.into_iter().zip(findings) {
        columns.extend(baseline.add(relation, finding, (seed, needs), plan.description));
    }
    kept.map(|it| it.update(backend, &columns)).transpose()?;
    baseline.warnings.extend(warn_of_unconfined(&columns));
    for column in &columns {
        let (label, Attempt { fuel, times, .. }) = (column.relation.label(), &column.unmutated);
        let sites = column.unmutated.reach.len();
        let unstable = if column.unstable { ", which vary" } else { "" };
        let serial = if column.is_idle {
            "; it reaches no chosen mutant"
        } else if column.runs_serially() {
            "; it runs serially"
        } else {
            ""
        };
        log::info!(
            "{label} passes in {:.1?}, burns {fuel} fuel and reaches {sites} sites{unstable}{serial}",
            times.wall
        );
    }
    Ok((columns, baseline))
}

fn warn_of_unconfined(columns: &[Column]) -> Option<String> {
    let lifted = columns
        .iter()
        .filter(|it| it.needs.confinement == Confinement::Lifted);
    let labels = Vec::from_iter(lifted.map(|it| it.relation.label()));
    let more = match labels.len().saturating_sub(MOST_LISTED) {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    let warning = format!(
        "these relations pass only if they may write outside the copy, so they run unconfined and one at a time, \
         and their mutants can write wherever you can: {}{more}. \
         List the folders that they write to in `writable` under [confine] in morphrank.toml",
        labels[..labels.len().min(MOST_LISTED)].join(", ")
    );
    (!labels.is_empty())
        .then_some(warning)
        .inspect(|it| log::warn!("{it}"))
}

impl Baseline {
    fn add(
        &mut self,
        relation: Relation,
        finding: Finding,
        (seed, needs): (u64, Needs),
        description: &Description,
    ) -> Option<Column> {
        match finding {
            Finding::Passes {
                unmutated,
                unstable,
            } => {
                let mut column = Column::new(relation, seed, needs, unmutated);
                column.unstable = unstable;
                return Some(column);
            }
            Finding::Idle(unmutated) => {
                let mut column = Column::new(relation, seed, needs, unmutated);
                column.is_idle = true;
                return Some(column);
            }
            Finding::Surveyed(Survey::Usable {
                unmutated,
                cases,
                warnings,
            }) => {
                self.warnings.extend(warnings);
                let mut column = Column::new(relation, seed, needs, *unmutated);
                column.cases = *cases;
                return Some(column);
            }
            Finding::Surveyed(
                Survey::Violated(reason) | Survey::Overflowed(reason) | Survey::Unfinished(reason),
            ) => {
                self.exclude(&relation, reason);
            }
            Finding::Surveyed(Survey::Empty) => self.exclude(&relation, Survey::EMPTY.to_owned()),
            Finding::Flaky(failure) => self.exclude(&relation, description.flaky(&failure)),
            Finding::NeverPassed(it) if it.ending == Ending::Ignored => self.ignored += 1,
            // The cause is known, so a plain build would only cost time.
            Finding::NeverPassed(Attempt {
                ending: Ending::EnvironmentBroken(cause),
                ..
            }) => self.exclude(&relation, format!("cannot be run: {cause}")),
            Finding::NeverPassed(failure) => self.failing.push((relation, failure)),
        }
        None
    }

    pub(super) fn exclude(&mut self, relation: &Relation, reason: String) {
        let name = relation.label();
        log::info!("{name} is excluded: it {reason}");
        let at = self.excluded.partition_point(|it| it.name <= name);
        self.excluded.insert(at, Excluded { name, reason });
    }

    /// Excludes the relations that never passed. A plain build tells those that fail anyway from
    /// those that the switches disturb.
    pub(super) fn explain_failures(
        &mut self,
        backend: &mut dyn Backend,
        plan: RunPlan<'_>,
        seed: u64,
    ) -> Result<()> {
        let failing = std::mem::take(&mut self.failing);
        if failing.is_empty() {
            return Ok(());
        }
        plan.progress.phase("confirming failures", None);
        let request = &Request::unmutated(&plan.options.cells, seed);
        let workers = &mut backend.workers(Build::Plain)?;
        let plain = share_out(workers, &failing, |worker, it| worker.run(it.0.id, request))?;
        for ((relation, failure), plain) in failing.iter().zip(plain) {
            let reason = if !plain.passed() {
                format!("fails on the unmutated program: {}", plain.describe())
            } else if plan.built.optimising_cost.is_none() && !plan.built.has_probes {
                plan.description.flaky(failure)
            } else {
                format!(
                    "passes in a plain build, but not with the mutants compiled in (--no-switch keeps it, slowly): {}",
                    failure.describe()
                )
            };
            self.exclude(relation, reason);
        }
        Ok(())
    }

    pub(super) fn no_usable_relation(&self) -> Error {
        let mut message =
            "no relation passes on the unmutated program; correct the program or these relations:"
                .to_owned();
        for Excluded { name, reason } in self.excluded.iter().take(MOST_LISTED) {
            message += &format!("\n  {name} {reason}");
        }
        if self.ignored > 0 {
            message += &format!(
                "\n  ignored or skipped tests: {}; in Rust, add `-- --include-ignored` to run them",
                self.ignored
            );
        }
        Error::NoUsableRelation(message)
    }
}
