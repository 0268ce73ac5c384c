//! Checks the laws of a theory on more cases, and reports the standard laws that fail.

use std::collections::{BTreeSet, HashMap, HashSet};

use morphrank_engine::Error;
use morphrank_harness::terms::Outcome;

use super::column::Column;
use super::law::{Claim, Law};
use super::order::ordered;
use super::term::{Term, drawn_code};
use super::theory::{MORE_CASES, Theory};
use crate::laws::fitted;
use crate::operation::{Role, UNWRAP, without_brackets};

/// Only this many laws of a theory are checked, the most promising first.
const MAX_CHECKED: usize = 300;

/// A standard law is false for some input.
pub(super) struct Breach {
    pub function: String,
    pub fault: &'static str,
    /// This expression is false.
    pub code: String,
}

#[derive(Default)]
pub(super) struct Reviewed {
    /// Each comes with its place in the queue: a lower number is more promising.
    pub laws: Vec<(f64, Law)>,
    pub breaches: Vec<Breach>,
}

impl Theory<'_> {
    pub fn review(&mut self, laws: Vec<Law>, bases: &[Term]) -> Result<Reviewed, Error> {
        let (standard, others): (Vec<_>, Vec<_>) = laws
            .into_iter()
            .partition(|it| matches!(it.claim, Claim::Standard));
        let others = ordered(self, others)
            .into_iter()
            .take(MAX_CHECKED)
            .map(|it| it.1);
        let mut laws = Vec::from_iter(standard.into_iter().chain(others));
        let parts = self
            .construction()
            .map_or(Vec::new(), |it| it.arguments().to_vec());
        let is_getter = |it: &&Term| {
            self.table.is_number(self.type_of(it))
                && matches!(it.arguments(), [only] if Some(self.type_of(only)) == self.own_type())
        };
        let getters = Vec::from_iter(
            bases
                .iter()
                .filter(is_getter)
                .filter(|_| !parts.is_empty())
                .cloned(),
        );
        let terms = laws
            .iter()
            .flat_map(Law::terms)
            .chain(&getters)
            .chain(&parts);
        let columns = self.evaluate(
            Vec::from_iter(BTreeSet::from_iter(terms.cloned())),
            MORE_CASES,
        )?;

        let mut reviewed = Reviewed::default();
        reviewed
            .breaches
            .extend(laws.iter().filter_map(|it| self.breach(it, &columns)));
        let is_breached = |it: &Law| {
            matches!(it.claim, Claim::Standard)
                && reviewed.breaches.iter().any(|breach| {
                    it.term
                        .call()
                        .is_some_and(|it| self.table.calls[it].function == breach.function)
                })
        };
        laws.retain(|it| {
            !is_breached(it) && (!matches!(it.claim, Claim::Standard) || bases.contains(&it.term))
        });
        laws.retain_mut(|law| {
            let (first, more) = (law.check(&self.columns), law.check(&columns));
            let Some((first, more)) = first.zip(more) else {
                return false;
            };
            law.fit = first.joined(more);
            more.is_informative() || !first.is_informative()
        });
        let is_given = |getter: &Term| {
            laws.iter()
                .any(|it| it.term == *getter && matches!(it.claim, Claim::Equal(_)))
        };
        let fitted = Vec::from_iter(
            getters
                .iter()
                .filter(|it| !is_given(it))
                .filter_map(|it| self.fitted(it, &parts, &columns)),
        );
        // Of laws that differ only in their ranges, the first has the widest.
        let mut patterns = HashSet::new();
        laws.sort_by_key(|it| {
            (
                !it.fit.is_total(),
                it.terms()
                    .flat_map(Term::variables)
                    .map(|it| self.variables[it].slot.1)
                    .max(),
            )
        });
        laws.retain(|it| patterns.insert(pattern(it)));
        reviewed.laws = ordered(self, [laws, fitted].concat());
        Ok(reviewed)
    }

    /// Returns the shortest case in which a standard law is false.
    fn breach(&self, law: &Law, more: &HashMap<Term, Column>) -> Option<Breach> {
        let call = &self.table.calls[law.term.call()?];
        let Role::Law(fault) = call.role else {
            return None;
        };
        let outcomes = self.columns[&law.term]
            .0
            .iter()
            .chain(more.get(&law.term).into_iter().flat_map(|it| &it.0));
        let failing = outcomes
            .enumerate()
            .filter(|it| *it.1 == Outcome::Number(0.0));
        let code = |(case, _)| {
            let value = |it: &Term| match it {
                Term::Variable(at) => {
                    Some(drawn_code(&self.variables[*at].values[case], self.table))
                }
                _ => None,
            };
            without_brackets(law.term.code(self.table, &value)).replace(UNWRAP, ".unwrap()")
        };
        let code = failing.map(code).min_by_key(String::len)?;
        let function = call.function.clone();
        Some(Breach {
            function,
            fault,
            code,
        })
    }

    /// Fits a formula in the constructor's arguments to what a getter gives.
    fn fitted(
        &self,
        getter: &Term,
        parts: &[Term],
        columns: &HashMap<Term, Column>,
    ) -> Option<Law> {
        let numbers = |term: &Term| {
            let number = |it: &Outcome| match *it {
                Outcome::Number(it) => it.is_finite().then_some(it),
                _ => Some(f64::NAN),
            };
            columns
                .get(term)?
                .0
                .iter()
                .map(number)
                .collect::<Option<Vec<f64>>>()
        };
        let named = |(at, part): (usize, &Term)| {
            let code = self.real(part, super::source::part("x", at, parts.len()));
            Some((
                code,
                numbers(part).filter(|_| self.table.is_number(self.type_of(part)))?,
            ))
        };
        let shape = self.table.shape(self.type_of(getter))?;
        let code = fitted(
            numbers(getter)?,
            parts.iter().enumerate().filter_map(named),
            shape,
        )?;
        let mut law = Law {
            term: getter.clone(),
            claim: Claim::Fitted(code),
            tolerance: 0.0,
            fit: Default::default(),
        };
        law.fit = law.check(columns).filter(|it| it.is_informative())?;
        Some(law)
    }
}

/// Returns a law's calls and variables, with the variables numbered as they come.
fn pattern(law: &Law) -> Vec<Term> {
    let mut variables = Vec::new();
    let mut token = |term: &Term| match term {
        Term::Apply(call, _) => Term::Apply(*call, Vec::new()),
        Term::Variable(at) => {
            variables.extend((!variables.contains(at)).then_some(*at));
            Term::Variable(variables.iter().position(|it| it == at).unwrap_or_default())
        }
        number => number.clone(),
    };
    law.terms().flat_map(Term::all).map(&mut token).collect()
}
