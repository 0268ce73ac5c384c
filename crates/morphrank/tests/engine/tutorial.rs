//! Follows docs/tutorial.md.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Fixture, Printed, assert_contains};

const TUTORIAL: &str = include_str!("../../../../docs/tutorial.md");

/// An `sh` block is run, a `toml` block is added to the config, and a `text` block is part of what
/// the last command printed.
#[test]
#[ignore = "needs the registry"]
fn the_tutorials_commands_print_what_it_says() {
    let fixture = Fixture::empty();
    let (mut folder, mut printed, mut outputs) = (fixture.path(""), String::new(), 0);
    for block in TUTORIAL.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", script) => (printed, folder) = shell(&fixture, &folder, script),
            ("toml", text) => {
                let config = folder.join("morphrank.toml");
                fs::write(
                    &config,
                    fs::read_to_string(&config).unwrap_or_default() + text,
                )
                .unwrap();
            }
            ("text", text) => {
                text.split("...\n")
                    .for_each(|part| assert_contains(&printed, part));
                outputs += 1;
            }
            (language, _) => panic!("a block in {language}"),
        }
    }
    assert!(outputs > 0 && folder.join("morphrank.out/report.html").exists());
}

/// What `script` prints, and the folder in which it ends.
fn shell(fixture: &Fixture, folder: &Path, script: &str) -> (String, PathBuf) {
    let morphrank = fixture.command(&[]);
    let variables = morphrank
        .get_envs()
        .filter_map(|(name, value)| Some((name, value?)));
    // Exit code 2 is the violation that the tutorial sets out to show.
    let prelude = r#"morphrank() { "$0" "$@" || [ $? = 2 ]; }"#;
    let mut shell = Command::new("sh");
    shell
        .args(["-ec", &format!("{prelude}\n{script}\npwd")])
        .arg(morphrank.get_program())
        .envs(variables)
        .current_dir(folder);
    let text = Printed::by(&mut shell).succeeded().stdout;
    let folder = text.lines().last().unwrap().into();
    (text, folder)
}
