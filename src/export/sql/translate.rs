//! Turns a theory's steps into SQL expressions, where NULL is unknown and so SQL's three-valued logic applies.
//!
//! A sum or a product that overflows stays infinite or NaN through further sums and products. So it is made NULL only
//! where it is named, compared, or could come back to a finite number.

use foldhash::HashMap;

use super::expressions::{Expressions, LONGEST_LIST};
use super::fragment::Binding::{self, And, Atom, Or, Product, Sum};
use super::fragment::{Operand, Sql, ToSql, among, case, sql};
use super::inputs::{self, InputColumn};
use super::{Dialect, guards};
use crate::export::ExportError;
use crate::theory::builtins::TINIEST;
use crate::theory::lower::{Interval, Lowering, Step, StepId, Steps};
use crate::theory::schema::{Bases, Code, InputId, Kind, Placement};
use crate::theory::{Arithmetic, Comparison, Function, Range, Theory, print};

pub(super) struct SqlTranslator<'a> {
    theory: &'a Theory,
    lowering: &'a Lowering<'a>,
    steps: &'a Steps,
    dialect: Dialect,
    pub out: Expressions,
    pub inputs: HashMap<InputId, InputColumn>,
    /// For each step taken so far: its expression, and whether that can be infinite or NaN.
    done: HashMap<StepId, (Operand, bool)>,
    /// The terms of the guarded sums that have no name, which a longer sum takes over so that one guard does for all.
    sums: HashMap<StepId, Vec<(&'static str, Operand)>>,
}

