//! The unmutated run of a declared relation on one subject.

use std::time::Duration;

use morphrank_harness::protocol::{Order, Reply, Set, Task};

use crate::Result;
use crate::cells::{Attempt, Binaries, Ending, Request, Worker};
use crate::column::Cases;
use crate::suite::{Declared, Test};

/// Below this share of accepted cases, a precondition gets a warning.
const FEW_ACCEPTED: f64 = 0.1;

pub(crate) enum Survey {
    Usable {
        unmutated: Attempt,
        cases: Cases,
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
    let order = |task: Task, cases: Set| Order {
        task,
        relation: declared.relation,
        fuel: 0,
        cases,
    };
    let answer = worker.ask(binaries, test, request, order(Task::Survey, Set::default()))?;
    let mut values = |task: Task, case: u32| {
        let answer = worker.ask(binaries, test, request, order(task, Set::from_iter([case])))?;
        Ok::<String, crate::Error>(
            answer
                .values()
                .unwrap_or_default()
                .lines()
                .map(|it| format!("\n      {it}"))
                .collect(),
        )
    };
    if answer.ending != Ending::Passed {
        let input = answer
            .case
            .map(|case| values(Task::Describe, case))
            .transpose()?
            .unwrap_or_default();
        let reason = format!(
            "fails on the unmutated program: {}{input}",
            answer.ending.describe()
        );
        return Ok(if answer.ending == Ending::OutOfTime {
            Survey::Unfinished(reason)
        } else {
            Survey::Violated(reason)
        });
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

    let (label, tried, failed) = (test.label(), accepted.count(), failing.count());
    let mut warnings = Vec::new();
    if let Some(first) = failing.iter().next() {
        let finding = format!("fails on {failed} of {tried} inputs of the unmutated program");
        let example = values(Task::Shrink, first)?;
        if failed == tried || f64::from(failed) > declared.tolerate * f64::from(tried) {
            return Ok(Survey::Violated(format!("{finding}, such as:{example}")));
        }
        warnings.push(format!(
            "{label} {finding}. That is tolerated, and they are dropped. One of them:{example}"
        ));
        cases
            .by_site
            .values_mut()
            .for_each(|set| *set = set.iter().filter(|&it| !failing.contains(it)).collect());
        cases.by_site.retain(|_, set| set.count() > 0);
    }
    if tried == 0 {
        return Ok(Survey::Empty);
    }
    if f64::from(tried) < FEW_ACCEPTED * f64::from(declared.cases) {
        warnings.push(format!("{label}: `when` accepts only {tried} of {} inputs; change `input` to give more that fit", declared.cases));
    }
    cases.usable = accepted
        .iter()
        .filter(|&it| !failing.contains(it))
        .collect();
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
        cases,
        warnings,
    })
}
