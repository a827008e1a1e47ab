//! The steps that every back end implements. Equal steps are made once, and arithmetic on constants is folded.

use std::ops::Index;
use std::rc::Rc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::magnitude::Magnitude;
use crate::theory::schema::{Bases, Code, InputId, Placement};
use crate::theory::{Arithmetic, Comparison, ConditionId, Function};

/// A step's index, which is greater than those of its operands.
pub(crate) type StepId = usize;

/// On each row, a step gives a truth (true, false or unknown) or a number (finite or unknown).
///
/// A comparison or a number is unknown where a number that it reads is. So is a number that would not be finite.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    /// Kleene's conjunction.
    All(Vec<StepId>),
    /// Kleene's disjunction.
    Any(Vec<StepId>),
    Not(StepId),
    /// This and the next four are the [`Condition`](crate::theory::Condition)s with the same names.
    OneOf {
        input: InputId,
        values: Vec<Code>,
    },
    CompareCategories {
        left: InputId,
        comparison: Comparison,
        right: InputId,
        as_left: Vec<Code>,
    },
    Letter {
        input: InputId,
        offset: u32,
        allowed: Bases,
    },
    Text {
        input: InputId,
        placement: Placement,
        /// Folded and sorted.
        parts: Vec<String>,
    },
    Missing(InputId),
    Compare(StepId, Comparison, StepId),
    /// True where `holds` is true, and false where `fails` is. They are never both true, and are unknown together.
    Decided {
        holds: StepId,
        fails: StepId,
    },
    /// The first truth where that is known, and the second elsewhere.
    Coalesce(StepId, StepId),
    /// A condition whose truth the caller supplies. Only [`Lowering::assume`](super::Lowering::assume) makes one.
    Assumed(ConditionId),
    /// The bits of a finite number, or of NaN for one that is unknown.
    Constant(u64),
    Input(InputId),
    /// The base of a power is unknown wherever the power is undefined. `days` has become a subtraction.
    Combine(StepId, Arithmetic, StepId),
    Apply(Function, StepId),
    /// How many members are true, or `with_unknown`, how many are not false.
    Count {
        members: Vec<StepId>,
        with_unknown: bool,
    },
    /// A number where a condition is true, and unknown elsewhere.
    Provided {
        condition: StepId,
        number: StepId,
    },
    /// One number where a condition is true, and another where it is false or unknown.
    Select {
        condition: StepId,
        then: StepId,
        otherwise: StepId,
    },
}

impl Step {
    pub fn operands(&self) -> Vec<StepId> {
        match *self {
            Step::All(ref members) | Step::Any(ref members) | Step::Count { ref members, .. } => members.clone(),
            Step::Not(only) | Step::Apply(_, only) => vec![only],
            Step::Compare(first, _, second)
            | Step::Combine(first, _, second)
            | Step::Coalesce(first, second)
            | Step::Decided { holds: first, fails: second }
            | Step::Provided { condition: first, number: second } => vec![first, second],
            Step::Select { condition, then, otherwise } => vec![condition, then, otherwise],
            Step::OneOf { .. }
            | Step::CompareCategories { .. }
            | Step::Letter { .. }
            | Step::Text { .. }
            | Step::Missing(_)
            | Step::Assumed(_)
            | Step::Constant(_)
            | Step::Input(_) => Vec::new(),
        }
    }

    pub fn is_number(&self) -> bool {
        use Step::*;
        matches!(
            self,
            Constant(_) | Input(_) | Combine(..) | Apply(..) | Count { .. } | Provided { .. } | Select { .. }
        )
    }
}

#[derive(Default)]
pub(crate) struct Steps {
    steps: IndexSet<Step, RandomState>,
    magnitudes: Vec<Magnitude>,
    /// By the ends of a moving motif's count, its letters at each placement.
    pub(super) placed_letters: HashMap<[StepId; 2], Rc<[Vec<StepId>]>>,
}

impl Index<StepId> for Steps {
    type Output = Step;

    fn index(&self, id: StepId) -> &Step {
        &self.steps[id]
    }
}

impl Steps {
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    pub fn magnitude(&self, id: StepId) -> Magnitude {
        self.magnitudes[id]
    }

    pub fn as_constant(&self, id: StepId) -> Option<f64> {
        if let Step::Constant(bits) = self[id] { Some(f64::from_bits(bits)) } else { None }
    }

    /// These steps and all that they use, in order.
    pub fn needed_for(&self, wanted: impl IntoIterator<Item = StepId>) -> Vec<StepId> {
        let mut needed = vec![false; self.len()];
        wanted.into_iter().for_each(|id| needed[id] = true);
        for id in (0..self.len()).rev() {
            if needed[id] {
                self[id].operands().into_iter().for_each(|operand| needed[operand] = true);
            }
        }
        (0..self.len()).filter(|&id| needed[id]).collect()
    }

    pub fn constant(&mut self, value: f64) -> StepId {
        // The sign of zero shows only in a division by it, which is unknown either way.
        self.push(Step::Constant(if value.is_finite() { value + 0.0 } else { f64::NAN }.to_bits()))
    }

    /// An input that is a date, and so is too small for any sum to overflow.
    pub(super) fn date(&mut self, input: InputId) -> StepId {
        let id = self.push(Step::Input(input));
        self.magnitudes[id] = Magnitude::DATE;
        id
    }

    pub(super) fn all(&mut self, members: Vec<StepId>) -> StepId {
        if let [only] = members[..] { only } else { self.push(Step::All(members)) }
    }

    pub(super) fn any(&mut self, members: Vec<StepId>) -> StepId {
        if let [only] = members[..] { only } else { self.push(Step::Any(members)) }
    }

    pub(super) fn combine(&mut self, left: StepId, operation: Arithmetic, right: StepId) -> StepId {
        match (self.as_constant(left), self.as_constant(right)) {
            (Some(left), Some(right)) => self.constant(operation.apply(left, right)),
            (Some(unknown), _) | (_, Some(unknown)) if unknown.is_nan() => self.constant(f64::NAN),
            (_, Some(0.0)) if operation == Arithmetic::Divide => self.constant(f64::NAN),
            _ => self.push(Step::Combine(left, operation, right)),
        }
    }

    pub(super) fn apply(&mut self, function: Function, operand: StepId) -> StepId {
        match self.as_constant(operand) {
            Some(value) => self.constant(function.apply(value)),
            None => self.push(Step::Apply(function, operand)),
        }
    }

    pub(super) fn select(&mut self, condition: StepId, then: StepId, otherwise: StepId) -> StepId {
        if then == otherwise { then } else { self.push(Step::Select { condition, then, otherwise }) }
    }

    pub(super) fn push(&mut self, step: Step) -> StepId {
        let magnitude = match step {
            Step::Constant(bits) => Magnitude::of_constant(f64::from_bits(bits)),
            Step::Count { ref members, .. } => Magnitude { least: 1.0, most: members.len() as f64 },
            Step::Provided { number, .. } => self.magnitude(number).finite(),
            Step::Select { then, otherwise, .. } => {
                self.magnitude(then).combine(Arithmetic::Max, self.magnitude(otherwise))
            }
            Step::Apply(function, operand) => self.magnitude(operand).apply(function),
            Step::Combine(left, operation, right) => self.magnitude(left).combine(operation, self.magnitude(right)),
            _ => Magnitude::ANY,
        };
        let (id, is_new) = self.steps.insert_full(step);
        self.magnitudes.extend(is_new.then_some(magnitude));
        id
    }
}
