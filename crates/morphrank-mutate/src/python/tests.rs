//! Pins the mutants of small Python modules.

use std::collections::HashSet;

use super::Module;

fn module(text: &str, operators: &str) -> Module {
    Module::parse("m.py", text.to_owned(), Some(&operators.parse().unwrap())).unwrap()
}

/// Gives each mutant's name without its file.
fn names(text: &str, operators: &str) -> Vec<String> {
    let all = module(text, operators).mutations.into_iter();
    all.map(|it| it.mutant.name["m.py:".len()..].to_owned())
        .collect()
}

fn lines(text: &str, operators: &str) -> Vec<u32> {
    let all = module(text, operators).mutations.into_iter();
    all.map(|it| it.mutant.line).collect()
}

#[test]
fn the_default_operators_are_named_as_for_rust() {
    let text = "\
class A:
    def f(self, xs, n=2) -> bool:
        for i in range(n):
            if xs[i] is not None:
                break
        return not any(xs)
";
    assert_eq!(
        names(text, "default"),
        [
            "2:23: replace 2 with 3",
            "2:23: replace 2 with 0",
            "3:9: replace A.f -> bool with True",
            "3:9: replace A.f -> bool with False",
            "3:9: delete statement for i in range(n): if xs[i] is not None: break in A.f",
            "3:24: replace n with n + 1 in A.f",
            "4:13: delete statement if xs[i] is not None: break in A.f",
            "4:16: replace xs[i] is not None with not (xs[i] is not None) in A.f",
            "4:22: replace is not with is in A.f",
            "5:17: delete statement break in A.f",
            "5:17: replace break with continue in A.f",
            "6:16: delete not in A.f",
            "6:20: replace any with all in A.f",
        ]
    );
}

#[test]
fn annotations_docstrings_tables_and_patterns_get_no_mutants() {
    let text = "\
'''1 + 1'''
T: TypeAlias = A | B
U = A | None
ROW = [1, 2, 3, 4, 5, 6, 7, 8, 9]
if TYPE_CHECKING:
    import x
if __name__ == '__main__':
    pass
def f(a: Literal[1] | B) -> Literal[-2]:
    '''doc'''
    ...
match x:
    case -1 | 2:
        y: Literal[3]
";
    assert_eq!(names(text, "all"), [""; 0]);
}

#[test]
fn no_deletion_changes_which_names_are_local_or_what_is_a_generator() {
    let text = "\
def f(a):
    b = a
    b = a
    a = b
    for c in a:
        g(c)
    for d in a:
        yield d
    yield a
    return lambda: b
";
    assert_eq!(lines(text, "SDL"), [3, 4, 5, 6, 9]);
}

#[test]
fn a_pragma_covers_its_line_its_statement_or_its_lines() {
    let text = "\
a = 0  # pragma: no mutate
b = (  # Pragma: no cover, no mutate
    0)
c = 0
def f():  # pragma: no mutate
    return 0
if 0:  # pragma: no mutate
    d = 0
if 0:  # pragma: no mutate block
    d = 0
# pragma: no mutate start
e = 0
# pragma: no mutate end
g = 0, '# pragma: no mutate'
";
    assert_eq!(lines(text, "literal,fn-value"), [4, 8, 14]);
}

#[test]
fn ids_outlast_moved_lines_and_edits_elsewhere() {
    let ids = |text: &str| {
        Vec::from_iter(
            module(text, "binary")
                .mutations
                .into_iter()
                .map(|it| it.mutant.id),
        )
    };
    let before = ids("def f(a):\n    g(a + a + a)\n    g(a + a + a)\n");
    assert_eq!(
        before,
        ids("import g\n\ndef f(a):\n    h()\n    g(a + a + a)\n    g(a + a + a)\n")
    );
    assert_eq!(HashSet::<_>::from_iter(&before).len(), 8);
}

#[test]
fn a_function_alone_keeps_its_lines_and_its_classes() {
    let text = "\
import x
try:
    a()
except E:
    class A(
        B):
        z = y
        @d
        def f(self):
            return -x  # c
        w = y
";
    let module = module(text, "unary");
    let expected =
        "\n\n\nif 1:\n    class A:\n\n\n        @d\n        def f(self):\n            return x\n";
    assert_eq!(
        module.edited_function(&module.mutations[0]).unwrap(),
        expected
    );
    assert_eq!(module.mutations[0].statement, (10, 12));
}

#[test]
fn a_mark_of_byte_order_and_windows_lines_move_no_mutant() {
    let text = "x = 'é' if y else 1\ndef f(a):\n    return-a\n";
    let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(names(&saved, "all"), names(text, "all"));
    let module = module(&saved, "unary");
    assert!(
        module
            .edited(&module.mutations[0].mutant)
            .ends_with("return a\r\n")
    );
}

#[test]
fn what_cannot_be_read_is_refused_with_its_line() {
    let deep = format!("\nx = {}1", "1 + ".repeat(6000));
    for text in ["x = 1\ndef f(:\n", "x = 1\ny = 2\rz = 3\n", &deep] {
        let error = Module::parse("m.py", text.to_owned(), None).unwrap_err();
        assert!(error.starts_with("line 2"), "{error}");
    }
}
