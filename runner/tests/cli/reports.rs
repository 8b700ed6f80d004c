//! What a run tells CI, and libtest's flags for that.

use serde_json::Value;

use crate::support::{MODULE, Run, Sandbox};

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let test = |check: &str| format!("; PASSES: -O\n; {check}\n{MODULE}");
    sandbox
        .write("tests/a.spvasm", test("CHECK-NOT: OpFunctionCall"))
        .write("tests/b, 100%.spvasm", test("CHECK: OpFunctionCall"));
    sandbox
}

#[test]
fn json_gives_the_file_and_the_line_of_a_failure() {
    let run = sandbox()
        .run(&["test", "tests", "--format", "json", "--report-time"])
        .exits(1);
    let events: Vec<Value> = run
        .stdout
        .lines()
        .map(|it| serde_json::from_str(it).unwrap())
        .collect();
    let failed = events
        .iter()
        .find(|it| it["type"] == "test" && it["event"] == "failed")
        .unwrap();
    assert_eq!(
        (&failed["file"], &failed["line"]),
        (&"tests/b, 100%.spvasm".into(), &2.into())
    );
    assert!(failed["exec_time"].is_f64());
    assert_eq!(
        (&events[0]["test_count"], &events[5]["passed"], events.len()),
        (&2.into(), &1.into(), 6)
    );
}

#[test]
fn github_gets_an_annotation_and_no_command_of_the_tests() {
    let sandbox = sandbox();
    let mut command = sandbox.command(&["test", "."]);
    command
        .current_dir(sandbox.path("tests"))
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_WORKSPACE", sandbox.path(""));
    let run = Run::from(command.output().unwrap()).exits(1);
    let lines: Vec<&str> = run.stdout.lines().collect();
    let token = lines[0].strip_prefix("::stop-commands::").unwrap();
    assert_eq!(lines[lines.len() - 2], format!("::{token}::"));
    let annotation = lines[lines.len() - 1];
    assert!(
        annotation.starts_with("::error file=tests/b%2C 100%25.spvasm,line=2,")
            && annotation.contains("%0A"),
        "{annotation}"
    );
}

#[test]
fn junit_can_be_the_only_output() {
    let run = sandbox()
        .run(&["test", "tests", "--format", "junit", "--no-capture"])
        .exits(1);
    assert!(
        run.stdout.starts_with("<?xml") && run.stdout.trim_end().ends_with("</testsuites>"),
        "{}",
        run.stdout
    );
    run.shows(r#"failures="1""#);
}

#[test]
fn times_are_listed_on_request() {
    sandbox()
        .run(&["test", "tests/a.spvasm", "--report-time"])
        .exits(0)
        .shows("s tests/a.spvasm\n");
}

#[test]
fn a_seed_repeats_a_shuffled_order() {
    let sandbox = Sandbox::new();
    (0..9).for_each(|number| _ = sandbox.write(&format!("{number}.spvasm"), "; RUN: true\n"));
    let order = |flags: &[&str]| {
        let listed = sandbox
            .run(&[&["test", ".", "--list"], flags].concat())
            .exits(0)
            .stdout;
        listed.lines().map(str::to_owned).collect::<Vec<_>>()
    };
    let mut shuffled = order(&["--shuffle-seed", "1"]);
    assert_eq!(shuffled, order(&["--shuffle-seed", "1"]));
    assert_ne!(shuffled, order(&[]));
    shuffled.sort();
    assert_eq!(shuffled, order(&[]));
    sandbox
        .run(&["test", ".", "--shuffle"])
        .exits(0)
        .shows("--shuffle-seed ")
        .shows("9 passed");
}
