//! Finding the commit.

use std::process::Command;

use libtest_mimic::Trial;

use crate::support::Sandbox;
use crate::{is_installed, needing, run, sandbox, trials};

pub fn all() -> Vec<Trial> {
    needing(
        cfg!(unix) && is_installed("git"),
        trials![
            the_first_bad_commit_is_found_past_one_that_does_not_build,
            an_interrupted_search_leaves_no_worktree,
            a_test_with_run_lines_finds_what_each_commit_builds,
            a_projects_own_tests_decide_and_may_skip,
            submodules_are_checked_out,
            a_tool_outside_the_worktree_is_refused
        ],
    )
}

fn git(sandbox: &Sandbox, args: &[&str]) -> String {
    let identity = [
        "-c",
        "user.name=spvcheck",
        "-c",
        "user.email=tests@spvcheck.invalid",
        "-c",
        "commit.gpgsign=false",
    ];
    let output = Command::new("git")
        .args(identity)
        .args(args)
        .current_dir(sandbox.path(""))
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// Eight commits of a tool that gains the faulty pass at the sixth. The fourth does not build.
fn history() -> (Sandbox, Vec<String>) {
    let (sandbox, program) = (sandbox(), std::env::current_exe().unwrap());
    git(&sandbox, &["init", "--quiet"]);
    let commit = |number| {
        let extra = if number >= 5 { "--mask-remainders" } else { "" };
        sandbox.write(
            "tool.in",
            format!("#!/bin/sh\nexec '{}' \"$@\" {extra}\n", program.display()),
        );
        sandbox.write(
            "make.sh",
            format!("test {number} != 3 && install -m 755 tool.in tool\n"),
        );
        git(&sandbox, &["add", "."]);
        git(
            &sandbox,
            &["commit", "--quiet", "--message", &format!("step {number}")],
        );
        git(&sandbox, &["rev-parse", "HEAD"])
    };
    let commits = (0..8).map(commit).collect();
    (sandbox, commits)
}

fn bisect(sandbox: &Sandbox, range: &str, build: &str) -> crate::support::Run {
    run(
        sandbox,
        &[
            "bisect",
            "stripes.amber",
            "--passes=--ccp",
            "--git",
            range,
            "--build",
            build,
            "--tool",
            "./tool",
        ],
    )
}

fn the_first_bad_commit_is_found_past_one_that_does_not_build() {
    let (sandbox, commits) = history();
    sandbox.write("tool.in", "unsaved work");
    bisect(&sandbox, "HEAD~7..HEAD", "sh make.sh")
        .exits(0)
        .shows(&format!("commit: {} step 5", commits[5]))
        .shows("skip ");
    bisect(&sandbox, "HEAD~7..HEAD~5", "sh make.sh")
        .exits(1)
        .shows("no fault");
    bisect(&sandbox, "HEAD~1..HEAD", "sh make.sh")
        .exits(2)
        .shows("the good commit already has the fault");
    assert_eq!(sandbox.read("tool.in"), "unsaved work");
    assert_eq!(git(&sandbox, &["rev-parse", "HEAD"]), commits[7]);
    assert_eq!(git(&sandbox, &["worktree", "list"]).lines().count(), 1);
}

fn an_interrupted_search_leaves_no_worktree() {
    let (sandbox, _) = history();
    bisect(&sandbox, "HEAD~7..HEAD", "kill -INT $PPID; sleep 60")
        .exits(2)
        .shows("interrupted");
    assert_eq!(git(&sandbox, &["worktree", "list"]).lines().count(), 1);
    assert_eq!(git(&sandbox, &["status", "--porcelain"]), "");
}

/// Eight commits, of which `change` makes each by its number.
fn numbered_history(change: impl Fn(&Sandbox, usize)) -> (Sandbox, Vec<String>) {
    let sandbox = Sandbox::new();
    git(&sandbox, &["init", "--quiet"]);
    let commit = |number| {
        change(&sandbox, number);
        git(&sandbox, &["add", "."]);
        git(&sandbox, &["commit", "--quiet", "--message", "step"]);
        git(&sandbox, &["rev-parse", "HEAD"])
    };
    let commits = (0..8).map(commit).collect();
    (sandbox, commits)
}

fn search(sandbox: &Sandbox, commits: &[String], args: &[&str]) -> crate::support::Run {
    run(
        sandbox,
        &[&["bisect", "--git", &format!("{}..", commits[0])], args].concat(),
    )
}

fn a_test_with_run_lines_finds_what_each_commit_builds() {
    let (sandbox, commits) =
        numbered_history(|sandbox, number| _ = sandbox.script("count", &format!("echo {number}")));
    for program in ["%tool", "my-count"] {
        sandbox.write(
            "a.cl",
            format!("// RUN: {program} | FileCheck %s\n// CHECK: {{{{[0-4]}}}}\n"),
        );
        let build = [
            "a.cl",
            "--build",
            "mkdir -p bin && cp count bin/my-count",
            "--tool",
            "bin/my-count",
        ];
        search(&sandbox, &commits, &build)
            .exits(0)
            .shows(&format!("commit: {}", commits[5]));
    }
}

fn a_projects_own_tests_decide_and_may_skip() {
    let (sandbox, commits) =
        numbered_history(|sandbox, number| _ = sandbox.write("number", number.to_string()));
    let test = "case $(cat number) in 3|4) exit 125;; 6|7) exit 1;; esac";
    search(&sandbox, &commits, &["--test", test])
        .exits(0)
        .shows("skip ")
        .shows(&format!("commit: {}", commits[6]));
}

fn submodules_are_checked_out() {
    let (library, versions) =
        numbered_history(|sandbox, number| _ = sandbox.write("number", number.to_string()));
    let (sandbox, commits) = numbered_history(|sandbox, number| {
        if number == 0 {
            let url = library.path("").display().to_string();
            git(
                sandbox,
                &[
                    "-c",
                    "protocol.file.allow=always",
                    "submodule",
                    "add",
                    "--quiet",
                    &url,
                    "library",
                ],
            );
        }
        git(
            sandbox,
            &["-C", "library", "checkout", "--quiet", &versions[number]],
        );
    });
    search(
        &sandbox,
        &commits,
        &["--test", "test $(cat library/number) -lt 2"],
    )
    .exits(0)
    .shows(&format!("commit: {}", commits[2]));
    assert_eq!(git(&sandbox, &["status", "--short"]), "");
    assert_eq!(git(&sandbox, &["worktree", "list"]).lines().count(), 1);
}

fn a_tool_outside_the_worktree_is_refused() {
    let (sandbox, commits) = history();
    let absolute = sandbox.path("tool").display().to_string();
    for tool in [&absolute, "../tool", "true"] {
        let args = ["stripes.amber", "--build", "sh make.sh", "--tool", tool];
        search(&sandbox, &commits, &args)
            .exits(2)
            .shows("is not in the worktree");
    }
}
