use morphrank_matrix::KillMatrix;
use morphrank_rank::metrics::{Schedule, effective_size};

use crate::matrices::*;

/// APFD, APFDc, the mean time to detect, and then the curve, each straight from its definition.
fn by_definition(matrix: &KillMatrix, order: &[u32]) -> Vec<f64> {
    let positions = first_kills(matrix, order);
    let costs: Vec<f64> = order
        .iter()
        .map(|&r| matrix.costs().unwrap()[r as usize])
        .collect();
    let (n, m) = (order.len() as f64, positions.len() as f64);
    let sum = |term: &dyn Fn(usize) -> f64| positions.iter().map(|&p| term(p)).sum::<f64>();
    let mut values = vec![
        1.0 - sum(&|p| p as f64) / (n * m) + 1.0 / (2.0 * n),
        sum(&|p| costs[p - 1..].iter().sum::<f64>() - costs[p - 1] / 2.0)
            / (m * costs.iter().sum::<f64>()),
        sum(&|p| costs[..p].iter().sum()) / m,
    ];
    let mutants = matrix.mutants().len() as f64;
    values.extend((1..=order.len()).map(|k| sum(&|p| f64::from(p <= k)) / mutants));
    values
}

fn assert_scores(matrix: &KillMatrix, schedule: &Schedule, expected: &[f64]) {
    let mean = schedule.mean(matrix.kills().rows()).unwrap();
    let actual = [
        vec![mean.apfd, mean.apfdc, mean.time],
        schedule.curve(matrix.kills().rows()),
    ]
    .concat();
    assert_eq!(actual.len(), expected.len());
    actual
        .iter()
        .zip(expected)
        .for_each(|(&a, &e)| assert_close(a, e));
}

#[test]
fn each_order_scores_by_the_definitions_and_random_is_the_mean_of_all_orders() {
    for matrix in small_matrices()
        .filter(|matrix| matrix.killed() > 0)
        .take(80)
    {
        let costs = matrix.costs().unwrap();
        let orders = permutations(&all_relations(&matrix));
        let mut mean = vec![0.0; 3 + costs.len()];
        for order in &orders {
            let expected = by_definition(&matrix, order);
            assert_scores(&matrix, &Schedule::fixed(order, costs), &expected);
            mean.iter_mut()
                .zip(expected)
                .for_each(|(sum, value)| *sum += value / orders.len() as f64);
        }
        assert_scores(&matrix, &Schedule::random(costs), &mean);
    }
}

#[test]
fn faults_that_nothing_kills_have_no_apfd() {
    assert_eq!(Schedule::fixed(&[0], &[1.0]).mean([&[][..]]), None);
}

#[test]
fn the_effective_size_is_the_first_after_which_a_relation_adds_too_little() {
    let curve = [0.6, 0.8, 0.85, 0.89, 0.9, 1.0];
    assert_eq!(effective_size(&curve, 0.05), 3);
    assert_eq!(effective_size(&curve, 0.025), 4);
    assert_eq!(effective_size(&curve, 0.001), 6);
}
