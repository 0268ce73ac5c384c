//! Programs in other languages. Most of these are in sh, which every machine has.

use std::os::unix::fs::symlink;
use std::path::Path;

use morphrank_matrix::{Cause, Outcome, Status};

use crate::support::{Fixture, Results, assert_contains, contents};

const PROGRAM: &str = "twice() { echo $(($1 * 2)); }\n";
const CONFIG: &str = r#"
mutants = "mutants"
build = "sh -n src/lib.sh && cp src/lib.sh built.sh"

[[command]]
name = "two"
run = '. ./built.sh; twice 2 >out; [ "$(cat out)" = 4 ]'

[[command]]
name = "three"
run = '. ./built.sh; twice 3 >out; cat out; [ "$(cat out)" = 6 ]'
"#;

/// Each mutant is a folder, and the text that takes the place of `* 2` in its `lib.sh`.
pub fn shell_program(mutants: &[(&str, &str)]) -> Fixture {
    let fixture = Fixture::empty();
    fixture.write("morphrank.toml", CONFIG);
    fixture.write("src/lib.sh", PROGRAM);
    for (folder, text) in mutants {
        fixture.write(
            &format!("mutants/{folder}/lib.sh"),
            PROGRAM.replace("* 2", text),
        );
    }
    fixture
}

pub fn ordinary() -> Fixture {
    shell_program(&[("AOR_1", "+ 2"), ("AOR_2", "- 2"), ("same/SWAP_1", "+ $1")])
}

pub fn add_command(fixture: &Fixture, name: &str, line: &str) {
    fixture.append(
        "morphrank.toml",
        &format!("[[command]]\nname = '{name}'\nrun = '''{line}'''\n"),
    );
}

fn patch(target: &str, text: &str) -> String {
    format!(
        "--- a/{target}\n+++ b/{target}\n@@ -1 +1 @@\n-{PROGRAM}+{}",
        PROGRAM.replace("* 2", text)
    )
}

fn sorted_rows(results: &Results) -> Vec<&str> {
    let mut rows: Vec<&str> = results.matrix_csv.lines().collect();
    rows.sort_unstable();
    rows
}

#[test]
fn replacement_files_and_patches_fill_the_same_matrix_at_any_number_of_jobs() {
    let fixture = ordinary();
    fixture.write("mutants/broken/lib.sh", "twice() {");
    fixture.write("mutants/copy/lib.sh", PROGRAM);
    fixture.write("mutants/AOR_3.patch", patch("src/lib.sh", "* $1"));
    fixture.write("faults/off.diff", patch("src/lib.sh", "* 2 + 1"));
    fixture.write("morphrank.toml", format!("patches = 'faults'{CONFIG}"));
    let results = fixture.run(&["--jobs", "1"]);
    assert_eq!(
        sorted_rows(&results),
        [
            "faults/off,1,1",
            "mutant,three,two",
            "mutants/AOR_1,1,0",
            "mutants/AOR_2,1,1",
            "mutants/AOR_3,1,0",
            "mutants/same/SWAP_1,0,0",
        ]
    );
    let row = |id: &str| {
        results
            .run
            .rows
            .iter()
            .find(|it| it.mutant.id == id)
            .unwrap()
    };
    assert_eq!(row("mutants/broken").status, Status::Unviable);
    assert_eq!(row("mutants/copy").status, Status::Equivalent);
    assert_eq!(row("faults/off").mutant.operator, "patch");
    assert_eq!(row("mutants/AOR_3").mutant.operator, "AOR");
    assert_contains(&results.printed.stdout, "Not killed: 1 mutant");
    assert_eq!(
        fixture.run(&["--jobs", "3", "--fresh"]).matrix_csv,
        results.matrix_csv
    );

    let shown = fixture
        .morphrank(&["show", "AOR_1", "--out", "../run"])
        .succeeded();
    assert_contains(&shown.stdout, "src/lib.sh:1:22: AOR_1: replace * with +");
    assert_contains(
        &shown.stdout,
        "by three (violation)\n      exited with code 1\n      5\n",
    );
    let by_coverage = fixture.morphrank(&["rank", "../run", "--strategy", "coverage"]);
    by_coverage.assert_fails(1, &["reach"]);
}

