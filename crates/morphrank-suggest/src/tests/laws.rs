use std::collections::BTreeMap;

use morphrank_harness::data::Data;

use super::exploring::{SERIES, function, mean, of_series, reals, variance};
use crate::explore::explore;
use crate::function::{Function, Shape};
use crate::laws::{Law, explore_with_empty_inputs, fitted, laws, variants, with_partner};
use crate::probe::{Callee, Probe};

const TEXTS: &str = "(a: &str, b: &str) -> usize";

/// Returns the `holds` of each law, by its name.
fn by_name(laws: Vec<Law>) -> BTreeMap<String, String> {
    let named = |it: Law| (it.candidate.name, it.candidate.holds);
    laws.into_iter().map(named).collect()
}

fn own_laws(signature: &str, mut callee: impl Callee) -> BTreeMap<String, String> {
    let function = function(signature);
    let probe = &mut Probe::new(&function, &mut callee, 1);
    let explored = explore(probe).unwrap().unwrap();
    by_name(laws(probe, &explored).unwrap())
}

/// Returns the laws between two functions of a series. The second is named `g`.
fn shared_laws(own: fn(&[f64]) -> f64, other: fn(&[f64]) -> f64) -> BTreeMap<String, String> {
    let (function, mut own, mut other) = (function(SERIES), of_series(own), of_series(other));
    let partner = Function {
        name: "g".to_owned(),
        ..function.clone()
    };
    let explored = explore(&mut Probe::new(&function, &mut own, 1));
    let sources = explored.unwrap().unwrap().sources;
    let probe = &mut Probe::new(&partner, &mut other, 1);
    by_name(with_partner(probe, &function, &sources).unwrap())
}

fn of_texts(body: fn(&[Data], &[Data]) -> usize) -> impl Callee {
    move |x: &Data| {
        let [a, b] = x.items() else { panic!("{x:?}") };
        Ok(Data::Integer(body(a.items(), b.items()) as i128))
    }
}

fn common_start(a: &[Data], b: &[Data]) -> usize {
    a.iter().zip(b).take_while(|it| it.0 == it.1).count()
}

#[test]
fn two_functions_may_differ_by_a_root_or_by_factors_of_the_length() {
    let deviation = shared_laws(|it| variance(it).sqrt(), variance);
    assert_eq!(deviation["follows_from_g"], "close(y, f64::sqrt(y2))");

    let corrected = |it: &[f64]| variance(it) * it.len() as f64 / (it.len() as f64 - 1.0);
    assert_eq!(
        shared_laws(corrected, variance)["follows_from_g"],
        "let n = length(x).real(); close(y, y2 * n / (n - 1.0))"
    );

    let shifted = |it: &[f64]| variance(it) * it.len() as f64 - 3.0 / (it.len() as f64 + 1.0);
    assert_eq!(
        shared_laws(shifted, variance)["follows_from_g"],
        "let n = length(x).real(); close(y, n * y2 - 3.0 / (n + 1.0))"
    );
}

#[test]
fn functions_with_no_formula_between_them_get_a_bound_or_nothing() {
    let greatest = |it: &[f64]| it.iter().copied().fold(f64::NAN, f64::max);
    let found = Vec::from_iter(shared_laws(mean, greatest));
    assert_eq!(
        found,
        [("at_most_g".to_owned(), "at_most(y, y2)".to_owned())]
    );
    assert_eq!(shared_laws(variance, mean), BTreeMap::new());
}

#[test]
fn a_distance_has_a_triangle_inequality_bounds_and_simple_answers() {
    let found = own_laws(
        TEXTS,
        of_texts(|a, b| a.len() + b.len() - 2 * common_start(a, b)),
    );
    assert!(found.contains_key("triangle_inequality"), "{found:?}");
    assert!(found["at_least"].ends_with("at_least(y.real(), (n0 - n1).abs())"));
    assert_eq!(found["equal_arguments"], "close(y2.real(), 0.0)");
    assert_eq!(
        found["empty_in_1"],
        "let n1 = length(x2.1).real(); close(y2.real(), n1)"
    );
    assert!(!found.contains_key("formula"), "{found:?}");

    let similarity = own_laws(TEXTS, of_texts(common_start));
    assert!(!similarity.contains_key("triangle_inequality"));
}

