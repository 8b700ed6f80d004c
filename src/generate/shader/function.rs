//! Functions, calls and returns.

use super::{Body, Generator, Id, Item, Place, list};

/// The most instructions that one call site may run, over all the loops around it.
const CALL_COST: u32 = 3_000;

#[derive(Clone, Copy)]
enum Parameter {
    Value(Id),
    /// A pointer to a `Function` variable of this type.
    Pointer(Id),
}

#[derive(Clone)]
pub struct Callee {
    id: Id,
    returns: Option<Id>,
    parameters: Vec<Parameter>,
    cost: u32,
}

impl Generator {
    pub(super) fn helper(&mut self) {
        let returns = (!self.one_in(4)).then(|| self.any_type());
        let parameters: Vec<Parameter> = (0..self.rng.u32(0..=3))
            .map(|_| match self.rng.bool() {
                true => Parameter::Value(self.any_type()),
                false => Parameter::Pointer(self.any_type()),
            })
            .collect();
        let id = self.begin_function(returns, &parameters, 8);
        self.statements(6);
        self.end_function();
        self.callees.push(Callee {
            id,
            returns,
            parameters,
            cost: self.body.cost,
        });
    }

    pub(super) fn main(&mut self, statements: u32) {
        let budget = self.rng.u32(statements / 5..=statements);
        self.entry_point = self.begin_function(None, &[], budget);
        for place in self.unwritten.clone() {
            let value = self.constant(place.ty);
            self.store(place, value);
        }
        for _ in 0..self.rng.u32(1..=3) {
            let ty = self.any_type();
            self.declare_local(ty);
        }
        self.take_derivatives();
        self.work_together();
        self.statements(statements.max(12) / 2);
        if self.body.block.is_some() {
            self.call();
            (0..3).for_each(|_| self.report());
        }
        self.end_function();
    }

    fn return_type(&mut self, returns: Option<Id>) -> Id {
        returns.unwrap_or_else(|| self.intern("OpTypeVoid".to_owned()))
    }

    fn begin_function(&mut self, returns: Option<Id>, parameters: &[Parameter], budget: u32) -> Id {
        self.body = Body {
            returns,
            scope: self.global_scope.clone(),
            budget,
            repeats: 1,
            ..Body::default()
        };
        let declared: Vec<(Id, Id)> = parameters
            .iter()
            .map(|&kind| self.parameter(kind))
            .collect();
        let (id, result) = (self.fresh(), self.return_type(returns));
        let types = list(declared.iter().map(|(_, ty)| ty));
        let ty = self.intern(format!("OpTypeFunction {result}{types}"));
        let control = self.pick(&["None", "None", "None", "None", "Inline", "DontInline"]);
        self.code
            .push(format!("{id} = OpFunction {result} {control} {ty}"));
        for (id, ty) in declared {
            self.code.push(format!("{id} = OpFunctionParameter {ty}"));
        }
        let entry = self.fresh();
        self.code.push(format!("{entry} = OpLabel"));
        self.body.block = Some(entry);
        self.describe_function(id);
        id
    }

    /// Brings a parameter into scope, and returns its id and its type.
    fn parameter(&mut self, parameter: Parameter) -> (Id, Id) {
        let id = self.fresh();
        match parameter {
            Parameter::Value(ty) => {
                self.body.scope.push(Item::Value { id, ty });
                (id, ty)
            }
            Parameter::Pointer(ty) => {
                self.body.scope.push(Item::Place(Place {
                    pointer: id,
                    ty,
                    storage: "Function",
                    is_writable: true,
                    is_whole: true,
                    ..Place::default()
                }));
                (id, self.pointer_type("Function", ty))
            }
        }
    }

    fn end_function(&mut self) {
        if self.body.block.is_some() {
            self.leave_function();
        }
        self.code.append(&mut self.body.variables);
        self.code.append(&mut self.body.lines);
        self.code.push("OpFunctionEnd".to_owned());
    }

    pub(super) fn leave_function(&mut self) {
        if self.rng.bool() {
            self.report();
        }
        let line = match self.body.returns {
            Some(ty) => format!("OpReturnValue {}", self.expression(ty, 1)),
            None => "OpReturn".to_owned(),
        };
        self.terminate(line);
    }

    pub(super) fn call(&mut self) {
        let repeats = self.body.repeats;
        let affordable = self
            .callees
            .iter()
            .filter(|callee| callee.cost * repeats <= CALL_COST);
        let Some(callee) = self.rng.choice(affordable.collect::<Vec<_>>()).cloned() else {
            return self.assignment();
        };
        let mut arguments = Vec::new();
        for parameter in callee.parameters {
            arguments.push(match parameter {
                Parameter::Value(ty) => self.expression(ty, 1),
                Parameter::Pointer(ty) => self.pointer_argument(ty, &arguments),
            });
        }
        self.body.cost += callee.cost * repeats;
        let ty = self.return_type(callee.returns);
        let id = self.temporary(
            "FunctionCall",
            ty,
            format!("{}{}", callee.id, list(arguments)),
        );
        if callee.returns.is_some() {
            self.body.scope.push(Item::Value { id, ty });
            if self.rng.bool() {
                self.report_value(id, ty);
            }
        }
    }

    /// A variable that is not among `others`, since parameters must not alias.
    fn pointer_argument(&mut self, ty: Id, others: &[Id]) -> Id {
        let variables = self.places().filter(|place| {
            place.ty == ty
                && place.is_whole
                && place.storage == "Function"
                && !others.contains(&place.pointer)
        });
        let variables: Vec<Place> = variables.collect();
        let variable = self.rng.choice(variables);
        variable.unwrap_or_else(|| self.declare_local(ty)).pointer
    }
}
