//! Runs a declared relation on one subject of the unmutated program, and finds its usable cases.

use std::collections::HashMap;
use std::time::Duration;

use morphrank_harness::pinned::{regressions_file, remember};
use morphrank_harness::protocol::{Reply, Set, Task};
use morphrank_matrix::Cause;
use morphrank_matrix::binomial::most_alarms;

use super::test::{Declared, Test, UsableCases};
use super::worker::{Answer, Worker};
use super::workspace::package_folder;
use crate::backend::{Attempt, Cases, Ending, Request, Survey, Times, Trace};
use crate::{Error, Result};

/// Below this share of accepted cases, a precondition gets a warning.
const FEW_ACCEPTED: f64 = 0.1;
/// Each instruction has the time limit of one cell, so many cases are given in parts.
const CASES_AT_ONCE: u32 = 1000;

/// Gives instructions for one declared relation, on the unmutated program.
pub(crate) struct Surveyor<'a, 'c> {
    pub worker: &'a mut Worker<'c>,
    pub test: &'a Test,
    pub declared: &'a Declared,
    pub request: Request,
    pub counts_false_alarms: bool,
}

impl Surveyor<'_, '_> {
    pub fn ask(&mut self, task: Task, cases: impl IntoIterator<Item = u32>) -> Result<Answer> {
        let instruction = self.declared.instruction(task, cases.into_iter().collect());
        self.worker.ask(self.test, &self.request, instruction)
    }

    /// Gives the replies to `task` on `count` cases, or the survey's result if a part fails.
    pub fn ask_many(&mut self, task: Task, count: u32) -> Result<Result<Vec<Reply>, Survey>> {
        let mut replies = Vec::new();
        for start in (0..count).step_by(CASES_AT_ONCE as usize) {
            let answer = self.ask(task, start..count.min(start + CASES_AT_ONCE))?;
            if !answer.attempt.passed() {
                let cause = answer.values().map(|it| indented(&it));
                let cause = cause.unwrap_or_else(|| format!(" {}", answer.attempt.describe()));
                return Ok(Err(failed(&answer.attempt, &cause)));
            }
            replies.extend(answer.replies);
        }
        Ok(Ok(replies))
    }

    pub fn survey(&mut self) -> Result<Survey> {
        let declared = self.declared;
        let Answer { attempt, replies } = self.ask(Task::Survey, 0..declared.drawn)?;
        if !attempt.passed() {
            let case = attempt.failed_case.as_ref();
            let input = case.map(|it| self.values(Task::Describe, it.number));
            let input = input.transpose()?.unwrap_or_default();
            let remembered = case
                .map(|it| self.remember(it.number, &input))
                .transpose()?;
            let cause = format!(
                " {}{input}{}",
                attempt.describe(),
                remembered.unwrap_or_default()
            );
            return Ok(failed(&attempt, &cause));
        }

        let (mut cases, mut by_site) = (Cases::default(), HashMap::new());
        let (mut accepted, mut failing) = (Set::default(), Set::default());
        let mut unmutated = Attempt::new(Ending::Passed);
        let mut has_kept_state = false;
        for reply in replies {
            match reply {
                Reply::Site(site, reaching) => drop(by_site.insert(site, reaching)),
                Reply::Accepted(set) => accepted = set,
                Reply::Failing(set) => failing = set,
                Reply::Drawing(sites) => cases.drawing = sites.iter().collect(),
                Reply::Initialising(sites) => cases.initialising = sites.iter().collect(),
                Reply::Stateful => has_kept_state = true,
                Reply::Cost { fuel, micros } => {
                    let time = Duration::from_micros(micros);
                    (unmutated.fuel, unmutated.times) = (
                        fuel,
                        Times {
                            cpu: time,
                            wall: time,
                        },
                    );
                }
                _ => {}
            }
        }

        cases.is_stateful = declared.may_keep_state || has_kept_state;

        let without_spares =
            |set: &Set| set.iter().filter(|&it| it < declared.cases).count() as u32;
        let (tried, failed) = (without_spares(&accepted), without_spares(&failing));
        let mut warnings = Vec::new();
        if let Some(reason) = self.judge_failures(&failing, (failed, tried), &mut warnings)? {
            return Ok(Survey::Violated(reason));
        } else if tried == 0 {
            return Ok(Survey::Empty);
        } else if f64::from(tried) < FEW_ACCEPTED * f64::from(declared.cases) {
            warnings.push(format!("{}: `when` accepts only {tried} of {} inputs; change `input` to give more that fit", self.label(), declared.cases));
        }
        cases.false_alarms = match self.false_alarms()? {
            Ok(counts) => counts.unwrap_or((failed, tried)),
            Err(survey) => return Ok(survey),
        };

        // Spares come last, so they count only as far as they replace false alarms.
        let passing = accepted.iter().filter(|&it| !failing.contains(it));
        let all: Set = passing.take(tried as usize).collect();
        if all != accepted {
            let keep_usable =
                |set: &mut Set| *set = set.iter().filter(|&it| all.contains(it)).collect();
            by_site.values_mut().for_each(keep_usable);
            by_site.retain(|_, set| set.count() > 0);
        }
        cases.count = all.count();
        cases.by_site = by_site
            .iter()
            .map(|(&site, set)| (site, set.count()))
            .collect();
        let mut checkpoints = Vec::from_iter(by_site.keys().map(|&site| (site, 1)));
        checkpoints.sort_unstable();
        unmutated.reach = self.worker.reach_among(&checkpoints);
        // Each case ran twice, and the hashes of the two runs cancel out if they saw the same values.
        if attempt.trace.is_some_and(|it| it.values == 0) && !cases.is_stateful {
            unmutated.trace = Some(Trace {
                checkpoints,
                values: 0,
            });
        }
        unmutated.sharing = self.test.sharing();
        by_site.retain(|_, _| !cases.is_stateful);
        declared.usable.get_or_init(|| UsableCases {
            all,
            by_site,
            has_kept_state,
            repeats_exactly: unmutated.trace.is_some(),
        });
        Ok(Survey::Usable {
            unmutated: Box::new(unmutated),
            cases: Box::new(cases),
            warnings,
        })
    }

