//! Random shaders, as assembly. Each is valid, terminates, and has no undefined behaviour.
//!
//! Variables are written before they are read, indices and divisors are brought into range, loops
//! have a counter that nothing else writes, and a function calls only those before it.

mod addresses;
mod arithmetic;
mod constants;
mod control;
mod debug;
mod expression;
mod function;
mod guarantees;
mod images;
mod interface;
mod loops;
mod memory;
mod sharing;
mod types;

use std::fmt;

use fastrand::Rng;
use rustc_hash::FxHashMap;

use self::control::Join;
use self::function::Callee;
use self::types::{Scalar, Shape};
use super::config::Config;
use super::features::Feature;
use crate::ir::Module;
use crate::text::{Assembler, TargetEnv};

/// The shader of `seed`: a compute or fragment shader that is valid, ends, and has no undefined behaviour.
pub fn module(seed: u64, config: &Config) -> Module {
    let text = assembly(seed, config);
    let env = TargetEnv::from_version_comment(&text).unwrap_or_default();
    let assembled = Assembler::new().target_env(env).assemble(&text);
    let words = assembled.expect("a generated shader assembles").words;
    Module::from_words(&words).expect("a generated shader loads")
}

/// The same shader as text. Its `; Version:` comment gives the version to assemble it for.
pub fn assembly(seed: u64, config: &Config) -> String {
    let mut generator = Generator::new(seed, config);
    generator.declare_types();
    generator.declare_interface();
    generator.declare_guarantees();
    generator.declare_images();
    generator.declare_addresses();
    generator.declare_debug_info();
    for _ in 0..generator.rng.u32(0..=config.functions) {
        generator.helper();
    }
    generator.main(config.statements);
    generator.listing()
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Id(u32);

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

/// Each item after a space.
fn list(items: impl IntoIterator<Item: fmt::Display>) -> String {
    items.into_iter().map(|item| format!(" {item}")).collect()
}

/// A pointer to memory that has been written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Place {
    pointer: Id,
    ty: Id,
    storage: &'static str,
    is_writable: bool,
    /// Whether the pointer is a variable or a parameter, and no access chain.
    is_whole: bool,
    /// Whether it leads through a descriptor that invocations may not agree on.
    is_non_uniform: bool,
    binding: Option<u32>,
}

/// What code may use, because its definition dominates the current block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Item {
    Value { id: Id, ty: Id },
    Place(Place),
}

#[derive(Default)]
struct Generator {
    rng: Rng,
    /// The `x` of SPIR-V 1.x.
    minor: u32,
    is_fragment: bool,
    features: Vec<Feature>,
    has_control_flow: bool,
    /// The types of whole numbers, and of floats, that its features allow.
    integers: Vec<Scalar>,
    reals: Vec<Scalar>,
    /// Chooses the operations that the shader prefers, so that related ones meet.
    taste: u64,
    reserved: guarantees::Reserved,
    images: Option<images::Images>,
    addresses: Option<addresses::Addresses>,
    debug: Option<debug::DebugInfo>,
    /// The file that `OpLine` names, in a shader that has lines.
    file: Option<Id>,
    last_id: u32,
    glsl: Id,
    entry_point: Id,
    interface: Vec<Id>,
    strings: Vec<String>,
    annotations: Vec<String>,
    globals: Vec<String>,
    code: Vec<String>,
    declared: FxHashMap<String, Id>,
    shapes: FxHashMap<Id, Shape>,
    /// The size of each type that has an explicit layout.
    sizes: FxHashMap<Id, u32>,
    types: Vec<Id>,
    /// What every function may use.
    global_scope: Vec<Item>,
    /// Global variables that the entry point must write first.
    unwritten: Vec<Place>,
    /// The outputs that collect integers and floats.
    checksum: Place,
    floats: Place,
    callees: Vec<Callee>,
    body: Body,
}

/// The function being written.
#[derive(Default)]
struct Body {
    returns: Option<Id>,
    /// Its `DebugFunction`, in a shader that has debug information.
    debug_function: Id,
    variables: Vec<String>,
    lines: Vec<String>,
    /// The open block; `None` after a terminator.
    block: Option<Id>,
    scope: Vec<Item>,
    joins: Vec<Join>,
    exits: control::Exits,
    /// The statements still to write.
    budget: u32,
    /// How often the open block may run in one call, and how many instructions a call may run.
    repeats: u32,
    cost: u32,
}

