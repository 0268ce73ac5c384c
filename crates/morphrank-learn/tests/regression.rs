//! Regression models on data whose law is known.

use morphrank_harness::model::monomials;
use morphrank_learn::regression::{
    Curve, Fit, Observation, Options, Unfit, fewest_cases, fit, most_alarms, threshold,
};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const RATE: f64 = 0.01;

/// Gives the features and the output, from two uniform numbers and bell-shaped noise.
type Law = fn(f64, f64, f64) -> (Vec<f64>, f64);

fn cases(law: Law, width: usize, count: usize, seed: u64) -> Vec<Vec<Observation>> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut observe = || {
        let [a, b, c, d, e] = [(); 5].map(|()| random.random::<f64>());
        let (features, output) = law(a, b, c + d + e - 1.5);
        Observation { features, output }
    };
    let case = |_| (0..width).map(|_| observe()).collect();
    (0..count).map(case).collect()
}

fn fitted(cases: &[Vec<Observation>]) -> Result<Fit, Unfit> {
    let options = Options {
        features: &["a", "b"].map(String::from)[..cases[0][0].features.len()],
        false_alarms: RATE,
        min_r_squared: 0.9,
    };
    fit(cases, &options)
}

fn alarm_rate(fit: &Fit, cases: &[Vec<Observation>]) -> f64 {
    let is_alarm = |case: &&Vec<Observation>| fit.curve.stray(case) > fit.threshold;
    cases.iter().filter(is_alarm).count() as f64 / cases.len() as f64
}

const LINE: Law = |a, _, noise| (vec![a - 0.5], 3.0 * a - 1.0 + 0.05 * noise);
const POWER: Law = |a, _, noise| (vec![a + 0.01], (a + 0.01).powf(-1.5) * (0.1 * noise).exp());
const FUNNEL: Law = |a, b, noise| (vec![a - 0.5, b - 0.5], a * b - 0.5 + 0.05 * a * noise);

#[test]
fn the_form_that_made_the_data_is_chosen() {
    let form = |law| fitted(&cases(law, 1, 6000, 1)).unwrap().form;
    assert_eq!(form(LINE), "linear");
    assert_eq!(form(POWER), "linear, log-log");
    assert_eq!(form(FUNNEL), "quadratic, varying band");
}

#[test]
fn false_alarms_on_fresh_inputs_stay_near_and_below_the_rate() {
    for (law, width) in [(LINE, 1), (POWER, 1), (FUNNEL, 1), (LINE, 2), (POWER, 2)] {
        let fit = fitted(&cases(law, width, 6000, 2)).unwrap();
        let rate = alarm_rate(&fit, &cases(law, width, 20_000, 3));
        assert!((RATE / 4.0..=RATE * 1.1).contains(&rate), "{rate}");
    }
}

#[test]
fn an_offset_fools_an_mrmo_but_not_an_rmo_and_a_factor_fools_neither() {
    let offset: Law = |a, b, noise| (vec![a - 0.5], LINE(a, b, noise).1 + 0.3);
    let factor: Law = |a, b, noise| (vec![a - 0.5], LINE(a, b, noise).1 * 2.0);
    let rate = |law, width| {
        let fit = fitted(&cases(LINE, width, 3000, 4)).unwrap();
        alarm_rate(&fit, &cases(law, width, 1000, 5))
    };
    assert!(rate(offset, 1) > 0.99 && rate(offset, 2) < 2.0 * RATE);
    assert!(rate(factor, 1) > 0.8 && rate(factor, 2) > 0.8);
}

#[test]
fn an_exact_formula_allows_for_rounding_and_no_more() {
    let fit = fitted(&cases(|a, _, _| (vec![a], 2.0 * a + 1.0), 1, 1000, 6)).unwrap();
    let rate = |law| alarm_rate(&fit, &cases(law, 1, 100, 7));
    assert_eq!(rate(|a, _, _| (vec![a], 2.0 * a + 1.0 + 1e-12)), 0.0);
    assert!(rate(|a, _, _| (vec![a], 2.0 * a + 1.0 + 1e-6)) > 0.95);
}

#[test]
fn a_model_abstains_outside_its_range_but_never_accepts_nan() {
    let curve = fitted(&cases(POWER, 1, 1000, 8)).unwrap().curve;
    let stray = |feature, output| {
        let features = vec![feature];
        curve.stray(&[Observation { features, output }])
    };
    assert_eq!(stray(5.0, 1e9), 0.0);
    for (feature, output) in [(5.0, f64::NAN), (0.5, -1.0), (0.5, 0.0)] {
        assert_eq!(stray(feature, output), f64::INFINITY);
    }
}

#[test]
fn unfit_data_is_refused_with_its_cause() {
    let refusal = |law, count| fitted(&cases(law, 1, count, 9)).unwrap_err().to_string();
    let causes: [(Law, &str); 5] = [
        (|a, _, noise| (vec![a], a + noise), "R² = 0.2"),
        (|a, _, _| (vec![a, 4.0], a), "`b` is constant (always 4)"),
        (|a, _, _| (vec![(a - 0.1).sqrt()], a), "`a` is NaN"),
        (|a, _, _| (vec![a], 7.0), "output is constant (always 7)"),
        (|a, _, _| (vec![a], a / 0.0), "output is inf"),
    ];
    for (law, cause) in causes {
        assert!(refusal(law, 9000).contains(cause), "{}", refusal(law, 9000));
    }
    assert!(refusal(LINE, 597).contains("at least 598"));
    assert!(fitted(&cases(LINE, 1, 598, 9)).is_ok());
}

#[test]
fn a_curve_comes_back_from_its_text_and_damage_is_noticed() {
    let curve = fitted(&cases(FUNNEL, 1, 1000, 10)).unwrap().curve;
    let text = curve.to_string();
    assert_eq!(text.parse(), Ok(curve));
    for (part, damage) in [
        ("plain", "flat"),
        ("centre", "centre NaN"),
        ("; spread", ""),
    ] {
        assert!(text.replace(part, damage).parse::<Curve>().is_err());
    }
}

#[test]
fn monomials_come_by_rising_degree() {
    let expected = [1.0, 2.0, 3.0, 4.0, 6.0, 9.0, 8.0, 12.0, 18.0, 27.0];
    assert_eq!(monomials(&[2.0, 3.0], 10), expected);
}

#[test]
fn thresholds_and_allowances_follow_the_binomial_distribution() {
    let rising = |count: usize| (0..count).map(|it| it as f64).collect();
    // 0.99^298 is just over 5%, and 0.99^299 just under.
    assert_eq!(fewest_cases(0.01), 299);
    assert_eq!(threshold(rising(298), 0.01), None);
    assert_eq!(threshold(rising(299), 0.01), Some(298.0));
    // Of 1,000 cases, at most 4 exceed the true quantile with chance 2.9%, and 5 with 6.6%.
    assert_eq!(threshold(rising(1000), 0.01), Some(995.0));
    // More than 4 in 100 has chance 2.1e-6, and more than 5 has 6.5e-8.
    assert_eq!(most_alarms(100, 0.002), 5);
}
