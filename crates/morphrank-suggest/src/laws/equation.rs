//! Finds a short formula that gives an output exactly: a sum, a product of powers, or a linear
//! function of another output whose constants depend on a length.

use std::collections::BTreeMap;

use morphrank_harness::data::Data;

use super::regression::sparsest;
use super::terms::{Measure, Term, Terms};
use crate::expectation::agree;
use crate::explore::LEAST_CHANGED;
use crate::function::Shape;
use crate::operation::without_brackets;

/// A formula is fitted to this many cases, and judged by all.
const FITTED_CASES: usize = 96;
/// A formula may leave out sequences below this length, which are often special cases.
const SHORT: f64 = 4.0;
/// Values outside these sizes would make a fit imprecise.
const SIZES: (f64, f64) = (1e-6, 1e7);
const MAX_SUMMANDS: usize = 3;
const MAX_FACTORS: usize = 6;
/// Sums and differences are made of this many of the numbers.
const MAX_PAIRED: usize = 3;
const MAX_DENOMINATOR: u8 = 12;
/// Constants that depend on a length are fitted to at least this many lengths.
const LEAST_LENGTHS: usize = 7;

/// Asks what is true of `target`, in terms of the inputs and perhaps of another output.
pub(crate) struct Question<'a> {
    pub target: &'a Measure,
    pub other: Option<&'a Measure>,
    pub terms: &'a Terms,
    /// This is the type of the output, which decides the tolerance.
    pub output: &'a Shape,
}

