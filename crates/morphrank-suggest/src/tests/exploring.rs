use std::time::Duration;

use morphrank_harness::data::Data;

use super::found_in;
use crate::explore::{Explored, classic_labels, explore};
use crate::function::Function;
use crate::limits::limits;
use crate::probe::{Answer, Callee, Probe, Problem};

impl<F: FnMut(&Data) -> Result<Data, Problem>> Callee for F {
    fn call(&mut self, inputs: &[Data], _: Duration) -> Answer<Vec<Data>> {
        Ok(inputs.iter().map(self).collect())
    }
}

pub(super) fn function(signature: &str) -> Function {
    found_in(&format!("pub fn f{signature} {{}}"), &[])
        .functions
        .remove(0)
}

pub(super) fn reals(list: &Data) -> Vec<f64> {
    list.items().iter().map(Data::real).collect()
}

/// The strategy of the widest inputs, and the rest.
fn explored(signature: &str, mut callee: impl Callee) -> Result<(String, Explored), Problem> {
    let function = function(signature);
    let found = explore(&mut Probe::new(&function, &mut callee, 1)).unwrap()?;
    Ok((found.limits.widest.code(&function), found))
}

pub(super) fn of_series(body: fn(&[f64]) -> f64) -> impl Callee {
    move |x: &Data| Ok(Data::Float(body(&reals(x))))
}

fn usages(found: &Explored) -> Vec<&str> {
    found
        .candidates
        .iter()
        .filter_map(|it| it.usage.as_deref())
        .collect()
}

pub(super) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub(super) fn variance(values: &[f64]) -> f64 {
    mean(&Vec::from_iter(
        values.iter().map(|it| (it - mean(values)).powi(2)),
    ))
}

pub(super) const SERIES: &str = "(values: &[f64]) -> f64";

#[test]
fn a_variance_needs_an_element_and_scales_by_the_square() {
    let (input, found) = explored(SERIES, of_series(variance)).unwrap();
    assert_eq!(input, "vec(mixed(-100.0..=100.0f64), 1..=12)");
    assert_eq!(
        found.limits.notes,
        ["With a shorter `values` it gives NaN or infinity."]
    );
    let expected = [
        "permute",
        "add_keeps",
        "multiply_scales_by_power(2)",
        "negate_keeps",
    ];
    assert_eq!(usages(&found)[..4], expected);
}

#[test]
fn a_linear_relation_gets_both_its_constants() {
    let fahrenheit = |x: &Data| Ok(Data::Float(x.real() * 1.8 + 32.0));
    let (_, found) = explored("(celsius: f64) -> f64", fahrenheit).unwrap();
    let holds = Vec::from_iter(found.candidates.iter().map(|it| it.holds.as_str()));
    assert!(holds.contains(&"close(y2, y + 1.8 * p)"), "{holds:?}");
    assert!(holds.contains(&"close(y2, -1.0 * y + 64.0)"), "{holds:?}");
}

#[test]
fn the_inputs_stop_short_of_overflow_and_of_division_by_zero() {
    let square_over = |x: &Data| {
        let [a, b] = [0, 1].map(|at| x.items()[at].real() as i32);
        let result = a.checked_mul(a).and_then(|it| it.checked_div(b));
        result
            .map(|it| Data::Integer(it.into()))
            .ok_or(Problem::Panics(String::new()))
    };
    let (input, _) = explored("(a: i32, b: i32) -> i32", square_over).unwrap();
    assert_eq!(input, "(mixed(-10000..=10000i32), mixed(1..=i32::MAX))");
}

#[test]
fn arguments_that_must_be_in_order_are_drawn_so() {
    let width = |x: &Data| Ok(Data::Float((reals(x)[0] - reals(x)[1]).sqrt()));
    let (input, _) = explored("(high: f64, low: f64) -> f64", width).unwrap();
    assert!(input.contains("if x.1 > x.0 {"), "{input}");
}

#[test]
fn a_relation_that_only_ties_would_break_is_no_candidate() {
    let distinct = of_series(|values| {
        let is_new = |&at: &usize| !values[..at].contains(&values[at]);
        (0..values.len()).filter(is_new).count() as f64
    });
    let (_, found) = explored(SERIES, distinct).unwrap();
    assert!(usages(&found).contains(&"duplicate"));
    assert!(
        found
            .candidates
            .iter()
            .all(|it| it.name != "include_is_linear")
    );
}

#[test]
fn a_level_that_a_function_reaches_is_no_relation() {
    let sign = |x: &Data| Ok(Data::Float((x.real() * 1e3).tanh()));
    let (_, found) = explored("(t: f64) -> f64", sign).unwrap();
    let names = Vec::from_iter(found.candidates.iter().map(|it| &*it.name));
    assert!(names.contains(&"negate_negates"), "{names:?}");
    let level = |x: &Data| Ok(Data::Float(x.real().min(2.0)));
    let (_, found) = explored("(t: f64) -> f64", level).unwrap();
    let names = Vec::from_iter(found.candidates.iter().map(|it| &*it.name));
    assert!(!names.contains(&"add_is_constant"), "{names:?}");
}

#[test]
fn constant_and_stateful_functions_get_no_candidates() {
    assert_eq!(
        explored(SERIES, of_series(|_| 1.0)).err(),
        Some(Problem::Constant)
    );
    let mut calls = 0.0;
    let counter = |_: &Data| {
        calls += 1.0;
        Ok(Data::Float(calls))
    };
    assert_eq!(explored(SERIES, counter).err(), Some(Problem::Unrepeatable));
}

#[test]
fn the_classic_relations_label_a_mean_as_its_definition_implies() {
    let (function, mut callee) = (function(SERIES), of_series(mean));
    let probe = &mut Probe::new(&function, &mut callee, 1);
    let modest = limits(probe).unwrap().unwrap().modest;
    let labels = classic_labels(probe, &modest).unwrap().unwrap();
    assert_eq!(labels, [true, true, true, false, false, true].map(Some));
}

#[test]
fn a_search_finds_the_key_once_it_is_included_and_its_input_stays_sorted() {
    let search = |x: &Data| {
        let found = x.items()[0]
            .items()
            .iter()
            .position(|it| *it == x.items()[1]);
        Ok(Data::List(Vec::from_iter(
            found.map(|at| Data::Integer(at as i128)),
        )))
    };
    let (_, found) = explored("(sorted: &[u32], key: u32) -> Option<usize>", search).unwrap();
    let finds = found
        .candidates
        .iter()
        .find(|it| it.holds == "y2.is_some()");
    assert_eq!(
        finds.unwrap().follow_up,
        "(sorted(appended(x.0, x.1)), x.1)"
    );
}

#[test]
fn inputs_are_not_widened_until_few_give_some() {
    let scaled = |x: &Data| {
        let [a, b, share] = reals(x)[..] else {
            panic!("{x:?}")
        };
        let is_valid = a > 0.0 && b > 0.0 && (0.0..=1.0).contains(&share);
        Ok(Data::List(Vec::from_iter(
            is_valid.then_some(Data::Float(a * share + b)),
        )))
    };
    let (input, found) = explored("(a: f64, b: f64, share: f64) -> Option<f64>", scaled).unwrap();
    let widest = &found.sources[0][..300];
    let filled = widest.iter().filter(|it| !it.1.items().is_empty()).count();
    assert!(filled > 30, "{filled} of {input}");
}
