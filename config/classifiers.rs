// Inputs, follow-ups and preconditions for knn.toml, kstar.toml and bayes.toml. They use the
// program's data types, but call none of its functions.

use classifiers::{Attribute, Dataset, Prediction, Row};
use proptest::prelude::*;

pub const ATTRIBUTES: usize = 4;
pub const CLASSES: usize = 5;
const NOMINAL_VALUES: usize = 3;

/// Further apart than rounding could bring two equal numbers.
const DISTINCT: f64 = 1e-9;

/// Training data, and the query to classify.
#[derive(Clone, Debug)]
pub struct Problem {
    pub data: Dataset,
    pub query: Vec<f64>,
}

// Inputs

/// Problems in which every class has a row. Two attributes are numeric; the others may be nominal.
/// Numbers are whole, from 1 to 20, or half the time from 1 to 4, so that distances tie.
pub fn problems(max_rows: usize) -> impl Strategy<Value = Problem> {
    let any_kind = || {
        prop_oneof![
            Just(Attribute::Numeric),
            Just(Attribute::Nominal(NOMINAL_VALUES))
        ]
    };
    let largest = prop_oneof![Just(4), Just(20)];
    (any_kind(), any_kind(), largest).prop_flat_map(move |(third, fourth, largest)| {
        let attributes = vec![Attribute::Numeric, Attribute::Numeric, third, fourth];
        let rows = proptest::collection::vec(
            (values(&attributes, largest), 0..CLASSES),
            2 * CLASSES..=max_rows,
        );
        (rows, values(&attributes, largest)).prop_map(move |(rows, query)| {
            let row = |(index, (values, class))| Row {
                values,
                class: if index < CLASSES { index } else { class },
            };
            let rows = rows.into_iter().enumerate().map(row).collect();
            Problem {
                data: Dataset {
                    attributes: attributes.clone(),
                    classes: CLASSES,
                    rows,
                },
                query,
            }
        })
    })
}

fn values(attributes: &[Attribute], largest: usize) -> impl Strategy<Value = Vec<f64>> + use<> {
    let value = |kind: &Attribute| {
        let range = match *kind {
            Attribute::Numeric => 1..=largest,
            Attribute::Nominal(count) => 0..=count - 1,
        };
        range.prop_map(|value| value as f64)
    };
    attributes.iter().map(value).collect::<Vec<_>>()
}

/// The numbers `0..count` in a random order.
pub fn orders(count: usize) -> impl Strategy<Value = Vec<usize>> {
    Just((0..count).collect::<Vec<_>>()).prop_shuffle()
}

/// For each row, whether it is chosen.
pub fn row_choices(problem: &Problem) -> impl Strategy<Value = Vec<bool>> + use<> {
    proptest::collection::vec(proptest::bool::weighted(0.25), problem.data.rows.len())
}

/// One of the two attributes that are always numeric.
pub fn numeric_attribute() -> impl Strategy<Value = usize> {
    0..2_usize
}

/// A numeric attribute, a factor other than 0, and an offset.
pub fn affine_maps() -> impl Strategy<Value = (usize, f64, f64)> {
    (
        numeric_attribute(),
        prop_oneof![-5.0..-0.2f64, 0.2..5.0f64],
        -50.0..50.0f64,
    )
}

// Follow-ups that change attributes

/// Changes the values of every row and of the query.
fn map_values(mut problem: Problem, change: impl Fn(&mut Vec<f64>)) -> Problem {
    problem
        .data
        .rows
        .iter_mut()
        .for_each(|row| change(&mut row.values));
    change(&mut problem.query);
    problem
}

pub fn map_affinely(problem: Problem, (attribute, factor, offset): (usize, f64, f64)) -> Problem {
    map_values(problem, |values| {
        values[attribute] = factor * values[attribute] + offset
    })
}

/// Keeps the listed attributes, in that order.
pub fn pick_attributes(mut problem: Problem, order: &[usize]) -> Problem {
    problem.data.attributes = pick(&problem.data.attributes, order);
    map_values(problem, |values| *values = pick(values, order))
}

pub fn repeat_attributes(problem: Problem) -> Problem {
    let all: Vec<usize> = (0..problem.query.len()).collect();
    pick_attributes(problem, &all.repeat(2))
}

pub fn add_constant_attribute(mut problem: Problem, value: f64) -> Problem {
    problem.data.attributes.push(Attribute::Numeric);
    map_values(problem, |values| values.push(value))
}

