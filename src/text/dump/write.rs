//! Prints a module as glslang 16.6 does, faults included.

use super::annotations::Annotations;
use super::spellings::{enumerant_name, op_name};
use super::{
    BOUND_PREFIX, GENERATOR_PREFIX, IMAGE_FLAGS, IMAGE_USAGES, VERSION_PREFIX, columns, is_numeric,
};
use crate::binary::{BinaryError, Header, Instruction, Operand, Reader, string_bytes};
use crate::grammar::{Decoration, EnumKind, ExtSet, Glsl, Op, OperandKind};
use crate::text::literal::write_decimal;

const RESULT_WIDTH: usize = 16;
const TYPE_WIDTH: usize = 12;
/// Where `case` and `Type` lines start.
const CONTINUATION_COLUMN: usize = 35;
const INDENT: usize = 2;
/// A deeper construct is indented no further, which keeps the listing's size linear.
const DEEPEST_INDENT: usize = 2048;

/// The dump of the module `words`.
///
/// glslang has no notation for some opcodes, enumerants and operands. The dump then shows what it
/// shows, and [`read`](super::read) refuses it or gives another module.
pub fn write(words: &[u32]) -> Result<Vec<u8>, BinaryError> {
    let mut reader = Reader::new(words)?;
    let Header {
        version,
        generator,
        bound,
        ..
    } = reader.header();
    let header = format!(
        "{VERSION_PREFIX} {version:x}\n{GENERATOR_PREFIX} {generator:x}\n{BOUND_PREFIX} {bound}\n\n"
    );
    let mut writer = DumpWriter {
        out: header.into_bytes(),
        annotations: Annotations::default(),
        open_merges: Vec::new(),
        pending_merge: None,
    };
    while let Some(inst) = reader.read()? {
        writer.instruction(&inst);
    }
    Ok(writer.out)
}

struct DumpWriter {
    out: Vec<u8>,
    annotations: Annotations,
    /// The merge labels of the constructs that indent the current line.
    open_merges: Vec<u32>,
    pending_merge: Option<u32>,
}

impl DumpWriter {
    fn instruction(&mut self, inst: &Instruction<'_>) {
        let first_operand = self.margin(inst);
        let name = op_name(inst.op);
        // glslang cuts two letters off every name, "Bad" included.
        self.text(name.unwrap_or("d"));
        match inst.op {
            Op::SelectionMerge | Op::LoopMerge => self.pending_merge = inst.ids().next(),
            Op::BranchConditional | Op::Switch => {
                self.open_merges.extend(self.pending_merge.take())
            }
            _ => {}
        }
        let end = if name.is_some() {
            self.operands(inst, first_operand)
        } else {
            first_operand
        };
        if end != inst.words.len() {
            let (start, at, next) = (
                inst.offset,
                inst.offset + end,
                inst.offset + inst.words.len(),
            );
            self.text(" ERROR, incorrect number of operands consumed.  ");
            self.text(&format!(
                "At {at} instead of {next} instruction start was {start}"
            ));
        }
        self.text("\n");
        self.annotations.record(inst.op, &inst.words[1..]);
    }

    /// Prints what precedes the opcode, and returns the index of the first word that it leaves.
    fn margin(&mut self, inst: &Instruction<'_>) -> usize {
        let (has_type, has_result) = columns(inst.op);
        let result_at = 1 + usize::from(has_type);
        let result = inst.words.get(result_at).copied().filter(|_| has_result);
        self.column(result, RESULT_WIDTH);
        self.text(if result.is_some() { ":" } else { " " });
        self.open_merges.pop_if(|merge| Some(*merge) == result);
        self.column(inst.words.get(1).copied().filter(|_| has_type), TYPE_WIDTH);
        self.indent(1);
        result_at + usize::from(has_result)
    }

    fn column(&mut self, id: Option<u32>, width: usize) {
        let start = self.out.len();
        id.into_iter()
            .filter(|&id| id != 0)
            .for_each(|id| self.id(id));
        let padding = width.saturating_sub(self.out.len() - start);
        self.out
            .splice(start..start, std::iter::repeat_n(b' ', padding));
    }

    fn indent(&mut self, spaces: usize) {
        let spaces = spaces + INDENT * self.open_merges.len().min(DEEPEST_INDENT);
        self.out.resize(self.out.len() + spaces, b' ');
    }

