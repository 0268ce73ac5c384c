//! A stack overflows in a cell if, and only if, it does in the plain edit.

use crate::support::{Fixture, assert_contains};
use crate::survivors::named;

const LIST: &str = "
    struct Node { next: Option<Box<Node>> }
    #[derive(Default)]
    pub struct List { head: Option<Box<Node>> }
    impl List {
        pub fn push(&mut self) { self.head = Some(Box::new(Node { next: self.head.take() })); }
    }
    impl Drop for List {
        fn drop(&mut self) {
            let mut at = self.head.take();
            while let Some(mut node) = at { at = node.next.take(); }
        }
    }
    #[cfg(test)]
    fn fill(count: u32) { let mut list = List::default(); for _ in 0..count { list.push() } }
    #[test] fn long() { fill(100_000) }
    #[test] fn short() { fill(10_000) }
    #[test] fn small_stack() {
        std::thread::Builder::new().stack_size(256 << 10).spawn(|| fill(8_000)).unwrap().join().unwrap()
    }";

#[test]
fn a_deep_drop_overflows_under_each_optimise_and_without_fork() {
    let fixture = Fixture::library(LIST);
    for flag in ["--optimise=never", "--optimise=always", "--no-fork"] {
        let results = fixture.run(&[
            "--function=drop",
            "--operators=fn-value",
            "--fresh",
            "--verify=1",
            flag,
        ]);
        let row = &results.run.rows[0];
        assert_contains(&row.mutant.name, "drop with ()");
        assert_contains(&results.matrix_csv, &format!("{},1,0,1\n", row.mutant.id));
    }
}

/// Each test's drop overflows as a plain edit, and would fit an optimised frame into the same stack.
const ODD_STACKS: &str = "
    #[cfg(test)]
    fn on_stack(kib: usize, run: fn()) {
        std::thread::Builder::new().stack_size(kib << 10).spawn(run).unwrap().join().unwrap()
    }
    #[test] fn stack_below_the_least() { on_stack(16, || fill(550)) }
    #[test] fn stack_like_the_small_default() { on_stack(128, || fill(3_000)) }
    #[inline(never)]
    #[cfg(test)]
    fn use_most_of_the_stack() { std::hint::black_box(&mut [0u8; 1 << 20]); }
    #[test] fn stack_with_a_large_frame() { use_most_of_the_stack(); fill(50_000) }";

fn assert_same_overflows(fixture: &Fixture, cells: &str, logged: &str) {
    let results = fixture.run(&[
        "--function=drop",
        "--operators=fn-value",
        "--relation=stack_",
        "--optimise=always",
        "--verify=1",
    ]);
    let id = &results.run.rows[0].mutant.id;
    assert_contains(&results.matrix_csv, &format!("{id},{cells}\n"));
    assert_contains(&fixture.read("../run/run.log"), logged);
}

#[test]
fn a_test_that_cannot_have_a_small_stack_stays_unoptimised() {
    let fixture = Fixture::library(&format!("{LIST}{ODD_STACKS}"));
    fixture.write("src/main.rs", "fn main() {}");
    assert_same_overflows(&fixture, "1,1,1", "stays unoptimised, for the size");
    assert!(!fixture.read("../run/run.log").contains("is dropped"));
}

#[test]
fn the_optimised_build_is_dropped_if_such_a_test_starts_a_program() {
    let fixture = Fixture::library(LIST);
    let program = "
        #[inline(never)] fn use_half_the_stack() { std::hint::black_box(&mut [0u8; 4 << 20]); }
        fn main() {
            use_half_the_stack();
            let mut list = fixture::List::default();
            for _ in 0..200_000 { list.push() }
        }";
    fixture.write("src/main.rs", program);
    let test = r#"#[test] fn stack_of_a_program() {
        let program = std::env::current_exe().unwrap().parent().unwrap().with_file_name("fixture");
        assert!(std::process::Command::new(program).status().unwrap().success())
    }"#;
    fixture.append("src/lib.rs", test);
    fixture.write("tests/stack_that_has_cargo_build_the_program.rs", "");
    assert_same_overflows(&fixture, "1", "nor run without it");
}

#[test]
fn a_small_stack_that_only_a_mutant_asks_for_hides_no_overflow() {
    let fixture = Fixture::library(&format!(
        "{LIST}{ODD_STACKS} pub fn wanted() -> bool {{ false }}
         #[test] fn deep_if_wanted() {{
             let chain = || drop((0..550).fold(None, |next, _| Some(Box::new(Node {{ next }}))));
             if wanted() {{ on_stack(16, chain) }}
         }}"
    ));
    let flags = [
        "--function=wanted",
        "--operators=literal",
        "--optimise=always",
    ];
    fixture.run(&flags).assert_verdicts(
        "wanted",
        &["replace false with true => killed: deep_if_wanted crash"],
    );
}

#[test]
fn a_long_function_whose_optimised_frame_is_tiny_overflows_all_the_same() {
    let steps = String::from_iter((3..43).map(|it| format!("let a = (a ^ n) + (n & {it}) * 3;\n")));
    let fixture = Fixture::library(&format!(
        "pub fn down(n: u64, a: u64) -> u64 {{ if n == 0 {{ return a; }} {steps} down(n - 1, a & 255) ^ a }}
         pub fn depth() -> u64 {{ 48 + 48 }}
         #[test] fn deep() {{ std::hint::black_box(down(depth(), 1)); }}"
    ));
    let results = fixture.run(&[
        "--function=depth",
        "--operators=binary",
        "--optimise=always",
        "--verify=2",
    ]);
    results.assert_verdicts(
        "depth",
        &[
            "replace + with - => survived",
            "replace + with * => killed: deep crash",
        ],
    );
}

