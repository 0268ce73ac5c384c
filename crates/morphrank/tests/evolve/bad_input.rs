use crate::Folder;

const DISTANCE: &str = "evolve --config distance.toml";

#[track_caller]
fn refuses_config(problem: &str, old: &str, new: &str, parts: &[&str]) -> String {
    let name = format!("{problem}.toml");
    let folder = Folder::new().edit(&name, old, new);
    folder.refuses(
        &format!("evolve --config {name}"),
        &[&[&*name], parts].concat(),
    )
}

#[test]
fn a_grammar_that_cannot_produce_the_result_type_is_named() {
    let cannot = "cannot produce the result type";
    refuses_config(
        "distance",
        "result = \"i32\"",
        "result = \"&str\"",
        &[cannot, "`constants`"],
    );
    refuses_config(
        "distance",
        "result = \"i32\"",
        "result = \"bool\"",
        &[cannot, "comparison"],
    );
    refuses_config(
        "distance",
        "result = \"i32\"",
        "result = \"f64\"",
        &["`f64`", "i32, bool"],
    );
}

#[test]
fn a_mistake_in_the_config_is_named_with_its_fix() {
    for (old, new, expected) in [
        ("\"min\"", "\"mim\"", "`min`"),
        ("\"min\"", "\"fold\"", "needs an argument of type Vec<i32>"),
        ("b: i32", "b: f64", "write i32, bool or Vec<i32>"),
        ("b: i32", "_A: i32", "is taken"),
        ("b: i32", "None: i32", "cannot be a name"),
        ("\"distance\"", "\"my distance\"", "cannot be a name"),
        ("distance.csv", "missing.csv", "there is no file"),
        (
            "[grammar]",
            "[grammar]\nrandom_integers = [5, 1]",
            "the least and the greatest",
        ),
        ("[0, 1]", "[0, 1.5]", "a constant must be"),
        (
            "[grammar]",
            "[search]\npopulation = 0\n[grammar]",
            "from 2 to 100000",
        ),
        (
            "[grammar]",
            "[search]\nlabelled = 99\n[grammar]",
            "from 1 to 4",
        ),
        (
            "[grammar]",
            "[search]\ncrossover = 0.9\n[grammar]",
            "add up to more than 1",
        ),
        (
            "[grammar]",
            "[search]\npopulation = 99999\ntests = 99999\n[grammar]",
            "lower one",
        ),
        ("input =", "# input =", "relations need inputs"),
        ("\"shift\"", "\"swap\"", "two relations named `swap`"),
    ] {
        refuses_config("distance", old, new, &[expected]);
    }
}

#[test]
fn a_case_of_the_wrong_type_is_named_by_line_and_column() {
    for (row, expected) in [
        ("1,two,1", "line 6, column 2: `two` under `b` is not an i32"),
        (
            "1,2,3000000000",
            "line 6, column 3: `3000000000` under `result` is not an i32",
        ),
        ("1,2", "line 6, column 3: this row ends before `result`"),
        ("1,2,1,9", "line 6, column 4: this cell has no heading"),
        ("7,3,5", "line 6: distance(7, 3) is 5"),
    ] {
        let folder = Folder::new();
        folder.write("distance.csv", &(folder.read("distance.csv") + row));
        folder.refuses(DISTANCE, &["distance.csv", expected]);
    }
    let folder = Folder::new().edit("grade.csv", "79,B", "79,E");
    folder.refuses(
        "evolve --config grade.toml",
        &["line 2", "`E`", "add it to `constants`"],
    );
}

#[test]
fn a_file_with_no_header_or_no_case_is_named() {
    for (text, expected) in [
        ("", "`a,b,result`"),
        ("1,2,1\n", "`a,b,result`"),
        ("a,b,result\n", "no case"),
    ] {
        let folder = Folder::new();
        folder.write("distance.csv", text);
        folder.refuses(DISTANCE, &["distance.csv", expected]);
    }
}

#[test]
fn a_relation_that_contradicts_the_labelled_cases_is_named_with_them() {
    let parts = [
        "`append odds` contradicts the labelled cases",
        "count-odds.csv, line",
    ];
    let message = refuses_config("count-odds", "y2 > y", "y2 == y", &parts);
    assert!(!message.contains("generations"), "{message}");

    let folder = Folder::new();
    folder.write("distance.csv", "a,b,result\n7,3,4\n3,7,-4\n");
    let cases = [
        "line 2: distance(7, 3) is 4",
        "line 3: distance(3, 7) is -4",
    ];
    folder.refuses(DISTANCE, &["`swap` contradicts", cases[0], cases[1]]);
}

#[test]
fn a_snippet_that_does_not_compile_or_run_is_named() {
    let swapped = "\"(x.1, x.0)\"";
    for (new, parts) in [
        (
            "\"(x.1, z)\"",
            ["cannot find value `z`", "follow_up = \"(x.1, z)\""],
        ),
        (
            "\"todo!()\"",
            ["`swap` cannot be run", "not yet implemented"],
        ),
        (
            "\"x\"\nwhen = \"false\"",
            ["`swap` cannot be run", "`when` was false"],
        ),
    ] {
        refuses_config("distance", swapped, new, &parts);
    }
    let untyped = "\"(x.0 + p.0.abs(), x.1)\"\nparam = \"(1..5, 1..5)\"";
    refuses_config(
        "distance",
        swapped,
        untyped,
        &["as in `0..9i32`", "p.0.abs()"],
    );
}

#[test]
fn the_matrix_never_replaces_a_file_of_the_problem() {
    let folder = Folder::new();
    let before = folder.read("grade.csv");
    folder.refuses(
        "evolve --config grade.toml --matrix ./grade.csv",
        &["part of the problem"],
    );
    assert_eq!(folder.read("grade.csv"), before);
    folder.refuses(
        &format!("{DISTANCE} --matrix kills.csv"),
        &["needs `unseen`"],
    );
}