/// Adds a nominal attribute on which the query matches the rows of `class`, and no others.
pub fn add_telling_attribute(mut problem: Problem, class: usize) -> Problem {
    problem.data.attributes.push(Attribute::Nominal(2));
    for row in &mut problem.data.rows {
        row.values.push(f64::from(row.class == class));
    }
    problem.query.push(1.0);
    problem
}

/// Gives each nominal value the number of the next.
pub fn rename_nominal_values(problem: Problem) -> Problem {
    let attributes = problem.data.attributes.clone();
    map_values(problem, |values| {
        for (value, kind) in values.iter_mut().zip(&attributes) {
            if let Attribute::Nominal(count) = *kind {
                *value = (*value + 1.0) % count as f64;
            }
        }
    })
}

/// Moves the chosen rows to the other side of the query, on one numeric attribute.
pub fn mirror_rows(mut problem: Problem, attribute: usize, chosen: &[bool]) -> Problem {
    for (row, &chosen) in problem.data.rows.iter_mut().zip(chosen) {
        if chosen {
            row.values[attribute] = 2.0 * problem.query[attribute] - row.values[attribute];
        }
    }
    problem
}

/// Passes the values of one attribute round among the rows of each class.
pub fn rotate_within_classes(mut problem: Problem, attribute: usize) -> Problem {
    for class in 0..problem.data.classes {
        let mut members: Vec<&mut Row> = problem
            .data
            .rows
            .iter_mut()
            .filter(|row| row.class == class)
            .collect();
        for pair in 1..members.len() {
            let (earlier, later) = members.split_at_mut(pair);
            std::mem::swap(
                &mut earlier[pair - 1].values[attribute],
                &mut later[0].values[attribute],
            );
        }
    }
    problem
}

// Follow-ups that change rows

pub fn reorder_rows(mut problem: Problem, order: &[usize]) -> Problem {
    problem.data.rows = pick(&problem.data.rows, order);
    problem
}

pub fn add_query_as(mut problem: Problem, class: usize) -> Problem {
    problem.data.rows.push(Row {
        values: problem.query.clone(),
        class,
    });
    problem
}

pub fn duplicate_class(mut problem: Problem, class: usize) -> Problem {
    let copies: Vec<Row> = problem
        .data
        .rows
        .iter()
        .filter(|row| row.class == class)
        .cloned()
        .collect();
    problem.data.rows.extend(copies);
    problem
}

/// Removes the chosen rows, except those of the class `spared`.
pub fn remove_rows(mut problem: Problem, chosen: &[bool], spared: Option<usize>) -> Problem {
    let mut chosen = chosen.iter();
    problem
        .data
        .rows
        .retain(|row| chosen.next() != Some(&true) || Some(row.class) == spared);
    problem
}

// Follow-ups that change classes

/// Calls each class `names[class]`.
pub fn rename_classes(mut problem: Problem, names: &[usize]) -> Problem {
    problem
        .data
        .rows
        .iter_mut()
        .for_each(|row| row.class = names[row.class]);
    problem
}

/// Gives every class but `spared` a twin: a new class with the same rows.
pub fn clone_other_classes(mut problem: Problem, spared: usize) -> Problem {
    let others = problem.data.rows.iter().filter(|row| row.class != spared);
    let twin = |row: &Row| Row {
        values: row.values.clone(),
        class: new_class(row.class, spared),
    };
    let twins: Vec<Row> = others.map(twin).collect();
    problem.data.rows.extend(twins);
    problem.data.classes += CLASSES - 1;
    problem
}

/// Splits every class but `spared` in two, by moving its chosen rows to a new class.
pub fn split_other_classes(mut problem: Problem, chosen: &[bool], spared: usize) -> Problem {
    for (row, &chosen) in problem.data.rows.iter_mut().zip(chosen) {
        if chosen && row.class != spared {
            row.class = new_class(row.class, spared);
        }
    }
    problem.data.classes += CLASSES - 1;
    problem
}

/// Moves the chosen rows of every class but `spared` to the class after it.
pub fn relabel_other_rows(mut problem: Problem, chosen: &[bool], spared: usize) -> Problem {
    for (row, &chosen) in problem.data.rows.iter_mut().zip(chosen) {
        if chosen && row.class != spared {
            row.class = (spared + 1) % CLASSES;
        }
    }
    problem
}

/// Removes a class and its rows. Higher classes move down by one.
pub fn remove_class(mut problem: Problem, removed: usize) -> Problem {
    problem.data.rows.retain(|row| row.class != removed);
    problem
        .data
        .rows
        .iter_mut()
        .for_each(|row| row.class = renumbered(row.class, removed));
    problem.data.classes -= 1;
    problem
}

