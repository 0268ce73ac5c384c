//! Decides whether code can safely be compiled a second time, beside itself.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Block, Item, Signature};

use crate::outline::Wrapper;
use crate::syntax::any_word;

/// A body cannot be copied if the rest of the program can tell: through the hidden type of an
/// `impl Trait`, through an item that reaches out of it, or through its line numbers.
pub(crate) fn is_copyable(signature: &Signature, block: &Block) -> bool {
    keeps_to_itself(block) && !any_word(signature.output.to_token_stream(), &|word| word == "impl")
}

/// Checks that the function returns `impl Iterator` over a named type, from its last expression
/// alone, so that the result can be wrapped in a type that also holds other iterators.
pub(crate) fn wrapper(signature: &Signature, block: &Block) -> Option<Wrapper> {
    let output = signature.output.to_token_stream().to_string();
    let (outer, rest) = output.split_once("impl Iterator <")?;
    let wrapper = match outer.strip_prefix("-> ")?.rsplit(":: ").next()? {
        "" => Wrapper::Nothing,
        "Result < " => Wrapper::Result,
        "Option < " => Wrapper::Option,
        _ => return None,
    };
    let is_wrappable = !rest.contains("impl ")
        && signature.constness.is_none()
        && keeps_to_itself(block)
        && !may_return_a_value(block.to_token_stream());
    is_wrappable.then_some(wrapper)
}

/// An early `None` or `Err` holds no iterator, and so needs no wrapping.
fn may_return_a_value(tokens: TokenStream) -> bool {
    let is = |token: &TokenTree, word: &str| matches!(token, TokenTree::Ident(it) if it == word);
    let mut tokens = tokens.into_iter();
    while let Some(token) = tokens.next() {
        let does = match token {
            TokenTree::Group(group) => may_return_a_value(group.stream()),
            _ => {
                is(&token, "return")
                    && !tokens
                        .next()
                        .is_some_and(|it| is(&it, "None") || is(&it, "Err"))
            }
        };
        if does {
            return true;
        }
    }
    false
}

pub(super) fn keeps_to_itself(block: &Block) -> bool {
    let mut items = InnerItems::default();
    items.visit_block(block);
    let is_local = |name: &str| items.names.iter().any(|it| it == name);
    let reaches_out = |head: &proc_macro2::TokenStream| !any_word(head.clone(), &is_local);
    !(items.shows_outside || items.impl_heads.iter().any(reaches_out))
}

#[derive(Default)]
struct InnerItems {
    names: Vec<String>,
    impl_heads: Vec<proc_macro2::TokenStream>,
    shows_outside: bool,
}

impl<'ast> Visit<'ast> for InnerItems {
    fn visit_item(&mut self, item: &'ast Item) {
        match item {
            Item::Struct(it) => self.names.push(it.ident.to_string()),
            Item::Enum(it) => self.names.push(it.ident.to_string()),
            Item::Union(it) => self.names.push(it.ident.to_string()),
            Item::Trait(it) => self.names.push(it.ident.to_string()),
            Item::Impl(it) => {
                let (implemented, own_type) = (it.trait_.as_ref().map(|it| &it.0), &it.self_ty);
                self.impl_heads.push(quote::quote!(#implemented #own_type));
            }
            _ => {}
        }
        visit::visit_item(self, item);
    }

    fn visit_attribute(&mut self, attribute: &'ast syn::Attribute) {
        let exports = [
            "no_mangle",
            "export_name",
            "macro_export",
            "link_section",
            "used",
            "ctor",
            "dtor",
            "distributed_slice",
        ];
        self.shows_outside |= any_word(attribute.to_token_stream(), &|it| exports.contains(&it));
    }

    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        let text = call.to_token_stream().to_string();
        self.shows_outside |= ["line ! (", "column ! (", "inventory :: submit !"]
            .iter()
            .any(|it| text.contains(it));
    }
}

/// Returns whether a mutant of this compile-time code could keep rustc busy for ever.
pub(super) fn may_not_end(code: &impl ToTokens) -> bool {
    fn calls(tokens: proc_macro2::TokenStream) -> bool {
        use proc_macro2::{Delimiter, TokenTree};
        let mut after_name = false;
        tokens.into_iter().any(|token| {
            let follows_name =
                std::mem::replace(&mut after_name, matches!(token, TokenTree::Ident(_)));
            match token {
                TokenTree::Ident(word) => word == "loop" || word == "while",
                TokenTree::Punct(mark) => {
                    after_name = mark.as_char() == '>';
                    follows_name && mark.as_char() == '!'
                }
                TokenTree::Group(group) => {
                    // No mutant changes what a call without arguments does.
                    let has_arguments =
                        group.delimiter() == Delimiter::Parenthesis && !group.stream().is_empty();
                    (follows_name && has_arguments) || calls(group.stream())
                }
                TokenTree::Literal(_) => false,
            }
        })
    }
    calls(code.to_token_stream())
}