    /// Prints the operands from word `first` on, and returns the index of the first word left over.
    fn operands(&mut self, inst: &Instruction<'_>, first: usize) -> usize {
        let words = inst.words.get(first..).unwrap_or_default();
        match (inst.op, words) {
            (Op::TypeImage, _) => self.image_type(words),
            (Op::Switch, [selector, default, cases @ ..]) => {
                self.ids(&[*selector, *default]);
                self.pairs(cases, Self::case);
            }
            (Op::GroupMemberDecorate, [group, targets @ ..]) => {
                self.ids(&[*group]);
                self.pairs(targets, Self::member);
            }
            (Op::SpecConstantOp, [operation, operands @ ..]) => {
                self.numbers(&[*operation]);
                self.ids(operands);
            }
            (Op::ExtInst, [set, number, operands @ ..]) => {
                self.ids(&[*set]);
                self.numbers(&[*number]);
                self.ext_inst_name(inst, *number);
                self.ids(operands);
            }
            (Op::ConstantDataKHR | Op::SpecConstantDataKHR, [_, ..]) => {
                self.string(words);
                return first + string_bytes(words).count() / size_of::<u32>() + 1;
            }
            _ => return self.grammar_operands(inst, first),
        }
        inst.words.len()
    }

    fn grammar_operands(&mut self, inst: &Instruction<'_>, first: usize) -> usize {
        let end = known_words(inst);
        let mut next = first;
        for &operand in inst.operands {
            if !(next..end).contains(&operand.start.into()) {
                continue;
            }
            next = usize::from(operand.start + operand.len);
            let (words, after) = (inst.operand_words(operand), &inst.words[next..]);
            match operand.kind {
                kind if kind.is_id() => self.ids(words),
                OperandKind::String => self.string(words),
                OperandKind::Enum(kind) if !is_numeric(kind) => {
                    self.enumerant(kind, words[0]);
                    next += match kind {
                        EnumKind::Decoration | EnumKind::ExecutionMode | EnumKind::LoopControl => {
                            self.parameters(inst.op, words[0], after);
                            after.len()
                        }
                        EnumKind::ImageOperands
                        | EnumKind::MemoryAccess
                        | EnumKind::TensorAddressingOperands => {
                            self.mask_parameters(kind, words[0], after)
                        }
                        _ => 0,
                    };
                }
                _ => self.numbers(words),
            }
        }
        next
    }

    /// Prints the words after a decoration, an execution mode or a loop control.
    fn parameters(&mut self, op: Op, enumerant: u32, words: &[u32]) {
        match (op, words) {
            (_, []) => {}
            (Op::Decorate | Op::MemberDecorate, &[built_in])
                if enumerant == Decoration::BuiltIn.0 =>
            {
                self.enumerant(EnumKind::BuiltIn, built_in);
            }
            (Op::DecorateId | Op::MemberDecorateIdEXT | Op::ExecutionModeId, _) => self.ids(words),
            (Op::DecorateString | Op::MemberDecorateString, _) => self.string(words),
            _ => self.numbers(words),
        }
    }

    /// Prints the parameters of `mask`, which begin `after`, and returns how many there are.
    fn mask_parameters(&mut self, kind: EnumKind, mask: u32, after: &[u32]) -> usize {
        if mask == 0 {
            self.text(if after.is_empty() { "" } else { " " });
            return 0;
        }
        let info = kind.info();
        let known = info
            .parts(mask)
            .filter(|&bit| enumerant_name(kind, bit).is_some());
        let parameters = known
            .filter_map(|bit| info.by_value(bit))
            .flat_map(|bit| bit.parameters);
        let mut count = 0;
        for (parameter, &word) in parameters.zip(after) {
            // The space that ends the mask's last name is the one before the first parameter.
            self.out.pop_if(|last| *last == b' ');
            count += 1;
            if parameter.kind.is_id() {
                self.ids(&[word]);
            } else {
                self.numbers(&[word]);
                self.text(if after.len() > count { " " } else { "" });
            }
        }
        count
    }

