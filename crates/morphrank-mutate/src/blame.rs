//! Traces rustc's errors to what a [`Plan`] added, and moves that out of the way.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::obstacle::Obstacle;
use crate::operators::alternatives;
use crate::plan::{Placement, Treatment};
use crate::render::{SAME_VALUE, Zone};
use crate::{Plan, Rendered};

/// This is one of rustc's errors in the switched source.
#[derive(Clone, Debug, Default)]
pub struct CompileError {
    /// This is rustc's error code, such as `E0308`.
    pub code: Option<String>,
    pub message: String,
    /// These are the spans that lie in the program's files. The primary ones come first.
    pub spans: Vec<ErrorSpan>,
}

impl CompileError {
    fn is_about_types(&self) -> bool {
        let codes = ["E0271", "E0277", "E0282", "E0283", "E0284", "E0308"];
        self.code.as_deref().is_some_and(|it| codes.contains(&it))
    }

    /// Returns whether a type without arguments has no such operator at all. rustc decides that by the
    /// left operand alone, whose type no operator can help to infer unless it has arguments.
    fn lacks_an_operator(&self) -> bool {
        let mut quoted = self.message.split('`').skip(1).step_by(2);
        let is_path = |text: &str| {
            text.chars()
                .all(|it| it.is_alphanumeric() || "_:".contains(it))
        };
        matches!(self.code.as_deref(), Some("E0368" | "E0369"))
            && quoted.all(|it| is_path(it) || is_operator(it))
    }

    /// Returns whether an impl or a symbol is defined twice. A macro in a body can define one, and
    /// the fault then lies in copying the body.
    fn is_about_duplicates(&self) -> bool {
        let codes = ["E0034", "E0119", "E0428", "E0592"];
        self.code.as_deref().is_some_and(|it| codes.contains(&it))
            || self.message.contains("is already defined")
    }
}

#[derive(Clone, Debug)]
pub struct ErrorSpan {
    /// This is an index into [`Sources::files`](crate::Sources::files).
    pub file: usize,
    pub bytes: Range<usize>,
    pub is_primary: bool,
}

impl Rendered {
    fn checks_some_apart(&self) -> bool {
        let mut labels = self.files.iter().flat_map(|it| &it.labels);
        labels.any(|it| matches!(it.1, Zone::Apart(_)))
    }

    /// Returns the innermost zone that holds `span`.
    fn zone(&self, span: &ErrorSpan) -> Option<Zone> {
        let labels = self.files[span.file].labels.iter();
        let holding =
            labels.filter(|(at, _)| at.start <= span.bytes.start && span.bytes.end <= at.end);
        holding
            .min_by_key(|(at, _)| at.len())
            .map(|(_, zone)| *zone)
    }
}

