//! Reads what `cargo tree` prints: the packages that a build has, with its features.

use std::collections::{BTreeSet, HashMap};

/// `cargo tree` prints each package in this way.
pub(super) const FLAGS: [&str; 2] = ["--charset=ascii", "--format={lib};{f};{p}"];
const INDENT: usize = 4;

/// A package is printed once under each package that depends on it.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Line<'t> {
    pub name: &'t str,
    pub version: &'t str,
    pub library: &'t str,
    /// Commas divide them.
    pub features: &'t str,
    /// This is the number of the line that it stands under.
    pub parent: Option<usize>,
    pub is_for_development: bool,
}

impl Line<'_> {
    fn package(&self) -> String {
        format!("{}@{}", self.name, self.version)
    }
}

pub(super) fn parse(text: &str) -> Vec<Line<'_>> {
    // Holds each line above this one, and whether its dev-dependencies have begun.
    let (mut lines, mut above) = (Vec::new(), Vec::<(usize, bool)>::new());
    for whole in text.lines() {
        let line = whole.trim_start_matches(['|', '`', '-', ' ']);
        let depth = (whole.len() - line.len()) / INDENT;
        if let ("[dev-dependencies]", Some(parent)) = (line, above.get_mut(depth)) {
            parent.1 = true;
        } else if let [library, features, package] = Vec::from_iter(line.splitn(3, ';'))[..]
            && let Some((name, rest)) = package.split_once(" v")
        {
            above.truncate(depth);
            let parent = above.last().copied();
            above.push((lines.len(), false));
            lines.push(Line {
                name,
                version: rest.split(' ').next().unwrap_or_default(),
                library,
                features,
                parent: parent.map(|it| it.0),
                is_for_development: parent.is_some_and(|it| it.1),
            });
        }
    }
    lines
}

/// Gives the packages to which no line that `is_used` leads from `roots`.
pub(super) fn out_of_reach(
    lines: &[Line<'_>],
    roots: &[&Line<'_>],
    is_used: impl Fn(&Line<'_>) -> bool,
) -> BTreeSet<String> {
    let mut uses: HashMap<String, Vec<String>> = HashMap::new();
    for line in lines.iter().filter(|it| is_used(it)) {
        if let Some(parent) = line.parent {
            (uses.entry(lines[parent].package()).or_default()).push(line.package());
        }
    }
    let mut left = BTreeSet::from_iter(lines.iter().map(Line::package));
    let mut pending = Vec::from_iter(roots.iter().map(|it| it.package()));
    while let Some(package) = pending.pop() {
        left.remove(&package);
        pending.extend(uses.remove(&package).into_iter().flatten());
    }
    left
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heading_belongs_to_the_package_at_its_own_depth() {
        let text = "\
a;default,std;a v1.0.0 (/x;y v2)
|-- b;;b v0.1.0 (/b)
|   [dev-dependencies]
|   `-- md5;;md-5 v0.10.0-rc.1
|       `-- c;;c v2.0.0 (proc-macro)
`-- c;;c v2.0.0 (proc-macro) (*)
[dev-dependencies]
`-- d;;d v3.0.0

;;e v1.0.0 (/e)";
        let lines = parse(text);
        let brief = |it: &Line<'_>| (it.package(), it.parent, it.is_for_development);
        let expected = [
            ("a@1.0.0", None, false),
            ("b@0.1.0", Some(0), false),
            ("md-5@0.10.0-rc.1", Some(1), true),
            ("c@2.0.0", Some(2), false),
            ("c@2.0.0", Some(0), false),
            ("d@3.0.0", Some(0), true),
            ("e@1.0.0", None, false),
        ];
        assert_eq!(
            Vec::from_iter(lines.iter().map(brief)),
            expected.map(|it| (it.0.to_owned(), it.1, it.2))
        );
        assert_eq!(
            (lines[0].features, lines[2].library),
            ("default,std", "md5")
        );
    }
}
