//! Random matrices, and the slow but obvious way to score them.

use morphrank_matrix::{KillMatrix, MatrixRow, MutantLabel};
use morphrank_rank::{Options, Pool};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

pub type Generator = Xoshiro256PlusPlus;

pub fn generator(seed: u64) -> Generator {
    Generator::seed_from_u64(seed)
}

pub fn some_of(relations: u32, density: f64, generator: &mut Generator) -> Vec<u32> {
    (0..relations)
        .filter(|_| generator.random_bool(density))
        .collect()
}

/// Mutant `i` has operator `i % 3` and function `i / 4`. Its killers and relation 0 or 1 reach it.
pub fn matrix(relations: u32, killers: impl IntoIterator<Item = Vec<u32>>) -> KillMatrix {
    let mut matrix = KillMatrix::new((0..relations).map(|r| format!("r{r}")).collect()).unwrap();
    for (index, killers) in (0u32..).zip(killers) {
        let row = MatrixRow {
            label: MutantLabel {
                id: format!("m{index}"),
                operator: format!("o{}", index % 3),
                function: format!("f{}", index / 4),
            },
            reached_by: Some(vec![index % 2 % relations]),
            crash_only: Some(index % 5 == 0 && !killers.is_empty()),
            killers,
        };
        matrix.push(row).unwrap();
    }
    matrix
}

pub fn random_matrix(
    mutants: usize,
    relations: u32,
    density: f64,
    generator: &mut Generator,
) -> KillMatrix {
    let mut matrix = matrix(
        relations,
        (0..mutants).map(|_| some_of(relations, density, generator)),
    );
    let costs = (0..relations).map(|_| f64::from(generator.random_range(1..9)));
    matrix.set_costs(costs.collect()).unwrap();
    matrix
}

/// Small enough to try every order, and varied enough to hold ties and empty rows and columns.
pub fn small_matrices() -> impl Iterator<Item = KillMatrix> {
    (0..200).map(|seed| {
        let generator = &mut generator(seed);
        let (mutants, relations) = (generator.random_range(0..25), generator.random_range(1..=6));
        random_matrix(
            mutants,
            relations,
            generator.random_range(0.05..0.7),
            generator,
        )
    })
}

pub fn pool(matrix: &KillMatrix) -> Pool<'_> {
    Pool::new(matrix, &Options::default()).unwrap()
}

pub fn all_relations(matrix: &KillMatrix) -> Vec<u32> {
    (0..matrix.relations().len() as u32).collect()
}

pub fn permutations(items: &[u32]) -> Vec<Vec<u32>> {
    if items.is_empty() {
        return vec![Vec::new()];
    }
    let starting_with = |index| {
        let mut rest = items.to_vec();
        let first = rest.remove(index);
        permutations(&rest)
            .into_iter()
            .map(move |tail| [vec![first], tail].concat())
    };
    (0..items.len()).flat_map(starting_with).collect()
}

pub fn subsets(relations: u32) -> impl Iterator<Item = Vec<u32>> {
    (0..1u32 << relations).map(move |bits| (0..relations).filter(|r| bits >> r & 1 == 1).collect())
}

/// From 1, for each mutant that `order` kills.
pub fn first_kills(matrix: &KillMatrix, order: &[u32]) -> Vec<usize> {
    let first = |killers: &[u32]| order.iter().position(|relation| killers.contains(relation));
    matrix
        .kills()
        .rows()
        .filter_map(first)
        .map(|index| index + 1)
        .collect()
}

#[track_caller]
pub fn assert_close(actual: f64, expected: f64) {
    assert!(
        (actual - expected).abs() < 1e-9,
        "{actual} is not {expected}"
    );
}
