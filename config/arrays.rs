// Inputs and follow-ups for arrays.toml. Nothing here calls the program.

use proptest::prelude::*;

/// Two series of the same length.
pub type Pair = (Vec<f64>, Vec<f64>);

/// At least 1, as the classic relations require. Half are small and whole, so that values repeat.
pub fn number() -> impl Strategy<Value = f64> {
    prop_oneof![(1..=6).prop_map(f64::from), 1.0..100.0f64]
}

/// At least three numbers, so that a sample variance is left after one is excluded.
pub fn numbers() -> impl Strategy<Value = Vec<f64>> {
    proptest::collection::vec(number(), 3..=16)
}

/// For functions that divide by the spread, and would magnify rounding if it were tiny.
pub fn varied_numbers() -> impl Strategy<Value = Vec<f64>> {
    numbers().prop_filter("the values are nearly equal", |values| is_varied(values))
}

pub fn number_pairs() -> impl Strategy<Value = Pair> {
    proptest::collection::vec((number(), number()), 3..=16)
        .prop_map(|pairs| pairs.into_iter().unzip())
}

pub fn varied_pairs() -> impl Strategy<Value = Pair> {
    number_pairs().prop_filter("the values are nearly equal", |(left, right)| {
        is_varied(left) && is_varied(right)
    })
}

/// Values, and a key that is among them about half the time. Quarters keep a shift exact.
pub fn values_and_key() -> impl Strategy<Value = (Vec<f64>, f64)> {
    let quarter = || (4..16).prop_map(|quarters| f64::from(quarters) / 4.0);
    (proptest::collection::vec(quarter(), 0..=16), quarter())
}

pub fn sorted_values_and_key() -> impl Strategy<Value = (Vec<f64>, f64)> {
    values_and_key().prop_map(|(mut values, key)| {
        values.sort_by(f64::total_cmp);
        (values, key)
    })
}

/// The positions `0..length` in a random order.
pub fn shuffled_positions(length: usize) -> impl Strategy<Value = Vec<usize>> {
    Just((0..length).collect::<Vec<_>>()).prop_shuffle()
}

fn is_varied(values: &[f64]) -> bool {
    values.iter().any(|value| (value - values[0]).abs() >= 1.0)
}

pub fn each(values: &[f64], change: impl Fn(f64) -> f64) -> Vec<f64> {
    values.iter().copied().map(change).collect()
}

pub fn each_of_both(pair: &Pair, change: impl Fn(f64) -> f64) -> Pair {
    both(pair, |values| each(values, &change))
}

pub fn both(pair: &Pair, change: impl Fn(&[f64]) -> Vec<f64>) -> Pair {
    (change(&pair.0), change(&pair.1))
}

pub fn picked(values: &[f64], positions: &[usize]) -> Vec<f64> {
    positions.iter().map(|&position| values[position]).collect()
}

pub fn backwards(values: &[f64]) -> Vec<f64> {
    values.iter().copied().rev().collect()
}

pub fn appended(values: &[f64], value: f64) -> Vec<f64> {
    [values, &[value]].concat()
}

pub fn prepended(values: &[f64], value: f64) -> Vec<f64> {
    [&[value], values].concat()
}

pub fn without(values: &[f64], position: usize) -> Vec<f64> {
    [&values[..position], &values[position + 1..]].concat()
}

pub fn size(values: &[f64]) -> f64 {
    values.len() as f64
}
