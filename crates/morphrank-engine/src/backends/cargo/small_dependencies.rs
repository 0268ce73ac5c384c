//! Chooses the dependencies that an optimised build takes in too. A loop that calls an unoptimised
//! one can spend most of its time there.

use std::collections::{BTreeSet, HashMap};

use super::compiler::messages::Products;
use super::compiler::placeholder;
use super::dep_info::DepInfo;
use super::lock_file::Locked;
use super::program::Program;
use super::scratch::Scratch;

/// Gives `NAME@VERSION` for the cheapest direct dependencies, as long as the source that must be
/// compiled again for them stays within `most_bytes`.
pub(super) fn choose(
    program: &Program,
    scratch: &Scratch,
    products: &Products,
    most_bytes: u64,
) -> Vec<String> {
    let packages = scratch.lock_file(&program.root).packages;
    let costs = costs(&packages, products);
    let is_mutated = |it: &&Locked| {
        it.source.is_none() && program.mutated.iter().any(|own| *own.name == it.name)
    };
    let mutated = Vec::from_iter(packages.iter().filter(is_mutated));
    let direct = costs
        .keys()
        .filter(|&&at| mutated.iter().any(|it| it.depends_on(&packages[at])));
    let cost = |rebuilt: &BTreeSet<usize>| {
        rebuilt
            .iter()
            .fold(0, |sum: u64, it| sum.saturating_add(costs[it]))
    };
    let mut candidates =
        Vec::from_iter(direct.map(|&at| (with_dependents(at, &packages, &costs), at)));
    candidates.sort_by_key(|(rebuilt, at)| (cost(rebuilt), *at));
    let (mut rebuilt, mut chosen) = (BTreeSet::new(), Vec::new());
    for (more, at) in candidates {
        if cost(&(&rebuilt | &more)) <= most_bytes {
            rebuilt.extend(more);
            chosen.push(format!("{}@{}", packages[at].name, packages[at].version));
        }
    }
    chosen
}

/// Gives the bytes of source of each foreign package that was built. One that runs at build time, is
/// optimised already or has a namesake costs too much.
fn costs(packages: &[Locked], products: &Products) -> HashMap<usize, u64> {
    let mut costs: HashMap<usize, u64> = HashMap::new();
    let built = products
        .artifacts
        .iter()
        .filter(|it| !placeholder::is_one(it.0));
    for (_, artifact) in built {
        let is_its = |it: &Locked| {
            artifact
                .package_id
                .repr
                .ends_with(&format!("#{}@{}", it.name, it.version))
        };
        let found = Vec::from_iter((0..packages.len()).filter(|&at| is_its(&packages[at])));
        let is_plain =
            found.len() == 1 && artifact.target.is_lib() && artifact.profile.opt_level == "0";
        let files = DepInfo::read(artifact, "".as_ref()).files;
        let bytes: u64 = files
            .iter()
            .flat_map(|it| it.metadata())
            .map(|it| it.len())
            .sum();
        for at in found
            .into_iter()
            .filter(|&at| packages[at].source.is_some())
        {
            let cost = costs.entry(at).or_default();
            *cost = if is_plain { bytes.max(*cost) } else { u64::MAX };
        }
    }
    costs
}

fn with_dependents(
    first: usize,
    packages: &[Locked],
    built: &HashMap<usize, u64>,
) -> BTreeSet<usize> {
    let (mut found, mut pending) = (BTreeSet::from([first]), vec![first]);
    while let Some(next) = pending.pop() {
        let dependents = built
            .keys()
            .filter(|&&at| packages[at].depends_on(&packages[next]));
        pending.extend(dependents.filter(|&&at| found.insert(at)));
    }
    found
}
