//! Says what was found, and which functions got no relation.

use std::fmt;

use crate::search::CONFIRMING_SEEDS;
use crate::skipped::{main_reasons, skip_list, why_none};
use crate::wrap::wrapped;
use crate::{REVIEW, Suggestions};

impl Suggestions {
    /// Returns a table of every relation, ordered by its kills.
    pub fn table(&self) -> String {
        /// A few long names are not to widen every line.
        const WIDEST: usize = 50;
        let labels = self
            .ranked
            .iter()
            .map(|it| it.subject.len() + it.relation.len() + 2);
        let width = labels.max().unwrap_or(0).min(WIDEST);
        let line = |it: &crate::Suggestion| {
            let label = format!("{}: {}", it.subject, it.relation);
            let follow_up = (!it.follow_up.is_empty()).then(|| format!("x2 = {}; ", it.follow_up));
            format!(
                "{:5}  {label:width$}  {}{}\n",
                it.kills,
                follow_up.unwrap_or_default(),
                it.holds
            )
        };
        let head = (!self.ranked.is_empty()).then(|| "kills  subject: relation\n".to_owned());
        head.into_iter()
            .chain(self.ranked.iter().map(line))
            .collect()
    }
}

/// Prints what was found, and what was skipped. With `{:#}`, it names every skipped function.
impl fmt::Display for Suggestions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let summary = match self.ranked.len() {
            0 => format!("No relation was found: {}.", why_none(&self.skipped)),
            count => format!(
                "Of {} relations that held, {count} are enough: they kill {} of the {} mutants that were run. \
                 Each also held on {CONFIRMING_SEEDS} more seeds. {REVIEW}",
                self.candidates, self.killed, self.mutants
            ),
        };
        f.write_str(&wrapped("", &summary))?;
        let (heading, sentences) = match f.alternate() {
            true => ("Skipped:".to_owned(), skip_list(&self.skipped, usize::MAX)),
            false => main_reasons(&self.skipped),
        };
        if !sentences.is_empty() {
            writeln!(f, "\n{heading}")?;
        }
        for sentence in sentences {
            f.write_str(&wrapped("  ", &sentence).replacen(' ', "-", 1))?;
        }
        (self.warnings.iter()).try_for_each(|warning| writeln!(f, "warning: {warning}"))
    }
}
