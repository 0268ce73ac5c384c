//! The user's options for `sbatch`.

use anyhow::{Result, bail};

/// Refuses those with which the jobs could not be followed, and drops those that are needless.
pub fn usable(options: &[String]) -> Result<Vec<&str>> {
    let mut usable = Vec::new();
    for option in options {
        let name = match option.starts_with("--") {
            true => option.split('=').next(),
            false => option.get(..2),
        };
        let problem = match name.unwrap_or_default() {
            // The first would hold the merge back, and the second hide a job's id.
            "-W" | "--wait" | "-Q" | "--quiet" => continue,
            "-a" | "--array" => "the merge would be an array too; use --shards",
            "--test-only" | "--wrap" => "the shards would not run; leave it out",
            _ => {
                usable.push(option.as_str());
                continue;
            }
        };
        bail!("with --sbatch={option}, {problem}");
    }
    Ok(usable)
}

/// The clusters that `sbatch` is sent to, where the other commands must then look.
pub fn clusters(options: &[&str]) -> Option<String> {
    let value = |(at, option): (usize, &&str)| {
        let mut names = ["--clusters", "--cluster", "-M"].iter();
        match names.find_map(|name| option.strip_prefix(name))? {
            "" => options.get(at + 1).map(ToString::to_string),
            rest if option.starts_with("--") => rest.strip_prefix('=').map(str::to_owned),
            rest => Some(rest.to_owned()),
        }
    };
    let last = options.iter().enumerate().rev().find_map(value);
    last.or_else(|| std::env::var("SBATCH_CLUSTERS").ok())
}
