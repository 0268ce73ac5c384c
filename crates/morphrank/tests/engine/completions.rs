//! `morphrank completions`.

use std::process::Command;

use crate::support::{Fixture, Printed, assert_contains};

/// Calls the function that the script registered, as bash does at a tab after the last argument.
const PRESS_TAB: &str = r#"
source ./script
function=$(complete -p morphrank | sed 's/.* -F \([^ ]*\) .*/\1/')
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
"$function" morphrank "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
echo "${COMPREPLY[@]}""#;

#[test]
#[ignore = "needs bash"]
fn bash_completes_commands_flags_values_and_files() {
    let fixture = Fixture::empty();
    let script = fixture.morphrank(&["completions", "bash"]).succeeded();
    fixture.write("script", script.stdout);
    for (typed, offered) in [
        ("morphrank ra", "rank"),
        ("morphrank run --doc", "--doctests"),
        ("morphrank predict tr", "train"),
        ("morphrank completions z", "zsh"),
        ("morphrank run --config scr", "script"),
    ] {
        let mut bash = Command::new("bash");
        bash.args(["-c", PRESS_TAB, "bash"])
            .args(typed.split(' '))
            .current_dir(fixture.path(""));
        assert_eq!(Printed::by(&mut bash).succeeded().stdout.trim(), offered);
    }
}

#[test]
fn each_shell_gets_a_script_and_an_unknown_one_gets_their_names() {
    let fixture = Fixture::empty();
    for (shell, registration) in [
        ("bash", "complete -F"),
        ("elvish", "edit:completion:arg-completer[morphrank]"),
        ("fish", "complete -c morphrank"),
        ("PowerShell", "Register-ArgumentCompleter"),
        ("zsh", "#compdef morphrank"),
    ] {
        let script = fixture.morphrank(&["completions", shell]).succeeded();
        assert_contains(&script.stdout, registration);
        assert_contains(&script.stdout, "first-kill");
    }
    let unknown = fixture.morphrank(&["completions", "csh"]);
    unknown.assert_fails(1, &["csh", "bash, elvish, fish"]);
}
