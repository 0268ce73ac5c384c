//! Answers small questions about syntax trees: where a node is, and how it reads in a mutant's
//! name.

use std::ops::Range;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{BinOp, Block, Expr};

pub(crate) fn bytes(node: &impl Spanned) -> Range<usize> {
    node.span().byte_range()
}

/// Acts as [`bytes`], which reads all the tokens of its node. This reads only the two ends of a
/// chain, so it can be called for each link of a long one.
pub(crate) fn extent(expr: &Expr) -> Range<usize> {
    let mut first = expr;
    let start = loop {
        first = match first {
            Expr::Binary(it) if it.attrs.is_empty() => &it.left,
            Expr::MethodCall(it) if it.attrs.is_empty() => &it.receiver,
            Expr::Reference(it) if it.attrs.is_empty() => break bytes(&it.and_token).start,
            _ => break bytes(first).start,
        };
    };
    let mut last = expr;
    loop {
        last = match last {
            Expr::Binary(it) => &it.right,
            Expr::Reference(it) => &it.expr,
            Expr::MethodCall(it) => return start..it.paren_token.span.close().byte_range().end,
            _ => return start..bytes(last).end,
        };
    }
}

/// Returns the span from the first statement to the last. In an empty block, that is the place
/// before its `}`.
pub(crate) fn statements(block: &Block) -> Range<usize> {
    match (block.stmts.first(), block.stmts.last()) {
        (Some(first), Some(last)) => bytes(first).start..bytes(last).end,
        _ => {
            let close = block.brace_token.span.close().byte_range().start;
            close..close
        }
    }
}

/// Returns whether `expr` is a `let`, or a chain that holds one. Neither can be put in parentheses.
pub(crate) fn binds_pattern(expr: &Expr) -> bool {
    match expr {
        Expr::Let(_) => true,
        Expr::Binary(chain) if matches!(chain.op, BinOp::And(_)) => {
            binds_pattern(&chain.right) || binds_pattern(&chain.left)
        }
        _ => false,
    }
}

/// Returns whether any identifier in `tokens`, at any depth, satisfies `test`.
pub(crate) fn any_word(tokens: TokenStream, test: &impl Fn(&str) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(word) => test(&word.to_string()),
        TokenTree::Group(group) => any_word(group.stream(), test),
        _ => false,
    })
}

/// Returns the words of source text, with those in its strings and comments. It is internal to
/// morphrank's crates.
#[doc(hidden)]
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_gap = |it: char| it.is_ascii() && !it.is_ascii_alphanumeric() && it != '_';
    let parts = text.trim_start_matches('\u{feff}').split(is_gap);
    parts.filter(|it| !it.is_empty())
}

/// Puts source text on one line.
pub(crate) fn one_line(text: &str) -> String {
    let mut lines = text.lines();
    let mut joined = lines.next().unwrap_or_default().to_owned();
    for line in lines {
        if !joined.ends_with(' ') {
            joined.push(' ');
        }
        joined.push_str(line.trim_start());
    }
    joined
}

/// Puts source text on one line, cut to a length that suits a name.
pub(crate) fn excerpt(text: &str) -> String {
    const LONGEST: usize = 60;
    let line = one_line(text);
    match line.char_indices().nth(LONGEST) {
        Some((cut, _)) => format!("{}...", line[..cut].trim_end()),
        None => line,
    }
}

/// Writes a type, pattern or value, spaced as in cargo-mutants' names.
pub(crate) fn spell(node: &impl ToTokens) -> String {
    let tokens: Vec<TokenTree> = node.to_token_stream().into_iter().collect();
    let mut text = String::new();
    for (index, token) in tokens.iter().enumerate() {
        if index > 0 && space_between(&text, &tokens[index - 1], token) {
            text.push(' ');
        }
        let TokenTree::Group(group) = token else {
            text.push_str(&token.to_string());
            continue;
        };
        let (open, close) = match group.delimiter() {
            Delimiter::Parenthesis => ("(", ")"),
            Delimiter::Bracket => ("[", "]"),
            Delimiter::Brace => ("{", "}"),
            Delimiter::None => ("", ""),
        };
        text.extend([open, &spell(&group.stream()), close]);
    }
    text
}

fn space_between(so_far: &str, left: &TokenTree, right: &TokenTree) -> bool {
    let after_word = matches!(left, TokenTree::Ident(_) | TokenTree::Literal(_));
    let ends_with = |ends: &[&str]| !after_word && ends.iter().any(|end| so_far.ends_with(end));
    if ends_with(&["->", ",", ";"]) {
        return true;
    }
    match right {
        TokenTree::Group(_) => false,
        TokenTree::Punct(mark) if mark.as_char() == '|' => !so_far.ends_with('|'),
        TokenTree::Punct(mark) => after_word && !",;<>:.!".contains(mark.as_char()),
        _ => after_word || ends_with(&["=", "=>", "|"]),
    }
}

/// Returns the name if `expr` is a local variable by Rust's naming convention.
pub(crate) fn variable(expr: &syn::Expr) -> Option<String> {
    let syn::Expr::Path(path) = expr else {
        return None;
    };
    let name = path.path.get_ident()?.to_string();
    (name != "self" && !name.starts_with(char::is_uppercase)).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::{bytes, extent};

    #[test]
    fn the_ends_of_a_chain_give_its_whole_span() {
        for text in [
            "&&a.b(1).c()",
            "&mut a + -b * &c",
            "#[x] a.b()",
            "#[x] &a",
            "(a).b()?",
        ] {
            let expr: syn::Expr = syn::parse_str(text).unwrap();
            assert_eq!(extent(&expr), bytes(&expr), "{text}");
        }
    }
}
