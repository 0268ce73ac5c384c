//! Hashes of what each row and each cell depends on.
//!
//! A function's body counts only for the cells that enter it, and a test's only for its own
//! column. Everything else counts for all.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use morphrank_mutate::{Body, digest, hash};

use super::Snapshot;
use crate::Program;
use crate::column::Column;
use crate::suite::Test;

const DOC_MARKS: [&str; 5] = ["///", "//!", "/**", "/*!", "doc ="];

pub(crate) struct Keys<'a> {
    program: &'a Program,
    bodies: &'a [Body],
    current: HashSet<u64>,
    /// For cells of which it is not known what they enter.
    all_bodies: u64,
    context: u64,
    /// Doc comments are in the frames, and so in the context, unless they lie inside a body.
    doctest_context: u64,
    /// By the name of the function.
    tests: HashMap<String, Vec<u64>>,
}

impl<'a> Keys<'a> {
    pub fn new(
        program: &'a Program,
        snapshot: &Snapshot,
        bodies: &'a [Body],
        listed: &[Test],
    ) -> Self {
        let mut tracked: HashMap<&Path, Vec<Range<usize>>> = HashMap::new();
        for body in bodies.iter().filter(|it| it.is_tracked) {
            let file = &program.sources.files[body.file];
            let path = Path::new(&file.path);
            // The user may have saved the file again since it was read.
            if snapshot.rust_files.get(path) == Some(&file.text) {
                tracked.entry(path).or_default().push(body.span.clone());
            }
        }
        let files = snapshot.rust_files.iter();
        let (parsed, whole): (Vec<_>, Vec<_>) = files
            .partition(|(path, text)| tracked.contains_key(&***path) || text.contains("test]"));
        let spans = |path: &Path| tracked.get(path).cloned().unwrap_or_default();
        let with_spans = parsed
            .iter()
            .map(|(path, text)| (text.as_str(), spans(path)));
        let digests = digest(&with_spans.collect::<Vec<_>>());

        let words: HashSet<&str> = listed.iter().flat_map(Test::words).collect();
        let (mut tests, mut frames) = (HashMap::<String, Vec<u64>>::new(), Vec::new());
        for ((path, _), file) in parsed.iter().zip(digests) {
            frames.push(hash(&(path, file.frame)));
            for test in file.tests {
                match words.contains(&*test.name) {
                    true => tests
                        .entry(test.name)
                        .or_default()
                        .push(hash(&(path, test.hash))),
                    // A macro may have given it another name.
                    false => frames.push(test.hash),
                }
            }
        }
        let hashes: Vec<u64> = bodies.iter().map(|it| it.hash).collect();
        let has_docs = |body: &&Body| {
            let text = &program.sources.files[body.file].text[body.span.clone()];
            DOC_MARKS.iter().any(|it| text.contains(it))
        };
        let documented: Vec<u64> = bodies.iter().filter(has_docs).map(|it| it.hash).collect();
        Self {
            program,
            doctest_context: hash(&(snapshot.doctest_context, documented)),
            bodies,
            all_bodies: hash(&hashes),
            current: hashes.into_iter().collect(),
            context: hash(&(snapshot.context, frames, whole)),
            tests,
        }
    }

    pub fn row(&self, index: usize) -> u64 {
        let mutation = &self.program.sources.mutations[index];
        let (mutant, span) = (&mutation.mutant, &mutation.mutant.span);
        let in_file = self.bodies.partition_point(|it| it.file < mutation.file);
        let mut in_file = self.bodies[in_file..]
            .iter()
            .take_while(|it| it.file == mutation.file);
        let body = in_file.find(|it| it.span.start <= span.end && span.start <= it.span.end);
        // From the start of its function, so that an edit above does not move it.
        let place = span.start.wrapping_sub(body.map_or(0, |it| it.span.start));
        let original = &self.program.sources.files[mutation.file].text[span.clone()];
        hash(&(
            self.context,
            body.map(|it| it.hash),
            place,
            original,
            &mutant.replacement,
        ))
    }

    pub fn column(&self, column: &Column) -> u64 {
        let test = &column.test;
        let code: Vec<u64> = match &test.declared {
            Some(declared) => {
                let model = declared.fitted().map(|it| (&it.definition, &it.model));
                vec![declared.hash, hash(&model)]
            }
            None if test.origin.is_doctest() => vec![self.doctest_context],
            None => test
                .words()
                .filter_map(|it| self.tests.get(it))
                .flatten()
                .copied()
                .collect(),
        };
        let drawing = column.cases.iter().flat_map(|it| it.drawing.iter());
        let entered = match column.unstable {
            true => vec![self.all_bodies],
            false => self.bodies_at(column.unmutated.reach.iter().copied().chain(drawing)),
        };
        hash(&(test.label(), column.seed, code, entered))
    }

    /// A mutant that is built alone records no entries.
    pub fn cell(&self, column: &Column, is_alone: bool) -> u64 {
        hash(&(column.key, is_alone.then_some(self.all_bodies)))
    }

    /// The hashes of the functions among these sites.
    pub fn bodies_at(&self, sites: impl Iterator<Item = u32>) -> Vec<u64> {
        let bodies = sites.filter_map(|site| self.bodies.get(site as usize));
        let mut hashes: Vec<u64> = bodies.map(|it| it.hash).collect();
        hashes.sort_unstable();
        hashes.dedup();
        hashes
    }

    pub fn are_unchanged(&self, bodies: &[u64]) -> bool {
        bodies.iter().all(|it| self.current.contains(it))
    }
}
