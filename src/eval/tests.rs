//! Results worked out from the SPIR-V and GLSL.std.450 specifications.

use super::Scalar::{Bool, F16, F32, F64, I8, I16, I32, I64};
use super::{Kernel, Scalar, Shape};
use crate::grammar::{Glsl, Op};

const INT_MIN: i64 = i32::MIN as i64;

/// The lanes of the result, or `None` if it is undefined.
fn run(kernel: Option<Kernel>, operands: &[&[u64]], lanes: usize) -> Option<Vec<u64>> {
    let mut out = vec![0; lanes];
    kernel
        .expect("the operation resolves")
        .apply(operands, &mut out)
        .then_some(out)
}

fn int(op: Op, scalar: Scalar, operands: &[i64]) -> Option<i64> {
    let shape = Shape::scalar(scalar);
    let lanes: Vec<u64> = operands.iter().map(|&a| a as u64 & scalar.mask()).collect();
    let kernel = super::core(op, shape, &vec![shape; lanes.len()]);
    run(kernel, &lanes.chunks(1).collect::<Vec<_>>(), 1).map(|out| scalar.signed(out[0]))
}

fn convert(op: Op, from: Scalar, to: Scalar, bits: u64) -> Option<u64> {
    run(
        super::core(op, Shape::scalar(to), &[Shape::scalar(from)]),
        &[&[bits]],
        1,
    )
    .map(|out| out[0])
}

/// Applies an operation to 32-bit floats. Each operand, and the result, has `rows` rows at most.
fn floats(
    resolve: impl Fn(Shape, &[Shape]) -> Option<Kernel>,
    rows: usize,
    operands: &[&[f32]],
    lanes: usize,
) -> Option<Vec<f32>> {
    let shape =
        |lanes: usize| Shape::matrix(F32, lanes.min(rows) as u8, lanes.div_ceil(rows) as u8);
    let shapes: Vec<Shape> = operands.iter().map(|a| shape(a.len())).collect();
    let bits: Vec<Vec<u64>> = operands
        .iter()
        .map(|a| a.iter().map(|x| x.to_bits().into()).collect())
        .collect();
    let out = run(
        resolve(shape(lanes), &shapes),
        &bits.iter().map(Vec::as_slice).collect::<Vec<_>>(),
        lanes,
    )?;
    Some(
        out.iter()
            .map(|&bits| f32::from_bits(bits as u32))
            .collect(),
    )
}

#[track_caller]
fn assert_core(op: Op, rows: usize, operands: &[&[f32]], expected: &[f32]) {
    let actual = floats(|r, a| super::core(op, r, a), rows, operands, expected.len());
    assert_eq!(actual.as_deref(), Some(expected));
}

#[track_caller]
fn assert_glsl(op: Glsl, rows: usize, operands: &[&[f32]], expected: &[f32]) {
    let actual = floats(|r, a| super::glsl(op, r, a), rows, operands, expected.len());
    assert_eq!(actual.as_deref(), Some(expected));
}

#[test]
fn integers_wrap_at_their_width() {
    assert_eq!(int(Op::IAdd, I8, &[127, 1]), Some(-128));
    assert_eq!(int(Op::IMul, I16, &[300, 300]), Some(24464));
    assert_eq!(int(Op::SNegate, I32, &[INT_MIN]), Some(INT_MIN));
    assert_eq!(int(Op::ISub, I64, &[i64::MIN, 1]), Some(i64::MAX));
}

#[test]
fn remainders_take_the_sign_of_the_right_operand() {
    assert_eq!(int(Op::SDiv, I32, &[-7, 2]), Some(-3));
    assert_eq!(int(Op::SRem, I32, &[-7, 3]), Some(-1));
    assert_eq!(int(Op::SMod, I32, &[-7, 3]), Some(2));
    assert_eq!(int(Op::SMod, I32, &[7, -3]), Some(-2));
    assert_eq!(int(Op::UMod, I8, &[-7, 10]), Some(9));
    assert_core(Op::FRem, 1, &[&[-7.5], &[2.0]], &[-1.5]);
    assert_core(Op::FMod, 1, &[&[-7.5], &[2.0]], &[0.5]);
}

