//! Parses Python, and gives short ways through its tree.

use std::ops::Range;

use tree_sitter::{Node, Parser, Tree};

/// Chains of operators nest by one level each. Python itself gives up before this depth.
const MAX_DEPTH: usize = 5_000;

pub(super) fn parse(text: &str) -> Result<Tree, String> {
    // Python takes a lone carriage return for the end of a line, and the parser does not.
    if let Some((at, _)) = text
        .match_indices('\r')
        .find(|(at, _)| !text[at + 1..].starts_with('\n'))
    {
        let line = text[..at].matches('\n').count() + 1;
        return Err(format!(
            "line {line} ends in a carriage return alone; save it with line feeds"
        ));
    }
    let mut parser = Parser::new();
    let language = tree_sitter_python::LANGUAGE.into();
    parser
        .set_language(&language)
        .expect("the grammar fits the parser");
    let tree = parser
        .parse(text, None)
        .expect("nothing cancels the parser");
    let mut pending = vec![(tree.root_node(), 0)];
    while let Some((node, depth)) = pending.pop() {
        let inner = Vec::from_iter(node.children(&mut node.walk()));
        if node.has_error() && inner.iter().all(|it| !it.has_error()) {
            return Err(format!(
                "line {}: this is not Python that morphrank can read",
                line(node)
            ));
        } else if depth > MAX_DEPTH {
            return Err(format!(
                "line {}: the code nests over {MAX_DEPTH} deep",
                line(node)
            ));
        }
        pending.extend(inner.into_iter().rev().map(|it| (it, depth + 1)));
    }
    Ok(tree)
}

pub(super) fn line(node: Node<'_>) -> u32 {
    node.start_position().row as u32 + 1
}

/// Gives the named children, without comments.
pub(super) fn parts(node: Node<'_>) -> Vec<Node<'_>> {
    let mut cursor = node.walk();
    let named = node.named_children(&mut cursor);
    named.filter(|it| !it.is_extra()).collect()
}

pub(super) fn field<'t>(node: Node<'t>, name: &str) -> Option<Node<'t>> {
    node.child_by_field_name(name)
}

/// Gives a statement's bytes. The parser counts the comments after a block as a part of it, and this does not.
pub(super) fn span(node: Node<'_>) -> Range<usize> {
    let mut last = node;
    while let Some(inner) = last
        .children(&mut last.walk())
        .filter(|it| !it.is_extra())
        .last()
    {
        last = inner;
    }
    node.start_byte()..last.end_byte()
}

pub(super) fn source<'a>(node: Node<'_>, text: &'a str) -> &'a str {
    &text[node.byte_range()]
}

pub(super) fn is_string(node: Node<'_>) -> bool {
    matches!(node.kind(), "string" | "concatenated_string")
}

/// Gives the statements of a function's block that follow its docstring.
pub(super) fn after_docstring(block: Node<'_>) -> Vec<Node<'_>> {
    let mut statements = parts(block);
    let is_docstring = |it: &Node<'_>| {
        it.kind() == "expression_statement" && matches!(parts(*it)[..], [only] if is_string(only))
    };
    statements.drain(..usize::from(statements.first().is_some_and(is_docstring)));
    statements
}
