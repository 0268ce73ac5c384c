//! Writes subjects as a person would write them with the library: one test for each.
//!
//! The tests keep the names and the order of the config, and so draw the same inputs.

mod relation;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use cargo_metadata::{Edition, Package};
use morphrank_harness::protocol::listing::DEFAULT_CASES;
use regex::Regex;

use super::clones::{gives_copies, without_needless};
use super::usage::Usage;
use super::{crate_name, portable};
use crate::backends::cargo::program::Program;
use crate::backends::cargo::workspace::{is_library, package_folder};
use crate::config::file::{Config, DEFAULT_TOLERANCE};
use crate::config::folder::Folder;
use crate::config::relation::{Relation, Subject};
use crate::config::snippet::Snippet;
use crate::{Error, Result};

/// Snippets are compiled in the edition 2021, whose prelude has these.
const NEWER_PRELUDE: [(&str, &str); 3] = [
    ("try_from", "std::convert::TryFrom"),
    ("try_into", "std::convert::TryInto"),
    ("from_iter", "std::iter::FromIterator"),
];

pub(super) struct Written {
    pub text: String,
    pub relation_count: usize,
    pub left_out: Vec<String>,
}

impl Written {
    pub fn names_crate(&self, name: &str) -> bool {
        words(&self.text).any(|it| it == name)
    }
}

/// Gives the words of the code that are no later part of a path, and no field or method.
fn words(code: &str) -> impl Iterator<Item = &str> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"//.*|\.\.|(?:::|\.)?\w+").expect("the pattern is valid"));
    WORD.find_iter(code).map(|it| it.as_str())
}

/// `library` is the name by which `host` knows the harness library.
pub(super) fn write(
    program: &Program,
    config: &Config,
    host: &Package,
    library: &str,
) -> Result<Written> {
    let helpers = config.helpers.as_ref().map_or("", |it| &it.1);
    let own_code = config
        .snippets()
        .map(|it| it.code.as_str())
        .chain([helpers]);
    let mut writer = Writer {
        config,
        library,
        folder: &package_folder(host),
        crates: Vec::from_iter(program.mutated.iter().map(crate_name)),
        helpers,
        taken: own_code.flat_map(words).map(str::to_owned).collect(),
        imports: BTreeSet::new(),
        lints: BTreeSet::new(),
        copied: BTreeSet::new(),
    };
    let (mut tests, mut relation_count, mut left_out) = (String::new(), 0, Vec::new());
    for subject in &config.subjects {
        let name = &subject.name;
        if subject.module.is_some() || !host.targets.iter().any(is_library) {
            left_out.push(format!(
                "the subject `{name}`, since tests/ sees only a library's public items"
            ));
            continue;
        }
        let (oracles, relations): (Vec<_>, Vec<_>) =
            subject.relations.iter().partition(|it| it.custom.is_some());
        let learned =
            |it: &&Relation| format!("{} on {name}, since it is a learned oracle", it.name);
        left_out.extend(oracles.iter().map(learned));
        if !relations.is_empty() {
            relation_count += relations.len();
            tests += &writer.test(subject, &relations)?;
        }
    }
    if relation_count == 0 {
        let reasons = String::from_iter(left_out.iter().map(|it| format!("\n  {it}")));
        return Err(Error::Input(format!(
            "no relation can become a test. These are left out:{reasons}"
        )));
    }
    Ok(Written {
        text: writer.head(host, &tests) + &tests,
        relation_count,
        left_out,
    })
}

struct Writer<'a> {
    config: &'a Config,
    library: &'a str,
    folder: &'a Path,
    /// These are the names of the mutated crates.
    crates: Vec<String>,
    helpers: &'a str,
    /// A test or an import with one of these names would hide something that the code uses.
    taken: HashSet<String>,
    imports: BTreeSet<String>,
    /// The code that a config stands for would trip these.
    lints: BTreeSet<&'static str>,
    /// These variables of the current subject and relation are numbers, which need no clone.
    copied: BTreeSet<&'static str>,
}

/// Holds a snippet with its clones added.
struct Code {
    text: String,
    usage: Usage,
}

impl Code {
    fn reads(&self, name: &str) -> bool {
        self.usage.read.contains(name)
    }

    fn expression(&self) -> String {
        match self.usage.is_expression {
            true => self.text.clone(),
            false => format!("{{\n{}\n}}", self.text),
        }
    }
}

