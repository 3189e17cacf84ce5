//! Help, completions, colour and progress.

use std::io::Read;

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use super::*;

/// All that a command writes to a terminal.
fn on_a_terminal(args: &[&str], variables: &[(&str, &str)]) -> String {
    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
    let name = ptsname(&master, []).unwrap();
    let flags = rustix::fs::OFlags::WRONLY | rustix::fs::OFlags::NOCTTY | rustix::fs::OFlags::CLOEXEC;
    let open = || rustix::fs::open(&name, flags, rustix::fs::Mode::empty()).unwrap();
    let mut command = Command::new(STEERWAY);
    command.args(args).env_clear().env("TERM", "xterm").envs(variables.iter().copied());
    let mut child = command.stdout(open()).stderr(open()).spawn().unwrap();
    drop(command);
    let mut written = Vec::new();
    // Linux reports the close of the terminal's other end as an error.
    drop(fs::File::from(master).read_to_end(&mut written));
    child.wait().unwrap();
    String::from_utf8(written).unwrap()
}

fn commands() -> Vec<String> {
    let help = stdout(&steerway(&["--help"]));
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    listed.map(|line| line.split_whitespace().next().unwrap().into()).filter(|name| name != "help").collect()
}

#[test]
fn every_command_has_examples_with_flags_that_it_takes() {
    let commands = commands();
    assert!(commands.contains(&"demo".into()));
    for command in commands {
        let help = stdout(&steerway(&[&command, "--help"])).replace("\\\n", "");
        let (_, examples) =
            help.split_once("Examples:\n").unwrap_or_else(|| panic!("{command} has no examples"));
        for (_, example) in examples.lines().filter_map(|line| line.split_once("steerway ")) {
            let words: Vec<_> = example.split_whitespace().collect();
            let path = &words[..if ["bootstrap", "rollout"].contains(&words[0]) { 2 } else { 1 }];
            let subcommand_help = stdout(&steerway(&[path, &["--help"]].concat()));
            let flags: Vec<_> = words.iter().copied().filter(|word| word.starts_with("--")).collect();
            assert_has(subcommand_help.split("Examples:").next().unwrap(), &flags);
        }
    }
}

#[test]
fn bash_completes_commands_and_flags() {
    let complete = |words: &str| {
        let script = stdout(&steerway(&["completions", "bash"]));
        let ask = r#"COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _steerway steerway "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}""#;
        let lab = Lab::with("");
        fs::write(lab.path("ask"), format!("{script}\nCOMP_WORDS=({words}); {ask}; echo ${{COMPREPLY[@]}}"))
            .unwrap();
        stdout(&Command::new("bash").arg(lab.path("ask")).output().unwrap())
    };
    assert_eq!(complete("steerway doc"), "doctor\n");
    assert_eq!(complete("steerway get --di"), "--diff\n");
    assert_eq!(complete("steerway teth"), "\n");
}

#[test]
fn colour_is_for_terminals_without_no_color() {
    let lab = Lab::with("services: {web: {protocol: htp}}");
    let args = ["check", lab.folder.path().to_str().unwrap()];
    let coloured = on_a_terminal(&args, &[]);
    let piped = stdout(&steerway(&args));
    assert_has(&coloured, &["\x1b[31m: error:", "\x1b[31mnot valid"]);
    assert!(!piped.contains('\x1b'));
    assert_eq!(on_a_terminal(&args, &[("NO_COLOR", "1")]).replace('\r', ""), piped);
}

#[test]
fn progress_is_for_terminals() {
    let nobody = Lab::with("").at(1).to_string();
    for (args, progress) in [
        (&["doctor", "--servers", &nobody][..], "trying"),
        (&["get", "cds", "--server", &nobody], "waiting for"),
    ] {
        assert_has(&on_a_terminal(args, &[]), &[&format!("{progress} {nobody}"), "Connection refused"]);
        let piped = steerway(args);
        assert!(!String::from_utf8([piped.stdout, piped.stderr].concat()).unwrap().contains(progress));
    }
}
