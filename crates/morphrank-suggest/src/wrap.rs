//! Breaks text into the lines of a config or a summary.

pub(crate) const WIDTH: usize = 100;

/// Breaks `text` into lines that start with `prefix`. Control characters, which could end a
/// comment, become spaces.
pub(crate) fn wrapped(prefix: &str, text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    let words = text.split(|it: char| it == ' ' || it.is_control());
    for word in words.filter(|it| !it.is_empty()) {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < WIDTH => *line += &format!(" {word}"),
            _ => lines.push(format!("{prefix}{word}")),
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}
