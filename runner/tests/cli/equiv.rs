//! `spvcheck equiv`: its answers, and the flags that narrow what it tries.

use serde_json::{Value, json};

use crate::support::{MODULE, Run, Sandbox};

fn equiv(before: &str, after: &str, flags: &[&str]) -> Run {
    Sandbox::new()
        .write("a.spvasm", before)
        .write("b.spvasm", after)
        .run(&[&["equiv", "a.spvasm", "b.spvasm"], flags].concat())
}

#[test]
fn equiv_has_three_answers() {
    let equiv = |before: &str, after: &str| equiv(before, after, &[]);
    equiv(MODULE, &MODULE.replace("%n %three", "%three %n"))
        .exits(0)
        .shows(" inputs; 2 of 2 blocks ran, and every output was judged");
    equiv(MODULE, &MODULE.replace("%n %three", "%n %n"))
        .exits(1)
        .shows("output location 0, component 0:\n  before: 3\n  after:  1")
        .shows("input location 0, component 0 = 1");
    let silent = MODULE.replace("OpStore %colour %tripled", "");
    equiv(MODULE, &silent).exits(1).shows("not written");
    equiv(&silent, MODULE)
        .exits(3)
        .shows("inconclusive: it writes no defined value");
    equiv(&silent, &silent)
        .exits(0)
        .shows("neither has an output");
    equiv(MODULE, "OpNonsense").exits(2).shows("b.spvasm:1");
}

#[test]
fn json_has_the_verdict_and_what_it_rests_on() {
    let report = |before: &str, after: &str, status| -> Value {
        let run = equiv(before, after, &["--format=json"]).exits(status);
        serde_json::from_str(&run.stdout).unwrap()
    };
    let same = report(MODULE, MODULE, 0);
    assert_eq!(
        (&same["verdict"], &same["reason"]),
        (&json!("same"), &Value::Null)
    );
    assert_eq!([&same["blocks"], &same["blocks_run"]], [2, 2]);
    assert!(same["inputs"].as_u64().unwrap() > 0);
    assert_eq!(same["unjudged"], json!([]));

    let different = report(MODULE, &MODULE.replace("%n %three", "%n %n"), 1);
    assert_eq!(different["verdict"], "different");
    let expected = json!({
        "entry_point": "main",
        "subject": "output location 0, component 0",
        "before": "3",
        "after": "1",
        "input": [{ "place": "input location 0, component 0", "value": "1" }],
    });
    assert_eq!(different["difference"], expected);

    let inconclusive = report(&MODULE.replace("OpStore %colour %tripled", ""), MODULE, 3);
    assert_eq!(inconclusive["verdict"], "inconclusive");
    assert!(
        inconclusive["reason"]
            .as_str()
            .unwrap()
            .starts_with("it writes no defined value")
    );
}

/// [`MODULE`], with a factor that can be specialized, and constants of other types.
fn specializable() -> String {
    let others = "%bool = OpTypeBool\n%on = OpSpecConstantTrue %bool\n%float = OpTypeFloat 32\n%gain = OpSpecConstant %float 1";
    MODULE
        .replace("%void =", "OpDecorate %three SpecId 4\nOpDecorate %on SpecId 5\nOpDecorate %gain SpecId 6\n%void =")
        .replace("OpConstant %int 3", &format!("OpSpecConstant %int 3\n{others}"))
}

#[test]
fn spec_keeps_a_constant_at_one_value() {
    let before = specializable();
    // It squares the factor, which only 0 and 1 survive.
    let after = before.replace(
        "%product = OpIMul %int %n %three",
        "%once = OpIMul %int %n %three\n%product = OpIMul %int %once %three",
    );
    equiv(
        &before,
        &after,
        &["--spec=4=1", "--spec=5=false", "--spec=6=0.5"],
    )
    .exits(0);
    equiv(&before, &after, &["--spec=4=-2"])
        .exits(1)
        .shows("before: -2\n  after:  4");
}

#[test]
fn spec_takes_only_what_suits_the_constant() {
    let module = specializable();
    for (assignment, message) in [
        ("4", "expected ID=VALUE"),
        ("x=1", "ID is the number of a SpecId"),
        ("9=1", "a.spvasm has no SpecId 9"),
        ("4=1.5", "an integer from -2147483648 to 2147483647"),
        ("4=2147483648", "%three = OpSpecConstant"),
        ("5=2", "true or false"),
        ("6=1e40", "a float of 32 bits"),
    ] {
        equiv(&module, &module, &["--spec", assignment])
            .exits(2)
            .shows(message);
    }
}

#[test]
fn subgroup_size_keeps_to_one_size() {
    let before = MODULE
        .replace(
            "OpMemoryModel",
            "OpCapability GroupNonUniform\nOpMemoryModel",
        )
        .replace("%level Location 0", "%level BuiltIn SubgroupSize");
    let after = before
        .replace("%triple %given", "%triple %eight")
        .replace("%main_type =", "%eight = OpConstant %int 8\n%main_type =");
    equiv(&before, &after, &[]).exits(1);
    equiv(&before, &after, &["--subgroup-size=8"]).exits(0);
    equiv(&before, &after, &["--subgroup-size=12"])
        .exits(2)
        .shows("4, 8, 16, 32, 64, 128");
}

#[test]
fn a_module_that_became_invalid_is_not_the_same() {
    let sandbox = Sandbox::new();
    let unsigned = MODULE
        .replace("%three = ", "%uint = OpTypeInt 32 0\n%three = ")
        .replace("OpIMul %int", "OpIMul %uint");
    sandbox
        .write("a.spvasm", MODULE)
        .write("b.spvasm", unsigned);
    sandbox
        .run(&["equiv", "a.spvasm", "b.spvasm"])
        .exits(3)
        .shows("the second module is not valid");
}
