//! Turns a filled table into the columns and rows that are stored.

use std::collections::BTreeMap;

use morphrank_matrix::{Cause, Cell, Outcome, Relation, Row, Run, Status};

use crate::Program;
use crate::column::Column;

/// Sets the relations, rows and sources of `run`. `columns` are sorted by name.
pub(crate) fn assemble(run: &mut Run, program: &Program, columns: &[Column], mut rows: Vec<Row>) {
    let mut numbers: Vec<u32> = Vec::new();
    for namesakes in columns.chunk_by(|a, b| a.test.name == b.test.name) {
        numbers.extend(namesakes.iter().map(|_| run.relations.len() as u32));
        let test = &namesakes[0].test;
        run.relations.push(Relation {
            name: test.name.clone(),
            cost: namesakes
                .iter()
                .map(|it| it.unmutated.wall.as_secs_f64())
                .sum(),
            unstable: namesakes.iter().any(|it| it.unstable),
            test: test.declared.is_none().then(|| test.origin.clone()),
        });
    }
    for row in &mut rows {
        row.cells
            .iter_mut()
            .for_each(|cell| cell.relation = numbers[cell.relation as usize]);
        // Where failures are counted, the subject that fails most often stands for the relation.
        let rate = |cell: &Cell| std::cmp::Reverse(cell.failure_rate().map(f64::to_bits));
        row.cells
            .sort_by_key(|cell| (cell.relation, rate(cell), weakness(cell)));
        row.cells.dedup_by_key(|cell| cell.relation);
    }
    run.rows = rows;
    if run.info.shard.is_none() && run.info.rows_left == 0 {
        warn_of_idle_relations(run);
    }
    crate::oracle::describe(&mut run.info, columns);
    mark_equivalents(run, program);

    let mut sources = BTreeMap::new();
    for file in program
        .sources
        .mutations
        .iter()
        .map(|it| &program.sources.files[it.file])
    {
        sources
            .entry(file.path.clone())
            .or_insert_with(|| file.text.clone());
    }
    run.sources = sources;
}

/// Of a relation's cells on several subjects, the least weak stands for them all.
fn weakness(cell: &Cell) -> u8 {
    match cell.outcome {
        Outcome::Killed(_)
            if cell
                .detail
                .as_ref()
                .is_some_and(|it| it.contains("\nshrunk:\n")) =>
        {
            0
        }
        Outcome::Killed(Cause::Hang) => 2,
        Outcome::Killed(_) => 1,
        Outcome::NotRun => 3,
        Outcome::Passed => 5,
        Outcome::Error => 4,
    }
}

/// A declared relation that no output ever violates may be one that cannot fail.
fn warn_of_idle_relations(run: &mut Run) {
    let mut counts = vec![(0, 0); run.relations.len()];
    for cell in run.rows.iter().flat_map(|row| &row.cells) {
        let (reached, violated) = &mut counts[cell.relation as usize];
        *reached += 1;
        *violated += usize::from(matches!(
            cell.outcome,
            Outcome::Killed(Cause::Violation) | Outcome::NotRun
        ));
    }
    for (relation, (reached, violated)) in run.relations.iter().zip(counts) {
        if relation.test.is_none() && violated == 0 {
            run.info.warnings.push(format!(
                "{} is violated by no mutant of the {reached} that it reaches (panics and hangs aside), so it may be unable to fail; check its `holds`",
                relation.name
            ));
        }
    }
}

fn mark_equivalents(run: &mut Run, program: &Program) {
    let Some(study) = &program.study else { return };
    for claim in &study.equivalents {
        match run
            .rows
            .iter_mut()
            .find(|row| [&row.mutant.id, &row.mutant.name].contains(&&claim.mutant))
        {
            Some(row) if matches!(row.status, Status::Survived | Status::Unreached) => {
                (row.status, row.note) = (Status::Equivalent, Some(claim.reason.clone()));
            }
            Some(row) if row.status.is_built() => {
                run.info.warnings.push(format!(
                    "{}:{}: {} is marked equivalent, but a relation kills it",
                    study.path.display(),
                    claim.line,
                    row.mutant.name
                ));
            }
            _ => {}
        }
    }
}
