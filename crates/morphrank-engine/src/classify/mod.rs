//! Counts what executions do: to train a classifier, to use it as an oracle, and in the field.

mod emit;
mod labels;
mod record;

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use morphrank_learn::forest::Model;
use morphrank_matrix::limited;
use morphrank_mutate::{Place, RUNTIME_CRATE, SourceFile, Sources, with_counters};

pub use emit::emit;
pub use record::{Recorded, Wanted, record};

use crate::error::{IoContext, within_limit};
use crate::scratch::Scratch;
use crate::{Error, Program, Result};

const MAX_MODEL_MIB: u64 = 1024;
/// Ends a file that has its counters.
const MARK: &str = "\n// counted\n";

pub fn read_model(path: &Path) -> Result<Model> {
    let shown = path.display();
    let read = limited::read_to_string(path, MAX_MODEL_MIB);
    let text = within_limit(read, path, "train it with fewer --trees")?;
    Model::from_json(text.trim_start_matches('\u{feff}'))
        .map_err(|error| Error::Input(format!("{shown}: {error}")))
}

fn counted(
    file: &SourceFile,
    text: &str,
    mut statement: impl FnMut(&str, Place) -> Option<String> + Send,
) -> Result<String> {
    with_counters(&file.path, text, &mut statement)
        .map_err(|cause| Error::Input(format!("{}: {cause}", file.path)))
}

/// The name of each function that can be counted, in the order of the source.
fn functions(sources: &Sources) -> Result<Vec<String>> {
    let (mut names, mut seen) = (Vec::new(), HashSet::new());
    for file in &sources.files {
        counted(file, &file.text, |name, place| {
            if place != Place::Block && seen.insert(name.to_owned()) {
                names.push(name.to_owned());
            }
            None
        })?;
    }
    Ok(names)
}

/// A counter that is gone would read as 0, and the model would judge on that.
pub(crate) fn require_counters(sources: &Sources, needed: &[&str]) -> Result<()> {
    if needed.is_empty() {
        return Ok(());
    }
    let known: HashSet<String> = functions(sources)?.into_iter().collect();
    match needed.iter().find(|it| !known.contains(**it)) {
        Some(gone) => Err(Error::Input(format!(
            "the classifier's model counts `{gone}`, which this program does not have; \
             train it again with `morphrank classify`"
        ))),
        None => Ok(()),
    }
}

/// Puts the counters of the config's classifiers into the copy; false if there are none to add.
pub(crate) fn add_counters(program: &Program, scratch: &Scratch) -> Result<bool> {
    let counters = program
        .study
        .as_ref()
        .map(|it| it.counters())
        .unwrap_or_default();
    let mut has_added = false;
    for file in program
        .sources
        .files
        .iter()
        .filter(|_| !counters.is_empty())
    {
        let original = program.root.join(&file.path);
        let copy = scratch.mirror(&original);
        let text = fs::read_to_string(&copy).cannot_use("read", &copy)?;
        if !text.ends_with(MARK) {
            let text = counted(file, &text, |name, _| {
                let number = counters.binary_search(&name).ok()?;
                Some(format!("{RUNTIME_CRATE}::counts::count({number}); "))
            })?;
            scratch.write(&original, &(text + MARK))?;
            has_added = true;
        }
    }
    Ok(has_added)
}
