//! The user's options for `sbatch`.

use anyhow::{Result, bail};

const OTHER_CLUSTER: &str =
    "squeue would not see the jobs; set SLURM_CLUSTERS instead, which all of Slurm's commands read";

/// Refuses those with which the jobs could not be followed, and drops those that are needless.
pub fn usable(options: &[String]) -> Result<Vec<&str>> {
    if std::env::var_os("SBATCH_CLUSTERS").is_some() {
        bail!("with SBATCH_CLUSTERS set, {OTHER_CLUSTER}");
    }
    let mut usable = Vec::new();
    for option in options {
        let name = match option.starts_with("--") {
            true => option.split('=').next(),
            false => option.get(..2),
        };
        let problem = match name.unwrap_or_default() {
            // The first would hold the merge back, and the second hide a job's id.
            "-W" | "--wait" | "-Q" | "--quiet" => continue,
            "-M" | "--cluster" | "--clusters" => OTHER_CLUSTER,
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
