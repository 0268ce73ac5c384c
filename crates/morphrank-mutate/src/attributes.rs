//! Reads what attributes say about the code under them.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::Parser;
use syn::{Attribute, LitStr, Meta, MetaList};

type List = syn::punctuated::Punctuated<Meta, syn::Token![,]>;

/// Returns whether the code exists for tests alone. Such code gets no mutants and burns no fuel.
pub(crate) fn is_test_code(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| {
        let last = attribute.path().segments.last();
        last.is_some_and(|segment| segment.ident == "test")
            || cfg_predicate(attribute).is_some_and(requires_test)
    })
}

/// Returns whether a `cfg` predicate can hold only in a build of tests.
pub(crate) fn requires_test(predicate: TokenStream) -> bool {
    requires(
        predicate,
        &|option| matches!(option, [TokenTree::Ident(word)] if word == "test"),
    )
}

/// Returns whether a `cfg` predicate can hold only with an option that `is_meant`.
pub(crate) fn requires(predicate: TokenStream, is_meant: &dyn Fn(&[TokenTree]) -> bool) -> bool {
    fn any(list: TokenStream, all_must: bool, is_meant: &dyn Fn(&[TokenTree]) -> bool) -> bool {
        let tokens = Vec::from_iter(list);
        let is_comma = |it: &TokenTree| matches!(it, TokenTree::Punct(it) if it.as_char() == ',');
        let parts = tokens.split(is_comma).filter(|it| !it.is_empty());
        let verdicts = Vec::from_iter(parts.map(|part| match part {
            [TokenTree::Ident(word), TokenTree::Group(inner)] if word != "not" => {
                any(inner.stream(), word == "any", is_meant)
            }
            option => is_meant(option),
        }));
        verdicts.contains(&true) && !(all_must && verdicts.contains(&false))
    }
    any(predicate, false, is_meant)
}

/// Returns whether all the attributes are known to leave the code under them as it is.
pub(crate) fn are_inert(attributes: &[Attribute]) -> bool {
    let inert = ["allow", "cfg", "cold", "doc", "inline", "must_use"];
    let is_inert = |attribute: &Attribute| inert.iter().any(|it| attribute.path().is_ident(it));
    attributes.iter().all(is_inert)
}

/// Looks for `#[mutants::skip]`.
pub(crate) fn is_skipped(attributes: &[Attribute]) -> bool {
    !of_mutants(attributes, "skip").is_empty()
}

/// Returns the pattern of each `#[mutants::exclude_re("...")]`.
pub(crate) fn excluded_names(attributes: &[Attribute]) -> Vec<String> {
    let pattern = |it| {
        syn::parse2::<MetaList>(it)
            .ok()?
            .parse_args::<LitStr>()
            .ok()
    };
    let found = of_mutants(attributes, "exclude_re").into_iter();
    found.filter_map(pattern).map(|it| it.value()).collect()
}

/// Finds each `#[mutants::NAME]`, also inside `cfg_attr`, whose condition does not matter.
fn of_mutants(attributes: &[Attribute], name: &str) -> Vec<TokenStream> {
    fn collect(meta: &Meta, name: &str, found: &mut Vec<TokenStream>) {
        let names = meta.path().segments.iter().map(|it| &it.ident);
        match meta {
            Meta::List(list) if list.path.is_ident("cfg_attr") => {
                // A condition such as `true` is no `Meta`.
                let is_no_comma = |it: &TokenTree| it.to_string() != ",";
                let rest = list.tokens.clone().into_iter().skip_while(is_no_comma);
                let inner = List::parse_terminated.parse2(rest.skip(1).collect());
                inner
                    .iter()
                    .flatten()
                    .for_each(|it| collect(it, name, found));
            }
            _ if names.eq(["mutants", name].iter()) => found.push(meta.to_token_stream()),
            _ => {}
        }
    }
    let mut found = Vec::new();
    for attribute in attributes {
        collect(&attribute.meta, name, &mut found);
    }
    found
}

/// Returns what stands inside `#[cfg(...)]`.
pub(crate) fn cfg_predicate(attribute: &Attribute) -> Option<TokenStream> {
    match &attribute.meta {
        Meta::List(list) if list.path.is_ident("cfg") => Some(list.tokens.clone()),
        _ => None,
    }
}

/// Returns the value of `#[path = "..."]`.
pub(crate) fn path(attributes: &[Attribute]) -> Option<String> {
    attributes.iter().find_map(|it| path_value(&it.meta))
}

/// Returns each value of `#[cfg_attr(..., path = "...")]`.
pub(crate) fn conditional_paths(attributes: &[Attribute]) -> Vec<String> {
    let conditional = attributes
        .iter()
        .filter(|it| it.path().is_ident("cfg_attr"));
    conditional
        .filter_map(|attribute| attribute.parse_args_with(List::parse_terminated).ok())
        .flat_map(|list| list.into_iter().skip(1))
        .filter_map(|meta| path_value(&meta))
        .collect()
}

fn path_value(meta: &Meta) -> Option<String> {
    let pair = meta.require_name_value().ok()?;
    match &pair.value {
        syn::Expr::Lit(syn::ExprLit {
            lit: syn::Lit::Str(text),
            ..
        }) if pair.path.is_ident("path") => Some(text.value()),
        _ => None,
    }
}
