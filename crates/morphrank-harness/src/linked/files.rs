//! Reads a folder of files as inputs.

use std::fmt::Debug;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use proptest::strategy::{BoxedStrategy, Strategy};

use super::pinned::Pinned;
use crate::pinned::files_in;

/// This is a folder, each of whose files is one input. [`text_files`] and [`binary_files`] make one.
pub struct Files<X> {
    folder: PathBuf,
    names: Vec<PathBuf>,
    read: Rc<dyn Fn(&Path) -> X>,
}

/// Gives the text of each file in `folder` and below it, but for names that start with a dot. A
/// test starts in its package's folder.
///
/// ```
/// # use morphrank_harness::prelude::*;
/// subject(text_files("src"), |x| x.lines().count())
///     .follow_up(|x, _| x.replace('\n', "\r\n"))
///     .holds(|it| it.y2 == it.y);
/// ```
#[track_caller]
pub fn text_files(folder: impl AsRef<Path>) -> Files<String> {
    Files::new(folder.as_ref(), |path| {
        String::from_utf8(read(path))
            .unwrap_or_else(|_| panic!("{} is not UTF-8; read the files as bytes", path.display()))
    })
}

/// Acts as [`text_files`], and gives bytes.
#[track_caller]
pub fn binary_files(folder: impl AsRef<Path>) -> Files<Vec<u8>> {
    Files::new(folder.as_ref(), read)
}

fn read(path: &Path) -> Vec<u8> {
    fs::read(path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
}

impl<X: 'static> Files<X> {
    #[track_caller]
    fn new(folder: &Path, read: fn(&Path) -> X) -> Self {
        match files_in(folder) {
            Ok(names) => Self {
                folder: folder.to_owned(),
                names,
                read: Rc::new(read),
            },
            Err(problem) => panic!("{problem}"),
        }
    }

    /// Makes each input from what its file holds.
    pub fn map<T>(self, change: impl Fn(X) -> T + 'static) -> Files<T> {
        let read = self.read;
        Files {
            folder: self.folder,
            names: self.names,
            read: Rc::new(move |path| change(read(path))),
        }
    }

    /// Gives a strategy that chooses one of the files, as for a relation's parameter.
    pub fn any(&self) -> BoxedStrategy<X>
    where
        X: Debug,
    {
        let paths = Vec::from_iter(self.names.iter().map(|it| self.folder.join(it)));
        let read = self.read.clone();
        (0..paths.len())
            .prop_map(move |at| read(&paths[at]))
            .boxed()
    }

    pub(super) fn pinned(&self) -> impl Iterator<Item = Pinned<X>> + '_ {
        self.names.iter().map(|name| {
            let (path, read) = (self.folder.join(name), self.read.clone());
            Pinned::File(name.display().to_string(), Box::new(move || read(&path)))
        })
    }
}
