//! Every way in which a module can be invalid: its code, its fields and its message.

use super::message::{Argument, violations};
use super::want::TypePattern;
use crate::grammar::{Decoration, Op, StorageClass};
use crate::ir::Id;

violations! {
    // Layout
    "unsupported-version" UnsupportedVersion { major: u8, minor: u8, newest_major: u8, newest_minor: u8 }
        => "the module is SPIR-V {major}.{minor}, but the target environment takes 1.0 to {newest_major}.{newest_minor}",
    "section-order" SectionOrder => "it comes after instructions of a later section",
    "too-many-operands" TooManyOperands => "it has more operands than an instruction can hold",
    "missing-operand" MissingOperand => "it lacks an operand",
    "no-memory-model" NoMemoryModel => "the module has no OpMemoryModel",
    "second-memory-model" SecondMemoryModel => "the module already has a memory model",
    "no-entry-point" NoEntryPoint
        => "the module has no OpEntryPoint, and lacks the Linkage capability",
    "late-declaration" LateDeclaration => "a function with no body must come before those with one",
    "outside-function" OutsideFunction => "it cannot stand here, outside any function",
    "location-outside-function" LocationOutsideFunction
        => "a debug scope or line must be inside a function",
    "between-blocks" BetweenBlocks => "it cannot stand between blocks",
    "misplaced-phi" MisplacedPhi => "phis must begin a block, and not the function's first",
    "misplaced-variable" MisplacedVariable => "variables must begin the function's first block",
    "misplaced-parameter" MisplacedParameter => "parameters must come before the first block",
    "inside-function" InsideFunction => "it must come before the functions",
    "misplaced-merge" MisplacedMerge { branch: Op }
        => "it must come directly before an OpBranchConditional or an {branch}",
    "universal-limit" UniversalLimit { count: usize, what: &'static str, limit: usize }
        => "it has {count} {what}, and SPIR-V allows {limit}",

    // Declarations
    "missing-capability" MissingCapability { what: String, capability: String }
        => "{what} needs the capability {capability}",
    "missing-extension" MissingExtension { what: String, provider: String } => "{what} needs {provider}",
    "dropped-from-version" DroppedFromVersion { what: String, major: u8, minor: u8 }
        => "{what} is in no version of SPIR-V after {major}.{minor}",

    // Ids
    "undefined-id" UndefinedId { id: Id } => "{id} is not defined",
    "use-before-definition" UseBeforeDefinition { id: Id } => "{id} is used before its definition",
    "use-not-dominated" UseNotDominated { value: Id, block: Id }
        => "{value} is used in block {block}, which its definition does not dominate",
    "use-across-functions" UseAcrossFunctions { id: Id } => "{id} belongs to another function",
    "result-type-not-type" ResultTypeNotType { ty: Id } => "the result type {ty} is not a type",
    "not-a-type" NotAType { id: Id } => "{id} is not a type",
    "not-a-value" NotAValue { id: Id } => "{id} is not a value",
    "type-as-value" TypeAsValue { ty: Id } => "{ty} is a type, where a value is needed",
    "function-as-value" FunctionAsValue { function: Id }
        => "{function} is a function, where a value is needed",
    "non-semantic-use" NonSemanticUse { id: Id }
        => "{id} is non-semantic, so only a non-semantic instruction can use it",
    "wrong-definition" WrongDefinition { id: Id, expected: Op } => "{id} must be an {expected}",
    "not-constant" NotConstant { value: Id } => "{value} must be a constant",

    // Blocks and phis
    "branch-to-first-block" BranchToFirstBlock { block: Id }
        => "it branches to {block}, the function's first block",
    "block-before-dominator" BlockBeforeDominator { dominator: Id }
        => "the block comes before {dominator}, which dominates it",
    "branch-weights" BranchWeights => "it takes two weights or none",
    "same-targets" SameTargets => "from SPIR-V 1.6 on, its two targets must differ",
    "phi-type" PhiType { ty: Id } => "a phi cannot have type {ty}",
    "phi-unpaired" PhiUnpaired => "each value needs a parent block",
    "phi-not-predecessor" PhiNotPredecessor { parent: Id }
        => "{parent} does not branch to this block",
    "phi-repeated-parent" PhiRepeatedParent { parent: Id } => "it has two values for {parent}",
    "phi-missing-parent" PhiMissingParent { parent: Id }
        => "it has no value for the predecessor {parent}",

    // Structured control flow
    "no-selection-merge" NoSelectionMerge => "a selection needs an OpSelectionMerge",
    "shared-merge-block" SharedMergeBlock { merge: Id, header: Id }
        => "{merge} is already the merge block of {header}",
    "merge-not-dominated" MergeNotDominated { merge: Id }
        => "the header does not strictly dominate its merge block {merge}",
    "merge-in-loop" MergeInLoop { merge: Id }
        => "the merge block {merge} cannot be the header or the continue target",
    "loop-control-conflict" LoopControlConflict => "DontUnroll contradicts the other loop controls",
    "no-back-edge" NoBackEdge => "the loop has no back edge",
    "second-back-edge" SecondBackEdge { header: Id, other: Id }
        => "the loop at {header} already has a back edge, from {other}",
    "back-edge-without-loop" BackEdgeWithoutLoop { target: Id }
        => "it branches back to {target}, which is no loop header",
    "back-edge-not-dominated" BackEdgeNotDominated { target: Id, latch: Id }
        => "the continue target {target} does not dominate the back-edge block {latch}",
    "back-edge-not-reached" BackEdgeNotReached { latch: Id }
        => "every path through a continue construct must reach its back-edge block {latch}",
    "continue-not-dominated" ContinueNotDominated { target: Id }
        => "the header does not dominate its continue target {target}",
    "continue-of-unreachable-loop" ContinueOfUnreachableLoop { target: Id }
        => "the loop is unreachable, but its continue target {target} is not",
    "continue-is-header" ContinueIsHeader { latch: Id }
        => "the header is its own continue target, so it must be the back-edge block, not {latch}",
    "continue-from-outside" ContinueFromOutside { target: Id, header: Id }
        => "it branches to the continue target {target} from outside the loop at {header}",
    "continue-exit" ContinueExit { target: Id, construct: Id }
        => "the branch to {target} leaves the continue construct at {construct}, which only its back-edge block may leave, for the loop's header or merge block",
    "construct-exit" ConstructExit { target: Id, construct: Id }
        => "the branch to {target} leaves the construct at {construct}, and is no merge, break or continue",
    "construct-entry" ConstructEntry { target: Id, construct: Id }
        => "the branch to {target} enters the construct at {construct} elsewhere than at its first block",
    "case-not-dominated" CaseNotDominated { case: Id }
        => "the switch does not dominate its case {case}",
    "case-exit" CaseExit { case: Id, target: Id }
        => "the case {case} branches to {target}, which is neither its own block nor another case",
    "fallthrough-to-two" FallthroughToTwo { case: Id, first: Id, second: Id }
        => "the case {case} falls through to both {first} and {second}",
    "fallthrough-from-two" FallthroughFromTwo { target: Id }
        => "two cases fall through to {target}",
    "fallthrough-order" FallthroughOrder { case: Id, target: Id }
        => "the case {case} falls through to {target}, which must be listed directly after it",
    "reconvergence-join" ReconvergenceJoin
        => "under maximal reconvergence, this block cannot have two predecessors",
    "reconvergence-targets" ReconvergenceTargets
        => "under maximal reconvergence, its two targets must differ",

    // Types and constants
    "repeated-type" RepeatedType { first: Id } => "it repeats the type {first}",
    "number-width" NumberWidth { width: u32 }
        => "the module has no capability for numbers of {width} bits",
    "signedness" Signedness => "signedness is 0 or 1",
    "vector-size" VectorSize { count: u32 } => "a vector cannot have {count} components",
    "matrix-size" MatrixSize => "a matrix has 2 to 4 columns",
    "array-length" ArrayLength { length: Id } => "the length {length} must be at least 1",
    "part-type" PartType { ty: Id, expected: TypePattern } => "{ty} must be {expected}",
    "void-part" VoidPart { ty: Id } => "{ty} is void, and holds no data",
    "void-value" VoidValue => "a value cannot be void",
    "forward-pointer" ForwardPointer { ty: Id, storage: StorageClass }
        => "{ty} must be a pointer type in the storage class {storage}",
    "storage-only" StorageOnly { id: Id }
        => "{id} holds 8- or 16-bit numbers, which this module may only store and convert",
    "no-null-value" NoNullValue { ty: Id } => "the type {ty} has no null value",
    "constant-size" ConstantSize { ty: Id, expected: usize, found: usize }
        => "a constant of type {ty} takes {expected} words, not {found}",
    "constant-high-bits" ConstantHighBits { ty: Id }
        => "the bits above the width of {ty} must be zero, or copies of the sign if it is signed",

    // Operand and result types
    "result-pattern" ResultPattern { ty: Id, expected: TypePattern }
        => "the result type {ty} must be {expected}",
    "result-type" ResultType { found: Id, expected: Id }
        => "the result type is {found}, but must be {expected}",
    "operand-pattern" OperandPattern { value: Id, ty: Id, expected: TypePattern }
        => "{value} has type {ty}, which is not {expected}",
    "operand-type" OperandType { value: Id, found: Id, expected: Id }
        => "{value} has type {found}, but must have type {expected}",
    "result-not-pair" ResultNotPair { ty: Id }
        => "the result type {ty} must be a struct of two members",
    "pair-differs" PairDiffers { ty: Id } => "the two members of {ty} must have one type",
    "pair-unsuited" PairUnsuited { ty: Id } => "the second member of {ty} does not suit the first",
    "widths-differ" WidthsDiffer { left: Id, right: Id } => "{left} and {right} differ in width",
    "same-width" SameWidth { value: Id } => "{value} already has the width of the result",
    "bitcast-size" BitcastSize { value: Id }
        => "{value} and the result differ in their number of bits",
    "not-selectable" NotSelectable { ty: Id } => "values of type {ty} cannot be selected",
    "not-a-vector" NotAVector { ty: Id } => "the type {ty} must be a vector",
    "not-a-matrix" NotAMatrix { ty: Id } => "the type {ty} must be a matrix",
    "not-square" NotSquare { matrix: Id } => "{matrix} must be square",
    "product-type" ProductType { left: Id, right: Id, ty: Id }
        => "the product of {left} and {right} does not have type {ty}",
    "transpose-type" TransposeType { matrix: Id, ty: Id }
        => "the transpose of {matrix} does not have type {ty}",
    "not-a-scope" NotAScope { value: Id } => "{value} is not a scope",

    // Composites
    "no-such-part" NoSuchPart { ty: Id, index: u32 } => "the type {ty} has no part {index}",
    "no-index" NoIndex => "it needs an index",
    "part-count" PartCount { ty: Id, expected: u64, found: u64 }
        => "the type {ty} has {expected} parts, but {found} are given",
    "component-type" ComponentType { value: Id }
        => "{value} and the result differ in their component type",
    "shuffle-component" ShuffleComponent { component: u32 }
        => "the two vectors have no component {component}",
    "one-constituent" OneConstituent => "a vector needs at least two constituents",
    "copy-logical-same-type" CopyLogicalSameType { value: Id }
        => "{value} already has the result type",
    "copy-logical-mismatch" CopyLogicalMismatch { to: Id, from: Id }
        => "the types {to} and {from} do not match logically",

    // Memory
    "variable-storage" VariableStorage { ty: Id, of_type: StorageClass, declared: StorageClass }
        => "its type {ty} points into {of_type}, not {declared}",
    "function-storage" FunctionStorage
        => "a variable has the Function storage class exactly if it is inside a function",
    "no-variable-storage" NoVariableStorage { storage: StorageClass }
        => "no variable has the {storage} storage class",
    "initializer" Initializer { initializer: Id }
        => "the initializer {initializer} must be a constant or a global variable",
    "not-a-pointer" NotAPointer { value: Id } => "{value} must be a pointer",
    "not-a-typed-pointer" NotATypedPointer { value: Id } => "{value} must be a typed pointer",
    "result-not-pointer" ResultNotPointer { ty: Id } => "the result type {ty} must be a pointer",
    "pointee-type" PointeeType { pointer: Id, expected: Id }
        => "{pointer} must point to {expected}",
    "pointee-pattern" PointeePattern { pointer: Id, expected: TypePattern }
        => "{pointer} must point to {expected}",
    "pointees-differ" PointeesDiffer { first: Id, second: Id }
        => "{first} and {second} point to different types",
    "load-type" LoadType { pointer: Id, pointee: Id, ty: Id }
        => "{pointer} points to {pointee}, not to the result type {ty}",
    "load-runtime-array" LoadRuntimeArray => "a runtime array cannot be loaded",
    "store-read-only" StoreReadOnly { pointer: Id, storage: StorageClass }
        => "{pointer} points into {storage}, which is read-only",
    "store-void" StoreVoid { value: Id } => "{value} is void, and cannot be stored",
    "unaligned" Unaligned => "an access to PhysicalStorageBuffer memory must be Aligned",
    "non-private-storage" NonPrivateStorage { storage: StorageClass }
        => "{storage} memory cannot be accessed as NonPrivatePointer",
    "chain-type" ChainType { reached: Id, pointee: Id }
        => "the indices lead to {reached}, but the result points to {pointee}",
    "chain-storage" ChainStorage { base: Id, storage: StorageClass }
        => "{base} points into {storage}, and so must the result",
    "negative-index" NegativeIndex { index: Id } => "the index {index} is negative",
    "dynamic-member" DynamicMember { index: Id }
        => "{index} indexes a struct, so it must be an OpConstant",
    "not-runtime-array" NotRuntimeArray { member: u32, ty: Id }
        => "member {member} of {ty} must be its last, and a runtime array",
    "atomic-storage" AtomicStorage { storage: StorageClass }
        => "{storage} memory cannot be accessed atomically",
    "atomic-type" AtomicType { ty: Id, expected: TypePattern }
        => "the type {ty} must be {expected}",
    "interpolant-storage" InterpolantStorage { pointer: Id } => "{pointer} must point to an input",

    // Logical pointers
    "variable-pointer" VariablePointer { storage: StorageClass }
        => "no variable-pointer capability of the module lets it give a {storage} pointer",
    "pointer-in-variable" PointerInVariable { ty: Id }
        => "no variable-pointer capability of the module lets a variable hold a {ty}",
    "logical-pointer-result" LogicalPointerResult => "it cannot give a logical pointer",
    "logical-pointer-bits" LogicalPointerBits { pointer: Id }
        => "{pointer} is a logical pointer, and has no bits",
    "undefined-pointer" UndefinedPointer { pointer: Id }
        => "{pointer} is undefined, and so no logical pointer",
    "argument-storage" ArgumentStorage { argument: Id, storage: StorageClass }
        => "{argument} is a {storage} pointer, which cannot be an argument",
    "argument-not-object" ArgumentNotObject { argument: Id }
        => "the pointer argument {argument} must be a variable or a parameter",

    // Images
    "not-an-image" NotAnImage { ty: Id } => "the type {ty} must be an image",
    "texel-pattern" TexelPattern { ty: Id, expected: TypePattern }
        => "the texel type {ty} must be {expected}",
    "texel-type" TexelType { image: Id, sampled_type: Id, ty: Id }
        => "the image {image} holds {sampled_type}, which the texel type {ty} does not",
    "texel-pointer-storage" TexelPointerStorage => "the result must point into Image storage",
    "sampled-image-type" SampledImageType { image: Id, ty: Id }
        => "{image} is not the kind of image that {ty} samples",
    "sampled-image-block" SampledImageBlock { value: Id }
        => "the sampled image {value} must be used in the block that makes it",
    "not-multisampled" NotMultisampled { image: Id } => "{image} must be multisampled",
    "sample-multisampled" SampleMultisampled { image: Id }
        => "{image} is multisampled, and cannot be sampled",
    "sample-operand" SampleOperand { image: Id }
        => "it needs a Sample operand exactly if {image} is multisampled",
    "no-levels" NoLevels { image: Id } => "{image} has no levels",

    // Functions and entry points
    "not-a-function-type" NotAFunctionType { ty: Id } => "{ty} must be an OpTypeFunction",
    "extra-parameter" ExtraParameter { ty: Id, count: usize }
        => "the type {ty} has only {count} parameters",
    "argument-count" ArgumentCount { function: Id, expected: usize, found: usize }
        => "{function} takes {expected} arguments, not {found}",
    "body-or-import" BodyOrImport => "a function must have either a body or Import linkage",
    "missing-return-value" MissingReturnValue { function: Id } => "{function} must return a value",
    "unexpected-return-value" UnexpectedReturnValue { function: Id }
        => "{function} returns no value",
    "recursion" Recursion { function: Id } => "{function} is recursive, which Vulkan forbids",
    "not-an-entry-point" NotAnEntryPoint { function: Id } => "{function} is not an entry point",
    "entry-not-function" EntryNotFunction { id: Id } => "{id} is not a function",
    "entry-returns" EntryReturns { function: Id } => "{function} must return void",
    "entry-parameters" EntryParameters { function: Id } => "{function} must have no parameters",
    "entry-called" EntryCalled { function: Id }
        => "{function} is an entry point, so it cannot be called",
    "missing-execution-mode" MissingExecutionMode { function: Id, what: &'static str }
        => "{function} needs an execution mode for its {what}",
    "interface-missing" InterfaceMissing { variable: Id, function: Id }
        => "the interface lacks {variable}, which {function} uses",
    "interface-not-variable" InterfaceNotVariable { id: Id }
        => "{id} is not a variable that an interface can list",
    "interface-repeated" InterfaceRepeated { variable: Id }
        => "the interface lists {variable} twice",

    // Decorations and debug information
    "no-such-member" NoSuchMember { ty: Id, member: u32 } => "{ty} has no member {member}",
    "decoration-target" DecorationTarget { target: Id, op: Op, decoration: Decoration }
        => "{target} is an {op}, which cannot be decorated {decoration}",
    "missing-offset" MissingOffset { ty: Id }
        => "each member of {ty} needs an Offset, since it is part of a buffer",
    "debug-result-type" DebugResultType => "a debug record must have type void",
    "debug-record" DebugRecord { id: Id, expected: String } => "{id} must be a {expected}",
    "debug-scope" DebugScope { id: Id } => "{id} must be a lexical scope",
    "debug-variable" DebugVariable { id: Id } => "{id} must be a variable or a parameter",
}
