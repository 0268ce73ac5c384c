//! Guesses which names the compiled part of a source uses. It is internal to morphrank's crates.

use std::collections::BTreeSet;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use crate::attributes::requires;
use crate::discover::lex_within_limits;
use crate::limits::on_parser_stack;

/// Returns the `names` that `texts` hold only in comments, in prose, or under a feature that is not
/// among `features`.
pub fn unnamed(
    mut names: BTreeSet<String>,
    texts: impl Iterator<Item = String> + Send,
    features: &BTreeSet<&str>,
) -> BTreeSet<String> {
    on_parser_stack(|| {
        for text in texts {
            if names.iter().any(|it| text.contains(it))
                && let Ok(tokens) = lex_within_limits(&text)
            {
                cross_out(&mut names, tokens, features);
            }
        }
        names
    })
}

fn cross_out(names: &mut BTreeSet<String>, tokens: TokenStream, features: &BTreeSet<&str>) {
    let (mut tokens, mut last_mark) = (tokens.into_iter(), ' ');
    while let Some(token) = tokens.next() {
        match token {
            TokenTree::Ident(word) => drop(names.remove(&word.to_string())),
            TokenTree::Punct(mark) => last_mark = mark.as_char(),
            TokenTree::Group(group) => {
                match (idle_attribute(&group, features).as_deref(), last_mark) {
                    (Some("cfg"), '!') => return,
                    (Some("cfg"), _) => drop(tokens.find(ends_an_item)),
                    (Some("cfg_attr" | "doc"), _) => {}
                    _ => cross_out(names, group.stream(), features),
                }
            }
            // A test may give such a string to the compiler.
            TokenTree::Literal(text) => {
                let text = text.to_string();
                names.retain(|it| !names_a_crate(&text, it));
            }
        }
    }
}

fn names_a_crate(code: &str, name: &str) -> bool {
    let mut places = code.match_indices(name);
    places
        .any(|(at, _)| code[..at].ends_with("crate ") || code[at + name.len()..].starts_with("::"))
}

/// Returns the name of an attribute that holds a comment, or whose condition needs a feature that is off.
fn idle_attribute(group: &Group, features: &BTreeSet<&str>) -> Option<String> {
    let is_off = |option: &[TokenTree]| {
        matches!(option, [TokenTree::Ident(key), _, TokenTree::Literal(value)]
            if key == "feature" && !features.contains(value.to_string().trim_matches('"')))
    };
    let mut tokens =
        (group.delimiter() == Delimiter::Bracket).then(|| group.stream().into_iter())?;
    match (tokens.next()?, tokens.next()?) {
        (TokenTree::Ident(name), TokenTree::Group(condition)) => {
            requires(condition.stream(), &is_off).then(|| name.to_string())
        }
        (TokenTree::Ident(name), _) => (name == "doc").then(|| name.to_string()),
        _ => None,
    }
}

fn ends_an_item(token: &TokenTree) -> bool {
    match token {
        TokenTree::Punct(mark) => mark.as_char() == ';',
        TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_counts_only_in_code_that_the_features_allow() {
        let is_named = |text: &str| {
            let names = BTreeSet::from(["dep".to_owned()]);
            unnamed(
                names,
                [text.to_owned()].into_iter(),
                &BTreeSet::from(["on"]),
            )
            .is_empty()
        };
        for text in [
            "fn f() { m!(dep::g()) }",
            "fn f() { compile(\"extern crate dep;\") }",
            "fn f() { compile(\"dep; use dep::A;\") }",
            "#[cfg(feature = \"on\")] use dep::A;",
            "#[cfg(not(feature = \"off\"))] use dep::A;",
            "#[cfg(any(test, feature = \"off\"))] use dep::A;",
            "#[cfg(feature = \"off\")] use a::B; use dep::A;",
            "#[cfg(feature = \"off\")] fn f() {} use dep::A;",
            "mod m { #![cfg(feature = \"off\")] } use dep::A;",
            "#[cfg_attr(feature = \"off\", derive(A))] struct S(dep::A);",
        ] {
            assert!(is_named(text), "{text}");
        }
        for text in [
            "/// use dep::A;\nfn deep() -> &str { \"dep\" } // dep",
            "#[cfg(all(test, feature = \"off\"))] mod m { use dep::A; }",
            "#[cfg(feature = \"off\")] #[test] fn f<A, B>() { dep::g() }",
            "#![cfg(feature = \"off\")] use a::B; use dep::A;",
            "#[cfg_attr(feature = \"off\", derive(dep::A))] struct S;",
        ] {
            assert!(!is_named(text), "{text}");
        }
    }
}
