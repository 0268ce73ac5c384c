//! Says what an optimised build costs, and which test binaries it can leave out.

use std::collections::BTreeMap;

use super::binary::{Target, TargetKind, TestBinary};
use super::context::RunContext;
use super::library;
use super::program::batches::Batch;
use super::program::wanted::WantedBinaries;
use super::test::Test;
use crate::backend::OptimisingPart;

/// Optimising takes about as long as burning this much fuel for each test binary, and for each byte
/// of the switched source.
const FUEL_PER_BINARY: u64 = 20_000_000;
const FUEL_PER_BYTE: u64 = 500;
/// The code that is generated for declared relations is dense with generics, and so costs more.
const FUEL_PER_GENERATED_BYTE: u64 = 3_000;

/// The switched source has this many `bytes`.
pub(super) fn cost(bytes: u64, context: &RunContext<'_>) -> u64 {
    let binaries = context.binaries().all.len();
    log::info!("the switched source has {bytes} bytes, and goes into {binaries} test binaries");
    let generated = context.program.harness.as_ref().map_or(0, |it| it.bytes());
    let generated = generated + library::as_generated_bytes(context.program);
    FUEL_PER_BINARY * binaries as u64 + FUEL_PER_BYTE * bytes + FUEL_PER_GENERATED_BYTE * generated
}

/// Gives a part for the binaries of each of cargo's flags, since cargo cannot tell those apart.
pub(super) fn parts(bytes: u64, context: &RunContext<'_>, tests: &[Test]) -> Vec<OptimisingPart> {
    let (program, all) = (context.program, &context.binaries().all);
    // A test that is left out would start or load these as they are optimised, with frames that
    // are too small for its stack.
    let mut targets = program.metadata.packages.iter().flat_map(|it| &it.targets);
    let has_programs = targets.any(|it| it.is_bin() || it.is_dylib() || it.is_cdylib());
    // One call of cargo may also build the binaries of another.
    let has_one_call = context.cargo.batches.len() == 1 && !program.doctests;
    if has_programs || !has_one_call || program.harness.is_some() {
        return Vec::new();
    }
    let mut by_flag: BTreeMap<String, Vec<&TestBinary>> = BTreeMap::new();
    for binary in all {
        (by_flag.entry(binary.target.flag()).or_default()).push(binary);
    }
    let part = |(name, binaries): (String, Vec<&TestBinary>)| {
        let targets = Vec::from_iter(binaries.iter().map(|it| it.target.clone()));
        batches_without(context, &targets)?;
        let is_in = |&id: &usize| binaries.iter().any(|it| tests[id].is_in(it));
        // Unit tests compile the source a second time.
        let of_source = match targets[0].kind {
            TargetKind::Lib => FUEL_PER_BYTE * bytes / 2,
            _ => 0,
        };
        Some(OptimisingPart {
            name,
            relations: (0..tests.len()).filter(is_in).collect(),
            cost: FUEL_PER_BINARY * binaries.len() as u64 + of_source,
        })
    };
    by_flag.into_iter().filter_map(part).collect()
}

/// Gives the calls of cargo that build the context's binaries but for those `left`, if there are such.
pub(super) fn batches_without(context: &RunContext<'_>, left: &[Target]) -> Option<Vec<Batch>> {
    let all = context.binaries().all.iter().map(|it| &it.target);
    let wanted = Vec::from_iter(all.filter(|it| !left.contains(it)).cloned());
    (context.program).narrowed_batches(WantedBinaries::Only(&wanted))
}
