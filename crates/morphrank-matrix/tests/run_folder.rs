//! A run on its way to the store, the exported files, the matrix and the score.

use std::fs;
use std::path::{Path, PathBuf};

use morphrank_matrix::*;
use tempfile::TempDir;

fn row(id: &str, operator: &str, outcomes: &[(u32, Outcome)]) -> Row {
    let cell = |&(relation, outcome): &(u32, Outcome)| Cell {
        relation,
        outcome,
        detail: outcome.is_kill().then(|| "x = [1, 2]".to_owned()),
    };
    let cells: Vec<Cell> = outcomes.iter().map(cell).collect();
    Row {
        mutant: Mutant {
            id: id.into(),
            name: format!("src/lib.rs:3:5: change {id}"),
            operator: operator.into(),
            file: "src/lib.rs".into(),
            function: "mean".into(),
            line: 3,
            column: 5,
            span: 2..4,
            replacement: "-".into(),
        },
        status: Status::of(&cells),
        cells,
        note: None,
    }
}

fn sample() -> Run {
    use Outcome::{Killed, Passed};
    let relation = |name: &str| Relation {
        name: name.into(),
        cost: 0.1,
        unstable: name == "b,c",
        test: (name == "b,c").then(TestOrigin::default),
    };
    let unviable = Row {
        status: Status::Unviable,
        note: Some("E0308".into()),
        ..row("m5", "binary", &[])
    };
    Run {
        info: RunInfo {
            seed: u64::MAX,
            phases: vec![("build".into(), 0.1 + 0.2)],
            ..RunInfo::default()
        },
        relations: vec![relation("=a"), relation("b,c")],
        excluded: vec![Excluded {
            name: "d".into(),
            reason: "is flaky".into(),
        }],
        rows: vec![
            row(
                "m1",
                "binary",
                &[(0, Killed(Cause::Violation)), (1, Passed)],
            ),
            row("m2", "binary", &[(1, Killed(Cause::Hang))]),
            row("m3", "binary", &[(0, Passed)]),
            row("m4", "binary", &[]),
            unviable,
            row("m6", PATCH_OPERATOR, &[(1, Killed(Cause::Panic))]),
        ],
        sources: [("src/lib.rs".into(), "a + b\n".into())].into(),
    }
}

fn saved_sample() -> (TempDir, PathBuf) {
    let dir = TempDir::new().unwrap();
    let path = dir.path().join(STORE_FILE);
    Store::create(&path).unwrap().save(&sample()).unwrap();
    (dir, path)
}

fn edit(path: &Path, sql: &str) {
    let db = rusqlite::Connection::open(path).unwrap();
    db.execute_batch(sql).unwrap();
}

fn assert_refused_untouched(path: &Path, cause: &str) {
    let before = fs::read(path).unwrap();
    for error in [
        Store::open(path).unwrap_err(),
        Store::create(path).unwrap_err(),
    ] {
        let message = error.to_string();
        assert!(
            message.contains(cause) && message.contains(STORE_FILE),
            "{message}"
        );
    }
    assert_eq!(fs::read(path).unwrap(), before);
}

#[test]
fn a_saved_run_loads_unchanged() {
    let (dir, path) = saved_sample();
    assert!(is_run_folder(dir.path()));
    assert_eq!(Store::open(path).unwrap().load().unwrap(), sample());
}

#[test]
fn a_new_store_holds_no_run_and_says_so() {
    let dir = TempDir::new().unwrap();
    let store = Store::create(dir.path().join(STORE_FILE)).unwrap();
    assert_eq!(store.last_run().unwrap(), None);
    let error = store.load().unwrap_err();
    assert!(matches!(error.problem, StoreProblem::Unfinished), "{error}");
}

#[test]
fn a_run_that_cannot_be_saved_changes_nothing() {
    let (_dir, path) = saved_sample();
    let mut store = Store::open(path).unwrap();
    let mut bad = sample();
    bad.rows.push(row("bad", "", &[(9, Outcome::Passed)]));
    assert!(store.save(&bad).is_err());
    assert_eq!(store.load().unwrap(), sample());
}

#[test]
fn the_journal_keeps_rows_by_mode_and_leaves_the_last_run_alone() {
    let (dir, path) = saved_sample();
    let kept = KeptRow {
        key: u64::MAX,
        ..KeptRow::default()
    };
    let mut journal = Journal::new(Store::open(&path).unwrap()).unwrap();
    for (mutant, mode) in [("m1", "all"), ("m2", "all"), ("m1", "first")] {
        journal.keep(mutant, mode, &kept).unwrap();
    }
    journal.forget("all", ["m2"].into_iter()).unwrap();
    assert_eq!(journal.rows("all").unwrap(), [("m1".into(), kept)].into());
    drop(journal);
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 1);
    assert_eq!(Store::open(path).unwrap().load().unwrap(), sample());
}

#[test]
fn an_exclusive_journal_shares_no_memory_and_keeps_others_out() {
    let (dir, path) = saved_sample();
    let journal = Journal::exclusive(Store::open(&path).unwrap()).unwrap();
    journal.keep("m1", "all", &KeptRow::default()).unwrap();
    assert!(dir.path().join("results.db-wal").exists());
    assert!(!dir.path().join("results.db-shm").exists());
    let error = Store::open(&path).unwrap_err();
    assert!(matches!(error.problem, StoreProblem::Locked), "{error}");
    drop(journal);
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 1);
    assert_eq!(Store::open(path).unwrap().load().unwrap(), sample());
}

