//! Turns a theory's steps into SQL expressions, where NULL is unknown and so the logic is SQL's own.
//!
//! A sum or a product that overflows stays infinite or NaN through further sums and products. So it is made NULL only
//! where it is named, compared, or could come back to a finite number.

use foldhash::HashMap;

use super::expressions::Binding::{self, And, Atom, Or, Product, Sum};
use super::expressions::{BREAK, Expressions, LONGEST_LIST, Operand, among};
use super::inputs::{self, Input};
use super::{Dialect, guards};
use crate::export::ExportError;
use crate::export::steps::{Interval, Step, Steps, Value};
use crate::schema::{Bases, Code, InputId, Kind};
use crate::theory::{Arithmetic, Comparison, Function, Theory};

pub(super) struct Translation<'a> {
    theory: &'a Theory,
    steps: &'a Steps,
    dialect: Dialect,
    pub out: Expressions,
    pub inputs: HashMap<InputId, Input>,
    /// For each step taken so far: its expression, and whether that can be infinite or NaN.
    done: HashMap<Value, (Operand, bool)>,
    /// The terms of the guarded sums that have no name, which a longer sum takes over so that one guard does for all.
    sums: HashMap<Value, Vec<(char, Operand)>>,
}

impl<'a> Translation<'a> {
    pub fn new(theory: &'a Theory, steps: &'a Steps, dialect: Dialect) -> Translation<'a> {
        let (inputs, done, sums) = Default::default();
        Translation { theory, steps, dialect, out: Expressions::default(), inputs, done, sums }
    }

    pub fn answer(&mut self) -> Result<Operand, ExportError> {
        let (theory, steps) = (self.theory, self.steps);
        let choices = theory.decision().choices.iter().map(|choice| (choice.class, steps.truth(choice.condition)));
        let mut choices: Vec<(Code, Value)> = choices.collect();
        let needed = steps.needed_for(choices.iter().map(|choice| choice.1));
        self.read_inputs(&needed)?;
        let names = self.names(&choices);
        for value in needed {
            let done = self.step(value);
            self.done.insert(value, done);
            if let Some(name) = names.get(&value) {
                let named = self.finite(value);
                self.out.name(named, name);
                self.done.insert(value, (named, false));
                self.sums.remove(&value);
            }
        }
        if theory.schema().output.kind == Kind::Bool {
            return Ok(self.of(choices[0].1));
        }
        choices.retain(|&(_, value)| steps[value] != Step::Any(Vec::new()));
        let classes = theory.schema().classes();
        let class = |class: Code| self.dialect.string(classes[usize::from(class)]);
        let default = theory.decision().default.map(class).transpose()?;
        let mut clauses = Vec::new();
        for (place, &(chosen, value)) in choices.iter().enumerate() {
            let mut clause = format!("WHEN {} THEN {}", self.of(value), class(chosen)?);
            if default.is_some() || place + 1 < choices.len() {
                clause += &format!(" WHEN {} IS NULL THEN NULL", self.of(value).binding(Atom));
            }
            clauses.push(clause);
        }
        if clauses.is_empty() {
            return Ok(self.out.atom(default.unwrap_or_else(|| self.dialect.as_text("NULL"))));
        }
        clauses.extend(default.map(|default| format!("ELSE {default}")));
        Ok(self.out.atom(format!("CASE{BREAK}{} END", clauses.join(BREAK))))
    }

    /// Reads the inputs that these steps use, in the order of their declarations.
    fn read_inputs(&mut self, steps: &[Value]) -> Result<(), ExportError> {
        let mut used = vec![false; self.theory.schema().inputs.len()];
        for &value in steps {
            match self.steps[value] {
                Step::OneOf { input, .. } | Step::Letter { input, .. } | Step::Missing(input) | Step::Input(input) => {
                    used[input.index()] = true;
                }
                Step::CompareCategories { left, right, .. } => (used[left.index()], used[right.index()]) = (true, true),
                _ => {}
            }
        }
        for (input, field) in self.theory.schema().inputs_by_id().filter(|(input, _)| used[input.index()]) {
            self.inputs.insert(input, inputs::read(field, self.dialect, &mut self.out)?);
        }
        Ok(())
    }

    /// The steps that are a predicate, a `let` or a class's rules. A bool output's predicate is the answer itself.
    fn names(&self, choices: &[(Code, Value)]) -> HashMap<Value, String> {
        let (theory, mut names) = (self.theory, HashMap::default());
        let (output, classes) = (&theory.schema().output, theory.schema().classes());
        for (place, &(class, value)) in choices.iter().enumerate().filter(|_| output.kind != Kind::Bool) {
            let fixed = if place < theory.decision().guarantees.len() { "fixed " } else { "" };
            names.insert(value, format!("{fixed}{} = {}", output.name, classes[usize::from(class)]));
        }
        for (_, predicate) in theory.predicates().rev().filter(|(_, predicate)| predicate.name != output.name) {
            names.insert(self.steps.truth(predicate.definition), predicate.name.clone());
        }
        for (_, formula) in theory.formulas().rev() {
            let Interval { low, high } = self.steps.interval(formula.definition);
            names.insert(high, format!("{} at most", formula.name));
            names.insert(low, format!("{}{}", formula.name, if low == high { "" } else { " at least" }));
        }
        names
    }

    fn of(&self, value: Value) -> Operand {
        self.done[&value].0
    }

    fn finite(&mut self, value: Value) -> Operand {
        match self.done[&value] {
            (number, true) => self.provided(self.dialect.is_finite(number), number),
            (number, false) => number,
        }
    }

    /// A count is an integer, which would overflow and divide as one.
    fn float(&mut self, value: Value, must_be_finite: bool) -> Operand {
        match self.steps[value] {
            Step::Count { .. } => self.out.atom(self.dialect.as_float(self.of(value))),
            _ if must_be_finite => self.finite(value),
            _ => self.of(value),
        }
    }

    fn provided(&mut self, condition: impl ToString, result: impl ToString) -> Operand {
        self.out.case(&[(condition.to_string(), result.to_string())], None)
    }

    fn decided(&mut self, holds: impl ToString, fails: impl ToString) -> Operand {
        self.out.case(&[(holds.to_string(), "TRUE".into()), (fails.to_string(), "FALSE".into())], None)
    }

    fn compare(&mut self, left: Operand, comparison: Comparison, right: Operand) -> Operand {
        let symbol = if comparison == Comparison::NotEqual { "<>" } else { comparison.symbol() };
        self.out.add(Binding::Comparison, format!("{} {symbol} {}", left.binding(Sum), right.binding(Sum)))
    }

    fn step(&mut self, value: Value) -> (Operand, bool) {
        let steps = self.steps;
        let expression = match steps[value] {
            Step::Combine(left, operation, right) => return self.combine(value, left, operation, right),
            Step::Apply(function, operand) => return self.apply(function, operand),
            Step::All(ref members) if members.is_empty() => self.out.atom("TRUE".into()),
            Step::Any(ref members) if members.is_empty() => self.out.atom("FALSE".into()),
            Step::All(ref members) if members.iter().all(|&member| matches!(steps[member], Step::Letter { .. })) => {
                self.motif(members)
            }
            Step::Letter { .. } => self.motif(&[value]),
            Step::All(ref members) | Step::Any(ref members) => {
                let members: Vec<_> = members.iter().map(|&member| self.of(member)).collect();
                self.out.list(if matches!(steps[value], Step::All(_)) { And } else { Or }, &members)
            }
            Step::Not(inner) => self.out.add(Binding::Not, format!("NOT {}", self.of(inner).binding(Atom))),
            Step::OneOf { input, ref values } => self.one_of(input, values),
            Step::CompareCategories { left, comparison, right, ref as_left } => {
                self.compare_categories(left, comparison, right, as_left)
            }
            Step::Missing(input) => {
                self.out.add(Binding::Comparison, format!("{} IS NULL", self.inputs[&input].column))
            }
            Step::Compare(left, comparison, right) => {
                let (left, right) = (self.finite(left), self.finite(right));
                self.compare(left, comparison, right)
            }
            Step::Decided { holds, fails } => self.decided(self.of(holds), self.of(fails)),
            Step::Constant(bits) => self.out.atom(self.dialect.number(f64::from_bits(bits))),
            Step::Input(input) => self.inputs[&input].column,
            Step::Count { ref members, with_unknown } => self.count(members, with_unknown),
            Step::Provided { condition, number } => {
                let number = self.float(number, true);
                self.provided(self.of(condition), number)
            }
        };
        (expression, false)
    }

    fn one_of(&mut self, input: InputId, codes: &[Code]) -> Operand {
        let Input { column, values } = &self.inputs[&input];
        let literals: Vec<_> = codes.iter().map(|&code| values[usize::from(code)].clone()).collect();
        match (&self.theory.schema().input(input).kind, codes) {
            (Kind::Bool, [1]) => *column,
            (_, []) => self.provided(format!("{column} IS NOT NULL"), "FALSE"),
            _ => self.out.add(Binding::Comparison, among(column, &literals)),
        }
    }

    fn compare_categories(
        &mut self,
        left: InputId,
        comparison: Comparison,
        right: InputId,
        as_left: &[Code],
    ) -> Operand {
        let [left, right] = [left, right].map(|input| &self.inputs[&input]);
        let is_alike = right.values.iter().zip(as_left).all(|(own, &code)| *own == left.values[usize::from(code)]);
        if is_alike && matches!(comparison, Comparison::Equal | Comparison::NotEqual) {
            return self.compare(left.column, comparison, right.column);
        }
        let mut rank = |input: &Input, ranks: &mut dyn Iterator<Item = Code>| {
            let clauses = input.values.iter().zip(ranks).map(|(value, rank)| format!(" WHEN {value} THEN {rank}"));
            self.out.atom(format!("CASE {}{} END", input.column, clauses.collect::<String>()))
        };
        let (left, right) = (rank(left, &mut (0..)), rank(right, &mut as_left.iter().copied()));
        self.compare(left, comparison, right)
    }

    /// A test that a letter holds, or that it fails, if the step is a letter. An ambiguous base may pass neither.
    fn letter(&mut self, value: Value, holds: bool) -> Option<Operand> {
        let Step::Letter { input, offset, allowed } = self.steps[value] else { return None };
        let excluded = if holds { !allowed.0 } else { allowed.0 };
        let letters = (1..Bases::ANY.0).filter(|bases| bases & excluded == 0);
        let letters: Vec<_> = letters.map(|bases| format!("'{}'", Bases(bases).letter())).collect();
        let base = format!("substr({}, {}, 1)", self.inputs[&input].column, offset + 1);
        Some(self.out.add(Binding::Comparison, among(base, &letters)))
    }

    fn motif(&mut self, letters: &[Value]) -> Operand {
        let place = |value: Value| match self.steps[value] {
            Step::Letter { input, offset, allowed } if allowed.0.is_power_of_two() => Some((input, offset, allowed)),
            _ => None,
        };
        let follows = |&one: &Value, &next: &Value| {
            place(one).zip(place(next)).is_some_and(|(one, next)| (one.0, one.1 + 1) == (next.0, next.1))
        };
        let runs = letters.chunk_by(follows).map(|run| (run[0], run.iter().filter_map(|&own| place(own)).collect()));
        let mut holds = Vec::new();
        for (first, run) in runs.collect::<Vec<(Value, Vec<_>)>>() {
            let Some(&(input, offset, _)) = run.first() else {
                holds.extend(self.letter(first, true));
                continue;
            };
            let (column, bases) = (self.inputs[&input].column, String::from_iter(run.iter().map(|own| own.2.letter())));
            let test = format!("substr({column}, {}, {}) = '{bases}'", offset + 1, run.len());
            holds.push(self.out.add(Binding::Comparison, test));
        }
        let fails: Vec<_> = letters.iter().filter_map(|&letter| self.letter(letter, false)).collect();
        let (holds, fails) = (self.out.list(And, &holds), self.out.list(Or, &fails));
        self.decided(holds, fails)
    }

    fn count(&mut self, members: &[Value], with_unknown: bool) -> Operand {
        // The code that Spark makes for a long sum takes gigabytes to compile.
        if self.dialect == Dialect::Spark && members.len() > LONGEST_LIST {
            let members = Vec::from_iter(members.iter().map(|&member| self.of(member).to_string()));
            let array = self.out.atom(format!("array({})", members.join(&format!(",{BREAK}"))));
            let test = if with_unknown { "IS NOT FALSE" } else { "IS TRUE" };
            return self.out.atom(format!("size(filter({array}, member -> member {test}))"));
        }
        let mut ones = Vec::new();
        for &member in members {
            let one = match (self.letter(member, !with_unknown), with_unknown) {
                (Some(holds), false) => format!("CASE WHEN {holds} THEN 1 ELSE 0 END"),
                (Some(fails), true) => format!("CASE WHEN {fails} THEN 0 ELSE 1 END"),
                (None, false) => format!("CASE WHEN {} THEN 1 ELSE 0 END", self.of(member)),
                (None, true) => format!("CASE WHEN NOT {} THEN 0 ELSE 1 END", self.of(member).binding(Atom)),
            };
            ones.push(self.out.atom(one));
        }
        self.out.list(Sum, &ones)
    }

    fn apply(&mut self, function: Function, operand: Value) -> (Operand, bool) {
        let is_wild = self.done[&operand].1;
        let number = self.float(operand, matches!(function, Function::Log | Function::Sqrt));
        let side = number.binding(Sum);
        match function {
            // Bracketed after any operator but a sum's, so that two minus signs never meet and start a comment.
            Function::Negate => (self.out.add(Product, format!("-{}", number.binding(Atom))), is_wild),
            Function::Abs => (self.out.atom(format!("abs({number})")), is_wild),
            Function::Log => (self.provided(format!("{side} > 0"), format!("ln({number})")), false),
            Function::Sqrt => (self.provided(format!("{side} >= 0"), format!("sqrt({number})")), false),
        }
    }

    fn combine(&mut self, value: Value, left: Value, operation: Arithmetic, right: Value) -> (Operand, bool) {
        let (binding, symbol, tighter) = match operation {
            Arithmetic::Add => (Sum, '+', Product),
            Arithmetic::Subtract => (Sum, '-', Product),
            Arithmetic::Multiply => (Product, '*', Atom),
            Arithmetic::Divide => (Product, '/', Atom),
            Arithmetic::Min | Arithmetic::Max => return (self.extreme(left, operation, right), false),
        };
        let divides = operation == Arithmetic::Divide;
        let (a, b) = (self.float(left, false), self.float(right, divides));
        let plain = format!("{} {symbol} {}", a.binding(binding), b.binding(tighter));
        let (size, constants) = (self.steps.size(value), [left, right].map(|side| self.steps.as_constant(side)));
        if self.dialect == Dialect::Postgres && (size.can_overflow() || size.can_underflow()) {
            let guarded = match constants {
                _ if binding == Sum => {
                    let so_far = self.sums.get(&left).filter(|terms| terms.len() < LONGEST_LIST);
                    let terms = [so_far.map_or(&[('+', a)][..], Vec::as_slice), &[(symbol, b)]].concat();
                    guards::of_sum(self.sums.entry(value).or_insert(terms))
                }
                [Some(left), _] if left != 0.0 => {
                    guards::of_one_number(b, |right| operation.apply(left, right), &plain)
                }
                [_, Some(right)] => guards::of_one_number(a, |left| operation.apply(left, right), &plain),
                _ if divides => guards::of_quotient(a, b, &plain),
                _ => guards::of_product(a, b, &plain),
            };
            return (self.out.add(if guarded == plain { binding } else { Atom }, guarded), false);
        }
        let is_wild = size.can_overflow() || self.done[&left].1 || self.done[&right].1 && !divides;
        if divides && constants[1].is_none() {
            return (self.provided(format!("{} <> 0", b.binding(Sum)), plain), is_wild);
        }
        (self.out.add(binding, plain), is_wild)
    }

    /// `least` and `greatest` pass over a NULL, where the result must be unknown.
    fn extreme(&mut self, left: Value, operation: Arithmetic, right: Value) -> Operand {
        let (a, b) = (self.float(left, true), self.float(right, true));
        let (sqlite, standard) = if operation == Arithmetic::Min { ("min", "least") } else { ("max", "greatest") };
        if self.dialect == Dialect::Sqlite {
            return self.out.atom(format!("{sqlite}({a}, {b})"));
        }
        let varying = [(left, a), (right, b)].into_iter().filter(|side| self.steps.as_constant(side.0).is_none());
        let known: Vec<_> = varying.map(|side| format!("{} IS NOT NULL", side.1.binding(Atom))).collect();
        self.provided(known.join(" AND "), format!("{standard}({a}, {b})"))
    }
}
