//! Reads a file that the user wrote, and points at its lines.

use std::ops::Range;
use std::path::Path;

use morphrank_matrix::limited;
use toml::Spanned;

use super::config::{Text, suggestion};
use super::study::Snippet;
use crate::error::within_limit;
use crate::{Error, Result};

const MAX_MIB: u64 = 16;

/// A message that names a line, and shows it.
pub fn quoted(path: &Path, text: &str, line: usize, message: &str) -> String {
    let shown = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
    let shown: String = shown.trim().chars().take(200).collect();
    format!("{}:{line}: {message}\n    {shown}", path.display())
}

pub fn read_text(path: &Path) -> Result<String> {
    let text = within_limit(limited::read_to_string(path, MAX_MIB), path, "split it")?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

pub struct Reader<'a> {
    path: &'a Path,
    text: &'a str,
    line_ends: Vec<usize>,
}

impl<'a> Reader<'a> {
    pub fn new(path: &'a Path, text: &'a str) -> Self {
        let line_ends = text.match_indices('\n').map(|(at, _)| at).collect();
        Self {
            path,
            text,
            line_ends,
        }
    }

    pub(super) fn line(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|&end| end < offset) + 1
    }

    pub fn error(&self, span: Range<usize>, message: &str) -> Error {
        Error::Input(quoted(self.path, self.text, self.line(span.start), message))
    }

    pub fn parse_error(&self, error: &toml::de::Error) -> Error {
        let mut names = error.message().split('`').skip(1).step_by(2);
        let message = match names
            .next()
            .filter(|_| error.message().starts_with("unknown field"))
        {
            Some(key) => format!("unknown key `{key}`{}", suggestion(key, names)),
            None => error.message().to_owned(),
        };
        self.error(error.span().unwrap_or_default(), &message)
    }

    pub fn number<T: Copy + PartialOrd>(
        &self,
        given: &Option<Spanned<T>>,
        range: std::ops::RangeInclusive<T>,
        default: T,
        rule: &str,
    ) -> Result<T> {
        match given {
            Some(it) if !range.contains(it.get_ref()) => Err(self.error(it.span(), rule)),
            _ => Ok(given.as_ref().map_or(default, |it| *it.get_ref())),
        }
    }

    /// `span` holds `code`, unless that has escapes.
    pub fn snippet_in(&self, span: Range<usize>, code: &str) -> Snippet {
        let first = code.lines().next().unwrap_or_default();
        let offset = self.text[span.clone()].find(first).unwrap_or(0);
        Snippet {
            code: code.to_owned(),
            line: self.line(span.start + offset),
        }
    }

    pub fn snippet(&self, text: &Text) -> Snippet {
        self.snippet_in(text.span(), text.get_ref())
    }

    pub fn name(&self, name: &Text) -> Result<String> {
        if name.get_ref().trim().is_empty() || name.get_ref().contains(char::is_control) {
            return Err(self.error(name.span(), "a name must be one line of text"));
        }
        Ok(name.get_ref().clone())
    }
}
