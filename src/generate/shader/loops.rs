//! Loops, each with a counter that ends it.

use super::control::{Exits, Target};
use super::types::Scalar;
use super::{Generator, Id, Item, Place, list};

/// The most passes through one loop, and through a block of a nest.
const MOST_TRIPS: u32 = 4;
const MOST_REPEATS: u32 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    TestInHeader,
    TestAfterHeader,
    /// A do-while loop.
    TestInLatch,
    SingleBlock,
}

struct Counter {
    start: Id,
    limit: Id,
    step: i64,
    /// Whether an unsigned comparison of it is as good as a signed one.
    is_never_negative: bool,
    /// Where it is kept, unless it is a phi.
    variable: Option<Place>,
}

/// A phi of the header, whose line is written once the back edge is known.
struct Carried {
    line: usize,
    id: Id,
    ty: Id,
    initial: Id,
}

struct Loop {
    form: Form,
    before: Id,
    header: Id,
    merge: Target,
    counter: Counter,
    /// The counter's value in the header.
    count: Id,
    carried: Vec<Carried>,
}

impl Generator {
    pub(super) fn any_loop(&mut self) {
        let (exits, repeats) = (self.body.exits, self.body.repeats);
        if repeats * MOST_TRIPS > MOST_REPEATS {
            return;
        }
        let this = self.begin_loop();
        self.body.repeats *= MOST_TRIPS;
        if this.form == Form::SingleBlock {
            (0..self.rng.u32(0..=3)).for_each(|_| self.simple_statement());
        } else {
            self.loop_body(&this);
        }
        self.latch(&this);
        (self.body.exits, self.body.repeats) = (exits, repeats);
        self.enter(this.merge);
    }

    fn counter(&mut self) -> Counter {
        let int = self.scalar(Scalar::Int);
        let (first, step): (i64, i64) = (
            self.pick(&[0, 0, 0, 1, 5, -2, 0x7fff_ff00]),
            self.pick(&[1, 1, 1, 2, 3, -1, -2]),
        );
        let start = self.integer(Scalar::Int, first);
        let limit = if self.one_in(3) {
            let trips = self.masked(Scalar::Int, 1, i64::from(MOST_TRIPS - 1), 1);
            self.compute(
                if step > 0 { "IAdd" } else { "ISub" },
                int,
                format!("{start} {trips}"),
            )
        } else {
            let trips = i64::from(self.rng.u32(0..MOST_TRIPS));
            // A step need not land on the limit.
            let short = self.rng.i64(0..step.abs()) * step.signum() * trips.min(1);
            self.integer(Scalar::Int, first + trips * step - short)
        };
        let variable = self.rng.bool().then(|| self.local(int, None));
        variable
            .into_iter()
            .for_each(|variable| self.store(variable, start));
        Counter {
            start,
            limit,
            step,
            is_never_negative: first >= 0 && step > 0,
            variable,
        }
    }

    /// Writes all that comes before the header's merge instruction.
    fn begin_loop(&mut self) -> Loop {
        let int = self.scalar(Scalar::Int);
        let counter = self.counter();
        let mut initials =
            Vec::from_iter(counter.variable.is_none().then_some((int, counter.start)));
        for _ in 0..self.rng.u32(0..=2) {
            let ty = self.any_type();
            initials.push((ty, self.operand(ty)));
        }
        let (before, header) = (self.open_block(), self.fresh());
        self.terminate(format!("OpBranch {header}"));
        self.open(header);
        let mut carried = Vec::new();
        for (ty, initial) in initials {
            let (line, id) = (self.body.lines.len(), self.fresh());
            self.emit(String::new());
            self.body.scope.push(Item::Value { id, ty });
            carried.push(Carried {
                line,
                id,
                ty,
                initial,
            });
        }
        let forms = [
            Form::TestInHeader,
            Form::TestAfterHeader,
            Form::TestInLatch,
            Form::SingleBlock,
        ];
        Loop {
            form: self.pick(&forms),
            before,
            header,
            count: counter
                .variable
                .map_or_else(|| carried[0].id, |variable| self.load(variable)),
            merge: self.target(),
            counter,
            carried,
        }
    }

