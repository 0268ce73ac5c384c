//! Finds the test binaries that a run needs, before any is built.

use cargo_metadata::Package;
use regex::Regex;

use super::Program;
use crate::backends::cargo::binary::{Target, TargetKind};

/// Says which test binaries are to be built.
#[derive(Clone, Copy)]
pub(crate) enum WantedBinaries<'a> {
    /// They are those in which a name can match one of these patterns, or all if there is none.
    Matching(&'a [Regex]),
    /// They are those that `cargo test` is known to build, without the idle ones.
    Active {
        known: &'a [Target],
        idle: &'a [Target],
    },
    /// They are these, which have been built before, and even unit tests may be left out.
    Only(&'a [Target]),
}

impl WantedBinaries<'_> {
    pub const ALL: Self = Self::Matching(&[]);

    fn includes(self, target: &Target, in_workspace: bool) -> bool {
        match self {
            Self::Matching(patterns) => {
                let start = target.start_of_columns(in_workspace);
                patterns.iter().any(|it| may_match(it.as_str(), &start))
            }
            Self::Active { idle, .. } => !idle.contains(target),
            Self::Only(targets) => targets.contains(target),
        }
    }

    /// Tells whether `cargo test` builds the target's tests, if that is known.
    fn is_tested(self, declared: &cargo_metadata::Target, target: &Target) -> Option<bool> {
        match self {
            _ if !declared.test || declared.required_features.is_empty() => Some(declared.test),
            Self::Active { known, .. } if target.kind == TargetKind::Test => {
                Some(known.contains(target))
            }
            Self::Only(targets) if targets.contains(target) => Some(true),
            _ => None,
        }
    }
}

/// Gives each of the package's targets, with the flag that names it.
fn targets(package: &Package) -> impl Iterator<Item = (&cargo_metadata::Target, Target, String)> {
    package.targets.iter().map(|declared| {
        let target = Target {
            package: package.name.to_string(),
            kind: TargetKind::of(declared),
            name: declared.name.clone(),
        };
        let flag = target.flag();
        (declared, target, flag)
    })
}

/// Gives the flags for the wanted test binaries of these packages, or `None` if all must be built.
pub(super) fn wanted_targets(
    program: &Program,
    packages: &[&Package],
    wanted: WantedBinaries<'_>,
) -> Option<Vec<String>> {
    // A relation in a test can have any name.
    if matches!(wanted, WantedBinaries::Matching([]))
        || !program.has_tests()
        || !program.arguments.targets.is_empty()
        || program.uses_library()
    {
        return None;
    }
    let in_workspace = program.metadata.packages.len() > 1;
    let (mut flags, mut leaves_one_out) = (Vec::new(), false);
    for package in packages {
        let (mut spare, mut has_a_test) = (None, false);
        for (declared, target, flag) in targets(package) {
            if flag == "--lib" && !declared.test {
                // `--lib` would override that.
                return None;
            } else if wanted.is_tested(declared, &target) == Some(false) {
                continue;
            }
            // Their own tests decide whether the mutants of a library or a program compile.
            let has_mutants = flag == "--lib" || target.kind == TargetKind::Bin;
            let is_needed = has_mutants && !matches!(wanted, WantedBinaries::Only(_));
            if is_needed || wanted.includes(&target, in_workspace) {
                has_a_test |= target.kind == TargetKind::Test;
                flags.push(flag);
            } else {
                leaves_one_out = true;
                spare = spare.or((target.kind == TargetKind::Test).then_some(flag));
            }
        }
        // Only for an integration test does cargo build the package's programs, which any test may
        // start, and its library without `cfg(test)`.
        let needs_a_test = matches!(wanted, WantedBinaries::Active { .. })
            || package.targets.iter().any(|it| it.is_bin());
        flags.extend(spare.filter(|_| needs_a_test && !has_a_test));
    }
    flags.sort();
    flags.dedup();
    // A flag names the namesakes in other packages too. cargo then overrides `test = false`, and
    // refuses a target that lacks its features.
    let mut all = program.tested.iter().flat_map(targets);
    let names_too_much = all.any(|(declared, target, flag)| {
        flag != "--lib"
            && flags.contains(&flag)
            && wanted.is_tested(declared, &target) != Some(true)
    });
    (leaves_one_out && !names_too_much).then_some(flags)
}

/// Tells whether `pattern` may match a name that begins with `start`, and has no `/` after that.
fn may_match(pattern: &str, start: &str) -> bool {
    let bare = pattern.trim_start_matches('^');
    let end = bare.find(|it: char| !(it.is_ascii_alphanumeric() || "_-/:".contains(it)));
    let mut literal = &bare[..end.unwrap_or(bare.len())];
    if bare[literal.len()..].starts_with(['*', '?', '{']) {
        literal = &literal[..literal.len().saturating_sub(1)];
    }
    let fits_at = |at: usize| {
        let rest = &start.as_bytes()[at..];
        let beyond = literal.as_bytes().strip_prefix(rest);
        rest.starts_with(literal.as_bytes()) || beyond.is_some_and(|it| !it.contains(&b'/'))
    };
    let is_anchored = pattern
        .strip_prefix('^')
        .is_some_and(|it| !it.starts_with(['*', '?', '{', '^']));
    pattern.contains('|') || (0..=if is_anchored { 0 } else { start.len() }).any(fits_at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_binary_is_left_out_that_has_a_matching_name() {
        let pieces = [
            "", "^", "a", "b", "/", "::", "tests/", "*", "?", "|", ".", "$", "(?i)", "{0}",
        ];
        let patterns = (0..pieces.len().pow(3)).map(|number| {
            [1, pieces.len(), pieces.len().pow(2)]
                .map(|it| pieces[number / it % pieces.len()])
                .concat()
        });
        for pattern in patterns.flat_map(|it| Regex::new(&it)) {
            for start in ["", "tests/a::", "b/tests/ab::", "a/lib::"] {
                let names = ["a", "b", "ab", "a::b", "A"].map(|it| format!("{start}{it}"));
                let matches = names.iter().any(|it| pattern.is_match(it));
                assert!(
                    !matches || may_match(pattern.as_str(), start),
                    "{pattern} in {start}"
                );
            }
        }
    }

    #[test]
    fn a_pattern_that_names_another_binary_leaves_this_one_out() {
        assert!(may_match("tests/a::", "member/tests/a::"));
        assert!(!may_match("tests/a::", "tests/ab::"));
        assert!(!may_match("^shift", "tests/shift::"));
    }
}