#[test]
fn undefined_results_are_reported() {
    for op in [Op::SDiv, Op::SRem, Op::SMod] {
        assert_eq!(int(op, I32, &[1, 0]), None);
        assert_eq!(int(op, I32, &[INT_MIN, -1]), None);
        assert_eq!(int(op, I64, &[i64::MIN, -1]), None);
    }
    assert_eq!(int(Op::ShiftLeftLogical, I32, &[1, 32]), None);
    assert_eq!(int(Op::BitFieldUExtract, I32, &[1, 30, 3]), None);
    assert_eq!(
        convert(Op::ConvertFToS, F32, I32, F32.encode(2147483648.0)),
        None
    );
    assert_eq!(convert(Op::ConvertFToU, F32, I32, F32.encode(-1.0)), None);
    for (op, x) in [
        (Glsl::Sqrt, -1.0),
        (Glsl::Log, 0.0),
        (Glsl::Asin, 1.5),
        (Glsl::Normalize, 0.0),
    ] {
        assert_eq!(floats(|r, a| super::glsl(op, r, a), 1, &[&[x]], 1), None);
    }
}

#[test]
fn shifts_and_bit_fields() {
    assert_eq!(int(Op::ShiftRightArithmetic, I16, &[-8, 2]), Some(-2));
    assert_eq!(int(Op::ShiftRightLogical, I16, &[-8, 2]), Some(0x3ffe));
    assert_eq!(int(Op::BitReverse, I8, &[0b0110]), Some(0b0110_0000));
    assert_eq!(int(Op::BitFieldSExtract, I32, &[0xe0, 4, 4]), Some(-2));
    assert_eq!(int(Op::BitFieldUExtract, I32, &[0xe0, 4, 4]), Some(14));
    assert_eq!(int(Op::BitFieldSExtract, I64, &[-1, 64, 0]), Some(0));
    assert_eq!(
        int(Op::BitFieldInsert, I32, &[0xfff, 0x15, 4, 4]),
        Some(0xf5f)
    );
}

#[test]
fn bit_searches_give_minus_one_for_no_bit() {
    let word = Shape::scalar(I32);
    let find =
        |op, a| run(super::glsl(op, word, &[word]), &[&[a]], 1).map(|out| I32.signed(out[0]));
    assert_eq!(find(Glsl::FindILsb, 0b1100), Some(2));
    assert_eq!(find(Glsl::FindUMsb, 0), Some(-1));
    assert_eq!(find(Glsl::FindSMsb, 0xffff_ffff), Some(-1));
    assert_eq!(find(Glsl::FindSMsb, 0xffff_fff0), Some(3));
}

#[test]
fn wide_results_fill_both_members() {
    let word = Shape::scalar(I32);
    let both = |op, a, b| run(super::core(op, word, &[word; 2]), &[&[a], &[b]], 2);
    assert_eq!(both(Op::IAddCarry, 0xffff_ffff, 2), Some(vec![1, 1]));
    assert_eq!(both(Op::ISubBorrow, 1, 2), Some(vec![0xffff_ffff, 1]));
    assert_eq!(
        both(Op::UMulExtended, 0xffff_ffff, 2),
        Some(vec![0xffff_fffe, 1])
    );
    assert_eq!(
        both(Op::SMulExtended, 0xffff_ffff, 2),
        Some(vec![0xffff_fffe, 0xffff_ffff])
    );
    assert_eq!(int(Op::SDot, I32, &[0x02ff, 0x0304]), Some(2));
    assert_eq!(
        int(Op::SDotAccSat, I32, &[2, 3, i32::MAX.into()]),
        Some(i32::MAX.into())
    );
    let float = Shape::scalar(F32);
    let split = |op, a| run(super::glsl(op, float, &[float]), &[&[F32.encode(a)]], 2);
    assert_eq!(
        split(Glsl::ModfStruct, -2.5),
        Some(vec![F32.encode(-0.5), F32.encode(-2.0)])
    );
    assert_eq!(
        split(Glsl::FrexpStruct, 0.125),
        Some(vec![F32.encode(0.5), 0xffff_fffe])
    );
}

