//! Makes the one build that holds every mutant that can be switched.

mod obstacles;
mod refusals;
mod rounds;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use morphrank_mutate::{Body, Fate, Plan};

pub(super) use self::refusals::Refusals;
use self::rounds::{Rounds, unswitched_warning};
use super::binary::Switches;
use super::compiler::wrapper;
use super::context::RunContext;
use super::optimising;
use super::program::Program;
use super::snapshot::Files;
use crate::backend::{Built, Placement};
use crate::files::listing::without_dots;
use crate::progress::Progress;
use crate::{Error, Result};

/// A package gets a warning if this many mutants of its functions are built alone, and none is switched.
const MANY_ALONE: usize = 2;

/// Holds what it takes to make the switched build again.
pub(super) struct Switched<'a> {
    pub plan: Arc<Plan<'a>>,
    pub switches: Arc<Switches>,
    /// The index is the function's number.
    pub bodies: Vec<Body>,
    /// No round failed without saying where, so the plan holds only what rustc has said.
    pub is_traced: bool,
    /// The build ran the program's code at these sites.
    pub build_time: HashSet<u32>,
    /// The source of the optimised build has this many bytes.
    pub bytes: u64,
}

/// Gives the plan that the switched build starts from.
pub(super) fn first_plan<'a>(program: &'a Program, rust_files: &Files<String>) -> Plan<'a> {
    let sources =
        HashSet::<&Path>::from_iter(program.sources.files.iter().map(|it| Path::new(&it.path)));
    let others = rust_files
        .iter()
        .filter(|it| !sources.contains(it.0.as_path()));
    Plan::among(
        &program.sources,
        Some(&Vec::from_iter(others.map(|it| it.1.as_str()))),
    )
}

/// Leaves the switched binaries in `context`. `build_time` holds the sites that an earlier switched build ran.
pub(super) fn build<'a>(
    context: &mut RunContext<'a>,
    mut plan: Plan<'a>,
    mut build_time: HashSet<u32>,
    progress: &dyn Progress,
) -> Result<(Switched<'a>, Built)> {
    let (program, no_switch) = (context.program, context.options.cells.no_switch);
    if plan.site_count() > morphrank_runtime::MAX_SITES {
        return Err(Error::Input(format!(
            "the program has over {} places to mutate; narrow the run with --package or --file",
            morphrank_runtime::MAX_SITES
        )));
    }
    let mut rounds = Rounds::new(context, progress);
    let (given_up, is_traced) = (rounds.build(&mut plan)?, rounds.bisections == 0);

    // No switch is set during the build, so a mutant that a build script or a macro reaches needs
    // a build of its own.
    let reached = context.cargo.slot.take_reach(plan.site_count());
    build_time.extend(reached.into_iter().map(|it| it.0));
    let markers = wrapper::markers(context.scratch().path())?;
    let alone = |reason: &str| (Placement::Alone(reason.to_owned()), None);
    let place = |mutant: usize| match plan.fate(mutant, &markers) {
        Fate::Switched(it) if build_time.contains(&it.reach) => {
            alone("the build runs its code, and no switch is on by then")
        }
        Fate::Switched(it) => (Placement::Switched { site: it.reach }, Some(it)),
        Fate::Alone if no_switch => alone("--no-switch is given"),
        Fate::Alone => alone(
            &given_up
                .clone()
                .or_else(|| plan.why_alone(mutant))
                .unwrap_or_default(),
        ),
        Fate::Unviable(reason) => (Placement::Rejected(reason), None),
        Fate::SameValue => (Placement::SameValue, None),
        Fate::NotBuilt => (Placement::NotBuilt, None),
    };
    let (placements, by_mutant): (Vec<_>, Vec<_>) =
        (0..program.sources.mutations.len()).map(place).unzip();
    log_placements(program, &placements);
    let warnings = match (no_switch, &given_up) {
        (true, _) => Vec::new(),
        (false, Some(reason)) => vec![unswitched_warning(&program.name(), reason)],
        (false, None) => warn_of_unswitched_packages(program, &placements),
    };
    let mut bodies = plan.bodies();
    for (function, body) in (0..).zip(&mut bodies) {
        body.is_tracked &= !build_time.contains(&function);
    }
    let early = (0..).zip(&by_mutant).filter_map(|(mutant, switch)| {
        let early = switch.filter(|it| it.site != it.reach)?;
        Some((mutant, early.site))
    });
    let entry = |mutant| {
        Some((
            mutant,
            plan.entry_of(mutant)
                .filter(|it| !build_time.contains(it))?,
        ))
    };
    let bytes = plan
        .render_inlined()
        .texts()
        .map(|it| it.len() as u64)
        .sum();
    let built = Built {
        entries: (0..placements.len()).filter_map(entry).collect(),
        placements,
        switched_early: early.collect(),
        watches: plan.watched().collect(),
        warnings,
        // Another profile may be optimised already.
        optimising_cost: (!no_switch && program.arguments.profile.is_none())
            .then(|| optimising::cost(bytes, context)),
        ran_program: !build_time.is_empty(),
        ..Built::default()
    };
    let switches = Arc::new(Switches {
        by_mutant,
        function_count: bodies.len(),
        first_watch_site: plan.first_watch_site() as u32,
        watches: built.watches.clone(),
        site_count: plan.site_count(),
    });
    let switched = Switched {
        plan: Arc::new(plan),
        switches,
        bodies,
        is_traced,
        build_time,
        bytes,
    };
    Ok((switched, built))
}

fn log_placements(program: &Program, placements: &[Placement]) {
    let (mut switched, mut alone) = (0, 0);
    for (mutation, placement) in program.sources.mutations.iter().zip(placements) {
        match placement {
            Placement::Switched { .. } => switched += 1,
            Placement::Alone(reason) => {
                log::info!("{} is built alone, because {reason}", mutation.mutant.name);
                alone += 1;
            }
            _ => {}
        }
    }
    let rest = placements.len() - switched - alone;
    log::info!("mutants: {switched} switched, {alone} built alone, {rest} decided by the build");
}

fn warn_of_unswitched_packages(program: &Program, placements: &[Placement]) -> Vec<String> {
    let folders = program.mutated.iter().filter_map(|package| {
        let folder = package.manifest_path.parent()?.canonicalize().ok()?;
        Some((folder, package.name.as_str()))
    });
    let folders: HashMap<PathBuf, &str> = folders.collect();
    let package_of = |path: &str| {
        let path = without_dots(&program.root.join(path));
        path.ancestors().find_map(|it| folders.get(it)).copied()
    };
    let packages = Vec::from_iter(program.sources.files.iter().map(|it| package_of(&it.path)));
    let (mut switching, mut reasons) = (HashSet::new(), BTreeMap::<&str, Vec<&str>>::new());
    for (mutation, placement) in program.sources.mutations.iter().zip(placements) {
        match (packages[mutation.file], placement) {
            (Some(package), Placement::Switched { .. }) => drop(switching.insert(package)),
            (Some(package), Placement::Alone(reason)) if !mutation.mutant.function.is_empty() => {
                reasons.entry(package).or_default().push(reason);
            }
            _ => {}
        }
    }
    reasons.retain(|package, all| !switching.contains(package) && all.len() >= MANY_ALONE);
    let warn = |(package, all): (&str, Vec<&str>)| {
        let warning = unswitched_warning(package, all[0]);
        log::warn!("{warning}");
        warning
    };
    reasons.into_iter().map(warn).collect()
}
