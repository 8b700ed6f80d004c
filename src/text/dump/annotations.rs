//! The annotations that follow ids in a dump, as in `13(float)`.

use rustc_hash::FxHashMap;

use crate::binary::decode_string;
use crate::grammar::{FPEncoding, Op};

#[derive(Default)]
pub(super) struct Annotations(FxHashMap<u32, Vec<u8>>);

impl Annotations {
    /// The annotation of `id`; empty if it has none.
    pub(super) fn get(&self, id: u32) -> &[u8] {
        self.0.get(&id).map_or(&[], Vec::as_slice)
    }

    /// Takes note of an instruction. `operands` are the words after the opcode.
    pub(super) fn record(&mut self, op: Op, operands: &[u32]) {
        let &[id, ref rest @ ..] = operands else {
            return;
        };
        let annotation = match op {
            Op::Name | Op::ExtInstImport => Some(decode_string(rest)),
            _ => self
                .describe_type(op, rest)
                .filter(|_| self.get(id).is_empty()),
        };
        self.0.extend(annotation.map(|annotation| (id, annotation)));
    }

    fn describe_type(&self, op: Op, operands: &[u32]) -> Option<Vec<u8>> {
        let name = match (op, operands) {
            (Op::TypeBool, _) => "bool",
            (Op::TypeStruct, _) => "struct",
            (Op::TypePointer | Op::TypeUntypedPointerKHR, _) => "ptr",
            (Op::TypeInt, [8, ..]) => "int8_t",
            (Op::TypeInt, [16, ..]) => "int16_t",
            (Op::TypeInt, [64, ..]) => "int64_t",
            (Op::TypeInt, _) => "int",
            (Op::TypeFloat, &[width, ref encoding @ ..]) => {
                match (width, encoding.first().copied().map(FPEncoding)) {
                    (_, Some(FPEncoding::BFloat16KHR)) => "bfloat16_t",
                    (_, Some(FPEncoding::Float8E4M3EXT)) => "floate4m3_t",
                    (_, Some(FPEncoding::Float8E5M2EXT)) => "floate5m2_t",
                    (16, _) => "float16_t",
                    (64, _) => "float64_t",
                    _ => "float",
                }
            }
            (Op::TypeVector, &[component, count]) => {
                return Some(vector(self.get(component), count));
            }
            _ => return None,
        };
        Some(name.into())
    }
}

fn vector(component: &[u8], count: u32) -> Vec<u8> {
    let initials = if component.starts_with(b"bf") {
        2
    } else {
        component.len().min(1)
    };
    let mut name = component[..initials].to_vec();
    for width in ["8", "16", "64"] {
        if memchr::memmem::find(component, width.as_bytes()).is_some() {
            name.extend_from_slice(width.as_bytes());
        }
    }
    name.extend_from_slice(b"vec");
    if matches!(count, 2..=4 | 8 | 16 | 32) {
        name.extend_from_slice(count.to_string().as_bytes());
    }
    name
}
