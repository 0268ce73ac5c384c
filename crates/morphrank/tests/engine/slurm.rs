//! `morphrank slurm`. The ignored tests need a Slurm: `.ci/with-slurm cargo test -- --ignored slurm`.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::{Fixture, Printed, assert_contains};

/// Its test stalls in shard 1 while a file says so, and tells its job there.
const SOURCE: &str = r#"
pub fn area(width: u32, height: u32) -> u32 { width * height }
pub fn perimeter(width: u32, height: u32) -> u32 { 2 * (width + height) }
pub fn unused(side: u32) -> u32 { side * side }

#[test]
fn measures() {
    let variable = |name| std::env::var(name).unwrap_or_default();
    let outside = std::path::PathBuf::from(variable("FIXTURE_OUTSIDE"));
    while variable("SLURM_ARRAY_TASK_ID") == "1" && outside.join("stall").exists() {
        std::fs::write(outside.join("job.new"), variable("SLURM_ARRAY_JOB_ID") + "_1").unwrap();
        std::fs::rename(outside.join("job.new"), outside.join("job")).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    assert_eq!((area(2, 3), perimeter(2, 3)), (6, 10));
}
"#;
/// The shell and Slurm's file patterns must both leave these as they are.
const OUT: &str = "it's 100%j $HOME";
const RUN: [&str; 2] = [
    "--operators=binary",
    "--function=area|perimeter|unused|it's $(false)",
];

fn slurm(fixture: &Fixture, flags: &[&str]) -> Command {
    let own = ["slurm", "--poll=200ms", "--sbatch=--time=5", "--out", OUT];
    fixture.command(&[&own, flags, &["--"], &RUN].concat())
}

fn start(fixture: &Fixture, flags: &[&str]) -> Child {
    let mut command = slurm(fixture, flags);
    command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn stalled_job(fixture: &Fixture, follower: &mut Child) -> String {
    let started = Instant::now();
    loop {
        if let Ok(job) = fs::read_to_string(fixture.outside().join("job")) {
            return job;
        }
        if follower.try_wait().unwrap().is_some() {
            panic!(
                "{}",
                std::io::read_to_string(follower.stderr.take().unwrap()).unwrap()
            );
        }
        assert!(
            started.elapsed() < Duration::from_secs(300),
            "shard 1 did not start"
        );
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[test]
#[ignore = "needs Slurm"]
fn a_cancelled_task_is_submitted_again_and_the_merge_equals_one_run() {
    let fixture = Fixture::library(SOURCE);
    let whole = fixture.run(&RUN);
    let stall = fixture.outside().join("stall");
    fs::write(&stall, "").unwrap();
    let flags = ["--shards=3", "--fail-under=99"];
    // Were this default of some sites heeded, no task would find the file.
    let fixture = fixture.with_variable("SBATCH_EXPORT", "NONE");

    // The first command dies as with a closed terminal, and the second takes over its jobs.
    let mut first = start(&fixture, &flags);
    let job = stalled_job(&fixture, &mut first);
    Printed::by(&mut slurm(&fixture, &flags)).assert_fails(1, &["another `morphrank slurm`"]);
    first.kill().unwrap();
    first.wait().unwrap();
    Printed::by(&mut slurm(&fixture, &["--shards=2"]))
        .assert_fails(1, &["jobs with other arguments"]);
    let mut second = start(&fixture, &flags);
    let (mut stderr, mut progress) = (BufReader::new(second.stderr.take().unwrap()), String::new());
    stderr.read_line(&mut progress).unwrap();
    assert_contains(&progress, "following the jobs");

    Printed::by(Command::new("scancel").arg(&job)).succeeded();
    while !progress.contains("shard 1 was lost") {
        assert_ne!(stderr.read_line(&mut progress).unwrap(), 0, "{progress}");
    }
    fs::remove_file(stall).unwrap();
    stderr.read_to_string(&mut progress).unwrap();
    let ended = second.wait_with_output().unwrap();

    assert_eq!(ended.status.code(), Some(2), "{progress}");
    for part in [
        "for shards 1\n",
        "shards: 3 of 3 done",
        "below --fail-under 99",
    ] {
        assert_contains(&progress, part);
    }
    assert_contains(&String::from_utf8(ended.stdout).unwrap(), "Mutation score");
    assert_eq!(fixture.read(&format!("{OUT}/matrix.csv")), whole.matrix_csv);
    assert_eq!(
        fixture.read(&format!("{OUT}/mutants.json")),
        whole.mutants_json
    );

    Printed::by(&mut slurm(&fixture, &["--shards=3"])).succeeded();
    assert_contains(
        &fixture.read(&format!("{OUT}.slurm/0.log")),
        "reused, 0 run",
    );
}

#[test]
#[ignore = "needs Slurm"]
fn a_failure_that_would_repeat_ends_the_run_with_its_cause() {
    let fixture = Fixture::library("pub fn area() -> u32 { missing * 2 }");
    let fixture = fixture.with_variable("SBATCH_ERROR", "/dev/null");
    let run = |flag: &str| Printed::by(&mut slurm(&fixture, &["--shards=1", flag]));
    run("--sbatch=--partition=none").assert_fails(1, &["sbatch failed", "partition"]);
    Printed::by(&mut slurm(&fixture, &["--shards=1002"])).assert_fails(1, &["MaxArraySize"]);
    run("--retries=3").assert_fails(
        4,
        &["shard 0 failed", "0.log", "cannot find value `missing`"],
    );
}

#[test]
#[ignore = "needs Slurm"]
fn a_task_that_is_lost_too_often_ends_the_run() {
    let fixture = Fixture::library(SOURCE);
    fs::write(fixture.outside().join("stall"), "").unwrap();
    let mut follower = start(&fixture, &["--shards=2", "--retries=0"]);
    Printed::by(Command::new("scancel").arg(stalled_job(&fixture, &mut follower))).succeeded();
    let ended = follower.wait_with_output().unwrap();
    assert_eq!(ended.status.code(), Some(1));
    assert_contains(
        &String::from_utf8(ended.stderr).unwrap(),
        "shard 1 was lost more often than --retries 0",
    );
}

#[test]
fn mistakes_are_refused_before_anything_is_written() {
    let fixture = Fixture::empty().with_variable("PATH", "");
    let refused = |run: &[&str], cause: &str| {
        let printed = fixture.morphrank(&[&["slurm", "--shards=2", "--"], run].concat());
        printed.assert_fails(1, &[cause]);
    };
    refused(&["--operater=all"], "--operators");
    refused(&["--out=mine"], "--out and the gates go before `--`");
    refused(&["--repeats=2"], "cannot be used with");
    refused(&[], "cannot start sbatch");
    assert_eq!(fs::read_dir(fixture.path("")).unwrap().count(), 0);
}
