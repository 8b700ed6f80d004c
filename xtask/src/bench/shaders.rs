//! Compute shaders of any size, written as a compiler writes them before optimizing: every local is
//! a variable. Each family stretches one dimension of a module.

use std::collections::BTreeSet;
use std::fmt::Write;

/// A way to grow a shader.
pub struct Family {
    pub name: &'static str,
    /// The size at which it is compared with other tools.
    pub size: usize,
    build: fn(&mut Shader, usize),
}

pub const CALLS: Family = Family {
    name: "call sites",
    size: 300,
    build: call_sites,
};
pub const CHAIN: Family = Family {
    name: "chained functions",
    size: 200,
    build: call_chain,
};
pub const STRAIGHT: Family = Family {
    name: "locals in one block",
    size: 2000,
    build: straight_line,
};

pub const FAMILIES: [Family; 6] = [
    CALLS,
    CHAIN,
    STRAIGHT,
    Family {
        name: "if-else statements",
        size: 400,
        build: branches,
    },
    Family {
        name: "loops",
        size: 100,
        build: loops,
    },
    Family {
        name: "struct copies",
        size: 200,
        build: struct_copies,
    },
];

impl Family {
    /// The assembly of the shader of this size.
    pub fn assembly(&self, size: usize) -> String {
        let mut shader = Shader::default();
        (self.build)(&mut shader, size);
        shader.end_function("%main = OpFunction %void None %action", "OpReturn");
        let mut text = PROLOGUE.to_owned();
        for value in &shader.constants {
            let _ = writeln!(text, "%c{value} = OpConstant %int {value}");
        }
        text + &shader.functions
    }
}

const PROLOGUE: &str = "OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main \"main\" %data
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %words ArrayStride 4
OpDecorate %Data Block
OpMemberDecorate %Data 0 Offset 0
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
%void = OpTypeVoid
%bool = OpTypeBool
%int = OpTypeInt 32 1
%action = OpTypeFunction %void
%unary = OpTypeFunction %int %int
%words = OpTypeRuntimeArray %int
%Data = OpTypeStruct %words
%Record = OpTypeStruct %int %int %int %int
%data_ptr = OpTypePointer StorageBuffer %Data
%word_ptr = OpTypePointer StorageBuffer %int
%int_ptr = OpTypePointer Function %int
%Record_ptr = OpTypePointer Function %Record
%data = OpVariable %data_ptr StorageBuffer
";

#[derive(Default)]
struct Shader {
    constants: BTreeSet<usize>,
    functions: String,
    variables: String,
    code: String,
    ids: usize,
}

impl Shader {
    fn id(&mut self) -> String {
        self.ids += 1;
        format!("%t{}", self.ids)
    }

    fn line(&mut self, text: String) {
        self.code += &text;
        self.code.push('\n');
    }

    fn value(&mut self, definition: String) -> String {
        let id = self.id();
        self.line(format!("{id} = {definition}"));
        id
    }

    fn constant(&mut self, value: usize) -> String {
        self.constants.insert(value);
        format!("%c{value}")
    }

    fn variable(&mut self, ty: &str) -> String {
        let id = self.id();
        let _ = writeln!(self.variables, "{id} = OpVariable %{ty}_ptr Function");
        id
    }

    /// A new variable that starts as word `index` of the buffer.
    fn input(&mut self, index: usize) -> String {
        let (variable, word) = (self.variable("int"), self.word(index));
        self.copy(&variable, &word);
        variable
    }

    fn word(&mut self, index: usize) -> String {
        let (member, index) = (self.constant(0), self.constant(index));
        self.value(format!("OpAccessChain %word_ptr %data {member} {index}"))
    }

    fn load(&mut self, pointer: &str) -> String {
        self.value(format!("OpLoad %int {pointer}"))
    }

    fn copy(&mut self, target: &str, source: &str) {
        let value = self.load(source);
        self.line(format!("OpStore {target} {value}"));
    }

    fn output(&mut self, index: usize, source: &str) {
        let word = self.word(index);
        self.copy(&word, source);
    }

    /// `*target = *source op operand`
    fn assign(&mut self, target: &str, source: &str, op: &str, operand: &str) {
        let old = self.load(source);
        let new = self.value(format!("{op} %int {old} {operand}"));
        self.line(format!("OpStore {target} {new}"));
    }

    /// Opens `if (a < b)`, and returns the labels of its else block and its merge block.
    fn open_if(&mut self, a: &str, b: &str) -> [String; 2] {
        let less = self.value(format!("OpSLessThan %bool {a} {b}"));
        let [then, other, merge] = [self.id(), self.id(), self.id()];
        self.line(format!("OpSelectionMerge {merge} None\nOpBranchConditional {less} {then} {other}\n{then} = OpLabel"));
        [other, merge]
    }

    fn end_function(&mut self, head: &str, exit: &str) {
        let (entry, variables, code) = (
            self.id(),
            std::mem::take(&mut self.variables),
            std::mem::take(&mut self.code),
        );
        let _ = writeln!(
            self.functions,
            "{head}\n{entry} = OpLabel\n{variables}{code}{exit}\nOpFunctionEnd"
        );
    }

