//! Finds the terms that are constant, or equal to an earlier term.

use morphrank_harness::terms::Outcome;

use super::{Discovery, ROUGH_TOLERANCE};
use crate::algebra::column::Fit;
use crate::algebra::law::{Claim, Law};
use crate::algebra::term::Term;
use crate::operation::Role;

impl Discovery<'_, '_> {
    /// Returns whether the term's outermost call gives varied values on its own.
    fn could_vary(&self, term: &Term) -> bool {
        let mut bases = self.bases.iter().filter(|it| it.call() == term.call());
        !self.bases.contains(term) && bases.any(|it| self.theory.columns[it].is_informative())
    }

    /// Adds the law that a term is a constant or an earlier term, or else keeps it as a new one.
    pub(super) fn classify(&mut self, term: &Term) {
        let (table, column) = (self.theory.table, &self.theory.columns[term]);
        if !column.is_often_defined() || !table.is_comparable(self.theory.type_of(term)) {
            return;
        }
        let is_standard = term
            .call()
            .is_some_and(|it| matches!(table.calls[it].role, Role::Law(_)));
        let claim = match is_standard {
            true => Some((Claim::Standard, 0.0)),
            false => self.constant(term).or_else(|| self.equal(term)),
        };
        let Some((claim, tolerance)) = claim else {
            return self.keep(term);
        };
        self.repeats.extend((!is_standard).then(|| term.clone()));
        let (term, fit) = (term.clone(), Fit::default());
        let law = Law {
            term,
            claim,
            tolerance,
            fit,
        };
        let fit = law.check(&self.theory.columns).unwrap_or_default();
        self.laws.push(Law { fit, ..law });
    }

    fn constant(&self, term: &Term) -> Option<(Claim, f64)> {
        let (column, tolerance) = (&self.theory.columns[term], self.tolerance(&[term]));
        let Outcome::Number(first) = *column
            .0
            .iter()
            .find(|it| matches!(it, Outcome::Number(_)))?
        else {
            return None;
        };
        // Any other number is likely to be an accident, such as the fixed point of a cosine.
        let value = (first * 4.0).round() / 4.0 + 0.0;
        column.fit(|_| Outcome::Number(value), tolerance)?;
        let is_float = self.theory.table.is_float(self.theory.type_of(term));
        let is_shifted = term.arguments().iter().any(|it| self.is_arithmetic(it));
        // A function that levels off does so at 0 or 1.
        let is_level = (is_shifted || self.is_far_fetched(term))
            && (!is_float && !self.is_bool(term) || is_float && [0.0, 1.0].contains(&value.abs()));
        let is_example = term.variables().next().is_none() && self.theory.own_type().is_none();
        let is_accident = is_level || is_example || self.meets_a_stranger(term);
        (value.abs() <= 4.0 && !is_accident && self.could_vary(term))
            .then_some((Claim::Constant(value), tolerance))
    }

    /// Returns whether a free function gets another's result and an unrelated value. If that gives a
    /// constant, the two have merely not met yet, as in searching a product for a drawn number.
    fn meets_a_stranger(&self, term: &Term) -> bool {
        let (results, plain): (Vec<_>, Vec<_>) =
            term.arguments().iter().partition(|it| it.call().is_some());
        let known = Vec::from_iter(results.iter().flat_map(|it| it.variables()));
        let mut others = plain.iter().flat_map(|it| it.variables());
        self.theory.own_type().is_none()
            && !known.is_empty()
            && others.any(|it| !known.contains(&it))
    }

    fn equal(&self, term: &Term) -> Option<(Claim, f64)> {
        let (columns, is_far_fetched) = (&self.theory.columns, self.is_far_fetched(term));
        let column = &columns[term];
        let is_informative = column.is_informative();
        let is_known = term.arguments().is_empty() || self.could_vary(term);
        if !is_informative && (self.is_scalar(term) || !is_known) {
            return None;
        }
        self.distinct
            .get(&self.group(term))?
            .iter()
            .find_map(|other| {
                let is_simple = other.arguments().is_empty();
                if !is_simple && (is_far_fetched || !is_informative) {
                    return None;
                }
                // Two longer terms with few values mostly agree by chance, or for a dull reason.
                if self.is_bool(term)
                    && !is_simple
                    && !self.bases.contains(other)
                    && !self.theory.is_container()
                {
                    return None;
                }
                let theirs = &columns[other];
                column.fit(|at| theirs.0[at], ROUGH_TOLERANCE)?;
                let tolerance = self.tolerance(&[term, other]);
                let fit = column.fit(|at| theirs.0[at], tolerance)?;
                let is_constant = is_simple && other.call().is_some();
                (fit.is_informative() || is_constant)
                    .then(|| (Claim::Equal(other.clone()), tolerance))
            })
    }
}
