//! One series to another.

pub fn squares(values: &[f64]) -> Vec<f64> {
    values.iter().map(|v| v * v).collect()
}

pub fn reciprocals(values: &[f64]) -> Vec<f64> {
    values.iter().map(|v| 1.0 / v).collect()
}

pub fn remaining(used: &[f64]) -> Vec<f64> {
    let mut left = Vec::new();
    for amount in used {
        left.push(100.0 - amount);
    }
    left
}

pub fn differences(values: &[f64]) -> Vec<f64> {
    values.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

pub fn shares(values: &[f64]) -> Vec<f64> {
    let total: f64 = values.iter().sum();
    values.iter().map(|v| v / total).collect()
}

pub fn negate(values: &mut [f64]) {
    for value in values {
        *value = -*value;
    }
}

pub fn centre(values: &mut [f64]) {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    for value in values {
        *value -= mean;
    }
}

pub fn raise_to_records(values: &mut [f64]) {
    for at in 1..values.len() {
        values[at] = values[at].max(values[at - 1]);
    }
}
