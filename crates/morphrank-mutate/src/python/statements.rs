//! Proposes the changes to Python's statements and to whole bodies.

use tree_sitter::Node;

use super::tree::{field, is_string, parts, source, span};
use crate::Operator;
use crate::operators::Change;
use crate::syntax::{excerpt, one_line};

/// These conditions ask how the module is used, which is the same in every test.
pub(super) fn is_fixed(condition: Node<'_>, text: &str) -> bool {
    let code = source(condition, text);
    code.ends_with("TYPE_CHECKING") || code.starts_with("__name__")
}

pub(super) fn deletion(node: Node<'_>, text: &str, is_last_of_function: bool) -> Vec<Change> {
    let is_deletable = match (node.kind(), &parts(node)[..]) {
        ("expression_statement", [only]) => {
            let is_annotation = only.kind() == "assignment" && field(*only, "right").is_none();
            !(is_annotation || is_string(*only) || only.kind() == "ellipsis")
        }
        // Without the last one, the function gives `None`, which is the business of `fn-value`.
        ("return_statement", _) => !is_last_of_function,
        ("raise_statement" | "delete_statement" | "break_statement" | "continue_statement", _) => {
            true
        }
        ("if_statement" | "for_statement" | "while_statement", _) => true,
        _ => false,
    };
    let delete = || Change {
        replacement: "pass".to_owned(),
        ..Change::delete(
            Operator::Sdl,
            span(node),
            &format!("statement {}", excerpt(&text[span(node)])),
        )
    };
    Vec::from_iter(is_deletable.then(delete))
}

pub(super) fn changes(node: Node<'_>, text: &str, is_in_function: bool) -> Vec<Change> {
    let swap = |new| {
        vec![Change::replace(
            Operator::LoopControl,
            text,
            node.byte_range(),
            new,
        )]
    };
    match node.kind() {
        "if_statement" | "elif_clause" | "while_statement" => {
            negation(field(node, "condition"), text)
        }
        "conditional_expression" => negation(parts(node).get(1).copied(), text),
        "break_statement" => swap("continue"),
        "continue_statement" => swap("break"),
        "match_statement" if is_in_function => arm_deletions(node, text),
        "case_clause" => guards(node, text),
        _ => Vec::new(),
    }
}

fn negation(condition: Option<Node<'_>>, text: &str) -> Vec<Change> {
    // Other operators negate these.
    let is_open = |it: &Node<'_>| {
        !matches!(it.kind(), "not_operator" | "true" | "false") && !is_fixed(*it, text)
    };
    let negate = |it: Node<'_>| {
        Change::replace(
            Operator::Coi,
            text,
            it.byte_range(),
            &format!("not ({})", source(it, text)),
        )
    };
    Vec::from_iter(condition.filter(is_open).map(negate))
}

fn arm_deletions(choice: Node<'_>, text: &str) -> Vec<Change> {
    let arms = field(choice, "body").map(parts).unwrap_or_default();
    let pattern = |arm: Node<'_>| {
        let patterns = parts(arm)
            .into_iter()
            .filter(|it| it.kind() == "case_pattern");
        Vec::from_iter(patterns.map(|it| one_line(source(it, text)))).join(", ")
    };
    let has_wildcard = arms.last().is_some_and(|it| pattern(*it) == "_");
    let deletable = arms
        .windows(2)
        .filter(|it| has_wildcard && field(it[0], "guard").is_none());
    let delete = |pair: &[Node<'_>]| {
        let span = pair[0].start_byte()..pair[1].start_byte();
        Change::delete(
            Operator::MatchArm,
            span,
            &format!("match arm {}", pattern(pair[0])),
        )
    };
    deletable.map(delete).collect()
}

fn guards(arm: Node<'_>, text: &str) -> Vec<Change> {
    let guards = field(arm, "guard").map(parts).unwrap_or_default();
    let fix = |guard: Node<'_>| {
        ["True", "False"].map(|value| Change {
            description: format!(
                "replace match guard {} with {value}",
                excerpt(source(guard, text))
            ),
            ..Change::replace(Operator::MatchGuard, text, guard.byte_range(), value)
        })
    };
    guards.into_iter().flat_map(fix).collect()
}

/// Replaces a body with values of the type that the function says it gives, or else with `None`.
pub(super) fn values(
    function: Node<'_>,
    body: &[Node<'_>],
    text: &str,
    name: &str,
    is_generator: bool,
) -> Vec<Change> {
    let span = body[0].start_byte()..span(function).end;
    let old = &text[span.clone()];
    if ["pass", "...", "return"].contains(&old)
        || (body.len() == 1 && old.starts_with("raise NotImplementedError"))
    {
        return Vec::new();
    }
    let annotation = field(function, "return_type").map(|it| one_line(source(it, text)));
    let bare = annotation
        .as_deref()
        .unwrap_or_default()
        .trim_matches(['"', '\'']);
    let container = bare.split('[').next().and_then(|it| it.rsplit('.').next());
    let values: &[&str] = match container.unwrap_or_default() {
        _ if is_generator => &["an empty generator"],
        _ if bare.ends_with("None") => &["None"],
        "bool" => &["True", "False"],
        "int" => &["0", "1", "-1"],
        "float" => &["0.0", "1.0", "-1.0"],
        "str" => &["\"\"", "\"xyzzy\""],
        "bytes" => &["b\"\"", "b\"xyzzy\""],
        "list" | "List" | "Sequence" | "Iterable" => &["[]"],
        "dict" | "Dict" | "Mapping" => &["{}"],
        "tuple" | "Tuple" => &["()"],
        _ => &["None"],
    };
    let arrow = annotation
        .as_ref()
        .map(|it| format!(" -> {it}"))
        .unwrap_or_default();
    let change = |value: &&str| {
        let new = if is_generator {
            "return; yield".to_owned()
        } else {
            format!("return {value}")
        };
        (new != old).then(|| Change {
            description: format!("replace {name}{arrow} with {value}"),
            ..Change::replace(Operator::FnValue, text, span.clone(), &new)
        })
    };
    values.iter().filter_map(change).collect()
}
