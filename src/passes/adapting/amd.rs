//! AMD's extensions, in the instructions that every vendor has.

use crate::analysis::TypeShape;
use crate::grammar::{Capability, ExtSet, Glsl, GroupOperation, Op, Scope};
use crate::ir::ops::amd;
use crate::ir::{At, Editor, Id, Inst, Module, Operand, Section, ops};
use crate::passes::{Context, Pass, PassResult, Rewrite};

pub(super) const PASS: Pass = Pass::new(
    "amd-ext-to-khr",
    "replaces AMD's ballot, trinary and GCN instructions by standard ones",
    &[TRINARY, GROUP, BALLOT, CUBE, TIME, DROP_EXTENSION],
    replace_all,
);

const TRINARY: Rewrite = Rewrite::new(
    "amd-trinary",
    "replaces a minimum, maximum or median of three by those of two",
);
const GROUP: Rewrite = Rewrite::new(
    "amd-group",
    "replaces AMD's subgroup arithmetic by the core's",
);
const BALLOT: Rewrite = Rewrite::new(
    "amd-ballot",
    "replaces a swizzle, a write to one invocation or a bit count by ballots and shuffles",
);
const CUBE: Rewrite = Rewrite::new(
    "amd-cube",
    "computes a cube's face or coordinates with arithmetic",
);
const TIME: Rewrite = Rewrite::new("amd-time", "reads the subgroup's clock in place of TimeAMD");
const DROP_EXTENSION: Rewrite = Rewrite::new(
    "drop-amd-extension",
    "removes one of AMD's extensions once nothing uses it",
);

const EXTENSIONS: [(ExtSet, &str); 3] = [
    (ExtSet::AmdTrinaryMinMax, "SPV_AMD_shader_trinary_minmax"),
    (ExtSet::AmdGcnShader, "SPV_AMD_gcn_shader"),
    (ExtSet::AmdShaderBallot, "SPV_AMD_shader_ballot"),
];

fn replace_all(cx: &mut Context<'_>) -> PassResult {
    let code: Vec<Inst> = cx.functions().flat_map(|it| cx.body(it)).collect();
    for &inst in &code {
        let (rewrite, replace): (_, fn(&mut Builder<'_, '_>) -> Option<Id>) =
            match cx.ext_inst(inst) {
                Some((ExtSet::AmdTrinaryMinMax, _)) => (TRINARY, trinary),
                Some((ExtSet::AmdShaderBallot, _)) => (BALLOT, ballot),
                Some((ExtSet::AmdGcnShader, _)) if cx.id_operands(inst).nth(1).is_none() => {
                    (TIME, time)
                }
                Some((ExtSet::AmdGcnShader, _)) => (CUBE, cube),
                _ if core_form(cx, inst).is_some() => (GROUP, group),
                _ => continue,
            };
        cx.rewrite(rewrite, inst, |edit| {
            let last = replace(&mut Builder { edit, inst }).and_then(|value| edit.def(value));
            // The old instruction becomes the last new one, and so keeps its id and its decorations.
            if let Some(last) = last {
                let operands: Vec<Operand> = edit.operands(last).collect();
                edit.replace(inst, edit.op(last), operands);
                edit.remove(last);
            }
        })?;
    }
    // With AMD's ballot extension, a shader may also use the group instructions of kernels.
    let needs_groups = |&inst: &Inst| {
        cx.op(inst)
            .requirements()
            .is_some_and(|it| it.capabilities() == [Capability::Groups])
    };
    let keeps_ballot = code.iter().any(needs_groups);
    for (set, name) in EXTENSIONS {
        let imports = cx
            .section(Section::Imports)
            .filter(|&it| cx.ext_set(cx.result(it)) == Some(set));
        let imports: Vec<Inst> = imports.collect();
        let is_used = imports.iter().any(|&it| cx.is_used(cx.result(it)));
        if let Some(&place) = cx.extension_declarations(name).first()
            && !(is_used || set == ExtSet::AmdShaderBallot && keeps_ballot)
        {
            cx.rewrite(DROP_EXTENSION, place, |edit| {
                imports.into_iter().for_each(|import| edit.remove(import));
                edit.remove_extension(name);
                if set == ExtSet::AmdShaderBallot && !edit.declares(Capability::Kernel) {
                    edit.remove_capability(Capability::Groups);
                }
            })?;
        }
    }
    Ok(())
}

