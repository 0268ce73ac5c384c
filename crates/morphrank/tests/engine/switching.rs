//! Mutants that a switch cannot hold, and errors that are hard to trace.

use std::sync::LazyLock;

use morphrank_matrix::Status;

use crate::support::{Fixture, Results, assert_contains};

static SWITCHING: LazyLock<Results> = LazyLock::new(|| {
    let operators = "--operators=binary,SDL,range-bound,method-swap";
    Fixture::copy("switching").run(&[operators, "--verify=100"])
});

static BLAME: LazyLock<Results> =
    LazyLock::new(|| Fixture::copy("blame").run(&["--operators=fn-value,binary,SDL,literal"]));

#[test]
fn every_awkward_mutant_agrees_with_its_plain_edit() {
    let verified = format!("Verified {} mutants", SWITCHING.run.rows.len());
    assert_contains(&SWITCHING.printed.stdout, &verified);
}

#[test]
fn a_const_fn_is_mutated_whether_or_not_the_compiler_evaluates_it() {
    SWITCHING.assert_verdicts(
        "doubled",
        &[
            "replace + with - => killed: const_fn violation",
            "replace + with * => killed: const_fn violation",
        ],
    );
    SWITCHING.assert_verdicts(
        "area",
        &[
            "replace * with + => killed: evaluated_const_fn violation",
            "replace * with / => killed: evaluated_const_fn violation",
        ],
    );
}

#[test]
fn a_mutant_of_a_const_fn_must_keep_the_rules_of_const_code() {
    SWITCHING.assert_verdicts(
        "leak",
        &["delete statement std::mem::forget(values); => unviable"],
    );
}

#[test]
fn constants_statics_discriminants_and_array_lengths_are_mutated() {
    for (place, relation) in [
        ("OFFSET", "static_value"),
        ("High", "discriminant"),
        ("buffer_length", "array_length"),
    ] {
        let verdict = format!("replace << with >> => killed: {relation} violation");
        SWITCHING.assert_verdicts(place, &[&verdict]);
    }
    SWITCHING.assert_verdicts("FOUR", &["replace + with - => killed: constant violation"]);
}

#[test]
fn a_constant_that_keeps_its_value_survives_without_a_build() {
    let row = SWITCHING.row("FOUR", "replace + with *");
    assert_eq!(row.status, Status::Survived);
    assert_eq!(row.note.as_deref(), Some("the constant keeps its value"));
}

#[test]
fn a_mutant_that_changes_an_opaque_type_is_viable_and_keeps_its_neighbour() {
    SWITCHING.assert_verdicts(
        "below",
        &[
            "replace .. with ..= => killed: opaque violation",
            "replace << with >> => killed: opaque violation",
        ],
    );
}

#[test]
fn a_promoted_constant_is_mutated() {
    // With lints capped, `1 - 2` compiles, and overflows when it runs.
    SWITCHING.assert_verdicts(
        "promoted",
        &[
            "replace + with - => killed: promotion panic",
            "replace + with * => survived",
        ],
    );
}

#[test]
fn a_call_that_borrows_a_temporary_is_mutated() {
    let verdict = "replace trim_start with trim_end => killed: temporary violation";
    SWITCHING.assert_verdicts("trimmed_length", &[verdict]);
}

#[test]
fn a_place_expression_is_still_written_to() {
    SWITCHING.assert_verdicts(
        "bump",
        &[
            "replace >> with << => killed: place panic",
            "replace |= with &= => killed: place violation",
        ],
    );
}

#[test]
fn only_the_invalid_mutant_of_a_let_chain_is_unviable() {
    SWITCHING.assert_verdicts(
        "is_large",
        &[
            "replace && with || => unviable",
            "replace >= with < => killed: let_chain violation",
        ],
    );
}

#[test]
fn a_diverging_statement_can_be_deleted_unless_it_must_diverge() {
    let verdict = "delete statement return true; => killed: let_chain violation";
    SWITCHING.assert_verdicts("is_large", &[verdict]);
    SWITCHING.assert_verdicts(
        "half_or_zero",
        &[
            "delete statement return 0; => unviable",
            "replace >> with << => killed: diverging violation",
        ],
    );
}

#[test]
fn a_mutant_may_have_another_type_than_the_original() {
    SWITCHING.assert_verdicts(
        "describe",
        &["replace << with >> => killed: other_type violation"],
    );
}

#[test]
fn an_operator_of_lower_precedence_regroups_its_chain() {
    SWITCHING.assert_verdicts(
        "regrouped",
        &["replace * with + => killed: regrouping violation"],
    );
}

#[test]
fn a_later_move_error_behind_type_errors_is_traced_to_its_mutant() {
    BLAME.assert_verdicts(
        "greeting",
        &[
            "replace + with - => unviable",
            "replace + with * => unviable",
        ],
    );
    BLAME.assert_verdicts(
        "renamed",
        &[
            "delete statement name = String::from(\"new\"); => unviable",
            "delete statement drop(name); => survived",
            "replace << with >> => killed: moved violation",
        ],
    );
}

