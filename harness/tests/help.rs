//! The help, and the shell completions.

use std::process::Command;

const FAIRLAG: &str = env!("CARGO_BIN_EXE_fairlag");

fn said(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn fairlag(words: &str) -> String {
    said(Command::new(FAIRLAG).args(words.split_whitespace()))
}

/// The lines under a heading of the help.
fn section<'a>(help: &'a str, heading: &str) -> impl Iterator<Item = &'a str> {
    let lines = help.lines().skip_while(move |line| *line != heading);
    lines.skip(1).take_while(|line| !line.is_empty())
}

fn subcommands() -> Vec<String> {
    let help = fairlag("--help");
    let names = section(&help, "Commands:").filter_map(|line| line[2..].split(' ').next());
    let names = names.filter(|name| !name.is_empty());
    names.map(str::to_owned).collect()
}

#[test]
fn every_subcommand_has_examples_that_use_only_its_flags() {
    let subcommands = subcommands();
    assert!(subcommands.contains(&"run".to_owned()));
    for name in subcommands.iter().filter(|name| *name != "help") {
        let help = fairlag(&format!("{name} --help"));
        let (reference, _) = help.split_once("Examples:").expect(name);
        assert!(section(&help, "Examples:").any(|it| it.contains(&format!("fairlag {name}"))));
        for example in section(&help, "Examples:") {
            let ours = example.split(' ').take_while(|word| *word != "--");
            for flag in ours.filter(|word| word.starts_with("--")) {
                let is_known = reference.split_whitespace().any(|word| word == flag);
                assert!(is_known, "{name} has no {flag}");
            }
        }
    }
}

/// What bash offers for the last of `words`.
fn offered(words: &[&str]) -> Vec<String> {
    let script = r#"
        source <("$0" completions bash)
        COMP_WORDS=(fairlag "$@") COMP_CWORD=$#
        _fairlag fairlag "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"
    "#;
    let offers = said(
        Command::new("bash")
            .args(["-c", script, FAIRLAG])
            .args(words),
    );
    offers.split_whitespace().map(str::to_owned).collect()
}

#[test]
fn bash_completes_public_subcommands_their_flags_and_their_values() {
    let mut first = offered(&[""]);
    first.retain(|word| !word.starts_with('-'));
    assert_eq!(first, subcommands());
    assert_eq!(offered(&["run", "paper", "--res"]), ["--resume"]);
    assert_eq!(offered(&["run", "paper", "--engine", ""]), ["lab", "sim"]);
}

#[test]
fn other_shells_get_scripts_of_their_own() {
    assert!(fairlag("completions zsh").starts_with("#compdef fairlag"));
    assert!(fairlag("completions fish").contains("complete -c fairlag"));
}
