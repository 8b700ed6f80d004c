//! From a planted fault to a reduced test.

use libtest_mimic::Trial;
use serde_json::Value;
use spvcheck::engine::grammar::Op;
use spvcheck::engine::passes::{Pass, PassError, Rewrite};

use crate::support::{Run, Sandbox};
use crate::{needing, run, sandbox, stripes_shader, trials};

pub fn all() -> Vec<Trial> {
    let mut all = trials![
        each_fault_of_a_list_is_found_once_and_has_a_failing_test,
        a_seed_gives_the_same_tests_and_replaces_no_file,
        a_mutant_shows_what_its_test_does_not,
        a_test_that_fails_unmutated_is_left_out,
        a_refusal_is_no_fault_and_no_pass_either,
        a_pass_that_rewrites_for_ever_has_hung,
        a_pass_that_never_returns_has_hung,
    ];
    all.extend(needing(
        cfg!(unix),
        trials![
            a_tool_that_hangs_is_reduced,
            a_validators_complaint_stays_text_and_its_test_names_it,
            an_interrupted_campaign_keeps_its_findings,
        ],
    ));
    all
}

const TOUCH: Rewrite = Rewrite::new("touch", "changes nothing");

const SPIN: Pass = Pass::per_function(
    "spin",
    "rewrites a product for ever",
    &[TOUCH],
    |cx, function| {
        let found = cx.body(function).find(|&inst| cx.op(inst) == Op::IMul);
        while let Some(inst) = found {
            cx.rewrite(TOUCH, inst, |_| ())?;
        }
        Ok(())
    },
);

const SLEEP: Pass = Pass::new("sleep", "never returns", &[], |_| {
    loop {
        std::thread::park();
    }
});

const DECLINE: Pass = Pass::new("decline", "refuses every module", &[], |_| {
    Err(PassError::Refused("not today".to_owned()))
});

pub const PASSES: [Pass; 3] = [SPIN, SLEEP, DECLINE];

fn fuzz(sandbox: &Sandbox, args: &[&str]) -> Run {
    run(
        sandbox,
        &[&["fuzz", "--seed=1", "--format=json"], args].concat(),
    )
}

fn report(run: &Run) -> Value {
    serde_json::from_str(&run.stdout).unwrap()
}

/// The pass, the kind and the test of each finding, in order of pass.
fn faults(run: &Run) -> Vec<[String; 3]> {
    let fields =
        |fault: &Value| ["pass", "kind", "test"].map(|key| fault[key].as_str().unwrap().to_owned());
    let mut faults: Vec<_> = report(run)["faults"]
        .as_array()
        .unwrap()
        .iter()
        .map(fields)
        .collect();
    faults.sort();
    faults
}

fn each_fault_of_a_list_is_found_once_and_has_a_failing_test() {
    let sandbox = sandbox();
    let passes = "--passes=--break-uses --ccp --crash";
    let done = fuzz(&sandbox, &[passes, "--runs=40"]).exits(1);
    assert_eq!(report(&done)["runs"], 40);
    let faults = faults(&done);
    let kinds: Vec<_> = faults.iter().map(|it| [&it[0], &it[1]]).collect();
    assert_eq!(kinds, [["break-uses", "invalid"], ["crash", "crash"]]);
    for [pass, _, test] in &faults {
        let text = sandbox.read(test);
        assert!(
            text.contains(&format!("; PASSES: --{pass} --target-env")),
            "{text}"
        );
        assert!(text.lines().count() < 70, "{text}");
        run(&sandbox, &["test", test])
            .exits(1)
            .shows(&format!("--{pass} "));
    }
    assert!(
        sandbox
            .read(&faults[0][2])
            .contains("(rewrite drop-subtraction)")
    );
}

fn a_seed_gives_the_same_tests_and_replaces_no_file() {
    let sandbox = sandbox();
    let [first, second] =
        [(); 2].map(|()| fuzz(&sandbox, &["--passes=--break-uses", "--runs=8"]).exits(1));
    let [first, second] = [first, second].map(|run| faults(&run)[0][2].clone());
    assert!(
        second.ends_with("drop-subtraction-invalid-2.spvasm"),
        "{second}"
    );
    assert_eq!(
        sandbox.read(&first),
        sandbox.read(&second).replace("invalid-2", "invalid")
    );
}

/// A test of `--mask-remainders`, whose dividend has only the bits of `mask`.
fn remainder_test(mask: i32) -> String {
    let test = include_str!("../../examples/faulty_pass/corpus/small_remainder.spvasm");
    test.replace("%int 255", &format!("%int {mask}"))
}

fn a_mutant_shows_what_its_test_does_not() {
    let sandbox = sandbox();
    sandbox.write("corpus/rest.spvasm", remainder_test(255));
    run(&sandbox, &["test", "corpus"]).exits(0);
    let faults = faults(&fuzz(&sandbox, &["corpus", "--runs=100"]).exits(1));
    let [[pass, kind, test]] = &faults[..] else {
        panic!("{faults:?}")
    };
    assert_eq!([pass, kind], ["mask-remainders", "behaviour"]);
    let text = sandbox.read(test);
    assert!(
        text.contains("%rest = OpSRem") && text.contains("; |   before: -1\n; |   after:  3\n"),
        "{text}"
    );
    run(&sandbox, &["test", test])
        .exits(1)
        .shows("changed what the module computes");
}

