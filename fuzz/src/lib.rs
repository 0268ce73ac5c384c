//! What the targets share.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs, process, thread};

/// This process's own folder, canonical.
pub fn folder() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = env::temp_dir().join(format!("morphrank-fuzz-{}", process::id()));
        fs::create_dir_all(&folder).unwrap();
        folder.canonicalize().unwrap()
    });
    &FOLDER
}

/// Writes a file into [`folder`].
pub fn save(name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = folder().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    path
}

/// The value, unless the input was refused. A refusal must name the file.
#[track_caller]
pub fn accepted<T>(result: Result<T, impl Display>, file: &str) -> Option<T> {
    let message = match result {
        Ok(value) => return Some(value),
        Err(error) => error.to_string(),
    };
    assert!(message.contains(file), "no {file} in: {message}");
    None
}

/// Why `code` is not a Rust file.
pub fn syntax_error(code: &str) -> Option<String> {
    // Generated code nests deeper than what it was made from.
    let parser = thread::Builder::new().stack_size(512 << 20);
    let parse = || syn::parse_file(code).err().map(|it| it.to_string());
    thread::scope(|scope| parser.spawn_scoped(scope, parse).unwrap().join().unwrap())
}

/// proc-macro2 keeps every text that a thread has read, which would fill the memory in time.
pub fn forget_spans() {
    proc_macro2::extra::invalidate_current_thread_spans();
}
