//! A run builds little that the user's cargo, or an earlier run, has built or refused already.

use std::process::Command;

use morphrank_matrix::Status;

use crate::setups::TWICE;
use crate::support::{Fixture, Printed, assert_contains, manifest};

/// The build script of the dependency `counted` adds a line to a file each time that it runs.
fn with_dependency() -> Fixture {
    let fixture = Fixture::library(&format!(
        "{TWICE}#[test] fn mode() {{ assert_eq!(counted::MODE, option_env!(\"MODE\").unwrap_or(\"\")) }}"
    ));
    fixture.append("Cargo.toml", "[dependencies]\ncounted = '0.1'\n");
    let script = r#"use std::{env::var, io::Write};
        fn main() {
            println!("cargo::rerun-if-env-changed=MODE");
            let mode = format!("pub const MODE: &str = {:?};", var("MODE").unwrap_or_default());
            std::fs::write(var("OUT_DIR").unwrap() + "/mode.rs", mode).unwrap();
            let runs = std::fs::File::options().append(true).create(true).open(var("FIXTURE_OUTSIDE").unwrap() + "/runs");
            writeln!(runs.unwrap()).unwrap();
        }"#;
    let source = r#"include!(concat!(env!("OUT_DIR"), "/mode.rs"));"#;
    fixture.vendor("counted", "", source);
    fixture.write("../vendor/counted/build.rs", script);
    let mut cargo = Command::new("cargo");
    cargo
        .args(["test", "--no-run"])
        .current_dir(fixture.path(""));
    cargo.env("FIXTURE_OUTSIDE", fixture.outside());
    cargo
        .env_remove("RUSTFLAGS")
        .env_remove("CARGO_ENCODED_RUSTFLAGS");
    Printed::by(&mut cargo).succeeded();
    fixture
}

fn script_runs(fixture: &Fixture) -> usize {
    std::fs::read(fixture.outside().join("runs")).unwrap().len()
}

#[test]
fn dependencies_are_taken_from_the_users_target_folder_which_stays_as_it_was() {
    let fixture = with_dependency();
    let warm = fixture.run(&["--operators=binary", "--verify=1"]);
    assert_eq!(script_runs(&fixture), 1);
    assert_eq!(warm.relations(), ["mode", "six"]);
    assert_contains(&fixture.read("../run/run.log"), "holds 3 of the 3 units");

    std::fs::remove_dir_all(fixture.path("target")).unwrap();
    let again = fixture.run(&["--operators=binary"]);
    assert_eq!((again.run.info.rows_run, again.files()), (0, warm.files()));
}

#[test]
fn a_dependency_that_the_user_built_in_another_way_is_built_again() {
    let fixture = with_dependency().with_variable("MODE", "other");
    assert_eq!(
        fixture.run(&["--operators=binary"]).relations(),
        ["mode", "six"]
    );
    assert_eq!(script_runs(&fixture), 2);
}

#[test]
fn what_rustc_refused_is_remembered_until_it_may_no_longer_hold() {
    let fixture = Fixture::library(&format!(
        "pub struct Id(u8);
         pub fn id() -> Id {{ Id(1) }}
         pub fn join(a: String, b: &str) -> String {{ a + b }}
         pub const fn size() -> usize {{ 4 }}
         pub static TABLE: [u8; size()] = [0; size()];
         #[test] fn first() {{ assert_eq!(id().0, 1) }}
         {TWICE}"
    ));
    let flags = ["--operators=binary,fn-value", "--function=id|join|twice"];
    let rounds = || {
        fixture
            .read("../run/build.log")
            .matches("==> round")
            .count()
    };
    fixture.run(&flags);
    assert!(rounds() > 2);
    fixture.replace("src/lib.rs", "n + n", "n * 2");
    let remembered = fixture.run(&flags);
    assert_eq!(rounds(), 1);
    let cold = fixture.run_in("../cold", &[&flags[..], &["--cache=../other"]].concat());
    assert_eq!(remembered.files(), cold.files());

    let default = "replace id -> Id with Default::default()";
    remembered.assert_verdicts("id", &[&format!("{default} => unviable")]);
    fixture.replace("src/lib.rs", "pub struct", "#[derive(Default)] pub struct");
    (fixture.run(&flags))
        .assert_verdicts("id", &[&format!("{default} => killed: first violation")]);
}

#[test]
fn a_refusal_is_forgotten_when_a_macro_that_the_build_runs_changes() {
    let fixture = Fixture::library(
        "#[derive(mine::Mine)] pub struct Id(u8);
         pub fn id() -> Id { Id(1) }
         #[test] fn first() { assert_eq!(id().0, 1) }",
    );
    fixture.append(
        "Cargo.toml",
        "[workspace]\n[dependencies]\nmine.path = 'mine'\n",
    );
    fixture.write(
        "mine/Cargo.toml",
        manifest("mine", "2021") + "[lib]\nproc-macro = true\n",
    );
    fixture.write(
        "mine/src/lib.rs",
        "use proc_macro::TokenStream;
         #[proc_macro_derive(Mine)] pub fn mine(_: TokenStream) -> TokenStream { \"\".parse().unwrap() }",
    );
    let flags = ["--workspace", "--operators=fn-value", "--function=^id$"];
    let status = || fixture.run(&flags).run.rows[0].status;
    assert_eq!(status(), Status::Unviable);
    fixture.replace(
        "mine/src/lib.rs",
        "\"\"",
        "\"impl Default for Id { fn default() -> Id { Id(0) } }\"",
    );
    assert_eq!(status(), Status::Killed);
}

#[test]
fn the_folder_of_another_build_system_is_not_copied() {
    let fixture = with_dependency();
    let scripts = std::fs::read_dir(fixture.path("target/debug/build"))
        .unwrap()
        .flatten();
    let out = scripts
        .map(|it| it.path().join("out"))
        .find(|it| it.exists())
        .unwrap();
    std::fs::write(out.join("CMakeCache.txt"), "").unwrap();
    fixture.run(&["--operators=binary"]);
    assert_eq!(script_runs(&fixture), 2);
}
