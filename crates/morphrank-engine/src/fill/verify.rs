//! Checks rows against a plain edit, an ordinary build, and a new process for each cell.

use std::fmt;
use std::time::Duration;

use morphrank_matrix::hangs::{is_hang, is_proved};
use morphrank_matrix::{Cell, Outcome, Status};
use morphrank_runtime::FUEL_PARTS;

use super::column::Column;
use super::draw::Draw;
use super::limits::{self, Counting, Effort, TIME_PATIENCE};
use super::plan::RunPlan;
use crate::backend::{Backend, BuildFailure, Ending, Placement, Worker};
use crate::process::share_out;
use crate::{Error, Result};

/// A plain build counts no fuel. One that passes in less time than this cannot have burnt a cell's.
const LEAST_TIME_OF_A_HANG: Duration = Duration::from_millis(10);

#[derive(Debug, Default)]
pub struct Verification {
    pub mutants: usize,
    pub cells: usize,
    pub differences: Vec<Difference>,
}

#[derive(Debug)]
pub struct Difference {
    pub mutant: String,
    /// It is `None` if they differ on whether the mutant builds.
    pub relation: Option<String>,
    pub stored: String,
    pub plain: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let against = self
            .relation
            .as_ref()
            .map(|it| format!(", against {it}"))
            .unwrap_or_default();
        write!(
            f,
            "{}{against}: stored as {}, but as a plain edit: {}",
            self.mutant, self.stored, self.plain
        )
    }
}

pub(crate) fn verify(backend: &mut dyn Backend, draw: &Draw<'_>) -> Result<Verification> {
    let RunPlan {
        options, progress, ..
    } = draw.plan;
    if options.verify == 0 {
        return Ok(Verification::default());
    }
    let rows = &draw.table.rows;
    let has_claim =
        |&index: &usize| rows[index].status != Status::Error || !rows[index].cells.is_empty();
    let filled: Vec<usize> = draw.table.filled().filter(has_claim).collect();
    let ids = filled.iter().map(|&index| rows[index].mutant.id.as_str());
    // With the seed of `--sample`, the same first mutants would always be drawn again.
    let chosen = morphrank_mutate::sample(ids, options.verify, !options.seed);
    progress.phase("verifying", Some(chosen.len()));
    let mut verification = Verification {
        mutants: chosen.len(),
        ..Verification::default()
    };
    for index in chosen.into_iter().map(|it| filled[it]) {
        let row = &rows[index];
        let on_viability = |stored: &str, plain: &str| {
            vec![Difference {
                mutant: row.mutant.name.clone(),
                relation: None,
                stored: stored.to_owned(),
                plain: plain.to_owned(),
            }]
        };
        let differences = match (backend.build_alone(index)?, row.status) {
            (Err(BuildFailure::Inconclusive(reason)), _) => {
                return Err(cannot_check(&row.mutant.name, &reason));
            }
            // A syntax error is one even in code that `cfg` removes.
            (Err(_), Status::Unviable | Status::NotBuilt) => Vec::new(),
            (Err(failure), _) => on_viability("viable", failure.reason()),
            (Ok(_), Status::Unviable) => on_viability("unviable", "it builds"),
            (Ok(mut workers), _) => {
                let compared = compare(draw, index, &mut workers)?;
                verification.cells += compared.len();
                compared.into_iter().flatten().collect()
            }
        };
        log::info!(
            "{}: verified, with {} differences",
            row.mutant.name,
            differences.len()
        );
        verification.differences.extend(differences);
        progress.step();
    }
    Ok(verification)
}

/// A failure of the machine is no difference.
fn cannot_check(mutant: &str, reason: &str) -> Error {
    Error::Input(format!("--verify cannot check {mutant}: {reason}"))
}

/// Gives one entry for each cell that was compared.
fn compare(
    draw: &Draw<'_>,
    index: usize,
    workers: &mut [Box<dyn Worker + '_>],
) -> Result<Vec<Option<Difference>>> {
    let row = &draw.table.rows[index];
    let stored = |number: u32| {
        let at = row
            .cells
            .binary_search_by_key(&number, |cell| cell.relation);
        at.ok().map(|at| &row.cells[at])
    };
    // Inputs are drawn unmutated, which a plain edit cannot do.
    let changes_inputs = |column: &Column| match &draw.table.placements[index] {
        Placement::Switched { site } => column.cases.drawing.binary_search(site).is_ok(),
        _ => false,
    };
    let all = (0..).zip(&draw.table.columns);
    let known: Vec<(&Column, Option<&Cell>)> = all
        .map(|(number, column)| (column, stored(number)))
        .filter(|(column, cell)| {
            let is_unknown =
                cell.is_some_and(|it| matches!(it.outcome, Outcome::NotRun | Outcome::Error));
            !column.is_unstable() && !changes_inputs(column) && !is_unknown
        })
        .collect();
    let settings = &draw.plan.options.cells;
    share_out(workers, &known, |worker, &(column, cell)| {
        let outcome = cell.map(|it| it.outcome);
        let is_kill = outcome.is_some_and(Outcome::is_kill);
        let mut request = limits::request(column, index, Counting::Plain, Effort::Full, settings);
        request.is_reference = true;
        if !is_kill {
            // A cell that passed may have had its clock started anew for each part of its fuel.
            request.limits.cpu *= TIME_PATIENCE * FUEL_PARTS;
            request.limits.wall *= TIME_PATIENCE * FUEL_PARTS;
        }
        let attempt = column.run(&mut **worker, &request)?;
        if let Ending::EnvironmentBroken(reason) = &attempt.ending {
            return Err(cannot_check(&row.mutant.name, reason));
        }
        let met_a_limit = cell.is_some_and(|it| is_hang(it) && !is_proved(it));
        let is_only_slow = met_a_limit && attempt.times.wall >= LEAST_TIME_OF_A_HANG;
        Ok(
            (is_kill == attempt.passed() && !is_only_slow).then(|| Difference {
                mutant: row.mutant.name.clone(),
                relation: Some(column.relation.label()),
                stored: match outcome {
                    Some(Outcome::Killed(cause)) => format!("killed ({cause:?})").to_lowercase(),
                    Some(_) => "passed".to_owned(),
                    None => "not reached".to_owned(),
                },
                plain: attempt.describe(),
            }),
        )
    })
}
