//! Has a subject's harness look for a witness, and confirms what it finds in new processes.

use morphrank_harness::protocol::Set;
use morphrank_harness::protocol::comparison::{Finding, Inquiry, Question, Route, SLIGHT_GAP};
use morphrank_matrix::Cause;
use morphrank_matrix::diagnosis::Witness;

use super::test::{Declared, Test, UsableCases};
use super::worker::Worker;
use crate::Result;
use crate::backend::{Attempt, Call, Comparing, Comparison, Ending, Limits, Recording, Request};

/// Where one call can change the next, each needs a process, and so only this many cases are compared.
const CASES_APART: usize = 32;
/// A witness keeps this much of each value.
const LONGEST_VALUE: usize = 20_000;

/// Holds one declared relation after its survey.
#[derive(Clone, Copy)]
pub(super) struct Surveyed<'c> {
    pub id: usize,
    pub test: &'c Test,
    pub declared: &'c Declared,
    pub usable: &'c UsableCases,
}

pub(super) struct Comparer<'a, 'c> {
    pub worker: &'a mut Worker<'c>,
    /// They are all of one subject.
    pub relations: Vec<Surveyed<'c>>,
}

impl Comparer<'_, '_> {
    pub fn compare(&mut self, comparing: &Comparing) -> Result<Comparison> {
        let first = self.relations[0];
        let (question, spared) = match comparing.search {
            Some((case, time)) => (Question::Search(case, time.as_millis() as u64), 0),
            None if self.relations.iter().any(|it| it.usable.has_kept_state) => {
                let originals = self.call_apart(&original(&comparing.confirming), CASES_APART)?;
                let mutants = self.call_apart(&comparing.confirming, CASES_APART)?;
                return Ok(Call::compare_all(
                    &originals,
                    &mutants,
                    &first.declared.subject,
                ));
            }
            None => {
                let [reaching, differing] =
                    [false, true].map(|it| self.cases(&comparing.looking, it));
                let spared = reaching.count().saturating_sub(differing.count());
                (Question::Compare(differing), spared)
            }
        };
        let mut inquiry = self.inquiry(question, &comparing.looking);
        (inquiry.sites, inquiry.needed) = (comparing.sites.clone(), comparing.needed);
        let mut request = comparing.looking;
        request.recording = match comparing.search {
            Some(_) => Recording::AllSites,
            None => Recording::Functions,
        };
        let (Attempt { ending, .. }, findings) =
            self.worker.inquire(first.test, &request, &inquiry)?;

        let mut comparison = Comparison::default();
        let (mut differing, mut killing, mut last, mut is_observable) = (None, None, None, true);
        for finding in findings {
            match finding {
                Finding::Same(inputs, case) => {
                    (comparison.same, comparison.next_input) = (inputs, case)
                }
                Finding::Differs(gap, route) => differing = Some((route, gap == SLIGHT_GAP)),
                Finding::Killed(route) => killing = Some(route),
                Finding::Trying(route) => last = Some(route),
                Finding::Unobservable => is_observable = false,
                _ => {}
            }
        }
        // The mutant may have hung or crashed on the input that was being tried.
        let last = last.filter(|_| ending != Ending::Passed);
        comparison.next_input += u32::from(last.is_some() || killing.is_some());
        if let Some(route) = killing.or(last.clone())
            && let Some(killer) = self.killer(&route, &comparing.confirming)?
            && let Some(witness) = self.witness(&route, &comparing.confirming)?
        {
            (comparison.killer, comparison.witness) = (Some(killer), Some(witness));
        } else if let Some((route, is_slight)) = differing.or(last.map(|it| (it, false))) {
            comparison.witness = self
                .witness(&route, &comparing.confirming)?
                .filter(|it| it.original != it.mutant);
            comparison
                .witness
                .iter_mut()
                .for_each(|it| it.is_slight = is_slight);
            is_observable &= comparison.witness.is_some() || ending != Ending::Passed;
        }
        // The spared cases say nothing of outputs that cannot be compared.
        comparison.same = match is_observable && comparison.same > 0 {
            true => comparison.same + u64::from(spared),
            false => 0,
        };
        Ok(comparison)
    }

    pub fn call_apart(&mut self, request: &Request, count: usize) -> Result<Vec<Call>> {
        let cases = self.relations[0].usable.all.iter().take(count);
        cases
            .map(|case| self.call(&Route::to_case(case), request))
            .collect()
    }

