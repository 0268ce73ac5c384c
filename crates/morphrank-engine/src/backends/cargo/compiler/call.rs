//! Reads the arguments that cargo gives to rustc.

use std::ffi::OsString;

pub(super) struct Call<'c> {
    pub arguments: &'c [OsString],
    /// These are the arguments that are UTF-8.
    pub words: Vec<&'c str>,
}

impl<'c> Call<'c> {
    pub fn new(arguments: &'c [OsString]) -> Self {
        Self {
            arguments,
            words: arguments.iter().filter_map(|it| it.to_str()).collect(),
        }
    }

    pub fn values(&self, flag: &str) -> impl Iterator<Item = &'c str> {
        let pairs = self.words.windows(2).filter(move |it| it[0] == flag);
        pairs.map(|it| it[1])
    }

    pub fn value(&self, flag: &str) -> Option<&'c str> {
        self.values(flag).next()
    }

    /// Gives the name that the outputs share, and their folder. A question about the compiler has neither.
    pub fn outputs(&self) -> Option<(String, &'c str)> {
        let suffix = (self.words.iter()).find_map(|it| it.strip_prefix("extra-filename="));
        let unit = [self.value("--crate-name")?, suffix.unwrap_or_default()].concat();
        Some((unit, self.value("--out-dir")?))
    }
}
