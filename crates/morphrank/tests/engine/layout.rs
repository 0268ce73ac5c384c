//! Editions, encodings, modules, features and workspaces.

use std::sync::LazyLock;

use crate::support::{Fixture, Results, assert_contains, manifest};

const EDITIONS: [&str; 4] = ["2015", "2018", "2021", "2024"];
const BINARY: &str = "--operators=binary";
const TWO: &str = "pub fn two() -> u8 { 1 << 1 }\n#[test] fn is_two() { assert_eq!(two(), 2) }";

static MODULES: LazyLock<Results> = LazyLock::new(|| Fixture::copy("modules").run(&[BINARY]));
static WORKSPACE: LazyLock<Results> = LazyLock::new(|| Fixture::copy("workspace").run(&[BINARY]));

#[test]
fn no_std_crates_that_forbid_unsafe_code_are_switched_in_every_edition() {
    let fixture = Fixture::empty();
    fixture.write(
        "Cargo.toml",
        "[workspace]\nresolver = \"2\"\nmembers = [\"e*\"]\n",
    );
    for edition in EDITIONS {
        let name = format!("e{edition}");
        fixture.write(&format!("{name}/Cargo.toml"), manifest(&name, edition));
        let source = format!(
            "#![no_std]\n#![forbid(unsafe_code)]\n\
             pub mod inner {{ pub fn {name}(n: u32) -> u32 {{ n << 1 }} }}\n\
             #[test] fn twice() {{ assert_eq!(inner::{name}(1), 2); }}"
        );
        fixture.write(&format!("{name}/src/lib.rs"), source);
    }
    let results = fixture.run(&[BINARY]);
    for edition in EDITIONS {
        let verdict = format!("replace << with >> => killed: e{edition}/lib::twice violation");
        results.assert_verdicts(&format!("inner::e{edition}"), &[&verdict]);
    }
    assert!(!results.printed.stderr.contains("alone"));
}

#[test]
fn a_byte_order_mark_crlf_and_wide_characters_shift_no_edit_and_no_blame() {
    let source = "\u{feff}pub fn twice(n: u32) -> u32 { /* é→𝄞 */ n << 1 }\r\n\
        // ü\r\n\
        pub fn joined(a: String) -> String {\r\n    a + \"é\r\n𝄞\"\r\n}\r\n\
        pub fn length() -> usize {\r\n    \"a\r\nb\".len() * 1\r\n}\r\n\
        #[test] fn wide() { assert_eq!((twice(1), length()), (2, 3)); }\r\n";
    let results = Fixture::library(source).run(&[BINARY, "--verify=5"]);
    assert_eq!(
        results.run.rows[0].mutant.name,
        "src/lib.rs:1:43: replace << with >> in twice"
    );
    results.assert_verdicts("twice", &["replace << with >> => killed: wide violation"]);
    results.assert_verdicts("joined", &["replace + with - => unviable"]);
    results.assert_verdicts("length", &["replace * with / => survived"]);
    assert!(!results.printed.stderr.contains("alone"));
}

#[test]
fn file_modules_are_found_inside_inline_modules_and_behind_path_attributes() {
    for (function, file) in [
        ("in_inline", "code/inline/nested.rs"),
        ("in_moved_inline", "code/elsewhere/inner.rs"),
        ("in_moved_file", "code/other_name.rs"),
    ] {
        MODULES.assert_verdicts(
            function,
            &["replace << with >> => killed: shifts violation"],
        );
        assert_eq!(
            MODULES.row(function, "replace << with >>").mutant.file,
            file
        );
    }
}

#[test]
fn a_test_only_file_and_a_test_outside_a_test_module_have_no_mutants() {
    assert_eq!(MODULES.rows_in("two").count(), 0);
    assert_eq!(MODULES.rows_in("shifts").count(), 0);
}

#[test]
fn a_file_that_cannot_be_parsed_is_named_and_skipped() {
    let warning = "code/unparsable.rs and its submodules are not mutated: line 1";
    assert_contains(&MODULES.printed.stdout, warning);
}

#[test]
fn code_removed_by_cfg_is_not_built_and_has_no_row_in_the_matrix() {
    MODULES.assert_verdicts(
        "always",
        &[
            "replace >> with << => not_built",
            "replace << with >> => killed: shifts violation",
        ],
    );
    MODULES.assert_verdicts("usual", &["replace << with >> => unreached"]);
    MODULES.assert_verdicts("extra", &["replace << with >> => not_built"]);
    let id = |function: &str| &MODULES.row(function, "replace << with >>").mutant.id;
    assert!(MODULES.matrix_csv.contains(id("usual")));
    assert!(!MODULES.matrix_csv.contains(id("extra")));
}

#[test]
fn feature_flags_decide_which_code_is_built() {
    let fixture = Fixture::copy("modules");
    let chosen = fixture.run(&[BINARY, "--no-default-features", "--features=extra"]);
    chosen.assert_verdicts("usual", &["replace << with >> => not_built"]);
    chosen.assert_verdicts("extra", &["replace << with >> => unreached"]);
    let all = fixture.run(&[BINARY, "--all-features"]);
    all.assert_verdicts("usual", &["replace << with >> => unreached"]);
    all.assert_verdicts("extra", &["replace << with >> => unreached"]);
}

#[test]
fn in_a_virtual_workspace_one_member_tests_another_and_a_namesake_stays_unmutated() {
    let kills = "app/lib::calls_base violation, base/lib::as_before violation";
    WORKSPACE.assert_verdicts(
        "twice",
        &[&format!("replace << with >> => killed: {kills}")],
    );
}

