//! `spvcheck test` on whole folders: discovery, selection and reports.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::{MODULE, Sandbox};

fn passing() -> String {
    format!("; PASSES: --inline-entry-points-exhaustive\n; CHECK-NOT: OpFunctionCall\n{MODULE}")
}

fn failing() -> String {
    format!("; PASSES:\n; CHECK: ]]><b>&\n{MODULE}")
}

fn listed(sandbox: &Sandbox, args: &[&str]) -> Vec<String> {
    let list = sandbox
        .run(&[&["test", "corpus", "--list"], args].concat())
        .exits(0)
        .stdout;
    list.lines()
        .map(|line| line.trim_end_matches(": test").replace('\\', "/"))
        .collect()
}

#[test]
fn finds_tests_at_any_depth_and_nothing_else() {
    let sandbox = Sandbox::new();
    for name in [
        "b.spvasm",
        "a/c.amber",
        "a/c.golden",
        ".#b.spvasm",
        "a/Inputs/d.spvasm",
    ] {
        sandbox.write(&format!("corpus/{name}"), "");
    }
    assert_eq!(
        listed(&sandbox, &[]),
        ["corpus/a/c.amber", "corpus/b.spvasm"]
    );
    assert_eq!(
        listed(&sandbox, &["--filter", "amber"]),
        ["corpus/a/c.amber"]
    );
    assert_eq!(listed(&sandbox, &["--skip", "amber"]), ["corpus/b.spvasm"]);
}

#[test]
fn running_no_test_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox
        .write("empty/notes.txt", "")
        .write("corpus/a.spvasm", passing());
    sandbox
        .run(&["test", "empty"])
        .exits(2)
        .shows("no tests in empty");
    sandbox.run(&["test", "absent"]).exits(2).shows("absent");
    sandbox
        .run(&["test", "corpus", "--filter", "zebra"])
        .exits(2)
        .shows("zebra");
}

#[cfg(unix)]
#[test]
fn a_link_loop_ends_and_a_dangling_test_fails() {
    let sandbox = Sandbox::new();
    sandbox.write("corpus/a/one.spvasm", passing());
    for (target, link) in [("..", "a/up"), ("self", "self"), ("gone", "lost.spvasm")] {
        std::os::unix::fs::symlink(target, sandbox.path("corpus").join(link)).unwrap();
    }
    sandbox
        .run(&["test", "corpus"])
        .exits(1)
        .shows("1 passed; 1 failed")
        .shows("cannot read corpus/lost.spvasm");
}

#[test]
fn the_summary_counts_execution() {
    let sandbox = Sandbox::new();
    let endless = "OpBranch %spin\n%spin = OpLabel\nOpLoopMerge %never %spin None\nOpBranch %spin\n%never = OpLabel\nOpReturn\n";
    sandbox.write("corpus/runs.spvasm", passing());
    sandbox.write(
        "corpus/endless.spvasm",
        passing().replace("OpReturn\n", endless),
    );
    sandbox
        .run(&["test", "corpus"])
        .exits(0)
        .shows("1 the same before and after; 1 inconclusive");
    sandbox
        .run(&["test", "corpus", "--require-execution"])
        .exits(1)
        .shows("1 passed; 1 failed")
        .shows("could not compare");
}

#[test]
fn skips_are_in_the_list_that_nextest_reads() {
    let sandbox = Sandbox::new();
    sandbox.write("corpus/a.spvasm", passing()).write(
        "corpus/b.spvasm",
        format!("; REQUIRES: wings\n{}", failing()),
    );
    assert_eq!(
        listed(&sandbox, &["--format", "terse", "--ignored"]),
        ["corpus/b.spvasm"]
    );
    sandbox
        .run(&["test", "corpus"])
        .exits(0)
        .shows("1 passed; 0 failed; 1 ignored")
        .shows("wings");
    sandbox
        .run(&["test", "corpus", "--ignored"])
        .exits(1)
        .shows("0 passed; 1 failed");
}

#[test]
fn shards_are_disjoint_complete_and_stable() {
    let sandbox = Sandbox::new();
    for number in 0..40 {
        sandbox.write(&format!("corpus/{number}.spvasm"), "");
    }
    let shards = || ["1/3", "2/3", "3/3"].map(|shard| listed(&sandbox, &["--shard", shard]));
    let before = shards();
    assert!(before.iter().all(|shard| !shard.is_empty()), "{before:?}");
    let mut all = before.concat();
    all.sort();
    assert_eq!(all, listed(&sandbox, &[]));

    sandbox.write("corpus/00new.spvasm", "");
    let mut after = shards();
    after
        .iter_mut()
        .for_each(|shard| shard.retain(|name| !name.contains("new")));
    assert_eq!(after, before);
    sandbox.run(&["test", "corpus", "--shard", "0/3"]).exits(2);
}

#[test]
fn junit_keeps_users_text_as_text() {
    let sandbox = Sandbox::new();
    sandbox
        .write("corpus/a&b.spvasm", passing())
        .write("corpus/bad.spvasm", failing());
    sandbox
        .run(&["test", "corpus", "--junit", "reports/all.xml"])
        .exits(1);
    let xml = sandbox.read("reports/all.xml");
    for part in [
        r#"tests="2""#,
        r#"failures="1""#,
        "a&amp;b.spvasm",
        "]]&gt;&lt;b&gt;&amp;",
    ] {
        assert!(xml.contains(part), "no {part} in {xml}");
    }
}

