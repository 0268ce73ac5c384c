//! Writes the call of a function. Where syntax does not settle an argument's type, rustc infers it.

use syn::{FnArg, Pat, PathArguments, PathSegment, ReceiverKind, ReturnType, Signature, Type};

use super::Reader;
use super::instances::{Instance, type_arguments};
use crate::find::names_a_place;
use crate::find::scope::Meaning;
use crate::find::types::{MAX_PARTS, Names, first_argument, last_segment, traits};
use crate::operation::SEEDED;

/// An iterator whose items are not spelled out is tried with each of these.
const ITEMS: [&str; GUESSES] = ["(u32, u32)", "f64", "i32", "(i32, i32)"];
/// These traits of `rand` get a generator whose seed is an input.
const RANDOM: [&str; 3] = ["Rng", "RngCore", "RngExt"];
/// An open type parameter is filled in this many ways.
pub(super) const GUESSES: usize = 4;

pub(super) struct Arguments<'a> {
    pub reader: &'a Reader<'a>,
    pub module: &'a [String],
    pub names: Names<'a>,
    /// The function belongs to this type.
    pub owner: Option<&'a Instance>,
    /// These parameters of the `impl` or the trait are settled, each with its code.
    pub settled: Vec<(String, String)>,
    /// This type stands for a parameter that must have one of the crate's traits.
    pub implementor: Option<&'a Instance>,
    pub guess: usize,
    pub types: Vec<String>,
    /// A text among the arguments is named like a path or an address.
    pub takes_place: bool,
}

impl<'a> Arguments<'a> {
    /// Returns the code of each argument, or `None` if there are too many.
    pub fn of(&mut self, signature: &'a Signature) -> Option<Vec<String>> {
        let mut codes = Vec::new();
        for argument in &signature.inputs {
            codes.push(match argument {
                FnArg::Typed(it) => {
                    let (before, code) = (self.types.len(), self.pass(&it.ty));
                    self.takes_place |= self.types[before..].iter().any(|it| it.contains("String"))
                        && matches!(&*it.pat, Pat::Ident(it) if names_a_place(&it.ident.to_string()));
                    code
                }
                FnArg::Receiver(it) => match &it.kind {
                    ReceiverKind::Reference(_, _, mutability) => {
                        self.lend(self.names.owner?, mutability.is_some())
                    }
                    _ => self.pass(self.names.owner?),
                },
            });
        }
        (self.types.len() <= MAX_PARTS).then_some(codes)
    }

    fn take(&mut self, annotation: impl Into<String>) -> String {
        self.types.push(annotation.into());
        format!("${}", self.types.len() - 1)
    }

    fn settled(&self, written: &Type) -> Option<&str> {
        let Type::Path(it) = written else {
            return None;
        };
        let name = it.path.get_ident()?;
        Some(&self.settled.iter().find(|it| *name == it.0)?.1)
    }

