//! Gathers all the relations that hold on the crate's public functions.

use morphrank_engine::Error;

use crate::laws::{Law, laws, may_be_partners, variants, with_partner};
use crate::search::Suggester;
use crate::{Skipped, Subject, Wanted};

/// A function is compared with this many others, the nearest by name.
const MAX_PARTNERS: usize = 24;
/// Each relation must be compiled and run. A function gets at most this many laws of its own, and
/// this many that call another.
const MAX_LAWS: [usize; 2] = [32, 12];

pub(crate) struct Candidates {
    pub subjects: Vec<Subject>,
    pub skipped: Vec<Skipped>,
    pub warnings: Vec<String>,
}

fn partners(subjects: &[Subject], own: usize) -> Vec<usize> {
    let suits = |&at: &usize| may_be_partners(&subjects[own].function, &subjects[at].function);
    let mut all = Vec::from_iter((0..subjects.len()).filter(suits));
    all.sort_by_key(|it| it.abs_diff(own));
    all.truncate(MAX_PARTNERS);
    all
}

impl Suggester<'_> {
    pub(crate) fn candidates(&self, wanted: &Wanted) -> Result<Candidates, Error> {
        let mut found = self.find(wanted)?;
        let with_variants = |it| [variants(&it), vec![it]].concat();
        found.functions = found
            .functions
            .into_iter()
            .flat_map(with_variants)
            .collect();
        let mut subjects = self.explore(&mut found, crate::explore::explore)?;
        let partners = Vec::from_iter((0..subjects.len()).map(|at| partners(&subjects, at)));

        // A probe calls one function, so a law of two is found where the second is called.
        let answers = self.probe(&mut found, "looking for formulas", |probe| {
            let is_own = |it: &Subject| it.function.name == probe.function.name;
            let Some(own) = subjects.iter().position(is_own) else {
                return Ok(Vec::new());
            };
            let mut answer = vec![((own, 0), laws(probe, &subjects[own].explored)?)];
            for (at, it) in subjects
                .iter()
                .enumerate()
                .filter(|it| partners[it.0].contains(&own))
            {
                answer.push((
                    (at, 1),
                    with_partner(probe, &it.function, &it.explored.sources)?,
                ));
            }
            Ok(answer)
        })?;
        let mut by_subject: Vec<[Vec<Law>; 2]> =
            subjects.iter().map(|_| Default::default()).collect();
        for ((at, kind), laws) in answers.into_iter().flatten() {
            by_subject[at][kind].extend(laws);
        }
        for (subject, kinds) in subjects.iter_mut().zip(by_subject) {
            for (mut laws, most) in kinds.into_iter().zip(MAX_LAWS) {
                laws.sort_by_key(|it| (it.candidate.is_narrow, !it.is_exact));
                let kept = laws.into_iter().take(most).map(|it| it.candidate);
                subject.explored.candidates.extend(kept);
            }
        }

        // One variant of a function may work where another does not.
        (found.skipped).retain(|it| subjects.iter().all(|own| own.function.path != it.function));
        found.skipped.sort();
        found.skipped.dedup();
        Ok(Candidates {
            subjects,
            skipped: found.skipped,
            warnings: found.warnings,
        })
    }
}
