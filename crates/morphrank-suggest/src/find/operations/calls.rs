//! Makes the operations of one function, for each type on which it can be called.

use morphrank_mutate::tree::Function;
use syn::visit::Visit;
use syn::{FnArg, ImplItem, Item, Lit, ReceiverKind, ReturnType, Safety, Signature, Type};

use super::Reader;
use super::instances::{Block, Instance, type_arguments, without_reference};
use super::results::{View, views};
use super::signature::{Arguments, GUESSES};
use super::standard::is_covered;
use crate::find::TAKES_PLACE;
use crate::find::scope::Meaning;
use crate::find::types::{MAX_PARTS, Names, first_argument, last_segment};
use crate::operation::{Form, Operation, Operations, Role};

/// A function that is generic over the crate's traits is tried on this many types.
const MAX_IMPLEMENTORS: usize = 2;
const MAX_CONSTANTS: usize = 3;

/// This is a function, with the types that it is called on.
#[derive(Clone, Copy)]
struct Site<'a> {
    function: &'a Function<'a>,
    block: Option<&'a Block<'a>>,
    owner: Option<&'a Instance>,
    implementor: Option<&'a Instance>,
}

impl<'a> Reader<'a> {
    pub(super) fn add_function(
        &self,
        function: &Function<'a>,
        name: String,
        found: &mut Operations,
    ) {
        let is_wanted = self.choice.wants(&name);
        if !is_wanted && !is_constructor(function) {
            return;
        }
        match self.operations(function, &name) {
            Ok(operations) => {
                found.all.extend(operations);
                found.written.extend(is_wanted.then_some(name));
            }
            Err(reason) if is_wanted => found.skip(name, reason),
            Err(_) => {}
        }
    }

    /// An error completes a sentence that starts with "it".
    fn operations(&self, function: &Function<'a>, name: &str) -> Result<Vec<Operation>, String> {
        let signature = function.signature;
        if signature.asyncness.is_some() || matches!(signature.safety, Safety::Unsafe(_)) {
            return Err("is `async` or `unsafe`".to_owned());
        }
        let mut operations = Vec::new();
        let mut problem = "returns nothing to compare".to_owned();
        for block in self.blocks_with(function) {
            let site = Site {
                function,
                block,
                owner: None,
                implementor: None,
            };
            let place = block.and_then(|it| it.owner.as_ref());
            let sites = match place.map(|it| self.instances.get(it)) {
                Some(None) => {
                    problem =
                        "belongs to a type that borrows, is an error, or has effects".to_owned();
                    continue;
                }
                Some(Some(_)) if block.is_some_and(|it| self.is_standard(it, signature)) => {
                    return Ok(Vec::new());
                }
                Some(Some(all)) => Vec::from_iter(all.iter().map(|it| Site {
                    owner: Some(it),
                    ..site
                })),
                None => self.with_implementors(site),
            };
            for site in sites {
                operations.extend(self.at(site, name)?);
            }
        }
        match operations.is_empty() {
            true => Err(problem),
            false => Ok(operations),
        }
    }

