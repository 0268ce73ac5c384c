//! Makes the shared build without the relations that need not run.

use std::collections::HashMap;

use super::chosen_relations;
use super::kept::{self, KeptReach};
use crate::Result;
use crate::backend::{Backend, Built};
use crate::fill::plan::RunPlan;

/// A relation stays out of the build only if its kept reach holds, so no cell can depend on that.
///
/// `plan` is what is known before the build.
pub(crate) fn build_needed(backend: &mut dyn Backend, plan: RunPlan<'_>) -> Result<Built> {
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
        if recalls_unbuilt(
            backend,
            RunPlan {
                built: &built,
                fingerprint,
                ..plan
            },
        )? {
            log::info!("the relations that reach no chosen mutant are not all built");
            return Ok(built);
        }
        log::info!("the kept reach no longer holds, so all relations are built");
        backend.leave_nothing_out();
    }
    backend.build(plan.progress)
}

fn recalls_unbuilt(backend: &mut dyn Backend, plan: RunPlan<'_>) -> Result<bool> {
    let relations = chosen_relations(backend, plan.options)?;
    let Some(unbuilt) = backend.unbuilt_relations() else {
        return Ok(false);
    };
    let kept = KeptReach::open(backend, plan, &relations, plan.options.seed)?;
    let mut unbuilt = relations.iter().filter(|it| unbuilt.contains(&it.id));
    Ok(kept.is_some_and(|kept| unbuilt.all(|it| kept.recall(it).is_some())))
}