/// Adds instructions in front of the one that they replace.
struct Builder<'e, 'm> {
    edit: &'e mut Editor<'m>,
    inst: Inst,
}

impl Builder<'_, '_> {
    fn result_type(&self) -> Id {
        self.edit.result_type(self.inst)
    }

    fn op(&mut self, op: Op, ty: Id, operands: impl IntoIterator<Item: Into<Operand>>) -> Id {
        self.edit.add_value(At::Before(self.inst), op, ty, operands)
    }

    /// An instruction whose result has the type of its last operand.
    fn alike<const N: usize>(&mut self, op: Op, operands: [Id; N]) -> Id {
        self.op(op, self.edit.type_of(operands[N - 1]), operands)
    }

    fn glsl<const N: usize>(&mut self, op: Glsl, ty: Id, operands: [Id; N]) -> Id {
        self.edit.add_glsl(At::Before(self.inst), op, ty, operands)
    }

    fn test(&mut self, op: Op, left: Id, right: Id) -> Id {
        let ty = self.edit.bool_type();
        self.op(op, ty, [left, right])
    }

    fn component(&mut self, vector: Id, index: u32) -> Id {
        let ty = self.edit.scalar_type(self.edit.type_of(vector));
        self.op(
            Op::CompositeExtract,
            ty,
            [Operand::Id(vector), index.into()],
        )
    }

    /// Before SPIR-V 1.4, choosing between vectors takes a vector of conditions.
    fn choose(&mut self, mut condition: Id, if_true: Id, if_false: Id) -> Id {
        if let Some(count @ 2..) = TypeShape::of_value(self.edit, if_true).components.count() {
            let ty = self.edit.vector_type(self.edit.type_of(condition), count);
            condition = self.op(Op::CompositeConstruct, ty, vec![condition; count as usize]);
        }
        self.alike(Op::Select, [condition, if_true, if_false])
    }

    fn subgroup(&mut self, capability: Capability, op: Op, ty: Id, operands: &[Operand]) -> Id {
        self.edit.raise_version(3);
        self.edit.add_capability(capability);
        let scope = Operand::Id(self.edit.uint_constant(Scope::Subgroup.0));
        self.op(op, ty, [scope].iter().chain(operands).copied())
    }

    fn ballot_type(&mut self) -> Id {
        let uint = self.edit.int_type(32, false);
        self.edit.vector_type(uint, 4)
    }

    /// How many bits of `ballot` belong to invocations before this one.
    fn bits_below(&mut self, ballot: Id) -> Id {
        let uint = self.edit.int_type(32, false);
        let operands = [GroupOperation::ExclusiveScan.0.into(), ballot.into()];
        self.subgroup(
            Capability::GroupNonUniformBallot,
            Op::GroupNonUniformBallotBitCount,
            uint,
            &operands,
        )
    }

    /// The invocation's index in its subgroup. The built-in would change the interface.
    fn lane(&mut self) -> Id {
        let (ty, ones) = (self.ballot_type(), self.edit.uint_constant(u32::MAX));
        let all = self.edit.composite_constant(ty, [ones; 4]);
        self.bits_below(all)
    }

    /// The `data` of invocation `source`, or zero if that is not active.
    fn read_lane(&mut self, data: Id, source: Id) -> Id {
        let (ballot_type, yes) = (self.ballot_type(), self.edit.bool_constant(true));
        let (needs, boolean) = (Capability::GroupNonUniformBallot, self.edit.type_of(yes));
        let active = self.subgroup(needs, Op::GroupNonUniformBallot, ballot_type, &[yes.into()]);
        let is_active = self.subgroup(
            needs,
            Op::GroupNonUniformBallotBitExtract,
            boolean,
            &[active.into(), source.into()],
        );
        let (ty, needs) = (self.result_type(), Capability::GroupNonUniformShuffle);
        let value = self.subgroup(
            needs,
            Op::GroupNonUniformShuffle,
            ty,
            &[data.into(), source.into()],
        );
        let zero = self.edit.null(ty);
        self.choose(is_active, value, zero)
    }
}

