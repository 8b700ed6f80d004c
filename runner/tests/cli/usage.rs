//! Help, completions and wrong usage.

use crate::support::Sandbox;

#[test]
fn the_help_of_every_command_has_an_example() {
    let sandbox = Sandbox::new();
    let help = sandbox.run(&["--help"]).exits(0).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<_> = listed
        .map_while(|line| line.split_whitespace().next())
        .collect();
    assert!(commands.contains(&"completions"), "{help}");
    for command in commands.into_iter().filter(|&command| command != "help") {
        sandbox
            .run(&[command, "--help"])
            .exits(0)
            .shows("Example")
            .shows(&format!("spvcheck {command} "));
    }
}

#[test]
fn completions_name_the_flags() {
    Sandbox::new()
        .run(&["completions", "bash"])
        .exits(0)
        .shows("--max-file-size");
}

#[test]
fn wrong_usage_exits_with_2() {
    Sandbox::new()
        .run(&["completion"])
        .exits(2)
        .shows("completions");
    Sandbox::new().run(&[]).exits(2).shows("Usage");
}