impl Generator {
    fn new(seed: u64, config: &Config) -> Generator {
        let mut generator = Generator {
            rng: Rng::with_seed(seed),
            has_control_flow: config.control_flow,
            ..Generator::default()
        };
        generator.minor = generator.pick(&[0, 3, 4, 5, 6, 6]);
        generator.taste = generator.rng.u64(..);
        generator.is_fragment = generator.rng.bool();
        for &feature in Feature::ALL {
            if config.features.contains(&feature)
                && feature.fits(generator.minor, generator.is_fragment)
                && generator.rng.u8(..100) < config.feature_percent
            {
                generator.features.push(feature);
            }
        }
        generator.glsl = generator.fresh();
        generator.file = (generator.has(Feature::Lines)).then(|| generator.string("shader"));
        generator
    }

    fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(0..odds) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// One of `words`, more often one that this shader prefers.
    fn pick_word<'a>(&mut self, words: &'a str) -> &'a str {
        let words: Vec<&str> = words.split_whitespace().collect();
        let first = (self.taste % words.len() as u64) as usize;
        match self.rng.u32(0..4) {
            0 => words[first],
            1 => words[(first + 1) % words.len()],
            _ => self.pick(&words),
        }
    }

    fn string(&mut self, text: &str) -> Id {
        let id = self.fresh();
        self.strings.push(format!("{id} = OpString \"{text}\""));
        id
    }

    fn fresh(&mut self) -> Id {
        self.last_id += 1;
        Id(self.last_id)
    }

    /// Adds a global instruction that has a result.
    fn global(&mut self, text: &str) -> Id {
        let id = self.fresh();
        self.globals.push(format!("{id} = {text}"));
        id
    }

    /// The result of the global instruction `text`, which is added only once.
    fn intern(&mut self, text: String) -> Id {
        if let Some(&id) = self.declared.get(&text) {
            return id;
        }
        let id = self.global(&text);
        self.declared.insert(text, id);
        id
    }

    fn decorate(&mut self, target: Id, decoration: impl fmt::Display) {
        self.annotations
            .push(format!("OpDecorate {target} {decoration}"));
    }

    fn decorate_member(&mut self, ty: Id, member: usize, decoration: impl fmt::Display) {
        self.annotations
            .push(format!("OpMemberDecorate {ty} {member} {decoration}"));
    }

    fn open_block(&self) -> Id {
        self.body.block.expect("statements go in an open block")
    }

    fn emit(&mut self, line: String) {
        self.body.cost += self.body.repeats;
        self.body.lines.push(line);
    }

    /// Adds an instruction whose result later code does not pick up.
    fn temporary(&mut self, op: &str, ty: Id, operands: impl fmt::Display) -> Id {
        let id = self.fresh();
        self.emit(format!("{id} = Op{op} {ty} {operands}"));
        id
    }

    /// Adds an instruction whose result later code may use.
    fn compute(&mut self, op: &str, ty: Id, operands: impl fmt::Display) -> Id {
        let id = self.temporary(op, ty, operands);
        self.body.scope.push(Item::Value { id, ty });
        id
    }

    fn listing(&self) -> String {
        let (main, interface) = (self.entry_point, list(&self.interface));
        let (model, mode) = match self.is_fragment {
            true => ("Fragment", "OriginUpperLeft".to_owned()),
            false => ("GLCompute", format!("LocalSize {} 1 1", self.invocations())),
        };
        let addressing = match self.has(Feature::Addresses) {
            true => "PhysicalStorageBuffer64",
            false => "Logical",
        };
        let mut lines = vec![
            format!("; Version: 1.{}", self.minor),
            "OpCapability Shader".to_owned(),
        ];
        let capabilities = self.features.iter().flat_map(|it| it.capabilities());
        lines.extend(capabilities.map(|name| format!("OpCapability {name}")));
        let extensions = self.features.iter().filter_map(|it| it.extension());
        lines.extend(extensions.map(|name| format!("OpExtension \"{name}\"")));
        lines.extend(self.debug.map(debug::DebugInfo::import));
        lines.extend([
            format!("{} = OpExtInstImport \"GLSL.std.450\"", self.glsl),
            format!("OpMemoryModel {addressing} GLSL450"),
            format!("OpEntryPoint {model} {main} \"main\"{interface}"),
            format!("OpExecutionMode {main} {mode}"),
        ]);
        if self.has(Feature::SignedZeros) {
            lines.push(format!(
                "OpExecutionMode {main} SignedZeroInfNanPreserve 32"
            ));
        }
        lines.extend_from_slice(&self.strings);
        lines.push(format!("OpName {main} \"main\""));
        let sections = [&lines, &self.annotations, &self.globals, &self.code];
        sections.map(|lines| lines.join("\n") + "\n").concat()
    }
}