#[test]
fn a_formula_may_leave_out_short_inputs_but_not_rare_ones() {
    let special = own_laws(
        TEXTS,
        of_texts(|a, _| if a.is_empty() { 7 } else { 2 * a.len() }),
    );
    assert_eq!(
        special["formula"],
        "let n0 = length(x.0).real(); n0 < 1.0 || close(y.real(), 2.0 * n0)"
    );
    let rarely =
        |a: &[Data], b: &[Data]| 2 * a.len() + usize::from(a.len() == 1 && b.len() % 3 == 2);
    let (function, mut callee) = (function(TEXTS), of_texts(rarely));
    let probe = &mut Probe::new(&function, &mut callee, 1);
    let explored = explore(probe).unwrap().unwrap();
    let found = laws(probe, &explored).unwrap();
    let formula = found.iter().find(|it| it.candidate.name == "formula");
    assert!(formula.unwrap().candidate.is_narrow);
}

#[test]
fn a_sort_permutes_its_input_and_is_sorted() {
    let found = own_laws("(values: &[f64]) -> Vec<f64>", |x: &Data| {
        let mut values = reals(x);
        values.sort_by(f64::total_cmp);
        Ok(Data::List(values.into_iter().map(Data::Float).collect()))
    });
    assert_eq!(found["permutes"], "sorted(y) == sorted(x)");
    assert_eq!(found["is_sorted"], "y == sorted(y)");
    assert!(!found.contains_key("returns_it"));
}

#[test]
fn optional_arguments_are_tried_as_all_none_and_as_all_some() {
    let optional = function("(a: Option<u8>, b: &str, c: Option<f64>) -> u8");
    let calls = Vec::from_iter(variants(&optional).iter().map(|it| it.call_on("x")));
    assert_eq!(
        calls,
        ["c::f(None, &x, None)", "c::f(Some(x.0), &x.1, Some(x.2))"]
    );
    assert!(variants(&function(SERIES)).is_empty());
}

#[test]
fn a_getter_may_be_a_product_of_sums_or_a_sum_of_logarithms() {
    let column =
        |step: f64| Vec::from_iter((1..200).map(|it| (f64::from(it) * step).fract() * 0.9 + 0.05));
    let (a, b) = (column(2f64.sqrt()), column(3f64.sqrt()));
    type Getter = fn(f64, f64) -> f64;
    let formula = |getter: Getter| {
        let target = a.iter().zip(&b).map(|(a, b)| getter(*a, *b)).collect();
        let numbers = [("a".to_owned(), a.clone()), ("b".to_owned(), b.clone())];
        fitted(target, numbers.into_iter(), &Shape::Float("f64")).unwrap_or_default()
    };
    let expected: [(Getter, &str); 5] = [
        (
            |a, b| a * b / (a + b).powi(2) / (a + b + 1.0),
            "close($0, a * b / (a + b).powi(2) / (a + b + 1.0))",
        ),
        (
            |a, _| (2.0 - a) / (1.0 - a).sqrt(),
            "close($0, -(a - 2.0) * f64::sqrt(-1.0 / (a - 1.0)))",
        ),
        (
            |a, b| (a + b * b / 2.0).exp(),
            "close($0, f64::exp(a + 0.5 * b.powi(2)))",
        ),
        (
            |a, b| (a / b).ln() + 1.0,
            "close($0, a.ln() + 1.0 - b.ln())",
        ),
        (|a, b| (a * b).sin(), ""),
    ];
    for (getter, code) in expected {
        assert_eq!(formula(getter), code);
    }
}

#[test]
fn init_learns_what_a_distance_to_the_empty_text_is() {
    let mut distance = of_texts(|a, b| a.len().max(b.len()) - common_start(a, b));
    let function = function(TEXTS);
    let found = explore_with_empty_inputs(&mut Probe::new(&function, &mut distance, 1));
    let all = found.unwrap().unwrap().candidates;
    let law = all.iter().find(|it| it.name == "empty_in_1").unwrap();
    assert_eq!(
        law.holds,
        "let n1 = length(x2.1).real(); close(y2.real(), n1)"
    );
}
