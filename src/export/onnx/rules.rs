//! A theory's steps as nodes. Steps of one kind that lie equally far from the inputs are taken together.
//!
//! A truth is 1, -1, or 0 where it is unknown, so `and` is a minimum. A number is a finite 64-bit float, or NaN.

use std::mem::{Discriminant, discriminant};

use foldhash::HashMap;
use indexmap::IndexMap;

use super::builder::{Tensor, concatenate};
use super::columns::{Columns, InputTensor, bases, code_count, finite, nan_or_zero};
use super::lines::{MatrixLine, stack, stack_lists};
use super::proto::Element;
use super::{calendar, texts};
use crate::theory::lower::{Lowering, Step, StepId, Steps};
use crate::theory::schema::{Bases, Code, InputId};
use crate::theory::{Arithmetic, Comparison, Decision, Function, Range, Theory};

/// A line for each class, with 1 where it is chosen. All are 0 on a row that has no answer.
pub(super) fn choose<'b>(theory: &Theory, columns: &Columns<'b>) -> Tensor<'b> {
    let Decision { choices, default, .. } = theory.decision();
    let (lowering, classes) = (Lowering::of(theory), theory.schema().class_count());
    let wanted: Vec<StepId> = choices.iter().map(|choice| lowering.truth(choice.condition)).collect();
    let truths = concatenate(&[stack(evaluate(&lowering.steps, &wanted, columns)), columns.zeros + 1.0]);
    let first_not_false = truths.binary("Min", 0.0).first_largest();
    let codes = choices.iter().map(|choice| choice.class.into()).chain([default.map_or(classes, usize::from)]);
    first_not_false.recode(codes).one_hot(classes) * truths.binary("GatherElements", first_not_false)
}

/// A line for each of the steps that are wanted.
pub(super) fn evaluate<'b>(steps: &Steps, wanted: &[StepId], columns: &Columns<'b>) -> Vec<MatrixLine<'b>> {
    let mut depths = vec![0; steps.len()];
    let mut batches: IndexMap<_, Vec<StepId>> = IndexMap::new();
    for id in steps.needed_for(wanted.iter().copied()) {
        depths[id] = steps[id].operands().into_iter().map(|operand| depths[operand] + 1).max().unwrap_or(0);
        batches.entry((depths[id], batch_key(steps, id))).or_default().push(id);
    }
    batches.sort_by(|one, _, other, _| one.0.cmp(&other.0));
    let mut done = StepLines { steps, columns, lines: HashMap::default() };
    for batch in batches.values() {
        let lines = done.batch(batch).lines(batch.len());
        done.lines.extend(batch.iter().copied().zip(lines));
    }
    wanted.iter().map(|id| done.lines[id]).collect()
}

/// What steps must share to be taken together: their kind and its parameters.
fn batch_key(steps: &Steps, id: StepId) -> (Discriminant<Step>, [usize; 3]) {
    let is_constant = |id| usize::from(steps.as_constant(id).is_some());
    let parameters = match steps[id] {
        // Lists are filled out to one length, so they should be about as long.
        Step::All(ref members) | Step::Any(ref members) => [(2 * members.len()).next_power_of_two(), 0, 0],
        Step::Count { ref members, with_unknown } => [members.len().next_power_of_two(), with_unknown.into(), 0],
        Step::OneOf { input, ref values } => [input.index(), usize::from(values.len() == 1), 0],
        Step::Letter { input, .. } => [input.index(), 0, 0],
        Step::CompareCategories { .. } | Step::Text { .. } => [id, 0, 0],
        Step::Compare(left, comparison, right) => [comparison as usize, is_constant(left), is_constant(right)],
        Step::Combine(left, operation, right) => [operation as usize, is_constant(left), is_constant(right)],
        Step::Apply(function, _) => [function as usize, 0, 0],
        _ => [0; 3],
    };
    (discriminant(&steps[id]), parameters)
}

struct StepLines<'a, 'b> {
    steps: &'a Steps,
    columns: &'a Columns<'b>,
    lines: HashMap<StepId, MatrixLine<'b>>,
}

