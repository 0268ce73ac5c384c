//! Knows what makes a function's names local, and what makes it a generator.
//!
//! Python decides both from the whole body. An edit that changed either would matter even where its own
//! statement never runs, so no mutant removes such code.

use std::collections::HashMap;
use std::ops::Range;

use tree_sitter::Node;

use super::tree::{field, parts, source};

#[derive(Default)]
pub(super) struct Scope<'a> {
    /// Holds the offset of each name's first binding.
    bindings: HashMap<&'a str, usize>,
    /// Holds the bytes from each name's first use to its last.
    uses: HashMap<&'a str, Range<usize>>,
    /// Each offset may be removed only together with all these bytes. They are sorted.
    anchors: Vec<(usize, Range<usize>)>,
    pub is_generator: bool,
}

impl<'a> Scope<'a> {
    pub fn of(function: Node<'_>, text: &'a str) -> Self {
        let mut scope = Self::default();
        field(function, "parameters").inspect(|it| scope.visit(*it, text, true, true));
        field(function, "body").inspect(|it| scope.visit(*it, text, false, true));
        let bound = scope
            .bindings
            .iter()
            .map(|(name, at)| (*at, scope.uses[name].clone()));
        scope.anchors.extend(bound);
        scope.anchors.sort_by_key(|it| it.0);
        scope
    }

    pub fn binds(&self, name: &str) -> bool {
        self.bindings.contains_key(name)
    }

    pub fn may_lose(&self, span: &Range<usize>) -> bool {
        let first = self.anchors.partition_point(|it| it.0 < span.start);
        let mut within = self.anchors[first..]
            .iter()
            .take_while(|it| it.0 < span.end);
        within.all(|(_, needs)| span.start <= needs.start && needs.end <= span.end)
    }

    /// `is_own` is false within a nested function, whose names count only as uses.
    fn visit(&mut self, node: Node<'_>, text: &'a str, binds: bool, is_own: bool) {
        let (at, kind) = (node.start_byte(), node.kind());
        match kind {
            "identifier" => {
                let name = source(node, text);
                self.uses.entry(name).or_insert(at..at).end = node.end_byte();
                if binds && is_own {
                    self.bindings.entry(name).or_insert(at);
                }
            }
            "yield" if is_own && !self.is_generator => {
                self.is_generator = true;
                self.anchors.push((at, 0..usize::MAX));
            }
            "global_statement" | "nonlocal_statement" if is_own => {
                self.anchors.push((at, 0..usize::MAX))
            }
            _ => {}
        }
        let target = match kind {
            "assignment" | "augmented_assignment" | "for_statement" => field(node, "left"),
            "named_expression" | "function_definition" | "class_definition" => field(node, "name"),
            "as_pattern" | "except_clause" => field(node, "alias"),
            _ => None,
        };
        let binds_all = match kind {
            "import_statement" | "import_from_statement" | "delete_statement" | "case_pattern" => {
                true
            }
            "global_statement" | "nonlocal_statement" | "type_alias_statement" => true,
            "attribute" | "subscript" | "type" => false,
            _ => binds,
        };
        let no_variable = match kind {
            "attribute" => field(node, "attribute"),
            "keyword_argument" => field(node, "name"),
            _ => None,
        };
        let is_nested = matches!(kind, "function_definition" | "class_definition" | "lambda");
        let other_scope = field(node, "body").filter(|_| is_nested);
        // A default value is read, and binds nothing.
        let default = field(node, "value").filter(|_| kind.ends_with("default_parameter"));
        for part in parts(node)
            .into_iter()
            .filter(|it| Some(*it) != no_variable && Some(*it) != default.filter(|_| binds))
        {
            let is_own = is_own && Some(part) != other_scope;
            self.visit(part, text, binds_all || Some(part) == target, is_own);
        }
    }
}
