//! Finding and counting values.

/// The first position of `key`.
pub fn linear_search(values: &[f64], key: f64) -> Option<usize> {
    for (index, &value) in values.iter().enumerate() {
        if value == key {
            return Some(index);
        }
    }
    None
}

/// The first position of `key` among ascending values.
pub fn binary_search(sorted: &[f64], key: f64) -> Option<usize> {
    let mut low = 0;
    let mut high = sorted.len();
    while low < high {
        let middle = low + (high - low) / 2;
        if sorted[middle] < key {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if low < sorted.len() && sorted[low] == key {
        Some(low)
    } else {
        None
    }
}

/// How many values equal `key`.
pub fn count_equal(values: &[f64], key: f64) -> usize {
    let mut count = 0;
    for &value in values {
        if value == key {
            count += 1;
        }
    }
    count
}

/// How many values exceed `threshold`.
pub fn count_above(values: &[f64], threshold: f64) -> usize {
    let mut count = 0;
    for &value in values {
        if value > threshold {
            count += 1;
        }
    }
    count
}

/// How many different values there are.
pub fn count_distinct(values: &[f64]) -> usize {
    let mut count = 0;
    for (index, &value) in values.iter().enumerate() {
        if linear_search(&values[..index], value).is_none() {
            count += 1;
        }
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    const SORTED: [f64; 6] = [1.0, 3.0, 3.0, 3.0, 7.0, 9.0];

    #[test]
    fn both_searches_find_the_first_occurrence() {
        for search in [linear_search, binary_search] {
            assert_eq!(search(&SORTED, 1.0), Some(0));
            assert_eq!(search(&SORTED, 3.0), Some(1));
            assert_eq!(search(&SORTED, 9.0), Some(5));
        }
    }

    #[test]
    fn neither_search_finds_an_absent_key() {
        for search in [linear_search, binary_search] {
            for key in [0.0, 5.0, 10.0] {
                assert_eq!(search(&SORTED, key), None);
            }
            assert_eq!(search(&[], 1.0), None);
        }
    }

    #[test]
    fn counts_treat_repeated_values_as_documented() {
        assert_eq!(count_equal(&SORTED, 3.0), 3);
        assert_eq!(count_above(&SORTED, 3.0), 2);
        assert_eq!(count_distinct(&SORTED), 4);
    }
}