impl<'b> StepLines<'_, 'b> {
    /// A matrix with a line for each step.
    fn batch(&self, batch: &[StepId]) -> Tensor<'b> {
        let (columns, steps) = (self.columns, batch.iter().map(|&id| &self.steps[id]));
        let operands: Vec<Vec<StepId>> = steps.clone().map(Step::operands).collect();
        let operand = |index: usize| stack(operands.iter().map(|ids| self.lines[&ids[index]]));
        let members = || Vec::from_iter(operands.iter().map(|ids| ids.iter().map(|id| self.lines[id]).collect()));
        let inputs = steps.clone().filter_map(|step| match *step {
            Step::Missing(input) | Step::Input(input) => Some(input),
            _ => None,
        });
        match self.steps[batch[0]] {
            Step::All(ref none) if none.is_empty() => columns.zeros + 1.0,
            Step::Any(ref none) if none.is_empty() => columns.zeros - 1.0,
            Step::All(_) => stack_lists(&members(), |lines| lines[0]).reduce("ReduceMin", 0, false),
            Step::Any(_) => stack_lists(&members(), |lines| lines[0]).reduce("ReduceMax", 0, false),
            Step::Not(_) => operand(0).unary("Neg"),
            Step::OneOf { input, .. } => {
                let values =
                    steps.filter_map(|step| if let Step::OneOf { values, .. } = step { Some(&**values) } else { None });
                self.one_of(input, &Vec::from_iter(values))
            }
            Step::CompareCategories { left, comparison, right, ref as_left } => {
                let ranks = |input, ranks: Vec<f64>| {
                    let table = ranks.iter().copied().chain([f64::NAN]);
                    columns
                        .zeros
                        .builder
                        .constant(Element::Float, &[ranks.len() + 1], table)
                        .look_up(columns.codes(input))
                };
                let identity = (0..as_left.len() as u32).map(f64::from).collect();
                compare(
                    ranks(left, identity),
                    comparison,
                    ranks(right, as_left.iter().map(|&code| code.into()).collect()),
                )
            }
            Step::Letter { input, .. } => {
                let letters = steps.filter_map(|step| match *step {
                    Step::Letter { offset, allowed, .. } => Some((offset as usize, allowed)),
                    _ => None,
                });
                self.letters(input, &Vec::from_iter(letters))
            }
            Step::Text { input, placement, ref parts } => {
                let InputTensor::Texts { texts, missing } = columns.column(input) else {
                    unreachable!("the checker has settled each input's type")
                };
                texts::truths(texts, missing, placement, parts)
            }
            Step::Missing(_) => stack(columns.missing(&Vec::from_iter(inputs))) * 2.0 - 1.0,
            Step::Compare(_, comparison, _) => {
                let [left, right] = self.sides(&operands);
                compare(left, comparison, right)
            }
            Step::Decided { .. } => (operand(0) - operand(1)) * 0.5,
            Step::Coalesce(..) => operand(0).unless(operand(0).test("Equal", 0.0), operand(1)),
            Step::Select { .. } => operand(2).unless(operand(0).test("Equal", 1.0), operand(1)),
            Step::Assumed(_) => unreachable!("an export assumes nothing"),
            Step::Constant(_) => {
                let zeros = columns.zeros.cast(Element::Double);
                zeros + zeros.for_each_line(batch.iter().filter_map(|&id| self.steps.as_constant(id)))
            }
            Step::Input(_) => columns.numbers(inputs),
            Step::Combine(_, operation, _) => {
                let can_overflow = batch.iter().any(|&id| self.steps.magnitude(id).can_overflow());
                combine(self.sides(&operands), operation, can_overflow)
            }
            Step::Apply(function, _) => {
                let (operands, Range { low, high }) = (operand(0), function.row().domain);
                let results = apply(function, operands);
                if function.row().domain == Range::FINITE {
                    return results;
                }
                let is_defined = operands.test("GreaterOrEqual", low).test("And", operands.test("LessOrEqual", high));
                results.unless(is_defined.unary("Not"), f64::NAN)
            }
            Step::Count { with_unknown, .. } => {
                let truths = stack_lists(&members(), |_| columns.zeros.line());
                let total = |extreme| truths.binary(extreme, 0.0).reduce("ReduceSum", 0, false);
                let sizes = truths.for_each_line(operands.iter().map(|members| members.len() as f64));
                if with_unknown { sizes + total("Min") } else { total("Max") }.cast(Element::Double)
            }
            Step::Provided { .. } => operand(1).unless(operand(0).test("Less", 1.0), f64::NAN),
        }
    }

    /// Each step's two operands. Constants are left for the operator to spread over the rows, unless both sides are.
    fn sides(&self, operands: &[Vec<StepId>]) -> [Tensor<'b>; 2] {
        let lines = |side: usize| stack(operands.iter().map(|ids| self.lines[&ids[side]]));
        let constants =
            |side: usize| operands.iter().map(|ids| self.steps.as_constant(ids[side])).collect::<Option<Vec<_>>>();
        match (constants(0), constants(1)) {
            (_, Some(right)) => [lines(0), lines(0).for_each_line(right)],
            (Some(left), None) => [lines(1).for_each_line(left), lines(1)],
            (None, None) => [lines(0), lines(1)],
        }
    }

    /// Tests of one category, each for one value, or each for any other number of them.
    fn one_of(&self, input: InputId, tests: &[&[Code]]) -> Tensor<'b> {
        let (codes, count) = (self.columns.codes(input), code_count(&self.columns.schema.input(input).kind));
        if tests[0].len() == 1 {
            let is_equal = codes.indicate("Equal", codes.for_each_line(tests.iter().map(|values| values[0])));
            return is_equal * 2.0 - codes.indicate("Less", count as f64);
        }
        let truth = |code: usize, values: &[Code]| match values.binary_search(&(code as Code)) {
            _ if code == count => 0.0,
            Ok(_) => 1.0,
            Err(_) => -1.0,
        };
        let table = (0..=count).flat_map(|code| tests.iter().map(move |values| truth(code, values)));
        let table = codes.builder.constant(Element::Float, &[count + 1, tests.len()], table);
        table.look_up(codes.reshape(&[-1])).unary("Transpose")
    }

    /// Looks each letter up in a table with a section for each set of bases that may be allowed.
    fn letters(&self, input: InputId, tests: &[(usize, Bases)]) -> Tensor<'b> {
        let truth =
            |allowed: u8, byte: u8| f64::from(bases(byte).0 & !allowed == 0) - f64::from(bases(byte).0 & allowed == 0);
        let table = (0..Bases::ANY.0).flat_map(|allowed| (0..=u8::MAX).map(move |byte| truth(allowed, byte)));
        let (builder, by_position) = (self.columns.zeros.builder, self.columns.letters(input).unary("Transpose"));
        let letters = by_position.look_up(builder.indices(&[tests.len()], tests.iter().map(|test| test.0)));
        let sections = letters.for_each_line(tests.iter().map(|test| 256 * u32::from(test.1.0)));
        builder.constant(Element::Float, &[256 * usize::from(Bases::ANY.0)], table).look_up(letters + sections)
    }
}