#[test]
fn new_bodies_of_iterators_need_no_build_of_their_own_and_get_the_verdicts_of_one() {
    let source = "
        pub fn pairs<'a>(all: &'a mut [u8]) -> impl Iterator<Item = (u8, bool)> + Clone + 'a {
            all[0] = 1;
            all.iter().map(|&it| (it, it > 1))
        }
        #[test] fn counts() { assert_eq!(pairs(&mut [0]).count(), 1) }
        #[test] fn starts() { assert!(pairs(&mut [0]).all(|it| it.0 == 1)) }";
    let awkward = "
        pub struct NoDefault;
        pub fn plain() -> impl Iterator<Item = NoDefault> { None.into_iter() }
        pub fn shown() -> impl Iterator<Item = u8> + std::fmt::Debug { 0..2 }
        pub fn counted() -> impl Iterator<Item = std::rc::Rc<u8>> { (0..2).map(std::rc::Rc::new) }
        pub fn sent() -> usize { std::thread::scope(|it| { let all = counted(); it.spawn(|| all.count()).join().unwrap() }) }
        #[test] fn calls() { assert_eq!(plain().count() + shown().count() + sent(), 4) }";
    let fixture = Fixture::library(source);
    let simple = fixture.run(&["--operators=cargo-mutants", "--verify=3"]);
    assert!(
        !simple.printed.stderr.contains("alone"),
        "{}",
        simple.printed.stderr
    );
    fixture.write("src/lib.rs", awkward);
    fixture.run(&["--operators=cargo-mutants", "--verify=20"]);
}

#[test]
fn the_body_of_a_function_with_an_opaque_type_can_be_replaced() {
    let replaced = "replace evens -> impl Iterator<Item = u32> with ::std::iter";
    BLAME.assert_verdicts(
        "evens",
        &[
            &format!("{replaced}::empty() => killed: opaque violation"),
            &format!("{replaced}::once(0) => killed: opaque violation"),
            "replace 2 with 3 => survived",
        ],
    );
}

#[test]
fn an_error_with_no_place_is_found_by_bisection() {
    BLAME.assert_verdicts(
        "unlinked",
        &[
            "replace false with true => unviable",
            "replace true with false => killed: linked violation",
        ],
    );
}

#[test]
fn past_the_bound_on_bisection_every_mutant_still_gets_its_verdict() {
    let mut source = "unsafe extern \"C\" { safe fn defined_nowhere(); }\n".to_owned();
    let mut calls = String::new();
    for number in 0..9 {
        source += &format!("pub fn f{number}() {{ if false {{ defined_nowhere() }} }}\n");
        calls += &format!("f{number}();");
    }
    source +=
        &format!("pub fn yes() -> bool {{ true }}\n#[test] fn all() {{ {calls} assert!(yes()); }}");
    let results = Fixture::library(&source).run(&["--operators=literal"]);
    for number in 0..9 {
        results.assert_verdicts(
            &format!("f{number}"),
            &["replace false with true => unviable"],
        );
    }
    results.assert_verdicts("yes", &["replace true with false => killed: all violation"]);
}

#[test]
fn forbidden_lints_make_no_mutant_unviable_and_the_users_flags_stay() {
    let results = Fixture::copy("lints").run(&["--operators=fn-value,binary", "--verify=4"]);
    results.assert_verdicts(
        "nothing",
        &[
            "replace nothing -> u32 with 0 => survived",
            "replace nothing -> u32 with 1 => killed: zero violation",
            "replace * with + => killed: zero violation",
            "replace * with / => killed: zero panic",
        ],
    );
}

#[test]
fn a_mutant_that_keeps_the_compiler_busy_for_ever_is_unviable() {
    let results = Fixture::copy("endless_const").run(&["--build-timeout=3s"]);
    let row = results.row("count", "replace += with *=");
    assert_eq!(row.status, Status::Unviable);
    assert_contains(row.note.as_ref().unwrap(), "its build does not end");
}

/// Without its one statement, each `n` would be an `i32`, or have no type at all.
const LENDERS: &str = r#"
    pub struct Log(pub Vec<u64>);
    impl Log {
        pub fn apart(&mut self, n: u64) -> usize { self.0.push(n); for it in 0..2 { self.0.push(it) } self.0.len() }
        pub fn plain(&mut self) -> usize { let n = 1; self.0.push(n); size_of_val(&n) }
        pub fn partly(&mut self) -> usize { let n: Vec<_> = vec![1]; self.0.push(n[0]); size_of_val(&n[0]) }
        pub fn untyped(&mut self) -> usize { let mut n = Vec::new(); n.push(1u8); n.capacity() }
        pub fn by_macro(&mut self) -> usize {
            let n = 1;
            macro_rules! it { () => { n } }
            self.0.push(it!());
            size_of_val(&n)
        }
        pub fn captured(&mut self, text: String) -> usize { size_of_val(&move || { text.len(); 0 }) }
    }
    fn log() -> Log { Log(Vec::new()) }
    #[test] fn apart() { assert_eq!(log().apart(0), 3) }
    #[test] fn plain() { assert_eq!(log().plain(), 8) }
    #[test] fn partly() { assert_eq!(log().partly(), 8) }
    #[test] fn untyped() { log().untyped(); }
    #[test] fn by_macro() { assert_eq!(log().by_macro(), 8) }
    #[test] fn captured() { assert_eq!(log().captured(String::new()), 24) }"#;

