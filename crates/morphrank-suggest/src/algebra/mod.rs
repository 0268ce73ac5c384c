//! Finds the laws of a crate's types, and the identities between its functions.
//!
//! Every function becomes an operation in one table, which is compiled once; rustc drops what does
//! not fit and tells the types of the rest. Values are made by constructors and by sequences of
//! changes. Small terms over those values are evaluated, and terms that agree become laws.

mod bases;
mod column;
mod compositions;
mod discover;
mod formulas;
mod law;
mod machine;
mod makers;
mod order;
mod plans;
mod review;
mod source;
mod span;
mod steps;
mod table;
mod term;
mod theory;
mod variations;
mod write;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use morphrank_engine::Error;
use morphrank_engine::internal::{self, share_out, with_included};
use rand::SeedableRng;

use self::discover::Discovery;
use self::machine::Machine;
use self::makers::{Helpers, Makers, thinned};
use self::review::Breach;
use self::table::{Draft, Table, TypeId};
use self::theory::{Plan, Theory};
use self::write::Written;
use crate::config::Config;
use crate::domain::Random;
use crate::find::{basics, plain_shape};
use crate::operation::Operations;
use crate::skipped::{CANNOT_BE_MADE, NOT_NEEDED, OBEYS_NONE};
use crate::written::{Group, Head};
use crate::{Skipped, Suggester};

/// At most this many laws are compiled and run against the mutants.
const MAX_LAWS: usize = 1200;
/// At most this many strings from tests and examples are tried on a function.
const MAX_EXAMPLE_TEXTS: usize = 1000;
/// A parser refuses this, even if it accepts every example.
const ODD_TEXT: &str = "a_ -";
/// A helper may be made from another helper, to this depth.
const HELPER_DEPTH: usize = 2;
/// Each further source of a type waits this long in the queue of laws.
const RANK_DELAY: f64 = 0.05;

#[derive(Default)]
pub(crate) struct Algebra {
    pub groups: Vec<Group>,
    /// This says for each function why it would get no relation.
    pub reasons: Vec<Skipped>,
    pub possible_bugs: Vec<String>,
    pub warnings: Vec<String>,
}

/// Holds what the search of one theory found.
#[derive(Default)]
struct Findings {
    written: Vec<Written>,
    breaches: Vec<Breach>,
    /// These calls gave values.
    working: BTreeSet<usize>,
}

/// Holds what all workers share.
#[derive(Clone, Copy)]
struct Shared<'a> {
    table: &'a Table,
    helpers: &'a Helpers,
    texts: &'a [String],
    seed: u64,
}

impl Shared<'_> {
    fn with_makers<T>(
        self,
        subject: &mut internal::Subject<'_, '_>,
        work: impl FnOnce(Makers<'_>) -> T,
    ) -> T {
        work(Makers {
            table: self.table,
            helpers: self.helpers,
            texts: self.texts,
            machine: &mut Machine(subject),
            random: Random::seed_from_u64(self.seed),
        })
    }
}

impl Suggester<'_> {
    pub(crate) fn algebra(&self, operations: Operations) -> Result<Algebra, Error> {
        let Operations {
            mut all,
            written,
            skipped,
            texts,
        } = operations;
        let texts = &[thinned(texts, MAX_EXAMPLE_TEXTS), vec![ODD_TEXT.to_owned()]].concat();
        if all.iter().all(|it| it.function.is_empty()) {
            return Ok(Algebra {
                reasons: skipped,
                ..Algebra::default()
            });
        }
        let types =
            BTreeSet::from_iter(all.iter().flat_map(|it| &it.forms).flat_map(|it| &it.types));
        all.extend(basics(Vec::from_iter(
            types.into_iter().filter_map(|it| plain_shape(it)),
        )));
        let draft = RefCell::new(Draft::new(all));

        let cannot_write = |error| Error::Input(format!("cannot write a temporary file: {error}"));
        let folder = tempfile::tempdir().map_err(cannot_write)?;
        let file = &folder.path().join("operations.rs");
        let write = || fs::write(file, draft.borrow().text()).map_err(cannot_write);
        write()?;
        self.progress.phase("compiling the functions", None);
        let program = self.open(&Config::for_operations(file, &draft.borrow().text()), 1)?;
        let mend = |errors| {
            let is_mended = draft.borrow_mut().mend(&errors);
            write().map(|()| is_mended)
        };
        let searched = with_included(&program, self.options, file, mend, |subjects| {
            let table = draft
                .borrow()
                .table(Machine(&mut subjects[0]).descriptions()?);
            let (helpers, findings) = self.search_table(subjects, &table, texts)?;
            Ok(gathered(&table, &helpers, findings))
        });
        let mut algebra = match searched {
            // The search on single functions may still work, and says more if nothing builds.
            Err(Error::Input(problem)) => Algebra {
                warnings: vec![format!("no laws of types were sought: {problem}")],
                ..Algebra::default()
            },
            other => other?,
        };
        let compiled = BTreeSet::from_iter(algebra.reasons.iter().map(|it| it.function.clone()));
        for function in written.into_iter().filter(|it| !compiled.contains(it)) {
            let reason = match draft.borrow().errors.get(&function) {
                Some(error) => format!("cannot be called as its signature suggests ({error})"),
                None => "was not called".to_owned(),
            };
            algebra.reasons.push(Skipped { reason, function });
        }
        algebra.reasons.extend(skipped);
        Ok(algebra)
    }

    /// Returns the types whose values can be made, and what each theory gave.
    fn search_table(
        &self,
        subjects: &mut [internal::Subject<'_, '_>],
        table: &Table,
        texts: &[String],
    ) -> Result<(BTreeSet<TypeId>, Vec<Findings>), Error> {
        self.progress.phase("making values", None);
        let (mut helpers, seed) = (Helpers::new(), self.options.seed);
        let inputs = BTreeSet::from_iter(table.usable().flat_map(|it| &it.1.inputs).copied());
        for _ in 0..HELPER_DEPTH {
            let shared = Shared {
                table,
                helpers: &helpers,
                texts,
                seed,
            };
            let missing = Vec::from_iter(
                inputs
                    .iter()
                    .filter(|it| table.shape(**it).is_none() && !helpers.contains_key(it)),
            );
            let made = share_out(subjects, &missing, |subject, &&id| {
                shared.with_makers(subject, |mut it| Ok(it.helper(id)?.map(|it| (id, it))))
            })?;
            helpers.extend(made.into_iter().flatten());
        }
        let shared = Shared {
            table,
            helpers: &helpers,
            texts,
            seed,
        };
        let types = Vec::from_iter((0..table.types.len()).filter(|&it| table.is_own(it)));
        let mut plans = share_out(subjects, &types, |subject, &id| {
            shared.with_makers(subject, |mut it| it.plans(id))
        })?
        .concat();
        plans.extend(plans::of_modules(table));
        self.progress.phase("looking for laws", Some(plans.len()));
        let findings = share_out(subjects, &plans, |subject, plan| {
            let findings = shared.with_makers(subject, |makers| search(plan, makers));
            self.progress.step();
            findings
        })?;
        let made = plans.iter().filter_map(|it| Some(it.own.as_ref()?.0));
        Ok((made.chain(helpers.into_keys()).collect(), findings))
    }
}

