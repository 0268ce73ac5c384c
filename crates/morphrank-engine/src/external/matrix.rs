//! Fills the kill matrix: the baseline, a build and a row for each mutant, and the baseline again.

use std::time::Duration;

use morphrank_matrix::{Cell, Excluded, Outcome, Relation, Row, Run, RunInfo, Status};

use super::config::Command;
use super::crew::Crew;
use super::folder::Edit;
use super::worker::{Attempt, Limits, Snapshot, Worker};
use super::{Mutants, Project};
use crate::pipeline::no_usable_relation;
use crate::{Error, Progress, Result, Settings};

const UNMUTATED_RUNS: usize = 3;
// A cell's limits are a floor plus a multiple of the relation's unmutated run.
const CPU: (Duration, u32) = (Duration::from_millis(500), 20);
const WALL: (Duration, u32) = (Duration::from_secs(2), 20);
/// No language compiles or runs this.
const NONSENSE: &str = ")(\0";

/// One run for each of the settings' repeats.
pub fn run(
    project: &Project,
    mutants: &Mutants,
    settings: &Settings,
    progress: &dyn Progress,
) -> Result<Vec<Run>> {
    let commands = project.chosen(settings)?;
    progress.phase("building", None);
    let crew = Crew::new(project, settings, settings.jobs.min(mutants.edits.len()))?;
    let draw = |repeat| Draw {
        crew: &crew,
        mutants,
        settings,
        progress,
        seed: settings.seed.wrapping_add(repeat),
    };
    (0..settings.repeats)
        .map(|it| draw(it).run(project, &commands))
        .collect()
}

/// A relation that passes on the unmutated program.
struct Column<'a> {
    command: &'a Command,
    cost: Duration,
    limits: Limits,
}

/// One matrix, with one seed.
struct Draw<'a> {
    crew: &'a Crew<'a>,
    mutants: &'a Mutants,
    settings: &'a Settings,
    progress: &'a dyn Progress,
    seed: u64,
}

