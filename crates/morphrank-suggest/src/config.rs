//! Writes suggestions as `morphrank.toml`, and remembers what each line is about.

use std::collections::BTreeMap;
use std::path::Path;

use morphrank_engine::Selection;
use morphrank_engine::internal::LineErrors;

use crate::REVIEW;
use crate::explore::Candidate;
use crate::function::{Function, Skipped};
use crate::skipped::{main_reasons, why_none};
use crate::wrap::{WIDTH, wrapped};
use crate::written::Group;

const TEMPLATE: &str = r#"# To declare a relation yourself, fill this in and remove the `#` signs.
# Until then, `morphrank run` takes the crate's tests as relations.
#
# [[subject]]
# name = "mean"
# input = "vec(1.0..100.0f64, 1..50)"  # a proptest strategy; the value is `x`
# call = "my_crate::mean(&x)"          # its result is `y`
# use = ["permute", "add_shifts"]      # relations from the catalog
#
# [[relation]]
# name = "twice"
# subject = "mean"
# follow_up = "x.repeat(2)"            # the next input, `x2`; its output is `y2`
# holds = "close(y2, y)"
"#;

/// A key identifies a subject and one of its candidates, by their positions.
pub(crate) type Key = (usize, usize);

#[derive(Default)]
pub(crate) struct Config {
    pub text: String,
    /// This lists the candidates that each line is about.
    about: Vec<Vec<Key>>,
}

pub(crate) fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let items = Vec::from_iter(items.into_iter().map(|it| quoted(it.as_ref())));
    match format!("[{}]", items.join(", ")) {
        short if short.len() < WIDTH - 12 => short,
        _ => format!("[\n{}]", wrapped("    ", &(items.join(", ") + ","))),
    }
}

impl Config {
    pub fn write(&mut self, lines: &str, about: &[Key]) {
        for line in lines.lines() {
            self.text.extend([line, "\n"]);
            self.about.push(about.to_vec());
        }
    }

    pub fn comment(&mut self, text: &str) {
        self.write(&wrapped("# ", text), &[]);
    }

    /// Returns the candidates that the errors are about, each with its first error.
    pub fn blame(&self, errors: &LineErrors) -> BTreeMap<Key, String> {
        let about = |(line, error): (&usize, &String)| {
            let keys = self.about.get(line - 1).into_iter().flatten();
            Vec::from_iter(keys.map(|&key| (key, error.clone())))
        };
        errors.iter().rev().flat_map(about).collect()
    }

    /// Writes a subject for each function, which answers a [`Probe`](crate::probe::Probe).
    pub fn for_probes(functions: &[Function]) -> Self {
        let mut config = Self::default();
        config.write("cases = 1", &[]);
        for (at, function) in functions.iter().enumerate() {
            let (input, output) = (function.input_type(), &function.output);
            let call = format!(
                "morphrank_harness::calls::answer(|mut x: {input}| -> {output} {{ {} }})",
                function.call_on("x")
            );
            let (name, call) = (quoted(&function.name), quoted(&call));
            let lines = format!(
                "[[subject]]\nname = {name}\ninput = 'Just(())'\ncall = {call}\n\
                 [[relation]]\nname = 'answer'\nsubject = {name}\nholds = 'true'"
            );
            config.write(&lines, &[(at, 0)]);
        }
        config
    }

    /// Writes a subject whose call is `code`, which lies in `file`. The comment keeps the
    /// dev-dependencies that it names in the build.
    pub fn for_operations(file: &Path, code: &str) -> Self {
        let crates = ["serde_json", "serde", "rand"].into_iter();
        let crates = Vec::from_iter(crates.filter(|it| code.contains(&format!("{it}::"))));
        let call = quoted(&format!("/* {} */ include!({file:?})", crates.join(" ")));
        let text = format!(
            "[[subject]]\nname = 'operations'\ninput = 'Just(())'\ncall = {call}\n\
             [[relation]]\nname = 'answer'\nsubject = 'operations'\nholds = 'true'"
        );
        let mut config = Self::default();
        config.write(&text, &[]);
        config
    }

    /// Writes a config in which each candidate is a column of its own, named `SUBJECT CANDIDATE` by
    /// their positions.
    pub fn for_ranking(subjects: &[Group], keys: &[Key]) -> Self {
        let mut config = Self::default();
        for own in by_subject(subjects, keys) {
            let name = config.subject(subjects, &own);
            for key in own {
                let column = format!("{} {}", key.0, key.1);
                config.relation(&column, &quoted(&name), candidate(subjects, key), &[key]);
            }
        }
        config
    }