#[test]
fn a_deleted_statement_lends_no_type_and_captures_nothing() {
    let results = Fixture::library(LENDERS).run(&["--operators=SDL", "--verify=8"]);
    let statuses = Vec::from_iter(results.run.rows.iter().map(|it| it.status));
    let count = |status| statuses.iter().filter(|&&it| it == status).count();
    assert_eq!(
        (
            count(Status::Killed),
            count(Status::Unviable),
            statuses.len()
        ),
        (6, 1, 7)
    );
}

#[test]
fn a_deleted_arm_guard_or_field_lends_no_type() {
    let source = "
        #[derive(Default)] pub struct Pair<T> { pub left: T, pub right: u8 }
        pub fn arm(n: u8) -> bool { let it = match n { 0 => Some(1u8), _ => None }; it.is_some() }
        pub fn guard() -> usize { let n = 1; match n { _ if n > 0u64 => size_of_val(&n), _ => 8 } }
        pub fn field() -> u8 { Pair { left: 1u8, ..Default::default() }.right }
        pub fn opaque() -> impl Sized { let it = match 0 { 0 => Some(1u8), _ => None }; it.is_some() }
        #[test] fn all() { opaque(); assert_eq!((arm(0), guard(), field()), (true, 8, 0)) }";
    let operators = "--operators=match-arm,match-guard,struct-field";
    let results = Fixture::library(source).run(&[operators, "--verify=4"]);
    let statuses = Vec::from_iter(results.run.rows.iter().map(|it| it.status));
    use Status::{Killed, Survived, Unviable};
    assert_eq!(statuses, [Unviable, Killed, Survived, Unviable, Unviable]);
}

#[test]
fn one_round_refuses_all_the_deleted_arms_that_leave_a_variable_without_a_type() {
    let fixture = Fixture::library(
        r#"pub struct Pair(pub Option<String>, pub Option<String>);
        impl Pair {
            pub fn total(&self, n: Option<usize>) -> usize {
                let left = match &self.0 { Some(it) => it, _ => return 0 };
                let length = left.len();
                let right = match &self.1 { Some(it) => it, _ => unreachable!() };
                let length = length + right.len();
                let typed = match n { Some(it) => it, _ => { return 1; } };
                length.max(typed)
            }
        }
        impl ToString for Pair {
            fn to_string(&self) -> String { match &self.0 { Some(it) => it.clone(), _ => panic!() } }
        }
        #[test] fn all() {
            let pair = Pair(Some("a".into()), Some("b".into()));
            assert_eq!((pair.total(Some(0)), &*pair.to_string()), (2, "a"));
        }"#,
    );
    let results = fixture.run(&["--operators=match-arm", "--verify=4"]);
    let statuses = Vec::from_iter(results.run.rows.iter().map(|it| it.status));
    let (unviable, killed) = (Status::Unviable, Status::Killed);
    assert_eq!(statuses, [unviable, unviable, killed, killed]);
    let log = fixture.read("../run/build.log");
    assert_eq!(log.matches("==> round").count(), 2, "{log}");
}

#[test]
fn an_operator_that_a_plain_type_lacks_is_refused_in_the_first_round() {
    let fixture = Fixture::library(
        "pub fn sum<T: std::ops::Add<Output = T>>(a: T, b: T) -> T { a + b }
        pub fn grow<T: std::ops::AddAssign>(a: &mut T, b: T) { *a += b }
        #[test] fn adds() { grow(&mut sum(1, 2), 3) }",
    );
    let results = fixture.run(&["--operators=binary", "--verify=4"]);
    let statuses = Vec::from_iter(results.run.rows.iter().map(|it| it.status));
    assert_eq!(statuses, [Status::Unviable; 4]);
    let log = fixture.read("../run/build.log");
    assert_eq!(log.matches("==> round").count(), 2, "{log}");
}

#[test]
fn an_operator_that_infers_other_type_arguments_is_not_refused() {
    let fixture = Fixture::library(
        "pub struct Tag<T>(Option<T>);
        impl std::ops::Add<u8> for Tag<u8> { type Output = u8; fn add(self, n: u8) -> u8 { n } }
        impl std::ops::Sub<u8> for Tag<i8> { type Output = u8; fn sub(self, _: u8) -> u8 { 0 } }
        pub fn tagged(n: u8) -> u8 { let tag = Tag(None); tag + n }
        #[test] fn keeps() { assert_eq!(tagged(3), 3) }",
    );
    let results = fixture.run(&["--operators=binary", "--verify=2"]);
    results.assert_verdicts(
        "tagged",
        &[
            "replace + with - => killed: keeps violation",
            "replace + with * => unviable",
        ],
    );
}
