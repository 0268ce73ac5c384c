//! Counts, positions and verdicts.

pub fn count_small(values: &[f64]) -> usize {
    values.iter().filter(|v| **v < 5.0).count()
}

pub fn count_large(values: &[f64]) -> usize {
    values.iter().filter(|v| **v > 5.0).count()
}

pub fn count_between(values: &[f64]) -> usize {
    let mut count = 0;
    for &value in values {
        if value > 2.0 && value < 20.0 {
            count += 1;
        }
    }
    count
}

pub fn count_even(values: &[u32]) -> usize {
    values.iter().filter(|v| *v & 1 == 0).count()
}

pub fn count_rises(values: &[f64]) -> usize {
    values.windows(2).filter(|pair| pair[0] < pair[1]).count()
}

pub fn count_inversions(values: &[f64]) -> usize {
    let mut count = 0;
    for (at, first) in values.iter().enumerate() {
        for second in &values[at + 1..] {
            if first > second {
                count += 1;
            }
        }
    }
    count
}

pub fn share_below_ten(values: &[f64]) -> f64 {
    values.iter().filter(|v| **v < 10.0).count() as f64 / values.len() as f64
}

pub fn all_small(values: &[f64]) -> bool {
    values.iter().all(|v| *v < 50.0)
}

pub fn any_large(values: &[f64]) -> bool {
    values.iter().any(|v| *v > 50.0)
}

pub fn has_small(values: &[f64]) -> bool {
    for &value in values {
        if value < 2.0 {
            return true;
        }
    }
    false
}

pub fn never_falls(values: &[f64]) -> bool {
    values.windows(2).all(|pair| pair[0] <= pair[1])
}

pub fn how_many_fit(sizes: &[f64]) -> usize {
    let (mut room, mut count) = (60.0, 0);
    while count < sizes.len() && sizes[count] <= room {
        room -= sizes[count];
        count += 1;
    }
    count
}

pub fn leading_small(values: &[f64]) -> usize {
    values.iter().take_while(|v| **v < 10.0).count()
}

pub fn position_of_largest(values: &[f64]) -> usize {
    let mut best = 0;
    for at in 1..values.len() {
        if values[at] > values[best] {
            best = at;
        }
    }
    best
}

pub fn parity(words: &[u32]) -> u32 {
    words.iter().fold(0, |bits, word| bits ^ word)
}

pub fn check_digit(digits: &[u32]) -> u32 {
    digits
        .iter()
        .zip(1..)
        .map(|(digit, weight)| digit * weight)
        .sum::<u32>()
        % 11
}

pub fn fees(amounts: &[u32]) -> u32 {
    let mut total = 0;
    for amount in amounts {
        total += match amount {
            0..=3 => 1,
            4..=9 => 2,
            _ => 5,
        };
    }
    total
}
