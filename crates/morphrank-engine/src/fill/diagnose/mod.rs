//! Finds out why each survivor survived, as far as that is nearly free.
//!
//! # Invariants
//!
//! 1. A diagnosis changes no cell and no status.
//! 2. It says only what was observed. Where nothing was, it is unknown.
//! 3. A witness has shown its two outputs in two new processes.

mod search;

use std::collections::{BTreeMap, HashSet};

use morphrank_matrix::Status;
use morphrank_matrix::diagnosis::{Diagnosis, Witness};
use morphrank_mutate::Operator;

pub(crate) use self::search::search;
use super::column::Column;
use super::draw::Draw;
use super::limits::{self, Counting, Effort};
use crate::Result;
use crate::backend::{Backend, Build, Comparing, Comparison, Placement, Worker};
use crate::process::{check_interrupt, share_out};

/// Holds each diagnosis by its survivor's id.
pub(crate) type Diagnoses = BTreeMap<String, Diagnosis>;

const MOST_NAMED: usize = 10;
/// A mutant of these operators has another value wherever it is reached.
const ALWAYS_DIFFER: [Operator; 2] = [Operator::Coi, Operator::Literal];

/// Those of the `known` diagnoses whose mutants still survive are kept as they are.
pub(crate) fn diagnose(
    backend: &mut dyn Backend,
    draw: &Draw<'_>,
    known: &Diagnoses,
) -> Result<Diagnoses> {
    let (table, mut diagnoses) = (&draw.table, Diagnoses::new());
    let (mut unreached, mut reached) = (Vec::new(), Vec::new());
    for index in table.filled().filter(|&it| table.rows[it].is_survivor()) {
        let (id, status) = (&table.rows[index].mutant.id, table.rows[index].status);
        match known.get(id) {
            Some(diagnosis) => drop(diagnoses.insert(id.clone(), diagnosis.clone())),
            None if status == Status::Unreached => unreached.push(index),
            None => reached.push(index),
        }
    }
    let mut add =
        |index: usize, diagnosis| diagnoses.insert(table.rows[index].mutant.id.clone(), diagnosis);
    if !unreached.is_empty() {
        let reach = HashSet::from_iter(
            table
                .columns
                .iter()
                .flat_map(|it| &it.unmutated.reach)
                .copied(),
        );
        let mut obstacles = backend.obstacles(&reach);
        for index in unreached {
            add(
                index,
                Diagnosis::Unreached(obstacles.remove(&index).or(table.rows[index].note.clone())),
            );
        }
    }

    let survivors = reached.into_iter().map(|index| Survivor::new(draw, index));
    let (declared, others): (Vec<_>, Vec<_>) = survivors.partition(|it| it.is_comparable());
    for survivor in others {
        add(survivor.index, survivor.conclude(Comparison::default()));
    }
    if !declared.is_empty() {
        let workers = &mut backend.workers(Build::Switching)?;
        draw.plan
            .progress
            .phase("explaining survivors", Some(declared.len()));
        let comparisons = share_out(workers, &declared, |worker, survivor| {
            survivor
                .compare(&mut **worker)
                .inspect(|_| draw.plan.progress.step())
        })?;
        check_interrupt()?;
        for (survivor, comparison) in declared.iter().zip(comparisons) {
            add(survivor.index, survivor.conclude(comparison));
        }
    }
    Ok(diagnoses)
}

struct Survivor<'a> {
    draw: &'a Draw<'a>,
    index: usize,
    /// These reach it.
    columns: Vec<&'a Column>,
}

impl<'a> Survivor<'a> {
    fn new(draw: &'a Draw<'a>, index: usize) -> Self {
        let cells = draw.table.rows[index].cells.iter();
        let columns = cells
            .map(|it| &draw.table.columns[it.relation as usize])
            .collect();
        Self {
            draw,
            index,
            columns,
        }
    }

    fn site(&self) -> Option<u32> {
        match self.draw.table.placements[self.index] {
            Placement::Switched { site } => Some(site),
            _ => None,
        }
    }

    fn is_comparable(&self) -> bool {
        self.site().is_some()
            && self
                .columns
                .iter()
                .any(|it| it.relation.subject().is_some())
    }