#[test]
fn conversions_round_once() {
    let just_above_a_tie = F64.encode(1.0 + 1.0 / 2048.0) + 1;
    assert_eq!(
        convert(Op::FConvert, F64, F16, just_above_a_tie),
        Some(0x3c01)
    );
    assert_eq!(
        convert(Op::FConvert, F64, F16, just_above_a_tie - 1),
        Some(0x3c00)
    );
    assert_eq!(
        convert(Op::ConvertUToF, I64, F32, (1 << 60) + (1 << 36) + 1),
        Some(0x5d80_0001)
    );
    assert_eq!(
        convert(Op::ConvertFToU, F32, I32, F32.encode(-0.5)),
        Some(0)
    );
    assert_eq!(
        convert(Op::ConvertSToF, I8, F32, 0xff),
        Some(F32.encode(-1.0))
    );
    assert_eq!(convert(Op::SConvert, I8, I32, 0x80), Some(0xffff_ff80));
    assert_eq!(convert(Op::UConvert, I32, I8, 0x1234), Some(0x34));
    assert_core(
        Op::QuantizeToF16,
        3,
        &[&[1e5, 1e-6, 0.5]],
        &[f32::INFINITY, 0.0, 0.5],
    );
}

#[test]
fn bitcasts_put_low_lanes_in_low_bits() {
    let (halves, word) = (Shape::vector(I16, 2), Shape::scalar(I32));
    assert_eq!(
        run(super::core(Op::Bitcast, word, &[halves]), &[&[1, 2]], 1),
        Some(vec![0x2_0001])
    );
    assert_eq!(
        run(super::core(Op::Bitcast, halves, &[word]), &[&[0x2_0001]], 2),
        Some(vec![1, 2])
    );
}

#[test]
fn only_unordered_comparisons_hold_for_nan() {
    let compare = |op| {
        let kernel = super::core(op, Shape::scalar(Bool), &[Shape::scalar(F32); 2]);
        run(kernel, &[&[F32.encode(f64::NAN)], &[0]], 1)
    };
    assert_eq!(compare(Op::FOrdNotEqual), Some(vec![0]));
    assert_eq!(compare(Op::FUnordLessThan), Some(vec![1]));
    assert_glsl(Glsl::NMin, 1, &[&[f32::NAN], &[2.0]], &[2.0]);
}

#[test]
fn matrices_are_stored_by_column() {
    let matrix: &[f32] = &[1.0, 2.0, 3.0, 4.0];
    assert_core(
        Op::MatrixTimesVector,
        2,
        &[matrix, &[1.0, 10.0]],
        &[31.0, 42.0],
    );
    assert_core(
        Op::VectorTimesMatrix,
        2,
        &[&[1.0, 10.0], matrix],
        &[21.0, 43.0],
    );
    assert_core(
        Op::MatrixTimesMatrix,
        2,
        &[matrix, matrix],
        &[7.0, 10.0, 15.0, 22.0],
    );
    assert_core(
        Op::OuterProduct,
        2,
        &[&[1.0, 2.0], &[3.0, 5.0]],
        &[3.0, 6.0, 5.0, 10.0],
    );
    assert_core(
        Op::Transpose,
        2,
        &[&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]],
        &[1.0, 3.0, 5.0, 2.0, 4.0, 6.0],
    );
    assert_glsl(Glsl::MatrixInverse, 2, &[matrix], &[-2.0, 1.0, 1.5, -0.5]);
    assert_glsl(
        Glsl::Determinant,
        3,
        &[&[2.0, 0.0, 1.0, 1.0, 3.0, 2.0, 1.0, 1.0, 4.0]],
        &[18.0],
    );
}

#[test]
fn sums_round_every_step() {
    assert_core(
        Op::Dot,
        3,
        &[&[16777216.0, 1.0, 1.0], &[1.0; 3]],
        &[16777216.0],
    );
}

