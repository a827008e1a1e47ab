//! The lowering's steps as a circuit. A truth is a pair of gates, one for true and one for false, and a number is a
//! term with a gate for whether it is known.

use foldhash::HashMap;

use super::branches::{Branches, one_of};
use super::circuit::{Circuit, Literal, LogicGate};
use crate::analysis::inputs::{InputBinding, Recoding};
use crate::analysis::numbers::{TermId, TermKind};
use crate::theory::builtins::Monotonicity;
use crate::theory::lower::{Lowering, Step, StepId};
use crate::theory::schema::{Bases, Code, DAYS, InputId, Kind, MISSING};
use crate::theory::{Arithmetic, Comparison, ConditionId, Function, Node, Range, Theory};

/// A condition is unknown where it neither holds nor fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Truth {
    pub holds: Literal,
    pub fails: Literal,
}

impl Truth {
    /// This truth if `keep`, or else its negation.
    pub fn when(self, keep: bool) -> Truth {
        if keep { self } else { Truth { holds: self.fails, fails: self.holds } }
    }
}

/// A number, which has its term's value wherever it is known.
#[derive(Clone, Copy)]
struct GuardedTerm {
    term: TermId,
    known: Literal,
}

#[derive(Clone, Copy)]
enum Encoded {
    Truth(Truth),
    Number(GuardedTerm),
}

pub struct CircuitEncoder<'t> {
    theory: &'t Theory,
    bindings: &'t [InputBinding],
    lowering: Lowering<'t>,
    /// For each of the lowering's steps.
    encoded: Vec<Encoded>,
    /// For the steps that choose among constants.
    branches: HashMap<StepId, Branches>,
    /// For each input that has been met, whether it has a value.
    present: Vec<Option<Literal>>,
}

