//! The constants of the modules, which make good inputs.

use crate::analysis::{ScalarKind, TypeShape};
use crate::eval::Scalar;
use crate::grammar::Op;
use crate::ir::{Id, Module, Section, ops};

/// The scalar constants of the modules, without the tiny ones that other styles draw all the time.
#[derive(Debug, Default)]
pub(in crate::equiv) struct Constants {
    pub integers: Vec<i64>,
    pub floats: Vec<f64>,
}

impl Constants {
    pub fn of(modules: [&Module; 2]) -> Self {
        let mut all = Self::default();
        for module in modules {
            for inst in module
                .section(Section::Globals)
                .filter(|&inst| module.op(inst) == Op::Constant)
            {
                let id = module.result(inst);
                module
                    .constant_bits(id)
                    .into_iter()
                    .for_each(|bits| all.add(module, id, bits));
            }
            for block in module
                .functions()
                .flat_map(|function| module.blocks(function))
            {
                let terminator = module.terminator(block);
                if let Some(ops::Switch { selector, .. }) = module.get(terminator) {
                    module
                        .switch_cases(terminator)
                        .for_each(|(bits, _)| all.add(module, selector, bits));
                }
            }
        }
        all.integers.retain(|value| !(0..4).contains(value));
        all.floats
            .retain(|value| ![0.0, 0.5, 1.0, 2.0].contains(value));
        all.integers.sort_unstable();
        all.integers.dedup();
        all.floats.sort_unstable_by(f64::total_cmp);
        all.floats.dedup();
        all
    }

    /// Adds the number that has these bits and the type of `like`.
    fn add(&mut self, module: &Module, like: Id, bits: u64) {
        let shape = TypeShape::of_value(module, like);
        match shape.kind {
            ScalarKind::Int => self
                .integers
                .extend(Scalar::int(shape.width).map(|ty| ty.signed(bits))),
            ScalarKind::Float => self
                .floats
                .extend(Scalar::float(shape.width).map(|ty| ty.decode(bits))),
            _ => {}
        }
    }
}