/// Every comparison with NaN is false, so neither holds nor fails.
fn compare<'b>(left: Tensor<'b>, comparison: Comparison, right: Tensor<'b>) -> Tensor<'b> {
    let holds = |comparison| match comparison {
        Comparison::Equal => left.indicate("Equal", right),
        Comparison::NotEqual => left.indicate("Less", right) + left.indicate("Greater", right),
        Comparison::Less => left.indicate("Less", right),
        Comparison::AtMost => left.indicate("LessOrEqual", right),
        Comparison::Greater => left.indicate("Greater", right),
        Comparison::AtLeast => left.indicate("GreaterOrEqual", right),
    };
    holds(comparison) - holds(comparison.negated())
}

fn apply(function: Function, operands: Tensor) -> Tensor {
    let results = match function {
        Function::Year => calendar::civil(operands)[0],
        Function::Month => calendar::civil(operands)[1],
        Function::Weekday => calendar::weekday(operands),
        _ => operands.unary(function.row().onnx),
    };
    match function {
        // ONNX takes halves to the even number.
        Function::Round => {
            let is_half = (results - operands).unary("Abs").test("Equal", 0.5);
            results.unless(is_half, operands + operands.unary("Sign") * 0.5)
        }
        // It has only the natural logarithm, whose quotient can miss a power of ten.
        Function::Log10 => {
            let (results, tens) = (results * std::f64::consts::LOG10_E, operands * 0.0 + 10.0);
            results.unless(tens.binary("Pow", results.unary("Round")).test("Equal", operands), results.unary("Round"))
        }
        _ => results,
    }
}

fn combine([left, right]: [Tensor; 2], operation: Arithmetic, can_overflow: bool) -> Tensor {
    let result = match operation {
        Arithmetic::Days => right - left,
        Arithmetic::Years => calendar::whole_years(left, right),
        _ => left.binary(operation.row().onnx, right),
    };
    match operation {
        Arithmetic::Days | Arithmetic::Years => result,
        Arithmetic::Add | Arithmetic::Subtract | Arithmetic::Multiply if !can_overflow => result,
        Arithmetic::Add | Arithmetic::Subtract | Arithmetic::Multiply | Arithmetic::Divide => finite(result),
        // ONNX does not say whether a minimum passes over NaN.
        Arithmetic::Min | Arithmetic::Max => result + (nan_or_zero(left) + nan_or_zero(right)),
        Arithmetic::Power => finite(result) + (nan_or_zero(left) + nan_or_zero(right)),
    }
}