impl<'t> CircuitEncoder<'t> {
    /// An encoder to which the theory's nodes are yet to be added, in their order.
    pub fn new(theory: &'t Theory, bindings: &'t [InputBinding]) -> CircuitEncoder<'t> {
        let present = vec![None; bindings.len()];
        CircuitEncoder {
            theory,
            bindings,
            lowering: Lowering::new(theory),
            encoded: Vec::new(),
            branches: HashMap::default(),
            present,
        }
    }

    pub fn add(&mut self, node: Node, circuit: &mut Circuit) {
        self.lowering.add(node);
        self.encode_new_steps(circuit);
    }

    pub fn truth(&self, condition: ConditionId) -> Truth {
        self.step_truth(self.lowering.truth(condition))
    }

    /// From now on, nothing is known of a condition but that it is not both true and false.
    pub fn forget(&mut self, condition: ConditionId, circuit: &mut Circuit) {
        self.lowering.assume(condition);
        self.encode_new_steps(circuit);
    }

    /// For each of the theory's choices, whether all before it are false; then, whether all are.
    pub fn turns(&self, circuit: &mut Circuit) -> Vec<Literal> {
        let mut turns = vec![Literal::TRUE];
        for choice in &self.theory.decision().choices {
            turns.push(circuit.all([turns[turns.len() - 1], self.truth(choice.condition).fails]));
        }
        turns
    }

    /// For each class, whether it is the answer.
    pub fn answers(&mut self, circuit: &mut Circuit) -> Vec<Literal> {
        let answers = self.lowering.answers().to_vec();
        self.encode_new_steps(circuit);
        answers.into_iter().map(|answer| self.step_truth(answer).holds).collect()
    }

    fn step_truth(&self, id: StepId) -> Truth {
        let Encoded::Truth(truth) = self.encoded[id] else { unreachable!("the lowering gives a truth here") };
        truth
    }

    fn number(&self, id: StepId) -> GuardedTerm {
        let Encoded::Number(number) = self.encoded[id] else { unreachable!("the lowering gives a number here") };
        number
    }

    fn encode_new_steps(&mut self, circuit: &mut Circuit) {
        for id in self.encoded.len()..self.lowering.steps.len() {
            let mut encoded = self.encode(self.lowering.steps[id].clone(), circuit);
            if let Some(branches) = self.branches_of(id, circuit) {
                encoded = Encoded::Number(GuardedTerm { term: branches.term(circuit), known: Literal::TRUE });
                self.branches.insert(id, branches);
            }
            self.encoded.push(encoded);
        }
    }

    fn branches_of(&self, id: StepId, circuit: &mut Circuit) -> Option<Branches> {
        let steps = &self.lowering.steps;
        let of = |id| {
            let constant = steps.as_constant(id).filter(|value| value.is_finite());
            constant.map(Branches::of_constant).or_else(|| self.branches.get(&id).cloned())
        };
        match steps[id] {
            Step::Select { condition, then, otherwise } => {
                Branches::select(self.step_truth(condition).holds, &of(then)?, &of(otherwise)?, circuit)
            }
            Step::Combine(left, extreme, right) => of(left)?.extreme(extreme, &of(right)?, circuit),
            _ => None,
        }
    }

    fn encode(&mut self, step: Step, circuit: &mut Circuit) -> Encoded {
        let (truth, number) = (Encoded::Truth, Encoded::Number);
        match step {
            Step::All(members) => truth(self.conjunction(&members, true, circuit)),
            Step::Any(members) => truth(self.conjunction(&members, false, circuit).when(false)),
            Step::Not(inner) => truth(self.step_truth(inner).when(false)),
            Step::OneOf { input, values } => {
                let among = self.among(input, &values, circuit);
                truth(where_known(self.present(input, circuit), among, circuit))
            }
            Step::CompareCategories { left, comparison, right, as_left } => {
                let value = self.compare_categories(left, comparison, right, &as_left, circuit);
                let present = [left, right].map(|input| self.present(input, circuit));
                truth(where_known(circuit.all(present), value, circuit))
            }
            Step::Letter { input, offset, allowed } => {
                let present = self.present(input, circuit);
                let may_be = circuit.position(self.bindings[input.index()].input, offset);
                let mut none_of =
                    |bases: Bases| circuit.all(bases.members().map(|base| !may_be[base]).chain([present]));
                truth(Truth { holds: none_of(Bases(!allowed.0)), fails: none_of(allowed) })
            }
            Step::Text { input, placement, parts } => {
                let (present, input) = (self.present(input, circuit), self.bindings[input.index()].input);
                let atom = |part: String| circuit.gate(LogicGate::Text { input, placement, part: part.into() });
                let atoms = Vec::from_iter(parts.into_iter().map(atom));
                truth(where_known(present, circuit.any(atoms), circuit))
            }
            Step::Missing(input) => truth(where_known(Literal::TRUE, !self.present(input, circuit), circuit)),
            Step::Compare(left, comparison, right) => {
                truth(compare(self.number(left), comparison, self.number(right), circuit))
            }
            Step::Decided { holds, fails } => {
                truth(Truth { holds: self.step_truth(holds).holds, fails: self.step_truth(fails).holds })
            }
            Step::Coalesce(first, second) => {
                let (first, second) = (self.step_truth(first), self.step_truth(second));
                let [holds, fails] = [true, false].map(|wanted| {
                    let fallback = circuit.all([!first.when(wanted).fails, second.when(wanted).holds]);
                    circuit.any([first.when(wanted).holds, fallback])
                });
                truth(Truth { holds, fails })
            }
            Step::Select { condition, then, otherwise } => {
                let holds = self.step_truth(condition).holds;
                let sides = [(holds, self.number(then)), (!holds, self.number(otherwise))];
                let unknown = sides.map(|(taken, side)| circuit.all([taken, !side.known]));
                let term = one_of(&sides.map(|(taken, side)| (taken, side.term)), circuit);
                number(GuardedTerm { term, known: !circuit.any(unknown) })
            }
            Step::Assumed(_) => truth(where_known(circuit.free(), circuit.free(), circuit)),
            Step::Constant(bits) => number(constant(f64::from_bits(bits), circuit)),
            Step::Input(input) => {
                number(GuardedTerm { term: self.term(input, circuit), known: self.present(input, circuit) })
            }
            Step::Combine(left, operation, right) => {
                number(combine(self.number(left), operation, self.number(right), circuit))
            }
            Step::Apply(function, operand) => number(apply(function, self.number(operand), circuit)),
            Step::Count { members, with_unknown } => {
                let truths = members.into_iter().map(|member| self.step_truth(member));
                let counted = truths.map(|truth| if with_unknown { !truth.fails } else { truth.holds });
                number(GuardedTerm { term: circuit.count(counted.collect()), known: Literal::TRUE })
            }
            Step::Provided { condition, number: provided } => {
                let GuardedTerm { term, known } = self.number(provided);
                number(GuardedTerm { term, known: circuit.all([known, self.step_truth(condition).holds]) })
            }
        }
    }

    /// All the members, or all their negations.
    fn conjunction(&self, members: &[StepId], positive: bool, circuit: &mut Circuit) -> Truth {
        let truths = || members.iter().map(|&member| self.step_truth(member).when(positive));
        Truth { holds: circuit.all(truths().map(|it| it.holds)), fails: circuit.any(truths().map(|it| it.fails)) }
    }

    fn term(&self, input: InputId, circuit: &mut Circuit) -> TermId {
        let binding = &self.bindings[input.index()];
        if self.theory.schema().input(input).kind.is_date() {
            let number = circuit.terms.leaf(TermKind::Input(binding.input), Range::hull(DAYS));
            return circuit.terms.derive(TermKind::Apply(Function::Floor, number));
        }
        let range = match &binding.recoding {
            Some(recoding) => Range { low: 0.0, high: recoding.codes.len() as f64 - 1.0 },
            None => Range::FINITE,
        };
        circuit.terms.leaf(TermKind::Input(binding.input), range)
    }

    fn present(&mut self, input: InputId, circuit: &mut Circuit) -> Literal {
        if let Some(present) = self.present[input.index()] {
            return present;
        }
        let mut ways = vec![circuit.gate(LogicGate::Missing(self.bindings[input.index()].input))];
        match &self.theory.schema().input(input).kind {
            Kind::Number { missing } => {
                let term = self.term(input, circuit);
                ways.extend(missing.iter().map(|&mark| between(term, mark, mark.next_up(), circuit)));
            }
            Kind::Date { missing, .. } => {
                let term = circuit.terms.leaf(TermKind::Input(self.bindings[input.index()].input), Range::hull(DAYS));
                ways.extend(missing.iter().map(|&mark| between(term, mark, mark + 1.0, circuit)));
            }
            Kind::Bool | Kind::Category(_) => ways.push(self.among(input, &[MISSING], circuit)),
            Kind::Dna(_) | Kind::Text => {}
        }
        *self.present[input.index()].insert(!circuit.any(ways))
    }

    /// A category's values are whole numbers, so a set of them is a few runs between thresholds.
    fn among(&self, input: InputId, codes: &[Code], circuit: &mut Circuit) -> Literal {
        let term = self.term(input, circuit);
        let recoding: Option<&Recoding> = self.bindings[input.index()].recoding.as_ref();
        let mut values: Vec<usize> =
            codes.iter().flat_map(|&code| recoding.into_iter().flat_map(move |it| it.values(code))).collect();
        values.sort_unstable();
        let runs = values.chunk_by(|value, next| value + 1 == *next);
        let runs: Vec<Literal> =
            runs.map(|run| between(term, run[0] as f64, (run[0] + run.len()) as f64, circuit)).collect();
        circuit.any(runs)
    }

    fn compare_categories(
        &self,
        left: InputId,
        comparison: Comparison,
        right: InputId,
        as_left: &[Code],
        circuit: &mut Circuit,
    ) -> Literal {
        let mut pairs: Vec<(Code, Code)> = as_left.iter().copied().zip(0..).collect();
        pairs.sort_unstable();
        let (mut left_is_earlier, mut ways) = (Literal::FALSE, Vec::new());
        for (left_code, right_code) in pairs {
            let left_is_it = self.among(left, &[left_code], circuit);
            let left_is_no_later = circuit.any([left_is_earlier, left_is_it]);
            let orders = [(-1, left_is_earlier), (0, left_is_it), (1, !left_is_no_later)];
            let passes = circuit.any(orders.into_iter().filter(|order| comparison.holds(order.0, 0)).map(|it| it.1));
            let right_is_it = self.among(right, &[right_code], circuit);
            ways.push(circuit.all([right_is_it, passes]));
            left_is_earlier = left_is_no_later;
        }
        circuit.any(ways)
    }
}