#[test]
fn json_output_is_only_json() {
    let sandbox = Sandbox::new();
    sandbox
        .write("corpus/good.spvasm", passing())
        .write("corpus/bad.spvasm", failing());
    let run = sandbox
        .run(&["test", "corpus", "--format", "json"])
        .exits(1)
        .lacks("u001")
        .shows("bad.spvasm:2");
    for line in run.stdout.lines() {
        assert!(
            serde_json::from_str::<serde_json::Value>(line).is_ok(),
            "{line}"
        );
    }
}

#[test]
fn colour_can_be_asked_for() {
    let sandbox = Sandbox::new();
    sandbox
        .write("bad.spvasm", failing())
        .run(&["test", "bad.spvasm", "--color", "always"])
        .shows("\x1b[");
}

#[test]
fn watch_runs_again_after_a_change() {
    let sandbox = Sandbox::new();
    sandbox.write("corpus/a.spvasm", failing());
    let mut command = sandbox.command(&["test", "corpus", "--watch"]);
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .map_while(Result::ok);
    let mut results = lines.filter(|line| line.starts_with("test result"));

    let first = results.next();
    sandbox.write("corpus/b.spvasm", passing());
    let second = results.next();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(first.unwrap().contains("0 passed; 1 failed"));
    assert!(second.unwrap().contains("1 passed; 1 failed"));
}

#[test]
fn an_amber_script_is_a_test_of_its_passes() {
    let script = |passes: &str, expectation: &str| {
        format!(
            "#!amber\n{passes}\nSHADER compute store SPIRV-ASM\n{STORE_SEVEN}END\n\
             BUFFER data DATA_TYPE int32 DATA 0 END\n\
             PIPELINE compute pipe\nATTACH store\nBIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0\nEND\n\
             RUN pipe 1 1 1\n{expectation}\n"
        )
    };
    let sandbox = Sandbox::new();
    let test = |text: String| {
        sandbox
            .write("store.amber", text)
            .run(&["test", "store.amber"])
    };
    test(script("# PASSES: -O", "EXPECT data IDX 0 EQ 7"))
        .exits(0)
        .shows("1 as their scripts expect");
    test(script("", "EXPECT data IDX 0 EQ 8"))
        .exits(1)
        .shows("1 of 1 expectations failed");
    test(script("# XFAIL: *", "EXPECT data IDX 0 EQ 8")).exits(0);
    test(script("# PASSES: --no-such-pass", "EXPECT data IDX 0 EQ 7"))
        .exits(1)
        .shows("--no-such-pass");
    test(script("", "")).exits(1).shows("checks nothing");
}

const STORE_SEVEN: &str = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %block BufferBlock
OpMemberDecorate %block 0 Offset 0
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
%void = OpTypeVoid
%main_type = OpTypeFunction %void
%int = OpTypeInt 32 1
%zero = OpConstant %int 0
%seven = OpConstant %int 7
%block = OpTypeStruct %int
%block_pointer = OpTypePointer Uniform %block
%int_pointer = OpTypePointer Uniform %int
%data = OpVariable %block_pointer Uniform
%main = OpFunction %void None %main_type
%start = OpLabel
%slot = OpAccessChain %int_pointer %data %zero
OpStore %slot %seven
OpReturn
OpFunctionEnd
"#;

#[test]
fn the_checks_of_a_script_are_matched_and_its_buffers_printed() {
    let script = |comments: &str, expectation: &str| {
        format!(
            "#!amber\n# PASSES: -O\n{comments}\nSHADER compute store SPIRV-ASM\n{STORE_SEVEN}END\n\
             BUFFER data DATA_TYPE int32 DATA 0 5 END\n\
             PIPELINE compute pipe\nATTACH store\nBIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0\nEND\n\
             RUN pipe 1 1 1\n{expectation}\n"
        )
    };
    let sandbox = Sandbox::new();
    let run = |text: String, args: &[&str]| sandbox.write("a.amber", text).run(args);
    let (test, expect) = (["test", "a.amber"], "EXPECT data IDX 0 EQ 7");
    run(script("# CHECK: OpStore", ""), &test).exits(0);
    run(
        script("# Check that it stores.\n# CHECK-NOT: OpStore", expect),
        &test,
    )
    .exits(1)
    .shows("a.amber:4")
    .shows("trace: ");
    run(script("# CHEKC: OpStore", expect), &test)
        .exits(1)
        .shows("did you mean `CHECK`?");
    run(script("", "EXPECT data IDX 0 EQ 8"), &test)
        .exits(1)
        .lacks("bisect");
    run(script("", ""), &["run", "a.amber"])
        .exits(2)
        .shows("--print");
    run(script("", ""), &["run", "a.amber", "--print"])
        .exits(0)
        .shows("data:\n       0: 7 5\n");
    run(script("", ""), &["run", "a.amber", "--print=date"])
        .exits(2)
        .shows("no buffer `date`");
}

#[test]
fn watch_takes_no_notice_of_its_own_log() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spvasm", "; RUN: echo ran >> log\n");
    let mut command = sandbox.command(&["test", ".", "--watch"]);
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .map_while(Result::ok);
    let mut results = lines.filter(|line| line.starts_with("test result"));

    results.next();
    // Long enough for a run that the log had started to get in first.
    std::thread::sleep(std::time::Duration::from_millis(500));
    sandbox.write("b.spvasm", passing());
    let second = results.next();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(second.unwrap().contains("2 passed"));
}
