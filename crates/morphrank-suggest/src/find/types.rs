//! Reads Rust types as shapes. A wrong guess costs only its function: rustc has the last word.

use std::collections::HashMap;

use syn::{
    Expr, GenericArgument, Generics, Lit, PathArguments, PathSegment, Type, TypeParamBound,
    WherePredicate,
};

use crate::function::Shape;

/// The depth is limited, because aliases can refer to themselves.
const MAX_DEPTH: usize = 16;
const MAX_ARRAY_LENGTH: usize = 64;
pub(super) const MAX_PARTS: usize = 6;

/// This knows what the names in one signature mean.
pub(super) struct Names<'a> {
    pub aliases: &'a HashMap<String, &'a Type>,
    pub generics: Vec<&'a Generics>,
    pub owner: Option<&'a Type>,
}

pub(super) fn last_segment(written: &Type) -> Option<&PathSegment> {
    match written {
        Type::Path(it) => it.path.segments.last(),
        _ => None,
    }
}

/// Returns the `T` of `Vec<T>` or of `Iterator<Item = T>`.
pub(super) fn first_argument(segment: &PathSegment) -> Option<&Type> {
    let PathArguments::AngleBracketed(arguments) = &segment.arguments else {
        return None;
    };
    arguments.args.iter().find_map(|it| match it {
        GenericArgument::Type(it) => Some(it),
        GenericArgument::AssocType(it) => Some(&it.ty),
        _ => None,
    })
}

pub(super) fn traits<'t>(
    bounds: impl IntoIterator<Item = &'t TypeParamBound>,
) -> Vec<&'t PathSegment> {
    let last = |bound: &'t TypeParamBound| match bound {
        TypeParamBound::Trait(it) => it.path.segments.last(),
        _ => None,
    };
    bounds.into_iter().filter_map(last).collect()
}

impl<'a> Names<'a> {
    /// Returns the type with its brackets, aliases and `Self` resolved.
    pub fn resolved(&self, written: &'a Type) -> &'a Type {
        let step = |written: &&'a Type| match written {
            Type::Paren(it) => Some(&*it.elem),
            Type::Group(it) => Some(&*it.elem),
            _ => match last_segment(written)?.ident.to_string().as_str() {
                "Self" => self.owner,
                "Result" => None,
                name => self.aliases.get(name).copied(),
            },
        };
        let steps = std::iter::successors(Some(written), step);
        steps.take(MAX_DEPTH).last().unwrap_or(written)
    }

    /// Returns the traits of an `impl Trait` or of a type parameter.
    pub fn bounds(&self, written: &'a Type) -> Option<Vec<&'a PathSegment>> {
        let name = match written {
            Type::ImplTrait(it) => return Some(traits(&it.bounds)),
            Type::Path(it) => it.path.get_ident()?,
            _ => return None,
        };
        let mut parameters = self.generics.iter().flat_map(|it| it.type_params());
        let mut found = traits(&parameters.find(|it| it.ident == *name)?.bounds);
        let clauses = self.generics.iter().flat_map(|it| &it.where_clause);
        for predicate in clauses.flat_map(|it| &it.predicates) {
            if let WherePredicate::Type(it) = predicate
                && last_segment(&it.bounded_ty).is_some_and(|it| it.ident == *name)
            {
                found.extend(traits(&it.bounds));
            }
        }
        Some(found)
    }

    /// Returns whether there is a clause such as `&'a T: IntoIterator`.
    fn is_collection(&self, written: &Type) -> bool {
        let name = |it: &Type| last_segment(it).map(|it| it.ident.clone());
        let clauses = self.generics.iter().flat_map(|it| &it.where_clause);
        clauses.flat_map(|it| &it.predicates).any(|it| {
            matches!(it, WherePredicate::Type(it)
                if matches!(&it.bounded_ty, Type::Reference(to) if name(&to.elem) == name(written))
                && traits(&it.bounds).iter().any(|it| it.ident == "IntoIterator"))
        })
    }

    /// Returns the type of an iterator's items.
    pub fn iterated(&self, written: &'a Type) -> Option<&'a Type> {
        let is_iterator = |it: &&PathSegment| it.ident.to_string().ends_with("Iterator");
        let mut iterators = self.bounds(written)?.into_iter().filter(is_iterator);
        iterators
            .find_map(first_argument)
            .map(|it| self.resolved(it))
    }

    /// Returns the shape of a type that can be passed as it is.
    pub fn owned(&self, written: &'a Type) -> Option<Shape> {
        self.shape(written, false, MAX_DEPTH)
    }

    /// Returns the shape that owns what a reference to this type sees.
    pub fn borrowed(&self, written: &'a Type) -> Option<Shape> {
        self.shape(written, true, MAX_DEPTH)
    }

    fn shape(&self, written: &'a Type, is_borrowed: bool, depth: usize) -> Option<Shape> {
        let (written, depth) = (self.resolved(written), depth.checked_sub(1)?);
        let inner = |it: &'a Type| self.shape(it, false, depth);
        if self.is_collection(written) {
            return Some(Shape::list(Shape::Integer("i32")));
        }
        if let Some(bounds) = self.bounds(written) {
            return self.satisfying(&bounds, depth);
        }
        match written {
            Type::Slice(it) if is_borrowed => inner(&it.elem).map(Shape::list),
            Type::Array(it) => {
                let Expr::Lit(syn::ExprLit {
                    lit: Lit::Int(length),
                    ..
                }) = &it.len
                else {
                    return None;
                };
                let length = length.base10_parse().ok()?;
                let shape = Shape::Array(Box::new(inner(&it.elem)?), length);
                (1..=MAX_ARRAY_LENGTH).contains(&length).then_some(shape)
            }
            Type::Tuple(it) if (2..=MAX_PARTS).contains(&it.elems.len()) => {
                let parts = it.elems.iter().map(inner);
                parts.collect::<Option<_>>().map(Shape::Tuple)
            }
            _ => {
                let segment = last_segment(written)?;
                let argument = || inner(first_argument(segment)?).map(Box::new);
                match segment.ident.to_string().as_str() {
                    "str" if is_borrowed => Some(Shape::Text),
                    "Vec" => argument().map(Shape::List),
                    "Option" => argument().map(Shape::Optional),
                    "Owned" => self.shape(self.owner?, true, depth),
                    name => Shape::named(name),
                }
            }
        }
    }

    /// Picks a likely type with these traits.
    fn satisfying(&self, bounds: &[&'a PathSegment], depth: usize) -> Option<Shape> {
        let mut shape = Shape::Integer("i32");
        for bound in bounds {
            match bound.ident.to_string().as_str() {
                "AsRef" | "Borrow" | "Into" => {
                    return self.shape(first_argument(bound)?, true, depth);
                }
                "ToString" | "Display" if bounds.len() == 1 => return Some(Shape::Text),
                "Float" | "FloatCore" | "Real" => shape = Shape::Float("f64"),
                "Unsigned" => shape = Shape::Integer("u32"),
                "Fn" | "FnMut" | "FnOnce" | "Read" | "BufRead" | "Write" | "Rng" => return None,
                name if name.ends_with("Iterator") => return None,
                _ => {}
            }
        }
        Some(shape)
    }
}
