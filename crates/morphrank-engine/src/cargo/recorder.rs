//! Learns from cargo itself how it would start each test binary.

use std::convert::Infallible;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::IoContext;

const LINE_START: &str = "morphrank-test-binary ";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Launch {
    pub binary: PathBuf,
    pub folder: PathBuf,
    pub environment: Vec<(OsString, OsString)>,
}

impl Launch {
    pub fn parse(line: &str) -> Option<Self> {
        serde_json::from_str(line.strip_prefix(LINE_START)?).ok()
    }
}

/// Runs as cargo's runner, and prints what it was given in place of running it.
pub(crate) fn record(binary: &OsStr) -> Result<Infallible> {
    let launch = Launch {
        binary: binary.into(),
        folder: env::current_dir().cannot("find the working folder")?,
        environment: env::vars_os().collect(),
    };
    let line = serde_json::to_string(&launch).cannot("describe a test binary")?;
    println!("{LINE_START}{line}");
    std::process::exit(0)
}
