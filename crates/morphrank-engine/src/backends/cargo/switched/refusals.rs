//! Keeps what rustc has refused between runs, so that a later switched build needs fewer rounds.

use std::collections::HashMap;
use std::fs;
use std::ops::Range;
use std::path::Path;

use morphrank_mutate::{Lessons, Plan, hash};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::backends::cargo::context::RunContext;
use crate::backends::cargo::program::wanted::WantedBinaries;
use crate::backends::cargo::scratch::REFUSALS_FILE;
use crate::backends::cargo::snapshot::Snapshot;
use crate::error::IoContext;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Refusals {
    /// This is a hash of all that the compiler sees, but for the bodies of ordinary functions.
    key: u64,
    /// This is a hash of the inputs that only a build shows, such as the versions of the dependencies.
    pub late_inputs: u64,
    pub lessons: Lessons,
}

impl Refusals {
    /// Gives no lessons unless they were learned from the same program. `plan` is a new one.
    pub fn load(context: &RunContext<'_>, snapshot: &Snapshot, plan: &Plan<'_>) -> Self {
        let key = key(context, snapshot, plan);
        let text = fs::read_to_string(context.scratch().path().join(REFUSALS_FILE));
        let kept = serde_json::from_str::<Self>(&text.unwrap_or_default()).ok();
        let kept = kept.filter(|it| it.key == key);
        kept.unwrap_or_else(|| Self {
            key,
            ..Self::default()
        })
    }

    pub fn save(&self, context: &RunContext<'_>) -> Result<()> {
        let path = context.scratch().path().join(REFUSALS_FILE);
        fs::write(&path, serde_json::to_string(self).unwrap_or_default()).cannot_use("write", &path)
    }
}

fn key(context: &RunContext<'_>, snapshot: &Snapshot, plan: &Plan<'_>) -> u64 {
    let program = context.program;
    let mut holes: HashMap<&Path, (&str, Vec<Range<usize>>)> = HashMap::new();
    for body in plan.bodies().into_iter().filter(|it| it.is_tracked) {
        let file = &program.sources.files[body.file];
        // A constant in a body can make a `const fn` elsewhere stay `const`.
        if !["const ", "static "]
            .iter()
            .any(|it| file.text[body.span.clone()].contains(it))
        {
            holes
                .entry(Path::new(&file.path))
                .or_insert((&file.text, Vec::new()))
                .1
                .push(body.span);
        }
    }
    let frames = snapshot
        .rust_files
        .iter()
        .map(|(path, text)| match holes.get(path.as_path()) {
            Some((text, holes)) => hash(&(path, outside(text, holes))),
            None => hash(&(path, text)),
        });
    // What rustc refuses with some binaries left out, it also refuses with them.
    let batches = program.test_batches(WantedBinaries::Matching(&context.options.relations));
    let flags = Vec::from_iter(batches.iter().map(|it| it.flags()));
    hash(&(
        snapshot.common,
        flags,
        program.doctests,
        Vec::from_iter(frames),
    ))
}

/// `holes` are in the order in which they start.
fn outside<'t>(text: &'t str, holes: &[Range<usize>]) -> Vec<&'t str> {
    let (mut pieces, mut end) = (Vec::new(), 0);
    for hole in holes {
        pieces.push(&text[end..hole.start.max(end)]);
        end = end.max(hole.end);
    }
    pieces.push(&text[end..]);
    pieces
}
