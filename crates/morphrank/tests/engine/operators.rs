//! Runs the mutants of each operator, and checks the values that they compute.

use std::sync::LazyLock;

use morphrank_matrix::{Row, Status};
use morphrank_mutate::Operator;

use crate::support::{Fixture, Results};

/// Presets overlap, and a change that two operators make belongs to the first. So each needs a run.
static DEFAULT: LazyLock<Results> = LazyLock::new(|| Fixture::copy("operators").run(&[]));
static MUJAVA: LazyLock<Results> =
    LazyLock::new(|| Fixture::copy("operators").run(&["--operators=mujava"]));

/// What the function named after `operator` returns under each of that operator's mutants.
#[track_caller]
fn assert_results(operator: Operator, expected: &[&str]) {
    let results = if operator.presets().contains(&"default") {
        &DEFAULT
    } else {
        &MUJAVA
    };
    let function = operator.name().to_lowercase().replace('-', "_");
    let rows = results
        .rows_in(&function)
        .filter(|row| row.mutant.operator == operator.name());
    let result = |row: &Row| match row.status {
        Status::Killed => row.cells[0]
            .detail
            .as_ref()
            .unwrap()
            .lines()
            .last()
            .unwrap()
            .to_owned(),
        status => format!("{status:?}"),
    };
    assert_eq!(rows.map(result).collect::<Vec<String>>(), expected);
}

macro_rules! operator_tests {
    ($($operator:ident: $test:ident $expected:expr;)*) => {
        $(#[test]
        fn $test() {
            assert_results(Operator::$operator, &$expected);
        })*

        #[test]
        fn every_operator_has_a_test() {
            assert_eq!(Operator::ALL, [$(Operator::$operator),*]);
        }
    };
}

operator_tests! {
    FnValue: fn_value_returns_zero_one_and_minus_one ["0", "1", "-1"];
    Binary: binary_turns_a_sum_into_a_difference_and_a_product ["3", "10"];
    Unary: unary_drops_a_sign ["5"];
    MatchArm: match_arm_falls_through_to_the_wildcard ["2"];
    MatchGuard: match_guard_always_and_never_takes_its_arm ["1", "Survived"];
    StructField: struct_field_takes_the_value_of_the_base ["1"];
    Aorb: aorb_applies_the_other_four_operators ["11", "42", "4", "2"];
    Asrs: asrs_applies_the_other_four_assignments ["11", "42", "4", "2"];
    Aoiu: aoiu_negates_a_variable ["-3"];
    Aodu: aodu_drops_a_minus ["5"];
    Aois: aois_reads_one_more_and_one_less ["12", "8"];
    Ror: ror_gives_the_other_seven_truth_tables [
        "[false, true, false]",
        "[true, false, true]",
        "[true, true, false]",
        "[false, false, true]",
        "[false, true, true]",
        "[true, true, true]",
        "[false, false, false]",
    ];
    Cor: cor_turns_and_into_or_and_exclusive_or ["[true, true]", "[false, true]"];
    Coi: coi_takes_the_other_branch ["2"];
    Cod: cod_drops_a_negation ["true"];
    Lor: lor_applies_the_other_bitwise_operators ["7", "6"];
    Loi: loi_complements_a_variable ["-4"];
    Lod: lod_drops_a_complement ["5"];
    Sor: sor_shifts_the_other_way ["2"];
    Sdl: sdl_skips_a_statement ["5"];
    Vdl: vdl_keeps_the_operand_beside_a_variable ["2"];
    Cdl: cdl_keeps_the_operand_beside_a_constant ["5"];
    Odl: odl_keeps_the_operand_beside_a_call ["2"];
    Literal: literal_adds_one_zeroes_and_flips [
        "(5.0, 7, true)",
        "(0.0, 7, true)",
        "(3.0, 8, true)",
        "(3.0, 0, true)",
        "(3.0, 7, false)",
    ];
    RangeBound: range_bound_includes_the_end ["15"];
    LoopControl: loop_control_stops_early_and_carries_on ["1", "9"];
    MethodSwap: method_swap_takes_the_maximum_for_the_minimum ["5"];
}
