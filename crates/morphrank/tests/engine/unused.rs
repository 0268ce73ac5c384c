//! A dev-dependency that no test uses is not built, and that changes no cell.

use morphrank_matrix::Status;

use crate::setups::{TWICE, add_crate};
use crate::support::{Fixture, assert_contains, manifest};

const FLAGS: [&str; 1] = ["--operators=binary"];
const BROKEN: &str = "compile_error!(\"it was built\");";
const WRONG_GUESS: &str = "so all are built";

fn with_dev_dependencies(test: &str, dependencies: &str) -> Fixture {
    let fixture = Fixture::library(&format!("{TWICE}{test}"));
    fixture.append(
        "Cargo.toml",
        &format!("[dev-dependencies]\n{dependencies}\n"),
    );
    fixture
}

#[test]
fn what_only_benchmarks_examples_and_disabled_features_use_is_not_built_but_keeps_its_features() {
    let fixture = with_dev_dependencies(
        "/// `timer::start()`
         #[test] fn sees_the_feature() { assert!(other_name::IS_ON) }
         #[cfg(feature = \"extra\")] #[test] fn gated() { gated::f() }",
        "other-name = { package = 'shared', version = '0.1' }\ntimer = '0.1'\ngated = '0.1'\n\
         shown = '0.1'\n[features]\nextra = []",
    );
    let shared = "pub const IS_ON: bool = cfg!(feature = \"on\");";
    fixture.vendor("shared", "[features]\non = []", shared);
    let uses = "[dependencies]\nshared = { version = '0.1', features = ['on'] }\ninner = '0.1'";
    fixture.vendor("timer", uses, BROKEN);
    fixture.write("../vendor/timer/build.rs", BROKEN);
    fixture.vendor("inner", "[lib]\nproc-macro = true", BROKEN);
    fixture.vendor("gated", "", BROKEN);
    fixture.vendor("shown", "", BROKEN);
    fixture.write("benches/time.rs", "mod common;");
    fixture.write("benches/common/mod.rs", "use timer::start;");
    fixture.write("examples/show.rs", "fn main() { shown::f() }");

    let results = fixture.run(&[FLAGS[0], "--verify=1"]);
    assert_eq!(results.relations(), ["sees_the_feature", "six"]);
    let again = fixture.run(&FLAGS);
    assert_eq!(
        (again.run.info.rows_run, again.files()),
        (0, results.files())
    );
    (fixture.try_run(&[FLAGS[0], "--features=extra"])).assert_fails(4, &["it was built"]);
}

#[test]
fn a_placeholder_gives_way_when_a_test_begins_to_use_its_package() {
    let fixture = with_dev_dependencies("", "late = '0.1'");
    fixture.vendor("late", "", "pub const HAS_RUN: bool = cfg!(has_run);");
    let script = "fn main() { println!(\"cargo::rustc-cfg=has_run\") }";
    fixture.write("../vendor/late/build.rs", script);
    fixture.run(&FLAGS);
    assert_contains(&fixture.read("../run/run.log"), "late@0.1.0");

    fixture.append("src/lib.rs", "#[test] fn uses() { assert!(late::HAS_RUN) }");
    assert_eq!(fixture.run(&FLAGS).relations(), ["six", "uses"]);
    assert!(!fixture.read("../run/run.log").contains(WRONG_GUESS));
}

#[test]
fn a_package_that_only_a_macro_names_is_built_after_all() {
    let fixture = with_dev_dependencies(
        "#[cfg(test)] macros::link!();
         #[test] fn is_linked() {
             unsafe extern \"C\" { safe fn answer() -> u8; }
             assert_eq!(answer(), 42)
         }",
        "macros = '0.1'\nhidden = '0.1'",
    );
    let link = "#[macro_export] macro_rules! link { () => { extern crate hidden; } }";
    fixture.vendor("macros", "", link);
    fixture.vendor(
        "hidden",
        "",
        "#[no_mangle] extern \"C\" fn answer() -> u8 { 42 }",
    );
    assert_eq!(fixture.run(&FLAGS).relations(), ["is_linked", "six"]);
    assert_contains(&fixture.read("../run/run.log"), WRONG_GUESS);
}

