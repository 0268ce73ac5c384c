use std::process::Command;

use crate::{Folder, example};

const DISTANCE: &str = "evolve --config distance.toml";

/// Compiles what `evolve` printed, without a warning, and runs `check` against it.
#[track_caller]
fn assert_in_rust(folder: &Folder, printed: &str, check: &str) {
    folder.write("main.rs", &format!("{printed}\nfn main() {{ {check} }}"));
    let mut rustc = Command::new("rustc");
    rustc.args(["-Dwarnings", "main.rs"]).current_dir(&folder.0);
    assert!(rustc.status().unwrap().success(), "{printed}");
    let checked = Command::new(folder.0.path().join("main")).status();
    assert!(checked.unwrap().success(), "{printed}");
}

#[test]
fn the_manuals_example_prints_the_manuals_function_which_is_right() {
    let folder = Folder::new();
    let printed = folder.text(DISTANCE);
    assert_eq!(printed, example("rust"));
    let check =
        "for a in -99..99 { for b in -99..99 { assert_eq!(distance(a, b), (a - b).abs()) } }";
    assert_in_rust(&folder, &printed, check);
}

#[test]
fn each_shipped_problem_is_solved_on_its_unseen_cases() {
    let folder = Folder::new();
    for problem in ["count-odds", "grade", "small-or-large"] {
        let solves = |seed| {
            let summary = folder.json(&format!("evolve --config {problem}.toml --seed {seed}"));
            assert_eq!(summary["runs"], 1);
            summary["solved_training"] == 1 && summary["solved_unseen"] == 1
        };
        assert_eq!(
            folder
                .read(&format!("{problem}-unseen.csv"))
                .lines()
                .count(),
            1001
        );
        assert!((0..30).any(solves), "{problem}");
    }
}

#[test]
fn the_seed_alone_decides_the_result() {
    let folder = Folder::new();
    let with = |flags| {
        folder.text(&format!(
            "evolve --config grade.toml --runs 3 --json {flags}"
        ))
    };
    let alone = with("--jobs 1");
    assert_eq!(with("--jobs 5"), alone);
    assert_ne!(with("--jobs 1 --seed 7"), alone);
}

#[test]
fn relations_rule_out_programs_that_the_labelled_cases_allow() {
    let folder = Folder::new();
    folder.write("unseen.csv", "a,b,result\n-8,30,38\n41,-2,43\n6,6,0\n");
    let folder = folder.edit(
        "distance.toml",
        "[grammar]",
        "unseen = \"unseen.csv\"\n[grammar]",
    );
    let line = format!("{DISTANCE} --runs 10");
    assert!(folder.json(&line)["solved_unseen"].as_u64() >= Some(8));

    let folder = folder.edit(
        "distance.toml",
        "[grammar]",
        "[search]\ntests = 0\n[grammar]",
    );
    let plain = folder.json(&format!("{line} --matrix kills.csv"));
    assert_eq!(plain["solved_training"], 10);
    let overfitted = 10 - plain["solved_unseen"].as_u64().unwrap();
    assert!(overfitted >= 7, "{overfitted}");
    // None is symmetric; a shift cannot expose `a - b`.
    let ranking = folder.json("rank kills.csv");
    assert_eq!([&ranking["mutants"], &ranking["killed"]], [overfitted; 2]);
    assert_eq!(ranking["minimal_set"], serde_json::json!(["swap"]));
}

#[test]
fn a_search_with_no_solution_says_so_and_prints_its_best_program() {
    let folder = Folder::new().edit(
        "grade.toml",
        "[search]",
        "[search]\nmax_nodes = 6\ngenerations = 5",
    );
    let printed = folder.text("evolve --config grade.toml");
    assert!(printed.starts_with("// No solution was found"), "{printed}");
    assert_in_rust(
        &folder,
        &printed,
        "assert_eq!(grade(9, 8, 7, 6, 5).len(), 1);",
    );
    assert_eq!(
        folder.json("evolve --config grade.toml")["solved_training"],
        0
    );
}

#[test]
fn tournaments_solve_a_problem_of_lists_and_truth_with_a_relation_from_the_catalog() {
    let folder = Folder::new();
    let config = r#"
        name = "has_negative"
        arguments = ["values: Vec<i32>"]
        result = "bool"
        cases = "signs.csv"
        input = "vec(-5..20, 0..6)"
        use = ["permute"]
        grammar = { operations = ["<", ">", "count", "get", "len"], constants = [0] }
        search = { selection = "tournament" }"#;
    folder.write("signs.toml", config);
    let cases = "values,result\n[],no\n[0],no\n[-1],yes\n[4 2],no\n[-3 5 1],yes\n[-2 -2],yes\n";
    folder.write("signs.csv", cases);
    let printed = folder.text("evolve --config signs.toml --runs 5");
    let check = "assert!(has_negative(&[1, 2, -7, 3]) && !has_negative(&[1, 0, 7]));";
    assert_in_rust(&folder, &printed, check);
}

#[test]
fn cases_as_a_spreadsheet_saves_them_give_the_same_result() {
    let folder = Folder::new();
    let clean = folder.json(DISTANCE);
    let rows = example("csv")
        .replace("a,b,result", "A,B,Result")
        .replace(',', "; ");
    let saved = format!("\u{feff}Distances;;\n;;\n{rows};;\n").replace('\n', "\r\n");
    folder.write("distance.csv", &saved);
    assert_eq!(folder.json(DISTANCE), clean);
}

#[test]
fn a_follow_up_can_read_the_label_and_a_relation_can_have_several() {
    let folder = Folder::new();
    let config = r#"
        name = "larger"
        arguments = ["a: i32", "b: i32"]
        result = "i32"
        cases = "larger.csv"
        input = "(-99..99, -99..99)"
        grammar.operations = ["+", "-", "min", "max"]
        [[relation]]
        name = "more than the result"
        param = "1..50"
        follow_up = ["(x.0, y + p)", "(y + p, x.1)"]
        holds = "{ print!(\"no answer\"); y2 == y + p && y3 == y2 }""#;
    folder.write("larger.toml", config);
    folder.write("larger.csv", "a,b,result\n70,3,70\n-20,-90,-20\n");
    let printed = folder.text("evolve --config larger.toml");
    assert_in_rust(
        &folder,
        &printed,
        "assert_eq!([larger(1, 5), larger(4, -2)], [5, 4]);",
    );
}

#[test]
fn long_lists_leave_room_for_a_loop_unless_the_step_limit_is_set() {
    let folder = Folder::new();
    let config = r#"
        name = "total"
        arguments = ["values: Vec<i32>"]
        result = "i32"
        cases = "total.csv"
        grammar = { operations = ["sum", "get"], constants = [0] }
        search = { generations = 2, population = 50 }"#;
    folder.write("total.toml", config);
    folder.write(
        "total.csv",
        &format!("values,result\n{},9000\n", "3 ".repeat(3000)),
    );
    let solved =
        |folder: &Folder| folder.json("evolve --config total.toml")["solved_training"].clone();
    assert_eq!(solved(&folder), 1);
    assert_eq!(
        solved(&folder.edit("total.toml", "generations", "max_steps = 3000, generations")),
        0
    );
}
