//! Rust source → mutants → switched source.
#![no_main]

use std::collections::HashSet;

use morphrank_fuzz::{folder, forget_spans, save, syntax_error};
use morphrank_mutate::{Fate, MARKER_PREFIX, Options, Plan, Sources, digest, discover, hash};

/// Parsing the plain edit of every mutant would take time in the square of the text.
const PARSED_EDITS: usize = 3;

libfuzzer_sys::fuzz_target!(|text: &str| {
    forget_spans();
    let options = Options {
        operators: "all".parse().unwrap(),
        ..Options::default()
    };
    let sources = discover(folder(), &[save("lib.rs", text)], &options);
    if sources.files.is_empty() {
        return assert!(sources.warnings[0].starts_with("lib.rs"));
    }
    check_mutants(text, &sources);
    if syntax_error(text).is_some() {
        return;
    }

    let plan = Plan::new(&sources);
    let rendered = plan.render();
    let switched = rendered.texts().next().unwrap();
    assert_eq!(syntax_error(switched), None, "{switched}");
    let markers = check_lines(text, switched);

    // A mutant that is no Rust as a plain edit must not be run behind a switch.
    let is_switched = |it: &usize| matches!(plan.fate(*it, &markers), Fate::Switched(_));
    let mut chosen = Vec::from_iter((0..sources.mutations.len()).filter(is_switched));
    chosen.sort_by_cached_key(|it| hash(&(it, text.len())));
    for &index in chosen.iter().take(PARSED_EDITS) {
        let mutant = &sources.mutations[index].mutant;
        let edited = sources.files[0].edited(mutant);
        assert_eq!(syntax_error(&edited), None, "{}\n{edited}", mutant.name);
    }

    let tracked = plan.bodies().into_iter().filter(|it| it.is_tracked);
    digest(&[(text, tracked.map(|it| it.span).collect())]);
});

fn check_mutants(text: &str, sources: &Sources) {
    let mut ids = HashSet::new();
    for mutant in sources.mutations.iter().map(|it| &it.mutant) {
        assert!(ids.insert(&mutant.id), "{}", mutant.name);
        assert_ne!(text[mutant.span.clone()], mutant.replacement);
        let before = text[..mutant.span.start].trim_start_matches('\u{feff}');
        let (line, start) = (1..).zip(before.split('\n')).last().unwrap();
        let column = start.chars().count() as u32 + 1;
        assert_eq!((mutant.line, mutant.column), (line, column));
    }
}

/// Each line keeps its own text, and only markers follow the last. Returns those.
fn check_lines(text: &str, switched: &str) -> HashSet<String> {
    let mut lines = switched.split('\n');
    for original in text.split('\n') {
        let line = lines.next().unwrap();
        let mut rest = line.chars();
        // A function that counts fuel loses this keyword.
        let kept = original.replace("const", "");
        assert!(kept.chars().all(|it| rest.any(|own| own == it)), "{line}");
    }
    let marker = |line: &str| {
        let (_, name) = line.rsplit_once(MARKER_PREFIX).expect(switched);
        format!("{MARKER_PREFIX}{}", name.split('"').next().unwrap())
    };
    lines.map(marker).collect()
}
