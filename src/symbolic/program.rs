//! A straight-line program over registers, which computes some of a theory's nodes.
//!
//! Steps that nothing wants are dropped, and a register is reused after its last reader.

use std::ops::Range;

use super::ladder::{FEWEST_COMPARISONS, Ladder};
use super::lowering::Lowering;
use crate::schema::{Bases, Code, InputId};
use crate::theory::{Arithmetic, Comparison, ConditionId, Function, NumberId, Theory};

/// The result of a step, by the step's place in the program.
pub(super) type Value = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Operand {
    /// The bits of a float.
    Constant(u64),
    Input(InputId),
    Computed(Value),
}

impl Operand {
    pub(super) fn constant(value: f64) -> Operand {
        Operand::Constant(value.to_bits())
    }

    pub(super) fn as_constant(self) -> Option<f64> {
        if let Operand::Constant(bits) = self { Some(f64::from_bits(bits)) } else { None }
    }

    pub(super) fn value(self) -> Option<Value> {
        if let Operand::Computed(value) = self { Some(value) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Truth(TruthStep),
    Number(NumberStep),
    /// The bases at one position of a sequence.
    Position {
        input: InputId,
        offset: u32,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum TruthStep {
    /// At least `needed` of the members hold: a conjunction, a disjunction, or anything between.
    Quorum {
        needed: usize,
        members: Vec<Value>,
    },
    Not(Value),
    /// The code lies in one of these ranges, ends included.
    Within {
        input: InputId,
        ranges: Vec<(Code, Code)>,
    },
    CompareCodes {
        left: InputId,
        comparison: Comparison,
        right: InputId,
        as_left: Vec<Code>,
    },
    Compare(Operand, Comparison, Operand),
    /// Compares `left` with `right * slope + intercept`, which is never stored. Those two are the bits of floats.
    CompareWithLine {
        left: Operand,
        comparison: Comparison,
        right: Operand,
        slope: u64,
        intercept: u64,
    },
    /// An input's rank on a ladder is inside this range, or is outside it.
    Ranked {
        ladder: usize,
        ranks: Range<usize>,
        inside: bool,
    },
    /// A comparison of intervals, from its values at the least and at the most favourable ends.
    Between {
        worst: Value,
        best: Value,
    },
    Letter {
        position: Value,
        allowed: Bases,
    },
    Missing(InputId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum NumberStep {
    Combine(Operand, Arithmetic, Operand),
    Apply(Function, Operand),
    /// How many members hold.
    Count(Vec<Value>),
    /// How many members do not fail.
    CountPossible(Vec<Value>),
    /// An interval's low end, or NaN where the interval holds zero.
    AwayFromZero {
        low: Operand,
        high: Operand,
    },
}

impl Step {
    fn reads(&self) -> Vec<Value> {
        let computed = |operands: &[Operand]| operands.iter().filter_map(|operand| operand.value()).collect();
        match self {
            Step::Truth(TruthStep::Quorum { members, .. })
            | Step::Number(NumberStep::Count(members) | NumberStep::CountPossible(members)) => members.clone(),
            Step::Truth(TruthStep::Not(value) | TruthStep::Letter { position: value, .. }) => vec![*value],
            Step::Truth(TruthStep::Between { worst, best }) => vec![*worst, *best],
            Step::Truth(TruthStep::Compare(left, _, right) | TruthStep::CompareWithLine { left, right, .. })
            | Step::Number(NumberStep::Combine(left, _, right) | NumberStep::AwayFromZero { low: left, high: right }) => {
                computed(&[*left, *right])
            }
            Step::Number(NumberStep::Apply(_, operand)) => computed(&[*operand]),
            Step::Truth(_) | Step::Position { .. } => Vec::new(),
        }
    }

    /// Which of the machine's three banks of registers holds the result.
    fn bank(&self) -> usize {
        match self {
            Step::Truth(_) => 0,
            Step::Number(_) => 1,
            Step::Position { .. } => 2,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Interval {
    pub low: Operand,
    pub high: Operand,
}

impl Interval {
    pub(super) fn point(operand: Operand) -> Interval {
        Interval { low: operand, high: operand }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Program {
    /// Climbed before the steps.
    pub ladders: Vec<Ladder>,
    pub steps: Vec<(Value, Step)>,
    /// The register of each value, within its bank.
    pub registers: Vec<usize>,
    /// How many registers hold truths, numbers and positions.
    pub bank_sizes: [usize; 3],
    pub truths: Vec<Value>,
    pub numbers: Vec<Interval>,
}

impl Program {
    /// A program that leaves these conditions and numbers in registers.
    pub(super) fn new(theory: &Theory, conditions: &[ConditionId], numbers: &[NumberId]) -> Program {
        let lowering = Lowering::of(theory);
        let truths: Vec<Value> = conditions.iter().map(|id| lowering.truths[id.index()]).collect();
        let numbers: Vec<Interval> = numbers.iter().map(|id| lowering.numbers[id.index()]).collect();
        let mut steps: Vec<(Value, Step)> = lowering.steps.into_iter().enumerate().collect();

        // Going backwards, a value takes a register at its last reader and gives it up at its own step.
        let mut registers: Vec<Option<usize>> = vec![None; steps.len()];
        let mut free: [Vec<usize>; 3] = Default::default();
        let mut bank_sizes = [0; 3];
        let mut claim = |value: Value, registers: &mut [Option<usize>], free: &mut [Vec<usize>; 3]| {
            let bank = steps[value].1.bank();
            registers[value].get_or_insert_with(|| {
                free[bank].pop().unwrap_or_else(|| {
                    bank_sizes[bank] += 1;
                    bank_sizes[bank] - 1
                })
            });
        };
        let ends = numbers.iter().flat_map(|number| [number.low, number.high]).filter_map(Operand::value);
        truths.iter().copied().chain(ends).for_each(|value| claim(value, &mut registers, &mut free));
        for (value, step) in steps.iter().rev() {
            if let Some(register) = registers[*value] {
                step.reads().into_iter().for_each(|read| claim(read, &mut registers, &mut free));
                free[step.bank()].push(register);
            }
        }
        steps.retain(|&(value, _)| registers[value].is_some());
        let registers = registers.into_iter().map(Option::unwrap_or_default).collect();
        Program { ladders: put_on_ladders(&mut steps), steps, registers, bank_sizes, truths, numbers }
    }
}

/// Makes a ladder for each input that is compared with many constants, and has those steps read it.
fn put_on_ladders(steps: &mut [(Value, Step)]) -> Vec<Ladder> {
    let mut bands: Vec<_> = steps.iter_mut().filter_map(|(_, step)| Some((Band::of(step)?, step))).collect();
    bands.sort_by_key(|(band, _)| band.input.index());
    let mut ladders = Vec::new();
    for bands in bands.chunk_by_mut(|one, other| one.0.input == other.0.input) {
        if bands.len() >= FEWEST_COMPARISONS {
            let cuts = bands.iter().flat_map(|(band, _)| [band.low, band.high]).filter(|cut| cut.is_finite());
            let ladder = Ladder::new(bands[0].0.input, cuts.collect());
            for (Band { low, high, inside, .. }, step) in bands {
                let ranks = ladder.ranks(*low, *high);
                **step = Step::Truth(TruthStep::Ranked { ladder: ladders.len(), ranks, inside: *inside });
            }
            ladders.push(ladder);
        }
    }
    ladders
}

/// A comparison of an input with a constant, as `low <= input < high` or its opposite.
struct Band {
    input: InputId,
    low: f64,
    high: f64,
    inside: bool,
}

impl Band {
    fn of(step: &Step) -> Option<Band> {
        let &Step::Truth(TruthStep::Compare(left, comparison, right)) = step else { return None };
        let (input, comparison, bound) = match (left, right) {
            (Operand::Input(input), bound) => (input, comparison, bound.as_constant()?),
            (bound, Operand::Input(input)) => (input, comparison.mirrored(), bound.as_constant()?),
            _ => return None,
        };
        let (low, high) = match comparison {
            Comparison::AtLeast | Comparison::Less => (bound, f64::INFINITY),
            Comparison::Greater | Comparison::AtMost => (bound.next_up(), f64::INFINITY),
            Comparison::Equal | Comparison::NotEqual => (bound, bound.next_up()),
        };
        let inside = matches!(comparison, Comparison::AtLeast | Comparison::Greater | Comparison::Equal);
        (bound.is_finite() && low.is_finite()).then_some(Band { input, low, high, inside })
    }
}