impl<'a> SqlTranslator<'a> {
    pub fn new(theory: &'a Theory, lowering: &'a Lowering<'a>, dialect: Dialect) -> SqlTranslator<'a> {
        let (inputs, done, sums) = Default::default();
        SqlTranslator {
            theory,
            lowering,
            steps: &lowering.steps,
            dialect,
            out: Expressions::default(),
            inputs,
            done,
            sums,
        }
    }

    pub fn answer(&mut self) -> Result<Operand, ExportError> {
        let (theory, steps) = (self.theory, self.steps);
        let choices =
            theory.decision().choices.iter().map(|choice| (choice.class, self.lowering.truth(choice.condition)));
        let mut choices: Vec<(Code, StepId)> = choices.collect();
        let needed = steps.needed_for(choices.iter().map(|choice| choice.1));
        self.read_inputs(&needed)?;
        let names = self.names(&choices);
        for id in needed {
            let done = self.step(id)?;
            self.done.insert(id, done);
            if let Some(name) = names.get(&id) {
                let named = self.finite(id);
                self.out.name(named, name);
                self.done.insert(id, (named, false));
                self.sums.remove(&id);
            }
        }
        if theory.schema().output.kind == Kind::Bool {
            return Ok(self.of(choices[0].1));
        }
        choices.retain(|&(_, id)| steps[id] != Step::Any(Vec::new()));
        let classes = theory.schema().classes();
        let class = |class: Code| self.dialect.string(classes[usize::from(class)]);
        let default = theory.decision().default.map(class).transpose()?;
        let mut clauses = Vec::new();
        for (index, &(chosen, id)) in choices.iter().enumerate() {
            let mut clause = sql!("WHEN {} THEN {}", self.of(id), class(chosen)?);
            if default.is_some() || index + 1 < choices.len() {
                clause = sql!("{} WHEN {} IS NULL THEN NULL", clause, self.of(id).binding(Atom));
            }
            clauses.push(clause);
        }
        if clauses.is_empty() {
            return Ok(self.out.atom(default.map_or_else(|| self.dialect.as_text("NULL"), |class| sql!("{}", class))));
        }
        clauses.extend(default.map(|default| sql!("ELSE {}", default)));
        Ok(self.out.atom(sql!("CASE\n{} END", Sql::join(clauses, sql!("\n")))))
    }

    /// Reads the inputs that these steps use, in the order of their declarations.
    fn read_inputs(&mut self, steps: &[StepId]) -> Result<(), ExportError> {
        let mut used = vec![false; self.theory.schema().inputs.len()];
        let mut sought = vec![Vec::new(); used.len()];
        for &id in steps {
            match self.steps[id] {
                Step::OneOf { input, .. } | Step::Letter { input, .. } | Step::Missing(input) | Step::Input(input) => {
                    used[input.index()] = true;
                }
                Step::Text { input, ref parts, .. } => {
                    used[input.index()] = true;
                    sought[input.index()].extend(parts.iter().map(String::as_str));
                }
                Step::CompareCategories { left, right, .. } => (used[left.index()], used[right.index()]) = (true, true),
                _ => {}
            }
        }
        for (input, field) in self.theory.schema().inputs_by_id().filter(|(input, _)| used[input.index()]) {
            self.inputs.insert(input, inputs::read(field, &sought[input.index()], self.dialect, &mut self.out)?);
        }
        Ok(())
    }

    /// The steps that are a predicate, a `let` or a class's rules. A bool output's predicate is the answer itself.
    fn names(&self, choices: &[(Code, StepId)]) -> HashMap<StepId, String> {
        let (theory, mut names) = (self.theory, HashMap::default());
        let (output, classes) = (&theory.schema().output, theory.schema().classes());
        for (index, &(class, id)) in choices.iter().enumerate().filter(|_| output.kind != Kind::Bool) {
            let fixed = if index < theory.decision().guarantees.len() { "fixed " } else { "" };
            names.insert(id, format!("{fixed}{} = {}", output.name, classes[usize::from(class)]));
        }
        for (_, predicate) in theory.predicates().rev().filter(|(_, predicate)| predicate.name != output.name) {
            names.insert(self.lowering.truth(predicate.definition), predicate.name.clone());
        }
        for (_, formula) in theory.formulas().rev() {
            let Interval { low, high, .. } = self.lowering.interval(formula.definition);
            names.insert(high, format!("{} at most", formula.name));
            names.insert(low, format!("{}{}", formula.name, if low == high { "" } else { " at least" }));
        }
        names
    }

    fn of(&self, id: StepId) -> Operand {
        self.done[&id].0
    }

    fn finite(&mut self, id: StepId) -> Operand {
        match self.done[&id] {
            (number, true) => self.provided(self.dialect.is_finite(number), number),
            (number, false) => number,
        }
    }

    /// A count or a choice of constants is an integer, which would overflow and divide as one.
    fn float(&mut self, id: StepId, must_be_finite: bool) -> Operand {
        match self.steps[id] {
            Step::Count { .. } | Step::Select { .. } => self.out.atom(self.dialect.as_float(self.of(id))),
            _ if must_be_finite => self.finite(id),
            _ => self.of(id),
        }
    }

    fn provided(&mut self, condition: impl ToSql, result: impl ToSql) -> Operand {
        self.out.atom(sql!("CASE WHEN {} THEN {} END", condition, result))
    }

    fn decided(&mut self, holds: Operand, fails: Operand) -> Operand {
        self.out.atom(case([sql!("WHEN {} THEN TRUE", holds), sql!("WHEN {} THEN FALSE", fails)]))
    }

    fn compare(&mut self, left: Operand, comparison: Comparison, right: Operand) -> Operand {
        let symbol = if comparison == Comparison::NotEqual { "<>" } else { comparison.symbol() };
        self.out.add(Binding::Comparison, sql!("{} {} {}", left.binding(Sum), symbol, right.binding(Sum)))
    }

    fn step(&mut self, id: StepId) -> Result<(Operand, bool), ExportError> {
        let steps = self.steps;
        let expression = match steps[id] {
            Step::Combine(left, operation, right) => return Ok(self.combine(id, left, operation, right)),
            Step::Apply(function, operand) => return Ok(self.apply(function, operand)),
            Step::All(ref members) if members.is_empty() => self.out.atom(sql!("TRUE")),
            Step::Any(ref members) if members.is_empty() => self.out.atom(sql!("FALSE")),
            Step::All(ref members) if members.iter().all(|&member| matches!(steps[member], Step::Letter { .. })) => {
                self.motif(members)
            }
            Step::Letter { .. } => self.motif(&[id]),
            Step::All(ref members) | Step::Any(ref members) => {
                let members: Vec<_> = members.iter().map(|&member| self.of(member)).collect();
                self.out.list(if matches!(steps[id], Step::All(_)) { And } else { Or }, &members)
            }
            Step::Not(inner) => self.out.add(Binding::Not, sql!("NOT {}", self.of(inner).binding(Atom))),
            Step::OneOf { input, ref values } => self.one_of(input, values),
            Step::CompareCategories { left, comparison, right, ref as_left } => {
                self.compare_categories(left, comparison, right, as_left)
            }
            Step::Text { input, placement, ref parts } => self.text_test(input, placement, parts)?,
            Step::Missing(input) => self.out.add(Binding::Comparison, sql!("{} IS NULL", self.inputs[&input].column)),
            Step::Compare(left, comparison, right) => {
                let (left, right) = (self.side(left, right), self.side(right, left));
                self.compare(left, comparison, right)
            }
            Step::Decided { holds, fails } => self.decided(self.of(holds), self.of(fails)),
            Step::Coalesce(first, second) => self.out.atom(sql!("coalesce({}, {})", self.of(first), self.of(second))),
            Step::Select { condition, then, otherwise } => {
                let (first, second) = (self.finite(then), self.finite(otherwise));
                self.out.atom(match steps[condition] == Step::Compare(then, Comparison::Equal, then) {
                    true => sql!("coalesce({}, {})", first, second),
                    false => sql!("CASE WHEN {} THEN {} ELSE {} END", self.of(condition), first, second),
                })
            }
            Step::Constant(bits) => self.out.atom(sql!("{}", self.dialect.number(f64::from_bits(bits)))),
            Step::Assumed(_) => unreachable!("an export assumes nothing"),
            Step::Input(input) => self.inputs[&input].column,
            Step::Count { ref members, with_unknown } => self.count(members, with_unknown),
            Step::Provided { condition, number } => {
                let number = self.float(number, true);
                self.provided(self.of(condition), number)
            }
        };
        Ok((expression, false))
    }

    /// One side of a comparison. A constant that stands against a date says which date it is.
    fn side(&mut self, id: StepId, other: StepId) -> Operand {
        let is_date =
            matches!(self.steps[other], Step::Input(input) if self.theory.schema().input(input).kind.is_date());
        match self.steps.as_constant(id).filter(|day| is_date && day.is_finite()) {
            Some(day) => self.out.atom(sql!("{} /* {} */", self.dialect.number(day), print::date(day))),
            None => self.finite(id),
        }
    }

    fn text_test(&mut self, input: InputId, placement: Placement, parts: &[String]) -> Result<Operand, ExportError> {
        let (dialect, column) = (self.dialect, self.inputs[&input].column);
        if placement == Placement::Whole {
            let literals = parts.iter().map(|part| dialect.string(part)).collect::<Result<Vec<_>, _>>()?;
            return Ok(self.out.add(Binding::Comparison, among(column, &literals)));
        }
        let test = |part: &String| Ok(self.out.add(Binding::Comparison, dialect.has_part(column, placement, part)?));
        let tests = parts.iter().map(test).collect::<Result<Vec<_>, _>>()?;
        Ok(self.out.list(Or, &tests))
    }

    fn one_of(&mut self, input: InputId, codes: &[Code]) -> Operand {
        let InputColumn { column, values } = &self.inputs[&input];
        let literals: Vec<_> = codes.iter().map(|&code| values[usize::from(code)].clone()).collect();
        match (&self.theory.schema().input(input).kind, codes) {
            (Kind::Bool, [1]) => *column,
            (_, []) => self.provided(sql!("{} IS NOT NULL", *column), "FALSE"),
            _ => self.out.add(Binding::Comparison, among(*column, &literals)),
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
        let is_alike = right.values.iter().zip(as_left).all(|(value, &code)| *value == left.values[usize::from(code)]);
        if is_alike && matches!(comparison, Comparison::Equal | Comparison::NotEqual) {
            return self.compare(left.column, comparison, right.column);
        }
        let mut rank = |input: &InputColumn, ranks: &mut dyn Iterator<Item = Code>| {
            let clauses = input.values.iter().zip(ranks).map(|(value, rank)| format!(" WHEN {value} THEN {rank}"));
            self.out.atom(sql!("CASE {}{} END", input.column, clauses.collect::<String>()))
        };
        let (left, right) = (rank(left, &mut (0..)), rank(right, &mut as_left.iter().copied()));
        self.compare(left, comparison, right)
    }

    /// A test that a letter holds, or that it fails, if the step is a letter. An ambiguous base may pass neither.
    fn letter(&mut self, id: StepId, holds: bool) -> Option<Operand> {
        let Step::Letter { input, offset, allowed } = self.steps[id] else { return None };
        let excluded = if holds { !allowed.0 } else { allowed.0 };
        let letters = (1..Bases::ANY.0).filter(|bases| bases & excluded == 0);
        let letters: Vec<_> = letters.map(|bases| format!("'{}'", Bases(bases).letter())).collect();
        let base = sql!("substr({}, {}, 1)", self.inputs[&input].column, offset + 1);
        Some(self.out.add(Binding::Comparison, among(base, &letters)))
    }

    fn motif(&mut self, letters: &[StepId]) -> Operand {
        let exact_base = |id: StepId| match self.steps[id] {
            Step::Letter { input, offset, allowed } if allowed.0.is_power_of_two() => Some((input, offset, allowed)),
            _ => None,
        };
        let follows = |&one: &StepId, &next: &StepId| {
            exact_base(one).zip(exact_base(next)).is_some_and(|(one, next)| (one.0, one.1 + 1) == (next.0, next.1))
        };
        let runs = letters
            .chunk_by(follows)
            .map(|run| (run[0], run.iter().filter_map(|&letter| exact_base(letter)).collect()));
        let mut holds = Vec::new();
        for (first, run) in runs.collect::<Vec<(StepId, Vec<_>)>>() {
            let Some(&(input, offset, _)) = run.first() else {
                holds.extend(self.letter(first, true));
                continue;
            };
            let (column, bases) =
                (self.inputs[&input].column, String::from_iter(run.iter().map(|letter| letter.2.letter())));
            let test = sql!("substr({}, {}, {}) = '{}'", column, offset + 1, run.len(), bases);
            holds.push(self.out.add(Binding::Comparison, test));
        }
        let fails: Vec<_> = letters.iter().filter_map(|&letter| self.letter(letter, false)).collect();
        let (holds, fails) = (self.out.list(And, &holds), self.out.list(Or, &fails));
        self.decided(holds, fails)
    }

    fn count(&mut self, members: &[StepId], with_unknown: bool) -> Operand {
        // The code that Spark makes for a long sum takes gigabytes to compile.
        if self.dialect == Dialect::Spark && members.len() > LONGEST_LIST {
            let members = Sql::join(members.iter().map(|&member| self.of(member)), sql!(",\n"));
            let array = self.out.atom(sql!("array({})", members));
            let test = if with_unknown { "IS NOT FALSE" } else { "IS TRUE" };
            return self.out.atom(sql!("size(filter({}, member -> member {}))", array, test));
        }
        let mut ones = Vec::new();
        for &member in members {
            let one = match (self.letter(member, !with_unknown), with_unknown) {
                (Some(holds), false) => sql!("CASE WHEN {} THEN 1 ELSE 0 END", holds),
                (Some(fails), true) => sql!("CASE WHEN {} THEN 0 ELSE 1 END", fails),
                (None, false) => sql!("CASE WHEN {} THEN 1 ELSE 0 END", self.of(member)),
                (None, true) => sql!("CASE WHEN NOT {} THEN 0 ELSE 1 END", self.of(member).binding(Atom)),
            };
            ones.push(self.out.atom(one));
        }
        self.out.list(Sum, &ones)
    }

    fn apply(&mut self, function: Function, operand: StepId) -> (Operand, bool) {
        // These two leave an infinity as it is in every engine, so its guard can wait.
        let passes_infinity = matches!(function, Function::Negate | Function::Abs);
        let (number, row) = (self.float(operand, !passes_infinity), function.row());
        // A sign is bracketed after any operator but a sum's, so that two minus signs never meet and start a comment.
        let (binding, needed) = if function == Function::Negate { (Product, Atom) } else { (Atom, Or) };
        let call = Sql::fill(self.dialect.template(&row.sql), &[&number.binding(needed)]);
        let (Range { low, high }, side) = (row.domain, number.binding(Sum));
        let from = if low == TINIEST { sql!("{} > 0", side) } else { sql!("{} >= {}", side, self.dialect.number(low)) };
        let to = sql!("{} <= {}", side, self.dialect.number(high));
        let limits =
            Vec::from_iter((low > f64::MIN).then_some(from).into_iter().chain((high < f64::MAX).then_some(to)));
        let result = match limits.is_empty() {
            true => self.out.add(binding, call),
            false => self.provided(Sql::join(limits, sql!(" AND ")), call),
        };
        (result, passes_infinity && self.done[&operand].1)
    }

    fn combine(&mut self, id: StepId, left: StepId, operation: Arithmetic, right: StepId) -> (Operand, bool) {
        let template = self.dialect.template(&operation.row().sql);
        let (binding, tighter) = match operation {
            Arithmetic::Add | Arithmetic::Subtract => (Sum, Product),
            Arithmetic::Multiply | Arithmetic::Divide => (Product, Atom),
            Arithmetic::Power => {
                let [base, exponent] = [left, right].map(|side| self.float(side, true));
                let [base, exponent] = [base, exponent].map(|side| self.out.atom(self.dialect.as_float(side)));
                return (self.out.atom(Sql::fill(template, &[&base, &exponent])), self.dialect != Dialect::Postgres);
            }
            Arithmetic::Days | Arithmetic::Years => {
                let (from, to) = (self.of(left), self.of(right));
                return (self.out.atom(Sql::fill(template, &[&from, &to])), false);
            }
            Arithmetic::Min | Arithmetic::Max => return (self.extreme(template, left, right), false),
        };
        let divides = operation == Arithmetic::Divide;
        let (a, b) = (self.float(left, false), self.float(right, divides));
        let plain = Sql::fill(template, &[&a.binding(binding), &b.binding(tighter)]);
        let (size, constants) = (self.steps.magnitude(id), [left, right].map(|side| self.steps.as_constant(side)));
        if self.dialect == Dialect::Postgres && (size.can_overflow() || size.can_underflow()) {
            let guarded = match constants {
                _ if binding == Sum => {
                    let so_far = self.sums.get(&left).filter(|terms| terms.len() < LONGEST_LIST);
                    let terms = [so_far.map_or(&[("+", a)][..], Vec::as_slice), &[(operation.row().name, b)]].concat();
                    guards::of_sum(self.sums.entry(id).or_insert(terms))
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
        let may_be_infinite = size.can_overflow() || self.done[&left].1 || self.done[&right].1 && !divides;
        if divides && constants[1].is_none() {
            return (self.provided(sql!("{} <> 0", b.binding(Sum)), plain), may_be_infinite);
        }
        (self.out.add(binding, plain), may_be_infinite)
    }

    /// `least` and `greatest` pass over a NULL, where the result must be unknown.
    fn extreme(&mut self, template: &'static str, left: StepId, right: StepId) -> Operand {
        let (a, b) = (self.float(left, true), self.float(right, true));
        let call = Sql::fill(template, &[&a, &b]);
        if self.dialect == Dialect::Sqlite {
            return self.out.atom(call);
        }
        let varying = [(left, a), (right, b)].into_iter().filter(|side| self.steps.as_constant(side.0).is_none());
        let known = Sql::join(varying.map(|side| sql!("{} IS NOT NULL", side.1.binding(Atom))), sql!(" AND "));
        self.provided(known, call)
    }
}
