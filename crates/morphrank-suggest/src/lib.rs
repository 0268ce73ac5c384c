//! Finds metamorphic relations by running a crate's functions.
//!
//! It reads the signatures, finds the inputs on which each function is defined, and keeps the
//! relations that hold there. It then counts their kills, and confirms the best on more seeds.
//!
//! Until the kills are counted, a function is called on untyped [`Data`](morphrank_harness::data::Data),
//! so that hundreds of relations can be tried on it with one small build.

mod algebra;
mod change;
mod choose;
mod compat;
mod config;
mod domain;
mod edit;
mod expect;
mod expectation;
mod explore;
mod find;
mod formula;
mod function;
mod inverse;
mod laws;
mod limits;
mod operation;
mod probe;
mod search;
mod skipped;
mod summary;
mod survivors;
#[cfg(test)]
mod tests;
mod unrelated;
mod wrap;
mod written;

use std::collections::BTreeSet;

use morphrank_engine::Error;
use morphrank_matrix::Score;

use self::choose::Kills;
pub use self::compat::Search;
use self::config::{Config, candidate};
use self::domain::Level;
pub use self::explore::CLASSIC;
use self::explore::{Explored, classic_labels};
use self::function::Function;
pub use self::function::Skipped;
#[doc(hidden)]
pub use self::search::Suggester;
use self::search::{CONFIRMING_CASES, RANKING_CASES};
use self::skipped::OBEYS_NONE;
#[doc(hidden)]
pub use self::survivors::LastRun;
use self::unrelated::Stages;
use self::written::{Group, Head};

const REVIEW: &str = "Each suggestion describes how the code behaves today, bugs included. \
    Review it before you rely on it: keep it only if the code is meant to behave so.";

/// The relations of a larger crate are ranked by a sample of this many mutants. Its config asks for
/// fewer cases, so that it runs in good time.
const MAX_MUTANTS: usize = 2000;
/// On each confirming seed, a relation then gets this many times the cases of a run.
const CONFIRMING_FACTOR: u32 = 4;

/// This says which functions to try.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    /// If there are any, a function's path must match one of these regular expressions.
    pub patterns: Vec<String>,
    /// These functions are called even if they touch files, processes or the network.
    pub allowed: Vec<String>,
}

struct Subject {
    function: Function,
    explored: Explored,
}

impl Subject {
    fn name(&self, is_narrow: bool) -> String {
        let suffix = if is_narrow { "-narrow" } else { "" };
        format!("{}{suffix}", self.function.name)
    }

    fn group(&self) -> Group {
        let limits = &self.explored.limits;
        let head = |(domain, is_narrow): (&domain::Domain, bool)| Head {
            name: self.name(is_narrow),
            note: self.note(is_narrow),
            input: domain.code(&self.function),
            call: self.function.call_on("x"),
        };
        let mut candidates = self.explored.candidates.clone();
        for candidate in &mut candidates {
            candidate.functions.insert(self.function.path.clone());
        }
        Group::new(
            self.function.path.clone(),
            [(&limits.widest, false), (&limits.modest, true)].map(head),
            candidates,
        )
    }

    /// Says why the inputs are no wider.
    fn note(&self, is_narrow: bool) -> String {
        match is_narrow {
            true => "The function accepts more inputs, but these relations need narrower ones."
                .to_owned(),
            false => self.explored.limits.notes.join(" "),
        }
    }
}

pub struct Suggestion {
    pub subject: String,
    pub relation: String,
    pub follow_up: String,
    pub holds: String,
    pub kills: usize,
}

pub struct Suggestions {
    /// The suggestion that kills most is first.
    pub ranked: Vec<Suggestion>,
    /// This is the text of a `morphrank.toml` that declares them.
    pub config: String,
    /// The skipped functions are sorted by reason.
    pub skipped: Vec<Skipped>,
    pub warnings: Vec<String>,
    /// This many relations held at first.
    pub candidates: usize,
    pub killed: usize,
    pub mutants: usize,
}

/// This says whether each of the [`CLASSIC`] relations holds for a function. A label is `None` if
/// the function's types rule the relation out.
pub struct Labelled {
    /// The function is defined at this path, as in `my_crate::stats::mean`.
    pub definition: String,
    pub labels: [Option<bool>; 6],
}