impl Plan<'_> {
    /// Changes the plan so that `errors`, which came from building `rendered`, should go away.
    /// Returns false if none of them could be traced.
    pub fn learn(&mut self, rendered: &Rendered, errors: &[CompileError]) -> bool {
        let before = (self.placements.clone(), self.treatments.clone());
        // A wrapped body can cost its function an auto trait, and the error then shows in a caller.
        let is_on_auto_trait = |error: &&CompileError| {
            ["between threads", "unpinned", "unwind boundary"]
                .iter()
                .any(|it| error.message.contains(it))
        };
        if let Some(error) = errors.iter().find(is_on_auto_trait) {
            let obstacle = Obstacle::AutoTraitLost(error.message.clone());
            if self.set_aside_wrapped(0..self.placements.len(), &obstacle) {
                return true;
            }
        }
        // The next round checks nothing apart, and its copies show the errors that are ignored here.
        let mut has_dropped_code = !errors.is_empty() && rendered.checks_some_apart();
        let mut needed_const = BTreeSet::new();
        // One error can cause another in the same function, so only the most exact ones count.
        let mut by_function: BTreeMap<Option<usize>, Vec<(Zone, &CompileError, bool)>> =
            BTreeMap::new();
        for error in errors {
            let callees = self.callees_that_lost_const(error);
            if !callees.is_empty() {
                needed_const.extend(callees);
            } else if let Some((zone, is_primary)) = most_exact_zone(rendered, error) {
                let function = match zone {
                    Zone::Inline(it) | Zone::Copy(it) | Zone::Apart(it) | Zone::Comparison(it) => {
                        self.function_of(it)
                    }
                    Zone::Site { function, .. } | Zone::Function(function) => Some(function),
                };
                by_function
                    .entry(function)
                    .or_default()
                    .push((zone, error, is_primary));
            }
        }
        for (function, mut zones) in by_function {
            let is_of_original =
                |it: &(Zone, _, _)| matches!(it.0, Zone::Site { .. } | Zone::Function(_));
            let blames_original = zones.iter().any(|it| matches!(it.0, Zone::Site { .. }))
                || zones.iter().all(is_of_original);
            // Watches and constants are given up first, so that they never move a function's own mutants.
            if let Some(function) = function.filter(|_| blames_original) {
                let has_watches = self.watches_of(function).next().is_some();
                self.watches[function].retain(|_| !has_watches);
                has_dropped_code |= has_watches;
                if has_watches || self.give_up_readings(function) {
                    zones.retain(|it| !is_of_original(it));
                }
            }
            let mut doubtful = BTreeSet::new();
            doubtful.extend(
                zones
                    .iter()
                    .filter(|it| !(it.2 && it.1.lacks_an_operator()))
                    .map(|it| it.0),
            );
            zones.sort_by_key(|(zone, _, is_primary)| (*zone, !is_primary));
            zones.dedup_by_key(|(zone, ..)| *zone);
            let best = zones.iter().map(|(zone, ..)| vagueness(*zone)).min();
            for (zone, error, is_primary) in zones
                .into_iter()
                .filter(|(zone, ..)| Some(vagueness(*zone)) == best)
            {
                self.move_down(zone, error, is_primary, !doubtful.contains(&zone));
            }
        }
        for function in needed_const {
            self.treatments[function] = Treatment::KeptConst;
            self.give_up_readings(function);
            let copyable = self.is_copyable(function);
            self.move_members(function, |placement| {
                *placement = if copyable {
                    Placement::Probe(Obstacle::ConstFunction)
                } else {
                    Placement::Alone(Obstacle::ConstFunction)
                };
            });
        }
        has_dropped_code || (&before.0, &before.1) != (&self.placements, &self.treatments)
    }

    /// Moves what `zone` holds one step down, after an error there. `is_primary` says whether the
    /// error's primary span lies in the zone, and `lacks_operator` whether all errors there say that a type
    /// has no such operator.
    fn move_down(
        &mut self,
        zone: Zone,
        error: &CompileError,
        is_primary: bool,
        lacks_operator: bool,
    ) {
        let message = || error.message.clone();
        let suspects = match zone {
            Zone::Copy(mutant) => vec![mutant],
            Zone::Function(function) => self.members[function].clone(),
            _ => Vec::new(),
        };
        // A wrapped body is not typed quite as the plain edit is, so it proves nothing unviable.
        if self.set_aside_wrapped(suspects.into_iter(), &Obstacle::IteratorRefused(message())) {
            return;
        }
        match (zone, is_primary) {
            (Zone::Apart(mutant), _) => {
                if is_primary && error.code.as_deref() == Some("E0282") {
                    self.placements[mutant] = Placement::Unviable(message());
                }
            }
            // A copy would cost another round, and give the same error.
            (Zone::Inline(mutant), _)
                if lacks_operator
                    && is_operator(&self.sources.mutations[mutant].mutant.replacement) =>
            {
                self.placements[mutant] = Placement::Unviable(message());
            }
            // A mutant of other types can change code that runs without coming to its site.
            (Zone::Inline(mutant), _) => {
                self.move_to_copy(mutant, !error.is_about_types(), message())
            }
            (Zone::Copy(mutant), true) if !error.is_about_duplicates() => {
                self.placements[mutant] = Placement::Unviable(message());
            }
            (Zone::Comparison(mutant), _)
                if !matches!(
                    self.placements[mutant],
                    Placement::Probe(_) | Placement::AtUses
                ) => {}
            (Zone::Comparison(mutant), true) if message().contains(SAME_VALUE) => {
                self.placements[mutant] = Placement::SameValue;
            }
            (Zone::Copy(mutant) | Zone::Comparison(mutant), _) => {
                self.placements[mutant].set_aside(Obstacle::CopyRefused(message()));
            }
            (Zone::Site { function, site }, _) => {
                for mutant in self.at_their_sites(function) {
                    if self.sites[mutant] == Some(site) {
                        self.move_to_copy(mutant, false, message());
                    }
                }
            }
            (Zone::Function(function), _) => match &self.at_their_sites(function)[..] {
                [] => self.give_up(function, &Obstacle::FunctionRefused(message())),
                mutants => mutants
                    .iter()
                    .for_each(|&it| self.move_to_copy(it, false, message())),
            },
        }
    }

    /// Sends the wrapped ones among `mutants` to builds of their own. Returns false if none is
    /// wrapped.
    fn set_aside_wrapped(
        &mut self,
        mutants: impl Iterator<Item = usize>,
        obstacle: &Obstacle,
    ) -> bool {
        let wrapped: Vec<usize> = mutants
            .filter(|&it| self.placements[it] == Placement::Wrapped)
            .collect();
        wrapped
            .iter()
            .for_each(|&it| self.placements[it].set_aside(obstacle.clone()));
        !wrapped.is_empty()
    }

    fn at_their_sites(&self, function: usize) -> Vec<usize> {
        let members = self.members[function].iter().copied();
        members
            .filter(|&it| {
                matches!(
                    self.placements[it],
                    Placement::Inline | Placement::Copy { marked: true }
                )
            })
            .collect()
    }

    fn move_to_copy(&mut self, mutant: usize, marked: bool, message: String) {
        let copyable = self
            .function_of(mutant)
            .is_some_and(|it| self.is_copyable(it));
        self.placements[mutant] = if copyable {
            Placement::Copy { marked }
        } else {
            Placement::Alone(Obstacle::SwitchRefused(message))
        };
    }

    /// Returns the functions that `error` may mean, if it is about a call to one that is no longer
    /// `const`.
    fn callees_that_lost_const(&self, error: &CompileError) -> Vec<usize> {
        let (Some("E0015"), Some(callee)) =
            (error.code.as_deref(), error.message.split('`').nth(1))
        else {
            return Vec::new();
        };
        let callee = path_segments(callee);
        let sharing = |count: usize| -> Vec<usize> {
            let matches = |&function: &usize| {
                let outline = self.function(function);
                outline.const_keyword.is_some()
                    && path_segments(&outline.name)
                        .iter()
                        .rev()
                        .take(count)
                        .eq(callee.iter().rev().take(count))
            };
            (0..self.function_count()).filter(matches).collect()
        };
        // rustc prints module names and resolves aliases, so the type's name may not match.
        let lost = |mut functions: Vec<usize>| {
            functions.retain(|&it| self.treatments[it] == Treatment::Switched);
            functions
        };
        let exact = lost(sharing(2));
        if exact.is_empty() {
            lost(sharing(1))
        } else {
            exact
        }
    }
}

