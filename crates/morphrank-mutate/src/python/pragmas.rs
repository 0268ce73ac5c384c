//! Reads the comments that keep lines from being mutated.

use std::collections::HashSet;

use tree_sitter::Node;

use super::tree::{field, line, source};

/// A pragma covers its line, and the whole of a simple statement, function or class that starts there.
/// With `block` it covers any statement that starts there, and `start` and `end` enclose lines.
pub(super) fn skipped_lines(root: Node<'_>, text: &str) -> HashSet<u32> {
    let (mut marked, mut blocks, mut opened) = (HashSet::new(), HashSet::new(), None);
    let (mut pending, mut statements) = (vec![root], Vec::new());
    while let Some(node) = pending.pop() {
        let inner = Vec::from_iter(node.named_children(&mut node.walk()));
        if matches!(node.kind(), "module" | "block" | "decorated_definition") {
            statements.extend(inner.iter().filter(|it| !it.is_extra()).copied());
        }
        pending.extend(inner.into_iter().rev());
        let comment = (node.kind() == "comment").then(|| source(node, text).to_lowercase());
        let words = comment
            .as_ref()
            .and_then(|it| it.split_once("pragma:")?.1.split_once("no mutate"));
        let Some((_, rest)) = words else { continue };
        marked.insert(line(node));
        match rest
            .split(|it: char| !it.is_alphabetic())
            .find(|it| !it.is_empty())
        {
            Some("block") => drop(blocks.insert(line(node))),
            Some("start") => opened = opened.or(Some(line(node))),
            Some("end") => marked.extend(opened.take().into_iter().flat_map(|it| it..line(node))),
            _ => {}
        }
    }
    marked.extend(opened.into_iter().flat_map(|it| it..=last_line(root)));
    let is_covered = |it: &&Node<'_>| {
        let has_block = ["body", "consequence", "definition"]
            .iter()
            .any(|name| field(**it, name).is_some());
        let is_whole =
            matches!(it.kind(), "function_definition" | "class_definition") || !has_block;
        blocks.contains(&line(**it)) || (is_whole && marked.contains(&line(**it)))
    };
    let covered = Vec::from_iter(statements.iter().filter(is_covered));
    marked.extend(
        covered
            .into_iter()
            .flat_map(|it| line(*it)..=last_line(*it)),
    );
    marked
}

fn last_line(node: Node<'_>) -> u32 {
    node.end_position().row as u32 + 1
}