impl Question<'_> {
    /// Returns the cases in which neither output is `None`.
    pub fn cases(&self) -> Vec<usize> {
        let has = |measure: &Measure, at: usize| measure.term.values[at].is_finite();
        let all = 0..self.target.term.values.len();
        all.filter(|&at| has(self.target, at) && self.other.is_none_or(|it| has(it, at)))
            .collect()
    }

    pub fn agree(&self, left: f64, right: f64, or_greater: bool) -> bool {
        agree(
            &Data::Float(left),
            &Data::Float(right),
            self.output,
            or_greater,
        )
    }

    /// Returns the code of `claim`, which may unwrap the outputs.
    pub fn holds(&self, exception: &str, claim: &str) -> String {
        let other = self.other.filter(|it| claim.contains(&it.term.code));
        let other = other.and_then(|it| it.optional.as_ref());
        let other = other.map_or(String::new(), |it| format!("{it}.is_none() || "));
        let is_always_there = self.target.term.values.iter().all(|it| it.is_finite());
        let own = match &self.target.optional {
            Some(it) if is_always_there => format!("{it}.is_some() && "),
            Some(it) => format!("{it}.is_none() || "),
            None => String::new(),
        };
        (self.terms).with_definitions(&format!("{exception}{other}{own}{claim}"))
    }

    /// Returns the code of an equation that holds in all cases.
    pub fn equation(&self) -> Option<String> {
        let cases = self.cases();
        let is_moderate = |at: &usize| {
            let all = [&self.target.term].into_iter().chain(self.variables());
            all.map(|it| it.values[*at]).all(|it| it.abs() < SIZES.1)
        };
        let moderate = Vec::from_iter(cases.iter().copied().filter(is_moderate));
        let is_long = |at: &usize| self.terms.sizes.iter().all(|it| it.values[*at] >= SHORT);
        let long = Vec::from_iter(moderate.iter().copied().filter(is_long));
        let usual = match long.len() >= LEAST_CHANGED {
            true => long,
            false => moderate,
        };
        if usual.len() < LEAST_CHANGED {
            return None;
        }
        let judge = |formula: Term| self.judge(&formula, &cases);
        let target = &self.target.term;
        sum(target, &self.summands(), &usual, judge)
            .or_else(|| product(target, &self.factors(), &usual, judge))
            .or_else(|| {
                let logarithm = target.map(String::new(), f64::ln);
                let raised = |it: Term| judge(it.map(format!("f64::exp({})", it.code), f64::exp));
                let has_logarithms = usual.iter().all(|&at| logarithm.values[at].is_finite());
                (has_logarithms && self.terms.sizes.is_empty())
                    .then(|| sum(&logarithm, &self.summands(), &usual, raised))?
            })
            .or_else(|| {
                let (other, mut sizes) = (&self.other?.term, self.terms.sizes.iter());
                sizes.find_map(|size| judge(linear_by_length(target, other, size, &usual)?))
            })
    }

    fn variables(&self) -> impl Iterator<Item = &Term> {
        let other = self.other.map(|it| &it.term);
        other.into_iter().chain(&self.terms.numbers)
    }

    fn summands(&self) -> Vec<Term> {
        let sizes = &self.terms.sizes;
        let mut all = Vec::from_iter(self.variables().chain(sizes).cloned());
        let divided =
            |a: &Term, b: &Term| a.zip(b, format!("{} / {}", a.code, b.code), |a, b| a / b);
        match &sizes[..] {
            [only] => all.extend(self.terms.numbers.iter().map(|it| divided(it, only))),
            [a, b, ..] => all.extend([divided(a, b), divided(b, a)]),
            [] => all.extend(self.terms.numbers.iter().flat_map(|it| {
                [
                    it.map(format!("{}.powi(2)", it.code), |it| it * it),
                    it.map(format!("1.0 / {}", it.code), f64::recip),
                    it.map(format!("{}.ln()", it.code), f64::ln),
                ]
            })),
        }
        all.extend(
            sizes
                .first()
                .map(|it| it.map(format!("1.0 / {}", it.code), f64::recip)),
        );
        all
    }

    fn factors(&self) -> Vec<Term> {
        let (sizes, numbers) = (&self.terms.sizes, &self.terms.numbers);
        let mut all = Vec::from_iter(self.variables().cloned());
        match &sizes[..] {
            [only] => all.extend(near(only, &NEAR_LENGTH)),
            [] => all.extend(numbers.iter().flat_map(|it| near(it, &NEAR_NUMBER))),
            _ => all.extend(sizes.iter().flat_map(|it| near(it, &[0.0, -1.0, -2.0]))),
        }
        // With a sequence, the first two numbers are its extremes.
        let compared = if sizes.is_empty() { MAX_PAIRED } else { 2 };
        let first_pair = all.len();
        for (at, b) in numbers.iter().take(compared).enumerate() {
            let less = |a: &Term| b.zip(a, format!("({} - {})", b.code, a.code), |b, a| b - a);
            let plus = |a: &Term| a.zip(b, format!("({} + {})", a.code, b.code), |a, b| a + b);
            all.extend(numbers[..at].iter().map(less));
            all.extend(numbers[..at].iter().filter(|_| sizes.is_empty()).map(plus));
        }
        if sizes.is_empty() && numbers.len() == 2 {
            let pairs = all[first_pair..].to_vec();
            all.extend(pairs.iter().flat_map(|it| near(it, &NEAR_NUMBER[..4])));
        }
        all
    }

    /// Returns the code that claims `formula`, if it is wrong for short sequences at most.
    fn judge(&self, formula: &Term, cases: &[usize]) -> Option<String> {
        let target = &self.target.term;
        let fails = |at: &usize| !self.agree(target.values[*at], formula.values[*at], false);
        let failing = Vec::from_iter(cases.iter().copied().filter(fails));
        let excepting = |size: &Term| {
            let least = failing
                .iter()
                .map(|&at| size.values[at])
                .fold(0.0, f64::max)
                + 1.0;
            let left = cases.iter().filter(|&&at| size.values[at] >= least).count();
            // A rare failure at one length is likely to have rarer ones at the next.
            let at_edge = |cases: &[usize]| {
                cases
                    .iter()
                    .filter(|&&at| size.values[at] == least - 1.0)
                    .count()
            };
            (least <= SHORT && left >= LEAST_CHANGED && 2 * at_edge(&failing) >= at_edge(cases))
                .then(|| format!("{} < {least:?} || ", size.code))
        };
        let exception = match failing.is_empty() {
            true => String::new(),
            false => self.terms.sizes.iter().find_map(excepting)?,
        };
        let claim = format!("close({}, {})", target.code, formula.code);
        Some(self.holds(&exception, &claim))
    }
}

