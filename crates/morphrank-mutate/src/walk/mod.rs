//! Makes one pass over a file's syntax tree, which outlines its functions and asks the operators
//! for changes.

pub(crate) mod body;
mod captures;
mod definitions;
mod expressions;
mod inference;
mod items;
mod macros;
mod siting;
mod temporaries;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use syn::visit::Visit;

use self::definitions::Definitions;
use self::siting::Siting;
use crate::modules::{Declaration, ModuleName};
use crate::operators::{Change, Numbers, Surroundings};
use crate::outline::{Condition, Constant, Copying, Function, Home, Site};
use crate::{Operator, Options, attributes};

/// This is a proposed change, with the place where it lies.
pub(crate) struct Found {
    pub change: Change,
    pub function: String,
    /// This names the function, or else the item, that holds the change.
    pub owner: String,
    pub home: Home,
    /// The switch goes here. Code that the compiler evaluates has no site.
    pub site: Option<Site>,
    pub copying: Copying,
    pub condition: usize,
    /// The mutant is left out if its name matches one of these.
    pub excluded_names: Vec<String>,
}

pub(crate) struct Walk<'a> {
    text: &'a str,
    options: &'a Options,
    scope: Scope,
    /// These are the inline modules, impls, traits and functions around the current node.
    namespace: Vec<String>,
    /// These are the constants, types, variants and fields around the current node. They are no
    /// part of a function's name.
    definitions: Vec<String>,
    inline_modules: Vec<ModuleName>,
    predicates: Vec<String>,
    excluded_names: Vec<String>,
    condition_numbers: HashMap<(String, Option<usize>), usize>,
    surroundings: Surroundings,
    numbers: Numbers,
    file_definitions: Definitions,
    siting: Siting<'a>,
    edits: HashSet<(Range<usize>, String)>,
    pub found: Vec<Found>,
    pub functions: Vec<Function>,
    pub constants: Vec<Constant>,
    pub conditions: Vec<Condition>,
    pub modules: Vec<Declaration>,
    /// Only tests compile these modules.
    pub test_modules: Vec<Declaration>,
}

/// This is what holds for a node and everything under it.
#[derive(Clone, Copy)]
struct Scope {
    /// Mutants here are named after this function.
    function: Option<usize>,
    home: Home,
    at_run_time: bool,
    /// No mutants are made here, but fuel is still counted.
    skipped: bool,
    /// Only tests compile this, so nothing but its modules is of interest.
    is_test: bool,
    /// This lies in the call of a macro that may or may not keep it.
    in_macro: bool,
    /// The nearest impl around this is of no trait.
    in_inherent_impl: bool,
    /// Another function can stand here, and acts as this one would.
    takes_neighbours: bool,
    /// A module around this has an attribute that may be a macro.
    in_rewritten_module: bool,
}

impl<'a> Walk<'a> {
    pub fn over(file: &syn::File, text: &'a str, options: &'a Options, skipped: bool) -> Self {
        let mut walk = Self::new(file, text, options);
        walk.scope.skipped = skipped;
        walk.visit_file(file);
        walk
    }

    /// Gives the modules of a file that only tests compile.
    pub fn modules_of_tests(
        file: &syn::File,
        text: &'a str,
        options: &'a Options,
    ) -> Vec<Declaration> {
        let mut walk = Self::new(file, text, options);
        (walk.scope.is_test, walk.scope.skipped) = (true, true);
        walk.visit_file(file);
        walk.test_modules
    }

    fn new(file: &syn::File, text: &'a str, options: &'a Options) -> Self {
        Self {
            text,
            options,
            scope: Scope {
                function: None,
                home: Home::Elsewhere,
                at_run_time: false,
                skipped: false,
                is_test: false,
                in_macro: false,
                in_inherent_impl: false,
                takes_neighbours: false,
                in_rewritten_module: false,
            },
            namespace: Vec::new(),
            definitions: Vec::new(),
            inline_modules: Vec::new(),
            predicates: Vec::new(),
            excluded_names: Vec::new(),
            condition_numbers: HashMap::new(),
            surroundings: Surroundings::default(),
            numbers: Numbers::default(),
            file_definitions: Definitions::of(file),
            siting: Siting::default(),
            edits: HashSet::new(),
            found: Vec::new(),
            functions: Vec::new(),
            constants: Vec::new(),
            conditions: Vec::new(),
            modules: Vec::new(),
            test_modules: Vec::new(),
        }
    }

