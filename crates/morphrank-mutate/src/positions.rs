//! Finds the code that can read its own line or column.
//!
//! The switched source keeps every original token on its line. But it moves columns, it writes each
//! copy of some code on one line, and it cannot move later lines as a plain edit does.

use std::collections::HashMap;
use std::ops::Range;

use morphrank_matrix::PATCH_OPERATOR;
use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::outline::{Function, Mutation, Shape, Site, SourceFile, Tick};
use crate::syntax::words;
use crate::{Sources, limits};

/// Code calls these methods through operators, and so without naming them.
const OPERATOR_METHODS: &str = "add add_assign bitand bitand_assign bitor bitor_assign bitxor \
    bitxor_assign deref deref_mut div div_assign eq ge gt index index_mut le lt mul mul_assign ne \
    neg not rem rem_assign shl shl_assign shr shr_assign sub sub_assign";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Reads {
    Line,
    LineAndColumn,
}

/// This holds the places of the program that can read their position.
#[derive(Clone, Default)]
pub(crate) struct Positions {
    /// These macros, with their `!`, and these functions read the position of their caller.
    names: HashMap<String, Reads>,
    /// This lists the places of each file.
    readers: Vec<Vec<(Range<usize>, Reads)>>,
}

/// This is what one file says, as far as positions go.
#[derive(Default)]
struct Mentions {
    /// These are the names outside the definitions that pass their caller's position on.
    names: Vec<(String, Range<usize>)>,
    /// These are the macros and the `#[track_caller]` functions, with the names in each.
    forwarders: Vec<(String, Vec<String>)>,
}

impl Positions {
    pub fn of(sources: &Sources) -> Self {
        let mut positions = Self {
            names: HashMap::from([
                ("line!".to_owned(), Reads::Line),
                ("column!".to_owned(), Reads::LineAndColumn),
                ("Location::caller".to_owned(), Reads::LineAndColumn),
            ]),
            readers: vec![Vec::new(); sources.files.len()],
        };
        let signs = [
            "line!", "line !", "column!", "column !", "::caller", "set_hook",
        ];
        let has_sign = |file: &SourceFile| signs.iter().any(|it| file.text.contains(it));
        if sources.files.iter().any(has_sign) {
            limits::on_parser_stack(|| positions.find(&sources.files));
        }
        positions
    }

    fn find(&mut self, files: &[SourceFile]) {
        let mentions = Vec::from_iter(files.iter().map(|it| Mentions::of(&it.text)));
        self.follow(&mentions);
        let is_implicit = words(OPERATOR_METHODS).any(|it| self.names.contains_key(it));
        let in_tests = |(file, mentions): (&SourceFile, &Mentions)| {
            let is_outside = |at| file.functions.iter().all(|it| !it.span.contains(&at));
            mentions.panic_hook().is_some_and(is_outside)
        };
        let is_everywhere = is_implicit || files.iter().zip(&mentions).any(in_tests);
        for ((file, mentions), readers) in files.iter().zip(&mentions).zip(&mut self.readers) {
            if is_everywhere || mentions.panic_hook().is_some() {
                readers.push((0..file.text.len(), Reads::LineAndColumn));
                continue;
            }
            let names = mentions.names.iter();
            readers
                .extend(names.filter_map(|(name, at)| Some((at.clone(), *self.names.get(name)?))));
        }
    }

    /// Adds the names that pass a position on to a known one, until there are no more.
    fn follow(&mut self, mentions: &[Mentions]) {
        loop {
            let before = self.names.clone();
            for (name, inner) in mentions.iter().flat_map(|it| &it.forwarders) {
                // In a function, `line!` gives its own place and not the caller's.
                let is_passed_on = |it: &&String| {
                    name.ends_with('!') || !["line!", "column!"].contains(&it.as_str())
                };
                let inner = inner.iter().filter(is_passed_on);
                let Some(reads) = inner.filter_map(|it| self.names.get(it).copied()).max() else {
                    continue;
                };
                let aliases: &[&str] = match name.as_str() {
                    "from" => &["into", "?"],
                    "try_from" => &["try_into"],
                    _ => &[],
                };
                for name in aliases.iter().copied().chain([name.as_str()]) {
                    let known = self.names.entry(name.to_owned()).or_insert(reads);
                    *known = reads.max(*known);
                }
            }
            if before == self.names {
                return;
            }
        }
    }

    pub fn are_read_in(&self, file: usize, code: &Range<usize>) -> bool {
        let mut readers = self.readers[file].iter();
        readers.any(|(at, _)| at.start < code.end && code.start < at.end)
    }

    /// Returns whether text that is put at `offset` moves a column that is read.
    pub fn is_column_read_after(&self, file: usize, text: &str, offset: usize) -> bool {
        self.readers[file].iter().any(|(at, reads)| {
            *reads == Reads::LineAndColumn
                && offset < at.end
                && (at.start <= offset || !text[offset..at.start].contains('\n'))
        })
    }

