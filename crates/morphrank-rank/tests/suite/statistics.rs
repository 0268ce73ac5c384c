//! Each comment gives the SciPy 1.17 call that the expected values come from.

use morphrank_rank::metrics::Schedule;
use morphrank_rank::statistics::{Cluster, Components, Estimate, holm};

use crate::matrices::assert_close;

const X: [f64; 10] = [0.12, -0.03, 0.25, 0.08, 0.0, 0.17, -0.06, 0.21, 0.05, 0.11];

#[test]
fn the_t_test_and_its_interval_match_scipy() {
    // ttest_1samp(x, 0), its confidence_interval(), sem(x), and mean(x) / std(x, ddof=1)
    let estimate = Estimate::of_sample(&X);
    let (low, high) = estimate.interval().unwrap();
    assert_close(estimate.p_value(), 0.02143819642846151);
    assert_close(low, 0.016736524579933118);
    assert_close(high, 0.16326347542006686);
    assert_close(estimate.standard_error, 0.03238655413730965);
    assert_close(estimate.effect_size().unwrap(), 0.8787751491205611);
}

#[test]
fn the_test_over_splits_matches_scipy() {
    // With se = std(x, ddof=1) * sqrt(2/30 + 1/10): 2 * t.sf(mean(x) / se, 9), t.ppf(0.975, 9) * se
    let estimate = Estimate::of_splits(&[X.map(|sum| Cluster { sum, size: 1 }).to_vec()], 30);
    assert_close(estimate.p_value(), 0.0597879819601187);
    assert_close(estimate.margin().unwrap(), 0.09458274006239846);
}

#[test]
fn the_random_order_matches_scipy() {
    // 1 - hypergeom.pmf(0, 40, 3, k), and nhypergeom.mean(40, 37, 1) + 1
    let (random, killers) = (Schedule::random(&[1.0; 40]), &[4, 9, 30][..]);
    let curve = random.curve([killers]);
    for (k, expected) in [
        (1, 0.075),
        (5, 0.33755060728744923),
        (20, 0.8846153846153846),
        (37, 0.9998987854251012),
    ] {
        assert_close(curve[k - 1], expected);
    }
    assert_close(random.first_kill(killers).unwrap().position, 10.25);
}

#[test]
fn variance_components_match_the_mean_squares_from_numpy() {
    let table = [
        [0.81, 0.84, 0.79],
        [0.75, 0.80, 0.77],
        [0.88, 0.90, 0.83],
        [0.70, 0.76, 0.71],
    ];
    let components = Components::of(&table.map(Vec::from)).unwrap();
    assert_close(components.rows, 0.06137317546507324);
    assert_close(components.columns, 0.025166114784235808);
    assert_close(components.residual, 0.01632993161855455);
}

#[test]
fn holm_scales_each_p_value_by_the_tests_left_and_keeps_their_order() {
    let corrected = holm(&[0.04, 0.01, 0.7, 0.03, 0.6]);
    corrected
        .iter()
        .zip([0.12, 0.05, 1.0, 0.12, 1.0])
        .for_each(|(&a, e)| assert_close(a, e));
}

#[test]
fn values_with_no_spread_are_judged_by_their_signs() {
    // binomtest(4, 4).pvalue
    assert_close(Estimate::of_sample(&[0.2; 4]).p_value(), 0.125);
    assert_close(Estimate::of_sample(&[0.0; 4]).p_value(), 1.0);
    assert_eq!(Estimate::of_sample(&[0.2]).interval(), None);
}