/// Sample statistics and counts of pairs are made of these neighbours of a length.
const NEAR_LENGTH: [f64; 5] = [0.0, -1.0, 1.0, -2.0, -3.0];
/// Moments and counts are often made of these neighbours of an argument.
const NEAR_NUMBER: [f64; 6] = [-1.0, 1.0, -2.0, 2.0, -3.0, -4.0];

fn near(term: &Term, offsets: &[f64]) -> Vec<Term> {
    let shifted = |&offset: &f64| match offset {
        0.0 => term.clone(),
        _ => {
            let inner = without_brackets(term.code.clone());
            let code = format!("({inner} + {offset:?})").replace("+ -", "- ");
            term.map(code, |it| it + offset)
        }
    };
    offsets.iter().map(shifted).collect()
}

/// Returns the plain number or the fraction that `value` is but for rounding, with its code.
fn simple(value: f64) -> Option<(f64, String)> {
    let over = |denominator: f64| {
        let numerator = (value * denominator).round() + 0.0;
        ((numerator / denominator - value).abs() < 2e-5).then_some(numerator)
    };
    if let Some(hundredths) = over(100.0) {
        return Some((hundredths / 100.0, format!("{:?}", hundredths / 100.0)));
    }
    (2..=MAX_DENOMINATOR)
        .map(f64::from)
        .find_map(|denominator| {
            let numerator = over(denominator)?;
            Some((
                numerator / denominator,
                format!("{numerator:?} / {denominator:?}"),
            ))
        })
}

fn picked(term: &Term, cases: &[usize], change: fn(f64) -> f64) -> Vec<f64> {
    let fitted = cases.iter().take(FITTED_CASES);
    fitted.map(|&at| change(term.values[at])).collect()
}

/// Fits a constant plus multiples of a few terms.
fn sum<T>(
    target: &Term,
    terms: &[Term],
    cases: &[usize],
    judge: impl Fn(Term) -> Option<T>,
) -> Option<T> {
    let is_defined = |term: &&Term| cases.iter().all(|&at| term.values[at].is_finite());
    let terms = Vec::from_iter(terms.iter().filter(is_defined));
    let columns = Vec::from_iter(terms.iter().map(|it| picked(it, cases, |it| it)));
    let accept = |constant: f64, multiples: &[(usize, f64)]| {
        let (constant, last) = simple(constant)?;
        let (mut total, mut parts) = (vec![constant; target.values.len()], Vec::new());
        for &(at, factor) in multiples {
            let (factor, code) = simple(factor).filter(|it| it.0 != 0.0)?;
            (total.iter_mut().zip(&terms[at].values)).for_each(|(it, term)| *it += factor * term);
            parts.push(match factor {
                1.0 => terms[at].code.clone(),
                -1.0 => format!("-{}", terms[at].code),
                _ => format!("{code} * {}", terms[at].code).replace(" * 1.0 /", " /"),
            });
        }
        parts.extend((constant != 0.0 || parts.is_empty()).then_some(last));
        parts.sort_by_key(|it| it.starts_with('-'));
        judge(Term::new(parts.join(" + ").replace("+ -", "- "), total))
    };
    sparsest(
        &columns,
        &picked(target, cases, |it| it),
        MAX_SUMMANDS,
        accept,
    )
}

/// Fits a constant times powers of a few terms. The exponents are whole or half.
fn product<T>(
    target: &Term,
    terms: &[Term],
    cases: &[usize],
    judge: impl Fn(Term) -> Option<T>,
) -> Option<T> {
    let has_logarithms = |at: &usize| {
        let mut all = terms.iter().chain([target]);
        all.all(|it| it.values[*at].abs() > SIZES.0)
    };
    let cases = Vec::from_iter(cases.iter().copied().filter(has_logarithms));
    if cases.len() < LEAST_LENGTHS {
        return None;
    }
    let logarithms = |term: &Term| picked(term, &cases, |it| it.abs().ln());
    let accept = |constant: f64, exponents: &[(usize, f64)]| {
        let in_halves = |&(at, exponent): &(usize, f64)| {
            let halves = (2.0 * exponent).round();
            let is_plain = (halves - 2.0 * exponent).abs() < 1e-3 && halves.abs() <= 8.0;
            (is_plain && halves != 0.0).then_some((&terms[at], halves as i32))
        };
        let powers = exponents
            .iter()
            .map(in_halves)
            .collect::<Option<Vec<_>>>()?;
        let formula = written_product(constant.exp(), &powers, (target.values.len(), cases[0]))?;
        let is_negated = formula.values[cases[0]] * target.values[cases[0]] < 0.0;
        judge(match is_negated {
            true => formula.map(format!("-{}", formula.code), |it| -it),
            false => formula,
        })
    };
    let columns = Vec::from_iter(terms.iter().map(logarithms));
    sparsest(&columns, &logarithms(target), MAX_FACTORS, accept)
}

