//! Method calls. An iterator chain becomes the loop that it stands for.

use syn::visit::Visit;
use syn::{Expr, ExprMethodCall};

use super::build::{Builder, Scope};

/// Methods that `Option` or a number has too: only an iterator before them makes them a loop.
const AMBIGUOUS: [&str; 9] = [
    "map", "filter", "min", "max", "take", "last", "find", "copied", "cloned",
];

/// What a method does to a stream of items.
#[derive(Clone, Copy)]
enum Role {
    /// Starts one.
    Source(Option<&'static str>),
    /// Passes each item on.
    Adapts(Option<&'static str>),
    /// Passes some items on.
    Filters,
    /// Passes items on until one fails.
    Cuts,
    /// Takes every item.
    Consumes(&'static str),
    /// Takes items until one fits.
    Searches,
}

fn role(method: &str) -> Option<Role> {
    Some(match method {
        "iter" | "iter_mut" | "into_iter" | "chars" | "bytes" | "lines" | "keys" | "values"
        | "drain" | "split" | "split_whitespace" | "char_indices" => Role::Source(None),
        "windows" | "chunks" | "chunks_exact" => Role::Source(Some("window")),
        "map" | "flat_map" | "copied" | "cloned" | "inspect" => Role::Adapts(None),
        "enumerate" | "zip" | "rev" | "skip" | "take" | "step_by" | "chain" | "scan" => {
            Role::Adapts(Some("position"))
        }
        "filter" | "filter_map" | "skip_while" => Role::Filters,
        "take_while" | "map_while" => Role::Cuts,
        "sum" | "count" => Role::Consumes("add"),
        "product" => Role::Consumes("mul"),
        "min" | "min_by" | "min_by_key" => Role::Consumes("min"),
        "max" | "max_by" | "max_by_key" => Role::Consumes("max"),
        "collect" | "unzip" | "partition" => Role::Consumes("push"),
        "fold" | "reduce" | "for_each" | "last" => Role::Consumes("assi"),
        "any" | "all" | "find" | "find_map" | "position" | "rposition" | "try_fold"
        | "try_for_each" => Role::Searches,
        _ => return None,
    })
}

fn call_label(name: &str) -> &'static str {
    match name {
        "abs" | "abs_diff" => "abs",
        "min" => "min",
        "max" => "max",
        "len" | "is_empty" => "length",
        "recip" | "checked_div" => "div",
        "checked_add" | "saturating_add" | "wrapping_add" => "add",
        "checked_sub" | "saturating_sub" | "wrapping_sub" => "sub",
        "checked_mul" | "saturating_mul" | "wrapping_mul" | "pow" | "powi" | "powf" => "mul",
        "sqrt" | "cbrt" | "ln" | "log2" | "log10" | "exp" | "floor" | "ceil" | "round" => "rising",
        "push" | "push_back" | "push_str" | "insert" | "extend" => "push",
        "first" | "last" | "get" => "index",
        "clone" | "to_vec" | "to_owned" | "into" | "from" | "Some" | "Ok" | "unwrap" => "assi",
        _ if name.starts_with("sort") => "sort",
        _ => "call",
    }
}

pub(super) fn function_label(function: &Expr) -> &'static str {
    let name = match function {
        Expr::Path(it) => it.path.segments.last(),
        _ => None,
    };
    name.map_or("call", |it| call_label(&it.ident.to_string()))
}

impl Builder {
    /// Reads an expression. If it is an iterator that nothing has consumed, its loop is left open.
    pub fn chain(&mut self, mut receiver: &Expr) -> Option<Scope> {
        let mut calls = Vec::new();
        while let Expr::MethodCall(call) = receiver {
            calls.push(call);
            receiver = &call.receiver;
        }
        self.visit_expr(receiver);
        let is_range = matches!(receiver, Expr::Paren(it) if matches!(*it.expr, Expr::Range(_)));
        let mut stream = is_range.then(|| self.begin_loop());
        for call in calls.into_iter().rev() {
            let name = call.method.to_string();
            let role = role(&name).filter(|_| stream.is_some() || !AMBIGUOUS.contains(&&*name));
            stream = if let Some(role) = role {
                let scope = stream.unwrap_or_else(|| self.begin_loop());
                self.stage(role, call, scope)
            } else {
                stream.into_iter().for_each(|scope| self.end_loop(scope));
                call.args.iter().for_each(|it| self.visit_expr(it));
                self.node(call_label(&name));
                None
            };
        }
        stream
    }

    fn stage(&mut self, role: Role, call: &ExprMethodCall, mut scope: Scope) -> Option<Scope> {
        match call.args.last() {
            Some(Expr::Closure(closure)) => self.inline(closure),
            // As in `fold(0.0, f64::max)`.
            Some(function @ Expr::Path(it)) if it.path.segments.len() > 1 => {
                self.node(function_label(function));
            }
            _ => {}
        }
        match role {
            Role::Source(label) | Role::Adapts(label) => {
                label.and_then(|label| self.node(label));
            }
            Role::Filters => {
                let fork = self.node("if");
                self.jump_to(scope.head);
                self.open.extend(fork);
            }
            Role::Cuts | Role::Searches => scope.exits.extend(self.node("if")),
            Role::Consumes(label) => {
                self.node(label);
            }
        }
        if matches!(role, Role::Consumes(_) | Role::Searches) {
            self.end_loop(scope);
            return None;
        }
        Some(scope)
    }
}
