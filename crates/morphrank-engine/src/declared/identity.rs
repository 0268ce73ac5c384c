//! Hashes a config in parts, so that an edit to one relation leaves the cells of the others.

use std::path::PathBuf;

use morphrank_mutate::hash;
use toml::{Table, Value};

use super::Study;

/// They choose rows and columns, or label them, and change no cell.
const NO_CELL_READS: [&str; 10] = [
    "doctests",
    "subject",
    "relation",
    "oracle",
    "fresh_inputs",
    "does_not_hold",
    "equivalent",
    "patches",
    "operators",
    "reuse",
];

impl Study {
    fn table(&self) -> Table {
        let mut table: Table = self.text.parse().unwrap_or_default();
        // The program's place, files and features are hashed as what they come to.
        table.remove("program");
        table
    }

    pub(crate) fn hash_of_all(&self) -> u64 {
        let forests: Vec<String> = self.forests().map(|it| it.to_json()).collect();
        hash(&(self.table().to_string(), forests))
    }

    pub(crate) fn hash_of_common_parts(&self) -> u64 {
        let mut table = self.table();
        table.retain(|key, _| !NO_CELL_READS.contains(&key));
        let helpers = self.helpers.as_ref().map(|(_, text)| text);
        hash(&(table.to_string(), helpers, self.cases))
    }

    /// For each subject's relations, in order.
    pub(crate) fn hashes_of_relations(&self) -> Vec<Vec<u64>> {
        let table = self.table();
        // As written, apart from the keys that link subjects and relations.
        let written = |kind: &str, name: &str| -> Vec<String> {
            let all = table
                .get(kind)
                .and_then(Value::as_array)
                .into_iter()
                .flatten();
            let named = all.filter(|it| it.get("name").and_then(Value::as_str) == Some(name));
            let keys = named.filter_map(Value::as_table).flatten();
            let own = keys.filter(|(key, _)| !["use", "subject"].contains(&key.as_str()));
            own.map(|(key, value)| format!("{key}={value}")).collect()
        };
        let of_subject = |subject: &super::study::Subject| {
            let own = hash(&written("subject", &subject.name));
            let of_relation = |it: &super::study::Relation| {
                let parts = [&it.param, &it.when, &it.call].into_iter().flatten();
                let code = parts.chain(&it.follow_ups).chain([&it.holds]);
                let code: Vec<&String> = code.map(|snippet| &snippet.code).collect();
                hash(&(own, written("relation", &it.name), code))
            };
            subject.relations.iter().map(of_relation).collect()
        };
        self.subjects.iter().map(of_subject).collect()
    }

    /// The files and folders that the hashes above, or the mutants, stand for.
    pub(crate) fn own_files(&self) -> Vec<PathBuf> {
        let paths = self.patches.iter().chain([&self.path]);
        let real = paths.filter_map(|it| it.canonicalize().ok());
        // A folder of patches that holds the program too must not hide it.
        let program = self.folder.canonicalize().unwrap_or_default();
        real.filter(|it| !program.starts_with(it)).collect()
    }
}
