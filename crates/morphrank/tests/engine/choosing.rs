//! Which mutants a program has: filters, samples, skips and ids.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::Fixture;

fn field_of_each(fixture: &Fixture, flags: &[&str], field: &str) -> Vec<String> {
    let printed = fixture
        .morphrank(&[&["list", "--json"], flags].concat())
        .succeeded();
    let mutants: Vec<Value> = serde_json::from_str(&printed.stdout).unwrap();
    mutants
        .iter()
        .map(|it| it[field].as_str().unwrap().to_owned())
        .collect()
}

fn functions(fixture: &Fixture, flags: &[&str]) -> Vec<String> {
    let mut functions = field_of_each(fixture, flags, "function");
    functions.dedup();
    functions
}

#[test]
fn file_exclude_and_function_narrow_the_mutants() {
    let fixture = Fixture::copy("shapes");
    assert_eq!(functions(&fixture, &[]), ["area", "half", "length"]);
    assert_eq!(functions(&fixture, &["--file=src/lin*.rs"]), ["length"]);
    assert_eq!(
        functions(&fixture, &["--exclude=lines.rs"]),
        ["area", "half"]
    );
    assert_eq!(
        functions(&fixture, &["--function=^a", "--function=th$"]),
        ["area", "length"]
    );
    assert_eq!(
        functions(&fixture, &["--file=lib.rs", "--function=l"]),
        ["half"]
    );
}

#[test]
fn a_sample_follows_its_seed_and_is_what_a_run_takes() {
    let fixture = Fixture::copy("shapes");
    let ids = |flags: &[&str]| field_of_each(&fixture, flags, "id");
    let sample = ids(&["--sample=5", "--seed=1"]);
    assert_eq!(sample.len(), 5);
    assert_ne!(ids(&["--sample=5", "--seed=2"]), sample);
    assert_eq!(ids(&["--sample=1000"]), ids(&[]));
    let rows = fixture.run(&["--sample=5", "--seed=1"]).run.rows;
    assert_eq!(
        rows.into_iter()
            .map(|row| row.mutant.id)
            .collect::<Vec<_>>(),
        sample
    );
}

#[test]
fn the_include_and_exclude_settings_of_mutants_toml_are_honoured() {
    let fixture = Fixture::copy("shapes");
    for (setting, expected) in [
        ("examine_globs = ['lines.rs']", &["length"][..]),
        ("exclude_globs = ['src/lines.rs']", &["area", "half"]),
        ("examine_re = ['with <<']", &["half"]),
        (
            "exclude_re = ['area']\ntimeout_multiplier = 2.0",
            &["half", "length"],
        ),
    ] {
        fixture.write(".cargo/mutants.toml", setting);
        assert_eq!(functions(&fixture, &[]), expected, "{setting}");
    }
}

#[test]
fn code_under_mutants_skip_has_no_mutants() {
    let fixture = Fixture::library(
        "#[mutants::skip] fn plain() -> u32 { 1 + 2 }
         #[cfg_attr(test, mutants::skip)] fn conditional() -> u32 { 1 + 2 }
         #[mutants::skip] mod inline { fn inner() -> u32 { 1 + 2 } }
         #[mutants::skip] mod file;
         #[mutants::skip] impl Shape { fn method() -> u32 { 1 + 2 } }
         #[mutants::skip] const THREE: u32 = 1 + 2;
         fn kept() -> u32 { 1 + 2 }",
    );
    fixture.write("src/file.rs", "fn in_file() -> u32 { 1 + 2 }");
    assert_eq!(functions(&fixture, &[]), ["kept"]);
}

#[test]
fn ids_are_unique_and_survive_edits_elsewhere_in_the_file() {
    let items = |name: &str| {
        format!(
            "fn sum{name}(a: u32) -> u32 {{ (a + 1) * (a + 1) }}
             const C{name}: u32 = 1 + 2;
             static S{name}: u32 = 1 + 2;
             enum E{name} {{ Variant = 1 + 2 }}
             struct T{name}([u8; 1 + 2]);
             impl Shared {{ const C{name}: u32 = 1 + 2; }}"
        )
    };
    let fixture = Fixture::library(&items("1"));
    let ids = || field_of_each(&fixture, &["--operators=all"], "id");
    let before = ids();
    assert_eq!(before.iter().collect::<BTreeSet<_>>().len(), before.len());
    let reformatted = items("1").replace(" * ", "\n* ");
    fixture.write(
        "src/lib.rs",
        format!("// A comment.\n{}\n{reformatted}", items("2")),
    );
    assert_eq!(ids()[before.len()..], before);
}