fn trinary(b: &mut Builder<'_, '_>) -> Option<Id> {
    /// The set numbers its minimums, its maximums and its medians, each for these three kinds of number.
    const KINDS: [[Glsl; 3]; 3] = [
        [Glsl::FMin, Glsl::FMax, Glsl::FClamp],
        [Glsl::UMin, Glsl::UMax, Glsl::UClamp],
        [Glsl::SMin, Glsl::SMax, Glsl::SClamp],
    ];
    let ops::AnyExtInst {
        instruction,
        arguments,
        ..
    } = b.edit.get(b.inst)?;
    let [x, y, z] = [arguments.get(0)?, arguments.get(1)?, arguments.get(2)?];
    let (number, ty) = (instruction.checked_sub(1)? as usize, b.result_type());
    let [min, max, clamp] = KINDS[number % KINDS.len()];
    Some(match [min, max].get(number / KINDS.len()) {
        Some(&op) => {
            let first = b.glsl(op, ty, [x, y]);
            b.glsl(op, ty, [first, z])
        }
        None => {
            let [low, high] = [min, max].map(|op| b.glsl(op, ty, [y, z]));
            b.glsl(clamp, ty, [x, low, high])
        }
    })
}

/// The core's instruction for one of AMD's group operations, if it is on a subgroup.
fn core_form(module: &Module, inst: Inst) -> Option<Op> {
    let op = match module.op(inst) {
        Op::GroupIAddNonUniformAMD => Op::GroupNonUniformIAdd,
        Op::GroupFAddNonUniformAMD => Op::GroupNonUniformFAdd,
        Op::GroupFMinNonUniformAMD => Op::GroupNonUniformFMin,
        Op::GroupUMinNonUniformAMD => Op::GroupNonUniformUMin,
        Op::GroupSMinNonUniformAMD => Op::GroupNonUniformSMin,
        Op::GroupFMaxNonUniformAMD => Op::GroupNonUniformFMax,
        Op::GroupUMaxNonUniformAMD => Op::GroupNonUniformUMax,
        Op::GroupSMaxNonUniformAMD => Op::GroupNonUniformSMax,
        _ => return None,
    };
    let scope = module.constant_bits(module.get::<ops::Group>(inst)?.execution)?;
    (scope == u64::from(Scope::Subgroup.0)).then_some(op)
}

fn group(b: &mut Builder<'_, '_>) -> Option<Id> {
    let ops::Group {
        operation, value, ..
    } = b.edit.get(b.inst)?;
    let (op, operands) = (
        core_form(b.edit, b.inst)?,
        [operation?.0.into(), value?.into()],
    );
    Some(b.subgroup(
        Capability::GroupNonUniformArithmetic,
        op,
        b.result_type(),
        &operands,
    ))
}