fn search(plan: &Plan, makers: Makers<'_>) -> Result<Findings, Error> {
    let Makers {
        table,
        helpers,
        texts,
        machine,
        random,
    } = makers;
    let Some(mut theory) = Theory::new(
        plan,
        Makers {
            table,
            helpers,
            texts,
            machine,
            random,
        },
    )?
    else {
        return Ok(Findings::default());
    };
    let Discovery { laws, bases, .. } = Discovery::of(&mut theory)?;
    let mut reviewed = theory.review(laws, &bases)?;
    reviewed
        .laws
        .iter_mut()
        .for_each(|it| it.0 += RANK_DELAY * plan.rank as f64);
    Ok(Findings {
        written: theory.written(&reviewed.laws, &bases),
        breaches: reviewed.breaches,
        working: bases.iter().filter_map(term::Term::call).collect(),
    })
}

fn gathered(table: &Table, made: &BTreeSet<TypeId>, findings: Vec<Findings>) -> Algebra {
    let relations = || {
        findings
            .iter()
            .flat_map(|it| &it.written)
            .flat_map(|it| &it.relations)
    };
    let mut places = Vec::from_iter(relations().map(|it| it.0));
    places.sort_by(f64::total_cmp);
    let last_place = places.get(MAX_LAWS).copied().unwrap_or(f64::INFINITY);
    let with_laws = BTreeSet::from_iter(relations().flat_map(|it| &it.1.functions));

    // Of a function's calls, the one that got furthest gives the reason.
    let mut reasons: BTreeMap<&String, (u8, &str)> = BTreeMap::new();
    for (at, call) in table.usable().filter(|it| !it.1.function.is_empty()) {
        let reason = match () {
            () if with_laws.contains(&call.function) => (3, NOT_NEEDED),
            () if findings.iter().any(|it| it.working.contains(&at)) => (2, OBEYS_NONE),
            () if call
                .inputs
                .iter()
                .all(|it| table.shape(*it).is_some() || made.contains(it)) =>
            {
                (1, "fails on most of the inputs tried")
            }
            () => (0, CANNOT_BE_MADE),
        };
        reasons
            .entry(&call.function)
            .and_modify(|it| *it = reason.max(*it))
            .or_insert(reason);
    }
    let skipped = |(function, (_, reason)): (&String, (u8, &str))| Skipped {
        reason: reason.to_owned(),
        function: function.clone(),
    };
    let mut algebra = Algebra {
        reasons: reasons.into_iter().map(skipped).collect(),
        ..Algebra::default()
    };

    let mut breaches: Vec<Breach> = Vec::new();
    for found in findings {
        breaches.extend(found.breaches);
        for Written {
            topic,
            head,
            mut relations,
        } in found.written
        {
            relations.retain(|it| it.0 < last_place);
            let candidates = relations.into_iter().map(|it| it.1).collect();
            algebra
                .groups
                .push(Group::new(topic, [head, Head::default()], candidates));
        }
    }
    breaches.sort_by_key(|it| (it.function.clone(), it.fault, it.code.len()));
    breaches.dedup_by_key(|it| (it.function.clone(), it.fault));
    let sentence = |it: Breach| {
        format!(
            "possible bug in {}: {}. This is false: {}",
            it.function, it.fault, it.code
        )
    };
    algebra.possible_bugs = breaches.into_iter().map(sentence).collect();
    algebra
}
