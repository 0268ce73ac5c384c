//! Each survivor gets a diagnosis, and the commands that act on one.

use serde_json::Value;

use crate::support::{Fixture, assert_contains};

const SHOP: &str = "
    use std::collections::HashMap;
    pub fn total(cents: u64, count: u64) -> u64 { cents * count }
    pub fn larger(a: u8, b: u8) -> u8 { if a > b { a } else { b } }
    pub fn fee(cents: u32) -> u32 {
        if cents == 5_000 { return cents + 1; }
        cents
    }
    pub struct Sealed(#[allow(dead_code)] u8);
    pub fn seal(n: u8) -> Sealed { Sealed(n / 2) }
    pub fn halves(n: u8) -> HashMap<u8, u8> { (0..9).map(|it| (it, n.min(n.wrapping_add(it * 2)) / 2)).collect() }
    pub fn cached(n: u8) -> u16 {
        static KNOWN: std::sync::Mutex<[u16; 256]> = std::sync::Mutex::new([0; 256]);
        let known = &mut KNOWN.lock().unwrap()[n as usize];
        if *known == 0 { *known = u16::from(n) + 7 }
        *known
    }
    pub fn large(n: u16) -> bool { n > 900 }";
const CONFIG: &str = r#"
operators = "binary"
cases = 32

[[subject]]
name = "total"
input = "(1..1000u64, 1..9u64)"
call = "fixture::total(x.0, x.1)"
use = ["symmetry"]

[[subject]]
name = "larger"
input = "(0..4u8, 0..4u8)"
call = "fixture::larger(x.0, x.1)"
use = ["symmetry"]

[[subject]]
name = "fee"
input = "5_000..90_000_000u32"
call = "fixture::fee(x)"

[[subject]]
name = "seal"
input = "9..99u8"
call = "fixture::seal(x)"

[[subject]]
name = "halves"
input = "9..99u8"
call = "fixture::halves(x)"

[[subject]]
name = "cached"
input = "9..99u8"
call = "fixture::cached(x)"

[[subject]]
name = "large"
input = "1..500u16"
call = "fixture::large(x)"

[[relation]]
name = "covers"
subject = "fee"
holds = "y >= x"

[[relation]]
name = "runs"
subject = ["seal", "halves", "cached"]
holds = "{ let _ = y; true }"

[[relation]]
name = "grows"
subject = "large"
follow_up = "x + 1000"
holds = "y2 >= y"
"#;

#[track_caller]
pub fn named<'a>(survivors: &'a [Value], part: &str) -> &'a Value {
    let mut found = survivors
        .iter()
        .filter(|it| it["name"].as_str().unwrap().contains(part));
    found
        .next()
        .unwrap_or_else(|| panic!("no `{part}` in {survivors:#?}"))
}

fn witness(survivor: &Value) -> [&str; 3] {
    ["input", "original", "mutant"].map(|it| survivor["witness"][it].as_str().unwrap())
}

