//! From a statement to a run, and from what the run leaves to its results.

use rustc_hash::FxHashMap;

use super::call::Call;
use super::world::{Given, Stated};
use super::{Problem, Scalars, Statement, Subject, Tracer, Words, parse_scalar};
use crate::analysis::{TypeShape, spec_id};
use crate::equiv::describe::describe_hazard;
use crate::equiv::input::{Constants, Inputs, Recipe, Spot};
use crate::equiv::launch::Launch;
use crate::equiv::pairing::Undecorated;
use crate::equiv::trace::Trace;
use crate::equiv::world::{Effects, Fork, Invented, Setting, Stored};
use crate::grammar::{Op, StorageClass};
use crate::interp::error::{Error, Limits};
use crate::interp::lower::{
    self, Component, Contents, ContentsKind, EntryPoint, Observation, Request,
};
use crate::interp::machine::Machine;
use crate::interp::place::{Address, Places};
use crate::interp::precision::Tracking;
use crate::interp::program::{Home, Program};
use crate::interp::value::Value;
use crate::ir::{Id, Module, Section};

const SUBGROUP_SIZE: u32 = 32;
/// The most scalars of one result.
const MAX_SCALARS: usize = 1 << 16;
/// Marks what a buffer held before the run.
const NO_LANE: u32 = u32::MAX;

pub(super) struct Ended {
    pub is_discarded: bool,
    pub keeps_zero_signs: bool,
    pub results: Vec<(Subject, Scalars)>,
}

/// One run, and all that it needs.
pub(super) struct Setup<'a> {
    modules: [&'a Module; 2],
    statement: &'a Statement,
    /// Each global variable of the first module that is named, or may be written.
    contents: Vec<(Id, Result<Contents, Error>)>,
    program: Program,
    setting: Setting,
    launch: Launch,
    machine: Machine,
    effects: Effects,
}

impl<'a> Setup<'a> {
    pub fn run(
        modules: [&Module; 2],
        statement: &Statement,
        limits: Limits,
        tracer: Option<Tracer<'_>>,
    ) -> Result<Ended, Problem> {
        let first = modules[0];
        let called = statement.call.as_ref().map(|call| named(first, call.0));
        let entry = match called.transpose()? {
            Some(id) if first.op_of(id) != Op::Function => {
                return Err(misstated(first, id, "is no function"));
            }
            Some(function) => match EntryPoint::all(first).find(|it| it.function == function) {
                Some(entry) => entry,
                None => return run_call(Call::new(modules, function, statement)?, limits, tracer),
            },
            None => entry_for(first, statement)?,
        };
        let other = EntryPoint::all(modules[1])
            .find(|other| (other.model, &other.name) == (entry.model, &entry.name))
            .ok_or_else(|| Problem::Missing(format!("the entry point {:?}", entry.name)))?;
        Setup::new(
            modules,
            [&entry, &other],
            statement,
            limits,
            tracer.is_some(),
        )?
        .finish(limits, tracer)
    }

