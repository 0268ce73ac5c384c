//! Opens a program in another language, whose mutants are files and whose relations are commands.

use anyhow::{Result, bail};
use morphrank_engine::internal::{Mutants, Project};

use super::headings::given_under;
use super::{Opened, ProgramFlags, ProgramKind};
use crate::commands::{PYTHON_ONLY, RUST_ONLY, RUST_OR_PYTHON};

impl ProgramFlags {
    /// Gives `None` unless the config has commands.
    pub(super) fn open_commands(&self, needs_mutants: bool) -> Result<Option<Opened<ProgramKind>>> {
        let Some(path) = self.config_path() else {
            return Ok(None);
        };
        let own_folder = self.dir.as_deref().filter(|_| self.config.is_some());
        let Some(project) = Project::load(&path, own_folder)? else {
            return Ok(None);
        };
        for heading in [RUST_ONLY, RUST_OR_PYTHON, PYTHON_ONLY] {
            if let Some(flag) = given_under(heading) {
                bail!(
                    "{flag} is for {}, and {} gives mutants as files and relations as commands; leave it out",
                    heading.trim_start_matches("For "),
                    path.display()
                );
            }
        }
        let seed = (self.seed.or(project.seed)).unwrap_or(morphrank_rank::DEFAULT_SEED);
        let mut mutants = Mutants::default();
        if needs_mutants {
            mutants = Mutants::of(&project)?;
            mutants.select(
                &self.filter(&self.file)?,
                self.sample.map(|count| (count, seed)),
            );
        }
        let folder = project.folder.clone();
        let program = ProgramKind::Commands(Box::new(project), mutants);
        let mut opened = self.opened(program, folder, seed, &self.file);
        opened.record.push(("config", path.display().to_string()));
        Ok(Some(opened))
    }
}
