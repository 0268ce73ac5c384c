//! Reads the packages that cargo has chosen.

use serde::Deserialize;

use super::library_package;

#[derive(Default, Deserialize)]
pub(super) struct LockFile {
    #[serde(default, rename = "package")]
    pub packages: Vec<Locked>,
}

#[derive(Deserialize)]
pub(super) struct Locked {
    pub name: String,
    pub version: String,
    /// A package in a folder has none.
    pub source: Option<String>,
    /// Each is a name, and a version if the name alone is not enough.
    #[serde(default)]
    dependencies: Vec<String>,
}

impl LockFile {
    /// cargo reports a file that is malformed, so here it simply has no packages.
    pub fn parse(text: &str) -> Self {
        toml::from_str(text).unwrap_or_default()
    }
}

impl Locked {
    /// Tells whether only morphrank's own build of it will do. Another build of the harness library
    /// lacks the runtime.
    pub fn is_ours(&self) -> bool {
        self.source.is_none() || self.name == library_package::PACKAGE
    }

    pub fn depends_on(&self, other: &Self) -> bool {
        self.dependencies.iter().any(|it| {
            let mut words = it.split(' ');
            words.next() == Some(&other.name) && words.next().is_none_or(|it| it == other.version)
        })
    }
}
