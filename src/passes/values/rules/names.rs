//! The names of the rule families, as traces, bisection and the audit show them.

use crate::passes::Rewrite;

macro_rules! rewrites {
    ($list:ident: $($constant:ident = $name:literal, $summary:literal;)*) => {
        $(pub const $constant: Rewrite = Rewrite::new($name, $summary);)*
        pub const $list: &[Rewrite] = &[$($constant),*];
    };
}

rewrites! { BASIC_RULES:
    FOLD = "fold-constant", "evaluates an instruction whose operands are constants";
    FORWARD_COPY = "forward-value-copy", "uses a value in place of its copy";
    TRIVIAL_PHI = "forward-phi", "uses the one value that a phi can have";
    IDENTITY = "drop-neutral-operand", "simplifies x + 0, x * 1, x * 0, x - x and the like";
    CANCEL = "cancel-inverse", "drops two operations that undo each other";
    MERGE_NEGATION = "merge-negation", "absorbs a negation into the operation beside it";
    REASSOCIATE = "reassociate", "combines the constants of two nested operations";
    GATHER_CONSTANTS = "gather-constants", "combines the constants in both operands of an operation";
    FACTOR = "factor", "turns a * b + a * c into a * (b + c)";
    RECIPROCAL = "multiply-by-reciprocal", "turns a float division by a constant into a multiplication";
    SIMPLIFY_MASK = "simplify-mask", "drops an operation whose bits a mask hides, or a mask that hides none";
    MERGE_SHIFTS = "merge-shifts", "turns two shifts by constants into one";
    SIMPLIFY_LOGIC = "simplify-logic", "simplifies a && !a, a || (a && b), a == true and the like";
    NEGATE_COMPARISON = "negate-comparison", "turns the negation of a comparison into the opposite one";
    DECIDE_COMPARISON = "decide-comparison", "evaluates a comparison from the ranges of its operands";
    SOLVE_EQUALITY = "solve-equality", "turns x + 1 == 3 into x == 2";
    DECIDE_BOUND = "decide-bound", "drops a min, max or clamp that always gives the same operand";
    SIMPLIFY_SELECT = "simplify-select", "drops or merges a select whose choice is known";
    SELECT_AS_LOGIC = "select-as-logic", "turns a select of booleans into a logical operation";
    DISTRIBUTE_SELECT = "distribute-select", "evaluates an operation on both constant arms of a select";
    TRACE_EXTRACT = "trace-extract", "takes a part from where it was put into the composite";
    REASSEMBLE = "drop-reassembly", "uses a composite in place of one rebuilt from its own parts";
    INSERTS_AS_CONSTRUCT = "merge-inserts", "turns inserts that set a whole composite into a construct";
    SIMPLIFY_SHUFFLE = "simplify-shuffle", "merges two shuffles, or drops one that changes nothing";
    CONSTANT_INDEX = "constant-index", "makes a dynamic extract or insert with a constant index a static one";
    DOT_WITH_AXIS = "dot-with-axis", "turns a dot product with a unit axis into an extract";
    MERGE_CONVERSIONS = "merge-conversions", "turns two bit casts or conversions into one, or none";
    SIMPLIFY_FUNCTION = "simplify-function", "applies an identity of a GLSL.std.450 function";
    DROP_UNDEFINED_STORE = "drop-undefined-store", "removes the store of an undefined value";
    CONSTANT_OFFSET = "constant-image-offset", "turns a constant Offset image operand into a ConstOffset";
}

rewrites! { FULL_RULES:
    REBUILD_VECTOR = "rebuild-vector", "assembles a vector in fewer instructions";
    SCALARIZE = "scalarize", "computes only the lane of a vector operation that is extracted";
    SCALE_BY_SCALAR = "scale-by-scalar", "turns v * vec(s) into v * s";
    DROP_SIGN_CAST = "drop-sign-cast", "drops a cast between signed and unsigned that no operation needs";
    NEGATE_BRANCH = "negate-branch", "exchanges the targets of a branch on a negation";
    CHOOSE_UNDEFINED = "choose-undefined", "takes an undefined input of a phi or select to equal the others";
}