    fn enumerant(&mut self, kind: EnumKind, word: u32) {
        self.text(" ");
        let info = kind.info();
        if !info.is_mask || word == 0 {
            return self.text(enumerant_name(kind, word).unwrap_or("Bad"));
        }
        for name in info.parts(word).filter_map(|bit| enumerant_name(kind, bit)) {
            self.text(name);
            self.text(" ");
        }
    }

    fn image_type(&mut self, words: &[u32]) {
        let &[
            sampled_type,
            dim,
            depth,
            arrayed,
            multisampled,
            sampled,
            format,
            ref access @ ..,
        ] = words
        else {
            return;
        };
        self.ids(&[sampled_type]);
        self.enumerant(EnumKind::Dim, dim);
        for (name, flag) in IMAGE_FLAGS.iter().zip([depth, arrayed, multisampled]) {
            if flag != 0 {
                self.text(&format!(" {name}"));
            }
        }
        if let Some(usage) = IMAGE_USAGES.get(sampled as usize) {
            self.text(&format!(" {usage}"));
        }
        self.text(" format:");
        self.text(enumerant_name(EnumKind::ImageFormat, format).unwrap_or("Bad"));
        access
            .iter()
            .for_each(|&access| self.enumerant(EnumKind::AccessQualifier, access));
    }

    fn ext_inst_name(&mut self, inst: &Instruction<'_>, number: u32) {
        let name = match inst.ext_set {
            None | Some(ExtSet::OpenClStd | ExtSet::OpenClDebugInfo100) => None,
            Some(
                set @ (ExtSet::ShaderDebugInfo
                | ExtSet::DebugPrintf
                | ExtSet::DebugBreak
                | ExtSet::AmdGcnShader
                | ExtSet::AmdShaderBallot
                | ExtSet::AmdExplicitVertexParameter
                | ExtSet::AmdTrinaryMinMax),
            ) => Some(set.instruction(number).map_or("Bad", |info| info.name)),
            Some(_) if number == 0 || Glsl(number) == Glsl::IMix => Some("Unknown"),
            Some(_) => ExtSet::Glsl.instruction(number).map(|info| info.name),
        };
        if let Some(name) = name {
            self.text(&format!("({name})"));
        }
    }

    /// Prints two words a line, whatever they hold.
    fn pairs(&mut self, words: &[u32], print: fn(&mut Self, u32, Option<u32>)) {
        if !words.is_empty() {
            self.text(" ");
        }
        for pair in words.chunks(2) {
            self.text("\n");
            self.indent(CONTINUATION_COLUMN);
            print(self, pair[0], pair.get(1).copied());
        }
    }

    fn case(&mut self, value: u32, target: Option<u32>) {
        self.text(&format!("case {value}:"));
        self.ids(target.as_slice());
    }

    fn member(&mut self, structure: u32, member: Option<u32>) {
        self.text("Type");
        self.ids(&[structure]);
        self.text(", member");
        self.numbers(member.as_slice());
    }

    fn string(&mut self, words: &[u32]) {
        self.text("  \"");
        self.out.extend(string_bytes(words));
        self.text("\"");
    }

    fn numbers(&mut self, words: &[u32]) {
        for &word in words {
            self.text(" ");
            write_decimal(&mut self.out, word.into());
        }
    }

    fn ids(&mut self, ids: &[u32]) {
        for &id in ids {
            self.text(" ");
            self.id(id);
        }
    }

    fn id(&mut self, id: u32) {
        write_decimal(&mut self.out, id.into());
        if let annotation @ [_, ..] = self.annotations.get(id) {
            self.out.push(b'(');
            self.out.extend_from_slice(annotation);
            self.out.push(b')');
        }
    }

    fn text(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }
}

/// How many of the instruction's words glslang expects.
fn known_words(inst: &Instruction<'_>) -> usize {
    /// A tensor type's shape follows its result, its element type and its rank.
    const SHAPE: usize = 3;
    let is_access = |operand: &&Operand| operand.kind == OperandKind::Enum(EnumKind::MemoryAccess);
    let unexpected = match inst.op {
        Op::TypeTensorARM => inst.operands.get(SHAPE),
        Op::CopyMemory | Op::CopyMemorySized => inst.operands.iter().filter(is_access).nth(1),
        _ => None,
    };
    unexpected.map_or(inst.words.len(), |operand| operand.start.into())
}