    pub fn label(&self) -> String {
        self.test.relation(0).label()
    }

    /// Gives the reason if more cases fail than the config allows, and otherwise adds any warning.
    fn judge_failures(
        &mut self,
        failing: &Set,
        (failed, tried): (u32, u32),
        warnings: &mut Vec<String>,
    ) -> Result<Option<String>> {
        let Some(first) = failing.iter().next().filter(|_| failed > 0) else {
            return Ok(None);
        };
        let finding = format!("fails on {failed} of {tried} inputs of the unmutated program");
        if let Some(rate) = self.declared.false_alarms {
            let reason = self.beyond_chance(failing, failed, most_alarms(tried, rate))?;
            return Ok(reason.map(|it| finding + &it));
        }
        let example = self.values(Task::Shrink, first)?;
        if failed == tried || f64::from(failed) > self.declared.tolerate * f64::from(tried) {
            let remembered = self.remember(first, &example)?;
            return Ok(Some(format!("{finding}, such as:{example}{remembered}")));
        }
        warnings.push(format!(
            "{} {finding}. That is tolerated, and they are dropped. One of them:{example}",
            self.label()
        ));
        Ok(None)
    }

    /// Keeps a drawn case for later runs, if the user has asked for that, and gives the line that says so.
    fn remember(&self, case: u32, values: &str) -> Result<String> {
        let (
            declared,
            Worker {
                program, options, ..
            },
        ) = (self.declared, &*self.worker);
        let mut members = program.metadata.packages.iter();
        let package = members.find(|it| *it.name == self.test.target.package);
        let drawn = case
            .checked_sub(declared.pinned)
            .filter(|_| options.remembers);
        let Some((package, case)) = package.zip(drawn) else {
            return Ok(String::new());
        };
        let name = declared
            .in_test
            .as_ref()
            .map_or(&declared.subject, |it| &it.own_name);
        let file = regressions_file(name);
        let whole = package_folder(package).join(&file);
        remember(&whole, (self.request.seed, case), values).map_err(Error::Input)?;
        Ok(indented(&format!(
            "The input is remembered in {}.",
            file.display()
        )))
    }

    /// Says why the failures of a statistical relation are more than false alarms, if they are.
    fn beyond_chance(&mut self, failing: &Set, failed: u32, most: u32) -> Result<Option<String>> {
        for case in failing.iter() {
            let answer = self.ask(Task::Run, [case])?;
            let example = indented(&answer.values().unwrap_or_default());
            if failed > most {
                return Ok(Some(format!(
                    ", where false alarms explain at most {most}, such as:{example}"
                )));
            } else if matches!(answer.attempt.ending, Ending::Failed(Cause::Panic, _)) {
                return Ok(Some(format!(", and a panic is no false alarm:{example}")));
            }
        }
        Ok(None)
    }

    /// Counts the new inputs that the relation fails on, and those that it accepts, if that is wanted.
    fn false_alarms(&mut self) -> Result<Result<Option<(u32, u32)>, Survey>> {
        if !self.counts_false_alarms || self.declared.fresh_inputs == 0 {
            return Ok(Ok(None));
        }
        let add = |(alarms, inputs), reply| match reply {
            Reply::Failing(cases) => (alarms + cases.count(), inputs),
            Reply::Accepted(cases) => (alarms, inputs + cases.count()),
            _ => (alarms, inputs),
        };
        let replies = self.ask_many(Task::Afresh, self.declared.fresh_inputs)?;
        Ok(replies.map(|it| Some(it.into_iter().fold((0, 0), add))))
    }

    fn values(&mut self, task: Task, case: u32) -> Result<String> {
        Ok(indented(
            &self.ask(task, [case])?.values().unwrap_or_default(),
        ))
    }
}

fn failed(attempt: &Attempt, cause: &str) -> Survey {
    let reason = format!("fails on the unmutated program:{cause}");
    match attempt.ending {
        Ending::OutOfTime => Survey::Unfinished(reason),
        _ if attempt.may_have_overflowed => Survey::Overflowed(reason),
        _ => Survey::Violated(reason),
    }
}

pub(crate) fn indented(text: &str) -> String {
    text.lines().map(|it| format!("\n      {it}")).collect()
}
