//! Seeded classification problems.

use classifiers::{Attribute, Dataset, Row};

const CLASSES: usize = 4;
const ROWS: usize = 60;
const QUERIES: usize = 50;

pub struct Problem {
    pub name: &'static str,
    pub data: Dataset,
    pub queries: Vec<Vec<f64>>,
}

/// A Lehmer generator, so that the problems are the same everywhere.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0 * 48_271 % 2_147_483_647;
        self.0 as usize % bound
    }
}

/// Real numbers; mixed attributes; and a coarse grid, on which many distances tie.
pub fn problems() -> [Problem; 3] {
    use Attribute::{Nominal, Numeric};
    [
        problem("numeric", 11, &[Numeric; 4], 1 << 16),
        problem(
            "mixed",
            22,
            &[Numeric, Nominal(3), Numeric, Nominal(5)],
            1 << 16,
        ),
        problem("grid", 33, &[Numeric, Numeric, Nominal(2)], 8),
    ]
}

/// Numbers run from 0 to 16 in `steps` steps. Powers of two make tied distances tie exactly, which
/// Weka needs in order to see them.
fn problem(name: &'static str, seed: u64, attributes: &[Attribute], steps: usize) -> Problem {
    let mut random = Random(seed);
    let mut row = |index: usize| {
        let class = random.below(CLASSES);
        let value = |&kind| match kind {
            Attribute::Nominal(values) => ((class + random.below(3)) % values) as f64,
            // The first two rows pin the range.
            Attribute::Numeric if index < 2 => 16.0 * index as f64,
            Attribute::Numeric => {
                let step = class * steps / 8 + random.below(steps * 5 / 8 + 1);
                16.0 * step as f64 / steps as f64
            }
        };
        Row {
            values: attributes.iter().map(value).collect(),
            class,
        }
    };
    let rows = (0..ROWS).map(&mut row).collect();
    let mut queries: Vec<_> = (ROWS..ROWS + QUERIES)
        .map(|index| row(index).values)
        .collect();
    // Weka keeps a widened range for later queries, so only the last one may lie outside.
    queries[QUERIES - 1][0] = -16.0;
    let data = Dataset {
        attributes: attributes.to_vec(),
        classes: CLASSES,
        rows,
    };
    Problem {
        name,
        data,
        queries,
    }
}
