//! Random structured programs in SSA form, with calls and returns in every legal place.

use fastrand::Rng;

const FUNCTIONS: usize = 3;
const DEPTH: u32 = 3;

const PREAMBLE: &str = "OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main \"main\" %buffer
OpExecutionMode %main OriginUpperLeft
OpDecorate %Words ArrayStride 4
OpDecorate %Buffer Block
OpMemberDecorate %Buffer 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%c0 = OpConstant %uint 0
%c1 = OpConstant %uint 1
%c2 = OpConstant %uint 2
%c3 = OpConstant %uint 3
%c4 = OpConstant %uint 4
%Words = OpTypeArray %uint %c4
%Buffer = OpTypeStruct %Words
%ptr_Buffer = OpTypePointer StorageBuffer %Buffer
%ptr_word = OpTypePointer StorageBuffer %uint
%ptr_local = OpTypePointer Function %uint
%buffer = OpVariable %ptr_Buffer StorageBuffer
%action = OpTypeFunction %void
%unary = OpTypeFunction %uint %uint
%main = OpFunction %void None %action
%start = OpLabel
%first = OpAccessChain %ptr_word %buffer %c0 %c0
%input = OpLoad %uint %first
%output = OpFunctionCall %uint %f0 %input
OpStore %first %output
OpReturn
OpFunctionEnd
";

/// The assembly of the program that `seed` stands for.
pub fn program(seed: u64) -> String {
    let mut writer = Writer {
        rng: Rng::with_seed(seed),
        text: PREAMBLE.to_owned(),
        ids: 0,
        function: 0,
        breaks: Vec::new(),
        continues: Vec::new(),
    };
    (0..FUNCTIONS).for_each(|function| writer.function(function));
    writer.text
}

/// An open block, with the integers and pointers that dominate its end.
#[derive(Clone)]
struct Path {
    block: String,
    values: Vec<String>,
    pointers: Vec<String>,
}

/// A block that is still to come, with the paths that lead to it.
struct Join {
    label: String,
    paths: Vec<Path>,
}

struct Writer {
    rng: Rng,
    text: String,
    ids: u32,
    function: usize,
    breaks: Vec<Join>,
    continues: Vec<Join>,
}

