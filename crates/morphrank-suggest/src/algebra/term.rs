//! A term is an expression made of the table's calls.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use morphrank_harness::data::Data;

use super::span::literal;
use super::table::{Call, Table, TypeId};
use crate::operation::{Role, fill, without_brackets};

/// These may be periods or centres of symmetry, whatever the code mentions.
pub(super) const ANGLES: [(f64, &str); 3] = [(PI, "PI"), (TAU, "TAU"), (FRAC_PI_2, "FRAC_PI_2")];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Term {
    Variable(usize),
    /// This holds the bits of an `f64`.
    Number(TypeId, u64),
    Apply(usize, Vec<Term>),
}

/// Returns the term that the program reads for this call.
pub(super) fn applied(call: usize, arguments: impl IntoIterator<Item = Data>) -> Data {
    Data::List(
        [Data::Integer(call as i128)]
            .into_iter()
            .chain(arguments)
            .collect(),
    )
}

/// Returns the code of a term that a source drew.
pub(super) fn drawn_code(term: &Data, table: &Table) -> String {
    let (call, arguments) = (
        &table.calls[term.items()[0].real() as usize],
        &term.items()[1..],
    );
    let arguments = match &call.role {
        Role::Literal(shape) => return literal(&arguments[0], shape),
        _ => Vec::from_iter(arguments.iter().map(|it| drawn_code(it, table))),
    };
    call_code(call, &arguments)
}

fn call_code(call: &Call, arguments: &[String]) -> String {
    let code = fill(&call.template, arguments);
    // A sequence of changes reads better as one block.
    let first = arguments
        .first()
        .filter(|it| it.starts_with("{ let mut it") && call.role == Role::Change);
    match first.and_then(|it| it.strip_suffix(" it }")) {
        Some(inner) => code.replacen(&format!("{{ let mut it = {};", arguments[0]), inner, 1),
        None => code,
    }
}

impl Term {
    pub fn number(id: TypeId, value: f64) -> Self {
        Self::Number(id, value.to_bits())
    }

    pub fn call(&self) -> Option<usize> {
        match self {
            Self::Apply(call, _) => Some(*call),
            _ => None,
        }
    }

    pub fn arguments(&self) -> &[Self] {
        match self {
            Self::Apply(_, arguments) => arguments,
            _ => &[],
        }
    }

    /// Returns the term with another argument at this position.
    pub fn with(&self, at: usize, argument: Self) -> Self {
        let mut changed = self.clone();
        if let Self::Apply(_, arguments) = &mut changed {
            arguments[at] = argument;
        }
        changed
    }

    /// Returns this term and all that are inside it, the outer ones first.
    pub fn all(&self) -> Vec<&Self> {
        let inner = self.arguments().iter().flat_map(Self::all);
        [self].into_iter().chain(inner).collect()
    }

    pub fn variables(&self) -> impl Iterator<Item = usize> {
        self.all().into_iter().filter_map(|it| match it {
            Self::Variable(at) => Some(*at),
            _ => None,
        })
    }

    pub fn calls(&self) -> impl Iterator<Item = usize> {
        self.all().into_iter().filter_map(Self::call)
    }

    pub fn data(&self, table: &Table) -> Data {
        match self {
            Self::Variable(at) => Data::Integer(*at as i128),
            Self::Number(id, bits) => {
                let (call, _) = table.types[*id]
                    .literal
                    .as_ref()
                    .expect("a number is plain");
                applied(*call, [Data::Float(f64::from_bits(*bits))])
            }
            Self::Apply(call, arguments) => {
                applied(*call, arguments.iter().map(|it| it.data(table)))
            }
        }
    }

    /// `named` gives the code of each variable, and may give that of other terms.
    pub fn code(&self, table: &Table, named: &dyn Fn(&Self) -> Option<String>) -> String {
        named(self).unwrap_or_else(|| match *self {
            Self::Variable(_) => String::new(),
            Self::Number(id, bits) => {
                let (value, shape) = (
                    f64::from_bits(bits),
                    table.shape(id).expect("a number is plain"),
                );
                match ANGLES.iter().find(|it| it.0 == value) {
                    Some((_, name)) => format!("std::{shape}::consts::{name}"),
                    None if shape.to_string() == "f64" => format!("{value:?}"),
                    None => format!("{value}{shape}"),
                }
            }
            Self::Apply(call, ref arguments) => {
                let template = &table.calls[call].template;
                let argument = |(at, it): (usize, &Self)| {
                    // An argument that stands alone between commas needs no brackets.
                    let places = [
                        ("(", ")"),
                        ("(", ","),
                        (", ", ")"),
                        (", ", ","),
                        ("= ", ";"),
                    ];
                    let is_alone = places
                        .iter()
                        .any(|(before, after)| template.contains(&format!("{before}${at}{after}")));
                    let is_once = template.matches(&format!("${at}")).count() == 1;
                    let code = it.code(table, named);
                    if is_alone && is_once {
                        without_brackets(code)
                    } else {
                        code
                    }
                };
                call_code(
                    &table.calls[call],
                    &Vec::from_iter(arguments.iter().enumerate().map(argument)),
                )
            }
        })
    }

    /// Returns words for the name of a law.
    pub fn words(&self, table: &Table) -> Option<String> {
        let inner = self.arguments().iter().find_map(|it| it.words(table));
        let own = Some(&table.calls[self.call()?]).filter(|it| !it.word.is_empty())?;
        Some(match (inner, &own.role) {
            (Some(inner), Role::Call | Role::Change) => format!("{}_of_{inner}", own.word),
            _ => own.word.clone(),
        })
    }
}