    /// Returns the function's `impl`, or each that takes it from its trait.
    fn blocks_with(&self, function: &Function<'a>) -> Vec<Option<&Block<'a>>> {
        let Some(provider) = self.provider(function) else {
            let is_own =
                |it: &&Block<'_>| function.owner.is_some_and(|own| std::ptr::eq(own, it.item));
            return vec![self.blocks.iter().find(is_own)];
        };
        let is_own = |it: &ImplItem| matches!(it, ImplItem::Fn(it) if it.sig.ident == function.signature.ident);
        let meaning = Some(Meaning::Own(provider));
        let blocks = self.blocks.iter().filter(|it| it.implements == meaning);
        blocks
            .filter(|it| !it.item.items.iter().any(is_own))
            .map(Some)
            .collect()
    }

    fn is_standard(&self, block: &Block<'_>, signature: &Signature) -> bool {
        let arguments = type_arguments(
            block
                .item
                .trait_
                .as_ref()
                .and_then(|it| it.0.segments.last()),
        );
        let is_owner = |it: &Type| {
            last_segment(it).is_some_and(|it| it.ident == "Self")
                || self.index.scopes.place(&block.module.path, it) == block.owner
        };
        let method = signature.ident.to_string();
        block
            .foreign_trait()
            .is_some_and(|it| is_covered(it, &method))
            && arguments.into_iter().map(without_reference).all(is_owner)
    }

    /// Returns the site once for each type that is likely to suit the first argument's bounds.
    fn with_implementors<'s>(&'s self, site: Site<'s>) -> Vec<Site<'s>> {
        let arguments = self.arguments(site, 0);
        let bounds = match site.function.signature.inputs.first() {
            Some(FnArg::Typed(it)) => arguments.names.bounds(without_reference(&it.ty)),
            _ => None,
        };
        let bounds = Vec::from_iter(
            bounds
                .into_iter()
                .flatten()
                .filter(|it| arguments.is_own(it)),
        );
        let is_bound = |block: &&Block<'_>| match &block.implements {
            Some(Meaning::Own(place)) => bounds
                .iter()
                .any(|it| place.ends_with(&[it.ident.to_string()])),
            _ => false,
        };
        // Some traits are implemented by macros, so the type with the most other members may be best.
        let fitness = |place| {
            let members: usize = self.blocks_of(place).map(|it| it.item.items.len()).sum();
            (self.blocks_of(place).any(|it| is_bound(&it)), members)
        };
        let mut places = Vec::from_iter(self.instances.keys().filter(|it| fitness(it).0));
        places.sort_by_cached_key(|it| std::cmp::Reverse(fitness(it)));
        let instances = places.into_iter().flat_map(|it| &self.instances[it]);
        let sites = instances.take(MAX_IMPLEMENTORS).map(|it| Site {
            implementor: Some(it),
            ..site
        });
        Some(Vec::from_iter(sites))
            .filter(|it| !it.is_empty())
            .unwrap_or(vec![site])
    }

    fn arguments<'s>(&'s self, site: Site<'s>, guess: usize) -> Arguments<'s> {
        let outer = site.block.map(|it| it.item);
        let mut settled = Vec::new();
        if let Some((owner, outer)) = site.owner.zip(outer) {
            let written = type_arguments(last_segment(without_reference(&outer.self_ty)));
            let codes = owner
                .arguments
                .iter()
                .map(String::as_str)
                .chain(std::iter::repeat("_"));
            let named = |(it, code): (&Type, &str)| {
                Some((last_segment(it)?.ident.to_string(), code.to_owned()))
            };
            settled.extend(written.into_iter().zip(codes).filter_map(named));
        }
        if let Some(Item::Trait(it)) = self
            .provider(site.function)
            .and_then(|it| self.index.scopes.item(&it))
        {
            settled.extend(
                it.generics
                    .type_params()
                    .map(|it| (it.ident.to_string(), "_".to_owned())),
            );
        }
        let generics = [&site.function.signature.generics].into_iter();
        Arguments {
            reader: self,
            module: &site.function.module.path,
            names: Names {
                aliases: &self.index.aliases,
                generics: generics.chain(outer.map(|it| &it.generics)).collect(),
                owner: outer.map(|it| &*it.self_ty),
            },
            owner: site.owner,
            settled,
            implementor: site.implementor,
            guess,
            types: Vec::new(),
            takes_place: false,
        }
    }

    fn at(&self, site: Site<'_>, name: &str) -> Result<Vec<Operation>, String> {
        let signature = site.function.signature;
        let mut constants = Constants::default();
        constants.visit_block(site.function.body);
        let mut operations: Vec<Operation> = Vec::new();
        for guess in 0..GUESSES {
            let mut arguments = self.arguments(site, guess);
            let codes = (arguments.of(signature))
                .ok_or_else(|| format!("needs over {MAX_PARTS} values"))?;
            if arguments.takes_place && !self.choice.allows(name) {
                return Err(format!("{TAKES_PLACE}; --allow NAME runs it"));
            }
            let views = self.views(site, &arguments, name, codes);
            for (at, (suffix, role, templates)) in views.into_iter().enumerate() {
                if at == operations.len() {
                    operations.push(Operation {
                        function: name.to_owned(),
                        word: format!("{}{suffix}", signature.ident).replace("r#", ""),
                        role,
                        forms: Vec::new(),
                        constants: constants.0.clone(),
                    });
                }
                for template in templates {
                    let (forms, types) = (&mut operations[at].forms, arguments.types.clone());
                    let form = Form { types, template };
                    forms.extend((!forms.contains(&form)).then_some(form));
                }
            }
        }
        Ok(operations)
    }