    fn new(
        modules: [&'a Module; 2],
        entries: [&EntryPoint; 2],
        statement: &'a Statement,
        limits: Limits,
        traces: bool,
    ) -> Result<Self, Problem> {
        let first = modules[0];
        let (mut specialization, mut variables) = (Vec::new(), written_candidates(first));
        for (number, words) in &statement.inputs {
            let id = named(first, *number)?;
            match (spec_id(first, id), &words[..]) {
                (None, _) => variables.push(id),
                (Some(key), [word]) => {
                    let bits = parse_scalar(word, TypeShape::of_value(first, id));
                    specialization.push((key, bits.map_err(|it| unfit(first, id, word, &it))?));
                }
                _ => return Err(misstated(first, id, "takes one value")),
            }
        }
        for (subject, _) in &statement.results {
            variables.push(named(first, subject.number()?)?);
        }
        variables.retain(|&id| first.op_of(id).is_variable() && first.defining_block(id).is_none());
        variables.sort_by_key(|&id| first.def(id).and_then(|it| first.input_position(it)));
        variables.dedup();

        let undecorated = Undecorated::pair(modules).ok_or_else(|| {
            Error::Unsupported("an interface that no location or binding matches up".to_owned())
        })?;
        let request = |side: usize| Request {
            module: modules[side],
            entry_point: entries[side],
            specialization: &specialization,
            subgroup_size: SUBGROUP_SIZE,
            observation: Some(Observation {
                elements: None,
                undecorated: &undecorated.numbers[side],
                has_lengths: true,
                traces,
            }),
            limits,
        };
        let mut places = Places::default();
        let contents = lower::contents(request(0), &mut places, &variables)?;
        let program = lower::lower(request(1), &mut places)?;
        let launch = Launch::new(&program, &mut places);
        let mut setting = Setting::new(std::slice::from_ref(&program), &[], &mut places, limits);
        let all = contents.iter().flatten();
        let leaves = all.flat_map(|it| it.fixed.iter().chain(&it.element));
        setting.granule = leaves.fold(setting.granule, |least, leaf| least.min(leaf.ty.bytes()));
        Ok(Self {
            modules,
            statement,
            contents: variables.into_iter().zip(contents).collect(),
            program,
            setting,
            launch,
            machine: Machine::default(),
            effects: Effects::default(),
        })
    }

    fn contents_of(&self, number: u32) -> Result<(Id, &Contents), Problem> {
        let (first, id) = (self.modules[0], named(self.modules[0], number)?);
        match self.contents.iter().find(|found| found.0 == id) {
            Some((_, Ok(contents))) => Ok((id, contents)),
            _ => Err(misstated(first, id, "is no input, output, buffer or image")),
        }
    }

    fn finish(mut self, limits: Limits, tracer: Option<Tracer<'_>>) -> Result<Ended, Problem> {
        let constants = Constants::of(self.modules);
        let mut inputs = Inputs::new(&constants);
        inputs.restart(Recipe {
            is_plain: true,
            solo: (!self.program.has_workgroups()).then_some(0),
            ..Recipe::default()
        });
        let (program, tracking) = (&self.program, Tracking::Ranges);
        let width = self.launch.width(&inputs.recipe);
        if tracer
            .as_ref()
            .is_some_and(|it| it.invocation >= program.workgroup_len())
        {
            let message = format!("only {} invocations run", program.workgroup_len());
            return Err(Problem::Misstated(message));
        }
        self.effects.restart(program, width, Fork::default());
        (self.launch).start(
            &mut self.machine,
            program,
            &self.setting,
            &mut inputs,
            tracking,
        );
        let given = self.give_inputs()?;
        let mut world = Stated {
            invented: Invented {
                setting: &self.setting,
                inputs: &mut inputs,
                effects: &mut self.effects,
                trace: &mut Trace::new(&self.program),
                written: &mut Vec::new(),
                tracking,
            },
            given,
            program: &self.program,
            tracer,
        };
        self.machine.run(&self.program, &mut world, limits)?;
        if let Some(&(hazard, pc, _)) = self.effects.hazards.first() {
            let inst = self.program.origins[pc as usize];
            return Err(Problem::Hazard(describe_hazard(
                self.modules[1],
                hazard,
                inst,
            )));
        }
        let is_discarded = self.machine.kept().is_empty();
        Ok(Ended {
            is_discarded,
            keeps_zero_signs: self.program.uses.signed_zeros,
            results: self.results(is_discarded)?,
        })
    }

    /// Puts the inputs in registers and memory, and returns what only the world can give.
    fn give_inputs(&mut self) -> Result<Given, Problem> {
        let mut given = Given::default();
        for (subject, words) in &self.statement.results {
            let (_, contents) = self.contents_of(subject.number()?)?;
            given.expect_length(contents, words.len());
        }
        let ports = self.program.inputs.iter();
        let registers: FxHashMap<_, _> = ports.map(|it| (it.address, it.register())).collect();
        for (number, words) in &self.statement.inputs {
            if spec_id(self.modules[0], named(self.modules[0], *number)?).is_some() {
                continue;
            }
            let (id, contents) = self.contents_of(*number)?;
            let (kind, values) = (contents.kind, self.parse(id, contents, words)?);
            given.set_length(contents, words.len());
            for (index, (Component { address, ty }, value)) in values.into_iter().enumerate() {
                match kind {
                    ContentsKind::Ports { input: false, .. } => {
                        return Err(misstated(self.modules[0], id, "is an output"));
                    }
                    ContentsKind::Ports { .. } => {
                        let register = registers.get(&address).copied().flatten();
                        register.inspect(|&register| self.machine.set_same(register, value));
                    }
                    ContentsKind::Image => given.set_colour(address, index, value),
                    ContentsKind::Buffer => {
                        let stored = Stored {
                            value,
                            ty,
                            part: 0,
                            lane: NO_LANE,
                            field: 0,
                            is_atomic: false,
                        };
                        let granule = self.setting.granule;
                        (self.effects.memory).store(Spot::Memory(address), stored, granule);
                    }
                }
            }
        }
        Ok(given)
    }

    fn parse(
        &self,
        id: Id,
        contents: &Contents,
        words: &Words,
    ) -> Result<Vec<(Component, Value)>, Problem> {
        let first = self.modules[0];
        if contents.element.is_empty() && words.len() > contents.fixed.len() {
            let (count, given) = (contents.fixed.len(), words.len());
            let complaint = format!("has room for {count} of the {given} values");
            return Err(misstated(first, id, &complaint));
        }
        let parse = |(leaf, word): (Component, &String)| match leaf.ty.parse(word) {
            Ok(bits) => Ok((leaf, Value::exact(bits))),
            Err(wanted) => Err(unfit(first, id, word, &wanted)),
        };
        contents.leaves().zip(words).map(parse).collect()
    }

    fn results(&mut self, is_discarded: bool) -> Result<Vec<(Subject, Scalars)>, Problem> {
        let mut results = Vec::new();
        for (subject, words) in &self.statement.results {
            results.push((*subject, self.read(subject.number()?, words.len())?));
        }
        for index in (0..self.contents.len()).filter(|_| self.statement.results.is_empty()) {
            let (id, Ok(contents)) = &self.contents[index] else {
                continue;
            };
            let is_shown = match contents.kind {
                ContentsKind::Ports { output, .. } => output && !is_discarded,
                ContentsKind::Buffer => self.stores_into(contents).next().is_some(),
                ContentsKind::Image => false,
            };
            let number = self.modules[0].number(*id);
            let scalars = if is_shown {
                self.read(number, 0)?
            } else {
                Vec::new()
            };
            if scalars.iter().any(|scalar| !scalar.0.doubt.is_undefined()) {
                results.push((Subject::Id(number), scalars));
            }
        }
        Ok(results)
    }

    /// Where the shader has stored to the resource that holds `contents`.
    fn stores_into(&self, contents: &Contents) -> impl Iterator<Item = Address> {
        let place = contents.leaves().next().map(|leaf| leaf.address.place());
        (self.effects.memory.stores()).filter_map(move |(spot, stored)| match spot {
            Spot::Memory(address) if stored.lane != NO_LANE && Some(address.place()) == place => {
                Some(address)
            }
            _ => None,
        })
    }

    /// What a variable holds in the end. Its runtime array is as long as was given, or else has room for
    /// the `expected` scalars and for all that was stored.
    fn read(&mut self, number: u32, expected: usize) -> Result<Scalars, Problem> {
        let (id, contents) = self.contents_of(number)?;
        if matches!(
            contents.kind,
            ContentsKind::Image | ContentsKind::Ports { output: false, .. }
        ) {
            return Err(misstated(self.modules[0], id, "is no output and no buffer"));
        }
        let given = self.statement.inputs.iter().find(|input| input.0 == number);
        let mut length = contents.length_for(given.map_or(expected, |input| input.1.len()));
        if let Some(start) = contents.element.iter().map(|leaf| leaf.address.0).min() {
            let indices = self.stores_into(contents);
            let indices =
                indices.filter_map(|at| at.0.checked_sub(start)?.checked_div(contents.stride));
            length = length.max(indices.max().map_or(0, |last| last as usize + 1));
        }
        let count = length.saturating_mul(contents.element.len()) + contents.fixed.len();
        if count > MAX_SCALARS {
            let what = format!("a result of over {MAX_SCALARS} values");
            return Err(Error::Unsupported(what).into());
        }
        let (kind, leaves) = (
            contents.kind,
            contents.leaves().take(count).collect::<Vec<_>>(),
        );
        let homes: FxHashMap<_, _> = (self.program.outputs.iter())
            .map(|port| (port.address, port.home))
            .collect();
        let read = |Component { address, ty }| {
            let load = |address, before| {
                (self.effects.memory)
                    .load(Spot::Memory(address), ty, self.setting.granule, || before)
            };
            let value = match homes.get(&address) {
                _ if kind == ContentsKind::Buffer => load(address, Value::exact(0)),
                Some(&Home::Memory(address)) => load(address, Value::UNWRITTEN),
                Some(&Home::Register(register)) => self.machine.read(register).at(0),
                None => Value::UNWRITTEN,
            };
            (value, ty)
        };
        Ok(leaves.into_iter().map(read).collect())
    }
}

fn run_call(call: Call, limits: Limits, tracer: Option<Tracer<'_>>) -> Result<Ended, Problem> {
    let modules = call.modules.each_ref();
    let entries = modules.map(|module| EntryPoint::all(module).last());
    let [Some(first), Some(second)] = &entries else {
        unreachable!("a call adds an entry point to both");
    };
    let setup = Setup::new(
        modules,
        [first, second],
        &call.statement,
        limits,
        tracer.is_some(),
    )?;
    let mut ended = match tracer {
        None => setup.finish(limits, None)?,
        // The code that passes the arguments is no part of the user's module.
        Some(Tracer { invocation, hear }) => {
            let hear = &mut |inst, words| {
                if modules[1].function_of(inst) != Some(second.function) {
                    hear(inst, words);
                }
            };
            setup.finish(limits, Some(Tracer { invocation, hear }))?
        }
    };
    for (subject, _) in &mut ended.results {
        let meant = call
            .subjects
            .iter()
            .find(|it| Subject::Id(it.0) == *subject);
        *subject = meant.map_or(*subject, |found| found.1);
    }
    ended
        .results
        .sort_by_key(|it| call.statement.results.is_empty() && it.0 != Subject::Returned);
    Ok(ended)
}

impl Subject {
    fn number(self) -> Result<u32, Problem> {
        match self {
            Self::Id(number) => Ok(number),
            Self::Returned => Err(Problem::Misstated(
                "an entry point returns nothing, so each result needs a name".to_owned(),
            )),
        }
    }
}

/// The first entry point that lists every input and output that is named.
fn entry_for(module: &Module, statement: &Statement) -> Result<EntryPoint, Problem> {
    let results = statement.results.iter().flat_map(|it| it.0.number());
    let numbers = statement.inputs.iter().map(|input| input.0).chain(results);
    let mut ids: Vec<Id> = numbers.flat_map(|number| named(module, number)).collect();
    ids.retain(|&id| module.op_of(id).is_variable() && module.is_interface_variable(id));
    let lists_all = |entry: &EntryPoint| {
        (ids.iter()).all(|&id| module.interface(entry.inst).any(|listed| listed == id))
    };
    let found = EntryPoint::all(module).find(lists_all);
    found
        .or_else(|| EntryPoint::all(module).next())
        .ok_or_else(|| {
            Problem::Misstated(
                "there is no entry point; name a function, as in `%f(3, 4)`".to_owned(),
            )
        })
}

fn written_candidates(module: &Module) -> Vec<Id> {
    use StorageClass as Class;
    let globals = module.section(Section::Globals).map(|it| module.result(it));
    let may_be_written = |&id: &Id| {
        matches!(
            module.storage_class(id),
            Some(
                Class::Output
                    | Class::Uniform
                    | Class::StorageBuffer
                    | Class::IncomingRayPayloadKHR
                    | Class::IncomingCallableDataKHR
            )
        )
    };
    globals.filter(may_be_written).collect()
}

fn named(module: &Module, number: u32) -> Result<Id, Problem> {
    let found = module.defined_ids().find(|&id| module.number(id) == number);
    found.ok_or_else(|| Problem::Misstated(format!("nothing defines %{number}")))
}

fn misstated(module: &Module, id: Id, complaint: &str) -> Problem {
    let name = match module.def(id).and_then(|it| module.input_position(it)) {
        Some(_) => module.show_id(id),
        None => "an argument".to_owned(),
    };
    Problem::Misstated(format!("{name} {complaint}"))
}

fn unfit(module: &Module, id: Id, word: &str, wanted: &str) -> Problem {
    misstated(
        module,
        id,
        &format!("takes {wanted} in the place of `{word}`"),
    )
}
