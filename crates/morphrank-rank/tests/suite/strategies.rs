use std::collections::HashSet;

use morphrank_matrix::{KillMatrix, MatrixRow};
use morphrank_rank::{Options, RankError, SplitPlan, Strategy, rank};

use crate::matrices::*;

fn order(matrix: &KillMatrix, strategy: Strategy) -> Vec<u32> {
    let pool = pool(matrix);
    pool.order(strategy, pool.mutants(), 0)
}

fn position_sum(matrix: &KillMatrix, order: &[u32]) -> usize {
    first_kills(matrix, order).iter().sum()
}

/// Replays an order, working out every gain afresh: each pick must have the highest.
fn assert_greedy(order: &[u32], rows: &[&[u32]], weights: &[f64], keep: f64, costs: &[f64]) {
    let mut left = weights.to_vec();
    for (step, &pick) in order.iter().enumerate() {
        let gain = |relation: u32, left: &[f64]| {
            let covered = rows
                .iter()
                .zip(left)
                .filter(|(row, _)| row.contains(&relation));
            covered.map(|(_, weight)| weight).sum::<f64>() / costs[relation as usize]
        };
        let best = |left: &[f64]| {
            order[step..]
                .iter()
                .map(|&r| gain(r, left))
                .fold(0.0, f64::max)
        };
        if best(&left) == 0.0 {
            left = weights.to_vec();
        }
        assert_close(gain(pick, &left), best(&left));
        for (_, weight) in rows
            .iter()
            .zip(&mut left)
            .filter(|(row, _)| row.contains(&pick))
        {
            *weight *= keep;
        }
    }
}

#[test]
fn every_greedy_strategy_takes_the_highest_gain_at_each_step() {
    for matrix in small_matrices() {
        let kills: Vec<&[u32]> = matrix.kills().rows().collect();
        let reach: Vec<&[u32]> = matrix
            .reach()
            .into_iter()
            .flat_map(|reach| reach.rows())
            .collect();
        let share_of_cluster = |same: &dyn Fn(usize, usize) -> bool| -> Vec<f64> {
            let size = |a| {
                (0..kills.len())
                    .filter(|&b| same(a, b) && !kills[b].is_empty())
                    .count()
            };
            (0..kills.len())
                .map(|a| 1.0 / size(a).max(1) as f64)
                .collect()
        };
        let by_operator = share_of_cluster(&|a, b| a % 3 == b % 3);
        let by_pattern = share_of_cluster(&|a, b| kills[a] == kills[b]);
        let ones = [1.0; 25];
        let cases: [(_, _, &[f64], _, &[f64]); 7] = [
            (Strategy::Greedy, &kills, &ones, 0.0, &ones),
            (Strategy::Total, &kills, &ones, 1.0, &ones),
            (Strategy::Decay, &kills, &ones, 0.1, &ones),
            (Strategy::Cost, &kills, &ones, 0.0, matrix.costs().unwrap()),
            (Strategy::OperatorClusters, &kills, &by_operator, 0.0, &ones),
            (Strategy::PatternClusters, &kills, &by_pattern, 0.0, &ones),
            (Strategy::Coverage, &reach, &ones, 0.0, &ones),
        ];
        for (strategy, rows, weights, keep, costs) in cases {
            if strategy.check(&matrix).is_ok() {
                assert_greedy(&order(&matrix, strategy), rows, weights, keep, costs);
            } else {
                assert!(
                    kills.is_empty(),
                    "{strategy} refuses a matrix that has all it needs"
                );
            }
        }
    }
}

#[test]
fn every_strategy_names_each_relation_once() {
    for matrix in small_matrices().filter(|matrix| !matrix.mutants().is_empty()) {
        for strategy in Strategy::ALL {
            let mut order = order(&matrix, strategy);
            order.sort_unstable();
            assert_eq!(order, all_relations(&matrix), "{strategy}");
        }
    }
}

#[test]
fn no_order_beats_the_exact_one() {
    let mut greedy_losses = 0;
    for matrix in small_matrices() {
        let orders = permutations(&all_relations(&matrix));
        let best = orders
            .iter()
            .map(|order| position_sum(&matrix, order))
            .min()
            .unwrap();
        assert_eq!(
            position_sum(&matrix, &order(&matrix, Strategy::Exact)),
            best
        );
        greedy_losses +=
            usize::from(position_sum(&matrix, &order(&matrix, Strategy::Greedy)) > best);
    }
    assert!(
        greedy_losses > 0,
        "these matrices cannot tell exact from greedy"
    );
}

