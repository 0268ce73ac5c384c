//! Makes the shared build without the relations that need not run.

use std::collections::HashMap;

use super::chosen_relations;
use super::kept::{self, KeptReach};
use crate::Result;
use crate::backend::{Backend, Built, Relation};
use crate::fill::plan::RunPlan;

/// A relation stays out of the build only if its kept reach holds, so no cell can depend on that.
///
/// `plan` is what is known before the build. The chosen relations are given too, if they had to be listed.
pub(crate) fn build_needed(
    backend: &mut dyn Backend,
    plan: RunPlan<'_>,
) -> Result<(Built, Option<Vec<Relation>>)> {
    let options = plan.options;
    // Each further draw runs every relation.
    let may_leave_out =
        plan.description.is_narrowed && options.repeats <= 1 && kept::may_recall(options);
    let rows = match plan.store.filter(|_| may_leave_out) {
        Some(store) => kept::rows(store)?,
        None => HashMap::new(),
    };
    let entered = HashMap::from_iter(rows.iter().map(|(name, it)| (&**name, &*it.detours)));
    if !entered.is_empty() && backend.leave_out_idle(&entered) {
        let built = backend.build(plan.progress)?;
        let fingerprint = &plan.fingerprint.clone().with_late(&built.inputs);
        let plan = RunPlan {
            built: &built,
            fingerprint,
            ..plan
        };
        let relations = chosen_relations(backend, options)?;
        if recalls_unbuilt(backend, plan, &relations)? {
            log::info!("the relations that reach no chosen mutant are not all built");
            return Ok((built, Some(relations)));
        }
        log::info!("the kept reach no longer holds, so all relations are built");
        backend.leave_nothing_out();
    }
    Ok((backend.build(plan.progress)?, None))
}

fn recalls_unbuilt(
    backend: &dyn Backend,
    plan: RunPlan<'_>,
    relations: &[Relation],
) -> Result<bool> {
    let Some(unbuilt) = backend.unbuilt_relations() else {
        return Ok(false);
    };
    let kept = KeptReach::open(backend, plan, relations, plan.options.seed)?;
    let mut unbuilt = relations.iter().filter(|it| unbuilt.contains(&it.id));
    Ok(kept.is_some_and(|kept| unbuilt.all(|it| kept.recall(it).is_some())))
}
