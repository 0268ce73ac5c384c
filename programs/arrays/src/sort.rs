//! Four elementary sorts. Each returns an ascending copy.

/// Swaps neighbours that are out of order until none are.
pub fn bubble_sort(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    let mut unsettled = sorted.len();
    while unsettled > 1 {
        // Everything from the last swap onwards is in its final place.
        let mut last_swap = 0;
        for index in 1..unsettled {
            if sorted[index - 1] > sorted[index] {
                sorted.swap(index - 1, index);
                last_swap = index;
            }
        }
        unsettled = last_swap;
    }
    sorted
}

/// Slides each value back to its place among those before it.
pub fn insertion_sort(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    for next in 1..sorted.len() {
        let value = sorted[next];
        let mut hole = next;
        while hole > 0 && sorted[hole - 1] > value {
            sorted[hole] = sorted[hole - 1];
            hole -= 1;
        }
        sorted[hole] = value;
    }
    sorted
}

/// Fills each place with the smallest value that is left.
pub fn selection_sort(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    for place in 0..sorted.len() {
        let mut smallest = place;
        for index in place + 1..sorted.len() {
            if sorted[index] < sorted[smallest] {
                smallest = index;
            }
        }
        sorted.swap(place, smallest);
    }
    sorted
}

/// An insertion sort over gaps that halve down to 1.
pub fn shell_sort(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    let mut gap = sorted.len() / 2;
    while gap > 0 {
        for next in gap..sorted.len() {
            let value = sorted[next];
            let mut hole = next;
            while hole >= gap && sorted[hole - gap] > value {
                sorted[hole] = sorted[hole - gap];
                hole -= gap;
            }
            sorted[hole] = value;
        }
        gap /= 2;
    }
    sorted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_sort_agrees_with_the_standard_library_on_all_short_inputs() {
        for length in 0..=6 {
            for digits in 0..4_u32.pow(length) {
                let values: Vec<f64> = (0..length)
                    .map(|place| f64::from(digits / 4_u32.pow(place) % 4))
                    .collect();
                let mut expected = values.clone();
                expected.sort_by(f64::total_cmp);
                for sort in [bubble_sort, insertion_sort, selection_sort, shell_sort] {
                    assert_eq!(sort(&values), expected);
                }
            }
        }
    }
}
