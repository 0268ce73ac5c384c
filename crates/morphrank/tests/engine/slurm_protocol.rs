//! What `morphrank slurm` says to Slurm, and makes of its answers. Scripts play Slurm's commands.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{Fixture, Printed, assert_contains};

const NOTES_CALL: &str = r#"#!/bin/sh
cd "$FIXTURE_OUTSIDE"
echo "${0##*/} $* $(env | grep -E '^(SBATCH|SQUEUE|SCANCEL)_' | xargs)" >>calls
"#;

/// Shard 0 fails once the queue has been seen with `lines` in it.
fn squeue(lines: &str) -> String {
    format!(
        "case $(grep -c ^squeue calls) in 1) ;; 2) printf '{lines}' ;; *) echo 4 >../program/out.slurm/0.exit ;; esac"
    )
}

fn cluster(sbatch: &str, squeue: &str) -> Fixture {
    let fixture = Fixture::empty();
    for (name, script) in [("sbatch", sbatch), ("squeue", squeue), ("scancel", "")] {
        let path = fixture.outside().join(name);
        fs::write(&path, format!("{NOTES_CALL}{script}\n")).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let path = format!("{}:/usr/bin:/bin", fixture.outside().display());
    fixture.with_variable("PATH", path)
}

fn slurm(fixture: &Fixture, flags: &[&str]) -> Printed {
    let own = ["slurm", "--shards=3", "--poll=1ms", "--out=out"];
    fixture.morphrank(&[&own, flags].concat())
}

fn calls(fixture: &Fixture, program: &str) -> Vec<String> {
    let all = fs::read_to_string(fixture.outside().join("calls")).unwrap();
    let own = all.lines().filter(|it| it.starts_with(program));
    own.map(String::from).collect()
}

#[test]
fn only_a_task_in_a_final_state_is_lost() {
    let queue = r"CLUSTER: far\n7 0 SUSPENDED\n7 1 REQUEUE_HOLD\n7 2 TIMEOUT\n6 N/A REVOKED\n8 N/A PENDING\n";
    let fixture = cluster("echo '9;far'", &squeue(queue));
    let printed = slurm(&fixture, &[]);
    printed.assert_fails(4, &["shard 2 was lost", "0 running, 3 waiting"]);
    assert_eq!(printed.stderr.matches("was lost").count(), 1);
    assert_contains(&calls(&fixture, "squeue")[1], "--states=all");
    assert_contains(&calls(&fixture, "scancel")[0], "--quiet 8");
    assert_contains(&calls(&fixture, "sbatch")[4], "--dependency=afterany:7:9");
}

#[test]
fn the_users_defaults_cannot_hide_a_job_or_its_log() {
    let fixture = cluster("echo 9", &squeue(""))
        .with_variable("SBATCH_ARRAY_INX", "1-5")
        .with_variable("SBATCH_WAIT", "1")
        .with_variable("SBATCH_ACCOUNT", "physics")
        .with_variable("SQUEUE_PARTITION", "other")
        .with_variable("SCANCEL_STATE", "PENDING");
    let flags = ["--sbatch=--wait", "--sbatch=-Q", "--sbatch=--error=mine"];
    slurm(&fixture, &flags).assert_fails(4, &["shard 0 failed"]);
    let submitted = &calls(&fixture, "sbatch")[1];
    assert_contains(submitted, "sbatch --export=ALL --error=mine --parsable");
    let log = fixture.path("out.slurm/%a.log");
    assert_contains(submitted, &format!("--error={}", log.display()));
    assert_contains(submitted, "SBATCH_ACCOUNT");
    assert!(!submitted.contains("SBATCH_WAIT") && !submitted.contains("SBATCH_ARRAY"));
    assert!(!calls(&fixture, "squeue")[0].contains("SQUEUE_"));
    assert!(!calls(&fixture, "scancel")[0].contains("SCANCEL_"));
}

#[test]
fn options_with_which_jobs_cannot_be_followed_are_refused() {
    let fixture = cluster("echo 9", "");
    for (option, advice) in [
        ("--sbatch=--array=0-2%1", "use --shards"),
        ("--sbatch=--test-only", "leave it out"),
    ] {
        slurm(&fixture, &[option]).assert_fails(1, &[option, advice]);
    }
    assert!(!fixture.outside().join("calls").exists());
}

#[test]
fn jobs_are_followed_on_the_cluster_that_they_were_sent_to() {
    for (flags, name) in [
        (&["--sbatch=-Mfar"][..], "far"),
        (&["--sbatch=-M", "--sbatch=far"], "far"),
        (&["--sbatch=--clusters=far"], "far"),
        (&["--sbatch=--cluster-constraint=fast"], "usual"),
    ] {
        let fixture = cluster("echo 9", &squeue("")).with_variable("SBATCH_CLUSTERS", "usual");
        slurm(&fixture, flags).assert_fails(4, &["shard 0 failed"]);
        for program in ["squeue", "scancel"] {
            assert_contains(&calls(&fixture, program)[0], &format!("--clusters={name} "));
        }
    }
}