fn where_known(known: Literal, value: Literal, circuit: &mut Circuit) -> Truth {
    Truth { holds: circuit.all([known, value]), fails: circuit.all([known, !value]) }
}

fn between(term: TermId, first: f64, past_last: f64, circuit: &mut Circuit) -> Literal {
    let ends = [!circuit.below(term, first), circuit.below(term, past_last)];
    circuit.all(ends)
}

fn compare(left: GuardedTerm, comparison: Comparison, right: GuardedTerm, circuit: &mut Circuit) -> Truth {
    let (known, left, right) = (circuit.all([left.known, right.known]), left.term, right.term);
    let value = match comparison {
        Comparison::Less | Comparison::AtLeast => circuit.less(left, right).when(comparison == Comparison::Less),
        Comparison::Greater | Comparison::AtMost => circuit.less(right, left).when(comparison == Comparison::Greater),
        Comparison::Equal | Comparison::NotEqual => {
            let neither = [!circuit.less(left, right), !circuit.less(right, left)];
            circuit.all(neither).when(comparison == Comparison::Equal)
        }
    };
    where_known(known, value, circuit)
}

fn constant(value: f64, circuit: &mut Circuit) -> GuardedTerm {
    let term = circuit.terms.constant(if value.is_finite() { value } else { 0.0 });
    GuardedTerm { term, known: Literal::TRUE.when(value.is_finite()) }
}

