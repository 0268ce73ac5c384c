//! Deletes a match arm, or fixes the value of its guard.

use std::ops::Range;

use syn::{Arm, Expr, ExprMatch, Pat, Stmt};

use super::Change;
use crate::Operator;
use crate::outline::Shape;
use crate::syntax::{binds_pattern, bytes, one_line, spell};

const PANICS: [&str; 4] = ["panic", "todo", "unimplemented", "unreachable"];

pub(crate) fn arm_deletion(choice: &ExprMatch, arm: &Arm) -> Vec<Change> {
    let is_wildcard = |arm: &Arm| match &arm.pat {
        Pat::Guard(guarded) => matches!(*guarded.pat, Pat::Wild(_)),
        pattern => matches!(pattern, Pat::Wild(_)),
    };
    if matches!(arm.pat, Pat::Wild(_) | Pat::Guard(_)) || !choice.arms.iter().rev().any(is_wildcard)
    {
        return Vec::new();
    }
    let what = format!("match arm {}", spell(&arm.pat));
    let change = Change::delete(Operator::MatchArm, bytes(arm), &what);
    vec![change.at(Shape::Pattern, bytes(&arm.pat))]
}

pub(crate) fn guard(text: &str, arm: &Arm) -> Vec<Change> {
    let Pat::Guard(guarded) = &arm.pat else {
        return Vec::new();
    };
    let span = bytes(&guarded.guard);
    let fix = |value: &str| {
        let change = Change {
            description: format!(
                "replace match guard {} with {value}",
                one_line(&text[span.clone()])
            ),
            ..Change::replace(Operator::MatchGuard, text, span.clone(), value)
        };
        if binds_pattern(&guarded.guard) {
            change
        } else {
            change.within(span.clone())
        }
    };
    vec![fix("true"), fix("false")]
}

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
