//! Nearest neighbours, which Weka calls IBk.

use crate::{Attribute, Classifier, Dataset, Prediction};

/// Distances this close are equal, so that rounding cannot decide who votes.
const TIE: f64 = 1e-12;

/// Keeps the weight of an exact match finite.
const INVERSE_OFFSET: f64 = 0.001;

/// Lets the rows nearest to the query vote.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Knn {
    pub neighbours: Neighbours,
    pub weighting: Weighting,
}

/// How many rows vote. Rows as near as the last of them vote too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Neighbours {
    Fixed(usize),
    /// The smallest number, up to this one, that makes the fewest leave-one-out errors.
    BestUpTo(usize),
}

/// What the vote of a row at distance d is worth. Distances run from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Weighting {
    Equal,
    /// 1 / (d + 0.001).
    Inverse,
    /// 1 − d.
    Similarity,
}

struct Neighbour {
    distance: f64,
    class: usize,
}

impl Knn {
    /// Equal votes from `k` neighbours.
    pub fn new(k: usize) -> Self {
        Self {
            neighbours: Neighbours::Fixed(k),
            weighting: Weighting::Equal,
        }
    }

    /// The same neighbours, with another weighting.
    pub fn weighted(self, weighting: Weighting) -> Self {
        Self { weighting, ..self }
    }

    /// Equal votes from up to `limit` neighbours, their number chosen by leave-one-out.
    pub fn best_up_to(limit: usize) -> Self {
        Self {
            neighbours: Neighbours::BestUpTo(limit),
            weighting: Weighting::Equal,
        }
    }

    fn vote(&self, data: &Dataset, nearest_first: &[Neighbour], k: usize) -> Prediction {
        // A small head start keeps every class possible.
        let mut scores = vec![1.0 / data.rows.len() as f64; data.classes];
        for (rank, neighbour) in nearest_first.iter().enumerate() {
            if rank >= k && neighbour.distance > nearest_first[k - 1].distance + TIE {
                break;
            }
            scores[neighbour.class] += match self.weighting {
                Weighting::Equal => 1.0,
                Weighting::Inverse => 1.0 / (neighbour.distance + INVERSE_OFFSET),
                Weighting::Similarity => 1.0 - neighbour.distance,
            };
        }
        Prediction::from_scores(&scores)
    }

    fn best_k(&self, data: &Dataset, limit: usize) -> usize {
        // Any row will do as the query here: it lies within the ranges already.
        let widths = widths(data, &data.rows[0].values);
        let mut errors = vec![0; limit];
        for (index, row) in data.rows.iter().enumerate() {
            let others = nearest_first(data, &widths, &row.values, Some(index));
            for k in 1..=limit {
                if self.vote(data, &others, k).label != row.class {
                    errors[k - 1] += 1;
                }
            }
        }
        let mut best = 1;
        for k in 2..=limit {
            if errors[k - 1] < errors[best - 1] {
                best = k;
            }
        }
        best
    }
}

impl Classifier for Knn {
    fn predict(&self, data: &Dataset, query: &[f64]) -> Prediction {
        data.assert_fits(query);
        let (Neighbours::Fixed(limit) | Neighbours::BestUpTo(limit)) = self.neighbours;
        assert!(limit > 0, "at least one neighbour must vote");
        let k = match self.neighbours {
            Neighbours::Fixed(_) => limit,
            Neighbours::BestUpTo(_) => self.best_k(data, limit),
        };
        let neighbours = nearest_first(data, &widths(data, query), query, None);
        self.vote(data, &neighbours, k)
    }
}

/// The width of each attribute's range, over the rows and the query.
fn widths(data: &Dataset, query: &[f64]) -> Vec<f64> {
    let mut widths = Vec::new();
    for (attribute, &start) in query.iter().enumerate() {
        let mut low = start;
        let mut high = start;
        for row in &data.rows {
            let value = row.values[attribute];
            if value < low {
                low = value;
            }
            if value > high {
                high = value;
            }
        }
        widths.push(high - low);
    }
    widths
}

fn nearest_first(
    data: &Dataset,
    widths: &[f64],
    query: &[f64],
    left_out: Option<usize>,
) -> Vec<Neighbour> {
    let mut neighbours = Vec::new();
    for (index, row) in data.rows.iter().enumerate() {
        if left_out != Some(index) {
            let distance = distance(&data.attributes, widths, query, &row.values);
            neighbours.push(Neighbour {
                distance,
                class: row.class,
            });
        }
    }
    neighbours.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    neighbours
}

/// The root mean square of the attributes' differences, each scaled to at most 1.
fn distance(attributes: &[Attribute], widths: &[f64], from: &[f64], to: &[f64]) -> f64 {
    let mut squares = 0.0;
    for (index, kind) in attributes.iter().enumerate() {
        // This also skips attributes whose range has no width.
        if from[index] == to[index] {
            continue;
        }
        let difference = match kind {
            Attribute::Numeric => (from[index] - to[index]) / widths[index],
            Attribute::Nominal(_) => 1.0,
        };
        squares += difference * difference;
    }
    (squares / attributes.len() as f64).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_odds, one_attribute};

    fn line() -> Dataset {
        one_attribute(
            Attribute::Numeric,
            &[(0.0, 0), (4.0, 1), (6.0, 1), (10.0, 0)],
        )
    }

    #[test]
    fn each_class_starts_with_one_vote_divided_by_the_rows() {
        assert_odds(&Knn::new(1).predict(&line(), &[1.0]), [1.25, 0.25], 1e-12);
        assert_odds(&Knn::new(3).predict(&line(), &[1.0]), [1.25, 2.25], 1e-12);
    }

    #[test]
    fn rows_tied_with_the_last_neighbour_vote_too() {
        assert_odds(&Knn::new(1).predict(&line(), &[5.0]), [0.25, 2.25], 1e-12);
    }

    #[test]
    fn inverse_weights_favour_the_nearer_row() {
        let prediction = Knn::new(2)
            .weighted(Weighting::Inverse)
            .predict(&line(), &[1.0]);
        assert_odds(&prediction, [0.25 + 1.0 / 0.101, 0.25 + 1.0 / 0.301], 1e-12);
    }

    #[test]
    fn the_query_widens_the_range() {
        let prediction = Knn::new(2)
            .weighted(Weighting::Similarity)
            .predict(&line(), &[20.0]);
        assert_odds(&prediction, [0.25 + 0.5, 0.25 + 0.3], 1e-12);
    }

    #[test]
    fn leave_one_out_outvotes_a_mislabelled_row() {
        let low = [(0.0, 1), (1.0, 1), (1.4, 0), (2.0, 1), (3.5, 1)];
        let high = [(10.0, 0), (11.0, 0), (12.5, 0)];
        let data = one_attribute(Attribute::Numeric, &[&low[..], &high[..]].concat());
        assert_eq!(Knn::new(1).predict(&data, &[1.5]).label, 0);
        assert_eq!(Knn::best_up_to(3).predict(&data, &[1.5]).label, 1);
    }
}