fn ballot(b: &mut Builder<'_, '_>) -> Option<Id> {
    if let Some(amd::SwizzleInvocationsAMD { data, offset }) = b.edit.get(b.inst) {
        let (lane, three) = (b.lane(), b.edit.uint_constant(3));
        let in_quad = b.alike(Op::BitwiseAnd, [lane, three]);
        let quad = b.alike(Op::BitwiseXor, [lane, in_quad]);
        let ty = b.edit.scalar_type(b.edit.type_of(offset));
        let step = b.op(Op::VectorExtractDynamic, ty, [offset, in_quad]);
        let source = b.alike(Op::IAdd, [step, quad]);
        Some(b.read_lane(data, source))
    } else if let Some(amd::SwizzleInvocationsMaskedAMD { data, mask }) = b.edit.get(b.inst) {
        // The masks work within each 32 invocations.
        let (lane, high_bits) = (b.lane(), b.edit.uint_constant(!31));
        let [and, or, xor] = [0, 1, 2].map(|index| b.component(mask, index));
        let and = b.alike(Op::BitwiseOr, [and, high_bits]);
        let steps = [
            (Op::BitwiseAnd, and),
            (Op::BitwiseOr, or),
            (Op::BitwiseXor, xor),
        ];
        let source = steps
            .into_iter()
            .fold(lane, |lane, (op, bits)| b.alike(op, [bits, lane]));
        Some(b.read_lane(data, source))
    } else if let Some(write) = b.edit.get::<amd::WriteInvocationAMD>(b.inst) {
        let lane = b.lane();
        let is_chosen = b.test(Op::IEqual, lane, write.invocation_index);
        Some(b.choose(is_chosen, write.write_value, write.input_value))
    } else {
        let amd::MbcntAMD { mut mask } = b.edit.get(b.inst)?;
        let (ty, zero) = (b.ballot_type(), b.edit.uint_constant(0));
        let words = TypeShape::of_value(b.edit, mask).width / 32;
        if words == 2 {
            let pair = b.edit.vector_type(b.edit.type_of(zero), 2);
            mask = b.op(Op::Bitcast, pair, [mask]);
        }
        let parts = [mask].into_iter().chain((words..4).map(|_| zero));
        let ballot = b.op(Op::CompositeConstruct, ty, parts);
        Some(b.bits_below(ballot))
    }
}

fn time(b: &mut Builder<'_, '_>) -> Option<Id> {
    b.edit.add_capability(Capability::ShaderClockKHR);
    b.edit.add_extension("SPV_KHR_shader_clock");
    let scope = b.edit.uint_constant(Scope::Subgroup.0);
    Some(b.op(Op::ReadClockKHR, b.result_type(), [scope]))
}

/// Vulkan's selection of a cube map's face. Of equal components, z wins over y, and y over x.
fn cube(b: &mut Builder<'_, '_>) -> Option<Id> {
    let direction = b.edit.get::<ops::AnyExtInst>(b.inst)?.arguments.get(0)?;
    let [x, y, z] = [0, 1, 2].map(|index| b.component(direction, index));
    let (float, zero) = (b.edit.type_of(x), b.edit.float_constant(0.0));
    let [size_x, size_y, size_z] = [x, y, z].map(|it| b.glsl(Glsl::FAbs, float, [it]));
    let is_negative = [x, y, z].map(|it| b.test(Op::FOrdLessThan, it, zero));
    let size_xy = b.glsl(Glsl::FMax, float, [size_x, size_y]);
    let is_z = b.test(Op::FOrdGreaterThanEqual, size_z, size_xy);
    let is_y = b.test(Op::FOrdGreaterThanEqual, size_y, size_x);
    // Takes a value for each of +x, -x, +y, -y, +z and -z.
    let by_face = |b: &mut Builder<'_, '_>, faces: [Id; 6]| {
        let [x, y, z] =
            [0, 1, 2].map(|axis| b.choose(is_negative[axis], faces[2 * axis + 1], faces[2 * axis]));
        let not_z = b.choose(is_y, y, x);
        b.choose(is_z, z, not_z)
    };
    if b.edit.get::<amd::CubeFaceIndexAMD>(b.inst).is_some() {
        let indices = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0].map(|it| b.edit.float_constant(it));
        return Some(by_face(b, indices));
    }
    let [minus_x, minus_y, minus_z] = [x, y, z].map(|it| b.alike(Op::FNegate, [it]));
    let major = b.glsl(Glsl::FMax, float, [size_xy, size_z]);
    let (side, half) = (
        b.alike(Op::FAdd, [major, major]),
        b.edit.float_constant(0.5),
    );
    let s = [minus_z, z, x, x, x, minus_x];
    let t = [minus_y, minus_y, z, minus_z, minus_y, minus_y];
    let coordinates = [s, t].map(|faces| {
        let along = by_face(b, faces);
        let scaled = b.alike(Op::FDiv, [along, side]);
        b.alike(Op::FAdd, [scaled, half])
    });
    Some(b.op(Op::CompositeConstruct, b.result_type(), coordinates))
}
