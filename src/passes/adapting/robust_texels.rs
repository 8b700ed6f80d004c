//! Clamping the coordinates of a texel pointer to the size of its image.

use crate::analysis::TypeShape;
use crate::grammar::{Capability, Dim, Glsl, Op};
use crate::ir::{At, Editor, Id, Inst, Operand, ops};
use crate::passes::Rewrite;

pub(super) const CLAMP_TEXEL: Rewrite = Rewrite::new(
    "clamp-texel",
    "clamps the coordinates and the sample of a texel pointer",
);

const CUBE_FACES: u64 = 6;

pub(super) fn clamp(edit: &mut Editor<'_>, inst: Inst) -> Option<()> {
    let ops::ImageTexelPointer {
        image: pointer,
        coordinate,
        sample,
    } = edit.get(inst)?;
    let (at, image_type) = (At::Before(inst), edit.pointee(pointer)?);
    let declared: ops::TypeImage = edit.get_def(image_type)?;
    edit.add_capability(Capability::ImageQuery);
    let image = edit.add_value(at, Op::Load, image_type, [pointer]);
    edit.copy_non_uniform(pointer, image);
    let ty = edit.type_of(coordinate);
    let size = match declared.dim {
        Dim::Cube => cube_size(edit, at, image, ty, declared.arrayed != 0),
        _ => edit.add_value(at, Op::ImageQuerySize, ty, [image]),
    };
    let coordinate = clamp_below(edit, at, coordinate, size);
    edit.set(inst, ops::ImageTexelPointer::coordinate, coordinate);
    if declared.ms != 0 {
        let samples = edit.add_value(at, Op::ImageQuerySamples, edit.type_of(sample), [image]);
        let sample = clamp_below(edit, at, sample, samples);
        edit.set(inst, ops::ImageTexelPointer::sample, sample);
    }
    Some(())
}

/// The third coordinate of a cube counts faces, while its size counts whole cubes, or has no third.
fn cube_size(edit: &mut Editor<'_>, at: At, image: Id, ty: Id, is_arrayed: bool) -> Id {
    let scalar = edit.scalar_type(ty);
    let faces = edit.constant(scalar, CUBE_FACES);
    if !is_arrayed {
        let pair = edit.vector_type(scalar, 2);
        let face = edit.add_value(at, Op::ImageQuerySize, pair, [image]);
        return edit.add_value(at, Op::CompositeConstruct, ty, [face, faces]);
    }
    let size = edit.add_value(at, Op::ImageQuerySize, ty, [image]);
    let cubes = edit.add_value(
        at,
        Op::CompositeExtract,
        scalar,
        [Operand::Id(size), 2.into()],
    );
    let layers = edit.add_value(at, Op::IMul, scalar, [cubes, faces]);
    edit.add_value(
        at,
        Op::CompositeInsert,
        ty,
        [Operand::Id(layers), size.into(), 2.into()],
    )
}

fn clamp_below(edit: &mut Editor<'_>, at: At, value: Id, size: Id) -> Id {
    let ty = edit.type_of(value);
    let shape = TypeShape::of(edit, ty);
    let mut one = edit.constant(shape.component, 1);
    if let Some(count @ 2..) = shape.components.count() {
        one = edit.composite_constant(ty, vec![one; count as usize]);
    }
    let (zero, last) = (edit.null(ty), edit.add_value(at, Op::ISub, ty, [size, one]));
    edit.add_glsl(at, Glsl::SClamp, ty, [value, zero, last])
}
