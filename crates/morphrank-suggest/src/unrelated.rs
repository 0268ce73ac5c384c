//! Says why each function without a relation has none.

use std::collections::{BTreeMap, BTreeSet};

use crate::choose::Kills;
use crate::config::{Key, candidate};
use crate::function::Skipped;
use crate::skipped::{CANNOT_BE_MADE, NOT_NEEDED};
use crate::written::Group;

/// Holds the candidates that reached each stage of the search.
pub(crate) struct Stages<'a> {
    pub groups: &'a [Group],
    pub violated: &'a [Key],
    pub unrefuted: &'a Kills,
    pub chosen: &'a [Key],
}

impl Stages<'_> {
    /// Returns the functions that no chosen relation tries, sorted by reason. `alone` and `in_laws`
    /// are the reasons that the two searches gave.
    pub fn unrelated(&self, alone: Vec<Skipped>, in_laws: Vec<Skipped>) -> Vec<Skipped> {
        let mut reasons = BTreeMap::from_iter(alone.into_iter().map(|it| (it.function, it.reason)));
        for Skipped { function, reason } in in_laws {
            // The search on one function knows how it failed, but cannot make every type.
            let adds_nothing = reason == CANNOT_BE_MADE || reason.contains("--allow");
            let is_told = |it: &String| {
                adds_nothing || !it.starts_with("takes ") && !it.starts_with("returns ")
            };
            if !reasons.get(&function).is_some_and(is_told) {
                reasons.insert(function, reason);
            }
        }
        let of = |key: &Key| candidate(self.groups, *key);
        let all = self.groups.iter().flat_map(|it| &it.candidates);
        let stages = [
            (all.collect(), "has no relation that a mutant violates"),
            (
                self.violated.iter().map(of).collect(),
                "has no relation that held on more seeds",
            ),
            (Vec::from_iter(self.unrefuted.0.keys().map(of)), NOT_NEEDED),
        ];
        for (candidates, reason) in stages {
            let functions = BTreeSet::from_iter(candidates.iter().flat_map(|it| &it.functions));
            reasons.extend(
                functions
                    .into_iter()
                    .map(|it| (it.clone(), reason.to_owned())),
            );
        }
        for function in self.chosen.iter().flat_map(|it| &of(it).functions) {
            reasons.remove(function);
        }
        let skipped = |(function, reason)| Skipped { reason, function };
        let mut skipped = Vec::from_iter(reasons.into_iter().map(skipped));
        skipped.sort();
        skipped
    }
}
