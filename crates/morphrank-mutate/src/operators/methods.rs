//! Swaps a method for its opposite.

use syn::ExprMethodCall;

use super::{Change, Node};
use crate::Operator;
use crate::syntax::bytes;

const OPPOSITES: [(&str, &str); 19] = [
    ("min", "max"),
    ("min_by", "max_by"),
    ("min_by_key", "max_by_key"),
    ("floor", "ceil"),
    ("sin", "cos"),
    ("any", "all"),
    ("is_some", "is_none"),
    ("is_ok", "is_err"),
    ("starts_with", "ends_with"),
    ("strip_prefix", "strip_suffix"),
    ("trim_start", "trim_end"),
    ("to_lowercase", "to_uppercase"),
    ("to_ascii_lowercase", "to_ascii_uppercase"),
    ("checked_add", "checked_sub"),
    ("saturating_add", "saturating_sub"),
    ("wrapping_add", "wrapping_sub"),
    ("rotate_left", "rotate_right"),
    ("push_front", "push_back"),
    ("pop_front", "pop_back"),
];

pub(super) fn swaps(node: &Node<'_>, call: &ExprMethodCall) -> Vec<Change> {
    let both_ways = OPPOSITES.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
    let swap = |(_, new): (&str, &str)| {
        Change::replace(Operator::MethodSwap, node.text, bytes(&call.method), new)
            .within(bytes(call))
    };
    both_ways
        .filter(|(old, _)| call.method == old)
        .map(swap)
        .collect()
}
