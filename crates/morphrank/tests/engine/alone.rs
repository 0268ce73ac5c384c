//! Few mutants need a build of their own, and those that do still get reach and fuel.

use morphrank_matrix::Status;

use crate::support::{Fixture, assert_contains};

fn built_alone(fixture: &Fixture) -> Vec<String> {
    let log = fixture.read("../run/run.log");
    let names = log
        .lines()
        .filter_map(|it| it.split_once(" is built alone"));
    let lines = names.filter_map(|it| it.0.split(':').nth(1));
    Vec::from_iter(std::collections::BTreeSet::from_iter(
        lines.map(str::to_owned),
    ))
}

#[test]
fn a_constant_is_switched_only_if_every_use_reads_it_at_run_time() {
    let fixture = Fixture::library(
        r#"const MINUTE: u32 = 6 * 10;
        pub struct Buffer<T>(T);
        impl<T> Buffer<T> { const MOST: usize = 64 / size_of::<T>(); pub fn most() -> usize { Self::MOST } }
        pub const PUBLIC: u32 = 2 + 3;
        const LENGTH: usize = 2 + 3;
        const PATTERN: u8 = 2 + 3;
        const TESTED: u8 = 2 + 3;
        const PROMOTED: u8 = 2 + 3;
        const PRINTED: usize = 2 + 3;
        const EVALUATED: u8 = 2 + 3;
        pub fn seconds(n: u32) -> u32 { let m = MINUTE; n.saturating_mul(m).max(crate::MINUTE) }
        pub fn others(n: u8) -> (u32, usize, bool, u8, &'static u8, String) {
            (PUBLIC, [0u8; LENGTH].len().max(LENGTH), match n { PATTERN => n == PATTERN, _ => false }, TESTED, &PROMOTED, format!("{:0PRINTED$}", 5).repeat(PRINTED.min(1)))
        }
        pub const fn early() -> u8 { EVALUATED }
        pub static EARLY: u8 = early();
        #[test] fn minutes() { assert_eq!(seconds(2), 120) }
        #[test] fn sized() { assert_eq!(Buffer::<u32>::most(), 16) }
        #[test] fn rest() { assert_eq!(others(5), (5, 5, true, TESTED, &5, "00005".to_owned())); assert_eq!(EARLY, 5) }"#,
    );
    let results = fixture.run(&["--operators=binary", "--verify=99"]);
    assert_eq!(built_alone(&fixture), ["10", "4", "5", "6", "7", "8", "9"]);
    results.assert_verdicts("MINUTE", &["replace * with + => killed: minutes violation"]);
    results.assert_verdicts("MOST", &["replace / with % => killed: sized violation"]);
    assert_eq!(results.row("MINUTE", "replace * with +").cells.len(), 1);
    results.assert_verdicts("const TESTED", &["replace + with * => survived"]);
}

#[test]
fn an_iterator_inside_a_result_or_an_option_is_switched() {
    let fixture = Fixture::library(
        "pub fn digits(text: &str) -> Result<impl Iterator<Item = u8>, std::num::ParseIntError> {
             if text.is_empty() { return Err(text.parse::<u8>().unwrap_err()) }
             Ok(0..text.parse::<u8>()?)
         }
         #[test] fn three() { assert_eq!(digits(\"3\").unwrap().count(), 3) }
         #[test] fn none() { assert!(digits(\"x\").is_err()) }
         pub fn some(n: u8) -> Option<impl Iterator<Item = u8>> { if n == 9 { return None } Some(0..n) }
         #[test] fn one() { assert_eq!(some(1).unwrap().count(), 1) }",
    );
    let results = fixture.run(&["--operators=fn-value", "--verify=99"]);
    let log = fixture.read("../run/run.log");
    let alone = Vec::from_iter(log.lines().filter(|it| it.contains("is built alone")));
    assert!(
        alone.iter().all(|it| it.contains("with None")),
        "{alone:#?}"
    );
    assert!(
        results
            .rows_in("digits")
            .all(|it| it.killers().count() == 2)
    );
    let survivors = results
        .rows_in("some")
        .filter(|it| it.status == Status::Survived);
    assert_eq!(survivors.count(), 2);
}

