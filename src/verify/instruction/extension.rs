//! Ray tracing, ray queries, mesh shading, geometry streams and cooperative matrices.

use crate::grammar::Op;
use crate::ir::ops;
use crate::verify::check::Check;
use crate::verify::error::Checked;
use crate::verify::want::*;

const SCENE: Want = Want::Declared(Op::TypeAccelerationStructureKHR);
const QUERY: Want = Want::PointerTo(Op::TypeRayQueryKHR);
const MATRIX: Want = Want::Declared(Op::TypeCooperativeMatrixKHR);
const MATRIX_NV: Want = Want::Declared(Op::TypeCooperativeMatrixNV);
const POINTER: Want = Want::Pointer;

pub(super) fn signature(op: Op) -> Option<Signature> {
    Some(match op {
        Op::EmitStreamVertex | Op::EndStreamPrimitive => (ANY, &[INT]),
        Op::TraceRayKHR => (
            ANY,
            &[
                SCENE, INT32, INT32, INT32, INT32, INT32, VEC3, FLOAT32, VEC3, FLOAT32, POINTER,
            ],
        ),
        Op::ExecuteCallableKHR => (ANY, &[UINT32, POINTER]),
        Op::ReportIntersectionKHR => (BOOL, &[FLOAT32, UINT32]),
        Op::RayQueryInitializeKHR => (
            ANY,
            &[QUERY, SCENE, INT32, INT32, VEC3, FLOAT32, VEC3, FLOAT32],
        ),
        Op::RayQueryTerminateKHR | Op::RayQueryConfirmIntersectionKHR => (ANY, &[QUERY]),
        Op::RayQueryGenerateIntersectionKHR => (ANY, &[QUERY, FLOAT32]),
        Op::RayQueryProceedKHR | Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR => {
            (BOOL, &[QUERY])
        }
        Op::RayQueryGetIntersectionFrontFaceKHR => (BOOL, &[QUERY, INT32]),
        Op::RayQueryGetIntersectionTKHR | Op::RayQueryGetRayTMinKHR => (FLOAT32, &[QUERY, INT32]),
        Op::RayQueryGetIntersectionTypeKHR
        | Op::RayQueryGetIntersectionInstanceCustomIndexKHR
        | Op::RayQueryGetIntersectionInstanceIdKHR
        | Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR
        | Op::RayQueryGetIntersectionGeometryIndexKHR
        | Op::RayQueryGetIntersectionPrimitiveIndexKHR
        | Op::RayQueryGetRayFlagsKHR => (INT32, &[QUERY, INT32]),
        Op::RayQueryGetIntersectionObjectRayDirectionKHR
        | Op::RayQueryGetIntersectionObjectRayOriginKHR
        | Op::RayQueryGetWorldRayDirectionKHR
        | Op::RayQueryGetWorldRayOriginKHR => (VEC3, &[QUERY, INT32]),
        Op::RayQueryGetIntersectionBarycentricsKHR => (VEC2, &[QUERY, INT32]),
        Op::RayQueryGetIntersectionObjectToWorldKHR
        | Op::RayQueryGetIntersectionWorldToObjectKHR => {
            (Want::Declared(Op::TypeMatrix), &[QUERY, INT32])
        }
        Op::EmitMeshTasksEXT => (ANY, &[UINT32, UINT32, UINT32, POINTER]),
        Op::SetMeshOutputsEXT => (ANY, &[UINT32, UINT32]),
        Op::AssumeTrueKHR => (ANY, &[BOOL]),
        Op::ExpectKHR => (PLAIN, &[SAME, SAME]),
        Op::IsHelperInvocationEXT => (BOOL, &[]),
        Op::ReadClockKHR => (UINTS, &[INT32]),
        Op::CooperativeMatrixLoadKHR => (MATRIX, &[POINTER, INT32, INT]),
        Op::CooperativeMatrixStoreKHR => (ANY, &[POINTER, MATRIX, INT32, INT]),
        Op::CooperativeMatrixMulAddKHR => (MATRIX, &[MATRIX, MATRIX, MATRIX]),
        Op::CooperativeMatrixLoadNV => (MATRIX_NV, &[POINTER, INT, BOOL]),
        Op::CooperativeMatrixStoreNV => (ANY, &[POINTER, MATRIX_NV, INT, BOOL]),
        Op::CooperativeMatrixMulAddNV => (MATRIX_NV, &[MATRIX_NV, MATRIX_NV, MATRIX_NV]),
        _ => return None,
    })
}

/// The rules that a signature cannot state.
pub(super) fn check(c: &Check<'_>) -> Checked {
    match c.op {
        Op::EmitStreamVertex => c.constant(c.view::<ops::EmitStreamVertex>()?.stream),
        Op::EndStreamPrimitive => c.constant(c.view::<ops::EndStreamPrimitive>()?.stream),
        Op::TraceRayKHR => c.defined_by(c.view::<ops::TraceRayKHR>()?.payload, Op::Variable),
        Op::ExecuteCallableKHR => {
            let call: ops::ExecuteCallableKHR = c.view()?;
            c.defined_by(call.callable_data, Op::Variable)
        }
        _ => Ok(()),
    }
}
