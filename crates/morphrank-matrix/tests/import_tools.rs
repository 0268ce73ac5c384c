//! The reports of PIT, Stryker and Major, with the oddities that real ones have.

use std::fs;

use morphrank_matrix::import::{ImportOptions, Imported, load};
use morphrank_matrix::{MAX_RELATIONS, Sparse};
use serde_json::json;

/// Loads a folder of these files.
fn read(files: &[(&str, &str)]) -> Result<Imported, String> {
    let dir = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(dir.path().join(name), text).unwrap();
    }
    load(dir.path(), &ImportOptions::default()).map_err(|error| error.to_string())
}

#[track_caller]
fn assert_refused(files: &[(&str, &str)], expected: &str) {
    let message = read(files).unwrap_err();
    assert!(message.contains(expected), "{message}");
}

fn rows(sparse: &Sparse) -> Vec<&[u32]> {
    sparse.rows().collect()
}

fn pit(mutations: &[(&str, &str)]) -> String {
    let mutation = |(status, tests): &(&str, &str)| {
        format!(
            "<mutation status='{status}'><mutatedClass>a.B</mutatedClass><mutatedMethod>&lt;init&gt;</mutatedMethod>\
             <methodDescription>()V</methodDescription><mutator>org.Math</mutator><index>3</index>{tests}</mutation>\n"
        )
    };
    format!(
        "<?xml version='1.0'?>\n<mutations>\n{}</mutations>",
        mutations.iter().map(mutation).collect::<String>()
    )
}

#[test]
fn a_pit_report_gives_kills_reach_and_labels() {
    let report = pit(&[
        (
            "KILLED",
            "<killingTests>T.a[x|&#0;](T)|T</killingTests><succeedingTests>T.b(T)</succeedingTests>",
        ),
        (
            "TIMED_OUT",
            "<killingTests/><coveringTests>T.b(T)</coveringTests>",
        ),
        ("NON_VIABLE", "<killingTests/>"),
    ]);
    let Imported {
        matrix, warnings, ..
    } = read(&[("mutations.xml", &report)]).unwrap();
    assert_eq!(matrix.relations(), ["T.a[x|&#0;](T)", "T", "T.b(T)"]);
    assert_eq!(rows(matrix.kills()), [&[0, 1][..], &[]]);
    assert_eq!(rows(matrix.reach().unwrap()), [&[0, 1, 2][..], &[2]]);
    assert_eq!(matrix.mutants()[0].id, "a.B.<init>()V:org.Math:3");
    assert_eq!(matrix.mutants()[0].operator, "Math");
    assert!(warnings[0].contains("1 of the detected") && warnings[1].contains("only a test class"));
}

#[test]
fn a_pit_report_of_first_kills_is_refused_naming_the_setting() {
    let report = pit(&[("KILLED", "<killingTest>T.a(T)</killingTest>")]);
    assert_refused(
        &[("mutations.xml", &report)],
        "line 3: this PIT report names only the first",
    );
    assert_refused(&[("mutations.xml", &report)], "fullMutationMatrix");
}

#[test]
fn other_or_unfinished_xml_is_refused() {
    assert_refused(&[("mutations.xml", "<project/>")], "starts with <project>");
    assert_refused(
        &[("mutations.xml", "<mutations><mutation>")],
        "not a readable PIT report",
    );
}

#[test]
fn a_stryker_report_may_break_its_schema() {
    let report = json!({
        "testFiles": {"t.js": {"tests": [{"id": 0, "name": "adds"}, {"id": "1", "name": "adds"}]}},
        "files": {"a.js": {"source": "1 + 1", "mutants": [
            {"id": 1, "status": "Killed", "killedBy": ["0", "lost"], "coveredBy": [1]},
            {"id": 2, "status": "Killed", "killedBy": null},
            {"id": 3, "status": "CompileError"},
            {"id": 4, "status": "Skipped"},
        ]}},
    });
    let Imported {
        matrix, warnings, ..
    } = read(&[("mutation.json", &format!("\u{feff}{report}"))]).unwrap();
    assert_eq!(matrix.relations(), ["adds #0", "adds #1", "lost"]);
    assert_eq!(rows(matrix.kills()), [&[0, 2][..], &[]]);
    assert_eq!(rows(matrix.reach().unwrap())[0], [0, 1, 2]);
    assert_eq!(warnings.len(), 3);
    assert!(warnings[2].ends_with("Skipped"));
}

