//! The text at the end of a run.

use morphrank_matrix::{Cause, Cell, Excluded, Mutant, Outcome, Relation, Row, Run, Status};
use morphrank_rank::rank_run;
use morphrank_report::terminal::summary;

/// A row has one character for each relation: `k` kills, `p` passes, `.` does not reach.
fn run(rows: &[&str]) -> Run {
    let relation = |name: &str| Relation {
        name: name.into(),
        ..Relation::default()
    };
    let cell = |(relation, letter)| {
        let outcome = match letter {
            'k' => Outcome::Killed(Cause::Violation),
            'p' => Outcome::Passed,
            _ => return None,
        };
        Some(Cell {
            relation,
            outcome,
            detail: None,
        })
    };
    let row = |(line, letters): (u32, &&str)| {
        let cells: Vec<Cell> = (0..).zip(letters.chars()).filter_map(cell).collect();
        Row {
            mutant: Mutant {
                id: format!("m{line}"),
                name: format!("src/lib.rs:{line}:5: replace + with -"),
                ..Mutant::default()
            },
            status: Status::of(&cells),
            cells,
            note: None,
        }
    };
    Run {
        relations: ["negate", "permute", "scale", "shift"].map(relation).into(),
        rows: (1..).zip(rows).map(row).collect(),
        ..Run::default()
    }
}

fn ranked_summary(run: &Run) -> String {
    summary(run, Some(&rank_run(run).unwrap()))
}

#[test]
fn the_summary_gives_the_order_then_the_spare_relations_then_the_survivors_then_the_score() {
    let mut run = run(&[
        "pkkp", "ppkp", "ppkp", "ppkk", "pppk", "pppk", "pkk.", "pp..", "....", "",
    ]);
    run.rows[9].status = Status::Unviable;
    assert_eq!(ranked_summary(&run), include_str!("summary.txt"));
}

#[test]
fn long_lists_of_survivors_are_cut_and_point_to_the_rest() {
    let text = ranked_summary(&run(&["pppp"; 8]));
    assert!(text.starts_with("No relation kills a mutant"), "{text}");
    assert!(text.contains("... and 3 more in mutants.json"), "{text}");
}

#[test]
fn too_few_kills_give_an_order_and_the_reason_for_no_score() {
    let text = ranked_summary(&run(&["kppp"]));
    assert!(text.contains("1.  negate"), "{text}");
    assert!(
        text.contains("at least 4 killed mutants, and there is 1"),
        "{text}"
    );
}

#[test]
fn a_first_kill_run_says_why_it_has_no_order() {
    let mut run = run(&["k..."]);
    run.info.first_kill = true;
    assert!(
        rank_run(&run)
            .unwrap_err()
            .to_string()
            .contains("without --first-kill")
    );
    let text = summary(&run, None);
    assert!(text.starts_with("No order: --first-kill"), "{text}");
    assert!(
        text.contains("Mutation score: 100.0% (1 of 1 mutant)"),
        "{text}"
    );
}

#[test]
fn excluded_and_unstable_relations_and_warnings_are_named() {
    let mut run = run(&[]);
    run.relations[1].unstable = true;
    run.info.warnings.push("skipped \u{1b}src/odd.rs".into());
    run.excluded.push(Excluded {
        name: "flip".into(),
        reason: "fails on the unmutated program".into(),
    });
    let text = ranked_summary(&run);
    for expected in [
        "Excluded: flip fails",
        "Unstable: permute",
        "Warning: skipped  src/odd.rs",
    ] {
        assert!(text.contains(expected), "{text}");
    }
}
