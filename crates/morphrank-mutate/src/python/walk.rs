//! Walks a module, and asks the operators about each node that may be mutated.

use std::collections::HashSet;
use std::ops::Range;

use tree_sitter::Node;

use super::Function;
use super::scope::Scope;
use super::tree::{after_docstring, field, line, parts, source, span};
use super::{expressions, statements};
use crate::operators::Change;
use crate::syntax::one_line;
use crate::{Operator, OperatorSet, hash};

/// The literals of a collection with more entries than this are data, and are left alone.
const LONGEST_COLLECTION: usize = 8;

pub(super) struct Found {
    pub change: Change,
    pub statement: Statement,
    /// It names the innermost function, with those around it.
    pub owner: String,
    pub function: Option<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Statement {
    /// This is its line, and its byte in that line.
    pub place: (u32, u32),
    pub start: usize,
    /// This hashes its text up to its first block.
    pub head: u64,
}

/// Holds what the walk knows at one node.
#[derive(Clone, Copy)]
struct Context {
    statement: Statement,
    is_in_table: bool,
}

struct Walk<'a> {
    text: &'a str,
    operators: Option<&'a OperatorSet>,
    /// These are the classes and functions around the node.
    names: Vec<&'a str>,
    scopes: Vec<Scope<'a>>,
    headers: Vec<(u32, String)>,
    functions: Vec<Function>,
    edits: HashSet<(Range<usize>, u64)>,
    found: Vec<Found>,
}

pub(super) fn over(
    root: Node<'_>,
    text: &str,
    operators: Option<&OperatorSet>,
) -> (Vec<Function>, Vec<Found>) {
    let mut walk = Walk {
        text,
        operators,
        names: Vec::new(),
        scopes: Vec::new(),
        headers: Vec::new(),
        functions: Vec::new(),
        edits: HashSet::new(),
        found: Vec::new(),
    };
    walk.statements(&parts(root), false);
    (walk.functions, walk.found)
}