#[test]
fn tests_that_share_a_name_never_get_the_name_of_a_third() {
    let tests = ("testMap.csv", "1,a\n2,a\n3,a #1\n");
    let matrix = read(&[tests, ("killMap.csv", "1,1\n")]).unwrap().matrix;
    assert_eq!(matrix.relations(), ["a #1 #1", "a #2", "a #1"]);
}

#[test]
fn a_stryker_report_with_no_second_killer_is_read_with_a_warning() {
    let report =
        r#"{"files": {"a.js": {"mutants": [{"id": "1", "status": "Killed", "killedBy": ["t"]}]}}}"#;
    assert!(read(&[("mutation.json", report)]).unwrap().warnings[0].contains("disableBail"));
    assert_refused(
        &[("mutation.json", &report.replace("\"t\"", ""))],
        "names no test",
    );
    assert_refused(&[("mutation.json", &report[..30])], "line 1 column 30");
}

#[test]
fn each_tool_is_held_to_the_limit_on_relations() {
    for count in [MAX_RELATIONS, MAX_RELATIONS + 1] {
        let tests =
            |name: fn(usize) -> String, between| Vec::from_iter((0..count).map(name)).join(between);
        let killers = format!(
            "<killingTests>{}</killingTests>",
            tests(|it| it.to_string(), "|")
        );
        let xml = pit(&[("KILLED", &killers)]);
        let killers = tests(|it| it.to_string(), ",");
        let json = format!(
            r#"{{"files": {{"f": {{"mutants": [{{"id": 1, "status": "", "killedBy": [{killers}]}}]}}}}}}"#
        );
        let (map, triggers) = (
            tests(|it| format!("{it},t{it}"), "\n"),
            tests(|it| format!("t{it}"), "\n"),
        );
        for files in [
            &[("mutations.xml", &*xml)][..],
            &[("mutation.json", &json)],
            &[
                ("killMap.csv", "1,1"),
                ("testMap.csv", &map),
                ("trigger_tests.txt", &triggers),
            ],
        ] {
            match count {
                MAX_RELATIONS => assert_eq!(read(files).unwrap().matrix.relations().len(), count),
                _ => assert_refused(files, "more than 200000 relations"),
            }
        }
    }
}

#[test]
fn the_results_of_cargo_mutants_point_to_morphrank_run() {
    for name in ["outcomes.json", "mutation.json"] {
        assert_refused(
            &[(name, r#"{"outcomes": []}"#)],
            "cargo-mutants names no tests",
        );
    }
}

#[test]
fn a_major_folder_gives_survivors_idle_tests_costs_causes_and_the_real_bug() {
    let matrix = read(&[
        (
            "testMap.csv",
            "TestNo,TestName,Runtime\n1,T[a],500\n2,T[b[1,2]],1500\n3,T[idle],0\n",
        ),
        (
            "killMap.csv",
            "TestNo,MutantNo,[FAIL | TIME | EXC]\n1,1,FAIL\n2,1,EXC\n2,2,TIME\n",
        ),
        (
            "kill.csv",
            "MutantNo,[FAIL | TIME | EXC | LIVE]\n1,FAIL\n2,TIME\n3,LIVE\n",
        ),
        ("covMap.csv", "TestNo,MutantNo\n3,3\n"),
        (
            "mutants.log",
            "1:ROR:<(int,int):<=(int,int):a.B@f(int):7:a < b |==> a <= b\n",
        ),
        ("trigger_tests.txt", "--- T::a\njava.lang.AssertionError\n"),
    ]);
    let matrix = matrix.unwrap().matrix;
    assert_eq!(matrix.relations(), ["T[a]", "T[b[1,2]]", "T[idle]"]);
    assert_eq!(rows(matrix.kills()), [&[0, 1][..], &[1], &[]]);
    assert_eq!(rows(matrix.reach().unwrap())[2], [2]);
    assert_eq!(matrix.costs(), Some(&[0.5, 1.5, 0.0][..]));
    assert_eq!(matrix.crash_only(), Some(&[false, true, false][..]));
    assert_eq!(matrix.mutants()[0].function, "a.B@f(int)");
    assert_eq!(matrix.faults()[0].killers, [0]);
}

#[test]
fn major_files_that_do_not_belong_together_are_refused() {
    let kills = ("killMap.csv", "TestNo,MutantNo\n1,1\n2,1\n");
    assert_refused(&[kills], "testMap.csv");
    assert_refused(
        &[kills, ("testMap.csv", "TestNo,TestName\n1,a\n")],
        "killMap.csv, line 3: test 2",
    );
}
