//! A theory's three-valued conditions as pairs of two-valued gates: one for true, and one for false.

use foldhash::HashMap;

use super::circuit::{Circuit, Gate, Literal};
use crate::analysis::inputs::{Binding, Reading};
use crate::analysis::numbers::{Range, Term, TermId};
use crate::schema::{Bases, Code, InputId, Kind, MISSING};
use crate::theory::{Arithmetic, Comparison, Condition, ConditionId, Function, Node, Number, NumberId, Theory};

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

/// A number that lies between two terms wherever it is known.
#[derive(Clone, Copy)]
struct Interval {
    low: TermId,
    high: TermId,
    known: Literal,
}

pub struct Encoding<'t> {
    theory: &'t Theory,
    bindings: &'t [Binding],
    truths: Vec<Truth>,
    numbers: Vec<Interval>,
    /// For each input that has been met, whether it has a value.
    present: Vec<Option<Literal>>,
    /// The letters that have been met: long theories ask about the same few again and again.
    letters: HashMap<(InputId, u32, Bases), Truth>,
}

impl<'t> Encoding<'t> {
    /// An encoding to which the theory's nodes are yet to be added, in their order.
    pub fn new(theory: &'t Theory, bindings: &'t [Binding], circuit: &mut Circuit) -> Encoding<'t> {
        let zero = circuit.terms.constant(0.0);
        let truths = vec![Truth { holds: Literal::FALSE, fails: Literal::FALSE }; theory.conditions().len()];
        let numbers = vec![Interval { low: zero, high: zero, known: Literal::FALSE }; theory.numbers().len()];
        Encoding { theory, bindings, truths, numbers, present: vec![None; bindings.len()], letters: HashMap::default() }
    }

    pub fn add(&mut self, node: Node, circuit: &mut Circuit) {
        match node {
            Node::Condition(id) => self.truths[id.index()] = self.condition(id, circuit),
            Node::Number(id) => self.numbers[id.index()] = self.number(id, circuit),
        }
    }

    pub fn truth(&self, condition: ConditionId) -> Truth {
        self.truths[condition.index()]
    }

    /// From now on, nothing is known of a condition but that it is not both true and false.
    pub fn forget(&mut self, condition: ConditionId, circuit: &mut Circuit) {
        let (known, value) = (circuit.free(), circuit.free());
        self.truths[condition.index()] = where_known(known, value, !value, circuit);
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
    pub fn answers(&self, circuit: &mut Circuit) -> Vec<Literal> {
        let (decision, turns) = (self.theory.decision(), self.turns(circuit));
        let mut ways = vec![Vec::new(); self.theory.schema().class_count()];
        for (choice, &turn) in decision.choices.iter().zip(&turns) {
            ways[usize::from(choice.class)].push(circuit.all([turn, self.truth(choice.condition).holds]));
        }
        if let Some(default) = decision.default {
            ways[usize::from(default)].push(turns[decision.choices.len()]);
        }
        ways.into_iter().map(|ways| circuit.any(ways)).collect()
    }

    fn condition(&mut self, id: ConditionId, circuit: &mut Circuit) -> Truth {
        match self.theory[id] {
            Condition::All(ref members, _) => self.conjunction(members, true, circuit),
            Condition::Any(ref members, _) => self.conjunction(members, false, circuit).when(false),
            Condition::Not(inner) => self.truth(inner).when(false),
            Condition::Predicate(predicate) => self.truth(self.theory[predicate].definition),
            Condition::OneOf { input, ref values } => {
                let among = self.among(input, values, circuit);
                where_known(self.present(input, circuit), among, !among, circuit)
            }
            Condition::CompareCategories { left, comparison, right, ref as_left } => {
                let value = self.compare_categories(left, comparison, right, as_left, circuit);
                let present = [left, right].map(|input| self.present(input, circuit));
                where_known(circuit.all(present), value, !value, circuit)
            }
            Condition::Compare { left, comparison, right } => {
                compare(self.numbers[left.index()], comparison, self.numbers[right.index()], circuit)
            }
            Condition::Letter { input, offset, allowed } => self.letter(input, offset, allowed, circuit),
            Condition::Missing(input) => {
                let present = self.present(input, circuit);
                Truth { holds: !present, fails: present }
            }
            // Only tests ask this, and nothing is proved of tests.
            Condition::Chosen(_) => self.truth(id),
        }
    }

    fn letter(&mut self, input: InputId, offset: u32, allowed: Bases, circuit: &mut Circuit) -> Truth {
        let present = self.present(input, circuit);
        *self.letters.entry((input, offset, allowed)).or_insert_with(|| {
            let may_be = circuit.position(self.bindings[input.index()].input, offset);
            let mut none_of = |bases: Bases| circuit.all(bases.members().map(|base| !may_be[base]).chain([present]));
            Truth { holds: none_of(Bases(!allowed.0)), fails: none_of(allowed) }
        })
    }

    /// All the members, or all their negations.
    fn conjunction(&self, members: &[ConditionId], positive: bool, circuit: &mut Circuit) -> Truth {
        let truths = || members.iter().map(|&member| self.truth(member).when(positive));
        Truth { holds: circuit.all(truths().map(|it| it.holds)), fails: circuit.any(truths().map(|it| it.fails)) }
    }

    fn term(&self, input: InputId, circuit: &mut Circuit) -> TermId {
        let binding = &self.bindings[input.index()];
        let range = match &binding.reading {
            Some(reading) => Range { low: 0.0, high: reading.codes.len() as f64 - 1.0 },
            None => Range::FINITE,
        };
        circuit.terms.leaf(Term::Input(binding.input), range)
    }

    fn present(&mut self, input: InputId, circuit: &mut Circuit) -> Literal {
        if let Some(present) = self.present[input.index()] {
            return present;
        }
        let mut ways = vec![circuit.gate(Gate::Missing(self.bindings[input.index()].input))];
        match &self.theory.schema().input(input).kind {
            Kind::Number { missing } => {
                let term = self.term(input, circuit);
                ways.extend(missing.iter().map(|&mark| between(term, mark, mark.next_up(), circuit)));
            }
            Kind::Bool | Kind::Category(_) => ways.push(self.among(input, &[MISSING], circuit)),
            Kind::Dna(_) => {}
        }
        *self.present[input.index()].insert(!circuit.any(ways))
    }

    /// A category's values are whole numbers, so a set of them is a few runs between thresholds.
    fn among(&self, input: InputId, codes: &[Code], circuit: &mut Circuit) -> Literal {
        let term = self.term(input, circuit);
        let reading: Option<&Reading> = self.bindings[input.index()].reading.as_ref();
        let mut values: Vec<usize> =
            codes.iter().flat_map(|&code| reading.into_iter().flat_map(move |it| it.values(code))).collect();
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

    fn number(&mut self, id: NumberId, circuit: &mut Circuit) -> Interval {
        match self.theory[id] {
            Number::Constant(value) => constant(value, circuit),
            Number::Input(input) => {
                let term = self.term(input, circuit);
                Interval { low: term, high: term, known: self.present(input, circuit) }
            }
            Number::Formula(formula) => self.numbers[self.theory[formula].definition.index()],
            Number::Chain { first, ref rest } => rest.iter().fold(self.numbers[first.index()], |so_far, step| {
                combine(so_far, step.0, self.numbers[step.1.index()], circuit)
            }),
            Number::Apply(function, operand) => apply(function, self.numbers[operand.index()], circuit),
            Number::Count(ref members, _) => Interval {
                low: circuit.count(members.iter().map(|&member| self.truth(member).holds).collect()),
                high: circuit.count(members.iter().map(|&member| !self.truth(member).fails).collect()),
                known: Literal::TRUE,
            },
        }
    }
}

fn where_known(known: Literal, holds: Literal, fails: Literal, circuit: &mut Circuit) -> Truth {
    Truth { holds: circuit.all([known, holds]), fails: circuit.all([known, fails]) }
}

fn between(term: TermId, first: f64, past_last: f64, circuit: &mut Circuit) -> Literal {
    let ends = [!circuit.below(term, first), circuit.below(term, past_last)];
    circuit.all(ends)
}

fn compare(left: Interval, comparison: Comparison, right: Interval, circuit: &mut Circuit) -> Truth {
    let known = circuit.all([left.known, right.known]);
    // Whether one side is surely the less, and whether it surely is not.
    let mut less = |left: Interval, right: Interval| {
        let surely = circuit.less(left.high, right.low);
        let points = left.low == left.high && right.low == right.high;
        Truth { holds: surely, fails: !if points { surely } else { circuit.less(left.low, right.high) } }
    };
    let truth = match comparison {
        Comparison::Less | Comparison::AtLeast => less(left, right).when(comparison == Comparison::Less),
        Comparison::Greater | Comparison::AtMost => less(right, left).when(comparison == Comparison::Greater),
        Comparison::Equal | Comparison::NotEqual => {
            let (below, above) = (less(left, right), less(right, left));
            let equal = circuit.all([below.fails, above.fails]);
            Truth { holds: equal, fails: circuit.any([below.holds, above.holds]) }.when(comparison == Comparison::Equal)
        }
    };
    where_known(known, truth.holds, truth.fails, circuit)
}

fn constant(value: f64, circuit: &mut Circuit) -> Interval {
    let term = circuit.terms.constant(if value.is_finite() { value } else { 0.0 });
    Interval { low: term, high: term, known: Literal::TRUE.when(value.is_finite()) }
}

fn combine(left: Interval, operation: Arithmetic, right: Interval, circuit: &mut Circuit) -> Interval {
    let mut known = vec![left.known, right.known];
    if operation == Arithmetic::Divide {
        let zero = circuit.terms.constant(0.0);
        let signs = [circuit.less(zero, right.low), circuit.less(right.high, zero)];
        known.push(circuit.any(signs));
    }
    let points = left.low == left.high && right.low == right.high;
    // Each side's sign, where all its values share one, says at which of the other side's ends the result is least.
    let sign = |side: Interval| circuit.terms.value(side.low).filter(|_| side.low == side.high).map(|it| it >= 0.0);
    let corners = match (operation, sign(left), sign(right)) {
        _ if points => vec![(left.low, right.low)],
        (Arithmetic::Subtract, ..) => vec![(left.low, right.high), (left.high, right.low)],
        (Arithmetic::Multiply | Arithmetic::Divide, _, Some(false)) | (Arithmetic::Multiply, Some(false), _) => {
            vec![(left.high, right.high), (left.low, right.low)]
        }
        (Arithmetic::Multiply, None, None) | (Arithmetic::Divide, _, None) => {
            vec![(left.low, right.low), (left.low, right.high), (left.high, right.low), (left.high, right.high)]
        }
        _ => vec![(left.low, right.low), (left.high, right.high)],
    };
    let mut results = Vec::new();
    for (left, right) in corners {
        let result = circuit.terms.derive(Term::Step(left, operation, right));
        let span = circuit.terms[result].span(|operand| circuit.terms.range(operand));
        known.push(match span {
            _ if span.low == f64::INFINITY || span.high == f64::NEG_INFINITY => Literal::FALSE,
            _ if span.low.is_finite() && span.high.is_finite() => Literal::TRUE,
            _ => !circuit.gate(Gate::Overflows(result)),
        });
        results.push(result);
    }
    let mut extreme = |extreme| {
        results.iter().fold(results[0], |so_far, &result| circuit.terms.derive(Term::Step(so_far, extreme, result)))
    };
    let (low, high) = match results[..] {
        [low, high] => (low, high),
        _ => (extreme(Arithmetic::Min), extreme(Arithmetic::Max)),
    };
    Interval { low, high, known: circuit.all(known) }
}

fn apply(function: Function, operand: Interval, circuit: &mut Circuit) -> Interval {
    let zero = constant(0.0, circuit);
    let defined = match function {
        Function::Negate => return combine(zero, Arithmetic::Subtract, operand, circuit),
        Function::Abs => {
            let negated = combine(zero, Arithmetic::Subtract, operand, circuit);
            return combine(combine(operand, Arithmetic::Max, negated, circuit), Arithmetic::Max, zero, circuit);
        }
        Function::Log => circuit.less(zero.low, operand.low),
        Function::Sqrt => !circuit.less(operand.low, zero.low),
    };
    let [low, high] = [operand.low, operand.high].map(|end| circuit.terms.derive(Term::Apply(function, end)));
    Interval { low, high, known: circuit.all([operand.known, defined]) }
}
