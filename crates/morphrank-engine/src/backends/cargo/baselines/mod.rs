//! Measures what each relation covers and how it changes its inputs, in a build without mutants.

mod diversity;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use morphrank_harness::protocol::{Instruction, Reply, Task, WITH_FOLLOW_UPS};
use morphrank_matrix::baselines::{Baselines, Diversity, Measured};
use morphrank_mutate::probes::{Probe, with_probes};

use super::binary::{Binaries, Switches};
use super::driver::{LONGEST_BUILD, Source};
use super::test::Test;
use super::worker::Worker;
use super::{CargoBackend, cells, suite};
use crate::backend::{Recording, Request, Survey};
use crate::process::share_out;
use crate::progress::Progress;
use crate::{Error, Result};

/// Diversity is a mean, which this many cases of each subject settle well enough.
const CASES: usize = 64;

impl CargoBackend<'_> {
    /// A relation that does not pass is left out.
    pub fn baselines(&mut self, progress: &dyn Progress) -> Result<Baselines> {
        progress.phase("building", None);
        let probes = self.build_with_probes()?;
        let context = &mut self.builds.context;
        let mut tests = suite::list(context)?;
        let patterns = &context.options.relations;
        tests.retain(|test| {
            patterns.is_empty() || patterns.iter().any(|it| it.is_match(&test.name))
        });
        // The probes take the place of the switches, so that each cell records them as its reach.
        let switches = Some(Arc::new(Switches {
            by_mutant: Vec::new(),
            function_count: 0,
            first_watch_site: probes.len() as u32,
            watches: HashMap::new(),
            site_count: probes.len(),
        }));
        let all = context.binaries().all.clone();
        context.use_binaries(Binaries {
            all,
            switches,
            ..Binaries::default()
        });

        progress.phase("measuring coverage", Some(tests.len()));
        let mut request = Request::unmutated(&context.options.cells, context.options.seed);
        request.recording = Recording::AllSites;
        let ids = Vec::from_iter(0..tests.len());
        let reach = share_out(
            &mut cells::workers(context, &tests)?,
            &ids,
            |worker, &id| {
                progress.step();
                Ok(match tests[id].declared() {
                    None => Some(worker.run(id, &request)?)
                        .filter(|it| it.passed())
                        .map(|it| it.reach),
                    Some(_) => match worker.survey(id, &request, false)? {
                        Survey::Usable { unmutated, .. } => Some(unmutated.reach),
                        _ => None,
                    },
                })
            },
        )?;
        progress.phase("comparing inputs", None);
        let distances = share_out(&mut context.workers()?, &tests, |worker, test| {
            distances(worker, test, &request)
        })?;

        // The subjects of one relation share its column.
        let mut columns: BTreeMap<&str, (BTreeSet<u32>, Vec<Diversity>)> = BTreeMap::new();
        for ((test, reach), distances) in tests.iter().zip(reach).zip(distances) {
            if let Some(reach) = reach {
                let column = columns.entry(&test.name).or_default();
                column.0.extend(reach);
                column.1.extend(distances);
            }
        }
        let relations = columns.into_iter().map(|(name, (sites, distances))| {
            let (statements, branches) = sites
                .iter()
                .partition(|&&it| probes[it as usize] == Probe::Statement);
            let diversity = diversity::mean(&distances);
            (
                name.to_owned(),
                Measured {
                    statements,
                    branches,
                    diversity,
                },
            )
        });
        let statements = probes.iter().filter(|&&it| it == Probe::Statement).count();
        Ok(Baselines {
            statements,
            branches: probes.len() - statements,
            relations: relations.collect(),
            ..Baselines::default()
        })
    }

    /// Only the files that hold a mutant get probes.
    fn build_with_probes(&mut self) -> Result<Vec<Probe>> {
        let sources = &self.program.sources;
        let mutated: HashSet<usize> = sources.mutations.iter().map(|it| it.file).collect();
        let (mut probes, mut texts) = (Vec::new(), Vec::new());
        for (number, file) in sources.files.iter().enumerate() {
            texts.push(match mutated.contains(&number) {
                true => with_probes(&file.text, &mut probes)
                    .map_err(|cause| Error::Input(format!("{}: {cause}", file.path)))?,
                false => file.text.clone(),
            });
        }
        let texts = Vec::from_iter(texts.iter().map(String::as_str));
        let built = (self.builds.context).build(
            "the program with probes",
            &texts,
            Source::Plain,
            LONGEST_BUILD,
        )?;
        built.map_err(|error| {
            error.unexpected("the program does not build with probes for coverage")
        })?;
        Ok(probes)
    }
}

/// Gives the distance from each source input to each of its follow-ups. A learned oracle has none.
fn distances(worker: &mut Worker<'_>, test: &Test, request: &Request) -> Result<Vec<Diversity>> {
    let declared = test.declared().filter(|it| it.custom.is_none());
    let Some((declared, usable)) = declared.and_then(|it| Some((it, it.usable.get()?))) else {
        return Ok(Vec::new());
    };
    let instructions = usable.all.iter().take(CASES).map(|case| Instruction {
        model: WITH_FOLLOW_UPS.to_owned(),
        ..declared.instruction(Task::Describe, [case].into_iter().collect())
    });
    let answers = worker.exchange(test, request, &Vec::from_iter(instructions))?;
    let distances = answers
        .iter()
        .flat_map(|it| &it.replies)
        .flat_map(|reply| match reply {
            Reply::Execution { output, .. } => diversity::of_case(output),
            _ => Vec::new(),
        });
    Ok(distances.collect())
}
