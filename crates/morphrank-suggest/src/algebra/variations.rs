//! Lists the terms that are one call on changed arguments: exchanged, constant, or computed.

use super::span::Width;
use super::table::TypeId;
use super::term::{ANGLES, Term};
use super::theory::Theory;
use crate::operation::{Role, SEEDED};

/// A slope is measured over this distance, which is less than that between any two drawn numbers.
pub(super) const STEP: f64 = 0.0002;
const MAX_CONSTANTS: usize = 8;

impl Theory<'_> {
    pub fn computed(&self, left: &Term, sign: char, right: &Term) -> Option<Term> {
        let call = self.table.arithmetic(sign, self.type_of(left))?;
        Some(Term::Apply(call, vec![left.clone(), right.clone()]))
    }

    /// Returns the variable that comes `steps` after this one among those alike.
    pub fn later(&mut self, variable: &Term, steps: usize) -> Option<Term> {
        let (id, width, count) = self.slot(variable)?;
        self.variable((id, width, count + steps))
    }

    /// Returns the constants of a type. Of those that are known to be equal, it gives the first.
    pub fn constants(&self, id: TypeId) -> Vec<Term> {
        if self.table.is_number(id) {
            return vec![Term::number(id, 0.0), Term::number(id, 1.0)];
        }
        // A container's constants are all empty.
        let is_container = self.is_container() && Some(id) == self.own_type();
        let mut found: Vec<Term> = Vec::new();
        for (call, _) in self
            .table
            .makers(id)
            .filter(|(_, it)| it.inputs.is_empty() && self.table.is_own(id))
        {
            let term = Term::Apply(call, Vec::new());
            let value = |it: &Term| Some(self.columns.get(it)?.0[0]);
            let is_new = value(&term).is_none() || found.iter().all(|it| value(it) != value(&term));
            found.extend(is_new.then_some(term));
        }
        found.truncate(if is_container { 1 } else { MAX_CONSTANTS });
        found
    }

    pub fn variations(&mut self, base: &Term, is_widest: bool) -> Vec<Term> {
        let (table, arguments) = (self.table, base.arguments());
        let call = &table.calls[base.call().expect("a base is a call")];
        let mut found = Vec::new();
        // What one seed gives is an accident.
        if call.template.contains(SEEDED) {
            return found;
        }
        for (at, argument) in arguments.iter().enumerate() {
            let id = self.type_of(argument);
            let alike = Vec::from_iter(
                (0..arguments.len()).filter(|&it| it != at && self.type_of(&arguments[it]) == id),
            );
            for &other in alike.iter().filter(|it| **it > at) {
                let twice = base.with(other, argument.clone());
                found.extend([twice.with(at, arguments[other].clone()), twice]);
            }
            if matches!(call.role, Role::Law(_)) {
                continue;
            }
            if is_widest && (arguments.len() > 1 || table.is_own(id)) {
                found.extend(self.constants(id).into_iter().map(|it| base.with(at, it)));
            }
            if table.is_number(id) && !self.is_container() {
                let others = Vec::from_iter(alike.iter().map(|&it| &arguments[it]));
                found.extend(
                    self.edits(argument, &others, &call.constants)
                        .into_iter()
                        .map(|it| base.with(at, it)),
                );
                found.extend(self.reflection(base, at, &alike));
            }
        }
        found
    }

    /// Returns the base on the next variable, so that a law can speak of two values.
    pub fn renamed(&mut self, base: &Term) -> Option<Term> {
        let first = base.arguments().first()?;
        let is_alone = base.arguments()[1..]
            .iter()
            .all(|it| self.slot(it) != self.slot(first).map(|it| (it.0, it.1, 1)));
        let other = self.later(first, 1).filter(|_| is_alone)?;
        Some(base.with(0, other))
    }

    fn edits(&mut self, number: &Term, others: &[&Term], constants: &[f64]) -> Vec<Term> {
        let (id, other) = (self.type_of(number), self.later(number, 1));
        let (is_float, n) = (self.table.is_float(id), |it: f64| Term::number(id, it));
        let is_signed = self
            .table
            .shape(id)
            .and_then(|it| it.bounds())
            .is_none_or(|it| it.0 < 0);
        let mut all = vec![(number.clone(), '+', n(1.0))];
        all.extend(is_signed.then(|| (n(0.0), '-', number.clone())));
        if is_float {
            all.push((n(1.0), '-', number.clone()));
            all.extend([STEP, STEP / 2.0].map(|it| (number.clone(), '+', n(it))));
        }
        if self.own_type().is_none() {
            all.push((n(2.0), '*', number.clone()));
            all.extend(is_float.then(|| (n(1.0), '/', number.clone())));
            for other in others
                .iter()
                .copied()
                .chain(other.iter().filter(|_| others.is_empty()))
            {
                all.extend(['+', '*'].map(|sign| (number.clone(), sign, other.clone())));
            }
            let angles = ANGLES.iter().map(|it| it.0).filter(|_| is_float);
            let most = self
                .table
                .shape(id)
                .and_then(|it| it.bounds())
                .map_or(f64::MAX, |it| it.1 as f64);
            for constant in angles.chain(constants.iter().copied().filter(|it| *it <= most)) {
                all.push((number.clone(), '+', n(constant)));
                all.extend(is_signed.then(|| (n(constant), '-', number.clone())));
            }
        }
        all.iter()
            .filter_map(|(left, sign, right)| self.computed(left, *sign, right))
            .collect()
    }

    /// Returns the call on `1 - x`, with the two other numbers exchanged.
    fn reflection(&self, base: &Term, at: usize, alike: &[usize]) -> Option<Term> {
        let (arguments, &[first, second]) = (base.arguments(), alike) else {
            return None;
        };
        let id = Some(self.type_of(&arguments[at])).filter(|&it| self.table.is_float(it))?;
        let mirrored = self.computed(&Term::number(id, 1.0), '-', &arguments[at])?;
        let swapped = base
            .with(first, arguments[second].clone())
            .with(second, arguments[first].clone());
        Some(swapped.with(at, mirrored))
    }

    /// Returns the base on a value whose constructor gets scaled or shifted numbers. The base's own
    /// numbers are changed alike.
    pub fn reconstructions(&mut self, base: &Term) -> Vec<Term> {
        let (Some(made), Some(first)) = (self.construction(), base.arguments().first()) else {
            return Vec::new();
        };
        let floats = |term: &Term| {
            Vec::from_iter(
                (0..term.arguments().len())
                    .filter(|&at| self.table.is_float(self.type_of(&term.arguments()[at]))),
            )
        };
        let (parts, own) = (floats(&made), floats(base));
        let Some(&part) = parts
            .first()
            .filter(|_| self.type_of(first) == self.type_of(&made))
        else {
            return Vec::new();
        };
        let by = self.variable((self.type_of(&made.arguments()[part]), Width::Small, 1));
        let edit = |term: &Term, places: &[usize], sign: char| {
            places.iter().try_fold(term.clone(), |term, &at| {
                let (number, by) = (&term.arguments()[at], by.as_ref()?);
                let edited = self
                    .computed(number, sign, by)
                    .filter(|_| self.type_of(number) == self.type_of(by))?;
                Some(term.with(at, edited))
            })
        };
        let mut found = Vec::new();
        for places in parts.chunks(1).chain([&parts[..]]) {
            for (inner, outer) in [('*', '*'), ('+', '+'), ('/', '*')] {
                let pair = edit(&made, places, inner).zip(edit(base, &own, outer));
                found.extend(pair.map(|(made, base)| base.with(0, made)));
            }
        }
        found
    }
}
