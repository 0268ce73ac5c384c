//! Writes the text of the harness library that the relay compiles in place of a program's copy.
//!
//! Wherever a program gets that library from, the two sides then agree on the protocol, and no
//! manifest or lock file has to change.

use std::path::PathBuf;

use super::generate::runtime_functions;
use crate::Result;
use crate::backends::cargo::scratch::Scratch;
use crate::files::text::write_if_changed;

/// This file of the library says whether the runtime is linked in.
const ATTACHED_FILE: &str = "linked/attached.rs";

pub(crate) fn root_file(scratch: &Scratch) -> PathBuf {
    scratch.path().join("library/lib.rs")
}

pub(crate) fn install(scratch: &Scratch) -> Result<()> {
    let attached = format!(
        "pub(super) fn runtime() -> Option<super::Runtime> {{ Some(super::Runtime {{ {} }}) }}",
        runtime_functions()
    );
    for &(name, text) in morphrank_harness::SOURCES {
        let text = if name == ATTACHED_FILE {
            &attached
        } else {
            text
        };
        write_if_changed(&root_file(scratch).with_file_name(name), text)?;
    }
    Ok(())
}
