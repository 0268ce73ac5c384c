//! Cells whose threads all wait, for ever or only for a while.
#![cfg(target_os = "linux")]

use crate::support::Fixture;

/// No test could wait for this limit.
const FLAGS: [&str; 2] = ["--operators=literal", "--timeout=36000s"];

const STUCK: &str = "
    use std::sync::{Mutex, mpsc};
    use std::thread;
    pub fn forgets() -> bool { false }
    #[test] fn joins() { thread::spawn(|| while forgets() { thread::park() }).join().unwrap() }
    #[test] fn locks_twice() {
        let lock = Mutex::new(());
        let _held = forgets().then(|| lock.lock());
        drop(lock.lock());
    }
    #[test] fn receives() {
        let (sender, receiver) = mpsc::channel();
        if !forgets() { sender.send(()).unwrap() }
        receiver.recv().unwrap()
    }";

/// Under the mutant, each test waits for longer than the first looks for a deadlock.
const WAITING: &str = r#"
    use std::{thread, time::Duration};
    const WHILE: Duration = Duration::from_millis(400);
    pub fn waits() -> bool { false }
    type Semaphore = [u64; 8];
    unsafe extern "C" {
        fn sem_init(_: *mut Semaphore, is_shared: i32, _: u32);
        fn sem_wait(_: *mut Semaphore);
        fn sem_post(_: *mut Semaphore);
        fn signal(_: i32, _: extern "C" fn(i32));
        fn ualarm(_: u32, _: u32);
        fn mmap(_: usize, _: usize, _: i32, _: i32, _: i32, _: isize) -> *mut Semaphore;
        fn fork() -> i32;
        fn _exit(_: i32);
    }

    #[test] fn with_a_timeout() { if waits() { thread::park_timeout(WHILE) } }
    #[test] fn for_a_sleeper() { if waits() { thread::spawn(|| thread::sleep(WHILE)).join().unwrap() } }
    #[test] fn in_turns() {
        let (ping, pings) = std::sync::mpsc::sync_channel(0);
        let start = std::time::Instant::now();
        thread::spawn(move || for () in pings {});
        if waits() { while start.elapsed() < WHILE { ping.send(()).unwrap() } }
    }
    #[test] fn for_a_signal() {
        static mut BELL: Semaphore = [0; 8];
        extern "C" fn ring(_: i32) { unsafe { sem_post(&raw mut BELL) } }
        if waits() { unsafe {
            sem_init(&raw mut BELL, 0, 0); signal(14, ring); ualarm(400_000, 0); sem_wait(&raw mut BELL)
        } }
    }
    #[test] fn for_a_process() {
        if waits() { unsafe {
            let bell = mmap(0, 4096, 3, 0x21, -1, 0);
            sem_init(bell, 1, 0);
            if fork() == 0 { thread::sleep(WHILE); sem_post(bell); _exit(0) }
            sem_wait(bell)
        } }
    }"#;

#[test]
fn a_deadlock_is_a_hang_without_waiting_for_the_clock() {
    let verdict = "replace false with true => timeout: joins hang, locks_twice hang, receives hang";
    for switching in [&[][..], &["--no-switch"]] {
        let results = Fixture::library(STUCK).run(&[&FLAGS, switching].concat());
        results.assert_verdicts("forgets", &[verdict]);
    }
}

#[test]
fn a_wait_that_something_will_end_is_no_deadlock() {
    let results = Fixture::library(WAITING).run(&FLAGS);
    results.assert_verdicts("waits", &["replace false with true => survived"]);
    assert_eq!(results.relations().len(), 5);
}
