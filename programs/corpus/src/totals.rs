//! One series to one number.

pub fn sum_of_cubes(values: &[f64]) -> f64 {
    values.iter().map(|v| v * v * v).sum()
}

pub fn sum_of_roots(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |total, v| total + v.sqrt())
}

pub fn sum_of_logs(values: &[f64]) -> f64 {
    values.iter().map(|v| v.ln()).sum()
}

pub fn conductance(resistances: &[f64]) -> f64 {
    resistances.iter().map(|r| 1.0 / r).sum()
}

pub fn parallel_resistance(resistances: &[f64]) -> f64 {
    let mut total = 0.0;
    for resistance in resistances {
        total += 1.0 / resistance;
    }
    1.0 / total
}

pub fn field_strength(distances: &[f64]) -> f64 {
    let mut strength = 0.0;
    for distance in distances {
        strength += 9.0 / (distance * distance);
    }
    strength
}

pub fn partition_function(energies: &[f64]) -> f64 {
    energies.iter().map(|energy| (-energy).exp()).sum()
}

pub fn log_sum_exp(values: &[f64]) -> f64 {
    values.iter().map(|v| v.exp()).sum::<f64>().ln()
}

pub fn balance(payments: &[f64]) -> f64 {
    let mut left = 1000.0;
    for payment in payments {
        left -= payment;
    }
    left
}

pub fn diluted(factors: &[f64]) -> f64 {
    factors.iter().fold(1e6, |left, factor| left / factor)
}

pub fn compounded(percentages: &[f64]) -> f64 {
    percentages.iter().map(|p| 1.0 + p / 100.0).product()
}

pub fn mean_rate(periods: &[f64]) -> f64 {
    periods.iter().map(|p| 1.0 / p).sum::<f64>() / periods.len() as f64
}

pub fn mean_square(values: &[f64]) -> f64 {
    values.iter().map(|v| v * v).sum::<f64>() / values.len() as f64
}

pub fn entropy(weights: &[f64]) -> f64 {
    let total: f64 = weights.iter().sum();
    -weights
        .iter()
        .map(|w| w / total * (w / total).ln())
        .sum::<f64>()
}

pub fn concentration(sizes: &[f64]) -> f64 {
    let total: f64 = sizes.iter().sum();
    sizes.iter().map(|size| (size / total).powi(2)).sum()
}

pub fn largest_share(sizes: &[f64]) -> f64 {
    sizes.iter().copied().fold(0.0, f64::max) / sizes.iter().sum::<f64>()
}

pub fn largest(values: &[f64]) -> Option<f64> {
    values.iter().copied().reduce(f64::max)
}

pub fn smallest(values: &[f64]) -> Option<f64> {
    values.iter().copied().reduce(f64::min)
}

pub fn headroom(loads: &[f64]) -> f64 {
    let mut least = f64::MAX;
    for load in loads {
        if 100.0 - load < least {
            least = 100.0 - load;
        }
    }
    least
}

pub fn alternating_sum(values: &[f64]) -> f64 {
    let (mut total, mut sign) = (0.0, 1.0);
    for value in values {
        total += sign * value;
        sign = -sign;
    }
    total
}

pub fn present_value(flows: &[f64]) -> f64 {
    flows
        .iter()
        .rev()
        .fold(0.0, |later, flow| flow + later / 1.05)
}

pub fn smoothed(values: &[f64]) -> f64 {
    let mut level = values[0];
    for value in &values[1..] {
        level = 0.7 * level + 0.3 * value;
    }
    level
}

pub fn total_variation(values: &[f64]) -> f64 {
    values
        .windows(2)
        .map(|pair| (pair[1] - pair[0]).abs())
        .sum()
}

pub fn net_change(values: &[f64]) -> Option<f64> {
    Some(values.last()? - values.first()?)
}

pub fn growth(values: &[f64]) -> Option<f64> {
    Some(values.last()? / values.first()?)
}

pub fn largest_drop(prices: &[f64]) -> f64 {
    let (mut peak, mut worst) = (0.0_f64, 0.0_f64);
    for &price in prices {
        peak = peak.max(price);
        worst = worst.max(peak - price);
    }
    worst
}
