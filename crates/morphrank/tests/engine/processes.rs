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
    let run = start_and_await_stall(&fixture, flags);
    assert!(fixture.processes().iter().any(|it| it.contains("trap")));
    (fixture, run)
}

fn start_and_await_stall(fixture: &Fixture, flags: &[&str]) -> Child {
    let mut run = fixture
        .command(&[&["run"], flags].concat())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until(|| {
        assert_eq!(run.try_wait().unwrap(), None, "the run ended early");
        fixture.outside().join("stalled").exists()
    });
    run
}

#[track_caller]
fn press_ctrl_c(mut run: Child) {
    Printed::by(Command::new("sh").args(["-c", &format!("kill -INT {}", run.id())])).succeeded();
    assert_eq!(run.wait().unwrap().code(), Some(130));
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
        let (fixture, run) = stalled_run(phase, flags);
        press_ctrl_c(run);
        fixture.assert_nothing_is_left();
        assert!(!fixture.path("morphrank.out").exists());
    }
}

#[test]
fn drawing_inputs_is_under_the_memory_limit_and_ends_with_ctrl_c() {
    let fixture = Fixture::library("pub fn twice(n: u32) -> u32 { n << 1 }");
    fixture.write(
        "morphrank.toml",
        r#"
        [[subject]]
        name = "twice"
        call = "fixture::twice(x)"
        input = """(0..9u32).prop_map(|it| {
            let has_room = std::hint::black_box(&mut Vec::<u8>::new()).try_reserve(1 << 30).is_ok();
            let outside = std::path::Path::new(env!("FIXTURE_OUTSIDE"));
            std::fs::write(outside.join("has_room"), has_room.to_string()).unwrap();
            std::fs::write(outside.join("stalled"), "").unwrap();
            std::thread::sleep(std::time::Duration::from_secs(300));
            it
        })"""

        [[relation]]
        name = "grows"
        subject = "twice"
        follow_up = "x + 1"
        holds = "y2 > y"
        "#,
    );
    press_ctrl_c(start_and_await_stall(&fixture, &["--memory=200"]));
    fixture.assert_nothing_is_left();
    let has_room = std::fs::read_to_string(fixture.outside().join("has_room"));
    assert_eq!(has_room.unwrap(), "false");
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
