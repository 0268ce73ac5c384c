//! Finds the mutants of a Python module, as edits of its text. It is internal to morphrank's crates.

mod expressions;
mod names;
mod pragmas;
mod scope;
mod statements;
#[cfg(test)]
mod tests;
mod tree;
mod walk;

use std::ops::Range;
use std::path::Path;

use morphrank_matrix::{Mutant, limited};

use crate::limits::{MAX_FILE_MIB, on_parser_stack};
use crate::{OperatorSet, hash};

#[derive(Debug)]
#[non_exhaustive]
pub struct Module {
    /// It leads from the program's folder, with `/` between folders.
    pub path: String,
    pub text: String,
    /// These are the functions and methods that lie in no other function.
    pub functions: Vec<Function>,
    pub mutations: Vec<Mutation>,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Function {
    /// It starts with the function's classes, as in `Stats.mean`.
    pub name: String,
    /// This is the line of its `def`.
    pub line: u32,
    /// This is the line of its first decorator, or else of its `def`.
    pub first_line: u32,
    /// These are its bytes, from the start of its first line.
    pub span: Range<usize>,
    /// These are its statements after the docstring.
    pub body: Range<usize>,
    is_generator: bool,
    /// Holds a line for each statement around it, by its number, that opens a block as that statement does.
    headers: Vec<(u32, String)>,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Mutation {
    pub mutant: Mutant,
    /// The mutant can matter only once Python has begun the statement at this line and byte of the line.
    pub statement: (u32, u32),
    /// This is the index of the function in whose body it lies.
    pub function: Option<usize>,
}

impl Module {
    /// Reads the file at `path` under `root`. The error says why it gets no mutants.
    pub fn read(root: &Path, path: &str, operators: Option<&OperatorSet>) -> Result<Self, String> {
        let text = limited::read_to_string(&root.join(path), MAX_FILE_MIB);
        Self::parse(path, text.map_err(|it| it.to_string())?, operators)
    }

    /// Without `operators`, it finds only the functions.
    pub fn parse(
        path: &str,
        text: String,
        operators: Option<&OperatorSet>,
    ) -> Result<Self, String> {
        let (functions, mutations) = on_parser_stack(|| {
            let tree = tree::parse(&text)?;
            let (functions, mut found) = walk::over(tree.root_node(), &text, operators);
            found.sort_by_key(|it| it.change.span.start);
            let skipped = pragmas::skipped_lines(tree.root_node(), &text);
            Ok::<_, String>((functions, names::named(path, &text, found, &skipped)))
        })?;
        Ok(Self {
            path: path.to_owned(),
            text,
            functions,
            mutations,
        })
    }

    pub fn edited(&self, mutant: &Mutant) -> String {
        self.edited_within(0..self.text.len(), mutant)
    }

    fn edited_within(&self, span: Range<usize>, mutant: &Mutant) -> String {
        let (before, after) = (span.start..mutant.span.start, mutant.span.end..span.end);
        [&self.text[before], &mutant.replacement, &self.text[after]].concat()
    }

    /// Gives a module that holds only the mutated function, at its own lines and in its own classes.
    pub fn edited_function(&self, mutation: &Mutation) -> Option<String> {
        let function = &self.functions[mutation.function?];
        let edited = self.edited_within(function.span.clone(), &mutation.mutant);
        let headers = function.headers.iter().map(|(line, text)| (*line, text));
        let (mut text, mut last_line) = (String::new(), 1);
        for (line, piece) in headers.chain([(function.first_line, &edited)]) {
            text += &"\n".repeat((line - last_line) as usize);
            text += piece.trim_start_matches('\u{feff}');
            last_line = line;
        }
        Some(text + "\n")
    }

    /// Hashes all that can matter to a run which enters none of the functions.
    pub fn hash_outside_bodies(&self) -> u64 {
        let bodies = self.functions.iter().map(|it| it.body.clone());
        let kinds = Vec::from_iter(self.functions.iter().map(|it| it.is_generator));
        hash(&(&self.path, self.pieces_between(bodies), kinds))
    }

    /// Gives the text before, between and after these spans, which are in order.
    pub fn pieces_between(&self, spans: impl Iterator<Item = Range<usize>>) -> Vec<&str> {
        let (mut pieces, mut start) = (Vec::new(), 0);
        for span in spans {
            pieces.push(&self.text[start..span.start]);
            start = span.end;
        }
        pieces.push(&self.text[start..]);
        pieces
    }
}
