use super::found_in;
use crate::operation::Form;
use crate::skipped::main_reasons;
use crate::wrap::wrapped;

fn calls(source: &str) -> Vec<String> {
    let functions = found_in(source, &[]).functions;
    functions.iter().map(|it| it.call_on("x")).collect()
}

#[track_caller]
fn assert_skipped(source: &str, reason: &str) {
    let found = found_in(source, &[]);
    let skipped = found.skipped.iter().find(|it| it.function == "c::f");
    assert!(
        skipped.is_some_and(|it| it.reason.contains(reason)),
        "{source}: {skipped:?}"
    );
}

#[test]
fn a_function_is_called_by_its_shortest_public_path() {
    let source = "
        mod hidden { pub fn a(n: u8) -> u8 { n } pub fn b(n: u8) -> u8 { n } pub fn lost(n: u8) -> u8 { n } }
        mod all { pub use crate::hidden::{a, b as renamed}; }
        pub use self::all::*;
        pub mod open { pub fn d(n: u8) -> u8 { n } pub(crate) fn e(n: u8) -> u8 { n } pub use crate::*; }
        #[doc(hidden)] pub fn internal(n: u8) -> u8 { n }
        #[cfg(test)] pub fn only_in_tests(n: u8) -> u8 { n }";
    assert_eq!(calls(source), ["c::a(x)", "c::open::d(x)", "c::renamed(x)"]);
}

#[test]
fn each_kind_of_signature_gets_its_input_type_and_call() {
    for (signature, input, call) in [
        (
            "(a: &[f64], n: usize) -> f64",
            "(Vec<f64>, usize)",
            "c::f(&x.0, x.1)",
        ),
        ("(a: &mut [i8])", "Vec<i8>", "{ c::f(&mut x); x }"),
        (
            "(a: (u8, [f32; 2])) -> Result<u8, E>",
            "(u8, [f32; 2])",
            "c::f(x).ok()",
        ),
        ("<T: AsRef<[u8]>>(a: T) -> String", "Vec<u8>", "c::f(x)"),
        ("<T>(a: &[T]) -> T where T: Float", "Vec<f64>", "c::f(&x)"),
        (
            "(a: impl Iterator<Item = Real>) -> Real",
            "Vec<f64>",
            "c::f(x.into_iter())",
        ),
        (
            "(a: &str) -> Cow<'_, str>",
            "String",
            "c::f(&x).into_owned()",
        ),
        (
            "(a: &str) -> Option<&str>",
            "String",
            "c::f(&x).map(|it| it.to_owned())",
        ),
        (
            "(a: Point) -> Point",
            "i32",
            "format!(\"{:?}\", c::f(c::Point { at: x }))",
        ),
        (
            "(a: Mode) -> u8",
            "usize",
            "c::f(vec![c::Mode::A, c::Mode::B].remove(x))",
        ),
    ] {
        let types = "type Real = f64; pub struct Point { pub at: i32 } pub enum Mode { A, B }";
        let found = found_in(&format!("{types} pub fn f{signature} {{}}"), &[]);
        let [function] = &found.functions[..] else {
            panic!("{signature}: {:?}", found.skipped);
        };
        assert_eq!(
            (&*function.input_type(), &*function.call_on("x")),
            (input, call)
        );
    }
}

#[test]
fn a_method_gets_its_receiver_from_new_or_from_its_trait() {
    let source = "
        pub struct Line(f64);
        impl Line { pub fn new(slope: f64) -> Self {} pub fn at(&self, t: f64) -> f64 {} }
        pub trait Shout { fn shout(&self) -> String; }
        impl Shout for str { fn shout(&self) -> String {} }";
    let calls = calls(source);
    assert_eq!(calls[0], "c::Line::at(&c::Line::new(x.0), x.1)");
    assert_eq!(calls[2], "c::Shout::shout(&x[..])");
}

/// Returns the first form of each operation of the functions that are named `name`.
fn operations(source: &str, name: &str) -> Vec<String> {
    let all = found_in(source, &[]).operations.all.into_iter();
    let own = all.filter(|it| it.function.ends_with(&format!("::{name}")));
    let shown = |form: &Form| format!("{}: {}", form.types.join(" "), form.template);
    own.map(|it| shown(&it.forms[0])).collect()
}

#[test]
fn types_of_one_name_are_told_apart_by_their_paths() {
    let source = "
        pub mod a { pub use self::inner::T; mod inner { pub struct T(u8); } }
        pub mod b { pub struct T; }
        mod more {
            use crate::a::{T as Renamed};
            impl Renamed { pub fn new(n: u8) -> Self {} pub fn f(&self, n: u8) -> u8 {} }
        }
        mod all { pub use super::{b::*, glob::*}; }
        mod glob { pub use crate::all::*; impl T { pub fn g(&self) -> u8 {} } }";
    assert_eq!(operations(source, "f"), ["c::a::T u8: $0.f($1)"]);
    assert_eq!(operations(source, "g"), ["c::b::T: $0.g()"]);
    assert!(
        calls(source)
            .iter()
            .any(|it| it.starts_with("c::a::T::f(&c::a::T::new("))
    );
}

#[test]
fn a_trait_function_without_self_names_its_type() {
    let source = "pub trait Unit { fn of(km: f64) -> Self; } impl Unit for f64 { fn of(km: f64) -> Self {} }";
    assert_eq!(calls(source), ["<f64 as c::Unit>::of(x)"]);
}