    /// Returns what `Self` stands for, and any other type as it is.
    fn without_self(&self, written: &'a Type) -> &'a Type {
        match (written, self.names.owner) {
            (Type::Path(it), Some(owner)) if it.path.is_ident("Self") => owner,
            _ => written,
        }
    }

    pub fn is_owner(&self, written: &'a Type) -> bool {
        let written = self.without_self(written);
        let is_self = |it: &Type| std::ptr::eq(super::instances::without_reference(it), written);
        self.owner.is_some_and(|owner| {
            let place = self.reader.index.scopes.place(self.module, written);
            self.names.owner.is_some_and(is_self) || place.as_ref() == Some(&owner.place)
        })
    }

    pub fn annotation(&self, written: &'a Type) -> String {
        let written = self.without_self(written);
        if let Some(owner) = self.owner.filter(|_| self.is_owner(written)) {
            return owner.code();
        }
        if let Some(code) = self.settled(written) {
            return code.to_owned();
        }
        let segment = last_segment(written);
        let arguments = type_arguments(segment);
        let inner = || Vec::from_iter(arguments.iter().map(|it| self.annotation(it))).join(", ");
        let place = self.reader.index.scopes.place(self.module, written);
        let own = place.and_then(|it| self.reader.instances.get(&it));
        match (written, segment.map(|it| it.ident.to_string()).as_deref()) {
            (Type::Tuple(it), _) if it.elems.len() > 1 => {
                let parts = it.elems.iter().map(|it| self.annotation(it));
                format!("({})", Vec::from_iter(parts).join(", "))
            }
            (Type::Slice(it), _) => format!("Vec<{}>", self.annotation(&it.elem)),
            _ if let Some(own) = own => match self.owner {
                // The arguments follow from the owner's.
                Some(_) if !arguments.is_empty() => "_".to_owned(),
                _ => own[self.guess % own.len()].code(),
            },
            (_, Some(name @ ("Vec" | "Option"))) => format!("{name}<{}>", inner()),
            (_, Some(name @ ("Range" | "RangeInclusive"))) => {
                format!("std::ops::{name}<{}>", inner())
            }
            // An alias with arguments may stand for any of them.
            _ if !arguments.is_empty() => "_".to_owned(),
            _ => (self.names.borrowed(written)).map_or("_".to_owned(), |it| it.to_string()),
        }
    }

    fn lend(&mut self, written: &'a Type, is_mutable: bool) -> String {
        let code = match last_segment(written) {
            Some(it) if it.ident == "str" => format!("*{}", self.take("String")),
            _ => self.pass(written),
        };
        // The block makes a copy, so that the variable keeps its value.
        match is_mutable {
            true => format!("&mut {{ {code} }}"),
            false => format!("&{code}"),
        }
    }

    fn pass(&mut self, written: &'a Type) -> String {
        let written = self.without_self(written);
        if let Type::Reference(it) = written {
            return self.lend(&it.elem, it.mutability.is_some());
        }
        if let Type::TraitObject(it) = written
            && let Some(code) = self.seeded(&traits(&it.bounds))
        {
            return code;
        }
        if self.settled(written).is_none()
            && !self.is_owner(written)
            && let Some(bounds) = self.names.bounds(written)
        {
            return self.open(written, &bounds);
        }
        let is_optional = last_segment(written).is_some_and(|it| it.ident == "Option");
        match self.annotation(written) {
            it if is_optional && (it.contains('_') || it.contains("::")) => "None".to_owned(),
            it => self.take(it),
        }
    }

    /// Returns whether the bound is a trait of the crate.
    pub fn is_own(&self, bound: &PathSegment) -> bool {
        let scopes = &self.reader.index.scopes;
        let meaning = scopes.meaning(self.module, &bound.ident.clone().into());
        matches!(meaning, Meaning::Own(_))
    }

    /// Gives a random generator, if the bounds ask for one.
    fn seeded(&mut self, bounds: &[&PathSegment]) -> Option<String> {
        let is_random = |it: &&&PathSegment| RANDOM.iter().any(|name| it.ident == name);
        bounds
            .iter()
            .find(is_random)
            .filter(|it| !self.is_own(it))?;
        let (kind, seed) = (["StdRng", "SmallRng"][self.guess % 2], self.take("u64"));
        Some(format!(
            "<rand::rngs::{kind} as rand::SeedableRng>::{SEEDED}({seed})"
        ))
    }

    /// Fills in a type parameter that the caller may choose.
    fn open(&mut self, written: &'a Type, bounds: &[&'a PathSegment]) -> String {
        let named = |end: &str| bounds.iter().find(|it| it.ident.to_string().ends_with(end));
        for bound in bounds {
            if let PathArguments::Parenthesized(it) = &bound.arguments {
                let result = match &it.output {
                    ReturnType::Default => "()",
                    ReturnType::Type(_, it) if self.annotation(it) == "bool" => "true",
                    ReturnType::Type(..) => ["1i32", "1.0f64"][self.guess / 2],
                };
                return format!("|{}| {result}", vec!["_"; it.inputs.len()].join(", "));
            }
        }
        if let Some(code) = self.seeded(bounds) {
            return code;
        }
        if let Some(iterator) = named("Iterator") {
            let (item, method) = match first_argument(iterator) {
                Some(Type::Reference(it)) => (self.annotation(&it.elem), "iter"),
                Some(item) => (self.annotation(item), "into_iter"),
                None => (ITEMS[self.guess].to_owned(), "into_iter"),
            };
            return format!("{}.{method}()", self.take(format!("Vec<{item}>")));
        }
        let has_own = bounds.iter().any(|it| self.is_own(it));
        if let Some(instance) = self
            .implementor
            .filter(|_| has_own && self.is_first(written))
        {
            return format!(
                "{}{}",
                ["&", ""][self.guess % 2],
                self.take(instance.code())
            );
        }
        let first = self.owner.and_then(|it| it.arguments.first()).cloned();
        let guessed = self.names.owned(written).map(|it| it.to_string());
        let guessed = guessed.filter(|it| it != "i32" || first.is_none());
        self.take(match self.guess {
            0 if named("RangeBounds").is_some() => "std::ops::Range<_>".to_owned(),
            0 => guessed.or(first).unwrap_or("_".to_owned()),
            1 | 2 if !has_own => "_".to_owned(),
            1 => "std::ops::Range<usize>".to_owned(),
            2 => "_".to_owned(),
            _ => "f64".to_owned(),
        })
    }

    /// Returns whether this parameter is the first to be passed, or has the same bounds as that.
    fn is_first(&self, written: &'a Type) -> bool {
        let bounds = self.names.bounds(written).unwrap_or_default();
        self.types.is_empty() || bounds.iter().filter(|it| self.is_own(it)).count() > 1
    }
}
