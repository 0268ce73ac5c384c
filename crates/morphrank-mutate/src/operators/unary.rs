//! Deletes a unary operator.

use syn::{ExprUnary, UnOp};

use super::{Change, Node};
use crate::Operator;
use crate::syntax::bytes;

pub(super) fn deletions(node: &Node<'_>, unary: &ExprUnary) -> Vec<Change> {
    let is_complement = || {
        node.surroundings.under_bitwise_operator()
            || node
                .numbers
                .kind_of(&unary.expr)
                .is_some_and(|it| it.is_integer())
    };
    let mujava = match unary.op {
        UnOp::Neg(_) => Operator::Aodu,
        UnOp::Not(_) if is_complement() => Operator::Lod,
        UnOp::Not(_) => Operator::Cod,
        _ => return Vec::new(),
    };
    let site = node.surroundings.typed(bytes(unary));
    let delete = |operator: Operator| {
        Change::delete(operator, bytes(&unary.op), node.source(&unary.op)).within(site.clone())
    };
    vec![delete(Operator::Unary), delete(mujava)]
}