fn is_operator(text: &str) -> bool {
    !alternatives(text).is_empty()
}

fn vagueness(zone: Zone) -> u8 {
    match zone {
        Zone::Function(_) => 1,
        _ => 0,
    }
}

/// Returns the zone that `error` blames, and whether its primary span lies there.
fn most_exact_zone(rendered: &Rendered, error: &CompileError) -> Option<(Zone, bool)> {
    let zones = error
        .spans
        .iter()
        .filter_map(|span| Some((rendered.zone(span)?, span.is_primary)));
    zones.min_by_key(|(zone, is_primary)| match zone {
        Zone::Function(_) => (2, !is_primary),
        Zone::Site { .. } => (1, !is_primary),
        _ => (0, !is_primary),
    })
}

/// Returns the names in a path, without generic arguments.
fn path_segments(path: &str) -> Vec<String> {
    let mut depth = 0;
    let outside_brackets = path.chars().filter(|&it| {
        depth += i32::from(it == '<') - i32::from(it == '>');
        depth == 0 && it != '>'
    });
    let bare: String = outside_brackets.collect();
    bare.split("::")
        .filter(|it| !it.is_empty())
        .map(str::to_owned)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_type_without_arguments_is_sure_to_lack_an_operator() {
        let lacks = |code: &str, message: &str| {
            let error = CompileError {
                code: Some(code.to_owned()),
                message: message.to_owned(),
                spans: Vec::new(),
            };
            error.lacks_an_operator()
        };
        assert!(lacks("E0369", "cannot multiply `a::Tag` by `u8`"));
        assert!(lacks(
            "E0368",
            "binary assignment operation `*=` cannot be applied to type `Tag`"
        ));
        assert!(!lacks("E0369", "cannot multiply `Tag<u8>` by `u8`"));
        assert!(!lacks("E0277", "cannot multiply `Tag` by `u8`"));
    }
}
