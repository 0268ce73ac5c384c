//! Runs a subject's relations under `cargo test`, with the session that morphrank would use.

use std::cell::RefCell;
use std::rc::Rc;

use super::environment::{regressions_of, variable};
use crate::alarms::most_alarms;
use crate::linked::attached;
use crate::linked::panics::{caught, keep_panic_messages};
use crate::linked::session::{Inputs, Relation, Runtime, Session, Verdict};
use crate::pinned::{regressions_file, remember};
use crate::protocol::listing::{Heading, Listing};
use crate::protocol::{Reply, SEED_VARIABLE};

pub(super) type Parts = (Rc<dyn Inputs>, Vec<Box<dyn Relation>>);

/// Without mutants there is nothing to switch or count.
const NO_RUNTIME: Runtime = Runtime {
    serve: || {},
    begin_case: |_, _| {},
    fuel_used: || 0,
    swap_arm: |_| 0,
    take_reach: |_| {},
    listen: |_| {},
};

struct Runner<'a> {
    listing: &'a Listing,
    session: Session,
    last_reply: Rc<RefCell<String>>,
}

/// Gives a report for each relation that fails.
pub(super) fn run(listing: &Listing, (inputs, relations): Parts) -> Vec<String> {
    let seed = variable(SEED_VARIABLE, "from 0 up", |_| true).unwrap_or(0);
    keep_panic_messages();
    if let Err(panic) = caught(|| inputs.draw(seed)) {
        return vec![format!("drawing the inputs of {} {panic}", listing.name)];
    }
    let last_reply = Rc::<RefCell<String>>::default();
    let kept = last_reply.clone();
    let keep = move |line: &str| drop(kept.replace(line.trim_end_matches('\n').to_owned()));
    let runner = Runner {
        listing,
        session: Session::new(seed, NO_RUNTIME, Box::new(keep)),
        last_reply,
    };
    let report = |(heading, mut relation): (&Heading, Box<dyn Relation>)| {
        let failure = match caught(|| relation.draw(seed)) {
            Ok(()) => runner.failure(heading, &*relation)?,
            Err(panic) => format!("cannot draw its cases: it {panic}"),
        };
        Some(match (heading.name.as_str(), listing.relations.len()) {
            ("", 1) => format!("{} {failure}", listing.name),
            ("", _) => format!("{}, at line {}, {failure}", listing.name, heading.line),
            (name, _) => format!("{name} on {} {failure}", listing.name),
        })
    };
    let all = listing.relations.iter().zip(relations);
    all.filter_map(report).collect()
}

impl Runner<'_> {
    /// The text follows the relation's name.
    fn failure(&self, heading: &Heading, relation: &dyn Relation) -> Option<String> {
        let accepted = relation.accepted();
        if accepted.is_empty() {
            return Some("has no input that its precondition accepts".to_owned());
        }
        let judge = |&case: &u32| {
            (
                case,
                self.session
                    .judge(case, &|| relation.holds(case, true, None)),
            )
        };
        let failing = Vec::from_iter(
            accepted
                .iter()
                .map(judge)
                .filter(|it| it.1 != Verdict::Holds),
        );
        let (failed, tried) = (failing.len() as u32, accepted.len() as u32);
        let (case, _) = *match heading.false_alarms {
            // A panic is no false alarm.
            Some(rate) if failed <= most_alarms(tried, rate) => {
                failing.iter().find(|it| self.panics(relation, it.0))?
            }
            None if failed < tried && f64::from(failed) <= heading.tolerate * f64::from(tried) => {
                return None;
            }
            _ => failing.first()?,
        };
        self.panics(relation, case);
        // Under morphrank this is one cell among many, which needs only to fail.
        let is_for_a_reader = attached::runtime().is_none();
        if is_for_a_reader && heading.false_alarms.is_none() {
            relation.shrink(case, &self.session);
        }
        let values = match Reply::decode(&self.last_reply.borrow()) {
            Some(Reply::Failure { text, .. }) => text,
            _ => String::new(),
        };
        let mut report = format!("fails on {failed} of {tried} inputs, such as:\n");
        report.extend(values.lines().map(|it| format!("    {it}\n")));
        let drawn = case.checked_sub(self.listing.pinned);
        if let Some(case) = drawn.filter(|_| is_for_a_reader) {
            report += &self.remember(case, &values);
        }
        Some(report)
    }

    /// Runs a failing case again, which leaves its values in the last reply.
    fn panics(&self, relation: &dyn Relation, case: u32) -> bool {
        (self.session).report(case, &|notes| relation.holds(case, false, Some(notes)));
        let reply = Reply::decode(&self.last_reply.borrow());
        matches!(reply, Some(Reply::Failure { panicked: true, .. }))
    }

    fn remember(&self, case: u32, values: &str) -> String {
        let (name, seed) = (&self.listing.name, self.session.seed);
        match remember(&regressions_of(name), (seed, case), values) {
            Ok(()) => format!(
                "The input is remembered in {}.\n",
                regressions_file(name).display()
            ),
            Err(problem) => format!("{SEED_VARIABLE}={seed} gives this input again; {problem}.\n"),
        }
    }
}
