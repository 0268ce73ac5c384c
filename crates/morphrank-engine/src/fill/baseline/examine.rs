//! Finds whether one relation is usable, what it needs, what it reaches and what it costs.

use std::collections::HashSet;

use crate::Result;
use crate::backend::{
    Attempt, Confinement, Ending, Limits, Placement, Recording, Relation, RelationKind, Request,
    Survey, Worker,
};
use crate::fill::column::Needs;
use crate::fill::plan::RunPlan;
use crate::process::share_out;

/// A relation runs this many more times with other random numbers, in case it passes by luck.
const OTHER_DRAWS: u64 = 3;
/// A relation that burns more than this is too slow for the other draws.
const QUICK_FUEL: u64 = 2_000_000;
const FAILED_AT_FIRST: &str = "it failed in its first runs, and passed in later ones";

pub(super) enum Finding {
    Passes {
        unmutated: Attempt,
        unstable: bool,
    },
    /// It passed once, and reached no chosen mutant.
    Idle(Attempt),
    Flaky(Attempt),
    NeverPassed(Attempt),
    Surveyed(Survey),
}

impl Finding {
    fn passes(&self) -> bool {
        matches!(
            self,
            Self::Passes { .. } | Self::Idle(_) | Self::Surveyed(Survey::Usable { .. })
        )
    }

    pub fn always_fails(&self) -> bool {
        match self {
            Self::NeverPassed(attempt) => !matches!(
                attempt.ending,
                Ending::Ignored | Ending::EnvironmentBroken(_)
            ),
            Self::Surveyed(survey) => !matches!(survey, Survey::Usable { .. } | Survey::Empty),
            Self::Passes { .. } | Self::Idle(_) | Self::Flaky(_) => false,
        }
    }

    fn may_have_overflowed(&self) -> bool {
        match self {
            Self::NeverPassed(attempt) | Self::Flaky(attempt) => attempt.may_have_overflowed,
            Self::Surveyed(survey) => matches!(survey, Survey::Overflowed(_)),
            Self::Passes { .. } | Self::Idle(_) => false,
        }
    }
}

/// Holds the sites at which the chosen mutants lie. It is `None` if any relation may matter to one.
pub(super) struct Wanted(Option<HashSet<u32>>);

impl Wanted {
    pub fn new(plan: RunPlan<'_>, site: impl Fn(usize, &Placement) -> Option<u32>) -> Self {
        let sites = plan
            .built
            .running()
            .map(|(mutant, placement)| site(mutant, placement));
        Self(
            sites
                .collect::<Option<_>>()
                .filter(|_| plan.description.is_narrowed),
        )
    }

    pub fn is_missed_by(&self, reach: &[u32]) -> bool {
        (self.0.as_ref()).is_some_and(|sites| reach.iter().all(|it| !sites.contains(it)))
    }
}

/// Examines a relation confined and on a stack of the plain size, and gives it more only if it fails.
pub(super) fn find_needs(
    worker: &mut dyn Worker,
    relation: &Relation,
    request: Request,
    (plan, wanted): (RunPlan<'_>, &Wanted),
) -> Result<(Finding, Needs)> {
    let mut examine = |needs: Needs| match relation.kind {
        RelationKind::Declared { .. } => worker
            .survey(relation.id, &needs.applied_to(request), true)
            .map(Finding::Surveyed),
        _ => run_twice(worker, relation, &needs.applied_to(request), wanted),
    };
    let mut needs = Needs {
        stack_shift: 0,
        confinement: match plan.options.cells.no_confine {
            true => Confinement::Off,
            false => Confinement::On,
        },
    };
    let has_switches = plan.built.optimising_cost.is_some();
    loop {
        let finding = examine(needs)?;
        if finding.may_have_overflowed()
            && has_switches
            && needs.stack_shift < Limits::LARGE_STACK_SHIFT
        {
            needs.stack_shift += 1;
        } else if finding.always_fails() && needs.confinement == Confinement::On {
            needs.confinement = Confinement::Lifted;
        } else if finding.passes() && needs.confinement == Confinement::Lifted {
            // A relation that failed by chance must not lose its confinement.
            let confined = Needs {
                confinement: Confinement::On,
                ..needs
            };
            return Ok(match examine(confined)? {
                again if again.always_fails() => (finding, needs),
                Finding::Passes { unmutated, .. } => (
                    Finding::Flaky(Attempt {
                        summary: Some(FAILED_AT_FIRST.to_owned()),
                        ..unmutated
                    }),
                    confined,
                ),
                Finding::Surveyed(Survey::Usable { .. }) => (finding, needs),
                other => (other, confined),
            });
        } else {
            return Ok((finding, needs));
        }
    }
}

fn run_twice(
    worker: &mut dyn Worker,
    relation: &Relation,
    request: &Request,
    wanted: &Wanted,
) -> Result<Finding> {
    let mut first = worker.run(relation.id, request)?;
    if matches!(
        first.ending,
        Ending::Ignored | Ending::OutOfTime | Ending::EnvironmentBroken(_)
    ) {
        return Ok(Finding::NeverPassed(first));
    } else if first.passed() && wanted.is_missed_by(&first.reach) {
        return Ok(Finding::Idle(first));
    }
    let second = worker.run(relation.id, request)?;
    match (first.passed(), second.passed()) {
        (true, true) => {}
        (true, false) => return Ok(Finding::Flaky(second)),
        (false, true) => return Ok(Finding::Flaky(first)),
        (false, false) => return Ok(Finding::NeverPassed(first)),
    }
    let unstable = first.reach != second.reach;
    if (&first.trace, first.fuel) != (&second.trace, second.fuel) {
        first.trace = None;
    }
    first.reach.extend(second.reach);
    first.reach.sort_unstable();
    first.reach.dedup();
    first.fuel = first.fuel.max(second.fuel);
    first.times.wall = first.times.wall.min(second.times.wall);
    first.sharing = first.sharing.max(second.sharing);
    Ok(Finding::Passes {
        unmutated: first,
        unstable,
    })
}

/// The runs of one relation are neighbours, so they overlap as its cells will.
pub(super) fn try_other_draws(
    workers: &mut [Box<dyn Worker + '_>],
    relations: &[Relation],
    findings: &mut [(Finding, Needs)],
    request: Request,
) -> Result<()> {
    let is_quick = |&at: &usize| matches!(&findings[at].0, Finding::Passes { unmutated, .. } if unmutated.fuel <= QUICK_FUEL);
    let quick = (0..findings.len()).filter(is_quick);
    let runs = Vec::from_iter(quick.flat_map(|at| (1..=OTHER_DRAWS).map(move |draw| (at, draw))));
    let attempts = share_out(workers, &runs, |worker, &(at, draw)| {
        let other = Request {
            entropy: request.entropy.wrapping_add(draw),
            recording: Recording::Nothing,
            ..findings[at].1.applied_to(request)
        };
        worker.run(relations[at].id, &other)
    })?;
    for ((at, _), attempt) in runs.into_iter().zip(attempts) {
        match &mut findings[at].0 {
            Finding::Passes { unmutated, .. } if attempt.passed() => {
                unmutated.sharing = unmutated.sharing.max(attempt.sharing);
            }
            finding @ Finding::Passes { .. } => *finding = Finding::Flaky(attempt),
            _ => {}
        }
    }
    Ok(())
}
