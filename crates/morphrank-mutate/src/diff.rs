//! Reads which lines a unified diff changes.

use std::collections::BTreeSet;

/// What a diff does to one file that still exists after it.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct FileChange {
    /// As written, so perhaps with git's `b/`.
    pub path: String,
    /// Lines that were added, and those on both sides of a deletion; from 1.
    pub changed: BTreeSet<usize>,
    /// The lines that the diff shows of the new file, by number.
    shown: Vec<(usize, String)>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct DiffError {
    pub line: usize,
    problem: &'static str,
}

impl FileChange {
    /// The first line at which `text` is not the file after the change.
    pub fn first_mismatch(&self, text: &str) -> Option<usize> {
        let lines: Vec<&str> = text.lines().collect();
        // Editors and mail strip the ends of a diff's lines.
        let bare = |line: &'_ str| line.trim_start_matches('\u{feff}').trim_end().to_owned();
        let differs = |(number, line): &&(usize, String)| {
            let own = number.checked_sub(1).and_then(|at| lines.get(at));
            own.map(|it| bare(it)) != Some(bare(line))
        };
        self.shown.iter().find(differs).map(|(number, _)| *number)
    }
}

/// An empty text is a diff that changes nothing.
pub fn parse_diff(text: &str) -> Result<Vec<FileChange>, DiffError> {
    let mut files: Vec<FileChange> = Vec::new();
    let mut lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
    while let Some((line, number)) = lines.next() {
        let refuse = |problem| DiffError {
            line: number,
            problem,
        };
        if let Some(name) = line.strip_prefix("+++ ") {
            let path = unquoted(name.split('\t').next().unwrap_or(name).trim_end());
            files.push(FileChange {
                path,
                ..FileChange::default()
            });
        } else if line.starts_with("@@") {
            let file = files
                .last_mut()
                .ok_or(refuse("a hunk comes before any `+++ FILE` line"))?;
            let header =
                header(line).ok_or(refuse("a hunk must begin `@@ -LINE,COUNT +LINE,COUNT @@`"))?;
            read_hunk(header, &mut lines.by_ref().map(|it| it.0), file).ok_or(refuse(
                "this hunk does not have the lines that it announces; make the diff again",
            ))?;
        }
    }
    // git tells of renames, modes and binary files with no `+++` line.
    let is_gits = text.lines().any(|it| it.starts_with("diff --git ")) && !text.contains("\r@@ ");
    if files.is_empty() && !is_gits && !text.trim_start_matches('\u{feff}').trim().is_empty() {
        let problem = "not a unified diff; make one with `git diff --no-color` or `diff -u`";
        return Err(DiffError { line: 1, problem });
    }
    files.retain(|it| it.path != "/dev/null" && !it.changed.is_empty());
    Ok(files)
}

/// The count of old lines, the first new line, and the count of new lines.
fn header(line: &str) -> Option<[usize; 3]> {
    let mut words = line.strip_prefix("@@ ")?.split(' ');
    let mut range = |sign: char| {
        let word = words.next()?.strip_prefix(sign)?;
        let (start, count) = word.split_once(',').unwrap_or((word, "1"));
        Some([start.parse::<u32>().ok()?, count.parse().ok()?].map(|it| it as usize))
    };
    let ([_, old], [start, new]) = (range('-')?, range('+')?);
    // An empty range names the line before it.
    Some([old, start + usize::from(new == 0), new])
}

fn read_hunk<'a>(
    [mut old, mut number, mut new]: [usize; 3],
    lines: &mut impl Iterator<Item = &'a str>,
    file: &mut FileChange,
) -> Option<()> {
    let mut has_deletion = false;
    while old + new > 0 {
        let mut rest = lines.next()?.chars();
        match rest.next().unwrap_or(' ') {
            '\\' => continue,
            '-' => {
                (old, has_deletion) = (old.checked_sub(1)?, true);
                continue;
            }
            '+' => drop(file.changed.insert(number)),
            ' ' => {
                old = old.checked_sub(1)?;
                mark_gap(file, number, has_deletion);
            }
            _ => return None,
        }
        file.shown.push((number, rest.as_str().to_owned()));
        (new, number, has_deletion) = (new.checked_sub(1)?, number + 1, false);
    }
    mark_gap(file, number, has_deletion);
    Some(())
}