#[test]
fn a_mutant_that_is_built_alone_has_reach_and_proofs_of_hangs() {
    let fixture = Fixture::library(
        "pub static STEP: u32 = 1 << 1;
         pub fn halve(mut n: u32) { while n > 0 { n = n.saturating_sub(STEP); } }
         pub fn used(n: u8) -> impl std::fmt::Debug { 0..n }
         pub fn unused(n: u8) -> impl std::fmt::Debug { 0..n }
         #[test] fn ends() { halve(9) }
         #[test] fn shows() { assert_eq!(format!(\"{:?}\", used(2)), \"0..2\") }",
    );
    let flags = ["--operators=binary,range-bound", "--function=^$|used"];
    let results = fixture.run(&flags);
    assert_eq!(built_alone(&fixture), ["1", "3", "4"]);
    results.assert_verdicts("STEP", &["replace << with >> => timeout: ends hang"]);
    assert_contains(&results.printed.stdout, "1 proved endless, 0 met a limit");
    assert_eq!(results.row("used", "replace .. with ..=").cells.len(), 1);
    results.assert_verdicts("unused", &["replace .. with ..= => unreached"]);

    let again = fixture.run(&[&flags[..], &["--exclude=none.rs", "--verify=1"]].concat());
    assert_eq!(
        (again.run.info.rows_run, again.files()),
        (0, results.files())
    );
}

#[test]
fn mutants_that_are_built_side_by_side_give_the_same_cells_and_see_the_same_files() {
    let fixture = Fixture::library(
        r#"pub static SIZES: [u32; 4] = [2 + 3, 4 * 2, 9 - 1, 8 / 2];
        #[test] fn sums() {
            let sum: u32 = SIZES.iter().sum();
            assert!(sum == 25 || std::fs::read_to_string(concat!("len", "ient.txt")).unwrap() == "yes");
        }"#,
    );
    fixture.write("lenient.txt", "no");
    let flags = ["--operators=binary", "--jobs=2"];
    let results = fixture.run(&flags);
    let serial = fixture.run_in("../serial", &["--operators=binary", "--jobs=1"]);
    assert_eq!(results.files(), serial.files());
    assert_contains(&fixture.read("../run/run.log"), "are built in 2 copies");
    results.assert_verdicts("SIZES", &["replace / with * => killed: sums violation"]);

    fixture.write("lenient.txt", "yes");
    assert!(
        fixture
            .run(&flags)
            .run
            .rows
            .iter()
            .all(|it| it.status != Status::Killed)
    );
}

#[test]
fn a_patch_is_built_alone_for_a_position_and_not_for_a_variable_of_that_name() {
    let old = "pub fn next(column: u32) -> u32 { column + 1 }";
    let fixture = Fixture::library(&format!(
        "{old}\n#[test] fn two() {{ assert_eq!(next(1), 2) }}\n"
    ));
    for (name, body) in [
        ("variable", "2 * column * column + 1"),
        ("position", "column!() + column"),
    ] {
        let new = old.replace("column + 1", body);
        let patch = format!("--- a/src/lib.rs\n+++ b/src/lib.rs\n@@ -1 +1 @@\n-{old}\n+{new}\n");
        fixture.write(&format!("faults/{name}.patch"), patch);
    }
    fixture.write("morphrank.toml", "patches = 'faults'");
    fixture.run(&["--operators=binary"]);
    let log = fixture.read("../run/run.log");
    assert_contains(&log, "patch position is built alone");
    assert_contains(&log, "patch variable: killed");
    assert!(!log.contains("patch variable is built alone"), "{log}");
}

#[test]
fn a_lane_that_cannot_build_the_original_makes_no_mutant_unviable() {
    let fixture = Fixture::library(
        "pub fn sum(a: u8, b: u8) -> u8 { a + b + a + b }
         #[test] fn ten() { assert_eq!(sum(2, 3), 10) }
         const _: () = {
             let mut rest = env!(\"CARGO_MANIFEST_DIR\").as_bytes();
             while let [_, more @ ..] = rest {
                 assert!(!matches!(rest, [b'/', b'l', b'a', b'n', b'e', b'1', ..]), \"not here\");
                 rest = more;
             }
         };",
    );
    let flags = [
        "--operators=binary",
        "--function=sum",
        "--no-switch",
        "--jobs=2",
    ];
    fixture.try_run(&flags).assert_fails(4, &["not here"]);
}
