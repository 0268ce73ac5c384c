//! Proposes the changes to Python's expressions.

use tree_sitter::Node;

use super::scope::Scope;
use super::tree::{field, is_string, parts, source};
use crate::operators::{Change, alternatives};
use crate::{Operator, OperatorSet};

const OPPOSITES: [(&str, &str); 16] = [
    ("min", "max"),
    ("any", "all"),
    ("minimum", "maximum"),
    ("argmin", "argmax"),
    ("floor", "ceil"),
    ("sin", "cos"),
    ("zeros", "ones"),
    ("startswith", "endswith"),
    ("removeprefix", "removesuffix"),
    ("lstrip", "rstrip"),
    ("lower", "upper"),
    ("ljust", "rjust"),
    ("find", "rfind"),
    ("partition", "rpartition"),
    ("bisect_left", "bisect_right"),
    ("union", "intersection"),
];
/// This many of the first pairs are built-in functions too.
const BUILT_IN_OPPOSITES: usize = 2;

/// Holds what is known of the code around an expression.
pub(super) struct Place<'a> {
    pub text: &'a str,
    pub operators: &'a OperatorSet,
    /// These are the functions around it.
    pub scopes: &'a [Scope<'a>],
    pub is_in_table: bool,
}

impl Place<'_> {
    pub fn changes(&self, node: Node<'_>) -> Vec<Change> {
        match node.kind() {
            "binary_operator" | "boolean_operator" | "augmented_assignment" => self.binary(node),
            "comparison_operator" => self.comparison(node),
            "unary_operator" | "not_operator" => self.unary(node),
            "integer" | "float" | "true" | "false" if !self.is_in_table => self.literal(node),
            "call" => self.call(node),
            _ => Vec::new(),
        }
    }

    fn source(&self, node: Node<'_>) -> &str {
        source(node, self.text)
    }

    fn replace(&self, operator: Operator, node: Node<'_>, new: &str) -> Change {
        Change::replace(operator, self.text, node.byte_range(), new)
    }

    fn swaps(&self, sign: Node<'_>) -> Vec<Change> {
        let only = |mujava, new| vec![(Operator::Binary, new), (mujava, new)];
        let others = match sign.kind() {
            "in" => only(Operator::Ror, "not in"),
            "not in" => only(Operator::Ror, "in"),
            "is" => only(Operator::Ror, "is not"),
            "is not" => only(Operator::Ror, "is"),
            "and" => only(Operator::Cor, "or"),
            "or" => only(Operator::Cor, "and"),
            "**" | "@" => only(Operator::Aorb, "*"),
            "**=" | "@=" => only(Operator::Asrs, "*="),
            "//" => [alternatives("/"), only(Operator::Aorb, "/")].concat(),
            "//=" => [alternatives("/="), only(Operator::Asrs, "/=")].concat(),
            other => alternatives(other),
        };
        others
            .into_iter()
            .map(|(operator, new)| self.replace(operator, sign, new))
            .collect()
    }

    fn binary(&self, node: Node<'_>) -> Vec<Change> {
        let [Some(left), Some(sign), Some(right)] =
            ["left", "operator", "right"].map(|it| field(node, it))
        else {
            return Vec::new();
        };
        // A compiler would refuse another operator on text, on a list or in a union of types.
        let is_no_number = |it: Node<'_>| is_string(it) || matches!(it.kind(), "list" | "none");
        let is_logical = node.kind() == "boolean_operator";
        let takes_numbers = !(is_logical || is_no_number(left) || is_no_number(right));
        let mut changes = if takes_numbers || is_logical {
            self.swaps(sign)
        } else {
            Vec::new()
        };
        if self.scopes.is_empty() {
            return changes;
        }
        if is_logical && self.operators.contains(Operator::Cor) {
            let either = format!(
                "(not ({})) ^ (not ({}))",
                self.source(left),
                self.source(right)
            );
            changes.push(self.replace(Operator::Cor, node, &either));
        }
        let is_assignment = node.kind() == "augmented_assignment";
        for (deleted, kept) in [(right, left), (left, right)]
            .into_iter()
            .filter(|_| !is_assignment)
        {
            let operator = match deleted.kind() {
                "identifier" => Operator::Vdl,
                "integer" | "float" | "string" | "true" | "false" | "none" => Operator::Cdl,
                _ => Operator::Odl,
            };
            changes.extend(
                self.operators
                    .contains(operator)
                    .then(|| self.replace(operator, node, self.source(kept))),
            );
        }
        let is_bitwise = sign.kind().starts_with(['&', '|', '^', '<', '>']);
        let read = [left, right].into_iter().skip(usize::from(is_assignment));
        changes.extend(
            read.filter(|_| takes_numbers)
                .flat_map(|it| self.variable(it, is_bitwise)),
        );
        changes
    }

    fn comparison(&self, node: Node<'_>) -> Vec<Change> {
        let signs = Vec::from_iter(node.children_by_field_name("operators", &mut node.walk()));
        let mut changes = Vec::from_iter(signs.iter().flat_map(|it| self.swaps(*it)));
        changes.extend(["True", "False"].map(|it| self.replace(Operator::Ror, node, it)));
        if !self.scopes.is_empty() && signs.iter().all(|it| it.kind().starts_with(['<', '>'])) {
            changes.extend(
                parts(node)
                    .into_iter()
                    .flat_map(|it| self.variable(it, false)),
            );
        }
        changes
    }

    fn variable(&self, read: Node<'_>, is_bitwise: bool) -> Vec<Change> {
        if read.kind() != "identifier" {
            return Vec::new();
        }
        let (name, (operator, sign)) = (
            self.source(read),
            if is_bitwise {
                (Operator::Loi, '~')
            } else {
                (Operator::Aoiu, '-')
            },
        );
        vec![
            self.replace(operator, read, &format!("({sign}{name})")),
            self.replace(Operator::Aois, read, &format!("({name} + 1)")),
            self.replace(Operator::Aois, read, &format!("({name} - 1)")),
        ]
    }

    fn unary(&self, node: Node<'_>) -> Vec<Change> {
        let (Some(sign), Some(operand)) = (node.child(0), field(node, "argument")) else {
            return Vec::new();
        };
        let mujava = match sign.kind() {
            "-" => Operator::Aodu,
            "~" => Operator::Lod,
            "not" => Operator::Cod,
            _ => return Vec::new(),
        };
        // A space that stayed at the start of a statement would indent it.
        let delete = |it| Change::delete(it, sign.start_byte()..operand.start_byte(), sign.kind());
        vec![delete(Operator::Unary), delete(mujava)]
    }

    fn literal(&self, node: Node<'_>) -> Vec<Change> {
        let digits = self.source(node).replace('_', "").to_lowercase();
        let values = match node.kind() {
            "true" => vec!["False".to_owned()],
            "false" => vec!["True".to_owned()],
            "integer" => {
                let base = [("0x", 16), ("0o", 8), ("0b", 2), ("", 10)]
                    .into_iter()
                    .find(|it| digits.starts_with(it.0));
                let value = base.and_then(|(prefix, base)| {
                    u128::from_str_radix(&digits[prefix.len()..], base).ok()
                });
                let others = value
                    .into_iter()
                    .flat_map(|it| [it.checked_add(1), Some(0)])
                    .flatten();
                others
                    .filter(|it| Some(*it) != value)
                    .map(|it| it.to_string())
                    .collect()
            }
            _ => {
                let value = digits.parse::<f64>().ok();
                let others = value.into_iter().flat_map(|it| [it + 1.0, 0.0]);
                others
                    .filter(|it| it.is_finite() && Some(*it) != value)
                    .map(|it| format!("{it:?}"))
                    .collect()
            }
        };
        values
            .iter()
            .map(|it| self.replace(Operator::Literal, node, it))
            .collect()
    }

    fn call(&self, node: Node<'_>) -> Vec<Change> {
        let Some(callee) = field(node, "function") else {
            return Vec::new();
        };
        let (name, pairs) = match field(callee, "attribute") {
            Some(method) => (method, &OPPOSITES[..]),
            None if self.source(callee) == "range" => return self.range(node),
            None => (callee, &OPPOSITES[..BUILT_IN_OPPOSITES]),
        };
        let is_hidden =
            |it: &str| name == callee && self.scopes.iter().any(|scope| scope.binds(it));
        let both_ways = pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
        let swaps = both_ways
            .filter(|&(old, new)| old == self.source(name) && !is_hidden(old) && !is_hidden(new));
        swaps
            .map(|(_, new)| self.replace(Operator::MethodSwap, name, new))
            .collect()
    }

    /// Takes the end into a range that counts up by one.
    fn range(&self, call: Node<'_>) -> Vec<Change> {
        let list = field(call, "arguments").filter(|it| it.kind() == "argument_list");
        let ([end] | [_, end]) = list.map(parts).unwrap_or_default()[..] else {
            return Vec::new();
        };
        let new = match end.kind() {
            "identifier" | "attribute" | "call" | "subscript" => {
                format!("{} + 1", self.source(end))
            }
            "binary_operator" => format!("({}) + 1", self.source(end)),
            _ => return Vec::new(),
        };
        vec![self.replace(Operator::RangeBound, end, &new)]
    }
}
