//! Swaps one binary operator for another.

use syn::{BinOp, Expr, ExprBinary};

use super::surroundings::{is_assignment, is_comparison, is_logical, precedence};
use super::{Change, Node};
use crate::Operator;
use crate::outline::Swap;
use crate::syntax::{binds_pattern, bytes};

/// MuJava swaps every member of a group for every other.
const GROUPS: [(Operator, &[&str]); 8] = [
    (Operator::Aorb, &["+", "-", "*", "/", "%"]),
    (Operator::Asrs, &["+=", "-=", "*=", "/=", "%="]),
    (Operator::Asrs, &["&=", "|=", "^="]),
    (Operator::Asrs, &["<<=", ">>="]),
    (Operator::Ror, &["==", "!=", "<", "<=", ">", ">="]),
    (Operator::Cor, &["&&", "||"]),
    (Operator::Lor, &["&", "|", "^"]),
    (Operator::Sor, &["<<", ">>"]),
];

fn related(operator: &str) -> &'static [&'static str] {
    match operator {
        "==" => &["!="],
        "!=" => &["=="],
        "&&" => &["||"],
        "||" => &["&&"],
        "<" => &["==", ">", "<="],
        ">" => &["==", "<", ">="],
        "<=" => &[">"],
        ">=" => &["<"],
        "+" => &["-", "*"],
        "-" | "*" => &["+", "/"],
        "/" => &["%", "*"],
        "%" => &["/", "+"],
        "+=" => &["-=", "*="],
        "-=" | "*=" => &["+=", "/="],
        "/=" => &["%=", "*="],
        "%=" => &["/=", "+="],
        "<<" => &[">>"],
        ">>" => &["<<"],
        "<<=" => &[">>="],
        ">>=" => &["<<="],
        "&" => &["|", "^"],
        "|" => &["&", "^"],
        "^" => &["|", "&"],
        "&=" => &["|="],
        "|=" => &["&="],
        "^=" => &["|=", "&="],
        _ => &[],
    }
}

/// Gives all that may take the place of a binary operator, each with the operator that proposes it.
pub(crate) fn alternatives(old: &str) -> Vec<(Operator, &'static str)> {
    let mut swaps: Vec<(Operator, &str)> = Vec::new();
    swaps.extend(related(old).iter().map(|&new| (Operator::Binary, new)));
    for (operator, group) in GROUPS.into_iter().filter(|(_, group)| group.contains(&old)) {
        swaps.extend(
            group
                .iter()
                .filter(|&&new| new != old)
                .map(|&new| (operator, new)),
        );
    }
    swaps
}

pub(super) fn swaps(node: &Node<'_>, binary: &ExprBinary) -> Vec<Change> {
    let (old, whole) = (node.source(&binary.op), bytes(binary));
    let mut swaps = alternatives(old);
    swaps.retain(|&(operator, _)| node.wants(&[operator]));

    let is_let_chain = binds_pattern(node.expr);
    let is_eager = !is_logical(&binary.op) && !is_assignment(&binary.op);
    let swap = |(operator, new): (Operator, &str)| {
        let mut change = Change::replace(operator, node.text, bytes(&binary.op), new);
        let new: BinOp = syn::parse_str(new).expect("the tables hold operators");
        let (old, new) = (precedence(&binary.op), precedence(&new));
        let regrouped = node.surroundings.regrouped(whole.clone(), old, new);
        let keeps_operands =
            old == new || (regrouped.as_ref() == Some(&whole) && binds_first(binary, new));
        change.swap = (is_eager && keeps_operands).then(|| Swap {
            expression: whole.clone(),
            is_flat: is_name(&binary.left) && is_name(&binary.right),
        });
        match regrouped {
            Some(chain) if !is_let_chain => change.within(chain),
            _ => change,
        }
    };
    let mut changes: Vec<Change> = swaps.into_iter().map(swap).collect();

    let mut replace_whole = |operator: Operator, new: &str| {
        changes
            .push(Change::replace(operator, node.text, whole.clone(), new).within(whole.clone()));
    };
    if is_comparison(&binary.op) && node.wants(&[Operator::Ror]) {
        replace_whole(Operator::Ror, "true");
        replace_whole(Operator::Ror, "false");
    }
    if matches!(old, "&&" | "||") && !is_let_chain && node.wants(&[Operator::Cor]) {
        // `^` binds tighter than a comparison, so its operands need parentheses.
        let (left, right) = (node.source(&binary.left), node.source(&binary.right));
        replace_whole(Operator::Cor, &format!("({left}) ^ ({right})"));
    }
    changes
}

/// Returns whether both operands bind more tightly than an operator of this precedence.
fn binds_first(binary: &ExprBinary, new: u8) -> bool {
    let of = |operand: &Expr| match operand {
        Expr::Binary(it) => precedence(&it.op),
        _ => u8::MAX,
    };
    of(&binary.left) >= new && of(&binary.right) > new
}

fn is_name(expr: &Expr) -> bool {
    match expr {
        Expr::Path(_) | Expr::Lit(_) => true,
        Expr::Field(it) => is_name(&it.base),
        Expr::Cast(it) => is_name(&it.expr),
        Expr::Paren(it) => is_name(&it.expr),
        _ => false,
    }
}
