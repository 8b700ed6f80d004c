//! Where the scalars of an interface variable lie, in the order that its type declares them.

use super::layout::{Form, Layout, MatrixLayout, Space};
use super::{Lowering, Request, Result};
use crate::grammar::StorageClass;
use crate::interp::error::Error;
use crate::interp::place::{Address, Places};
use crate::interp::program::Port;
use crate::interp::value::Number;
use crate::ir::{Id, Type, ops};

/// The components of a texel.
const TEXEL_LEN: usize = 4;

/// One scalar of a variable.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Component {
    pub address: Address,
    pub ty: Number,
}

#[derive(Clone, Debug)]
pub(crate) struct Contents {
    pub kind: ContentsKind,
    pub fixed: Vec<Component>,
    /// The first element of the runtime array at its end, and the distance to the next.
    pub element: Vec<Component>,
    pub stride: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ContentsKind {
    /// A ray's payload is both.
    Ports {
        input: bool,
        output: bool,
    },
    Buffer,
    /// Its leaves are those of one texel, at the image's own address.
    Image,
}

impl Contents {
    fn new(kind: ContentsKind, fixed: Vec<Component>) -> Self {
        Self {
            kind,
            fixed,
            element: Vec::new(),
            stride: 0,
        }
    }

    /// Every leaf. A runtime array has no end.
    pub fn leaves(&self) -> impl Iterator<Item = Component> {
        let element = move |index: u64| {
            self.element.iter().map(move |&leaf| Component {
                address: leaf
                    .address
                    .advance(index.saturating_mul(self.stride) as i64),
                ..leaf
            })
        };
        let indices = 0..if self.element.is_empty() { 0 } else { u64::MAX };
        self.fixed.iter().copied().chain(indices.flat_map(element))
    }

    /// How long its runtime array is if it has `scalars` in all.
    pub fn length_for(&self, scalars: usize) -> usize {
        (scalars.saturating_sub(self.fixed.len())).div_ceil(self.element.len().max(1))
    }
}

/// The contents of each of `variables`, which are distinct.
pub(crate) fn contents(
    request: Request<'_>,
    places: &mut Places,
    variables: &[Id],
) -> Result<Vec<Result<Contents>>> {
    let mut lowering = Lowering::begin(request, places)?;
    Ok(variables.iter().map(|&id| lowering.contents(id)).collect())
}

impl Lowering<'_> {
    fn contents(&mut self, id: Id) -> Result<Contents> {
        let known = [self.program.inputs.len(), self.program.outputs.len()];
        let pointer = self.value(id)?;
        let (inputs, outputs) = (
            &self.program.inputs[known[0]..],
            &self.program.outputs[known[1]..],
        );
        let (input, output) = (!inputs.is_empty(), !outputs.is_empty());
        if input || output {
            let ports = if input { inputs } else { outputs }.iter();
            let leaves = ports.map(|&Port { address, ty, .. }| Component { address, ty });
            let kind = ContentsKind::Ports { input, output };
            return Ok(Contents::new(kind, leaves.collect()));
        }
        let variable: ops::AnyVariable = self.expect(self.module.get_def(id))?;
        let start = Address(self.expect(self.known(&pointer))?);
        if let Some(ty) = self.texel_type(id) {
            let leaves = vec![Component { address: start, ty }; TEXEL_LEN];
            return Ok(Contents::new(ContentsKind::Image, leaves));
        }
        let is_buffer = variable.storage_class != StorageClass::Workgroup
            && self.space(variable.storage_class)?.0 == Space::Explicit;
        match self.data_type(variable, &pointer.ty)? {
            Some(ty) if is_buffer => self.buffer_contents(&ty, start),
            _ => Err(Error::unsupported("a variable that only the shader sees")),
        }
    }

    fn texel_type(&self, variable: Id) -> Option<Number> {
        let image = match self.module.ty(self.module.block_type(variable)) {
            Type::SampledImage { image } => image,
            _ => self.module.block_type(variable),
        };
        let image: ops::TypeImage = self.module.get_def(image)?;
        self.ty(image.sampled_type).ok()?.number()
    }

    fn buffer_contents(&self, ty: &Layout, start: Address) -> Result<Contents> {
        let plain = MatrixLayout::default();
        let mut contents = Contents::new(ContentsKind::Buffer, self.leaves_at(ty, plain, start)?);
        let (last, (offset, matrix)) = match &ty.form {
            Form::Struct(members) if let Some(last) = members.last() => {
                (&*last.ty, Space::Explicit.offset(last))
            }
            _ => (ty, (0, plain)),
        };
        if let Some(array) = last.sequence().filter(|array| array.count == 0) {
            let (stride, matrix) = Space::Explicit.stride(array, matrix);
            contents.element =
                self.leaves_at(&array.element, matrix, start.advance(offset as i64))?;
            contents.stride = stride;
        }
        Ok(contents)
    }

    fn leaves_at(
        &self,
        ty: &Layout,
        matrix: MatrixLayout,
        start: Address,
    ) -> Result<Vec<Component>> {
        self.reserve(ty.nodes)?;
        let mut leaves = Vec::new();
        Space::Explicit.visit_leaves(ty, matrix, 0, &mut |form, at| {
            let address = start.advance(at as i64);
            match *form {
                Form::Number(ty) => leaves.push(Component { address, ty }),
                Form::Pointer { .. } => leaves.push(Component {
                    address,
                    ty: Number::ADDRESS,
                }),
                _ => {}
            }
        });
        Ok(leaves)
    }
}