#[test]
fn geometry_and_interpolation() {
    assert_glsl(Glsl::Distance, 2, &[&[4.0, 6.0], &[1.0, 2.0]], &[5.0]);
    assert_glsl(Glsl::Normalize, 2, &[&[3.0, 4.0]], &[0.6, 0.8]);
    assert_glsl(
        Glsl::Cross,
        3,
        &[&[1.0, 2.0, 3.0], &[4.0, 5.0, 6.0]],
        &[-3.0, 6.0, -3.0],
    );
    assert_glsl(Glsl::Reflect, 2, &[&[1.0, -1.0], &[0.0, 1.0]], &[1.0, 1.0]);
    assert_glsl(
        Glsl::Refract,
        2,
        &[&[0.0, -1.0], &[0.0, 1.0], &[0.5]],
        &[0.0, -1.0],
    );
    assert_glsl(
        Glsl::Refract,
        2,
        &[&[1.0, 0.0], &[0.0, 1.0], &[2.0]],
        &[0.0, 0.0],
    );
    assert_glsl(Glsl::FaceForward, 1, &[&[2.0], &[1.0], &[1.0]], &[-2.0]);
    assert_glsl(Glsl::SmoothStep, 1, &[&[0.0], &[4.0], &[1.0]], &[0.15625]);
    assert_glsl(Glsl::FMix, 1, &[&[2.0], &[6.0], &[0.25]], &[3.0]);
    assert_glsl(Glsl::RoundEven, 2, &[&[2.5, 3.5]], &[2.0, 4.0]);
    assert_glsl(Glsl::Pow, 1, &[&[3.0], &[4.0]], &[81.0]);
}

#[test]
fn packing_puts_the_first_component_lowest() {
    let (vec4, word) = (Shape::vector(F32, 4), Shape::scalar(I32));
    let lanes = [0.0, 1.0, -1.0, 2.0].map(|x| F32.encode(x));
    let pack = |op| run(super::glsl(op, word, &[vec4]), &[&lanes], 1);
    assert_eq!(pack(Glsl::PackUnorm4x8), Some(vec![0xff00_ff00]));
    assert_eq!(pack(Glsl::PackSnorm4x8), Some(vec![0x7f81_7f00]));
    let unpack = |op, a| run(super::glsl(op, Shape::vector(F32, 2), &[word]), &[&[a]], 2);
    assert_eq!(
        unpack(Glsl::UnpackSnorm2x16, 0x8000_7fff),
        Some(lanes[1..3].to_vec())
    );
    assert_eq!(
        unpack(Glsl::UnpackHalf2x16, 0xbc00_3c00),
        Some(lanes[1..3].to_vec())
    );
}

#[test]
fn no_operand_makes_a_kernel_panic() {
    let scalars = [Bool, I8, I16, I32, I64, F16, F32, F64];
    let mut rng = fastrand::Rng::with_seed(1);
    let mut resolved = 0;
    for _ in 0..100_000 {
        let shape = |rng: &mut fastrand::Rng| {
            Shape::matrix(scalars[rng.usize(..8)], rng.u8(..5), rng.u8(1..3))
        };
        let (result, operand) = (shape(&mut rng), shape(&mut rng));
        let shapes = vec![
            Shape {
                scalar: operand.scalar,
                ..result
            };
            rng.usize(1..5)
        ];
        let kernel = match rng.bool() {
            true => super::core(Op(rng.u16(109..206)), result, &shapes),
            false => super::glsl(Glsl(rng.u32(..82)), result, &shapes),
        };
        let Some(kernel) = kernel else { continue };
        let edges = [
            0,
            1,
            operand.scalar.mask(),
            operand.scalar.sign_bit(),
            rng.u64(..) & operand.scalar.mask(),
        ];
        let lanes: Vec<u64> = (0..4 * result.lanes())
            .map(|_| edges[rng.usize(..edges.len())])
            .collect();
        kernel.apply(
            &lanes.chunks(result.lanes().max(1)).collect::<Vec<_>>(),
            &mut vec![0; result.lanes()],
        );
        resolved += 1;
    }
    assert!(resolved > 1000, "only {resolved} operations resolved");
}