#[test]
fn local_search_ends_where_no_move_helps() {
    let mut improvements = 0;
    for seed in 0..60 {
        let matrix = random_matrix(40, 12, 0.25, &mut generator(seed));
        let found = order(&matrix, Strategy::LocalSearch);
        let sum = position_sum(&matrix, &found);
        for (to, from) in (0..12).flat_map(|from| (0..12).map(move |to| (to, from))) {
            let mut moved = found.clone();
            let relation = moved.remove(from);
            moved.insert(to, relation);
            assert!(position_sum(&matrix, &moved) >= sum);
        }
        let greedy = position_sum(&matrix, &order(&matrix, Strategy::Greedy));
        assert!(sum <= greedy);
        improvements += usize::from(sum < greedy);
    }
    assert!(improvements > 0);
}

#[test]
fn a_tie_goes_to_the_most_kills_in_total() {
    let matrix = matrix(3, [vec![0], vec![0], vec![0, 2], vec![1, 2]]);
    for round in 0..20 {
        assert_eq!(
            pool(&matrix).order(Strategy::Greedy, &[0, 1, 2, 3], round),
            [0, 2, 1]
        );
    }
}

#[test]
fn full_ties_and_the_random_strategy_can_give_every_order() {
    let matrix = matrix(3, [vec![0, 1, 2]]);
    for strategy in [Strategy::Greedy, Strategy::Random] {
        let orders: HashSet<_> = (0..100)
            .map(|round| pool(&matrix).order(strategy, &[0], round))
            .collect();
        assert_eq!(orders.len(), 6);
    }
}

#[test]
fn the_order_of_rows_and_columns_in_the_file_changes_nothing() {
    for matrix in small_matrices() {
        let last = matrix.relations().len() as u32 - 1;
        let mut mirrored =
            KillMatrix::new(matrix.relations().iter().rev().cloned().collect()).unwrap();
        for (index, label) in matrix.mutants().iter().enumerate().rev() {
            let killers = matrix.kills().row(index).iter().map(|r| last - r).collect();
            mirrored.push(MatrixRow::new(&label.id, killers)).unwrap();
        }
        assert_eq!(
            rank(&mirrored, &Options::default()),
            rank(&matrix, &Options::default())
        );
    }
}

#[test]
fn no_evaluation_mutant_can_influence_a_ranked_order() {
    for seed in 0..30 {
        let generator = &mut generator(seed);
        let original = random_matrix(30, 6, 0.3, generator);
        let before = pool(&original);
        for (round, split) in SplitPlan::default().splits(&before).unwrap().enumerate() {
            // Held-out mutants get other killers, and with them other reach, but stay killed.
            let rows = (0..).zip(original.kills().rows()).map(|(mutant, killers)| {
                match split.evaluation.contains(&mutant) {
                    true => [some_of(6, 0.4, generator), vec![mutant % 6]].concat(),
                    false => killers.to_vec(),
                }
            });
            let mut changed = matrix(6, rows);
            changed
                .set_costs(original.costs().unwrap().to_vec())
                .unwrap();
            assert_ne!(changed.kills(), original.kills());
            let after = pool(&changed);
            assert_eq!(
                SplitPlan::default()
                    .splits(&after)
                    .unwrap()
                    .nth(round)
                    .unwrap(),
                split
            );
            for strategy in Strategy::ALL {
                let [old, new] =
                    [&before, &after].map(|p| p.order(strategy, &split.training, round));
                assert_eq!(old, new, "{strategy}");
            }
        }
    }
}

#[test]
fn where_each_mutant_has_its_own_killer_the_held_out_score_is_below_random() {
    // Training can only put the wrong relations first. A leak would score like the ideal order.
    let matrix = matrix(12, (0..12).map(|relation| vec![relation]));
    let apfd = rank(&matrix, &Options::default()).unwrap().apfd.unwrap();
    assert_close(apfd.ranked, 2.0 / 12.0);
    assert_close(apfd.random, 0.5);
    assert_close(apfd.ideal, 10.0 / 12.0);
}

#[test]
fn exact_refuses_more_than_twenty_useful_relations() {
    let diagonal = |size| matrix(30, (0..size).map(|relation| vec![relation]));
    assert_eq!(Strategy::Exact.check(&diagonal(20)), Ok(()));
    assert_eq!(
        Strategy::Exact.check(&diagonal(21)),
        Err(RankError::TooManyForExact(21))
    );
}
