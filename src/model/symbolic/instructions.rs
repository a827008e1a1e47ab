//! Instruction selection: chooses the quickest way to take each of the lowering's steps on sets of rows.

use std::ops::Range;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::thresholds::{MIN_COMPARISONS, ThresholdIndex, ThresholdTest};
use crate::theory::lower::{Step, StepId, Steps};
use crate::theory::schema::{Bases, Code, InputId};
use crate::theory::{Arithmetic, Comparison};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Instruction {
    /// A step that has no quicker form.
    Plain(Step),
    /// At least `needed` of the members hold: a conjunction, a disjunction, or a count against a constant.
    Quorum {
        needed: usize,
        members: Vec<StepId>,
    },
    /// The code lies in one of these ranges, ends included.
    Within {
        input: InputId,
        ranges: Vec<(Code, Code)>,
    },
    /// Compares `left` with `right * slope + intercept`, which is never stored. Those two are the bits of floats.
    CompareAffine {
        left: StepId,
        comparison: Comparison,
        right: StepId,
        slope: u64,
        intercept: u64,
    },
    /// An input's rank in a threshold index is inside this range, or is outside it.
    Ranked {
        index: usize,
        ranks: Range<usize>,
        inside: bool,
    },
    /// The bases at one position of a sequence, which all the letters there read.
    Position {
        input: InputId,
        offset: u32,
    },
    Letter {
        position: StepId,
        offset: u32,
        allowed: Bases,
    },
}

impl Instruction {
    pub fn operands(&self) -> Vec<StepId> {
        match *self {
            Instruction::Plain(ref step) => step.operands(),
            Instruction::Quorum { ref members, .. } => members.clone(),
            Instruction::CompareAffine { left, right, .. } => vec![left, right],
            Instruction::Letter { position, .. } => vec![position],
            Instruction::Within { .. } | Instruction::Ranked { .. } | Instruction::Position { .. } => Vec::new(),
        }
    }
}

/// Instructions for these steps, each with the id of its result. Those that are no step's get ids after the steps'.
pub(super) fn select(steps: &Steps, needed: &[StepId]) -> Vec<(StepId, Instruction)> {
    let (mut instructions, mut extras) = (Vec::new(), IndexSet::<_, RandomState>::default());
    for &id in needed {
        let mut extra = |instruction: Instruction| {
            let (index, is_new) = extras.insert_full(instruction.clone());
            instructions.extend(is_new.then_some((steps.len() + index, instruction)));
            steps.len() + index
        };
        let instruction = match steps[id] {
            Step::Constant(_) | Step::Input(_) => continue,
            Step::All(ref members) => Instruction::Quorum { needed: members.len(), members: members.clone() },
            Step::Any(ref members) => Instruction::Quorum { needed: 1, members: members.clone() },
            Step::OneOf { input, ref values } => {
                let runs = values.chunk_by(|value, next| value + 1 == *next);
                Instruction::Within { input, ranges: runs.map(|run| (run[0], run[run.len() - 1])).collect() }
            }
            Step::Letter { input, offset, allowed } => {
                Instruction::Letter { position: extra(Instruction::Position { input, offset }), offset, allowed }
            }
            Step::Compare(left, comparison, right) => against_affine(steps, left, comparison, right)
                .or_else(|| against_affine(steps, right, comparison.mirrored(), left))
                .unwrap_or(Instruction::Plain(steps[id].clone())),
            Step::Decided { holds, fails } => match (quorum(steps, holds, fails), quorum(steps, fails, holds)) {
                (Some(quorum), _) => quorum,
                (None, Some(opposite)) => Instruction::Plain(Step::Not(extra(opposite))),
                (None, None) => Instruction::Plain(steps[id].clone()),
            },
            ref step => Instruction::Plain(step.clone()),
        };
        instructions.push((id, instruction));
    }
    instructions
}

/// A comparison with a finite constant on either side, as the other side, the comparison and the constant.
fn against_constant(steps: &Steps, step: &Step) -> Option<(StepId, Comparison, f64)> {
    let &Step::Compare(left, comparison, right) = step else { return None };
    let on_left = || Some((right, comparison.mirrored(), steps.as_constant(left)?));
    steps.as_constant(right).map(|bound| (left, comparison, bound)).or_else(on_left).filter(|test| test.2.is_finite())
}

/// The quorum that holds where `reached` says that enough members hold, and fails where `missed` says that too few can.
fn quorum(steps: &Steps, reached: StepId, missed: StepId) -> Option<Instruction> {
    let (fewest, comparison, bound) = against_constant(steps, &steps[reached])?;
    let Step::Count { members, with_unknown: false } = &steps[fewest] else { return None };
    let (most, opposite, same_bound) = against_constant(steps, &steps[missed])?;
    let is_same_count = matches!(&steps[most], Step::Count { members: same, with_unknown: true } if same == members);
    let needed = match comparison {
        _ if !is_same_count || (opposite, same_bound) != (comparison.negated(), bound) => return None,
        Comparison::AtLeast => bound.ceil(),
        Comparison::Greater => bound.floor() + 1.0,
        _ => return None,
    };
    Some(Instruction::Quorum { needed: (needed as usize).min(members.len() + 1), members: members.clone() })
}

/// A comparison with `a * x + b`, or with either half of that, is fused with that arithmetic.
fn against_affine(steps: &Steps, left: StepId, comparison: Comparison, affine: StepId) -> Option<Instruction> {
    let with_constant = |number: StepId, wanted: Arithmetic| match steps[number] {
        Step::Combine(left, operation, right) if operation == wanted => {
            Some(left).zip(steps.as_constant(right)).or(Some(right).zip(steps.as_constant(left)))
        }
        _ => None,
    };
    let (product, intercept) = with_constant(affine, Arithmetic::Add).unwrap_or((affine, 0.0));
    let (right, slope) = with_constant(product, Arithmetic::Multiply).unwrap_or((product, 1.0));
    let (slope, intercept) = (slope.to_bits(), intercept.to_bits());
    let is_worthwhile = right != affine && steps.as_constant(left).is_none();
    is_worthwhile.then_some(Instruction::CompareAffine { left, comparison, right, slope, intercept })
}

/// Makes an index for each input that is compared with many constants, and has those comparisons read it.
pub(super) fn index_thresholds(steps: &Steps, instructions: &mut [(StepId, Instruction)]) -> Vec<ThresholdIndex> {
    let mut tests = Vec::new();
    for (_, instruction) in instructions {
        if let Instruction::Plain(step) = instruction
            && let Some((number, comparison, bound)) = against_constant(steps, step)
            && let Step::Input(input) = steps[number]
        {
            tests.extend(ThresholdTest::new(comparison, bound).map(|test| (input, test, instruction)));
        }
    }
    tests.sort_by_key(|(input, ..)| input.index());
    let mut indexes = Vec::new();
    for tests in tests.chunk_by_mut(|one, other| one.0 == other.0).filter(|tests| tests.len() >= MIN_COMPARISONS) {
        let index = ThresholdIndex::new(tests[0].0, tests.iter().map(|(_, test, _)| test));
        for (_, test, instruction) in tests {
            **instruction = Instruction::Ranked { index: indexes.len(), ranks: index.ranks(test), inside: test.inside };
        }
        indexes.push(index);
    }
    indexes
}
