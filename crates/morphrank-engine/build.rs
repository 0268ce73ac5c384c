//! Compiles the runtime for the programs that use the same compiler as morphrank.

use std::error::Error;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs};

use morphrank_runtime::{COMPILER_FLAGS, SOURCES};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo set no OUT_DIR")?);
    let compiler = env::var_os("RUSTC").ok_or("cargo set no RUSTC")?;
    let rustc = |arguments: &[&str]| -> Result<Vec<u8>, Box<dyn Error>> {
        let mut command = Command::new(&compiler);
        command.args(arguments).current_dir(&folder);
        let output = command.stderr(Stdio::inherit()).output()?;
        let failure = || format!("{command:?} failed").into();
        let succeeded = output.status.success();
        succeeded.then_some(output.stdout).ok_or_else(failure)
    };
    for (name, text) in SOURCES {
        fs::write(folder.join(name), text)?;
    }
    rustc(&[&COMPILER_FLAGS[..], &["lib.rs"]].concat())?;
    Ok(fs::write(folder.join("compiler"), rustc(&["-vV"])?)?)
}