#[test]
fn a_mutant_in_a_procedural_macro_changes_its_expansion() {
    let verdict = "replace << with >> => killed: app/lib::expands_macro violation";
    WORKSPACE.assert_verdicts("eight", &[verdict]);
}

#[test]
fn a_mutant_that_a_build_script_calls_changes_its_output() {
    let verdict = "replace << with >> => killed: app/lib::reads_table violation";
    WORKSPACE.assert_verdicts("size", &[verdict]);
}

#[test]
fn package_chooses_the_mutants_and_test_package_the_relations() {
    let fixture = Fixture::copy("workspace");
    let with_dependents = fixture.run(&[BINARY, "--package=base"]);
    assert_eq!(with_dependents.run.rows.len(), 1);
    assert_eq!(with_dependents.run.rows[0].killers().count(), 2);
    let own = fixture.run(&[BINARY, "--package=base", "--test-package=base"]);
    assert_eq!(own.relations(), ["base/lib::as_before"]);
}

#[test]
fn a_member_that_uses_another_through_a_patch_lends_it_its_tests() {
    let fixture = Fixture::empty();
    let workspace = "[workspace]\nmembers = ['base', 'user']\n\
        [patch.crates-io]\nmorphrank-patched-base = { path = 'base' }\n";
    let package =
        |name| format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2021'\n");
    fixture.write("Cargo.toml", workspace);
    fixture.write("base/Cargo.toml", package("morphrank-patched-base"));
    fixture.write("base/src/lib.rs", "pub fn two() -> u8 { 1 << 1 }");
    let dependency = "[dependencies]\nmorphrank-patched-base = '1'";
    fixture.write("user/Cargo.toml", package("user") + dependency);
    let test = "#[test] fn is_two() { assert_eq!(morphrank_patched_base::two(), 2) }";
    fixture.write("user/src/lib.rs", test);
    let fixture = fixture.with_variable("CARGO_NET_OFFLINE", "true");
    let results = fixture.run(&[BINARY, "--package=morphrank-patched-base"]);
    let verdict = "replace << with >> => killed: user/lib::is_two violation";
    results.assert_verdicts("two", &[verdict]);
}

#[test]
fn a_library_that_turns_its_unit_tests_off_is_not_built_as_a_test() {
    let fixture =
        Fixture::library("pub fn two() -> u8 { 1 << 1 } #[cfg(test)] compile_error!(\"off\");");
    fixture.append("Cargo.toml", "\n[lib]\nname = 'quiet'\ntest = false\n");
    fixture.write(
        "tests/outer.rs",
        "#[test] fn is_two() { assert_eq!(quiet::two(), 2) }",
    );
    let verdict = "replace << with >> => killed: tests/outer::is_two violation";
    fixture.run(&[BINARY]).assert_verdicts("two", &[verdict]);
}

/// Linux refuses an argument of over 128 KiB, and cargo then hands rustc a file of arguments.
#[test]
fn a_compiler_command_that_is_too_long_for_the_system_is_switched() {
    let fixture = Fixture::library(TWO);
    let script = r#"fn main() { println!("cargo::rustc-check-cfg=cfg({})", "a".repeat(140_000)) }"#;
    fixture.write("build.rs", script);
    let results = fixture.run(&[BINARY]);
    results.assert_verdicts("two", &["replace << with >> => killed: is_two violation"]);
}

#[test]
#[cfg(unix)]
fn another_compiler_than_morphranks_own_gets_a_runtime_of_its_own() {
    use std::os::unix::fs::PermissionsExt;

    let fixture = Fixture::library(TWO);
    let script = "#!/bin/sh\necho \"$@\" >>\"$FIXTURE_OUTSIDE/calls\"\n\
        rustc \"$@\" || exit\n[ \"$1\" != -vV ] || echo 'patched: yes'\n";
    fixture.write("../rustc", script);
    let compiler = fixture.path("../rustc");
    std::fs::set_permissions(&compiler, std::fs::Permissions::from_mode(0o755)).unwrap();
    let config = format!("[build]\nrustc = '{}'\n", compiler.display());
    fixture.write(".cargo/config.toml", config);
    let results = fixture.run(&[BINARY]);
    results.assert_verdicts("two", &["replace << with >> => killed: is_two violation"]);
    let calls = std::fs::read_to_string(fixture.outside().join("calls")).unwrap();
    assert_contains(&calls, "--crate-name=morphrank_runtime");
}

#[test]
fn the_users_caching_wrapper_is_passed_over() {
    let fixture = Fixture::library(
        "pub fn two() -> u8 { 1 << 1 }
         #[test] fn is_two() { assert_eq!((two(), std::env::var_os(\"RUSTC_WRAPPER\")), (2, None)) }",
    );
    fixture.write(".cargo/config.toml", "[build]\nrustc-wrapper = 'absent'\n");
    let results = fixture.run(&[BINARY]);
    results.assert_verdicts("two", &["replace << with >> => killed: is_two violation"]);
}

#[test]
fn source_that_quotes_a_full_disk_is_not_taken_for_one() {
    let quoting = r#"pub fn why() -> String { "No space left on device".to_owned() + "." }"#;
    let results = Fixture::library(&format!("{TWO}\n{quoting}")).run(&[BINARY]);
    let verdicts = [
        "replace + with - => unviable",
        "replace + with * => unviable",
    ];
    results.assert_verdicts("why", &verdicts);
}
