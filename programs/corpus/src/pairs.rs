//! Two series to one number.

pub fn travel_time(distances: &[f64], speeds: &[f64]) -> f64 {
    distances.iter().zip(speeds).map(|(d, s)| d / s).sum()
}

pub fn profit(income: &[f64], costs: &[f64]) -> f64 {
    income.iter().zip(costs).map(|(i, c)| i - c).sum()
}

pub fn squared_error(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| (a - b) * (a - b)).sum()
}

pub fn overlap(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a.min(*b)).sum()
}

pub fn canberra_distance(left: &[f64], right: &[f64]) -> f64 {
    let mut total = 0.0;
    for (a, b) in left.iter().zip(right) {
        total += (a - b).abs() / (a + b);
    }
    total
}

pub fn chi_square(observed: &[f64], expected: &[f64]) -> f64 {
    let mut total = 0.0;
    for (o, e) in observed.iter().zip(expected) {
        total += (o - e) * (o - e) / e;
    }
    total
}

pub fn closeness(left: &[f64], right: &[f64]) -> f64 {
    1.0 / (1.0
        + left
            .iter()
            .zip(right)
            .map(|(a, b)| (a - b).abs())
            .sum::<f64>())
}

pub fn accuracy(found: &[u32], wanted: &[u32]) -> f64 {
    found.iter().zip(wanted).filter(|(a, b)| a == b).count() as f64 / found.len() as f64
}