    fn views<'s>(
        &self,
        site: Site<'s>,
        arguments: &Arguments<'s>,
        name: &str,
        mut codes: Vec<String>,
    ) -> Vec<View> {
        let signature = site.function.signature;
        let (own, receiver) = (&signature.ident, signature.receiver());
        let qualifier = match (site.owner, arguments.names.owner) {
            (Some(owner), _) => owner.qualifier(),
            (None, Some(written)) => arguments.annotation(written),
            (None, None) => String::new(),
        };
        let implemented = site
            .block
            .and_then(|it| Some((it.implements.as_ref()?, it.item.trait_.as_ref()?)));
        let call = |codes: &[String]| match (implemented, receiver) {
            (Some((meaning, written)), Some(_)) => {
                // A type may have one trait for several numbers, which only the results tell apart.
                let number = match type_arguments(written.0.segments.last())[..] {
                    [only] if self.overloads(site, meaning) > 1 => arguments.names.owned(only),
                    _ => None,
                };
                let number = number.filter(|it| it.is_number());
                let number = number.map_or(String::new(), |it| format!("::<{it}>"));
                format!(
                    "{}{number}::{own}({})",
                    self.code(meaning),
                    codes.join(", ")
                )
            }
            (Some((meaning, written)), None) => {
                let open = vec!["_"; type_arguments(written.0.segments.last()).len()].join(", ");
                let named = format!("{}<{open}>", self.code(meaning)).replace("<>", "");
                let owner = site.owner.map_or(qualifier.clone(), Instance::code);
                format!("<{owner} as {named}>::{own}({})", codes.join(", "))
            }
            (None, Some(_)) => {
                let receiver = if codes[0].ends_with("it") { "it" } else { "$0" };
                format!("{receiver}.{own}({})", codes[1..].join(", "))
            }
            (None, None) if site.block.is_none() => format!("{name}({})", codes.join(", ")),
            (None, None) => format!("{qualifier}::{own}({})", codes.join(", ")),
        };
        let mut all = match &signature.output {
            ReturnType::Type(_, output) => views(arguments, &call(&codes), output),
            ReturnType::Default => Vec::new(),
        };
        let changes =
            receiver.is_some_and(|it| matches!(it.kind, ReceiverKind::Reference(_, _, Some(_))));
        // A method that lends out a part changes nothing by itself.
        if changes && site.owner.is_some() && !own.to_string().ends_with("_mut") {
            all.iter_mut()
                .filter(|it| it.0.is_empty())
                .for_each(|it| it.0 = "_result");
            codes[0] = "&mut it".to_owned();
            let template = format!("{{ let mut it = $0; {}; it }}", call(&codes));
            all.insert(0, ("", Role::Change, vec![template]));
        }
        all
    }

    /// Counts how often the site's type implements a trait.
    fn overloads(&self, site: Site<'_>, meaning: &Meaning) -> usize {
        let blocks = site.owner.iter().flat_map(|it| self.blocks_of(&it.place));
        blocks
            .filter(|it| it.implements.as_ref() == Some(meaning))
            .count()
    }

    /// Returns the path by which a test reaches a trait.
    fn code(&self, meaning: &Meaning) -> String {
        match meaning {
            Meaning::Own(place) => self
                .index
                .paths
                .get(place)
                .cloned()
                .unwrap_or(place.join("::")),
            Meaning::Foreign(path) => match &*path[0] {
                "core" | "alloc" => format!("std::{}", path[1..].join("::")),
                _ => path.join("::"),
            },
        }
    }
}

fn is_constructor(function: &Function<'_>) -> bool {
    let (Some(owner), ReturnType::Type(_, output)) =
        (function.owner_name(), &function.signature.output)
    else {
        return false;
    };
    let outer = last_segment(output);
    let mut made = outer
        .into_iter()
        .chain(outer.and_then(first_argument).and_then(last_segment));
    function.signature.receiver().is_none()
        && made.any(|it| it.ident == "Self" || it.ident == owner)
}

/// This collects the first few whole numbers that could be a period.
#[derive(Default)]
struct Constants(Vec<f64>);

impl Visit<'_> for Constants {
    fn visit_lit(&mut self, literal: &Lit) {
        let number: Option<f64> = match literal {
            Lit::Int(it) => it.base10_parse().ok(),
            Lit::Float(it) => it.base10_parse().ok(),
            _ => None,
        };
        let is_new = |it: &f64| self.0.len() < MAX_CONSTANTS && !self.0.contains(it);
        let is_plain = |it: &f64| (2.0..=1e6).contains(it) && it.fract() == 0.0;
        self.0.extend(number.filter(is_plain).filter(is_new));
    }
}
