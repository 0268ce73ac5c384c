//! Holds the steps that build and run the program.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use morphrank_engine::internal::{self, AnyProgram, Options, each_subject};
use morphrank_engine::{CONFIG_FILE, Error, Program, Progress, Selection};
use morphrank_matrix::Run;

use crate::choose::Kills;
use crate::config::{Config, Key, by_subject, candidate};
use crate::explore::Explored;
use crate::find::{Found, find, is_named};
use crate::function::{Function, Skipped};
use crate::inverse::round_trip;
use crate::probe::{Answer, Probe};
use crate::written::Group;
use crate::{Subject, Wanted};

/// Ranking uses this many of the cases that a run will use. More would seldom change the choice.
pub const RANKING_CASES: u32 = 96;
pub const CONFIRMING_SEEDS: u64 = 12;
pub const CONFIRMING_CASES: u32 = 1024;
/// This step leads far from the seeds that people type, so that those stay new.
const SEED_STEP: u64 = 0x9e37_79b9_7f4a_7c15;
/// All of a subject's relations together may take this long on one seed.
const CONFIRMING_LIMIT: Duration = Duration::from_secs(30);

/// Names a crate, and says how to run it.
///
/// It is internal to morphrank's crates.
pub struct Suggester<'a> {
    pub folder: &'a Path,
    pub selection: &'a Selection,
    pub options: &'a Options,
    pub progress: &'a dyn Progress,
}

