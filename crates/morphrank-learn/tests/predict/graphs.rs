use std::collections::BTreeSet;

use morphrank_learn::flow::{
    FlowGraph, MAX_NODES, graph_of, node_and_path_counts, read_dot, walks, write_dot,
};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

fn try_graph(body: &str) -> Option<FlowGraph> {
    let function: syn::ItemFn = syn::parse_str(&format!("fn f() {{ {body} }}")).unwrap();
    graph_of("f", &function.sig, &function.block)
}

pub fn graph(body: &str) -> FlowGraph {
    try_graph(body).unwrap()
}

#[track_caller]
fn assert_edges(body: &str, expected: &str) {
    let graph = graph(body);
    let name = |(a, b): (usize, usize)| format!("{}>{}", graph.labels()[a], graph.labels()[b]);
    let mut found = Vec::from_iter(graph.edges().map(name));
    let mut expected = Vec::from_iter(expected.split(' '));
    found.sort();
    expected.sort_unstable();
    assert_eq!(found, expected);
}

#[test]
fn an_iterator_chain_has_the_graph_of_its_loop() {
    let chain = graph("v.iter().filter(|x| x > 0).map(|x| x * x).sum()");
    assert_eq!(chain, graph("for x in v { if x > 0 { total += x * x } }"));
    assert_eq!(
        chain,
        graph("for x in v.iter().filter(|x| x > 0) { total += x * x }")
    );
}

#[test]
fn a_search_leaves_its_loop_early() {
    assert_edges(
        "v.iter().any(|x| x == 1)",
        "start>loop loop>equal equal>if if>loop if>return loop>return return>end",
    );
}

#[test]
fn max_of_two_numbers_is_no_loop() {
    assert_edges("a.max(b)", "start>max max>return return>end");
}

#[test]
fn a_question_mark_may_return() {
    assert_edges(
        "g()? + 1",
        "start>call call>if if>return if>add add>return return>end return>end",
    );
}

#[test]
fn a_return_in_a_closure_ends_only_the_closure() {
    assert_edges(
        "v.iter().map(|x| { return -x }).product()",
        "start>loop loop>neg neg>return return>mul mul>loop loop>return return>end",
    );
}

#[test]
fn a_failed_guard_goes_on_to_the_next_arm() {
    assert_edges(
        "match a { b if b < 0 => -b, _ => a / 2 }",
        "start>if if>less less>if if>neg if>div if>div neg>return div>return return>end",
    );
}

#[test]
fn a_labelled_break_leaves_the_outer_loop_and_dead_code_has_no_node() {
    assert_edges(
        "'outer: loop { while a < b { break 'outer; a * b; } a - b; }",
        "start>loop loop>loop loop>less less>if if>goto if>sub sub>loop goto>return return>end",
    );
}

#[test]
fn a_function_over_the_limit_has_no_graph() {
    assert!(try_graph(&"a += 1;".repeat(MAX_NODES)).is_none());
}

#[test]
fn a_graph_survives_dot_whatever_its_name() {
    let mut written = graph("let Some(a) = b else { panic!() }; for x in v { a[x] %= 2 }");
    written.name = "a \"b\" \\".to_owned();
    assert_eq!(read_dot(&write_dot(&written)), Ok(written));
}

#[test]
fn dot_is_read_as_people_write_it() {
    let text = "\u{feff}/* a */ DiGraph {\r\n rankdir=LR; node [shape=box]\r\n\
                a -> \"b c\" -> d [label=x] // note\r\n\
                a [color=red, label=Start] \"b c\" [label=\"return\"] d [label=end] }";
    let (read, wanted) = (read_dot(text).unwrap(), graph(""));
    assert_eq!(node_and_path_counts(&read), node_and_path_counts(&wanted));
}

#[test]
fn malformed_dot_is_named_by_line() {
    for (text, message) in [
        ("", "line 1: expected `digraph`"),
        ("digraph {\na -> ;\n}", "line 2: expected a node after `->`"),
        (
            "digraph {\na [label=\"x]\n}",
            "line 2: this quote is never closed",
        ),
        (
            "digraph {\na [label=start]\na -> b\n}",
            "line 3: node `b` has no label",
        ),
        (
            "digraph {\na [label=start]\nb [label=start]\n}",
            "line 3: exactly one",
        ),
        (
            "digraph {\na [label=start]\n",
            "line 2: expected a node or `}`",
        ),
    ] {
        let error = read_dot(text).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn there_are_as_many_walks_as_brute_force_finds() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..50 {
        let mut text = "digraph { 0 [label=start] 1 [label=end] ".to_owned();
        for node in 2..7 {
            text += &format!("{node} [label={}] ", ["a", "b"][random.random_range(0..2)]);
        }
        for _ in 0..9 {
            text += &format!(
                "{} -> {} ",
                random.random_range(0..7),
                random.random_range(0..7)
            );
        }
        let graph = read_dot(&(text + "}")).unwrap();
        let mut all = Vec::from_iter((0..7).map(|node| vec![node]));
        let mut done = 0;
        while let Some(walk) = all.get(done).filter(|it| it.len() < 8).cloned() {
            let next = graph.edges().filter(|edge| walk.last() == Some(&edge.0));
            all.extend(next.map(|edge| [&walk[..], &[edge.1]].concat()));
            done += 1;
        }
        let loops = |node| (all.iter()).any(|it| it[0] == node && it[1..].contains(&node));
        let marked = Vec::from_iter((0..7).map(|node| (&graph.labels()[node], loops(node))));
        let short = all.iter().filter(|it| it.len() <= 4);
        let distinct =
            BTreeSet::from_iter(short.map(|it| Vec::from_iter(it.iter().map(|&n| marked[n]))));
        assert_eq!(walks(&graph, 4, false).len(), distinct.len());
    }
}
