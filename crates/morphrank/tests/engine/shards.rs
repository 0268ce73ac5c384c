//! `--shard` and `merge`.

use crate::support::{Fixture, Printed, Results};

const FLAGS: [&str; 2] = [
    "--operators=binary",
    "--function=stepped|small|digits|limit",
];

fn run_shard(fixture: &Fixture, shard: &str, more: &[&str]) -> String {
    let folder = fixture.path(&format!("../shard-{}", shard.replace('/', "-of-")));
    let folder = folder.display().to_string();
    fixture.run_in(&folder, &[&FLAGS, more, &["--shard", shard]].concat());
    folder
}

fn merge(fixture: &Fixture, shards: &[&String]) -> Printed {
    let shards: Vec<&str> = shards.iter().map(|it| it.as_str()).collect();
    fixture.morphrank(&[&["merge", "--out=../merged"], &shards[..]].concat())
}

#[test]
fn merged_shards_equal_one_run_also_when_some_are_empty() {
    let fixture = Fixture::copy("nightly");
    let whole = fixture.run(&FLAGS);
    assert!((4..16).contains(&whole.run.rows.len()));
    for count in [1, 3, 16] {
        let run = |index| run_shard(&fixture, &format!("{index}/{count}"), &[]);
        let shards: Vec<String> = (0..count).rev().map(run).collect();
        let printed = merge(&fixture, &shards.iter().collect::<Vec<_>>()).succeeded();
        let merged = Results::read(&fixture.path("../merged"), printed);
        assert_eq!(merged.files(), whole.files(), "{count} shards");
        assert!(fixture.path("../merged/report.html").exists());
    }
}

#[test]
fn merge_names_shards_that_are_missing_doubled_or_different() {
    let (here, there) = (Fixture::copy("nightly"), Fixture::copy("nightly"));
    let first = run_shard(&here, "0/2", &[]);
    merge(&here, &[&first]).assert_fails(1, &["missing: 1/2"]);
    merge(&here, &[&first, &first]).assert_fails(1, &[&first, "both shard 0/2"]);

    let second = run_shard(&there, "1/2", &["--seed=9"]);
    merge(&here, &[&first, &second])
        .assert_fails(1, &[&first, &second, "differ in their settings;"]);
    assert!(!here.path("../merged").exists());
    run_shard(&there, "1/2", &[]);
    merge(&here, &[&first, &second]).succeeded();
    there.append("src/lib.rs", "// An edit.");
    run_shard(&there, "1/2", &[]);
    merge(&here, &[&first, &second]).assert_fails(1, &["differ in their sources;"]);
    here.try_run(&["--shard=2/2"])
        .assert_fails(1, &["K from 0 to N-1"]);
}
