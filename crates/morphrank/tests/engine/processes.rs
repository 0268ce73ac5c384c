//! Nothing outlives a run, however it ends.

use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::support::{Fixture, Printed};

/// A phase, and the flags of the run.
const STALLS: [(&str, &[&str]); 4] = [
    ("build", &[]),
    ("test", &[]),
    ("build", &["--no-fork"]),
    ("test", &["--no-fork"]),
];

/// Without a fork server, only a process that stays in its group is found.
fn stubborn(flags: &[&str]) -> Fixture {
    let stays = flags.contains(&"--no-fork");
    let starter = if stays { "env" } else { "setsid" };
    Fixture::copy("processes").with_variable("FIXTURE_STARTER", starter)
}

/// The deadline only turns an endless wait into a failure.
#[track_caller]
fn wait_until(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(200);
    while !condition() {
        assert!(Instant::now() < deadline, "it never happened");
        sleep(Duration::from_millis(20));
    }
}

/// A run that is stuck in `phase`, where it has started a process that is hard to end.
fn stalled_run(phase: &str, flags: &[&str]) -> (Fixture, Child) {
    let fixture = stubborn(flags).with_variable("FIXTURE_STALL", phase);
    let mut run = fixture
        .command(&[&["run"], flags].concat())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until(|| {
        assert_eq!(run.try_wait().unwrap(), None, "the run ended early");
        fixture.outside().join("stalled").exists()
    });
    assert!(fixture.processes().iter().any(|it| it.contains("trap")));
    (fixture, run)
}

#[test]
fn a_process_that_a_test_leaves_behind_is_ended() {
    for flag in ["--verify=1", "--no-fork"] {
        let results = stubborn(&[flag]).run(&["--operators=binary", flag]);
        results.assert_verdicts("twice", &["replace << with >> => killed: spawns violation"]);
    }
}

#[test]
fn ctrl_c_leaves_no_process_no_scratch_folder_and_no_results() {
    for (phase, flags) in STALLS {
        let (fixture, mut run) = stalled_run(phase, flags);
        Printed::by(Command::new("sh").args(["-c", &format!("kill -INT {}", run.id())]))
            .succeeded();
        assert_eq!(run.wait().unwrap().code(), Some(130));
        fixture.assert_nothing_is_left();
        assert!(!fixture.path("morphrank.out").exists());
    }
}

#[test]
fn sigkill_leaves_no_process() {
    for (phase, flags) in STALLS {
        let (fixture, mut run) = stalled_run(phase, flags);
        run.kill().unwrap();
        run.wait().unwrap();
        wait_until(|| fixture.processes().is_empty());
    }
}
