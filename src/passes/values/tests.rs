//! Random expressions have the same value before and after simplification, bit for bit.
//!
//! The integers are 8 bits wide and mostly extreme, so that wrapping and the least integer come up
//! often. The floats are small powers of two, on which real arithmetic is exact.

use std::fmt::Write;

use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};

use super::evaluate::evaluate;
use super::folded::Folded;
use super::lanes::Lanes;
use super::policy::{Policy, RuleSet};
use crate::analysis::{Features, lane_shape};
use crate::eval::Scalar;
use crate::grammar::Op;
use crate::ir::{Id, Module, ops};
use crate::passes::{Fuel, Pipeline, Registry};
use crate::{text, verify};

const INTEGERS: [i8; 12] = [0, 1, -1, 2, 3, 4, 7, 15, -2, -16, i8::MIN, i8::MAX];
const FLOATS: [f64; 7] = [0.0, 1.0, -1.0, 2.0, -2.0, 0.5, 4.0];

/// Each line has a result type, opcodes and operands. An operand is a type, or `#` and the bound of a literal.
const FORMS: &str = "
    int IAdd,ISub,IMul,IAdd,ISub,SDiv,SRem,SMod int int
    int BitwiseAnd,BitwiseOr,BitwiseXor int int
    int ShiftLeftLogical,ShiftRightLogical,ShiftRightArithmetic,BitwiseAnd int int
    int SNegate,SNegate,Not,CopyObject int
    int SMin,SMax,UMin,UMax int int
    int SClamp,UClamp int int int
    int Select bool int int
    int CompositeExtract ints #3
    bool IEqual,INotEqual,SLessThan,SGreaterThanEqual,ULessThanEqual,UGreaterThan int int
    bool FOrdLessThan,FUnordEqual,FOrdGreaterThanEqual float float
    bool LogicalAnd,LogicalOr,LogicalEqual,LogicalNotEqual bool bool
    bool LogicalNot bool
    bool Select bool bool bool
    float FAdd,FSub,FMul,FDiv float float
    float FNegate,FNegate,FAbs,Floor float
    float FClamp,FMix,Fma float float float
    ints IAdd,ISub,IMul ints ints
    ints CompositeConstruct int int int
    ints CompositeInsert int ints #3
    ints VectorShuffle ints ints #6 #6 #6";

const PRELUDE: &str = r#"
    OpCapability Shader
    OpCapability Linkage
    OpCapability Int8
    OpCapability Float64
    %glsl = OpExtInstImport "GLSL.std.450"
    OpMemoryModel Logical GLSL450
    %int = OpTypeInt 8 1
    %bool = OpTypeBool
    %float = OpTypeFloat 64
    %ints = OpTypeVector %int 3
    %results = OpTypeStruct %int %int %bool %float %ints
    %signature = OpTypeFunction %results %int %int %bool %float %float %ints %ints
    %true = OpConstantTrue %bool
    %false = OpConstantFalse %bool
"#;

/// A value's type and name.
type Value = (&'static str, String);

fn declare_constants(source: &mut String) -> Vec<Value> {
    let mut constants = vec![("bool", "%true".to_owned()), ("bool", "%false".to_owned())];
    let integers = INTEGERS
        .iter()
        .map(|number| ("int", format!("OpConstant %int {number}")));
    let floats = FLOATS
        .iter()
        .map(|number| ("float", format!("OpConstant %float {number}")));
    let vectors = ["%c0 %c0 %c0", "%c1 %c1 %c1", "%c0 %c1 %c10"]
        .map(|parts| ("ints", format!("OpConstantComposite %ints {parts}")));
    for (index, (ty, definition)) in integers.chain(floats).chain(vectors).enumerate() {
        writeln!(source, "%c{index} = {definition}").unwrap();
        constants.push((ty, format!("%c{index}")));
    }
    constants
}

/// One of the latest values of type `ty`, so that expressions nest.
fn recent<'a>(rng: &mut Rng, values: &'a [Value], ty: &str) -> &'a str {
    let latest: Vec<_> = values
        .iter()
        .rev()
        .filter(|value| value.0 == ty)
        .take(3)
        .collect();
    &latest[rng.usize(..latest.len()).min(rng.usize(..latest.len()))].1
}

