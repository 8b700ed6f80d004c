//! Mutated test files get an answer or an error, and never a panic.
//!
//! `SPVCHECK_FUZZ_ROUNDS` lengthens the run.

use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use spvcheck_engine::passes::Registry;

use super::{Expectations, TestKind};
use crate::conditions::Conditions;
use crate::oracle::Engine;
use crate::os::panic;
use crate::report::diagnostic::Result;
use crate::report::source::Source;

const SAMPLE: &str = r#"; A comment, größer than most.
; PASSES: --compact-ids --friendly-names --target-env spv1.3 --skip-validation
; PASSES(RAW): --raw-id '--fuel=1' --skip-validation
; PASSES(BAD): --preserve-numeric-ids
; REQUIRES: true && !false
; BEHAVIOUR: changes
; CHECK: [[int:%[a-z0-9]+]] = OpTypeInt 32
; CHECK-NOT: {{OpKill|OpUndef}} "OpText\""
; RAW-NEXT{LITERAL}: OpTypePointer Input
; UNCHANGED(RAW)
; ERROR(BAD): {{.}}
%text = OpString "; CHECK: OpKill"
%int = OpTypeInt 32 1 ; CHECK-COUNT-1: [[int]]
%pointer = OpTypePointer Input %int
"#;

#[rustfmt::skip]
const PIECES: [&str; 34] = [
    ";", ":", "\"", "\\", "(", ")", "\n", "\r\n", "\r", " ", "\t", "-", "_", "'", "=", "%", "é", "色", "\u{feff}",
    "{{", "}}", "[[", "]]", "\\w", "Op", "CHECK", "-NOT", "-COUNT-", "{LITERAL}", "\n; PASSES", "\n; RUN:",
    "\n; DIALECT: effcee\n", "\n; GOLDEN: ", "99999999999999999999",
];

fn mutate(rng: &mut Rng) -> Vec<u8> {
    let mut bytes = SAMPLE.as_bytes().to_vec();
    for _ in 0..rng.usize(1..6) {
        let start = rng.usize(..=bytes.len());
        let end = bytes.len().min(start + rng.usize(..12));
        let other = rng.usize(..SAMPLE.len() - 20);
        let (removed, added) = match rng.u8(..5) {
            0 => (start..end, Vec::new()),
            1 => (start..start, vec![rng.u8(..)]),
            2 => (start..start, SAMPLE.as_bytes()[other..other + 20].to_vec()),
            3 => (start..end, PIECES[rng.usize(..PIECES.len())].into()),
            _ => (start..start, PIECES[rng.usize(..PIECES.len())].into()),
        };
        bytes.splice(removed, added);
    }
    bytes
}

/// All that the runner does with a file, short of running programs and shaders.
fn run(bytes: Vec<u8>, engine: &Engine) -> Result<()> {
    let path = Path::new("absent/case.spvasm");
    let source = Arc::new(Source::decode("case.spvasm", &bytes));
    assert_eq!(
        source.encode(source.text()),
        bytes,
        "saving an unedited file changed it"
    );
    let kind = TestKind::parse(path, &source)?;
    Conditions::evaluate(path, &source, kind.comments(), &Default::default())?;
    let TestKind::Passes(case) = kind else {
        return Ok(());
    };
    for variant in case.variants() {
        let (expectations, input) = (Expectations::of(&case, variant)?, case.input(variant)?);
        expectations.check(
            &input,
            &case.oracle(variant, engine)?.transform.apply(&input),
        )?;
    }
    Ok(())
}

#[test]
fn mutated_test_files_never_panic() {
    let rounds =
        std::env::var("SPVCHECK_FUZZ_ROUNDS").map_or(1000, |rounds| rounds.parse().unwrap());
    let engine = Engine::builtin(&Registry::builtin());
    let mut accepted = 0;
    for seed in 0..rounds {
        let bytes = mutate(&mut Rng::with_seed(seed));
        match panic::isolate(|| run(bytes.clone(), &engine).map_err(|error| error.to_string())) {
            Ok(answer) => accepted += u64::from(answer.is_ok()),
            Err(panic) => panic!("seed {seed} {panic}\n{}", String::from_utf8_lossy(&bytes)),
        }
    }
    assert!(
        0 < accepted && accepted < rounds,
        "{accepted} of {rounds} passed, so one side went untried"
    );
}