/// The number of `class` once `removed` has gone.
pub fn renumbered(class: usize, removed: usize) -> usize {
    class - usize::from(class > removed)
}

fn new_class(class: usize, spared: usize) -> usize {
    CLASSES + renumbered(class, spared)
}

// Preconditions

/// Whether no two rows are equally far from the query, so that exactly k neighbours vote.
pub fn distances_differ(problem: &Problem) -> bool {
    let widths = range_widths(problem);
    let squared_distance = |row: &Row| -> f64 {
        let difference = |(index, kind): (usize, &Attribute)| match kind {
            _ if row.values[index] == problem.query[index] => 0.0,
            Attribute::Numeric => (row.values[index] - problem.query[index]) / widths[index],
            Attribute::Nominal(_) => 1.0,
        };
        problem
            .data
            .attributes
            .iter()
            .enumerate()
            .map(difference)
            .map(|d| d * d)
            .sum()
    };
    let mut distances: Vec<f64> = problem.data.rows.iter().map(squared_distance).collect();
    distances.sort_by(f64::total_cmp);
    distances
        .windows(2)
        .all(|pair| pair[1] - pair[0] > DISTINCT)
}

/// Whether `smaller` still has rows, and scales its distances as `problem` does.
pub fn keeps_ranges(problem: &Problem, smaller: Problem) -> bool {
    !smaller.data.rows.is_empty() && range_widths(problem) == range_widths(&smaller)
}

/// Whether `smaller` still has every value, and so rounds to the same resolution as `problem`.
pub fn keeps_values(problem: &Problem, smaller: Problem) -> bool {
    (0..ATTRIBUTES).all(|index| distinct_values(problem, index) == distinct_values(&smaller, index))
}

/// Whether an attribute's values are a run of whole numbers, so that rounding moves them all alike.
pub fn evenly_spaced(problem: &Problem, attribute: usize) -> bool {
    let values = distinct_values(problem, attribute);
    values.len() > 1 && values.windows(2).all(|pair| pair[1] - pair[0] == 1.0)
}

/// Whether an attribute has two values or more, so that its resolution comes from the data.
pub fn varies(problem: &Problem, attribute: usize) -> bool {
    distinct_values(problem, attribute).len() > 1
}

pub fn nominal_attributes(problem: &Problem) -> usize {
    problem
        .data
        .attributes
        .iter()
        .filter(|kind| matches!(kind, Attribute::Nominal(_)))
        .count()
}

fn distinct_values(problem: &Problem, attribute: usize) -> Vec<f64> {
    let mut values: Vec<f64> = problem
        .data
        .rows
        .iter()
        .map(|row| row.values[attribute])
        .collect();
    values.sort_by(f64::total_cmp);
    values.dedup();
    values
}

fn range_widths(problem: &Problem) -> Vec<f64> {
    let width = |(attribute, &query): (usize, &f64)| {
        let column = || problem.data.rows.iter().map(|row| row.values[attribute]);
        column().fold(query, f64::max) - column().fold(query, f64::min)
    };
    problem.query.iter().enumerate().map(width).collect()
}

// Reading predictions

/// Whether another class is as probable as the label, which then won by its number alone.
pub fn is_tied(prediction: &Prediction) -> bool {
    let best = prediction.probabilities[prediction.label];
    prediction
        .probabilities
        .iter()
        .filter(|&&other| (other - best).abs() <= DISTINCT)
        .count()
        > 1
}

/// The probability of the label.
pub fn confidence(prediction: &Prediction) -> f64 {
    prediction.probabilities[prediction.label]
}

/// The probabilities of the listed classes, given that the class is one of them.
pub fn shares(prediction: &Prediction, classes: impl IntoIterator<Item = usize>) -> Vec<f64> {
    let listed: Vec<f64> = classes
        .into_iter()
        .map(|class| prediction.probabilities[class])
        .collect();
    let total: f64 = listed.iter().sum();
    listed
        .iter()
        .map(|probability| probability / total)
        .collect()
}

/// The classes of a source input, without `excluded`.
pub fn classes_but(excluded: usize) -> impl Iterator<Item = usize> {
    (0..CLASSES).filter(move |&class| class != excluded)
}

pub fn pick<T: Clone>(items: &[T], order: &[usize]) -> Vec<T> {
    order.iter().map(|&index| items[index].clone()).collect()
}
