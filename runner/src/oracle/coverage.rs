//! What a verdict of "the same" rests on.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use spvcheck_engine::equiv::Report;
use spvcheck_engine::ir::Module;

use crate::input::Input;

/// How much of a module ran when it was compared with what the passes made of it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Coverage {
    /// The inputs on which results were compared.
    pub inputs: u32,
    /// The blocks that its entry points lead to.
    pub blocks: usize,
    /// How many of them some input ran.
    pub blocks_run: usize,
    /// The others, in the module's order.
    pub uncovered: Vec<UncoveredBlock>,
}

/// A block that no input ran.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UncoveredBlock {
    /// Its label as the file spells it, with the `%`.
    pub label: String,
    /// The lines from its label to its last instruction, counted from 1. A binary has none.
    pub lines: Option<RangeInclusive<usize>>,
}

/// The same before it is related to a file. It holds for any module that has the same ids.
#[derive(Debug)]
pub(crate) struct Reach {
    inputs: u32,
    blocks: usize,
    /// The numbers of the labels.
    not_run: HashSet<u32>,
}

impl Reach {
    pub(crate) fn of(report: &Report, module: &Module) -> Self {
        Self {
            inputs: report.inputs,
            blocks: report.blocks,
            not_run: report
                .blocks_not_run
                .iter()
                .map(|&block| module.number(block))
                .collect(),
        }
    }

    /// In the spellings and lines of `input`.
    pub(crate) fn within(&self, input: &Input) -> Coverage {
        let uncovered = |module: &Module| {
            let line = |inst| Some(input.line_of(module.input_position(inst)?)?.1);
            let describe = |block| {
                let first = module.def(block).and_then(line);
                UncoveredBlock {
                    label: module.show_id(block),
                    lines: first
                        .zip(line(module.terminator(block)))
                        .map(|(first, last)| first..=last),
                }
            };
            let blocks = module
                .functions()
                .flat_map(|function| module.blocks(function));
            let not_run = blocks.filter(|&block| self.not_run.contains(&module.number(block)));
            not_run.map(describe).collect()
        };
        Coverage {
            inputs: self.inputs,
            blocks: self.blocks,
            blocks_run: self.blocks - self.not_run.len(),
            uncovered: input.spirv().module().map(uncovered).unwrap_or_default(),
        }
    }
}

impl Coverage {
    /// The percentage of blocks below which the summary of `spvcheck test` calls a test thinly covered.
    pub const THIN_PERCENT: u8 = 75;

    /// Whether fewer than `percent` in a hundred of the blocks ran.
    pub fn is_below(&self, percent: u8) -> bool {
        self.blocks_run * 100 < self.blocks * usize::from(percent)
    }

    /// Why the verdict is inconclusive, if `--min-coverage` makes it so.
    pub(crate) fn shortfall(&self, minimum: u8) -> Option<String> {
        let Self {
            blocks, blocks_run, ..
        } = self;
        self.is_below(minimum).then(|| {
            format!("{blocks_run} of {blocks} blocks ran, and --min-coverage asks for {minimum}%")
        })
    }

    /// A line for each block of the file `name` that never ran, which starts as a compiler's would.
    pub(crate) fn list_uncovered(&self, name: &str) -> String {
        let line = |UncoveredBlock { label, lines }: &UncoveredBlock| {
            let place = lines
                .as_ref()
                .map(|lines| format!(":{}-{}", lines.start(), lines.end()));
            format!(
                "{name}{}: block {label} never ran\n",
                place.unwrap_or_default()
            )
        };
        self.uncovered.iter().map(line).collect()
    }
}

/// The flags about coverage.
#[derive(clap::Args, Clone, Copy, Debug)]
pub(crate) struct CoverageArgs {
    /// Call a comparison inconclusive if less than this share of the blocks ran
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u8).range(..=100))]
    pub(crate) min_coverage: Option<u8>,

    /// List the lines that never ran
    #[arg(long)]
    pub(crate) uncovered: bool,
}
