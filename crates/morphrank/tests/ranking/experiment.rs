use std::fs;

use morphrank_matrix::PATCH_OPERATOR;
use morphrank_rank::experiment::TABLE_NAMES;

use crate::{Folder, assert_bad_input, sample_run};

#[test]
fn the_five_questions_are_answered_the_same_way_each_time() {
    let folder = Folder::new();
    let text = folder.text("experiment kills.csv");
    for question in [
        "training need?",
        "is stable?",
        "are enough?",
        "is best?",
        "does best?",
    ] {
        assert!(text.contains(question), "{text}");
    }
    assert!(text.contains("of 4 relations to kill 95%"), "{text}");
    assert_eq!(folder.text("experiment kills.csv"), text);
}

#[test]
fn a_run_with_patches_redraws_and_a_second_program_fills_every_table() {
    let (folder, mut run) = (Folder::new(), sample_run());
    run.rows[0].mutant.operator = PATCH_OPERATOR.into();
    for name in ["run", "run/repeats/1", "run/repeats/2"] {
        folder.save(name, &run);
    }
    let text = folder.text("experiment run --transfer kills.csv --seed 5 --out out");
    assert!(
        text.contains("6 mutants, 5 killed, and 1 real fault") && text.contains("Over 3 draws"),
        "{text}"
    );
    let read = |name: &str| fs::read_to_string(folder.path().join("out").join(name));
    for name in TABLE_NAMES {
        let csv = read(&format!("experiment-{name}.csv")).unwrap();
        assert!(csv.contains(",strategy,seed,morphrank_version\n"), "{csv}");
        assert!(
            csv.ends_with(&format!(",greedy,5,{}\n", env!("CARGO_PKG_VERSION"))),
            "{csv}"
        );
    }

    let json = folder.text("experiment kills.csv --out out --json");
    assert_eq!(read("experiment.json").unwrap(), json);
    assert!(
        read("experiment-transfer.csv").is_err(),
        "a stale table is left"
    );
}

#[test]
fn too_few_kills_give_the_order_and_the_reason() {
    let text = Folder::new().text("experiment kills.csv --drop wide --drop copy");
    assert!(
        text.contains("at least 4 killed mutants") && text.contains("  narrow\n  idle\n"),
        "{text}"
    );
}

#[test]
fn bad_input_exits_1_and_names_the_fix() {
    let folder = Folder::new();
    folder.write("other.csv", "mutant,x,y\nm1,1,0\n");
    assert_bad_input(
        &mut folder.command("experiment kills.csv --transfer other.csv"),
        "same name in both",
    );
    assert_bad_input(
        &mut folder.command("experiment kills.csv --out kills.csv"),
        "another folder with --out",
    );
}
