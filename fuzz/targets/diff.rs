//! Diffs, for `--in-diff` and as patch mutants.
#![no_main]

use std::collections::BTreeSet;

use morphrank_engine::{Change, fuzzing};
use morphrank_fuzz::{accepted, folder, save};
use morphrank_mutate::{Options, discover, parse_diff};

// The input is a diff, a form feed, and the file that the diff is of.
libfuzzer_sys::fuzz_target!(|input: &str| {
    let (diff, file) = input.split_once('\x0c').unwrap_or((input, ""));
    let patch = save("change.patch", diff);
    let patched = accepted(fuzzing::apply_patch(&patch, file), "change.patch");
    if let Some(patched) = &patched {
        assert_ne!(patched, file);
    }
    match parse_diff(diff) {
        Err(error) => assert!((1..=diff.split('\n').count()).contains(&error.line)),
        // Other names could lead out of the fuzzer's own folder.
        Ok(files) if files.is_empty() || files.iter().any(|it| it.path != "b/src/lib.rs") => {}
        Ok(_) => {
            let source = save("src/lib.rs", patched.as_deref().unwrap_or(file));
            let mut sources = discover(folder(), &[source], &Options::default());
            if let [source] = &sources.files[..] {
                let text = source.text.clone();
                sources.add_patch(0, "back", file);
                let back = &sources.mutations.last().unwrap().mutant;
                assert_eq!(sources.files[0].edited(back), file, "{text}");
            }
            let narrowed = fuzzing::narrow(&Change::Diff(patch), folder(), &mut sources);
            accepted(narrowed, "change.patch");
        }
    }
    if let Some((old, new)) = file.split_once('\x0c').or(diff.split_once("\n\n")) {
        check_true_diff(old, new);
    }
});

/// A diff that a library made is read, and says what was changed.
fn check_true_diff(old: &str, new: &str) {
    // Line ends are made uniform on purpose.
    if old == new || [old, new].iter().any(|it| it.contains('\r')) {
        return;
    }
    let diff = diffy::create_patch(old, new);
    let mut added = BTreeSet::new();
    for hunk in diff.hunks() {
        let lines = hunk.lines().iter();
        let kept = lines.filter(|it| !matches!(it, diffy::Line::Delete(_)));
        let numbered = kept.zip(hunk.new_range().start()..);
        let is_added = |line: &diffy::Line<str>| matches!(line, diffy::Line::Insert(_));
        added.extend(numbered.filter(|it| is_added(it.0)).map(|it| it.1));
    }
    let text = diff.to_string();
    let [change] = &parse_diff(&text).unwrap()[..] else {
        panic!("not one file: {text}");
    };
    assert!(change.changed.is_superset(&added), "{text}");
    assert_eq!(change.first_mismatch(new), None, "{text}");
    let patched = fuzzing::apply_patch(&save("true.patch", &text), old);
    assert_eq!(patched.unwrap(), new, "{text}");
}
