//! Holds our own crates to the rule that modules import in one direction.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::UseTree;
use syn::visit::{self, Visit};

use crate::support::contents;

type Module = Vec<String>;

/// Collects the paths that one file names, outside its tests.
#[derive(Default)]
struct Paths(Vec<Module>);

impl Paths {
    fn add_tree(&mut self, mut path: Module, tree: &UseTree) {
        match tree {
            UseTree::Path(it) => {
                path.push(it.ident.to_string());
                self.add_tree(path, &it.tree);
            }
            UseTree::Group(it) => it
                .items
                .iter()
                .for_each(|it| self.add_tree(path.clone(), it)),
            UseTree::Name(syn::UseName { ident })
            | UseTree::Rename(syn::UseRename { ident, .. }) => {
                self.0.push([path, vec![ident.to_string()]].concat());
            }
            UseTree::Glob(_) => self.0.push(path),
        }
    }
}

impl Visit<'_> for Paths {
    fn visit_use_tree(&mut self, tree: &UseTree) {
        self.add_tree(Vec::new(), tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.0.push(
            path.segments
                .iter()
                .map(|it| it.ident.to_string())
                .collect(),
        );
        visit::visit_path(self, path);
    }

    // In a module within the file, `super` is the file itself.
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}
}

/// Gives the modules that lead back to themselves through their siblings.
fn circles(files: &BTreeMap<Module, String>) -> Vec<String> {
    let mut uses: BTreeMap<Module, BTreeSet<Module>> = BTreeMap::new();
    for (module, text) in files {
        let mut paths = Paths::default();
        paths.visit_file(&syn::parse_file(text).unwrap());
        for path in paths.0 {
            let whole = match path.iter().take_while(|it| *it == "super").count() {
                0 if path[0] == "crate" => path[1..].to_vec(),
                0 => continue,
                ups => [&module[..module.len() - ups], &path[ups..]].concat(),
            };
            if let Some(parting) = module.iter().zip(&whole).position(|(a, b)| a != b) {
                let siblings = uses.entry(module[..=parting].to_vec()).or_default();
                siblings.insert(whole[..=parting].to_vec());
            }
        }
    }
    let leads_back = |start: &&Module| {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![*start]);
        while let Some(next) = pending.pop() {
            pending.extend(
                uses.get(next)
                    .into_iter()
                    .flatten()
                    .filter(|it| seen.insert(*it)),
            );
        }
        seen.contains(start)
    };
    uses.keys()
        .filter(leads_back)
        .map(|it| it.join("::"))
        .collect()
}

fn module_of(file: &str) -> Option<Module> {
    let parts = file.strip_suffix(".rs")?.split('/');
    let parts = parts.filter(|it| !["mod", "lib", "main"].contains(it));
    Some(parts.map(str::to_owned).collect())
}

#[test]
fn no_modules_import_one_another_in_a_circle() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    for folder in crates.read_dir().unwrap().map(|it| it.unwrap().path()) {
        let files = contents(&folder.join("src")).into_iter();
        let files = files.filter_map(|(name, bytes)| {
            Some((module_of(&name)?, String::from_utf8(bytes?).unwrap()))
        });
        let files = BTreeMap::from_iter(files.filter(|it| it.0.iter().all(|it| it != "tests")));
        assert_eq!(circles(&files), [""; 0], "in {}", folder.display());
    }
}

#[test]
fn a_circle_is_found_through_nested_imports_and_plain_paths() {
    let files = [
        ("a/inner.rs", "use crate::{b::{One, Two}, d};"),
        ("b.rs", "fn f() { super::c::g() }"),
        ("c.rs", "use super::a::inner as other;"),
        ("d.rs", "mod tests { use crate::a; }"),
    ];
    let files = files.map(|(name, text)| (module_of(name).unwrap(), text.to_owned()));
    assert_eq!(circles(&files.into()), ["a", "b", "c"]);
}
