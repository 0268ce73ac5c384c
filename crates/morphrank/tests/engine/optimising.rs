//! Only the test binaries that repay it and the mutants that need it are optimised, and that changes no cell.

use crate::setups::TWICE;
use crate::support::{Fixture, assert_contains};

const LIBRARY: &str = "
    struct Node { next: Option<Box<Node>> }
    #[derive(Default)]
    pub struct List { head: Option<Box<Node>> }
    impl Drop for List {
        fn drop(&mut self) {
            let mut at = self.head.take();
            while let Some(mut node) = at { at = node.next.take(); }
        }
    }
    pub fn mix(n: u64) -> u64 {
        let mut sum = 0;
        for it in 0..n { sum = ((sum ^ it) | 1) & (it ^ 6) & (n | 2); }
        std::hint::black_box(sum)
    }
    pub fn spin() -> bool {
        let mut turns = 0u64;
        while !is_done() { turns = std::hint::black_box(turns.wrapping_add(1)); }
        true
    }
    fn is_done() -> bool { std::hint::black_box(1) == 1 }
    #[cfg(test)]
    fn fill(count: u32) {
        let mut list = List::default();
        for _ in 0..count { list.head = Some(Box::new(Node { next: list.head.take() })) }
    }
    #[test] fn long() { fill(100_000) }
    #[test] fn short() { fill(10_000) }";

fn fixture() -> Fixture {
    let fixture = Fixture::library(LIBRARY);
    let heavy = "#[test] fn mixes() { fixture::mix(8_000_000); }";
    fixture.write("tests/heavy.rs", heavy);
    fixture.write("tests/light.rs", "#[test] fn ends() { fixture::spin(); }");
    fixture
}

fn built_optimised(fixture: &Fixture) -> Vec<String> {
    let log = fixture.read("../run/build.log");
    let builds = log.split("==> the optimised switched build\n").skip(1);
    Vec::from_iter(builds.filter_map(|it| Some(it.lines().next()?.to_owned())))
}

#[test]
fn a_binary_is_optimised_once_its_own_cells_repay_that() {
    let fixture = fixture();
    fixture.append("Cargo.toml", "[dependencies]\ntiny = '0.1'\n");
    fixture.vendor("tiny", "", "pub fn nothing() {}");
    let results = fixture.run(&["--operators=binary,fn-value", "--function=mix|is_done|drop"]);
    assert_eq!(
        built_optimised(&fixture),
        [
            "cargo test --test=heavy",
            "cargo test --test=heavy --test=light"
        ]
    );
    let log = fixture.read("../run/run.log");
    let choices = log
        .lines()
        .filter_map(|it| it.split_once("optimised too: "));
    assert_eq!(
        Vec::from_iter(choices.map(|it| it.1)),
        [r#"["tiny@0.1.0"]"#]
    );
    results.assert_verdicts(
        "is_done",
        &["replace == with != => timeout: tests/light::ends hang"],
    );
    let row = results
        .run
        .rows
        .iter()
        .find(|it| it.mutant.name.ends_with("drop with ()"));
    assert_contains(
        &results.matrix_csv,
        &format!("{},1,0,0,0\n", row.unwrap().mutant.id),
    );
}

#[test]
fn a_partly_optimised_build_is_made_again_after_a_plain_one() {
    let fixture = fixture();
    // The static's mutant breaks this test, so the rows that stopped at its kills run again.
    let fragile = r#"
        pub static SIZE: u8 = 2 << 1;
        #[test] fn fragile() {
            let marker = std::path::Path::new(concat!(env!("FIXTURE_OUTSIDE"), "/broken"));
            if SIZE != 4 { std::fs::write(marker, "").unwrap() }
            assert!(!marker.exists());
            assert_eq!(mix(7), 0);
        }
        #[test] fn steady() { assert_eq!(mix(103), 96) }"#;
    fixture.append("src/lib.rs", fragile);
    let heavy = "#[test] fn mixes() { assert_eq!(fixture::mix(20_000_007), 20_000_000); }";
    fixture.write("tests/heavy.rs", heavy);
    let flags = ["--operators=binary", "--first-kill", "--no-confine"];
    let results = fixture.run(&flags);
    let log = fixture.read("../run/run.log");
    let (_, later) = log.split_once("fragile is excluded").unwrap();
    assert_contains(later, "optimised too");
    let last = built_optimised(&fixture).pop().unwrap();
    assert!(last.starts_with("cargo test --test=heavy"), "{last}");
    let plain = fixture.run(&[&flags[..], &["--optimise=never", "--fresh"]].concat());
    assert_eq!(results.matrix_csv, plain.matrix_csv);
}

#[test]
fn all_are_optimised_where_a_test_may_start_a_program() {
    let fixture = fixture();
    fixture.write("src/main.rs", "fn main() {}");
    fixture.run(&["--operators=binary,fn-value", "--function=is_done"]);
    assert_eq!(built_optimised(&fixture), ["cargo test --lib --tests"]);
}

#[test]
fn an_optimised_build_that_fails_without_the_other_mutants_takes_them_all_in() {
    let fixture = Fixture::library(&format!("{TWICE} pub fn unused(a: u8) -> u8 {{ a + 77 }}"));
    let script = r#"fn main() {
        let text = std::fs::read_to_string("src/lib.rs").unwrap();
        assert!(!text.contains("::inlined::") || text.contains("a * 77"));
    }"#;
    fixture.write("build.rs", script);
    let optimised = fixture.run(&["--operators=binary", "--optimise=always"]);
    assert_contains(&fixture.read("../run/run.log"), "made with all the mutants");
    let plain = fixture.run(&["--operators=binary", "--optimise=never", "--fresh"]);
    assert_eq!(optimised.matrix_csv, plain.matrix_csv);
}
