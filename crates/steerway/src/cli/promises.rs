//! Compares the documented command line with `promises/commands.txt`.

use clap::CommandFactory;

/// The manual shows environment variables for these commands alone. It shows no aliases or short flags.
const WITH_VARIABLES: [&str; 2] = ["steerway serve", "steerway agent"];

fn describe(command: &clap::Command, path: &str, lines: &mut Vec<String>) {
    lines.push(path.into());
    for arg in command.get_arguments() {
        let name = arg.get_long().map_or_else(|| format!("<{}>", arg.get_id()), |long| format!("--{long}"));
        let takes_values = arg.get_action().takes_values();
        let mut facts = vec![if takes_values { "takes a value".into() } else { "is a switch".to_owned() }];
        if !arg.is_required_set() {
            facts.push("is optional".into());
        }
        facts.extend(arg.get_value_delimiter().map(|delimiter| format!("is a list parted by {delimiter}")));
        if WITH_VARIABLES.contains(&path) {
            facts.extend(arg.get_env().map(|variable| format!("is also {}", variable.display())));
        }
        facts.extend(arg.get_default_values().iter().map(|value| format!("defaults to {}", value.display())));
        if takes_values {
            facts
                .extend(arg.get_possible_values().iter().map(|value| format!("may be {}", value.get_name())));
        }
        lines.extend(facts.iter().map(|fact| format!("{path} {name} {fact}")));
    }
    for subcommand in command.get_subcommands().filter(|subcommand| !subcommand.is_hide_set()) {
        describe(subcommand, &format!("{path} {}", subcommand.get_name()), lines);
    }
}

#[test]
fn the_command_line_keeps_its_promises() {
    let mut lines = Vec::new();
    describe(&super::Command::command(), "steerway", &mut lines);
    promise::keep("commands", lines);
}