#[test]
fn saving_outwaits_a_slow_reader() {
    let (_dir, path) = saved_sample();
    let reader = rusqlite::Connection::open(&path).unwrap();
    reader.execute_batch("BEGIN; SELECT * FROM info;").unwrap();
    let writer = std::thread::spawn(move || Store::create(path)?.save(&sample()));
    // Longer than rusqlite waits by default.
    std::thread::sleep(std::time::Duration::from_millis(5500));
    assert!(!writer.is_finished());
    drop(reader);
    writer.join().unwrap().unwrap();
}

#[test]
fn the_log_of_a_deleted_store_is_not_played_into_a_new_one() {
    let (dir, path) = saved_sample();
    let journal = Journal::new(Store::open(&path).unwrap()).unwrap();
    journal.keep("m1", "all", &KeptRow::default()).unwrap();
    let log = fs::read(dir.path().join("results.db-wal")).unwrap();
    drop(journal);
    fs::remove_file(&path).unwrap();
    fs::write(dir.path().join("results.db-wal"), log).unwrap();
    assert!(Store::create(&path).unwrap().is_blank().unwrap());
}

#[test]
fn a_path_may_have_504_bytes() {
    let dir = TempDir::new().unwrap();
    let (_saved, store) = saved_sample();
    let mut folder = dir.path().canonicalize().unwrap().join("a".repeat(200));
    folder.push("b".repeat(200));
    fs::create_dir_all(&folder).unwrap();
    let open = |bytes: usize| {
        let path = folder.join("c".repeat(bytes - folder.as_os_str().len() - 1));
        fs::copy(&store, &path).unwrap();
        Store::open(path).map(drop).map_err(|it| it.to_string())
    };
    assert_eq!(open(504), Ok(()));
    assert!(open(505).unwrap_err().contains("over 504 bytes"));
}

#[test]
fn a_newer_store_is_refused() {
    let (_dir, path) = saved_sample();
    edit(&path, "PRAGMA user_version = 2");
    assert_refused_untouched(&path, "newer morphrank");
}

#[test]
fn the_database_of_another_program_is_refused() {
    let (_dir, path) = saved_sample();
    edit(&path, "PRAGMA application_id = 7");
    assert_refused_untouched(&path, "not a morphrank results file");
}

#[test]
fn a_truncated_or_overwritten_store_is_refused() {
    let (_dir, path) = saved_sample();
    let bytes = fs::read(&path).unwrap();
    for damaged in [&bytes[..bytes.len() / 2], b"some text that is no database"] {
        fs::write(&path, damaged).unwrap();
        assert_refused_untouched(&path, "damaged");
    }
}

#[test]
fn a_store_with_impossible_values_does_not_load() {
    for sql in [
        "UPDATE mutants SET status = 'asleep'",
        "PRAGMA foreign_keys = OFF; DELETE FROM relations",
        "DROP TABLE sources",
        "ALTER TABLE mutants DROP COLUMN note",
        "ALTER TABLE cells DROP COLUMN detail",
        "UPDATE mutants SET name = CAST(x'ff' AS TEXT)",
        "DROP TABLE info; CREATE VIEW info AS
         WITH RECURSIVE n(json) AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT max(json) json FROM n",
    ] {
        let (_dir, path) = saved_sample();
        edit(&path, sql);
        let error = Store::open(path).unwrap().load().unwrap_err();
        assert!(matches!(error.problem, StoreProblem::Damaged(_)), "{error}");
    }
}

#[test]
fn matrix_csv_has_a_row_for_each_built_mutant() {
    let mut bytes = Vec::new();
    write_matrix_csv(&sample(), &mut bytes).unwrap();
    let expected = "mutant,'=a,\"b,c\"\nm1,1,0\nm2,0,1\nm3,0,0\nm4,0,0\nm6,0,1\n";
    assert_eq!(String::from_utf8(bytes).unwrap(), expected);
}

#[test]
fn mutants_json_lists_unbuilt_mutants_too() {
    let mut bytes = Vec::new();
    write_mutants_json(&sample(), &mut bytes).unwrap();
    let json: serde_json::Value = serde_json::from_slice(&bytes).unwrap();
    let expected = serde_json::json!({
        "id": "m5", "name": "src/lib.rs:3:5: change m5", "operator": "binary", "status": "unviable"
    });
    assert_eq!(json[4], expected);
}

#[test]
fn the_matrix_keeps_reach_and_causes_and_sets_patches_apart() {
    let matrix = KillMatrix::from_run(&sample()).unwrap();
    let reach = Sparse::from_iter([vec![0, 1], vec![1], vec![0], vec![]]);
    assert_eq!(
        matrix.kills(),
        &Sparse::from_iter([vec![0], vec![1], vec![], vec![]])
    );
    assert_eq!(matrix.reach(), Some(&reach));
    assert_eq!(matrix.crash_only(), Some(&[false, true, false, false][..]));
    assert_eq!(matrix.faults()[0].killers, [1]);
}

#[test]
fn a_first_kill_run_gives_no_matrix() {
    let mut run = sample();
    run.info.first_kill = true;
    assert_eq!(KillMatrix::from_run(&run), Err(MatrixError::FirstKill));
}

#[test]
fn the_score_counts_hangs_as_detected_and_leaves_out_unbuilt_mutants() {
    let score = Score::of(&sample());
    assert_eq!(score.of_built(), Some(3.0 / 5.0));
    assert_eq!(score.of_reached(), Some(3.0 / 4.0));
    assert_eq!(Score::of(&Run::default()).of_built(), None);
}
