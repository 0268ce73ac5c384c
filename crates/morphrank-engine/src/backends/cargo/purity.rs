//! Tells whether one call into a program could leave anything behind for the next.
//!
//! Only if it cannot may declared relations share a process and a subject's outputs, and skip the
//! cases that do not reach a mutant. Safe Rust keeps state only in statics, in shared cells and
//! outside the process, and each of these takes a word that can be looked for.

use std::fs;
use std::sync::LazyLock;

use cargo_metadata::DependencyKind;
use regex::Regex;

use super::binary::{Target, TargetKind};
use super::library_package;
use super::program::Program;
use crate::config::file::Config;

/// The keys of a hash map count too, since each new map changes those of the next.
static STATEFUL: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"static|thread_local|unsafe|extern\s*\x22|include\s*!|env|fs|io|net|os|process|thread|\w*Hash(?:Map|Set)|hash_(?:map|set)|RandomState";
    let cells = r"(?:Ref|Once|Lazy|Unsafe)?Cell|Mutex|RwLock|\w+Lock|Once|Atomic\w+|mpsc";
    Regex::new(&format!(r"(?:^|[^'\w])(?:{words}|{cells})(?:\b|\W)")).expect("the pattern is valid")
});

static MODULE_FILE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\bmod\s+\S+\s*;").expect("the pattern is valid"));

pub(super) fn may_keep_state(program: &Program, config: &Config) -> bool {
    let helpers = config.helpers.iter().map(|(_, text)| text);
    let snippets = Vec::from_iter(config.snippets().map(|it| &it.code).chain(helpers));
    !config.dependencies.is_empty() || may_keep_state_with(program, &snippets)
}

/// Acts as [`may_keep_state`], for the subjects in the tests of `target`.
pub(super) fn may_tests_keep_state(program: &Program, target: &Target) -> bool {
    let texts = code_of_tests(program, target);
    texts.is_none_or(|it| may_keep_state_with(program, &Vec::from_iter(&it)))
}

/// Gives `None` if some of it may lie in files that are not known.
fn code_of_tests(program: &Program, target: &Target) -> Option<Vec<String>> {
    let package = program
        .mutated
        .iter()
        .find(|it| *it.name == target.package)?;
    let mut targets = package.targets.iter();
    let own = targets.find(|it| it.name == target.name && TargetKind::of(it) == target.kind)?;
    if matches!(target.kind, TargetKind::Lib | TargetKind::Bin) {
        let others = program.explained_files.iter();
        let others = others.map(|it| fs::read_to_string(program.root.join(it)).ok());
        let mutated = program.sources.files.iter().map(|it| Some(it.text.clone()));
        return mutated.chain(others).collect();
    }
    let text = fs::read_to_string(&own.src_path).ok()?;
    (!MODULE_FILE.is_match(&text)).then(|| vec![text])
}

fn may_keep_state_with(program: &Program, snippets: &[&String]) -> bool {
    let is_named = |name: &str| {
        snippets
            .iter()
            .any(|it| it.contains(&name.replace('-', "_")))
    };
    let mut dependencies = program.mutated.iter().flat_map(|it| &it.dependencies);
    let has_unread_code = dependencies.any(|it| match it.kind {
        _ if it.name == library_package::PACKAGE => false,
        DependencyKind::Development => is_named(it.rename.as_ref().unwrap_or(&it.name)),
        DependencyKind::Build => false,
        _ => program.mutated.iter().all(|own| *own.name != it.name),
    });
    let files = program.sources.files.iter().map(|it| &it.text);
    let edits = program
        .sources
        .mutations
        .iter()
        .map(|it| &it.mutant.replacement);
    let mut texts = files.chain(edits).chain(snippets.iter().copied());
    has_unread_code
        || !program.sources.warnings.is_empty()
        || program
            .sources
            .files
            .iter()
            .any(|it| hides_modules(&it.text))
        || texts.any(|it| mentions_state(it))
}

fn mentions_state(text: &str) -> bool {
    let mut code = text.lines().filter(|it| !it.trim_start().starts_with("//"));
    code.any(|line| STATEFUL.is_match(line))
}

/// A macro can declare a module whose file was not read.
fn hides_modules(text: &str) -> bool {
    static IN_MACRO: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^[ \t]+(?:pub\S*\s+)?mod\s+\$?\w+\s*;|!.*\bmod\s+\$?\w+\s*;")
            .expect("the pattern is valid")
    });
    IN_MACRO.is_match(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_keep_state_is_noticed_and_a_lifetime_is_none() {
        for code in [
            "static N: u8 = 0;",
            "thread_local! { }",
            "use std::{env, fmt};",
            "Rc<RefCell<u8>>",
            "x: AtomicU32",
            "HashMap::new()",
            "extern \"C\" {",
            "include!(\"a.rs\");",
        ] {
            assert!(mentions_state(code), "{code}");
        }
        for code in [
            "&'static str",
            "// A static table.",
            "let ratio = cells / offset;",
            "extern crate a;",
        ] {
            assert!(!mentions_state(code), "{code}");
        }
        assert!(
            hides_modules("cfg_if! {\n    mod fast;\n}") && !hides_modules("pub mod a;\nmod b {}")
        );
    }
}