    /// Gives the cases that reach the mutant, or only those in which it can have another value.
    fn cases(&self, request: &Request, must_differ: bool) -> Set {
        let switches = self.worker.binaries.switches.as_ref().zip(request.mutant);
        let watch = switches.and_then(|(it, mutant)| it.watches.get(&mutant));
        let reach = self.worker.switch(request).map(|it| it.reach);
        let cases = self.relations.iter().filter_map(|Surveyed { usable, .. }| {
            let differs = watch
                .filter(|_| must_differ && usable.repeats_exactly)
                .map(|it| it.differs);
            match differs.or(reach).filter(|_| !usable.by_site.is_empty()) {
                Some(site) => usable.by_site.get(&site),
                None => Some(&usable.all),
            }
        });
        cases.flat_map(Set::iter).collect()
    }

    /// A statistical relation fails on some inputs by chance, so a search among many would always find one.
    fn inquiry(&self, question: Question, request: &Request) -> Inquiry {
        let exact = self
            .relations
            .iter()
            .filter(|it| it.declared.false_alarms.is_none());
        let mut inquiry = Inquiry::new(question, request.limits.fuel.unwrap_or(0));
        inquiry.relations = exact.map(|it| it.declared.relation as u32).collect();
        inquiry
    }

    /// Gives `None` if a much larger stack changes the answer, since the plain edit's frames have other sizes.
    fn ask(
        &mut self,
        question: Question,
        request: &Request,
    ) -> Result<Option<(Ending, Vec<Finding>)>> {
        let (test, inquiry) = (self.relations[0].test, self.inquiry(question, request));
        let (attempt, findings) = self.worker.inquire(test, request, &inquiry)?;
        if attempt.may_have_overflowed && self.worker.binaries.switches.is_some() {
            let mut large = *request;
            large.limits.stack_shift =
                request.limits.stack_shift.max(0) + Limits::LARGE_STACK_SHIFT;
            let (second, its_findings) = self.worker.inquire(test, &large, &inquiry)?;
            if abnormal(&second.ending) != abnormal(&attempt.ending) || its_findings != findings {
                return Ok(None);
            }
        }
        Ok(Some((attempt.ending, findings)))
    }

    fn killer(&mut self, route: &Route, request: &Request) -> Result<Option<usize>> {
        let Some((ending, findings)) = self.ask(Question::Judge(route.clone()), request)? else {
            return Ok(None);
        };
        let is_killed =
            findings.contains(&Finding::Killed(route.clone())) || abnormal(&ending).is_some();
        let last = findings.iter().rev().find_map(|finding| {
            let is_judged = |it: &&Surveyed<'_>| *finding == Finding::Judging(it.declared.relation);
            self.relations.iter().find(is_judged)
        });
        Ok(last.filter(|_| is_killed).map(|it| it.id))
    }

    fn witness(&mut self, route: &Route, request: &Request) -> Result<Option<Witness>> {
        let (original, mutant) = (
            self.call(route, &original(request))?,
            self.call(route, request)?,
        );
        Ok(original.witness(&mutant, &self.relations[0].declared.subject))
    }

    /// The call has no input if the machine, or the size of its stack, kept it from telling.
    fn call(&mut self, route: &Route, request: &Request) -> Result<Call> {
        let mut call = Call::default();
        let Some((ending, findings)) = self.ask(Question::Show(route.clone()), request)? else {
            return Ok(call);
        };
        for finding in findings {
            match finding {
                Finding::Input(text) => call.input = shortened(text),
                Finding::Code(text) => {
                    call.input_code = Some(text).filter(|it| it.len() <= LONGEST_VALUE)
                }
                Finding::Output(text) => (call.output, call.has_returned) = (shortened(text), true),
                Finding::Panic(text) => call.output = format!("a panic: {text}"),
                _ => {}
            }
        }
        match abnormal(&ending) {
            Some(outcome) => Ok(Call {
                output: outcome.to_owned(),
                has_returned: false,
                ..call
            }),
            None if ending == Ending::Passed => Ok(call),
            None => Ok(Call::default()),
        }
    }
}

fn original(request: &Request) -> Request {
    let mut request = *request;
    request.mutant = None;
    request
}

/// Names an ending that the program caused, in the place of an output.
fn abnormal(ending: &Ending) -> Option<&'static str> {
    match ending {
        Ending::OutOfFuel | Ending::Endless | Ending::OutOfTime => Some("a hang"),
        Ending::Failed(Cause::Memory, _) => Some("a lack of memory"),
        Ending::Failed(..) => Some("a crash"),
        _ => None,
    }
}

/// The hash keeps apart two values that differ only in what is cut off.
fn shortened(text: String) -> String {
    match text.len() {
        ..=LONGEST_VALUE => text,
        length => {
            let start = &text[..text.floor_char_boundary(LONGEST_VALUE)];
            format!(
                "{start}... ({length} bytes, with the hash {:x})",
                morphrank_mutate::hash(&text)
            )
        }
    }
}
