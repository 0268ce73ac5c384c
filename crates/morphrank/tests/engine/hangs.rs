//! A slow cell is no hang, whatever the other cells of its row do.

use morphrank_matrix::Outcome;

use crate::support::{Fixture, assert_contains};

const FIBONACCI: &str = "
    pub fn fib(n: usize, memo: &mut Vec<u64>) -> u64 {
        if n < 2 { return n as u64; }
        if memo[n] != 0 { return memo[n]; }
        let v = fib(n - 1, memo) + fib(n - 2, memo);
        memo[n] = v;
        v
    }";

/// Each pair is an argument and its result.
fn memoised(tests: &[(u32, u64)]) -> Fixture {
    let test = |(n, result): &(u32, u64)| {
        format!("\n#[test] fn fib{n}() {{ assert_eq!(fib({n}, &mut vec![0; 99]), {result}) }}")
    };
    Fixture::library(&(FIBONACCI.to_owned() + &tests.iter().map(test).collect::<String>()))
}

fn survivors(mutants_json: &str) -> usize {
    mutants_json.matches("survived").count()
}

#[test]
fn a_memo_that_is_lost_gives_the_same_bytes_under_each_optimise() {
    let fixture = memoised(&[(33, 3_524_578), (34, 5_702_887), (35, 9_227_465)]);
    let run = |optimise: &str| fixture.run(&["--operators=SDL", "--fresh", "--optimise", optimise]);
    let never = run("never");
    assert_eq!(survivors(&never.mutants_json), 3, "{}", never.mutants_json);
    assert_eq!(run("always").files(), never.files());
    assert_eq!(run("auto").files(), never.files());
}

#[test]
fn a_mutant_whose_only_kill_would_be_a_slow_cell_survives() {
    let results = memoised(&[(37, 24_157_817)]).run(&["--operators=SDL", "--verify=9"]);
    assert_eq!(
        survivors(&results.mutants_json),
        3,
        "{}",
        results.mutants_json
    );
}

#[test]
fn a_slow_cell_passes_beside_an_endless_one_and_the_run_counts_its_hangs() {
    let fixture = Fixture::library(
        "pub fn steps(mut n: u64, stride: u64) -> u64 {
             let mut k = 0;
             while n > 0 { n = n.saturating_sub(pace(stride)); k += 1; }
             k
         }
         fn pace(stride: u64) -> u64 { stride * 1000 }
         #[test] fn small() { assert!(steps(1000, 1) >= 1); }
         #[test] fn large() { assert!(steps(1_000_000_000, 1000) >= 1); }
         #[test] fn medium() { assert!(steps(2_000_000, 1000) >= 1); }
         #[test] fn stuck() { while pace(1) == 0 {} }",
    );
    let results = fixture.run(&["--operators=binary", "--function=pace", "--verify=2"]);
    results.assert_verdicts(
        "pace",
        &["replace * with / => timeout: large hang, small hang, stuck hang"],
    );
    assert_eq!(
        results.relations_with(results.row("pace", "replace * with /"), Outcome::Passed),
        ["medium"]
    );
    assert_contains(
        &results.printed.stdout,
        "Cells that hang: 1 proved endless, 2 met a limit.",
    );
}

#[test]
fn the_clock_does_not_end_a_cell_that_keeps_burning_fuel() {
    // The mutant sleeps for 3 s in all, which is past the limit, but burns fuel in between.
    let fixture = Fixture::library(
        "pub fn busy() -> bool { false }
         #[cfg_attr(any(), mutants::skip)]
         pub fn burn() {
             for _ in 0..6 {
                 for turn in 0..3_000_000 { std::hint::black_box(turn); }
                 std::thread::sleep(std::time::Duration::from_millis(500));
             }
         }
         #[test] fn works() { if busy() { burn() } }
         #[test] fn fails() { assert!(!busy()) }",
    );
    for flags in [&[][..], &["--no-fork"]] {
        let results = fixture.run(&[&["--operators=literal"], flags].concat());
        results.assert_verdicts(
            "busy",
            &["replace false with true => killed: fails violation"],
        );
    }
}

#[test]
fn an_endless_case_is_proved_after_cases_that_were_only_slow() {
    let fixture = Fixture::library(
        "pub fn stride() -> u64 { 1000 }
         pub fn pace() -> u64 { stride() / 500 - 1 }
         pub fn walk(goal: u64) -> u64 {
             let mut at = 0;
             while at < goal { at += if pace() == 1 { 1000 } else { u64::from(goal < 9000) } }
             goal
         }",
    );
    fixture.write(
        "morphrank.toml",
        "[[subject]]\nname = 'walk'\ninput = 'Just(9000u64)'\nexamples = ['7000', '8000']\ncall = 'fixture::walk(x)'\n\
         [[relation]]\nname = 'same'\nsubject = 'walk'\nfollow_up = 'x'\nholds = 'y2 == y'\n",
    );
    let results = fixture.run(&[
        "--function",
        "pace",
        "--operators",
        "fn-value",
        "--cases",
        "4",
    ]);
    let row = results.row("pace", "replace pace -> u64 with 0");
    assert!(morphrank_matrix::hangs::is_proved(&row.cells[0]), "{row:?}");
}

#[test]
fn a_cell_that_fills_its_heap_keeps_all_the_memory_that_it_may_have() {
    let fixture = Fixture::library(
        "pub fn is_small() -> bool { true }
         pub fn fill() {
             let count = if is_small() { 1 } else { 200_000 };
             let mut all = std::collections::LinkedList::new();
             for it in 0..count { all.push_back([it; 8]); }
             assert!(all.iter().zip(0..).all(|(found, it)| *found == [it; 8]));
             std::hint::black_box(Vec::<u8>::with_capacity(count * 250));
             let all_run = std::sync::Barrier::new(20);
             std::thread::scope(|scope| for _ in 0..20 {
                 scope.spawn(|| { all_run.wait(); });
             });
         }
         #[test] fn fills() { fill() }",
    );
    for memory in ["--memory=90", "--memory=1024"] {
        let results = fixture.run(&["--operators=fn-value", "--function=is_small", memory]);
        assert_eq!(survivors(&results.mutants_json), results.run.rows.len());
        assert!(!results.run.rows.is_empty());
    }
}