impl Suggester<'_> {
    pub fn suggest(&self, wanted: &Wanted) -> Result<Suggestions, Error> {
        let mut found = self.find(wanted)?;
        let algebra = self.algebra(std::mem::take(&mut found.operations))?;
        // The laws of a type say more about its methods than changes to its constructor's input.
        let laws = algebra.groups.iter().flat_map(|it| &it.candidates);
        let with_laws = BTreeSet::from_iter(laws.flat_map(|it| &it.functions));
        (found.functions).retain(|it| !(it.takes_own_value && with_laws.contains(&it.path)));
        let explored = self.explore(&mut found, laws::explore_with_empty_inputs)?;
        let mut subjects =
            Vec::from_iter(explored.iter().map(Subject::group).chain(algebra.groups));
        Group::make_names_unique(&mut subjects);
        let keys_of =
            |(at, it): (usize, &Group)| (0..it.candidates.len()).map(move |own| (at, own));
        let keys = Vec::from_iter(subjects.iter().enumerate().flat_map(keys_of));
        let candidates = keys.len();

        let is_large = found.mutants > MAX_MUTANTS;
        let sample =
            (self.selection.sample).or(is_large.then_some((MAX_MUTANTS, self.options.seed)));
        let run = self.mutate(&subjects, keys, sample, &mut found.warnings)?;
        let mut kills = Kills::of(&run);
        if sample.is_some() {
            kills.add_unmeasured(&subjects, &run);
        }
        let violated = Vec::from_iter(kills.0.keys().copied());
        let cases = is_large.then_some(RANKING_CASES);
        let confirming = cases.map_or(CONFIRMING_CASES, |it| CONFIRMING_FACTOR * it);
        let chosen = self.confirm(&mut subjects, &mut kills, confirming, sample.is_some())?;

        found.skipped.extend(explored.into_iter().map(|it| Skipped {
            reason: OBEYS_NONE.to_owned(),
            function: it.function.path,
        }));
        let stages = Stages {
            groups: &subjects,
            violated: &violated,
            unrefuted: &kills,
            chosen: &chosen,
        };
        let skipped = stages.unrelated(found.skipped, algebra.reasons);
        let suggestion = |&key: &config::Key| {
            let relation = candidate(&subjects, key);
            let by_call = relation.call.as_ref().map(|it| format!("; y2 = {it}"));
            Suggestion {
                subject: subjects[key.0].head(relation.is_narrow).name.clone(),
                relation: relation.usage.clone().unwrap_or(relation.name.clone()),
                follow_up: relation.follow_up.clone() + &by_call.unwrap_or_default(),
                holds: relation.holds.clone(),
                kills: kills.0[&key].len(),
            }
        };
        let mut ranked = Vec::from_iter(chosen.iter().map(suggestion));
        ranked.sort_by_key(|it| std::cmp::Reverse(it.kills));
        Ok(Suggestions {
            ranked,
            config: Config::for_user(
                &subjects,
                &chosen,
                &skipped,
                &algebra.possible_bugs,
                self.selection,
                cases,
            )
            .text,
            skipped,
            warnings: [found.warnings, algebra.warnings, algebra.possible_bugs].concat(),
            candidates,
            killed: kills.killed_by(&chosen).len(),
            mutants: Score::of(&run).built(),
        })
    }

    /// Runs the classic relations on each function of a sequence of numbers, with numbers from 1 up.
    pub fn label(&self, wanted: &Wanted) -> Result<Vec<Labelled>, Error> {
        let mut found = self.find(wanted)?;
        let has_series = |it: &Function| it.inputs.iter().any(|it| domain::is_series(&it.shape));
        found.functions.retain(|it| has_series(it) && !it.is_opaque);
        let labelled = self.probe(&mut found, "labelling", |probe| {
            let Ok(limits) = limits::limits(probe)? else {
                return Ok(None);
            };
            let mut inputs = probe.function.inputs.iter().zip(&limits.modest.levels);
            if inputs.any(|(it, level)| domain::is_series(&it.shape) && *level != Level::MODEST) {
                return Ok(None);
            }
            let definition = probe.function.definition.clone();
            let labels = classic_labels(probe, &limits.modest)?.ok();
            Ok(labels.map(|labels| Labelled { definition, labels }))
        })?;
        Ok(labelled.into_iter().flatten().collect())
    }
}