    /// Adds `int f<number>(int x)`, which returns early for a small `x`. Otherwise it returns what
    /// `rest` makes of `x`.
    fn guarded_function(&mut self, number: usize, rest: impl FnOnce(&mut Shader, &str) -> String) {
        let (parameter, word) = (self.id(), self.word(1));
        let limit = self.load(&word);
        let [other, merge] = self.open_if(&parameter, &limit);
        self.line(format!(
            "OpReturnValue {limit}\n{other} = OpLabel\nOpBranch {merge}\n{merge} = OpLabel"
        ));
        let result = rest(self, &parameter);
        let head = format!(
            "%f{number} = OpFunction %int None %unary\n{parameter} = OpFunctionParameter %int"
        );
        self.end_function(&head, &format!("OpReturnValue {result}"));
    }

    fn call(&mut self, number: usize, variable: &str) {
        let argument = self.load(variable);
        let result = self.value(format!("OpFunctionCall %int %f{number} {argument}"));
        self.line(format!("OpStore {variable} {result}"));
    }
}

fn square(shader: &mut Shader, x: &str) -> String {
    shader.value(format!("OpIMul %int {x} {x}"))
}

fn call_sites(shader: &mut Shader, count: usize) {
    shader.guarded_function(0, square);
    let x = shader.input(0);
    (0..count).for_each(|_| shader.call(0, &x));
    shader.output(0, &x);
}

fn call_chain(shader: &mut Shader, length: usize) {
    shader.guarded_function(0, square);
    for number in 1..length {
        // No early return here: each would nest the rest one level deeper, past SPIR-V's limit.
        let (parameter, local, salt) =
            (shader.id(), shader.variable("int"), shader.constant(number));
        shader.line(format!("OpStore {local} {parameter}"));
        shader.call(number - 1, &local);
        let inner = shader.load(&local);
        let mixed = shader.value(format!("OpBitwiseXor %int {inner} {salt}"));
        let result = square(shader, &mixed);
        let head = format!(
            "%f{number} = OpFunction %int None %unary\n{parameter} = OpFunctionParameter %int"
        );
        shader.end_function(&head, &format!("OpReturnValue {result}"));
    }
    let x = shader.input(0);
    shader.call(length - 1, &x);
    shader.output(0, &x);
}

fn straight_line(shader: &mut Shader, count: usize) {
    let mut locals = vec![shader.input(0)];
    for index in 1..count {
        let (next, factor, earlier) = (
            shader.variable("int"),
            shader.constant(index + 2),
            shader.load(&locals[index / 3]),
        );
        shader.assign(&next, &locals[index - 1], "OpIMul", &factor);
        shader.assign(&next, &next, "OpBitwiseXor", &earlier);
        locals.push(next);
    }
    shader.output(0, &locals[count - 1]);
}

fn branches(shader: &mut Shader, count: usize) {
    const LIVE: usize = 24;
    let locals: Vec<String> = (0..LIVE).map(|index| shader.input(index)).collect();
    for index in 0..count {
        let local = |stride: usize| &locals[(index * stride + stride / 2) % LIVE];
        let (a, b) = (shader.load(local(1)), shader.load(local(5)));
        let [other, merge] = shader.open_if(&a, &b);
        shader.assign(local(7), local(7), "OpIAdd", &a);
        shader.line(format!("OpBranch {merge}\n{other} = OpLabel"));
        shader.assign(local(13), local(13), "OpISub", &b);
        shader.line(format!("OpBranch {merge}\n{merge} = OpLabel"));
    }
    locals
        .iter()
        .enumerate()
        .for_each(|(index, local)| shader.output(index, local));
}

fn loops(shader: &mut Shader, count: usize) {
    let (total, one, bound) = (shader.input(0), shader.constant(1), shader.constant(9));
    for index in 0..count {
        let counter = shader.input(1 + index % 8);
        let [header, body, latch, merge] = [shader.id(), shader.id(), shader.id(), shader.id()];
        shader.line(format!("OpBranch {header}\n{header} = OpLabel"));
        let now = shader.load(&counter);
        let more = shader.value(format!("OpULessThan %bool {now} {bound}"));
        shader.line(format!("OpLoopMerge {merge} {latch} None\nOpBranchConditional {more} {body} {merge}\n{body} = OpLabel"));
        shader.assign(&total, &total, "OpIMul", &now);
        shader.line(format!("OpBranch {latch}\n{latch} = OpLabel"));
        shader.assign(&counter, &counter, "OpIAdd", &one);
        shader.line(format!("OpBranch {header}\n{merge} = OpLabel"));
    }
    shader.output(0, &total);
}

fn struct_copies(shader: &mut Shader, count: usize) {
    let member = |shader: &mut Shader, record: &str, index: usize| {
        let index = shader.constant(index % 4);
        shader.value(format!("OpAccessChain %int_ptr {record} {index}"))
    };
    let mut record = shader.variable("Record");
    for index in 0..4 {
        let (part, word) = (member(shader, &record, index), shader.word(index));
        shader.copy(&part, &word);
    }
    for index in 0..count {
        let whole = shader.value(format!("OpLoad %Record {record}"));
        record = shader.variable("Record");
        shader.line(format!("OpStore {record} {whole}"));
        let (target, source) = (
            member(shader, &record, index),
            member(shader, &record, index + 3),
        );
        let operand = shader.load(&source);
        shader.assign(&target, &target, "OpIMul", &operand);
    }
    let last = member(shader, &record, count + 3);
    shader.output(0, &last);
}