    /// Returns whether the plain edit moves a position that is read, or reads one itself.
    pub fn change_with(&self, mutation: &Mutation, text: &str) -> bool {
        let (file, span, new) = (
            mutation.file,
            &mutation.mutant.span,
            &mutation.mutant.replacement,
        );
        let lines = |code: &str| code.matches('\n').count();
        // Only a patch brings new code, which its copy would put on one line.
        let is_patch = mutation.mutant.operator == PATCH_OPERATOR;
        let is_named = |name: &String| match name.strip_suffix('!') {
            // `line` and `column` are also common names of variables.
            Some(word) => new
                .split(word)
                .skip(1)
                .any(|it| it.trim_start().starts_with('!')),
            None if name == "?" => new.contains('?'),
            None => words(new).any(|it| Some(it) == words(name).last()),
        };
        self.is_column_read_after(file, text, span.end)
            || (self.are_read_in(file, &(span.end..text.len()))
                && lines(new) != lines(&text[span.clone()]))
            || (is_patch && self.names.keys().any(is_named))
    }

    /// Returns whether a switch at `site` moves a position that is read.
    pub fn change_with_switch(&self, file: usize, text: &str, site: &Site) -> bool {
        let span = &site.span;
        let is_repeated = matches!(site.shape, Shape::Expression | Shape::Block);
        let is_flattened = is_repeated && text[span.clone()].contains('\n');
        self.is_column_read_after(file, text, span.start)
            || self.is_column_read_after(file, text, span.end)
            || (is_flattened && self.are_read_in(file, span))
    }

    /// Returns whether the code that marks the function's entry, or counts its fuel, moves a column
    /// that is read.
    pub fn change_with_counting(&self, file: usize, text: &str, function: &Function) -> bool {
        let ticks = function.ticks.iter().flat_map(|it| match it {
            Tick::Loop(body) => [body.start, body.start],
            Tick::Closure(body) => [body.start, body.end],
        });
        let mut places = ticks.chain([function.body.start, function.body.end]);
        places.any(|it| self.is_column_read_after(file, text, it))
    }
}

impl Mentions {
    fn of(text: &str) -> Self {
        let mut mentions = Self::default();
        // The file has been parsed, so its text has tokens.
        mentions.read(crate::discover::lex(text).unwrap_or_default());
        mentions
    }

    /// Returns where the file sets a panic hook, if that may read the position of any panic.
    fn panic_hook(&self) -> Option<usize> {
        let find = |name: &str| self.names.iter().find(|it| it.0 == name);
        find("location").and(find("set_hook")).map(|it| it.1.start)
    }

    fn read(&mut self, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        let (mut statement, mut tracks_caller) = (None, false);
        let mut forwarder: Option<String> = None;
        for (index, token) in tokens.iter().enumerate() {
            let span = token.span().byte_range();
            let start = *statement.get_or_insert(span.start);
            let earlier = |by: usize| index.checked_sub(by).map(|it| &tokens[it]);
            match token {
                TokenTree::Ident(word) if is_word(earlier(1), "fn") => {
                    forwarder = std::mem::take(&mut tracks_caller).then(|| word.to_string());
                }
                TokenTree::Ident(word) if is_word(earlier(2), "macro_rules") => {
                    forwarder = Some(format!("{word}!"));
                }
                TokenTree::Ident(word) => {
                    let is_macro = is_mark(tokens.get(index + 1), '!')
                        && matches!(tokens.get(index + 2), Some(TokenTree::Group(_)));
                    let name = match word.to_string() {
                        name if is_macro => name + "!",
                        name if name == "caller" && is_mark(earlier(1), ':') => {
                            "Location::caller".to_owned()
                        }
                        name => name,
                    };
                    self.names.push((name, span));
                }
                // The position of `?` is the start of its operand, which may be lines away.
                TokenTree::Punct(it) if it.as_char() == '?' => {
                    self.names.push(("?".to_owned(), start..span.end));
                }
                TokenTree::Punct(it) if it.as_char() == ';' => {
                    (statement, forwarder) = (None, None)
                }
                TokenTree::Group(group) => {
                    let first = self.names.len();
                    self.read(group.stream());
                    let is_attribute = is_mark(earlier(1), '#');
                    tracks_caller |=
                        is_attribute && self.names[first..].iter().any(|it| it.0 == "track_caller");
                    let is_body = |name: &mut String| {
                        name.ends_with('!') || group.delimiter() == Delimiter::Brace
                    };
                    if let Some(name) = forwarder.take_if(is_body) {
                        self.forward(name, first);
                    }
                }
                _ => {}
            }
        }
    }

    /// Records the names from `first` on as the body of `name`.
    fn forward(&mut self, name: String, first: usize) {
        let inner = self.names[first..].iter().map(|it| it.0.clone()).collect();
        // A macro's body has no position of its own. A function's has, as in a closure there.
        if name.ends_with('!') {
            self.names.truncate(first);
        }
        self.forwarders.push((name, inner));
    }
}

fn is_word(token: Option<&TokenTree>, word: &str) -> bool {
    matches!(token, Some(TokenTree::Ident(it)) if it == word)
}

fn is_mark(token: Option<&TokenTree>, mark: char) -> bool {
    matches!(token, Some(TokenTree::Punct(it)) if it.as_char() == mark)
}
