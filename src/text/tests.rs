//! Seeded properties of the text forms, over modules made of random instructions of every opcode.

use crate::binary::{Header, Reader, encode_string};
use crate::compare::{Verdict, align, equivalent};
use crate::grammar::{Class, Op, OpInfo, OperandKind, OperandSpec, Quantifier};
use crate::text::{Assembler, Disassembler, IdStyle, assemble, dump};
use fastrand::Rng;

const SEEDS: std::ops::Range<u64> = 0..40;
const INSTRUCTIONS: usize = 80;

/// Number types, with ids from 1, and how many bits each has.
const NUMBER_TYPES: [(&str, u32); 9] = [
    ("Int 32 1", 32),
    ("Int 64 1", 64),
    ("Int 8 0", 8),
    ("Float 16", 16),
    ("Float 32", 32),
    ("Float 64", 64),
    ("Float 16 BFloat16KHR", 16),
    ("Float 8 Float8E4M3EXT", 8),
    ("Float 8 Float8E5M2EXT", 8),
];

/// Makes well-formed, meaningless modules.
struct Generator {
    rng: Rng,
    words: Vec<u32>,
    bound: u32,
}

impl Generator {
    fn module(seed: u64, instructions: usize) -> Vec<u32> {
        let types = NUMBER_TYPES
            .iter()
            .enumerate()
            .map(|(id, (ty, _))| format!("%{id} = OpType{ty}\n"));
        let words = assemble(types.collect::<String>()).unwrap().words;
        let mut generator = Self {
            rng: Rng::with_seed(seed),
            words,
            bound: NUMBER_TYPES.len() as u32 + 1,
        };
        for _ in 0..instructions {
            generator.instruction();
        }
        let header = Header {
            bound: generator.bound,
            ..Header::from_words(&generator.words).unwrap()
        };
        generator.words[..Header::WORDS].copy_from_slice(&header.to_words());
        generator.words
    }

    fn instruction(&mut self) {
        // These take their operands' shapes from other instructions, and have tests of their own.
        let is_dependent = |info: &OpInfo| {
            matches!(info.op, Op::Switch | Op::SpecConstantOp | Op::SpecConstant)
                || info.class == Class::Extension
        };
        let drawn = self
            .rng
            .choice(OpInfo::all())
            .filter(|info| !is_dependent(info));
        let info = drawn
            .filter(|_| self.rng.u8(..4) != 0)
            .or(Op::Constant.info())
            .unwrap();
        let start = self.words.len();
        self.words.push(0);
        if info.op == Op::Constant {
            self.constant()
        } else {
            self.operands(info.operands)
        }
        self.words[start] = ((self.words.len() - start) as u32) << 16 | u32::from(info.op.0);
    }

    fn constant(&mut self) {
        let index = self.rng.usize(..NUMBER_TYPES.len());
        let width = NUMBER_TYPES[index].1;
        let bits =
            self.rng.u64(..) >> (64 - width) >> self.rng.choice([0, 0, 1, width / 2]).unwrap();
        self.words.push(index as u32 + 1);
        self.operand(OperandKind::Result);
        self.words.extend(
            [bits as u32, (bits >> 32) as u32]
                .iter()
                .take(width.div_ceil(32) as usize),
        );
    }

    fn operands(&mut self, specs: &[OperandSpec]) {
        for spec in specs {
            let count = match spec.quantifier {
                Quantifier::One => 1,
                Quantifier::Optional => self.rng.usize(..=1),
                Quantifier::Many => self.rng.usize(..=3),
            };
            if count == 0 {
                return;
            }
            (0..count).for_each(|_| self.operand(spec.kind));
        }
    }

    fn operand(&mut self, kind: OperandKind) {
        use OperandKind as K;
        match kind {
            K::Result => {
                self.words.push(self.bound);
                self.bound += 1;
            }
            K::ResultType | K::Id => self.words.push(self.rng.u32(1..self.bound)),
            K::PairIdId => [K::Id, K::Id]
                .into_iter()
                .for_each(|kind| self.operand(kind)),
            K::PairIdInteger => [K::Id, K::Integer]
                .into_iter()
                .for_each(|kind| self.operand(kind)),
            K::String => {
                let bytes = (0..self.rng.usize(..9))
                    .map(|_| self.rng.choice(*b"a1 \"\\;%(\n\xe9").unwrap());
                encode_string(&bytes.collect::<Vec<_>>(), &mut self.words);
            }
            K::Enum(kind) => {
                let enumerant = self.rng.choice(kind.info().enumerants).unwrap();
                self.words.push(enumerant.value);
                self.operands(enumerant.parameters);
            }
            _ => self.words.push(self.rng.u32(..)),
        }
    }
}

/// `words` with its ids permuted.
fn renumbered(words: &[u32], seed: u64) -> Vec<u32> {
    let mut reader = Reader::new(words).unwrap();
    let mut numbers: Vec<u32> = (1..reader.header().bound).collect();
    Rng::with_seed(seed).shuffle(&mut numbers);
    let mut renumbered = words.to_vec();
    while let Some(inst) = reader.read().unwrap() {
        for operand in inst.operands.iter().filter(|operand| operand.is_id()) {
            let word = &mut renumbered[inst.offset + usize::from(operand.start)];
            *word = numbers[*word as usize - 1];
        }
    }
    renumbered
}

#[test]
fn a_listing_with_numbers_assembles_to_the_same_words() {
    for seed in SEEDS {
        let words = Generator::module(seed, INSTRUCTIONS);
        let listing = Disassembler::new()
            .ids(IdStyle::Raw)
            .offsets(true)
            .to_bytes(&words)
            .unwrap();
        let assembly = Assembler::new()
            .preserve_numeric_ids(true)
            .assemble(listing)
            .unwrap();
        assert_eq!(assembly.words, words, "seed {seed}");
    }
}

#[test]
fn a_listing_with_friendly_names_assembles_to_an_equivalent_module() {
    for seed in SEEDS {
        let words = renumbered(&Generator::module(seed, INSTRUCTIONS), seed);
        let assembly = assemble(Disassembler::new().to_bytes(&words).unwrap()).unwrap();
        assert_ne!(assembly.words, words, "seed {seed}");
        assert_eq!(
            equivalent(&assembly.words, &words).unwrap(),
            Verdict::Same,
            "seed {seed}"
        );
    }
}

#[test]
fn a_dump_that_is_accepted_prints_as_itself() {
    let mut exact = 0;
    for seed in 0..600 {
        let words = Generator::module(seed, 3);
        let listing = dump::write(&words).unwrap();
        if let Ok(assembly) = dump::read(&listing) {
            assert_eq!(
                dump::write(&assembly.words).unwrap(),
                listing,
                "seed {seed}"
            );
            exact += usize::from(assembly.words == words);
        }
    }
    assert!(exact > 200, "only {exact} dumps read back");
}

#[test]
fn alignment_keeps_what_a_module_is() {
    for seed in SEEDS {
        let left = Generator::module(seed, INSTRUCTIONS);
        let right = renumbered(&Generator::module(seed, INSTRUCTIONS + 5), seed);
        assert_eq!(
            equivalent(&left, &right).unwrap(),
            Verdict::Different,
            "seed {seed}"
        );
        let alignment = align(&left, &right).unwrap();
        assert_eq!(
            equivalent(&alignment.left, &left).unwrap(),
            Verdict::Same,
            "seed {seed}"
        );
        assert_eq!(
            equivalent(&alignment.right, &right).unwrap(),
            Verdict::Same,
            "seed {seed}"
        );
    }
}
