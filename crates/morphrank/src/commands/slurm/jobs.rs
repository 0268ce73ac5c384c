//! The folder that the jobs share: their scripts, shards, logs and exit codes.

use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use anyhow::{Context, Result, bail};
use morphrank_engine::Lock;
use morphrank_matrix::RUN_LOCK_FILE;

const SUMMARY_FILE: &str = "summary.txt";
/// A shell gives this and more for a command that a signal ended.
const SIGNALLED: u8 = 128;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Shard(u32),
    Merge,
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Shard(index) => write!(f, "shard {index}"),
            Self::Merge => f.write_str("the merge"),
        }
    }
}

pub struct Plan<'a> {
    pub out: &'a Path,
    pub shards: u32,
    pub run: &'a [String],
    pub merge: Vec<String>,
    /// `run` holds `--jobs`.
    pub sets_jobs: bool,
}

pub struct Jobs {
    /// Absolute, with no link in it.
    pub folder: PathBuf,
    shards: u32,
    /// For a shard, and for the merge.
    scripts: [(PathBuf, String); 2],
    _lock: Lock,
}

impl Jobs {
    pub fn claim(plan: &Plan<'_>) -> Result<Self> {
        let out: PathBuf = std::path::absolute(plan.out)?.components().collect();
        let folder = PathBuf::from(format!("{}.slurm", text(&out)?));
        // The lock also keeps this folder out of every copy of the program.
        let (shown, lock) = (folder.display(), folder.join(RUN_LOCK_FILE));
        if !lock.exists() && fs::read_dir(&folder).is_ok_and(|mut it| it.next().is_some()) {
            bail!("{shown} holds something other than morphrank's jobs; choose another --out");
        }
        let lock = fs::create_dir_all(&folder)
            .and_then(|()| Lock::take(&lock))
            .with_context(|| format!("cannot write in {shown}; choose another --out"))?
            .with_context(|| format!("another `morphrank slurm` is following {shown}"))?;
        let folder = folder.canonicalize()?;
        if text(&folder)?.contains('\\') {
            bail!("Slurm cannot write logs to a path with a backslash; choose another --out");
        }
        let [shard, merge] = scripts(plan, &folder, &out)?;
        Ok(Self {
            scripts: [
                (folder.join("shard.sh"), shard),
                (folder.join("merge.sh"), merge),
            ],
            shards: plan.shards,
            folder,
            _lock: lock,
        })
    }

    /// Forgets how earlier jobs ended. Their shards stay, for the new ones to reuse.
    pub fn start(&self) -> Result<()> {
        let parts = (0..self.shards).map(Part::Shard).chain([Part::Merge]);
        let stale = parts.flat_map(|it| [self.file(it, "exit"), self.log(it)]);
        let write = || -> io::Result<()> {
            let stale = stale.chain([self.folder.join(SUMMARY_FILE)]);
            stale
                .filter(|it| it.exists())
                .try_for_each(fs::remove_file)?;
            self.scripts
                .iter()
                .try_for_each(|(path, text)| fs::write(path, text))
        };
        write().with_context(|| format!("cannot write in {}", self.folder.display()))
    }

    pub fn are_as_planned(&self) -> bool {
        let is_same =
            |(path, text): &(PathBuf, String)| fs::read_to_string(path).is_ok_and(|it| it == *text);
        self.scripts.iter().all(is_same)
    }

    /// For a shard, and for the merge.
    pub fn script_paths(&self) -> [&Path; 2] {
        self.scripts.each_ref().map(|(path, _)| path.as_path())
    }

    /// `None` unless the command ended by itself.
    pub fn exit_code(&self, part: Part) -> Option<u8> {
        let text = fs::read_to_string(self.file(part, "exit")).ok()?;
        text.trim().parse().ok().filter(|&code| code < SIGNALLED)
    }

    pub fn log(&self, part: Part) -> PathBuf {
        self.file(part, "log")
    }

    /// What the merge printed.
    pub fn summary(&self) -> String {
        fs::read_to_string(self.folder.join(SUMMARY_FILE)).unwrap_or_default()
    }

    fn file(&self, part: Part, extension: &str) -> PathBuf {
        self.folder.join(match part {
            Part::Shard(index) => format!("{index}.{extension}"),
            Part::Merge => format!("merge.{extension}"),
        })
    }
}

fn scripts(plan: &Plan<'_>, folder: &Path, out: &Path) -> Result<[String; 2]> {
    let quoted_path = |path: &Path| text(path).map(quoted);
    let words = |all: &[String]| {
        all.iter()
            .map(|it| format!(" {}", quoted(it)))
            .collect::<String>()
    };
    let head = format!(
        "#!/bin/sh\nmorphrank={}\nfolder={}\ncd {} || exit\n",
        quoted_path(&std::env::current_exe()?)?,
        quoted_path(folder)?,
        quoted_path(&std::env::current_dir()?)?,
    );
    let record = |name: &str| format!("code=$?\necho $code >\"$folder/{name}.exit\"\nexit $code\n");
    let (count, run, merge) = (plan.shards, words(plan.run), words(&plan.merge));
    // Not every cluster hides the cores that a task was not given.
    let jobs = if plan.sets_jobs {
        ""
    } else {
        r#" --jobs "${SLURM_CPUS_ON_NODE:-1}""#
    };
    let shard = format!(
        r#"{head}k=$SLURM_ARRAY_TASK_ID
"$morphrank" run --shard "$k/{count}" --out "$folder/$k"{jobs}{run}
{}"#,
        record("$k")
    );
    let merge = format!(
        r#"{head}for k in $(seq 0 {}); do
    grep -qsx 0 "$folder/$k.exit" || {{ echo "shard $k has not finished"; exit 1; }}
    set -- "$@" "$folder/$k"
done
"$morphrank" merge "$@" --out {}{merge} >"$folder/{SUMMARY_FILE}"
{}"#,
        count - 1,
        quoted_path(out)?,
        record("merge")
    );
    Ok([shard, merge])
}

fn text(path: &Path) -> Result<&str> {
    path.to_str()
        .with_context(|| format!("{} is not UTF-8, which a job script needs", path.display()))
}

/// As one word of the shell.
fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}