impl Writer {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text.push_str(line.as_ref());
        self.text.push('\n');
    }

    fn id(&mut self) -> String {
        self.ids += 1;
        format!("%v{}", self.ids)
    }

    fn define(&mut self, instruction: String) -> String {
        let id = self.id();
        self.line(format!("{id} = {instruction}"));
        id
    }

    fn join(&mut self, paths: Vec<Path>) -> Join {
        let label = self.id();
        Join { label, paths }
    }

    /// One of the latest few of `ids`, which are the ones that a new break is likely to bypass.
    fn pick(&mut self, ids: &[String]) -> String {
        ids[self.rng.usize(ids.len().saturating_sub(5)..ids.len())].clone()
    }

    fn function(&mut self, index: usize) {
        self.function = index;
        self.line(format!("%f{index} = OpFunction %uint None %unary"));
        self.line(format!("%argument{index} = OpFunctionParameter %uint"));
        let entry = self.join(Vec::new());
        let path = self.open(&entry);
        self.line(format!(
            "%local{index} = OpVariable %ptr_local Function %c3"
        ));
        if let Some(path) = self.statements(path, DEPTH) {
            self.give_back(&path);
        }
        self.line("OpFunctionEnd");
    }

    fn give_back(&mut self, path: &Path) {
        let value = self.pick(&path.values);
        self.line(format!("OpReturnValue {value}"));
    }

    /// Begins the block of `join`, without phis.
    fn open(&mut self, join: &Join) -> Path {
        self.line(format!("{} = OpLabel", join.label));
        let mut path = join.paths.first().cloned().unwrap_or_else(|| Path {
            block: String::new(),
            values: vec![format!("%argument{}", self.function)],
            pointers: vec![format!("%local{}", self.function)],
        });
        for other in &join.paths {
            path.values.retain(|id| other.values.contains(id));
            path.pointers.retain(|id| other.pointers.contains(id));
        }
        path.block.clone_from(&join.label);
        path
    }

    fn phi_inputs(&mut self, join: &Join) -> String {
        let input = |path: &Path| format!(" {} {}", self.pick(&path.values), path.block);
        join.paths.iter().map(input).collect()
    }

    fn open_with_phi(&mut self, join: &Join) -> Path {
        let mut path = self.open(join);
        if join.paths.len() > 1 {
            let inputs = self.phi_inputs(join);
            path.values
                .push(self.define(format!("OpPhi %uint{inputs}")));
        }
        path
    }

    /// Goes on at a merge block, which may be a dead end or the header of a loop.
    fn resume(&mut self, merge: Join, depth: u32) -> Option<Path> {
        if merge.paths.is_empty() && self.rng.u8(..4) > 0 {
            self.open(&merge);
            self.line("OpUnreachable");
            None
        } else if !merge.paths.is_empty() && self.rng.u8(..6) == 0 {
            self.repeat(merge, depth)
        } else {
            Some(self.open_with_phi(&merge))
        }
    }

    /// Writes a little straight-line code.
    fn work(&mut self, path: &mut Path) {
        for _ in 0..self.rng.u8(..3) {
            let (a, b) = (self.pick(&path.values), self.pick(&path.values));
            let callee = self.rng.usize(self.function + 1..=FUNCTIONS);
            let value = match self.rng.u8(..5) {
                0 if callee < FUNCTIONS => {
                    self.define(format!("OpFunctionCall %uint %f{callee} {a}"))
                }
                1 => {
                    let index = self.define(format!("OpUMod %uint {a} %c4"));
                    let chain = format!("OpAccessChain %ptr_word %buffer %c0 {index}");
                    path.pointers.push(self.define(chain));
                    index
                }
                2 => self.define(format!("OpIMul %uint {a} %c3")),
                _ => {
                    let pointer = self.pick(&path.pointers);
                    let old = self.define(format!("OpLoad %uint {pointer}"));
                    let new = self.define(format!("OpIAdd %uint {old} {b}"));
                    self.line(format!("OpStore {pointer} {new}"));
                    new
                }
            };
            path.values.push(value);
        }
    }

    fn residue(&mut self, path: &Path) -> String {
        let value = self.pick(&path.values);
        self.define(format!("OpUMod %uint {value} %c3"))
    }

    fn condition(&mut self, path: &Path) -> String {
        let (residue, wanted) = (self.residue(path), self.rng.u8(..3));
        self.define(format!("OpIEqual %bool {residue} %c{wanted}"))
    }

    fn statements(&mut self, mut path: Path, depth: u32) -> Option<Path> {
        self.work(&mut path);
        for _ in 0..self.rng.u32(..=depth.min(2)) {
            path = match self.rng.u8(..4) {
                0 => {
                    let header = self.join(vec![path]);
                    self.line(format!("OpBranch {}", header.label));
                    self.repeat(header, depth - 1)
                }
                1 => self.switch(path, depth - 1),
                _ => self.select(path, depth - 1),
            }?;
            self.work(&mut path);
        }
        Some(path)
    }

    /// Writes the block `start` and what follows it. Returns the path if it reaches its end.
    fn arm(&mut self, start: &Join, depth: u32) -> Option<Path> {
        let path = self.open(start);
        let path = self.statements(path, depth)?;
        let jump = match self.rng.u8(..24) {
            0..=2 => self.breaks.last_mut(),
            3 => self.continues.last_mut(),
            4..=10 => {
                self.give_back(&path);
                return None;
            }
            11 if self.rng.u8(..4) == 0 => {
                self.line("OpKill");
                return None;
            }
            _ => None,
        };
        let Some(target) = jump else {
            return Some(path);
        };
        target.paths.push(path);
        let branch = format!("OpBranch {}", target.label);
        self.line(branch);
        None
    }

    fn arm_to(&mut self, start: &Join, depth: u32, end: &str) -> Option<Path> {
        let path = self.arm(start, depth)?;
        self.line(format!("OpBranch {end}"));
        Some(path)
    }

    fn select(&mut self, path: Path, depth: u32) -> Option<Path> {
        let condition = self.condition(&path);
        let [then, otherwise] = [(); 2].map(|()| self.join(vec![path.clone()]));
        let mut merge = self.join(Vec::new());
        let has_else = self.rng.bool();
        let second = if has_else { &otherwise } else { &merge };
        self.line(format!("OpSelectionMerge {} None", merge.label));
        self.line(format!(
            "OpBranchConditional {condition} {} {}",
            then.label, second.label
        ));
        merge.paths.extend(self.arm_to(&then, depth, &merge.label));
        merge.paths.extend(match has_else {
            true => self.arm_to(&otherwise, depth, &merge.label),
            false => Some(path),
        });
        self.resume(merge, depth)
    }

    fn switch(&mut self, path: Path, depth: u32) -> Option<Path> {
        let selector = self.residue(&path);
        let cases = [(); 2].map(|()| self.join(vec![path.clone()]));
        let merge = self.join(Vec::new());
        let end = merge.label.clone();
        self.line(format!("OpSelectionMerge {end} None"));
        self.line(format!(
            "OpSwitch {selector} {} 1 {}",
            cases[0].label, cases[1].label
        ));
        self.breaks.push(merge);
        let ends = cases.map(|case| self.arm_to(&case, depth, &end));
        let mut merge = self.breaks.pop()?;
        merge.paths.extend(ends.into_iter().flatten());
        self.resume(merge, depth)
    }

    /// Writes a loop of at most two trips.
    fn repeat(&mut self, header: Join, depth: u32) -> Option<Path> {
        let mut path = self.open(&header);
        let is_one_block = self.rng.u8(..5) == 0;
        let [mut merge, mut latch] = [(); 2].map(|()| self.join(Vec::new()));
        if is_one_block {
            latch.label.clone_from(&header.label);
        }
        let next = self.id();
        let zeros: String = header
            .paths
            .iter()
            .map(|from| format!(" %c0 {}", from.block))
            .collect();
        let trip = self.define(format!("OpPhi %uint{zeros} {next} {}", latch.label));
        let inputs = self.phi_inputs(&header);
        path.values
            .push(self.define(format!("OpPhi %uint{inputs} {next} {}", latch.label)));
        self.work(&mut path);
        let declaration = format!("OpLoopMerge {} {} None\n", merge.label, latch.label);
        if !is_one_block {
            (merge, latch) = self.loop_body(&path, &declaration, merge, latch, depth)?;
            path = self.open_with_phi(&latch);
            self.work(&mut path);
        }
        self.line(format!("{next} = OpIAdd %uint {trip} %c1"));
        let again = self.define(format!("OpULessThan %bool {next} %c2"));
        let before = if is_one_block { &declaration } else { "" };
        self.line(format!(
            "{before}OpBranchConditional {again} {} {}",
            header.label, merge.label
        ));
        merge.paths.push(path);
        self.resume(merge, depth)
    }

    /// Ends a loop's header and writes its body. Returns its merge block and its continue target.
    fn loop_body(
        &mut self,
        header: &Path,
        declaration: &str,
        mut merge: Join,
        latch: Join,
        depth: u32,
    ) -> Option<(Join, Join)> {
        let condition = self.condition(header);
        let body = self.join(vec![header.clone()]);
        let branch = if self.rng.u8(..3) == 0 {
            merge.paths.push(header.clone());
            format!("OpBranchConditional {condition} {}", merge.label)
        } else {
            "OpBranch".to_owned()
        };
        self.line(format!("{declaration}{branch} {}", body.label));
        let end = latch.label.clone();
        self.breaks.push(merge);
        self.continues.push(latch);
        let ends = self.arm_to(&body, depth, &end);
        let mut latch = self.continues.pop()?;
        latch.paths.extend(ends);
        Some((self.breaks.pop()?, latch))
    }
}
