//! The pipelines behind `-O` and `-Os`.
//!
//! Each is a plain list of flags. A pass comes up several times, but it skips the functions that
//! have not changed since it last saw them, so a round that has nothing to do costs nothing.

/// Leaves one function for each entry point, with its locals in SSA form.
const FLATTEN_PROGRAM: &[&str] = &[
    "--eliminate-dead-functions",
    "--wrap-opkill",
    "--eliminate-dead-branches",
    "--merge-callee-returns",
    "--inline-calls",
    "--eliminate-dead-functions",
    "--private-to-local",
    "--promote-locals",
    "--optimize-values",
    "--ccp",
    "--simplify-cfg",
];

/// Unrolling turns indices into constants, which frees the arrays that they index.
const UNROLL: &[&str] = &["--loop-unroll", "--optimize-values"];

/// What each of these removes can give the others more to do.
const ROUND: &[&str] = &[
    "--copy-propagate-arrays",
    "--combine-access-chains",
    "--forward-memory",
    "--promote-locals",
    "--optimize-values",
    "--vector-dce",
    "--eliminate-dead-inserts",
    "--eliminate-dead-code",
    "--simplify-cfg",
    "--flatten-branches",
];

const FINISH: &[&str] = &[
    "--initialize-locals",
    "--optimize-values",
    "--simplify-cfg",
    "--eliminate-dead-code",
];

/// The flags that the preset `flag` stands for.
pub(super) fn find(flag: &str) -> Option<Vec<&'static str>> {
    match flag {
        "-O" => Some([FLATTEN_PROGRAM, UNROLL, ROUND, ROUND, ROUND, FINISH].concat()),
        "-Os" => Some(
            [
                FLATTEN_PROGRAM,
                ROUND,
                ROUND,
                ROUND,
                &["--unify-const"],
                FINISH,
            ]
            .concat(),
        ),
        _ => None,
    }
}
