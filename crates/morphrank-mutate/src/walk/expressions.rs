//! Walks through statements and expressions.

use syn::visit::{self, Visit};
use syn::{Arm, Attribute, Block, Expr, Pat, Stmt};

use super::Walk;
use crate::operators::{self, Node};
use crate::outline::{ConstantUse, Home, Tick};
use crate::syntax::{bytes, statements};

impl Walk<'_> {
    pub(super) fn block(&mut self, block: &Block) {
        for (index, statement) in block.stmts.iter().enumerate() {
            let is_last = index + 1 == block.stmts.len();
            self.scoped(|walk| walk.statement(statement, is_last));
        }
    }

    fn statement(&mut self, statement: &Stmt, is_last: bool) {
        let attributes = match statement {
            Stmt::Local(local) => &local.attrs[..],
            Stmt::Macro(call) => &call.attrs,
            Stmt::Expr(expr, _) => attributes_of(expr),
            Stmt::Item(_) => &[],
        };
        self.enter(attributes);
        if self.scope.at_run_time {
            self.scoped(|walk| {
                walk.scope.skipped |= matches!(statement, Stmt::Expr(it, _) if walk.skips(it));
                walk.propose(operators::statement(walk.text, statement, is_last));
            });
        }
        visit::visit_stmt(self, statement);
        if let Stmt::Local(local) = statement {
            self.numbers
                .bind(&local.pat, local.init.as_ref().map(|init| &*init.expr));
        }
    }

    pub(super) fn expression(&mut self, expr: &Expr) {
        self.enter(attributes_of(expr));
        self.scope.skipped |= self.skips(expr);
        if !self.scope.skipped {
            self.propose(operators::expression(&Node {
                expr,
                text: self.text,
                surroundings: &self.surroundings,
                numbers: &self.numbers,
                at_run_time: self.scope.at_run_time,
                operators: &self.options.operators,
            }));
        }
        self.count_fuel(expr);
        self.note_constant_use(expr);
        if let Expr::ForLoop(repeat) = expr {
            self.numbers.bind(&repeat.pat, Some(&repeat.expr));
        }
        self.surroundings.descend(expr);
        match expr {
            Expr::Repeat(array) => {
                self.visit_expr(&array.expr);
                self.leave_run_time(&array.len);
                self.visit_expr(&array.len);
            }
            Expr::Match(choice) => {
                if let Some(function) = self.scope.function.filter(|_| self.scope.takes_neighbours)
                {
                    self.functions[function]
                        .last_arms
                        .extend(operators::last_arm(choice));
                }
                self.for_each_arm(choice, |_, arm| operators::arm_deletion(choice, arm));
                self.for_each_arm(choice, operators::guard);
                visit::visit_expr_match(self, choice);
            }
            Expr::Struct(literal) => {
                for field in literal.fields.pairs() {
                    self.scoped(|walk| {
                        walk.enter(&field.value().attrs);
                        walk.propose(operators::field_deletion(literal, &field));
                    });
                }
                visit::visit_expr_struct(self, literal);
            }
            _ => visit::visit_expr(self, expr),
        }
        self.surroundings.ascend();
    }

    fn for_each_arm(
        &mut self,
        choice: &syn::ExprMatch,
        changes: impl Fn(&str, &Arm) -> Vec<operators::Change>,
    ) {
        for arm in &choice.arms {
            self.scoped(|walk| {
                walk.enter(&arm.attrs);
                walk.propose(changes(walk.text, arm));
            });
        }
    }

    pub(super) fn arm(&mut self, arm: &Arm) {
        self.enter(&arm.attrs);
        match &arm.pat {
            Pat::Guard(guarded) => {
                self.visit_pat(&guarded.pat);
                self.visit_expr(&guarded.guard);
            }
            pattern => self.visit_pat(pattern),
        }
        self.visit_expr(&arm.body);
    }

    fn skips(&self, expr: &Expr) -> bool {
        let name = match expr {
            Expr::MethodCall(call) => Some(&call.method),
            Expr::Call(call) => match &*call.func {
                Expr::Path(callee) => callee.path.segments.last().map(|it| &it.ident),
                _ => None,
            },
            _ => None,
        };
        name.is_some_and(|name| self.options.skip_calls.iter().any(|it| name == it))
    }

    fn note_constant_use(&mut self, expr: &Expr) {
        if let (Expr::Path(it), Home::Function(function)) = (expr, self.scope.home)
            && let Some(last) = it.path.segments.last().filter(|_| self.scope.at_run_time)
            && !self.text[bytes(&last.ident)].contains(char::is_lowercase)
            && !self.siting.is_promoted(&bytes(expr))
        {
            let (path, name) = (bytes(expr), bytes(&last.ident));
            self.functions[function]
                .constant_uses
                .push(ConstantUse { path, name });
        }
    }

    fn count_fuel(&mut self, expr: &Expr) {
        let (Home::Function(function), true) = (self.scope.home, self.scope.at_run_time) else {
            return;
        };
        self.functions[function].ticks.push(match expr {
            Expr::ForLoop(it) => Tick::Loop(statements(&it.body)),
            Expr::While(it) => Tick::Loop(statements(&it.body)),
            Expr::Loop(it) => Tick::Loop(statements(&it.body)),
            // After `-> T` only a block may follow, so there the tick goes inside.
            Expr::Closure(it) => match &*it.body {
                Expr::Block(body) if body.label.is_none() => Tick::Loop(statements(&body.block)),
                body => Tick::Closure(bytes(body)),
            },
            _ => return,
        });
    }
}

fn attributes_of(expr: &Expr) -> &[Attribute] {
    macro_rules! of {
        ($($kind:ident)*) => {
            match expr {
                $(Expr::$kind(it) => &it.attrs,)*
                _ => &[],
            }
        };
    }
    of!(Array Assign Async Await Binary Block Break Call Cast Closure Const Continue Field ForLoop If
        Index Lit Loop Macro Match MethodCall Paren Path Range Reference Repeat Return Struct Try
        Tuple Unary Unsafe While)
}
