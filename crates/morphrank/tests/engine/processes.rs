//! Nothing outlives a run, however it ends.

use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::support::{Fixture, Printed};

const PHASES: [&str; 2] = ["build", "test"];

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
fn stalled_run(phase: &str) -> (Fixture, Child) {
    let fixture = Fixture::copy("processes").with_variable("FIXTURE_STALL", phase);
    let mut run = fixture
        .command(&["run"])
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
    let results = Fixture::copy("processes").run(&["--operators=binary", "--verify=1"]);
    results.assert_verdicts("twice", &["replace << with >> => killed: spawns violation"]);
}

#[test]
fn ctrl_c_leaves_no_process_no_scratch_folder_and_no_results() {
    for phase in PHASES {
        let (fixture, mut run) = stalled_run(phase);
        Printed::by(Command::new("sh").args(["-c", &format!("kill -INT {}", run.id())]))
            .succeeded();
        assert_eq!(run.wait().unwrap().code(), Some(130));
        fixture.assert_nothing_is_left();
        assert!(!fixture.path("morphrank.out").exists());
    }
}

#[test]
fn sigkill_leaves_no_process() {
    for phase in PHASES {
        let (fixture, mut run) = stalled_run(phase);
        run.kill().unwrap();
        run.wait().unwrap();
        wait_until(|| fixture.processes().is_empty());
    }
}
