//! Checks rows against the oracle: a plain edit, an ordinary build, and a new process for each cell.

use std::fmt;

use morphrank_matrix::{Cell, Outcome, Row, Status};
use morphrank_mutate::Fate;

use crate::builder::Builder;
use crate::cells::{Binaries, Ending, Pool};
use crate::column::Column;
use crate::rows::patiently;
use crate::table::Table;
use crate::{Progress, Result};

#[derive(Debug, Default)]
pub struct Verification {
    pub mutants: usize,
    pub cells: usize,
    pub differences: Vec<Difference>,
}

#[derive(Debug)]
pub struct Difference {
    pub mutant: String,
    /// `None` if they differ on whether the mutant builds.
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

pub(crate) fn verify(
    table: &Table,
    builder: &Builder<'_>,
    pool: &Pool<'_>,
    progress: &dyn Progress,
) -> Result<Verification> {
    let (program, settings) = (pool.shop.program, pool.shop.settings);
    let rows = &table.rows;
    let filled: Vec<usize> = table.filled().collect();
    let ids = filled.iter().map(|&index| rows[index].mutant.id.as_str());
    // Another seed than that of `--sample`, whose first lots would always be drawn again.
    let chosen = morphrank_mutate::sample(ids, settings.verify, !settings.seed);
    progress.phase("verifying", Some(chosen.len()));
    let mut verification = Verification {
        mutants: chosen.len(),
        ..Verification::default()
    };
    for index in chosen.into_iter().map(|it| filled[it]) {
        let row = &rows[index];
        let on_viability = |stored: &str, plain: String| Difference {
            mutant: row.mutant.name.clone(),
            relation: None,
            stored: stored.to_owned(),
            plain,
        };
        match (
            builder.mutated(&program.sources.mutations[index])?,
            row.status,
        ) {
            (Err(_), Status::Unviable) => {}
            // A syntax error is one even in code that `cfg` removes.
            (Err(_), Status::NotBuilt) => {}
            (Err(unviable), _) => verification
                .differences
                .push(on_viability("viable", unviable.reason)),
            (Ok(_), Status::Unviable) => verification
                .differences
                .push(on_viability("unviable", "it builds".to_owned())),
            (Ok(binaries), _) => {
                let binaries = Binaries {
                    start_afresh: true,
                    ..binaries
                };
                let compared = compare(row, &table.fates[index], &table.columns, &binaries, pool)?;
                verification.cells += compared.len();
                verification
                    .differences
                    .extend(compared.into_iter().flatten());
            }
        }
        progress.step();
    }
    Ok(verification)
}

/// One entry for each cell that was compared.
fn compare(
    row: &Row,
    fate: &Fate,
    columns: &[Column],
    binaries: &Binaries,
    pool: &Pool<'_>,
) -> Result<Vec<Option<Difference>>> {
    let stored = |number: u32| {
        let at = row
            .cells
            .binary_search_by_key(&number, |cell: &Cell| cell.relation);
        at.ok().map(|at| row.cells[at].outcome)
    };
    // Inputs are drawn unmutated, which a plain edit cannot do.
    let changes_inputs = |column: &Column| match (fate, &column.cases) {
        (Fate::Switched(switch), Some(cases)) => cases.drawing.contains(switch.reach),
        _ => false,
    };
    let all = (0..)
        .zip(columns)
        .map(|(number, column)| (column, stored(number)));
    let known: Vec<(&Column, Option<Outcome>)> = all
        .filter(|(column, outcome)| {
            let is_unknown = matches!(outcome, Some(Outcome::NotRun | Outcome::Error));
            !column.unstable && !changes_inputs(column) && !is_unknown
        })
        .collect();
    pool.map(&known, |worker, &(column, outcome)| {
        let is_kill = outcome.is_some_and(Outcome::is_kill);
        let request = column.request(None, pool.shop.settings);
        let request = if is_kill { request } else { patiently(request) };
        let ending = column.run(worker, binaries, &request)?.ending;
        Ok((is_kill == (ending == Ending::Passed)).then(|| Difference {
            mutant: row.mutant.name.clone(),
            relation: Some(column.test.label()),
            stored: match outcome {
                Some(Outcome::Killed(cause)) => format!("killed ({cause:?})").to_lowercase(),
                Some(_) => "passed".to_owned(),
                None => "not reached".to_owned(),
            },
            plain: ending.describe(),
        }))
    })
}
