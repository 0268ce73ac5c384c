use super::*;
use crate::random::{Purpose, generator};

const DRAWS: usize = 20_000;

type Table = Vec<Vec<u32>>;

fn rows(table: &Table) -> Vec<&[u32]> {
    table.iter().map(Vec::as_slice).collect()
}

fn survivors(table: &Table, order: &[usize]) -> Vec<usize> {
    let lexicase = Lexicase::new(&rows(table));
    (lexicase.survivors(order.iter().copied(), &mut Vec::new())).to_vec()
}

fn random_table(individuals: usize, cases: usize, random: &mut Generator) -> Table {
    // Columns of two levels, like metamorphic tests, take a shorter way than the others.
    let levels: Vec<u32> = (0..cases).map(|_| *pick(&[1, 2, 2, 5], random)).collect();
    let row = |_| {
        levels
            .iter()
            .map(|&it| random.random_range(0..it))
            .collect()
    };
    (0..individuals).map(row).collect()
}

/// The definition: those of `left` with the least error on `case`.
fn best_on(table: &Table, left: &[usize], case: usize) -> Vec<usize> {
    let least = left.iter().map(|&it| table[it][case]).min();
    let best = left.iter().filter(|&&it| Some(table[it][case]) == least);
    best.copied().collect()
}

/// Shares `chance` out over every order of `cases`.
fn add_chances(table: &Table, left: &[usize], cases: &[usize], chance: f64, sums: &mut [f64]) {
    if cases.is_empty() {
        left.iter()
            .for_each(|&it| sums[it] += chance / left.len() as f64);
    }
    for (place, &case) in cases.iter().enumerate() {
        let rest = [&cases[..place], &cases[place + 1..]].concat();
        let chance = chance / cases.len() as f64;
        add_chances(table, &best_on(table, left, case), &rest, chance, sums);
    }
}

#[track_caller]
fn assert_frequencies(
    selection: Selection,
    table: &Table,
    chances: &[f64],
    random: &mut Generator,
) {
    let (selector, scratch) = (
        Selector::new(selection, &rows(table)),
        &mut Scratch::default(),
    );
    let mut counts = vec![0.0; table.len()];
    (0..DRAWS).for_each(|_| counts[selector.select(scratch, random)] += 1.0);
    for (count, chance) in counts.iter().zip(chances) {
        let expected = chance * DRAWS as f64;
        let deviation = (expected * (1.0 - chance)).abs().sqrt();
        assert!(
            (count - expected).abs() <= 4.5 * deviation + 1e-6,
            "{table:?}: {counts:?} for the chances {chances:?}"
        );
    }
}

#[test]
fn a_violated_relation_turns_the_choice_from_c_to_b() {
    let (b, c) = (1, 2);
    let labelled = vec![vec![1, 3, 12], vec![2, 1, 4], vec![0, 10, 4]];
    assert_eq!(survivors(&labelled, &[2, 0]), [c]);
    let with_relation = vec![vec![1, 3, 12, 0], vec![2, 1, 4, 0], vec![0, 10, 4, 1]];
    assert_eq!(survivors(&with_relation, &[2, 3, 0]), [b]);
    assert_eq!(survivors(&with_relation, &[2, 0, 3]), [c]);
}

#[test]
fn lexicase_selects_with_the_exact_probabilities() {
    let random = &mut generator(1, Purpose::Run, 0);
    for _ in 0..40 {
        let (individuals, cases) = (random.random_range(1..=8), random.random_range(1..=5));
        let table = random_table(individuals, cases, random);
        let mut chances = vec![0.0; individuals];
        let (everyone, cases) = (Vec::from_iter(0..individuals), Vec::from_iter(0..cases));
        add_chances(&table, &everyone, &cases, 1.0, &mut chances);
        assert_frequencies(Selection::Lexicase, &table, &chances, random);
    }
}

#[test]
fn the_rows_of_bits_keep_whom_the_definition_keeps_in_a_large_population() {
    let random = &mut generator(2, Purpose::Run, 0);
    for individuals in [63, 64, 65, 128, 300].repeat(40) {
        let table = random_table(individuals, 14, random);
        let mut order = Vec::from_iter(0..14);
        (0..order.len()).for_each(|place| shuffle_step(&mut order, place, random));
        let everyone = Vec::from_iter(0..individuals);
        let expected = (order.iter()).fold(everyone, |left, &case| best_on(&table, &left, case));
        assert_eq!(survivors(&table, &order), expected);
    }
}

#[test]
fn a_tournament_is_won_by_the_least_total_among_its_entrants() {
    let table = vec![vec![0, 5], vec![2, 2], vec![6, 0], vec![9, 9]];
    let none_better = |rank: u8| (1.0 - f64::from(rank) / 4.0).powi(TOURNAMENT_SIZE as i32);
    let chances = [1, 0, 2, 3].map(|rank| none_better(rank) - none_better(rank + 1));
    let random = &mut generator(3, Purpose::Run, 0);
    assert_frequencies(Selection::Tournament, &table, &chances, random);
}