fn combine(left: GuardedTerm, operation: Arithmetic, right: GuardedTerm, circuit: &mut Circuit) -> GuardedTerm {
    let mut known = vec![left.known, right.known];
    if operation.row().monotonicity[1] == Monotonicity::PoleAtZero {
        let zero = circuit.terms.constant(0.0);
        let signs = [circuit.less(zero, right.term), circuit.less(right.term, zero)];
        known.push(circuit.any(signs));
    }
    let term = circuit.terms.derive(TermKind::Combine(left.term, operation, right.term));
    let span = circuit.terms[term].span(|operand| circuit.terms.range(operand));
    known.push(match span {
        _ if span.low == f64::INFINITY || span.high == f64::NEG_INFINITY => Literal::FALSE,
        _ if span.low.is_finite() && span.high.is_finite() => Literal::TRUE,
        _ => !circuit.gate(LogicGate::Overflows(term)),
    });
    GuardedTerm { term, known: circuit.all(known) }
}

fn apply(function: Function, operand: GuardedTerm, circuit: &mut Circuit) -> GuardedTerm {
    let zero = constant(0.0, circuit);
    // More can be proved of a piecewise linear function when it is written out as arithmetic.
    if let Function::Negate | Function::Abs = function {
        let negated = combine(zero, Arithmetic::Subtract, operand, circuit);
        let rivals = if function == Function::Abs { &[operand, zero][..] } else { &[] };
        return rivals.iter().fold(negated, |so_far, &rival| combine(so_far, Arithmetic::Max, rival, circuit));
    }
    let [low, high] = [function.row().domain.low, function.row().domain.high].map(|end| circuit.terms.constant(end));
    let known = [operand.known, !circuit.less(operand.term, low), !circuit.less(high, operand.term)];
    GuardedTerm { term: circuit.terms.derive(TermKind::Apply(function, operand.term)), known: circuit.all(known) }
}
