//! Source that is very large or very deeply nested.

use crate::support::{Fixture, Printed, assert_contains};

/// Lists a crate that has `source` in one module, and one mutant elsewhere.
fn list_with_module(source: &str) -> Printed {
    let fixture = Fixture::library("mod big;\nfn twice(n: u32) -> u32 { n << 1 }");
    fixture.write("src/big.rs", source);
    fixture.capped(&["list", "--operators=SOR"]).succeeded()
}

#[track_caller]
fn assert_skipped(source: &str, cause: &str) {
    let printed = list_with_module(source);
    assert_contains(
        &printed.stderr,
        "src/big.rs and its submodules are not mutated",
    );
    assert_contains(&printed.stderr, cause);
    assert_eq!(
        printed.stdout,
        "src/lib.rs:2:29: replace << with >> in twice\n"
    );
}

fn nested(open: &str, close: &str, depth: usize) -> String {
    format!(
        "fn deep() -> u32 {{ {}1 >> 1{} }}",
        open.repeat(depth),
        close.repeat(depth)
    )
}

#[test]
fn a_file_over_32_mib_is_named_and_skipped() {
    let code = nested("", "", 0) + "//";
    let at_limit = code.clone() + &"a".repeat((32 << 20) - code.len());
    assert_contains(&list_with_module(&at_limit).stdout, "in deep");
    assert_skipped(&" ".repeat((32 << 20) + 1), "it is over 32 MiB");
}

#[test]
fn brackets_may_nest_256_deep_and_no_deeper() {
    assert_contains(&list_with_module(&nested("(", ")", 255)).stdout, "in deep");
    assert_skipped(&nested("(", ")", 256), "brackets nest over 256 deep");
    assert_skipped(&nested("{", "}", 200_000), "brackets nest over 256 deep");
}

#[test]
fn nesting_without_brackets_is_limited_too() {
    assert_contains(&list_with_module(&nested("&", "", 9_000)).stdout, "in deep");
    for (open, close) in [("&", ""), ("", " + 1"), ("if a { 1 } else ", "")] {
        assert_skipped(&nested(open, close, 100_000), "over 10000 tokens");
    }
}

#[test]
fn commas_do_not_hide_the_nesting_of_closures_and_generics() {
    assert_skipped(&nested("|a, b| ", "", 300_000), "over 10000 tokens");
    assert_skipped(
        &format!(
            "type T = {}u8{};",
            "Pair<u8, ".repeat(300_000),
            ">".repeat(300_000)
        ),
        "over 10000 tokens",
    );
}

#[test]
fn a_long_flat_table_is_not_taken_for_nesting() {
    let table = "1 | 2, a || b, A << 1, a < b, |a, b| a, f::<Vec<u8>, u8>(), ".repeat(12_000);
    let source = format!("static T: [u8; 9] = [{table}];\n{}", nested("", "", 0));
    assert_contains(&list_with_module(&source).stdout, "in deep");
}

#[test]
fn a_file_that_is_not_utf8_is_named_and_skipped() {
    let fixture = Fixture::library("#[cfg(any())] mod latin;");
    fixture.write("src/latin.rs", b"// caf\xe9");
    assert_contains(
        &fixture.morphrank(&["list"]).succeeded().stderr,
        "src/latin.rs and its submodules",
    );
}

#[test]
fn mutants_that_would_make_a_function_too_large_are_built_alone() {
    // Each mutant of the body needs a copy of it, and only one copy fits.
    let padding = "x".repeat(1_200_000);
    let source = format!(
        "pub fn sum() -> u32 {{ let _ = \"{padding}\"; [0; 1 << 1].len() as u32 + [0; 4 >> 1].len() as u32 }}\n\
         #[test] fn four() {{ assert_eq!(sum(), 4) }}"
    );
    let results = Fixture::library(&source).run(&["--operators=SOR"]);
    assert_contains(&results.printed.stderr, "building mutants alone (1)");
    results.assert_verdicts(
        "sum",
        &[
            "replace << with >> => killed: four violation",
            "replace >> with << => killed: four violation",
        ],
    );
}