#[test]
fn outputs_are_compared_and_a_search_leads_to_an_input_that_kills_once_it_is_pinned() {
    let fixture = Fixture::library(SHOP);
    fixture.write("morphrank.toml", CONFIG);
    fixture.run(&[]);
    let found = fixture.survivors(&["../run"]);
    let diagnosis = |part| named(&found, part)["diagnosis"].as_str().unwrap();
    assert_eq!(
        witness(named(&found, "* with + in total")),
        ["(1, 1)", "1", "2"]
    );
    assert_eq!(found[0]["diagnosis"], "output_differs");
    assert_eq!(diagnosis("> with >= in larger"), "same_output");
    // Nothing can be seen of an output with neither `Debug` nor `PartialEq`.
    assert_eq!(diagnosis("/ with % in seal"), "unknown");
    // Two equal maps print in different orders.
    assert_eq!(
        (
            diagnosis("* with + in halves"),
            diagnosis("/ with % in halves")
        ),
        ("same_output", "output_differs")
    );
    // The original's result in the cache must not pass for the mutant's.
    let [input, original, mutant] =
        witness(named(&found, "+ with * in cached")).map(|it| it.parse::<u16>().unwrap());
    assert_eq!((original, mutant), (input + 7, input * 7));
    // Only a follow-up gets that far.
    assert_eq!(
        witness(named(&found, "> with == in large")),
        ["1001", "true", "false"]
    );
    let unreached = named(&found, "+ with - in fee");
    assert_eq!(
        unreached["evidence"],
        "No relation runs it: `cents == 5_000` (line 6) is never true."
    );

    let found = fixture.survivors(&["../run", "--search=3s"]);
    let needy = named(&found, "+ with - in fee");
    assert_eq!(
        (&needy["diagnosis"], witness(needy)),
        (&"needs_input".into(), ["5000", "5001", "4999"])
    );
    assert_eq!(
        named(&found, "> with >= in larger")["diagnosis"],
        "same_output"
    );
    fixture.run(&[]);
    assert_eq!(fixture.survivors(&["../run"]), found);

    let (_, pin) = needy["next_step"]
        .as_str()
        .unwrap()
        .split_once(": ")
        .unwrap();
    fixture.replace(
        "morphrank.toml",
        "name = \"fee\"",
        &format!("name = \"fee\"\n{pin}"),
    );
    (fixture.morphrank(&["survivors", "../run", "--search=1s"]))
        .assert_fails(1, &["the config has changed"]);
    let results = fixture.run(&[]);
    results.assert_verdicts("fee", &["replace + with - => killed: covers violation"]);
    let detail = results.row("fee", "replace + with -").cells[0]
        .detail
        .clone();
    assert_contains(&detail.unwrap(), "subject fee, input 0\nx  = 5000");

    let id = needy["id"].as_str().unwrap();
    let debugged = fixture.morphrank(&["debug", id, "../run", "--relation=covers", "--with=env"]);
    assert_contains(
        &debugged.succeeded().stderr,
        "covers fails on input 0:\nx  = 5000\ny  = 4999",
    );
    fixture.replace("morphrank.toml", "[\"5000\"]", "[\n\"5000\",\n\"'a'\"]");
    fixture
        .try_run(&[])
        .assert_fails(1, &["morphrank.toml:21: ", "mismatched types"]);
}

const TESTED: &str = "
    pub fn area(w: u32, h: u32) -> u32 { w * h }
    pub fn minor(age: u8) -> bool { age < 18 }
    pub fn unused(n: u8) -> u8 { n + 1 }
    pub fn log(lines: &mut Vec<u8>) { lines.push(1); }
    #[test] fn positive() { assert!(area(3, 2) > 0) }
    #[test] fn young() { assert!(minor(3) && !minor(30)); log(&mut vec![]) }";

#[test]
fn ordinary_tests_tell_where_a_value_differs() {
    let fixture = Fixture::library(TESTED);
    fixture.run(&[]);
    let found = fixture.survivors(&["../run"]);
    let said =
        |part| ["diagnosis", "evidence"].map(|key| named(&found, part)[key].as_str().unwrap());
    assert_eq!(
        said("* with + in area"),
        [
            "value_differs",
            "Its value differs from the original's in positive."
        ]
    );
    assert_eq!(
        said("< with <= in minor"),
        ["value_same", "It always has the original's value in young."]
    );
    assert_eq!(
        said("+ with - in unused"),
        ["unreached", "No relation runs it: nothing calls `unused`."]
    );
    assert_eq!(said("replace log with ()")[0], "unknown");
    let listed = fixture
        .morphrank(&["survivors", "../run"])
        .succeeded()
        .stdout;
    assert!(listed.starts_with("area in src/lib.rs\n"), "{listed}");
    (Fixture::empty().morphrank(&["survivors"])).assert_fails(1, &["start with `morphrank run`"]);
}

