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
    "--eliminate-dead-code",
    "--simplify-cfg",
    "--flatten-branches",
];

/// These seldom find anything in real shaders, so they run once, and the slower only for size.
const COMPONENTS: &[&str] = &["--vector-dce", "--eliminate-dead-inserts"];

const FINISH: &[&str] = &[
    "--initialize-locals",
    "--optimize-values",
    "--simplify-cfg",
    "--eliminate-dead-code",
];

/// The flags that the preset `flag` stands for.
pub(super) fn find(flag: &str) -> Option<Vec<&'static str>> {
    let stages: &[&[&str]] = match flag {
        "-O" => &[
            FLATTEN_PROGRAM,
            UNROLL,
            ROUND,
            &["--eliminate-dead-inserts"],
            ROUND,
            ROUND,
            FINISH,
        ],
        "-Os" => &[
            FLATTEN_PROGRAM,
            ROUND,
            COMPONENTS,
            ROUND,
            ROUND,
            &["--unify-const"],
            FINISH,
        ],
        _ => return None,
    };
    Some(stages.concat())
}
