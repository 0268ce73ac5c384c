//! Checks early the mutants that delete the last arm that gives a `match` a value.
//!
//! Such a mutant mostly leaves a variable without a type, and rustc reports only one such error for
//! each body. The first build therefore also has each of them in a function of its own.

use std::ops::Range;

use syn::{Expr, ExprMatch, Stmt};

use crate::plan::Placement;
use crate::render::Zone;
use crate::syntax::bytes;
use crate::{CompileError, Operator, Plan};

const PANICS: [&str; 4] = ["panic", "todo", "unimplemented", "unreachable"];

/// Gives the span of the arm that has a value, if all the others seem to leave.
pub(crate) fn last_arm(choice: &ExprMatch) -> Option<Range<usize>> {
    let mut with_value = choice.arms.iter().filter(|it| !leaves(&it.body));
    let first = with_value.next().map(bytes);
    first.filter(|_| with_value.next().is_none())
}

fn leaves(expr: &Expr) -> bool {
    let panics = |call: &syn::Macro| PANICS.iter().any(|it| call.path.is_ident(it));
    match expr {
        Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => true,
        Expr::Macro(it) => panics(&it.mac),
        Expr::Block(it) => match it.block.stmts.last() {
            Some(Stmt::Expr(last, _)) => leaves(last),
            Some(Stmt::Macro(it)) => panics(&it.mac),
            _ => false,
        },
        _ => false,
    }
}

impl Plan<'_> {
    /// Tells whether the next build has this member of `function` in a function of its own too.
    pub(crate) fn is_checked_apart(&self, function: usize, mutant: usize) -> bool {
        let mutation = &self.sources.mutations[mutant];
        self.checks_apart
            && mutation.operator == Operator::MatchArm
            && matches!(self.placements[mutant], Placement::Copy { .. })
            && (self.function(function).last_arms).contains(&mutation.mutant.span)
    }

    /// Takes the errors in those functions out of `blamed`. Only a missing type counts, and the mutant's
    /// usual copy shows any other error. It tells whether they may have failed the build.
    pub(crate) fn learn_from_checks_apart(
        &mut self,
        blamed: &mut Vec<(&CompileError, Option<(Zone, bool)>)>,
    ) -> bool {
        let has_some = |function: usize| {
            (self.members[function].iter()).any(|&it| self.is_checked_apart(function, it))
        };
        let may_have_failed = !blamed.is_empty() && (0..self.function_count()).any(has_some);
        blamed.retain(|&(error, zone)| {
            let Some((Zone::Apart(mutant), is_primary)) = zone else {
                return true;
            };
            if is_primary && error.code.as_deref() == Some("E0282") {
                self.placements[mutant] = Placement::Unviable(error.message.clone());
            }
            false
        });
        self.checks_apart = false;
        may_have_failed
    }
}
