//! Deletes a statement.

use syn::{Expr, Stmt};

use super::Change;
use crate::Operator;
use crate::outline::Shape;
use crate::syntax::{bytes, excerpt};

pub(crate) fn statement(text: &str, statement: &Stmt, is_last: bool) -> Vec<Change> {
    // Later code needs what a `let`, an item or a block's value provides. Macros are left alone.
    let deletable = match statement {
        Stmt::Expr(Expr::Macro(_) | Expr::Verbatim(_), _) => false,
        Stmt::Expr(_, Some(_)) | Stmt::Expr(Expr::ForLoop(_) | Expr::While(_), None) => true,
        Stmt::Expr(Expr::If(choice), None) => !is_last || choice.else_branch.is_none(),
        Stmt::Expr(_, None) => !is_last,
        _ => false,
    };
    if !deletable {
        return Vec::new();
    }
    let span = bytes(statement);
    let what = format!("statement {}", excerpt(&text[span.clone()]));
    vec![
        Change::delete(Operator::Sdl, span.clone(), &what)
            .at(Shape::Statement, span)
            .in_a_copy(),
    ]
}