/// Gives `x`, `p`, `y`, and the inputs and outputs of so many follow-ups.
fn variables(follow_ups: usize) -> Vec<String> {
    let numbered = (2..2 + follow_ups).flat_map(|it| [format!("x{it}"), format!("y{it}")]);
    Vec::from_iter(
        ["x", "p", "y"]
            .map(str::to_owned)
            .into_iter()
            .chain(numbered),
    )
}

impl Writer<'_> {
    /// Gives all that comes before the tests.
    fn head(&mut self, host: &Package, tests: &str) -> String {
        let is_for_file = |line: &&str| line.starts_with("//!") || line.starts_with("#![");
        let helpers = Vec::from_iter(self.helpers.trim_start_matches('\u{feff}').lines());
        let (top, items) =
            helpers.split_at(helpers.iter().copied().take_while(is_for_file).count());
        let mut lines = vec!["//! Metamorphic relations. `cargo test` checks them, and `morphrank run` finds what they catch.".to_owned()];
        lines.extend(top.iter().map(|&it| it.to_owned()));
        if !self.lints.is_empty() {
            lines.push(format!(
                "#![allow({})]",
                Vec::from_iter(self.lints.iter().copied()).join(", ")
            ));
        }
        lines.push(String::new());
        let keys = host
            .dependencies
            .iter()
            .map(|it| it.rename.as_ref().unwrap_or(&it.name));
        let keys = keys
            .chain(self.config.dependencies.keys())
            .map(|it| it.replace('-', "_"));
        let mut crates = BTreeSet::from_iter(keys.chain(self.crates.clone()));
        crates.retain(|it| {
            self.taken.contains(it) && !self.helpers.contains(&format!("extern crate {it}"))
        });
        if self.taken.contains("proptest") && !crates.contains("proptest") {
            self.imports.insert("proptest".to_owned());
        }
        if host.edition == Edition::E2015 {
            crates.insert(self.library.to_owned());
            lines.extend(crates.iter().map(|it| format!("extern crate {it};")));
        }
        let is_needed = |(method, _): &&(&str, &str)| {
            host.edition < Edition::E2021
                && [tests, self.helpers].iter().any(|it| it.contains(method))
        };
        lines.extend(
            NEWER_PRELUDE
                .iter()
                .filter(is_needed)
                .map(|it| format!("use {};", it.1)),
        );
        let imports = String::from_iter(self.imports.iter().map(|it| format!("{it}, ")));
        lines.push(format!("use {}::{{{imports}prelude::*}};\n", self.library));
        // The prelude has all of proptest's.
        let items = items
            .iter()
            .filter(|it| **it != "use proptest::prelude::*;");
        lines.extend(items.map(|&it| it.to_owned()));
        lines.join("\n") + "\n"
    }

    /// Gives the name by which the tests can know one of the library's items.
    fn item(&mut self, name: &str) -> String {
        if self.taken.contains(name) {
            return format!("{}::{name}", self.library);
        }
        self.imports.insert(name.to_owned());
        name.to_owned()
    }

    fn code(&mut self, snippet: &Snippet, variables: &[String]) -> Result<Code> {
        let needing_clones = variables
            .iter()
            .filter(|it| !self.copied.contains(it.as_str()));
        let variables = &Vec::from_iter(needing_clones.cloned());
        let prepared = snippet.prepare(variables);
        let prepared = prepared.map_err(|(line, problem)| self.config.error_at(line, &problem))?;
        let text = without_needless(&snippet.code, prepared.code, variables);
        if text.len() > snippet.code.len() {
            self.lints.insert("clippy::clone_on_copy");
        }
        Ok(Code {
            usage: Usage::of(&text),
            text: text.trim().to_owned(),
        })
    }

    fn note_strategy(&mut self, variable: &'static str, strategy: Option<&Snippet>) -> Result<()> {
        self.copied.remove(variable);
        if let Some(strategy) = strategy
            && gives_copies(&self.code(strategy, &[])?.text)
        {
            self.copied.insert(variable);
        }
        Ok(())
    }

    fn binding(&mut self, name: &str, code: &Code) -> String {
        if !code.usage.changed.contains(name) {
            return name.to_owned();
        }
        self.lints.insert("unused_mut");
        format!("mut {name}")
    }

    /// Gives a closure that takes the first `count` of `x`, `p` and `y`.
    fn closure(&mut self, snippet: &Snippet, count: usize) -> Result<String> {
        let names = &variables(0)[..count];
        let code = self.code(snippet, names)?;
        let parameters = Vec::from_iter(names.iter().map(|name| match code.reads(name) {
            true => self.binding(name, &code),
            false => "_".to_owned(),
        }));
        Ok(format!("|{}| {}", parameters.join(", "), code.expression()))
    }

    /// Such code must go into a closure, or it would run as set-up.
    fn may_call_program(&self, snippet: &Snippet) -> bool {
        let mut all = words(&snippet.code).chain(words(self.helpers));
        all.any(|word| self.crates.iter().any(|it| it == word))
    }

    fn files(&mut self, files: &Folder) -> Result<String> {
        let snippet = files.code(Path::new(&portable(&files.path, self.folder)));
        Ok(self.code(&snippet, &[])?.expression())
    }

    fn function_name(&mut self, subject: &str) -> String {
        let plain = |it: char| {
            if it.is_ascii_alphanumeric() {
                it.to_ascii_lowercase()
            } else {
                ' '
            }
        };
        let spaced = String::from_iter(subject.chars().map(plain));
        let mut name = Vec::from_iter(spaced.split_whitespace()).join("_");
        if !name.starts_with(|it: char| it.is_ascii_alphabetic()) {
            name.insert_str(0, "subject_");
        }
        let is_reserved = |name: &str| {
            [
                "subject",
                "lazy",
                "gen",
                "main",
                "text_files",
                "binary_files",
            ]
            .contains(&name)
                || syn::parse_str::<syn::Ident>(name).is_err()
        };
        let (stem, mut others) = (name.clone(), 1..);
        while is_reserved(&name) || !self.taken.insert(name.clone()) {
            name = match others.next().unwrap_or_default() {
                1 => format!("{stem}_relations"),
                number => format!("{stem}_relations_{number}"),
            };
        }
        name
    }

    fn test(&mut self, subject: &Subject, relations: &[&Relation]) -> Result<String> {
        let function = self.function_name(&subject.name);
        self.note_strategy("x", Some(&subject.input))?;
        let mut text = format!(
            "\n#[test]\nfn {function}() {{\n    let subject = {};\n",
            self.subject(subject, &function)?
        );
        let is_method = |it: &Relation| {
            let argument = it.catalog_argument.as_deref();
            argument.is_some_and(|it| it.is_empty())
                || (it.name == "multiply_scales_by_power"
                    && argument.is_some_and(|it| it.parse::<f64>().is_ok_and(f64::is_finite)))
        };
        // A method has no room for a share of failures.
        let is_method = |it: &Relation| is_method(it) && it.tolerate == 0.0;
        for run in relations.chunk_by(|a, b| is_method(a) && is_method(b)) {
            let call = |it: &&Relation| {
                format!(
                    ".{}({})",
                    it.name,
                    it.catalog_argument.as_deref().unwrap_or_default()
                )
            };
            let calls = match is_method(run[0]) {
                true => run.iter().map(call).collect(),
                false => self.relation(run[0])?.join("\n        "),
            };
            text += &format!("    subject{calls};\n");
        }
        Ok(text + "}\n")
    }

    fn subject(&mut self, subject: &Subject, function: &str) -> Result<String> {
        let input = match &subject.files {
            Some(files) if files.are_alone => self.files(files)?,
            _ if self.may_call_program(&subject.input) => {
                format!(
                    "{}({})",
                    self.item("lazy"),
                    self.closure(&subject.input, 0)?
                )
            }
            _ => self.code(&subject.input, &[])?.expression(),
        };
        let mut text = format!("subject!({input}, {})", self.closure(&subject.call, 1)?);
        if function != subject.name {
            text += &format!(".named({:?})", subject.name);
        }
        if ![0, DEFAULT_CASES].contains(&self.config.cases_for(subject)) {
            text += &format!(".cases({})", self.config.cases);
        }
        if let (relative, absolute) = self.config.tolerance
            && [relative, absolute] != [DEFAULT_TOLERANCE; 2]
        {
            text += &format!(".tolerance({relative:?}, {absolute:?})");
        }
        if subject.examples.iter().any(|it| self.may_call_program(it)) {
            for example in &subject.examples {
                text += &format!(".example_from({})", self.closure(example, 0)?);
            }
        } else if !subject.examples.is_empty() {
            let examples = subject
                .examples
                .iter()
                .map(|it| Ok(self.code(it, &[])?.expression()));
            text += &format!(
                ".examples([{}])",
                examples.collect::<Result<Vec<_>>>()?.join(", ")
            );
        }
        if let Some(files) = subject.files.as_ref().filter(|it| !it.are_alone) {
            text += &format!(".files({})", self.files(files)?);
        }
        Ok(text)
    }
}
