use std::collections::BTreeSet;

use morphrank_matrix::KillMatrix;
use morphrank_rank::{Filter, Options, Pool, rank, smallest_cover};
use rand::seq::SliceRandom;

use crate::matrices::*;

fn killed_by(matrix: &KillMatrix, relations: &[u32]) -> usize {
    first_kills(matrix, relations).len()
}

fn indexes(names: &[String]) -> Vec<u32> {
    names
        .iter()
        .map(|name| name[1..].parse().unwrap())
        .collect()
}

/// Each mutant has the same number of killers, so that no reduction applies and the search must work.
fn hard_matrix(mutants: usize, relations: u32, killers: usize, seed: u64) -> KillMatrix {
    let (mut generator, mut all) = (generator(seed), Vec::from_iter(0..relations));
    let row = |_| {
        all.shuffle(&mut generator);
        all[..killers].to_vec()
    };
    matrix(relations, (0..mutants).map(row))
}

#[test]
fn no_set_with_the_same_kills_is_smaller_than_the_smallest() {
    let hard = (0..60).map(|seed| hard_matrix(30, 10, 2 + seed as usize % 3, seed));
    for matrix in small_matrices().chain(hard) {
        let ranking = rank(&matrix, &Options::default()).unwrap();
        let covers = subsets(ranking.relations as u32)
            .filter(|set| killed_by(&matrix, set) == ranking.killed);
        assert_eq!(
            killed_by(&matrix, &indexes(&ranking.minimal_set)),
            ranking.killed
        );
        assert_eq!(
            Some(ranking.minimal_set.len()),
            covers.map(|set| set.len()).min()
        );
        assert!(ranking.minimal_set_exact);
    }
}

#[test]
fn a_problem_too_large_to_search_gives_a_cover_and_a_bound() {
    let matrix = hard_matrix(12_000, 150, 5, 0);
    let cover = smallest_cover(matrix.kills(), 150);
    assert_eq!(killed_by(&matrix, &cover.relations), 12_000);
    assert!(!cover.is_exact());
    // A fifth of every relation is a fractional cover, so no bound of this kind can pass 30.
    assert!(
        (25..=30).contains(&cover.lower_bound),
        "{}",
        cover.lower_bound
    );
}

#[test]
fn the_details_of_each_relation_match_their_definitions() {
    for matrix in small_matrices() {
        let ranking = rank(&matrix, &Options::default()).unwrap();
        let order = indexes(&ranking.order);
        for (place, (&own, details)) in order.iter().zip(&ranking.details).enumerate() {
            let kills = |relations: &[u32]| killed_by(&matrix, relations);
            let others: Vec<u32> = order.iter().copied().filter(|&r| r != own).collect();
            assert_eq!(details.kills, kills(&[own]));
            assert_eq!(
                details.new_kills,
                kills(&order[..=place]) - kills(&order[..place])
            );
            assert_eq!(details.unique_kills, kills(&order) - kills(&others));
            let subsumer = order.iter().enumerate().position(|(index, &other)| {
                let contains = details.kills > 0 && kills(&[own, other]) == kills(&[other]);
                contains && (index < place || kills(&[other]) > details.kills)
            });
            assert_eq!(
                details.subsumed_by.as_ref(),
                subsumer.map(|index| &ranking.order[index])
            );
        }
        let patterns: BTreeSet<&[u32]> = matrix
            .kills()
            .rows()
            .filter(|row| !row.is_empty())
            .collect();
        let dominated = |a: &[u32]| {
            patterns
                .iter()
                .any(|&b| b != a && b.iter().all(|r| a.contains(r)))
        };
        assert_eq!(
            ranking.dominator_mutants,
            patterns.iter().filter(|a| !dominated(a)).count()
        );
    }
}

#[test]
fn a_clear_leader_has_a_stable_rank_and_twins_do_not() {
    let rows = (0..40).map(|mutant| if mutant < 30 { vec![0] } else { vec![1, 2] });
    let ranking = rank(&matrix(3, rows), &Options::default()).unwrap();
    let ranges = ranking
        .details
        .iter()
        .map(|d| d.stability.map(|s| (s.low, s.high)).unwrap());
    assert_eq!(ranges.collect::<Vec<_>>(), [(1, 1), (2, 3), (2, 3)]);
}

#[test]
fn a_budget_is_kept_and_buys_a_fair_share_of_the_best_selection() {
    for matrix in small_matrices() {
        let cost = |set: &[u32]| {
            set.iter()
                .map(|&r| matrix.costs().unwrap()[r as usize])
                .sum::<f64>()
        };
        for limit in [0.5, 6.0, 100.0] {
            let options = Options {
                budget: Some(limit),
                ..Options::default()
            };
            let budget = rank(&matrix, &options).unwrap().budget.unwrap();
            let chosen = indexes(&budget.relations);
            let affordable =
                subsets(matrix.relations().len() as u32).filter(|set| cost(set) <= limit);
            let best = affordable
                .map(|set| killed_by(&matrix, &set))
                .max()
                .unwrap();
            assert!(cost(&chosen) <= limit);
            assert_eq!(budget.killed, killed_by(&matrix, &chosen));
            assert!(if limit == 100.0 {
                budget.killed == best
            } else {
                2 * budget.killed >= best
            });
        }
    }
}

#[test]
fn each_filter_removes_its_own_kind_of_weak_mutant() {
    // Mutant 0 dies of crashes, 1 survives, and 2 is killed by the only relation that reaches it.
    let matrix = matrix(3, [vec![2], vec![], vec![0], vec![2]]);
    let kept = |filters: &[Filter]| {
        let options = Options {
            filters: filters.to_vec(),
            ..Options::default()
        };
        Pool::new(&matrix, &options).unwrap().mutants().to_vec()
    };
    assert_eq!(kept(&[]), [0, 1, 2, 3]);
    assert_eq!(kept(&[Filter::CrashOnly]), [1, 2, 3]);
    assert_eq!(kept(&[Filter::Unkilled]), [0, 2, 3]);
    assert_eq!(kept(&[Filter::Trivial]), [0, 1, 3]);
}
