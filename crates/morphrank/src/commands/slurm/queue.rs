//! `sbatch`, `squeue` and `scancel`. The jobs of one folder share a name, so no id is stored.

use std::collections::BTreeSet;
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail};

use super::jobs::{Jobs, Part};

/// The states from which a job never runs again.
const ENDED: [&str; 10] = [
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "REVOKED",
    "TIMEOUT",
];
const RUNNING: [&str; 5] = [
    "COMPLETING",
    "RESIZING",
    "RUNNING",
    "SIGNALING",
    "STAGE_OUT",
];

pub struct Queue<'a> {
    jobs: &'a Jobs,
    name: String,
    options: &'a [&'a str],
}

/// A task that has not ended.
pub struct Queued {
    pub part: Part,
    pub is_running: bool,
    /// Of its array, for a shard.
    job: String,
}

impl<'a> Queue<'a> {
    pub fn check() -> Result<()> {
        output_of(Command::new("sbatch").arg("--usage")).map(drop)
    }

    pub fn new(jobs: &'a Jobs, options: &'a [&'a str]) -> Self {
        let hash = morphrank_mutate::hash(jobs.folder.as_os_str().as_encoded_bytes());
        let name = format!("morphrank-{:012x}", hash >> 16);
        Self {
            jobs,
            name,
            options,
        }
    }

    pub fn list(&self) -> Result<Vec<Queued>> {
        let mut squeue = self.unfiltered("squeue");
        squeue.args([
            "--me",
            "--all",
            "--noheader",
            "--array",
            // By default a job that is suspended or being requeued may be left out.
            "--states=all",
            "--format=%F %K %T",
            "--name",
            &self.name,
        ]);
        let mut queued = Vec::new();
        for line in output_of(&mut squeue)?.lines() {
            match line.split_whitespace().collect::<Vec<&str>>()[..] {
                // A choice of clusters adds a heading.
                [] | ["CLUSTER:", _] => {}
                [_, _, state] if ENDED.contains(&state) => {}
                [job, index, state] => queued.push(Queued {
                    part: index.parse().map_or(Part::Merge, Part::Shard),
                    is_running: RUNNING.contains(&state),
                    job: job.to_owned(),
                }),
                _ => bail!("squeue printed `{line}`, which is not a job"),
            }
        }
        Ok(queued)
    }

    /// Submits `shards`, and a merge that waits for them and for those in `queued`.
    pub fn submit(&self, shards: &BTreeSet<u32>, queued: &[Queued]) -> Result<()> {
        let [shard_script, merge_script] = self.jobs.script_paths();
        let mut arrays = BTreeSet::new();
        for task in queued {
            match task.part {
                Part::Merge => drop(output_of(self.scancel().arg(&task.job))?),
                Part::Shard(_) => drop(arrays.insert(task.job.clone())),
            }
        }
        if !shards.is_empty() {
            let tasks = ranges(shards);
            let job = job_id(
                self.sbatch("%a")
                    .arg(format!("--array={tasks}"))
                    .arg(shard_script),
            )
            .map_err(|error| match error.to_string() {
                text if text.contains("job array") => anyhow!(
                    "{text}\n--shards may be at most this cluster's MaxArraySize; `scontrol show config` tells it"
                ),
                _ => error,
            })?;
            eprintln!("submitted job {job} for shards {tasks}");
            arrays.insert(job);
        }
        // `afterok` would wait for good on an array with a lost task, so the script checks instead.
        let after: String = arrays.iter().map(|job| format!(":{job}")).collect();
        let dependency = (!arrays.is_empty()).then(|| format!("--dependency=afterany{after}"));
        let job = job_id(self.sbatch("merge").args(dependency).arg(merge_script))?;
        eprintln!("submitted job {job} for the merge");
        Ok(())
    }

    pub fn cancel_command(&self) -> String {
        let clusters = self.clusters_option().map(|it| format!(" {it}"));
        format!(
            "scancel --name={}{}",
            self.name,
            clusters.unwrap_or_default()
        )
    }

    pub fn cancel_all(&self) -> Result<()> {
        output_of(self.scancel().args(["--me", "--name", &self.name])).map(drop)
    }

    /// Variables such as `SQUEUE_PARTITION` are the user's own filters, and would hide live tasks.
    fn unfiltered(&self, program: &str) -> Command {
        let (mut command, prefix) = (Command::new(program), program.to_uppercase() + "_");
        let names = std::env::vars_os().map(|(name, _)| name);
        for name in names.filter(|it| it.as_encoded_bytes().starts_with(prefix.as_bytes())) {
            command.env_remove(name);
        }
        command.args(self.clusters_option());
        command
    }

    fn clusters_option(&self) -> Option<String> {
        super::options::clusters(self.options).map(|it| format!("--clusters={it}"))
    }

    /// A job that has ended meanwhile is no error.
    fn scancel(&self) -> Command {
        let mut scancel = self.unfiltered("scancel");
        scancel.arg("--quiet");
        scancel
    }

    /// Later options win, so the user's cannot hide a job or its log.
    fn sbatch(&self, log: &str) -> Command {
        let folder = self.jobs.folder.display().to_string().replace('%', "%%");
        let mut sbatch = Command::new("sbatch");
        sbatch
            .env_remove("SBATCH_ARRAY_INX")
            .env_remove("SBATCH_WAIT")
            // Some sites export nothing by default, and a task needs this shell's toolchain.
            .arg("--export=ALL")
            .args(self.options)
            .args(["--parsable", "--open-mode=append", "--job-name", &self.name])
            .args(["output", "error"].map(|it| format!("--{it}={folder}/{log}.log")));
        sbatch
    }
}

fn job_id(sbatch: &mut Command) -> Result<String> {
    let printed = output_of(sbatch)?;
    // In a federation the cluster's name follows.
    let last = printed.lines().last().and_then(|it| it.split(';').next());
    let id = last.filter(|it| it.parse::<u64>().is_ok());
    let id =
        id.with_context(|| format!("sbatch printed `{}` instead of a job id", printed.trim()))?;
    Ok(id.to_owned())
}

fn output_of(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.output().with_context(|| {
        format!("cannot start {name}; run this on a node that can submit Slurm jobs")
    })?;
    if !output.status.success() {
        bail!(
            "{name} failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// As `--array` takes them.
fn ranges(indices: &BTreeSet<u32>) -> String {
    let indices: Vec<u32> = indices.iter().copied().collect();
    let range = |run: &[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    let runs = indices.chunk_by(|a, b| a + 1 == *b);
    runs.map(range).collect::<Vec<String>>().join(",")
}

#[cfg(test)]
mod tests {
    #[test]
    fn neighbours_become_ranges() {
        assert_eq!(super::ranges(&[0, 1, 2, 5, 7, 8].into()), "0-2,5,7-8");
    }
}