#[test]
fn one_row_runs_again_with_the_flags_of_its_run_and_the_others_stay() {
    let fixture = Fixture::library(TESTED);
    let first = fixture.run(&["--operators=ROR,AORB"]);
    let again = ["--mutant", "< with <= in minor"];
    assert_eq!(fixture.run(&again).files(), first.files());
    fixture
        .try_run(&[again[0], again[1], "--seed=9"])
        .assert_fails(1, &["leave out --seed=9"]);

    fixture.write(
        "src/lib.rs",
        format!("#[test] fn adult() {{ assert!(!minor(18)) }}\n{TESTED}"),
    );
    let second = fixture.run(&again);
    assert_contains(&second.printed.stdout, "in minor: killed by adult");
    second.assert_verdicts(
        "minor",
        &[
            "replace < with <= => killed: adult violation",
            "replace < with > => killed: young violation",
        ],
    );
    assert_eq!(
        (second.run.rows.len(), &second.run.sources),
        (first.run.rows.len(), &first.run.sources)
    );
    assert_contains(&second.run.info.warnings.join("\n"), "only some rows");
    let whole = fixture.run(&["--operators=ROR,AORB"]);
    assert_eq!(
        whole.files(),
        fixture
            .run_in("../fresh", &["--operators=ROR,AORB"])
            .files()
    );
    assert_eq!(whole.run.info.warnings, [""; 0]);
}

#[test]
fn show_prints_a_command_that_runs_the_cell_as_a_plain_edit_with_debug_info() {
    let fixture = Fixture::library(TESTED);
    fixture.run(&["--operators=binary"]);
    assert_contains(
        &fixture.morphrank(&["show", "< with <=", "../run"]).stdout,
        "  reached by young\n",
    );
    let shown = fixture
        .morphrank(&["show", "< with > in minor", "../run"])
        .stdout;
    let (_, command) = shown.split_once("To debug a cell: morphrank ").unwrap();
    let debugger = r#"--with=sh -c 'grep -c -a "\.debug_info" "$0" && exec "$0" "$@"'"#;
    let words = Vec::from_iter(command.split_whitespace().chain([debugger]));
    let debugged = fixture.morphrank(&words).succeeded();
    assert_contains(&debugged.stderr, "assertion failed: minor(3)");
}

#[test]
fn a_mutant_that_is_plainly_the_original_is_made_only_for_the_preset_of_cargo_mutants() {
    let fixture = Fixture::library(
        "pub fn a() -> std::fmt::Result { Ok(()) }
         pub fn b() -> Vec<u8> { Vec::new() }
         pub fn c() -> bool { return true; }
         pub fn d(n: u8) -> u8 { (n * 1) << 0 }",
    );
    let list = |preset| {
        fixture
            .morphrank(&["list", "--operators", preset])
            .succeeded()
            .stdout
    };
    let (usual, theirs) = (list("default"), list("cargo-mutants"));
    for same in [
        "with Ok(Default::default())",
        "with vec![]",
        "with true",
        "* with /",
        "<< with >>",
    ] {
        assert!(
            theirs.contains(same) && !usual.contains(same),
            "{same}\n{usual}\n{theirs}"
        );
    }
    for other in ["with vec![0]", "with false", "* with +"] {
        assert_contains(&usual, other);
    }
}

#[test]
fn an_original_that_hangs_on_a_shrunk_input_still_leaves_a_witness() {
    let fixture = Fixture::library(
        "pub fn twice(n: u32) -> u32 {
             let mut turns = 0u64;
             while n.leading_zeros().gt(&22) { turns = std::hint::black_box(turns.wrapping_add(1)); }
             n * 2
         }",
    );
    fixture.write(
        "morphrank.toml",
        "operators = 'binary'\ncases = 8\n\
         [[subject]]\nname = 'twice'\ninput = '0..900_000_000u32'\ncall = 'fixture::twice(x)'\n\
         [[relation]]\nname = 'even_or_odd'\nsubject = 'twice'\nholds = 'y < u32::MAX'",
    );
    fixture.run(&[]);
    let found = fixture.survivors(&["../run"]);
    let [input, original, mutant] =
        witness(named(&found, "* with + in twice")).map(|it| it.parse::<u32>().unwrap());
    assert_eq!([original, mutant], [input * 2, input + 2]);
}
