use morphrank_rank::{Division, Grouping, RankError, Split, SplitPlan};

use crate::matrices::*;

const DIVISIONS: [Division; 3] = [
    Division::TrainingShare(0.25),
    Division::TrainingShare(2.0 / 3.0),
    Division::Folds(4),
];

fn splits(mutants: usize, division: Division, grouping: Grouping) -> Result<Vec<Split>, RankError> {
    let matrix = matrix(2, vec![vec![0]; mutants]);
    let plan = SplitPlan {
        division,
        grouping,
        repeats: 5,
    };
    plan.splits(&pool(&matrix)).map(Iterator::collect)
}

#[test]
fn every_split_puts_each_mutant_on_exactly_one_side() {
    for grouping in [Grouping::Mutant, Grouping::Operator, Grouping::Function] {
        for split in DIVISIONS
            .iter()
            .flat_map(|&division| splits(37, division, grouping).unwrap())
        {
            let mut all = [split.training, split.evaluation].concat();
            all.sort_unstable();
            assert_eq!(all, Vec::from_iter(0..37));
        }
    }
}

#[test]
fn any_training_share_is_met_but_leaves_a_mutant_on_each_side() {
    for (share, size) in [(0.001, 1), (0.25, 10), (0.999, 39)] {
        let splits = splits(40, Division::TrainingShare(share), Grouping::Mutant).unwrap();
        assert!(splits.iter().all(|split| split.training.len() == size));
        assert!(
            splits
                .iter()
                .any(|split| split.training != splits[0].training)
        );
    }
}

#[test]
fn the_folds_of_one_repeat_hold_out_each_mutant_once() {
    for folds in splits(37, Division::Folds(4), Grouping::Mutant)
        .unwrap()
        .chunks(4)
    {
        let mut held_out: Vec<u32> = folds
            .iter()
            .flat_map(|fold| fold.evaluation.clone())
            .collect();
        held_out.sort_unstable();
        assert_eq!(held_out, Vec::from_iter(0..37));
    }
}

#[test]
fn a_stratified_split_holds_out_the_same_share_of_each_operator() {
    for split in DIVISIONS
        .iter()
        .flat_map(|&division| splits(36, division, Grouping::Operator).unwrap())
    {
        for operator in 0..3 {
            let held_out = split
                .evaluation
                .iter()
                .filter(|&mutant| mutant % 3 == operator);
            assert_eq!(held_out.count() * 3, split.evaluation.len());
        }
    }
}

#[test]
fn a_grouped_split_never_parts_a_function() {
    for split in DIVISIONS
        .iter()
        .flat_map(|&division| splits(37, division, Grouping::Function).unwrap())
    {
        assert!(
            split
                .training
                .iter()
                .all(|a| split.evaluation.iter().all(|b| a / 4 != b / 4))
        );
    }
}

#[test]
fn too_little_to_split_is_explained() {
    let reason =
        |mutants, division, grouping| splits(mutants, division, grouping).unwrap_err().to_string();
    assert!(
        reason(3, DIVISIONS[0], Grouping::Mutant).ends_with("4 killed mutants, and there are 3")
    );
    assert!(
        reason(6, Division::Folds(7), Grouping::Mutant)
            .ends_with("7 killed mutants, and there are 6")
    );
    assert!(
        reason(4, DIVISIONS[0], Grouping::Function)
            .ends_with("2 functions with a killed mutant, and there is 1")
    );
}
