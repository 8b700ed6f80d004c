//! Compares one entry point of two modules, under each variant that is worth trying.

use fastrand::Rng;

use super::Settings;
use super::adapted::Elements;
use super::describe::Describer;
use super::input::{Constants, Inputs};
use super::interface;
use super::judge::{Ledger, Mismatch};
use super::launch::Launch;
use super::pairing::Undecorated;
use super::report::{Difference, Reason, Side};
use super::search::{Campaign, Effort, search};
use super::tally::Tally;
use super::trial::Pair;
use super::variants::{Variant, Variants};
use super::witness::{Datum, Witness};
use super::world::Setting;
use crate::grammar::{Capability, Decoration, Op};
use crate::interp::error::Limits;
use crate::interp::lower::{self, EntryPoint, Observation, Request};
use crate::interp::machine::Lane;
use crate::interp::place::{Place, Places};
use crate::interp::program::{Program, Uses};
use crate::ir::{Inst, Module, Section, ops};

/// A variant that makes arrays or workgroups larger than this is passed over.
const VARIANT_MEMORY: u64 = 32 << 20;
const VARIANT_INVOCATIONS: u64 = 1024;
/// The work of all trials may be the step limit times the inputs asked for, over this.
const BUDGET_DIVISOR: u64 = 5;

/// What the entry points of two modules have in common.
pub(super) struct Comparison<'a> {
    modules: [&'a Module; 2],
    elements: &'a Elements,
    settings: &'a Settings,
    undecorated: Undecorated,
    constants: Constants,
    variants: Variants<'a>,
    /// Whether runtime arrays end.
    has_lengths: bool,
    decorations: Decorations,
}

/// What the first module's decorations say about its memory.
#[derive(Default)]
struct Decorations {
    aliased: Vec<Place>,
    has_restrict: bool,
}

/// What one entry point has shown, short of a difference.
pub(super) struct Findings {
    pub outcome: Result<u32, Reason>,
    pub blocks: rustc_hash::FxHashSet<Inst>,
    pub unjudged: Vec<String>,
}

pub(super) type Found = Box<(Difference, Option<Witness>)>;