    /// Runs `visit`, then undoes what it did to the scope, the names and the predicates.
    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let (scope, names, predicates) = (self.scope, self.namespace.len(), self.predicates.len());
        let (definitions, excluded) = (self.definitions.len(), self.excluded_names.len());
        visit(self);
        self.scope = scope;
        self.definitions.truncate(definitions);
        self.namespace.truncate(names);
        self.predicates.truncate(predicates);
        self.excluded_names.truncate(excluded);
    }

    /// Records a node's attributes. Returns false for test code, which has no functions to outline.
    fn enter(&mut self, attributes: &[syn::Attribute]) -> bool {
        self.scope.is_test |= attributes::is_test_code(attributes);
        self.scope.skipped |= self.scope.is_test || attributes::is_skipped(attributes);
        self.excluded_names
            .extend(attributes::excluded_names(attributes));
        for predicate in attributes.iter().filter_map(attributes::cfg_predicate) {
            self.note_condition(&predicate);
        }
        !self.scope.is_test
    }

    fn note_condition(&mut self, predicate: &proc_macro2::TokenStream) {
        let predicate = format!("all({predicate})");
        if !self.predicates.contains(&predicate) {
            self.predicates.push(predicate);
        }
    }

    fn declare(&mut self, module: Declaration) {
        match self.scope.is_test {
            true => self.test_modules.push(module),
            false => self.modules.push(module),
        }
    }

    /// Marks what follows as evaluated by the compiler.
    fn leave_run_time(&mut self, code: &impl quote::ToTokens) {
        self.scope.at_run_time = false;
        if matches!(self.scope.home, Home::Function(_)) && body::may_not_end(code) {
            self.scope.home = Home::Elsewhere;
        }
    }

    fn condition(&mut self) -> usize {
        let predicate = format!("all({})", self.predicates.join(", "));
        let function = self.scope.function.filter(|_| self.scope.in_macro);
        *self
            .condition_numbers
            .entry((predicate, function))
            .or_insert_with_key(|(predicate, _)| {
                // The condition is later repeated inside single lines, but may hold a string of
                // several lines.
                let predicate = crate::flatten::flatten(predicate);
                self.conditions.push(Condition {
                    predicate,
                    function,
                });
                self.conditions.len() - 1
            })
    }

    fn propose(&mut self, changes: Vec<Change>) {
        let has_no_marker = self.scope.in_macro && self.scope.function.is_none();
        for mut change in changes {
            if self.scope.skipped
                || has_no_marker
                || !self.options.operators.contains(change.operator)
            {
                continue;
            }
            if change.replacement.is_empty() && self.siting.captures.plainly_owns_less(&change.span)
            {
                change.site = None;
            }
            change.keep_tokens_apart(self.text);
            // Presets overlap. cargo-mutants' own duplicates stay, so that the two lists agree.
            let is_new = self
                .edits
                .insert((change.span.clone(), change.replacement.clone()));
            if !is_new && change.operator != Operator::FnValue {
                continue;
            }
            let function = self
                .scope
                .function
                .map(|it| self.functions[it].name.clone());
            if let Some(name) = function
                .as_ref()
                .filter(|_| change.operator != Operator::FnValue)
            {
                change.description += &format!(" in {name}");
            }
            let condition = self.condition();
            let (site, copying) = if self.scope.at_run_time {
                self.siting.choose(&change)
            } else {
                (None, Copying::Required)
            };
            change
                .swap
                .take_if(|it| !self.siting.can_watch(&it.expression));
            self.found.push(Found {
                change,
                function: function.unwrap_or_default(),
                owner: [&self.namespace[..], &self.definitions].concat().join("::"),
                home: self.scope.home,
                site,
                copying,
                condition,
                excluded_names: self.excluded_names.clone(),
            });
        }
    }
}

/// Visits a kind of node that can carry `#[cfg]`, or that the compiler evaluates.
macro_rules! scoped_visits {
    ($($visit:ident($node:ident: $type:ty) $(at compile time $const_code:expr)? $(, named $name:expr)?;)*) => {$(
        fn $visit(&mut self, $node: &'ast $type) {
            self.scoped(|walk| {
                $(walk.leave_run_time($const_code);)?
                $(walk.definitions.extend($name.map(ToString::to_string));)?
                syn::visit::$visit(walk, $node);
            });
        }
    )*};
}

impl<'ast> Visit<'ast> for Walk<'_> {
    scoped_visits! {
        visit_impl_item(item: syn::ImplItem);
        visit_trait_item(item: syn::TraitItem);
        visit_trait_item_const(item: syn::TraitItemConst), named Some(&item.ident);
        visit_field(field: syn::Field), named field.ident.as_ref();
        visit_field_value(field: syn::FieldValue);
        visit_variant(variant: syn::Variant), named Some(&variant.ident);
        visit_foreign_item(item: syn::ForeignItem);
        visit_generic_param(parameter: syn::GenericParam);
        visit_fn_arg(argument: syn::FnArg);
        visit_type(ty: syn::Type) at compile time ty;
        visit_generic_argument(argument: syn::GenericArgument) at compile time argument;
        visit_expr_const(block: syn::ExprConst) at compile time block;
        visit_pat(pattern: syn::Pat) at compile time pattern;
    }

    fn visit_attribute(&mut self, attribute: &'ast syn::Attribute) {
        self.enter(std::slice::from_ref(attribute));
    }

    fn visit_item(&mut self, item: &'ast syn::Item) {
        self.scoped(|walk| walk.item(item));
    }

    fn visit_impl_item_const(&mut self, item: &'ast syn::ImplItemConst) {
        self.scoped(|walk| walk.associated_constant(item));
    }

    fn visit_impl_item_macro(&mut self, item: &'ast syn::ImplItemMacro) {
        self.impl_macro(&item.attrs, &item.mac);
    }

    fn visit_impl_item_fn(&mut self, method: &'ast syn::ImplItemFn) {
        self.scope.skipped |= method.sig.ident == "new";
        self.function(&method.attrs, &method.sig, &method.block);
    }

    fn visit_trait_item_fn(&mut self, method: &'ast syn::TraitItemFn) {
        self.scope.skipped |= method.sig.ident == "new";
        if let Some(block) = &method.default {
            self.function(&method.attrs, &method.sig, block);
        }
    }

    fn visit_block(&mut self, block: &'ast syn::Block) {
        self.block(block);
    }

    fn visit_expr(&mut self, expr: &'ast syn::Expr) {
        self.scoped(|walk| walk.expression(expr));
    }

    fn visit_arm(&mut self, arm: &'ast syn::Arm) {
        self.scoped(|walk| walk.arm(arm));
    }
}