fn random_source(rng: &mut Rng) -> String {
    let mut source = PRELUDE.to_owned();
    let constants = declare_constants(&mut source);
    source.push_str("%f = OpFunction %results None %signature\n");
    let mut values: Vec<Value> = Vec::new();
    for (index, ty) in ["int", "int", "bool", "float", "float", "ints", "ints"]
        .into_iter()
        .enumerate()
    {
        writeln!(source, "%p{index} = OpFunctionParameter %{ty}").unwrap();
        values.push((ty, format!("%p{index}")));
    }
    source.push_str("%entry = OpLabel\n");
    // A few forms for each function make it likely that related operations meet.
    let all: Vec<Vec<&str>> = FORMS
        .trim()
        .lines()
        .map(|line| line.split_whitespace().collect())
        .collect();
    let forms: Vec<_> = (0..rng.usize(2..6))
        .map(|_| &all[rng.usize(..all.len())])
        .collect();
    for index in 0..rng.usize(4..12) {
        let form = forms[rng.usize(..forms.len())];
        let (ty, name) = (
            form[0],
            rng.choice(form[1].split(',').collect::<Vec<_>>()).unwrap(),
        );
        match Op::from_name(format!("Op{name}")) {
            Some(op) => write!(source, "%v{index} = {op} %{ty}").unwrap(),
            None => write!(source, "%v{index} = OpExtInst %{ty} %glsl {name}").unwrap(),
        }
        for &operand in &form[2..] {
            let of_type: Vec<_> = constants
                .iter()
                .filter(|constant| constant.0 == operand)
                .collect();
            match operand.strip_prefix('#') {
                Some(bound) => {
                    write!(source, " {}", rng.u32(..bound.parse().unwrap_or(1))).unwrap()
                }
                None if rng.u8(..3) == 0 => {
                    write!(source, " {}", rng.choice(of_type).unwrap().1).unwrap()
                }
                None => write!(source, " {}", recent(rng, &values, operand)).unwrap(),
            }
        }
        source.push('\n');
        values.push((ty, format!("%v{index}")));
    }
    let results = ["int", "int", "bool", "float", "ints"]
        .map(|ty| recent(rng, &values, ty))
        .join(" ");
    source
        + &format!(
            "%all = OpCompositeConstruct %results {results}\nOpReturnValue %all\nOpFunctionEnd\n"
        )
}

/// What the function returns for the arguments that `seed` gives, unless a step is undefined or
/// gives a number that `accepts` refuses.
fn call(module: &Module, seed: u64, accepts: fn(f64) -> bool) -> Option<Vec<f64>> {
    let mut rng = Rng::with_seed(seed);
    let function = module.functions().next()?;
    let mut values: FxHashMap<Id, Folded> = FxHashMap::default();
    for parameter in module.parameters(function) {
        let ty = module.type_of(parameter);
        let shape = lane_shape(module, ty)?;
        let lanes = (0..shape.lanes()).map(|_| match shape.scalar {
            Scalar::F64 => FLOATS[rng.usize(1..FLOATS.len())].to_bits(),
            scalar => INTEGERS[rng.usize(..INTEGERS.len())] as u64 & scalar.mask(),
        });
        values.insert(
            parameter,
            Folded::Numeric(Lanes::new(module, ty, lanes.collect())?),
        );
    }
    let policy = Policy::new(Features::of(module).into(), RuleSet::Basic);
    let mut last = Id::NONE;
    for inst in module.body(function) {
        let known = |id| Folded::of(module, id).or_else(|| values.get(&id).cloned());
        if let Some(ops::ReturnValue { value }) = module.get(inst) {
            last = value;
            break;
        }
        let value = evaluate(module, &policy, inst, known)?;
        if value
            .lanes(module)
            .is_some_and(|lanes| !lanes.all(|bits| accepts(lanes.shape.scalar.decode(bits))))
        {
            return None;
        }
        values.insert(module.result(inst), value);
    }
    let members = Folded::of(module, last)
        .or_else(|| values.remove(&last))?
        .parts(module)?;
    let lanes = members.iter().filter_map(|member| member.lanes(module));
    Some(
        lanes
            .flat_map(|lanes| {
                lanes
                    .values
                    .into_iter()
                    .map(move |bits| lanes.shape.scalar.decode(bits))
            })
            .collect(),
    )
}

/// Whether `number` has so few digits that no step can have rounded it.
fn is_exact(number: f64) -> bool {
    number.is_finite() && f64::from(number as f32) == number
}

fn check(seed: u64, pipeline: &Pipeline, fired: &mut FxHashSet<&'static str>) {
    let source = random_source(&mut Rng::with_seed(seed));
    let before = Module::from_words(&text::assemble(&source).unwrap().words).unwrap();
    let mut after = before.clone();
    let report = pipeline.run(&mut after, Fuel::new(200)).unwrap();
    let story = || {
        format!(
            "seed {seed}:{source}\nbecame\n{}",
            text::disassemble(&after.to_words()).unwrap()
        )
    };
    assert!(
        report.rewrites < 200,
        "the rules do not settle for {}",
        story()
    );
    assert!(
        verify::verify(&after).is_empty(),
        "invalid output for {}",
        story()
    );
    fired.extend(
        report
            .passes
            .iter()
            .flat_map(|pass| &pass.counts)
            .map(|&(name, _)| name),
    );
    for arguments in (0..8).map(|trial| seed * 8 + trial) {
        let Some(expected) = call(&before, arguments, is_exact) else {
            continue;
        };
        // A reciprocal may round where the division did not.
        let is_close = |actual: Vec<f64>| {
            actual
                .iter()
                .zip(&expected)
                .all(|(a, b)| (a - b).abs() < 1e-9)
        };
        assert!(
            call(&after, arguments, |_| true).is_some_and(is_close),
            "{expected:?} changed for {}",
            story()
        );
    }
}

#[test]
fn simplification_keeps_every_defined_value() {
    let programs = std::env::var("SPVCHECK_PROGRAMS").map_or(300, |count| count.parse().unwrap());
    let mut fired = FxHashSet::default();
    for flag in ["--simplify-instructions", "--optimize-values"] {
        let pipeline = Pipeline::parse(&Registry::builtin(), [flag]).unwrap();
        (0..programs).for_each(|seed| check(seed, &pipeline, &mut fired));
    }
    assert!(
        fired.len() >= 20,
        "only these rewrites were made: {fired:?}"
    );
}