/// Its many switches make each frame several times as large as a plain one.
const RECURSION: &str = "
    pub fn depth(n: u64) -> u64 {
        if n == 0 { return 0; }
        let a = (n ^ 1) & 1 | (n ^ 2) & 2 | (n ^ 3) & 4 | (n ^ 4) & 8 | (n ^ 5) & 16 | (n ^ 6) & 32;
        std::hint::black_box(a);
        depth(n - 1) + 1
    }
    pub fn wanted() -> bool { false }
    #[test] fn always_deep() { wanted(); assert_eq!(depth(20_000), 20_000) }
    #[test] fn deep_if_wanted() { if wanted() { assert_eq!(depth(20_000), 20_000) } }";

#[test]
fn frames_that_switches_enlarge_kill_nothing() {
    let fixture = Fixture::library(RECURSION);
    let results = fixture.run(&["--operators=binary,literal", "--verify=6"]);
    assert_eq!(results.run.excluded, []);
    results.assert_verdicts("wanted", &["replace false with true => survived"]);
    assert_contains(&fixture.read("../run/run.log"), "so a plain build decides");
}

const SUBJECT: &str = r#"
    [[subject]]
    name = "answer"
    input = "0..9u64"
    call = "fixture::answer(x)"

    [[relation]]
    name = "runs"
    subject = "answer"
    holds = "{ let _ = y; true }"
"#;

#[test]
fn frames_that_switches_enlarge_are_no_witness() {
    let fixture = Fixture::library(&format!(
        "{RECURSION} pub fn answer(n: u64) -> u64 {{ if wanted() {{ depth(20_000); }} n }}"
    ));
    fixture.write("morphrank.toml", SUBJECT);
    for optimise in ["--optimise=never", "--optimise=always"] {
        fixture.run(&["--operators=binary,literal", "--fresh", optimise]);
        for flags in [&["../run"][..], &["../run", "--search=1s"]] {
            let survivors = fixture.survivors(flags);
            let survivor = named(&survivors, "with true in wanted");
            assert_eq!(survivor["diagnosis"], "value_differs", "{survivor}");
        }
    }
}

#[test]
fn a_search_still_finds_an_overflow_that_no_stack_prevents() {
    let fixture = Fixture::library(
        "pub fn answer(n: u64) -> u64 { let is_wanted = false; if is_wanted && is_rare(n) { !answer(n) } else { n } }
         fn is_rare(n: u64) -> bool { n == 777 }",
    );
    let config = format!("cases = 8\n{}", SUBJECT.replace("0..9", "0..999"));
    fixture.write("morphrank.toml", config);
    fixture.run(&["--function=answer", "--operators=literal"]);
    let survivors = fixture.survivors(&["../run", "--search=1m"]);
    assert_eq!(survivors[0]["diagnosis"], "needs_input");
    assert_eq!(survivors[0]["witness"]["mutant"], "a crash");
}

#[test]
fn outputs_are_compared_on_the_stack_that_any_of_the_relations_needs() {
    let fixture = Fixture::library(
        "pub fn answer(n: u64) -> u64 { if wanted() && n > 99 { n * 2 } else { deep_if_far(n) } }
         fn wanted() -> bool { false }
         fn deep_if_far(n: u64) -> u64 { if n > 99 { use_most_of_the_stack() } n }
         #[inline(never)]
         fn use_most_of_the_stack() { std::hint::black_box(&mut [0u8; 1 << 20]); }",
    );
    let relations = r#"
        [[relation]]
        name = "costly"
        subject = "answer"
        holds = "(0..50).all(|_| fixture::answer(x) == y)"

        [[relation]]
        name = "far"
        subject = "answer"
        follow_up = "x + 100"
        holds = "y2 > y""#;
    fixture.write("morphrank.toml", format!("{SUBJECT}{relations}"));
    let flags = [
        "--function=wanted",
        "--operators=literal",
        "--optimise=always",
    ];
    fixture.run(&flags);
    let witness = &fixture.survivors(&["../run"])[0]["witness"];
    assert_eq!([&witness["original"], &witness["mutant"]], ["100", "200"]);
}

#[test]
fn a_panic_in_a_destructor_is_not_taken_for_an_overflow() {
    let fixture = Fixture::library(
        r#"pub fn fine() -> bool { true }
        struct Checked;
        impl Drop for Checked { fn drop(&mut self) { assert!(fine()) } }
        #[test] fn aborts() {
            use std::io::Write;
            let path = concat!(env!("FIXTURE_OUTSIDE"), "/runs");
            let mut runs = std::fs::File::options().append(true).create(true).open(path).unwrap();
            runs.write_all(if fine() { b"." } else { b"x" }).unwrap();
            let _checked = Checked;
            assert!(fine());
        }"#,
    );
    let results = fixture.run(&["--function=fine", "--operators=fn-value", "--no-confine"]);
    results.assert_verdicts(
        "fine",
        &["replace fine -> bool with false => killed: aborts crash"],
    );
    let runs = std::fs::read_to_string(fixture.outside().join("runs")).unwrap();
    assert_eq!(runs.matches('x').count(), 1, "{runs}");
}
