//! Writes the laws of a theory as subjects and relations.

use std::collections::{BTreeMap, BTreeSet};

use morphrank_harness::terms::Comparison;

use super::formulas::NOT;
use super::law::{Claim, Law};
use super::source::{part, strategies};
use super::span::Width;
use super::term::Term;
use super::theory::Theory;
use crate::explore::Candidate;
use crate::function::Shape;
use crate::operation::{UNWRAP, fill, without_brackets};
use crate::written::Head;

/// A law whose error stays below this is written with `close`.
const EXACT: f64 = 1e-12;
/// Another is given a tolerance at least this many times its largest error so far.
const MARGIN: f64 = 100.0;
const LEAST_TOLERANCE: f64 = 1e-7;

/// Holds a subject, and its relations with their places in the queue.
pub(super) struct Written {
    pub topic: String,
    pub head: Head,
    pub relations: Vec<(f64, Candidate)>,
}

impl Theory<'_> {
    pub fn written(&self, laws: &[(f64, Law)], bases: &[Term]) -> Vec<Written> {
        let mut by_subject: BTreeMap<Option<&Term>, Vec<(f64, Candidate)>> = BTreeMap::new();
        for (place, law) in laws {
            let subject = self.base_of(law, bases);
            if subject.is_some() || self.own_type().is_some() {
                let own = by_subject.entry(subject).or_default();
                own.push((*place, self.relation(law, subject)));
            }
        }
        let written = |(call, relations)| {
            Some(Written {
                topic: self.topic(call)?,
                head: self.head(call)?,
                relations,
            })
        };
        by_subject.into_iter().filter_map(written).collect()
    }

    /// A law of free functions has as its subject a base that does not panic: the one that shares
    /// most with it.
    fn base_of<'b>(&self, law: &Law, bases: &'b [Term]) -> Option<&'b Term> {
        let terms = Vec::from_iter(law.terms().flat_map(Term::all));
        let suits = |base: &&Term| {
            let is_called = terms.iter().any(|it| it.call() == base.call());
            is_called && !base.arguments().is_empty() && !self.columns[*base].panics()
        };
        let shared = |base: &&Term| {
            let variables = base.arguments().iter().filter(|it| terms.contains(it));
            (terms.contains(base), variables.count())
        };
        let all = bases.iter().filter(|_| self.own_type().is_none());
        all.rev().filter(suits).max_by_key(shared)
    }

    fn topic(&self, call: Option<&Term>) -> Option<String> {
        match call {
            Some(call) => Some(self.table.calls[call.call()?].function.clone()),
            None => self.table.types[self.own_type()?].word.clone(),
        }
    }

    fn head(&self, call: Option<&Term>) -> Option<Head> {
        let table = self.table;
        let (name, input, code) = match (call, &self.plan.own) {
            (Some(call), _) => {
                let own = Vec::from_iter(call.variables());
                let code = call.code(table, &|it| self.variable_code(it, &own, &[]));
                let input = strategies(
                    own.iter()
                        .map(|&it| self.variables[it].source.strategy(table)),
                );
                (
                    format!("{}-laws", table.calls[call.call()?].word),
                    input,
                    code.replace(UNWRAP, ""),
                )
            }
            (None, own) => {
                let source = &own.as_ref()?.1;
                (
                    self.plan.name.clone(),
                    source.strategy(table),
                    source.value("x", table),
                )
            }
        };
        Some(Head {
            name,
            note: String::new(),
            input,
            call: without_brackets(code),
        })
    }

    /// `own` are the variables in `x`, and `others` those in `p`.
    fn variable_code(&self, term: &Term, own: &[usize], others: &[usize]) -> Option<String> {
        let Term::Variable(at) = term else {
            return None;
        };
        let variable = &self.variables[*at];
        if let Some(number) = variable.part {
            return Some(part(
                "x",
                number,
                self.variables.iter().filter(|it| it.part.is_some()).count(),
            ));
        }
        let within = |whole, all: &[usize]| {
            Some(part(whole, all.iter().position(|it| it == at)?, all.len()))
        };
        let data = within("x", own).or(within("p", others))?;
        Some(match self.own_type() == Some(variable.slot.0) {
            true => format!("subject({data})"),
            false => variable.source.value(&data, self.table),
        })
    }

    fn relation(&self, law: &Law, subject: Option<&Term>) -> Candidate {
        let table = self.table;
        let first = |at: &usize| {
            self.variables[*at].part.is_none()
                && Some(self.variables[*at].slot) == self.own_type().map(|it| (it, Width::Small, 0))
        };
        let own = match subject {
            Some(call) => Vec::from_iter(call.variables()),
            None => (0..self.variables.len()).filter(first).collect(),
        };
        let used = BTreeSet::from_iter(law.terms().flat_map(Term::variables));
        let others = Vec::from_iter(
            used.into_iter()
                .filter(|it| !own.contains(it) && self.variables[*it].part.is_none()),
        );
        let is_output = |it: &Term| {
            let is_plain = it.call().is_some_and(|it| {
                table.shape(table.calls[it].output).is_some()
                    && !table.calls[it].template.contains(UNWRAP)
            });
            Some(it) == subject && is_plain
        };
        let named = |it: &Term| match is_output(it) {
            true => Some("y".to_owned()),
            false => self.variable_code(it, &own, &others),
        };
        let claim = self.claim_code(law, &|it| it.code(table, &named));
        // A block at the start would be read as a statement.
        let claim = if claim.starts_with('{') && law.fit.is_total() {
            format!("({claim})")
        } else {
            claim
        };
        let holds = match (law.fit.panics, law.fit.is_refused) {
            (true, _) => format!("where_defined(|| Some({}))", claim.replace(UNWRAP, "?")),
            (_, true) => format!("unless_refused(|| Some({}))", claim.replace(UNWRAP, "?")),
            // A value that is used twice is made twice, since it may not be `Clone`.
            _ if claim.matches("subject(x)").count() == 1 => claim.replace("subject(x)", "y"),
            _ => claim,
        };
        let makers = self.plan.own.iter().flat_map(|it| it.1.calls());
        let calls = law
            .terms()
            .flat_map(Term::calls)
            .chain(makers)
            .map(|it| &table.calls[it].function);
        let sources = others
            .iter()
            .map(|&it| self.variables[it].source.strategy(table));
        Candidate {
            name: self.name(law),
            param: (!others.is_empty()).then(|| strategies(sources)),
            holds: holds.replace(UNWRAP, ".unwrap()"),
            functions: BTreeSet::from_iter(calls.filter(|it| !it.is_empty()).cloned()),
            ..Candidate::default()
        }
    }

    /// Returns `code`, which is that of `term`, as an `f64`.
    pub fn real(&self, term: &Term, code: String) -> String {
        match self.table.shape(self.type_of(term)) {
            Some(Shape::Float("f64") | Shape::Bool) => code,
            _ => format!("{code}.real()"),
        }
    }

    fn claim_code(&self, law: &Law, code: &dyn Fn(&Term) -> String) -> String {
        let (id, own) = (self.type_of(&law.term), code(&law.term));
        let is_bool = self.table.shape(id) == Some(&Shape::Bool);
        let close = |left: String, right: String| {
            let sides = format!("{}, {}", without_brackets(left), without_brackets(right));
            if law.fit.error <= EXACT {
                return format!("close({sides})");
            }
            let tolerance = (law.fit.error * MARGIN).max(LEAST_TOLERANCE).log10().ceil();
            format!("close_within({sides}, 1e{tolerance}, 1e{tolerance})")
        };
        let equal = |left: &str, right: String| format!("{left} == {right}");
        let real = |term: &Term| self.real(term, code(term));
        match &law.claim {
            Claim::Standard => without_brackets(own),
            Claim::Constant(0.0) if is_bool => format!("!{own}"),

            Claim::Constant(_) if is_bool => without_brackets(own),
            Claim::Constant(value) if self.table.is_float(id) => close(own, format!("{value:?}")),
            Claim::Constant(value) => equal(&own, value.to_string()),
            Claim::Fitted(claim) => fill(claim, &[real(&law.term)]),
            Claim::Formula(formula, operands) => {
                let value = fill(formula.code, &Vec::from_iter(operands.iter().map(real)));
                match is_bool {
                    true if std::ptr::eq(*formula, &NOT) => equal(&own, value),
                    true => equal(&own, format!("({value})")),
                    false => close(real(&law.term), value),
                }
            }
            Claim::Equal(other) if self.type_of(other) != id => close(real(&law.term), real(other)),
            Claim::Equal(other) => match self.table.types[id].comparison {
                Some(Comparison::Text) if self.table.shape(id).is_none() => {
                    close(format!("shown(&{own})"), format!("shown(&{})", code(other)))
                }
                Some(Comparison::Equal) => equal(&own, code(other)),
                _ if law.tolerance == 0.0 || is_bool => equal(&own, code(other)),
                _ => close(own, code(other)),
            },
        }
    }

    fn name(&self, law: &Law) -> String {
        let words = |term: &Term| term.words(self.table).unwrap_or("its_input".to_owned());
        let (own, calls) = (words(&law.term), |it: &Term| {
            BTreeSet::from_iter(it.calls())
        });
        match &law.claim {
            Claim::Standard => own,
            Claim::Constant(_) => format!("{own}_is_known"),
            Claim::Fitted(_) => format!("{own}_formula"),
            Claim::Formula(formula, operands) => {
                format!("{own}_{}_{}", formula.word, words(&operands[0]))
            }
            Claim::Equal(other)
                if calls(other) == calls(&law.term)
                    && calls(other).len() > 1
                    && other.call() != law.term.call() =>
            {
                format!("{own}_in_either_order")
            }
            Claim::Equal(other)
                if words(other) == own
                    && other.arguments().iter().rev().eq(law.term.arguments()) =>
            {
                format!("{own}_commutes")
            }
            Claim::Equal(other) => format!("{own}_is_{}", words(other)),
        }
    }
}