/// Each power counts halves. Those that are odd share one square root, which is real in the case `usual`.
fn written_product(
    constant: f64,
    powers: &[(&Term, i32)],
    (count, usual): (usize, usize),
) -> Option<Term> {
    let (odd, even): (Vec<_>, Vec<_>) = powers.iter().copied().partition(|it| it.1 % 2 != 0);
    let one = || (1.0, "1.0".to_owned());
    let (outside, inside) = match simple(constant).filter(|it| it.0 != 0.0) {
        Some(plain) => (plain, one()),
        None => (one(), simple(constant * constant).filter(|it| it.0 != 0.0)?),
    };
    let quotient = |(constant, code): (f64, String), powers: &[(&Term, i32)], unit: i32| {
        let mut all = Term::new(code, vec![constant; count]);
        let (above, below): (Vec<_>, Vec<_>) = powers.iter().partition(|it| it.1 > 0);
        for &(term, halves) in above.into_iter().chain(below) {
            let (sign, exponent) = (if halves > 0 { '*' } else { '/' }, halves / unit);
            all.code += &match exponent.abs() {
                1 => format!(" {sign} {}", term.code),
                power => format!(" {sign} {}.powi({power})", term.code),
            };
            (all.values.iter_mut().zip(&term.values)).for_each(|(it, v)| *it *= v.powi(exponent));
        }
        all
    };
    let without_one = |code: &str| code.strip_prefix("1.0 * ").unwrap_or(code).to_owned();
    let has_root = !odd.is_empty() || inside.0 != 1.0;
    let (mut whole, mut root) = (quotient(outside, &even, 2), quotient(inside, &odd, 1));
    if root.values[usual] < 0.0 {
        root = root.map(format!("-{}", without_one(&root.code)), |it| -it);
    }
    if has_root {
        let inner = without_brackets(without_one(&root.code));
        let code = format!("{} * f64::sqrt({inner})", whole.code);
        whole = whole.zip(&root, code, |whole, root| whole * root.sqrt());
    }
    whole.code = without_one(&whole.code);
    Some(whole)
}

/// Fits `slope * other + offset` for each length, and then a product to each of the two.
fn linear_by_length(target: &Term, other: &Term, size: &Term, cases: &[usize]) -> Option<Term> {
    let mut by_length: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for &at in cases {
        by_length
            .entry(size.values[at] as usize)
            .or_default()
            .push(at);
    }
    let blank = Term::new("", vec![0.0; target.values.len()]);
    let (mut slopes, mut offsets, mut fitted) = (blank.clone(), blank, Vec::new());
    for alike in by_length.values() {
        let by_other = |a: &&usize, b: &&usize| other.values[**a].total_cmp(&other.values[**b]);
        let (&low, &high) = (
            alike.iter().min_by(by_other)?,
            alike.iter().max_by(by_other)?,
        );
        let run = other.values[high] - other.values[low];
        if run > SIZES.0 {
            slopes.values[low] = (target.values[high] - target.values[low]) / run;
            offsets.values[low] = target.values[low] - slopes.values[low] * other.values[low];
            fitted.push(low);
        }
    }
    let factors = near(size, &NEAR_LENGTH);
    let slope = product(&slopes, &factors, &fitted, Some)?;
    let offset = product(&offsets, &factors, &fitted, Some)?;
    let code = format!("{} * {} + {}", slope.code, other.code, offset.code);
    let scaled = slope.zip(other, String::new(), |a, b| a * b);
    Some(scaled.zip(&offset, code.replace("+ -", "- "), |a, b| a + b))
}