#[test]
fn mujavas_layout_gives_the_class_the_method_the_operator_and_the_edit() {
    let fixture = Fixture::empty();
    fixture.write("morphrank.toml", "mutants = 'result'\n");
    add_command(&fixture, "r", "true");
    for package in ["app", "other"] {
        fixture.write(&format!("src/org/{package}/Sum.java"), "int add() { a+b; }");
    }
    for (file, text) in [
        ("original/Sum.java", "int add()\n{\n a + b;\n}"),
        (
            "traditional_mutants/int_add()/AORB_1/Sum.java",
            "int add()\n{\n a * b;\n}",
        ),
        ("traditional_mutants/int_add()/AORB_1/Sum.class", ""),
        ("traditional_mutants/mutation_log", ""),
        (
            "class_mutants/JSI_1/Sum.java",
            "static int add()\n{\n a + b;\n}",
        ),
    ] {
        fixture.write(&format!("result/org.app.Sum/{file}"), text);
    }
    let list = |flags: &[&str]| {
        let printed = fixture.morphrank(&[&["list"], flags].concat()).succeeded();
        assert_eq!(printed.stderr, "");
        printed.stdout.replace("result/org.app.Sum/original/", "")
    };
    let (of_class, of_method) = (
        "Sum.java:1:1: JSI_1: replace int with static int\n",
        "Sum.java:3:4: AORB_1: replace + with *\n",
    );
    assert_eq!(
        list(&["--file", "src/org/app"]),
        [of_class, of_method].concat()
    );
    assert_eq!(list(&["--file", "src/org/other"]), "");
    assert_eq!(list(&["--function", "."]), of_method);
    assert_eq!(list(&["--sample", "1"]).lines().count(), 1);
    assert_contains(
        &fixture.morphrank(&["show", "AORB"]).stdout,
        "- a + b;\n+ a * b;",
    );
}

#[test]
fn hangs_crashes_and_floods_of_memory_are_kills_and_leave_nothing_behind() {
    let after = |code: &str| format!("* 2)); {code}; : $((0");
    let fixture = shell_program(&[
        ("spin", &after("while :; do :; done")),
        ("sleep", &after("sleep 1000 & sleep 1000")),
        ("crash", &after("kill -SEGV $$")),
        (
            "memory",
            &after("LC_ALL=C dd bs=1G count=1 </dev/zero >/dev/null || exit"),
        ),
    ]);
    let flags = ["--relation=two", "--memory=200", "--timeout=500ms"];
    let results = fixture.run(&flags);
    let spawned = fixture.run(&[&flags[..], &["--no-fork"]].concat());
    assert_eq!(spawned.matrix_csv, results.matrix_csv);
    let outcome = |id: &str| {
        let row = results
            .run
            .rows
            .iter()
            .find(|it| it.mutant.id.ends_with(id));
        row.unwrap().cells[0].outcome
    };
    assert_eq!(outcome("spin"), Outcome::Killed(Cause::Hang));
    assert_eq!(outcome("sleep"), Outcome::Killed(Cause::Hang));
    assert_eq!(outcome("crash"), Outcome::Killed(Cause::Crash));
    assert_eq!(outcome("memory"), Outcome::Killed(Cause::Memory));
}

#[test]
fn a_command_that_fails_or_wavers_on_the_unmutated_program_has_no_column() {
    let fixture = ordinary();
    add_command(&fixture, "wrong", "echo not so; false");
    add_command(&fixture, "flaky", "mkdir $FIXTURE_OUTSIDE/once");
    add_command(
        &fixture,
        "spoilt",
        "cd $FIXTURE_OUTSIDE; cmp $OLDPWD/built.sh good || rm good; [ -e good ]",
    );
    std::fs::write(fixture.outside().join("good"), PROGRAM).unwrap();
    let results = fixture.run(&["--no-confine"]);
    assert_eq!(results.relations(), ["three", "two"]);
    assert_contains(
        results.exclusion("wrong"),
        "fails on the unmutated program: exited with code 1: not so",
    );
    assert_contains(results.exclusion("flaky"), "is flaky");
    assert_contains(results.exclusion("spoilt"), "stopped passing");
    assert_contains(&results.matrix_csv, "SWAP_1,0,0\n");

    fixture
        .try_run(&["--relation", "wrong"])
        .assert_fails(4, &["no relation passes", "not so"]);
    let checked = fixture.morphrank(&["check", "--relation", "two|wrong"]);
    checked.assert_fails(2, &["violates"]);
    assert_contains(
        &checked.stdout,
        "ok        two\nVIOLATED  wrong exited with code 1\n      not so",
    );
}