impl Draw<'_> {
    fn run(&self, project: &Project, commands: &[&Command]) -> Result<Run> {
        let mut excluded = Vec::new();
        let mut columns = self.baseline(commands, &mut excluded)?;
        let rows = loop {
            if columns.is_empty() {
                return Err(no_usable_relation(&excluded, 0));
            }
            self.progress
                .phase("running mutants", Some(self.mutants.edits.len()));
            let rows = self.crew.map(&self.mutants.edits, |worker, edit| {
                self.row(worker, edit, &columns)
                    .inspect(|_| self.progress.step())
            })?;
            // Whatever a broken relation did to the others' cells is done again without it.
            if self.recheck(&mut columns, &mut excluded)? {
                break rows;
            }
        };
        self.refuse_if_blind(&rows, &columns)?;
        let relation = |it: &Column| Relation {
            name: it.command.name.clone(),
            cost: it.cost.as_secs_f64(),
            ..Relation::default()
        };
        let info = RunInfo {
            program: project.name(),
            morphrank_version: env!("CARGO_PKG_VERSION").to_owned(),
            seed: self.seed,
            first_kill: self.settings.first_kill,
            reach_unknown: true,
            warnings: self.mutants.warnings.clone(),
            ..RunInfo::default()
        };
        Ok(Run {
            info,
            relations: columns.iter().map(relation).collect(),
            excluded,
            rows,
            sources: self.mutants.sources.clone(),
        })
    }

    fn unmutated(&self, worker: &Worker, command: &Command) -> Result<Attempt> {
        let limits = Limits::unmutated(self.settings);
        self.crew
            .attempt(worker, command, Snapshot::Unmutated, self.seed, limits)
    }

    /// The columns, sorted by name.
    fn baseline<'c>(
        &self,
        commands: &[&'c Command],
        excluded: &mut Vec<Excluded>,
    ) -> Result<Vec<Column<'c>>> {
        // The runs of one command are neighbours, so they overlap as its cells will.
        let runs: Vec<&Command> = commands
            .iter()
            .flat_map(|&it| [it; UNMUTATED_RUNS])
            .collect();
        self.progress.phase("running unmutated", Some(runs.len()));
        let attempts = self.crew.map(&runs, |worker, command| {
            self.unmutated(worker, command)
                .inspect(|_| self.progress.step())
        })?;
        let mut columns = Vec::new();
        for (&command, attempts) in commands.iter().zip(attempts.chunks(UNMUTATED_RUNS)) {
            let Some(failure) = attempts.iter().find(|it| !it.passed()) else {
                columns.push(self.column(command, attempts));
                continue;
            };
            let problem = match attempts.iter().any(Attempt::passed) {
                true => {
                    "is flaky on the unmutated program (if it shares a port or a file, set `alone = true`)"
                }
                false => "fails on the unmutated program",
            };
            excluded.push(exclusion(command, problem, failure));
        }
        columns.sort_by_key(|it| &it.command.name);
        Ok(columns)
    }

    fn column<'c>(&self, command: &'c Command, attempts: &[Attempt]) -> Column<'c> {
        let least =
            |of: fn(&Attempt) -> Duration| attempts.iter().map(of).min().unwrap_or_default();
        let (cpu, cost) = (least(|it| it.cpu), least(|it| it.wall));
        let limits = match self.settings.timeout {
            Some(_) => Limits::unmutated(self.settings),
            None => Limits {
                cpu: CPU.0 + cpu * CPU.1,
                wall: WALL.0 + cost * WALL.1,
                memory_mib: self.settings.memory_mib,
            },
        };
        Column {
            command,
            cost,
            limits,
        }
    }

    /// Whether all still pass. Those that do not are excluded.
    fn recheck(&self, columns: &mut Vec<Column>, excluded: &mut Vec<Excluded>) -> Result<bool> {
        let attempts = self
            .crew
            .map(columns, |worker, it| self.unmutated(worker, it.command))?;
        let problem = "stopped passing on the unmutated program during the run";
        let failures = columns.iter().zip(&attempts).filter(|(_, it)| !it.passed());
        excluded.extend(failures.map(|(column, it)| exclusion(column.command, problem, it)));
        let mut passes = attempts.iter().map(Attempt::passed);
        columns.retain(|_| passes.next() == Some(true));
        Ok(columns.len() == attempts.len())
    }

    fn row(&self, worker: &Worker, edit: &Edit, columns: &[Column]) -> Result<Row> {
        let mutant = edit.mutant.clone();
        let original = &self.mutants.sources[&mutant.file];
        let mut text = original.clone();
        text.replace_range(mutant.span.clone(), &mutant.replacement);
        let mut cells = Vec::new();
        let (status, note) = if text == *original {
            (
                Status::Equivalent,
                Some("it has the text of the original".to_owned()),
            )
        } else if let Some(build) = self.crew.mutate(worker, [(&*edit.target, &*text)])? {
            match build.is_late {
                true => (
                    Status::Error,
                    Some("its build ran out of time; raise --build-timeout".to_owned()),
                ),
                false => (Status::Unviable, Some(build.detail())),
            }
        } else {
            cells = self.cells(worker, columns)?;
            (Status::of(&cells), None)
        };
        Ok(Row {
            mutant,
            status,
            cells,
            note,
        })
    }

    fn cells(&self, worker: &Worker, columns: &[Column]) -> Result<Vec<Cell>> {
        let mut is_settled = false;
        let cell = |(relation, column)| {
            let attempt = (!is_settled)
                .then(|| self.mutated(worker, column))
                .transpose()?;
            let (outcome, detail) = match attempt {
                None => (Outcome::NotRun, None),
                Some(attempt) if attempt.passed() => (Outcome::Passed, None),
                Some(attempt) => (Outcome::Killed(attempt.cause()), Some(attempt.detail())),
            };
            is_settled |= self.settings.first_kill && outcome.is_kill();
            Ok(Cell {
                relation,
                outcome,
                detail,
            })
        };
        (0..).zip(columns).map(cell).collect()
    }

    fn mutated(&self, worker: &Worker, column: &Column) -> Result<Attempt> {
        let attempt = |limits| {
            self.crew
                .attempt(worker, column.command, Snapshot::Mutated, self.seed, limits)
        };
        match attempt(column.limits)? {
            late if late.is_late && self.settings.timeout.is_none() => attempt(Limits {
                wall: column.limits.wall * 2,
                ..column.limits
            }),
            other => Ok(other),
        }
    }

    /// Commands that run the user's own folder, or an installed package, pass on every mutant.
    fn refuse_if_blind(&self, rows: &[Row], columns: &[Column]) -> Result<()> {
        if rows.is_empty() || rows.iter().any(|row| row.killers().next().is_some()) {
            return Ok(());
        }
        let worker = self.crew.first();
        let ruined = self.mutants.edits.iter().map(|it| (&*it.target, NONSENSE));
        if self.crew.mutate(worker, ruined)?.is_some()
            || Status::of(&self.cells(worker, columns)?) != Status::Survived
        {
            return Ok(());
        }
        Err(Error::NoUsableRelation(
            "the commands pass even with nonsense in every mutated file, so none can kill a mutant. \
             They run in a copy of the program: give them relative paths, not absolute ones or an installed package"
                .to_owned(),
        ))
    }
}

fn exclusion(command: &Command, problem: &str, failure: &Attempt) -> Excluded {
    Excluded {
        name: command.name.clone(),
        reason: format!("{problem}: {}", failure.summary()),
    }
}
