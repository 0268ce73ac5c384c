//! Limits on one source file, checked before the parser recurses into it.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

pub(crate) const MAX_FILE_BYTES: u64 = 32 << 20;
const MAX_BRACKET_DEPTH: usize = 256;
/// Operator chains and `else if` ladders nest without brackets, by one level a token at most.
const MAX_UNBROKEN_TOKENS: usize = 10_000;

/// Enough for the parser and the walk at the limits above, in an unoptimised build too.
const PARSER_STACK_BYTES: usize = 512 << 20;

pub(crate) fn check_nesting(tokens: TokenStream) -> Result<(), String> {
    let mut groups = vec![(tokens, 0, 0)];
    while let Some((group, depth, outer_run)) = groups.pop() {
        let mut run = outer_run;
        let mut after_block = false;
        for token in group {
            run = if starts_afresh(&token, after_block) {
                outer_run
            } else {
                run + 1
            };
            let line = || token.span().start().line;
            if run > MAX_UNBROKEN_TOKENS {
                return Err(format!(
                    "line {}: one expression has over {MAX_UNBROKEN_TOKENS} tokens",
                    line()
                ));
            }
            after_block = false;
            if let TokenTree::Group(inner) = &token {
                if depth == MAX_BRACKET_DEPTH {
                    return Err(format!(
                        "line {}: brackets nest over {MAX_BRACKET_DEPTH} deep",
                        line()
                    ));
                }
                after_block = inner.delimiter() == Delimiter::Brace;
                groups.push((inner.stream(), depth + 1, run));
            }
        }
    }
    Ok(())
}

/// Whether `token` begins a sibling of what came before, not a part of it.
fn starts_afresh(token: &TokenTree, after_block: bool) -> bool {
    match token {
        TokenTree::Punct(mark) => matches!(mark.as_char(), ',' | ';' | '#'),
        TokenTree::Ident(word) => after_block && word != "else" && word != "as",
        TokenTree::Literal(_) => after_block,
        TokenTree::Group(_) => false,
    }
}

/// Runs work that recurses once for each level of nesting.
pub(crate) fn on_parser_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        std::thread::Builder::new()
            .stack_size(PARSER_STACK_BYTES)
            .spawn_scoped(scope, work)
            .expect("the parser's thread starts")
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
