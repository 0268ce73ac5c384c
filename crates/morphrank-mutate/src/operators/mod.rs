//! Holds the operators. Each file looks at one kind of node and proposes changes to it.

mod arms;
mod binary;
mod control;
mod fields;
mod fn_value;
mod literals;
mod methods;
mod numbers;
mod operands;
mod statements;
mod surroundings;
mod unary;
mod variables;

use std::ops::Range;

use syn::Expr;

pub(crate) use arms::{arm_deletion, guard, last_arm};
pub(crate) use binary::alternatives;
pub(crate) use fields::field_deletion;
pub(crate) use fn_value::fn_value;
pub(crate) use numbers::{Numbers, is_number_type};
pub(crate) use statements::statement;
pub(crate) use surroundings::{Surroundings, is_assignment, is_comparison, is_logical};

use crate::outline::{Shape, Site, Swap};
use crate::syntax::{bytes, excerpt};
use crate::{Operator, OperatorSet};

/// This is one edit that an operator proposes.
pub(crate) struct Change {
    pub operator: Operator,
    pub span: Range<usize>,
    pub replacement: String,
    pub description: String,
    /// There is no site if only a copy of the whole body can hold the edit. The mutant's id rests
    /// on this site, and its switch may be wider.
    pub site: Option<Site>,
    /// rustc is likely to refuse the edit beside the original.
    pub prefers_copy: bool,
    /// This operand takes the place of the whole expression.
    pub kept: Option<Range<usize>>,
    /// The edit changes the expression's type, but nothing takes a type from that.
    pub is_consumed: bool,
    pub swap: Option<Swap>,
}

impl Change {
    pub fn replace(operator: Operator, text: &str, span: Range<usize>, replacement: &str) -> Self {
        let old = excerpt(&text[span.clone()]);
        Self {
            description: format!("replace {old} with {}", excerpt(replacement)),
            replacement: replacement.to_owned(),
            ..Self::delete(operator, span, "")
        }
    }

    pub fn delete(operator: Operator, span: Range<usize>, what: &str) -> Self {
        Self {
            operator,
            span,
            replacement: String::new(),
            description: format!("delete {what}"),
            site: None,
            prefers_copy: false,
            kept: None,
            is_consumed: false,
            swap: None,
        }
    }

    fn at(self, shape: Shape, span: Range<usize>) -> Self {
        let site = Some(Site { span, shape });
        Self { site, ..self }
    }

    fn within(self, expression: Range<usize>) -> Self {
        self.at(Shape::Expression, expression)
    }

    fn in_a_copy(self) -> Self {
        let prefers_copy = true;
        Self {
            prefers_copy,
            ..self
        }
    }

    /// Pads the replacement where it would fuse with a neighbour: `a-*b` must not become `a/*b`.
    pub fn keep_tokens_apart(&mut self, text: &str) {
        let fuse = |left: Option<char>, right: Option<char>| {
            let both = |test: fn(char) -> bool| left.is_some_and(test) && right.is_some_and(test);
            both(|it| it.is_alphanumeric() || it == '_') || both(|it| "+-*/%^!&|<>=.".contains(it))
        };
        let before = text[..self.span.start].chars().next_back();
        let after = text[self.span.end..].chars().next();
        if fuse(self.replacement.chars().next_back().or(before), after) {
            self.replacement.push(' ');
        }
        if fuse(before, self.replacement.chars().next()) {
            self.replacement.insert(0, ' ');
        }
    }
}

/// This is an expression, with what the walk knows about it.
pub(crate) struct Node<'a> {
    pub expr: &'a Expr,
    pub text: &'a str,
    pub surroundings: &'a Surroundings,
    pub numbers: &'a Numbers,
    pub at_run_time: bool,
    pub operators: &'a OperatorSet,
}

impl Node<'_> {
    fn source(&self, node: &impl syn::spanned::Spanned) -> &str {
        &self.text[bytes(node)]
    }

    /// Returns whether any of `operators` is on, so that costly work can be skipped if none is.
    fn wants(&self, operators: &[Operator]) -> bool {
        operators.iter().any(|&it| self.operators.contains(it))
    }
}

pub(crate) fn expression(node: &Node<'_>) -> Vec<Change> {
    let mut changes = match node.expr {
        Expr::Binary(it) => binary::swaps(node, it),
        Expr::Unary(it) => unary::deletions(node, it),
        _ => Vec::new(),
    };
    // Outside run-time code each mutant costs a build, so only operator swaps go there.
    if node.at_run_time {
        changes.extend(match node.expr {
            Expr::Binary(it) => operands::deletions(node, it),
            Expr::Lit(it) => literals::changes(node, it),
            Expr::MethodCall(it) => methods::swaps(node, it),
            _ => control::changes(node),
        });
        changes.extend(variables::insertions(node));
    }
    changes
}
