//! The pipelines behind `-O`, `-Os` and `--legalize-hlsl`.
//!
//! Each is a plain list of flags. A pass may come up several times, but it skips the functions that
//! have not changed since it last saw them, so a step that has nothing new to do costs nothing.

/// Leaves one function for each entry point, with its locals in SSA form.
const FLATTEN_PROGRAM: &[&str] = &[
    "--eliminate-dead-functions",
    "--wrap-opkill",
    "--merge-callee-returns",
    "--inline-calls",
    "--eliminate-dead-functions",
    "--private-to-local",
    "--promote-locals",
    "--narrow-logical-copies",
    "--optimize-values",
];

/// Unrolling turns indices into constants, which frees the arrays that they index.
const UNROLL: &[&str] = &["--unroll-where-useful", "--optimize-values"];

/// Most shaders have no local left for these, and then the folding is skipped too.
const PROMOTE_AGAIN: &[&str] = &[
    "--copy-propagate-arrays",
    "--promote-locals",
    "--optimize-values",
];

/// Values that were on different paths, or in different blocks, can be shared once those are joined.
const SIMPLIFY: &[&str] = &[
    "--combine-access-chains",
    "--simplify-cfg",
    "--flatten-branches",
    "--optimize-values",
];

const SWEEP: &[&str] = &[
    "--initialize-locals",
    "--eliminate-dead-code",
    "--merge-blocks",
    "--prune-debug-values",
];

/// These find little in real shaders. With a second round they save a few percent of the size and
/// double the time, so only `-Os` has them.
const THOROUGH: &[&str] = &[
    "--forward-memory",
    "--ccp",
    "--vector-dce",
    "--eliminate-dead-inserts",
    "--unify-const",
    "--eliminate-dead-code",
];

/// HLSL lets a pointer to any memory be an argument, and the callee's code calls it a local one.
const INLINE_HLSL: &[&str] = &[
    "--eliminate-dead-functions",
    "--wrap-opkill",
    "--merge-callee-returns",
    "--inline-calls",
    "--eliminate-dead-functions",
    "--private-to-local",
    "--fix-storage-class",
];

/// A resource in a local is resolved once the branches and the indices that choose it are constant.
const RESOLVE_RESOURCES: &[&str] = &[
    "--scalar-replacement=0",
    "--promote-locals",
    "--ccp",
    "--loop-unroll",
    "--optimize-values",
    "--simplify-cfg",
    "--copy-propagate-arrays",
];

const REPAIR_HLSL: &[&str] = &[
    "--promote-locals",
    "--optimize-values",
    "--fix-storage-class",
    "--interpolate-fixup",
    "--vector-dce",
    "--eliminate-dead-inserts",
    "--reduce-load-size",
    "--eliminate-dead-code",
    "--fix-func-call-param",
    "--legalize-multidim-array",
    "--replace-invalid-opcode",
    "--eliminate-dead-code",
    "--fix-opextinst-opcodes",
];

/// The flags that the preset `flag` stands for.
pub(super) fn find(flag: &str) -> Option<Vec<&'static str>> {
    let stages: &[&[&str]] = match flag {
        "-O" => &[FLATTEN_PROGRAM, UNROLL, PROMOTE_AGAIN, SIMPLIFY, SWEEP],
        "-Os" => &[
            FLATTEN_PROGRAM,
            SIMPLIFY,
            THOROUGH,
            PROMOTE_AGAIN,
            SIMPLIFY,
            SWEEP,
        ],
        "--legalize-hlsl" => &[
            INLINE_HLSL,
            RESOLVE_RESOURCES,
            RESOLVE_RESOURCES,
            REPAIR_HLSL,
        ],
        _ => return None,
    };
    Some(stages.concat())
}