    fn loop_merge(&mut self, this: &Loop, continue_target: Id) {
        let control = self.pick(&["None", "Unroll", "Unroll", "DontUnroll"]);
        let merge = self.label_of(this.merge);
        self.emit(format!("OpLoopMerge {merge} {continue_target} {control}"));
    }

    /// The branch that goes to `stay` while `count` is short of the limit, and else leaves the loop.
    fn test(&mut self, this: &Loop, count: Id, stay: Id) -> String {
        let tests: &[(&str, &str)] = match this.counter.step > 0 {
            true => &[
                ("SLessThan", "SGreaterThanEqual"),
                ("SLessThanEqual", "SGreaterThan"),
            ],
            false => &[
                ("SGreaterThan", "SLessThanEqual"),
                ("SGreaterThanEqual", "SLessThan"),
            ],
        };
        let meets_limit = this.counter.step.abs() == 1 && count == this.count;
        let (goes_on, stops) = match meets_limit && self.one_in(4) {
            true => ("INotEqual", "IEqual"),
            false => self.pick(tests),
        };
        let (bool, exit) = (self.scalar(Scalar::Bool), self.edge(this.merge));
        let (op, yes, no) = if self.one_in(4) {
            (stops, exit, stay)
        } else {
            (goes_on, stay, exit)
        };
        let mut op = op.to_owned();
        if this.counter.is_never_negative && self.one_in(3) {
            op = op.replace('S', "U");
        }
        let mut operands = [count, this.counter.limit];
        if self.one_in(5) {
            operands.reverse();
            op = match op.contains("Less") {
                true => op.replace("Less", "Greater"),
                false => op.replace("Greater", "Less"),
            };
        }
        let condition = self.temporary(&op, bool, list(operands));
        format!("OpBranchConditional {condition} {yes} {no}")
    }

    /// Writes the blocks from the header's end to the inside of the continue construct.
    fn loop_body(&mut self, this: &Loop) {
        let (continue_target, mut body) = (self.target(), self.target());
        let first = self.edge(body);
        let branch = match this.form {
            Form::TestInHeader => self.test(this, this.count, first),
            _ => format!("OpBranch {first}"),
        };
        self.loop_merge(this, self.label_of(continue_target));
        self.terminate(branch);
        if this.form == Form::TestAfterHeader {
            self.enter(body);
            body = self.target();
            let stay = self.edge(body);
            let branch = self.test(this, this.count, stay);
            self.terminate(branch);
        }
        self.enter(body);
        self.body.exits = Exits {
            switch_merge: None,
            loop_merge: Some(this.merge),
            continue_target: Some(continue_target),
            ..self.body.exits
        };
        self.statements(5);
        if self.one_in(10) {
            self.exit();
        }
        self.jump(continue_target);
        self.enter(continue_target);
        self.body.exits = Exits {
            is_closed: true,
            ..Exits::default()
        };
        if self.one_in(3) {
            self.statements(2);
        }
    }

    /// Steps the counter, and ends the open block with the back edge.
    fn latch(&mut self, this: &Loop) {
        let (op, sign) = self.pick(&[("IAdd", 1), ("IAdd", 1), ("IAdd", 1), ("ISub", -1)]);
        let (int, step) = (
            self.scalar(Scalar::Int),
            self.integer(Scalar::Int, sign * this.counter.step),
        );
        let count = this
            .counter
            .variable
            .map_or(this.count, |variable| self.load(variable));
        let mut operands = [count, step];
        if sign > 0 && self.one_in(6) {
            operands.reverse();
        }
        let next = self.compute(op, int, list(operands));
        this.counter
            .variable
            .into_iter()
            .for_each(|variable| self.store(variable, next));
        let from = self.open_block();
        for &Carried {
            line,
            id,
            ty,
            initial,
        } in &this.carried
        {
            let value = if id == this.count {
                next
            } else {
                self.expression(ty, 1)
            };
            self.body.lines[line] =
                format!("{id} = OpPhi {ty} {initial} {} {value} {from}", this.before);
        }
        let branch = match this.form {
            Form::TestInLatch | Form::SingleBlock => self.test(this, next, this.header),
            Form::TestInHeader | Form::TestAfterHeader => format!("OpBranch {}", this.header),
        };
        if this.form == Form::SingleBlock {
            self.loop_merge(this, this.header);
        }
        self.terminate(branch);
    }
}