    /// Relations from the catalog go by its names, and equal ones are written once.
    pub fn add_suggestions(&mut self, subjects: &[Group], keys: &[Key]) {
        let mut spelled_out: Vec<(Candidate, Vec<String>, Vec<Key>)> = Vec::new();
        for own in by_subject(subjects, keys) {
            let name = self.subject(subjects, &own);
            let usage = |key: &Key| candidate(subjects, *key).usage.as_ref();
            let (known, others): (Vec<Key>, Vec<Key>) =
                own.iter().partition(|it| usage(it).is_some());
            if !known.is_empty() {
                self.write(
                    &format!("use = {}", list(known.iter().filter_map(usage))),
                    &known,
                );
            }
            for key in others {
                let relation = Candidate {
                    is_narrow: false,
                    functions: Default::default(),
                    ..candidate(subjects, key).clone()
                };
                match spelled_out.iter_mut().find(|it| it.0 == relation) {
                    Some((_, names, keys)) => {
                        names.push(name.clone());
                        keys.push(key);
                    }
                    None => spelled_out.push((relation, vec![name.clone()], vec![key])),
                }
            }
        }
        spelled_out.sort_by(|a, b| a.0.name.cmp(&b.0.name));
        for (relation, names, keys) in spelled_out {
            let names = match &names[..] {
                [only] => quoted(only),
                _ => list(names),
            };
            self.write("\n", &[]);
            self.relation(&relation.name, &names, &relation, &keys);
        }
    }

    /// Returns the file that `init` writes.
    pub fn for_user(
        subjects: &[Group],
        keys: &[Key],
        skipped: &[Skipped],
        possible_bugs: &[String],
        selection: &Selection,
        cases: Option<u32>,
    ) -> Self {
        let mut config = Self::default();
        if keys.is_empty() {
            config.comment(&format!(
                "`morphrank init` found no relation: {}.",
                why_none(skipped)
            ));
            config.write(&format!("#\n{TEMPLATE}"), &[]);
        } else {
            config.comment(&format!("Written by `morphrank init`. {REVIEW}"));
            config.comment(
                "In the code, `x` is an input and `y` its output; `x2` is the follow-up, \
                 made with the parameter `p`, and `y2` its output. `subject(p)` is the output for `p`.",
            );
        }
        for bug in possible_bugs {
            config.write("#", &[]);
            config.comment(&format!("Warning: {bug}"));
        }
        if let Some(cases) = cases {
            config.write(&format!("\ncases = {cases}"), &[]);
        }
        config.program(selection);
        config.add_suggestions(subjects, keys);
        if !skipped.is_empty() {
            let (heading, sentences) = main_reasons(skipped);
            config.write(&format!("\n# {heading}"), &[]);
            for sentence in sentences {
                config.write(&wrapped("#   ", &sentence).replacen("#   ", "# - ", 1), &[]);
            }
        }
        config
    }

    fn program(&mut self, selection: &Selection) {
        let (packages, features) = (&selection.packages, &selection.features);
        let keys = [
            (!packages.is_empty()).then(|| format!("packages = {}\n", list(packages))),
            (!features.named.is_empty()).then(|| format!("features = {}\n", list(&features.named))),
            features.all.then(|| "all_features = true\n".to_owned()),
            features
                .no_default
                .then(|| "no_default_features = true\n".to_owned()),
        ];
        if keys.iter().any(Option::is_some) {
            let keys: String = keys.into_iter().flatten().collect();
            self.write(&format!("\n[program]\n{keys}"), &[]);
        }
    }

    /// Writes a `[[subject]]` table, and returns its name.
    fn subject(&mut self, subjects: &[Group], keys: &[Key]) -> String {
        let head = subjects[keys[0].0].head(candidate(subjects, keys[0]).is_narrow);
        self.write("\n", &[]);
        self.comment(&head.note);
        let [name, input, call] = [&head.name, &head.input, &head.call].map(|it| quoted(it));
        self.write(
            &format!("[[subject]]\nname = {name}\ninput = {input}\ncall = {call}"),
            keys,
        );
        head.name.clone()
    }

    pub fn relation(&mut self, name: &str, subjects: &str, relation: &Candidate, keys: &[Key]) {
        self.write(
            &format!(
                "[[relation]]\nname = {}\nsubject = {subjects}",
                quoted(name)
            ),
            keys,
        );
        let follow_up = match (&relation.follow_up, &relation.second_follow_up) {
            (first, Some(second)) => Some(format!("[{}, {}]", quoted(first), quoted(second))),
            (only, None) => (!only.is_empty()).then(|| quoted(only)),
        };
        for (key, value) in [
            ("param", relation.param.as_deref().map(quoted)),
            ("when", relation.when.as_deref().map(quoted)),
            ("follow_up", follow_up),
            ("call", relation.call.as_deref().map(quoted)),
            ("holds", Some(quoted(&relation.holds))),
        ] {
            if let Some(value) = value {
                self.write(&format!("{key} = {value}"), keys);
            }
        }
    }
}

pub(crate) fn candidate(subjects: &[Group], (subject, candidate): Key) -> &Candidate {
    &subjects[subject].candidates[candidate]
}

/// Returns the keys of each `[[subject]]`, in the order in which they are written.
pub(crate) fn by_subject(subjects: &[Group], keys: &[Key]) -> Vec<Vec<Key>> {
    let mut groups: BTreeMap<(usize, bool), Vec<Key>> = BTreeMap::new();
    for &key in keys {
        let is_narrow = candidate(subjects, key).is_narrow;
        groups.entry((key.0, is_narrow)).or_default().push(key);
    }
    groups.into_values().collect()
}