#[test]
fn a_package_that_only_tells_the_linker_where_to_look_is_built_after_all() {
    let fixture = with_dev_dependencies(
        "#[cfg(test)] #[link(name = \"only_here\")] unsafe extern \"C\" {}",
        "native = '0.1'",
    );
    fixture.vendor("native", "", "");
    let script = r#"fn main() {
        let out = std::env::var("OUT_DIR").unwrap();
        std::fs::write(format!("{out}/libonly_here.a"), "!<arch>\n").unwrap();
        println!("cargo::rustc-link-search={out}");
    }"#;
    fixture.write("../vendor/native/build.rs", script);
    // This member's tests are built first, and need no such library.
    fixture.append("Cargo.toml", "[workspace]\nmembers = ['user']\n");
    add_crate(
        &fixture,
        "user",
        "user",
        "[dependencies]\nfixture.path = '..'\n",
    );
    assert_contains(&fixture.run(&FLAGS).relations().concat(), "six");
    assert_contains(&fixture.read("../run/run.log"), WRONG_GUESS);
}

#[test]
fn a_package_that_a_test_opens_while_it_runs_is_built_after_all() {
    let fixture = with_dev_dependencies(
        r#"#[test] fn opens() {
            let files = std::env::current_exe().unwrap().parent().unwrap().read_dir().unwrap().flatten();
            let mut files = files.filter(|it| it.file_name().to_str().unwrap().starts_with("libplugin"));
            assert!(files.any(|it| it.metadata().unwrap().len() > 0) && twice(1) == 2)
        }"#,
        "plugin = '0.1'",
    );
    fixture.vendor("plugin", "", "");
    assert_eq!(fixture.run(&FLAGS).relations(), ["opens", "six"]);
}

#[test]
fn a_cargo_that_a_build_script_starts_gets_the_real_package() {
    let fixture = with_dev_dependencies("#[cfg(probed)] #[test] fn probed() {}", "tool = '0.1'");
    fixture.vendor("tool", "", "pub fn f() {}");
    let probe = manifest("probe", "2021") + "[workspace]\n[dependencies]\ntool = '0.1'";
    fixture.write("../outside/Cargo.toml", probe);
    fixture.write("../outside/src/lib.rs", "pub use tool::f;");
    fixture.write(
        "build.rs",
        r#"use std::env::var;
        fn main() {
            let outside = var("FIXTURE_OUTSIDE").unwrap();
            let config = format!("--config={outside}/../program/.cargo/config.toml");
            let mut cargo = std::process::Command::new(var("CARGO").unwrap());
            cargo.args(["build", &config]).current_dir(outside).env_remove("RUSTC_WORKSPACE_WRAPPER");
            if cargo.status().unwrap().success() { println!("cargo::rustc-cfg=probed") }
        }"#,
    );
    let results = fixture.run(&[FLAGS[0], "--function=twice"]);
    assert_eq!(results.relations(), ["probed", "six"]);
}

#[test]
fn a_package_that_uses_the_program_is_built_since_a_mutant_may_break_it() {
    let fixture = with_dev_dependencies(
        "pub const SIZE: usize = 2 + 3;",
        "user = '0.1'\n[patch.crates-io]\nfixture.path = '.'",
    );
    let checks = "pub const TABLE: [u8; fixture::SIZE] = [0; 5];";
    fixture.vendor("user", "[dependencies]\nfixture = '0.1'", checks);
    let rows = fixture.run(&FLAGS).run.rows;
    let product = rows
        .iter()
        .find(|it| it.mutant.name.ends_with("replace + with *"));
    assert_eq!(product.unwrap().status, Status::Unviable);
}

#[test]
fn doctests_get_every_package() {
    let fixture = with_dev_dependencies(
        "/// ```compile_fail\n/// documented::f();\n/// ```\npub struct Shown;",
        "documented = '0.1'",
    );
    fixture.vendor("documented", "", "pub fn f() {}");
    fixture.run(&FLAGS);
    let results = fixture.run(&[FLAGS[0], "--doctests"]);
    assert_eq!(results.relations(), ["six"]);
    assert_eq!(results.run.excluded.len(), 1);
}
