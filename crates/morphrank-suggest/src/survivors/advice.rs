//! Writes what was found for the survivors, as text that can be appended to the config.

use std::collections::{BTreeMap, BTreeSet};

use morphrank_matrix::Mutant;

use super::Survivor;
use super::declared::Declared;
use super::proposals::Proposals;
use super::trial::SEEDS;
use crate::config::{Config, Key, quoted};
use crate::search::CONFIRMING_CASES;
use crate::skipped::skip_list;
use crate::wrap::wrapped;
use crate::{REVIEW, Skipped};

/// This many of a relation's kills are named.
const KILLS_NAMED: usize = 3;
const LONGEST_NAME: usize = 96;

/// An addition is a relation, with the survivors that it kills and those before it do not.
pub(super) struct Addition<'a> {
    pub key: Key,
    pub kills: Vec<Survivor<'a>>,
}

/// Each survivor is in one of the first five lists.
#[derive(Default)]
pub(super) struct Advice<'a> {
    pub relations: Vec<Addition<'a>>,
    pub pinned: Vec<Survivor<'a>>,
    pub examples: Vec<Addition<'a>>,
    pub left: Vec<Survivor<'a>>,
    /// The program has these mutants no longer.
    pub gone: Vec<Survivor<'a>>,
    /// These are left because they need a build of their own.
    pub not_built: Vec<&'a Mutant>,
    pub skipped: Vec<Skipped>,
    pub warnings: Vec<String>,
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn kills<'a>(additions: &'a [Addition<'a>]) -> impl Iterator<Item = &'a Survivor<'a>> + Clone {
    additions.iter().flat_map(|it| &it.kills)
}

fn paragraph(config: &mut Config, text: &str) {
    config.write("\n", &[]);
    config.comment(text);
}

/// Writes one line of a comment. A control character could end it.
fn item(config: &mut Config, text: &str) {
    config.write(&format!("#   {}", text.replace(char::is_control, " ")), &[]);
}

fn name_mutants<'a>(config: &mut Config, mutants: impl Iterator<Item = &'a Mutant>, most: usize) {
    let mut mutants = mutants.fuse();
    for Mutant { name, .. } in mutants.by_ref().take(most) {
        match name.char_indices().nth(LONGEST_NAME) {
            Some((end, _)) => item(config, &format!("{}...", &name[..end])),
            None => item(config, name),
        }
    }
    match mutants.count() {
        0 => {}
        more => item(config, &format!("and {more} more")),
    }
}