#[test]
fn no_command_sees_what_another_wrote_and_links_lead_into_the_copy() {
    let fixture = ordinary();
    symlink(fixture.path("src"), fixture.path("link")).unwrap();
    add_command(
        &fixture,
        "a_writer",
        "mkdir new $HOME/new $TMPDIR/new && rm built.sh link/lib.sh",
    );
    add_command(
        &fixture,
        "alone",
        "mkdir $FIXTURE_OUTSIDE/port && sleep 0.05 && rmdir $FIXTURE_OUTSIDE/port",
    );
    fixture.append("morphrank.toml", "alone = true\n");
    let results = fixture.run(&["--jobs", "3"]);
    assert_eq!(results.relations(), ["a_writer", "alone", "three", "two"]);
    assert_contains(&results.matrix_csv, "AOR_1,0,0,1,0\n");
}

#[test]
fn first_kill_stops_a_row_and_each_repeat_gets_the_next_seed() {
    let fixture = shell_program(&[("AOR_2", "- 2")]);
    let cells = &fixture.run(&["--first-kill"]).run.rows[0].cells;
    assert_eq!(cells[1].outcome, Outcome::NotRun);

    add_command(
        &fixture,
        "seeded",
        "[ $MORPHRANK_SEED = 7 ] || grep -F '* 2' built.sh",
    );
    let first = fixture.run(&["--seed", "7", "--repeats", "2"]);
    assert_contains(&first.matrix_csv, "AOR_2,0,1,1\n");
    assert_contains(
        &fixture.read("../run/repeats/1/matrix.csv"),
        "AOR_2,1,1,1\n",
    );
}

#[test]
fn commands_that_bypass_the_copy_are_refused_and_weak_ones_are_not() {
    let fixture = ordinary();
    fixture.write("morphrank.toml", "mutants = 'mutants'\n");
    add_command(
        &fixture,
        "blind",
        &format!("sh {}", fixture.path("src/lib.sh").display()),
    );
    fixture.try_run(&[]).assert_fails(4, &["relative paths"]);
    add_command(&fixture, "weak", "sh src/lib.sh");
    assert_contains(&fixture.run(&[]).printed.stdout, "Mutation score: 0");
}

#[test]
fn bad_configs_flags_and_mutants_are_refused_with_the_cause() {
    for (old, new, code, message) in [
        (
            "build =",
            "biuld =",
            1,
            "morphrank.toml:3: unknown key `biuld`; did you mean `build`?",
        ),
        (
            "\"three\"",
            "\"two\"",
            1,
            "morphrank.toml:9: two commands are named `two`",
        ),
        (
            "\"mutants\"",
            "\"gone\"",
            1,
            "morphrank.toml:2: gone: No such file",
        ),
        ("\"mutants\"", "\".\"", 1, "a folder of their own"),
        ("\"mutants\"", "\"src\"", 1, "holds no mutant"),
        ("mutants = \"mutants\"", "", 1, "names no mutants"),
        (
            "sh -n",
            "echo no compiler; false",
            4,
            "does not build:\n\nno compiler",
        ),
    ] {
        let fixture = ordinary();
        fixture.write("morphrank.toml", CONFIG.replace(old, new));
        fixture.try_run(&[]).assert_fails(code, &[message]);
    }
    for (file, text, message) in [
        (
            "lib/lib.sh",
            String::new(),
            "could replace lib/lib.sh or src/lib.sh",
        ),
        (
            "mutants/AOR_1.patch",
            patch("src/lib.sh", "* 3"),
            "two files give the mutant mutants/AOR_1",
        ),
        (
            "mutants/out.patch",
            patch("../outside/lib.sh", "* 3"),
            "is not a file of the program",
        ),
    ] {
        let fixture = ordinary();
        fixture.write("../outside/lib.sh", PROGRAM);
        fixture.write(file, text);
        fixture.try_run(&[]).assert_fails(1, &[message]);
    }
    let fixture = ordinary();
    for (flag, languages) in [
        ("--features=a", "Rust"),
        ("--operators=all", "Rust and Python"),
        ("--no-switch", "Rust and Python"),
    ] {
        let name = flag.split('=').next().unwrap();
        fixture
            .try_run(&[flag])
            .assert_fails(1, &[&format!("{name} is for {languages} programs, and ")]);
    }
    fixture
        .try_run(&["--file", "none"])
        .assert_fails(1, &["no mutant matches"]);
}

#[test]
#[ignore = "needs python3"]
fn the_python_example_gives_the_matrix_in_the_manual() {
    let (root, fixture) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."),
        Fixture::empty(),
    );
    for (path, content) in contents(&root.join("examples/python")) {
        content.into_iter().for_each(|it| fixture.write(&path, it));
    }
    let manual = std::fs::read_to_string(root.join("docs/other-languages.md")).unwrap();
    assert_contains(
        &manual,
        &format!("```csv\n{}```", fixture.run(&[]).matrix_csv),
    );
}
