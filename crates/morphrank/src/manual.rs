//! Holds the manual's command lines against the argument parser, and its links against the files.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Parser as _;
use clap::error::ErrorKind;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::{Cli, reference};

/// How a command line may start morphrank.
const STARTS: [&str; 3] = ["morphrank ", "cargo morphrank ", "cargo run --release -- "];

#[derive(Default)]
struct Page {
    scripts: Vec<String>,
    /// Code in running text.
    mentions: Vec<String>,
    links: Vec<String>,
    anchors: Vec<String>,
}

impl Page {
    fn read(path: &Path) -> Self {
        let (mut page, mut text, mut is_script) = (Self::default(), String::new(), false);
        for event in Parser::new_ext(&fs::read_to_string(path).unwrap(), Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&text)),
                Event::Start(Tag::CodeBlock(kind)) => {
                    is_script = kind == CodeBlockKind::Fenced("sh".into());
                    text.clear();
                }
                Event::End(TagEnd::CodeBlock) if is_script => page.scripts.push(text.clone()),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Code(code) => {
                    text += &code;
                    page.mentions.push(code.into_string());
                }
                Event::Text(more) => text += &more,
                _ => {}
            }
        }
        page
    }
}

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    let is_kept = |it: &char| it.is_alphanumeric() || " -_".contains(*it);
    let kept: String = heading.chars().filter(is_kept).collect();
    kept.to_lowercase().replace(' ', "-")
}

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut pending =
        Vec::from(["README.md", "docs", "mutants", "reports"].map(|it| root.join(it)));
    let mut pages = Vec::new();
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|it| it.unwrap().path()));
        } else if path.extension().is_some_and(|it| it == "md") {
            pages.push(path);
        }
    }
    pages
}

/// The arguments of each line that starts morphrank, up to any redirection.
fn command_lines(script: &str) -> Vec<Vec<String>> {
    let arguments = |line: &str| {
        let rest = STARTS.iter().find_map(|it| line.trim().strip_prefix(it))?;
        let words = shlex::split(rest).unwrap_or_else(|| panic!("a quote is open in `{line}`"));
        let is_argument = |it: &String| ![">", ">>", "|", "&&", "||"].contains(&it.as_str());
        Some(words.into_iter().take_while(is_argument).collect())
    };
    let script = script.replace("\\\n", "");
    script.lines().filter_map(arguments).collect()
}

/// Running text may leave arguments out, or put a word in capitals for a value.
fn complaint(arguments: &[String], is_mention: bool) -> Option<String> {
    let program = ["morphrank".to_owned()];
    let error = Cli::try_parse_from(program.iter().chain(arguments)).err()?;
    let value = error.get(clap::error::ContextKind::InvalidValue);
    let is_placeholder = value.is_some_and(|it| !it.to_string().contains(char::is_lowercase));
    let is_fine = match error.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayVersion => true,
        ErrorKind::MissingRequiredArgument => is_mention,
        ErrorKind::InvalidValue | ErrorKind::ValueValidation => is_mention && is_placeholder,
        _ => false,
    };
    (!is_fine).then(|| format!("morphrank {}\n{error}", arguments.join(" ")))
}

#[test]
fn every_command_line_in_the_manual_and_the_help_is_accepted() {
    let mut texts: Vec<(String, String, bool)> = Vec::new();
    for path in pages() {
        let (page, name) = (Page::read(&path), path.display().to_string());
        texts.extend(page.scripts.into_iter().map(|it| (name.clone(), it, false)));
        texts.extend(page.mentions.into_iter().map(|it| (name.clone(), it, true)));
    }
    for command in reference::commands() {
        let examples = command.get_after_help().unwrap().to_string();
        texts.push((format!("{command} --help"), examples, false));
    }
    let (mut count, mut complaints) = (0, String::new());
    for (place, text, is_mention) in texts {
        for arguments in command_lines(&text) {
            count += 1;
            let complaint = complaint(&arguments, is_mention);
            complaints.extend(complaint.map(|it| format!("{place}: {it}\n")));
        }
    }
    assert!(count > 100, "only {count} command lines were found");
    assert!(complaints.is_empty(), "{complaints}");
}

#[test]
fn a_wrong_command_line_is_noticed_even_in_running_text() {
    for line in ["rnak x", "run --doctest", "run --optimise sometimes"] {
        let lines = command_lines(&format!("morphrank {line} # a remark"));
        assert!(complaint(&lines[0], true).is_some(), "{line}");
    }
}

#[test]
fn every_relative_link_leads_to_a_file_and_its_heading() {
    let (mut count, mut broken) = (0, Vec::new());
    for path in pages() {
        let links = Page::read(&path).links.into_iter();
        for link in links.filter(|it| !it.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = match file {
                "" => path.clone(),
                _ => path.with_file_name(file),
            };
            let has_anchor = || Page::read(&target).anchors.iter().any(|it| it == anchor);
            count += 1;
            if !target.exists() || !(anchor.is_empty() || has_anchor()) {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert!(count > 50, "only {count} links were found");
    assert_eq!(broken, [""; 0]);
}