#[test]
fn a_random_generator_is_seeded_by_an_input_and_each_overload_is_named() {
    let body = "for T { fn draw<R: rand::Rng + ?Sized>(&self, rng: &mut R) -> u8 {} }";
    let source = format!("pub struct T; impl other::Draw<u8> {body} impl other::Draw<f64> {body}");
    let seeded = "&mut { <rand::rngs::StdRng as rand::SeedableRng>::seed_from_u64($1) }";
    let call = |it| format!("c::T u64: other::Draw::<{it}>::draw(&$0, {seeded})");
    assert_eq!(operations(&source, "draw"), ["u8", "f64"].map(call));
    let source = "pub fn pick(rng: &mut dyn rand::RngCore, n: u8) -> u8 {}";
    let call = format!("u64 u8: c::pick({}, $1)", seeded.replace("$1", "$0"));
    assert_eq!(operations(source, "pick"), [call]);
}

#[test]
fn generic_arguments_come_from_marker_types_and_examples() {
    let source = "
        pub trait Way {} pub struct Up; pub struct Down; impl Way for Up {} impl Way for Down {}
        /// let list = List::<u16>::new();
        pub struct List<T, W = Up>(T, W);
        impl<T, W: Way> List<T, W> { pub fn has(&self, item: T) -> bool {} }";
    let expected = [
        "c::List::<u16> u16: $0.has($1)",
        "c::List::<u16, c::Down> u16: $0.has($1)",
    ];
    assert_eq!(operations(source, "has"), expected);
}

#[test]
fn no_operation_reaches_an_effect() {
    let files = "std::fs::remove_file(s)";
    for rest in [
        format!("impl T {{ pub fn f(&self) -> u8 {{ {files} }} }}"),
        format!(
            "impl T {{ pub fn f(&self) -> u8 {{}} }} impl Drop for T {{ fn drop(&mut self) {{ {files} }} }}"
        ),
        format!("pub trait U {{ fn f(&self) -> u8 {{ {files} }} }} impl U for T {{}}"),
        "impl T { pub fn f(&self, path: &str) -> u8 {} }".to_owned(),
    ] {
        assert_eq!(
            operations(&format!("pub struct T; {rest}"), "f"),
            [""; 0],
            "{rest}"
        );
        let harmless = rest.replace(files, "").replace("path", "name");
        assert_eq!(
            operations(&format!("pub struct T; {harmless}"), "f").len(),
            1,
            "{rest}"
        );
    }
}

#[test]
fn many_skipped_functions_are_counted_by_their_main_reasons() {
    let function =
        |at| format!("pub fn f{at}(it: &dyn Trait{at}) -> u8 {{}} pub async fn g{at}() {{}}");
    let mut skipped = found_in(&String::from_iter((0..15).map(function)), &[]).skipped;
    skipped.sort();
    let (heading, sentences) = main_reasons(&skipped);
    assert!(heading.starts_with("30 functions"), "{heading}");
    assert_eq!(sentences.len(), 2, "{sentences:?}");
    assert!(sentences.iter().all(|it| it.starts_with("15, such as c::")));
}

#[test]
fn effects_are_seen_through_imports_calls_and_macros() {
    for (body, rest, reason) in [
        ("std::fs::remove_file(s)", "", "files"),
        ("erase(s)", "use std::fs::remove_file as erase;", "files"),
        ("remove_file(s)", "use std::fs::*;", "files"),
        ("disk::read(s)", "use std::{fs as disk};", "files"),
        (
            "a(s)",
            "fn a() { b() } fn b() { a(); TcpStream::connect(s) }",
            "network",
        ),
        (
            "Job.start()",
            "use std::process::Command; impl Job { fn start(&self) { Command::new(s) } }",
            "processes",
        ),
        (
            "log!(s)",
            "macro_rules! log { ($s:expr) => { File::create($s) } }",
            "files",
        ),
        ("std::path::Path::new(s)", "struct Path;", "files"),
        ("unlink(s)", "extern \"C\" { fn unlink(); }", "foreign"),
    ] {
        assert_skipped(
            &format!("{rest} pub fn f(s: &str) -> u8 {{ {body} }}"),
            reason,
        );
    }
    assert_skipped("pub fn f(log_file: &str) -> u8 {}", "path");
    assert_skipped("pub fn f(p: impl AsRef<Path>) -> u8 {}", "impl AsRef<Path>");
}

#[test]
fn a_type_of_the_crate_has_no_effect_by_its_name() {
    let source = "enum Path { Up } pub fn f(n: u8) -> u8 { n + Path::Up as u8 }";
    assert_eq!(found_in(source, &[]).functions.len(), 1);
}

#[test]
fn a_function_with_effects_is_called_once_it_is_named() {
    let source = "pub fn f(s: &str) -> bool { fs::exists(s) } pub fn of(s: &str) -> bool { f(s) }
                  pub fn g(fs: f64, process: f64) -> f64 { fs * process }";
    let found = found_in(source, &["f".to_owned()]);
    assert_eq!(
        Vec::from_iter(found.functions.iter().map(|it| &it.name)),
        ["f", "g"]
    );
}

#[test]
fn types_that_refer_to_themselves_are_skipped() {
    assert_skipped(
        "type A = Vec<A>; pub fn f(a: A) -> u8 {}",
        "cannot be generated",
    );
    assert_skipped(
        "pub struct A(pub &'static A); pub fn f(a: A) -> u8 {}",
        "cannot be generated",
    );
}

#[test]
fn text_from_the_program_stays_inside_its_comment() {
    assert_eq!(wrapped("# ", "a\n[[subject]]\r\0b"), "# a [[subject]] b\n");
}