impl Walk<'_> {
    fn statements(&mut self, statements: &[Node<'_>], is_function: bool) {
        for &node in statements {
            let statement = self.statement(node);
            if !self.scopes.is_empty() {
                let is_last = is_function && statements.last() == Some(&node);
                self.add(statements::deletion(node, self.text, is_last), statement);
            }
            self.visit(
                node,
                Context {
                    statement,
                    is_in_table: false,
                },
            );
        }
    }

    /// Python places a decorated definition at its keyword.
    fn statement(&self, node: Node<'_>) -> Statement {
        let own = field(node, "definition").unwrap_or(node);
        let block = parts(own).into_iter().find(|it| it.kind() == "block");
        let head =
            &self.text[node.start_byte()..block.map_or(node.end_byte(), |it| it.start_byte())];
        Statement {
            place: (line(own), own.start_position().column as u32),
            start: node.start_byte(),
            head: hash(&Vec::from_iter(head.split_whitespace())),
        }
    }

    fn visit(&mut self, node: Node<'_>, mut context: Context) {
        let mut inner = parts(node);
        match node.kind() {
            "type" | "type_parameter" | "type_alias_statement" | "case_pattern" => return,
            "assignment"
                if field(node, "type")
                    .is_some_and(|it| source(it, self.text).ends_with("TypeAlias")) =>
            {
                return;
            }
            "decorated_definition" | "function_definition" => {
                return self.definition(node, context);
            }
            "class_definition" => return self.class(node, context),
            "elif_clause" => context.statement = self.statement(node),
            // The message is read only once the check has failed.
            "assert_statement" => inner.truncate(1),
            "list" | "tuple" | "set" | "dictionary" => {
                context.is_in_table |= inner.len() > LONGEST_COLLECTION
            }
            _ => {}
        }
        if let Some(condition) =
            field(node, "condition").filter(|it| statements::is_fixed(*it, self.text))
        {
            inner.retain(|it| *it != condition);
        }
        if let Some(operators) = self.operators {
            let place = expressions::Place {
                text: self.text,
                operators,
                scopes: &self.scopes,
                is_in_table: context.is_in_table,
            };
            let mut changes = place.changes(node);
            changes.extend(statements::changes(
                node,
                self.text,
                !self.scopes.is_empty(),
            ));
            self.add(changes, context.statement);
        }
        self.children(node, &inner, "if 1:", context);
    }

    /// `header` can open the node's blocks in the place of its own first line.
    fn children(&mut self, node: Node<'_>, children: &[Node<'_>], header: &str, context: Context) {
        for &child in children {
            if child.kind() != "block" {
                self.visit(child, context);
                continue;
            }
            let indent = &self.text[line_start(node)..node.start_byte()];
            self.headers.push((line(node), format!("{indent}{header}")));
            match node.kind() {
                // A pattern and its guard run as a part of the whole statement.
                "match_statement" => parts(child)
                    .into_iter()
                    .for_each(|it| self.visit(it, context)),
                _ => self.statements(&parts(child), false),
            }
            self.headers.pop();
        }
    }

    fn class(&mut self, node: Node<'_>, context: Context) {
        let [name, generics] = ["name", "type_parameters"]
            .map(|it| field(node, it).map_or("", |it| source(it, self.text)));
        self.names.push(name);
        self.children(
            node,
            &parts(node),
            &format!("class {name}{}:", one_line(generics)),
            context,
        );
        self.names.pop();
    }

    fn definition(&mut self, whole: Node<'_>, context: Context) {
        let node = field(whole, "definition").unwrap_or(whole);
        let decorators = parts(whole)
            .into_iter()
            .filter(|it| it.kind() == "decorator");
        decorators.for_each(|it| self.visit(it, context));
        let [Some(name), Some(parameters), Some(block)] =
            ["name", "parameters", "body"].map(|it| field(node, it))
        else {
            return self.class(node, context);
        };
        self.visit(parameters, context);
        let (body, scope) = (after_docstring(block), Scope::of(node, self.text));
        let (end, is_generator) = (span(node).end, scope.is_generator);
        self.names.push(source(name, self.text));
        if self.scopes.is_empty() {
            self.functions.push(Function {
                name: self.names.join("."),
                line: line(node),
                first_line: line(whole),
                span: line_start(whole)..end,
                body: body.first().map_or(end, Node::start_byte)..end,
                is_generator,
                headers: self.headers.clone(),
            });
        }
        self.scopes.push(scope);
        if let Some(&first) = body.first() {
            let changes =
                statements::values(node, &body, self.text, &self.names.join("."), is_generator);
            self.add(
                changes,
                Statement {
                    head: 0,
                    ..self.statement(first)
                },
            );
        }
        self.statements(&body, true);
        self.scopes.pop();
        self.names.pop();
    }

    fn add(&mut self, changes: Vec<Change>, statement: Statement) {
        let scope = self.scopes.last();
        for mut change in changes {
            // These keep all the code that they span, or leave none that could miss it.
            let is_safe = matches!(
                change.operator,
                Operator::Coi | Operator::RangeBound | Operator::FnValue
            );
            let keeps_scope = || is_safe || scope.is_none_or(|it| it.may_lose(&change.span));
            if !(self
                .operators
                .is_some_and(|it| it.contains(change.operator))
                && keeps_scope())
            {
                continue;
            }
            change.keep_tokens_apart(self.text);
            if self
                .edits
                .insert((change.span.clone(), hash(&change.replacement)))
            {
                self.found.push(Found {
                    change,
                    statement,
                    owner: scope.map(|_| self.names.join(".")).unwrap_or_default(),
                    function: scope.map(|_| self.functions.len() - 1),
                });
            }
        }
    }
}

fn line_start(node: Node<'_>) -> usize {
    node.start_byte() - node.start_position().column
}
