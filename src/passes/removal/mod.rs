//! Passes that remove what nothing needs.

mod components;
mod dead_code;
mod debug_values;
mod globals;
mod interface;
mod liveness;
mod members;
mod strip;

use super::control::REMOVE_UNREACHABLE;
use super::{Pass, Rewrite};

const DEAD_CODE: &[Rewrite] = &[
    dead_code::REMOVE_INSTRUCTION,
    dead_code::REMOVE_STORE,
    dead_code::REMOVE_CONSTRUCT,
    dead_code::REMOVE_FUNCTION,
    REMOVE_UNREACHABLE,
    globals::REMOVE_CONSTANT,
    globals::REMOVE_VARIABLE,
    globals::REMOVE_DECLARATION,
];

pub(super) const PASSES: &[Pass] = &[
    Pass::new(
        "eliminate-dead-code-aggressive",
        "removes all code and declarations that no output or side effect depends on",
        DEAD_CODE,
        |cx| dead_code::eliminate(cx, globals::AlsoRemove::UnusedInputs),
    ),
    Pass::new(
        "eliminate-dead-code",
        "the same, but keeps unused inputs and removes unused imports",
        DEAD_CODE,
        |cx| dead_code::eliminate(cx, globals::AlsoRemove::UnusedImports),
    ),
    Pass::per_function(
        "vector-dce",
        "removes the computation of vector components that nothing reads",
        &[components::SKIP_INSERT, components::UNDEFINE],
        components::eliminate_dead_components,
    ),
    Pass::per_function(
        "eliminate-dead-inserts",
        "removes inserts into composites whose part nothing reads",
        &[components::SKIP_INSERT],
        components::eliminate_dead_inserts,
    ),
    Pass::new(
        "eliminate-dead-const",
        "removes unused constants",
        &[globals::REMOVE_CONSTANT],
        globals::eliminate_dead_constants,
    ),
    Pass::new(
        "eliminate-dead-variables",
        "removes global variables that nothing uses or lists",
        &[globals::REMOVE_VARIABLE],
        globals::eliminate_dead_variables,
    ),
    Pass::new(
        "eliminate-dead-members",
        "removes struct members that nothing reads or writes",
        &[members::REMOVE_MEMBERS],
        members::eliminate_dead_members,
    ),
    Pass::new(
        "remove-unused-interface-variables",
        "makes each entry point list just the variables that it uses",
        &[interface::TRIM_INTERFACE],
        interface::trim_interfaces,
    ),
    Pass::per_function(
        "prune-debug-values",
        "removes each DebugValue that repeats the last",
        &[debug_values::DROP_REPEAT],
        debug_values::prune,
    ),
    Pass::new(
        "strip-debug",
        "removes names, sources, lines and debug information",
        &[
            strip::STRIP_NAMES,
            strip::STRIP_LINES,
            strip::STRIP_DEBUG_INFO,
            strip::STRIP_SOURCES,
        ],
        strip::strip_debug,
    ),
    Pass::new(
        "strip-nonsemantic",
        "removes non-semantic instructions and reflection decorations",
        &[strip::STRIP_NON_SEMANTIC, strip::STRIP_REFLECTION],
        strip::strip_non_semantic,
    )
    .with_alias("strip-reflect"),
];