/// Writes each relation under what it adds, and a new subject before its first relation.
fn write_additions(config: &mut Config, additions: &[Addition<'_>], proposals: &Proposals) {
    let mut written = BTreeSet::new();
    for Addition { key, kills } in additions {
        let group = &proposals.groups[key.0];
        if !group.is_declared && written.insert(key.0) {
            paragraph(config, &group.note);
            proposals.write_subject(config, key.0, &[]);
        }
        paragraph(config, &format!("Adds {}:", counted(kills.len(), "kill")));
        name_mutants(config, kills.iter().map(|it| it.mutant), KILLS_NAMED);
        proposals.write_relation(config, *key);
    }
}

impl Advice<'_> {
    pub fn text(&self, declared: &Declared, proposals: &Proposals) -> String {
        let mut config = Config::default();
        paragraph(&mut config, &self.summary());
        if !self.relations.is_empty() {
            config.comment(&format!(
                "Append this text to {}. Each relation held on {SEEDS} seeds of \
                 {CONFIRMING_CASES} inputs. {REVIEW}",
                declared.path.display()
            ));
            write_settings(&mut config, declared);
            write_additions(&mut config, &self.relations, proposals);
        }
        self.write_pins(&mut config);
        self.write_examples(&mut config, proposals);
        self.write_rest(&mut config);
        config.text
    }

    fn summary(&self) -> String {
        let killed = kills(&self.relations);
        let others = self.pinned.iter().chain(&self.left).chain(&self.gone);
        let all = killed.clone().chain(kills(&self.examples)).chain(others);
        let differs = |it: &&Survivor<'_>| it.word == "output_differs";
        let (count, differing) = (all.clone().count(), all.filter(differs).count());
        let survivors = counted(count, "survivor");
        let mut text = match self.relations.len() {
            _ if count == 0 => {
                return "The last run has no survivor that needs a relation.".to_owned();
            }
            0 => return format!("No new relation was found for the last run's {survivors}."),
            found => format!(
                "Of the last run's {survivors}, `morphrank suggest --survivors` kills {} with {}.",
                killed.clone().count(),
                counted(found, "relation")
            ),
        };
        if differing > 0 {
            let own = killed.filter(differs).count();
            text += &format!(" That includes {own} of the {differing} whose output differs.");
        }
        text
    }

    fn write_pins(&self, config: &mut Config) {
        let mut by_subject: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
        for witness in self.pinned.iter().filter_map(Survivor::pin) {
            (by_subject.entry(&witness.subject).or_default()).insert(witness.as_example());
        }
        if !by_subject.is_empty() {
            let text = format!(
                "Your own relations make {} more on these inputs. Add each to the `examples` of its subject:",
                counted(self.pinned.len(), "kill")
            );
            paragraph(config, &text);
        }
        for (subject, inputs) in by_subject {
            let inputs = Vec::from_iter(inputs).join(", ");
            item(
                config,
                &format!("{}: examples = [{inputs}]", quoted(subject)),
            );
        }
    }

    fn write_examples(&self, config: &mut Config, proposals: &Proposals) {
        if self.examples.is_empty() {
            return;
        }
        let text = format!(
            "No relation was found for {} that these example tests kill. Each records today's \
             behaviour, right or wrong. Check its output, and then remove the first `#` of its lines.",
            counted(kills(&self.examples).count(), "survivor")
        );
        paragraph(config, &text);
        let mut examples = Config::default();
        write_additions(&mut examples, &self.examples, proposals);
        for line in examples.text.lines() {
            let sign = if line.is_empty() { "\n" } else { "# " };
            config.write(&format!("{sign}{line}"), &[]);
        }
    }

    fn write_rest(&self, config: &mut Config) {
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        self.left
            .iter()
            .for_each(|it| *counts.entry(it.word).or_default() += 1);
        if !counts.is_empty() {
            let counts =
                Vec::from_iter(counts.iter().map(|(word, count)| format!("{count} {word}")));
            let text = format!(
                "Nothing was found for {}: {}. `morphrank survivors` gives the next step for each.",
                counted(self.left.len(), "survivor"),
                counts.join(", ")
            );
            paragraph(config, &text);
        }
        if !self.not_built.is_empty() {
            paragraph(
                config,
                "Of those, these were not tried, because each needs a build of its own:",
            );
            name_mutants(config, self.not_built.iter().copied(), usize::MAX);
        }
        if !self.gone.is_empty() {
            let text = "These were not tried, because the program has no such mutant now. \
                If the source has changed, use `morphrank run` first:";
            paragraph(config, text);
            name_mutants(config, self.gone.iter().map(|it| it.mutant), usize::MAX);
        }
        if !self.skipped.is_empty() && !self.left.is_empty() {
            paragraph(config, "These public functions were skipped:");
            for sentence in skip_list(&self.skipped, usize::MAX) {
                config.write(&wrapped("#   ", &sentence).replacen("#   ", "# - ", 1), &[]);
            }
        }
        for warning in &self.warnings {
            paragraph(config, &format!("Warning: {warning}"));
        }
    }
}

/// Writes what the config needs besides the relations, or says what to change in it.
fn write_settings(config: &mut Config, declared: &Declared) {
    if declared.would_lose_tests() && declared.ends_at_top_level() {
        paragraph(config, "This keeps the crate's own tests as relations.");
        config.write("tests = true", &[]);
    } else if declared.would_lose_tests() {
        let text = "To keep the crate's own tests as relations, also put `tests = true` on the config's first line.";
        paragraph(config, text);
    }

    if !declared.can_be_extended() {
        let text = "First write the config's subjects and relations as [[subject]] and [[relation]] \
            tables, because TOML cannot extend a list in brackets.";
        paragraph(config, text);
    }
}