impl Suggester<'_> {
    pub(crate) fn open(&self, config: &Config, cases: u32) -> Result<Program, Error> {
        self.open_sample(config, cases, self.selection.sample)
    }

    fn open_sample(
        &self,
        config: &Config,
        cases: u32,
        sample: Option<(usize, u64)>,
    ) -> Result<Program, Error> {
        let mut parsed =
            internal::Config::parse(&self.folder.join(CONFIG_FILE), config.text.clone())?;
        parsed.set_cases(cases)?;
        let selection = Selection {
            study: Some(parsed),
            sample,
            ..self.selection.clone()
        };
        Program::open(self.folder, &selection)
    }

    pub(crate) fn find(&self, wanted: &Wanted) -> Result<Found, Error> {
        let program = Program::open(self.folder, self.selection)?;
        let patterns = morphrank_mutate::Filter::regexes("--function", &wanted.patterns)?;
        let is_wanted =
            |path: &str| patterns.is_empty() || patterns.iter().any(|it| it.is_match(path));
        let mut found = find(&program.crates(), &is_wanted, &wanted.allowed);
        found.mutants = program.sources.mutations.len();
        let paths = found.functions.iter().map(|it| &it.path);
        let skipped = found.skipped.iter().chain(&found.operations.skipped);
        let paths = paths.chain(skipped.map(|it| &it.function));
        let paths = Vec::from_iter(paths.chain(&found.operations.written));
        let is_unknown = |name: &&String| !paths.iter().any(|path| is_named(path, name));
        let unmatched = match wanted.allowed.iter().find(is_unknown) {
            Some(name) => format!("--allow {name}"),
            None if paths.is_empty() && !patterns.is_empty() => "--function".to_owned(),
            None => return Ok(found),
        };
        Err(Error::Input(format!(
            "{unmatched} matches no public function; write it as in `my_crate::stats::mean`, or `mean`"
        )))
    }

    /// Gives `work` each function that compiles. The others move to `found.skipped`.
    pub(crate) fn probe<T: Send>(
        &self,
        found: &mut Found,
        phase: &str,
        work: impl Fn(&mut Probe<'_>) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        while !found.functions.is_empty() {
            let (functions, config) = (&found.functions, Config::for_probes(&found.functions));
            self.progress.phase(phase, Some(functions.len()));
            let on_function = |at: usize, subject: &mut internal::Subject<'_, '_>| {
                let result = work(&mut Probe::new(&functions[at], subject, self.options.seed));
                self.progress.step();
                result
            };
            let errors = match each_subject(&self.open(&config, 1)?, self.options, on_function)? {
                Ok(results) => return Ok(results),
                Err(errors) => config.blame(&errors),
            };
            require_blame(errors.len())?;
            for ((at, _), error) in errors.into_iter().rev() {
                let first_line = error.lines().next().unwrap_or_default();
                let reason = format!("cannot be called as its signature suggests ({first_line})");
                let function = found.functions.remove(at).path;
                found.skipped.push(Skipped { reason, function });
            }
        }
        Ok(Vec::new())
    }

    /// Returns the functions that are defined on some inputs, with the relations that hold there.
    pub(crate) fn explore(
        &self,
        found: &mut Found,
        explore: fn(&mut Probe<'_>) -> Answer<Explored>,
    ) -> Result<Vec<Subject>, Error> {
        let results = self.probe(found, "trying functions", explore)?;
        let (mut subjects, mut undefined) = (Vec::new(), Vec::new());
        for (function, result) in found.functions.iter().cloned().zip(results) {
            match result {
                Ok(explored) => subjects.push(Subject { function, explored }),
                Err(problem) => undefined.push(Skipped {
                    reason: format!("{problem} on the inputs tried"),
                    function: function.path,
                }),
            }
        }
        found.skipped.append(&mut undefined);

        let may_undo = |it: &Function| subjects.iter().any(|own| it.may_undo(&own.function));
        if found.functions.iter().any(may_undo) {
            let inverses = self.probe(found, "looking for inverses", |probe| {
                let undone = |it: &Subject| round_trip(probe, &it.function, &it.explored.sources);
                subjects.iter().map(undone).collect::<Result<Vec<_>, _>>()
            })?;
            for undone in inverses {
                let pairs = subjects.iter_mut().zip(undone);
                pairs.for_each(|(subject, it)| subject.explored.candidates.extend(it));
            }
        }
        Ok(subjects)
    }

    /// Runs the candidates against the mutants. Those that do not compile are left out.
    pub(crate) fn mutate(
        &self,
        subjects: &[Group],
        mut keys: Vec<Key>,
        sample: Option<(usize, u64)>,
        warnings: &mut Vec<String>,
    ) -> Result<Run, Error> {
        // A sample gives only an estimate, and in numeric code exact hangs would take most of the time.
        let mut options = self.options.clone();
        options.cells.guesses_hangs = sample.is_some();
        while !keys.is_empty() {
            let config = Config::for_ranking(subjects, &keys);
            let program = self.open_sample(&config, RANKING_CASES, sample)?;
            let error = match AnyProgram::Cargo(&program).run(&options, None, self.progress) {
                Ok(finished) => return Ok(finished.run),
                Err(Error::NoUsableRelation(_)) => break,
                Err(error @ Error::Input(_)) => error,
                Err(error) => return Err(error),
            };
            let Err(errors) = each_subject(&program, self.options, |_, _| Ok(()))? else {
                return Err(error);
            };
            let blamed = config.blame(&errors);
            require_blame(blamed.len())?;
            keys.retain(|key| !blamed.contains_key(key));
            warnings.extend(blamed.into_iter().map(|(key, error)| {
                let (relation, function) = (
                    &candidate(subjects, key).name,
                    &subjects[key.0].head(false).name,
                );
                format!("{relation} on {function} holds, but its code does not compile: {error}")
            }));
        }
        Ok(Run::default())
    }

    /// Chooses until every choice has held on many more cases, written as the user will get it.
    pub(crate) fn confirm(
        &self,
        subjects: &mut [Group],
        kills: &mut Kills,
        cases: u32,
        is_sample: bool,
    ) -> Result<Vec<Key>, Error> {
        let mut confirmed = BTreeSet::new();
        loop {
            let chosen = kills.chosen(subjects, is_sample);
            let new = Vec::from_iter(chosen.iter().copied().filter(|it| !confirmed.contains(it)));
            if new.is_empty() {
                return Ok(chosen);
            }
            let (mut config, groups) = (Config::default(), by_subject(subjects, &new));
            config.add_suggestions(subjects, &new);
            self.progress
                .phase("confirming on more seeds", Some(groups.len()));
            let program = self.open(&config, cases)?;
            let failing = each_subject(&program, self.options, |at, subject| {
                let names = self.failing(subject, groups[at].len(), CONFIRMING_SEEDS)?;
                let fails = |key: &&Key| names.contains(&candidate(subjects, **key).name);
                Ok(Vec::from_iter(groups[at].iter().filter(fails).copied()))
            })?;
            match failing {
                Ok(failing) => {
                    confirmed.extend(new);
                    failing
                        .iter()
                        .flatten()
                        .for_each(|key| drop(kills.0.remove(key)));
                }
                // The catalog's form of a relation may not suit these types, though ours did.
                Err(errors) => {
                    let blamed = config.blame(&errors);
                    require_blame(blamed.len())?;
                    for key in blamed.into_keys() {
                        if subjects[key.0].candidates[key.1].usage.take().is_none() {
                            kills.0.remove(&key);
                        }
                    }
                }
            }
        }
    }

    /// Returns the names of the subject's `count` relations that fail on one of `seeds` seeds.
    pub(crate) fn failing(
        &self,
        subject: &mut internal::Subject<'_, '_>,
        count: usize,
        seeds: u64,
    ) -> Result<BTreeSet<String>, Error> {
        let mut names = BTreeSet::new();
        for step in 0..seeds {
            if names.len() < count {
                let seed = self.options.seed.wrapping_add(step.wrapping_mul(SEED_STEP));
                names.extend(
                    subject
                        .faults(seed, CONFIRMING_LIMIT)?
                        .into_iter()
                        .map(|it| it.0),
                );
            }
        }
        self.progress.step();
        Ok(names)
    }
}

/// Fails if no candidate was blamed, because a round that drops nothing would repeat for ever.
pub(crate) fn require_blame(count: usize) -> Result<(), Error> {
    let bug =
        || Error::Bug("a generated config fails to build at a line that holds no code".to_owned());
    (count > 0).then_some(()).ok_or_else(bug)
}
