//! What the tests of several topics share.

use spvcheck_engine::text::Assembler;

/// The words of `source`, whose numeric ids keep their numbers.
pub fn words(source: &str) -> Vec<u32> {
    let assembler = Assembler::new().preserve_numeric_ids(true);
    assembler.assemble(source).unwrap().words
}
