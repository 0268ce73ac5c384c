// Inputs and the feature for uniformity.toml. They call none of the program's functions.

use proptest::prelude::*;

const POINTS: usize = 100;
const NARROWEST: f64 = 0.05;

/// Points drawn evenly from an interval around 0.5, whose width is from 0.05 to 1.
pub fn samples() -> impl Strategy<Value = Vec<f64>> {
    (NARROWEST..1.0, any::<u64>()).prop_map(|(width, mut state)| {
        let point = |_| 0.5 + width * (next_share(&mut state) - 0.5);
        (0..POINTS).map(point).collect()
    })
}

/// SplitMix64, scaled to [0, 1). A strategy for each point would take most of the study's time.
fn next_share(state: &mut u64) -> f64 {
    *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mut bits = *state;
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    ((bits ^ (bits >> 31)) >> 11) as f64 / (1_u64 << 53) as f64
}

/// The sample's standard deviation.
pub fn sd(values: &[f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let squares: f64 = values.iter().map(|it| (it - mean) * (it - mean)).sum();
    (squares / (values.len() - 1) as f64).sqrt()
}

/// Samples whose standard deviation differs from that of `other` by more than `gap`.
pub fn samples_unlike(other: &[f64], gap: f64) -> impl Strategy<Value = Vec<f64>> + use<> {
    let other = sd(other);
    samples().prop_filter("the deviations are too close", move |it| (sd(it) - other).abs() > gap)
}

/// The same points with one moved a little, for `check --search`.
pub fn nudged(values: Vec<f64>) -> impl Strategy<Value = Vec<f64>> {
    (0..values.len(), -0.1..0.1f64).prop_map(move |(index, step)| {
        let mut values = values.clone();
        let moved = values[index] + step;
        if (0.0..=1.0).contains(&moved) {
            values[index] = moved;
        }
        values
    })
}

pub fn reflected(values: &[f64]) -> Vec<f64> {
    values.iter().map(|it| 1.0 - it).collect()
}