    fn compare(&self, worker: &mut dyn Worker) -> Result<Comparison> {
        let (built, mut all) = (self.draw.plan.built, Comparison::default());
        for columns in by_subject(self.columns.iter().copied()) {
            if columns
                .iter()
                .all(|it| it.sees_no_difference(built.watches.get(&self.index)))
            {
                let cases = columns
                    .iter()
                    .filter_map(|it| it.cases.by_site.get(&self.site()?));
                all.same += u64::from(cases.copied().max().unwrap_or(0));
                continue;
            }
            // An optimised build records only the entries of functions.
            let entry = Vec::from_iter(built.entries.get(&self.index).copied());
            let one = worker.compare(&comparing(
                self.draw,
                self.index,
                &columns,
                entry.len(),
                entry,
            ))?;
            all.same += one.same;
            all.witness = better(all.witness, one.witness);
            if all.witness.as_ref().is_some_and(|it| !it.is_slight) {
                break;
            }
        }
        Ok(all)
    }

    fn conclude(&self, comparison: Comparison) -> Diagnosis {
        if let Some(witness) = comparison.witness {
            return Diagnosis::OutputDiffers(witness);
        }
        // What the outputs of a subject show is worth more than the values inside it.
        let columns = self
            .columns
            .iter()
            .filter(|it| comparison.same == 0 || it.relation.subject().is_none());
        let differences = Vec::from_iter(columns.map(|it| (it, self.differs_in(it))));
        let differing = Vec::from_iter(differences.iter().filter(|it| it.1 == Some(true)));
        match () {
            () if !differing.is_empty() => {
                let named = differing
                    .iter()
                    .take(MOST_NAMED)
                    .map(|it| it.0.relation.label());
                Diagnosis::ValueDiffers(differing.len(), named.collect())
            }
            () if comparison.same > 0 => Diagnosis::SameOutput(comparison.same),
            () if differences.iter().all(|it| it.1 == Some(false)) => Diagnosis::ValueSame,
            () => Diagnosis::Unknown,
        }
    }

    /// Tells whether the mutated expression ever has another value in this relation, if that is known.
    fn differs_in(&self, column: &Column) -> Option<bool> {
        let operator = &self.draw.table.rows[self.index].mutant.operator;
        if self.draw.table.placements[self.index] == Placement::SameValue {
            return Some(false);
        } else if self.site().is_some() && ALWAYS_DIFFER.iter().any(|it| it.name() == operator) {
            return Some(true);
        }
        let (watch, trace) = (
            self.draw.plan.built.watches.get(&self.index)?,
            column.unmutated.trace.as_ref()?,
        );
        (trace.checkpoint(watch.is_opaque).is_none())
            .then(|| trace.checkpoint(watch.differs).is_some())
    }
}

fn by_subject<'a>(
    columns: impl Iterator<Item = &'a Column>,
) -> impl Iterator<Item = Vec<&'a Column>> {
    let mut subjects = BTreeMap::<&str, Vec<&Column>>::new();
    for column in columns {
        column
            .relation
            .subject()
            .inspect(|it| subjects.entry(it).or_default().push(column));
    }
    subjects.into_values()
}

/// `columns` are of one subject. The costliest gives the limits, and the deepest the stack.
fn comparing(
    draw: &Draw<'_>,
    index: usize,
    columns: &[&Column],
    needed: usize,
    sites: Vec<u32>,
) -> Comparing {
    let costliest = columns
        .iter()
        .max_by_key(|it| it.whole_fuel())
        .unwrap_or(&columns[0]);
    let settings = &draw.plan.options.cells;
    let request = |effort| {
        let of = |column| limits::request(column, index, Counting::Switched, effort, settings);
        let mut request = of(costliest);
        for other in columns.iter().map(|it| of(it)) {
            request.is_unoptimised |= other.is_unoptimised;
            request.limits.stack_shift = request.limits.stack_shift.max(other.limits.stack_shift);
        }
        request
    };
    Comparing {
        relations: columns.iter().map(|it| it.relation.id).collect(),
        looking: request(Effort::Quick),
        confirming: request(Effort::Full),
        sites,
        needed,
        search: None,
    }
}

fn better(first: Option<Witness>, second: Option<Witness>) -> Option<Witness> {
    first
        .into_iter()
        .chain(second)
        .min_by_key(|it| it.is_slight)
}