fn a_test_that_fails_unmutated_is_left_out() {
    let sandbox = sandbox();
    sandbox.write("corpus/wrong.spvasm", remainder_test(-1));
    sandbox.write(
        "corpus/right.spvasm",
        remainder_test(-1).replace("--mask-remainders", "--ccp"),
    );
    let done = fuzz(&sandbox, &["corpus", "--runs=40"]).exits(0);
    let left_out = report(&done)["left_out"].to_string();
    assert!(
        left_out.contains("wrong.spvasm") && !left_out.contains("right"),
        "{left_out}"
    );
    assert!(!sandbox.path("findings").exists());
}

fn a_refusal_is_no_fault_and_no_pass_either() {
    let sandbox = sandbox();
    fuzz(&sandbox, &["--passes=--decline", "--runs=4"])
        .exits(2)
        .shows("no run could be judged")
        .shows("not today");
    fuzz(&sandbox, &["--passes=--no-such-pass"])
        .exits(2)
        .shows("no-such-pass");
}

fn a_pass_that_rewrites_for_ever_has_hung() {
    let sandbox = sandbox();
    let test = remainder_test(3)
        .replace("OpSRem", "OpIAdd")
        .replace("--mask-remainders", "--spin");
    sandbox.write("corpus/sum.spvasm", test);
    let faults = faults(&fuzz(&sandbox, &["corpus", "--runs=60"]).exits(1));
    assert_eq!([&faults[0][0], &faults[0][1]], ["spin", "hang"]);
    assert!(sandbox.read(&faults[0][2]).contains("OpIMul"));
}

fn a_pass_that_never_returns_has_hung() {
    let sandbox = sandbox();
    let args = ["--passes=--ccp --sleep", "--runs=8", "--timeout=1"];
    let faults = faults(&fuzz(&sandbox, &args).exits(1));
    assert_eq!(faults.len(), 1);
    assert_eq!([&faults[0][0], &faults[0][1]], ["sleep", "hang"]);
    assert!(sandbox.read(&faults[0][2]).contains("; PASSES: --sleep "));
}

/// A sandbox with `corpus/a.spvasm`, and the program `has`, which says whether a module has a text.
fn sandbox_for_tools() -> Sandbox {
    let sandbox = sandbox();
    let spvcheck = env!("CARGO_BIN_EXE_spvcheck");
    sandbox.script("has", &format!(r#"'{spvcheck}' dis "$1" | grep -q "$2""#));
    sandbox.write(
        "corpus/a.spvasm",
        remainder_test(3).replace("--mask-remainders", "--ccp"),
    );
    sandbox
}

fn a_tool_that_hangs_is_reduced() {
    let sandbox = sandbox_for_tools();
    sandbox.script(
        "tool",
        r#"./has "$1" OpBitwiseXor && sleep 60; cp "$1" "$3""#,
    );
    let faults = faults(
        &fuzz(
            &sandbox,
            &["corpus", "--tool=./tool", "--timeout=0.3", "--runs=48"],
        )
        .exits(1),
    );
    assert_eq!([&faults[0][0], &faults[0][1]], ["ccp", "hang"]);
    let text = sandbox.read(&faults[0][2]);
    assert!(
        text.contains("OpBitwiseXor") && !text.contains("OpStore"),
        "{text}"
    );
}

fn a_validators_complaint_stays_text_and_its_test_names_it() {
    let sandbox = sandbox_for_tools();
    let complain = r#"printf 'ERROR: no\nRUN: false\nCHECK-NOT: Op\n'"#;
    sandbox.script(
        "strict",
        &format!(r#"./has "$1" OpBitwiseAnd || exit 0; {complain}; exit 1"#),
    );
    sandbox.write(
        "corpus/a.spvasm",
        remainder_test(3)
            .replace("%int 4", "%int 3")
            .replace("And %int %number", "Or %int %number"),
    );
    let args = ["corpus", "--validator=./strict", "--runs=48"];
    let faults = faults(&fuzz(&sandbox, &args).exits(1));
    assert_eq!(
        [&faults[0][0], &faults[0][1]],
        ["mask-remainders", "invalid"]
    );
    let test = &faults[0][2];
    assert!(sandbox.read(test).contains("; VALIDATOR: ./strict\n"));
    run(&sandbox, &["test", test])
        .exits(1)
        .shows("./strict rejects");
    sandbox.script("strict", "exit 0");
    run(&sandbox, &["test", test])
        .shows("running 1 test")
        .lacks("./strict rejects");
}

fn an_interrupted_campaign_keeps_its_findings() {
    let sandbox = sandbox();
    // The tool crashes on all but the seed, and sends Ctrl-C once the reduction has taken its stores.
    sandbox.write(
        "corpus/a.spvasm",
        format!("; PASSES: --ccp\n; CHECK: Op\n{}", stripes_shader()),
    );
    let spvcheck = env!("CARGO_BIN_EXE_spvcheck");
    sandbox.script(
        "tool",
        &format!(
            r#"'{spvcheck}' dis "$1" > "$3.txt"
            grep -q OpStore "$3.txt" || {{ kill -INT $PPID; sleep 5; }}
            grep -q 'OpSConvert\|OpBitwise' "$3.txt" && kill -SEGV $$
            cp "$1" "$3""#
        ),
    );
    let faults = faults(&fuzz(&sandbox, &["corpus", "--tool=./tool", "--seconds=600"]).exits(1));
    assert_eq!([&faults[0][0], &faults[0][1]], ["ccp", "crash"]);
    assert!(sandbox.read(&faults[0][2]).contains("OpStore"));
}