impl<'a> Comparison<'a> {
    pub fn new(
        modules: [&'a Module; 2],
        elements: &'a Elements,
        settings: &'a Settings,
    ) -> Option<Self> {
        let asks_lengths = |module: &&Module| {
            let mut code = module
                .functions()
                .flat_map(|function| module.body(function));
            code.any(|inst| matches!(module.op(inst), Op::ArrayLength | Op::UntypedArrayLengthKHR))
        };
        Some(Self {
            undecorated: Undecorated::pair(modules)?,
            constants: Constants::of(modules),
            variants: Variants::new(modules, settings),
            has_lengths: settings.must_be_defined || modules.iter().any(asks_lengths),
            decorations: Decorations::of(modules[0]),
            modules,
            elements,
            settings,
        })
    }

    /// `share` is the number of entry points that the effort is divided among.
    pub fn entry_point(&self, entries: [&EntryPoint; 2], share: u64) -> Result<Findings, Found> {
        let options = &self.settings.options;
        let has_pointers = self.modules[0].declares(Capability::PhysicalStorageBufferAddresses);
        let mut campaign = Campaign {
            inputs: Inputs::new(&self.constants),
            ledger: Ledger::default(),
            blocks: Default::default(),
            rng: Rng::with_seed(options.seed),
            heirlooms: None,
            endless: 0,
            work: 0,
            may_overlap: self.decorations.aliased.len() > 1
                || has_pointers && !self.decorations.has_restrict,
        };
        let budget =
            options.limits.steps.saturating_mul(options.inputs.into()) / BUDGET_DIVISOR / share;
        let (mut places, mut tried) = (Places::default(), vec![self.variants.first()]);
        let first = self.pair(entries, &tried[0], options.limits, &mut places);
        let uses_subgroups = first
            .as_ref()
            .is_ok_and(|pair| pair.programs.iter().any(|program| program.uses.subgroups));
        let others = self
            .variants
            .count(uses_subgroups)
            .min(options.inputs.isqrt() as usize);
        let effort = Effort {
            stops_at_proof: options.stops_at_proof,
            inputs: options.inputs.max(1),
            work: if others == 0 { budget } else { budget / 2 },
        };
        campaign.heirlooms = (others > 0).then(Vec::new);
        let mut tally = match first {
            Ok(pair) => self.search(entries[0], pair, &tried[0], &mut campaign, effort)?,
            Err(reason) => Tally::blocked(reason),
        };
        let limits = Limits {
            memory: options.limits.memory.min(VARIANT_MEMORY),
            invocations: options.limits.invocations.min(VARIANT_INVOCATIONS),
            ..options.limits
        };
        for index in 0..others {
            if campaign.work > budget && tally.has_agreed() && index > 0 {
                break;
            }
            let are_unusable = !tally.has_agreed();
            let variant = self.variants.other(
                index,
                uses_subgroups,
                are_unusable,
                &self.constants,
                &mut campaign.rng,
            );
            if !tried.contains(&variant)
                && let Ok(pair) = self.pair(entries, &variant, limits, &mut places)
            {
                let part = if are_unusable { 2 } else { others as u64 };
                let effort = Effort {
                    inputs: (effort.inputs / part.max(4) as u32).max(1),
                    work: effort.work / part,
                    ..effort
                };
                tally.add(self.search(entries[0], pair, &variant, &mut campaign, effort)?);
            }
            tried.push(variant);
        }
        let describer = self.describer(&places, None, false);
        let name = |subject| describer.subject(subject, "");
        let unjudged: Vec<String> = campaign.ledger.unjudged().map(name).collect();
        let outcome = match (tally.conclude(), unjudged.first()) {
            (Ok(_), Some(output)) => Err(Reason::Unjudged(output.clone())),
            (outcome, _) => outcome,
        };
        Ok(Findings {
            outcome,
            blocks: campaign.blocks,
            unjudged,
        })
    }

    fn describer<'p>(
        &'p self,
        places: &'p Places,
        solo: Option<Lane>,
        has_own_ports: bool,
    ) -> Describer<'p> {
        Describer {
            modules: self.modules,
            places,
            undecorated: &self.undecorated,
            solo,
            has_own_ports,
        }
    }

    /// All variants share `places`, so that an input or an output is the same in each.
    fn pair(
        &self,
        entries: [&EntryPoint; 2],
        variant: &Variant,
        limits: Limits,
        places: &mut Places,
    ) -> Result<Pair, Reason> {
        let mut lower = |index: usize, side| {
            let request = Request {
                module: self.modules[index],
                entry_point: entries[index],
                specialization: &variant.specialization,
                subgroup_size: variant.subgroup_size,
                observation: Some(Observation {
                    undecorated: &self.undecorated.numbers[index],
                    elements: (side == Side::Second).then_some(self.elements),
                    has_lengths: self.has_lengths,
                    traces: false,
                }),
                limits,
            };
            lower::lower(request, places).map_err(|error| Reason::CannotRun(side, error))
        };
        let mut programs = [lower(0, Side::First)?, lower(1, Side::Second)?];
        // The lanes of both must be grouped alike.
        let [a, b] = programs.each_ref().map(|program| program.uses);
        for Program { uses, .. } in &mut programs {
            *uses = Uses {
                subgroups: a.subgroups || b.subgroups,
                derivatives: a.derivatives || b.derivatives,
                barriers: a.barriers || b.barriers,
                ..*uses
            };
        }
        let launch = Launch::new(&programs[0], places);
        let mut setting = Setting::new(&programs, &self.decorations.aliased, places, limits);
        setting.bounds_texels |= self.settings.must_be_defined;
        Ok(Pair::new(
            programs,
            setting,
            launch,
            limits,
            self.settings.must_be_defined,
        ))
    }

    fn search(
        &self,
        entry: &EntryPoint,
        mut pair: Pair,
        variant: &Variant,
        campaign: &mut Campaign<'_>,
        effort: Effort,
    ) -> Result<Tally, Found> {
        let sizes = pair
            .programs
            .each_ref()
            .map(|program| program.workgroup_size);
        let (mut difference, witness) = if sizes[0] != sizes[1] {
            (
                Difference::of_interface(
                    &entry.name,
                    "the workgroup size",
                    sizes.map(|size| format!("{size:?}")),
                ),
                None,
            )
        } else {
            let outcome = search(&mut pair, campaign, effort);
            campaign.work += pair.work;
            match outcome {
                Ok(tally) => return Ok(tally),
                Err(found) => {
                    let (lane, mismatch) = *found;
                    let difference =
                        self.difference(entry, &pair, &campaign.inputs, lane, &mismatch);
                    (
                        difference,
                        Some(self.witness(
                            entry,
                            &pair,
                            variant,
                            &mut campaign.inputs,
                            (lane, &mismatch),
                        )),
                    )
                }
            }
        };
        let values = self.variants.constants.iter().zip(&variant.specialization);
        let changed = values
            .filter(|(constant, given)| constant.default != given.1)
            .map(|(constant, given)| {
                (
                    format!("SpecId {}", constant.id),
                    constant.ty.spell(given.1),
                )
            });
        let size = pair.programs[0].uses.subgroups.then(|| {
            (
                "the subgroup size".to_owned(),
                variant.subgroup_size.to_string(),
            )
        });
        difference.input.splice(..0, changed.chain(size));
        Err(Box::new((difference, witness)))
    }

    fn difference(
        &self,
        entry: &EntryPoint,
        pair: &Pair,
        inputs: &Inputs<'_>,
        lane: Option<Lane>,
        mismatch: &Mismatch,
    ) -> Difference {
        let (recipe, launch) = (&inputs.recipe, &pair.launch);
        let solo = launch
            .solo(recipe)
            .or((launch.width(recipe) == 1).then_some(0));
        let describer = self.describer(
            &pair.setting.places,
            solo,
            !pair.programs[0].has_workgroups(),
        );
        let (subject, mut results) = describer.mismatch(mismatch, lane, &pair.programs[1]);
        if pair.must_be_defined && matches!(mismatch, Mismatch::Hazard(..) | Mismatch::Stop(_)) {
            results[0] = "whatever it does, the other must end and have no hazard".to_owned();
        }
        let conditions = [
            (recipe.overlaps && !pair.setting.aliased.is_empty())
                .then(|| ("the Aliased resources", "the same memory".to_owned())),
            recipe
                .narrows
                .then(|| ("RelaxedPrecision", "16 bits".to_owned())),
            (launch.workgroups(recipe) > 1).then(|| {
                (
                    "the workgroups that run, along x",
                    launch.workgroups(recipe).to_string(),
                )
            }),
            solo.filter(|&solo| solo > 0 && pair.programs[0].has_workgroups())
                .map(|solo| {
                    (
                        "built-in LocalInvocationIndex",
                        (solo % launch.stride).to_string(),
                    )
                }),
        ];
        let conditions = conditions
            .into_iter()
            .flatten()
            .map(|(name, value)| (name.to_owned(), value));
        Difference {
            input: conditions.chain(describer.input(inputs)).collect(),
            ..Difference::of_interface(&entry.name, &subject, results)
        }
    }

    fn witness(
        &self,
        entry: &EntryPoint,
        pair: &Pair,
        variant: &Variant,
        inputs: &mut Inputs<'_>,
        found: (Option<Lane>, &Mismatch),
    ) -> Witness {
        let values = self.variants.constants.iter().zip(&variant.specialization);
        let values =
            values.map(|(constant, given)| (constant.id, Datum::new(given.1, constant.ty)));
        let descriptors = interface::descriptors(self.modules[0], entry.inst);
        Witness::new(pair, inputs, found, descriptors, values.collect())
    }
}

impl Decorations {
    fn of(module: &Module) -> Self {
        let mut found = Self::default();
        let first = |id, decoration| {
            module
                .decoration(id, decoration)
                .and_then(|arguments| arguments.first().copied())
        };
        for ops::AnyDecorate {
            target, decoration, ..
        } in module
            .section(Section::Annotations)
            .filter_map(|inst| module.get(inst))
        {
            match decoration {
                Decoration::Aliased if let Some(binding) = first(target, Decoration::Binding) => {
                    found.aliased.push(Place::Descriptor {
                        set: first(target, Decoration::DescriptorSet).unwrap_or(0),
                        binding,
                    });
                }
                Decoration::Restrict | Decoration::RestrictPointer => found.has_restrict = true,
                _ => {}
            }
        }
        found
    }
}
