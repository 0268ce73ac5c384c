//! The unmutated run of a declared relation on one subject.

use std::time::Duration;

use morphrank_harness::protocol::{Reply, Set, Task};
use morphrank_learn::regression::most_alarms;
use morphrank_matrix::Cause;

use crate::Result;
use crate::cells::{Attempt, Binaries, Ending, Request, Worker};
use crate::column::Cases;
use crate::oracle::{Asker, Refusal, indented};
use crate::suite::{Declared, Test};

/// Below this share of accepted cases, a precondition gets a warning.
const FEW_ACCEPTED: f64 = 0.1;

pub(crate) enum Survey {
    Usable {
        unmutated: Attempt,
        cases: Box<Cases>,
        warnings: Vec<String>,
    },
    /// It fails more often than is tolerated. The text follows the relation's name.
    Violated(String),
    /// The same, when it ran out of time.
    Unfinished(String),
    /// Its precondition accepts no case.
    Empty,
}

pub(crate) const EMPTY: &str =
    "has no case to run: `when` rejects every input; loosen it, or change `input`";

pub(crate) fn survey(
    worker: &mut Worker<'_>,
    binaries: &Binaries,
    test: &Test,
    declared: &Declared,
    request: &Request,
) -> Result<Survey> {
    let asker = &mut Asker {
        worker,
        binaries,
        test,
        declared,
        request,
    };
    if let Some(refusal) = asker.fit()? {
        return Ok(refusal.into());
    }
    let answer = asker.ask(Task::Survey, 0..declared.drawn)?;
    if answer.ending != Ending::Passed {
        let input = answer.case.map(|case| values(asker, Task::Describe, case));
        let input = input.transpose()?.unwrap_or_default();
        return Ok(Survey::from(Refusal {
            reason: format!(
                "fails on the unmutated program: {}{input}",
                answer.ending.describe()
            ),
            is_out_of_time: answer.ending == Ending::OutOfTime,
        }));
    }

    let (mut cases, mut accepted, mut failing) = (Cases::default(), Set::default(), Set::default());
    let (mut fuel, mut time) = (0, Duration::ZERO);
    for reply in answer.replies {
        match reply {
            Reply::Site(site, reaching) => drop(cases.by_site.insert(site, reaching)),
            Reply::Accepted(set) => accepted = set,
            Reply::Failing(set) => failing = set,
            Reply::Drawing(sites) => cases.drawing = sites,
            Reply::Initialising(sites) => cases.initialising = sites,
            Reply::Stateful => cases.stateful = true,
            Reply::Cost { fuel: most, micros } => {
                (fuel, time) = (most, Duration::from_micros(micros))
            }
            _ => {}
        }
    }

    let without_spares = |set: &Set| set.iter().filter(|&it| it < declared.cases).count() as u32;
    let (label, tried, failed) = (
        test.label(),
        without_spares(&accepted),
        without_spares(&failing),
    );
    let mut warnings = Vec::new();
    if let Some(first) = failing.iter().next().filter(|_| failed > 0) {
        let finding = format!("fails on {failed} of {tried} inputs of the unmutated program");
        if let Some(rate) = declared.false_alarms {
            if let Some(reason) = beyond_chance(asker, &failing, (failed, tried), rate)? {
                return Ok(Survey::Violated(format!("{finding}{reason}")));
            }
        } else {
            let example = values(asker, Task::Shrink, first)?;
            if failed == tried || f64::from(failed) > declared.tolerate * f64::from(tried) {
                return Ok(Survey::Violated(format!("{finding}, such as:{example}")));
            }
            warnings.push(format!(
                "{label} {finding}. That is tolerated, and they are dropped. One of them:{example}"
            ));
        }
    }
    if tried == 0 && declared.learned.is_some() {
        let reason = "has no input whose features lie in the range that its model was fitted on";
        return Ok(Survey::Violated(reason.to_owned()));
    }
    if tried == 0 {
        return Ok(Survey::Empty);
    }
    if f64::from(tried) < FEW_ACCEPTED * f64::from(declared.cases) {
        warnings.push(format!("{label}: `when` accepts only {tried} of {} inputs; change `input` to give more that fit", declared.cases));
    }
    // Spares come last, so they count only as far as they replace false alarms.
    let passing = accepted.iter().filter(|&it| !failing.contains(it));
    cases.usable = passing.take(tried as usize).collect();
    if cases.usable != accepted {
        let usable = &cases.usable;
        let keep_usable =
            |set: &mut Set| *set = set.iter().filter(|&it| usable.contains(it)).collect();
        cases.by_site.values_mut().for_each(keep_usable);
        cases.by_site.retain(|_, set| set.count() > 0);
    }
    cases.false_alarms = match declared.fresh_inputs {
        0 => (failed, tried),
        count => match asker.false_alarms(count)? {
            Ok(counts) => counts,
            Err(refusal) => return Ok(refusal.into()),
        },
    };
    let mut reach: Vec<u32> = cases.by_site.keys().copied().collect();
    reach.sort_unstable();
    let unmutated = Attempt {
        ending: Ending::Passed,
        case: None,
        fuel,
        cpu: time,
        wall: time,
        reach,
    };
    Ok(Survey::Usable {
        unmutated,
        cases: Box::new(cases),
        warnings,
    })
}

/// Why the failures of a statistical relation are more than false alarms, if they are.
fn beyond_chance(
    asker: &mut Asker<'_, '_>,
    failing: &Set,
    (failed, tried): (u32, u32),
    rate: f64,
) -> Result<Option<String>> {
    let most = most_alarms(tried, rate);
    for case in failing.iter() {
        let answer = asker.ask(Task::Run, [case])?;
        let example = indented(&answer.values().unwrap_or_default());
        if failed > most {
            return Ok(Some(format!(
                ", where false alarms explain at most {most}, such as:{example}"
            )));
        } else if matches!(answer.ending, Ending::Failed(Cause::Panic, _)) {
            return Ok(Some(format!(", and a panic is no false alarm:{example}")));
        }
    }
    Ok(None)
}

fn values(asker: &mut Asker<'_, '_>, task: Task, case: u32) -> Result<String> {
    Ok(indented(
        &asker.ask(task, [case])?.values().unwrap_or_default(),
    ))
}

impl From<Refusal> for Survey {
    fn from(refusal: Refusal) -> Self {
        if refusal.is_out_of_time {
            Self::Unfinished(refusal.reason)
        } else {
            Self::Violated(refusal.reason)
        }
    }
}