fn mark_gap(file: &mut FileChange, next: usize, has_deletion: bool) {
    if has_deletion {
        file.changed.extend([next.saturating_sub(1).max(1), next]);
    }
}

/// git puts unusual names in quotes, with C's escapes.
fn unquoted(name: &str) -> String {
    let Some(inner) = name.strip_prefix('"').and_then(|it| it.strip_suffix('"')) else {
        return name.to_owned();
    };
    let (mut name, mut rest) = (Vec::new(), inner.bytes());
    while let Some(byte) = rest.next() {
        name.push(match (byte == b'\\').then(|| rest.next()).flatten() {
            None => byte,
            Some(b't') => b'\t',
            Some(b'n') => b'\n',
            Some(first @ b'0'..=b'3') => {
                let digits = rest.by_ref().take(2);
                digits.fold(first & 7, |value, digit| value << 3 | digit & 7)
            }
            Some(other) => other,
        });
    }
    String::from_utf8_lossy(&name).into_owned()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use similar::{DiffOp, TextDiff};

    use super::parse_diff;
    use crate::hash;

    /// Lines that look like a diff's own syntax are among them.
    fn text(seed: (u32, u32)) -> String {
        let choices = [
            "a\n", "b\n", "\n", "++ x\n", "-- y\n", "@@ z\n", "c\r\n", "é\n",
        ];
        (0..hash(&seed) % 12)
            .map(|at| choices[hash(&(seed, at)) as usize % 8])
            .collect()
    }

    #[test]
    fn the_changed_lines_are_those_that_a_diff_library_reports() {
        for seed in 0..3000 {
            let (old, new) = (text((seed, 0)), text((seed, 1)));
            let diff = TextDiff::from_lines(&old, &new);
            let (mut expected, mut next) = (BTreeSet::new(), 1);
            for op in diff.ops() {
                let lines = next..next + op.new_range().len();
                match op {
                    DiffOp::Equal { .. } => {}
                    DiffOp::Delete { .. } => expected.extend([(next - 1).max(1), next]),
                    _ => expected.extend(lines.clone()),
                }
                next = lines.end;
            }
            let (before, after) = (old.lines().count(), new.lines().count());
            let first = after.min(1);
            let mut written = format!("--- a/f\n+++ b/f\n@@ -1,{before} +{first},{after} @@\n");
            for change in diff.iter_all_changes() {
                written += &format!("{}{change}", change.tag());
            }
            let file = parse_diff(&written).unwrap().pop().unwrap_or_default();
            assert_eq!(file.changed, expected, "{written}");
            assert_eq!(file.first_mismatch(&new), None, "{written}");
        }
    }

    #[test]
    fn a_hunk_with_no_context_marks_both_sides_of_a_deletion() {
        let files =
            parse_diff("+++ \"b/\\303\\251 x.rs\"\t2026\n@@ -5,2 +4,0 @@\n-a\n-b\n").unwrap();
        assert_eq!(files[0].path, "b/é x.rs");
        assert_eq!(files[0].changed, BTreeSet::from([4, 5]));
    }

    #[test]
    fn what_is_no_diff_is_refused_with_its_line() {
        let line = |text| parse_diff(text).unwrap_err().line;
        assert_eq!(line("hello"), 1);
        assert_eq!(
            line("diff --git a/f b/f\r+++ b/f\r@@ -1 +1 @@\r-a\r+b\r"),
            1
        );
        assert_eq!(line("+++ f\n@@ -1,2 +1,2 @@\n-a\n+b\n"), 2);
        assert_eq!(line("+++ f\n\n@@@ -1 -1 +1 @@@\n"), 3);
    }
}
