//! Walks through items: modules, impls, functions and constants.

use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{
    Attribute, Block, ImplItemConst, Item, ItemConst, ItemImpl, ItemMod, Safety, Signature, Type,
    Visibility,
};

use super::{Siting, Walk, body};
use crate::attributes;
use crate::modules::{Declaration, ModuleName};
use crate::operators::{self, Numbers, is_number_type};
use crate::outline::{Constant, Function, Home};
use crate::syntax::{bytes, spell, statements};

impl Walk<'_> {
    pub(super) fn item(&mut self, item: &Item) {
        self.scope.at_run_time = false;
        self.scope.takes_neighbours = match item {
            Item::Fn(_) => true,
            Item::Impl(block) => block.trait_.is_none() && attributes::are_inert(&block.attrs),
            _ => false,
        };
        self.definitions
            .extend(defined_name(item).map(ToString::to_string));
        match item {
            Item::Fn(function) => self.function(&function.attrs, &function.sig, &function.block),
            Item::Mod(module) => self.module(module),
            Item::Macro(call) => self.item_macro(&call.attrs, &call.mac),
            _ if self.scope.is_test => {}
            Item::Impl(block) => self.impl_block(block),
            Item::Trait(definition) => {
                self.scope.home = Home::Elsewhere;
                self.namespace.push(definition.ident.to_string());
                if self.enter(&definition.attrs) {
                    visit::visit_item_trait(self, definition);
                }
            }
            Item::Const(constant) => self.constant(constant),
            Item::Static(variable) => {
                self.leave_run_time(&variable.expr);
                visit::visit_item_static(self, variable);
            }
            _ => {
                self.leave_run_time(item);
                visit::visit_item(self, item);
            }
        }
    }

    fn module(&mut self, module: &ItemMod) {
        self.enter(&module.attrs);
        self.scope.in_rewritten_module |= !attributes::are_inert(&module.attrs);
        let name = module.ident.unraw().to_string();
        let path = attributes::path(&module.attrs);
        if let Some((_, items)) = &module.content {
            self.namespace.push(name.clone());
            self.inline_modules.push(ModuleName { name, path });
            items.iter().for_each(|item| self.visit_item(item));
            self.inline_modules.pop();
            return;
        }
        let alternatives = attributes::conditional_paths(&module.attrs);
        for path in [path].into_iter().chain(alternatives.into_iter().map(Some)) {
            let name = name.clone();
            self.declare(Declaration {
                inside: self.inline_modules.clone(),
                module: ModuleName { name, path },
                skipped: self.scope.skipped,
            });
        }
    }

    fn impl_block(&mut self, block: &ItemImpl) {
        let own_type = spell(&block.self_ty);
        self.scope.home = Home::Elsewhere;
        self.namespace.push(match &block.trait_ {
            Some((path, _)) => {
                self.scope.skipped |= path.segments.last().is_some_and(|it| it.ident == "Default");
                format!("<impl {} for {own_type}>", spell(path))
            }
            None => own_type,
        });
        self.scope.in_inherent_impl = block.trait_.is_none();
        if self.enter(&block.attrs) {
            visit::visit_item_impl(self, block);
        }
    }

    fn constant(&mut self, constant: &ItemConst) {
        if !self.enter(&constant.attrs) {
            return;
        }
        self.visit_type(&constant.ty);
        self.leave_run_time(&constant.expr);
        if self.can_probe(&constant.expr) {
            let outline = Constant {
                name: constant.ident.to_string(),
                type_name: self.text[bytes(&constant.ty)].to_owned(),
                value: bytes(&constant.expr),
                end: bytes(&constant.semi_token).end,
                condition: self.condition(),
                limited_visibility: limited_visibility(&constant.vis, &constant.ty),
                is_associated: false,
            };
            self.enter_constant(outline);
        }
        self.visit_expr(&constant.expr);
    }

    pub(super) fn associated_constant(&mut self, constant: &ImplItemConst) {
        self.definitions.push(constant.ident.to_string());
        self.enter(&constant.attrs);
        self.visit_type(&constant.ty);
        let visibility = limited_visibility(&constant.vis, &constant.ty);
        if visibility.is_some() && self.scope.in_inherent_impl && self.can_probe(&constant.expr) {
            let outline = Constant {
                name: constant.ident.to_string(),
                type_name: self.text[bytes(&constant.ty)].to_owned(),
                value: bytes(&constant.expr),
                end: bytes(&constant.semi_token).end,
                condition: self.condition(),
                limited_visibility: visibility,
                is_associated: true,
            };
            self.enter_constant(outline);
        }
        self.visit_expr(&constant.expr);
    }

    /// Returns whether a mutated copy of a constant with this value can stand beside it.
    fn can_probe(&self, value: &syn::Expr) -> bool {
        self.scope.function.is_none() && !self.scope.in_macro && !body::may_not_end(value)
    }

    fn enter_constant(&mut self, constant: Constant) {
        self.scope.home = Home::Constant(self.constants.len());
        self.constants.push(constant);
    }

    pub(super) fn function(
        &mut self,
        attributes: &[Attribute],
        signature: &Signature,
        block: &Block,
    ) {
        if !self.enter(attributes) || block.stmts.is_empty() {
            return;
        }
        self.namespace.push(signature.ident.to_string());
        let name = self.namespace.join("::");
        let index = self.functions.len();
        self.scope.function = Some(index);
        let condition = self.condition();
        let (head, close) = (signature.span(), block.brace_token.span.close());
        self.functions.push(Function {
            name: name.clone(),
            span: head.byte_range().start..close.byte_range().end,
            lines: head.start().line..close.end().line + 1,
            signature: head.byte_range(),
            identifier: bytes(&signature.ident),
            body: statements(block),
            const_keyword: signature.constness.as_ref().map(bytes),
            copyable: body::is_copyable(signature, block),
            is_self_contained: body::keeps_to_itself(block),
            wrapper: body::wrapper(signature, block),
            condition,
            ticks: Vec::new(),
            constant_uses: Vec::new(),
            last_arms: Vec::new(),
        });
        self.scope.takes_neighbours &= !(self.scope.in_macro || self.scope.in_rewritten_module)
            && attributes::are_inert(attributes);
        self.scope.skipped |= matches!(signature.safety, Safety::Unsafe(_));
        self.scope.home = Home::Function(index);
        let errors = &self.options.error_values;
        self.propose(operators::fn_value(&name, signature, block, errors));

        self.scope.home = Home::Elsewhere;
        self.visit_signature(signature);

        self.scope.home = Home::Function(index);
        self.scope.at_run_time = true;
        let outer = std::mem::replace(&mut self.numbers, Numbers::of_parameters(signature));
        let siting = Siting::of(self.text, &self.file_definitions, signature, block);
        let around = std::mem::replace(&mut self.siting, siting);
        self.visit_block(block);
        (self.numbers, self.siting) = (outer, around);
    }
}

/// Returns the words before `const`, if the constant is a primitive that other crates cannot name.
fn limited_visibility(visibility: &Visibility, ty: &Type) -> Option<String> {
    let name = spell(ty);
    let is_primitive = is_number_type(&name) || name == "bool" || name == "char";
    (is_primitive && !matches!(visibility, Visibility::Public(_))).then(|| spell(visibility))
}

/// Returns the name of an item that can hold mutants outside any function.
fn defined_name(item: &Item) -> Option<&syn::Ident> {
    match item {
        Item::Const(it) => Some(&it.ident),
        Item::Static(it) => Some(&it.ident),
        Item::Enum(it) => Some(&it.ident),
        Item::Struct(it) => Some(&it.ident),
        Item::Union(it) => Some(&it.ident),
        Item::Type(it) => Some(&it.ident),
        _ => None,
    }
}
